"""A note is a remark on a step, such as that its dump is cut short. Users read its text; code looks at its kind."""

from dataclasses import dataclass
from enum import StrEnum


class NoteKind(StrEnum):
    #: No code depends on the note.
    REMARK = "remark"
    #: The step's own dump may lack code.
    CUT_SHORT = "cut-short"
    #: The dump of a pass just after this step could not be read.
    LOST_DUMP = "lost-dump"
    #: The log dumps only some passes, so the step may include the work of others.
    SPARSE_LOG = "sparse-log"
    #: The step stands for passes that the log does not name.
    UNNAMED_PASSES = "unnamed-passes"
    #: The compiler failed, but in no pass on this function.
    FAILED_ELSEWHERE = "failed-elsewhere"
    #: The LLVM that ran may count copies by an older rule.
    OLDER_COUNTS = "older-counts"
    #: The allocator had only the registers that LLVM's `-stress-regalloc` leaves.
    STRESS_REGALLOC = "stress-regalloc"
    #: A user's allocator gave no allocation, through a fault of its own.
    ALLOCATOR_FAILED = "allocator-failed"
    #: The decisions are a student's moves in the colouring game.
    OWN_MOVES = "own-moves"
    #: It tells how the decisions end, so it is not shown until they have.
    OUTCOME = "outcome"
    #: The pass fills a table, but this one is past the limits on its size.
    TABLE_TOO_LARGE = "table-too-large"


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    kind: NoteKind = NoteKind.REMARK
