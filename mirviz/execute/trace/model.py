"""The record of one run of a function, in terms of the blocks and instructions of one step."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from mirviz.execute.outcome import Stop
from mirviz.mir import At

#: A trace lists this many instructions. The counts go on for `MAX_COUNTED`.
MAX_LISTED = 20_000
MAX_COUNTED = 300_000
#: The text of a value that could not be read, and of one that nothing has defined.
NOT_OBSERVED, UNDEFINED = "?", "undefined"


class TracedValue(NamedTuple):
    """What a register or a stack slot holds."""

    #: Such as `%3`, `%3.sub_32`, `$eax` or `%stack.1`.
    name: str
    #: A signed number, a float, a place such as `@table+8`, the flags that are set, or hexadecimal bits. Every address
    #: on the stack is `stack`, so the texts of two builds can be compared.
    text: str
    #: None if the value is not observed or undefined.
    bits: int | None = None

    def __str__(self) -> str:
        return f"{self.name} = {self.text}"


class ExecutedInstruction(NamedTuple):
    at: At
    #: Which call of the function it ran in, from 0. There are several if the function is recursive.
    activation: int = 0
    #: Its defs and the stack slots that it wrote. Those of a call are the values after the callee has returned.
    values: tuple[TracedValue, ...] = ()
    #: For a PHI, the block of the arm that it took.
    arm: int | None = None


class TracedCall(NamedTuple):
    """A call that left the module, and so was recorded and not made."""

    name: str
    args: tuple[Any, ...]
    #: The answer that was made up for it.
    result: Any
    text: str


class ExecutedCount(NamedTuple):
    executed: int
    #: The sum of the same instructions' block frequencies, times the number of activations.
    estimated: float


@dataclass(frozen=True, eq=False)
class Trace:
    function: str
    #: As `--args` takes them.
    args: str
    stop: Stop
    #: Why the run stopped, as a phrase, unless it returned.
    reason: str = ""
    #: A number, the name of a place, a list of these, or None.
    result: Any = None
    calls: tuple[TracedCall, ...] = ()
    #: The new contents of each array argument that changed, and of other memory outside the stack.
    written: Mapping[str, str] = field(default_factory=dict)
    #: In the order in which they began, up to `MAX_LISTED`. Debug instructions, labels and the like are left out.
    instructions: tuple[ExecutedInstruction, ...] = ()
    #: For each listed activation, what the registers held on entry.
    entries: tuple[tuple[TracedValue, ...], ...] = ()
    #: How often each block and each edge ran, by block number. Those that never ran are absent.
    blocks: Mapping[int, int] = field(default_factory=dict)
    edges: Mapping[tuple[int, int], int] = field(default_factory=dict)
    #: `instructions`, `copies`, `spills`, `reloads`, `folded_spills` and `folded_reloads`. Empty if nothing was traced.
    counts: Mapping[str, ExecutedCount] = field(default_factory=dict)
    #: Whether the counts cover the whole run.
    is_complete: bool = True
    #: What the reader must know, such as that the run was too long to list.
    notes: tuple[str, ...] = ()
    #: False if the step could not even be built. `reason` then says why.
    was_run: bool = True

    @property
    def is_listed_whole(self) -> bool:
        return self.is_complete and len(self.instructions) < MAX_LISTED

    @property
    def summary(self) -> str:
        """Return how the run ended, as a sentence."""
        if not self.was_run:
            return f"Not run: {self.reason}."
        if self.stop is not Stop.RETURNED:
            return f"Stopped: {self.reason}."
        return "Returned." if self.result is None else f"Returned {_shown(self.result)}."

    @cached_property
    def positions(self) -> Mapping[At, list[int]]:
        """Return the indexes in `instructions` at which each instruction ran."""
        found: dict[At, list[int]] = {}
        for index, executed in enumerate(self.instructions):
            found.setdefault(executed.at, []).append(index)
        return found


def _shown(result: Any) -> str:
    return f"{{{', '.join(map(_shown, result))}}}" if isinstance(result, list | tuple) else str(result)
