"""The register file beside the graph, following the cursor: compact, or whole."""

from PySide6.QtCore import QPoint
from PySide6.QtGui import QResizeEvent

from mirviz.app.session import Session
from mirviz.app.widgets.panel import PicturePanel
from mirviz.app.widgets.style import text_scale
from mirviz.draw.bare_names import bare_drawing
from mirviz.draw.picture import Picture, message
from mirviz.draw.registers.compact import NARROWEST, compact_picture
from mirviz.draw.registers.contents import register_file_contents
from mirviz.draw.registers.full import full_picture
from mirviz.draw.views.registers import NO_BODY
from mirviz.view.viewpoint import Selection, Viewpoint

_SMALLEST = 0.75  # the scale below which the whole file is arranged in fewer columns


class RegistersPanel(PicturePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.is_whole = False
        self._drawn_width = 0.0
        self._room: float = NARROWEST
        self.legend.is_wanted = False
        self.legend.hide()
        session.completed.connect(self.invalidate)

    def show_whole(self, whole: bool) -> None:
        self.is_whole, self._placed = whole, False
        self.legend.is_wanted = whole
        self.legend.setVisible(whole)
        self.invalidate()

    def picture(self, viewpoint: Viewpoint) -> Picture:
        if not viewpoint.function.blocks:
            return message("The graph shows the registers." if viewpoint.function.is_bare_graph else NO_BODY)
        draw, room = (full_picture, self._room / _SMALLEST) if self.is_whole else (compact_picture, self._room)
        return bare_drawing(draw(register_file_contents(viewpoint), viewpoint, room), viewpoint.function)

    def show_picture(self, viewpoint: Viewpoint, picture: Picture) -> None:
        canvas = self.canvas
        self._placed &= picture.width == self._drawn_width
        self._drawn_width = picture.width
        canvas.show_picture(picture, self.session.theme)
        self.legend.show_keys(tuple(picture.legend))
        if not self._placed or picture.height * canvas.scale <= canvas.height():
            canvas.pin(0, 0, QPoint(0, 0), min(canvas.actual_scale, self.width() / picture.width))
            self._placed = True
        if busy := picture.locate(viewpoint.selection):
            # As near the top as shows the rows that matter, so that the heading stays in view when it can.
            below = (busy.y + busy.height) * canvas.scale - canvas.height()
            canvas.move_to(QPoint(canvas.origin.x(), -round(max(0, min(below, busy.y * canvas.scale)))))

    def choose(self, subject: object) -> None:
        if isinstance(subject, Selection):
            self.session.select(subject)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._placed, self._room = False, max(self.width() / text_scale(), NARROWEST)
        self.invalidate()
