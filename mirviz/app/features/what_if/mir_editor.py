"""A box for typing MIR, with line numbers, colours, and a mark on the line that is at fault."""

import re

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import (
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from mirviz.app.session import Session
from mirviz.draw.painter import code_font, colour_of

_TOKEN = re.compile(
    r"(?P<faint>;.*|(?:^|\s)#.*)|(?P<loop>%?\bbb\.\d+|\b(?:if|goto|return)\b)|(?P<virtual>%[\w.]+)"
    r"|(?P<physical>\$\w+|\br\d+\b)"
)
#: Colouring is done in Python, a line at a time.
_MOST_COLOURED = 1500
_MARGIN = 42


class _Colours(QSyntaxHighlighter):
    def __init__(self, text: "MirEditor") -> None:
        super().__init__(text)
        self._session = text.session

    def highlightBlock(self, text: str) -> None:
        for token in _TOKEN.finditer(text[:400]):
            self.setFormat(token.start(), len(token[0]), colour_of(self._session.theme, token.lastgroup or "ink"))


class _Margin(QWidget):
    def __init__(self, text: "MirEditor") -> None:
        super().__init__(text)
        self._text = text

    def paintEvent(self, event: QPaintEvent) -> None:
        text, theme = self._text, self._text.session.theme
        with QPainter(self) as painter:
            block = text.firstVisibleBlock()
            while block.isValid():
                box = text.blockBoundingGeometry(block).translated(text.contentOffset()).toRect()
                if box.top() > self.height():
                    break
                number = block.blockNumber() + 1
                painter.setPen(colour_of(theme, "problem" if number == text.faulty_line else "faint"))
                place = QRect(0, box.top(), _MARGIN - 6, box.height())
                painter.drawText(place, Qt.AlignmentFlag.AlignRight, "✕" * (number == text.faulty_line) + str(number))
                block = block.next()


class MirEditor(QPlainTextEdit):
    def __init__(self, session: Session) -> None:
        super().__init__(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap, tabChangesFocus=True)
        self.session, self._theme = session, session.theme
        self.faulty_line: int | None = None
        self.setFont(code_font())
        self._colours, self._margin = _Colours(self), _Margin(self)
        self.setViewportMargins(_MARGIN, 0, 0, 0)
        self.updateRequest.connect(lambda *_: self._margin.update())

    def load(self, text: str) -> None:
        self._colours.setDocument(self.document() if text.count("\n") <= _MOST_COLOURED else None)
        self.setPlainText(text)
        self.mark(None)

    def follow_theme(self) -> None:
        if self._theme is not self.session.theme:
            self._theme = self.session.theme
            self._colours.rehighlight()

    def go_to(self, line: int) -> None:
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(line - 1)))
        self.verticalScrollBar().setValue(line - 3)

    def mark(self, line: int | None, column: int | None = None) -> None:
        """Tint the faulty line, and underline it from the column on."""
        block = self.document().findBlockByNumber((line or 0) - 1)
        self.faulty_line, marks = line if block.isValid() else None, []
        if block.isValid():
            row, rest = QTextCharFormat(), QTextCharFormat()
            row.setBackground(colour_of(self.session.theme, "problem/14"))
            row.setProperty(QTextFormat.Property.FullWidthSelection, True)
            rest.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            rest.setUnderlineColor(colour_of(self.session.theme, "problem"))
            span, text = QTextCursor(block), block.text()
            start = column - 1 if column else len(text) - len(text.lstrip())
            span.setPosition(block.position() + max(0, min(start, len(text) - 1)))
            span.movePosition(QTextCursor.MoveOperation.EndOfBlock, QTextCursor.MoveMode.KeepAnchor)
            for cursor, look in ((QTextCursor(block), row), (span, rest)):
                marks.append(mark := QTextEdit.ExtraSelection())
                mark.cursor, mark.format = cursor, look
        self.setExtraSelections(marks)
        self._margin.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._margin.setGeometry(0, self.viewport().y(), _MARGIN, self.viewport().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keep the indentation on a new line, since a .mir file needs it."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            line = self.textCursor().block().text()[: self.textCursor().positionInBlock()]
            self.insertPlainText("\n" + line[: len(line) - len(line.lstrip())] + "  " * line.endswith(":"))
            self.ensureCursorVisible()
        else:
            super().keyPressEvent(event)
