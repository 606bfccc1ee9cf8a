"""Live ranges equal LLVM's live intervals, on code with lanes, early clobbers, bundles and landing pads."""

import re
from functools import cache

import pytest

from mirviz.analysis.liveness import liveness
from mirviz.mir.reader import Module
from mirviz.semantics.control import exception_registers
from mirviz.semantics.reserved import reserved_units
from tests.support import tools
from tests.support.architectures import live_intervals
from tests.support.cases import CASES

#: Each target's flags for clang, and for llc.
TARGETS = {
    "x86_64-linux-gnu": ((), ()),
    "aarch64-linux-gnu": ((), ("-enable-subreg-liveness",)),
    "thumbv7-linux-gnueabihf": (("-mthumb", "-mfpu=neon"), ("-enable-subreg-liveness",)),
    "riscv64-linux-gnu": (("-march=rv64gcv",), ()),
}
STOPS = ["-stop-after=phi-node-elimination", "-stop-before=greedy"]


@cache
def to_ir(name, triple):
    flags = (f"--target={triple}", *TARGETS[triple][0], "-O2", "-ffreestanding", "-w", "-S", "-emit-llvm", "-o-")
    return tools.run("clang-22", *flags, CASES / name).stdout


def compare(mir, triple, *flags):
    """Compare each register and each set of lanes. Returns how many sets of lanes there were."""
    found = list(live_intervals(mir, triple, *flags))
    assert found and [(name, lanes) for name, lanes, is_equal in found if not is_equal] == []
    return sum(lanes is not None for _, lanes, _ in found)


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("triple", TARGETS)
def test_lanes_and_early_clobbers(triple, stop):
    flags = TARGETS[triple][1]
    mir = tools.ir_to_mir(to_ir("lanes.c", triple), stop, *flags)
    assert "early-clobber" in mir
    assert compare(mir, triple, *flags) or "x86" in triple


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("triple", TARGETS)
def test_landing_pads(triple, stop):
    mir = tools.ir_to_mir(to_ir("catching.cpp", triple), stop)
    assert "landing-pad" in mir
    compare(mir, triple)


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("triple", tools.TRIPLES.values())
def test_asm_goto(triple, stop):
    mir = tools.ir_to_mir(to_ir("jumping.c", triple), stop)
    assert "INLINEASM_BR" in mir
    compare(mir, triple)


@pytest.mark.parametrize("triple", ["aarch64-linux-gnu", "thumbv7-linux-gnueabihf"])
def test_the_bundles_of_copies_that_split_a_tuple(triple):
    flags = TARGETS[triple][1]
    mir = tools.ir_to_mir(to_ir("lanes.c", triple), "-stop-after=greedy", "-stress-regalloc=4", *flags)
    assert re.search(r"COPY .*\{\n", mir)
    compare(mir, triple, *flags)


@pytest.mark.parametrize("name", ["lanes.c", "catching.cpp"])
@pytest.mark.parametrize("triple", TARGETS)
def test_physical_live_ins_equal_the_rewriters(triple, name):
    for function in Module(
        tools.ir_to_mir(
            to_ir(name, triple), "-stop-after=virtregrewriter,1" if "riscv" in triple else "-stop-after=virtregrewriter"
        ),
        target=triple,
    ).functions():
        target, tracked = function.target, ~reserved_units(function)
        for block in function.blocks[1:]:
            listed = target.units_of(block.live_in_registers)
            units = liveness(function).live_in(block.number).units & tracked
            assert not units & ~listed, (function.name, block.name)
            unused = {name for name in block.live_in_registers if not target.units(name) & (units | ~tracked)}
            assert unused <= set(exception_registers(function, block)), (function.name, block.name)


def test_what_is_live_into_blocks_with_it_bundles_is_listed_by_llvm():
    triple = "thumbv7-linux-gnueabihf"
    mir = tools.ir_to_mir(to_ir("catching.cpp", triple), "-stop-before=post-RA-sched")
    assert "BUNDLE" in mir
    for function in Module(mir, target=triple).functions():
        for block in function.blocks[1:]:
            units = liveness(function).live_in(block.number).units & ~reserved_units(function)
            assert not units & ~function.target.units_of(block.live_in_registers), (function.name, block.name)
