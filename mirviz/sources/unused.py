"""Find the options and RUN: flags that have no effect on an input, so that the result can name them."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mirviz import files
from mirviz.llvm.lit.conditions import Features
from mirviz.llvm.lit.llc_commands import compilation_of, llc_commands
from mirviz.llvm.run import flags
from mirviz.mir.reader import run_lines, stated_triple
from mirviz.passes import Settings
from mirviz.sources.inputs import LLC_PREFIX, Options, Unused
from mirviz.sources.languages import Language
from mirviz.sources.run_line import choose_run_line
from mirviz.timeline.allocators import BUILT_IN_ALLOCATORS, LLVM_ALLOCATORS

NOT_FROM_A_FILE = "mirviz does not take that from a file; give it after --"
_CHANGING_NO_CODE = (flags.VERIFY, "-simplify-mir")
_NO_LLC = "only built-in passes run, and llc does not"


def unused_options(options: Options, language: Language, data: bytes, verifying: bool = False) -> Iterator[Unused]:
    """Yield the options that have no effect. `verifying` says that llc's verifier reads a .mir file."""
    if language is Language.LOG:
        given = (*given_settings(options.settings), *given_tools(options), *options.flags)
        given += ("--allocator",) * bool(options.allocator)
        yield from unused_records(given, "a log is only read, and nothing is compiled")
        return
    passes = options.passes
    if passes is None and language is Language.MIR:
        passes = tuple(LLC_PREFIX + name for name in flags.named_passes(options.flags)) or None
    is_llc_run = options.run is not None or any(map(flags.chooses_passes, options.flags))
    is_whole = passes is None and (language is not Language.MIR or is_llc_run)
    real = [name.removeprefix(LLC_PREFIX) for name in passes or () if name.startswith(LLC_PREFIX)]
    runs_llc = language is not Language.MIR or is_whole or bool(real) or verifying

    yield from _unused_settings(options, passes, is_whole, real)
    if options.ir and (language is Language.MIR or passes is not None):
        yield Unused(("--ir",), "the steps start from MIR, so no IR pass runs")
    if options.clang and not language.needs_clang:
        yield Unused(("--clang",), "the input is not C or C++")
    if options.target and (own := [flag for flag in flags.overridden((), options.flags) if flags.names_target(flag)]):
        yield Unused(("--target",), f"{own[-1]} takes its place")
    if not runs_llc:
        rest = [flag for flag in flags.overridden((), options.flags) if not flags.sets_attributes(flag)]
        yield from unused_records((*["--llc"] * bool(options.llc), *rest), _NO_LLC)
    elif language is Language.MIR and passes is not None:
        ignored = [flag for flag in flags.overridden((), options.flags) if flags.chooses_passes(flag)]
        ignored = [flag for flag in ignored if options.passes is not None or not flags.named_passes([flag])]
        yield from unused_records(ignored, "the list of passes says what runs")
    if options.run is not None:
        yield from _unused_flags_of_chosen_line(options, data)
    elif not language.needs_clang and b"RUN:" in data:
        yield from _unused_run_flags(options, language, files.decode(data), real, runs_llc and not is_whole)


def unused_records(options: Iterable[str], reason: str, from_run_line: bool = False) -> Iterator[Unused]:
    """Yield one record, or none if there are no options."""
    if listed := tuple(options):
        yield Unused(listed, reason, from_run_line)


def without_options(records: Iterable[Unused], options: Sequence[str]) -> Iterator[Unused]:
    for record in records:
        rest = tuple(option for option in record.options if option not in options)
        if rest or not record.options:
            yield replace(record, options=rest)


def given_tools(options: Options) -> list[str]:
    return [name for name, path in (("--llc", options.llc), ("--clang", options.clang)) if path]


def given_settings(settings: Settings) -> list[str]:
    names = ("registers", "preserved", "register_rich", "rich_threshold", "textbook")
    given = (name for name in names if getattr(settings, name) not in (None, getattr(Settings(), name)))
    return [f"--{'no-' * (getattr(settings, name) is False)}{name.replace('_', '-')}" for name in given]


def _unused_settings(
    options: Options, passes: Sequence[str] | None, is_whole: bool, real: Sequence[str]
) -> Iterator[Unused]:
    given = given_settings(options.settings)
    if "hoist" not in (passes or ()):
        yield from unused_records((name for name in given if "rich" in name), "only the pass hoist reads that")
    if not is_whole and (passes is None or options.own_passes or any(name in passes for name in BUILT_IN_ALLOCATORS)):
        return
    built_in = (name for name in given if name in ("--preserved", "--textbook", "--no-textbook"))
    yield from unused_records(built_in, "only the built-in allocators read that")
    if "--registers" in given and not is_whole and LLVM_ALLOCATORS.isdisjoint(real):
        yield Unused(("--registers",), "no pass in the list allocates registers")


def _unused_flags_of_chosen_line(options: Options, test: bytes) -> Iterator[Unused]:
    assert options.run is not None
    line = compilation_of(test, options.run, Features(options.llc)).llc.flags
    allowed, refused = flags.filter_flags(flag for flag in line if flag not in options.flags)
    printing = [flag for flag in allowed if flags.only_reports(flag)]
    yield from unused_records(printing, "that changes only what llc prints", True)
    yield from unused_records((flag for flag in allowed if flag not in printing), "your own options replace it", True)
    yield from [Unused(refused, NOT_FROM_A_FILE, True, refused=True)] * bool(refused)


def _unused_run_flags(
    options: Options, language: Language, text: str, real: Sequence[str], reads_mir: bool
) -> Iterator[Unused]:
    """Yield the RUN: flags that llc is not given. With `reads_mir`, it runs on MIR and takes all allowed ones."""
    lines = run_lines(text)
    passes = (real or ["none"]) if reads_mir and language is Language.MIR else ()
    line = choose_run_line(lines, options, stated_triple(text), passes)
    given = flags.overridden((), options.flags)
    left = [flag for flag in line.flags if flag not in (*line.taken, *given, *_CHANGING_NO_CODE)]
    if options.passes is not None:  # the user has chosen other passes than the test's
        left = [flag for flag in left if not flags.chooses_passes(flag)]
    left = [flag for flag in left if not flags.named_passes([flag]) or {*flags.named_passes([flag])} - {*real, "none"}]
    refused = flags.filter_flags(left).refused
    replaced = [flag for flag in left if flags.describes_target(flag) and flag not in refused]
    yield from unused_records(replaced, "your own options choose the target", True)
    yield from unused_records(
        (flag for flag in left if flag not in (*refused, *replaced)), "--run N takes all of a line's flags", True
    )
    yield from [Unused(refused, NOT_FROM_A_FILE, True, refused=True)] * bool(refused)
    others = [shlex.join(other) for other in llc_commands(lines) if other != line.flags]
    yield from unused_records(
        (f"'llc {other}'" for other in others), "only one RUN: line is followed; --run N chooses it", True
    )
    piped = [shlex.join(other) for other in llc_commands(lines, on_the_test=False) if other]
    yield from unused_records((f"'llc {other}'" for other in piped), "that llc does not read the test itself", True)
