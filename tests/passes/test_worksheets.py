"""Liveness and dominators, as their passes work them out, against searches along every path."""

import pytest

from mirviz.analysis.dominance import dominance_frontiers
from mirviz.analysis.flow import flow
from mirviz.analysis.liveness import liveness
from mirviz.mir.reader import Module
from mirviz.passes import run_pass
from mirviz.timeline.worksheet import MOST_ROWS
from tests.passes.goto_programs import Program
from tests.support import tools
from tests.support.cases import CASES
from tests.support.reading import read_function

PROGRAMS = [Program(seed) for seed in range(150)]
COUNTDOWN = """\
bb.0:
  %s = CONST 0
bb.1:
  %s = ADD %s, %n
  %n = SUB %n, 1
  BNZ %n, %bb.1
bb.2:
  RET %s
"""


def columns(step, title):
    """Each round's column of this title, as a set for each row."""
    for sheet in step.decisions.rounds:
        cells = sheet.cells_after(len(sheet.decisions))
        for number, column in enumerate(sheet.columns):
            if column.title == title:
                rows = enumerate(sheet.rows)
                yield {row.label: set(cells[at, number].items) for at, row in rows if (at, number) in cells}


def final(step, title):
    return [*columns(step, title)][-1]


def names(blocks):
    return {f"bb.{block}" for block in blocks}


def test_the_programs_have_irreducible_loops_unreachable_blocks_and_loops_to_the_entry():
    shapes = [flow(each.function) for each in PROGRAMS]
    retreats = [{(a, b) for a in s.order for b in s.successors[a] if s.rank[b] <= s.rank[a]} for s in shapes]
    assert sum(edges != shape.back_edges for edges, shape in zip(retreats, shapes, strict=True)) > 5
    assert sum(len(shape.reachable) < len(shape.successors) for shape in shapes) > 5
    assert sum(bool(shape.predecessors[0]) for shape in shapes) > 5


@pytest.mark.parametrize("order", ["", "-forward"])
def test_liveness_ends_with_what_some_path_reads(order):
    for program in PROGRAMS:
        before = [program.live_before(index) for index in range(len(program.statements))]
        after = [set().union(*(before[later] for later in program.after(index))) for index in range(len(before))]
        step = run_pass(f"liveness-instr{order}", program.function)
        assert [*final(step, "in").values()] == before, program.text
        assert [*final(step, "out").values()] == after, program.text
        step = run_pass(f"liveness{order}", program.function)
        entering = [before[block[0]] for block in program.blocks]
        leaving = [set().union(*(entering[s] for s in program.successors(b))) for b in range(len(entering))]
        assert [[*final(step, side).values()] for side in ("in", "out")] == [entering, leaving], program.text
        assert step.function is program.function


def test_each_iteration_is_the_one_worked_by_hand():
    def table(name, side):
        found = columns(run_pass(name, read_function(COUNTDOWN)), side)
        return [" ".join("".join(sorted(n[1] for n in row)) or "-" for row in each.values()) for each in found]

    assert table("liveness-instr", "out") == ["ns ns ns s -", "ns ns ns ns -", "ns ns ns ns -"]
    assert table("liveness-instr", "in") == ["n ns ns ns s"] * 3
    assert table("liveness-instr-forward", "in")[:4] == ["- ns n n s", "- ns n ns s", "n ns n ns s", "n ns ns ns s"]


def test_a_cell_marks_what_it_gained_since_the_iteration_before():
    for program in PROGRAMS[:30]:
        known = {}
        for sheet in run_pass("liveness-forward", program.function).decisions.rounds:
            for (row, column), cell in sheet.cells_after(len(sheet.decisions)).items():
                if side := sheet.columns[column].role:
                    assert set(cell.changed) == set(cell.items) - known.get((row, side), set())
                    known[row, side] = set(cell.items)


@pytest.mark.parametrize("name", ["throws.cpp", "asm-goto.c"])
@pytest.mark.parametrize("stop", ["finalize-isel", "register-coalescer"])
def test_real_code_with_phis_and_side_exits_agrees_with_the_analysis(name, stop):
    ir = tools.run("clang-22", "--target=x86_64-linux-gnu", "-O2", "-S", "-emit-llvm", CASES / name, "-o-").stdout
    compared = 0
    for function in Module(tools.ir_to_mir(ir, f"-stop-after={stop}")).functions():
        for pass_name in ("liveness", "liveness-instr-forward"):
            step = run_pass(pass_name, function)
            rows = {}
            for decision, live in zip(step.decisions[1:], final(step, "in").values(), strict=False):
                rows.setdefault(decision.values[0].partition(":")[0], live)
            assert rows == {
                block.name: set(liveness(function).live_in(block.number).values) for block in function.blocks
            }
            compared += sum(map(len, rows.values()))
    assert compared


def test_dominators_and_frontiers_are_as_defined():
    for program in PROGRAMS:
        step, reachable = run_pass("dominators", program.function), program.reachable()
        above = {block: {each for each in reachable if block in program.dominated_by(each)} for block in reachable}
        assert final(step, "Dom") == {f"bb.{block}": names(above[block]) for block in reachable}, program.text
        parents = {b: [p for p in above[b] if above[p] == above[b] - {b}] for b in reachable - {0}}
        assert final(step, "idom") == {f"bb.{block}": names(parent) for block, parent in parents.items()}
        frontiers = {block: sorted(program.frontier(block)) for block in reachable}
        assert final(step, "DF") == {f"bb.{block}": names(joins) for block, joins in frontiers.items()}, program.text
        assert dominance_frontiers(program.function) == frontiers


@pytest.mark.parametrize("name", ["liveness", "liveness-instr-forward", "dominators", "ssa"])
def test_a_large_function_is_not_stepped_and_says_so(name):
    blocks = (f"bb.{n}:\n  %v{n} = ADD %v{n}, %x\n  BNZ %x, %bb.{n}\n" for n in range(MOST_ROWS + 1))
    step = run_pass(name, read_function("".join(blocks)))
    assert (len(step.decisions), step.stopped, step.changed) == (0, None, name == "ssa")
    assert "too large to step through" in step.notes[0].text
