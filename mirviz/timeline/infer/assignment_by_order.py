"""Line up the dumps around the rewriter when they have no slot indexes, as under the new pass manager.

The rewriter keeps the order of instructions, and deletes only the copies whose sides got one register. So the other
instructions pair up one to one and give most of the assignment, which then tells which copies of each run went:

    %5 = COPY $rdi                                deleted, since %5 is in $rdi
    %6 = COPY $rsi        $rbx = COPY $rsi
    TEST64rr %5, %6       TEST64rr $rdi, $rbx
"""

from collections import ChainMap, defaultdict, deque
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from mirviz.mir import Block, Function, Instruction, Operand
from mirviz.timeline.infer.assignment import whole_register

#: Bounds on the search within one run of copies.
_MOST_PAIRINGS = 32
_MOST_TRIES = 20_000


class LinedUp(NamedTuple):
    """The two functions, with made-up slot indexes that are equal for an instruction and what it became."""

    before: Function
    after: Function
    #: Values that only copies name, where the dumps fit either side's register.
    guessed: tuple[str, ...]


class _CopyRun(NamedTuple):
    """Consecutive copies, by their positions before and after."""

    old: Block
    new: Block
    was: Sequence[int]
    now: Sequence[int]

    def values(self) -> set[str]:
        return {side.name for i in self.was for side in self.old.instructions[i].operands[:2] if side.is_virtual}


class _Pairing(NamedTuple):
    pairs: tuple[tuple[int, int], ...]
    registers: Mapping[str, str]


def line_up(before: Function, after: Function) -> LinedUp | None:
    """Give matching instructions equal slot indexes, or return None if `after` is not just `before` rewritten."""
    if not after.blocks or after.has_virtual_registers or before.by_number.keys() != after.by_number.keys():
        return None
    registers: dict[str, str] = {}
    partners: dict[int, dict[int, int]] = {block.number: {} for block in before.blocks}
    runs: list[_CopyRun] = []
    for old in before.blocks:
        new = after.by_number[old.number]
        (old_others, old_runs), (new_others, new_runs) = _split(old), _split(new)
        if len(old_others) != len(new_others) or any(old.instructions[i].is_copy for i in old.bundled):
            return None
        for i, j in zip(old_others, new_others, strict=True):
            if not _became(before, old.instructions[i], new.instructions[j], registers):
                return None
            partners[old.number][j] = i
        runs += (_CopyRun(old, new, was, now) for was, now in zip(old_runs, new_runs, strict=True) if was or now)
    guessed = _pair_copies(before, runs, registers, partners)
    if guessed is None:
        return None
    old_blocks = (replace(block, slot=0, slots=tuple(range(len(block.ids)))) for block in before.blocks)
    new_blocks = (
        replace(block, slot=0, slots=tuple(map(partners[block.number].get, range(len(block.ids)))))
        for block in after.blocks
    )
    return LinedUp(replace(before, blocks=tuple(old_blocks)), replace(after, blocks=tuple(new_blocks)), guessed)


def without_slots(function: Function) -> Function:
    return replace(function, blocks=tuple(replace(block, slot=None, slots=()) for block in function.blocks))


def _split(block: Block) -> tuple[list[int], list[list[int]]]:
    """Return the positions of the other instructions, and of the copies around them. A copy may become a KILL."""
    others: list[int] = []
    runs: list[list[int]] = [[]]
    for position, line in enumerate(block.instructions):
        if line.opcode in ("COPY", "KILL"):
            runs[-1].append(position)
        elif not line.is_debug:
            others.append(position)
            runs.append([])
    return others, runs


def _pair_copies(
    function: Function, runs: list[_CopyRun], registers: dict[str, str], partners: dict[int, dict[int, int]]
) -> tuple[str, ...] | None:
    """Settle each run that has one pairing, which may settle others. Guess only when none is left."""
    naming: dict[str, list[int]] = defaultdict(list)
    for index, run in enumerate(runs):
        for name in run.values():
            naming[name].append(index)
    waiting, open_runs, guessed = deque(range(len(runs))), dict(enumerate(runs)), set[str]()
    while open_runs:
        must_guess = not waiting
        index = next(iter(open_runs)) if must_guess else waiting.popleft()
        if index not in open_runs:
            continue
        found = list(islice(_pairings(function, runs[index], registers), _MOST_PAIRINGS))
        if not found:
            return None
        if len(found) == 1 or must_guess:
            pairs, learned = found[0]
            guessed |= {name for name in learned for other in found if other.registers.get(name) != learned[name]}
            partners[open_runs.pop(index).old.number] |= {j: i for i, j in pairs}
            registers |= learned
            waiting += (other for name in learned for other in naming[name])
    return tuple(sorted(guessed))


def _pairings(function: Function, run: _CopyRun, known: dict[str, str]) -> Iterator[_Pairing]:
    """Yield each way in which the run's copies may have been kept or deleted, with the registers that it implies."""
    stack: list[tuple[int, tuple[tuple[int, int], ...], dict[str, str]]] = [(0, (), {})]
    for _ in range(_MOST_TRIES):
        if not stack:
            return
        done, pairs, learned = stack.pop()
        left, to_keep = len(run.was) - done, len(run.now) - len(pairs)
        if not left and not to_keep:
            if _all_deleted_fit(function, run, pairs, ChainMap(learned, known)):
                yield _Pairing(pairs, learned)
        elif left >= to_keep:
            i, kept, deleted = run.was[done], dict(learned), dict(learned)
            line = run.old.instructions[i]
            if to_keep:
                j = run.now[len(pairs)]
                if _became(function, line, run.new.instructions[j], ChainMap(kept, known)):
                    stack.append((done + 1, (*pairs, (i, j)), kept))
            if left > to_keep and _may_be_identity(function, line, ChainMap(deleted, known)):
                stack.append((done + 1, pairs, deleted))


def _all_deleted_fit(
    function: Function, run: _CopyRun, pairs: Sequence[tuple[int, int]], registers: MutableMapping[str, str]
) -> bool:
    """Return whether the copies taken as deleted are still identities, given what later copies showed."""
    deleted = sorted(set(run.was) - dict(pairs).keys(), reverse=True)
    return all(_may_be_identity(function, run.old.instructions[i], registers) for i in deleted)


def _became(function: Function, old: Instruction, new: Instruction, registers: MutableMapping[str, str]) -> bool:
    if new.opcode not in (old.opcode, "KILL") or len(new.operands) < len(old.operands):
        return False
    pairs = zip(old.operands, new.operands, strict=False)
    return all(_place(function, was, now.name, registers) for was, now in pairs if was.is_register)


def _may_be_identity(function: Function, line: Instruction, registers: MutableMapping[str, str]) -> bool:
    if not line.is_copy:
        return False
    to, source = line.operands[:2]
    held = _register(function, to, registers) or _register(function, source, registers)
    return held is None or (_place(function, to, held, registers) and _place(function, source, held, registers))


def _register(function: Function, operand: Operand, registers: Mapping[str, str]) -> str | None:
    whole = registers.get(operand.name) if operand.is_virtual else operand.name
    return whole and function.target.subregister(whole, operand.subregister)


def _place(function: Function, operand: Operand, register: str, registers: MutableMapping[str, str]) -> bool:
    """Record that the operand is in that register. Return False if it is known to be in another."""
    if held := _register(function, operand, registers):
        return held == register
    if whole := whole_register(function, operand, register):
        registers[operand.name] = whole
    return True
