"""Find an input on which a build differs from its reference, and judge single steps by that input.

Both `sides` are compiled and loaded once. `exploration` chooses the inputs, and `evidence` examines those that differ.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

from mirviz.execute.compilers import Llc, compile_harness, export_symbols, read_module
from mirviz.execute.elf import ObjectFile, read_object
from mirviz.execute.evidence import SHORT_RUN
from mirviz.execute.exploration import Effort, FunctionReport, explore
from mirviz.execute.finish import finish
from mirviz.execute.outcome import (
    Judgement,
    Limits,
    Mismatch,
    NotRunnableError,
    RunOutcome,
    Stop,
    Witness,
)
from mirviz.execute.program import Program
from mirviz.execute.references import IrReference, Reference
from mirviz.execute.sides import Sides
from mirviz.ir.module import IrModule

#: For a function that has no parameters, or that no input takes to its end within the short limits.
_LONG = Limits(instructions=2_000_000, calls=20_000, memory=4 << 20)
_MAIN = Limits(instructions=30_000_000, calls=50_000, memory=16 << 20)
#: How many of a function's nearest callers are run for its sake, and how many whole programs.
_MOST_CALLERS = 4


@dataclass(frozen=True, slots=True)
class StepReport:
    judgement: Judgement
    #: Why it is not runnable.
    reason: str = ""
    #: The passes that finished the step. If it is wrong, the fault may lie in one of them.
    finished_by: tuple[str, ...] = ()
    outcome: RunOutcome | None = None
    mismatches: tuple[Mismatch, ...] = ()


class DifferentialTest:
    """A build of a module beside its reference. Making one raises `NotRunnableError` if either cannot be had."""

    def __init__(
        self,
        reference: Reference,
        objects: Sequence[ObjectFile],
        llc: Llc,
        compile_ir: Callable[[str], ObjectFile] | None = None,
    ) -> None:
        self._sides = sides = Sides(reference, objects, llc, compile_ir)
        self.reference, self.module, self.objects = reference, sides.module, sides.objects
        self.functions = sides.functions
        #: How long `check` looks for a difference, unless it is told.
        self.effort = Effort.for_module(len(self.functions), len(self.module.text))
        self._witnesses = sides.witnesses
        self._reports: dict[str, FunctionReport] = {}
        #: For each marked block, the number of compared runs that reached it.
        self._reached = Counter[int]()

    @classmethod
    def of_ir(cls, ir: str, llc: Llc, build: Callable[[str], bytes] | None = None) -> Self:
        """Compare what an llc makes of IR with that IR. Take steps from `llc.mir_after(test.module.text, ...)`.

        `build` makes the object file in place of llc's whole pipeline.
        """
        module = read_module(ir)

        def compile_ir(text: str) -> ObjectFile:
            return read_object(build(text)) if build else llc.compile(text)

        with ThreadPoolExecutor(1) as pool:
            compiled = pool.submit(lambda: [*compile_harness(module, llc.unoptimized), compile_ir(module.text)])
            try:
                reference = IrReference(module, llc)
            finally:
                objects = compiled.result()
        return cls(reference, objects, llc, compile_ir)

    @property
    def surroundings(self) -> tuple[IrModule, list[ObjectFile]]:
        """Return the module, with right code for all its functions."""
        return self.module, self._sides.surroundings

    def place(self, address: int) -> str:
        return self._sides.expected.place(address)

    def check(self, name: str, effort: Effort | None = None) -> FunctionReport:
        """Run one function on generated inputs, up to the first that shows it wrong."""
        try:
            report = explore(self._sides, name, effort or self.effort, SHORT_RUN, self._reached)
            if report.reached_limit and not report.witness and (report.not_run or self._is_program(name)):
                limits = _MAIN if name == "main" else _LONG
                report = _merged(report, explore(self._sides, name, Effort(1, 1, 1), limits, self._reached))
        except NotRunnableError as error:
            return FunctionReport(name, not_run=error.message)
        return report

    def check_in_module(self, name: str) -> FunctionReport:
        """Run a function on inputs of its own, and through its callers, which give it more realistic ones.

        The report's witness, if it has one, has this function as its culprit.
        """
        callers = [each for each in self.module.callers(name) if each in self._sides.got.image.definitions]
        programs = [each for each in callers if self._is_program(each)]
        for each in dict.fromkeys((name, *callers[:_MOST_CALLERS], *programs[-_MOST_CALLERS:])):
            if each == name or name not in self._witnesses:
                self._check_once(each)
        report, labels = self._reports[name], self.reference.labels.get(name)
        if labels:
            runs = max(self._reached[next(iter(labels))], report.inputs_run)
            missed = tuple(label for number, label in labels.items() if not self._reached[number])
            report = replace(report, inputs_run=runs, blocks_not_reached=missed, not_run="" if runs else report.not_run)
        wrong = tuple(each for each in self.module.callees(name) if each in self._witnesses) if self._witnesses else ()
        witness = self._witnesses.get(name)
        return replace(
            report, inputs_run=max(report.inputs_run, bool(witness)), witness=witness, miscompiled_callees=wrong
        )

    def _check_once(self, name: str) -> None:
        """Check a function. Each culprit is replaced by right code, so that it hides no other and is found once."""
        while name not in self._reports:
            report = FunctionReport(name) if name in self._witnesses else self.check(name)
            witness = report.witness
            is_new = witness is not None and witness.culprit not in self._witnesses
            if witness and is_new:
                # An input that calls the culprit directly is easier to follow.
                is_checked = witness.culprit == name or witness.culprit in self._reports
                direct = None if is_checked else self.check(witness.culprit).witness
                self._witnesses[witness.culprit] = direct if direct and direct.culprit == witness.culprit else witness
                is_new = self._sides.replace_culprits()
            if not is_new or name in self._witnesses:
                self._reports[name] = report

    def _is_program(self, name: str) -> bool:
        return name == "main" or not self.module.functions[name].signature.parameters

    def is_wrong_alike(self, witness: Witness, code: ObjectFile) -> bool:
        """Tell whether the culprit, as it is in another object file, does on the witness what the build did."""
        found = self._sides.mismatches_with(witness, code, [witness.culprit])
        return {(each.aspect, each.index) for each in found} == {
            (each.aspect, each.index) for each in witness.mismatches
        }

    def judge(self, witness: Witness, mir: str, finisher: Llc | None = None, done: Collection[str] = ()) -> StepReport:
        """Say whether the culprit, as it is in this MIR, is right on the witness.

        A `finisher` replaces llc. `done` is as for `finish`.
        """
        passes: tuple[str, ...] = ()
        try:
            program, passes = self.load_step(
                witness, mir, finisher, self._sides.needs_screening(witness.function), done
            )
            outcome = program.run(witness.function, witness.input, witness.limits.lenient(16))
        except NotRunnableError as error:
            return StepReport(Judgement.NOT_RUNNABLE, error.message, passes)
        if outcome.stop is Stop.UNSUPPORTED:
            return StepReport(Judgement.NOT_RUNNABLE, outcome.reason, passes, outcome)
        found = self._sides.defined_mismatches(witness.expected, outcome, witness.undefined)
        return StepReport(Judgement.WRONG if found else Judgement.RIGHT, "", passes, outcome, found)

    def load_step(
        self, witness: Witness, mir: str, finisher: Llc | None = None, stepwise: bool = True, done: Collection[str] = ()
    ) -> tuple[Program, tuple[str, ...]]:
        """Load the culprit from MIR among right versions of the other functions. Also return the finishing passes."""
        if "@_MergedGlobals" in mir:
            raise NotRunnableError("its globals were merged, so they cannot be compared with the reference's")
        finished = finish(export_symbols(mir), finisher or self._sides.llc, [witness.culprit], done)
        objects = [*self._sides.surroundings, read_object(finished.data)]
        return self._sides.load(objects, stepwise=stepwise, chosen=[witness.culprit]), finished.passes


def _merged(first: FunctionReport, second: FunctionReport) -> FunctionReport:
    if second.not_run:
        return first
    missed = first.blocks_not_reached and tuple(
        each for each in first.blocks_not_reached if each in (second.blocks_not_reached or ())
    )
    total = first.inputs_run + second.inputs_run
    return replace(first, inputs_run=total, blocks_not_reached=missed, witness=second.witness, not_run="")
