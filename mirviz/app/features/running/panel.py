"""The Run panel: the arguments, the instructions in the order in which they ran, and the outcome."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QSplitter

from mirviz.app.features.running.runner import BackgroundRunner
from mirviz.app.session import Session
from mirviz.app.widgets.controls import set_label
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.style import plain_label
from mirviz.app.widgets.table import Table, TableCell
from mirviz.draw.syntax import instruction_spans
from mirviz.execute.outcome import Stop
from mirviz.execute.trace.model import MAX_LISTED, Trace
from mirviz.execute.trace.report import count_rows, values_text
from mirviz.mir import Function
from mirviz.mir.demangling import short_name
from mirviz.mir.three_address.printer import as_written
from mirviz.view.chosen_run import run_position
from mirviz.view.viewpoint import Viewpoint

_EXAMPLE = 'Arguments, such as 84, [1, 2], "text"'
_MOST_ROWS = 200


class RunPanel(Panel):
    needs_machine_code = True

    def __init__(self, session: Session, runner: BackgroundRunner) -> None:
        super().__init__(session)
        self.runner = runner
        self._listed: Trace | None = None
        self._typed_for: tuple[object, str | None] | None = None
        self.args = QLineEdit(placeholderText=_EXAMPLE)
        self.args.setAccessibleName("Arguments")
        self.args.returnPressed.connect(self.run)
        self.buttons = {
            text: QPushButton(text, toolTip=tip, clicked=lambda _=False, action=action: action())  # type: ignore[call-overload]
            for text, tip, action in (
                ("Run", "Run this step on the arguments, or on generated ones if there are none", self.run),
                ("Generate", "Run this step on newly generated arguments", partial(runner.run, None)),
                ("Clear", "Stop showing the run", runner.clear),
                ("First", "The first instruction of the run", partial(runner.go_to, 0)),
                ("◀", "The instruction before  (Ctrl+Up)", partial(runner.step_by, -1)),
                ("▶", "The next instruction  (Ctrl+Down)", partial(runner.step_by, 1)),
                ("Last", "The last instruction of the run", partial(runner.go_to, MAX_LISTED)),
            )
        }
        self.status = plain_label()
        self.instructions = Table(session, {"#": 52, "Place": 72, "Wrote": 190, "Instruction": 200})
        self.instructions.chosen.connect(runner.go_to)
        self.outcome = Table(session, {"This run": 100, "Executed": 80, "Estimated": 60})
        self._arrange()
        runner.changed.connect(self.invalidate)

    @property
    def is_behind(self) -> bool:
        return super().is_behind or self.runner.is_busy

    def run(self) -> None:
        self.runner.run(self.args.text().strip() or None)
        self.instructions.setFocus()

    def refresh(self, viewpoint: Viewpoint) -> None:
        trace, position, args = viewpoint.trace, run_position(viewpoint), viewpoint.state.run_args
        if self._typed_for != (key := (viewpoint.function.name, args)):
            self._typed_for = key
            self.args.setText(args or "")
            self.args.setCursorPosition(0)
        text, role = self._status(viewpoint)
        set_label(self.status, text, role)
        self.buttons["Clear"].setEnabled(args is not None)
        for name in ("First", "◀", "▶", "Last"):
            self.buttons[name].setEnabled(bool(trace and trace.instructions))
        if trace is not self._listed or not trace:
            self._listed = trace
            self._list(trace, viewpoint.function)
        self.instructions.mark(position)

    def _arrange(self) -> None:
        bar = QHBoxLayout()
        bar.setContentsMargins(6, 4, 6, 2)
        bar.addWidget(self.args, 1)
        for text, button in self.buttons.items():
            bar.addSpacing(14 * (text == "First"))
            bar.addWidget(button)
        self.status.setContentsMargins(8, 0, 8, 2)
        self.status.setWordWrap(True)
        tables = QSplitter(handleWidth=1)
        tables.addWidget(self.instructions)
        tables.addWidget(self.outcome)
        tables.setSizes([760, 300])
        self.box.addLayout(bar)
        self.box.addWidget(self.status)
        self.box.addWidget(tables, 1)

    def _status(self, viewpoint: Viewpoint) -> tuple[str, str]:
        trace = viewpoint.trace
        if self.runner.error:
            return self.runner.error, "problem"
        if self.runner.is_busy:
            return "Running…", "muted"
        if viewpoint.decision is not None:
            return "Run leaves the allocator's decisions, and runs the finished step.", "muted"
        if not trace:
            return "Run the function as it is at this step. The run then follows you through the passes.", "muted"
        role = "" if trace.stop in (Stop.RETURNED, Stop.EXITED) else "problem"
        return " ".join((trace.summary, *trace.notes)), role

    def _list(self, trace: Trace | None, function: Function) -> None:
        def cells(index: int) -> list[TableCell]:
            assert trace
            executed = trace.instructions[index]
            text = "".join(span.text for span in instruction_spans(function[executed.at], function))
            nested = f"   (call {executed.activation + 1:,} of {short_name(function.name)})" * (len(trace.entries) > 1)
            return [
                TableCell(f"{index + 1:,}", "muted"),
                TableCell(str(executed.at), "muted", True),
                TableCell(as_written(values_text(executed), function), "run", True),
                TableCell(text + nested, code=True),
            ]

        self.instructions.show_rows(range(len(trace.instructions) if trace else 0), cells)
        rows = list(_outcome_rows(trace)) if trace else []
        self.outcome.show_rows(rows, lambda row: [TableCell(text) for text in (*row, "")[:3]])
        self.outcome.clearSpans()
        for number, row in enumerate(rows):
            if len(row) == 2:
                self.outcome.setSpan(number, 1, 1, 2)


def _outcome_rows(trace: Trace) -> Iterator[tuple[str, ...]]:
    yield from count_rows(trace)
    yield from ((f"wrote {place}", text) for place, text in list(trace.written.items())[:_MOST_ROWS])
    yield from (("called", call.text) for call in trace.calls[:_MOST_ROWS])
    if len(trace.calls) > _MOST_ROWS:
        yield "called", f"{len(trace.calls) - _MOST_ROWS:,} more times"
