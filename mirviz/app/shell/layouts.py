"""The layouts: for each kind of work, the panels that it needs. Each remembers how the user rearranged it."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QApplication

from mirviz.app.shell.dock_area import DockArea
from mirviz.project.timelines import FunctionTimeline

EXPLORE, ALLOCATE, DEBUG, PRESENT, LESSON = "Explore", "Allocate", "Debug", "Present", "Lesson"
_LARGE_HEIGHT = 860


@dataclass(frozen=True)
class WindowLayout:
    panels: tuple[str, ...]
    #: These open too in a large window.
    with_room: tuple[str, ...] = ()
    is_remembered: bool = True


LAYOUTS = {
    EXPLORE: WindowLayout(("Passes", "Inspector"), ("Registers",)),
    ALLOCATE: WindowLayout(("Passes", "Registers", "Interference"), ("Inspector",)),
    DEBUG: WindowLayout(("Passes", "Inspector", "Problems"), ("Registers",)),
    PRESENT: WindowLayout((), is_remembered=False),
    LESSON: WindowLayout(("Lesson", "Passes"), ("Inspector",), is_remembered=False),
}


class Layouts(QObject):
    changed = Signal()

    def __init__(self, docks: DockArea, settings: QSettings) -> None:
        super().__init__(docks)
        self._docks, self._settings = docks, settings
        self.current = ""
        saved = settings.value("layout")
        #: The user's own choice, for an input that calls for no other layout.
        self.preferred = saved if saved in (ALLOCATE, DEBUG) else EXPLORE
        self._before_presenting = self.preferred
        self._of_page: Sequence[str] = ()

    def choose(self, name: str) -> None:
        """Switch to a layout because the user asked for it, and prefer it from now on."""
        self.preferred = name
        self._settings.setValue("layout", name)
        self._switch(name)

    def fitting(self, timeline: FunctionTimeline | None) -> str:
        """Return the layout that suits an input."""
        has_limit = timeline and timeline.request.options.settings.registers is not None
        return ALLOCATE if timeline and (timeline.viewpoint.function.is_exercise or has_limit) else self.preferred

    def suggest(self, name: str) -> None:
        """Switch to the layout that suits the input. Present stays, and so do the tools that the user added."""
        if self.current == PRESENT:
            self._before_presenting = name
            return
        old = LAYOUTS.get(self.current)
        is_kept = old and old.is_remembered and LAYOUTS[name].is_remembered and name != self.current
        own = (*old.panels, *old.with_room) if old else ()
        added = [d.title for d in self._docks.open_docks if is_kept and d.title not in own and d.place != "right"]
        focus = QApplication.focusWidget()
        self._switch(name)
        for title in added:
            self._docks.open(title)
        (focus if focus and focus.isVisible() else self._docks.graph).setFocus()

    def show_lesson(self, panels: Sequence[str]) -> None:
        """Show a lesson's text with the panels that its page names, and without those of the page before."""
        for title in set(self._of_page) - set(panels) if LESSON in (self.current, self._before_presenting) else ():
            self._docks.close_dock(self._docks.docks[title])
        self._of_page = panels
        self.suggest(LESSON)
        for title in (LESSON, *panels):
            if self.current != PRESENT or self._docks.docks[title].is_picture:
                self._docks.open(title, keep=panels)
            else:
                self._docks.close_dock(self._docks.docks[title])

    def replace_with_usual(self, title: str) -> None:
        """Close a panel, and open the one that the layout has in its place."""
        docks = self._docks.docks
        self._docks.close_dock(docks[title])
        for usual in LAYOUTS[self.current].panels:
            if docks[usual].place == docks[title].place:
                self._docks.open(usual)

    def toggle_presenting(self) -> None:
        self._switch(self._before_presenting if self.current == PRESENT else PRESENT)

    def reset(self) -> None:
        """Arrange the current layout as it first was."""
        layout = LAYOUTS[self.current]
        has_room = self._docks.window().height() >= _LARGE_HEIGHT
        self._docks.reset()
        self._docks.open_only((*layout.panels, *(layout.with_room if has_room else ())))

    def remember(self) -> None:
        if self.current and LAYOUTS[self.current].is_remembered:
            self._settings.setValue(f"layouts/{self.current}", self._docks.arrangement())

    def _switch(self, name: str) -> None:
        if name == self.current:
            return
        self.remember()
        self._docks.graph.setFocus()
        if name == PRESENT:
            self._before_presenting = self.current
        companions = [dock.title for dock in self._docks.open_docks if name == PRESENT and dock.is_picture]
        self.current = name
        if not self._docks.restore(self._settings.value(f"layouts/{name}")):
            self.reset()
        kept = {PRESENT: companions, LESSON: self._of_page}.get(name, ())
        for title in kept:
            self._docks.open(title, keep=kept)
        self._docks.graph.setFocus()  # the editor takes the keyboard as it opens, and keys would be typed into the code
        self.changed.emit()
