"""Docks, layouts, the size of text, the palette and the start screen, in a small window."""

from collections import Counter

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from mirviz.app.features.command_palette import CommandPalette
from mirviz.app.features.opening.start_screen import show_start_screen
from mirviz.app.features.pipeline.run_bar import RunBar
from mirviz.app.features.presenting import SentenceBar
from mirviz.app.features.table import FEATURES
from mirviz.app.shell.window import Window
from mirviz.app.widgets.table import Table, TableCell
from mirviz.files import SAMPLES
from tests.support.driver import Driver

CHAIN = SAMPLES / "chain-reaction.aarch64.mir"
#: Qt's Ctrl is the Command key there, Meta is Control, and Option with these letters starts an accent.
TAKEN_BY_MACOS = [
    *(f"Ctrl+{key}" for key in ("H", "M", "Space", "Tab", "`", "Shift+3", "Shift+4", "Shift+5", "Shift+Q", "Shift+/")),
    *(f"Ctrl+Alt+{key}" for key in ("H", "M", "D", "Esc", "Space")),
    *(f"Meta+{key}" for key in ("Space", "Left", "Right", "Up", "Down")),
    *(f"Alt+{key}" for key in "EINU`"),
    "Ctrl+F5",
    "F11",
]


@pytest.fixture
def small(app):
    app.window.resize(1366, 768)
    app.window.layouts.reset()
    return app.settle()


def area_of(widget):
    return QRect(widget.mapTo(widget.window(), QPoint(0, 0)), widget.size())


def test_the_graph_has_half_of_a_small_window_and_nothing_lies_over_it(small, tmp_path):
    (path := tmp_path / "own.mir").write_bytes(CHAIN.read_bytes())
    for each in (CHAIN, path):  # one has a hint over the graph, and the other the run options
        cfg = small.open(each).press("Right", "C", "P", "W").window.cfg
        assert small.window.size().toTuple() == (1366, 768)
        assert cfg.canvas.width() * cfg.canvas.height() >= 1366 * 768 / 2
        assert cfg.minimap.isVisible() and not area_of(cfg.minimap).intersects(area_of(cfg.canvas))
    line = small.window.fontMetrics().height()
    assert small.window.findChild(RunBar).height() < 2.5 * line and cfg.legend.height() < 2 * line
    assert small.open_panels() == {"Passes", "Inspector"}


def test_a_legend_that_needs_more_lines_unfolds(small):
    legend = small.open(CHAIN).press("Right", "W", "P", "Alt+4").window.cfg.legend
    folded = legend.height()
    assert small.click_point(legend) and legend.height() > 1.5 * folded


def test_a_companion_stands_beside_the_code_and_replaces_the_one_before(small):
    small.open(CHAIN).press("Alt+4", "Alt+5")
    assert small.open_panels() == {"Passes", "Inspector", "Interference"}
    code, graph = area_of(small.window.cfg), area_of(small.window.panel("Interference"))
    assert code.right() < graph.left() and min(code.height(), graph.height()) > 550 and code.width() > 480
    assert "Interference" not in small.press("Ctrl+W").open_panels()


def test_the_layout_fits_what_was_opened(small):
    assert "Interference" in small.open(SAMPLES / "exercise.mir").open_panels()
    assert small.open(SAMPLES / "failures" / "wrong-register.log").open_panels() == {"Passes", "Inspector", "Problems"}
    assert small.open(CHAIN).open_panels() == {"Passes", "Inspector"}
    assert small.press("Ctrl+2").open(SAMPLES / "phi-web.x86.mir").window.layouts.current == "Allocate"


def test_moved_floated_closed_and_resized_panels_are_remembered_until_a_reset(small):
    window, area = small.window, small.window.dock_area
    small.open(CHAIN).press("Alt+4").click_point(area.docks["Inspector"].close_button)
    area.docks["Live ranges"].setFloating(True)
    window.activateWindow()
    width = small.settle().press("Alt+5").window.dock_area.docks["Passes"].width()
    small.drag(area, QPoint(width, 300), 60, 0)
    assert area.docks["Passes"].width() == width + 60
    assert small.press("Ctrl+3", "Ctrl+1").open_panels() == {"Passes", "Live ranges", "Interference"}
    window.close()

    again = Driver(Window(FEATURES))
    again.window.show()
    docks = again.settle().window.dock_area.docks
    assert again.open_panels() == {"Passes", "Live ranges", "Interference"}
    assert docks["Live ranges"].isFloating() and docks["Passes"].width() == width + 60
    again.window.commands.named("Reset the layout").trigger()
    assert again.open_panels() == {"Passes", "Inspector"} and not docks["Live ranges"].isFloating()
    again.window.close()
    again.window.deleteLater()


def test_a_floating_panel_does_not_cover_the_start_screen_and_comes_back(small):
    window = small.open(CHAIN).window
    window.dock_area.docks["Inspector"].setFloating(True)
    screen = show_start_screen(window)
    assert not small.settle().open_panels()
    screen.leave()
    assert small.settle().open_panels() == {"Passes", "Inspector"}
    show_start_screen(window)
    window.close()

    again = Driver(Window(FEATURES))
    show_start_screen(again.window)
    again.window.show()
    assert not again.settle().open_panels()
    assert "Inspector" in again.open(CHAIN).open_panels() and again.window.dock_area.docks["Inspector"].isFloating()
    again.window.close()
    assert not again.open_panels()
    again.window.deleteLater()


@pytest.mark.parametrize("saved", ["text", {"state": b"", "moved": 1}])
def test_a_damaged_layout_is_ignored(small, saved):
    small.window.settings.setValue("layouts/Debug", saved)
    assert small.press("Ctrl+3").open_panels() == {"Passes", "Inspector", "Problems"}


def test_present_shows_the_picture_and_one_sentence_and_keys_still_work(small):
    window, usual = small.window, small.window.caption.title.fontMetrics().height()
    bar = small.open(CHAIN).press("Ctrl+4", "Right", "E").window.findChild(SentenceBar)
    assert not small.open_panels() and not window.menuBar().isVisible() and window.cfg.canvas.width() == 1366
    assert bar.sentence.text() in [event.display_text for event in small.viewpoint.step.events]
    assert bar.sentence.fontMetrics().height() > 1.8 * usual and window.cfg.canvas.scale > 1.3
    assert small.click_point(bar.leave).open_panels() == {"Passes", "Inspector"}
    assert window.menuBar().isVisible() and window.caption.title.fontMetrics().height() == usual


def test_one_setting_scales_widgets_pictures_and_text_panels(small):
    window = small.open(CHAIN).press("Right", "0", "Alt+2").window

    def sizes():
        page = window.panel("Text diff").page
        row_height = page.viewport().height() / page.verticalScrollBar().pageStep()
        return window.panel("Passes").list.sizeHintForRow(0), window.cfg.canvas.scale, row_height

    before = sizes()
    small.press(*["Ctrl+="] * 3)
    assert all(after > 1.25 * each for after, each in zip(sizes(), before, strict=True))
    assert str(small.click("bb.0:2").viewpoint.site.at) == "bb.0:2"
    assert small.press("Ctrl+0").window.cfg.canvas.scale == pytest.approx(1)


def test_the_palette_finds_every_action_by_its_name_and_runs_it(small):
    small.open(CHAIN).press("F1")
    palette = small.window.findChild(CommandPalette)
    for action, row in small.window.commands.rows.items():
        palette.words.setText(row.text.upper())
        assert action in palette.table.rows.items
    palette.words.clear()
    small.type("theme dark").press("Return")
    assert small.session.theme.dark and QApplication.activePopupWidget() is None


def test_the_start_screen_has_three_ways_in(small):
    small.click_point(show_start_screen(small.window).see_bug)
    assert small.viewpoint.step.problems and small.window.panel("Problems").isVisible()
    screen = show_start_screen(small.window)
    assert screen.open.isEnabled() and small.click_point(screen.learn).window.panel("Lesson").isVisible()
    assert small.window.cfg.canvas.height() > 0.7 * 768


@pytest.mark.parametrize("key", ["F2", "Alt+5"])
def test_the_start_screen_does_not_give_way_to_empty_panels(small, key):
    screen = show_start_screen(small.window)
    assert "Nothing is open" in small.press(key).window.status.currentMessage() and screen.isVisible()
    assert small.open(CHAIN).open_panels() == {"Passes", "Inspector"}


def test_keys_are_unique_standard_and_free_on_macos(small):
    commands = small.window.commands
    keys = Counter(key.toString() for action in commands.rows for key in action.shortcuts())
    assert [key for key, count in keys.items() if count > 1 or not key] == []
    named = {QKeySequence(key).toString() for row in commands.rows.values() for key in row.keys.split(" | ")}
    assert named & {QKeySequence(key).toString() for key in TAKEN_BY_MACOS} == set()
    mnemonics = [QKeySequence.mnemonic(menu.title()).toString() for menu in commands.menus.values()]
    assert len(set(mnemonics)) == len(mnemonics) and set(mnemonics) & keys.keys() == set()
    for name, text in {"Redo": "Redo", "FindNext": "Next match", "Paste": "Paste and open", "Open": "Open…"}.items():
        assert all(
            key in commands.named(text).shortcuts() for key in QKeySequence.keyBindings(QKeySequence.StandardKey[name])
        )


@pytest.mark.parametrize("width", [420, 700, 1300])
def test_a_table_clips_nothing_while_it_has_room(small, qtbot, width):
    row = ["a copy that was counted", "bb.12:3", "0.5", "a reason that takes a good many words to give " * 3]
    qtbot.addWidget(table := Table(small.session, {"What": 40, "Where": 400, "Cost": 400, "Why": 100}))
    table.resize(width, 300)
    table.show()
    table.show_rows([row], lambda texts: list(map(TableCell, texts)))
    metrics = table.fontMetrics()
    assert table.horizontalHeader().length() <= table.viewport().width()
    assert all(table.columnWidth(column) > metrics.horizontalAdvance(row[column]) for column in range(3))
    room = table.columnWidth(3) or table.viewport().width()
    assert table.rowHeight(0) >= metrics.boundingRect(0, 0, room, 0, Qt.TextFlag.TextWordWrap, row[3]).height()
    table.close()
