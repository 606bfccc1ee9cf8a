"""The API's `Run`: what a function did when it was run at one step."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mirviz.errors import MirvizError
from mirviz.execute.trace.model import Trace
from mirviz.execute.trace.report import instruction_record, trace_record
from mirviz.execute.trace.state import state_after
from mirviz.mir import Function


@dataclass(frozen=True)
class RunInstruction:
    at: str
    instruction: str
    #: What it wrote, by register or slot.
    values: dict[str, str]
    #: For a PHI, the block of the arm that it took.
    arm: str | None
    #: Which call of the function it ran in, from 0.
    activation: int


class Run:
    """The result of `Step.run`. Its attributes are the keys of `mirviz exec --json`."""

    def __init__(self, trace: Trace, function: Function) -> None:
        self._trace, self._function = trace, function
        record = trace_record(trace, function)
        self.args, self.result, self.stopped = trace.args, trace.result, record["stopped"]
        self.calls, self.written = list(trace.calls), dict(trace.written)
        self.blocks: dict[str, int] = record["blocks"]
        self.edges = {(f"bb.{source}", f"bb.{to}"): times for (source, to), times in trace.edges.items()}
        self.executed: dict[str, int] = record["executed"]
        self.estimated: dict[str, float] = record["estimated"]
        self.complete, self.notes = trace.is_complete, list(trace.notes)

    def __repr__(self) -> str:
        return f"<run of {self._trace.function}({self.args}): {self._trace.summary}>"

    @cached_property
    def trace(self) -> list[RunInstruction]:
        return [RunInstruction(**instruction_record(each, self._function)) for each in self._trace.instructions]

    def values_after(self, position: int) -> dict[str, str]:
        """Return what the registers and spill slots hold after the instruction at this index of `trace`."""
        state = state_after(self._trace, self._function, range(len(self._trace.instructions))[position])
        return {name: value.text for name, value in state.values.items()}


def argument_text(value: Any) -> str:
    """Spell a Python value as `--args` takes it."""
    if isinstance(value, str | bytes):
        data = value.encode() if isinstance(value, str) else value
        return '"' + "".join(f"\\x{byte:02x}" for byte in data) + '"'
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(argument_text, value))}]"
    if value is None:
        return "null"
    if isinstance(value, int | float):
        return str(+value)
    raise MirvizError(f"an argument is a number, a list, a string or None, not a {type(value).__name__}")
