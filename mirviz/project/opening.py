"""Open an input, and stream one function's steps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from mirviz.analysis.debug_info import DebugInfo
from mirviz.errors import MirvizError
from mirviz.llvm.run.flags import chooses_passes
from mirviz.passes import default_passes
from mirviz.project.file_stamps import Stamp, stamp_of, tool_stamps
from mirviz.sources import FunctionEntry, Input, Language, Options, Source, Unused, open_source
from mirviz.timeline.step import Step
from mirviz.view.markup import Annotation, Markup, Subject
from mirviz.view.source_map import SourceMap, source_map
from mirviz.view.viewpoint import Viewpoint

if TYPE_CHECKING:
    from mirviz.sources.workspace.schema import SavedView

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
class OpenedWorkspace:
    """What a workspace brings besides its steps."""

    #: The workspace itself; None if it was piped in.
    file: Path | None
    #: Of the input that it holds, with its options: what any later run starts from.
    request: Request
    view: "SavedView"
    #: False if another function or other options were asked for, so that the steps are new.
    is_as_saved: bool
    refused_flags: tuple[str, ...]
    #: Of the file as it was read.
    digest: str

    def restored(self, viewpoint: Viewpoint) -> Viewpoint:
        from mirviz.project.saved_view import restore_view

        return restore_view(self.view, viewpoint)


@dataclass(frozen=True)
class Opened:
    entries: Sequence[FunctionEntry]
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
    saved: OpenedWorkspace | None = None
    #: The options and RUN: flags that have no effect on the steps.
    unused: tuple[Unused, ...] = ()
    #: The notes that the input itself holds, as remarks beside its instructions.
    markup: Markup = field(default_factory=Markup)


@dataclass
class _Reading:
    source: Source
    stamps: dict[str, Stamp]
    #: The function that was opened last.
    last: str | None = None


def open_timeline(request: Request) -> Iterator[Opened | Step]:
    reading = _current(request)
    if reading.source.language.needs_clang and reading.last and reading.last == request.function:
        _read.cache_clear()  # a reload: the headers that it includes have no stamps
        reading = _current(request)
    source = reading.source
    if source.is_workspace:
        from mirviz.project.workspaces import open_workspace

        yield from open_workspace(source, request)
        return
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
        reading.last = name
        yield _opened(reading, name, first, tuple(errors))
        yield from steps
        return
    raise errors[0]


def _opened(reading: _Reading, name: str, first: Step, errors: tuple[MirvizError, ...]) -> Opened:
    source, language, stamps = reading.source, reading.source.language, reading.stamps
    passes = source.options.passes
    if passes is None and first.origin is None:
        passes = default_passes(first.function)
    suggested = tuple(options for options in source.suggested_options if _is_pipeline(options, language))
    command, lines = source.command(name), source_map_of(source.holding(name), first)
    opened = Opened(source.entries, name, first, errors, language, passes, command, suggested, lines, stamps)
    return replace(opened, unused=tuple(source.unused(name)), markup=Markup(tuple(_remarks_as_notes(source, first))))


def _remarks_as_notes(source: Source, first: Step) -> Iterator[Annotation]:
    for number, position, text in source.remarks(first.function.name):
        block = first.function.by_number[number]
        subject = Subject("block", block.id) if position is None else Subject("instruction", block.ids[position])
        yield Annotation("note", subject, text)


def _is_pipeline(options: Options, language: Language) -> bool:
    """Whether a RUN: line does more than read the test back."""
    if options.passes:
        return options.passes != ("llc:none",)
    return any(map(chooses_passes, options.flags)) if language is Language.MIR else bool(options.flags)


def source_map_of(source: Source, first: Step) -> SourceMap:
    """A dump spells its locations out, so the module's metadata need not travel with it."""
    debug = DebugInfo() if first.origin else source.debug_info
    return source_map(first.function, debug, source)


def source_for(request: Request) -> Source:
    return _current(request).source


def _current(request: Request) -> _Reading:
    """The same source as last time, with its index, unless the file or a compiler has changed."""
    reading = _read(request.input, request.options)
    if any(stamp_of(Path(name)) != stamp for name, stamp in reading.stamps.items()):
        _read.cache_clear()
    return _read(request.input, request.options)


@lru_cache(maxsize=1)
def _read(origin: Input, options: Options) -> _Reading:
    stamp = stamp_of(origin.path)
    source = open_source(origin, options)
    return _Reading(source, ({origin.name: stamp} if stamp else {}) | tool_stamps(options, source.language))
