"""Run the functions of a build on generated inputs, and blame each miscompile on a step."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from mirviz.checks import Verdict, not_run
from mirviz.checks.behaviour.blame import StepJudge
from mirviz.checks.behaviour.builds import Build, PipelineBuild
from mirviz.checks.behaviour.explain import explain
from mirviz.checks.behaviour.ir_passes import IrPass, first_wrong_ir_pass
from mirviz.checks.behaviour.result import BEHAVIOUR, Behaviour
from mirviz.execute.compilers import ObjectCompiler
from mirviz.execute.differential import DifferentialTest
from mirviz.execute.outcome import Aspect, NotRunnableError, Value, Witness, show
from mirviz.execute.references import IrReference
from mirviz.timeline.miscompile import Miscompile
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import step_label
from mirviz.wording import listed


def with_behaviour(verdict: Verdict, build: Build, name: str, steps: Sequence[Step]) -> Verdict:
    """Add what running the function shows to the verdict of the other checks, which found nothing."""
    try:
        test = build.test(name, steps)
    except NotRunnableError as error:
        return not_run(verdict, error.message)
    report = test.check_in_module(name)
    if not report.inputs_run:
        return not_run(verdict, report.not_run)
    sigil = "" if build.starts_from_reference else "%"
    missed = report.blocks_not_reached and tuple(sigil + label for label in report.blocks_not_reached)
    behaviour = Behaviour(report.inputs_run, "", missed, None, report.miscompiled_callees)
    gaps = verdict.not_covered
    if behaviour.miscompiled_callees:
        gaps += (
            f"It calls {listed(behaviour.miscompiled_callees)}, whose code is wrong. Its own was run without that.",
        )
    ran = replace(verdict, checks=(*verdict.checks, BEHAVIOUR), behaviour=behaviour, not_covered=gaps)
    if not report.witness:
        return ran
    judge = StepJudge(build, test, report.witness, steps)
    if not (blame := judge.blame()):
        return not_run(verdict, "the passes that llc must run after these miscompile it")
    if blame.last_right is None and (guilty := _wrong_ir_pass(build, test, report.witness, steps)):
        found = replace(_miscompile(test, report.witness), suspects=guilty.suspects, ir_pass=guilty[:2])
        blamed = replace(behaviour, miscompile=found)
        return replace(ran, index=0, name=guilty.name, problems=found.problems, behaviour=blamed)
    if finishers := judge.unchecked_finishers(blame.index):
        doubt = f"No other llc could finish this step, so the fault may also lie in {listed(finishers)}."
        ran = replace(ran, not_covered=(*gaps, doubt))
    suspects = tuple(step_label(steps, index) for index in blame.suspects)
    found = replace(_miscompile(test, report.witness), suspects=suspects, divergence=explain(judge, blame))
    return replace(
        ran,
        index=blame.index,
        name=steps[blame.index].name,
        problems=found.problems,
        behaviour=replace(behaviour, miscompile=found),
    )


def _wrong_ir_pass(build: Build, test: DifferentialTest, witness: Witness, steps: Sequence[Step]) -> IrPass | None:
    if not (isinstance(build, PipelineBuild) and isinstance(test.reference, IrReference)):
        return None

    def is_wrong(compiler: ObjectCompiler, module: str) -> bool:
        return test.is_wrong_alike(witness, compiler.compile(module))

    judges = (partial(is_wrong, each) for each in dict.fromkeys((test.reference.compiler, build.llc.unoptimized)))
    return first_wrong_ir_pass(build, build.smallest_input(witness, steps), witness.culprit, judges)


def _miscompile(test: DifferentialTest, witness: Witness) -> Miscompile:
    first = witness.mismatches[0]
    expected: int | float | str = first.expected
    got: int | float | str = first.got
    if first.aspect is Aspect.RESULT:
        expected, got = _plain(witness.expected.result), _plain(witness.got.result)
    args = tuple(map(_plain, witness.input.args))
    memory = tuple(f"{test.place(address)} = {data.hex(' ')}" for address, data in witness.input.memory)
    seed, reference = witness.input.seed, test.reference.name
    return Miscompile(witness.function, args, seed, first.subject, expected, got, reference, memory=memory)


def _plain(value: "Value | None") -> int | float | str:
    """Return a value in a form that JSON can hold."""
    return value if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)) else show(value)
