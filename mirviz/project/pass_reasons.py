"""Add the reasons of LLVM's scheduler and coalescer to a timeline. They may cost a second compile."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from mirviz.errors import MirvizError
from mirviz.llvm.logs.cleanup import without_trailing_spaces
from mirviz.llvm.reasons import coalescer, scheduler
from mirviz.project.project import Project
from mirviz.sources import Options, Source
from mirviz.sources.debug_output import debug_output
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.messages import MessageKind
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import current_name


class _Reader(NamedTuple):
    #: The value for `-debug-only`.
    debug_type: str
    #: A line that shows a text to be this pass's output.
    heading: str
    explain: Callable[[Step, str], Step]


_SCHEDULER = _Reader("machine-scheduler", scheduler.REGION_START, scheduler.with_schedule)
_COALESCER = _Reader("regalloc", coalescer.RUN_START, coalescer.with_refusals)
_READERS = {"machine-scheduler": _SCHEDULER, "postmisched": _SCHEDULER, "register-coalescer": _COALESCER}


def is_scheduler(step: Step) -> bool:
    return _reader_of(step) is _SCHEDULER


def lacks_reasons(step: Step) -> bool:
    """Return whether LLVM can give reasons for a step, and they have not been added."""
    return not step.reasons_from and not step.stopped and _reader_of(step) is not None


def with_reasons(source: Source, name: str, steps: Sequence[Step], index: int) -> Step:
    """Return one step with LLVM's reasons. Raises `MirvizError`, which says why, if they cannot be had."""
    step = steps[index]
    if not lacks_reasons(step) or not (reader := _reader_of(step)):
        return step
    if reader.heading in (output := _own_output(step)):
        return replace(reader.explain(step, output), reasons_from="its own output")
    source = source.compiled_again(name)
    if not isinstance(source, Pipeline):
        advice = f"make it with -debug-only={reader.debug_type}, or open the IR"
        raise MirvizError(
            f"This log has none of {step.name}'s reasons; {advice}"
            if not (step.origin and step.origin.command)
            else f"The reasons of {step.name} need LLVM's whole pipeline: open the IR or C without --passes"
        )
    printed = debug_output(source, name, steps, step.name, reader.debug_type)
    return replace(reader.explain(step, printed.texts.get(index, "")), reasons_from=printed.made_by)


def with_reasons_or_notes(source: Source, name: str, steps: Sequence[Step], indexes: Collection[int]) -> list[Step]:
    """Return the steps, with reasons in those at `indexes`. One whose reasons cannot be had has a note on why."""
    result = list(steps)
    for index in indexes:
        try:
            result[index] = with_reasons(source, name, steps, index)
        except MirvizError as error:
            result[index] = steps[index].noted(f"No reasons: {error.message}.")
    return result


def with_reasons_to_draw(
    source: Source, name: str, steps: Sequence[Step], views: Sequence[str], index: int
) -> tuple[Step, ...]:
    """Return the steps with the reasons that the window would have in some views of one step.

    Only the schedule cannot be drawn without them, so only there is their lack an error.
    """
    result, errors = list(steps), []
    indexes = [at for at, step in enumerate(steps) if is_scheduler(step)] if "schedule" in views else [index]
    for at in indexes:
        try:
            result[at] = with_reasons(source, name, steps, at)
        except MirvizError as error:
            errors.append((at, error))
    if "schedule" in views and errors and (len(errors) == len(indexes) or index in dict(errors)):
        raise dict(errors).get(index, errors[0][1])
    return tuple(result)


def reasons_job(project: Project, options: Options, name: str, steps: Sequence[Step], index: int) -> Step:
    """Run `with_reasons` in a worker. Give it `needed_steps`, which are quicker to send there."""
    step = with_reasons(project.source(options), name, steps, index)
    return replace(step, function=replace(step.function, blocks=()), messages=())


def needed_steps(steps: Sequence[Step], index: int) -> list[Step]:
    """Return the steps with only the code that `with_reasons` looks at: before and after each run of that pass."""
    empty = replace(steps[0].function, blocks=())
    wanted = {at + side for at, step in enumerate(steps) if step.name == steps[index].name for side in (-1, 0)}
    bare = (
        Step(
            step.name,
            step.function if at in wanted else empty,
            origin=step.origin,
            problems=step.problems,
            stopped=step.stopped,
        )
        for at, step in enumerate(steps)
    )
    return [steps[index] if at == index else step for at, step in enumerate(bare)]


def _reader_of(step: Step) -> _Reader | None:
    """A log of debug output alone does not name its passes, so there the output tells the pass."""
    if step.origin is None:
        return None
    if step.origin.title or step.name not in ("input", "dump"):
        return _READERS.get(current_name(step.name))
    return next((each for each in (_SCHEDULER, _COALESCER) if each.heading in _own_output(step)), None)


def _own_output(step: Step) -> str:
    return without_trailing_spaces("\n".join(each.text for each in step.messages if each.kind is MessageKind.OUTPUT))
