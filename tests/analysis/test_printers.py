"""Frequencies, loops, dominators and live ranges beside llc's own printers."""

import re
from functools import cache

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from mirviz.analysis.flow import flow
from mirviz.analysis.frequency import frequencies
from mirviz.analysis.live_ranges import merge_segments, ranges
from mirviz.mir.reader import Module
from tests.support import tools
from tests.support.architectures import ticks_of_slots
from tests.support.reading import read_function


@cache
def compiled(target, stop):
    return tools.ir_to_mir(tools.c_to_ir(tools.stb("stb_sprintf"), target), stop)


@cache
def renumbered(mir, target):
    """llc numbers the blocks anew as it reads them."""
    return tools.llc(mir, target, "-run-pass=none").stdout


def printed(mir, target, printer):
    """Each function, with what the printer says about it."""
    text = tools.llc(mir, target, f"-passes=print<{printer}>").stderr
    parts = re.split(r"(?m)^\w[\w ]* for machine function.*\n", text)[1:]
    return zip(Module(renumbered(mir, target), target=target).functions(), parts, strict=True)


def check_flow(mir, target):
    for function, text in printed(mir, target, "machine-block-freq"):
        ticks = {int(block): int(count) for block, count in re.findall(r"BB(\d+)\D.*int = (\d+)", text)}
        expected = {block: count / ticks[0] for block, count in ticks.items()}
        assert frequencies(function) == pytest.approx(expected, rel=1e-3, abs=1e-7)
    for function, text in printed(mir, target, "machine-loops"):
        loops = re.findall(r"Loop at depth (\d+) containing: (.*)", text)
        expected = [(int(depth), [int(n) for n in re.findall(r"%bb\.(\d+)", blocks)]) for depth, blocks in loops]
        found = {(loop.header, loop.depth, loop.blocks) for loop in flow(function).loops}
        assert found == {(blocks[0], depth, frozenset(blocks)) for depth, blocks in expected}
    for function, text in printed(mir, target, "machine-dom-tree"):
        above, expected = {}, {}
        for level, block in re.findall(r"\[(\d+)\] %bb\.(\d+)", text):
            above[int(level)] = int(block)
            if int(level) > 1:
                expected[int(block)] = above[int(level) - 1]
        assert flow(function).immediate_dominators == expected


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_flow_of_real_code(target):
    check_flow(compiled(target, "-stop-before=phi-node-elimination"), target)


@st.composite
def graphs(draw):
    """Any edges but to the entry, so that irreducible, endless and unreachable parts are common."""
    count, text = draw(st.integers(2, 10)), ""
    for block in range(count):
        targets = draw(st.lists(st.integers(1, count - 1), min_size=int(block < count / 2), max_size=3, unique=True))
        edges = ", ".join(f"%bb.{target}({draw(st.integers(1, 20))})" for target in targets)
        text += f"  bb.{block}:\n    successors: {edges}\n    JMP64r undef $rax\n"
    return text


@given(st.lists(graphs(), min_size=20, max_size=20))
@settings(max_examples=10, phases=[Phase.generate])
def test_flow_of_generated_graphs(bodies):
    check_flow("".join(f"---\nname: f{n}\nbody: |\n{body}...\n" for n, body in enumerate(bodies)), "x86-64")


def test_an_endless_loop_repeats_4096_times_and_dead_code_never_runs():
    function = read_function("bb.0:\nbb.1:\n JMP %bb.1\nbb.2:\n RET")
    assert frequencies(function) == pytest.approx({0: 1, 1: 4096, 2: 0})


@pytest.mark.parametrize("stop", ["-stop-after=phi-node-elimination", "-stop-before=greedy"])
@pytest.mark.parametrize("target", tools.TRIPLES)
def test_live_ranges(target, stop):
    compared = 0
    for function, text in printed(compiled(target, stop), target, "live-intervals"):
        intervals, _, listing = text.partition("MACHINEINSTRS")
        tick = ticks_of_slots(function, listing)
        for name, main in re.findall(r"(?m)^(%\d+) (\[\S+)", intervals):
            expected = merge_segments((tick(start), tick(end)) for start, end in re.findall(r"\[(\w+),(\w+):", main))
            assert ranges(function)[name].segments == expected, (function.name, name)
            compared += 1
    assert compared > 500


@given(st.lists(graphs(), min_size=20, max_size=20), st.randoms(use_true_random=False))
@settings(max_examples=5, phases=[Phase.generate])
def test_flow_of_generated_graphs_with_header_weights(bodies, random):
    ir, functions = "", ""
    for number, body in enumerate(bodies):
        weights = (random.choice(["", *(f", !irr_loop !{node}" for node in range(3))]) for _ in range(10))
        blocks = "".join(f"  b{block}:\n    ret void{weight}\n" for block, weight in enumerate(weights))
        ir += f"  define void @f{number}() {{\n{blocks}  }}\n"
        functions += f"---\nname: f{number}\nbody: |\n" + re.sub(r" bb\.(\d):", r" bb.\1.b\1:", body) + "...\n"
    ir += "".join(f'  !{node} = !{{!"loop_header_weight", i64 {weight}}}\n' for node, weight in enumerate((3, 20, 500)))
    check_flow(f"--- |\n{ir}...\n{functions}", "x86-64")
