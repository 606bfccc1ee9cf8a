"""The lessons of the first release still open, and what their captions claim is still so."""

import re
from functools import cache
from html import escape
from pathlib import Path

import pytest

from mirviz.analysis.counts import CountKind, count
from mirviz.analysis.frequency import frequencies
from mirviz.analysis.pressure import pressure
from mirviz.app.features.what_if.jobs import with_settings
from mirviz.draw.interference.graph import interference_graph_at
from mirviz.export.markdown import markdown_html
from mirviz.lessons.folder import lesson_paths
from mirviz.lessons.reader import read_lesson
from mirviz.regalloc.color.coloring_game import ColoringGame
from mirviz.sources import open_source
from mirviz.view.chosen_decision import chosen_decision, mentions
from mirviz.view.viewpoint import Viewpoint

RELEASED = lesson_paths(Path(__file__).parent / "released")


@cache
def pages(lesson):
    return read_lesson(RELEASED[lesson - 1]).pages


def screen(lesson, number, **changes):
    """What a page shows; `changes` are what its caption asks the student to try."""
    page = pages(lesson)[number - 1]
    source = open_source(page.request.input, with_settings(page.request.options, **changes))
    return Viewpoint(tuple(source.steps(page.request.function)), page.viewpoint.index).with_state(
        decision=page.viewpoint.decision
    )


def lines(viewpoint, block=None):
    return [site.instruction.text for site in viewpoint.function.sites() if block in (None, site.at.block)]


def copies(viewpoint):
    return [line for line in lines(viewpoint) if "COPY" in line]


def neighbours(viewpoint, value):
    return set(interference_graph_at(viewpoint).neighbours(value))


def totals(viewpoint):
    return count(viewpoint.steps[-1].allocation).totals


def in_loop(viewpoint):
    return [word for line in lines(viewpoint, 1) for word in ("RELOAD", "SPILL") if word in line]


@pytest.mark.parametrize("lesson", range(1, len(RELEASED) + 1))
def test_each_value_that_a_caption_names_is_in_its_timeline(lesson):
    for number, page in enumerate(pages(lesson), 1):
        viewpoint = screen(lesson, number)
        functions = (viewpoint.function, *(step.function for step in viewpoint.steps))
        assert set(re.findall(r"%\w+", page.caption)) <= {name for each in functions for name in mentions(each)}
        assert not viewpoint.steps[-1].stopped


@pytest.mark.parametrize("lesson", range(1, len(RELEASED) + 1))
def test_each_caption_reads_as_the_plain_text_that_it_was(lesson):
    written = RELEASED[lesson - 1].read_text("utf-8").split("\n", 1)[1].split("\n---\n")
    plain = (" ".join(line for line in text.split("\n") if line and line[0] != ">") for text in written)
    shown = [markdown_html(page.caption) for page in pages(lesson)]
    assert shown == [f"<p>{escape(text, quote=False)}</p>\n" for text in plain]


def test_ssa_and_leaving_it():
    assert len(mentions(screen(1, 2).function)["%a"]) == 1 + 3
    assert screen(1, 4).function.in_ssa
    assert copies(screen(2, 1)) == ["%d_1 = COPY %x", "%d_1 = COPY %y", "%d = COPY %d_1"]
    assert set(mentions(screen(2, 2).function)) == {"%a", "%b", "%d"}
    assert not copies(screen(2, 2))
    assert lines(screen(2, 4), 1)[:4] == ["%x = COPY %x_1", "%y = COPY %y_1", "%x_1 = COPY %y", "%y_1 = COPY %x"]
    assert len(copies(screen(2, 4))) == 6
    assert copies(screen(2, 5)) == ["%x = COPY %a", "%a = COPY %b", "%b = COPY %x"]


def test_interference_and_colouring():
    assert neighbours(screen(3, 2), "%b") == {"%a", "%c"}
    assert neighbours(screen(3, 3), "%d").isdisjoint({"%b", "%c"})
    assert "%a" in neighbours(screen(3, 4), "%c")
    assert [group.highest for group in pressure(screen(3, 4).function).values()] == [3]
    assert len(neighbours(screen(4, 1), "%a")) == 3
    assert chosen_decision(screen(4, 2)).decision.text.startswith("%b has 2 neighbours")
    assert chosen_decision(screen(4, 3)).state.stack == ["%b", "%a"]
    assert (len(chosen_decision(screen(4, 4)).state.stack), chosen_decision(screen(4, 4)).state.registers) == (5, {})
    assert re.search(r"hold \$r0 and \$r1.*gets \$r2", chosen_decision(screen(4, 5)).decision.text)
    assert spills(totals(screen(4, 6))) == (0, 0)
    assert all(spills(totals(screen(4, 6, registers=2))))


def test_coalescing():
    assert len(copies(screen(5, 1))) == len(interference_graph_at(screen(5, 2)).copies) == 2
    assert set(chosen_decision(screen(5, 3)).decision.values) == {"%a", "%c"}
    assert neighbours(screen(5, 2), "%d") <= neighbours(screen(5, 2), "%c")
    assert len(neighbours(screen(5, 4), "%c")) < 3
    registers = screen(5, 5).step.allocation.registers
    assert (registers["%c"], registers["%d"], len(copies(screen(5, 5)))) == ("$r0", "$r0", 1)


def test_briggs_and_freezing():
    merged = screen(5, 6)
    assert {n for n in neighbours(merged, "%b") if len(neighbours(merged, n)) >= 3} == {"%x", "%y"}
    assert "%x" not in neighbours(Viewpoint(merged.steps), "%b")
    assert [neighbours(screen(5, 7), value) for value in ("%a", "%b", "%x")] == [{"%x"}, {"%y"}, {"%a", "%y"}]
    assert totals(screen(5, 8)).cost == len(copies(screen(5, 8))) == 1


def test_spilling():
    four = {"%k", "%i", "%s", "%t"}
    assert all(neighbours(screen(6, 1), value) == four - {value} for value in four)
    assert chosen_decision(screen(6, 2)).decision.values == chosen_decision(screen(6, 3)).decision.values == ("%k",)
    assert len(screen(6, 4).step.decisions.starts) == 2
    assert not in_loop(screen(6, 4))
    assert in_loop(screen(6, 5))
    assert frequencies(screen(6, 5).function)[1] == pytest.approx(10, 0.01)
    assert totals(screen(6, 5)).cost > 10 * totals(screen(6, 4)).cost
    assert totals(screen(6, 5, registers=4)).cost == 0
    assert "MUL" in screen(6, 5, registers=1).step.stopped


def test_the_puzzle_can_be_won_as_told():
    step = screen(7, 1).step
    assert chosen_decision(screen(7, 1)).decision.values == ("%e",)
    assert [decision.values for decision in step.decisions if decision.kind == "spill"] == [("%e",), ("%d",)]
    game = ColoringGame(screen(7, 1).steps[0].function, pages(7)[0].request.options.settings)
    for value in ("%g", "%f", "%a", "%c"):
        game.push(value)
    while not game.outcome:
        game.follow_hint()
    assert (game.score().student.cost, game.score().allocator.cost) == (2, 5)


def test_linear_scan():
    assert chosen_decision(screen(8, 2)).state.active == ["%k", "%i", "%s"]
    assert chosen_decision(screen(8, 3)).decision.values == ("%t", "%s")
    assert in_loop(screen(8, 5)) == ["RELOAD", "SPILL"]


def test_calls_and_real_machines():
    assert chosen_decision(screen(9, 1)).state.spilled == ["%a"]
    assert chosen_decision(screen(9, 1)).state.allowed["%a"] == ("$r2",)
    assert [group.highest for group in pressure(screen(9, 1).function).values()] == [3]
    assert spills(totals(screen(9, 2))) == (0, 0)
    assert [sum(event.kind == "hoisted" for event in screen(9, page).step.events) for page in (3, 4)] == [1, 7]
    assert totals(screen(9, 4)).numbers[CountKind.SPILL] == 0
    assert all(spills(totals(screen(9, 5))))
    assert spills(totals(screen(9, 5, register_rich=False))) == (0, 0)


def spills(totals):
    """Stores and loads, folded ones included."""
    numbers = totals.numbers
    return numbers[CountKind.SPILL] + numbers[CountKind.FOLDED_SPILL], numbers[CountKind.RELOAD] + numbers[
        CountKind.FOLDED_RELOAD
    ]
