"""Collect the instructions, blocks and edges of a run as it goes, within the limits on a trace's length."""

from collections import Counter
from dataclasses import replace

from mirviz.analysis.counts import CountKind, count_without_assignment
from mirviz.analysis.frequency import frequencies
from mirviz.execute.trace.model import MAX_LISTED, ExecutedCount, ExecutedInstruction, Trace, TracedValue
from mirviz.mir import At, Function, Instruction

_COUNTED = {
    CountKind.UNKNOWN_COPY: "copies",
    CountKind.COPY: "copies",  # a swap, which counts whatever the assignment
    CountKind.SPILL: "spills",
    CountKind.RELOAD: "reloads",
    CountKind.FOLDED_SPILL: "folded_spills",
    CountKind.FOLDED_RELOAD: "folded_reloads",
}
_ANNOTATIONS = ("CFI_INSTRUCTION", "LIFETIME_", "EH_LABEL", "GC_LABEL", "ANNOTATION_LABEL", "BUNDLE", "PSEUDO_PROBE")


def is_traced(instruction: Instruction) -> bool:
    """Tell whether an instruction does something, and does not only describe the code around it."""
    return not (instruction.is_debug or instruction.opcode.startswith(_ANNOTATIONS))


class RunTally:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._listed: list[ExecutedInstruction] = []
        self._entries: list[tuple[TracedValue, ...]] = []
        self._times = Counter[At]()
        self._blocks = Counter[int]()
        self._edges = Counter[tuple[int, int]]()
        self._activations = 0
        #: How many instructions have begun.
        self.total = 0

    def enter_function(self, values: tuple[TracedValue, ...]) -> int:
        """Return the number of the new activation."""
        if self.total < MAX_LISTED:
            self._entries.append(values)
        self._activations += 1
        return self._activations - 1

    def enter_block(self, number: int, source: int | None) -> None:
        self._blocks[number] += 1
        if source is not None:
            self._edges[source, number] += 1

    def begin(self, at: At, activation: int, arm: int | None = None) -> int | None:
        """Count an instruction. Return its index, if the list still has room for it."""
        self._times[at] += 1
        self.total += 1
        if self.total > MAX_LISTED:
            return None
        self._listed.append(ExecutedInstruction(at, activation, (), arm))
        return self.total - 1

    def set_values(self, index: int, values: tuple[TracedValue, ...]) -> None:
        self._listed[index] = self._listed[index]._replace(values=values)

    def added_to(self, trace: Trace, is_complete: bool = True) -> Trace:
        """Return a trace that has only its outcome so far, with all that was collected."""
        notes = list(trace.notes)
        if self.total > MAX_LISTED:
            notes.append(f"Only the first {MAX_LISTED:,} instructions are listed.")
        if not is_complete:
            notes.append(f"The counts cover only the first {self.total:,} instructions.")
        return replace(
            trace,
            instructions=tuple(self._listed),
            entries=tuple(self._entries),
            blocks={
                each.number: self._blocks[each.number] for each in self._function.blocks if self._blocks[each.number]
            },
            edges=dict(self._edges),
            counts=self._counts(),
            is_complete=is_complete,
            notes=tuple(notes),
        )

    def _counts(self) -> dict[str, ExecutedCount]:
        function = self._function
        places = {"instructions": [site.at for site in function.sites() if is_traced(site.instruction)]}
        places |= {name: [] for name in _COUNTED.values()}
        for item in count_without_assignment(function, function.header.spill_slots, "").counted:
            if item.kind in _COUNTED:
                places[_COUNTED[item.kind]].append(item.at)
        runs = frequencies(function)
        return {
            name: ExecutedCount(
                sum(self._times[at] for at in found), self._activations * sum(runs[at.block] for at in found)
            )
            for name, found in places.items()
        }
