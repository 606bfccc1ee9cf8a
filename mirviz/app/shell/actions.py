"""The table of actions behind the menus, the toolbar and the keys."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton, QToolBar, QWidget

from mirviz.app.session import Session
from mirviz.app.widgets.style import icon, plain_tip, scaled
from mirviz.app.widgets.terms import explain_terms
from mirviz.draw.theme import Theme

MENUS = ("File", "Edit", "View", "Overlays", "Go", "Pipeline", "Panels", "Help")
TOOLBAR_GROUPS = ("file", "steps", "overlays", "view", "search")
_Standard = QKeySequence.StandardKey
#: An action with one of these keys also gets the keys that the user's system has for that purpose.
_STANDARD_KEYS = {
    "Ctrl+N": _Standard.New,
    "Ctrl+O": _Standard.Open,
    "Ctrl+S": _Standard.Save,
    "Ctrl+Shift+S": _Standard.SaveAs,
    "Ctrl+W": _Standard.Close,
    "Ctrl+Q": _Standard.Quit,
    "Ctrl+C": _Standard.Copy,
    "Ctrl+V": _Standard.Paste,
    "Ctrl+Z": _Standard.Undo,
    "Ctrl+Shift+Z": _Standard.Redo,
    "Ctrl+F": _Standard.Find,
    "F3": _Standard.FindNext,
    "Shift+F3": _Standard.FindPrevious,
    "F5": _Standard.Refresh,
    "Ctrl++": _Standard.ZoomIn,
    "Ctrl+-": _Standard.ZoomOut,
    "Ctrl+,": _Standard.Preferences,
    "FullScreen": _Standard.FullScreen,
}


@dataclass(frozen=True)
class Action:
    menu: str
    text: str
    #: Keys as Qt spells them, with " | " between alternatives. With none, the menu and the palette still have it.
    keys: str
    run: Callable[[], object]
    #: For an action that is on or off.
    checked: Callable[[], bool] | None = None
    enabled: Callable[[], bool] | None = None
    #: One of TOOLBAR_GROUPS, and the name of a file in resources/icons.
    toolbar: str = ""
    icon: str = ""
    #: What it does, where its name does not say. Its tooltip also explains the terms in the name.
    tip: str = ""
    #: It runs, analyses or exports the code, and so could give away a solution that a lesson hides.
    may_reveal: bool = False


class Actions:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self.rows: dict[QAction, Action] = {}
        self.menus: dict[str, QMenu] = {name: window.menuBar().addMenu(_with_mnemonic(name)) for name in MENUS}
        for menu in self.menus.values():
            menu.setToolTipsVisible(True)
        self._standard_keys: dict[str, QAction] = {}
        self.toolbar = QToolBar("Toolbar", movable=False, iconSize=QSize(16, 16))
        self.toolbar.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        window.addToolBar(self.toolbar)
        self._group_ends = {group: self.toolbar.addSeparator() for group in TOOLBAR_GROUPS}
        for group in TOOLBAR_GROUPS[-2:]:
            self._group_ends[group].setVisible(False)
        self._theme: Theme | None = None

    def add(self, *rows: Action, together: bool = False) -> None:
        """Add actions as one group in their menus. With `together`, they join the group before."""
        for menu in () if together else dict.fromkeys(row.menu for row in rows):
            self.menus[menu].addSeparator()
        for row in rows:
            action = QAction(row.text, self._window, checkable=row.checked is not None)
            self._bind(action, [key for key in row.keys.split(" | ") if key])
            key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            lines = (f"{row.text}  ({key})" if key else row.text, row.tip, explain_terms(row.text))
            action.setToolTip(plain_tip("\n".join(filter(None, lines))))
            self._window.addAction(action)  # its key must work while the menu bar is hidden
            action.triggered.connect(lambda _=False, row=row: self._run(row))
            self.menus[row.menu].addAction(action)
            if row.toolbar:
                self.toolbar.insertAction(self._group_ends[row.toolbar], action)
            self.rows[action] = row

    def add_widget(self, group: str, widget: QWidget) -> QAction:
        return self.toolbar.insertWidget(self._group_ends[group], widget)

    def focus_field(self, field: QWidget) -> None:
        """Give a field of the toolbar the keyboard. In Present the toolbar shows for as long as it has it."""
        self.toolbar.show()
        field.setFocus()

    def named(self, text: str) -> QAction:
        return next(action for action, row in self.rows.items() if row.text == text)

    def refresh(self, theme: Theme) -> None:
        for action, row in self.rows.items():
            if row.checked:
                action.setChecked(row.checked())
            if row.enabled:
                action.setEnabled(row.enabled())
            if row.icon and theme is not self._theme:
                action.setIcon(icon(row.icon, theme))
                action.setIconVisibleInMenu(False)
        self._theme = theme

    def fit_toolbar(self) -> None:
        """Leave out the overlays' buttons if the toolbar is too long. Qt would hide the search box instead."""
        self.toolbar.setIconSize(QSize(scaled(16), scaled(16)))
        overlays = [action for action, row in self.rows.items() if row.toolbar == "overlays"]
        self.toolbar.insertActions(self._group_ends["overlays"], overlays)
        while overlays and self.toolbar.sizeHint().width() > self._window.width():
            self.toolbar.removeAction(overlays.pop())

    def _bind(self, action: QAction, keys: list[str]) -> None:
        """Give an action its keys. A key that a row names is taken from an action that has it only as a standard."""
        named = [sequence for sequence in map(QKeySequence, keys) if sequence.toString()]
        for sequence in named:
            if other := self._standard_keys.pop(sequence.toString(), None):
                other.setShortcuts([each for each in other.shortcuts() if each != sequence])
        standard = [
            sequence
            for key in keys
            if key in _STANDARD_KEYS
            for sequence in QKeySequence.keyBindings(_STANDARD_KEYS[key])
            if sequence not in named and not any(sequence in other.shortcuts() for other in self.rows)
        ]
        self._standard_keys |= {sequence.toString(): action for sequence in standard}
        action.setShortcuts([*named, *standard])

    def _run(self, row: Action) -> None:
        row.run()
        if self._theme and row.checked:
            self.refresh(self._theme)


def _with_mnemonic(menu: str) -> str:
    return "Pa&nels" if menu == "Panels" else f"&{menu}"  # Pipeline has the P


def handle_escape(event: QEvent, run: Callable[[], object]) -> bool:
    """Call `run` on Escape instead of the window's action for that key. Return whether the event was taken."""
    if not (isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape):
        return False
    event.accept()
    if event.type() == QEvent.Type.KeyPress:
        run()
    return True


def text_mode_actions(*sessions: Session) -> list[Action]:
    """Return the actions that toggle exact text and the listing in all these sessions at once."""

    def switch(text: str, key: str, field: str, tip: str) -> Action:
        def is_on() -> bool:
            return bool(getattr(sessions[0].viewpoint, field, False))

        def toggle() -> None:
            wanted = not is_on()
            for session in sessions:
                session.update(**{field: wanted})

        return Action("View", text, key, toggle, is_on, toolbar="view", tip=tip)

    return [
        switch("Exact", "X", "exact", "Show each line whole, as LLVM prints it."),
        switch("Listing", "L", "listing", "Show the blocks one under another, and not as a graph."),
    ]


def button_for(commands: Actions, name: str, text: str = "") -> QPushButton:
    """Return a button that triggers a menu entry, with its key in the tooltip."""
    action = commands.named(name)
    button = QPushButton(text or name)
    button.setToolTip(action.toolTip())
    button.setEnabled(action.isEnabled())
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.clicked.connect(action.trigger)
    action.enabledChanged.connect(button.setEnabled)
    return button
