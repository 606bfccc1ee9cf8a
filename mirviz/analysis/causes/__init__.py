"""Why a copy or a spill is there. No allocator says, so this is inferred from the code and the assignment it left."""

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.causes.cause import Cause, CauseKind
from mirviz.analysis.causes.copies import CopyCauses
from mirviz.analysis.causes.spills import SpillCauses
from mirviz.analysis.counts import COSTLY, Counted, CountKind
from mirviz.mir.analyses import per_function

__all__ = ["Cause", "CauseKind", "cause_of"]


def cause_of(item: Counted) -> Cause | None:
    """Infer the cause of a copy, spill or reload. There is none if it has no cost, or the assignment is not known."""
    if item.kind not in COSTLY or not item.allocation:
        return None
    copies, spills = _causes(item.allocation)
    return (copies if item.kind is CountKind.COPY else spills).of(item)


@per_function
def _causes(allocation: Allocation) -> tuple[CopyCauses, SpillCauses]:
    return CopyCauses(allocation), SpillCauses(allocation)
