"""Answers are judged as the definitions judge them, on generated programs and on ones worked by hand."""

import random
import re
from itertools import combinations

import pytest

import mirviz
from mirviz.files import SAMPLES
from mirviz.lessons.reader import read_lesson
from tests.passes.goto_programs import Program
from tests.support.three_address import generate, source

#: With K = 3: a, b, c and d are live together, and e is a copy.
CROWDED = """\
bb.0:
  %a = INPUT
  %b = INPUT
  %c = ADD %a, %b
  %d = MUL %c, %c
  %e = SUB %d, %c
  %f = COPY %e
  %g = ADD %f, %b
  %h = ADD %g, %b
  RET %h, %a
"""


def question(folder, code, *settings):
    (folder / "x.lesson").write_text(f"# T\n```\n{code}```\n" + "".join(f"> {each}\n" for each in settings))
    return read_lesson(folder / "x.lesson").pages[0].question


@pytest.mark.parametrize("seed", range(25))
def test_only_the_live_set_is_right_and_the_reason_names_the_slip(tmp_path, seed):
    program, chance = Program(seed), random.Random(seed)
    index = chance.choice([i for i, each in enumerate(program.statements) if each.target is None])
    block = program.statements[index].block
    place = f"bb.{block}:{program.blocks[block].index(index)}"
    after = set().union(*map(program.live_before, program.after(index)))
    for kind, live in (("live-in", program.live_before(index)), ("live-out", after)):
        asked = question(tmp_path, program.text, "passes none", f"ask {kind} {place}")
        assert asked.judge(", ".join(live) or "none").share == 1
        for value in {name for each in program.statements for name in (*each.uses, *each.defs)}:
            share, reason, *_ = asked.judge(" ".join(name[1:] for name in live ^ {value}) or "{}")
            assert (share, reason.split()[:3]) == (0, [value, "is", "live" if value in live else "not"])


def test_a_phi_reads_at_the_end_of_its_predecessor(tmp_path):
    code = (
        "bb.0:\n  %a = INPUT\nbb.1:\n  %i = PHI %a, %bb.0, %j, %bb.1\n  %j = SUB %i, 1\n  BNZ %j, %bb.1\nbb.2:\n  RET\n"
    )
    assert "`%i = PHI" in question(tmp_path, code, "ask live-out bb.1").judge("none").reason
    assert "end of a predecessor" in question(tmp_path, code, "ask live-in bb.1").judge("a").reason


@pytest.mark.parametrize("seed", range(25))
def test_a_colouring_is_right_if_no_def_shares_a_register_with_a_live_value(tmp_path, seed):
    program, chance = Program(seed), random.Random(seed)
    if len(program.reachable()) <= program.last:
        program = Program(1)
    edges = set(map(frozenset, combinations(program.live_before(0), 2)))
    for index, statement in enumerate(program.statements):
        live = set().union(*map(program.live_before, program.after(index)))
        live -= set(statement.uses if "COPY" in statement.text else ())
        edges |= {frozenset((written, other)) for written in statement.defs for other in live - {written}}
    asked = question(tmp_path, program.text, "passes color", "registers 6", "ask colouring")
    values = sorted({name for each in program.statements for name in (*each.uses, *each.defs)})
    for _ in range(12):
        registers = dict(zip(values, chance.sample(range(6), len(values)), strict=True))
        registers[chance.choice(values)] = chance.randrange(6)
        answer = " ".join(f"{value}=r{number}" for value, number in registers.items())
        assert (asked.judge(answer).share > 0) == all(len({registers[end] for end in edge}) == 2 for edge in edges)


@pytest.mark.parametrize(
    ("answer", "share", "words"),
    [
        ("a=spill b=r0 c=r1 d=r2 e=r1 f=r1 g=r1 h=r0", 1, "costs 3"),
        ("%a: spill; %b: $r0; c=r1; d=r2; e=r1, f=r1, g=r1, h=r0", 1, "costs 3"),
        ("a=spill; a_1=r2 a_2=r2 a_3=r2 b=r0 c=r1 d=r2 e=r1 f=r2 g=r1 h=r0", 0.5, "and the goal is"),
        ("a=r2 b=r0 c=r1 d=r2 e=r1 f=r1 g=r1 h=r0", 0, "%a and %d interfere"),
        ("a=spill b=r0 c=r0 d=r2 e=r1 f=r1 g=r1 h=r0", 0, "%b and %c interfere"),
        ("a=r3 b=r0 c=r1 d=r2 e=r1 f=r1 g=r1 h=r0", 0, "no register r3"),
        ("a=spill", 0, "Still without"),
        ("a=spill; a_1=spill; b=r0", 0, "cannot be spilled again"),
        ("a=r0 a=r1", 0, "twice"),
        ("a b", 0, "Write each"),
        (";", 0, "Still without"),
    ],
)
def test_colourings_with_spills(tmp_path, answer, share, words):
    """Spilling %a takes a store, and a load for each of its two uses."""
    assessment = question(tmp_path, CROWDED, "passes color", "registers 3", "ask colouring").judge(answer)
    assert (assessment.share, words in assessment.reason) == (share, True), assessment


@pytest.mark.parametrize("code", [CROWDED, (SAMPLES / "register-rich.x86.mir").read_text()], ids=["exercise", "x86"])
def test_the_allocators_own_solution_earns_full_marks(tmp_path, code):
    asked = question(tmp_path, code, "registers 2", "ask colouring")
    assert asked.judge(asked.solution.partition(" (")[0]).share == 1


def test_every_value_that_ties_is_a_right_spill(tmp_path):
    """All four have degree 3. %a and %d are named twice, and %b and %c three times."""
    code = (
        "bb.0:\n"
        + "".join(f"  %{name} = INPUT\n" for name in "abcd")
        + "  USE %b, %c\n  USE %a, %b\n  USE %c, %d\n  RET\n"
    )
    asked = question(
        tmp_path, code.replace("%d = INPUT", "%d = INPUT\n  NOP"), "passes color", "registers 3", "ask spill"
    )
    assert [asked.judge(name).share for name in "abcd"] == [1, 0, 0, 1]
    assert asked.judge("b").reason.startswith("%b costs 3 and has degree 3")
    assert not asked.judge("a d").is_readable


def test_a_bare_graph_is_coloured(tmp_path):
    """A triangle needs a spill with two registers, and b may not be in r1."""
    graph = "graph {\n  a -- b -- c -- a\n  b -- r1\n  a [cost=5]\n  b [cost=7]\n  c [cost=2]\n}\n"
    asked = question(tmp_path, graph, "registers 2", "ask colouring")
    answers = ("a=r1 b=r2 c=spill", "c=spill; a=r1; b=r2", "a=spill b=r2 c=r1", "a=r2 b=r1 c=spill", "a=r1 b=r2 c=r1")
    assert [asked.judge(answer).share for answer in answers] == [1, 1, 0.5, 0, 0]
    assert asked.judge(asked.solution.partition(" (")[0]).share == 1
    assert question(tmp_path, graph, "registers 2", "ask spill").solution == "%c"


@pytest.mark.parametrize("textbook", ["yes", "no"])
@pytest.mark.parametrize("seed", range(12))
def test_what_color_does_is_a_right_answer(tmp_path, seed, textbook):
    code, settings = Program(seed).text, ("passes color", "registers 3", f"textbook {textbook}")
    asked = question(tmp_path, code, *settings, "ask colouring")
    assert asked.judge(asked.solution.partition(" (")[0]).share == 1
    for decision in [each for each in asked.solved.step.decisions if each.kind == "potential-spill"][:1]:
        spill = question(tmp_path, code, *settings, "ask spill")
        ratios = {row.value: row.cost / row.degree for row in decision.candidates} or {decision.values[0]: 0}
        assert {value: spill.judge(value).share for value in ratios} == {
            v: r == min(ratios.values()) for v, r in ratios.items()
        }


@pytest.mark.parametrize("seed", range(12))
def test_a_frontier_is_judged_by_its_definition_and_the_phis_as_the_ssa_pass_places_them(tmp_path, seed):
    code = source(generate(seed))
    before, after = (step.function for step in mirviz.load_text(code, passes=["ssa"]))
    successors = {block.number: block.successors for block in before.blocks}

    def reached_without(gone):
        found = [0] * (gone != 0)
        for block in found:
            found += [each for each in successors[block] if each not in (*found, gone)]
        return set(found)

    def check(ask, right):
        asked = question(tmp_path, code, "passes none", f"ask {ask}")
        assert asked.judge(" ".join(f"bb.{block}" for block in right) or "none").share == 1
        assert asked.judge(asked.solution).share == 1
        for block in successors:
            wrong = asked.judge(" ".join(f"bb.{each}" for each in right ^ {block}) or "none")
            assert (wrong.share, wrong.is_readable) == (0, True)

    for block in reached_without(None):
        below = reached_without(None) - reached_without(block)
        check(f"frontier bb.{block}", {to for each in below for to in successors[each]} - (below - {block}))
    phis = [(site.instruction.operands[0].name, site.at.block) for site in after.sites() if site.instruction.is_phi]
    for value in {each.name for site in before.sites() for each in site.instruction.defs}:
        check(f"phis {value}", {block for name, block in phis if re.fullmatch(rf"{value}_?\d+", name)})


@pytest.mark.parametrize(
    ("file", "goal", "spilled", "ending"),
    [
        ("puzzle.tac", 2, {"%c"}, "(cost 2)"),
        ("puzzle.tac", 0, {"%d", "%e"}, "(cost 5, which misses the goal: mirviz found nothing that meets it)"),
        ("bow.dot", 5, {"%m"}, "(cost 5)"),
    ],
)
def test_the_solution_meets_a_goal_that_color_misses(tmp_path, file, goal, spilled, ending):
    """Two triangles share m. Its cost over degree is 5/4 against a's 2/2, but to spill a and c costs 6."""
    (tmp_path / "puzzle.tac").write_bytes((SAMPLES / "lessons" / "puzzle.tac").read_bytes())
    costs = "m [cost=5]; a [cost=2]; b [cost=9]; c [cost=4]; d [cost=9]"
    (tmp_path / "bow.dot").write_text(f"graph {{ {costs}; m -- a -- b -- m -- c -- d -- m }}")
    settings = (f"file {file}", f"registers {3 if file.endswith('tac') else 2}", f"ask colouring cost {goal}")
    (tmp_path / "x.lesson").write_text("# T\n" + "".join(f"> {each}\n" for each in settings))
    page = read_lesson(tmp_path / "x.lesson").pages[0]
    assert page.question.solution.endswith(ending)
    assert {each.values[0] for each in page.viewpoint.step.decisions if each.kind == "spill"} == spilled
