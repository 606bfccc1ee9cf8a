"""What a build is compared with: its IR compiled without optimization, or the MIR that it was made from."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType

from mirviz.execute.compilers import EmbeddedLlvm, Llc, ObjectCompiler, compile_harness
from mirviz.execute.coverage import MarkedBlock, MarkedModule
from mirviz.execute.elf import ObjectFile, read_object
from mirviz.execute.finish import finish, finishing_target
from mirviz.execute.mir_blocks import with_block_labels
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import CompilerKilledError, Limits, NotRunnableError, RunInput, RunOutcome, Stop, mismatches
from mirviz.execute.program import Program
from mirviz.execute.undefined.runs import InstrumentedProgram
from mirviz.ir.module import IrModule
from mirviz.llvm.run import embedded
from mirviz.llvm.run.flags import value_of
from mirviz.llvm.run.tools import Tool
from mirviz.targets import from_triple

_FAST_MATH_FLAGS = (
    r"enable-(?:unsafe|no-\w+|no-signed-zeros|approx-func)-fp-math|fp-contract=(?:fast|off)|denormal-fp-math=.*"
)
_ABI_FLAGS = "tailcallopt|float-abi=.*|target-abi=.*|mattr=.*(?:soft-float|-sse2?\\b|-fp-armv8).*"
_FEW_FUNCTIONS = 30
#: MIR in which a pass may rightly change what is computed.
_OPEN_MIR = re.compile(
    r"\bIMPLICIT_DEF\b|^(?!.*\b(?:XOR|EOR|PXOR|SBB|CVT|RET)).*[A-Z]\w* (?:.*, )?undef |= (?:[a-z-]+ )*"
    r"(?:nsw|nuw|exact|disjoint|nnan|ninf|nsz|arcp|contract|afn|reassoc) "
    r"|%jump-table\.|!tbaa |!noalias |successors: *$",
    re.MULTILINE,
)


class Reference(ABC):
    module: IrModule
    #: What made it, for the user.
    name: str
    #: Its code, with any harness first.
    objects: list[ObjectFile]
    #: For each function, the labels of the blocks that its code marks, by number.
    labels: Mapping[str, Mapping[int, str]]
    #: The successors and comparisons of those blocks, and the number of values that the code records for them.
    blocks: Mapping[int, MarkedBlock] = MappingProxyType({})
    slots = 0

    @abstractmethod
    def variations(
        self, function: str, given: RunInput, limits: Limits, expected: RunOutcome, is_strict: bool = True
    ) -> Iterator[RunOutcome]:
        """Yield outcomes that are as right as the reference's own. What differs among them is not defined.

        Raises `NotRunnableError` if that cannot be found out. Unless `is_strict`, scalars may be misaligned and
        `!tbaa` metadata need not hold.
        """

    def doubt(self, function: str, given: RunInput, limits: Limits, expected: RunOutcome, got: RunOutcome) -> str:
        """Return a reason to distrust the reference's outcome, if there is one."""
        return ""

    def constants(self, function: str) -> tuple[int, ...]:
        """Return the function's literals, other than those of its IR."""
        return ()

    def is_untyped(self, function: str) -> bool:
        """Tell whether its signature was guessed from registers."""
        return False


class IrReference(Reference):
    """The IR at -O0: by the embedded LLVM where that can stand in for the user's llc, and else by that llc."""

    def __init__(self, module: IrModule, llc: Llc) -> None:
        self.module, self._llc = module, llc
        #: The latest of each kind of build, with the functions that it has.
        self._instrumented: tuple[frozenset[str], InstrumentedProgram | NotRunnableError] | None = None
        self._opinions: dict[ObjectCompiler, tuple[frozenset[str], Program | None]] = {}
        marked = MarkedModule(module, records_comparisons=True)
        self.labels, self.blocks, self.slots = marked.labels, marked.blocks, marked.slots
        self.compiler: ObjectCompiler
        compilers: list[ObjectCompiler] = [*self._embedded(), llc.unoptimized]
        for self.compiler in compilers:
            try:
                code = self.compiler.compile(marked.text)
                break
            except NotRunnableError:
                if self.compiler is compilers[-1]:
                    raise
        self.name, self.objects = self.compiler.name, [*compile_harness(module, self.compiler), code]

    def variations(
        self, function: str, given: RunInput, limits: Limits, expected: RunOutcome, is_strict: bool = True
    ) -> Iterator[RunOutcome]:
        needed = self._needed(function, expected)
        if not self._instrumented or not needed <= self._instrumented[0]:
            self._instrumented = (needed, self._instrument(needed))
        program = self._instrumented[1]
        if isinstance(program, NotRunnableError):
            raise program
        return program.runs(function, given, limits, is_strict)

    def doubt(self, function: str, given: RunInput, limits: Limits, expected: RunOutcome, got: RunOutcome) -> str:
        try:
            return self._doubt(function, given, limits, expected, got)
        except CompilerKilledError as error:
            return f"there is no second opinion, since {error.message}"

    def _doubt(self, function: str, given: RunInput, limits: Limits, expected: RunOutcome, got: RunOutcome) -> str:
        if not isinstance(self.compiler, EmbeddedLlvm):
            return ""
        names = self._needed(function, expected)

        def agrees(compiler: ObjectCompiler) -> bool:
            program = self._opinion(compiler, names)
            try:
                return program is not None and not any(mismatches(program.run(function, given, limits), got))
            except NotRunnableError:
                return False

        if not agrees(self._llc.unoptimized):
            return ""
        # The user's llc does the same at -O0. It is wrong twice, or the releases differ, or the reference is wrong.
        bodies = " ".join(self.module.functions[name].body or "" for name in names)
        if re.search(r"\b(?:half|bfloat)\b", bodies):
            return "releases of LLVM round 16-bit floats differently"
        optimizing = EmbeddedLlvm(self.compiler.triple, self.compiler.cpu, self.compiler.features, level=2)
        return "the embedded LLVM gives that too when it optimizes" if agrees(optimizing) else ""

    def _embedded(self) -> Iterator[EmbeddedLlvm]:
        flags, text = self._llc.flags, self.module.text
        triple = value_of("mtriple", flags) or self.module.triple
        if march := value_of("march", flags):
            triple = f"{from_triple(march).architecture(march)}-linux-gnu"
        # A release that aligns i128 to 8 bytes lays out structs and variadic arguments otherwise.
        lays_out_i128 = re.search(r"(?m)\{[^}\n]*\bi128\b|^.*\.\.\.\).*\bi128\b", text)
        aligned_since = from_triple(triple).quirks.compiler.aligns_i128_since
        other_layout = aligned_since and lays_out_i128 and Tool(self._llc.path).release < aligned_since
        if embedded.is_installed() and triple and not other_layout and not self._llc.has_flag(_ABI_FLAGS):
            cpu = value_of("mcpu", flags)
            yield EmbeddedLlvm(triple, "" if cpu == "native" else cpu, value_of("mattr", flags))

    def _instrument(self, names: frozenset[str]) -> InstrumentedProgram | NotRunnableError:
        fast_math = self._llc.has_flag(_FAST_MATH_FLAGS)
        try:
            return InstrumentedProgram(self.module, names, self.compiler, self.objects[:-1], fast_math)
        except CompilerKilledError:
            raise  # it must not be remembered
        except NotRunnableError as error:
            return error
        except (ValueError, IndexError, KeyError):
            return NotRunnableError("the IR has an instruction in a form that mirviz does not read")

    def _needed(self, function: str, outcome: RunOutcome) -> frozenset[str]:
        """Return the functions to compile for repeating a run: all that it may call or, of many, those that it did."""
        names = frozenset(self.module.reachable(function))
        if len(names) <= _FEW_FUNCTIONS or not outcome.blocks:
            return names
        return frozenset(name for name in names if not outcome.blocks.isdisjoint(self.labels.get(name, outcome.blocks)))

    def _opinion(self, compiler: ObjectCompiler, names: frozenset[str]) -> Program | None:
        if compiler not in self._opinions or not names <= self._opinions[compiler][0]:
            try:
                objects = [*compile_harness(self.module, compiler), compiler.compile(self.module.only(names))]
                self._opinions[compiler] = (names, Program(self.module, objects, stepwise=False))
            except CompilerKilledError:
                raise
            except NotRunnableError:
                self._opinions[compiler] = (names, None)
        return self._opinions[compiler][1]


class MirReference(Reference):
    """MIR, finished without the optional passes."""

    def __init__(self, mir: MirText, llc: Llc, names: Collection[str] | None = None) -> None:
        self._mir, self._llc = mir, llc
        self._own = IrModule(mir.ir)
        self.module, self.name = mir.module, "the input"
        labelled, self.labels = with_block_labels(mir, finishing_target(llc, mir.triple))
        code = read_object(finish(labelled.text, llc, names).data)
        self.objects = [*compile_harness(self.module, llc.unoptimized), code]

    def variations(
        self, function: str, given: RunInput, limits: Limits, expected: RunOutcome, is_strict: bool = True
    ) -> Iterator[RunOutcome]:
        for garbage in (0, 0xFFFF_FFFF_FFFF_FFFF, 0x1234_5678_9ABC_DEF1):
            own = replace(self._program.run(function, given, limits, garbage=garbage), blocks=frozenset())
            yield own
        documents = (self._mir.functions.get(name, "") for name in self._mir.reachable(function))
        is_open = any(map(_OPEN_MIR.search, documents))
        try:
            if self.is_untyped(function):
                raise NotRunnableError("it has undefined values or flags that allow other results, and no IR to tell")
            runs = self._ir.variations(function, given, limits, expected)
            first = next(runs)
        except NotRunnableError:
            if is_open:
                raise
            return
        # A test's IR is often a stub that does something else. It then says nothing of the MIR.
        if is_open or first.stop is Stop.UNDEFINED or not any(mismatches(first, own)):
            yield from (first, *runs)

    def doubt(self, function: str, given: RunInput, limits: Limits, expected: RunOutcome, got: RunOutcome) -> str:
        code = "".join(self._mir.functions.get(name, "") for name in self._mir.reachable(function))
        can_call = re.search(self.objects[-1].architecture.facts.indirect_calls, code)
        has_gone_astray = any(call.is_indirect for call in expected.calls) and not can_call
        return "the reference returns to an address that it was not called from" if has_gone_astray else ""

    def constants(self, function: str) -> tuple[int, ...]:
        body = self._mir.functions.get(function, "").partition("\nbody:")[2]
        return tuple(dict.fromkeys(map(int, re.findall(r" (-?\d{1,20})(?=,|\n)", body))))

    def is_untyped(self, function: str) -> bool:
        return MirText.has_placeholder(self._own, function)

    @cached_property
    def _program(self) -> Program:
        return Program(self.module, self.objects)

    @cached_property
    def _ir(self) -> IrReference:
        return IrReference(self.module, self._llc)
