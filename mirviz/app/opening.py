"""The job that opens an input and streams one function's steps. It runs in the worker process."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from mirviz.analysis.debug_info import DebugInfo
from mirviz.app.stamps import Stamp, stamp_of, stamps_for
from mirviz.draw.source_map import SourceMap, source_map
from mirviz.errors import MirvizError
from mirviz.llvm.flags import chooses_passes
from mirviz.passes import default_passes
from mirviz.sources import Entry, Input, Language, Options, Source, language_of, open_source
from mirviz.timeline.step import Step

_MOST_TRIED = 50


@dataclass(frozen=True)
class Request:
    input: Input
    options: Options = field(default_factory=Options)
    #: None for the first that can be read.
    function: str | None = None
    #: A `--step` value to go to.
    step: str | None = None


@dataclass(frozen=True)
class Opened:
    entries: Sequence[Entry]
    function: str
    first: Step
    #: Why functions before this one were passed over.
    errors: tuple[MirvizError, ...] = ()
    language: Language = Language.MIR
    #: The list of passes that is run; None for LLVM's own pipeline.
    passes: tuple[str, ...] | None = None
    #: What is run to make the steps; empty if nothing is.
    command: tuple[str, ...] = ()
    #: For a test, the pipelines that its RUN: lines name.
    suggested: tuple[Options, ...] = ()
    source: SourceMap = field(default_factory=SourceMap)
    #: The input and the programs that make the steps, as they were before anything was read.
    stamps: Mapping[str, Stamp] = field(default_factory=dict)


def open_timeline(request: Request) -> Iterator[Opened | Step]:
    stamps = stamps_for(request.input, request.options, _language(request.input, stamp_of(request.input.path)))
    source = source_for(request)
    names = source.names(request.function)
    if not names:
        raise MirvizError("holds no machine function", request.input.name)
    empty = {entry.name for entry in source.entries if entry.size == 0}
    errors: list[MirvizError] = []
    for name in sorted(names, key=empty.__contains__)[:_MOST_TRIED]:
        steps = source.steps(name)
        try:
            first = next(steps)
        except MirvizError as error:
            if error.line is None:  # not about this function's text, so the next would fare no better
                raise
            errors.append(error)
            continue
        yield _opened(source, name, first, tuple(errors), stamps)
        yield from steps
        return
    raise errors[0]


def _opened(source: Source, name: str, first: Step, errors: tuple[MirvizError, ...], stamps: dict[str, Stamp]) -> Opened:
    language = _language(source.input, stamp_of(source.input.path))
    passes = source.options.passes
    if passes is None and first.origin is None:
        passes = default_passes(first.function)
    suggested = tuple(options for options in source.suggested_options if _is_pipeline(options, language))
    command = source.command(name)
    return Opened(
        source.entries, name, first, errors, language, passes, command, suggested, lines_of(source, first), stamps
    )


def _is_pipeline(options: Options, language: Language) -> bool:
    """Whether a RUN: line does more than read the test back."""
    if options.passes:
        return options.passes != ("llc:none",)
    return any(map(chooses_passes, options.flags)) if language is Language.MIR else bool(options.flags)


def lines_of(source: Source, first: Step) -> SourceMap:
    """A dump spells its locations out, so the module's metadata need not travel with it."""
    return source_map(first.function, DebugInfo() if first.origin else source.debug_info, source.source_lines)


def source_for(request: Request) -> Source:
    """The same source as last time, with its index, unless the file or a compiler has changed."""
    language = _language(request.input, stamp_of(request.input.path))
    return _source(request.input, request.options, tuple(stamps_for(request.input, request.options, language).items()))


@lru_cache(maxsize=1)
def _source(origin: Input, options: Options, stamps: object) -> Source:
    return open_source(origin, options)


@lru_cache(maxsize=1)
def _language(origin: Input, stamp: Stamp) -> Language:
    return language_of(origin.name, origin.read())
