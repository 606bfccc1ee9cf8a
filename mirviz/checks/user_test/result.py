"""What a user's test showed. It is plain data, which goes from a worker to the window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mirviz.checks import Verdict
from mirviz.checks.hints.hint import Hint
from mirviz.mir import Problem
from mirviz.timeline.ir_steps import ir_step_count
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import step_index
from mirviz.wording import counted, listed

#: The name of this check in reports.
USER_TEST = "your test"


@dataclass(frozen=True)
class Culprit:
    """A function that makes the test fail, and the first pass after which it does."""

    function: str
    #: The pass, and the step that shows its result, by position and as `--step` names it. For a pass on the IR, that
    #: is the first step.
    name: str
    index: int
    step: str
    #: How the test fails, such as `exits with 1`, and the last lines that it printed.
    failure: str
    output: str
    #: The steps before the blamed one that could not be tested.
    suspects: tuple[str, ...] = ()
    #: The unusual changes of the blamed pass.
    hints: tuple[Hint, ...] = ()
    #: What limits the result, as sentences.
    not_covered: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"the test {self.failure} on the code that {self.name} makes of {self.function}"


@dataclass(frozen=True)
class Findings:
    #: The build that passes the test, such as `llc -O0`. Empty if none was needed.
    reference: str
    culprits: tuple[Culprit, ...]
    #: The functions with whose suspect code the test passes.
    cleared: frozenset[str]
    #: How often the test ran.
    runs: int
    #: The seconds after which the test counts as hanging.
    limit: float
    #: False if the culprit was found by `-opt-bisect-limit` on the whole module.
    by_steps: bool = True

    def culprit(self, name: str) -> Culprit | None:
        return next((each for each in self.culprits if each.function == name), None)

    def verdict(self, name: str, steps: Sequence[Step] = ()) -> Verdict:
        """Given the function's `steps`, the verdict's positions are those in that timeline."""
        if found := self.culprit(name):
            index = step_index(steps, found.step) if steps else found.index
            on_ir = (i for i in range(ir_step_count(steps)) if steps[i].name == found.name and steps[i].changed)
            index = next(on_ir, index) if not found.index else index
            hints = tuple(replace(each, index=step_index(steps, each.step)) if steps else each for each in found.hints)
            problems = (Problem(str(found)),)
            untested = f"These steps come before it and could not be tested: {listed(found.suspects, 12)}."
            gaps = (*[untested] * bool(found.suspects), *found.not_covered)
            return Verdict(index, found.name, problems, gaps, checks=(USER_TEST,), hints=hints)
        if name in self.cleared:
            return Verdict(checks=(USER_TEST,), not_covered=("Only the test was run, and it may not reach this code.",))
        return Verdict(not_covered=("The test fails, and the search ended before it came to this function.",))

    @property
    def summary(self) -> str:
        """Return what the search showed apart from the culprits, as a sentence."""
        runs = f"The test ran {counted(self.runs, 'time')}."
        if not self.culprits:
            return f"The test passes with the compiler's own code for {counted(len(self.cleared), 'function')}. {runs}"
        others = f", and with the compiler's own code for {counted(len(self.cleared), 'other function')}"
        return f"The test passes with {self.reference}{others * bool(self.cleared)}. {runs}"
