"""Between an open timeline and a workspace, both ways. It has no Qt, and runs in a worker, a command or a script."""

from collections.abc import Iterator
from dataclasses import replace

from mirviz.app.opening import Opened, Request, Saved, open_timeline
from mirviz.app.stamps import stamp_of
from mirviz.draw.carrying import carried_over
from mirviz.draw.saved_view import restored, saved_view
from mirviz.draw.source_map import SourceMap
from mirviz.draw.view_state import ViewState
from mirviz.draw.viewpoint import Viewpoint
from mirviz.errors import MirvizError
from mirviz.output_file import Protected
from mirviz.sources import Language, Source
from mirviz.sources.input_files import given_files
from mirviz.sources.workspace import Capture, Workspace, pack
from mirviz.timeline.choose import step_index, step_label
from mirviz.timeline.step import Step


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


def reopened(workspace: Source, request: Request) -> Iterator[Opened | Step]:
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
            old = restored(view, Viewpoint(capture.steps))
            viewpoint = replace(carried_over(old, steps), index=_same_step(old, steps), state=ViewState())
        view = saved_view(viewpoint)
    saved = Saved(request.input.path, inner, view, workspace.holds(name), workspace.refused_flags, workspace.digest)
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


def packed(request: Request, opened: Opened, steps: tuple[Step, ...]) -> tuple[bytes, str]:
    """All of a workspace but its view, and what the user should know about it."""
    origin, source = request.input, opened.source.needed_by(step.function for step in steps)
    data = origin.data
    if origin.path and (stamp := opened.stamps.get(origin.name)) and stamp == stamp_of(origin.path):
        data = origin.read()
    capture = Capture(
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
