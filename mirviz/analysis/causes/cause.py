"""An inferred cause of a copy, spill or reload."""

from dataclasses import dataclass
from enum import StrEnum

from mirviz.mir import At


class CauseKind(StrEnum):
    FIXED_REGISTER = "fixed-register"
    TIED_OPERAND = "tied-operand"
    INTERFERENCE = "interference"
    PRESSURE = "pressure"
    ACROSS_CALL = "across-call"
    UNEXPLAINED = "unexplained"


@dataclass(frozen=True, slots=True)
class Cause:
    """A cause is always inferred, and must be shown as such."""

    why: CauseKind
    reason: str
    places: tuple[At, ...] = ()
