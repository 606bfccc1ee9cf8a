"""Queries about a register or stack slot at one place, as in LLVM's ReachingDefAnalysis, each with its reason.

They are those of LLVM's ReachingDefAnalysis, but hold across blocks and loops.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush

from mirviz.analysis.frame import register_file
from mirviz.analysis.liveness import liveness_with_caller
from mirviz.analysis.reached_uses import ahead
from mirviz.analysis.reaching_defs import PlacedAccess, Reach, reaching
from mirviz.mir import At, Function
from mirviz.semantics.accesses import whole
from mirviz.semantics.control import departures, entry_label, exception_registers, side_exits
from mirviz.semantics.effects import effects
from mirviz.semantics.reserved import reserved
from mirviz.wording import counted, listed


@dataclass(frozen=True, slots=True)
class Answer:
    yes: bool
    reason: str
    #: The instructions that the reason is about.
    places: tuple[At, ...] = ()


@dataclass(frozen=True, slots=True)
class Clearance:
    #: 1 if the def is the instruction just before; None if no def reaches.
    instructions: int | None
    reason: str
    places: tuple[At, ...] = ()


def uniqueness(function: Function, reach: Reach) -> Answer:
    """Answer whether exactly one def reaches a use."""
    return Answer(reach.unique, ": ".join(explain_uniqueness(function, reach)), reach.defs)


def explain_uniqueness(function: Function, reach: Reach) -> tuple[str, str]:
    """Return the verdict, which is "unique", "not unique" or "no def", and the reason for it."""
    verdict = "unique" if reach.unique else "not unique" if reach.defs else "no def"
    if not reach.defs:
        reason = "it comes from the function's entry" if reach.from_entry else "the block cannot be reached"
    elif reach.unique:
        (at,) = reach.defs
        named = (result.name for result in function[at].defs)
        by_mask = reach.register[0] == "$" and not any(function.target.overlap(name, reach.register) for name in named)
        reason = f"the call at {at} overwrites it" if by_mask else f"defined at {at}"
        if at.position == entry_label(function.by_number[at.block]):
            reason = f"the unwinder writes it as it enters the landing pad at {at}"
    else:
        several = f"{len(reach.defs):,} defs reach it ({listed(reach.defs)})" if len(reach.defs) > 1 else ""
        remarks = [remark for at in reach.defs[:50] if (remark := _shortfall(function, reach, at))]
        if not several and not remarks:
            several = f"defined at {reach.defs[0]}"
        entry = "the value from the function's entry reaches it too" if reach.from_entry else ""
        reason = "; ".join(filter(None, (several, *remarks[:2], entry)))
    if _is_from_unwinder(function, reach):
        reason = f"the unwinder writes it when {listed(reach.defs, 2, 'or')} throws"
    return verdict, reason


def _is_from_unwinder(function: Function, reach: Reach) -> bool:
    """Return whether the defs are calls that stand for the unwinder, since the landing pad has no label that could."""
    pad = function.by_number[reach.at.block]
    unwound = exception_registers(function, pad)
    if not (reach.defs and any(function.target.overlap(name, reach.register) for name in unwound)):
        return False
    return all((at.position, pad.number) in side_exits(function).get(at.block, ()) for at in reach.defs)


def _shortfall(function: Function, reach: Reach, at: At) -> str:
    """Why a def does not hide the ones before it."""
    facts, instruction = reaching(function), function[at]
    named = (read.access for read in facts.reads_at(reach.at) if read.access.name == reach.register)
    read = next(named, whole(reach.register, function.target))
    left = facts.parts(read)
    writes = [w for w in facts.accesses[at.block][at.position].writes if w.place == read.place and w.parts & left]
    for write in writes:
        left &= ~write.parts if write.certain else -1
    if not writes:
        return f"its address is taken, so {at} may write it through a pointer"
    if not left:
        return ""
    if effects(instruction, function.target).predicated:
        return f"{at} is predicated"
    write = next((write for write in writes if write.name), writes[0])
    if not write.name:
        return f"the call at {at} overwrites only part of it" if write.certain else f"the mask at {at} is not known"
    if write.operand is not None and instruction.operands[write.operand].is_register:
        return f"{at} writes only {instruction.operands[write.operand].value}"
    return f"{at} {'writes' if write.certain else 'may write'} only part of it"


def same_def(function: Function, one: At, other: At, register: str) -> Answer:
    """Whether one and the same def reaches both places."""
    facts = reaching(function)
    first, second = facts.defs_before(one, register), facts.defs_before(other, register)
    if (first.defs, first.from_entry) != (second.defs, second.from_entry):
        differing = tuple(sorted(set(first.defs) ^ set(second.defs)))
        source = f"the def at {differing[0]}" if differing else "the value from the function's entry"
        at_first = differing[0] in first.defs if differing else first.from_entry
        reached, missed = (one, other) if at_first else (other, one)
        return Answer(False, f"{source} reaches {reached} but not {missed}", differing)
    if not first.defs:
        return Answer(True, f"nothing writes {register} before either")
    if first.unique:
        return Answer(True, f"both see the def at {first.defs[0]}", first.defs)
    low, high = sorted((one, other))
    if low.block == high.block and not any(low <= write.at < high for write in _writes(function, low.block, register)):
        return Answer(True, f"nothing between them writes {register}", first.defs)
    return Answer(False, "the same defs reach both, but which one is seen depends on the path", first.defs)


def live_out_def(function: Function, block: int, register: str) -> Answer:
    """The instructions in a block that make the value with which the register leaves it."""
    points = [point for point, _ in _reads_on_leaving(function, block, register)]
    if not points:
        return Answer(False, f"{register} is not live out of bb.{block}")
    defs = {at for point in points for at in reaching(function).defs_before(point, register).defs}
    if local := tuple(sorted(at for at in defs if at.block == block)):
        return Answer(True, f"{register} leaves bb.{block} as defined at {listed(local)}", local)
    return Answer(False, f"{register} is live through bb.{block}, which does not define it")


def is_live_out(function: Function, at: At, register: str) -> Answer:
    """Whether the register's value after this instruction is still there, and needed, as control leaves the block."""
    later = defined_later(function, at, register)
    for point, read in _reads_on_leaving(function, at.block, register):
        if at < point and not (later.yes and later.places[0] < point):
            return Answer(True, f"it is live out of bb.{at.block}: {describe_read(read, register)}", (read.at,))
    if later.yes:
        return Answer(False, later.reason, later.places)
    return Answer(False, f"nothing reads {register} after bb.{at.block}")


def _reads_on_leaving(function: Function, block: int, register: str) -> Iterator[tuple[At, PlacedAccess]]:
    """Yield each point at which control leaves a block with the register live, and a read that makes it so."""
    value, successors = whole(register, function.target), reaching(function).flow.successors[block]
    if not any(ahead(function).reads_on_edges(block, successors, value)):  # one search, not one for each successor
        return
    for successor in successors:
        if read := next(ahead(function).reads_on_edges(block, [successor], value), None):
            yield from ((At(block, point), read) for point in departures(function, block, successor))


def used_later(function: Function, at: At, register: str) -> Answer:
    """Whether anything reads the value that the register holds after this instruction."""
    if read := _first_read(function, At(at.block, at.position + 1), register):
        return Answer(True, describe_read(read, register), (read.at,))
    return Answer(False, f"nothing reads this value of {register} after {at}")


def defined_later(function: Function, at: At, register: str) -> Answer:
    """In the rest of this block."""
    if later := tuple(dict.fromkeys(w.at for w in _writes(function, at.block, register) if w.at > at)):
        return Answer(True, f"{register} is written again at {later[0]}", later)
    return Answer(False, f"the rest of bb.{at.block} does not write {register}")


def clearance(function: Function, at: At, register: str) -> Clearance:
    """How many instructions ago the register was last written, on the shortest path. Debug lines do not count."""
    predecessors = reaching(function).flow.predecessors
    queue: list[tuple[int, bool, At]] = [(0, True, at)]
    passed = set()
    while queue:
        distance, searching, point = heappop(queue)
        if not searching:
            return Clearance(distance, f"written {counted(distance, 'instruction')} before, at {point}", (point,))
        if point in passed:
            continue
        passed.add(point)
        last = max((w.at for w in _writes(function, point.block, register) if w.at < point), default=None)
        lines = function.by_number[point.block].instructions[last.position if last else 0 : point.position]
        distance += sum(not line.is_debug and line.opcode != "BUNDLE" for line in lines)
        if last:
            heappush(queue, (distance, False, last))
        for block in () if last else predecessors[point.block]:
            heappush(queue, (distance, True, At(block, len(function.by_number[block].instructions))))
    return Clearance(None, f"nothing writes {register} before {at}")


def free_registers(function: Function, at: At) -> tuple[str, ...]:
    """The physical registers that a new instruction just before this one may overwrite, each at its full width."""
    target = function.target
    taken, off_limits = liveness_with_caller(function).before(at).units, reserved(function) | target.constant
    return tuple(name for name in register_file(function) if name not in off_limits and not target.units(name) & taken)


def describe_read(read: PlacedAccess, register: str) -> str:
    if read.access.name:
        return f"{read.at} reads {read.access.name}"
    return f"the caller expects {register} to be preserved at the return at {read.at}"


def _first_read(function: Function, start: At, register: str) -> PlacedAccess | None:
    return next(ahead(function).reads(start, whole(register, function.target)), None)


def _writes(function: Function, block: int, register: str) -> list[PlacedAccess]:
    wanted = whole(register, function.target)
    writes = reaching(function).writes(wanted.place).get(block, ())
    return [write for write in writes if write.access.parts & wanted.parts]
