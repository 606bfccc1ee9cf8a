"""The dependence graph of the chosen scheduling region, with a list of the step's regions."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout

from mirviz.app.background.layout_jobs import LayoutJobs, LayoutPendingError
from mirviz.app.features.allocator.greedy_loader import USE_EMBEDDED
from mirviz.app.features.llvm_output.reason_loader import ReasonLoader
from mirviz.app.shell.window import Window
from mirviz.app.widgets.panel import PicturePanel
from mirviz.app.widgets.style import plain_label, tool_button
from mirviz.app.widgets.text_panel import set_choices
from mirviz.draw.picture import Picture, message
from mirviz.draw.views.schedule import schedule_picture
from mirviz.mir import Function
from mirviz.project.pass_reasons import is_scheduler
from mirviz.timeline.schedule import Region
from mirviz.view.chosen_region import chosen_region
from mirviz.view.viewpoint import Selection, Viewpoint


class SchedulePanel(PicturePanel):
    view = "schedule"
    least_scale = 0.7

    def __init__(self, window: Window, loader: ReasonLoader) -> None:
        super().__init__(session := window.session)
        self._loader = loader
        self._region: Region | None = None
        self._layouts = LayoutJobs(session.jobs, "schedule layout")
        self.regions = QComboBox(maxVisibleItems=24, sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.regions.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.regions.activated.connect(self._choose_region)
        self.go = tool_button("Go to the scheduler", self._go_to_scheduler)
        self.offer = tool_button(USE_EMBEDDED, loader.use_embedded)
        self.about = plain_label(role="muted")
        frame = QFrame()
        frame.setProperty("role", "bar")
        bar = QHBoxLayout(frame)
        bar.setContentsMargins(10, 1, 6, 2)
        for widget in (self.regions, self.go, self.offer, self.about):
            bar.addWidget(widget, int(widget is self.about))
        self.box.insertWidget(0, frame)
        session.opened.connect(self._layouts.clear)
        for signal in (self._layouts.arrived, session.completed):
            signal.connect(self.invalidate)

    def refresh(self, viewpoint: Viewpoint) -> None:
        step, chosen = viewpoint.step, chosen_region(viewpoint)
        self._loader.start()
        titles = [_title(region, step.function) for region in step.regions]
        set_choices(self.regions, titles, next((row for row, each in enumerate(step.regions) if each is chosen), -1))
        self.regions.setVisible(bool(titles))
        self.go.setVisible(not is_scheduler(step) and any(map(is_scheduler, viewpoint.steps)))
        self.offer.setVisible(is_scheduler(step) and self._loader.offers_embedded(viewpoint.index))
        self.about.setText(f"  From {step.reasons_from}. Latencies are in cycles." if titles else "")
        super().refresh(viewpoint)

    def picture(self, viewpoint: Viewpoint) -> Picture:
        if is_scheduler(viewpoint.step) and not viewpoint.step.reasons_from:
            error = self._loader.errors.get(viewpoint.index)
            return message(f"{error.message}." if error else "Asking LLVM…")
        try:
            return schedule_picture(viewpoint, self._layouts.compute)
        except LayoutPendingError:
            return message("Laying out…")

    def show_picture(self, viewpoint: Viewpoint, picture: Picture) -> None:
        """With nothing of the region chosen, a new graph that does not fit is shown where its critical path starts."""
        super().show_picture(viewpoint, picture)
        region = chosen_region(viewpoint)
        if (
            region
            and region is not self._region
            and not picture.locate(Selection(None, viewpoint.selection.instruction))
        ):
            first = region.critical_path[0].source if region.critical_path else region.order[0]
            if start := picture.locate(Selection(None, region.nodes[first].instruction)):
                self.canvas.reveal(start)
                self._region = region

    def _choose_region(self, row: int) -> None:
        if viewpoint := self.session.viewpoint:
            region = viewpoint.step.regions[row]
            self.session.select(Selection(region.block, region.nodes[region.order[0]].instruction), reveal=True)

    def _go_to_scheduler(self) -> None:
        if viewpoint := self.session.viewpoint:
            indexes = [index for index, step in enumerate(viewpoint.steps) if is_scheduler(step)]
            self.session.go_to(min(indexes, key=lambda index: abs(index - viewpoint.index)))


def _title(region: Region, function: Function) -> str:
    first = function.find(region.nodes[region.order[0]].instruction)
    return f"{first and first.at}: {len(region.nodes)} instructions{', reordered' * region.is_reordered}"
