"""Where the view goes, and what the window says of its labels."""

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

from mirviz.draw.picture import contains
from mirviz.mir import At
from mirviz.view.viewpoint import Selection
from tests.support.tools import tool


def moves(first, count):
    return "".join(f"    %{number}:gpr32 = MOVi32imm {number}\n" for number in range(first, first + count))


LONG = f"""\
name: f
tracksRegLiveness: true
body: |
  bb.0:
    successors: %bb.1
{moves(0, 150)}
  bb.1:
    successors: %bb.2
    %500:gpr32 = PHI %0, %bb.0, %500, %bb.2
{moves(200, 17)}
  bb.2:
    successors: %bb.1, %bb.3
{moves(300, 17)}
    CBZW %500, %bb.1
  bb.3:
{moves(400, 90)}
    RET_ReallyLR
"""


def rect_of(app, place):
    return app.window.cfg.code_picture.locate(Selection(instruction=app.viewpoint.function.site(At.parse(place)).id))


def search(app, text):
    app.press("Ctrl+F").type(text).press("Return")
    app.window.cfg.canvas.setFocus()


def test_a_match_goes_to_the_middle_and_the_arrow_keys_scroll_only_at_the_edge(app):
    canvas = app.open_text(LONG, passes=("opt-phis",)).window.cfg.canvas
    for line in (70, 78):  # the second is in view already
        search(app, f"bb.0:{line}")
        rect = rect_of(app, f"bb.0:{line}")
        assert abs(canvas.to_widget(rect.x, rect.y + rect.height / 2).y() - canvas.height() / 2) <= 2
    origin = QPoint(canvas.origin)
    app.press("Down", "Down", "Shift+Right")
    assert app.viewpoint.site.at == At(0, 80) and canvas.origin == origin


def test_the_loop_of_a_match_is_in_view_and_readable(app):
    cfg = app.open_text(LONG, passes=("opt-phis",)).window.cfg
    search(app, "CBZW")
    for number in (1, 2):
        box = cfg.code_picture.boxes[app.viewpoint.function.by_number[number].id]
        assert contains(cfg.canvas.area, box.x, box.y)
        assert contains(cfg.canvas.area, box.x + box.width, box.y + box.height)
    assert cfg.canvas.magnification >= 0.7


def test_stepping_shows_the_first_change_unless_something_is_chosen(app):
    cfg = app.open_text(LONG, passes=("opt-phis",)).press("Home").window.cfg
    phi = Selection(instruction=app.viewpoint.function.site(At(1, 0)).id)

    def shows_phi():
        return contains(cfg.canvas.area, *cfg.code_picture.locate(phi)[:2])

    search(app, "bb.0:3")
    assert not shows_phi()
    app.press("Right")
    assert not shows_phi()
    app.press("Left", "Esc", "Right")
    assert app.viewpoint.index == 1 and shows_phi()


def test_assembly_opens_at_the_first_instruction(app, tmp_path):
    terms = " + ".join(f"x * {number}.5" for number in range(40))  # their constants come before the code
    (path := tmp_path / "f.c").write_text(f"double f(double x) {{ return {terms}; }}")
    page = app.open(path, clang=tool("clang-22"), target="x86-64").press("Alt+8").window.panel("Assembly").page
    shown = [page.rows.lines[index][0] for index, _, _ in page.in_view()]
    assert shown[0].startswith("f:") and "xmm" in shown[2]


def test_classes_stay_hidden_in_the_next_input(app):
    app.open_text(LONG, passes=()).press("F1").type("hide register classes").press("Return")
    app.window.activateWindow()
    app.open_text(LONG.replace("name: f", "name: g"), passes=())
    card = next(iter(app.window.cfg.code_picture.cards.values()))
    assert "".join(span.text for span in card.row(0).lines[0]) == "%0 = MOVi32imm 0"


def test_legends_headings_and_actions_explain_their_terms(app):
    legend = app.open_text(LONG, passes=()).window.cfg.legend
    tips = set()
    for x in range(0, legend.width(), 30):
        QApplication.sendEvent(legend, QHelpEvent(QEvent.Type.ToolTip, QPoint(x, 10), QPoint(x, 10)))
        tips.add(QToolTip.text())
    QToolTip.hideText()
    assert any("goes back to the start of a loop" in tip for tip in tips)
    totals = app.window.show_panel("Counts").totals.rows
    tip = totals.headerData(totals.titles.index("Identity"), Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)
    assert "same register on both sides" in tip
    assert "live at once" in app.window.commands.named("Pressure").toolTip()
