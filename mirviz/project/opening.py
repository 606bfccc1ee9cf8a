"""Open one function of a run: its first step at once, and the later ones as they are made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mirviz import files
from mirviz.analysis.debug_info import DebugInfo
from mirviz.errors import MirvizError
from mirviz.llvm.lit.script import run_directives
from mirviz.llvm.run.flags import chooses_passes
from mirviz.project.file_stamps import Stamp
from mirviz.sources import FunctionEntry, Input, Language, Options, Source, Unused
from mirviz.timeline.step import Step
from mirviz.view.markup import Annotation, Markup, Subject
from mirviz.view.source_map import SourceMap, source_map

_MOST_FUNCTIONS_TRIED = 50


@dataclass(frozen=True)
class Request:
    """What to open: an input, the options to run it with, and where to start."""

    input: Input
    options: Options = field(default_factory=Options)
    #: None for the first that can be read.
    function: str | None = None
    #: A `--step` value to go to.
    step: str | None = None


@dataclass(frozen=True)
class OpenedWorkspace:
    """The workspace that a timeline, or the input that it was made from, came out of."""

    #: None if the workspace was piped in.
    file: Path | None = None
    #: Of the file as it was read.
    digest: str = ""
    #: The saved flags that no new run is given.
    refused_flags: tuple[str, ...] = ()
    #: Other options were asked for, so saving to the file would replace the steps that it has of this function.
    replaces_saved_steps: bool = False


@dataclass(frozen=True, eq=False)
class Opened:
    """All that is known of a function's run by the time of its first step."""

    entries: Sequence[FunctionEntry]
    function: str
    first: Step
    #: Why the functions before this one were skipped.
    errors: tuple[MirvizError, ...] = ()
    language: Language = Language.MIR
    #: The list of passes that is run; None for LLVM's own pipeline.
    passes: tuple[str, ...] | None = None
    #: What is run to make the steps; empty if nothing is.
    command: tuple[str, ...] = ()
    #: Which LLVM makes the steps, as in "llc 22"; empty if none does.
    compiler_name: str = ""
    #: A test's RUN: lines, unless they do no more than read it back.
    run_lines: tuple[str, ...] = ()
    source: SourceMap = field(default_factory=SourceMap)
    #: The input and the programs that make the steps, as they were before anything was read.
    stamps: Mapping[str, Stamp] = field(default_factory=dict)
    saved: OpenedWorkspace | None = None
    #: The options and RUN: flags that have no effect on the steps.
    unused: tuple[Unused, ...] = ()
    #: The flags that a workspace saves, which include those of the project's compile command.
    flags: tuple[str, ...] | None = None
    #: The notes that the input itself holds, as remarks beside its instructions.
    markup: Markup = field(default_factory=Markup)

    @property
    def language_to_recompile(self) -> Language | None:
        """The input's language, or None if the steps came from a workspace, for which a check must run nothing."""
        return None if self.saved else self.language


def open_function(source: Source, function: str | None, stamps: Mapping[str, Stamp]) -> tuple[Opened, Iterator[Step]]:
    """Open the named function, or else the first that can be read. The iterator gives the steps after the first."""
    names = source.names(function)
    if not names:
        raise MirvizError("holds no machine function", source.input.name)
    empty = {entry.name for entry in source.entries if entry.size == 0}
    errors: list[MirvizError] = []
    for name in sorted(names, key=empty.__contains__)[:_MOST_FUNCTIONS_TRIED]:
        steps = source.steps(name)
        try:
            return _describe_run(source, name, next(steps), tuple(errors), stamps), steps
        except MirvizError as error:
            if error.line is None:  # not about this function's text, so the next would fare no better
                raise
            errors.append(error)
    raise errors[0]


def _describe_run(
    source: Source, name: str, first: Step, errors: tuple[MirvizError, ...], stamps: Mapping[str, Stamp]
) -> Opened:
    passes = source.options.passes
    if passes is None and first.origin is None:
        passes = source.options.passes_for(first.function)
    return Opened(
        entries=source.entries,
        function=name,
        first=first,
        errors=errors,
        language=source.language,
        passes=passes,
        command=source.command(name),
        compiler_name=source.compiler_name(name),
        run_lines=_offered_run_lines(source),
        source=_find_source_lines(source.for_functions(name), first),
        stamps=stamps,
        unused=tuple(source.unused(name)),
        flags=source.chosen_flags if source.language.needs_clang else None,
        markup=Markup(tuple(_remarks_as_notes(source, first))),
    )


def _remarks_as_notes(source: Source, first: Step) -> Iterator[Annotation]:
    for number, position, text in source.remarks(first.function.name):
        block = first.function.by_number[number]
        subject = Subject("block", block.id) if position is None else Subject("instruction", block.ids[position])
        yield Annotation("note", subject, text)


def _offered_run_lines(source: Source) -> tuple[str, ...]:
    if not source.given_text or source.language.needs_clang:
        return ()
    lines = tuple(each.text for each in run_directives(files.decode(source.given_text)))
    runs_passes = any(_runs_passes(options, source.language) for options in source.suggested_options)
    return lines if runs_passes or any("FileCheck" in line for line in lines) else ()


def _runs_passes(options: Options, language: Language) -> bool:
    """Return whether a RUN: line does more than read the test back."""
    if options.passes:
        return options.passes != ("llc:none",)
    return any(map(chooses_passes, options.flags)) if language is Language.MIR else bool(options.flags)


def _find_source_lines(source: Source, first: Step) -> SourceMap:
    """Find the source lines of a function. A dump spells its locations out, and needs no metadata of the module."""
    debug = DebugInfo() if first.origin else source.debug_info
    return source_map(first.function, debug, source)
