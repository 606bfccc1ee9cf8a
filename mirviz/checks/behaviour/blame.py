"""Find the first step that is wrong on a witness, without blaming it for a fault in a pass that finished it.

An early step runs only once llc's mandatory passes have finished it, and those belong to the compiler under suspicion.
So the step that the search ends at is also finished by another installed llc, and lowered by mirviz's own passes. Where
there is no other llc, a finishing pass is blamed if the evidence points to it.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise

from mirviz.checks.behaviour.builds import Build
from mirviz.checks.behaviour.search import Blame, first_wrong_step
from mirviz.checks.hints import ranked_hints
from mirviz.checks.hints.changes import has_same_code
from mirviz.errors import MirvizError
from mirviz.execute.compilers import Llc
from mirviz.execute.differential import DifferentialTest, StepReport
from mirviz.execute.outcome import Aspect, Judgement, Mismatch, NotRunnableError, Witness
from mirviz.llvm.catalog import is_known_name
from mirviz.llvm.run.compiler import pointer_flags, without_retired_keys
from mirviz.llvm.run.tools import Tool, installed
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.passes import run_pass
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import current_name, spellings

#: mirviz's own pass for each of llc's that it can replace.
_OWN_LOWERING = {"phi-node-elimination": "phi-elim", "twoaddressinstruction": "two-address"}


class StepSearch(ABC):
    """Searches the steps of one function for the first wrong one. Each is compiled and run at most once in each way.

    `read` gives a step's MIR, `ir` is the module's, and `mismatches` are those of the finished build.
    """

    def __init__(
        self, build: Build, steps: Sequence[Step], read: Callable[[int], str], ir: str, mismatches: tuple[Mismatch, ...]
    ) -> None:
        self.steps, self._build, self._read, self._ir, self._mismatches = steps, build, read, ir, mismatches
        self._mir: dict[int, str | NotRunnableError] = {}
        self._reports: dict[tuple[str, Llc], StepReport] = {}

    @abstractmethod
    def _run(self, mir: str, llc: Llc, done: Collection[str]) -> StepReport:
        """Finish a step with an llc and run it. `done` names the passes that it has been through."""

    def blame(self) -> Blame | None:
        """Return None if the last step's own code turns out to be right, so that only its finishing was wrong."""
        steps, first = self.steps, int(self._build.starts_from_reference)
        changed = [i for i in range(first, len(steps)) if not i or steps[i].function is not steps[i - 1].function]
        is_emitted = current_name(steps[-1].name).endswith(("asm-printer", "assembly-printer"))
        indexes = sorted({*changed, len(steps) - 1}) if is_emitted or not changed else changed
        blame = first_wrong_step(indexes, self._by_own_llc, (self._by_other_llc, self._by_own_lowering))
        if blame.index == indexes[-1] and not is_emitted and self._by_other_llc(blame.index) is Judgement.RIGHT:
            return None
        if self._by_other_llc(blame.index) is Judgement.NOT_RUNNABLE:
            blame = self._finishing_pass(blame, indexes) or blame
        suspects = (i for i in blame.suspects if not (i and has_same_code(steps[i - 1].function, steps[i].function)))
        return Blame(blame.index, tuple(suspects), 0 if first and blame.last_right is None else blame.last_right)

    def unchecked_finishers(self, index: int) -> list[str]:
        """Return the later passes that finished a step, if no other llc could finish it in their place."""
        if self._by_other_llc(index) is not Judgement.NOT_RUNNABLE:
            return []
        due = {current_name(name) for name in self._report(index, self._build.llc).finished_by}
        pairs = pairwise(self.steps[index:])
        changing = (step.name for before, step in pairs if not has_same_code(before.function, step.function))
        return [name for name in dict.fromkeys(changing) if current_name(name) in due]

    def mir(self, index: int) -> str:
        """Return a .mir file with the culprit as it is at a step. Raises `NotRunnableError` if there is none."""
        if index not in self._mir:
            try:
                self._mir[index] = self._read(index)
            except NotRunnableError as error:
                self._mir[index] = error
        if isinstance(found := self._mir[index], NotRunnableError):
            raise found
        return found

    def _report(
        self, index: int, llc: Llc, change: Callable[[str], str] = str, done: Collection[str] = ()
    ) -> StepReport:
        try:
            mir = change(self.mir(index))
        except MirvizError as error:
            return StepReport(Judgement.NOT_RUNNABLE, error.message)
        if (mir, llc) not in self._reports:
            self._reports[mir, llc] = self._run(mir, llc, {*self._done(index), *done})
        return self._reports[mir, llc]

    def _done(self, index: int) -> set[str]:
        """Return the passes of a compiler's own pipeline up to a step. A list of passes may be in any order."""
        steps = [step for step in self.steps[: index + 1] if step.origin and not step.origin.replay]
        return {name for step in steps for name in spellings(step.name)}

    def _by_own_llc(self, index: int) -> Judgement:
        return self._report(index, self._build.llc).judgement

    def _by_other_llc(self, index: int) -> Judgement:
        for llc in self._other_llcs:
            if (judgement := self._report(index, llc, readable_by(llc)).judgement) is not Judgement.NOT_RUNNABLE:
                return judgement
        return Judgement.NOT_RUNNABLE

    @cached_property
    def _other_llcs(self) -> list[Llc]:
        return other_llcs(self._build.llc, self._ir)

    def _by_own_lowering(self, index: int) -> Judgement:
        due = self._report(index, self._build.llc).finished_by
        passes = [own for name, own in _OWN_LOWERING.items() if name in due]
        if (other := self._by_other_llc(index)) is not Judgement.NOT_RUNNABLE:
            return other
        if not passes:
            return self._by_own_llc(index)

        def lowered(mir: str) -> str:
            module = Module(mir)
            function = module.function(self.steps[0].function.name)
            for name in passes:
                function = run_pass(name, function).function
            return print_module(module, [function])

        return self._report(index, self._build.llc, lowered, _OWN_LOWERING).judgement

    def _finishing_pass(self, blame: Blame, indexes: Sequence[int]) -> Blame | None:
        """Return a later step whose pass finished the blamed one, if that pass is the likelier culprit."""
        report = self._report(blame.index, self._build.llc)
        due = {current_name(name) for name in report.finished_by}
        later = [index for index in indexes if index >= blame.index]
        finishing = [index for index in later[1:] if current_name(self.steps[index].name) in due]
        if not finishing:
            return None

        def fails_alike(index: int) -> Judgement:
            found = self._report(index, self._build.llc)
            is_other_fault = found.judgement is Judgement.WRONG and found.mismatches != self._mismatches
            return Judgement.RIGHT if is_other_fault else found.judgement

        # Saving registers is the job of frame lowering, and a finishing pass has no reason to make an unusual change.
        unusual = set[int]()
        with suppress(MirvizError):
            for index in finishing:
                is_frame = current_name(self.steps[index].name) == "prologepilog"
                saves = is_frame and all(each.aspect is Aspect.REGISTER for each in report.mismatches)
                unusual |= {index} if saves or ranked_hints(self.steps[index - 1 : index + 1], is_known_name) else set()
        alike = first_wrong_step(later, fails_alike)
        if alike.index in finishing and (alike.index in unusual or not unusual):
            return alike
        if not unusual:
            return None
        return Blame(min(unusual), (*blame.suspects, *(i for i in later if i < min(unusual))), blame.last_right)


class StepJudge(StepSearch):
    """Judges the steps of a witness's culprit in the emulator."""

    def __init__(self, build: Build, test: DifferentialTest, witness: Witness, steps: Sequence[Step]) -> None:
        super().__init__(build, steps, build.step_reader(witness, steps), test.module.text, witness.mismatches)
        self.test, self.witness = test, witness

    def _run(self, mir: str, llc: Llc, done: Collection[str]) -> StepReport:
        return self.test.judge(self.witness, mir, llc, done)

    def finishable(self, index: int, judgement: Judgement) -> tuple[str, Llc] | None:
        """Return a step's MIR with an llc that finishes it so that it is judged thus. Another llc is preferred."""
        for llc in (*self._other_llcs[:1], self._build.llc):
            if self._report(index, llc, readable_by(llc)).judgement is judgement:
                return readable_by(llc)(self.mir(index)), llc
        return None

    def right_selection(self) -> tuple[str, Llc] | None:
        """Return the culprit's MIR from another installed llc that selects it rightly, with that llc."""
        own = self._build.llc
        levels = [flag for flag in own.flags if re.fullmatch(r"-O=?\d|--?(?:global|fast)-isel.*", flag)]
        for other in self._other_llcs if not self._build.starts_from_reference else ():
            with suppress(NotRunnableError):
                llc = Llc(other.path, (*other.flags, *levels))
                mir = llc.mir_after(self.test.module.only([self.witness.culprit]), "finalize-isel")
                if self.test.judge(self.witness, mir, llc).judgement is Judgement.RIGHT:
                    return mir, llc
        return None


def other_llcs(llc: Llc, ir: str) -> list[Llc]:
    """Return the two other installed llcs that are most likely to read this one's IR and MIR."""
    own = Tool(llc.path)
    others = [tool for tool in installed("llc") if not tool.is_same_file(own)]
    others.sort(key=lambda tool: (tool.release < own.release, abs(tool.release - own.release)))
    flags = [flag for flag in llc.for_target.flags if "opaque-pointers" not in flag]
    return [Llc(tool.path, (*flags, *pointer_flags(tool, ir))) for tool in others[:2]]


def readable_by(llc: Llc) -> Callable[[str], str]:
    return without_retired_keys if Tool(llc.path).release >= 22 else str
