"""Find the step that breaks a function, by finishing steps and running the user's test on each."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Protocol

from mirviz.checks.behaviour.blame import StepSearch, other_llcs
from mirviz.checks.behaviour.builds import Build
from mirviz.checks.user_test.command import CommandResult
from mirviz.checks.user_test.functions import judgement_of
from mirviz.execute.compilers import Llc, export_symbols
from mirviz.execute.differential import StepReport
from mirviz.execute.finish import Finished
from mirviz.execute.outcome import Aspect, Judgement, Mismatch, NotRunnableError
from mirviz.timeline.step import Step


class Finisher(Protocol):
    def __call__(self, mir: str, llc: Llc, names: Collection[str] | None, done: Collection[str]) -> Finished: ...


class TestedSteps(StepSearch):
    """`test` judges an object file that has the function, and `failure` is its result on the finished build."""

    def __init__(
        self,
        build: Build,
        steps: Sequence[Step],
        read: Callable[[int], str],
        ir: str,
        test: Callable[[bytes], CommandResult],
        failure: CommandResult,
        finisher: Finisher,
    ) -> None:
        super().__init__(build, steps, read, ir, _as_mismatches(failure))
        self._test, self._finisher = test, finisher

    def _run(self, mir: str, llc: Llc, done: Collection[str]) -> StepReport:
        try:
            finished = self._finisher(export_symbols(mir), llc, [self.steps[0].function.name], done)
            result = self._test(finished.data)
        except NotRunnableError as error:
            return StepReport(Judgement.NOT_RUNNABLE, error.message)
        return StepReport(judgement_of(result), "", finished.passes, mismatches=_as_mismatches(result))

    def finishing_is_faithful(self) -> bool:
        """Tell whether right code passes the test once it has been through a .mir file and the finishing passes."""
        for llc in (self._build.llc, *other_llcs(self._build.llc, self._ir)):
            with suppress(NotRunnableError):
                selected = llc.unoptimized.mir_after(self._ir, "finalize-isel")
                if self._run(selected, llc, ["finalize-isel"]).judgement is Judgement.RIGHT:
                    return True
        return False


def _as_mismatches(result: CommandResult) -> tuple[Mismatch, ...]:
    got = f"{result.status}: {result.output}"
    return () if result.passed else (Mismatch(Aspect.RESULT, 0, "0", got, "the test's status"),)
