"""What running a function showed. It is plain data, which goes from a worker to the window."""

from dataclasses import dataclass

from mirviz.timeline.miscompile import Miscompile
from mirviz.wording import counted, listed

#: The name of this check in reports.
BEHAVIOUR = "behaviour"


@dataclass(frozen=True)
class Behaviour:
    #: The inputs on which the function ran and was compared with its reference.
    inputs_run: int = 0
    #: Why there were none.
    not_run: str = ""
    #: The blocks that none of them reached: labels of the IR, or `bb.N` for MIR. None if that is not known.
    blocks_not_reached: tuple[str, ...] | None = None
    miscompile: Miscompile | None = None
    #: The miscompiled functions that it calls. It was run with right code in their place.
    miscompiled_callees: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """Return how much was run, as a phrase."""
        if not self.inputs_run:
            return f"not run: {self.not_run}"
        ran, missed = f"ran {counted(self.inputs_run, 'input')}", self.blocks_not_reached
        if missed is None:
            return ran
        return f"{ran}; none reached {listed(missed)}" if missed else f"{ran}, which reached every block"
