"""The sentence for each of greedy's decisions. Every fact in one was printed by LLVM."""

from collections.abc import Sequence
from math import inf

from mirviz.regalloc.greedy.record import LiveInterval
from mirviz.regalloc.greedy.turns import Spill, Split, SplitKind, Stage, Turn
from mirviz.wording import counted, listed

STAGE_NAMES = {
    Stage.ASSIGN: "assign",
    Stage.SPLIT: "split",
    Stage.SPLIT_AGAIN: "split again",
    Stage.SPILL: "spill",
    Stage.MEMORY: "memory",
    Stage.DONE: "done",
}


def weight_text(weight: float) -> str:
    return "∞" if weight == inf else f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"


def with_weight(interval: LiveInterval) -> str:
    weight = "cannot be spilled" if interval.weight == inf else f"weight {weight_text(interval.weight)}"
    return f"{interval.value} ({f'part of {interval.original}, ' * bool(interval.original)}{weight})"


def start(count: int) -> str:
    return f"The queue holds {counted(count, 'live range')}, in the order of their priority"


def done(assigned: int, used: int, spilled: int) -> str:
    held = f"{counted(assigned, 'live range is', 'live ranges are')} in {counted(used, 'register')}"
    return f"The queue is empty: {held}, and {counted(spilled, 'is', 'are') if spilled else 'none is'} spilled"


def assignment(turn: Turn, subject: LiveInterval, register: str, hint_holders: Sequence[str]) -> str:
    """`hint_holders` are the values that are in the hinted register while the subject is live."""
    gets = f"{with_weight(subject)} gets {register}"
    if register in turn.hints:
        return f"{gets}, its hint"
    text = f"{gets}, which is {'now ' * bool(turn.victims or turn.last_chance)}free"
    if not (hint := turn.missed_hint or next(iter(turn.hints), "")):
        return text
    if hint_holders:
        return f"{text}; its hint {hint} is held by {listed(hint_holders, 2)}"
    return f"{text}; a call or a fixed use takes its hint {hint}"


def eviction(turn: Turn, subject: LiveInterval, victims: Sequence[LiveInterval], register: str, calls: int) -> str:
    evicts = f"evicts {listed(map(with_weight, victims), 3)} from {register}"
    if turn.stage is None:
        purpose = "its hint" if turn.missed_hint and register in turn.hints else "a cheaper register"
        return f"{with_weight(subject)} {evicts}, to have {purpose}"
    return f"{_no_register(subject, calls)} and {evicts}"


def deferral(subject: LiveInterval, calls: int) -> str:
    return f"{_no_register(subject, calls)} and can evict nothing: it goes to the back of the queue"


def _no_register(subject: LiveInterval, calls: int) -> str:
    across = f", live across {'a call' if calls == 1 else counted(calls, 'call')}," if calls else ""
    return f"{with_weight(subject)}{across} finds no free register"


def splitting(
    turn: Turn, split: Split, subject: LiveInterval, pieces: dict[str, tuple[int, list[int]]], calls: int
) -> str:
    """`pieces` gives each new live range's number in the split, and its blocks."""
    if turn.stage is not None:
        why = _no_register(subject, calls)
    elif turn.missed_hint in split.regions.values():
        why = f"{with_weight(subject)} cannot have its hint {turn.missed_hint} everywhere"
    else:
        why = f"{with_weight(subject)} would be the first to use a callee-saved register"
    return f"{why}: split it {_split_manner(turn, split)}{_pieces_text(split, pieces)}"


def _split_manner(turn: Turn, split: Split) -> str:
    if split.kind is SplitKind.LOCAL:
        return f"around {counted(split.instructions, 'instruction')} of its block"
    if split.kind is SplitKind.INSTRUCTIONS:
        return "around single instructions"
    if split.kind is SplitKind.BLOCKS:
        return "around the blocks that use it"
    register = next(filter(None, split.regions.values()), "")
    if not register:
        return "around the region that holds its uses"
    cost = turn.region_costs.get(register)
    price = "" if cost is None else f", at a cost of {weight_text(cost)}"
    other = f" (block by block: {weight_text(turn.isolation_cost)})" if price and turn.isolation_cost else ""
    return f"around the region where {register} is free{price}{other}"


def _pieces_text(split: Split, pieces: dict[str, tuple[int, list[int]]]) -> str:
    texts = [
        f"{'the remainder ' * (number == 0 and split.kind is not SplitKind.LOCAL)}{value} in {_blocks_text(blocks)}"
        for value, (number, blocks) in sorted(pieces.items(), key=lambda piece: piece[1][0] == 0)
    ]
    if len(texts) > 3:
        return f", into {listed(pieces, 3)}"
    return f", into {listed(texts)}" if texts else ""


def _blocks_text(blocks: Sequence[int]) -> str:
    return "/".join(f"bb.{number}" for number in blocks) if 0 < len(blocks) < 4 else counted(len(blocks), "block")


def _why_spilled(turn: Turn, subject: LiveInterval, calls: int) -> str:
    if turn.weighed_alternatives and turn.stage is Stage.SPILL:
        return f"{with_weight(subject)} costs less to spill than the first use of a callee-saved register"
    if turn.stage is Stage.SPILL:
        return f"{_no_register(subject, calls)}, can evict nothing and may not be split again"
    return f"{_no_register(subject, calls)}, and no split would help"


def rematerialisation(turn: Turn, spill: Spill, subject: LiveInterval, calls: int) -> str:
    uses = counted(spill.rematerialised, "use")
    if not spill.rematerialised:
        return f"{_why_spilled(turn, subject, calls)}; nothing reads it, so it needs no stack slot"
    rest = "" if spill.slot else ", so it needs no stack slot"
    return f"{_why_spilled(turn, subject, calls)}: compute or load it again at {uses}{rest}"


def spilling(turn: Turn, spill: Spill, subject: LiveInterval, calls: int) -> str:
    code = [counted(number, noun) for number, noun in ((spill.stores, "store"), (spill.loads, "load")) if number]
    adds = f", with {listed(code)}" if code else ""
    along = f", along with {listed(spill.snippets)}" if spill.snippets else ""
    if spill.rematerialised:
        return f"{subject.value} cannot be computed again at every use: spill it to {spill.slot}{along}{adds}"
    return f"{_why_spilled(turn, subject, calls)}: spill it to {spill.slot}{along}{adds}"


def recolouring(turn: Turn, value: str, old: str, new: str) -> str:
    if turn.last_chance:
        return f"{turn.subject} can be neither split nor spilled: {value} leaves {old} to make room (last chance)"
    before, after = (*turn.copy_costs.get(value, ()), None, None)[:2]
    if before is None or after is None:
        return f"{value} leaves {old} for {new}"
    costs = f"its copies cost {weight_text(after)} there and {weight_text(before)} here"
    return f"{value} leaves {old} for {new}, the register of {turn.subject}: {costs}"


def reassignment(value: str, register: str) -> str:
    return f"{value} gets {register} instead"


def inheritance(value: str, parent: str, register: str) -> str:
    return f"{value} is cut off {parent}, whose spills were moved, and keeps {register}"


def requeuing(value: str, register: str) -> str:
    return f"{value} became shorter when dead code was deleted: it leaves {register} and returns to the queue"


def dropping(value: str, register: str = "") -> str:
    return f"{value} has no uses left: it {f'gives up {register}' if register else 'needs no register'}"


def hoisting(turn: Turn) -> str:
    removed = f"the stores to {turn.subject} in {listed(f'bb.{number}' for number in turn.spills_removed)}"
    if not turn.spills_added:
        return f"An earlier store covers {removed}: delete them"
    return f"Storing in {listed(f'bb.{number}' for number in turn.spills_added)} costs less than {removed}: move them"


def failure(subject: LiveInterval) -> str:
    return f"{with_weight(subject)} finds no register, and no recolouring makes room: LLVM has run out of registers"
