"""Print one record for each function, as JSON or as text. What cannot be read is reported, and the rest goes on."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import Any

import click

from mirviz.cli.options import input_named
from mirviz.cli.status_line import set_status
from mirviz.errors import MirvizError, printable
from mirviz.mir.demangling import demangled, short_name
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.project.runs import open_run
from mirviz.sources import Input, Language, Options, Source, Unused
from mirviz.sources.mir_file import MirFile
from mirviz.sources.unused import given_settings, unused_records
from mirviz.timeline.step import INPUT
from mirviz.timeline.step_names import LAST
from mirviz.wording import listed

Record = dict[str, Any]
_MOST_REASONS = 5
# From this many blocks, workers save more than their start costs. For one step, the compiler is the slower side longer.
_LEAST_BLOCKS_FOR_WORKERS = 1500
_MORE_FOR_ONE_STEP = 10


def _text(lines: Iterable[str], source: Source, name: str) -> str:
    """Join a function's lines. Below the first, which names the file, three-address code keeps its notation."""
    heading, newline, rest = "\n".join(lines).partition("\n")
    if isinstance(source, MirFile) and source.module.is_three_address:
        rest = shown_sentence(rest, source.module.function(name))
    return heading + newline + rest


def report(
    files: Iterable[str],
    options: Options,
    function: str | None,
    as_json: bool,
    describe: Callable[[Source, str], Record],
    lines: Callable[[Record], Iterable[str]],
    found_something: Callable[[Record], int] = lambda _: 0,
    wanted: str = LAST,
    opened: Callable[[Input, Options], Source] = open_run,
    unused: Callable[[Source], Iterable[Unused]] | None = None,
    skipped_on: type[MirvizError] | None = None,
    needs_only_dumps: bool = False,
) -> None:
    """Print the record that `describe` makes of each function in the files, as JSON or as its `lines`.

    - `wanted` is the one step that `describe` needs, if it does not need all.
    - `unused` gives the options that had no effect, where those are not simply the source's.
    - `describe` raises `skipped_on` if the arguments do not fit a function. A note then names that function, and it is
      an error only if they fit none.
    - `needs_only_dumps` lets `describe` run in worker processes, for which it is pickled.

    Exits with 2 if anything could not be read, else with the highest status that `found_something` gives a record.
    """
    status = 0

    def fail(error: MirvizError, **where: Any) -> int:
        error.file = error.file or where["file"]
        if as_json:
            click.echo(json.dumps({**where, "error": str(error)}))
        click.echo(error.report, err=True)
        return 2

    for file in files:
        try:
            source = opened(input_named(file), options)
            if function:
                source.expect_one_function(wanted)
            names = source.names(function)
            source.prepare(names, wanted)
            ignored = list(unused(source) if unused else unused_at(source, function, wanted))
        except MirvizError as error:
            status = fail(error, file=file)
            continue
        if not names:
            click.echo(MirvizError("holds no machine function", file), err=True)
        notes = {
            "unused": [asdict(each) for each in ignored if each.options],
            "flag_notes": [each.reason for each in ignored if not each.options],
        }
        said = {key: value for key, value in notes.items() if value}
        skipped: dict[str, MirvizError] = {}
        record_of = _in_workers(source, names, wanted, describe) if needs_only_dumps else partial(describe, source)
        for number, name in enumerate(names, 1):
            set_status(f"Function {number:,} of {len(names):,} in {file}: {short_name(name)}")
            try:
                record = {"file": file, "function": name, **record_of(name), **said}
                record |= {"llvm": llvm} if (llvm := source.compiler_name(name)) else {}
            except MirvizError as error:
                if skipped_on and isinstance(error, skipped_on) and len(names) > 1:
                    skipped[name] = error
                else:
                    status = fail(error, file=file, function=name, **said)
                continue
            status = max(status, int(found_something(record)))
            shown = {**record, "function": demangled(name) or name}
            click.echo(json.dumps(record) if as_json else printable(_text(lines(shown), source, name)))
        if skipped and len(skipped) == len(names):
            reasons = "".join(f"\n  {error.message}" for error in islice(skipped.values(), _MOST_REASONS))
            more = f"\n  and {len(skipped) - _MOST_REASONS:,} more" * (len(skipped) > _MOST_REASONS)
            status = fail(MirvizError(f"the arguments fit none of its functions:{reasons}{more}"), file=file, **said)
        elif skipped:
            left_out = listed(map(short_name, skipped), _MOST_REASONS)
            click.echo(printable(f"{file}: note: Left out, since the arguments do not fit: {left_out}."), err=as_json)
        for each in () if as_json else ignored:
            click.echo(printable(f"{file}: note: {each}"))
    click.get_current_context().exit(status)


def _in_workers(
    source: Source, names: Sequence[str], wanted: str, describe: Callable[[Source, str], Record]
) -> Callable[[str], Record]:
    """Return `describe` for a source. The functions of a large module are described on several cores."""
    blocks = sum(each.size or 0 for each in source.entries) if 1 < len(names) == len(source.entries) else -1
    if blocks < _LEAST_BLOCKS_FOR_WORKERS * (1 if wanted == LAST else _MORE_FOR_ONE_STEP):
        return partial(describe, source)
    # These imports would slow the start for a small input.
    from mirviz.project.parallel import ParallelWork, core_count
    from mirviz.sources.dump_source import DumpSource
    from mirviz.sources.recorded_function import RecordedFunction

    if not isinstance(source, DumpSource) or core_count() < 2:
        return partial(describe, source)
    work = ParallelWork(
        names, lambda name: RecordedFunction(source, name, wanted), partial(_of_only_function, describe), True
    )

    def record_of(name: str) -> Record:
        dumps, record = work.take(name)
        return record or describe(dumps, name)

    return record_of


def _of_only_function(describe: Callable[[Source, str], Record], source: Source) -> Record:
    return describe(source, *source.names())


def unused_at(source: Source, function: str | None, step: str) -> list[Unused]:
    """Return the options that have no effect on one step. The input comes before every pass."""
    found = source.unused(function)
    if step != INPUT or source.is_workspace:
        return found
    early = ["--passes"] * (source.options.passes is not None and source.language is Language.MIR)
    said = {option for each in found for option in each.options}
    early += [option for option in given_settings(source.options.settings) if option not in said]
    return [*found, *unused_records(early, "this is the code before any pass; add --step last")]
