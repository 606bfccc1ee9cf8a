"""Two graphs that pan and zoom together, and hold a block and its counterpart at the same place."""

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtGui import QSinglePointEvent

from mirviz.app.shell.cfg_panel import CfgPanel

_MOVES = (QEvent.Type.Wheel, QEvent.Type.MouseMove, QEvent.Type.NativeGesture)


class SyncedViewports(QObject):
    def __init__(self, parent: QObject, *panels: CfgPanel) -> None:
        super().__init__(parent)
        self._panels = panels
        self.is_on = True
        for panel in panels:
            panel.canvas.installEventFilter(self)

    def toggle(self) -> None:
        self.is_on = not self.is_on

    def align(self, side: int) -> None:
        """Scroll the other side so that the two selected blocks are level, unless its whole graph is in view."""
        leader, follower = self._panels[side], self._panels[1 - side]
        boxes = [
            panel.code_picture.boxes.get(now.block.id)
            if panel.code_picture and (now := panel.session.viewpoint) and now.block
            else None
            for panel in (leader, follower)
        ]
        if self.is_on and boxes[0] and boxes[1] and follower.canvas.fitted != 0:
            place = leader.canvas.to_widget(boxes[0].x, boxes[0].y)
            follower.canvas.pin(boxes[1].x, boxes[1].y, place, leader.canvas.scale)
            follower.keep_selection_in_view()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Repeat the user's pan or zoom on the other side. Between steps, each graph keeps its own place."""
        if not (self.is_on and event.type() in _MOVES and isinstance(event, QSinglePointEvent)):
            return False
        own, other = (panel.canvas for panel in self._panels[:: 1 if watched is self._panels[0].canvas else -1])
        origin, scale = QPoint(own.origin), own.scale
        own.event(event)
        if own.scale != scale:
            other.zoom(own.scale / scale, event.position().toPoint())
        elif own.origin != origin:
            other.move_to(other.origin + own.origin - origin)
        return True
