"""A user's allocator, as a function or as a pass, is proved, scored and saved."""

import json
import zipfile
from contextlib import suppress
from dataclasses import replace
from itertools import cycle

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import mirviz
from mirviz.cli import check, run, steps
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from tests.regalloc.machine import execute, programs
from tests.regalloc.programs import compile_c, finish_and_run
from tests.support import tools

THREE = """\
bb.0:
  %a = INPUT
  %b = INPUT
  %c = INPUT
  %d = SUB %a, %b
  %e = SUB %d, %c
  RET %e
"""
ACROSS_CALL = "bb.0:\n  %a = INPUT\n  %b = CALL @f\n  %c = SUB %a, %b\n  RET %c\n"


def first_fit(graph, costs, allowed):
    registers, spills = {}, []
    for value in sorted(graph, key=lambda value: (-costs[value], len(allowed[value]))):
        taken = {registers.get(other) for other in graph[value]}
        if free := [number for number in allowed[value] if number not in taken]:
            registers[value] = free[0]
        else:
            spills.append(value)
    return registers, spills


def by_intervals(intervals, K, costs):
    def overlap(a, b):
        return a != b and intervals[a][0] <= intervals[b][1] and intervals[b][0] <= intervals[a][1]

    graph = {a: {b for b in intervals if overlap(a, b)} for a in intervals}
    return first_fit(graph, costs, dict.fromkeys(graph, range(K)))


def all_in_one(graph):
    return dict.fromkeys(graph, 0), []


def written(*lines):
    """A pass that puts these lines in place of the code."""

    def by_hand(function):
        edit = mirviz.Edit(function)
        sites = list(function.sites())
        for site in sites:
            edit.remove(site, "replaced")
        for line in lines:
            edit.insert(sites[0].at, mirviz.parse_instruction(line), "by hand")
        return edit.finish()

    return by_hand


def renaming(**registers):
    def by_hand(function):
        edit = mirviz.Edit(function)
        for value, register in registers.items():
            edit.rename(f"%{value}", f"$r{register}")
        return edit.finish()

    return by_hand


@pytest.mark.parametrize("allocator", [first_fit, by_intervals])
@pytest.mark.parametrize(("registers", "spills"), [(3, 0), (2, 2)])
def test_a_right_allocator_is_proved_run_and_scored(allocator, registers, spills):
    timeline = mirviz.load_text(THREE, allocator=allocator, registers=registers)
    score = timeline.score
    assert (timeline.ok, score.ok, len(score.registers)) == (True, True, registers)
    assert bool(score.spills) == bool(spills) and score.spills == timeline[-1].text.count("SPILL")
    assert score.cost == timeline[-1].text.count("%stack.") / 2  # each line names its slot twice
    assert timeline[-1].run(20, 5, 3).result == 12 and timeline.behaviour.inputs_run
    rows = timeline.compare_allocators()
    assert (rows[0].allocator, rows[0].cost, rows[1].allocator) == (timeline[-1].name, score.cost, "color")


@pytest.mark.parametrize("options", [{"allocator": all_in_one}, {"passes": [renaming(a=0, b=0, c=0, d=0, e=0)]}])
def test_a_wrong_one_is_shown_the_two_values_also_from_a_workspace(options, tmp_path):
    timeline = mirviz.load_text(THREE, **options)
    timeline.save(file := tmp_path / "answer.mirviz")
    message = "%a and %b collide in $r0: bb.0:1 writes %b there, but %a is still needed here"
    for each in timeline, mirviz.load(file):
        assert (each.ok, each.problems[0].at, each.problems[0].message) == (False, "bb.0:3", message)
        assert (each.score.ok, each.score.reason) == (False, f"bb.0:3: {message}")
        assert each[-1].run(20, 5, 3).result != 12
        assert (each.compare_allocators()[0].cost, each.compare_allocators()[1].cost) == (None, 0)
    result = CliRunner().invoke(check.command, [str(file)])
    assert result.exit_code == 1 and message in result.stdout


START = ("$r0 = INPUT", "$r1 = INPUT")
SPILLING = (*START, "SPILL $r1, %stack.0", "$r1 = INPUT", "SPILL $r1, %stack.1", "$r1 = RELOAD %stack.0")
END = ("$r0 = SUB $r0, $r1", "$r1 = RELOAD %stack.1", "$r0 = SUB $r0, $r1", "RET $r0")


def test_a_pass_may_write_its_own_spill_code_and_copies():
    timeline = mirviz.load_text(THREE, passes=[written(*SPILLING, *END[:-1], "$r1 = COPY $r0", "RET $r1")], registers=2)
    score = timeline.score
    assert (timeline.ok, score.ok, score.copies, score.spills, score.reloads, score.cost) == (True, True, 1, 2, 2, 5)
    assert [timeline[-1].counts[kind] for kind in ("copy", "spill", "reload")] == [1, 2, 2]


@pytest.mark.parametrize(
    ("text", "own_pass", "said"),
    [
        (THREE, renaming(a=0, b=1, c=2, d=0, e=0), "$r2 is not among the 2 registers that may be used"),
        (THREE, written(*(line.replace("stack.1", "stack.0") for line in (*SPILLING, *END))), "should read %b"),
        (THREE, written(*SPILLING, *END[:2], END[3]), "this stands in place of `%e = SUB %d, %c`"),
        (THREE, written(*SPILLING, *END[:3]), "`RET %e` is gone"),
        (THREE, written(*SPILLING, *END[:3], "RET undef $r1"), "this stands in place of `RET %e`"),
        (ACROSS_CALL, renaming(a=0, b=1, c=0), "%a is in $r0, which the call at bb.0:1 overwrites"),
        ("bb.0:\n  %c = SUB %a, %b\n  RET %c", renaming(a=1, b=1, c=0), "%a and %b collide in $r1: both are there"),
        ("bb.0:\n  %c = SUB $r0, %b\n  RET %c", renaming(b=0, c=0), "$r0 and %b collide in $r0"),
        ("bb.0:\n  %c = NEG %a(tied-def 0)\n  RET %c", renaming(a=0, c=1), "are tied"),
        ("bb.0:\n  early-clobber %c = NEG %a\n  RET %c", renaming(a=0, c=0), "writes %c before it reads %a"),
        ("bb.0:\n  RET %a", written("$r0 = IMPLICIT_DEF", "RET $r0"), "%a is in $r0, which bb.0:0 overwrites"),
        ("bb.0:\n  %c = CONST 1\n  RET %c", written("$r0 = LI 2", "RET $r0"), "should read %c"),
    ],
)
def test_each_kind_of_wrong_pass_is_found(text, own_pass, said):
    timeline = mirviz.load_text(text, passes=[own_pass], registers=2)
    assert timeline.ok is timeline.score.ok is False
    assert any(said in problem.message for problem in timeline.problems)


def test_blocks_may_not_change_places():
    def reordering(function):
        outcome = renaming(a=0)(function)
        first, second, third = outcome.function.blocks
        return replace(outcome, function=replace(outcome.function, blocks=(first, third, second)))

    text = "bb.0:\n  BZ %a, %bb.2\nbb.1:\n  RET 1\nbb.2:\n  RET %a"
    assert "control leaves bb.0 for another block" in mirviz.load_text(text, passes=[reordering]).score.reason


def test_a_phi_between_different_registers_is_not_an_allocation():
    text = "bb.0:\n  %a = INPUT\nbb.1:\n  %b = PHI %a, %bb.0\n  RET %b"
    assert mirviz.load_text(text, passes=[renaming(a=1, b=1)]).score.ok
    assert "no machine runs a PHI" in mirviz.load_text(text, passes=[renaming(a=0, b=1)]).score.reason


def test_a_pass_before_the_allocator_cannot_make_the_exercise_easier():
    timeline = mirviz.load_text(THREE, passes=[written("%a = INPUT", "RET %a"), "color"])
    assert (timeline.score.ok, timeline.score.step) == (False, "color")


def test_a_pass_that_assigns_nothing_is_judged_by_running_the_exercise():
    swapped = [line.strip() for line in THREE.replace("%a, %b", "%b, %a").splitlines()[1:]]
    timeline = mirviz.load_text(THREE, passes=[written(*swapped), "color"])
    found = timeline.behaviour.miscompile
    a, b, c = found.args
    assert (timeline.ok, timeline.problems[0].step, found.expected, found.got) == (
        False,
        "by-hand",
        a - b - c,
        b - a - c,
    )


def test_the_score_does_not_believe_the_workspace(tmp_path):
    mirviz.load_text(THREE, passes="color", registers=3).save(tmp_path / "honest.mirviz")
    with zipfile.ZipFile(tmp_path / "honest.mirviz") as old, zipfile.ZipFile(tmp_path / "edited.mirviz", "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, json.dumps({**json.loads(data), "registers": 2}) if name == "run.json" else data)
    assert "$r2 is not among the 2 registers" in mirviz.load(tmp_path / "edited.mirviz").score.reason


@settings(max_examples=60, deadline=None, derandomize=True)
@given(programs(), st.randoms(use_true_random=False))
def test_no_allocation_that_runs_wrongly_is_proved(text, coins):
    def nearly_right(graph, k, costs, allowed):
        registers, spills = first_fit(graph, costs, allowed)
        if not spills:
            registers[coins.choice(list(graph))] = coins.randrange(k)
        return registers, spills

    right, doubtful = (mirviz.load_text(text, allocator=each, registers=4) for each in (first_fit, nearly_right))
    assert right.score.ok
    if doubtful.score.ok:
        assert execute(doubtful[-1].function, {"$r3"}) == execute(doubtful[0].function)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda graph: None, "returned nothing; it must return (registers, spills)"),
        (lambda graph: dict.fromkeys(graph, 0), "it must return (registers, spills)"),
        (lambda graph: ([], {}), "as the registers, which is no dictionary"),
        (lambda graph: ({}, "%a"), "as the spills, which is no list or set"),
        (lambda graph: ({"a": 0}, []), "returned 'a', which is none of its values: %a, %b"),
        (lambda graph: ({}, [["%a"]]), "none of its values"),
        (lambda graph: ({"%a": 0}, []), "neither spilled %b, %c, %d and %e nor"),
        (lambda graph: ({"%a": 0}, {"%a"}), "both spilled %a and gave it a register"),
        (lambda graph, k: ({"%a": k}, []), "the register 2, but with k = 2 a register is a number from 0 to 1"),
        (lambda graph: ({"%a": "$r0"}, []), "the register '$r0'"),
        (lambda graph: ({}, graph), "Spilling it again would never end"),
        (lambda graph: graph["x"], "raised KeyError: 'x', at line"),
        (lambda graph: ({}, (1 // 0 for _ in graph)), "raised ZeroDivisionError"),
    ],
)
def test_a_bad_answer_is_explained(answer, said):
    timeline = mirviz.load_text(THREE, allocator=answer, registers=2)
    assert timeline.ok is timeline.score.ok is False
    assert said in timeline.problems[0].message


def endless(graph):
    while graph:
        with suppress(Exception):
            min(graph)


@pytest.mark.parametrize("answer", [endless, lambda graph: ({}, (value for value in cycle(graph) if not value))])
def test_an_allocator_that_never_returns_is_stopped(answer, monkeypatch):
    monkeypatch.setenv("MIRVIZ_HANG_SECONDS", "0.2")
    message = mirviz.load_text(THREE, allocator=answer, registers=2).problems[0].message
    assert "did not end in 0.2 s" in message and "of test_own_allocator.py" in message


def test_a_file_that_never_ends_is_stopped_and_one_that_waits_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("MIRVIZ_HANG_SECONDS", "0.2")
    (mine := tmp_path / "mine.py").write_text("while True: abs(1)\n")
    with pytest.raises(mirviz.MirvizError, match=r"did not end in 0\.2 s .* at line 1 of mine\.py"):
        mirviz.load_text(THREE, allocator=mine)
    mine.write_text("import time\ntime.sleep(0.5)\nallocate = lambda graph: (dict(zip(graph, range(5))), [])\n")
    assert mirviz.load_text(THREE, allocator=mine, registers=5).score.ok


@pytest.mark.parametrize(("code", "said"), [(lambda g: 0, "parameter 'g'"), (lambda k: 0, "graph or"), (3, "not 3")])
def test_a_function_with_other_parameters_is_refused(code, said):
    with pytest.raises(mirviz.MirvizError, match=said):
        mirviz.load_text(THREE, allocator=code)


def test_the_command_line_runs_a_file_and_a_workspace_never_does(tmp_path):
    (code := tmp_path / "three.mir").write_text(THREE)
    (mine := tmp_path / "mine.py").write_text(
        "def allocate(graph):\n    print('hello')\n    return {v: i for i, v in enumerate(graph)}, []\n"
    )
    result = CliRunner().invoke(
        steps.command, [str(code), "--allocator", str(mine), "--registers", "5", "--json", "--decisions"]
    )
    last = json.loads(result.stdout)["steps"][-1]
    assert [each["register"] for each in last["decisions"][1:-1]] == [f"$r{number}" for number in range(5)]
    assert result.stderr == "hello\n"

    assert CliRunner().invoke(run.command, [str(code), "--allocator", str(mine), "-o", str(mine)]).exit_code
    mirviz.load(code, allocator=mine, registers=5).save(saved := tmp_path / "answer.mirviz")
    mine.write_text("def allocate(graph:\n")
    assert mirviz.load(saved).score.ok and len(mirviz.load(saved)["mine"].decisions) == 7
    with pytest.raises(mirviz.MirvizError, match="--allocator"):
        mirviz.load(saved, registers=6)
    with pytest.raises(mirviz.MirvizError, match="line 1 is not Python"):
        mirviz.load(saved, allocator=mine)


MIXED = """
int printf(const char *, ...);
int main(int n, char **v) {
  double x = n; long a = n, b = 2, c = 3;
  for (int i = 0; i < 5 * n; i++) { x = x * 1.5 + a; a += b / n; b ^= c << i; c += printf("%g %ld ", x, a); }
  printf("%ld\\n", a + b + c);
}
"""


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_real_code_runs_right_and_a_wrong_allocation_of_it_is_found(target, tmp_path):
    program = compile_c(MIXED, target, tmp_path, "-O1")
    (file := tmp_path / "mixed.mir").write_text(program.mir)
    timeline = mirviz.load(file, allocator=first_fit, registers=5)
    assert timeline.score.ok and timeline.score.spills and timeline.ok
    assert (
        finish_and_run(print_module(Module(program.mir), [timeline[-1].function]), target, tmp_path) == program.output
    )
    wrong = mirviz.load(file, allocator=lambda graph, allowed: ({v: (allowed[v] or [0])[0] for v in graph}, []))
    assert wrong.ok is False and any("collide in" in problem.message for problem in wrong.problems)
