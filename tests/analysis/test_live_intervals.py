"""Live ranges equal LLVM's live intervals, on code with lanes, early clobbers, bundles and landing pads."""

import re
from functools import cache

import pytest

from mirviz.analysis.live_ranges import merge_segments, ranges
from mirviz.analysis.liveness import liveness
from mirviz.mir.reader import Module
from mirviz.semantics.control import exception_registers
from mirviz.semantics.reserved import reserved_units
from tests.analysis.test_printers import ticks_of_slots
from tests.support import tools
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
    """Compare each register and each set of lanes. Returns LLVM's listing, and how many sets of lanes it had."""
    mir = tools.llc(mir, triple, *flags, "-run-pass=none").stdout  # llc numbers the blocks anew as it reads them
    text = tools.llc(mir, triple, *flags, "-disable-verify", "-passes=print<live-intervals>").stderr
    parts, lane_sets = re.split(r"(?m)^\w[\w ]* for machine function.*\n", text)[1:], 0
    for function, part in zip(Module(mir, target=triple).functions(), parts, strict=True):
        intervals, _, listing = part.partition("MACHINEINSTRS")
        tick, live = ticks_of_slots(function, listing), ranges(function)

        # LLVM gives a bundle one slot, so there only what is live before it can be compared.
        heads = [
            2 * live.row(site.at)
            for block in function.blocks
            for site in block.sites()
            if site.at.position not in block.bundled
        ]
        has_bundles = any(block.bundled for block in function.blocks)

        def visible(segments, heads=heads, has_bundles=has_bundles):
            return (
                [at for at in heads if any(start <= at < end for start, end in segments)] if has_bundles else segments
            )

        def segments(printed, tick=tick):
            return visible(
                merge_segments((tick(start), tick(end)) for start, end in re.findall(r"\[(\w+),(\w+):", printed))
            )

        for name, main, rest in re.findall(r"(?m)^(%\d+) (\[\S+)(.*)", intervals):
            assert visible(live[name].segments) == segments(main), (function.name, name)
            for lanes, printed in re.findall(r" L([0-9A-F]{16}) (\[\S+)", rest):
                assert visible(live.where(name, int(lanes, 16))) == segments(printed), (function.name, name, lanes)
                lane_sets += 1
    return text, lane_sets


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("triple", TARGETS)
def test_lanes_and_early_clobbers(triple, stop):
    flags = TARGETS[triple][1]
    text, lane_sets = compare(tools.ir_to_mir(to_ir("lanes.c", triple), stop, *flags), triple, *flags)
    assert re.search(r"\[\d+e,", text)
    assert lane_sets or "x86" in triple


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("triple", TARGETS)
def test_landing_pads(triple, stop):
    text, _ = compare(tools.ir_to_mir(to_ir("catching.cpp", triple), stop), triple)
    assert "landing-pad" in text


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("triple", tools.TRIPLES.values())
def test_asm_goto(triple, stop):
    text, _ = compare(tools.ir_to_mir(to_ir("jumping.c", triple), stop), triple)
    assert "INLINEASM_BR" in text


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
