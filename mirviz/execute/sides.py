"""The two sides of a differential test, loaded: a reference, a build, and mixtures of the two."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from mirviz.execute.compilers import Llc
from mirviz.execute.elf import ObjectFile
from mirviz.execute.outcome import (
    Aspect,
    Mismatch,
    NotRunnableError,
    RunOutcome,
    Witness,
    mismatches,
)
from mirviz.execute.program import Program
from mirviz.execute.references import IrReference, MirReference, Reference
from mirviz.llvm.run.flags import value_of

_SCALAR_ALIGNMENT = re.compile(
    r"(?m)^([^;\n]*\b(?:load|store) (?:volatile )?(?:i\d\d|float|double|ptr)\b.*, align) \d+"
)
STACK_BYTES = 256 << 10


class Sides:
    """A reference and a build, loaded. Raises `NotRunnableError` if either cannot be.

    The build's own code is the last of `objects`.
    """

    def __init__(
        self,
        reference: Reference,
        objects: Sequence[ObjectFile],
        llc: Llc,
        compile_ir: Callable[[str], ObjectFile] | None,
    ) -> None:
        self.reference, self.module, self.objects, self.llc = reference, reference.module, list(objects), llc
        self.expected = self.load(reference.objects, stepwise=False, marks=True)
        self.got = self.load(objects, stepwise=False)
        self._compile = compile_ir
        #: For each function that was found wrong and replaced by right code, the input that showed it.
        self.witnesses: dict[str, Witness] = {}

    @property
    def functions(self) -> list[str]:
        return [name for name in self.module.functions if name in self.got.image.definitions]

    def replace_culprits(self) -> bool:
        try:
            self.got = self.load_build(stepwise=False)
        except NotRunnableError:
            return False
        self.__dict__.pop("screened", None)
        return True

    def load_build(self, stepwise: bool, code: ObjectFile | None = None) -> Program:
        code = code or self.objects[-1]
        if not self.witnesses:
            return self.load([*self.objects[:-1], code], stepwise)
        chosen = {symbol.name for symbol in code.symbols} - self.witnesses.keys()
        return self.load([*self.surroundings, code], stepwise, chosen - self.module.globals.keys())

    def load(
        self, objects: Sequence[ObjectFile], stepwise: bool, chosen: Collection[str] | None = None, marks: bool = False
    ) -> Program:
        """Load object files as a program. With `marks`, its runs report the blocks that they reach."""
        marked = sum(map(len, self.reference.labels.values())) * (marks or isinstance(self.reference, IrReference))
        return Program(
            self.module,
            objects,
            chosen=chosen,
            stepwise=stepwise,
            stack_bytes=STACK_BYTES,
            marked_blocks=marked,
            recorded_values=self.reference.slots,
        )

    @cached_property
    def screened(self) -> tuple[Program, Program]:
        """Both sides again, with each instruction checked for being one that the emulator runs wrongly."""
        if not self.got.image.architecture.unfaithful:
            return self.expected, self.got
        return self.load(self.reference.objects, stepwise=True, marks=True), self.load_build(stepwise=True)

    def needs_screening(self, name: str) -> bool:
        if isinstance(self.reference, MirReference) or any(
            value_of(flag, self.llc.flags) for flag in ("mcpu", "mattr")
        ):
            return True
        return not self._maybe_unfaithful.isdisjoint(self.module.reachable(name)) if self._maybe_unfaithful else False

    @cached_property
    def _maybe_unfaithful(self) -> set[str]:
        functions = (each for each in self.module.functions.values() if each.body)
        risky = re.compile(self.got.image.architecture.facts.unfaithful_attributes)
        return {each.name for each in functions if risky.search(each.attributes) or " asm " in (each.body or "")}

    @cached_property
    def surroundings(self) -> list[ObjectFile]:
        """Return code for all functions that is not under suspicion, and that has the ABI of the build."""
        if self.llc.has_flag("enable-ipra"):  # each caller relies on the registers that its callees really use
            return self.objects
        if (
            isinstance(self.reference, IrReference)
            and len(self.objects) > 1
            and self.reference.compiler != self.llc.unoptimized
        ):
            return [*self.objects[:-1], self.llc.unoptimized.compile(self.module.text)]
        return self.reference.objects

    @cached_property
    def without_assumptions(self) -> ObjectFile | None:
        text = _SCALAR_ALIGNMENT.sub(r"\1 1", re.sub(r", !tbaa(?:\.struct)? !\d+", "", self.module.text))
        with suppress(NotRunnableError):
            return self._compile(text) if self._compile else None
        return None

    def defined_mismatches(
        self, expected: RunOutcome, got: RunOutcome, undefined: Collection[tuple[Aspect, int]]
    ) -> tuple[Mismatch, ...]:
        return tuple(
            replace(each, subject=f"memory at {self.got.place(each.index)}") if each.aspect is Aspect.MEMORY else each
            for each in mismatches(expected, got)
            if (each.aspect, each.index) not in undefined
        )

    def mismatches_with(self, witness: Witness, code: ObjectFile, chosen: Collection[str]) -> tuple[Mismatch, ...]:
        """Run the witness with some functions of an object file among right versions of the others."""
        program = self.load([*self.surroundings, code], stepwise=False, chosen=chosen)
        outcome = program.run(witness.function, witness.input, witness.limits.lenient())
        return self.defined_mismatches(witness.expected, outcome, witness.undefined)
