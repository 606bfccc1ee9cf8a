"""The kinds of suspicious change, and a hint about one."""

from dataclasses import dataclass
from enum import StrEnum

from mirviz.mir import At


class HintKind(StrEnum):
    """The most suspicious kind comes first, and hints are ranked in this order."""

    DEFINED_TWICE = "defined-twice"
    CONDITION = "condition-changed"
    STORE_REMOVED = "store-removed"
    MEMORY_ORDER = "memory-order"
    IMMEDIATE = "immediate-changed"
    OPCODE = "opcode-changed"
    SLOT = "slot-changed"
    OPERANDS_SWAPPED = "operands-swapped"
    REGISTER = "register-changed"
    REMOVED = "instruction-removed"
    UNKNOWN_PASS = "unknown-pass"
    POSSIBLE_ALIAS = "possible-alias"


@dataclass(frozen=True, slots=True)
class Hint:
    """A change that is unusual for its pass. It may well be right."""

    #: The step's place in the timeline, and the `--step` value that names it.
    index: int
    step: str
    #: In the function after the step, or in the one before it if `is_removed`.
    at: At
    kind: HintKind
    text: str

    @property
    def is_removed(self) -> bool:
        return self.kind in (HintKind.STORE_REMOVED, HintKind.REMOVED)
