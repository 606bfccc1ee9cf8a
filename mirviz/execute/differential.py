"""Find an input on which a build differs from its reference, and judge single steps by that input.

Both sides are compiled and loaded once. Only when they differ is the input examined further: a run that is undefined,
or that the emulator cannot do faithfully, is no evidence.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from mirviz.execute.compilers import Llc, compile_harness, export_symbols, read_module
from mirviz.execute.directed import DirectedInputs
from mirviz.execute.elf import ObjectFile, read_object
from mirviz.execute.finish import finish
from mirviz.execute.inputs import InputGenerator, shrink
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import (
    Aspect,
    Judgement,
    Limits,
    Mismatch,
    NotRunnableError,
    RunInput,
    RunOutcome,
    Stop,
    Witness,
    mismatches,
)
from mirviz.execute.program import Program
from mirviz.execute.references import IrReference, MirReference, Reference
from mirviz.execute.undefined.runs import MISALIGNED_SCALAR, TYPE_PUNNING
from mirviz.ir.module import IrModule
from mirviz.llvm.run.flags import value_of

_SHORT = Limits(instructions=40_000, calls=300, memory=1 << 19)
#: For a function that has no parameters, or that no input takes to its end within the short limits.
_LONG = Limits(instructions=2_000_000, calls=20_000, memory=4 << 20)
_MAIN = Limits(instructions=30_000_000, calls=50_000, memory=16 << 20)
#: How many of a function's nearest callers are run for its sake, and how many whole programs.
_MOST_CALLERS = 4
#: How many times an input is given a valid pointer in place of one at which the reference crashed.
_REPAIRS = 3
_SCALAR_ALIGNMENT = re.compile(
    r"(?m)^([^;\n]*\b(?:load|store) (?:volatile )?(?:i\d\d|float|double|ptr)\b.*, align) \d+"
)
_STACK_BYTES = 256 << 10


@dataclass(frozen=True, slots=True)
class Effort:
    """How long to look for a difference in one function."""

    #: Stop after this many inputs in a row that reach no new block,
    patience: int = 24
    #: or after this many in all.
    inputs: int = 160
    #: How many differences to examine, if they turn out to be no evidence.
    examinations: int = 8
    #: How many more inputs a function gets for each of its blocks.
    per_block: int = 0

    @classmethod
    def for_module(cls, functions: int, characters: int) -> Self:
        """Return the effort for checking this many functions with this much IR. Few or small ones each get more."""
        patience = max(24, min(300, 2400 // max(functions, 1), 12_000_000 // max(characters, 1)))
        return cls(patience, max(160, 2 * patience), patience // 3, max(2, patience // 8))


@dataclass(frozen=True, slots=True)
class FunctionReport:
    function: str
    #: The inputs that both sides took to the end, and that were compared.
    inputs_run: int = 0
    #: How many other inputs there were, for each reason, most frequent first.
    inputs_not_run: tuple[tuple[str, int], ...] = ()
    #: The labels of the IR blocks that no compared input reached. None if that is not known.
    blocks_not_reached: tuple[str, ...] | None = None
    witness: Witness | None = None
    #: Why no input was compared. Empty if some were.
    not_run: str = ""
    #: Whether some input was given up at a limit.
    reached_limit: bool = False
    #: The functions that it calls and that were found wrong. Right code took their place.
    miscompiled_callees: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class StepReport:
    judgement: Judgement
    #: Why it is not runnable.
    reason: str = ""
    #: The passes that finished the step. If it is wrong, the fault may lie in one of them.
    finished_by: tuple[str, ...] = ()
    outcome: RunOutcome | None = None
    mismatches: tuple[Mismatch, ...] = ()


class _NoEvidenceError(Exception):
    """The two sides differ, but that shows nothing."""


class DifferentialTest:
    """A build of a module beside its reference. Making one raises `NotRunnableError` if either cannot be had."""

    def __init__(
        self,
        reference: Reference,
        objects: Sequence[ObjectFile],
        llc: Llc,
        compile_ir: Callable[[str], ObjectFile] | None = None,
    ) -> None:
        self.reference, self.module, self.objects, self._llc = reference, reference.module, list(objects), llc
        self._expected = self._load(reference.objects, stepwise=False, marks=True)
        self._got = self._load(objects, stepwise=False)
        self._compile = compile_ir
        #: How long `check` looks for a difference, unless it is told.
        self.effort = Effort.for_module(len(self.functions), len(self.module.text))
        #: For each function that was found wrong and replaced by right code, the input that showed it.
        self._witnesses: dict[str, Witness] = {}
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

    @classmethod
    def of_mir(cls, before: str, after: str, llc: Llc, names: Collection[str] | None = None) -> Self:
        """Compare MIR with the MIR that it was made from: the named functions, or all."""
        reference = MirReference(MirText(export_symbols(before)), llc, names)
        return cls(reference, [*reference.objects, read_object(finish(export_symbols(after), llc, names).data)], llc)

    @property
    def functions(self) -> list[str]:
        return [name for name in self.module.functions if name in self._got.image.definitions]

    @property
    def surroundings(self) -> tuple[IrModule, list[ObjectFile]]:
        """Return the module, with right code for all its functions."""
        return self.module, self._surroundings

    def place(self, address: int) -> str:
        return self._expected.place(address)

    def check(self, name: str, effort: Effort | None = None) -> FunctionReport:
        """Run one function on generated inputs, up to the first that shows it wrong."""
        try:
            report = self._explore(name, effort or self.effort, _SHORT)
            if report.reached_limit and not report.witness and (report.not_run or self._is_program(name)):
                report = _merged(report, self._explore(name, Effort(1, 1, 1), _MAIN if name == "main" else _LONG))
        except NotRunnableError as error:
            return FunctionReport(name, not_run=error.message)
        return report

    def check_in_module(self, name: str) -> FunctionReport:
        """Run a function on inputs of its own, and through its callers, which give it more realistic ones.

        The report's witness, if it has one, has this function as its culprit.
        """
        callers = [each for each in self.module.callers(name) if each in self._got.image.definitions]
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
                is_new = self._replace_culprits()
            if not is_new or name in self._witnesses:
                self._reports[name] = report

    def _replace_culprits(self) -> bool:
        try:
            self._got = self._load_build(stepwise=False)
        except NotRunnableError:
            return False
        self.__dict__.pop("_screened", None)
        return True

    def _load_build(self, stepwise: bool, code: ObjectFile | None = None) -> Program:
        code = code or self.objects[-1]
        if not self._witnesses:
            return self._load([*self.objects[:-1], code], stepwise)
        chosen = {symbol.name for symbol in code.symbols} - self._witnesses.keys()
        return self._load([*self._surroundings, code], stepwise, chosen - self.module.globals.keys())

    def _is_program(self, name: str) -> bool:
        return name == "main" or not self.module.functions[name].signature.parameters

    def is_wrong_alike(self, witness: Witness, code: ObjectFile) -> bool:
        """Tell whether the culprit, as it is in another object file, does on the witness what the build did."""
        program = self._load([*self._surroundings, code], stepwise=False, chosen=[witness.culprit])
        outcome = program.run(witness.function, witness.input, _lenient(witness.limits))
        found = self._defined_mismatches(witness.expected, outcome, witness.undefined)
        return {(each.aspect, each.index) for each in found} == {
            (each.aspect, each.index) for each in witness.mismatches
        }

    def judge(self, witness: Witness, mir: str, finisher: Llc | None = None, done: Collection[str] = ()) -> StepReport:
        """Say whether the culprit, as it is in this MIR, is right on the witness.

        A `finisher` replaces llc. `done` is as for `finish`.
        """
        passes: tuple[str, ...] = ()
        try:
            program, passes = self.load_step(witness, mir, finisher, self._needs_screening(witness.function), done)
            outcome = program.run(witness.function, witness.input, _lenient(witness.limits, 16))
        except NotRunnableError as error:
            return StepReport(Judgement.NOT_RUNNABLE, error.message, passes)
        if outcome.stop is Stop.UNSUPPORTED:
            return StepReport(Judgement.NOT_RUNNABLE, outcome.reason, passes, outcome)
        found = self._defined_mismatches(witness.expected, outcome, witness.undefined)
        return StepReport(Judgement.WRONG if found else Judgement.RIGHT, "", passes, outcome, found)

    def load_step(
        self, witness: Witness, mir: str, finisher: Llc | None = None, stepwise: bool = True, done: Collection[str] = ()
    ) -> tuple[Program, tuple[str, ...]]:
        """Load the culprit from MIR among right versions of the other functions. Also return the finishing passes."""
        if "@_MergedGlobals" in mir:
            raise NotRunnableError("its globals were merged, so they cannot be compared with the reference's")
        finished = finish(export_symbols(mir), finisher or self._llc, [witness.culprit], done)
        objects = [*self._surroundings, read_object(finished.data)]
        return self._load(objects, stepwise=stepwise, chosen=[witness.culprit]), finished.passes

    def _load(
        self, objects: Sequence[ObjectFile], stepwise: bool, chosen: Collection[str] | None = None, marks: bool = False
    ) -> Program:
        """With `marks`, the runs report the blocks that they reach."""
        marked = sum(map(len, self.reference.labels.values())) * (marks or isinstance(self.reference, IrReference))
        return Program(
            self.module,
            objects,
            chosen=chosen,
            stepwise=stepwise,
            stack_bytes=_STACK_BYTES,
            marked_blocks=marked,
            recorded_values=self.reference.slots,
        )

    @cached_property
    def _screened(self) -> tuple[Program, Program]:
        """Both sides again, with each instruction checked for being one that the emulator runs wrongly."""
        if not self._got.image.architecture.unfaithful:
            return self._expected, self._got
        return self._load(self.reference.objects, stepwise=True, marks=True), self._load_build(stepwise=True)

    def _needs_screening(self, name: str) -> bool:
        if isinstance(self.reference, MirReference) or any(
            value_of(flag, self._llc.flags) for flag in ("mcpu", "mattr")
        ):
            return True
        return not self._maybe_unfaithful.isdisjoint(self.module.reachable(name)) if self._maybe_unfaithful else False

    @cached_property
    def _maybe_unfaithful(self) -> set[str]:
        functions = (each for each in self.module.functions.values() if each.body)
        risky = re.compile(self._got.image.architecture.facts.unfaithful_attributes)
        return {each.name for each in functions if risky.search(each.attributes) or " asm " in (each.body or "")}

    @cached_property
    def _surroundings(self) -> list[ObjectFile]:
        """Return code for all functions that is not under suspicion, and that has the ABI of the build."""
        if self._llc.has_flag("enable-ipra"):  # each caller relies on the registers that its callees really use
            return self.objects
        if (
            isinstance(self.reference, IrReference)
            and len(self.objects) > 1
            and self.reference.compiler != self._llc.unoptimized
        ):
            return [*self.objects[:-1], self._llc.unoptimized.compile(self.module.text)]
        return self.reference.objects

    def _explore(self, name: str, effort: Effort, limits: Limits) -> FunctionReport:
        if name not in self.module.functions:
            raise NotRunnableError(f"the module has no code for '{name}'")
        reference, build = self._screened if self._needs_screening(name) else (self._expected, self._got)
        generator = InputGenerator(
            self.module.functions[name], self.reference.constants(name), self.reference.is_untyped(name)
        )
        reasons, reached, seen, tried = Counter[str](), set[int](), set[int](), set[str]()
        compared = examined = idle = limited = 0
        witness, labels = None, self.reference.labels.get(name, {})
        directed = DirectedInputs(self.module.functions[name], self.reference.blocks, labels, max(2, effort.per_block))
        for turn in range(effort.inputs + effort.per_block * len(labels)):
            aimed = directed.next(reached) if turn > 3 and turn % 8 else None
            has_plans = aimed or (compared and generator.planned and not labels.keys() <= reached)
            if witness or (idle >= effort.patience * (1 if compared else 2) and not has_plans):
                break
            given = aimed or (directed.next_boundary(turn * 0.618 % 1) if turn % 2 else None) or generator.next()
            idle += not aimed
            if repr(given) in tried:
                continue
            tried.add(repr(given))
            expected = reference.run(name, given, limits)
            for _ in range(_REPAIRS if aimed or not expected.blocks <= seen or not compared else 0):
                invalid = reference.memory.invalid_pointers() if expected.stop is Stop.FAULT else ()
                if not (repaired := directed.repaired(given, invalid)):
                    break
                given, expected = repaired, reference.run(name, repaired, limits)
            is_new = not expected.blocks <= (reached if expected.finished else seen)
            if is_new or (expected.finished and not compared):
                generator.keep(given)
                idle = 0 if expected.finished else idle
                seen |= expected.blocks
            if is_new or (expected.finished and not aimed and turn % 4 == 0):
                directed.learn(given, expected, reference.recorded, reached)
            idle += len(expected.calls) // 50  # recording calls is slow
            try:
                if not expected.finished:
                    limited += expected.stop is Stop.LIMIT
                    idle += effort.patience // 24 * (expected.stop is Stop.LIMIT)  # such runs cost the most
                    is_fault = expected.stop is Stop.FAULT
                    raise _NoEvidenceError("the reference crashes on the input" if is_fault else expected.reason)
                if expected.clobbered:
                    raise _NoEvidenceError(f"the reference itself does not preserve {expected.clobbered[0]}")
                got = build.run(name, given, _lenient(limits))
                if got.stop is Stop.UNSUPPORTED:
                    raise _NoEvidenceError(got.reason)
                if any(mismatches(expected, got)):
                    examined += 1
                    if examined > effort.examinations:
                        raise _NoEvidenceError("it differed like earlier runs that were no evidence")
                    witness = self._examine(name, given, limits)
            except _NoEvidenceError as reason:
                reasons[str(reason)] += 1
                continue
            compared += 1
            reached |= expected.blocks
            self._reached.update(expected.blocks)
        missed = tuple(label for number, label in labels.items() if number not in reached) if labels else None
        not_run = "" if compared else next((reason for reason, _ in reasons.most_common()), "no input was tried")
        witness = witness and self._with_culprit(self._shrunk(witness))
        return FunctionReport(name, compared, tuple(reasons.most_common()), missed, witness, not_run, bool(limited))

    def _examine(self, name: str, given: RunInput, limits: Limits) -> Witness | None:
        """Return a witness, or None if the two sides differ only in what is undefined."""
        screen = limits is _SHORT or self._needs_screening(name)
        reference, build = self._screened if screen else (self._expected, self._got)
        expected, got = reference.run(name, given, limits), build.run(name, given, _lenient(limits))
        if not expected.finished or got.stop is Stop.UNSUPPORTED:
            raise _NoEvidenceError(got.reason if expected.finished else expected.reason)
        if (
            got.stop is Stop.LIMIT
            and (got := self._got.run(name, given, _lenient(limits, 64))).stop is Stop.UNSUPPORTED
        ):
            raise _NoEvidenceError(got.reason)
        undefined: set[tuple[Aspect, int]] = set()
        paths = set()
        found = self._defined_mismatches(expected, got, undefined)
        try:
            for other in self._variations(name, given, limits, expected, got) if found else ():
                if other.stop is Stop.UNDEFINED:
                    raise _NoEvidenceError(f"the run is undefined: it has {other.reason}")
                if other.stop in (Stop.LIMIT, Stop.UNSUPPORTED):
                    raise NotRunnableError(other.reason)
                undefined |= {(each.aspect, each.index) for each in mismatches(expected, other)}
                paths |= {other.blocks} - {frozenset()}
                if len(paths) > 1 or any(aspect is Aspect.STOP for aspect, _ in undefined):
                    raise _NoEvidenceError("the run is undefined: its path depends on an undefined value")
                if not (found := self._defined_mismatches(expected, got, undefined)):
                    return None
        except NotRunnableError as error:
            raise _NoEvidenceError(f"it is not known whether the run is defined: {error.message}") from None
        if found:
            # The variations have only lower stack addresses than the reference, and the build may have higher ones.
            lower = build.run(name, given, _lenient(limits), depth=_STACK_BYTES // 2)
            if not self._defined_mismatches(expected, lower, undefined):
                raise _NoEvidenceError("what it does depends on where its frame lies")
        if found and (doubt := self.reference.doubt(name, given, _lenient(limits), expected, got)):
            raise _NoEvidenceError(doubt)
        return Witness(name, name, given, expected, got, found, limits, frozenset(undefined)) if found else None

    def _variations(
        self, name: str, given: RunInput, limits: Limits, expected: RunOutcome, got: RunOutcome
    ) -> Iterator[RunOutcome]:
        """Yield the reference's variations.

        Type punning and misaligned scalars do not count if the build does the same when the IR allows both.
        """
        for other in self.reference.variations(name, given, limits, expected):
            if other.reason in (TYPE_PUNNING, MISALIGNED_SCALAR) and self._without_assumptions:
                untyped = self._load_build(False, self._without_assumptions).run(name, given, _lenient(limits))
                if not any(mismatches(got, untyped)) and any(mismatches(expected, untyped)):
                    yield from self.reference.variations(name, given, limits, expected, is_strict=False)
                    return
            yield other

    @cached_property
    def _without_assumptions(self) -> ObjectFile | None:
        text = _SCALAR_ALIGNMENT.sub(r"\1 1", re.sub(r", !tbaa(?:\.struct)? !\d+", "", self.module.text))
        with suppress(NotRunnableError):
            return self._compile(text) if self._compile else None
        return None

    def _defined_mismatches(
        self, expected: RunOutcome, got: RunOutcome, undefined: Collection[tuple[Aspect, int]]
    ) -> tuple[Mismatch, ...]:
        return tuple(
            replace(each, subject=f"memory at {self._got.place(each.index)}") if each.aspect is Aspect.MEMORY else each
            for each in mismatches(expected, got)
            if (each.aspect, each.index) not in undefined
        )

    def _shrunk(self, witness: Witness) -> Witness:
        name, limits, best = witness.function, witness.limits, [witness]

        examinations = iter(range(60 if limits is _SHORT else 1))

        def still_fails(given: RunInput) -> bool:
            expected = self._expected.run(name, given, limits)
            if (
                not expected.finished
                or expected.clobbered
                or not any(mismatches(expected, self._got.run(name, given, _lenient(limits))))
            ):
                return False
            if next(examinations, None) is None:
                return False
            try:
                smaller = self._examine(name, given, limits)
            except _NoEvidenceError:
                return False
            best.extend(filter(None, [smaller]))
            return smaller is not None

        shrink(witness.input, still_fails, runs=300 if limits is _SHORT else 4)
        return best[-1]

    def _with_culprit(self, witness: Witness) -> Witness:
        """Find the function whose code is wrong, by putting ever fewer of the build's functions among right ones."""

        def is_wrong(chosen: Collection[str]) -> bool:
            program = self._load([*self._surroundings, self.objects[-1]], stepwise=False, chosen=chosen)
            outcome = program.run(witness.function, witness.input, _lenient(witness.limits))
            return bool(self._defined_mismatches(witness.expected, outcome, witness.undefined))

        called = sorted(self.module.reachable(witness.function).intersection(self.functions) - {witness.function})
        in_build = {symbol.name for symbol in self.objects[-1].symbols if symbol.section} - self._witnesses.keys()
        called = [name for name in called if name in in_build]
        if blocks := witness.expected.blocks:
            called = [name for name in called if not blocks.isdisjoint(self.reference.labels.get(name, blocks))]
        try:
            if not called or is_wrong([witness.function]) or not is_wrong(called):
                return witness
            while len(called) > 1:
                half = called[: len(called) // 2]
                called = half if is_wrong(half) else called[len(half) :]
            return replace(witness, culprit=called[0]) if is_wrong(called) else witness
        except NotRunnableError:
            return witness


def _merged(first: FunctionReport, second: FunctionReport) -> FunctionReport:
    if second.not_run:
        return first
    missed = first.blocks_not_reached and tuple(
        each for each in first.blocks_not_reached if each in (second.blocks_not_reached or ())
    )
    total = first.inputs_run + second.inputs_run
    return replace(first, inputs_run=total, blocks_not_reached=missed, witness=second.witness, not_run="")


def _lenient(limits: Limits, factor: int = 4) -> Limits:
    """Return limits that a right build keeps to, if the reference kept to these."""
    return Limits(limits.instructions * factor, limits.calls * factor, limits.memory * 4)
