"""Where the graph is panned and zoomed to, as a workspace keeps it: measured from the nearest block."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QRectF, Qt

from mirviz.app.canvas import MOST_ZOOM
from mirviz.app.panels.cfg import READABLE, CfgPanel

if TYPE_CHECKING:
    from mirviz.sources.workspace.schema import Position

_LEAST_ZOOM = 1e-4


class Bookmark(QObject):
    def __init__(self, cfg: CfgPanel) -> None:
        super().__init__(cfg)
        self._cfg = cfg
        self._wanted: Position | None = None
        # A new graph is fitted when its layout arrives; the saved position must come after that.
        cfg.canvas.moved.connect(self._arrive, Qt.ConnectionType.QueuedConnection)

    def position(self) -> "Position | None":
        """None while the graph is as it would be when opened: fitted to the window, as far as it stays readable."""
        from mirviz.sources.workspace.schema import Position

        sheet, canvas = self._cfg.sheet, self._cfg.canvas
        if self._wanted or not sheet or (canvas.fitted is not None and canvas.scale >= READABLE):
            return self._wanted
        area = canvas.area
        x, y = area.x + area.width / 2, area.y + area.height / 2
        blocks = ((abs(box.x - x) + abs(box.y - y), node, box) for node, box in sheet.boxes.items() if node >= 0)
        _, node, box = min(blocks)
        return Position(canvas.scale, node, round(x - box.x, 2), round(y - box.y, 2))

    def go_to(self, position: "Position | None") -> None:
        self._wanted = position

    def _arrive(self) -> None:
        sheet, canvas, wanted = self._cfg.sheet, self._cfg.canvas, self._wanted
        if sheet and wanted:
            self._wanted = None
            if box := sheet.boxes.get(wanted.block):
                zoom = min(max(wanted.zoom, _LEAST_ZOOM), MOST_ZOOM)
                canvas.pin(box.x + wanted.right, box.y + wanted.down, QRectF(canvas.rect()).center(), zoom)
