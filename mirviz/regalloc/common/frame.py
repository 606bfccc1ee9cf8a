"""Add spill slots to a function's stack frame, and tell how the frame is addressed."""

from mirviz.mir import Function
from mirviz.targets import SpillCode


class Frame:
    def __init__(self, function: Function) -> None:
        #: What the header lists under `stack:`.
        self.entries = function.header.entries("stack")
        numbers = (name.removeprefix("%stack.") for name in function.stack_objects)
        self._next = max((int(number) for number in numbers if number.isdecimal()), default=-1) + 1

    def add_spill_slot(self, code: SpillCode) -> str:
        kind = {"stack-id": code.stack_id} if code.stack_id else {}
        return self.add("spill-slot", size=code.size, alignment=code.align, **kind)

    def add(self, kind: str, **facts: int | str) -> str:
        self.entries.append({key: str(fact) for key, fact in {"id": self._next, "type": kind, **facts}.items()})
        self._next += 1
        return f"%stack.{self._next - 1}"


def pushes_arguments(function: Function) -> bool:
    """Return whether a call pushes its arguments, as the third operand of its set-up says."""
    return function.target.quirks.frame.pushes_arguments and any(
        line.opcode.startswith("ADJCALLSTACKDOWN") and len(line.operands) > 2 and line.operands[2].number
        for line in function.instructions()
    )
