"""The chart of live ranges. Its names, blocks and pressure stay in view while the bars scroll under them."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent

from mirviz.app.session import Session
from mirviz.app.widgets.canvas import Canvas
from mirviz.app.widgets.legend_strip import LegendStrip
from mirviz.app.widgets.panel import Panel
from mirviz.draw.annotated import AnnotatedPicture
from mirviz.draw.painter import paint
from mirviz.draw.picture import Hit, Picture
from mirviz.draw.ranges.chart import LiveRangeChart
from mirviz.draw.shapes import Box, shifted
from mirviz.draw.views import picture_of
from mirviz.view.viewpoint import Selection, Viewpoint

_FEW_LINES, _ENLARGED = 30, 1.4


def _chart_for(viewpoint: Viewpoint, room: tuple[float, float]) -> tuple[Picture, float]:
    """Draw the chart for a panel's width. Return it with its zoom: that of a short function is enlarged if it fits."""
    if sum(len(block.ids) for block in viewpoint.function.blocks) <= _FEW_LINES:
        picture = picture_of("live-ranges", replace(viewpoint, max_width=room[0] / _ENLARGED))
        if picture.width * _ENLARGED <= room[0] + 1 and picture.height * _ENLARGED <= room[1]:
            return picture, _ENLARGED
    return picture_of("live-ranges", replace(viewpoint, max_width=room[0])), 1.0


class ChartCanvas(Canvas):
    @property
    def chart(self) -> LiveRangeChart | None:
        picture = self.picture.base if isinstance(self.picture, AnnotatedPicture) else self.picture
        return picture if isinstance(picture, LiveRangeChart) else None

    def move_to(self, origin: QPoint) -> None:
        """Scroll, but not past the chart's edges."""
        right = min(self.width() - round(self.picture.width * self.scale), 0)
        bottom = min(self.height() - round(self.picture.height * self.scale), 0)
        super().move_to(QPoint(max(right, min(origin.x(), 0)), max(bottom, min(origin.y(), 0))))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if (chart := self.chart) and not self.origin.isNull():
            with QPainter(self) as painter:
                painter.translate(self.origin)
                painter.scale(self.scale, self.scale)
                paint(painter, chart.frame(self.area, self.area), self.theme, self.scale)
                if isinstance(self.picture, AnnotatedPicture):  # the notes under the chart stay in view too
                    below = Box(self.area.x, chart.height, self.area.width, self.picture.height, "page")
                    notes = (shifted(shape, self.area.x, 0) for shape in self.picture.notes)
                    paint(painter, (below, *notes), self.theme, self.scale)

    def hit_at(self, point: QPoint) -> Hit | None:
        chart, (x, y), area = self.chart, self.point_at(point), self.area
        if not chart or y >= chart.height:
            return None
        y -= area.y if y - area.y < chart.top else 0
        return chart.hit_name(area.x, y) if x - area.x < chart.left else chart.hit(x, y)


class LiveRangesPanel(Panel):
    needs_machine_code = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.canvas, self.legend = ChartCanvas(), LegendStrip(session)
        self._zoom = 1.0
        self.box.addWidget(self.canvas, 1)
        self.box.addWidget(self.legend)
        self.canvas.clicked.connect(self._choose)
        session.completed.connect(self.invalidate)
        session.opened.connect(lambda: None if session.is_rerun else self.canvas.move_to(QPoint(0, 0)))

    def refresh(self, viewpoint: Viewpoint) -> None:
        draw = partial(_chart_for, viewpoint, self.canvas.room)
        self.background.run(viewpoint.function, draw, partial(self._show, viewpoint))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.invalidate()

    def _show(self, viewpoint: Viewpoint, drawn: tuple[Picture, float]) -> None:
        canvas, (picture, zoom) = self.canvas, drawn
        if zoom != self._zoom:
            self._zoom, canvas.scale = zoom, zoom * canvas.actual_scale
        canvas.show_picture(picture, self.session.theme)
        self.legend.show_keys(tuple(picture.legend))
        origin, area = QPoint(canvas.origin), canvas.area
        if (chart := canvas.chart) and (rect := chart.locate(viewpoint.selection)):
            if not area.x + chart.left <= rect.x <= area.x + area.width - rect.width:
                origin.setX(round((canvas.width() + chart.left * canvas.scale) / 2 - rect.x * canvas.scale))
            if rect.height and not area.y + chart.top <= rect.y <= area.y + area.height - rect.height:
                origin.setY(round((canvas.height() + chart.top * canvas.scale) / 2 - rect.y * canvas.scale))
        canvas.move_to(origin)

    def _choose(self, subject: object) -> None:
        if isinstance(subject, Selection):
            self.session.select(subject, reveal=True)
