"""The function picker. Typing in it filters by any part of the name."""

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QListView

from mirviz.app.actions import Action
from mirviz.app.window import Window
from mirviz.sources import Entry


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
        for view in (self.view(), completer.popup()):
            assert isinstance(view, QListView)
            view.setUniformItemSizes(True)
            view.setMinimumWidth(460)
        self.activated.connect(self._open)
        self._session.opened.connect(self._show)
        self._session.failed.connect(self._show)

    def move_by(self, distance: int) -> None:
        if self.count():
            self._open((self.currentIndex() + distance) % self.count())

    def begin_typing(self) -> None:
        self.setFocus()
        if line := self.lineEdit():
            line.selectAll()

    def _show(self) -> None:
        entries, request = self._session.entries, self._session.request
        exact = bool(self._session.steps) and self._session.steps[0].origin is None
        if (labels := [_label(entry, exact) for entry in entries]) != self._names.stringList():
            self._names.setStringList(labels)
        self.setCurrentIndex(next((row for row, e in enumerate(entries) if request and e.name == request.function), -1))
        if line := self.lineEdit():
            line.setCursorPosition(0)

    def _open(self, row: int) -> None:
        self._session.open_function(self._session.entries[row].name)
        self._window.cfg.canvas.setFocus()


def _label(entry: Entry, exact: bool) -> str:
    """Before a function is compiled, its size is that of its IR."""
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
