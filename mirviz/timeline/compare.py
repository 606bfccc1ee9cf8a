"""Compare two runs on one function: line up their passes, and find the first after which the code differs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mirviz.mir import Function
from mirviz.timeline.choose import current_name
from mirviz.timeline.diff import BlockDiff, RowKind, diff
from mirviz.timeline.infer import carry_ids
from mirviz.timeline.match import match
from mirviz.timeline.sequences import common
from mirviz.timeline.step import Kind, Step

# A log that lacks more passes than this in a row, each changing the code, was told not to print them.
_LACKING = 2


@dataclass(frozen=True)
class Difference:
    #: The pass at which the runs part.
    name: str
    #: The two steps to show side by side.
    a: int
    b: int
    #: The blocks that differ. `before` is A's side and `after` is B's.
    blocks: tuple[BlockDiff, ...]
    #: "A" or "B", if the other run lacks the pass.
    only_in: str | None = None
    notes: tuple[str, ...] = ()


class Comparison:
    def __init__(self, a: Sequence[Step], b: Sequence[Step]) -> None:
        self.a, self.b = a, b
        #: The indexes of the steps that are the same pass.
        self.pairs = common([_role(step) for step in a], [_role(step) for step in b])
        self._differing: dict[tuple[Function, Function], tuple[BlockDiff, ...]] = {}

    def rows(self) -> Iterator[tuple[int | None, int | None]]:
        """Both pass lists as one. A pass that only one run has is beside None."""
        i = j = 0
        for next_i, next_j in [*self.pairs, (len(self.a), len(self.b))]:
            yield from ((each, None) for each in range(i, next_i))
            yield from ((None, each) for each in range(j, next_j))
            if next_i < len(self.a):
                yield next_i, next_j
            i, j = next_i + 1, next_j + 1

    def differing(self, i: int, j: int) -> tuple[BlockDiff, ...]:
        """The blocks in which two steps differ in more than flags, classes and numbering."""
        key = self.a[i].function, self.b[j].function
        if key not in self._differing:
            blocks = () if _code(key[0]) == _code(key[1]) else side_by_side(*key)
            self._differing[key] = tuple(block for block in blocks if self._counts(block))
        return self._differing[key]

    def _counts(self, block: BlockDiff) -> bool:
        if not (self._ignores_debug and block.before and block.after) or block.edges_changed or block.moved:
            return block.changed
        sites = (row.before or row.after for row in block.rows if row.kind is not RowKind.SAME)
        return any(site and not site.instruction.is_debug for site in sites)

    @cached_property
    def _ignores_debug(self) -> bool:
        """With -g on one side only, the question is whether it changes the code."""
        a, b = (any(line.is_debug for line in run[0].function.instructions()) for run in (self.a, self.b))
        return a != b

    @cached_property
    def first_difference(self) -> Difference | None:
        pairs = self.pairs or [(len(self.a) - 1, len(self.b) - 1)]
        agreed: tuple[int, int] | None = None
        for i, j in pairs:
            lone = self._lone(agreed, (i, j)) if agreed else []
            if lone and self._complete and self.differing(i - 1, j - 1):
                return lone[0]
            if self.differing(i, j) or bool(self.a[i].stopped) != bool(self.b[j].stopped):
                if 0 < len(lone) <= _LACKING and self.differing(i - 1, j - 1):
                    return lone[0]
                return Difference(self.a[i].name, i, j, self.differing(i, j), notes=self._doubts(i, j, agreed, lone))
            agreed = i, j
        last = len(self.a) - 1, len(self.b) - 1
        lone = self._lone(pairs[-1], (len(self.a), len(self.b)))
        ending = bool(self.a[-1].stopped) != bool(self.b[-1].stopped)
        return lone[0] if lone and (ending or (self._may_blame(lone) and self.differing(*last))) else None

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know besides the first difference. A flag may be where the trouble began."""
        found = self.first_difference
        notes = ["Only one run has debug instructions, so they are ignored."] * self._ignores_debug
        for i, j in self.pairs:
            if found and (i >= found.a or j >= found.b):
                break
            if _code(self.a[i].function) != _code(self.b[j].function):
                notes.append(f"After {self.a[i].name} they differ in flags, classes, numbering or spelling only.")
                break
        if found:
            return (*found.notes, *notes)
        if (
            self.pairs
            and (lone := self._lone(self.pairs[-1], (len(self.a), len(self.b))))
            and not self._may_blame(lone)
        ):
            notes.append(
                f"Only {lone[0].only_in} goes on after {self.a[self.pairs[-1][0]].name}; the rest is not compared."
            )
        return tuple(notes)

    @cached_property
    def _complete(self) -> bool:
        """Whether both list every pass that ran. A saved log may show only some."""
        return all(step.origin is None or step.origin.command for step in (self.a[-1], self.b[-1]))

    def _may_blame(self, lone: list[Difference]) -> bool:
        return self._complete or len(lone) <= _LACKING

    def _lone(self, start: tuple[int, int], end: tuple[int, int]) -> list[Difference]:
        """The passes between two shared ones that only one run has and that do something, the first with its diff."""
        places = [("A", self.a[i], i, start[1]) for i in range(start[0] + 1, end[0])]
        places += [("B", self.b[j], start[0], j) for j in range(start[1] + 1, end[1])]
        found: list[Difference] = []
        for side, step, i, j in places:
            if step.stopped or any(event.kind is not Kind.LEFT_ALONE for event in step.events):
                notes = (f"Only {side} has this pass.", *_stops(self.a[i], self.b[j]))
                found.append(Difference(step.name, i, j, () if found else self.differing(i, j), side, notes))
        return found

    def _doubts(self, i: int, j: int, agreed: tuple[int, int] | None, lone: list[Difference]) -> tuple[str, ...]:
        notes = list(_stops(self.a[i], self.b[j]))
        targets = self.a[i].function.target.name, self.b[j].function.target.name
        if targets[0] != targets[1]:
            notes.append(f"A is for {targets[0]} and B is for {targets[1]}.")
        if not self.pairs:
            notes.append("The runs have no pass in common, so their last steps are compared.")
        elif len(lone) > _LACKING or (agreed is None and (i or j)):
            notes.append("Only one run shows the passes just before this one, so they may have parted in one of those.")
        return tuple(notes)


def side_by_side(a: Function, b: Function) -> list[BlockDiff]:
    """The diff of two functions from different timelines. B's side has ids made for it, so go by `Site.at` there."""
    return diff(a, carry_ids(match(a, b))[0])


def _role(step: Step) -> str:
    """Each target has its own name for instruction selection."""
    name = current_name(step.name)
    return "isel" if name.endswith("-isel") and name != "finalize-isel" else name


def _code(function: Function) -> list[object]:
    return [(block.number, block.instructions, block.successors) for block in function.blocks]


def _stops(a: Step, b: Step) -> Iterator[str]:
    return (f"{side} stops here: {step.stopped}" for side, step in (("A", a), ("B", b)) if step.stopped)
