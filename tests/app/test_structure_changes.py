"""What is not an instruction shows in the window: block order, tables, the assignment, a fallback, the assembly."""

from PySide6.QtWidgets import QApplication

from mirviz.app.features.comparing.window import SideBySide
from mirviz.app.shell.step_caption import StepCaption
from mirviz.project.opening import Request
from mirviz.sources import Input, Options
from mirviz.timeline.step import EventKind
from tests.app.test_side_by_side import rested, settled
from tests.app.test_text_panels import shown
from tests.support.cases import CASES
from tests.support.tools import tool


def listed(app):
    return [app.session.steps[index].name for index in app.session.listed_steps()]


def test_a_new_block_order_is_listed_and_leads_to_the_block(app):
    app.open(CASES / "reordered.c", target="aarch64", clang=tool("clang-22"))
    assert {"block-placement", "greedy"} <= set(listed(app))
    app.press("Home")
    while app.viewpoint.step.name != "block-placement":
        app.press("Right")
    events = app.window.show_panel("Events")
    app.settle().click_row(events.table, 0)
    event = events.table.rows.items[0]
    assert (event.kind, app.viewpoint.selection.block) == (EventKind.BLOCK_MOVED, event.subject)
    assert app.viewpoint.selection.instruction is None


def test_the_text_diff_has_the_frame_and_the_jump_table(app):
    app.open(CASES / "folded-reloads.c", step="greedy", target="x86-64", flags=("-O1", "-mllvm", "-stress-regalloc=4"))
    app.press("Alt+2")
    panel = app.window.show_panel("Text diff")
    assert "%stack.0: spill slot, size 4, align 4" in shown(panel.page)
    app.click_point(panel.copy)
    assert "+%stack.0: spill slot, size 4, align 4\n" in QApplication.clipboard().text()


def test_a_fallback_is_said_over_the_graph(app):
    flags = "-global-isel", "-global-isel-abort=2"
    app.open(CASES / "fallback.ll", step="reset-machine-function", flags=flags, llc=tool("llc-22"))
    (caption,) = app.window.findChildren(StepCaption)
    assert "thrown away" in caption.stopped.text()
    assert "fallback path for h" in caption.notes.text()
    app.click_row(app.window.show_panel("Events").table, 0).press("Right")
    assert (app.viewpoint.step.name, app.error) == ("aarch64-isel", None)


def side_by_side(app, qtbot, *sources):
    options = Options(target="x86-64", clang=tool("clang-22"))
    requests = [Request(Input(f"{side}.c", text.encode()), options) for side, text in zip("ab", sources, strict=True)]
    SideBySide(app.window, *requests, ("a", "b")).show()
    both = settled(app, qtbot)
    return both, [[mark.text for mark in each.viewpoint.state.differences] for each in both.runs.sessions]


def test_two_constants_side_by_side(app, qtbot):
    both, texts = side_by_side(app, qtbot, *((CASES / f"constant-{side}.c").read_text() for side in "ab"))
    assert "first differ at x86-isel" in both.verdict.text()
    assert texts == [["%const.0: 1.700000e+00, align 8"], ["%const.0: 2.900000e+00, align 8"]]
    rested(app, both, "D").close()


def test_two_strings_side_by_side(app, qtbot):
    both, texts = side_by_side(app, qtbot, *(f'const char *f(void) {{ return "{word}"; }}' for word in ("on", "no")))
    assert "first differ in the assembly" in both.verdict.text()
    assert texts == [['assembly of .L.str: .asciz "on"'], ['assembly of .L.str: .asciz "no"']]
    both.close()
