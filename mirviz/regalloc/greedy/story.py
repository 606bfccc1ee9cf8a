"""A value's story: the few decisions of greedy that led to a spill, a reload or a copy."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mirviz.analysis.allocation import Allocation
from mirviz.mir import At, Function, OperandKind
from mirviz.regalloc.greedy.positions import covers
from mirviz.regalloc.greedy.record import GreedyRound
from mirviz.semantics.copies import copy_operands
from mirviz.semantics.spills import memory_slots
from mirviz.timeline.decisions import DecisionKind


class Story(NamedTuple):
    #: The indexes of the decisions, in order.
    decisions: tuple[int, ...]
    #: The decision that made the instruction necessary. None if the story only says how a copy's sides were assigned.
    reason: int | None = None


def value_story(record: GreedyRound, value: str) -> Story:
    """Return the decisions about a value and about those that it was split from."""
    *ancestors, _ = record.ancestry(value)
    earlier = (index for each in ancestors for index in _about(record, each, DecisionKind.DEFER, DecisionKind.ASSIGN))
    own = record.by_value.get(value, [])
    # An eviction names the register, so only the last assignment needs a line.
    lasting = (index for index in own if index == own[-1] or record.decisions[index].kind is not DecisionKind.ASSIGN)
    return Story(_in_order(earlier, lasting), own[-1] if own else None)


def instruction_story(record: GreedyRound, allocation: Allocation, at: At) -> Story | None:
    """Return the story of an instruction of the allocated code, or None if this run of greedy had no part in it."""
    instruction = allocation.function[at]
    if sides := copy_operands(instruction, allocation.function.target):
        registers = [allocation.register_of(side) or "" for side in sides]
        return _copy_story(record, [side.name for side in sides], registers)
    slots = [slot for _, slot in memory_slots(instruction)]
    slots += (operand.name for operand in instruction.of_kind(OperandKind.STACK))
    return next(filter(None, (_spill_story(record, slot, allocation.function, at) for slot in slots)), None)


def _spill_story(record: GreedyRound, slot: str, code: Function, at: At) -> Story | None:
    """All pieces of one value share a slot. The story is that of the piece which is live at the instruction."""
    candidates = (index for value, own in record.slots.items() if own == slot for index in record.by_value[value])
    spills = sorted({index for index in candidates if record.decisions[index].kind is DecisionKind.SPILL})
    if not spills:
        return None
    start, end = _place_in_input(record, code, at)

    def distance(index: int) -> tuple[bool, float]:
        interval = record.interval(record.decisions[index].values[0], index)
        segments = interval.segments if interval else ()
        ends = (abs(position - (start + end) / 2) for segment in segments for position in segment)
        return not covers(segments, start, end), min(ends, default=0)

    spill = min(spills, key=distance)
    is_store = any("store" in verb for verb, _ in memory_slots(code[at]))
    hoist = record.hoists.get((slot, at.block)) if is_store else None
    own = (index for index in value_story(record, record.decisions[spill].values[0]).decisions if index <= spill)
    return Story(_in_order(own, [] if hoist is None else [hoist]), spill)


def _place_in_input(record: GreedyRound, code: Function, at: At) -> tuple[int, int]:
    """Return the positions of the nearest instructions around this one that were there before allocation."""
    if at.block not in record.function.by_number:
        return 0, 0
    block, ids = record.function.by_number[at.block], code.by_number[at.block].ids

    def nearest(candidates: Iterable[int], default: int) -> int:
        sites = (site for site in map(record.function.find, candidates) if site and site.at.block == at.block)
        return record.positions.of(At(at.block, next((site.at.position for site in sites), default)))

    return nearest(ids[at.position :: -1], -1), nearest(ids[at.position :], len(block.ids))


def _copy_story(record: GreedyRound, values: list[str], registers: list[str]) -> Story | None:
    stories = [value_story(record, value) for value in values]
    one, other = map(record.ancestry, values)
    shared = [value for value, same in zip(one, other, strict=False) if value == same]
    if shared and len(shared) < min(len(one), len(other)):
        split = record.parents[one[len(shared)]].decision
        return Story(_in_order(*(story.decisions for story in stories), [split]), split)
    reason = None
    for value, story, wanted in zip(values, stories, reversed(registers), strict=True):
        interval = None if story.reason is None else record.interval(value, story.reason)
        if interval and wanted and any(record.function.target.overlap(hint, wanted) for hint in interval.hints):
            reason = max(reason or 0, story.reason or 0)
    decisions = _in_order(*(story.decisions for story in stories))
    return Story(decisions, reason) if decisions else None


def _about(record: GreedyRound, value: str, *left_out: DecisionKind) -> Iterator[int]:
    return (index for index in record.by_value.get(value, ()) if record.decisions[index].kind not in left_out)


def _in_order(*groups: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted({index for group in groups for index in group}))
