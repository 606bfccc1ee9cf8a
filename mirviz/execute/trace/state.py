"""What the registers and stack slots hold at one position of a trace.

The state is rebuilt from the values that the step's own instructions wrote, so it shows nothing of the passes that
finished the step.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from mirviz.execute.trace.model import ExecutedInstruction, Trace, TracedValue
from mirviz.mir import At, Function
from mirviz.semantics.effects import effects


@dataclass(frozen=True)
class TraceState:
    #: The latest run of each instruction in this activation, oldest first.
    latest: Mapping[At, ExecutedInstruction]
    #: By name. A physical register is there under the name by which it was last written, until a call overwrites it.
    values: Mapping[str, TracedValue]


@lru_cache(maxsize=4)
def state_after(trace: Trace, function: Function, position: int) -> TraceState:
    """Return the state once the instruction at this index of `trace.instructions` has run."""
    activation, target = trace.instructions[position].activation, function.target
    latest: dict[At, ExecutedInstruction] = {}
    for executed in trace.instructions[position::-1]:
        if executed.activation == activation:
            latest.setdefault(executed.at, executed)
    latest = dict(reversed(latest.items()))
    physical = {value.name: value for value in trace.entries[activation] if value.name[0] == "$"}
    others = {value.name: value for value in trace.entries[activation] if value.name[0] != "$"}
    parts: dict[str, set[str]] = {}
    for at, executed in latest.items():
        # A call in an exercise lists the registers that it overwrites among its values.
        if lost := 0 if function.is_exercise else effects(function[at], target).overwrites:
            physical = {name: value for name, value in physical.items() if not target.units(name) & lost}
        for value in executed.values:
            if value.name[0] == "%" and "stack." not in value.name:
                whole = value.name.partition(".")[0]
                for name in parts.pop(whole, ()) if whole == value.name else (whole,):
                    others.pop(name, None)
                if whole != value.name:
                    parts.setdefault(whole, set()).add(value.name)
            (physical if value.name[0] == "$" else others)[value.name] = value
    return TraceState(latest, physical | others)
