"""Pack and unpack a workspace: the input, how it was run, its steps and its view.

That part is large and seldom changes, so it is packed on its own, and a view is added to it for each save.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from mirviz import files
from mirviz.analysis.debug_info import DebugInfo
from mirviz.errors import MirvizError
from mirviz.llvm.run import flags
from mirviz.passes import Settings
from mirviz.sources.languages import Language, is_workspace
from mirviz.sources.source import FunctionEntry, Options
from mirviz.sources.source_text import Provenance
from mirviz.sources.workspace import schema
from mirviz.sources.workspace.archive import (
    INPUT,
    RUN,
    STEPS,
    VIEW,
    Archive,
    DamagedWorkspace,
    as_json,
    require,
    with_members,
)
from mirviz.sources.workspace.steps import read_steps, written_steps
from mirviz.timeline.step import Step


@dataclass(frozen=True, eq=False)
class WorkspaceContents:
    #: The input's name. Its folder is not kept.
    name: str
    #: None if the input was gone, or had changed, by the time of saving.
    data: bytes | None
    language: Language
    options: Options
    entries: Sequence[FunctionEntry]
    command: tuple[str, ...]
    steps: tuple[Step, ...]
    debug: DebugInfo
    #: The lines of each source file that the code names; None for one that was not found.
    sources: Mapping[str, Sequence[str] | None]
    provenance: Mapping[str, Provenance] = field(default_factory=dict)
    #: The files of which `sources` has only the lines that the code names.
    excerpts: frozenset[str] = frozenset()


def pack(capture: WorkspaceContents) -> bytes:
    """It is read back before it is given out: a file that will not open must not replace one that does."""
    options, settings = capture.options, capture.options.settings
    run = schema.SavedRun(
        _last_part(capture.name),
        capture.language.value,
        capture.data is not None,
        tuple(schema.SavedEntry(entry.name, entry.title, entry.size) for entry in capture.entries),
        options.passes,
        options.target,
        settings.registers,
        settings.preserved,
        settings.register_rich,
        settings.rich_threshold,
        settings.stress,
        options.flags,
        capture.command,
        capture.debug.metadata,
        {file: None if lines is None else tuple(lines) for file, lines in capture.sources.items()},
        bool(capture.excerpts),
        tuple(file for file, each in capture.provenance.items() if each is Provenance.UNVERIFIED),
        tuple(file for file, each in capture.provenance.items() if each is Provenance.MISMATCH),
    )
    members = {} if capture.data is None else {INPUT: capture.data}
    packed = with_members({**members, RUN: as_json(run), STEPS: as_json(written_steps(capture.steps))})
    try:
        unpack(Archive(packed, capture.name))
    except DamagedWorkspace as damage:
        raise MirvizError(f"these steps cannot be saved, since they would not open again: {damage}") from None
    return packed


def with_view(packed: bytes, view: schema.SavedView) -> bytes:
    """A whole workspace."""
    return with_members({VIEW: as_json(view)}, packed)


def unpack(archive: Archive) -> WorkspaceContents:
    """The options are as they were saved: `harmless` must sift them before anything is run with them."""
    run, steps = archive.record(RUN, schema.SavedRun), read_steps(archive.record(STEPS, schema.SavedSteps))
    require(any(entry.name == steps[0].function.name for entry in run.functions), "its function is not in its list")
    name, data = _last_part(run.name), archive.read(INPUT) if run.has_input else None
    require(not is_workspace(name, data or b""), "its input is another workspace")
    settings = Settings(
        registers=run.registers,
        preserved=run.preserved,
        register_rich=run.register_rich,
        rich_threshold=run.rich_threshold,
        stress=run.stress,
    )
    whole = _sources_in_input(run, data) if run.excerpts else {}
    return WorkspaceContents(
        name,
        data,
        Language(run.language),
        Options(run.passes, run.target, settings, flags=run.flags),
        [FunctionEntry(entry.name, entry.title, entry.size) for entry in run.functions],
        run.command,
        steps,
        DebugInfo(run.metadata),
        {**run.sources, **whole},
        dict.fromkeys(run.unverified, Provenance.UNVERIFIED) | dict.fromkeys(run.mismatched, Provenance.MISMATCH),
        frozenset(run.sources.keys() - whole.keys() if run.excerpts else ()),
    )


def _sources_in_input(run: schema.SavedRun, data: bytes | None) -> dict[str, list[str]]:
    """A C input is itself one of the source files, so that one can be shown whole."""
    if not data or not Language(run.language).needs_clang:
        return {}
    lines = files.decode(data).split("\n")
    return {
        file: lines
        for file, kept in run.sources.items()
        if kept and _last_part(file) in (run.name, "<stdin>") and len(kept) <= len(lines)
        if all(line in ("", own) for line, own in zip(kept, lines, strict=False))
    }


def read_view(archive: Archive, steps: Sequence[Step]) -> schema.SavedView:
    """Ids need no check: what they name may be absent from any step."""
    view = archive.record(VIEW, schema.SavedView)
    require(max(view.step, view.selection.step) < len(steps), "its view is of a step that it does not have")
    for subject in filter(None, (end for each in view.annotations for end in (each.subject, each.to))):
        whole = subject.name if subject.kind == "value" else subject.id is not None
        require(whole and (subject.kind != "edge" or subject.to is not None), "a note has no subject")
    return view


def safe_options(options: Options, language: Language) -> tuple[Options, tuple[str, ...]]:
    """Options from a file as far as they may be run, and the flags that were left out."""
    allowed, refused = flags.filter_flags(options.flags, language.needs_clang)
    target = options.target if re.fullmatch(r"\w[\w.-]*", options.target or "") else None
    return Options(options.passes, target, options.settings, flags=allowed), refused


def _last_part(name: str) -> str:
    return PureWindowsPath(name.replace("\0", "")).name or "input"  # it splits at both kinds of slash
