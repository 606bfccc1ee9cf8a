"""The lesson format, and whether what the course's captions claim is so."""

import re
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.analysis.counts import CountKind, count
from mirviz.analysis.frequency import frequencies
from mirviz.analysis.pressure import pressure
from mirviz.app.features.lessons.actions import course
from mirviz.app.features.what_if.jobs import with_settings
from mirviz.draw.interference.graph import interference_graph_at
from mirviz.errors import MirvizError
from mirviz.lessons.reader import read_lesson
from mirviz.regalloc.color.coloring_game import ColoringGame
from mirviz.sources import open_source
from mirviz.view.chosen_decision import chosen_decision, mentions
from mirviz.view.viewpoint import Viewpoint

PANELS = ("Events", "Interference", "What if")
CODE = "```\nbb.0:\n  %a = INPUT\n  RET %a\n```\n"


def read(folder, text):
    (folder / "x.lesson").write_text(text)
    return read_lesson(folder / "x.lesson", PANELS)


def test_settings_carry_over_but_a_selection_and_a_decision_do_not(tmp_path):
    first, second = read(
        tmp_path,
        f"# T\n{CODE}> passes color\n> registers 2\n> step color\n> decision select %a\n> select %a\nOne\n<b>two</b>.\n"
        "---\n> overlays pressure, copies\nThree.\n---\n",
    ).pages
    assert (first.caption, first.decision, first.selection.value) == ("One <b>two</b>.", 2, "%a")
    assert (second.request, second.index, second.decision, bool(second.selection)) == (first.request, 1, None, False)
    assert second.overlays == {"pressure", "copies"}
    assert second.request.options.settings.registers == 2


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("No title\n", 1, "begins with a title"),
        ("# T\nHello\n", 2, "no code yet"),
        (f"# T\n{CODE}", 2, "needs a caption"),
        (f"# T\n{CODE}" + "long " * 200, 2, "at most 700"),
        (f"# T\n{CODE}Hi\n" + "---\nHi\n" * 100, 206, "at most 100 pages"),
        ("# T\n```\nbb.0:\n", 2, "never closed"),
        ("# T\n```\nbb.0:\n  %a = ADD (\n```\nHi", 4, "bracket"),
        (f"# T\n{CODE}> llc /bin/sh\nHi", 7, "sets nothing"),
        (f"# T\n{CODE}> passes llc:machine-cse\nHi", 7, "passes takes"),
        (f"# T\n{CODE}> registers 0\nHi", 7, "from 1 to 64"),
        (f"# T\n{CODE}> step greedy\nHi", 7, "no step"),
        (f"# T\n{CODE}> step color\n> decision 99\nHi", 8, "no decision '99'"),
        (f"# T\n{CODE}> select %z\nHi", 7, "%z"),
        (f"# T\n{CODE}> panels Nowhere\nHi", 7, "panels takes"),
        ("# T\n> file missing.mir\nHi", 2, "missing.mir cannot be read"),
        ("# T\n> file program.c\nHi", 2, "name a .mir file"),
        ("# T\n> file ../other.mir\nHi", 2, "lesson's folder"),
        ("# T\n> file bitcode.mir\nHi", 2, "only MIR"),
    ],
)
def test_a_mistake_is_located(tmp_path, text, line, words):
    (tmp_path / "bitcode.mir").write_bytes(b"BC\xc0\xde")
    with pytest.raises(MirvizError, match=re.escape(words)) as caught:
        read(tmp_path, text)
    assert (caught.value.file, caught.value.line) == (str(tmp_path / "x.lesson"), line)


_SETTINGS = st.tuples(
    st.sampled_from(["file", "function", "passes", "registers", "preserved", "step", "decision", "select", "overlays"]),
    st.sampled_from(["", "color", "none", "1", "%a", "bb.0:9", "start round 99", "last", "\0.mir"])
    | st.text(max_size=6),
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(_SETTINGS, max_size=3))
def test_any_settings_give_a_page_or_an_error_of_our_own(tmp_path_factory, said):
    with suppress(MirvizError):
        assert read(tmp_path_factory.getbasetemp(), f"# T\n{CODE}Hi\n" + "".join(f"> {a} {b}\n" for a, b in said)).pages


@cache
def pages(lesson):
    return read_lesson(list(course())[lesson - 1], PANELS).pages


def screen(lesson, number, **changes):
    """What a page shows; `changes` are what its caption asks the student to try."""
    page = pages(lesson)[number - 1]
    source = open_source(page.request.input, with_settings(page.request.options, **changes))
    return Viewpoint(tuple(source.steps(page.request.function)), page.index).with_state(decision=page.decision)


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


@pytest.mark.parametrize("lesson", range(1, len(course()) + 1))
def test_each_value_that_a_caption_names_is_in_its_timeline(lesson):
    for number, page in enumerate(pages(lesson), 1):
        viewpoint = screen(lesson, number)
        functions = (viewpoint.function, *(step.function for step in viewpoint.steps))
        assert set(re.findall(r"%\w+", page.caption)) <= {name for each in functions for name in mentions(each)}
        assert not viewpoint.steps[-1].stopped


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
