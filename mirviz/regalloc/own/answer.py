"""Read what a user's allocator returns: a number for each value that gets a register, and the values to spill.

Only its form is judged here. Whether the registers collide is for the proof to say, on the rewritten code.
"""

import operator
import reprlib
from collections.abc import Collection, Iterable, Mapping

from mirviz.regalloc.own.function import AllocatorError
from mirviz.wording import listed

_FORM = "it must return (registers, spills), as in ({'%a': 0, '%b': 1}, ['%c'])"


def read_answer(
    answer: object, values: Collection[str], k: int, unspillable: Collection[str]
) -> tuple[dict[str, int], list[str]]:
    """Return the registers and the spills, or raise `AllocatorError`."""
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise AllocatorError(f"returned {'nothing' if answer is None else reprlib.repr(answer)}; {_FORM}")
    registers, spills = answer
    if not isinstance(registers, Mapping):
        raise AllocatorError(f"returned {reprlib.repr(registers)} as the registers, which is no dictionary; {_FORM}")
    if isinstance(spills, str) or not isinstance(spills, Iterable):
        raise AllocatorError(f"returned {reprlib.repr(spills)} as the spills, which is no list or set; {_FORM}")
    spilled = list(spills)
    for value in (*registers, *spilled):
        if not isinstance(value, str) or value not in values:
            raise AllocatorError(f"returned {reprlib.repr(value)}, which is none of its values: {listed(values, 8)}")
    spilled = list(filter(set(spilled).__contains__, values))  # a set has no order of its own
    numbers = {value: _number(value, each, k) for value, each in registers.items() if each is not None}
    if both := [value for value in spilled if value in numbers]:
        raise AllocatorError(f"both spilled {listed(both)} and gave {'it' if len(both) == 1 else 'each'} a register")
    # The next round starts afresh, so a round that spills need not be finished.
    if not spilled and (missing := [value for value in values if value not in numbers]):
        raise AllocatorError(
            f"neither spilled {listed(missing)} nor gave {'it' if len(missing) == 1 else 'each'} a register"
        )
    if spilled and all(value in unspillable for value in spilled):
        raise AllocatorError(
            f"spilled {listed(spilled)}, which only carries a spilled value to or from one instruction. Spilling it "
            "again would never end, and so its cost is infinite. Spill a value that has a finite cost instead, or give "
            "such values their registers first"
        )
    return numbers, spilled


def _number(value: str, register: object, k: int) -> int:
    try:
        number = operator.index(register)  # type: ignore[arg-type]
    except TypeError:
        number = -1
    if isinstance(register, bool) or not 0 <= number < k:
        given = reprlib.repr(register)
        raise AllocatorError(
            f"gave {value} the register {given}, but with k = {k} a register is a number from 0 to {k - 1}"
        )
    return number
