"""Store one function's timeline, and read it back: the input, how it was run, and the steps.

That part is large and seldom changes, so it is packed once. `writing` adds the views to it for each save.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import NamedTuple

from mirviz import files
from mirviz.analysis.debug_info import DebugInfo
from mirviz.errors import MirvizError
from mirviz.ir.selected import SelectedIr
from mirviz.llvm.run import flags
from mirviz.passes import Settings
from mirviz.project.file_stamps import stamp_of
from mirviz.project.opening import Opened, OpenedWorkspace, Request
from mirviz.project.timelines import FunctionTimeline
from mirviz.project.workspace import schema
from mirviz.project.workspace.archive import (
    INPUT,
    RUN,
    STEPS,
    Archive,
    DamagedWorkspace,
    as_json,
    in_folder,
    require,
    with_members,
)
from mirviz.project.workspace.steps import read_steps, write_steps
from mirviz.sources import FunctionEntry, Input, Language, Options
from mirviz.sources.languages import is_workspace
from mirviz.sources.source_text import Provenance
from mirviz.timeline.step import Step
from mirviz.view.source_map import SourceMap
from mirviz.view.viewpoint import Viewpoint


class PackedTimeline(NamedTuple):
    #: An archive of this timeline alone, with no view.
    archive: bytes
    #: A sentence on what the archive lacks; empty if it is complete.
    remark: str


def pack_timeline(timeline: FunctionTimeline) -> PackedTimeline:
    """Pack a timeline, and read it back as a check: a file that will not open must not replace one that does."""
    data = _input_as_read(timeline)
    members = {INPUT: data} if data else {}
    members |= {RUN: as_json(_write_run(timeline, bool(data))), STEPS: as_json(write_steps(timeline.steps))}
    archive = with_members(members)
    try:
        read_timeline(Archive(archive), 0, lambda: data)
    except DamagedWorkspace as damage:
        raise MirvizError(f"these steps cannot be saved, since they would not open again: {damage}") from None
    name = timeline.request.input.name
    if not timeline.is_whole:
        return PackedTimeline(archive, f"It has only the first steps of {timeline.name}, whose run did not finish.")
    lacking = f"It has all the steps of {timeline.name}, but not {name}, which is no longer there as it was read."
    return PackedTimeline(archive, "" if data else lacking)


def _input_as_read(timeline: FunctionTimeline) -> bytes:
    """Return the input, or nothing if its file has changed since the steps were made."""
    origin = timeline.request.input
    stamp = timeline.opened.stamps.get(origin.name)
    return origin.read() if origin.path and stamp and stamp == stamp_of(origin.path) else origin.data or b""


def _write_run(timeline: FunctionTimeline, has_input: bool) -> schema.SavedRun:
    options, opened = timeline.request.options, timeline.opened
    settings, source = options.settings, opened.source.needed_by(step.function for step in timeline.steps)
    return schema.SavedRun(
        name=_file_name(timeline.request.input.name),
        language=opened.language.value,
        has_input=has_input,
        functions=tuple(schema.SavedEntry(entry.name, entry.title, entry.size) for entry in opened.entries),
        passes=opened.passes if options.allocator else options.passes,
        target=options.target,
        registers=settings.registers,
        preserved=settings.preserved,
        register_rich=settings.register_rich,
        rich_threshold=settings.rich_threshold,
        stress=settings.stress,
        textbook=settings.textbook,
        flags=options.flags if opened.flags is None else opened.flags,
        run=options.run,
        ir=options.ir,
        selected_ir=(source.ir.text, source.ir.caveat) if source.ir.text else None,
        command=opened.command,
        llvm=opened.compiler_name,
        unfinished=not timeline.is_whole,
        metadata=source.debug.metadata,
        sources={file: None if lines is None else tuple(lines) for file, lines in source.files.items()},
        excerpts=bool(source.excerpts),
        unverified=tuple(file for file, each in source.provenance.items() if each is Provenance.UNVERIFIED),
        mismatched=tuple(file for file, each in source.provenance.items() if each is Provenance.MISMATCH),
    )


def read_timeline(archive: Archive, number: int, read_input: Callable[[], bytes]) -> FunctionTimeline:
    """Read a timeline without its view. Its request has only those saved options that are safe to run."""
    run = archive.record(in_folder(number, RUN), schema.SavedRun)
    steps = read_steps(archive.record(in_folder(number, STEPS), schema.SavedSteps))
    function, language = steps[0].function.name, Language(run.language)
    require(any(entry.name == function for entry in run.functions), "its function is not in its list")
    # An input that was not kept reads as empty, so that no file of that name can stand in for it.
    origin = Input(_file_name(run.name), data := read_input() if run.has_input else b"")
    require(not is_workspace(origin.name, data), "its input is another workspace")
    options, refused = _safe_options(run, language)
    opened = Opened(
        entries=[FunctionEntry(entry.name, entry.title, entry.size) for entry in run.functions],
        function=function,
        first=steps[0],
        language=language,
        passes=_passes_run(run, steps),
        command=run.command,
        compiler_name=run.llvm,
        source=_read_source_map(run, data),
        saved=OpenedWorkspace(refused_flags=refused),
    )
    viewpoint = Viewpoint(steps, source=opened.source)
    return FunctionTimeline(Request(origin, options, function), opened, viewpoint, is_whole=not run.unfinished)


def _safe_options(run: schema.SavedRun, language: Language) -> tuple[Options, tuple[str, ...]]:
    """Return the saved options that may be run, and the flags that were left out."""
    settings = Settings(run.registers, run.preserved, run.register_rich, run.rich_threshold, textbook=run.textbook)
    allowed, refused = flags.filter_flags(run.flags, language.needs_clang)
    target = run.target if re.fullmatch(r"\w[\w.-]*", run.target or "") else None
    return Options(
        run.passes, target, replace(settings, stress=run.stress), flags=allowed, run=run.run, ir=run.ir
    ), refused


def _passes_run(run: schema.SavedRun, steps: Sequence[Step]) -> tuple[str, ...] | None:
    is_default_list = run.passes is None and steps[0].origin is None and Language(run.language) is not Language.LOG
    return tuple(step.name for step in steps[1:]) if is_default_list else run.passes


def _read_source_map(run: schema.SavedRun, data: bytes) -> SourceMap:
    whole = _sources_in_input(run, data) if run.excerpts else {}
    return SourceMap(
        DebugInfo(run.metadata),
        {**run.sources, **whole},
        dict.fromkeys(run.unverified, Provenance.UNVERIFIED) | dict.fromkeys(run.mismatched, Provenance.MISMATCH),
        frozenset(run.sources.keys() - whole.keys() if run.excerpts else ()),
        ir=SelectedIr(*run.selected_ir or ()),
    )


def _sources_in_input(run: schema.SavedRun, data: bytes) -> dict[str, list[str]]:
    """Return the whole text of the source file that is the input itself, as a C input is."""
    if not data or not Language(run.language).needs_clang:
        return {}
    lines = files.decode(data).split("\n")
    return {
        file: lines
        for file, kept in run.sources.items()
        if kept and _file_name(file) in (run.name, "<stdin>") and len(kept) <= len(lines)
        if all(line in ("", own) for line, own in zip(kept, lines, strict=False))
    }


def _file_name(path: str) -> str:
    return PureWindowsPath(path.replace("\0", "")).name or "input"  # it splits at both kinds of slash
