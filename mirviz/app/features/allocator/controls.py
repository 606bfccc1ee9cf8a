"""The controls beside a step's picture: the list of decisions, or the moves of the colouring game."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QListView, QListWidget, QPushButton, QSlider, QVBoxLayout, QWidget

from mirviz.app.features.allocator.coloring_game import GameMove, GameSession
from mirviz.app.features.allocator.greedy_loader import USE_EMBEDDED, GreedyLoader
from mirviz.app.features.liveness.worked_passes import BY_INSTRUCTION, FORWARD, is_liveness
from mirviz.app.session import Session
from mirviz.app.shell.actions import Actions, button_for
from mirviz.app.widgets.controls import row_of, set_label
from mirviz.app.widgets.style import plain_label, plain_tip, scaled
from mirviz.app.widgets.table import Table, TableCell
from mirviz.draw.painter import code_font
from mirviz.timeline.worksheet import worksheets
from mirviz.view.chosen_decision import next_with_decisions
from mirviz.view.viewpoint import Viewpoint

_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)


class DecisionList(QWidget):
    def __init__(self, session: Session, commands: Actions, choose: Callable[[int], None]) -> None:
        super().__init__()
        self.count, self.sentence = plain_label(role="muted"), plain_label(role="title", wrap=True)
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table = Table(session, {"": 46, "Decision": 200})
        self.table.horizontalHeader().hide()
        self.back, self.forward = (
            button_for(commands, "Previous decision", "◀"),
            button_for(commands, "Next decision", "▶"),
        )
        for button in (self.back, self.forward):
            button.setFixedWidth(34)
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 8, 8, 0)
        self._loader, self._your_turn = GreedyLoader.of(session), button_for(commands, "Your turn")
        self.lines = _toggle("LLVM's lines", "Show what LLVM printed for this decision, in place of the picture")
        self.tree = _toggle("Tree", "Show the dominator tree in place of the picture")
        self.by_instruction = _switch_for(commands, BY_INSTRUCTION, "By instruction")
        self.first_to_last = _switch_for(commands, FORWARD, "First to last")
        column.addLayout(row_of(self.back, self.forward, self.slider, self._your_turn, self.lines, self.tree))
        self.use_embedded = QPushButton(USE_EMBEDDED)
        self.use_embedded.clicked.connect(self._loader.use_embedded)
        column.addLayout(row_of(self.count, None, self.by_instruction, self.first_to_last))
        for widget in (self.sentence, self.use_embedded, self.table):
            column.addWidget(widget, int(widget is self.table))
        column.addStretch()
        self.slider.valueChanged.connect(choose)
        self.table.chosen.connect(choose)
        self._listed: Any = None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.table.scrollTo(self.table.currentIndex())

    def show_decision(self, viewpoint: Viewpoint) -> None:
        decisions = viewpoint.step.decisions
        index, total = viewpoint.decision, len(decisions)
        if decisions is not self._listed:
            self._listed = decisions
            self.table.show_rows(
                range(total), lambda row: [TableCell(str(row + 1), "muted"), TableCell(decisions[row].text)]
            )
        self.table.setVisible(bool(total))
        self.table.mark(index)
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, total)
            self.slider.setValue(total if index is None else index)
        self.slider.setEnabled(bool(total))
        made_by = next((record.made_by for record in decisions.rounds), "")
        self.sentence.setMinimumHeight((5 if made_by else 3) * self.fontMetrics().lineSpacing() + 2)
        sheets = worksheets(decisions)
        self._your_turn.setVisible(not (made_by or sheets))
        for switch in (self.by_instruction, self.first_to_last):
            switch.setVisible(is_liveness(viewpoint.step))
        is_bare = viewpoint.function.is_bare_graph
        self.tree.setHidden(is_bare)
        self.use_embedded.setVisible(self._loader.offers_embedded)
        self.lines.setVisible(bool(made_by))
        self.lines.setEnabled(index is not None)
        if index is None:
            origin = "The graph as it was given" if is_bare else "From liveness"
            self.count.setText(f"{viewpoint.step.name} made {total:,} decisions" if total else origin)
            self.sentence.setText(_prompt_to_step(viewpoint, self._loader))
        else:
            number = sum(start <= index for start in decisions.starts)
            where = f"from {made_by}" if made_by else f"round {number} of {len(decisions.starts)}"
            where = sheets[number - 1].title if sheets else where
            self.count.setText(f"Decision {index + 1:,} of {total:,} · {where}")
            self.sentence.setText(decisions[index].text)


def _toggle(text: str, tip: str) -> QPushButton:
    button = QPushButton(text)
    button.setCheckable(True)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setToolTip(plain_tip(tip))
    return button


def _switch_for(commands: Actions, name: str, text: str) -> QCheckBox:
    action, box = commands.named(name), QCheckBox(text)
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    box.setChecked(action.isChecked())
    box.setEnabled(action.isEnabled())
    box.clicked.connect(action.trigger)
    action.toggled.connect(box.setChecked)
    action.enabledChanged.connect(box.setEnabled)
    return box


def _prompt_to_step(viewpoint: Viewpoint, loader: GreedyLoader) -> str:
    if viewpoint.step.decisions:
        result = "table" if worksheets(viewpoint.step.decisions) else "allocation"
        return f"This is the finished {result}. Press . to go through it from the first decision."
    if (index := next_with_decisions(viewpoint)) is not None:
        return f"Press . to go inside {viewpoint.steps[index].name}, one decision at a time."
    if loader.is_running:
        return "Asking LLVM for greedy's decisions…"
    if loader.error:
        return f"{loader.error.message}."
    if loader.may_find_some:
        return "Press . to go inside greedy, one decision at a time."
    if viewpoint.steps[-1].stopped:
        return f"The timeline ends at {viewpoint.steps[-1].name}, so there are no decisions to step through."
    return "No allocator here records its decisions. For C, IR or MIR, F4 allocates with color."


class _Moves(QListWidget):
    """A list of moves in which the arrow keys move the cursor instead of stepping through the passes."""

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.key() in _ARROWS:
            event.accept()
            return True
        return super().event(event)


class GameControls(QWidget):
    def __init__(self, commands: Actions) -> None:
        super().__init__()
        self.prompt, self.feedback = plain_label(role="title", wrap=True), plain_label(wrap=True)
        self.feedback.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.feedback.setMinimumHeight(4 * self.fontMetrics().lineSpacing())
        self.moves = _Moves()
        self.moves.setFlow(QListView.Flow.LeftToRight)
        self.moves.setWrapping(True)
        self.moves.setSpacing(2)
        self.moves.setResizeMode(QListView.ResizeMode.Adjust)
        self.moves.setFont(code_font())
        self.moves.setStyleSheet(
            "QListWidget::item { border: 1px solid palette(mid); border-radius: 4px; padding: 2px 4px; }"
            "QListWidget::item:hover, QListWidget::item:selected { background: palette(highlight); }"
        )
        buttons = {"Hint": "", "Follow the hint": "Do it", "Take back a move": "Undo", "Your turn": "Stop"}
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 8, 8, 6)
        column.addLayout(row_of(*(button_for(commands, name, text) for name, text in buttons.items())))
        for widget in (self.prompt, self.moves, self.feedback):
            column.addWidget(widget, int(widget is self.moves))
        self.moves.setMaximumHeight(scaled(200))  # in a tall panel, the answer to a move must stay near the moves
        column.addStretch()
        self._game_session: GameSession | None = None
        self._offered: list[GameMove] = []
        self.moves.clicked.connect(self._play, Qt.ConnectionType.QueuedConnection)

    def show_game(self, game_session: GameSession) -> None:
        self._game_session, self._offered = game_session, game_session.moves
        self.prompt.setText(game_session.prompt)
        set_label(
            self.feedback, game_session.feedback, {"refusal": "problem", "hint": "", "move": "muted"}[game_session.kind]
        )
        texts = [move.text for move in self._offered]
        if texts != [self.moves.item(row).text() for row in range(self.moves.count())]:
            self.moves.clear()
            self.moves.addItems(texts)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._play()
        else:
            super().keyPressEvent(event)

    def _play(self) -> None:
        if self._game_session and (row := self.moves.currentRow()) >= 0:
            self._game_session.play(self._offered[row].play)
