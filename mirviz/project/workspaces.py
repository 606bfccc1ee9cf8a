"""Open a timeline from a workspace, and pack one into a workspace."""

from collections.abc import Iterator
from dataclasses import replace

from mirviz.errors import MirvizError
from mirviz.output_file import Protected
from mirviz.project.file_stamps import stamp_of
from mirviz.project.input_files import given_files
from mirviz.project.opening import Opened, OpenedWorkspace, Request, open_timeline
from mirviz.project.saved_view import restore_view, saved_view
from mirviz.sources import Language, Source
from mirviz.sources.workspace import Workspace, WorkspaceContents, pack
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import step_index, step_label
from mirviz.view.source_map import SourceMap
from mirviz.view.transfer import transfer_view
from mirviz.view.view_state import ViewState
from mirviz.view.viewpoint import Viewpoint


def whole_timeline(request: Request, first_only: bool = False) -> tuple[Opened, Viewpoint]:
    """All steps at once. The viewpoint is at the first of them or, for a workspace, the one that was saved.

    `first_only` spares a .mir file its passes. A compile is always followed to its end, where it may fail.
    """
    later = open_timeline(request)
    opened = next(later)
    assert isinstance(opened, Opened)
    if first_only and opened.language is Language.MIR and not opened.saved:
        later = iter(())
    steps = (opened.first, *(step for step in later if isinstance(step, Step)))
    viewpoint = Viewpoint(steps, source=opened.source, markup=opened.markup)
    return opened, opened.saved.restored(viewpoint) if opened.saved else viewpoint


def open_workspace(workspace: Source, request: Request) -> Iterator[Opened | Step]:
    """As `open_timeline` gives them. There are no stamps, so nothing is run again unasked."""
    assert isinstance(workspace, Workspace)
    name, capture, view = workspace.names(request.function)[0], workspace.capture, workspace.view
    inner = Request(workspace.embedded, workspace.options, name)
    if workspace.holds(name):
        steps, passes = capture.steps, capture.options.passes
        if passes is None and steps[0].origin is None and capture.language is not Language.LOG:
            passes = tuple(step.name for step in steps[1:])
        source = SourceMap(capture.debug, capture.sources, capture.provenance, capture.excerpts)
        opened = Opened(capture.entries, name, steps[0], (), capture.language, passes, capture.command, source=source)
    else:
        workspace.afresh  # noqa: B018 (it says so if the input was not kept)
        opened, viewpoint = whole_timeline(inner)
        steps = viewpoint.steps
        if name == workspace.function:
            old = restore_view(view, Viewpoint(capture.steps))
            viewpoint = replace(transfer_view(old, steps), index=_same_step(old, steps), state=ViewState())
        view = saved_view(viewpoint)
    saved = OpenedWorkspace(
        request.input.path, inner, view, workspace.holds(name), workspace.refused_flags, workspace.digest
    )
    yield replace(opened, saved=saved, stamps={}, unused=tuple(workspace.unused(name)))
    yield from steps[1:]


def _same_step(old: Viewpoint, steps: tuple[Step, ...]) -> int:
    try:
        return step_index(steps, step_label(old.steps, old.index))
    except MirvizError:
        return len(steps) - 1


def files_behind(request: Request, opened: Opened) -> list[Protected]:
    """The files that an open timeline was made from, apart from a workspace."""
    return [*given_files(request.input, request.options), *opened.source.paths]


def pack_timeline(request: Request, opened: Opened, steps: tuple[Step, ...]) -> tuple[bytes, str]:
    """All of a workspace but its view, and what the user should know about it."""
    origin, source = request.input, opened.source.needed_by(step.function for step in steps)
    data = origin.data
    if origin.path and (stamp := opened.stamps.get(origin.name)) and stamp == stamp_of(origin.path):
        data = origin.read()
    capture = WorkspaceContents(
        origin.name,
        data or None,
        opened.language,
        request.options,
        opened.entries,
        opened.command,
        steps,
        source.debug,
        source.files,
        source.provenance,
        source.excerpts,
    )
    left_out = f"It has all the steps, but not {origin.name}, which is no longer there as it was read."
    return pack(capture), "" if data else left_out
