"""The samples: a list to choose from, and a line over the graph on what to watch in the one that is open."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import yaml
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QWidget

from mirviz.app.shell.window import GalleryItem, Window
from mirviz.app.widgets.controls import column_of
from mirviz.app.widgets.style import notice_strip, plain_label, plain_tip
from mirviz.files import SAMPLES
from mirviz.passes import Settings
from mirviz.project.opening import Request
from mirviz.sources import Input, Options

COURSE, BUILT_IN = "A course: from liveness to LLVM", "Built-in passes"
PIPELINE, BROKEN = "LLVM's pipeline", "Broken compiles"
#: The lists of samples, each under its heading.
_GROUPS = {"index.yaml": BUILT_IN, "pipelines.yaml": PIPELINE, "failures.yaml": BROKEN}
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


class SampleList(QListWidget):
    """Items under headings. A click opens one."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        self._items: dict[int, GalleryItem] = {}
        self.setProperty("role", "samples")
        self.setWordWrap(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.itemClicked.connect(self.open_item)
        self.itemActivated.connect(self.open_item)
        window.session.opened.connect(self._mark)

    def fill(self, groups: Mapping[str, list[GalleryItem]], target: str = _TARGETS[0]) -> None:
        self.clear()
        self._items = {}
        bold = QFont()
        bold.setBold(True)
        for group, items in groups.items():
            heading = QListWidgetItem(group, self)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(bold)
            for title, tip, show in items:
                paired = _FOR_TARGET.fullmatch(title)
                if not paired or paired[2] == target:
                    self._items[self.count()] = (title, tip, show)
                    QListWidgetItem(paired[1] if paired else title, self).setToolTip(plain_tip(f"{title}\n{tip}"))
        self._mark()

    def open_item(self, item: QListWidgetItem | None) -> None:
        if item and (found := self._items.get(self.row(item))):
            found[2]()
            self._window.cfg.canvas.setFocus()

    def _mark(self) -> None:
        current = _open_sample(self._window.session.request)
        rows = (row for row, (title, _, _) in self._items.items() if current and title == current.title)
        self.setCurrentRow(next(rows, -1))


class Gallery(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._groups = {name: items() for name, items in window.gallery_groups.items()}
        self.list, self.target = SampleList(window), QComboBox()
        self.target.addItems(_TARGETS)
        self.target.activated.connect(self._change_target)
        column_of(self, self.list, self.target)
        self.list.fill(self._groups)

    def _change_target(self) -> None:
        row = self.list.currentRow()
        self.list.fill(self._groups, self.target.currentText())
        self.list.open_item(self.list.item(row))


def _open_sample(request: Request | None) -> Sample | None:
    if request is None or not request.input.name.startswith(str(SAMPLES)):
        return None
    wanted = (request.input, replace(request.options, flags=()))
    return next((sample for sample in samples() if (sample.request.input, sample.request.options) == wanted), None)


def install(window: Window) -> None:
    session = window.session
    text = plain_label(wrap=True)
    hint = notice_strip(text, "hint")
    hint.hide()
    hint.setObjectName("watch")
    window.add_bar(hint)

    def show_hint() -> None:
        sample = _open_sample(session.request)
        text.setText(sample.watch if sample else "")
        hint.setVisible(sample is not None)

    def group(heading: str) -> list[GalleryItem]:
        return [(s.title, s.watch, partial(session.open, s.request)) for s in samples() if s.group == heading]

    window.gallery_groups |= {heading: partial(group, heading) for heading in _GROUPS.values()}
    session.opened.connect(show_hint)
    window.add_panel("Samples", "left-low", lambda: Gallery(window), "F2")
