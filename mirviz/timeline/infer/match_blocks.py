"""Match the blocks of one dump with those of the next.

Most passes keep the numbers. After one that renumbers, blocks are known by the IR block they came from and by their
code, and those that have neither by their neighbours.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import TypeVar

from mirviz.mir import Block, Function
from mirviz.timeline.infer.instruction_keys import keys_of

_Key = TypeVar("_Key", bound=Hashable)
_IR_BLOCK = re.compile(r"(?<!taken )%ir-block\.([^\s,)]+)")


def match_blocks(before: Function, after: Function) -> dict[int, int]:
    """Map the old number of each block that survives to its new number."""
    if _cfg_shape(before) == _cfg_shape(after) or _numbers_hold(before, after):
        return {number: number for number in before.by_number if number in after.by_number}
    pairs = _BlockPairs(before, after)
    if before.blocks and after.blocks:
        pairs.add(before.blocks[0].number, after.blocks[0].number)
    pairs.pair_unique(lambda block: _ir_name(block) or None)
    pairs.pair_unique(lambda block: (_ir_name(block), _code(block)) if len(block.instructions) > 1 else None)
    pairs.pair_by_shared_lines()
    pairs.pair_unique(lambda block: (_ir_name(block), _shapes(block)) if len(block.instructions) > 2 else None)
    pairs.pair_by_neighbours(lambda old, new: _shapes(old) == _shapes(new))
    pairs.pair_by_neighbours(_resemble)
    pairs.pair_unique(lambda block: (_ir_name(block), _code(block)) if block.instructions else None)
    for old in pairs.unpaired()[0]:
        new = after.by_number.get(old.number)
        if new and _ir_name(old) == _ir_name(new) and _resemble(old, new):
            pairs.add(old.number, new.number)
    return pairs.forward


def _cfg_shape(function: Function) -> list[tuple[int, str, tuple[int, ...]]]:
    return [(block.number, block.label, block.successors) for block in function.blocks]


def _ir_name(block: Block) -> str:
    return block.label or _ir_block(block.attributes)


@lru_cache(maxsize=1 << 15)
def _ir_block(attributes: str) -> str:
    found = _IR_BLOCK.search(attributes)
    return found[1] if found else ""


def _code(block: Block) -> tuple[str, ...]:
    return tuple([each.exact for each in map(keys_of, block.instructions)])


def _shapes(block: Block) -> tuple[str, ...]:
    return tuple([each.shape for each in map(keys_of, block.instructions)])


def _resemble(old: Block, new: Block) -> bool:
    """Return whether two blocks in the same place are alike enough. One that only jumps may gain or lose its jump."""
    was, now = (Counter(line.opcode for line in block.instructions) for block in (old, new))
    fewest = min(was.total(), now.total())
    return bool(_ir_name(old)) or max(was.total(), now.total()) <= 1 or 2 * (was & now).total() >= fewest > 0


def _numbers_hold(before: Function, after: Function) -> bool:
    """Return whether blocks were only added, removed or rewired: one that kept its number has not another's code."""
    shared = [(block, after.by_number[block.number]) for block in before.blocks if block.number in after.by_number]
    if not shared or before.blocks[0].number != after.blocks[0].number:
        return False
    in_order = [new.number for _, new in shared] == [number for number in after.by_number if number in before.by_number]
    if not in_order or any(_ir_name(old) != _ir_name(new) for old, new in shared):
        return False
    gone = {_code(block) for block in before.blocks if block.number not in after.by_number and len(block.ids) > 1}
    if gone and any(_code(block) in gone for block in after.blocks if block.number not in before.by_number):
        return False
    if all(_ir_name(old) for old, _ in shared) and len({_ir_name(old) for old, _ in shared}) == len(shared):
        return True
    # A new block on an edge leaves the old block's successors as they were, seen through it.
    new_blocks = {n: block.successors for n, block in after.by_number.items() if n not in before.by_number}
    rewired = [
        (old, new)
        for old, new in shared
        if old.successors != new.successors
        and old.successors != tuple(far for near in new.successors for far in new_blocks.get(near, (near,)))
    ]
    return all(_ir_name(old) or (old.instructions and _code(old)[:1] == _code(new)[:1]) for old, new in rewired) and (
        2 * len(rewired) <= len(shared)
    )


class _BlockPairs:
    def __init__(self, before: Function, after: Function) -> None:
        self.before, self.after = before, after
        self.forward: dict[int, int] = {}
        self.taken: set[int] = set()

    def add(self, old: int, new: int) -> bool:
        free = old not in self.forward and new not in self.taken
        if free:
            self.forward[old] = new
            self.taken.add(new)
        return free

    def unpaired(self) -> tuple[list[Block], list[Block]]:
        return (
            [block for block in self.before.blocks if block.number not in self.forward],
            [block for block in self.after.blocks if block.number not in self.taken],
        )

    def pair_unique(self, key: Callable[[Block], Hashable]) -> None:
        old, new = (_unique_by_key((key(block), block.number) for block in side) for side in self.unpaired())
        for found, number in old.items():
            if found in new:
                self.add(number, new[found])

    def pair_by_shared_lines(self) -> None:
        """Pair the blocks that share the most lines that no other block has. The first line counts most."""
        sides = self.unpaired()
        old, new = (
            _unique_by_key(((_ir_name(block), line), block.number) for block in side for line in set(_code(block)))
            for side in sides
        )
        votes: Counter[tuple[int, int]] = Counter()
        for (origin, line), number in old.items():
            if (origin, line) in new and " b" not in line:
                opens = keys_of(self.before.by_number[number].instructions[0]).exact == line
                votes[number, new[origin, line]] += 100 if opens else 1
        for pair in sorted(votes, key=lambda pair: (-votes[pair], pair)):
            self.add(*pair)

    def pair_by_neighbours(self, alike: Callable[[Block, Block], bool]) -> None:
        """Spread from the known pairs to their successors, and to the blocks laid out next to them."""
        if len(self.forward) in (len(self.before.blocks), len(self.after.blocks)):
            return
        old_next, new_next = _next_blocks(self.before), _next_blocks(self.after)
        by_edges = list(self.forward.items())
        by_layout = list(by_edges)
        while by_edges or by_layout:
            if by_edges:
                was, now = by_edges.pop()
                old, new = self.before.by_number[was].successors, self.after.by_number[now].successors
            else:
                was, now = by_layout.pop()
                old, new = old_next[was], new_next[now]
            olds = [self.before.by_number[n] for n in old if n not in self.forward and n in self.before.by_number]
            news = [self.after.by_number[n] for n in new if n not in self.taken and n in self.after.by_number]
            for a, b in zip(olds, news, strict=False):
                if _ir_name(a) == _ir_name(b) and alike(a, b) and self.add(a.number, b.number):
                    by_edges.append((a.number, b.number))
                    by_layout.append((a.number, b.number))


def _next_blocks(function: Function) -> Mapping[int, tuple[int, ...]]:
    numbers = list(function.by_number)
    return {number: tuple(numbers[index + 1 : index + 2]) for index, number in enumerate(numbers)}


def _unique_by_key(items: Iterable[tuple[_Key, int]]) -> dict[_Key, int]:
    groups: dict[_Key, list[int]] = defaultdict(list)
    for key, number in items:
        groups[key].append(number)
    return {key: numbers[0] for key, numbers in groups.items() if len(numbers) == 1 and key is not None}
