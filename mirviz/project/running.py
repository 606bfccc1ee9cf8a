"""Run a function of an input as it is at one of its steps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from mirviz.errors import MirvizError
from mirviz.execute.compilers import Llc, compile_harness, read_module
from mirviz.execute.elf import ObjectFile
from mirviz.execute.exercises import exercise_arguments, run_exercise
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import NotRunnableError, Stop
from mirviz.execute.trace.machine_code import TracedStep
from mirviz.execute.trace.model import Trace
from mirviz.ir.module import IrModule
from mirviz.llvm.run.clang_to_llc import back_end_flags
from mirviz.llvm.run.compiler import Compiler, without_retired_keys
from mirviz.llvm.run.numeric_asm import with_numeric_inline_asm
from mirviz.llvm.run.tools import find, tool_beside
from mirviz.mir import Function
from mirviz.mir.demangling import short_name
from mirviz.mir.printer import print_module
from mirviz.project.project import Project
from mirviz.sources import Options, Source
from mirviz.sources.large_program import LargeProgram
from mirviz.sources.mir_file import MirFile
from mirviz.sources.pipeline import Pipeline
from mirviz.targets import emulated_titles
from mirviz.timeline.ir_steps import NEEDS_MACHINE_CODE
from mirviz.timeline.parameters import parameter_homes
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import LAST, step_label


class ExerciseToRun(NamedTuple):
    #: The code as it was given.
    first: Function
    #: Where each of its parameters arrives at this step.
    homes: list[list[str]]
    #: The registers that a CALL overwrites.
    clobbered: frozenset[str]


class StepToRun(NamedTuple):
    """What running needs of a timeline. It is small enough to be sent to a worker for each step."""

    function: Function
    #: The step as `--step` names it.
    label: str
    is_last: bool
    stopped: str | None
    exercise: ExerciseToRun | None


def step_to_run(steps: Sequence[Step], index: int) -> StepToRun:
    step, first, exercise = steps[index], steps[0].function, None
    if first.is_exercise and first.blocks:
        exercise = ExerciseToRun(first, parameter_homes(steps[: index + 1]), _clobbered_by_calls(steps))
    return StepToRun(step.function, step_label(steps, index), index == len(steps) - 1, step.stopped, exercise)


def not_run(function: str, args: str, error: MirvizError) -> Trace:
    """Return the trace that stands for a step which could not be run."""
    return Trace(function, args, Stop.UNSUPPORTED, error.message.rstrip("."), is_complete=False, was_run=False)


def run_step(project: Project, options: Options, step: StepToRun, args: str | None, variant: int) -> Trace:
    """Run a step in a worker process."""
    if step.exercise:  # it needs no input, which a workspace may lack
        return run_exercise_step(step, args, variant)
    name = step.function.name
    runner = project.kept_with_run(options, (StepRunner, name), lambda source: StepRunner(lambda: source, name))
    return runner.run(step, args, variant)


def run_exercise_step(step: StepToRun, args: str | None, variant: int) -> Trace:
    assert step.exercise
    first, homes, clobbered = step.exercise
    return run_exercise(step.function, exercise_arguments(first, args, variant), homes, clobbered)


def _clobbered_by_calls(steps: Sequence[Step]) -> frozenset[str]:
    """Return the registers that an exercise's allocator took a CALL to overwrite. Without one there are none."""
    allocation = next((step.allocation for step in steps if step.allocation), None)
    if not allocation or allocation.available is None or allocation.call_preserved is None:
        return frozenset()
    return allocation.available - allocation.call_preserved


class StepRunner:
    """Runs the steps of one function. It keeps the last step's build, so that other arguments cost no compiling."""

    def __init__(self, source: Callable[[], Source], name: str) -> None:
        """`source` is called only if a compiler is needed."""
        self._source, self._name = source, name
        self._built: tuple[object, TracedStep] | None = None

    def run(self, step: StepToRun, args: str | None = None, variant: int = 0) -> Trace:
        """Run a step on arguments as `--args` takes them, or on generated ones, which differ with `variant`."""
        function, label = step.function, step.label
        if not function.blocks:
            raise NotRunnableError(f"{short_name(self._name)} has no code at {label}")
        if function.is_ir:
            raise NotRunnableError(NEEDS_MACHINE_CODE)
        if step.exercise:
            return run_exercise_step(step, args, variant)
        if not self._built or self._built[0] != (label, function.blocks):
            try:
                self._built = ((label, function.blocks), self._build(function, LAST if step.is_last else label))
            except NotRunnableError as error:
                raise NotRunnableError(f"{short_name(self._name)} cannot be run at {label}: {error.message}") from None
        traced = self._built[1]
        trace = traced.run(traced.arguments(args, variant))
        if step.stopped:
            trace = replace(trace, notes=(f"This is the code that {label} stopped on: {step.stopped}", *trace.notes))
        return trace

    @cached_property
    def _compiled(self) -> Source:
        return self._source().compiled_again(self._name)

    def _build(self, function: Function, wanted: str) -> TracedStep:
        if not function.target.quirks.emulator.machine:
            raise NotRunnableError(f"only code for {emulated_titles()}, and exercises, can be run")
        source = self._compiled.for_functions(self._name)
        if isinstance(source, MirFile):
            module = source.module
            functions = (function if name == self._name else module.function(name) for name in module.names)
            mir = with_numeric_inline_asm(without_retired_keys(print_module(module, functions)), source.replay.llc)
            llc = _as_llc(source.replay.llc)
        elif isinstance(source, Pipeline):
            mir, llc = source.mir_of(self._name, wanted), self._pipeline_llc
        else:
            raise NotRunnableError("a log holds too little to be compiled; open the IR, C or .mir file")
        if self._whole_program and "@_MergedGlobals" in mir:
            raise NotRunnableError("its globals were merged; give llc -enable-global-merge=false")
        traced = TracedStep(mir, self._name, llc, self._whole_program)
        if _outline(traced.function) != _outline(function):
            raise NotRunnableError("compiling the input again gives other code than this step has")
        return traced

    @cached_property
    def _pipeline(self) -> Pipeline | None:
        source = self._compiled.pipeline if isinstance(self._compiled, LargeProgram) else self._compiled
        return source if isinstance(source, Pipeline) else None

    @cached_property
    def _pipeline_llc(self) -> Llc:
        assert self._pipeline
        compiler = self._pipeline.compiler
        if not compiler.is_clang:
            return _as_llc(compiler)
        return Llc((tool_beside("llc", compiler.tool) or find("llc")).path, back_end_flags(compiler))

    @cached_property
    def _whole_program(self) -> tuple[IrModule, list[ObjectFile]] | None:
        """Return a large program's module and the function's callees, which the MIR of its steps leaves out."""
        if not self._pipeline or not self._pipeline.is_slow_to_write:
            return None
        text = self._pipeline.text  # bitcode is read as the first document of a .mir file
        module, llc = read_module(MirText(text).ir or text), self._pipeline_llc.unoptimized
        called = module.reachable(self._name) - {self._name}
        return module, [*compile_harness(module, llc), llc.compile(module.only(called))]


def _as_llc(compiler: Compiler) -> Llc:
    return Llc(compiler.tool.path, compiler.flags)


def _outline(function: Function) -> list[object]:
    """Return what a dump and a .mir file of the same code have in common."""
    return [
        (at, line.opcode, [each.value for each in line.operands if each.is_register])
        for at, _, line in function.sites()
    ]
