"""Fewer registers, another allocator, a register-rich target: the controls, and all allocators in one table."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QHBoxLayout, QSlider, QVBoxLayout

from mirviz.analysis.counts import FOLDED, CountKind
from mirviz.app.features.what_if.allocator_settings import AllocatorSettings
from mirviz.app.shell.actions import button_for
from mirviz.app.shell.window import Window
from mirviz.app.widgets.controls import row_of, set_label
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.style import plain_label
from mirviz.app.widgets.table import Table, TableCell
from mirviz.errors import MirvizError
from mirviz.project.allocator_comparison import COMPARED_FROM_LLVM, AllocatorResult, compare_with_own, is_users
from mirviz.project.opening import Request
from mirviz.sources import Language
from mirviz.timeline.allocation_counts import assigning_step
from mirviz.timeline.allocators import BUILT_IN_ALLOCATORS
from mirviz.timeline.notes import NoteKind
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import cost_text, counted

_QUEUE = "what-if"
_LLVM = "LLVM's own"
_DEBOUNCE_MS = 120


class WhatIfPanel(Panel):
    def __init__(self, window: Window, settings: AllocatorSettings) -> None:
        super().__init__(window.session)
        self._settings = settings
        self.registers, self.preserved = (QSlider(Qt.Orientation.Horizontal) for _ in range(2))
        self._limit, self._survivors = plain_label(role="title"), plain_label(role="title")
        self._limit.setMinimumWidth(46)
        self.registers.setToolTip("K is the number of registers that the allocator may use.")
        self.preserved.setToolTip("How many of those K keep their values across a call.")
        self.allocator, self.rich = QComboBox(), QCheckBox("Register-rich")
        self.textbook = QCheckBox("Textbook")
        self.textbook.setToolTip("Show a book's working for an exercise: precoloured nodes, one K, and loops weigh 10.")
        self.outcome, self.footnote = plain_label(wrap=True), plain_label(role="muted", wrap=True)
        self.outcome.setAlignment(Qt.AlignmentFlag.AlignTop)
        columns = {"Allocator": 100, "Copies": 62, "Spills": 58, "Reloads": 66, "Folded": 60, "Cost": 76, "": 200}
        self.table = Table(self.session, columns)
        self.table.setToolTip("Cost is each copy, spill and reload times how often its block runs.")
        self._arrange(window)

        self._debounce = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce.timeout.connect(lambda: settings.set_registers(self.registers.value(), self.preserved.value()))
        for slider in (self.registers, self.preserved):
            slider.setPageStep(1)
            slider.valueChanged.connect(self._slider_moved)
        self.allocator.textActivated.connect(
            lambda name: settings.set_allocator(name if name in settings.choices else None)
        )
        self.rich.clicked.connect(settings.set_rich)
        self.textbook.clicked.connect(settings.set_textbook)
        self.table.chosen.connect(
            lambda row: settings.set_allocator(row.allocator) if row.allocator in settings.choices else None
        )
        self.session.completed.connect(self.invalidate)
        self.rows: list[AllocatorResult] = []
        self._compared: object = None

    def refresh(self, viewpoint: Viewpoint) -> None:
        session, settings = self.session, self._settings
        if session.is_loading or not session.request or not session.opening:
            return
        if not self._debounce.isActive() and not self.registers.isSliderDown() and not self.preserved.isSliderDown():
            self._show_sliders()
        self.allocator.clear()
        self.allocator.addItems([*settings.choices, *([_LLVM] if session.opening.language is not Language.MIR else [])])
        self.allocator.setCurrentIndex(self.allocator.findText(settings.allocator or _LLVM * (settings.passes is None)))
        self.allocator.setEnabled(not settings.why_unavailable)
        self.rich.setChecked(session.request.options.settings.register_rich)
        self.rich.setEnabled("hoist" in (settings.passes or ()))
        self.rich.setToolTip("hoist also moves addresses, and moves past calls. It must be among the passes.")
        first = viewpoint.steps[0].function
        self.textbook.setChecked(session.request.options.settings.is_textbook(first))
        self.textbook.setVisible(first.is_exercise)
        self.textbook.setEnabled(not first.is_bare_graph and not settings.why_unavailable)
        for widget in (self.rich, self._side_by_side):
            widget.setVisible(not first.is_exercise)
        self._show_outcome(viewpoint)
        if self._compared is not session.opening:
            self._compared = session.opening
            self._compare(session.request)

    def _arrange(self, window: Window) -> None:
        grid, right, whole = QGridLayout(), QVBoxLayout(), QHBoxLayout()
        sliders = (("Registers, K", self.registers, self._limit), ("Survive calls", self.preserved, self._survivors))
        for row, (title, slider, number) in enumerate(sliders):
            for column, widget in enumerate((plain_label(title), slider, number)):
                grid.addWidget(widget, row, column)
        self._side_by_side = button_for(window.commands, "Compare with a register-rich target", "Side by side")
        grid.addWidget(plain_label("Allocator"), 2, 0)
        grid.addLayout(row_of(self.allocator, None, self.textbook, self.rich, self._side_by_side), 2, 1, 1, 2)
        grid.addWidget(self.outcome, 3, 0, 1, 3)
        grid.setRowStretch(3, 1)
        grid.setColumnStretch(1, 1)
        right.addWidget(self.table, 1)
        right.addWidget(self.footnote)
        whole.setContentsMargins(12, 8, 8, 4)
        whole.setSpacing(18)
        for part, share in ((grid, 2), (right, 3)):
            part.setSpacing(6)
            whole.addLayout(part, share)
        self.box.addLayout(whole)

    def _show_sliders(self) -> None:
        settings = self._settings
        for slider, least, most, value in (
            (self.registers, 1, settings.max_registers, settings.limit),
            (self.preserved, 0, settings.limit, settings.preserved),
        ):
            with QSignalBlocker(slider):
                slider.setRange(least, most)
                slider.setValue(value)
        self.registers.setEnabled(not settings.why_unavailable)
        self._show_numbers()

    def _show_numbers(self) -> None:
        unlimited = self._settings.means_all(self.registers.value())
        chosen = not unlimited and self._settings.allocator is not None
        self._limit.setText("all" if unlimited else str(self.registers.value()))
        self._survivors.setText(str(self.preserved.value()) if chosen else "ABI's" if unlimited else "LLVM's")
        self.preserved.setEnabled(chosen and not self._settings.why_unavailable)

    def _slider_moved(self) -> None:
        self._show_numbers()
        self._debounce.start()

    def _show_outcome(self, viewpoint: Viewpoint) -> None:
        step, problem = assigning_step(viewpoint.steps), True
        trouble = next((each for each in viewpoint.steps if each.stopped or (each.origin and each.problems)), None)
        if trouble:
            text = f"{trouble.name} gave up: {trouble.stopped or trouble.problems[0].message}"
        elif step.problems:
            text = f"{step.name} is wrong: {step.problems[0].message}"
        elif self._settings.why_unavailable:
            text, problem = self._settings.why_unavailable, False
        elif step.function.is_bare_graph and step.decisions:
            text, problem = " ".join(note.text for note in step.notes), False
        elif step.allocation:
            slots = len(step.allocation.spill_slots)
            text = f"{counted(slots, 'stack slot')} for spills." if slots else "No value goes to the stack."
            notes = [note for each in viewpoint.steps for note in each.notes_of(NoteKind.STRESS_REGALLOC)]
            text, problem = " ".join((text, *(notes[:1] if step.origin else (note.text for note in step.notes)))), False
        else:
            text, problem = "These passes assign no registers. Choose an allocator.", False
        set_label(self.outcome, text, "problem" if problem else "muted")

    def _compare(self, request: Request) -> None:
        def arrived(row: AllocatorResult) -> None:
            if not (row.allocator in COMPARED_FROM_LLVM and steps[0].function.is_exercise):
                self.rows.append(row)
                self._show_rows("")

        def ended(error: MirvizError | None) -> None:
            self._show_rows(error.message if error else "")

        self.rows = []
        steps = self.session.steps
        # An exercise needs no program but mirviz.
        is_saved = bool(self.session.opening and self.session.opening.saved) and not steps[0].function.is_exercise
        if (
            why_unavailable := self._settings.why_unavailable
            or "A graph has no code, so only color applies." * self.session.steps[0].function.is_bare_graph
            or "A workspace runs nothing unasked. Press F5 to compare." * is_saved
        ):
            self.session.jobs.cancel(_QUEUE)
            self._show_rows(why_unavailable)
        else:
            self._show_rows("Running the allocators…")
            self.session.jobs.run(
                _QUEUE,
                "Comparing allocators",
                compare_with_own,
                self.session.project,
                request,
                steps if any(map(is_users, steps[1:])) else steps[:1],
                on_result=arrived,
                on_end=ended,
            )

    def _show_rows(self, empty: str) -> None:
        least = min((row.totals.cost for row in self.rows if row.totals), default=0)
        self.table.show_rows(list(self.rows), lambda row: _cells(row, least), empty)
        assert self.session.request
        limit = self.session.request.options.settings.registers
        stressed = limit and any(row.is_stressed for row in self.rows)
        registers = counted(limit or 0, "register")
        text = f"In this table all that were run use the {registers} that LLVM's -stress-regalloc={limit} leaves."
        has_llvm = any(row.totals for row in self.rows if row.allocator in COMPARED_FROM_LLVM)
        unequal = "LLVM may use the frame pointer and the platform's register, which the built-in allocators keep back."
        if self.session.request.options.settings.is_textbook(self.session.steps[0].function) and not empty:
            empty = "After its one sweep, linear-scan's spill code has scratch registers beyond the K."
        self.footnote.setText(text if stressed else empty or unequal * has_llvm if self.rows else "")
        self.footnote.setVisible(bool(self.footnote.text()))


def _cells(row: AllocatorResult, least: float) -> list[TableCell]:
    name = TableCell(row.allocator, code=True)
    if row.totals is None:
        return [name, *[TableCell("–", "faint")] * 5, TableCell(row.note, "muted")]
    columns = ((CountKind.COPY,), (CountKind.SPILL,), (CountKind.RELOAD,), FOLDED)
    cost = TableCell(cost_text(row.totals.cost))
    origin = (
        "LLVM"
        if row.allocator in COMPARED_FROM_LLVM
        else "built in"
        if row.allocator in BUILT_IN_ALLOCATORS
        else "yours, proved"
    )
    origin += "; ◆ the least cost" * (row.totals.cost <= least + 1e-9)
    return [
        name,
        *(TableCell(row.totals.text_of(*kinds, with_cost=False)) for kinds in columns),
        cost,
        TableCell(origin, "muted"),
    ]
