"""The register file beside the graph, following the cursor: compact, or whole."""

import pickle
from functools import lru_cache

from PySide6.QtCore import QPoint
from PySide6.QtGui import QResizeEvent

from mirviz.app.panels.panel import PicturePanel
from mirviz.app.session import Session
from mirviz.draw.picture import Picture, message
from mirviz.draw.registers.compact import compact_picture
from mirviz.draw.registers.manual import manual_picture
from mirviz.draw.registers.rows import Code
from mirviz.draw.registers.scene import Scene, code_of, cursor_of, decision_scene, scene_at, scene_of_packed
from mirviz.draw.viewpoint import Selection, Viewpoint
from mirviz.draw.views.registers import NO_BODY
from mirviz.errors import MirvizError
from mirviz.mir import At, Function

_LANE = "registers"
_SMALLEST = 0.75  # the scale below which the whole file is arranged in fewer columns
#: With more instructions than this, a function's first analysis would hold up the window.
_QUICK = 5000
_packed = lru_cache(maxsize=2)(pickle.dumps)


def is_quick(function: Function) -> bool:
    return sum(len(block.ids) for block in function.blocks) <= _QUICK


class RegistersPanel(PicturePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.is_whole = False
        self.scene: Scene | None = None
        self._answered: tuple[tuple[Code, At | None], Scene] | None = None
        self.legend.hide()
        session.completed.connect(self.invalidate)

    def show_whole(self, whole: bool) -> None:
        self.is_whole, self._placed = whole, False
        self.legend.setVisible(whole)
        self.invalidate()

    def picture(self, viewpoint: Viewpoint) -> Picture:
        self.scene = self._scene(viewpoint) if viewpoint.function.blocks else None
        if self.scene is None:
            return message("Working it out…" if viewpoint.function.blocks else NO_BODY)
        if self.is_whole:
            return manual_picture(self.scene, viewpoint, self.width() / _SMALLEST)
        return compact_picture(self.scene, viewpoint, max(self.width(), 240))

    def refresh(self, viewpoint: Viewpoint) -> None:
        canvas, picture = self.canvas, self.picture(viewpoint)
        canvas.show_picture(picture, self.session.theme)
        self.legend.show_keys(tuple(picture.legend))
        if not self._placed or picture.height * canvas.scale <= canvas.height():
            canvas.pin(0, 0, QPoint(0, 0), min(1, self.width() / picture.width))
            self._placed = self.scene is not None
        if busy := picture.locate(viewpoint.selection):
            # As near the top as shows the rows that matter, so that the heading stays in view when it can.
            below = (busy.y + busy.height) * canvas.scale - canvas.height()
            canvas.move_to(QPoint(canvas.origin.x(), -round(max(0, min(below, busy.y * canvas.scale)))))

    def choose(self, subject: object) -> None:
        if isinstance(subject, Selection):
            self.session.select(subject)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._placed = False
        self.invalidate()

    def _scene(self, viewpoint: Viewpoint) -> Scene | None:
        """While a worker is at it, the last scene of the same code stands in, if there is one."""
        if scene := decision_scene(viewpoint):
            return scene
        question = code_of(viewpoint), cursor_of(viewpoint)
        if self._answered and self._answered[0] == question:
            return self._answered[1]
        if is_quick(viewpoint.function):
            self._answered = question, scene_at(*question)
            return self._answered[1]

        def answered(scene: Scene) -> None:
            self._answered = question, scene

        def ended(error: MirvizError | None) -> None:
            self.session.failed.emit(error) if error else self.invalidate()

        # To cancel a job would end its process, and the analyses in it; the next question waits instead.
        if not self.session.jobs.is_running(_LANE):
            arguments = _packed(question[0]), question[1]
            self.session.jobs.run(_LANE, "", scene_of_packed, *arguments, on_result=answered, on_end=ended)
        return self._answered[1] if self._answered and self._answered[0][0] == question[0] else None
