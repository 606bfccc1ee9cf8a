"""Infer which register became which, from the operands of matched instructions.

A new name is only a renumbering if it stands for the old one and for nothing else. Otherwise the value was split,
joined with another, or replaced, and that is a change.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import lru_cache
from itertools import chain
from operator import attrgetter

from mirviz.mir import Function, Instruction
from mirviz.mir.analyses import per_function
from mirviz.semantics.accesses import is_slot
from mirviz.timeline.infer.instruction_keys import InstructionKeys, keys_of


class Renames:
    """The names that each virtual register and slot has taken in a step."""

    def __init__(self) -> None:
        #: For each virtual register or slot, the other names that stand where it stood, in the order seen.
        self.became: dict[str, dict[str, None]] = defaultdict(dict)
        #: The same, for first results only.
        self.defined_as: dict[str, dict[str, None]] = defaultdict(dict)
        #: The names that stand somewhere as they did.
        self.kept: set[str] = set()

    def keep(self, instructions: Iterable[Instruction]) -> None:
        self.kept.update(_names(instructions))

    def learn(self, pairs: Iterable[tuple[InstructionKeys, InstructionKeys]]) -> None:
        differing = []
        for old, new in pairs:
            if old.names == new.names:
                self.kept.update(old.names)
                continue
            differing.append((old, new))
            if old.result and new.result and old.result != new.result:
                self.defined_as[old.result][new.result] = None
        for old, new in differing:
            self._learn_operands(old, new)

    def _learn_operands(self, old: InstructionKeys, new: InstructionKeys) -> None:
        if old.opcode != new.opcode or (old.shape != new.shape and len(old.names) != len(new.names)):
            self.kept.update(set(old.names) & set(new.names))
            if old.result and new.result and old.result != new.result:
                self.became[old.result][new.result] = None
            return
        pairs = list(zip(old.names, new.names, strict=False))
        first = 1 if old.result else 0
        if len(pairs) > first + 1:
            pairs[first:] = self._uncommuted(pairs[first:])
        for was, now in pairs:
            if was == now:
                self.kept.add(was)
            elif was[0] == "%" and is_slot(was) == is_slot(now):
                self.became[was][now] = None

    def _uncommuted(self, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """Undo a swap of two sources, which is not a rename unless a def says so."""
        differing = [pair for pair in pairs if pair[0] != pair[1]]
        if len(differing) != 2 or any(now in self.defined_as.get(was, ()) for was, now in differing):
            return pairs
        (a, b), (c, d) = differing
        return [*(pair for pair in pairs if pair[0] == pair[1]), (a, d), (c, b)] if a == d or c == b else pairs

    def unambiguous(self) -> dict[str, str]:
        """Return the names that became one other name everywhere."""
        return {old: next(iter(new)) for old, new in self.became.items() if len(new) == 1 and old not in self.kept}

    def renumbered(self, removed: Iterable[Instruction]) -> dict[str, str]:
        """Return the renames that are only renumberings. Taking the name of a copy's other side is coalescing."""
        if not self.became:
            return {}
        sources: dict[str, list[str]] = defaultdict(list)
        for old, names in self.defined_as.items():
            for new in names:
                sources[new].append(old)
        gone = list(map(keys_of, removed))
        groups = representatives(each.names[:2] for each in gone if each.opcode == "COPY")
        # Slots have no def to go by, nor have second results and registers that are only read.
        made, remade = self.defined_as.keys() | {each.result for each in gone}, set(sources)
        for old, names in self.became.items():
            for new in names:
                if is_slot(old) or (new[0] == "%" and old not in made and new not in remade):
                    sources[new].append(old)
        found = {}
        for new, (old, *others) in sources.items():
            if others or new in self.kept or old in self.kept or groups.get(old, old) == groups.get(new, new):
                continue
            rest = self.became[old].keys() - {new}
            if not rest or (not is_slot(old) and all(sources.get(name, [old]) != [old] for name in rest)):
                found[old] = new
        return found


def _names(instructions: Iterable[Instruction]) -> Iterator[str]:
    return chain.from_iterable(map(attrgetter("names"), map(keys_of, instructions)))


def representatives(links: Iterable[Iterable[str]]) -> dict[str, str]:
    """Map each name to one that stands for all that are linked to it. Physical registers link nothing."""
    near: dict[str, list[str]] = defaultdict(list)
    for link in links:
        names = [name for name in link if name[0] == "%"]
        for name in names:
            near[name].append(names[0])
            near[names[0]].append(name)
    groups: dict[str, str] = {}
    for root in near:
        pending = [root]
        while pending:
            if (name := pending.pop()) not in groups:
                groups[name] = root
                pending += near[name]
    return groups


@per_function
def names_in(function: Function) -> Set[str]:
    """Return every register and frame object that an instruction names."""
    return set(chain.from_iterable([_names_of_block(block.instructions) for block in function.blocks]))


@lru_cache(maxsize=1 << 13)
def _names_of_block(instructions: tuple[Instruction, ...]) -> tuple[str, ...]:
    return tuple(set(_names(instructions)))


def has_virtual_names(function: Function) -> bool:
    """Return whether a function has virtual registers. If a dump says it has none, no operand is looked at."""
    return not function.header.says("noVRegs") and function.has_virtual_registers


def block_renumbering(before: Function, numbers: Mapping[int, int], after: Function) -> dict[str, str]:
    """Map each renumbered block to its new name. One that is gone, while another took its number, gets no number."""
    return {
        f"%bb.{old}": f"%bb.{numbers.get(old, 'gone')}"
        for old in before.by_number
        if numbers.get(old) != old and (old in numbers or old in after.by_number)
    }
