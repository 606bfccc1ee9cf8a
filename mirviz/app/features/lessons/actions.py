"""The lesson's panel, and the actions that open a lesson and turn its pages."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QMenu, QVBoxLayout

from mirviz.app.features.allocator.actions import YOUR_TURN
from mirviz.app.shell.actions import Action, button_for
from mirviz.app.shell.cfg_panel import READABLE
from mirviz.app.shell.layouts import LESSON
from mirviz.app.shell.window import Window
from mirviz.app.widgets.controls import row_of, scrolling
from mirviz.app.widgets.style import plain_label
from mirviz.files import SAMPLES
from mirviz.lessons.reader import Lesson, LessonPage, read_lesson

_NEXT, _BACK, _CLOSE = "Next page of the lesson", "Previous page of the lesson", "Close the lesson"


@cache
def course() -> dict[Path, str]:
    """Return the title of each bundled lesson by its path, in order."""
    paths = sorted((SAMPLES / "lessons").glob("*.lesson"))
    return {path: path.read_text("utf-8").partition("\n")[0].removeprefix("# ") for path in paths}


class LessonBar(QFrame):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._session = window, window.session
        self.lesson: Lesson | None = None
        self.number = 0
        #: The page whose timeline is being made.
        self._coming: tuple[Lesson, int] | None = None
        self.title, self.caption = plain_label(role="title", wrap=True), plain_label(role="prose", wrap=True)
        self.caption.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._session.opened.connect(self._opened)
        self._session.completed.connect(self._completed)
        self._session.open_files.append(self._files)

    def _files(self) -> list[Path]:
        lesson = self.lesson
        return [lesson.path, *(Path(page.request.input.name) for page in lesson.pages)] if lesson else []

    def arrange(self) -> None:
        """Create the buttons. Call this after the lesson's actions have been added."""
        commands = self._window.commands
        self.forward = button_for(commands, _NEXT, "Next")
        buttons = (button_for(commands, _BACK, "Back"), self.forward, button_for(commands, _CLOSE, "Close"))
        column = QVBoxLayout(self)
        column.setContentsMargins(12, 8, 8, 6)
        column.addWidget(self.title)
        column.addWidget(scrolling(self.caption), 1)
        column.addLayout(row_of(*buttons[:2], None, buttons[2]))

    def open(self, path: Path, page: int = 0) -> None:
        def read(lesson: Lesson) -> None:
            self._turn_to(lesson, page % len(lesson.pages))

        panels = [row.text for row in self._window.commands.rows.values() if row.menu == "Panels"]
        self._session.jobs.run("lesson", f"Reading {path.name}", read_lesson, path, panels, on_result=read)

    def turn_by(self, distance: int) -> None:
        """Turn the page. Past either end of a bundled lesson, open the neighbouring lesson."""
        lesson, number = self._coming or (self.lesson, self.number)
        if lesson and 0 <= number + distance < len(lesson.pages):
            self._turn_to(lesson, number + distance)
        elif path := self._neighbour(distance):
            self.open(path, 0 if distance > 0 else -1)

    def can_turn(self, distance: int) -> bool:
        within = self.lesson is not None and 0 <= self.number + distance < len(self.lesson.pages)
        return within or self._neighbour(distance) is not None

    def close_lesson(self) -> None:
        self.lesson = self._coming = None
        self._window.offer_panel(LESSON, False)
        self._window.layouts.suggest(self._window.layouts.preferred)
        self._window.commands.refresh(self._session.theme)

    def _neighbour(self, distance: int) -> Path | None:
        paths = list(course())
        place = paths.index(self.lesson.path) + distance if self.lesson and self.lesson.path in paths else -1
        return paths[place] if 0 <= place < len(paths) else None

    def _turn_to(self, lesson: Lesson, number: int) -> None:
        session, page = self._session, lesson.pages[number]
        if (turn := self._window.commands.named(YOUR_TURN)).isChecked():
            turn.trigger()
        if self._is_open(page) and not session.is_loading:
            self._show(lesson, number)
            return
        if session.request and session.request.input == page.request.input:
            session.rerun(options=page.request.options, function=page.request.function, step=None)
        else:
            session.open(page.request)
        # Nothing is loading if the user would rather keep what they edited.
        self._coming = (lesson, number) if session.is_loading else None

    def _is_open(self, page: LessonPage) -> bool:
        return self._session.request is not None and replace(self._session.request, step=None) == page.request

    def _opened(self) -> None:
        """Close the lesson when other code is opened. Rerunning the lesson's own code keeps it open."""
        request = self._session.request
        if self._coming and self._is_open(self._coming[0].pages[self._coming[1]]):
            return
        self._coming = None
        if self.lesson and request and request.input.name != self.lesson.pages[self.number].request.input.name:
            self.close_lesson()

    def _completed(self) -> None:
        coming, self._coming = self._coming, None
        if coming and self._is_open(page := coming[0].pages[coming[1]]) and page.index < len(self._session.steps):
            self._show(*coming)

    def _show(self, lesson: Lesson, number: int) -> None:
        session, window, page = self._session, self._window, lesson.pages[number]
        self.lesson, self.number, self._coming = lesson, number, None
        self.title.setText(f"{lesson.title} · {number + 1} of {len(lesson.pages)}")
        self.caption.setText(page.caption)
        self.forward.setText("Next lesson" if number + 1 == len(lesson.pages) and self._neighbour(1) else "Next")
        window.layouts.show_lesson(page.panels)
        session.go_to(page.index)
        session.update(selection=page.selection, overlays=page.overlays, search="")
        session.set_state(decision=page.decision)
        window.cfg.canvas.setFocus()
        QTimer.singleShot(0, self, self._frame)

    def _frame(self) -> None:
        self._window.cfg.fit(READABLE)
        self._session.reveal_requested.emit()


def install(window: Window) -> None:
    bar, menu = LessonBar(window), QMenu("Lessons", window)

    def group() -> list[tuple[str, str, Callable[[], None]]]:
        return [
            (title, "A lesson. Space turns its pages.", partial(bar.open, path)) for path, title in course().items()
        ]

    def list_lessons() -> None:
        menu.clear()
        for title, _, show in group():
            menu.addAction(title, show)

    window.commands.add(
        Action("Help", "Start the course", "F7", lambda: bar.open(next(iter(course())))),
        Action("Go", _NEXT, "Space | PgDown", lambda: bar.turn_by(1), enabled=lambda: bar.can_turn(1)),
        Action("Go", _BACK, "Shift+Space | PgUp", lambda: bar.turn_by(-1), enabled=lambda: bar.can_turn(-1)),
        Action("Go", _CLOSE, "Shift+F7", bar.close_lesson, enabled=lambda: bar.lesson is not None),
    )
    window.commands.menus["Help"].addMenu(menu)
    menu.aboutToShow.connect(list_lessons)
    bar.arrange()
    window.add_panel(LESSON, "left-top", lambda: bar, offered=False, size=320)
    window.panel(LESSON)  # the window must own the bar before it is shown
    window.openers[".lesson"] = bar.open
    window.gallery_groups["A course: from SSA to spilling"] = group
