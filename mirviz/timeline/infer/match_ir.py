"""Match the blocks and instructions of two functions of LLVM IR.

Unnamed values and blocks are renumbered whenever one is added or removed, so numbers say nothing. Each round pairs some
of what is still unpaired, on weaker evidence than the round before.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import count
from string import digits

from mirviz.mir import Block, Function, Instruction, OperandKind
from mirviz.timeline.infer.instruction_keys import keys_of
from mirviz.timeline.infer.subsequences import longest_common

_Key = Callable[[int], Hashable]


class _Side:
    """One function, with the keys of its instructions and blocks by id. A key of None pairs with nothing."""

    def __init__(self, function: Function, is_one_run: bool) -> None:
        self.function = function
        # LLVM makes a name unique by a number at its end, and another run counts otherwise.
        self._ignored_ending = "" if is_one_run else digits
        self.lines = {site.id: site.instruction for site in function.sites()}
        self.homes = {identity: block.id for block in function.blocks for identity in block.ids}
        self.definitions = {line.defs[0].name: identity for identity, line in self.lines.items() if line.defs}
        self.definitions |= {f"%{block.label}": block.id for block in function.blocks}
        self._arguments = {name: index for block in function.blocks[:1] for index, name in enumerate(block.live_ins)}
        shapes = {identity: _shape(line) for identity, line in self.lines.items()}
        self.shapes = shapes
        #: An instruction's shape with those of the instructions that define its operands.
        self.contexts = {
            identity: (shapes[identity], self.inputs(identity, shapes.get)) for identity, line in self.lines.items()
        }

    def _origin(self, name: str, key: _Key) -> Hashable:
        return key(self.definitions[name]) if name in self.definitions else ("argument", self._arguments.get(name))

    def inputs(self, identity: int, key: _Key) -> tuple[Hashable, ...]:
        """Return the key of each value that an instruction uses. The order of a phi's arms means nothing."""
        line = self.lines[identity]
        found = (self._origin(use.name, key) for use in line.uses)
        return tuple(sorted(found, key=str) if line.opcode == "phi" else found)

    def name(self, identity: int) -> Hashable:
        """Return the name of a block, or of a value with its opcode, unless that is a number."""
        if block := self.function.by_id.get(identity):
            return None if block.label.isdecimal() else block.label.rstrip(self._ignored_ending)
        line = self.lines[identity]
        is_named = line.defs and not line.defs[0].name[1:].isdecimal()
        return (line.defs[0].name.rstrip(self._ignored_ending), line.opcode) if is_named else None

    def contents(self, block: int) -> Hashable:
        return tuple(self.contexts[each] for each in self.function.by_id[block].ids if not self.lines[each].is_debug)

    def outline(self) -> list[Hashable]:
        return [(self.contents(block.id), block.successors) for block in self.function.blocks]

    def successors(self, block: int) -> list[int]:
        return [self.function.by_number[number].id for number in self.function.by_id[block].successors]


def _shape(line: Instruction) -> str:
    shape = keys_of(line).shape
    return " ".join(sorted(shape.split())) if line.opcode == "phi" else shape


class _Pairs:
    def __init__(self) -> None:
        self.new: dict[int, int] = {}
        self.old: dict[int, int] = {}

    def add(self, old: int, new: int) -> bool:
        if is_free := old not in self.new and new not in self.old:
            self.new[old], self.old[new] = new, old
        return is_free

    def unpaired(self, old: Iterable[int], new: Iterable[int]) -> tuple[list[int], list[int]]:
        return [each for each in old if each not in self.new], [each for each in new if each not in self.old]

    def add_unique(self, old: Iterable[int], new: Iterable[int], old_key: _Key, new_key: _Key) -> None:
        for pair in _unique_pairs(*self.unpaired(old, new), old_key, new_key):
            self.add(*pair)

    def add_in_order(self, old: Iterable[int], new: Iterable[int], old_key: _Key, new_key: _Key) -> None:
        a, b = self.unpaired(old, new)
        numbers: dict[Hashable, int] = defaultdict(count().__next__)
        for i, j in longest_common([numbers[old_key(x)] for x in a], [numbers[new_key(y)] for y in b]) if a else ():
            self.add(a[i], b[j])


def _unique_pairs(old: Iterable[int], new: Iterable[int], old_key: _Key, new_key: _Key) -> list[tuple[int, int]]:
    groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (items, key) in enumerate(((old, old_key), (new, new_key))):
        for item in items:
            groups[key(item)][side].append(item)
    return [(a[0], b[0]) for key, (a, b) in groups.items() if key is not None and len(a) == len(b) == 1]


def with_matched_ids(before: Function, after: Function, is_one_run: bool = True) -> Function:
    """Return `after` with the ids of the blocks and instructions that `before` has too, and new ids for the others."""
    old, new, pairs = _Side(before, is_one_run), _Side(after, is_one_run), _Pairs()
    if old.outline() == new.outline():
        for pair in zip(before.by_id, after.by_id, strict=True):
            pairs.add(*pair)
    else:
        _pair_blocks(old, new, pairs)
    _pair_instructions(old, new, pairs, is_one_run)
    fresh = count(before.next_id)

    def carried(identity: int) -> int:
        return pairs.old[identity] if identity in pairs.old else next(fresh)

    blocks = tuple(replace(block, id=carried(block.id), ids=tuple(map(carried, block.ids))) for block in after.blocks)
    return replace(after, blocks=blocks, next_id=next(fresh))


def _pair_blocks(old: _Side, new: _Side, pairs: _Pairs) -> None:
    a, b = old.function.by_id, new.function.by_id
    if a and b:
        pairs.add(next(iter(a)), next(iter(b)))
    pairs.add_unique(a, b, old.name, new.name)
    # A block that a pass made has a name, so one without is never its partner if any other fits.
    pairs.add_unique(a, b, _with_kind(old, old.contents), _with_kind(new, new.contents))
    shared = _unique_pairs(old.lines, new.lines, old.contexts.get, new.contexts.get)
    for pair, _ in Counter((old.homes[x], new.homes[y]) for x, y in shared).most_common():
        pairs.add(*pair)
    pairs.add_in_order(a, b, _in_context(old, pairs.new.get), _in_context(new, _if_in(pairs.old)))
    pending = list(pairs.new.items())
    for x, y in pending:
        if len(targets := old.successors(x)) == len(others := new.successors(y)):
            for i, j in zip(targets, others, strict=True):
                if _are_similar(old, i, new, j) and pairs.add(i, j):
                    pending.append((i, j))
    pairs.add_in_order(a, b, _with_kind(old, old.contents), _with_kind(new, new.contents))
    pairs.add_in_order(a, b, old.contents, new.contents)


def _if_in(known: dict[int, int]) -> _Key:
    return lambda identity: identity if identity in known else None


def _with_kind(side: _Side, key: _Key) -> _Key:
    return lambda block: (side.name(block) is None, key(block))


def _in_context(side: _Side, partner: _Key) -> _Key:
    """Return a key of a block's contents and of those of its successors that are paired."""
    return lambda block: (side.name(block) is None, side.contents(block), *map(partner, side.successors(block)))


def _are_similar(old: _Side, x: int, new: _Side, y: int) -> bool:
    a, b = (Counter(side.shapes[each] for each in side.function.by_id[at].ids) for side, at in ((old, x), (new, y)))
    return (old.name(x) is None) == (new.name(y) is None) and 3 * (a & b).total() >= max(a.total(), b.total())


def _pair_instructions(old: _Side, new: _Side, pairs: _Pairs, is_one_run: bool) -> None:
    blocks = [(old.function.by_id[x].ids, new.function.by_id[y].ids) for x, y in pairs.new.items()]

    def old_inputs(identity: int) -> tuple[Hashable, ...]:
        return old.inputs(identity, lambda each: pairs.new.get(each, ("old", each)))

    def new_inputs(identity: int) -> tuple[Hashable, ...]:
        return new.inputs(identity, lambda each: each)

    for a, b in blocks:
        if not is_one_run and list(map(old.contexts.get, a)) == list(map(new.contexts.get, b)):
            pairs.add_in_order(a, b, old.contexts.get, new.contexts.get)
        pairs.add_in_order(a, b, lambda x: (old.name(x), old.contexts[x]), lambda y: (new.name(y), new.contexts[y]))
        pairs.add_in_order(a, b, old.contexts.get, new.contexts.get)
    if is_one_run:
        pairs.add_unique(old.lines, new.lines, old.name, new.name)
    for a, b in blocks:
        pairs.add_in_order(a, b, _with_kind(old, old.shapes.get), _with_kind(new, new.shapes.get))
    # An instruction that moved has the same inputs. Those may have moved with it.
    for _ in range(3):
        keys = (lambda x: (old.shapes[x], old_inputs(x))), (lambda y: (new.shapes[y], new_inputs(y)))
        pairs.add_unique(_movable(old), _movable(new), *keys)
    pairs.add_unique(_movable(old), _movable(new), old.contexts.get, new.contexts.get)
    for a, b in blocks:
        if a and b:
            pairs.add(a[-1], b[-1])
        left = pairs.unpaired(a, b)
        opcodes = [old.lines[x].opcode for x in left[0]], [new.lines[y].opcode for y in left[1]]
        for i, j in longest_common(*opcodes) if all(left) else ():
            if not set(old_inputs(left[0][i])).isdisjoint(new_inputs(left[1][j])):
                pairs.add(left[0][i], left[1][j])


def _movable(side: _Side) -> list[int]:
    return [identity for identity, line in side.lines.items() if line.uses or not line.of_kind(OperandKind.BLOCK)]


def ir_renaming(before: Function, after: Function) -> dict[str, str]:
    """Map each name of a value or block that has changed to the new one. One that is gone ends in `.old`."""
    now = dict(_names(after))
    renaming = {name: now.get(identity, _marked_old(name)) for identity, name in _names(before)}
    return {name: new for name, new in renaming.items() if name != new}


def _marked_old(name: str) -> str:
    return f'{name[:-1]}.old"' if name.endswith('"') else f"{name}.old"


def _names(function: Function) -> Iterable[tuple[int, str]]:
    """Yield each name with the id of what it names. An argument has a negative number."""
    for block in function.blocks:
        yield from ((-1 - index, name) for index, name in enumerate(block.live_ins))
        yield block.id, f"%{block.label}"
        yield from ((identity, line.defs[0].name) for identity, line in _lines(block) if line.defs)


def _lines(block: Block) -> Sequence[tuple[int, Instruction]]:
    return list(zip(block.ids, block.instructions, strict=True))
