"""The actions that open a lesson, turn its pages and export it."""

from functools import partial

from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QMenu

from mirviz.app.features.lessons.panel import ANSWER, BACK, CLOSE, NEXT, LessonPanel
from mirviz.app.features.lessons.player import LessonPlayer, course
from mirviz.app.features.opening.gallery import COURSE
from mirviz.app.shell.actions import Action
from mirviz.app.shell.layouts import LESSON
from mirviz.app.shell.window import GalleryItem, Window
from mirviz.lessons.folder import LESSON_SUFFIX


def install(window: Window) -> None:
    player, menu = LessonPlayer(window), QMenu("Lessons", window)

    def group() -> list[GalleryItem]:
        tip = "A lesson. Space turns its pages."
        return [(title, tip, partial(player.open, path)) for path, title in course().items()]

    def list_lessons() -> None:
        menu.clear()
        for title, _, show in group():
            menu.addAction(title, show)

    def begin_answer() -> None:
        window.show_panel(LESSON)
        panel.answer.setFocus()

    def narration() -> str:
        """Return the page's caption as plain text, unless the panel shows it."""
        is_wanted = player.progress and not panel.isVisible()
        return QTextDocumentFragment.fromHtml(panel.caption.text()).toPlainText() if is_wanted else ""

    def export(is_whole_course: bool) -> None:
        from mirviz.app.features.lessons.exporting import ask_to_export  # imported late, to start the window sooner

        ask_to_export(window, player, is_whole_course)

    def is_open() -> bool:
        return player.progress is not None

    def is_on_disk() -> bool:
        return bool(player.progress and player.progress.lesson.stamps)

    def asks() -> bool:
        return bool(player.progress and player.progress.page.question)

    window.commands.add(
        Action("Help", "Start the course", "F7", lambda: player.open(next(iter(course())))),
        Action("Go", NEXT, "Space | PgDown", lambda: player.turn_by(1), enabled=lambda: player.can_turn(1)),
        Action("Go", BACK, "Shift+Space | PgUp", lambda: player.turn_by(-1), enabled=lambda: player.can_turn(-1)),
        Action("Go", ANSWER, "Ctrl+Return", begin_answer, enabled=asks),
        Action("Go", CLOSE, "Shift+F7", player.close, enabled=is_open),
    )
    window.commands.add(
        Action("File", "Export the lesson…", "", partial(export, False), enabled=is_open),
        Action("File", "Export its whole course…", "", partial(export, True), enabled=is_on_disk),
    )
    window.commands.menus["Help"].addMenu(menu)
    menu.aboutToShow.connect(list_lessons)
    panel = LessonPanel(window, player)
    window.add_panel(LESSON, "left-top", lambda: panel, offered=False, size=320)
    window.panel(LESSON)  # the window must own the panel before it is shown
    window.openers[LESSON_SUFFIX] = player.open
    window.gallery_groups[COURSE] = group
    window.narration = narration
