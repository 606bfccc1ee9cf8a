"""Describe what the window shows as a figure, and a figure as the command that makes it again.

The dialog draws its figure on a viewpoint that has none of the window's choices, as the command will. So all that the
preview shows is in the figure's options, and the two cannot differ.
"""

import json
from collections.abc import Iterator
from dataclasses import fields, replace

from mirviz.export import Figure
from mirviz.export.figure import OVERLAY_NAMES
from mirviz.processes import join_command
from mirviz.project.opening import Request
from mirviz.timeline.step_names import step_label
from mirviz.view.chosen_run import run_position
from mirviz.view.places import write_place
from mirviz.view.viewpoint import ORTHOGONAL, Viewpoint


def command_viewpoint(viewpoint: Viewpoint) -> Viewpoint:
    """Return the viewpoint that the command starts from: the steps, and the markup that a workspace holds."""
    markup = replace(viewpoint.markup, only=frozenset())
    return Viewpoint(viewpoint.steps, source=viewpoint.source, markup=markup, traces=viewpoint.traces)


def figure_as_shown(viewpoint: Viewpoint, view: str, theme: str) -> Figure:
    focused = (block.name for block in viewpoint.function.blocks if block.id in viewpoint.markup.only)
    # These have options of their own.
    settings = replace(viewpoint.state, decision=None, run_args=None, run_position=None).to_json()
    position = run_position(viewpoint)
    return Figure(
        view=view,
        step=step_label(viewpoint.steps, viewpoint.index),
        decision=None if viewpoint.decision is None else str(viewpoint.decision + 1),
        args=viewpoint.state.run_args,
        position=None if position is None else str(position + 1),
        overlays=overlay_list(viewpoint.overlays),
        exact=viewpoint.exact,
        listing=viewpoint.listing,
        layout=viewpoint.layout,
        wrap=viewpoint.wrap,
        select=write_place(viewpoint.selection, viewpoint) or "none",
        search=viewpoint.search,
        state=tuple(f"{name}={json.dumps(value, separators=(',', ':'))}" for name, value in sorted(settings.items())),
        blocks=",".join(focused) or "all",
        theme=theme,
    )


def overlay_list(names: frozenset[str]) -> str:
    return ",".join(name for name in OVERLAY_NAMES if name in names) or "none"


def command_line(request: Request, figure: Figure, output: str, workspace: str | None) -> str:
    """Return the `mirviz export` command for a figure. It reads the workspace, if given, or else the input."""
    if workspace:
        function = ("--function", request.function) if request.function else ()
        words = [_as_argument(workspace), *function, *figure.arguments(), "-o", _as_argument(output)]
    else:
        file = _as_argument(request.input.name)
        flags = ("--", *request.options.flags) if request.options.flags else ()
        words = [file, *_pipeline(request), *_brief(figure).arguments(), "-o", _as_argument(output), *flags]
    return join_command(["mirviz", "export", *words])


def _brief(figure: Figure) -> Figure:
    """Drop the options that have their default value. Only a workspace can change the defaults."""
    return replace(
        figure,
        view=None if figure.view == "cfg" and figure.each != "decision" else figure.view,
        overlays=None if figure.overlay_names == Viewpoint(()).overlays else figure.overlays,
        exact=figure.exact or None,
        listing=figure.listing or None,
        layout=None if figure.layout == ORTHOGONAL else figure.layout,
        select=None if figure.select == "none" and not figure.around else figure.select,
        search=figure.search or None,
        blocks=None if figure.blocks == "all" else figure.blocks,
    )


def _pipeline(request: Request) -> Iterator[str]:
    options = request.options
    passes = None if options.passes is None else ",".join(options.passes)
    named: dict[str, object] = {"function": request.function, "passes": passes, "target": options.target}
    for field in fields(options.settings):
        if (value := getattr(options.settings, field.name)) != field.default:
            named[field.name.replace("_", "-")] = value
    for name, value in (named | {"run": options.run, "llc": options.llc, "clang": options.clang}).items():
        if value is not None:
            yield from [f"--{'no-' * (not value)}{name}"] if isinstance(value, bool) else [f"--{name}", str(value)]


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path
