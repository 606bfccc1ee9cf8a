"""Run IR, C or MIR through the pipeline that llc or clang builds for it.

Printing costs far more than compiling. So one function is captured when it is asked for, and a command that needs one
step of every function gets a single run that prints only that step.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

from mirviz.errors import MirvizError
from mirviz.ir.selected import SelectedIr, embedded_ir
from mirviz.llvm.logs.dump import DumpReader
from mirviz.llvm.logs.error_owners import Executions, executions, with_own_errors
from mirviz.llvm.logs.ir_dumps import PRINT_SELECTED, IrDumps
from mirviz.llvm.logs.log import Log
from mirviz.llvm.logs.messages import read_messages
from mirviz.llvm.logs.records import Dump
from mirviz.llvm.logs.snapshots import SLOT_FLAGS, Snapshot
from mirviz.llvm.logs.steps import BEFORE_ALLOCATION
from mirviz.llvm.run import cache, flags
from mirviz.llvm.run.capture import SharedRun
from mirviz.llvm.run.compiler import LINKS_PARTS, Compiler, print_filter_flags, stream_snapshots
from mirviz.llvm.run.tools import Tool
from mirviz.llvm.split.capture import SplitCapture
from mirviz.llvm.split.parts import SYMBOL, dump_cost
from mirviz.llvm.split.whole import LoneFunction
from mirviz.sources import step_as_mir
from mirviz.sources.inputs import Input, Options
from mirviz.sources.ir_passes import IrRuns
from mirviz.sources.languages import Language
from mirviz.sources.program_module import ProgramModule
from mirviz.sources.source import ALLOCATION, NotReachedError
from mirviz.targets import all_quirks
from mirviz.timeline.allocators import FAST_ALLOCATOR, LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.infer.assignment import MAY_COUNT_OTHERWISE
from mirviz.timeline.notes import NoteKind
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import LAST, current_name

SELECTED = "finalize-isel"
SSA_FORM = f"-stop-after={SELECTED}"
_NO_OUTPUT = "-filetype=null"
FIRST_WITH_TODAYS_COUNTS = 16
_TRACE_BYTES = 1 << 16
# Printing all functions of a large module costs at least as much as this many runs that print one.
_MOST_RUNS_ALONE = 30
# clang also optimises the whole module in each, which makes it cost about this many of llc's.
_CLANG_COSTS = 6
# Where only one step is printed, parts pay from this many functions times the cost of a dump.
_LEAST_WORK_FOR_PARTS = 400_000_000
# From this many, about a second of llc's time, a function that is wanted as MIR is written without the others.
_LEAST_WORK_ALONE = 100_000_000
_COUNT_OF_WARNINGS = re.compile(r"^(?=\d+ warnings? generated\.$)", re.M)


class Pipeline(ProgramModule):
    def __init__(self, origin: Input, options: Options, compiler: Compiler, data: bytes, is_given: bool = True) -> None:
        super().__init__(origin, options, compiler, data, is_given)
        self._captures: dict[tuple[str, ...], SharedRun] = {}
        self._prepared: set[str] = set()
        #: What selection received in the latest run for a single function.
        self._selected: dict[str, SelectedIr] = {}
        self._splits: dict[tuple[str, ...], SplitCapture | None] = {}
        #: How many functions came out of their part otherwise than of the whole module.
        self._differing_functions = 0
        #: The latest function that was asked for by itself, if it is compiled without the others.
        self._lone_part: _LonePart | None = None

    @cached_property
    def _dump_cost(self) -> int:
        return dump_cost(self.text)

    @cached_property
    def is_slow_to_write(self) -> bool:
        """Whether writing MIR is slow. LLVM numbers the whole module before it writes each function."""
        return self.may_be_cut and len(self._sizes) * self._dump_cost >= _LEAST_WORK_ALONE

    def command(self, name: str) -> tuple[str, ...]:
        return self.compiler.command((*self._printing(LAST), *print_filter_flags([name])))

    def prepare(self, names: Sequence[str], wanted: str = LAST) -> None:
        self._prepared = set(names) if len(names) > 1 else set()
        printing = self._printing(wanted)
        if not self._prepared or self._in_parts(printing):
            return
        if (capture := self._capture(printing)).failed_at_once:
            raise capture.run.error(self.input.name)

    def steps(self, name: str) -> Iterator[Step]:
        if part := self._tried_alone(name):
            # The steps are worked out while the whole module is compiled, and are held back until its assembly agrees.
            early, later = [], part.steps(name)
            try:
                while not part.lone.is_decided and (step := next(later, None)):
                    early.append(step)
            except MirvizError:
                if part.lone.is_faithful:
                    raise
            if part.lone.is_faithful:
                yield from chain(early, later)
                return
        yield from super().steps(name)

    def _tried_alone(self, name: str) -> "_LonePart | None":
        """Return a pipeline with only this function, where that saves time. Its code may yet turn out to differ."""
        if name in self._prepared or not self._may_compile_one_alone:
            return None
        is_most = not self.compiler.is_clang and 2 * self._sizes.get(name, 0) > sum(self._sizes.values())
        if not self._unverified.is_started and (is_most or not self._wants_assembly):
            return None
        if not self._lone_part or self._lone_part.name != name:
            self._lone_part = _LonePart(self, name)
        return self._lone_part

    @cached_property
    def _may_compile_one_alone(self) -> bool:
        if self.compiler.is_clang:  # its IR may be reused only while it is known that no header has changed
            is_large = LINKS_PARTS and self._unverified.is_large
        else:
            is_large = self._is_given and len(self.text) >= cache.LARGE_BYTES
        return is_large and self.may_be_cut and cache.has_plain_flags(self.compiler)

    def _alone(self, name: str) -> "Pipeline | None":
        """Return a pipeline with only this function, if that gives the assembly that the whole module does."""
        part = self._tried_alone(name)
        return part if part and part.lone.is_faithful else None

    def reader(self, name: str) -> DumpReader:
        part = self._alone(name)
        return part.reader(name) if part else super().reader(name)

    @cached_property
    def register_count(self) -> int:  # type: ignore[override]
        own = flags.value_of("stress-regalloc", self.compiler.flags)
        return self.options.settings.registers or (int(own) if own.isdecimal() else 0)

    def snapshots(self, name: str, wanted: str) -> Generator[Snapshot, None, None]:
        if part := self._alone(name):
            yield from part.snapshots(name, wanted)
            return
        if (printing := self._printing(wanted)) != self._printing(LAST):
            few = list(self._printed(name, printing, required=False))
            if any(each.stopped or wanted in (INPUT, ALLOCATION) or _is_named(each, wanted) for each in few):
                yield from few
                return
        # Not every pass can be asked for by name.
        yield from self._printed(name, self._printing(LAST))

    def _printed(self, name: str, printing: tuple[str, ...], required: bool = True) -> Iterator[Snapshot]:
        if name in self._prepared and (parts := self._in_parts(printing)):
            if found := parts.snapshots(name):
                return map(self._with_notes, found)
            self._differing_functions += 1
            if self._differing_functions * (_CLANG_COSTS if self.compiler.is_clang else 1) <= _MOST_RUNS_ALONE:
                self._prepared.discard(name)
        return self._snapshots(name, printing, required)

    def _in_parts(self, printing: tuple[str, ...]) -> SplitCapture | None:
        if printing not in self._splits:
            self._splits[printing] = self._cut(printing)
        return self._splits[printing]

    def _cut(self, printing: tuple[str, ...]) -> SplitCapture | None:
        if not self.may_be_cut:
            return None
        if printing != self._printing(LAST) and len(self._prepared) * self._dump_cost < _LEAST_WORK_FOR_PARTS:
            return None
        # A part runs to the end, since its assembly is what shows it to be right.
        showing = [flag for flag in printing if flag not in (*self.limit, SSA_FORM, _NO_OUTPUT)]
        parts = SplitCapture(self.whole, self.parts, showing)
        return parts if parts.possible else None

    def _printing(self, wanted: str) -> tuple[str, ...]:
        """Return the cheapest flags that print a step."""
        limit = self.limit
        # The new pass manager has other names for its passes, and skips a name that it does not know.
        name = LAST if self.compiler.uses_new_manager else current_name(wanted).partition(":")[0]
        if name in (ALLOCATION, REWRITER):
            return (*limit, *SLOT_FLAGS, f"-print-after={BEFORE_ALLOCATION},{FAST_ALLOCATOR}")
        if name not in (INPUT, LAST):
            return (*limit, f"-print-after={name},{BEFORE_ALLOCATION}")
        if name == INPUT and not any(flags.chooses_passes(flag) or "print-" in flag for flag in self.compiler.flags):
            selectors = dict.fromkeys(filter(None, (each.passes.selector for each in all_quirks().values())))
            return (f"-print-after=irtranslator,{','.join(selectors)}", *self._stopping_early)
        return (*limit, *self.compiler.printing())

    @property
    def _stopping_early(self) -> tuple[str, ...]:
        """The flags that end the run after selection. That writes all functions as MIR; only llc can skip it."""
        if not self.compiler.is_clang:
            return (SSA_FORM, _NO_OUTPUT)
        return () if self.is_slow_to_write else (SSA_FORM,)

    def _snapshots(self, name: str, printing: tuple[str, ...], required: bool) -> Iterator[Snapshot]:
        seen = False
        inputs = self._input_dumps if name in self._prepared else self._dumps_of_input(print_filter_flags([name]))
        start = next((each.text for each in inputs.records(name) if isinstance(each, Dump)), "")
        with ExitStack() as stack:
            if name in self._prepared:
                capture = self._capture(printing)
                run, found = capture.run, capture.snapshots(name, start)
            else:
                only = print_filter_flags([name])
                with_ir = bool(only) and not any("print-" in flag for flag in self.compiler.flags)
                run = stack.enter_context(self.compiler.run((*printing, *only, *[PRINT_SELECTED] * with_ir)))
                found = stream_snapshots(run, name, start, partial(self._keep_selected_ir, name))
            for snapshot in with_own_errors(found, name, lambda: self._executions, lambda: run.failed):
                seen = True
                yield self._with_notes(snapshot)
        if (
            printing == self._printing(LAST)
            and not (self._prepared or self._wants_assembly)
            and self._may_compile_one_alone
        ):
            self._unverified.start()  # for the next function that is asked for
        if not seen and run.failed:
            error, failure = run.error(self.input.name), Log(run.log[-_TRACE_BYTES:]).failure
            if failure and failure.function not in (None, name):
                reason = f"{name} was not reached, since {failure.function} fails before it."
                raise NotReachedError(f"{reason} {error.message}", error.file, reason=reason)
            raise error
        if required and not seen:
            raise MirvizError(f"{run.program} made no machine code for {name}", self.input.name)

    def _keep_selected_ir(self, name: str, log: bytes) -> None:
        self._selected = {name: IrDumps(log).selected(name)}

    def selected_ir(self, name: str) -> SelectedIr:
        if self.compiler.language == Language.MIR:
            return embedded_ir(self.text, name)
        if name not in self._selected and (part := self._alone(name)):
            return part.selected_ir(name)
        return self._selected.get(name) or self._ir_dumps(name, every_pass=False).selected(name)

    def ir_snapshots(self, name: str) -> Sequence[Snapshot]:
        return () if self.compiler.language == Language.MIR else self._ir_dumps(name, every_pass=True).snapshots(name)

    def _ir_dumps(self, name: str, every_pass: bool) -> IrDumps:
        if part := self._alone(name):
            return part._ir_dumps(name, every_pass)
        return self._ir_runs.dumps(None if name in self._prepared else name, every_pass)

    @cached_property
    def _ir_runs(self) -> IrRuns:
        return IrRuns(self.compiler, self._stopping_early)

    @cached_property
    def _executions(self) -> Executions:
        return executions(self.compiler, self.limit)

    @cached_property
    def _input_dumps(self) -> Log:
        return self._dumps_of_input(())

    def _dumps_of_input(self, filtering: Sequence[str]) -> Log:
        """Dump the input's functions, since a run that starts from MIR prints nothing until a pass changes it."""
        if self.compiler.language != Language.MIR:
            return Log(b"")
        with self.compiler.without_pipeline().run(["-run-pass=machineinstr-printer", *filtering]) as run:
            run.wait()
        return Log(b"" if run.failed else run.log)

    def _capture(self, printing: tuple[str, ...]) -> SharedRun:
        if printing not in self._captures:
            # Later, a pass over the whole module may come between two of a function's own.
            in_turn = printing in (self._printing(INPUT), self._printing(ALLOCATION))
            self._captures[printing] = SharedRun(
                self.compiler.run(printing), in_turn and printing != self._printing(LAST)
            )
        return self._captures[printing]

    def _with_notes(self, snapshot: Snapshot) -> Snapshot:
        if snapshot.name == REWRITER and 0 < self.compiler.tool.release < FIRST_WITH_TODAYS_COUNTS:
            snapshot = snapshot.noted(MAY_COUNT_OTHERWISE, NoteKind.OLDER_COUNTS)
        limit = self.options.settings.registers
        if not limit or snapshot.name not in (*LLVM_ALLOCATORS, REWRITER):
            return snapshot
        note = f"Run with -stress-regalloc={limit}: each class keeps {limit} registers, and callee-saved ones go first."
        return snapshot.noted(note, NoteKind.STRESS_REGALLOC)

    def to_mir(self, names: Sequence[str], wanted: str) -> str:
        """Return all functions as they are at the step: llc cannot stop for some and go on for others."""
        return step_as_mir.module_as_mir(self, names[0], wanted)

    def mir_of(self, name: str, wanted: str) -> str:
        return (step_as_mir.function_as_mir if self.is_slow_to_write else step_as_mir.module_as_mir)(self, name, wanted)

    def with_only(self, name: str) -> "Pipeline":
        """Return a pipeline for a module that has only this function and what it refers to."""
        return self.with_ir(self.parts.alone(name))

    def with_tool(self, tool: Tool) -> "Pipeline":
        """Return a pipeline that gives the same input and flags to another llc."""
        return Pipeline(self.input, self.options, replace(self.compiler, tool=tool), self._data)

    def with_ir(self, ir: str) -> "Pipeline":
        """Return a pipeline with the same back end for other IR."""
        compiler = self.compiler.with_ir(ir)
        return Pipeline(self.input, self.options, compiler, compiler.data or b"", is_given=False)


class _LonePart(Pipeline):
    """One function without the others. Its steps have the command, warnings and assembly of the whole module."""

    def __init__(self, module: Pipeline, name: str) -> None:
        module._unverified.start()
        compiler = module.compiler.with_part(ir := module.parts.alone(name))
        super().__init__(module.input, module.options, compiler, b"", is_given=False)
        self.text = ir
        self.name, self.lone = name, LoneFunction(module._unverified, compiler, name)
        self._command, self._module = module.command(name), module._unverified

    def command(self, name: str) -> tuple[str, ...]:
        return self._command

    def snapshots(self, name: str, wanted: str) -> Generator[Snapshot, None, None]:
        early, *late = (
            read_messages(text, name, True) for text in _COUNT_OF_WARNINGS.split(self._module.early_warnings)
        )
        for snapshot in super().snapshots(name, wanted):
            if SYMBOL in snapshot.text:
                snapshot = replace(snapshot, text=self.lone.renumbered(snapshot.text))
            if snapshot.assembly:
                assembly = self._module.assembly_of(name)
                snapshot = replace(snapshot, assembly=assembly, messages=(*snapshot.messages, *chain(*late)))
            yield replace(snapshot, messages=(*early, *snapshot.messages))
            early = ()


def _is_named(snapshot: Snapshot, wanted: str) -> bool:
    return current_name(snapshot.name) == current_name(wanted).partition(":")[0]
