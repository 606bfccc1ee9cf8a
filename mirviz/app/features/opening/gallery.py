"""The samples: a list to choose from, and a line over the graph on what to watch in the one that is open."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import yaml
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import notice_strip, plain_label, plain_tip
from mirviz.files import SAMPLES
from mirviz.passes import Settings
from mirviz.project.opening import Request
from mirviz.sources import Input, Options

#: The lists of samples, each under its heading.
_GROUPS = {"index.yaml": "Built-in passes", "pipelines.yaml": "LLVM's pipeline", "failures.yaml": "Broken compiles"}
_TARGETS = ("AArch64", "x86")
#: A title that ends so is one of a pair, of which the gallery lists the one for the chosen target.
_FOR_TARGET = re.compile(rf"(.*) \(({'|'.join(_TARGETS)})\)")


@dataclass(frozen=True)
class Sample:
    group: str
    file: str
    title: str
    watch: str
    passes: str | None = None
    registers: str | None = None

    @property
    def request(self) -> Request:
        passes = None if self.passes is None else tuple(self.passes.split(","))
        settings = Settings(int(self.registers) if self.registers else None)
        return Request(Input(str(SAMPLES / self.file)), Options(passes, settings=settings))


@cache
def samples() -> list[Sample]:
    return [
        Sample(group, **entry)
        for name, group in _GROUPS.items()
        for entry in yaml.load((SAMPLES / name).read_bytes(), yaml.CBaseLoader)
    ]


class Gallery(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._session = window, window.session
        self.list = QListWidget()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setStyleSheet("QListWidget::item { padding: 3px 6px; }")
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.target = QComboBox()
        self.target.addItems(_TARGETS)
        box = QVBoxLayout(self)
        box.setContentsMargins(0, 0, 0, 0)
        box.addWidget(self.list)
        box.addWidget(self.target)
        self._rows: dict[int, tuple[str, Callable[[], None]]] = {}
        self.list.itemClicked.connect(self._open)
        self.list.itemActivated.connect(self._open)
        self.target.activated.connect(self._change_target)
        self._session.opened.connect(self._mark)
        self._fill()

    def _fill(self) -> None:
        self.list.clear()
        self._rows = {}
        bold = QFont(self.font())
        bold.setBold(True)
        for group, items in sorted(
            self._window.gallery_groups.items(), key=lambda pair: pair[0] != _GROUPS["index.yaml"]
        ):
            heading = QListWidgetItem(group, self.list)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(bold)
            for title, tip, show in items():
                paired = _FOR_TARGET.fullmatch(title)
                if not paired or paired[2] == self.target.currentText():
                    self._rows[self.list.count()] = (title, show)
                    item = QListWidgetItem(paired[1] if paired else title, self.list)
                    item.setToolTip(plain_tip(f"{title}\n{tip}"))
        self._mark()

    def _change_target(self) -> None:
        row = self.list.currentRow()
        self._fill()
        if row in self._rows:
            self._rows[row][1]()

    def _open(self, item: QListWidgetItem) -> None:
        if row := self._rows.get(self.list.row(item)):
            row[1]()
            self._window.cfg.canvas.setFocus()

    def _mark(self) -> None:
        current = _open_sample(self._session.request)
        self.list.setCurrentRow(
            next((row for row, (title, _) in self._rows.items() if current and title == current.title), -1)
        )


def _open_sample(request: Request | None) -> Sample | None:
    if request is None or not request.input.name.startswith(str(SAMPLES)):
        return None
    wanted = (request.input, replace(request.options, flags=()))
    return next((sample for sample in samples() if (sample.request.input, sample.request.options) == wanted), None)


def open_gallery(window: Window) -> None:
    window.show_panel("Samples")
    window.session.open(samples()[0].request)


def install(window: Window) -> None:
    session = window.session
    text = plain_label(wrap=True)
    hint = notice_strip(text, "hint")
    hint.hide()
    hint.setObjectName("watch")
    window.centre.insertWidget(1, hint)

    def show_hint() -> None:
        sample = _open_sample(session.request)
        text.setText(sample.watch if sample else "")
        hint.setVisible(sample is not None)

    def group(heading: str) -> list[tuple[str, str, Callable[[], None]]]:
        return [(s.title, s.watch, partial(session.open, s.request)) for s in samples() if s.group == heading]

    window.gallery_groups |= {heading: partial(group, heading) for heading in _GROUPS.values()}
    session.opened.connect(show_hint)
    window.add_panel("Samples", "left-low", lambda: Gallery(window), "F2")
