"""Text in, text out, for the passes that work on SSA form."""

import re

from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.passes import run_pass
from tests.support import tools
from tests.support.reading import read_function

FOUR = ("opt-phis", "machine-cse", "csel-fold", "dce")


def last_step(function, passes, settings=None):
    for name in passes:
        step = run_pass(name, function, settings)
        function = step.function
    return step


def step(blocks, passes, target="aarch64", settings=None):
    """The last step of running a comma list of passes on bare blocks."""
    return last_step(read_function(blocks, target), passes.split(","), settings)


def lines(result):
    return [instruction.text for instruction in result.function.instructions()]


def reasons(result, kind):
    return [event.text for event in result.events if event.kind == kind]


def transform(mir, target, passes, settings=None):
    """A whole file after the passes. A pass that refuses a function leaves it as it was."""
    module = Module(mir, target=tools.TRIPLES.get(target, target))
    return print_module(module, (last_step(function, passes, settings).function for function in module.functions()))


def bodies(mir):
    """What llc printed for each function, with virtual registers numbered in order of appearance."""
    found = []
    for body in re.findall(r"(?ms)^body:.*?^\.\.\.", re.sub(r"<0x\w+>", "<address>", mir)):
        numbers = {}
        found.append(re.sub(r"%\d+", lambda m, seen=numbers: f"%{seen.setdefault(m[0], len(seen))}", body))
    return found


def output(mir, target, folder):
    """Finish compiling SSA-form MIR under llc's verifier, and run it."""
    # Stack colouring can crash on MIR that llc itself wrote.
    flags = ("-start-after=finalize-isel", "-verify-machineinstrs", "-relocation-model=static", "-no-stack-coloring")
    return tools.execute(tools.llc(mir, target, *flags).stdout, target, folder)
