"""The decisions of an algorithm that can be stepped through, and an allocator's state after each.

An allocator fills a `Round` for each attempt at the function, and puts `Decisions(rounds)` on its step:

    record = Round(function)
    record.add(DecisionKind.START, "There are 2 values")
    record.add(DecisionKind.ASSIGN, "%7 gets $rax", ["%7"], assigned=[("%7", "$rax")])
    Decisions([record]).state(1).registers      {"%7": "$rax"}

A state is replayed from the start of its round, so stepping is as cheap in any order. An allocator that has more to
show, such as a graph or a queue, subclasses `Round` and `AllocatorState`. The algorithms that come before
allocation fill a table instead: their rounds are `Worksheet`s.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import accumulate
from math import inf
from typing import NamedTuple, overload

from mirviz.mir import Function
from mirviz.mir.three_address.printer import as_written
from mirviz.wording import cost_text


class DecisionKind(StrEnum):
    """Workspaces, lessons and `steps --decisions` use these strings."""

    # Of any algorithm. A round's first decision is a START.
    START = "start"
    START_AGAIN = "start-again"
    DONE = "done"
    # Of liveness and dominators.
    USE_DEF = "use-def"
    UPDATE = "update"
    NO_CHANGE = "no-change"
    IDOM = "idom"
    FRONTIER = "frontier"
    # Of the way into SSA form and out.
    VARIABLE = "variable"
    PLACE_PHI = "place-phi"
    NO_PHI = "no-phi"
    ENTER = "enter"
    RENAME = "rename"
    PHI_ARM = "phi-arm"
    LEAVE = "leave"
    COPY = "copy"
    LOST_COPY = "lost-copy"
    SWAP_PROBLEM = "swap-problem"
    REMOVE_PHI = "remove-phi"
    # Of any allocator.
    ASSIGN = "assign"
    EVICT = "evict"  # the first value takes the register of the others
    DISPLACE = "displace"  # as EVICT, where the others cannot be spilled and must avoid that register next round
    SPLIT = "split"
    SPILL = "spill"
    MERGE = "merge"
    REMATERIALISE = "rematerialise"
    RECOLOUR = "recolour"
    # Of graph colouring.
    SIMPLIFY = "simplify"
    BRIGGS = "briggs"
    GEORGE = "george"
    PRECOLOUR = "precolour"
    POSTPONE = "postpone"
    INTERFERE = "interfere"
    NO_COMMON_REGISTER = "no-common-register"
    FREEZE = "freeze"
    POTENTIAL_SPILL = "potential-spill"
    SELECT = "select"
    SELECT_HINT = "select-hint"
    # Of linear scan.
    EXPIRE = "expire"
    TAKE = "take"
    TAKE_HINT = "take-hint"
    TAKE_OVER = "take-over"
    SPILL_NEW = "spill-new"
    # Of allocation in SSA form, which also has COPY.
    SWAP = "swap"
    # Of LLVM's greedy allocator.
    DEFER = "defer"
    REQUEUE = "requeue"
    DROP = "drop"
    HOIST = "hoist"
    FAIL = "fail"


_EVICTIONS = frozenset({DecisionKind.EVICT, DecisionKind.DISPLACE, DecisionKind.TAKE_OVER})
_SPILLS = frozenset({DecisionKind.SPILL, DecisionKind.SPILL_NEW, DecisionKind.TAKE_OVER})


class Cell(NamedTuple):
    """What a decision writes into one cell of its round's table."""

    row: int
    column: int
    items: tuple[str, ...]
    #: The items that it gained or lost since the iteration before.
    changed: tuple[str, ...] = ()


class LineEdit(NamedTuple):
    """A line that a decision adds, rewrites or, with no text, removes."""

    id: int
    text: str
    #: For a new line, the id of the instruction that it goes before, or of the block that it ends.
    before: int | None = None


SPILL_TABLE_HEADINGS = ("node", "cost", "degree", "cost/degree")


class SpillCandidate(NamedTuple):
    """A row of the table from which a textbook chooses a potential spill."""

    value: str
    cost: float
    degree: int
    #: How the cost adds up, as in `2 + 10×3`. Empty if it was given.
    working: str

    @property
    def priority(self) -> float:
        return self.cost / max(self.degree, 1)

    @property
    def cells(self) -> tuple[str, str, str]:
        """The cost, the degree and their quotient as text."""
        if self.cost == inf:
            return "∞", str(self.degree), "∞"
        working = f"{self.working} = " if self.working and not self.working.isdecimal() else ""
        return working + cost_text(self.cost), str(self.degree), f"{self.priority:.2f}"


class Decision(NamedTuple):
    kind: DecisionKind
    #: The decision and its reason, as a sentence.
    text: str
    #: The values that it is about, the subject first. A physical register may be among them.
    values: tuple[str, ...] = ()
    #: Each value that it gives a register, with that register.
    assigned: tuple[tuple[str, str], ...] = ()
    #: The register that it gives or frees.
    register: str | None = None
    #: The values that it creates, such as the parts of a split.
    created: tuple[str, ...] = ()
    #: The two sides of a copy that it finds cannot be coalesced.
    copy: tuple[str, str] | None = None
    #: The lines that the compiler itself printed about it.
    log: tuple[str, ...] = ()
    #: In a worksheet: the ids of the blocks and instructions that it is about, the main one first, and what it writes.
    subjects: tuple[int, ...] = ()
    cells: tuple[Cell, ...] = ()
    edits: tuple[LineEdit, ...] = ()
    #: For a potential spill in a textbook's working, the nodes that it was chosen from.
    candidates: tuple[SpillCandidate, ...] = ()

    @property
    def unassigned(self) -> tuple[str, ...]:
        """The values that it leaves without a register."""
        if self.kind in _EVICTIONS:
            return self.values[1:]
        return self.values if self.kind in _SPILLS else ()


class WeightedCopy(NamedTuple):
    """The copies between two registers, of which `other` may be physical, and how often they run."""

    value: str
    other: str
    runs: float


@dataclass(frozen=True, eq=False)
class Round:
    """One iteration or phase of an algorithm, such as one attempt to give every value a register."""

    #: What it began with: in virtual registers, with the spill code of earlier rounds. Its ids are those of the step.
    function: Function
    #: Each value's spill cost, which is infinite where spilling would free no register. Empty if it is not known.
    costs: Mapping[str, float] = field(default_factory=dict)
    #: For each value in `costs`, the registers that its class, fixed registers and calls leave it.
    allowed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    copies: tuple[WeightedCopy, ...] = ()
    decisions: list[Decision] = field(default_factory=list)
    #: For one of LLVM's allocators, what printed the decisions, as in "the embedded LLVM".
    made_by: str = field(default="", kw_only=True)

    def add(
        self,
        kind: DecisionKind,
        text: str,
        values: Iterable[str] = (),
        assigned: Iterable[tuple[str, str]] = (),
        register: str | None = None,
        copy: tuple[str, str] | None = None,
        candidates: Iterable[SpillCandidate] = (),
    ) -> None:
        """Append a decision. Its register defaults to the first that it assigns."""
        pairs = tuple(assigned)
        text, register = as_written(text, self.function), pairs[0][1] if pairs else register
        decision = Decision(kind, text, tuple(values), pairs, register, copy=copy, candidates=tuple(candidates))
        self.decisions.append(decision)

    def code_after(self, count: int) -> Function:
        """Return the code after the first `count` decisions. An allocator changes it only between rounds."""
        return self.function

    def state(self, number: int, count: int) -> "AllocatorState":
        """Return the state after the first `count` decisions, where this is round `number`."""
        return AllocatorState(number, self, count)


class AllocatorState:
    """What any allocator has settled after some decisions of a round."""

    def __init__(self, number: int, record: Round, count: int) -> None:
        #: Counted from 1.
        self.round = number
        self.function, self.costs, self.allowed = record.function, record.costs, record.allowed
        self.copies, self.made_by = record.copies, record.made_by
        self.registers: dict[str, str] = {}
        self.spilled: list[str] = []
        for decision in record.decisions[:count]:
            self._apply(decision)

    def _apply(self, decision: Decision) -> None:
        for value in decision.unassigned:
            self.registers.pop(value, None)
            if decision.kind in _SPILLS:
                self.spilled.append(value)
        self.registers.update(decision.assigned)

    @property
    def active(self) -> list[str]:
        """The values that hold a register now."""
        return list(self.registers)


class Decisions(Sequence[Decision]):
    """The decisions of all rounds, in one sequence."""

    def __init__(self, rounds: Sequence[Round] = ()) -> None:
        self.rounds = rounds
        #: The index of each round's first decision.
        self.starts = list(accumulate((len(record.decisions) for record in rounds), initial=0))
        self._length = self.starts.pop()

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Decision: ...
    @overload
    def __getitem__(self, index: slice) -> list[Decision]: ...
    def __getitem__(self, index: int | slice) -> Decision | list[Decision]:
        if isinstance(index, slice):
            return [self[position] for position in range(self._length)[index]]
        number, offset = self.locate(index)
        return self.rounds[number].decisions[offset]

    def locate(self, index: int) -> tuple[int, int]:
        """Return the index of a decision's round, and its own index in that round."""
        index = range(self._length)[index]
        number = bisect_right(self.starts, index) - 1
        return number, index - self.starts[number]

    def code(self, index: int) -> Function:
        """Return the code just after a decision."""
        number, offset = self.locate(index)
        return self.rounds[number].code_after(offset + 1)

    def state(self, index: int) -> AllocatorState:
        """Return an allocator's state just after a decision."""
        number, offset = self.locate(index)
        return self.rounds[number].state(number + 1, offset + 1)


NO_DECISIONS = Decisions()
