"""The line under a picture that explains its colours and marks."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from mirviz.app.session import Session
from mirviz.app.widgets.style import plain_tip, scaled, text_scale
from mirviz.app.widgets.terms import explain_terms
from mirviz.draw.legend import legend_picture
from mirviz.draw.painter import colour_of, paint
from mirviz.draw.picture import Drawing, LegendKey

_LINE, _MARGIN, _BUTTON = 19, 10, 44


class LegendStrip(QWidget):
    """The legend under a picture, on one line. If the keys need more, a click unfolds them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.keys: tuple[LegendKey, ...] = ()
        self.is_wanted, self.is_unfolded = True, False
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_keys(self, keys: tuple[LegendKey, ...]) -> None:
        self.keys = keys
        self.updateGeometry()
        self.update()

    def _picture(self) -> Drawing:
        room = self.width() / text_scale() - _MARGIN
        whole = legend_picture(self.keys, room)
        return whole if whole.height <= _LINE else legend_picture(self.keys, room - _BUTTON)

    def sizeHint(self) -> QSize:
        return QSize(0, scaled(max(self._picture().height * self.is_unfolded, _LINE) + 4))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.updateGeometry()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            hit = self._picture().hit(event.x() / text_scale() - _MARGIN, event.y() / text_scale() - 2)
            QToolTip.showText(event.globalPos(), plain_tip(explain_terms(hit.subject.meaning)) if hit else "", self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.is_unfolded = not self.is_unfolded
        self.show_keys(self.keys)

    def paintEvent(self, event: QPaintEvent) -> None:
        picture, theme = self._picture(), self._session.theme
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour_of(theme, "card"))
            painter.fillRect(0, 0, self.width(), 1, colour_of(theme, "border/40"))
            if picture.height > _LINE:
                painter.setPen(colour_of(theme, "chosen"))
                corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                text = "less" if self.is_unfolded else "more"
                painter.drawText(0, 0, self.width() - 8, scaled(_LINE + 4), corner, text)
            painter.scale(text_scale(), text_scale())
            painter.translate(_MARGIN, 2)
            painter.setClipRect(0, 0, self.width(), round(picture.height) if self.is_unfolded else _LINE)
            paint(painter, picture.all_shapes(), theme)
