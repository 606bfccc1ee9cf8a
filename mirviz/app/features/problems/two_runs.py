"""A miscompile's right run beside its wrong one, around the first value or branch at which they differ."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QVBoxLayout, QWidget

from mirviz.app.session import Session
from mirviz.app.widgets.style import plain_label
from mirviz.app.widgets.table import Table, TableCell
from mirviz.draw.overlays.problems import selection_of
from mirviz.mir import Problem
from mirviz.timeline.miscompile import Divergence, Miscompile, RunLine
from mirviz.wording import listed

_COLUMNS = {"Right run": 300, "Wrote": 150, "Wrong run": 300, "Wrote ": 150}


class TwoRuns(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._index = session, 0
        self._shown: Miscompile | None = None
        self.summary = plain_label(wrap=True)
        self.summary.setContentsMargins(10, 2, 6, 4)
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.table = Table(session, _COLUMNS)
        self.table.chosen.connect(self._choose)
        box = QVBoxLayout(self)
        box.setContentsMargins(0, 0, 0, 0)
        box.setSpacing(0)
        box.addWidget(self.summary)
        box.addWidget(self.table, 1)

    def show_miscompile(self, found: Miscompile, index: int) -> None:
        """Show the miscompile of the step with this index."""
        self._index = index
        if found == self._shown:
            return
        self._shown, divergence = found, found.divergence
        self.summary.setText(_summary(found))
        if divergence is None:
            self.table.show_rows((), tuple, "No instruction could be singled out. The Diff panel shows what changed.")
            return
        self.table.show_rows(range(len(divergence.lines)), lambda row: _cells(divergence, row))
        self.table.mark(divergence.line)
        QTimer.singleShot(0, self, self._reveal)

    def _reveal(self) -> None:
        if self._shown and self._shown.divergence:
            row = self.table.rows.index(self._shown.divergence.line, 0)
            self.table.scrollTo(row, Table.ScrollHint.PositionAtCenter)

    def _choose(self, row: int) -> None:
        """Select the wrong run's instruction, if the step on show has the code that was run."""
        divergence = self._shown.divergence if self._shown else None
        if divergence and divergence.at and (line := divergence.lines[row][1]):
            function = self._session.steps[self._index].function
            block = function.by_number.get(line.at.block)
            if block and line.at.position < len(block.ids):
                selection = selection_of(Problem("", line.at), function, self._index)
                self._session.update(index=self._index, selection=selection)
                self._session.reveal_requested.emit()


def _summary(found: Miscompile) -> str:
    sentences = [f"{found}."]
    if found.memory:
        sentences.append(f"Memory starts with {listed(found.memory)}.")
    if found.suspects:
        sentences.append(f"The fault may also lie in {listed(found.suspects, 8, 'or')}, which could not be run.")
    return " ".join(sentences)


def _cells(divergence: Divergence, row: int) -> list[TableCell]:
    def side(line: RunLine | None, colour: str) -> list[TableCell]:
        texts = (f"{line.at}  {line.instruction}", line.values) if line else ("", "")
        return [TableCell(text, colour, code=True) for text in texts]

    right, wrong = divergence.lines[row]
    colour = "muted" if row > divergence.line else "ink"
    return [*side(right, colour), *side(wrong, "problem" if row == divergence.line else colour)]
