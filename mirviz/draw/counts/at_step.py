"""A timeline's copies, spills and reloads, as seen from one of its steps.

They are counted once, in the code that the allocator left, and found at the other steps by their ids.
"""

from collections import defaultdict
from collections.abc import Mapping

from mirviz.analysis.causes import CauseKind, cause_of
from mirviz.analysis.counts import Counted, CountKind, Counts
from mirviz.draw.picture import LegendKey
from mirviz.mir import At, Function
from mirviz.mir.analyses import Analyses, per_function
from mirviz.mir.function import PLACE
from mirviz.timeline.allocation_counts import assigning_step, assigns_registers, counts_at
from mirviz.view.greedy_reasons import GreedyRun, Reasons, greedy_runs, reasons_for_item
from mirviz.view.viewpoint import Viewpoint

KEYS = {
    CountKind.COPY: LegendKey("counted copy", "copy", mark="⇒"),
    CountKind.IDENTITY_COPY: LegendKey("identity copy", "muted", "text", "≡"),
    CountKind.UNCOUNTED_COPY: LegendKey("copy not counted", "muted", "text", "□"),
    CountKind.UNKNOWN_COPY: LegendKey("copy, not known if counted", "muted", "text", "?"),
    CountKind.SPILL: LegendKey("spill", "spill", mark="▼"),
    CountKind.RELOAD: LegendKey("reload", "reload", mark="▲"),
    CountKind.FOLDED_SPILL: LegendKey("folded spill", "spill", mark="▽"),
    CountKind.FOLDED_RELOAD: LegendKey("folded reload", "reload", mark="△"),
    CountKind.ZERO_COST_FOLDED_RELOAD: LegendKey("zero-cost folded reload", "reload", "text", "△0"),
}
_CAUSES = {
    CauseKind.FIXED_REGISTER: "a fixed register",
    CauseKind.TIED_OPERAND: "a tied operand",
    CauseKind.INTERFERENCE: "interference",
    CauseKind.PRESSURE: "too many live",
    CauseKind.ACROSS_CALL: "a call",
    CauseKind.UNEXPLAINED: "none found",
}


class StepCounts:
    def __init__(
        self, counts: Counts, function: Function, counted_at: str, is_before: bool, runs: tuple[GreedyRun, ...]
    ) -> None:
        self._runs = runs
        self.counts, self.function = counts, function
        #: The name of the step that was counted, and whether the step in view comes before it.
        self.counted_at, self.is_before = counted_at, is_before
        by_id = defaultdict(list)
        for item in counts.counted:
            by_id[item.id].append(item)
        self.by_id: Mapping[int, list[Counted]] = dict(by_id)

    @property
    def analyses(self) -> Analyses:
        return self.function.analyses

    def cause(self, item: Counted) -> str:
        """Return LLVM's reason where it is known, and else an inferred one. It is empty for what has no cost."""
        if (reasons := self.reasons(item)) and reasons.cause:
            return reasons.cause
        return self.inferred_cause(item)

    def reasons(self, item: Counted) -> Reasons | None:
        return reasons_for_item(self._runs, item)

    def inferred_cause(self, item: Counted) -> str:
        """Return an item's likely cause, with the places of the step in view."""
        if not (item.allocation and (cause := cause_of(item))):
            return ""
        code = item.allocation.function
        reason = PLACE.sub(lambda at: self._place(At.parse(at[0]), code), cause.reason)
        return f"{_CAUSES[cause.why]} (inferred): {reason}"

    def _place(self, at: At, counted: Function) -> str:
        """Return the place that an instruction of the counted code has in the step in view."""
        site = self.function.find(counted.site(at).id)
        return str(site.at) if site else f"{at} of the allocator's code"

    def why_absent(self) -> str:
        """Explain why a copy in this step is not among the counted ones."""
        if self.is_before:
            return f"not counted: it is gone by the time that {self.counted_at} assigns registers"
        return f"not counted: it was made after {self.counted_at} assigned registers"


def counts_in_view(viewpoint: Viewpoint) -> StepCounts:
    counted = assigning_step(viewpoint.steps)
    counted = counted if assigns_registers(counted) else viewpoint.step
    is_before = viewpoint.index < viewpoint.steps.index(counted)
    counts = counts_at(counted, viewpoint.steps)
    return _step_counts(viewpoint.function, counts, counted.name, is_before, greedy_runs(viewpoint.steps))


@per_function
def _step_counts(
    function: Function, counts: Counts, counted_at: str, is_before: bool, runs: tuple[GreedyRun, ...]
) -> StepCounts:
    return StepCounts(counts, function, counted_at, is_before, runs)


def route_of_copy(item: Counted) -> str:
    """Describe the source and destination of a copy, spill or reload, as far as they are known."""
    if item.source and item.destination:
        return f"{item.source} → {item.destination}"
    return f"from {item.source}" if item.source else f"to {item.destination}" if item.destination else ""
