"""Run the steps that a figure shows, where the viewpoint has no trace of them yet."""

from collections.abc import Callable
from dataclasses import replace

from mirviz.errors import MirvizError
from mirviz.export import FORMATS
from mirviz.export.apply_options import step_range
from mirviz.export.figure import GENERATED_ARGS, INSTRUCTION, NO_ARGS, Figure
from mirviz.export.scene import scene_sequence, single_scene
from mirviz.sources import Source
from mirviz.view.viewpoint import Viewpoint


def with_runs(
    figure: Figure, viewpoint: Viewpoint, format: str, source: Callable[[], Source]
) -> tuple[Figure, Viewpoint]:
    """Return the figure with its arguments spelled out, and the viewpoint with a trace for each of its pages.

    The figure's own step must run, if the figure gives arguments. Of any other step, the page says why it does not.
    """
    args = viewpoint.state.run_args if figure.args is None else figure.args
    if args is None or args == NO_ARGS:
        return figure, viewpoint
    from mirviz.execute.trace.arguments import split_arguments
    from mirviz.project.running import StepRunner, not_run, step_to_run

    steps, runner = viewpoint.steps, StepRunner(source, viewpoint.function.name)
    held = viewpoint.traces.items()
    traces = {function: trace for function, trace in held if split_arguments(trace.args) == split_arguments(args)}
    own = step_range(figure, viewpoint)[1]
    if figure.args is not None and steps[own].function not in traces:
        traces[steps[own].function] = runner.run(step_to_run(steps, own), None if args == GENERATED_ARGS else args)
    args = traces[steps[own].function].args if steps[own].function in traces else args
    figure = replace(figure, args=args)
    plain = replace(figure, position=None, each=None if figure.each == INSTRUCTION else figure.each)
    is_sequence = (figure.slides or FORMATS[format].always_sequence) and not figure.is_by_instruction
    for scene in scene_sequence(plain, viewpoint) if is_sequence else [single_scene(plain, viewpoint)]:
        for pane in (each.viewpoint for each in scene.panes):
            if pane.decision is None and pane.function not in traces:
                try:
                    traces[pane.function] = runner.run(step_to_run(steps, pane.index), args)
                except MirvizError as error:
                    traces[pane.function] = not_run(pane.function.name, args, error)
    return figure, viewpoint if traces == viewpoint.traces else replace(viewpoint, traces=traces)
