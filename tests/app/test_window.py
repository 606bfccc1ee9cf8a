"""Opening, stepping, choosing and searching, by keys and clicks."""

from collections import Counter

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from mirviz.app.features.opening.gallery import samples
from mirviz.files import SAMPLES
from mirviz.view.viewpoint import Selection

CHAIN = SAMPLES / "chain-reaction.aarch64.mir"
TWO = "name: one\nbody: |\n  bb.0:\n    %0 = FOO %1 %2\n---\nname: <b>two</b>\nbody: |\n  bb.0:\n    RET 0\n"


def ghosts(app):
    cards = app.window.cfg.code_picture.cards.values()
    return [row.instruction.opcode for card in cards for row in card.rows if row.instruction and row.position is None]


def test_stepping_shows_ghosts_and_an_event_leads_to_its_line(app):
    app.open(CHAIN).press("Right")
    assert app.window.caption.title.text() == "after opt-phis" and ghosts(app) == ["PHI", "PHI"]
    app.click_row(app.press("Alt+1").window.panel("Events").table, 1)
    assert "Removed from bb.4:0" in app.inspector_text()
    app.press("Right", "Right")
    assert app.viewpoint.step.name == "csel-fold" and ghosts(app) == ["CSELWr"]
    app.click_row(app.window.panel("Passes").list, 0)
    assert app.viewpoint.index == 0 and app.viewpoint.site.instruction.is_phi


def test_a_chosen_register_is_lit_and_keeps_its_place_across_steps(app):
    app.open(CHAIN).press("0", "+").click("bb.0:2", operand=0)
    cfg = app.window.cfg

    def lit():
        return Counter(look for operands in cfg.code_picture.marks.operands.values() for look in operands.values())

    def place():
        rect = cfg.code_picture.locate(app.viewpoint.selection)
        return cfg.canvas.to_widget(rect.x + rect.width / 2, rect.y), cfg.canvas.scale

    assert app.viewpoint.selection.value == "%2"
    assert (lit()["chosen", True], lit()["chosen", False]) == (1, 3)
    before = place()
    app.press("Right")
    assert place() == before and lit()["chosen", False] > 3
    app.press("End")
    assert "$w2" in app.inspector_text()


def test_search_pan_zoom_and_the_minimap(app):
    app.open(CHAIN).press("/").type("%1").press("Return")
    assert app.viewpoint.site.instruction.text == "%1:gpr32common = COPY $w1"
    app.press("Return")
    assert app.viewpoint.site.instruction.is_phi  # and not %10 to %19
    canvas, minimap = app.window.cfg.canvas, app.window.cfg.minimap
    app.press("Esc", "0", "+", "+", "+")
    canvas.redraw()  # on a busy machine, a zoom is first shown by stretching
    canvas.repaint()
    origin = QPoint(canvas.origin)
    app.drag(canvas, QPoint(5, 200), 40, -70)
    assert canvas.origin == origin + QPoint(40, -70)
    panned = canvas.grab().toImage().copy(0, 0, 500, 200)
    canvas.redraw()
    assert minimap.is_needed and panned.pixel(300, 100) == canvas.grab().toImage().pixel(300, 100)
    app.click_point(minimap, QPoint(minimap.width() // 2, minimap.height() - 8))
    assert app.viewpoint.function.blocks[-1].id in app.window.cfg.code_picture.blocks_in(canvas.area)
    app.press("F")
    assert not minimap.is_needed


def test_keys_move_along_lines_operands_and_edges(app):
    app.open(CHAIN).click("bb.1:4").press("Down", "Shift+Right")
    assert (str(app.viewpoint.site.at), app.viewpoint.selection.value) == ("bb.1:5", "%9")
    app.press("Shift+Down")
    assert app.viewpoint.block.name == "bb.3"
    app.press("O")
    assert app.viewpoint.block.name == "bb.2"
    app.press("Ctrl+C")
    assert QApplication.clipboard().text().startswith("bb.2:")


def test_bad_input_keeps_the_view_and_spares_other_functions(app, tmp_path):
    app.open(CHAIN).press("Right").open(tmp_path / "gone.mir")
    assert "cannot be read" in app.error and app.viewpoint.step.name == "opt-phis"
    QApplication.clipboard().setText(TWO)
    app.press("Ctrl+V")
    assert app.error.startswith("pasted text:4:16: expected a comma")
    assert app.viewpoint.function.name == "<b>two</b>" and "<b>two</b>" in app.inspector_text()


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # the Qt that runs under Wine has no other constructor
def test_a_dropped_file_opens_is_recent_and_has_a_function_picker(app, tmp_path):
    path = tmp_path / "Two & more.MIR"
    path.write_text(TWO.replace("%1 %2", "%1"))
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    buttons = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(app.window, QDragEnterEvent(QPoint(9, 9), *buttons))
    QApplication.sendEvent(app.window, QDropEvent(QPointF(9, 9), *buttons))
    assert app.settle().viewpoint.function.name == "one"
    assert app.window.settings.value("recent", [], list) == [str(path)]
    assert app.press("]").viewpoint.function.name == "<b>two</b>"


def test_every_sample_opens_and_draws_at_every_step_in_both_themes(app):
    for sample in (sample for sample in samples() if "llc:" not in (sample.passes or "")):
        app.session.open(sample.request)
        app.settle().press(*["Right"] * len(app.session.listed_steps()))
        assert app.error is None and app.window.cfg.code_picture.viewpoint.step is app.session.steps[-1], sample.file
    light = app.window.cfg.canvas.grab().toImage().pixelColor(2, 2).lightness()
    app.press("Ctrl+D")
    assert app.window.cfg.canvas.grab().toImage().pixelColor(2, 2).lightness() < 60 < light


def test_annotating_dragging_and_folding_can_all_be_undone(app):
    app.open(CHAIN).click("bb.1:4").press("N").type("loaded <here>").press("Return")
    app.window.activateWindow()
    app.settle().click("bb.2:0").press("A").click("bb.4:5").press("A", "H", "Shift+H")
    cfg, block = app.window.cfg, app.viewpoint.function.by_number[5]
    app.session.select(Selection(block.id), reveal=True)
    box = cfg.code_picture.boxes[block.id]
    app.drag(cfg.canvas, cfg.canvas.to_widget(box.x + 40, box.y + 10), 60, 0)
    assert round((cfg.code_picture.boxes[block.id].x - box.x) * cfg.canvas.scale) == 60
    app.press("Right", "Right")
    texts = [
        "".join(span.text for span in row.lines[0]) for card in cfg.code_picture.cards.values() for row in card.rows
    ]
    assert {" ■ loaded <here>", "… 1 line"} <= set(texts) and len(cfg.code_picture.marks.arrows) == 1
    app.press("Shift+L")
    assert len(cfg.code_picture.boxes) == 3
    marked = app.viewpoint.markup
    assert app.press(*["Ctrl+Z"] * 6).viewpoint.markup == type(marked)()
    assert app.press(*["Ctrl+Shift+Z"] * 6).viewpoint.markup == marked
