"""Find the first value or branch at which the run of a wrong step differs from that of a right one.

The two steps' instructions are matched as for a pass's events. If the pass kept the control flow graph, the nth run of
an instruction must give what its nth run gave before. If not, a block may have been merged or copied, and a value need
only be one that some instruction like it gave.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import NamedTuple

from mirviz.execute.trace.model import ExecutedInstruction, Trace, TracedValue
from mirviz.mir import Function, Instruction
from mirviz.timeline.miscompile import Divergence, DivergenceKind, RunLine

_LINES_BEFORE, _LINES_AFTER = 12, 4
_DECORATION = re.compile(
    r" /\*.*?\*/|, debug-location .*| debug-location .*| :: .*|, implicit(?:-def)? .*|\b(?:killed|renamable) "
)


class TracedRun(NamedTuple):
    function: Function
    trace: Trace

    def id_of(self, executed: ExecutedInstruction) -> int:
        return self.function.by_number[executed.at.block].ids[executed.at.position]

    def block_id(self, executed: ExecutedInstruction) -> int:
        return self.function.by_number[executed.at.block].id

    def line(self, index: int) -> RunLine:
        executed = self.trace.instructions[index]
        values = ", ".join(str(value) for value in executed.values if value.bits is not None)
        return RunLine(executed.at, short_text(self.function[executed.at]), values)


class _Point(NamedTuple):
    """Indexes in the right and in the wrong trace, with what differs there."""

    right: int | None
    wrong: int
    kind: DivergenceKind
    subject: str = ""
    expected: str = ""
    got: str = ""


def short_text(instruction: Instruction) -> str:
    return _DECORATION.sub("", instruction.text)


def first_divergence(right: TracedRun, wrong: TracedRun, right_run: str) -> Divergence | None:
    """Compare two runs of functions that have ids in common. Return None if nothing points to one instruction."""
    keeps_graph = _graph(right.function) == _graph(wrong.function)
    points = [_first_value(right, wrong, keeps_graph), _first_branch(right, wrong) if keeps_graph else None]
    point = min(filter(None, points), key=lambda each: each.wrong, default=None) or _first_changed(right, wrong)
    if point is None:
        return None
    line = wrong.line(point.wrong)
    lines, position = _side_by_side(right, wrong, point)
    return Divergence(
        line.at, line.instruction, point.kind, point.subject, point.expected, point.got, right_run, lines, position
    )


def origin_of_result(wrong: TracedRun, expected: str, got: str) -> Divergence | None:
    """With no right run to compare with, find the instruction that computed the wrong result."""
    executed, found = wrong.trace.instructions, None
    for index in reversed(range(len(executed))):
        value, line = _result(executed[index]), wrong.function[executed[index].at]
        if value and value.text == got:
            found = index, value.name
            if not (line.is_copy or line.is_phi):
                break
    return found and _alone(wrong, *found, expected, got)


def last_write(wrong: TracedRun, register: str) -> Divergence | None:
    """Find the last write of a register that the function should have preserved."""
    for index, executed in reversed(list(enumerate(wrong.trace.instructions))):
        for value in executed.values:
            if value.name[0] == "$" and wrong.function.target.overlap(value.name, register):
                return _alone(wrong, index, value.name, "the caller's value", value.text)
    return None


def _alone(wrong: TracedRun, index: int, name: str, expected: str, got: str) -> Divergence:
    executed = wrong.trace.instructions
    span = range(max(0, index - _LINES_BEFORE), min(len(executed), index + _LINES_AFTER + 1))
    lines, own = tuple((None, wrong.line(each)) for each in span), wrong.line(index)
    return Divergence(own.at, own.instruction, DivergenceKind.VALUE, name, expected, got, "", lines, index - span.start)


def _graph(function: Function) -> dict[int, set[int]]:
    numbered = function.by_number
    return {block.id: {numbered[each].id for each in block.successors if each in numbered} for block in function.blocks}


def _result(executed: ExecutedInstruction) -> TracedValue | None:
    """Return an instruction's first result, if it can be compared between two builds."""
    value = executed.values[0] if executed.values else None
    return value if value and value.bits is not None and value.text != "stack" else None


def _is_same(one: TracedValue, other: TracedValue) -> bool:
    """A pass may widen or narrow a register, or move a value to a register of another kind."""
    if one.text == other.text or one.bits == other.bits:
        return True
    low, high = sorted((one.bits or 0, other.bits or 0))
    return one.name != other.name and low > 0 and any(high & ((1 << size) - 1) == low for size in (8, 16, 32, 64))


def _counterparts(right: Function, wrong: Function) -> dict[int, int]:
    """Pair the ids of instructions that should give the same values. A new copy often only prepares an operand."""
    computing = [site for site in right.sites() if site.instruction.defs and not site.instruction.is_copy]
    counts = Counter(site.instruction.defs[0].value for site in computing)
    by_result = {name: site.id for site in computing if counts[name := site.instruction.defs[0].value] == 1}
    pairs = {}
    for _, own, line in wrong.sites():
        old = right.find(own)
        if old and (old.instruction.is_copy or not line.is_copy):
            pairs[own] = own
        elif line.defs and not (line.is_copy or line.defs[0].is_physical) and line.defs[0].value in by_result:
            pairs[own] = by_result[line.defs[0].value]
    return pairs


def _first_value(right: TracedRun, wrong: TracedRun, keeps_graph: bool) -> _Point | None:
    runs: dict[int, list[int]] = defaultdict(list)
    seen = {value.bits for executed in right.trace.instructions for value in executed.values}
    for index, executed in enumerate(right.trace.instructions):
        runs[right.id_of(executed)].append(index)
    times, counterparts = Counter[int](), _counterparts(right.function, wrong.function)
    for index, executed in enumerate(wrong.trace.instructions):
        earlier, got = runs.get(counterparts.get(own := wrong.id_of(executed), -1), []), _result(executed)
        nth, times[own] = times[own], times[own] + 1
        if not (got and earlier) or (nth >= len(earlier) and keeps_graph):
            continue
        other = earlier[min(nth, len(earlier) - 1)]
        counterpart = right.trace.instructions[other]
        expected = _result(counterpart)
        is_in_step = keeps_graph and right.block_id(counterpart) == wrong.block_id(executed)
        if expected and not _is_same(expected, got) and (is_in_step or got.bits not in seen):
            return _Point(other, index, DivergenceKind.VALUE, got.name, expected.text, got.text)
    return None


def _transfers(run: TracedRun) -> Iterator[tuple[int, int]]:
    """Yield each change of block: the index of the instruction before it, and the id of the new block."""
    executed = run.trace.instructions
    for index, (last, following) in enumerate(pairwise(executed)):
        if following.at.block != last.at.block or following.at.position <= last.at.position:
            yield index, run.block_id(following)


def _first_branch(right: TracedRun, wrong: TracedRun) -> _Point | None:
    # A block with no instruction leaves no mark in a trace, and a pass may have filled or emptied one.
    blocks = [{block.id for block in run.function.blocks if block.ids} for run in (right, wrong)]
    paths = [[each for each in _transfers(run) if each[1] in blocks[0] & blocks[1]] for run in (right, wrong)]
    for (ours, expected), (theirs, got) in zip(*paths, strict=False):
        if expected != got:
            names = (wrong.function.by_id[each].name for each in (expected, got))
            return _Point(ours, _deciding(wrong, theirs), DivergenceKind.BRANCH, "", *names)
    return None


def _deciding(run: TracedRun, index: int) -> int:
    """Return the conditional branch, where a jump follows one."""
    executed, function = run.trace.instructions, run.function
    is_after_branch = index and function.target.opcode(function[executed[index - 1].at].opcode).branch
    return index - 1 if is_after_branch and executed[index - 1].at.block == executed[index].at.block else index


def _first_changed(right: TracedRun, wrong: TracedRun) -> _Point | None:
    """Where no value differs, return the first store that ran in only one run or in another form."""

    def stores(run: TracedRun) -> list[tuple[int, tuple[object, ...]]]:
        lines = ((index, run.function[each.at]) for index, each in enumerate(run.trace.instructions))
        return [
            (index, (line.opcode, *(each.text for each in line.operands if not each.is_register)))
            for index, line in lines
            if "store" in line.memory and "stack" not in line.memory
        ]

    for ours, theirs in zip_longest(stores(right), stores(wrong)):
        if ours and theirs and ours[1] == theirs[1]:
            continue
        if ours and not wrong.function.find(right.id_of(right.trace.instructions[ours[0]])):
            lost = right.line(ours[0]).instruction
            return _Point(ours[0], _following(right, wrong, ours[0]), DivergenceKind.LOST_STORE, "", lost)
        return _Point(ours and ours[0], theirs[0], DivergenceKind.STORE) if theirs else None
    return None


def _following(right: TracedRun, wrong: TracedRun, index: int) -> int:
    """Return the place in the wrong trace that comes where this index does in the right one."""
    before = sum(bool(wrong.function.find(right.id_of(each))) for each in right.trace.instructions[:index])
    kept = [i for i, each in enumerate(wrong.trace.instructions) if right.function.find(wrong.id_of(each))]
    return kept[before] if before < len(kept) else len(wrong.trace.instructions) - 1


def _side_by_side(
    right: TracedRun, wrong: TracedRun, point: _Point
) -> tuple[tuple[tuple[RunLine | None, RunLine | None], ...], int]:
    def aligned(ours: Sequence[int], theirs: Sequence[int]) -> Iterator[tuple[int | None, int | None]]:
        old, new = [
            [run.id_of(run.trace.instructions[index]) for index in span]
            for run, span in ((right, ours), (wrong, theirs))
        ]
        for _, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            yield from zip_longest(ours[a:b], theirs[c:d])

    def around(run: TracedRun, index: int | None) -> tuple[range, range]:
        if index is None:
            return range(0), range(0)
        end = min(len(run.trace.instructions), index + 1 + _LINES_AFTER)
        return range(max(0, index - _LINES_BEFORE), index), range(index + 1, end)

    ours, theirs = around(right, point.right), around(wrong, point.wrong)
    before = list(aligned(ours[0], theirs[0]))
    pairs = (*before, (point.right, point.wrong), *aligned(ours[1], theirs[1]))
    lines = ((None if a is None else right.line(a), None if b is None else wrong.line(b)) for a, b in pairs)
    return tuple(lines), len(before)
