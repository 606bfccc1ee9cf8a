"""Notes, highlights and arrows made by clicks and keys in a view that is not the code."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from mirviz.draw.shapes import Path, Text
from mirviz.files import SAMPLES
from mirviz.view.viewpoint import Selection


@pytest.mark.parametrize(
    ("title", "one", "other"), [("Interference", "%2", "%1"), ("Live ranges", "%2", "%1"), ("PHI web", "%3", "%2")]
)
def test_a_value_is_annotated_where_it_is_clicked(app, title, one, other):
    canvas = app.open(SAMPLES / "phi-web.aarch64.mir").window.show_panel(title).canvas
    plain = app.settle() and canvas.picture

    def click(value):
        x, y, width, height = plain.places(Selection(value=value))[-1]
        canvas.reveal(plain.places(Selection(value=value))[-1])
        point = QPoint(round((x + width / 2) * canvas.scale), round((y + height / 2) * canvas.scale))
        app.click_point(canvas, canvas.origin + point)

    def shapes(kind):
        return [shape for shape in canvas.picture.all_shapes() if isinstance(shape, kind)]

    click(one)
    app.press("H", "A", "N")
    field = QApplication.activeModalWidget().findChild(QLineEdit)
    QTest.keyClicks(field, "look here")
    QTest.keyClick(field, Qt.Key.Key_Return)
    app.window.activateWindow()
    click(other)
    app.press("A")
    assert "look here" in [line.spans[0].text for line in shapes(Text)]
    assert any(path.stroke == "note" for path in shapes(Path))
    click(one)
    app.press("Del")
    assert app.viewpoint.markup.annotations == ()
    assert (canvas.picture.width, canvas.picture.height) == (plain.width, plain.height)
