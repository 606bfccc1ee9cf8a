"""Greedy's decisions, read from the embedded LLVM, against what clang's own run of the rewriter shows."""

import re
from functools import cache
from itertools import combinations

import pytest

from mirviz.analysis.live_ranges import ranges
from mirviz.passes import Settings
from mirviz.regalloc.greedy.positions import overlap
from mirviz.timeline.decisions import DecisionKind
from tests.support import tools
from tests.support.cases import CASES
from tests.support.greedy import open_text, replay

pytest.importorskip("llvmlite")

# Only four registers can hold a byte operand, and the others take some of those first.
NEEDS_RECOLOURING = """
void g(void);
int f(int *p) {
  int a = p[0], b = p[1];
  char c = p[2], d = p[3], e = p[4];
  int f = p[5];
  char h = p[6];
  g();
  __asm__ volatile("#" :: "r"(a), "r"(b), "q"(c), "q"(d), "q"(e), "r"(f), "q"(h));
  return e + b;
}
"""


@cache
def replayed(case, name, target, *flags, registers=None):
    tools.tool("clang-22")
    text = (CASES / case).read_text()
    return replay(open_text(case, text, target=target, flags=flags, settings=Settings(registers)), name)


RUNS = {
    "x86-64": lambda: replayed("hot-loop.c", "hot", "x86-64"),
    "five registers": lambda: replayed("hot-loop.c", "hot", "aarch64", registers=5),
    "debug values": lambda: replayed("hot-loop.c", "hot", "arm", "-g"),
    "hoisting and recolouring": lambda: replayed("setjmp.c", "f", "x86-64"),
    "two runs": lambda: replayed("vector-spill.c", "r", "riscv64-linux-gnu", "-march=rv64gcv", "-ffreestanding"),
}


@pytest.mark.parametrize("run", RUNS)
def test_the_replay_ends_in_the_rewriters_assignment_and_every_spill_has_a_story(run):
    found = RUNS[run]()
    assert found.registers == found.rewritten
    assert found.stories
    assert all(found.stories)


def test_a_function_is_compiled_without_the_rest_of_its_module():
    found = replay(open_text("a.c", tools.stb("stb_sprintf"), target="aarch64"), "stbsp__clamp_callback")
    assert found.registers == found.rewritten
    assert found.record.output.count("GREEDY REGISTER ALLOCATION") == 1


@pytest.mark.parametrize("run", ["x86-64", "five registers", "hoisting and recolouring"])
def test_no_two_live_ranges_ever_overlap_in_a_register(run):
    record = RUNS[run]().record
    for count in range(1, len(record.decisions) + 1):
        for intervals in record.state(1, count).tracks.values():
            assert not [pair for pair in combinations(intervals, 2) if overlap(pair[0].segments, pair[1].segments)]


def test_a_live_range_lies_where_liveness_puts_it_although_llvm_renumbers_its_slots():
    record = RUNS["x86-64"]().record
    live = ranges(record.function)
    waiting = [entry.interval for entry in record.queue if not entry.interval.original and entry.interval.segments]
    assert len(waiting) > 20
    for interval in waiting:
        start, end = live.segments(interval.value)[0].start, live.segments(interval.value)[-1].end
        assert interval.segments[0][0] == start // 2
        assert interval.segments[-1][1] in (end // 2, (end - 1) // 2)


def test_the_queue_is_in_the_order_in_which_llvm_takes_from_it():
    record = RUNS["x86-64"]().record
    taken = re.findall(r"^(?:selectOrSplit \w+:|Dropping unused )(%\d+)", record.output, re.MULTILINE)
    first = [interval.value for interval in record.state(1, 1).queue]
    assert sorted(first) == sorted(re.findall(r"^Enqueuing (%\d+)", record.output.partition("selectOrSplit")[0], re.M))
    assert first == sorted(first, key=taken.index)
    assert record.state(1, len(record.decisions)).queue == []


def test_the_sentences_have_llvms_facts():
    decisions = RUNS["x86-64"]().record.decisions
    evictions = [decision for decision in decisions if decision.kind is DecisionKind.EVICT]
    assert evictions
    for decision in evictions:
        log, (value, victim) = "\n".join(decision.log), decision.values
        assert f"unassigning {victim} from {decision.register}:" in log
        weights = (re.search(rf"{name} \[.*weight:(\S+)", log)[1] for name in (value, victim))
        assert re.findall(r"weight ([\d.e-]+)", decision.text) == [f"{float(weight):.3g}" for weight in weights]
    for decision in (decision for decision in decisions if decision.kind is DecisionKind.SPLIT):
        assert list(decision.created) == re.findall(r"queuing new interval: (%\d+)", "\n".join(decision.log))
        assert all(value in decision.text for value in decision.created)


def test_a_story_follows_a_value_from_its_eviction_through_its_split_to_the_spill():
    found = RUNS["x86-64"]()
    kinds = {tuple(found.record.decisions[index].kind for index in story.decisions) for story in found.stories}
    assert {("evict", "split", "spill"), ("split", "spill"), ("evict", "defer", "spill")} == kinds


def test_last_chance_recolouring_shows_only_the_moves_that_it_kept():
    found = replay(open_text("a.c", NEEDS_RECOLOURING, target="i386-linux-gnu", flags=("-fpic",)), "f")
    assert "Try last chance recoloring" in found.record.output
    assert found.registers == found.rewritten
    assert any(decision.kind is DecisionKind.RECOLOUR for decision in found.record.decisions)


def test_running_out_of_registers_is_the_last_decision():
    found = replayed("too-many.c", "f", "i386-linux-gnu", "-fno-omit-frame-pointer", "-fno-pic")
    assert found.record.decisions[-1].kind is DecisionKind.FAIL
