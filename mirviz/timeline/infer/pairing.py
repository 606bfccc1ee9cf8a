"""The instructions of the blocks that differ between two snapshots, and the ways to pair them up.

Each side is one flat list, so that an instruction is an index. `match_instructions` orders the ways of pairing.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat

from mirviz.mir import At, Block, Instruction
from mirviz.timeline.infer.instruction_keys import InstructionKeys, keys_of, renamed_keys_of
from mirviz.timeline.infer.subsequences import longest_common, longest_increasing

#: No partner.
UNPAIRED = -1
#: What to compare of an instruction. One that gives an empty string is passed over.
Key = Callable[[InstructionKeys], str]
# Weighing every pair is quadratic. A longer stretch is cut up along its diagonal.
_STRETCH = 40


@dataclass
class PairingSide:
    """The instructions of one dump, as a flat list, each with its partner in the other."""

    lines: list[Instruction] = field(default_factory=list)
    #: Other names for its registers and slots.
    names: Mapping[str, str] = field(default_factory=dict)
    #: The block of each instruction, and its partner on the other side.
    blocks: list[Block] = field(default_factory=list)
    partners: list[int] = field(default_factory=list)
    #: By block number.
    spans: dict[int, range] = field(default_factory=dict)

    @classmethod
    def of(cls, blocks: Sequence[Block], names: Mapping[str, str]) -> "PairingSide":
        side = cls(names=names)
        for block in blocks:
            side.spans[block.number] = range(len(side.lines), len(side.lines) + len(block.instructions))
            side.lines += block.instructions
            side.blocks += repeat(block, len(block.instructions))
        side.partners = [UNPAIRED] * len(side.lines)
        return side

    @cached_property
    def line_keys(self) -> list[InstructionKeys]:
        return (
            [renamed_keys_of(line, self.names) for line in self.lines] if self.names else list(map(keys_of, self.lines))
        )

    def free(self, span: range | None = None) -> list[int]:
        if span is None:
            return [index for index, partner in enumerate(self.partners) if partner < 0]
        return [index for index in span if self.partners[index] == UNPAIRED]

    def at(self, index: int) -> At:
        number = self.blocks[index].number
        return At(number, index - self.spans[number].start)

    def id(self, index: int) -> int:
        block = self.blocks[index]
        return block.ids[index - self.spans[block.number].start]


class Pairing:
    """A partial one-to-one match between the instructions of two dumps."""

    def __init__(self, old: PairingSide, new: PairingSide, numbers: Mapping[int, int]) -> None:
        self.old, self.new = old, new
        #: The two spans of each block that is on both sides.
        self.blocks = [(span, new.spans[numbers[number]]) for number, span in old.spans.items() if number in numbers]
        self._open = self.blocks

    def pair(self, i: int, j: int) -> None:
        self.old.partners[i], self.new.partners[j] = j, i

    def pairs(self) -> Iterator[tuple[int, int]]:
        return ((i, j) for j, i in enumerate(self.new.partners) if i != UNPAIRED)

    def open_blocks(self) -> list[tuple[range, range]]:
        """Return the blocks that still have something free on both sides."""
        old, new = self.old.partners, self.new.partners
        self._open = [
            (a, b) for a, b in self._open if UNPAIRED in old[a.start : a.stop] and UNPAIRED in new[b.start : b.stop]
        ]
        return self._open

    def pair_unique(self, key: Key, fits: Callable[[int, int], bool] | None = None) -> None:
        """Pair, wherever they stand, the free instructions that are alone on each side with their key."""
        old, new = _unique_by_key(self.old, key), _unique_by_key(self.new, key)
        for found, i in old.items():
            j = new.get(found, UNPAIRED)
            if i != UNPAIRED and j != UNPAIRED and (fits is None or fits(i, j)):
                self.pair(i, j)

    def align(self, a: range, b: range, key: Key, old_line_keys: Mapping[int, InstructionKeys] | None = None) -> None:
        """Pair free instructions with equal keys, keeping as much as possible in order with the pairs made so far."""
        old, new = self.old, self.new
        renamed_keys = old_line_keys or {}
        # A pair is known by its place on the new side. What can have no partner gets a number of its own.
        was = [
            j if j != UNPAIRED else key(renamed_keys.get(i) or old.line_keys[i]) or -2 - i
            for i, j in enumerate(old.partners[a.start : a.stop], a.start)
        ]
        now = [j if new.partners[j] != UNPAIRED else key(new.line_keys[j]) or j for j in b]
        if not {token for token in was if type(token) is str}.isdisjoint(now):
            for i, j in longest_common(was, now):
                if type(now[j]) is str and was[i] == now[j]:
                    self.pair(a[i], b[j])

    def pair_in_any_order(self, a: range, b: range, key: Key) -> None:
        waiting: dict[str, list[int]] = defaultdict(list)
        for i in reversed(self.old.free(a)):
            waiting[key(self.old.line_keys[i])].append(i)
        for j in self.new.free(b):
            if (found := key(self.new.line_keys[j])) and waiting.get(found):
                self.pair(waiting[found].pop(), j)

    def stayed(self, a: range, b: range, ignoring: Container[int] = ()) -> set[int]:
        """Return the old side's instructions that are still in this block, and in order."""
        return longest_increasing([i for j in b if (i := self.new.partners[j]) in a and j not in ignoring])

    def gaps(self, a: range, b: range) -> Iterator[tuple[list[int], list[int]]]:
        """Yield the free instructions on each side, between one pair that stayed in order and the next."""
        i, j = a.start, b.start
        for next_i, next_j in [*((k, self.old.partners[k]) for k in sorted(self.stayed(a, b))), (a.stop, b.stop)]:
            if next_i > i and next_j > j:
                olds, news = self.old.free(range(i, next_i)), self.new.free(range(j, next_j))
                if olds and news:
                    yield olds, news
            i, j = next_i + 1, next_j + 1

    def pair_most_similar(self, olds: list[int], news: list[int], similarity: Callable[[int, int], int]) -> None:
        """Pair in order, for the greatest total similarity. A similarity of 0 forbids the pair."""
        pieces = -(-len(olds) * len(news) // (_STRETCH * (len(olds) + len(news))))
        for piece in range(pieces):
            a, b = (side[len(side) * piece // pieces : len(side) * (piece + 1) // pieces] for side in (olds, news))
            totals = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
            for x, i in enumerate(a):
                above, row = totals[x], totals[x + 1]
                for y, j in enumerate(b):
                    row[y + 1] = max(above[y] + similarity(i, j), above[y + 1], row[y])
            x, y = len(a), len(b)
            while totals[x][y]:
                if totals[x][y] == totals[x - 1][y]:
                    x -= 1
                elif totals[x][y] == totals[x][y - 1]:
                    y -= 1
                else:
                    x, y = x - 1, y - 1
                    self.pair(a[x], b[y])

    def uncross(self, a: range, b: range) -> None:
        """Instructions that mean the same are interchangeable, so none of them needs to pass another."""
        inside = [(i, j) for j in b if a.start <= (i := self.new.partners[j]) < a.stop]
        if inside == sorted(inside):
            return
        for by_new in (True, False):
            groups: dict[str, list[tuple[int, int]]] = defaultdict(list)
            for _, j in inside:
                i = self.new.partners[j]
                groups[(self.new.line_keys[j] if by_new else self.old.line_keys[i]).exact].append((i, j))
            for group in groups.values():
                if len(group) > 1:
                    for i, j in zip(*map(sorted, zip(*group, strict=True)), strict=True):
                        self.pair(i, j)


def _unique_by_key(side: PairingSide, key: Key) -> dict[str, int]:
    found: dict[str, int] = {}
    for index in side.free():
        if text := key(side.line_keys[index]):
            found[text] = UNPAIRED if text in found else index
    return found
