"""The function picker. Typing in it filters by any part of the name."""

from collections.abc import Sequence
from itertools import chain

from PySide6.QtCore import QEvent, QStringListModel, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QListView

from mirviz.app.shell.actions import Action, handle_escape
from mirviz.app.shell.window import Window
from mirviz.sources import FunctionEntry


class FunctionPicker(QComboBox):
    def __init__(self, window: Window) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert, maxVisibleItems=24)
        self._window, self._session = window, window.session
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(22)
        completer = self.completer()
        assert completer
        completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setMaxVisibleItems(16)
        for view in (self.view(), completer.popup()):
            assert isinstance(view, QListView)
            view.setUniformItemSizes(True)
            view.setMinimumWidth(460)
            view.setStyleSheet("QListView { border: 1px solid palette(mid); } QListView::item { padding: 2px 4px; }")
        self.activated.connect(self._open)
        self._session.opened.connect(self._show)
        self._session.failed.connect(self._show)

    def move_by(self, distance: int) -> None:
        """Open the next or previous function, counting from the one being opened, if any."""
        if self.count():
            self._open((self._row() + distance) % self.count())

    def event(self, event: QEvent) -> bool:
        return handle_escape(event, self._leave) or super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        completer = self.completer()
        popup = completer and completer.popup()
        is_pointed_at = popup and popup.isVisible() and popup.currentIndex().isValid()
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or is_pointed_at:
            super().keyPressEvent(event)
        elif (row := _best_match(self._session.entries, self.currentText())) is not None:
            self._open(row)
        else:
            self._window.tell(f"No function's name has '{self.currentText()}' in it.")

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._name_current()

    def begin_typing(self) -> None:
        self._window.commands.focus_field(self)
        if line := self.lineEdit():
            line.selectAll()

    def _show(self) -> None:
        exact = bool(self._session.steps) and self._session.steps[0].origin is None
        if (labels := [_label(entry, exact) for entry in self._session.entries]) != self._names.stringList():
            self._names.setStringList(labels)
        self._name_current()

    def _row(self) -> int:
        session = self._session
        request, coming = session.request, session.attempted
        names = [entry.name for entry in session.entries]
        # A request may give only a part of the name, which the worker then looks up.
        if session.is_loading and request and coming and coming.input == request.input and coming.function in names:
            request = coming
        return names.index(request.function) if request and request.function in names else -1

    def _name_current(self) -> None:
        """Show the current function's name, without the size that the list adds."""
        self.setCurrentIndex(row := self._row())
        if row >= 0 and (line := self.lineEdit()):
            entry = self._session.entries[row]
            line.setText(entry.title or entry.name)
            line.setCursorPosition(0)

    def _open(self, row: int) -> None:
        self._session.open_function(self._session.entries[row].name)
        self._leave()

    def _leave(self) -> None:
        if (completer := self.completer()) and (popup := completer.popup()):
            popup.hide()
        self._window.cfg.canvas.setFocus()
        self._name_current()


def _best_match(entries: Sequence[FunctionEntry], typed: str) -> int | None:
    """Return the index of the function with exactly that name, or else of the first whose name contains it."""
    typed = typed.strip()
    exact = (row for row, entry in enumerate(entries) if entry.is_named(typed))
    partial = (row for row, entry in enumerate(entries) if typed.lower() in (entry.title or entry.name).lower())
    return next(chain(exact, partial), None)


def _label(entry: FunctionEntry, exact: bool) -> str:
    """Return a function's name and size. Before it is compiled, the size is that of its IR."""
    size = f"  ({'' if exact else 'about '}{entry.size:,} blocks)" if entry.size and entry.size > 1 else ""
    return (entry.title or entry.name) + size


def install(window: Window) -> None:
    picker = FunctionPicker(window)
    window.commands.add_widget("file", picker)
    window.commands.add(
        Action("Go", "Function…", "Ctrl+P", picker.begin_typing),
        Action("Go", "Next function", "]", lambda: picker.move_by(1)),
        Action("Go", "Previous function", "[", lambda: picker.move_by(-1)),
    )
