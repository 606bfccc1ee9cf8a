"""Allocation in SSA form, held against a machine that runs the code and against liveness by its definition."""

import json
import re
from itertools import permutations

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import mirviz
from mirviz.cli import steps
from mirviz.passes import Settings, with_allocator
from tests.regalloc.machine import execute, programs
from tests.regalloc.programs import compile_c, finish_and_run, last_step, lines, step_after, through_proved
from tests.support import tools
from tests.support.reading import read_function


@settings(max_examples=60, deadline=None, derandomize=True)
@given(programs(), st.integers(3, 7), st.integers(0, 2))
def test_any_program_shows_the_same_values_and_is_proved(text, registers, preserved):
    timeline = mirviz.load_text(text, passes="ssa-color", registers=registers, preserved=preserved)
    assert timeline.score.ok
    survivors = {f"$r{number}" for number in range(registers - preserved, registers)}
    assert execute(timeline[-1].function, survivors) == execute(timeline[0].function)


def most_live_at_once(function):
    """By the definition: walk back from each use to the def. A result needs a register even if nothing reads it."""
    live = {}
    predecessors = {b.number: [a for a in function.blocks if b.number in a.successors] for b in function.blocks}

    def mark(block, position, value):
        while value not in live.setdefault((block.number, position), set()):
            live[block.number, position].add(value)
            if not position:
                for source in predecessors[block.number]:
                    mark(source, len(source.instructions), value)
            elif value not in [result.name for result in block.instructions[position - 1].defs]:
                position -= 1

    for block in function.blocks:
        for position, line in enumerate(block.instructions):
            for arm, source in line.arms if line.is_phi else ():
                mark(function.by_number[source], len(function.by_number[source].instructions), arm.name)
            for use in () if line.is_phi else line.uses:
                mark(block, position, use.name)
            for result in () if line.is_phi else line.defs:
                mark(block, position + 1, result.name)
    return max(map(len, live.values()))


@settings(max_examples=80, deadline=None, derandomize=True)
@given(programs(), st.sampled_from([0, 5]))
def test_it_needs_no_more_registers_than_values_are_live_at_once(text, spare):
    function = read_function(text.replace("(tied-def 0)", "").replace("early-clobber ", "").replace("CALL", "NEG"))
    most = most_live_at_once(function)
    step = last_step(function, ["ssa-color"], Settings(most + spare))
    assert not step.allocation.spill_slots and len(step.decisions.rounds) == 1
    assert len({operand.name for line in step.function.instructions() for operand in line.defs}) <= most
    assert execute(step.function) == execute(function)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(programs(), st.integers(2, 4))
def test_all_spilling_is_done_before_any_colouring(text, registers):
    function = read_function(text.replace("(tied-def 0)", "").replace("early-clobber ", "").replace("CALL", "NEG"))
    *earlier, last = last_step(function, ["ssa-color"], Settings(registers)).decisions.rounds
    assert all(decision.kind != "assign" for record in earlier for decision in record.decisions)
    assert most_live_at_once(last.function) <= registers


def permuting(order):
    """A loop whose PHIs take each other's values, and which may leave before or after they do."""
    count = range(len(order))
    return "\n".join(
        [
            *("bb.0:", *(f"%in{i} = INPUT" for i in count), "bb.1:"),
            *(f"%v{i} = PHI %in{i}, %bb.0, %v{order[i]}, %bb.1" for i in count),
            *(f"OUT %v{i}" for i in count),
            *("BR_IF %v0, %bb.1", "bb.2:", "RET " + ", ".join(f"%v{i}" for i in count)),
        ]
    )


@pytest.mark.parametrize("order", list(permutations(range(4))))
def test_a_permutation_takes_the_fewest_swaps_and_no_other_register(order):
    function = read_function(permuting(order))
    step = last_step(function, ["ssa-color"], Settings(4))
    cycles = {frozenset((i, order[i], order[order[i]], order[order[order[i]]])) for i in order}
    assert sum(" = SWAP " in line for line in lines(step)) == 4 - len(cycles)
    assert not any("COPY" in line or "SPILL" in line for line in lines(step))
    assert execute(step.function) == execute(step.allocation.function) == execute(function)


EUCLID = """\
gcd(a, b):
L:  if b == 0 goto E
    a = a % b
    a, b = b, a
    goto L
E:  return a
"""
FIBONACCI = """\
fib(n):
    a = 0
    b = 1
L:  if n == 0 goto E
    c = a + b
    a = b
    b = c
    n = n - 1
    goto L
E:  return a
"""


@pytest.mark.parametrize("registers", [2, 3])
@pytest.mark.parametrize("passes", ["ssa-color", "ssa,copy-prop,ssa-color", "ssa-minimal,ssa-color"])
@pytest.mark.parametrize(("text", "args", "result"), [(EUCLID, (84, 36), 12), (FIBONACCI, (10,), 55)])
def test_a_books_exercise_runs_right(text, args, result, passes, registers):
    timeline = mirviz.load_text(text, passes=passes, registers=registers)
    assert (timeline.ok, timeline.score.ok, timeline[-1].run(*args).result) == (True, True, result)


def test_the_decisions_are_listed_drawn_and_saved(tmp_path):
    timeline = mirviz.load_text(FIBONACCI, passes="ssa,copy-prop,ssa-color", registers=3)
    timeline.save(file := tmp_path / "fib.mirviz")
    said = json.loads(CliRunner().invoke(steps.command, [str(file), "--json", "--decisions"]).stdout)["steps"][-1]
    assert [each["text"] for each in said["decisions"]] == timeline[-1].decisions
    assert {each["kind"] for each in said["decisions"]} == {"start", "assign", "copy", "swap", "done"}
    assert any("of its PHI web" in text for text in timeline[-1].decisions)
    assert b"it takes" in mirviz.load(file)[-1].picture("interference", decision=3).data("svg")
    assert timeline.score.copies == timeline[-1].counts["copy"] == 1


def test_a_swap_is_counted_as_a_copy_each_time_that_it_runs():
    timeline = mirviz.load_text(FIBONACCI, passes="ssa,copy-prop,ssa-color", registers=3)
    assert timeline[-1].run(10).executed["copies"] == 10


def test_a_wrong_way_out_of_ssa_form_is_not_proved():
    score = mirviz.load_text(permuting((1, 0)), passes="phi-elim-naive,color").score
    assert score.ok is False


def test_choosing_it_drops_the_passes_that_leave_ssa_form_and_choosing_another_adds_them():
    usual = ("dce", "phi-elim", "two-address", "coalesce", "color")
    assert with_allocator(usual, "ssa-color") == ("dce", "ssa-color")
    assert with_allocator(("dce", "ssa-color"), "color") == usual


def test_real_code_that_has_left_ssa_form_is_refused():
    code = "bb.0:\n  %0:gpr64 = LDRXui $sp, 0\n  %0:gpr64 = ADDXrr %0, %0"
    assert "left SSA form" in step_after(code, "ssa-color", "aarch64").stopped


CYCLES = r"""
#include <stdio.h>
#define APART __attribute__((noinline))
#define TURN(NAME, T) APART T NAME(T a, T b, T c, T d, T e, int n) { \
  _Pragma("nounroll") do { T t = a; a = b; b = c; c = t; t = d; d = e; e = t; out = a; out = d; } while (--n > 0); \
  return a + 2 * b + 3 * c + 5 * d + 7 * e; }
volatile long double out;
volatile int seed = 7;
TURN(bytes, unsigned char) TURN(ints, int) TURN(longs, long) TURN(doubles, double) TURN(widest, long double)
APART long flags(long a, long b, long *p, long *end) {
  _Pragma("nounroll") for (;;) { *p = a; if (++p == end) return b; long t = a; a = b; b = t; }
}
APART void under_flags(long a, long b, volatile long *p, int n) {
  _Pragma("nounroll") do { *p++ = a; long t = a; a = b; b = t; } while (--n);
}
APART int table(int a, int b, int c, int n) {
  for (; n; n--) switch (n % 7) {
    case 0: { int t = a; a = b; b = t; } break;
    case 1: a += c; break;
    case 2: { int t = c; c = a; a = b; b = t; } continue;
    case 3: b ^= seed; break;
    case 5: c *= 3; break;
  }
  return a - 2 * b + 3 * c;
}
APART int computed(int a, int b, int n) {
  static void *const to[] = {&&even, &&odd, &&end};
even: a += 3; goto *to[--n ? n & 1 : 2];
odd: { int t = a; a = b * 2; b = t; } goto *to[--n ? n & 1 : 2];
end: return a - b;
}
int main(void) {
  long row[9]; int n = seed;
  printf("%d %d %ld %g %Lg ", bytes(1, 2, 3, 4, 5, n), ints(1, 2, 3, 4, 5, n + 1), longs(1, 2, 3, 4, 5, n),
         doubles(1, 2, 3, 4, 5, n), widest(1, 2, 3, 4, 5, n));
  under_flags(5, 6, row, n);
  printf("%ld %ld ", row[3], row[6]);
  printf("%ld %d %d\n", flags(3, 4, row, row + n), table(1, 2, 3, n * 5), computed(1, 2, n * 2));
}
"""


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_cycles_on_real_targets_run_right_by_swap_spare_register_and_stack(target, tmp_path):
    program, texts = compile_c(CYCLES, target, tmp_path, "-O1"), ""
    for registers in (None, 7, 6, 5, 4):
        allocated = through_proved(program.mir, "ssa-color", Settings(registers))
        assert finish_and_run(allocated, target, tmp_path) == program.output, registers
        texts += allocated
    # Between a comparison and its branch.
    assert bool(re.search(r"implicit-def \$eflags\n(?:.* = XCHG.*\n)+ *JCC", texts)) == (target == "x86-64")


@pytest.mark.parametrize(("registers", "place"), [(2, "%stack.0, as no register is free"), (3, "$d2, which is free")])
def test_a_cycle_that_no_instruction_can_swap_goes_round_by_one_more_place(registers, place):
    code = """
    bb.0:
      %0:fpr64 = LDRDui $sp, 0
      %1:fpr64 = LDRDui $sp, 1
    bb.1:
      %2:fpr64 = PHI %0, %bb.0, %3, %bb.1
      %3:fpr64 = PHI %1, %bb.0, %2, %bb.1
      FCMPDrr %2, %3, implicit-def $nzcv, implicit $fpcr
      Bcc 11, %bb.1, implicit $nzcv
    bb.2:
      RET_ReallyLR
    """
    step = step_after(code, "ssa-color", "aarch64", registers=registers, preserved=0)
    assert any(place in decision.text for decision in step.decisions)
    assert len(step.function.blocks[1].instructions) == 5
