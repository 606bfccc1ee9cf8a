"""The samples: a list to choose from, and a line over the graph on what to watch in the one that is open."""

from dataclasses import dataclass
from functools import cache

import yaml
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QListWidget, QListWidgetItem

from mirviz.app.opening import Request
from mirviz.app.style import plain_label, plain_tip
from mirviz.app.window import Window
from mirviz.files import SAMPLES
from mirviz.sources import Input, Options

#: The lists of samples, each under its heading.
_SHELVES = {"index.yaml": "Built-in passes", "pipelines.yaml": "LLVM's pipeline"}


@dataclass(frozen=True)
class Sample:
    shelf: str
    file: str
    title: str
    watch: str
    passes: str | None = None

    @property
    def request(self) -> Request:
        passes = None if self.passes is None else tuple(self.passes.split(","))
        return Request(Input(str(SAMPLES / self.file)), Options(passes))


@cache
def samples() -> list[Sample]:
    return [
        Sample(shelf, **entry)
        for name, shelf in _SHELVES.items()
        for entry in yaml.load((SAMPLES / name).read_bytes(), yaml.CBaseLoader)
    ]


class Gallery(QListWidget):
    def __init__(self, window: Window) -> None:
        super().__init__(wordWrap=True, horizontalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet("QListWidget::item { padding: 3px 6px; }")
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self._session = window.session
        self._rows: dict[int, Sample] = {}
        for before, sample in zip([None, *samples()], samples(), strict=False):
            if before is None or before.shelf != sample.shelf:
                heading = QListWidgetItem(sample.shelf, self)
                heading.setFlags(Qt.ItemFlag.NoItemFlags)
            self._rows[self.count()] = sample
            QListWidgetItem(sample.title, self).setToolTip(plain_tip(sample.watch))
        self.itemClicked.connect(self._open)
        self.itemActivated.connect(self._open)
        self._session.opened.connect(self._mark)
        self._mark()

    def _open(self, item: QListWidgetItem) -> None:
        if sample := self._rows.get(self.row(item)):
            self._session.open(sample.request)

    def _mark(self) -> None:
        current = _open_sample(self._session.request)
        self.setCurrentRow(next((row for row, sample in self._rows.items() if sample is current), -1))


def _open_sample(request: Request | None) -> Sample | None:
    if request is None or not request.input.name.startswith(str(SAMPLES)):
        return None
    same_file = [sample for sample in samples() if sample.request.input == request.input]
    return next((sample for sample in same_file if sample.request.options.passes == request.options.passes), None)


def open_gallery(window: Window) -> None:
    window.show_panel("Samples")
    window.session.open(samples()[0].request)


def install(window: Window) -> None:
    hint, text = QFrame(visible=False), plain_label(wrap=True)
    hint.setProperty("role", "hint")
    box = QHBoxLayout(hint)
    box.setContentsMargins(12, 6, 12, 6)
    box.addWidget(text)
    window.centre.insertWidget(1, hint)

    def show_hint() -> None:
        sample = _open_sample(window.session.request)
        text.setText(sample.watch if sample else "")
        hint.setVisible(sample is not None)
        if window.session.request and not window.session.request.input.name.startswith(str(SAMPLES)):
            window.set_panel_shown("Samples", False)

    window.session.opened.connect(show_hint)
    window.add_panel("Samples", "left-low", lambda: Gallery(window), "F2", shown=False)
