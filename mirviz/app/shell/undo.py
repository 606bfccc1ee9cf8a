"""Undo and redo for the markup. Markup is immutable, so a change is the value before and the value after."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from mirviz.app.session import Session
from mirviz.project.opening import Opened
from mirviz.view.markup import Markup


class MarkupHistory:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.earlier: list[Markup] = []
        self.undone: list[Markup] = []
        #: For each run of a function. After a rerun, the ids in older markups would mean other things.
        self._stacks = WeakKeyDictionary[Opened, tuple[list[Markup], list[Markup]]]()
        session.opened.connect(self._switch_stacks)

    @property
    def markup(self) -> Markup:
        return self._session.viewpoint.markup if self._session.viewpoint else Markup()

    def change(self, start: Markup | None = None, **changes: Any) -> None:
        """Change the markup as one undoable step. `start` replaces the present markup as the base, for a drag."""
        start = start or self.markup
        if (changed := replace(start, **changes)) != start:
            self._session.stay()  # or the new input would take this change with it, unasked
            self.earlier.append(start)
            self.undone.clear()
        self._session.update(markup=changed)

    def undo(self) -> None:
        self._shift(self.earlier, self.undone)

    def redo(self) -> None:
        self._shift(self.undone, self.earlier)

    def _switch_stacks(self) -> None:
        assert self._session.opening
        self.earlier, self.undone = self._stacks.setdefault(self._session.opening, ([], []))

    def _shift(self, source: list[Markup], destination: list[Markup]) -> None:
        if source:
            destination.append(self.markup)
            self._session.update(markup=source.pop())
