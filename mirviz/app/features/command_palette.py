"""The command palette, which finds any action by words of its name and runs it."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit, QMainWindow, QVBoxLayout

from mirviz.app.session import Session
from mirviz.app.shell.actions import MENUS, Action, Actions
from mirviz.app.widgets.style import scaled
from mirviz.app.widgets.table import Table, TableCell

_Key = Qt.Key
_MOVES: dict[int, int] = {_Key.Key_Down: 1, _Key.Key_Up: -1, _Key.Key_PageDown: 10, _Key.Key_PageUp: -10}


class CommandPalette(QFrame):
    def __init__(self, window: QMainWindow, session: Session, commands: Actions) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "popup")
        self._rows = commands.rows
        self.words = QLineEdit(placeholderText="Type what you want to do: spill, export, dark…")
        self.table = Table(session, {"Action": 380, "Menu": 70, "Key": 110})
        self.table.horizontalHeader().hide()
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        column = QVBoxLayout(self)
        column.addWidget(self.words)
        column.addWidget(self.table)
        self.words.textChanged.connect(self._list)
        self.table.clicked.connect(self._run)
        self.resize(min(scaled(640), window.width()), min(scaled(460), window.height() - 80))
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 60)))
        self._list()
        self.show()
        self.words.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (_Key.Key_Return, _Key.Key_Enter):
            self._run()
        elif distance := _MOVES.get(event.key()):
            self.table.mark(max(0, min(self.table.currentIndex().row() + distance, len(self.table.rows.items) - 1)))
        else:
            super().keyPressEvent(event)

    def _list(self) -> None:
        """List the actions whose name or menu has all the words: first those that can run, and the closest names."""
        words = self.words.text().lower().split()
        typed = " ".join(words)

        def rank(action: QAction) -> tuple[bool | int, ...]:
            name, menu = self._rows[action].text.lower(), self._rows[action].menu
            return (
                not action.isEnabled(),
                name != typed,
                not name.startswith(typed),
                typed not in name,
                MENUS.index(menu),
            )

        found = [
            action
            for action, row in self._rows.items()
            if action.isVisible() and all(word in f"{row.menu} {row.text}".lower() for word in words)
        ]
        self.table.show_rows(sorted(found, key=rank), self._cells, "No action has these words in its name.")
        self.table.mark(0)

    def _cells(self, action: QAction) -> list[TableCell]:
        row = self._rows[action]
        return [
            TableCell(row.text + "  ✓" * action.isChecked(), "ink" if action.isEnabled() else "faint"),
            TableCell(row.menu, "faint"),
            TableCell(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), "muted", code=True),
        ]

    def _run(self) -> None:
        row = self.table.currentIndex().row()
        if row >= 0 and (action := self.table.rows.items[row]).isEnabled():
            self.close()
            action.trigger()


def palette_action(window: QMainWindow, session: Session, commands: Actions) -> Action:
    return Action(
        "Help",
        "Find an action…",
        "F1 | ?",
        lambda: CommandPalette(window, session, commands),
        toolbar="search",
        icon="command",
    )
