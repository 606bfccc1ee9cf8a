"""Drive the window as a user does: by keys and clicks."""

import time

from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mirviz.app.widgets.panel import Panel
from mirviz.draw.shapes import CHAR, LINE
from mirviz.mir import At
from mirviz.project.opening import Request
from mirviz.sources import Input, Options
from mirviz.view.viewpoint import Selection
from tests.support.tools import tool


class Driver:
    def __init__(self, window):
        self.window, self.session = window, window.session

    @property
    def viewpoint(self):
        return self.session.viewpoint

    @property
    def error(self):
        """The banner's text, if it is up."""
        return self.window.banner.message.text() if self.window.banner.isVisible() else None

    def open_panels(self):
        return {title for title, dock in self.window.dock_area.docks.items() if dock.isVisible()}

    def open(self, path, function=None, step=None, **options):
        if str(path).endswith(".c"):
            tool("clang-22")  # skips the test where there is none
        self.session.open(Request(Input(str(path)), Options(**options), function, step))
        return self.settle()

    def open_text(self, text, name="test.mir", **options):
        self.session.open(Request(Input(name, text.encode()), Options(**options)))
        return self.settle()

    def wait_until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the window never got there"
            QApplication.processEvents()
            time.sleep(0.003)

    def settle(self):
        """Wait for background work, and for the panels that follow the graph."""
        for _ in range(2):
            self.wait_until(lambda: self.session.jobs.is_idle)
            QTest.qWait(20)
            self.wait_until(lambda: not any(panel.is_behind for panel in self.window.findChildren(Panel)))
        return self

    def _focus(self):
        popup = QApplication.activePopupWidget()
        return (popup and popup.focusWidget()) or QApplication.focusWidget() or self.window

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(self._focus(), QKeySequence(key))
        return self.settle()

    def type(self, text):
        QTest.keyClicks(self._focus(), text)
        return self.settle()

    def point_of(self, at, operand=None):
        """Where on the canvas an instruction such as `bb.1:0` is, or one of its operands, after scrolling to it."""
        canvas, code_picture = self.window.cfg.canvas, self.window.cfg.code_picture
        self.wait_until(lambda: canvas.picture is code_picture)  # and no frame of an animation
        function = self.viewpoint.function
        site = function.site(At.parse(at))
        rect = code_picture.locate(Selection(instruction=site.id))
        canvas.reveal(rect, 0.6)
        card = code_picture.cards[function.by_number[site.at.block].id]
        for number, line in enumerate(card.row(card.row_of(site.id)).lines):
            x = rect.x + card.indent
            for span in line:
                if span.operand == operand:
                    return canvas.to_widget(x + CHAR / 2, rect.y + (number + 0.5) * LINE)
                x += len(span.text) * CHAR
        raise AssertionError(f"operand {operand} of {at} is not shown")

    def click(self, at, operand=None):
        return self.click_point(self.window.cfg.canvas, self.point_of(at, operand))

    def click_point(self, widget, point=None):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point or widget.rect().center())
        return self.settle()

    def click_row(self, view, row):
        index = view.model().index(row, 0)
        view.scrollTo(index)
        return self.click_point(view.viewport(), view.visualRect(index).center())

    def drag(self, widget, start, right, down, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.mousePress(widget, Qt.MouseButton.LeftButton, modifier, start)
        for share in (0.5, 1):
            QTest.mouseMove(widget, start + QPoint(round(right * share), round(down * share)))
            QApplication.processEvents()
        QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, modifier, start + QPoint(right, down))
        return self.settle()

    def follow(self, text):
        """Click the inspector's link with that text."""
        inspector = self.window.show_panel("Inspector")
        self.settle()
        inspector.page.anchorClicked.emit(QUrl(str([link.text for link in inspector.links].index(text))))
        return self.settle()

    def inspector_text(self):
        panel = self.window.show_panel("Inspector")
        self.settle()
        return panel.page.toPlainText()
