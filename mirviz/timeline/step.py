"""A step is a pass's name, the function after it, and events. Built-in and real passes make the same type."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Final

from mirviz.analysis.allocation import Allocation
from mirviz.mir import At, Function, Problem
from mirviz.mir.analyses import Analyses
from mirviz.timeline.decisions import NO_DECISIONS, Decisions
from mirviz.timeline.messages import Message
from mirviz.timeline.notes import Note, NoteKind
from mirviz.timeline.schedule import Region

INPUT = "input"


class EventKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    MOVED = "moved"
    LEFT_ALONE = "left-alone"
    PHI_REMOVED = "phi-removed"
    PHI_LOWERED = "phi-lowered"
    CSEL_CREATED = "csel-created"
    CSEL_FOLDED = "csel-folded"
    COALESCED = "coalesced"
    HOISTED = "hoisted"
    SPILL = "spill"
    RELOAD = "reload"
    ASSIGNED = "assigned"  # virtual registers became physical ones, and nothing else changed
    BLOCK_ADDED = "block-added"
    BLOCK_REMOVED = "block-removed"
    BLOCK_MOVED = "block-moved"
    BLOCK_CHANGED = "block-changed"  # its successors, alignment, attributes or bundles
    CONSTANT = "constant"
    JUMP_TABLE = "jump-table"
    FRAME_OBJECT = "frame-object"
    PROPERTY = "property"  # of the function, such as its alignment
    ALLOCATED = "allocated"  # an allocator chose registers, and left the code as it was
    DISCARDED = "discarded"  # every block was deleted


#: The kinds that are about neither an instruction nor a block that comes or goes.
STRUCTURE_KINDS = frozenset(
    {EventKind.CONSTANT, EventKind.JUMP_TABLE, EventKind.FRAME_OBJECT, EventKind.PROPERTY}
).union((EventKind.BLOCK_MOVED, EventKind.BLOCK_CHANGED, EventKind.ALLOCATED, EventKind.DISCARDED))
#: The kinds whose subject is a block. An event about the whole function has the entry block.
BLOCK_KINDS = STRUCTURE_KINDS | {EventKind.BLOCK_ADDED, EventKind.BLOCK_REMOVED}


@dataclass(slots=True, unsafe_hash=True)
class Event:
    """One thing that a pass did, or considered and did not do, with its reason."""

    kind: Final[EventKind]
    #: In the function after the step; for what the step removed, in the function before it.
    at: Final[At]
    text: Final[str]
    #: The id of the instruction, or of the block for a block's event.
    subject: Final[int]
    #: The ids of other instructions that the reason is about.
    related: Final[tuple[int, ...]] = ()
    #: Worked out from two snapshots rather than reported by the pass.
    inferred: Final[bool] = False

    @property
    def display_text(self) -> str:
        """The text, which says so if it is inferred."""
        return self.text + " (inferred)" * self.inferred


@dataclass(frozen=True, slots=True)
class PassOrigin:
    """Where a real pass's step came from."""

    #: The command that was run; empty for a saved log.
    command: tuple[str, ...] = ()
    #: Which run of this pass in the pipeline it is, from 1.
    instance: int = 1
    #: LLVM's long name for the pass.
    title: str = ""
    #: Resumed from saved MIR, which can give other code than one uninterrupted run.
    replay: bool = False


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    function: Function
    events: tuple[Event, ...] = ()
    #: Whether the function differs from the step before, be it only in flags or numbering, or got its registers.
    changed: bool = False
    #: None for a built-in pass.
    origin: PassOrigin | None = None
    #: For each value that the step renamed, split, merged, spilled or assigned, what holds it now:
    #: `%9` -> (`%33`, `%stack.1`), or `%33` -> (`$rsi`,).
    lineage: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: Only on the step that rewrites virtual registers to physical ones.
    allocation: Allocation | None = None
    #: Empty unless the pass is an allocator whose decisions are known.
    decisions: Decisions = NO_DECISIONS
    problems: tuple[Problem, ...] = ()
    #: Why the timeline ends here: the pass refused the code, crashed or hung. The function is then the last one seen.
    stopped: str | None = None
    #: What the reader should know about this step, such as what could not be recovered from a log.
    notes: tuple[Note, ...] = ()
    #: The final assembly, on the last step of a whole real pipeline.
    assembly: str | None = None
    #: What the compiler printed during the pass, other than dumps.
    messages: tuple[Message, ...] = ()
    #: A scheduler's regions, in the order of the code. They come with the reasons.
    regions: tuple[Region, ...] = ()
    #: The LLVM whose reasons the events and regions hold; empty until those are asked for.
    reasons_from: str = ""

    def notes_of(self, *kinds: NoteKind) -> list[str]:
        """Return the texts of the step's notes that are of these kinds."""
        return [note.text for note in self.notes if note.kind in kinds]

    def noted(self, text: str, kind: NoteKind = NoteKind.REMARK) -> "Step":
        """Return the step with one more note."""
        return replace(self, notes=(*self.notes, Note(text, kind)))

    @property
    def analyses(self) -> Analyses:
        return self.function.analyses

    @cached_property
    def events_by_subject(self) -> Mapping[int, tuple[Event, ...]]:
        found: dict[int, tuple[Event, ...]] = {}
        for event in self.events:
            found[event.subject] = (*found.get(event.subject, ()), event)
        return found
