"""The one viewpoint that all panels of a window show, and the ways to change it."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from mirviz.draw.theme import Theme, theme_named
from mirviz.timeline.ir_steps import ir_step_count
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Selection, Viewpoint


class SharedView(QObject):
    """It knows nothing of inputs and jobs. `Session` adds those, and supplies the steps."""

    #: More steps have arrived, or the rule for which are listed has changed.
    steps_changed = Signal()
    #: The viewpoint or the theme has changed.
    changed = Signal()
    #: Panels should scroll to the selection.
    reveal_requested = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.viewpoint: Viewpoint | None = None
        self.theme: Theme = theme_named("light")
        self.lists_all_steps = False
        #: The step to go to once all have arrived, unless the user goes elsewhere first.
        self._wanted_step: str | None = None

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.viewpoint.steps if self.viewpoint else ()

    @property
    def is_loading(self) -> bool:
        """Whether more steps are to come."""
        raise NotImplementedError

    def update(self, **changes: Any) -> None:
        """Change fields of the viewpoint."""
        if self.viewpoint:
            if changes.get("index", self.viewpoint.index) != self.viewpoint.index:
                self.viewpoint = self.viewpoint.at(changes["index"])
            self.viewpoint = replace(self.viewpoint, **changes)
            self.changed.emit()

    def set_state(self, **changes: Any) -> None:
        """Change fields of the viewpoint's `ViewState`."""
        if self.viewpoint:
            self.update(state=replace(self.viewpoint.state, **changes))

    def set_theme(self, name: str) -> None:
        self.theme = theme_named(name)
        self.changed.emit()

    def toggle_overlay(self, name: str) -> None:
        if self.viewpoint:
            self.update(overlays=self.viewpoint.overlays ^ {name})

    def select(self, selection: Selection, reveal: bool = False, step: int | None = None) -> None:
        self.update(selection=selection, **({} if step is None else {"index": step}))
        if reveal:
            self.reveal_requested.emit()

    def go_to(self, index: int) -> None:
        self._wanted_step = None
        if self.viewpoint and index != self.viewpoint.index:
            self.update(index=index)

    def listed_steps(self) -> list[int]:
        """Return the steps that the pass list shows and the keys stop at. A real pass must have done something."""
        last, current = len(self.steps) - 1, self.viewpoint.index if self.viewpoint else 0
        selection = ir_step_count(self.steps)
        return [
            index
            for index, step in enumerate(self.steps)
            if self.lists_all_steps
            or index in (0, current, selection)
            or (index == last and not self.is_loading)
            or step.origin is None
            or step.events
            or step.problems
            or step.stopped
        ]

    def list_all_steps(self, wanted: bool) -> None:
        self.lists_all_steps = wanted
        self.steps_changed.emit()

    def listed_step(self, distance: int) -> int:
        """Return the listed step that far from the one in view, or the last one in that direction."""
        listed = self.listed_steps()
        here = listed.index(self.viewpoint.index) if self.viewpoint else 0
        return listed[max(0, min(here + distance, len(listed) - 1))]

    def step_by(self, distance: int) -> None:
        if self.viewpoint:
            self.go_to(self.listed_step(distance))
