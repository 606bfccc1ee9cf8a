"""Find the pass that makes the user's test fail on one function.

Its steps are bisected. If not even the first is right, the fault lies in selection, in a pass on the IR, or in
finishing the steps. In the last case, only a comparison with a stock llc and `-opt-bisect-limit` are left.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mirviz.checks import Verdict
from mirviz.checks.behaviour.blame import other_llcs
from mirviz.checks.behaviour.builds import Build, PassListBuild, PipelineBuild
from mirviz.checks.behaviour.check import with_behaviour
from mirviz.checks.behaviour.ir_passes import first_wrong_ir_pass
from mirviz.checks.behaviour.search import Blame
from mirviz.checks.hints import Hint, HintKind, ranked_hints
from mirviz.checks.user_test.bisect_limit import PassRun, first_failing_pass
from mirviz.checks.user_test.command import CommandResult
from mirviz.checks.user_test.passes import TestedSteps
from mirviz.checks.user_test.result import Culprit
from mirviz.errors import MirvizError
from mirviz.execute.compilers import Llc
from mirviz.execute.resume import finish_or_resume, resume
from mirviz.llvm.catalog import is_known_name
from mirviz.project.failures.checking import steps_without_events
from mirviz.project.failures.stock_compiler import first_difference
from mirviz.sources import Source
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.allocators import REWRITER
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import current_name, step_label

_ON_IR = "{} changes the IR, before selection. --ir shows it as a step."


@dataclass(frozen=True)
class GuiltyPassSearch:
    source: Source
    build: Build
    #: The IR or MIR that `source` compiles.
    text: str
    #: Judges an object file that was made of it.
    test: Callable[[bytes], CommandResult]
    #: What the test does with the finished build.
    failure: CommandResult

    def by_steps(self, name: str) -> Culprit:
        build, steps = self.build, self._steps(name)
        if isinstance(build, PassListBuild):
            read = build.reader_of(steps)
        else:
            assert isinstance(build, PipelineBuild)
            read = build.reader_of(self.text, steps)
        blames = []
        for finisher in (finish_or_resume, resume):
            search = TestedSteps(build, steps, read, self.text, self.test, self.failure, finisher)
            if not (blame := search.blame()):
                raise MirvizError(f"the test fails only because the passes that llc runs after these miscompile {name}")
            if blame.last_right is not None:
                culprit = self._culprit(steps, blame)
                return self._earlier_fault(steps, culprit) or culprit
            blames.append(blame)
            if search.finishing_is_faithful():
                return self._pass_on_ir(steps) or self._culprit(steps, blame)
        return self._pass_on_ir(steps) or self._without_steps(steps, blames[0])

    def in_whole_module(self, names: Sequence[str]) -> Culprit | None:
        """Search without mixing or finishing anything. Return None if that shows no pass."""
        if not isinstance(self.build, PipelineBuild):
            return None
        run = first_failing_pass(self.build, self.build.back_end.merging_globals(), self.text, self.test)
        if not run:
            return self._by_stock_llc(names)
        steps = self._steps(run.function if run.function in names else names[0])
        return self._optional_pass(steps, run, "the functions of this module cannot be tested apart")

    def _earlier_fault(self, steps: Sequence[Step], culprit: Culprit) -> Culprit | None:
        """Return an earlier pass whose code the emulator shows to be wrong, though the test passes with it.

        A wrong store, say, may be overwritten until a scheduler moves it. Running the code takes time, so it is tried
        only if the blamed pass made no unusual change and an earlier one did.
        """

        def has_unusual(hints: Sequence[Hint]) -> bool:
            return any(hint.kind is not HintKind.POSSIBLE_ALIAS for hint in hints)

        if has_unusual(culprit.hints) or not has_unusual(ranked_hints(steps[: culprit.index], is_known_name)):
            return None
        verdict = with_behaviour(Verdict(), self.build, culprit.function, steps)
        if not (verdict.index and verdict.index < culprit.index):
            return None
        found = self._culprit(steps, Blame(verdict.index))
        said = (
            f"The test notices this only from {culprit.step} on. In the emulator, the code is already wrong after "
            f"{found.step}: {verdict.problems[0].message}."
        )
        return replace(found, not_covered=(said, *found.not_covered))

    def _pass_on_ir(self, steps: Sequence[Step]) -> Culprit | None:
        def fails(llc: Llc, module: str) -> bool:
            return not self.test(llc.unoptimized.output(module, "-filetype=obj")).passed

        build = self.build
        assert isinstance(build, PipelineBuild)
        judges = (partial(fails, llc) for llc in (build.llc, *other_llcs(build.llc, self.text)))
        if not (guilty := first_wrong_ir_pass(build, self.text, steps[0].function.name, judges)):
            return None
        culprit = self._culprit(steps, Blame(0))
        return replace(culprit, name=guilty.name, suspects=guilty.suspects, not_covered=(_ON_IR.format(guilty.name),))

    def _without_steps(self, steps: Sequence[Step], blame: Blame) -> Culprit:
        """Blame a pass though even right code fails the test once it is finished."""
        if culprit := self._by_stock_llc([steps[0].function.name]):
            return culprit
        assert isinstance(self.build, PipelineBuild)
        if run := first_failing_pass(self.build, self.build.back_end, self.text, self.test):
            return self._optional_pass(steps, run, "its steps cannot be tested")
        if blame.index and " personality " not in self.text:
            return self._culprit(steps, blame)  # the evidence points to a finishing pass
        changed = [i for i in range(len(steps)) if not i or steps[i].function is not steps[i - 1].function]
        last = self._culprit(steps, Blame(changed[-1], tuple(changed[:-1])))
        return replace(last, hints=ranked_hints(steps, is_known_name))

    def _by_stock_llc(self, names: Sequence[str]) -> Culprit | None:
        if not (isinstance(self.source, Pipeline) and isinstance(self.build, PipelineBuild)):
            return None
        if not (found := first_difference(self.source, self.build, self.text, names, self.test)):
            return None
        said = f"Its steps could not be tested. This is the first that differs from {found.stock}'s, whose code passes."
        return replace(self._culprit(found.steps, Blame(found.step)), not_covered=(said,))

    def _steps(self, name: str) -> list[Step]:
        return [step for step in steps_without_events(self.source, name) if not step.stopped]

    def _optional_pass(self, steps: Sequence[Step], run: PassRun, why: str) -> Culprit:
        """`why` says why only the optional passes were searched."""
        runs = _runs_of(run, steps)
        culprit = self._culprit(steps, Blame(runs[: run.instance][-1] if runs else 0))
        gaps = [f"Only optional passes were searched, since {why}. This one may only expose a fault."]
        if not runs:
            gaps.append(_ON_IR.format(run.name))
        return replace(culprit, name=culprit.name if runs else run.name, not_covered=tuple(gaps))

    def _culprit(self, steps: Sequence[Step], blame: Blame) -> Culprit:
        index, label = blame.index, step_label(steps, blame.index)
        hints = ranked_hints(steps[index - 1 : index + 1], is_known_name) if index else ()
        assigned = "This is the first step that shows the allocator's choices, so the fault may be the allocator's."
        return Culprit(
            steps[0].function.name,
            steps[index].name,
            index,
            label,
            str(self.failure),
            self.failure.output,
            tuple(step_label(steps, each) for each in blame.suspects),
            tuple(replace(hint, index=index, step=label) for hint in hints),
            (assigned,) * (current_name(steps[index].name) == REWRITER),
        )


def _runs_of(run: PassRun, steps: Sequence[Step]) -> list[int]:
    return [index for index, step in enumerate(steps) if current_name(step.name) == current_name(run.name)]
