"""Pictures use the room that their panel has, and what a user needs stays within reach."""

import pytest
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from mirviz.draw.overlays.decision import place_of_decision
from mirviz.draw.picture import contains
from mirviz.files import SAMPLES
from mirviz.view.viewpoint import Selection
from tests.support.cases import CASES

EXERCISE = SAMPLES / "exercise.tac"


@pytest.fixture
def small(app):
    app.window.resize(1366, 768)
    app.window.layouts.reset()
    return app.settle()


def assert_whole_and_legible(canvas):
    area = canvas.area
    assert area.x <= 1 and area.x + area.width >= canvas.picture.width - 1
    assert area.y <= 1 and area.y + area.height >= canvas.picture.height - 1
    assert canvas.scale >= 0.9


def test_a_graph_and_intervals_beside_the_code_are_whole_and_legible_at_any_size(small):
    panel = small.open(EXERCISE, step="last").window.panel("Interference")
    for key in ("Ctrl+T", ".", ".", "B", "B", "Ctrl+4", "Ctrl+4", "F4", ".", "."):
        assert_whole_and_legible(small.press(key).settle().window.panel("Interference").canvas)
    assert panel.decision_list.table.horizontalScrollBar().maximum() == 0
    assert small.window.dock_area.docks["Interference"].title_button.text().startswith("Live intervals")


def test_a_large_graph_and_the_tracks_of_greedy_beside_the_code_are_whole_and_legible(small):
    small.open(CASES / "hot-loop.c", step="greedy")
    for key in ("Ctrl+2", ".", ">"):
        assert_whole_and_legible(small.press(key).settle().window.panel("Interference").canvas)
    cfg = small.press("Ctrl+4").window.cfg
    line = cfg.code_picture.locate(Selection(instruction=place_of_decision(small.viewpoint).id))
    assert contains(cfg.canvas.area, line.x + 5, line.y + 5)


def test_no_blank_space_is_shown_beside_code_that_is_cut_off(small):
    canvas = small.open(CASES / "hot-loop.c", step="greedy").window.cfg.canvas
    for key in ("Ctrl+2", "Left", "Left", "Left", "Home", "Right", "End", "Ctrl+1"):
        small.press(key).wait_until(lambda: canvas.picture is small.window.cfg.code_picture)
        (x, y, width, height), picture = canvas.area, canvas.picture
        for start, shown, length in ((x, width, picture.width), (y, height, picture.height)):
            before, after = -start, start + shown - length
            assert not (max(before, after) > 20 and min(before, after) < -2), key


def test_search_and_the_function_picker_show_in_present_while_they_are_used(small):
    toolbar = small.open(EXERCISE).press("Ctrl+4").window.commands.toolbar
    assert not toolbar.isVisible()
    assert small.press("/").type("sq").press("Return").viewpoint.selection and toolbar.isVisible()
    assert small.press("Esc") and not toolbar.isVisible()
    assert small.press("Ctrl+P") and toolbar.isAncestorOf(QApplication.focusWidget())
    assert small.press("Esc") and not toolbar.isVisible()


def test_a_right_click_on_a_node_offers_to_highlight_it(small):
    canvas = small.open(EXERCISE, step="last").window.panel("Interference").canvas
    box, hit = canvas.picture.targets[0]
    point = canvas.to_widget(box.x + 20, box.y + 10)
    QApplication.sendEvent(canvas, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, canvas.mapToGlobal(point)))
    menu = QApplication.activePopupWidget()
    highlight = next(action for action in menu.actions() if action.text() == "Highlight")
    small.click_point(menu, menu.actionGeometry(highlight).center())
    assert [each.subject for each in small.viewpoint.markup.annotations] == [hit.subject.subject]


def test_the_editor_gives_way_to_an_input_that_it_cannot_edit(small):
    assert "Editor" in small.press("Ctrl+2", "Ctrl+N").open_panels()
    assert small.open(SAMPLES / "logs/fibonacci.x86.log").open_panels() == {"Passes", "Registers", "Interference"}


def test_a_layout_that_brings_the_editor_back_leaves_the_keys_to_the_graph(small):
    small.press("Ctrl+2", "Ctrl+N").press("Ctrl+1").press("Ctrl+2").press(".")
    assert "Editor" in small.open_panels() and small.viewpoint.decision == 0
