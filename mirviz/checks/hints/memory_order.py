"""Find a store that changed places with another access to what may be the same memory, within one block.

Only the memory operands and the base registers are known here, which is less than LLVM's alias analysis knows.
"""

import re
from bisect import bisect_right, insort
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, product
from typing import NamedTuple

from mirviz.checks.hints.changes import Changes
from mirviz.checks.hints.hint import HintKind as Kind
from mirviz.checks.hints.instructions import Finding, may_store
from mirviz.mir import Instruction, Site
from mirviz.semantics.accesses import access_size
from mirviz.semantics.effects import effects
from mirviz.semantics.spills import MEMORY_OPERAND

_POINTER = re.compile(
    r' (?:from|into|on) (%(?:fixed-)?stack\.\d+|(?:%ir\.|@)(?:"[^"]*"|[-\w.$]+))[^ ,)]*(?: ([-+]) (\d{1,18}))?'
)
#: Each access is compared with at most this many of those that it passed, so that a huge block takes linear time.
_MOST_PASSED = 64


class _Location(NamedTuple):
    #: An IR value, a global or a stack slot; empty if the memory operand names none.
    pointer: str
    start: int
    end: int


def reordered_accesses(changes: Changes, is_scheduling: bool) -> Iterator[Finding]:
    """Yield the accesses that passed a store. In a scheduler, those not known to overlap are only a weak hint."""
    target = changes.target
    pairs = [
        (old, new)
        for old, new in changes.kept
        if (effects(new.instruction, target).loads or effects(new.instruction, target).stores)
        and (new.instruction.memory or target.opcode(new.instruction.opcode).known)
        and changes.old_block(old) == changes.new_block(new)
    ]
    for _, block in groupby(pairs, key=lambda pair: pair[1].at.block):
        seen: list[tuple[int, Site]] = []
        for old, new in block:
            first = bisect_right(seen, old.at.position, key=lambda each: each[0])
            for _, earlier in seen[first : first + _MOST_PASSED]:
                if found := _classify_reordering(changes, earlier, new, is_scheduling):
                    yield found
                    break
            insort(seen, (old.at.position, new), key=lambda each: each[0])


def _classify_reordering(changes: Changes, first: Site, second: Site, is_scheduling: bool) -> Finding | None:
    """Return the hint, if any, for two accesses that changed places so that `first` now comes first."""
    a, b = first.instruction, second.instruction
    verbs = ["store" if may_store(line, changes.target) else "load" for line in (a, b)]
    moved = f"the {verbs[0]} at {first.at} now comes before this {verbs[1]}"
    one, other = effects(a, changes.target), effects(b, changes.target)
    stack_pointer = changes.target.units(changes.target.stack_pointer) if changes.target.stack_pointer else 0
    if one.writes & other.writes & stack_pointer:
        return Kind.MEMORY_ORDER, second.at, f"{moved}, and both move the stack pointer"
    if "store" not in verbs:
        return None
    answers = {_overlap(*pair) for pair in product(_locations(a), _locations(b))}
    if True in answers:
        return Kind.MEMORY_ORDER, second.at, f"{moved}, and they access the same memory"
    if None not in answers or (is_scheduling and _are_likely_apart(changes, a, b)):
        return None
    return Kind.POSSIBLE_ALIAS if is_scheduling else Kind.MEMORY_ORDER, second.at, f"{moved}, which it may alias"


@lru_cache(maxsize=1 << 14)
def _locations(instruction: Instruction) -> tuple[_Location, ...]:
    memory, found = instruction.memory, []
    for access in MEMORY_OPERAND.finditer(memory):
        pointer = _POINTER.match(memory, access.end("type") + 1 if access["type"] else max(access.end("bytes"), 0))
        start = int(pointer[2] + pointer[3]) if pointer and pointer[3] else 0
        size = access_size(access)
        found.append(_Location(pointer[1] if pointer and size else "", start, start + size))
    return tuple(found) or (_Location("", 0, 0),)


def _overlap(a: _Location, b: _Location) -> bool | None:
    """Return whether two locations share a byte, or None if that is not known."""
    if a.pointer and a.pointer == b.pointer:
        return a.start < b.end and b.start < a.end
    pointers = a.pointer, b.pointer
    # A variable whose address is taken goes by its IR name, so a slot that goes by its number is the compiler's own.
    if any(each.startswith(("%stack.", "%fixed-stack.")) for each in pointers):
        return False
    return False if all(each.startswith("@") for each in pointers) else None


def _are_likely_apart(changes: Changes, a: Instruction, b: Instruction) -> bool:
    """Return whether LLVM had a visible way to tell the two apart: type tags, scopes, or a common base register."""
    if "!noalias" in a.memory + b.memory:
        return True
    tags = [set(re.findall(r"!tbaa (!\d+|<0x\w+>)", line.memory)) for line in (a, b)]
    if all(tags) and tags[0] != tags[1]:
        return True
    addresses = [
        [line.operands[index] for index in changes.target.opcode(line.opcode).address if index < len(line.operands)]
        for line in (a, b)
    ]
    bases = [[operand.name for operand in address if operand.holds_value] for address in addresses]
    if any(name.startswith("%stack.") for base in bases for name in base) and bases[0] != bases[1]:
        return True
    return bases[0] == bases[1] and [each.name for each in addresses[0]] != [each.name for each in addresses[1]]
