"""The actions that change the number of registers, the allocator and the code."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from PySide6.QtWidgets import QWidget

from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.project.opening import Request
from mirviz.sources import Input, Language, Options
from mirviz.timeline.allocation_counts import assigning_step, assigns_registers
from mirviz.timeline.allocators import BUILT_IN_ALLOCATORS
from mirviz.timeline.step_names import LAST, step_label

PANEL, EDITOR = "What if", "Editor"
_MOST_IN_EXERCISES = 12


class AllocatorSettings:
    """K and its kin as the open timeline has them. Setting one makes the timeline again."""

    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session

    @property
    def _options(self) -> Options:
        """A key that is pressed again before the last run has ended goes on from that run."""
        session = self._session
        request, coming = session.request, session.attempted
        if session.is_loading and request and coming and coming.input == request.input:
            return coming.options
        return request.options if request else Options()

    @property
    def obstacle(self) -> str:
        """Why registers cannot be allocated anew, if that is so."""
        opening = self._session.opening
        if opening is None:
            return "Nothing is open."
        if opening.language is Language.LOG:
            return "A log cannot be run again. Open the C, IR or MIR that it came from."
        return "" if opening.first.function.has_virtual_registers else "This code has no virtual register to allocate."

    @property
    def passes(self) -> tuple[str, ...] | None:
        return self._session.opening.passes if self._session.opening else None

    @property
    def allocator(self) -> str | None:
        return next((name for name in self._options.passes or self.passes or () if name in BUILT_IN_ALLOCATORS), None)

    @property
    def _all(self) -> int:
        """How many general registers the target has; 0 for an exercise."""
        from mirviz.passes.ssa.hoist import general_registers

        return general_registers(self._session.steps[0].function) if self._session.steps else 0

    @property
    def most(self) -> int:
        return max(self._all or _MOST_IN_EXERCISES, self.limit)

    def means_all(self, limit: int) -> bool:
        return 0 < self._all <= limit

    @property
    def limit(self) -> int:
        from mirviz.regalloc.common.allocatable import DEFAULT_REGISTERS

        found = assigning_step(self._session.steps).allocation if self._session.steps else None
        invented = len(found.available or ()) if found else 0
        return self._options.settings.registers or self._all or invented or DEFAULT_REGISTERS

    @property
    def preserved(self) -> int:
        chosen = self._options.settings.preserved
        return min(1 if chosen is None else chosen, self.limit)

    def set_registers(self, limit: int, preserved: int | None = None) -> None:
        from mirviz.app.features.what_if.jobs import with_settings

        limit = max(1, min(limit, self.most))
        survivors = self._options.settings.preserved if preserved in (None, self.preserved) else preserved
        changes = {"registers": limit, "preserved": survivors and min(survivors, limit)}
        self._run(with_settings(self._options, **(dict.fromkeys(changes) if self.means_all(limit) else changes)))

    def set_allocator(self, name: str | None) -> None:
        """None is LLVM's whole pipeline."""
        from mirviz.app.features.what_if.jobs import with_allocator

        if name is None or name != self.allocator:
            self._run(replace(self._options, passes=with_allocator(self.passes, name) if name else None), LAST)

    def set_rich(self, rich: bool) -> None:
        from mirviz.app.features.what_if.jobs import with_settings

        self._session.rerun(options=with_settings(self._options, register_rich=rich))

    def _run(self, options: Options, step: str | None = None) -> None:
        """What changes is the allocation, so an earlier step gives way to that."""
        viewpoint = self._session.viewpoint
        if self.obstacle or viewpoint is None:
            self._window.tell(self.obstacle)
            return
        steps = viewpoint.steps
        assigning = next((index for index, each in enumerate(steps) if assigns_registers(each)), len(steps) - 1)
        self._session.rerun(options=options, step=step or step_label(steps, max(assigning, viewpoint.index)))


def install(window: Window) -> None:
    session, allocator_settings = window.session, AllocatorSettings(window)

    def panel() -> QWidget:
        from mirviz.app.features.what_if.panel import WhatIfPanel

        return WhatIfPanel(window, allocator_settings)

    def editor() -> QWidget:
        from mirviz.app.features.what_if.editor_panel import EditorPanel

        return EditorPanel(window)

    def change_registers(by: int) -> None:
        allocator_settings.set_registers(allocator_settings.limit + by)
        if not allocator_settings.obstacle:
            window.tell(
                "All registers."
                if allocator_settings.means_all(allocator_settings.limit)
                else f"K = {allocator_settings.limit}."
            )

    def swap_allocator() -> None:
        following = dict(pairwise(BUILT_IN_ALLOCATORS))
        allocator_settings.set_allocator(following.get(allocator_settings.allocator or "", BUILT_IN_ALLOCATORS[0]))

    def compare_rich() -> None:
        from mirviz.app.features.comparing.window import SideBySide
        from mirviz.app.features.what_if.jobs import hoisting_figures, poor_and_rich

        if allocator_settings.obstacle or not session.request:
            window.tell(allocator_settings.obstacle)
            return
        titles = ("Not register-rich", "Register-rich: addresses are hoisted too, and past calls")
        SideBySide(window, *poor_and_rich(session.request, allocator_settings.passes), titles, hoisting_figures).show()

    def new_exercise() -> None:
        session.open(Request(Input("exercise.mir", (SAMPLES / "exercise.mir").read_bytes()), step=LAST))
        window.show_panel(EDITOR)

    def save_text() -> None:
        shown: Any = window.show_panel(EDITOR)
        shown.save_as()

    def offer_editor(error: MirvizError) -> None:
        asked, shown = session.attempted, session.request and session.request.input
        if error.line and asked and asked.input != shown and asked.input.path and asked.input.path.suffix == ".mir":
            window.tell("Ctrl+T shows the error in the editor.")

    session.failed.connect(offer_editor)
    window.commands.add(
        Action("File", "New exercise", "Ctrl+N", new_exercise),
        Action("File", "Save the edited MIR as…", "Alt+S", save_text),
        Action("Pipeline", "One register fewer", "J", lambda: change_registers(-1)),
        Action("Pipeline", "One register more", "Shift+J", lambda: change_registers(1)),
        Action("Pipeline", f"Allocate with {' or '.join(BUILT_IN_ALLOCATORS)}", "F4", swap_allocator),
        Action("Pipeline", "Compare with a register-rich target", "F6", compare_rich),
    )
    window.add_panel(PANEL, "bottom", panel, "Alt+W")
    window.add_panel(EDITOR, "left-low", editor, "Ctrl+T", shown=False)
