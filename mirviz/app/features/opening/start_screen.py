"""The first screen, with three ways in: learn, open something, or see a bug found."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from mirviz.app.features.opening.files import open_input, recent_files
from mirviz.app.features.opening.gallery import BROKEN, BUILT_IN, COURSE, PIPELINE, SampleList, samples
from mirviz.app.shell.actions import Action, button_for, handle_escape
from mirviz.app.shell.window import GalleryItem, Window
from mirviz.app.widgets.controls import row_of
from mirviz.app.widgets.style import plain_label, scaled
from mirviz.sources import Input

TITLE = "Start screen"
_MOST_RECENT = 5


class StartScreen(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, commands = window, window.commands
        self.learn, self.open = button_for(commands, "Start the course"), button_for(commands, "Open…", "Open a file…")
        self.see_bug = QPushButton("Show me a miscompile")
        self.see_bug.clicked.connect(
            lambda: window.session.open(next(each for each in samples() if each.file.endswith(".mirviz")).request)
        )
        self.lists = [SampleList(window) for _ in range(3)]
        ways = (
            (
                "Learn",
                "Short lessons from liveness to LLVM, with every decision and its reason. They need no compiler.",
                (self.learn, button_for(commands, "New exercise")),
            ),
            (
                "Open something",
                "C, C++, LLVM IR, MIR, a log of llc or a workspace. You can also drop a file here, or paste code.",
                (self.open, button_for(commands, "Paste and open", "Paste")),
            ),
            (
                "See a bug found",
                "mirviz checks and runs the code after each pass, and names the pass and the instruction at fault.",
                (self.see_bug,),
            ),
        )
        cards = QHBoxLayout()
        cards.setSpacing(18)
        for way, items in zip(ways, self.lists, strict=True):
            cards.addWidget(_card(*way, items), 1)
        middle = QWidget()
        middle.setMaximumSize(scaled(1240), scaled(760))
        column = QVBoxLayout(middle)
        column.addWidget(plain_label("mirviz", "headline"))
        column.addWidget(plain_label("See what LLVM's back end does to a function, one pass at a time.", "prose"))
        column.addSpacing(12)
        column.addLayout(cards, 1)
        column.addWidget(plain_label("F1 finds any action by its name.", "muted"))
        whole = QHBoxLayout(self)
        whole.setContentsMargins(24, 18, 24, 6)
        whole.addWidget(middle)

        session = window.session
        for signal in (session.opened, session.failed):
            signal.connect(self.leave)
        session.jobs.changed.connect(lambda: self.leave() if session.is_loading else None)
        commands.menus["Panels"].triggered.connect(lambda: self.leave() if session.viewpoint else None)

    def fill(self) -> None:
        window = self._window
        recent: list[GalleryItem] = [
            (Path(name).name, name, partial(open_input, window, Input(name))) for name in recent_files(window)
        ]
        groups = {"Recent": recent[:_MOST_RECENT]} | {name: items() for name, items in window.gallery_groups.items()}
        for items, names in zip(self.lists, ((COURSE, BUILT_IN), ("Recent", PIPELINE), (BROKEN,)), strict=True):
            items.fill({name: groups[name] for name in names if groups.get(name)})

    def leave(self) -> None:
        if self._window.pages.currentWidget() is self:
            self._window.pages.setCurrentIndex(0)
            self._window.cfg.canvas.setFocus()

    def event(self, event: QEvent) -> bool:
        is_open = isinstance(event, QKeyEvent) and self._window.session.viewpoint is not None
        return (is_open and handle_escape(event, self.leave)) or super().event(event)


def _card(title: str, text: str, buttons: tuple[QPushButton, ...], items: SampleList) -> QFrame:
    card, about = QFrame(), plain_label(text, "muted", wrap=True)
    card.setProperty("role", "card")
    about.setAlignment(Qt.AlignmentFlag.AlignTop)
    about.setMinimumHeight(3 * about.fontMetrics().lineSpacing())
    buttons[0].setProperty("role", "primary")
    for button in buttons:
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    column = QVBoxLayout(card)
    column.setContentsMargins(18, 16, 18, 12)
    column.setSpacing(8)
    column.addWidget(plain_label(title, "heading"))
    column.addWidget(about)
    column.addLayout(row_of(*buttons, None))
    column.addWidget(items, 1)
    return card


def show_start_screen(window: Window) -> StartScreen:
    screen = window.pages.findChild(StartScreen) or StartScreen(window)
    screen.fill()
    window.pages.addWidget(screen)
    window.pages.setCurrentWidget(screen)
    screen.setFocus()
    return screen


def install(window: Window) -> None:
    window.commands.add(Action("Help", TITLE, "", partial(show_start_screen, window)))
