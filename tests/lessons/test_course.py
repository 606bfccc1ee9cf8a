"""What the course's captions claim is true of their pages. A page is named by its lesson and its number, from 1."""

import re
from functools import cache
from pathlib import Path

import pytest

import mirviz
from mirviz.analysis.counts import CountKind, count
from mirviz.analysis.dominance import dominance_frontiers
from mirviz.analysis.flow import flow
from mirviz.analysis.liveness import liveness
from mirviz.draw.interference.graph import interference_graph_at
from mirviz.files import SAMPLES
from mirviz.lessons.reader import read_course, read_lesson
from mirviz.mir import At
from mirviz.mir.three_address.printer import shown_text

FOLDER = SAMPLES / "lessons"


@cache
def course():
    return read_course(FOLDER)


def page(lesson, number):
    return course()[lesson - 1].pages[number - 1]


def view(lesson, number):
    return page(lesson, number).viewpoint


def lines(lesson, number, block=None):
    function = view(lesson, number).function
    return [shown_text(site.instruction, function) for site in function.sites() if block in (None, site.at.block)]


def neighbours(lesson, number, value):
    return {name[1:] for name in interference_graph_at(view(lesson, number)).neighbours(f"%{value}")}


def totals(lesson, number):
    return count(view(lesson, number).steps[-1].allocation).totals


def test_the_lessons_are_short_and_numbered_in_order_and_the_manual_lists_them():
    titles = [lesson.title for lesson in course()]
    assert [int(title.partition(".")[0]) for title in titles] == list(range(1, 17))
    assert all(4 <= len(lesson.pages) <= 8 for lesson in course())
    manual = (Path(__file__).parents[2] / "docs/teaching.md").read_text()
    assert re.findall(r"^\| (\d+\. [^|]+) \|", manual, re.M) == titles


@pytest.mark.parametrize(
    ("lesson", "number", "claim", "decision"),
    [
        (2, 2, "`d` is not in its use set", "Loop reads n and sum before any write of its own, and writes d,"),
        (2, 3, "only `sum` in its out", "Loop: out = in[Loop] ∪ in[Exit] = {sum},"),
        (2, 4, "a second iteration adds `n`", "So out gains n"),
        (2, 5, "The third iteration changes nothing", "Iteration 3 changed nothing"),
        (2, 6, "four iterations", "Iteration 4 changed nothing"),
        (4, 2, "`b` has only 2 neighbours", "b has 2 neighbours"),
        (4, 3, "With `b` gone it has 2", "a has 2 neighbours"),
        (4, 4, "`a` gets the third", "Pop a: its neighbours hold r1 and r2, which leaves 1; it gets r3"),
        (4, 6, "push `a` all the same", "Every node has 2 neighbours or more. a has the least"),
        (4, 7, "happen to share a register", "Pop a: its neighbours hold r1, which leaves 1"),
        (5, 4, "only two, `x` and `y`", "a and b together have 2 neighbours of high degree, fewer than 3"),
        (5, 6, "the copy waits", "2 neighbours of high degree, not fewer than 2"),
        (5, 7, "**freezes** `a`", "a has 1 neighbour"),
        (6, 2, "It passes", "(George): merge it with r1"),
        (6, 4, "`b` is of high degree", "a's neighbour b is of high degree and does not interfere with r1"),
        (7, 2, "`k` is by far the cheapest", "k has the least cost over degree, 1/3"),
        (7, 3, "hold all three", "Pop k: its neighbours hold r1, r2 and r3"),
        (8, 1, "picks `e`, which has one def and one use", "e has the least cost over degree, 2/3"),
        (8, 2, "spills `d` as well", "d has the least cost"),
        (9, 2, "hold all three", "1 register is free: it takes r3"),
        (9, 3, "ends last, which is `s`", "No register is free for t, and s ends at 19"),
        (10, 2, "`Next` loses `One`", "= {B0, Loop, Next}. It loses One"),
        (10, 3, "`Next` goes under `Loop`", "Next goes under Loop"),
        (10, 4, "`Next` is in the frontier of `One`", "so Next is in the frontier of One"),
        (10, 5, "in its own frontier", "so Loop is in the frontier of Loop"),
        (11, 3, "`Next` gets a PHI for `c`", "The frontier of One is {Next}, so Next gets a PHI for c"),
        (11, 4, "and that is `Loop`", "The frontier of Next is {Loop}, so Loop gets a PHI for c"),
        (11, 5, "`odd` is not live", "odd is not live into Loop"),
        (11, 6, "reads `c2` and pushes `c3`", "reads c2 for c and defines c3"),
        (
            13,
            2,
            "`k` costs least",
            "k, i1, s2 and t1 are live after line 3 of Loop, and there are 3 registers. Spill k",
        ),
        (13, 4, "`s3` takes that of `s2`", "like s2 of its PHI web"),
        (13, 5, "each need the other's register", "On the edge Turn → Loop, up2 must go from r3 to r2, which waiting2"),
        (14, 2, "the register of its neighbour `s`", "puts r in r1, which its neighbour s has too"),
        (14, 4, "None is left for the value `k`", "spills k"),
        (15, 2, "`b` is spilled", "Pop b: its neighbours hold r1, r2 and r3"),
        (16, 2, "`%11` comes first", "%11 (weight 0.00178) gets $rbx"),
        (
            16,
            3,
            "far heavier than `%11`",
            "%22 (weight 0.146), live across a call, finds no free register and evicts %11",
        ),
        (16, 4, "one for the loop `bb.4`", "the remainder %23 in bb.1/bb.2/bb.4"),
        (16, 5, "Only the piece in the loop is spilled", "%23 (part of %11"),
    ],
)
def test_a_caption_tells_its_decision(lesson, number, claim, decision):
    assert claim in page(lesson, number).caption
    assert decision in view(lesson, number).step.decisions[view(lesson, number).decision].text


@pytest.mark.parametrize(
    ("lesson", "number", "claim", "result"),
    [
        (1, 4, "the result is 13", 4 + 7 + 2),
        (12, 2, "it returns 8", 8),
        (12, 3, "it returns 16", 16),
        (12, 4, "returns 2 and 1", [2, 1]),
        (12, 5, "returns 2 and 2", [2, 2]),
        (12, 6, "2 and 1 again", [2, 1]),
        (13, 6, "returns 2 and 1", [2, 1]),
    ],
)
def test_a_caption_tells_what_its_run_returns(lesson, number, claim, result):
    returned = view(lesson, number).trace.result
    assert claim in page(lesson, number).caption
    assert (returned if isinstance(returned, int) else list(returned)) == result


@pytest.mark.parametrize(
    ("lesson", "right", "wrong"),
    [
        (2, "c n", "c n odd"),
        (3, "i k s t", "i s t"),
        (4, "a=r1 b=r2 c=r3 d=r1 e=r3 f=r2", "a=r1 b=r2 c=r3 d=r1 e=r2 f=r2"),
        (5, "a=r1 b=r1 x=r2 y=r3", "a=r1 b=r2 x=r2 y=r1"),
        (6, "a=r2 b=r1", "a=r1 b=r2"),
        (7, "w", "s"),
        (8, "c=spill a=r1 b=r2 d=r1 e=r3 f=r1 g=r1", "c=r1 a=r1 b=r2 d=r3 e=r3 f=r2 g=r1"),
        (9, "k=spill i=r1 s=r2 t=r3 r=r1", "s=spill i=r1 k=r2 t=r3 r=r1"),
        (10, "Next", "Next Loop"),
        (11, "Next, Loop", "Next"),
        (12, "n p2 p3", "n p3"),
        (13, "p1 s2 t1 w", "p1 s2 t1"),
        (15, "a=r3 b=r1 c=r3 d=r1 e=r1", "a=r3 b=r1 c=r2 d=r1 e=r1"),
    ],
)
def test_a_practice_question_has_the_answer_that_was_worked_by_hand(lesson, right, wrong):
    (question,) = (each.question for each in course()[lesson - 1].questions.values())
    assert (question.judge(right).share, question.judge(wrong).share < 1) == (1, True)
    assert question.judge(wrong).is_readable
    assert question.judge(question.solution.partition(" (cost")[0]).share == 1


def test_the_edges_that_captions_name():
    assert (neighbours(3, 2, "b"), neighbours(3, 3, "d")) == ({"a", "c"}, {"a", "e"})
    assert neighbours(4, 1, "a") == {"b", "c", "d"}
    assert [len(neighbours(5, 3, node)) >= 3 for node in "abxypq"] == [False] * 2 + [True] * 4
    assert "r2" in neighbours(6, 1, "a")
    assert all(neighbours(7, 1, value) | {value} >= set("kist") for value in "kist")
    assert neighbours(15, 1, "a") & neighbours(15, 1, "b") >= {"r1", "r2"}


def test_the_copies_and_spill_code_that_captions_count():
    assert [totals(*place).numbers[CountKind.COPY] for place in ((5, 2), (6, 3), (15, 5))] == [0, 0, 1]
    assert totals(8, 2).text_with_cost == "spills 2 (cost 2), reloads 3 (cost 3); total cost 5"
    assert (totals(7, 4).cost, totals(14, 5).cost, totals(15, 3).cost) == (1, 1, 0)
    assert totals(7, 5).cost > 50
    assert mirviz.load(FOLDER / "scaled-sum.tac", registers=4).score.cost == 0
    assert [line for line in lines(9, 5, block=1) if "M[" in line] == ["scratch1 = M[slot0]", "M[slot0] = scratch1"]
    assert [sum("%stack" in line for line in lines(16, 6, block)) for block in (1, 2, 4)] == [2, 2, 0]


def test_a_loop_weighs_ten_in_the_score_as_it_does_in_the_spill_table():
    assert totals(9, 5).cost == sum(
        weight * sum("M[" in line for line in lines(9, 5, block)) for block, weight in enumerate((1, 10, 1))
    )


def test_the_pressure_and_dominance_that_captions_state():
    def most_live(lesson, number):
        function = view(lesson, number).function
        after = (At(site.at.block, site.at.position + 1) for site in function.sites())
        return max(len(liveness(function).before(point).values) for point in after)

    assert [most_live(*place) for place in ((3, 4), (13, 1), (13, 7), (15, 1))] == [3, 4, 4, 3]
    function = view(10, 1).function
    assert [flow(function).dominates(1, block) for block in range(5)] == [False, True, True, True, True]
    assert dominance_frontiers(function)[2] == [3]
    greedy = view(16, 1).function
    call = next(site.at for site in greedy.sites() if site.instruction.opcode.startswith("CALL"))
    assert len(liveness(greedy).before(call).values) == 8


@pytest.mark.parametrize(("number", "name", "is_right"), [(2, "in_turn", False), (4, "first_fit", True)])
def test_an_allocator_in_a_caption_is_the_one_that_was_recorded(number, name, is_right):
    path = FOLDER / f"{name}.py"
    assert f"```python\n{path.read_text()}```" in page(14, number).caption
    again = mirviz.load(FOLDER / "scaled-sum.tac", allocator=str(path), registers=3)
    assert again.score.ok is is_right
    assert list(again[-1].decisions) == [each.text for each in view(14, number).step.decisions]


def test_a_released_lesson_can_still_name_the_files_of_the_first_course(tmp_path):
    for code in (Path(__file__).parent / "released").glob("*.mir"):
        path = tmp_path / "old.lesson"
        path.write_text(f"# Old\n> file samples:lessons/{code.name}\nSee.\n")
        assert read_lesson(path).pages[0].request.input.data == code.read_bytes()
