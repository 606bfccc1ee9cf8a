"""Save and restore where the graph is panned and zoomed to, measured from the nearest block."""

from PySide6.QtCore import QObject, QRectF, Qt

from mirviz.app.shell.cfg_panel import CfgPanel
from mirviz.app.shell.cfg_scrolling import READABLE
from mirviz.app.widgets.canvas import MOST_ZOOM
from mirviz.project.workspace.schema import SavedPosition

_LEAST_ZOOM = 1e-4


class ViewportPosition(QObject):
    def __init__(self, cfg: CfgPanel) -> None:
        super().__init__(cfg)
        self._cfg = cfg
        self._wanted: SavedPosition | None = None
        # A new graph is fitted when its layout arrives; the saved position must come after that.
        cfg.canvas.moved.connect(self._arrive, Qt.ConnectionType.QueuedConnection)

    def position(self) -> SavedPosition | None:
        """Return the position, or None while the graph is fitted to the window at a readable size."""
        picture, canvas = self._cfg.code_picture, self._cfg.canvas
        if self._wanted or not picture or (canvas.fitted is not None and canvas.magnification >= READABLE):
            return self._wanted
        area = canvas.area
        x, y = area.x + area.width / 2, area.y + area.height / 2
        blocks = ((abs(box.x - x) + abs(box.y - y), node, box) for node, box in picture.boxes.items() if node >= 0)
        _, node, box = min(blocks)
        return SavedPosition(canvas.scale, node, round(x - box.x, 2), round(y - box.y, 2))

    def go_to(self, position: SavedPosition | None) -> None:
        self._wanted = position

    def _arrive(self) -> None:
        picture, canvas, wanted = self._cfg.code_picture, self._cfg.canvas, self._wanted
        if picture and wanted:
            self._wanted = None
            if box := picture.boxes.get(wanted.block):
                zoom = min(max(wanted.zoom, _LEAST_ZOOM), MOST_ZOOM)
                canvas.pin(box.x + wanted.right, box.y + wanted.down, QRectF(canvas.rect()).center(), zoom)
