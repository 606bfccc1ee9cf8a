"""The API's comparison of two timelines."""

from dataclasses import dataclass, field

from mirviz.api.timeline import Timeline
from mirviz.sources.module_assembly import module_assemblies
from mirviz.timeline.compare.assembly import unified_diff
from mirviz.timeline.compare.pass_counts import PassCounts, pass_counts
from mirviz.timeline.compare.runs import Comparison


@dataclass(frozen=True)
class TimelineComparison:
    """How two runs of one function differ, from `mirviz.compare`."""

    #: The first pass after which they differ, and the first after which they never agree again.
    first_difference: str | None
    lasting_difference: str | None
    #: This and the diff are None unless both runs end in assembly.
    same_assembly: bool | None
    assembly_diff: str | None = field(repr=False)
    notes: tuple[str, ...]
    _comparison: Comparison = field(repr=False, compare=False)

    @property
    def counts(self) -> list[tuple[str, PassCounts | None, PassCounts | None]]:
        """Each pass's name, with the counts after it in A and in B. A run that lacks the pass has None."""
        a, b = self._comparison.a, self._comparison.b
        pairs = [(None if i is None else a[i], None if j is None else b[j]) for i, j in self._comparison.rows()]
        return [
            (either.name, pass_counts(here.function) if here else None, pass_counts(there.function) if there else None)
            for here, there in pairs
            if (either := here or there)
        ]


def compare(a: Timeline, b: Timeline) -> TimelineComparison:
    """Compare two runs of a function, as `mirviz compare --function` does."""
    comparison = Comparison(a._timeline.steps, b._timeline.steps, lambda: module_assemblies(a._source, b._source))
    first, lasting, rows = comparison.first_difference, comparison.lasting_difference, comparison.assembly_rows
    diff = None if rows is None else "".join(f"{line}\n" for line in unified_diff(rows))
    return TimelineComparison(
        first.name if first else None,
        lasting.name if lasting else None,
        comparison.same_assembly,
        diff,
        comparison.notes,
        comparison,
    )
