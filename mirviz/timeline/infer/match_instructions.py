"""Match the instructions of one dump with those of the next.

The surest evidence is used first: equal code, then the virtual register that is defined, then the shape without
register names. Copies all have one shape, so they wait until the others have shown which register became which.
What is left is paired by similarity, where it stands in the same place.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from functools import cached_property, partial
from itertools import chain
from operator import attrgetter

from mirviz.analysis.flow import Flow, flow
from mirviz.mir import Block, Function
from mirviz.semantics.accesses import is_slot
from mirviz.semantics.spills import spill_or_reload
from mirviz.timeline.infer.assignment import pair_by_slot_index
from mirviz.timeline.infer.instruction_keys import InstructionKeys, keys_of, renamed_keys_of
from mirviz.timeline.infer.match_blocks import match_blocks
from mirviz.timeline.infer.pairing import UNPAIRED, Pairing, PairingSide
from mirviz.timeline.infer.renames import Renames, block_renumbering, has_virtual_names, names_in
from mirviz.timeline.infer.similarity import Similarity, is_constant

_exact = attrgetter("exact")
_shape = attrgetter("shape")
_result = attrgetter("result")
_PHIS = ("PHI", "G_PHI")
# A line that stands in more blocks than this says nothing about where code came from.
_MOST_BLOCKS_PER_LINE = 30


class Match(Pairing):
    """The match between two dumps of a function. `assumed` gives the old side's registers other names."""

    def __init__(
        self, before: Function, after: Function, numbers: Mapping[int, int], assumed: Mapping[str, str]
    ) -> None:
        self.before, self.after, self.numbers, self.assumed = before, after, numbers, assumed
        self.renumbered_blocks = block_renumbering(before, numbers, after)
        #: The blocks whose code is as it was, by their new number.
        self.same: dict[int, Block] = {}
        for block in () if assumed else before.blocks:
            number = numbers.get(block.number)
            if number is not None and block.instructions == after.by_number[number].instructions:
                self.same[number] = block
        old = PairingSide.of([block for block in before.blocks if numbers.get(block.number) not in self.same], assumed)
        super().__init__(
            old, PairingSide.of([block for block in after.blocks if block.number not in self.same], {}), numbers
        )
        self.old_numbers = {new: old for old, new in numbers.items()}
        #: What the pairs told of the registers part-way, and the partners at that point.
        self._known, self._learnt_from = Renames(), list(self.new.partners)

    @cached_property
    def renames(self) -> Renames:
        """What the finished match tells of the registers, under their real names."""
        if self.assumed:
            return self._learn(Renames(), list(map(keys_of, self.old.lines)), self.pairs())
        return self._learn(
            self._known, self.old.line_keys, [(i, j) for i, j in self.pairs() if self._learnt_from[j] != i]
        )

    @cached_property
    def old_flow(self) -> Flow:
        return flow(self.before)

    @cached_property
    def renumbered(self) -> dict[str, str]:
        return self.renumbered_blocks | self.renames.renumbered(self.old.lines[i] for i in self.old.free())

    @cached_property
    def reshaped(self) -> list[tuple[int, int]]:
        """The pairs that differ in more than names."""
        old, new = self.old.line_keys, self.new.line_keys
        return [(i, j) for i, j in self.pairs() if old[i].shape != new[j].shape]

    def _learn(self, renames: Renames, old: list[InstructionKeys], pairs: Iterable[tuple[int, int]]) -> Renames:
        new, had_renames = self.new.line_keys, bool(renames.became)
        renames.learn([(old[i], new[j]) for i, j in pairs])
        if renames.became and not had_renames:
            renames.keep(chain.from_iterable(block.instructions for block in self.same.values()))
        return renames

    @property
    def cost(self) -> int:
        """Roughly how many events it takes to describe this match."""
        stayed = set().union(*(self.stayed(a, b) for a, b in self.blocks))
        plain = sum(
            i in stayed and renamed_keys_of(self.old.lines[i], self.renumbered).exact == self.new.line_keys[j].exact
            for i, j in self.pairs()
        )
        return len(self.old.free()) + len(self.new.lines) - plain

    def pair_by_slots(self) -> None:
        for number, a in self.old.spans.items():
            if number in self.numbers:
                b = self.new.spans[self.numbers[number]]
                for i, j in pair_by_slot_index(
                    self.before.by_number[number], self.after.by_number[self.numbers[number]]
                ):
                    self.pair(a[i], b[j])

    def pair_by_shapes(self) -> None:
        for a, b in self.open_blocks():
            self.align(a, b, _shape)

    def pair_by_evidence(self) -> None:
        old, new = self.old, self.new
        for a, b in self.open_blocks():
            if old.line_keys[a.start : a.stop] == new.line_keys[b.start : b.stop]:
                old.partners[a.start : a.stop], new.partners[b.start : b.stop] = b, a
        self.pair_unique(lambda each: each.result and each.exact, self._may_move)
        self.pair_unique(_result, lambda i, j: old.line_keys[i].opcode in _PHIS and self._lowered(i, j))
        waiting = self._copied_constants()
        for a, b in self.open_blocks():
            self._pair_in_order(a, b, waiting)
        for a, b in self.open_blocks():
            self.align(a, b, _exact)
        for a, b in self.open_blocks():
            self.pair_in_any_order(
                a, b, lambda each: "" if each.opcode == "COPY" and self._copies_vanish else each.exact
            )
        if UNPAIRED not in old.partners or UNPAIRED not in new.partners:
            return
        self.pair_unique(lambda each: each.result and _unless_copy(each) and each.result + each.shape)
        self._across_blocks()

        def shape(each: InstructionKeys, skipped: Set[str] = frozenset()) -> str:
            return "" if each.opcode == "COPY" or each.result in waiting or each.shape in skipped else each.shape

        for a, b in self.open_blocks():
            if any(" s" in each.shape for each in old.line_keys[a.start : a.stop]):
                self.align(a, b, lambda each: shape(each) and "".join((each.shape, *filter(is_slot, each.names))))
            self.align(a, b, partial(shape, skipped=self._maybe_folded(a, b)))
            self.uncross(a, b)
        self._by_similarity()
        self.pair_unique(_result, self._redefined)

    def _maybe_folded(self, a: range, b: range) -> Set[str]:
        """Return the shapes that became fewer in a block where a spill or reload was folded into an instruction.

        Shape does not tell which of them was folded, so they are left to be paired by place and likeness.
        """
        old, new, target = self.old, self.new, self.after.target
        news = new.free(b)
        if all(" s" not in new.line_keys[j].shape or spill_or_reload(new.lines[j], target) for j in news):
            return frozenset()
        was, now = (Counter(old.line_keys[i].shape for i in old.free(a)), Counter(new.line_keys[j].shape for j in news))
        return (was - now).keys() if any(" s" in shape for shape in now - was) else frozenset()

    def same_block(self, i: int, j: int) -> bool:
        return self.numbers.get(self.old.blocks[i].number) == self.new.blocks[j].number

    def _may_move(self, i: int, j: int) -> bool:
        """Return whether a pair may span blocks. Outside SSA form, equal copies may be an accident of renaming."""
        return self.same_block(i, j) or self.old.line_keys[i].opcode != "COPY" or not self._copies_vanish

    @cached_property
    def _copies_vanish(self) -> bool:
        was, now = (sum(each.opcode == "COPY" for each in side.line_keys) for side in (self.old, self.new))
        return now < was and not self.before.has_phis

    def _lowered(self, i: int, j: int) -> bool:
        return self.same_block(i, j) and self.new.line_keys[j].opcode in (*_PHIS, "COPY", "IMPLICIT_DEF")

    def _redefined(self, i: int, j: int) -> bool:
        return self.same_block(i, j) and self.old.line_keys[i].opcode != "COPY" != self.new.line_keys[j].opcode

    def _pair_in_order(self, a: range, b: range, waiting: Set[str]) -> None:
        """Pair a block's code one for one if, copies aside, only names differ."""
        old, new = self.old, self.new
        olds = [i for i in a if old.line_keys[i].opcode != "COPY"]
        news = [j for j in b if new.line_keys[j].opcode != "COPY"]
        if len(olds) != len(news):
            return
        was, now = [old.line_keys[i] for i in olds], [new.line_keys[j] for j in news]
        if list(map(_shape, was)) != list(map(_shape, now)):
            return
        if was != now and sorted(map(_exact, was)) == sorted(map(_exact, now)):
            return  # a new order, not new names
        for i, j in zip(olds, news, strict=True):
            if old.partners[i] == new.partners[j] == UNPAIRED and old.line_keys[i].result not in waiting:
                self.pair(i, j)

    def _copied_constants(self) -> Set[str]:
        """Return the constants that were only copied and whose names are gone.

        They may have been made again elsewhere.
        """
        if not (self.open_blocks() and self._copies_vanish and has_virtual_names(self.after)):
            return frozenset()
        others = [each for each in self.old.line_keys if each.opcode != "COPY"]
        constants = {each.result for each in others if each.result and is_constant(each)}
        return constants.difference(names_in(self.after), *[each.names[bool(each.result) :] for each in others])

    def _across_blocks(self) -> None:
        """Pair code in physical registers that went to another block: merged, split off, sunk or duplicated."""
        old, new = self.old, self.new
        old_blocks: dict[str, set[int]] = defaultdict(set)
        for i in old.free():
            old_blocks[old.line_keys[i].exact].add(old.blocks[i].number)
        shared: Counter[tuple[int, int]] = Counter()
        for j in new.free():
            each = new.line_keys[j]
            found = old_blocks.get(each.exact, ())
            if len(found) <= _MOST_BLOCKS_PER_LINE and not (each.opcode == "COPY" and self._copies_vanish):
                shared.update((number, new.blocks[j].number) for number in found)
        ranked = [(-count, not self._near(*blocks), blocks) for blocks, count in shared.items()]
        for count, far, (source, destination) in sorted(ranked, key=lambda row: (row[1] and row[0] > -3, *row)):
            if not far or count < -2:
                a, b = old.spans[source], new.spans[destination]
                # A branch follows its block's code, but a lone one is much like any other.
                self.align(a, b, _exact if count < -1 else self._unless_terminator)

    def _unless_terminator(self, each: InstructionKeys) -> str:
        return "" if self.before.target.opcode(each.opcode).branch else each.exact

    def _near(self, source: int, destination: int) -> bool:
        """Return whether an old block and a new one are neighbours, before or after."""
        now, was = self.numbers.get(source), self.old_numbers.get(destination)
        if now is None:
            return was is None or was in self._surviving_neighbours(source)
        return now != destination and (
            _adjacent(self.after, now, destination) or (was is not None and _adjacent(self.before, source, was))
        )

    def _surviving_neighbours(self, gone: int) -> set[int]:
        """Return the surviving blocks around one that is gone, as seen through a few others that are."""
        edges, seen, ring = self.old_flow, {gone}, {gone}
        for _ in range(4):
            ring = {
                near
                for block in ring
                if block not in self.numbers
                for near in (
                    *edges.predecessors[block][:_MOST_BLOCKS_PER_LINE],
                    *edges.successors[block][:_MOST_BLOCKS_PER_LINE],
                )
            } - seen
            seen |= ring
        return seen

    def _by_similarity(self) -> None:
        old = self.old
        if not self.open_blocks():
            return
        renames, self._learnt_from = (self._learn(self._known, old.line_keys, self.pairs()), list(self.new.partners))
        if only := renames.unambiguous():
            names = {name: only.get(alias, alias) for name, alias in self.assumed.items()} if self.assumed else only
            renamed_keys = {i: renamed_keys_of(old.lines[i], names) for a, _ in self.open_blocks() for i in old.free(a)}
            for a, b in self.open_blocks():
                self.align(a, b, _exact, renamed_keys)
        gaps = [gap for a, b in self.open_blocks() for gap in self.gaps(a, b)]
        if gaps:
            similarity = Similarity(self, renames, self.before, self.after)
            similarity.join(set(old.free()).difference(*(olds for olds, _ in gaps)))
            for olds, news in gaps:
                self.pair_most_similar(olds, news, similarity)


def _unless_copy(each: InstructionKeys) -> str:
    return "" if each.opcode == "COPY" else each.shape


def _adjacent(function: Function, a: int, b: int) -> bool:
    return b in function.by_number[a].successors or a in function.by_number[b].successors


def match_functions(before: Function, after: Function, slots_hold: bool = False) -> Match:
    """Match the blocks and instructions of two dumps. `slots_hold` says that slot indexes are unchanged."""
    numbers = match_blocks(before, after)
    found = Match(before, after, numbers, {})
    if slots_hold:
        found.pair_by_slots()
        # What has an index and no partner was deleted or made. Debug lines and bundles have no index.
        for a, b in found.open_blocks():
            found.align(a, b, _unless_copy)
        return found
    found.pair_by_evidence()
    if not _maybe_renumbered(found):
        return found
    # Equal names may be a coincidence. See whether the step is told more briefly with the names that shapes suggest.
    trial = Match(before, after, numbers, {"": ""})
    trial.pair_by_shapes()
    other = Match(before, after, numbers, _likeliest_names(trial))
    other.pair_by_evidence()
    return other if other.cost < found.cost else found


def _maybe_renumbered(found: Match) -> bool:
    """Return whether several registers are defined under the name of another, or only names differ."""
    old, new = found.old, found.new
    if not any(each.result for each in new.line_keys):
        return False
    if list(map(_shape, old.line_keys)) == list(map(_shape, new.line_keys)):
        was, now = ([name for each in side.line_keys for name in each.names] for side in (old, new))
        if was != now and len(set(zip(was, now, strict=False))) == len(set(was)) == len(set(now)):
            return True
    shifted = found.renames.defined_as
    return sum(name in shifted for names in shifted.values() for name in names) > len(shifted) // 4


def _likeliest_names(trial: Match) -> dict[str, str]:
    votes: Counter[tuple[str, str]] = Counter()
    for i, j in trial.pairs():
        was, now = trial.old.line_keys[i], trial.new.line_keys[j]
        votes.update(zip(was.names, now.names, strict=False))
        if was.result and was.opcode != "COPY":
            votes[was.result, now.result] += 2
    names: dict[str, str] = {}
    for (old, new), _ in votes.most_common():
        if old[0] == "%" and new[:1] == "%":
            names.setdefault(old, new)
    return {name: names.get(name, f"{name}?") for name in names_in(trial.before) if name[0] == "%"}
