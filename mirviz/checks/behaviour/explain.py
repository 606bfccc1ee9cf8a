"""Trace a witness through the blamed step and through right code, to name the instruction that goes wrong."""

from contextlib import suppress
from dataclasses import replace

from mirviz.checks.behaviour.blame import StepJudge
from mirviz.checks.behaviour.divergence import TracedRun, first_divergence, last_write, origin_of_result
from mirviz.checks.behaviour.search import Blame
from mirviz.errors import MirvizError
from mirviz.execute.compilers import Llc
from mirviz.execute.outcome import Aspect, Judgement
from mirviz.execute.trace.machine_code import TracedStep
from mirviz.mir import At, Function
from mirviz.timeline.infer.next_step import infer_step
from mirviz.timeline.miscompile import Divergence
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import step_title


def explain(judge: StepJudge, blame: Blame) -> Divergence | None:
    """Return where the blamed step's run goes wrong, if it can be traced."""
    with suppress(MirvizError):
        found = _divergence(judge, blame)
        return found and replace(found, at=_place_on_show(found, judge.steps[blame.index].function))
    return None


def _divergence(judge: StepJudge, blame: Blame) -> Divergence | None:
    witness, step = judge.witness, judge.steps[blame.index]

    def traced(code: tuple[str, Llc] | None) -> TracedRun | None:
        if code is None:
            return None
        built = TracedStep(code[0], witness.culprit, code[1], judge.test.surroundings)
        trace = built.run(witness.input, witness.function)
        return TracedRun(built.function, trace) if trace.instructions else None

    if not (wrong := traced(judge.finishable(blame.index, Judgement.WRONG))):
        return None
    first = witness.mismatches[0]
    if first.aspect is Aspect.REGISTER and (found := last_write(wrong, f"${first.subject}")):
        return found
    if blame.last_right is not None:
        right, title = (
            traced(judge.finishable(blame.last_right, Judgement.RIGHT)),
            step_title(judge.steps, blame.last_right) if judge.steps[blame.last_right].name != INPUT else "the input",
        )
    else:
        other = judge.right_selection()
        right, title = traced(other), f"as {other[1].name} selects it" if other else ""
    if right:
        matched = infer_step(Step("", right.function), Step(step.name, wrong.function, origin=step.origin), False)
        if found := first_divergence(right, TracedRun(matched.function, wrong.trace), title):
            return found
    is_own_result = first.aspect is Aspect.RESULT and witness.function == witness.culprit
    return origin_of_result(wrong, first.expected, first.got) if is_own_result else None


def _place_on_show(found: Divergence, function: Function) -> At | None:
    block = function.by_number.get(found.at.block) if found.at else None
    if not (found.at and block and found.at.position < len(block.instructions)):
        return None
    return found.at if function[found.at].opcode in found.instruction.replace(",", " ").split() else None
