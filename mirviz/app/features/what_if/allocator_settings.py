"""Read and change the open timeline's allocator and its number of registers."""

from dataclasses import replace

from mirviz.app.features.what_if.jobs import with_settings
from mirviz.app.shell.window import Window
from mirviz.passes import with_allocator
from mirviz.passes.ssa.hoist import general_registers
from mirviz.project.allocator_comparison import is_users
from mirviz.regalloc.common.exercise_registers import DEFAULT_REGISTERS, exercise_registers
from mirviz.sources import Language, Options
from mirviz.timeline.allocation_counts import assigns_registers
from mirviz.timeline.allocators import BUILT_IN_ALLOCATORS
from mirviz.timeline.step_names import LAST, step_label

_MOST_IN_EXERCISES = 12


class AllocatorSettings:
    """The open timeline's allocator and register limits. Setting one runs the passes again."""

    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session

    @property
    def _options(self) -> Options:
        """The options of the run under way, if any, so that repeated keys add up; otherwise the open timeline's."""
        session = self._session
        request, coming = session.request, session.attempted
        if session.is_loading and request and coming and coming.input == request.input:
            return coming.options
        return request.options if request else Options()

    @property
    def why_unavailable(self) -> str:
        """Why the allocation cannot be run again, or an empty string if it can."""
        opening = self._session.opening
        if opening is None:
            return "Nothing is open."
        if opening.language is Language.LOG:
            return "A log cannot be run again. Open the C, IR or MIR that it came from."
        has_values = opening.first.function.has_virtual_registers or opening.first.function.is_bare_graph
        return "" if has_values else "This code has no virtual register to allocate."

    @property
    def passes(self) -> tuple[str, ...] | None:
        return self._session.opening.passes if self._session.opening else None

    @property
    def choices(self) -> tuple[str, ...]:
        """The allocators that can be run: the built-in ones, and the user's own."""
        return (*BUILT_IN_ALLOCATORS, *filter(None, [self._options.allocator]))

    @property
    def allocator(self) -> str | None:
        return next((name for name in self._options.passes or self.passes or () if name in self.choices), None)

    @property
    def _target_registers(self) -> int:
        """How many general registers the target has; 0 for an exercise."""
        return general_registers(self._session.steps[0].function) if self._session.steps else 0

    @property
    def max_registers(self) -> int:
        return max(self._target_registers or _MOST_IN_EXERCISES, self.limit)

    def means_all(self, limit: int) -> bool:
        return 0 < self._target_registers <= limit

    @property
    def limit(self) -> int:
        first = self._session.steps[0].function if self._session.steps else None
        usual = len(exercise_registers(first, None)) if first and first.is_exercise else DEFAULT_REGISTERS
        return self._options.settings.registers or self._target_registers or usual

    @property
    def preserved(self) -> int:
        chosen = self._options.settings.preserved
        return min(1 if chosen is None else chosen, self.limit)

    def set_registers(self, limit: int, preserved: int | None = None) -> None:
        limit = max(1, min(limit, self.max_registers))
        survivors = self._options.settings.preserved if preserved in (None, self.preserved) else preserved
        changes = {"registers": limit, "preserved": survivors and min(survivors, limit)}
        self._run(with_settings(self._options, **(dict.fromkeys(changes) if self.means_all(limit) else changes)))

    def set_allocator(self, name: str | None) -> None:
        """Run again with a built-in allocator, or for None with LLVM's whole pipeline."""
        if name is None or name != self.allocator:
            saved = [
                step.name for step in self._session.steps[1:] if is_users(step) and (step.allocation or step.decisions)
            ]
            passes = with_allocator(self.passes, name, (*self.choices, *saved)) if name else None
            self._run(replace(self._options, passes=passes, allocator=name and self._options.allocator), LAST)

    def set_rich(self, rich: bool) -> None:
        self._session.rerun(options=with_settings(self._options, register_rich=rich))

    def set_textbook(self, textbook: bool) -> None:
        self._run(with_settings(self._options, textbook=textbook))

    def _run(self, options: Options, step: str | None = None) -> None:
        """Rerun with these options, and show the allocation unless a later step is in view."""
        viewpoint = self._session.viewpoint
        if self.why_unavailable or viewpoint is None:
            self._window.tell(self.why_unavailable)
            return
        steps = viewpoint.steps
        assigning = next((index for index, each in enumerate(steps) if assigns_registers(each)), len(steps) - 1)
        self._session.rerun(options=options, step=step or step_label(steps, max(assigning, viewpoint.index)))
