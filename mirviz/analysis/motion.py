"""Whether an instruction can be moved or removed without changing what the program does."""

from collections.abc import Iterator
from itertools import chain

from mirviz.analysis.dominance import dominates
from mirviz.analysis.reached_uses import ahead
from mirviz.analysis.reaching_defs import reaching
from mirviz.analysis.register_queries import Answer, describe_read
from mirviz.mir import At, Function, Instruction, OperandKind
from mirviz.semantics.accesses import Access, whole
from mirviz.semantics.control import entry_label, side_exits
from mirviz.semantics.effects import effects
from mirviz.semantics.reserved import reserved
from mirviz.semantics.spills import spill_or_reload
from mirviz.wording import counted, listed

_Obstacle = tuple[At, str]


def can_move(function: Function, at: At, to: At) -> Answer:
    """To just before `to`, whose position may be one past its block's last. The places are all that block the move.

    Between blocks, one of the two must dominate the other. A move may cross loops, and may hoist a computation
    that has no other effect onto paths that did not run it.
    """
    if to in (at, At(at.block, at.position + 1)):
        return Answer(True, "it is there already")
    if refusal := _immovable(function, at, to):
        return Answer(False, refusal)
    shape, after = reaching(function).flow, At(at.block, at.position + 1)
    upwards = to < at if to.block == at.block else shape.dominates(to.block, at.block)
    if to.block != at.block and not upwards and not shape.dominates(at.block, to.block):
        return Answer(False, f"neither of bb.{at.block} and bb.{to.block} dominates the other")
    if to.block != at.block and (refusal := _bound_to_block(function, at, upwards)):
        return Answer(False, refusal)
    early, late = (to, at) if upwards else (after, to)
    if to.block != at.block and not dominates(function, to if upwards else at, late):
        side = At(early.block, side_exits(function)[early.block][0].position)
        return Answer(False, f"control can leave bb.{side.block} at {side} and reach {late} without it", (side,))
    crossed = _between(function, early, late)
    obstacles = dict(reversed([*_obstacles(function, at, early, late, crossed)]))
    if not obstacles:
        return Answer(True, f"nothing in the {counted(len(crossed), 'instruction')} that it would pass depends on it")
    places = sorted(obstacles, key=lambda place: (place.block != at.block, abs(place.position - at.position), place))
    return Answer(False, listed((obstacles[place] for place in places), 2), tuple(places))


def safe_to_remove(function: Function, at: At) -> Answer:
    """Whether the instruction can go, together with all that uses its results.

    If it can, the places are the chain that would die: it, those users, and whatever only they needed. If not, they
    are the chain of uses that leads from it to something that can be observed.
    """
    fed_by: dict[At, At | None] = {at: None}
    users = [at]
    for user in users:
        if why := _observable(function, user):
            path = [user]
            while feeder := fed_by[path[-1]]:
                path.append(feeder)
            reason = f"it {why}" if user == at else f"its result leads to {user}, which {why}"
            return Answer(False, reason, tuple(reversed(path)))
        for reader in _readers(function, user):
            if reader not in fed_by:
                fed_by[reader] = user
                users.append(reader)
    feeders = _needed_only_by(function, set(users))
    dying = sorted({*users, *feeders})
    for place in dying:
        if _reads_it_state(function, place):
            for head in set(reaching(function).defs(place, _it_state(function)).defs).difference(dying):
                return Answer(False, f"{place} is in the block of the IT at {head}, whose mask would change", (head,))
    reason = f"its result is read only by {listed(sorted(users[1:]))}, which can go too"
    reason = reason if users[1:] else "nothing reads its result"
    return Answer(True, f"{reason}; {listed(sorted(feeders))} would then be dead" if feeders else reason, tuple(dying))


def _fixed_because(function: Function, at: At) -> str:
    """What an instruction does that ties it to its place."""
    instruction = function[at]
    facts, opcode = effects(instruction, function.target), function.target.opcode(instruction.opcode)
    if not opcode.known:
        return "keeps its place in an exercise" if function.is_exercise else "has an unknown opcode and may do anything"
    if opcode.terminator:
        return "returns" if opcode.returns else "ends its block"
    return "is a call" if facts.calls else "has side effects" if facts.pinned and not instruction.is_debug else ""


def _observable(function: Function, at: At) -> str:
    if why := _fixed_because(function, at):
        return why
    if effects(function[at], function.target).stores:
        return "stores to memory"
    for write in _writes(function, at):
        if write.name in reserved(function):
            return f"writes the reserved register {write.name}"
        if any(not read.access.name for read in ahead(function).reads(At(at.block, at.position + 1), write)):
            return f"leaves in {write.name} what the caller will find there"
    return ""


def _writes(function: Function, at: At) -> tuple[Access, ...]:
    return reaching(function).accesses[at.block][at.position].writes


def _readers(function: Function, at: At) -> list[At]:
    start = At(at.block, at.position + 1)
    return [read.at for write in _writes(function, at) for read in ahead(function).reads(start, write)]


def _needed_only_by(function: Function, dying: set[At]) -> set[At]:
    """Every removable def behind the dying ones is presumed dead until a live reader shows, so that cycles die too."""
    facts = reaching(function)
    feeds: dict[At, list[At]] = {}
    work, seen = list(dying), set(dying)
    for user in work:
        feeds[user] = [at for read in facts.reads_at(user) for at in facts.defs(user, read.access.name).defs]
        for at in feeds[user]:
            if at not in seen:
                seen.add(at)
                if not _observable(function, at):
                    work.append(at)
    dead = feeds.keys() - dying
    alive = [at for at in dead if any(reader not in feeds for reader in _readers(function, at))]
    for at in alive:
        if at in dead:
            dead.remove(at)
            alive += feeds[at]
    return dead


def _it_state(function: Function) -> str:
    """Return the register by which an instruction such as Thumb's IT predicates the next few."""
    return function.target.quirks.code.predication_state or "$noreg"


def _reads_it_state(function: Function, at: At) -> bool:
    return any(use.name == function.target.quirks.code.predication_state for use in function[at].uses)


def _immovable(function: Function, at: At, to: At) -> str:
    home, block = function.by_number[at.block], function.by_number[to.block]
    if function[at].is_phi:
        return "a PHI belongs at the start of its block"
    if {at.position, at.position + 1} & home.bundled or _reads_it_state(function, at):
        return "it is part of a bundle or an IT block"
    if why := _fixed_because(function, at):
        return f"it {why}"
    if to.position in block.bundled or any(ahead(function).reads(to, whole(_it_state(function), function.target))):
        return f"{to} is inside a bundle or an IT block"
    if any(line.is_phi for line in block.instructions[to.position :]):
        return "only a PHI may stand before a PHI"
    if (label := entry_label(block)) is not None and to.position <= label:
        return f"the unwinder enters bb.{to.block} at its label, so what stands before that never runs"
    if any(function.target.opcode(line.opcode).terminator for line in block.instructions[: to.position]):
        return f"{to} is past the branch that ends bb.{to.block}"
    return ""


def _bound_to_block(function: Function, at: At, upwards: bool) -> str:
    facts = effects(function[at], function.target)
    if facts.stores:
        return "a store in another block could run on other paths"
    if facts.loads and upwards:
        return "a load that is hoisted could run where its address is not valid"
    if name := next((write.name for write in _writes(function, at) if write.name in reserved(function)), None):
        return f"it writes the reserved register {name}"
    return ""


def _blocks_between(function: Function, early: At, late: At) -> set[int]:
    """Those from which `late`'s block can be reached without passing `early`'s."""
    shape = reaching(function).flow
    work, found = [late.block] * (late.block != early.block), set()
    for block in work:
        for before in shape.predecessors[block]:
            if before != early.block and before not in found and before in shape.reachable:
                found.add(before)
                work.append(before)
    return found


def _leads_to(function: Function, start: int, block: int) -> bool:
    successors, work, seen = reaching(function).flow.successors, [start], {start}
    for number in work:
        work += (successor for successor in successors[number] if successor not in seen)
        seen.update(successors[number])
    return block in seen


def _between(function: Function, early: At, late: At) -> set[At]:
    """The instructions on the paths from just before `early` to just before `late`."""
    if early.block == late.block:
        return {At(early.block, position) for position in range(early.position, late.position)}
    spans = [(number, 0, len(function.by_number[number].ids)) for number in _blocks_between(function, early, late)]
    spans += (early.block, early.position, len(function.by_number[early.block].ids)), (late.block, 0, late.position)
    return {At(number, position) for number, start, end in spans for position in range(start, end)}


def _obstacles(function: Function, at: At, early: At, late: At, crossed: set[At]) -> Iterator[_Obstacle]:
    facts, forwards = reaching(function), ahead(function)
    reads, writes, _ = facts.accesses[at.block][at.position]
    exits = [(At(block, position), to) for block, sides in side_exits(function).items() for position, to in sides]
    for write in writes:
        seen = dict.fromkeys(forwards.reads(early, write, stop=late))
        yield from ((read.at, describe_read(read, write.name)) for read in seen if read.at in crossed)
        unexplained = {read for read in seen if read.at not in crossed}
        for place, successor in (way for way in exits if way[0] in crossed):
            leaves = f"control can leave the block at {place} for bb.{successor}"
            if beyond_exit := [r for r in forwards.reads_on_edges(place.block, [successor], write) if r in seen]:
                yield place, f"{leaves}, and {describe_read(beyond_exit[0], write.name)}"
                unexplained.difference_update(beyond_exit)
            elif write.name in reserved(function):
                yield place, f"{leaves}, which would see another {write.name}"
        yield from ((read.at, describe_read(read, write.name)) for read in seen if read in unexplained)
    beyond = At(at.block, at.position + 1) if late == at else late
    needed = [write for write in writes if write.name in reserved(function) or any(forwards.reads(beyond, write))]
    to = early if late == at else late
    for own in (read for read in reads for w in writes if w.place == read.place and w.parts & read.parts):
        returns = (_leads_to(function, successor, to.block) for place, successor in exits if place in crossed)
        if to.block in _blocks_between(function, at, to) or any(returns):
            yield to, f"{to} is in a loop, where it would read its own {own.name}"
    for place in crossed:
        for other in facts.accesses[place.block][place.position].writes:
            for own in chain(reads, needed if place != at else ()):
                if other.place == own.place and other.parts & own.parts:
                    yield place, f"{place} {'writes' if other.name else 'is a call that overwrites'} {own.name}"
        if why := _conflict(function, at, place):
            yield place, f"{place} {why}"


def _conflict(function: Function, at: At, other: At) -> str:
    """Through memory, or in a way that operands do not show."""
    target, crossed = function.target, function[other]
    own, theirs, opcode = effects(function[at], target), effects(crossed, target), target.opcode(crossed.opcode)
    if crossed.is_debug or crossed.opcode == "BUNDLE":
        return ""
    if not opcode.known:
        return _fixed_because(function, other)
    if not (own.loads or own.stores):
        return ""
    if theirs.calls or (theirs.pinned and not opcode.branch):
        return _fixed_because(function, other)
    if _only_spills(function, function[at]) or _only_spills(function, crossed):
        return ""
    if theirs.stores:
        return "may store to the same memory"
    return "may load what it stores" if theirs.loads and own.stores else ""


def _only_spills(function: Function, instruction: Instruction) -> bool:
    """No pointer reaches a spill slot. Once offsets have replaced the slots' names, that is no longer known."""
    plain = spill_or_reload(instruction, function.target)
    is_named = bool(instruction.of_kind(OperandKind.STACK))
    return is_named and plain is not None and plain.slot in function.header.spill_slots
