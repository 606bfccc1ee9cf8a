"""The pass list: grouped by phase, each pass with what it is for and what it did to the counts."""

from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mirviz.app.session import Session
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.style import plain_tip
from mirviz.app.widgets.terms import explain_terms
from mirviz.draw.painter import colour_of
from mirviz.sources.pass_descriptions import descriptions
from mirviz.timeline.event_order import is_about_debug_line
from mirviz.timeline.ir_steps import ir_step_count
from mirviz.timeline.sizes import growth
from mirviz.timeline.step import EventKind, Step
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import counted

_Align = Qt.AlignmentFlag
_WHOLE_STEP = {EventKind.ALLOCATED: "assigned", EventKind.DISCARDED: "discarded"}


class PassListRow(NamedTuple):
    """A pass, or with no `step` the heading of a phase."""

    name: str
    step: int | None = None
    purpose: str = ""
    effect: str = ""
    #: The colour of its dot, which is hollow if the pass did nothing.
    colour: str = "faint"


class PassList(Panel):
    immediate = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.lines: list[PassListRow] = []
        self.list = QListWidget()
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setItemDelegate(_Delegate(self))
        self.list.currentRowChanged.connect(self._go_to)
        self.show_all = QCheckBox()
        self.show_all.setStyleSheet("margin: 4px 8px")
        self.show_all.setToolTip(explain_terms("idle"))
        self.show_all.clicked.connect(session.list_all_steps)
        self.box.addWidget(self.list)
        self.box.addWidget(self.show_all)
        self._listed: tuple[object, ...] = ()
        session.steps_changed.connect(self.invalidate)

    def refresh(self, viewpoint: Viewpoint) -> None:
        listed = self.session.listed_steps()
        with QSignalBlocker(self.list):
            if self._listed != (viewpoint.steps, listed, self._ending):
                self._listed = (viewpoint.steps, listed, self._ending)
                self._fill(viewpoint.steps, listed)
            row = next(row for row, line in enumerate(self.lines) if line.step == viewpoint.index)
            if row != self.list.currentRow():
                self.list.setCurrentRow(row)
        self.list.viewport().update()
        hidden = len(viewpoint.steps) - len(listed)
        self.show_all.setText(f"Show {hidden} idle passes" if hidden else "Show idle passes")
        self.show_all.setChecked(self.session.lists_all_steps)
        self.show_all.setVisible(bool(hidden) or self.session.lists_all_steps)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.list.scrollTo(self.list.currentIndex())

    @property
    def _ending(self) -> str:
        if self.session.is_whole:
            return ""
        return "More to come…" if self.session.is_loading else "Cut short; F5 runs it again"

    def _fill(self, steps: tuple[Step, ...], listed: list[int]) -> None:
        described, phase = descriptions(steps), ""
        self.lines = []
        for index in listed:
            step, about = steps[index], described[index]
            if about.phase != phase and (about.phase or index):
                phase = about.phase
                self.lines.append(PassListRow(phase or "Built in"))
            is_start = index == 0 or step.function.is_ir != steps[index - 1].function.is_ir
            acted = is_start or any(event.kind is not EventKind.LEFT_ALONE for event in step.events)
            failed = step.problems or step.stopped or (step.events and step.events[0].kind is EventKind.DISCARDED)
            colour = "problem" if failed else "ink" if acted else "faint"
            self.lines.append(PassListRow(step.name, index, about.purpose, _effect(steps, index), colour))
        self.lines += [PassListRow(self._ending)] * bool(self._ending)
        while self.list.count() > len(self.lines):
            self.list.takeItem(len(self.lines))
        for row, line in enumerate(self.lines):
            item = self.list.item(row) or QListWidgetItem(self.list)
            item.setText(line.name)
            item.setToolTip(plain_tip("\n".join(filter(None, (line.name, line.purpose, _explained(line.effect))))))
            item.setFlags(
                Qt.ItemFlag.NoItemFlags
                if line.step is None
                else Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
            )
        self.list.doItemsLayout()

    def _go_to(self, row: int) -> None:
        if row >= 0 and (step := self.lines[row].step) is not None:
            self.session.go_to(step)


def _effect(steps: tuple[Step, ...], index: int) -> str:
    step = steps[index]
    if step.stopped or step.problems:
        return "stopped" if step.stopped else f"{len(step.problems)} wrong"
    if step.events and (kind := step.events[0].kind) in _WHOLE_STEP:
        return _WHOLE_STEP[kind]
    grown = zip(growth(step, steps[index - 1] if index else None), ("", " φ", " copy"), strict=True)
    text = "  ".join(f"{count:+}{unit}".replace("-", "−") for count, unit in grown if count)
    if step.decisions and not (step.changed or step.events):
        return counted(len(step.decisions), "decision")
    if text or not step.events:
        return text or ("flags only" if step.changed and index not in (0, ir_step_count(steps)) else "")
    if all(is_about_debug_line(event, steps, index) for event in step.events):
        return "debug only"
    acted = sum(event.kind is not EventKind.LEFT_ALONE for event in step.events)
    return f"~{acted}" if acted else f"{len(step.events)} left alone"


def _explained(effect: str) -> str:
    return (
        effect
        and f"{effect}\n+3 or −3 counts instructions gained or lost, φ the PHIs among them, and ~3 other changes."
    )


class _Delegate(QStyledItemDelegate):
    def __init__(self, panel: PassList) -> None:
        super().__init__(panel)
        self._panel = panel

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        height = option.fontMetrics.height()
        lines = self._panel.lines
        return QSize(
            100, height + 10 if index.row() < len(lines) and lines[index.row()].step is None else 2 * height + 7
        )

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        line, theme, rect = self._panel.lines[index.row()], self._panel.session.theme, option.rect
        small = QFont(option.font)
        small.setPointSizeF(option.font.pointSizeF() * 0.88)

        def write(text: str, colour: str, font: QFont, align: Qt.AlignmentFlag, left: int, room: int = 0) -> int:
            painter.setFont(font)
            painter.setPen(colour_of(theme, colour))
            box = rect.adjusted(left, 4, -8 - room, -4)
            text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            painter.drawText(box, align, text)
            return painter.fontMetrics().horizontalAdvance(text)

        painter.save()
        if line.step is None:
            small.setBold(True)
            painter.fillRect(rect, colour_of(theme, "page"))
            write(line.name, "muted", small, _Align.AlignVCenter, 9)
        else:
            if option.state & QStyle.StateFlag.State_Selected:
                painter.fillRect(rect, colour_of(theme, "chosen/15"))
                painter.fillRect(rect.x(), rect.y(), 3, rect.height(), colour_of(theme, "chosen"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colour_of(theme, line.colour))
            painter.setBrush(colour_of(theme, "card" if line.colour == "faint" else line.colour))
            painter.drawEllipse(QPointF(rect.x() + 14, rect.y() + 4 + option.fontMetrics.height() / 2), 3, 3)
            used = write(
                line.name, "muted" if line.colour == "faint" else line.colour, option.font, _Align.AlignTop, 25
            )
            beside = QFontMetrics(small).horizontalAdvance(line.effect) < rect.width() - used - 42
            align = _Align.AlignRight | (_Align.AlignTop if beside else _Align.AlignBottom)
            used = write(line.effect, "problem" if line.colour == "problem" else "ink", small, align, 25)
            write(line.purpose, "faint", small, _Align.AlignBottom, 25, 0 if beside else used + 8)
        painter.restore()
