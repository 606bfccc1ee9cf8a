"""Whole C programs, allocated by mirviz and finished by llc. What LLVM's own build prints is the expected value."""

from dataclasses import dataclass
from textwrap import dedent

from mirviz.checks import ALLOCATION, check_steps
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.passes import Settings, run_pass
from mirviz.timeline.step import INPUT, Step
from tests.support import tools
from tests.support.reading import read_function

OUT_OF_SSA = ("phi-elim", "two-address", "coalesce")
BEFORE_PHI_ELIMINATION = "-stop-before=phi-node-elimination"
_SMALL = ("--max-funcs", "4", "--max-block-depth", "3", "--max-array-dim", "2", "--max-array-len-per-dim", "4")


@dataclass(frozen=True)
class Program:
    target: str
    mir: str
    #: None for a program that does not end.
    output: str | None


def compile_c(source, target, folder, *flags, stop=BEFORE_PHI_ELIMINATION):
    ir = tools.c_to_ir(source, target, *flags)
    mir = tools.ir_to_mir(ir, stop, "-save-temp-labels")  # llc cannot read back labels that have no name
    if target in tools.RISCV and target.endswith("v"):
        mir = tools.llc(mir, target, "-run-pass=riscv-insert-vsetvli").stdout
    return Program(target, mir, tools.execute(tools.ir_to_mir(ir), target, folder, timeout=2))


def random_program(seed, target, folder, *flags, stop=BEFORE_PHI_ELIMINATION):
    """Odd seeds keep their calls; even ones are inlined into a few large functions."""
    level = ("-O1", "-fno-inline") if seed % 2 else ("-O2",)
    return compile_c(tools.csmith(seed, *_SMALL), target, folder, *level, *flags, stop=stop)


def last_step(function, passes, settings=None):
    for name in passes:
        step = run_pass(name, function, settings)
        assert not step.stopped, f"{function.name}: {step.stopped}"
        function = step.function
    return step


def through_proved(mir, allocator, settings):
    """Run one allocator on each function. Its allocation must be proved."""
    module, functions = Module(mir), []
    for function in module.functions():
        steps = [Step(INPUT, function), last_step(function, [allocator], settings)]
        verdict = check_steps(steps)
        assert not verdict.problems, f"{function.name}: {verdict.problems[0]}"
        assert ALLOCATION in verdict.checks or not function.has_virtual_registers, verdict.not_covered
        functions.append(steps[-1].function)
    return print_module(module, functions)


def through(mir, passes, settings=None):
    module = Module(mir)
    return print_module(module, [last_step(function, passes, settings).function for function in module.functions()])


def finish_and_run(mir, target, folder):
    start = "-start-after=virtregrewriter" + ",1" * (target in tools.RISCV)  # RISC-V has two rounds
    flags = ("-relocation-model=static", start, "-verify-machineinstrs")
    return tools.execute(tools.llc(mir, target, *flags).stdout, target, folder, timeout=30)


def step_after(text, passes, target=None, **settings):
    """The last step of some passes, or the one that refuses the code."""
    function = read_function(dedent(text), target)
    for name in passes.split(","):
        step = run_pass(name, function, Settings(**settings))
        if step.stopped:
            break
        function = step.function
    return step


def lines(step):
    return [line.text for line in step.function.instructions()]


def said(step):
    return " | ".join(event.text for event in step.events)
