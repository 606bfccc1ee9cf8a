"""Choose the RUN: line that a test is compiled by, and the flags to take from it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from mirviz import targets
from mirviz.errors import MirvizError
from mirviz.llvm.lit.conditions import Features
from mirviz.llvm.lit.llc_commands import compilation_of, llc_commands
from mirviz.llvm.run import flags
from mirviz.sources.inputs import Input, Options


class RunLineFlags(NamedTuple):
    #: Every flag on the line, apart from its input and output.
    flags: tuple[str, ...]
    #: Those that llc is given.
    taken: tuple[str, ...]


def as_run_line_compiles(origin: Input, options: Options, test: bytes) -> tuple[Input, Options]:
    """Return what the RUN: line `options.run` compiles, and the options with that line's flags under the user's."""
    assert options.run is not None
    try:
        found = compilation_of(test, options.run, Features(options.llc))
    except MirvizError as error:
        raise MirvizError(error.message, origin.name, error.line) from None
    taken = flags.code_flags(found.llc.flags)
    if options.target:
        taken = tuple(flag for flag in taken if not _triple([flag]))
    compiled = Input(found.part, found.data) if found.part else origin
    return compiled, replace(options, flags=flags.overridden(taken, options.flags))


def triple_of_chosen_line(options: Options) -> str | None:
    """Return the triple of the line that `options.run` names. Without it, a .mir file is read by its first line's."""
    return (_triple(options.flags) or None) if options.run else None


def choose_run_line(lines: Iterable[str], options: Options, stated: str, passes: Sequence[str] = ()) -> RunLineFlags:
    """Return the line that fits the user's options best, or else the first.

    `stated` is the module's own triple. A whole pipeline takes the flags that describe the target. A list of llc's
    `passes` also takes those that set heuristics.
    """
    if options.run is not None:  # `as_run_line_compiles` has put its flags among the user's
        return RunLineFlags((), ())
    given = flags.overridden((), options.flags)
    wanted = _triple(given) or options.target or ""

    def fit(line: tuple[str, ...]) -> tuple[int, int, bool]:
        own = {flag for flag in flags.code_flags(line) if not flags.chooses_passes(flag) and flag != flags.VERIFY}
        shared_passes = len(set(flags.named_passes(line)) & set(passes))
        return shared_passes, len(own) * own.issubset(given), _same_target(_triple(line) or stated, wanted)

    line = max(llc_commands(lines), key=fit, default=())
    triple = _triple(line) or stated
    taken = [flag for flag in flags.code_flags(line) if not flags.chooses_passes(flag)]
    if not passes:
        taken = [flag for flag in taken if flags.describes_target(flag)]
    if not _same_target(triple, wanted):
        taken = [flag for flag in taken if not flags.describes_target(flag)]
    elif wanted and flags.triple_for(wanted, triple) != triple:
        taken = [flag for flag in taken if not _triple([flag])]
    kept = flags.overridden(taken, given)
    return RunLineFlags(line, tuple(flag for flag in taken if flag in kept))


def llc_flags(line: RunLineFlags, options: Options, stated: str, guessed: str = "") -> tuple[str, ...]:
    """Return the line's flags with the user's. `guessed` is the target to use if nothing names one."""
    named = _triple(line.taken) or stated
    target = options.target or ("" if named or _triple(options.flags) else guessed)
    triple = flags.triple_for(target, named) if target else named
    defaults = line.taken if triple == named else flags.overridden(line.taken, [f"-mtriple={triple}"])
    return flags.overridden(defaults, options.flags)


def _triple(words: Sequence[str]) -> str:
    return flags.value_of("mtriple", words) or flags.value_of("march", words)


def _same_target(one: str, other: str) -> bool:
    """Return whether two triples name one target. An empty triple fits any."""
    return not (one and other) or targets.from_triple(one).name == targets.from_triple(other).name
