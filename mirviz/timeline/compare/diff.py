"""The text diff between any two steps of one timeline, as data. Ids say which lines belong together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mirviz.mir import Block, Function, Instruction, Site
from mirviz.timeline.infer.block_changes import block_attributes, moved_blocks, rebundled, renumbering, successor_ids
from mirviz.timeline.infer.header_diff import EntryDiff, header_diff
from mirviz.timeline.infer.instruction_keys import differing_operands
from mirviz.timeline.infer.subsequences import longest_increasing


class RowKind(StrEnum):
    SAME = "same"  # but for flags, classes and numbering
    CHANGED = "changed"
    ADDED = "added"
    REMOVED = "removed"
    #: A moved instruction has two rows, where it was and where it is. Both have both sites.
    MOVED_OUT = "moved-out"
    MOVED_IN = "moved-in"


class DiffRow(NamedTuple):
    kind: RowKind
    before: Site | None
    after: Site | None
    #: The indexes of the operands that differ.
    before_marks: frozenset[int] = frozenset()
    after_marks: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class BlockDiff:
    before: Block | None
    after: Block | None
    rows: tuple[DiffRow, ...]
    edges_changed: bool = False
    #: It has another place in the layout.
    moved: bool = False

    @property
    def attributes_changed(self) -> bool:
        """Whether its alignment, its other attributes or its bundles differ."""
        old, new = self.before, self.after
        return bool(old and new and (block_attributes(old) != block_attributes(new) or rebundled(old, new)))

    @property
    def block_changed(self) -> bool:
        """Whether it differs in anything but its instructions."""
        return not (self.before and self.after) or self.edges_changed or self.moved or self.attributes_changed

    @property
    def changed(self) -> bool:
        return self.block_changed or any(row.kind is not RowKind.SAME for row in self.rows)


@dataclass(frozen=True, slots=True)
class FunctionDiff:
    """The blocks and header entries of a diff. It is false if it has none."""

    blocks: tuple[BlockDiff, ...] = ()
    entries: tuple[EntryDiff, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.blocks or self.entries)


def function_diff(before: Function, after: Function) -> FunctionDiff:
    """Return every block, and the header entries that differ."""
    entries = () if before.is_ir or after.is_ir else header_diff(before, after, lambda: renumbering(before, after))
    return FunctionDiff(tuple(block_diffs(before, after)), tuple(entries))


def block_diffs(before: Function, after: Function) -> list[BlockDiff]:
    """Return each block's diff in the layout order of `after`. A removed block follows the one it used to follow."""
    renumbered = renumbering(before, after)
    old_sites = {site.id: site for site in before.sites()}
    new_sites = {site.id: site for site in after.sites()}
    gone: dict[int | None, list[Block]] = {}
    survivor = None
    for block in before.blocks:
        if block.id in after.by_id:
            survivor = block.id
        else:
            gone.setdefault(survivor, []).append(block)
    pairs: list[tuple[Block | None, Block | None]] = [(block, None) for block in gone.get(None, ())]
    for block in after.blocks:
        pairs += [(before.by_id.get(block.id), block), *((old, None) for old in gone.get(block.id, ()))]
    moved = moved_blocks(before, after)
    return [
        BlockDiff(
            old,
            new,
            tuple(_rows(old.ids if old else (), new.ids if new else (), old_sites, new_sites, renumbered)),
            bool(old and new and successor_ids(before, old) != successor_ids(after, new)),
            bool(new and new.id in moved),
        )
        for old, new in pairs
    ]


def _may_be_renumbered(line: Instruction) -> bool:
    """Return whether the same text may name other blocks or values in another step."""
    return line.is_ir or "%bb." in line.text


def _rows(
    old_ids: tuple[int, ...],
    new_ids: tuple[int, ...],
    old_sites: Mapping[int, Site],
    new_sites: Mapping[int, Site],
    renumbered: Mapping[str, str],
) -> Iterator[DiffRow]:
    def both(identity: int, kind: RowKind | None = None) -> DiffRow:
        old, new = old_sites[identity], new_sites[identity]
        if old.instruction is new.instruction and not (renumbered and _may_be_renumbered(old.instruction)):
            return DiffRow(kind or RowKind.SAME, old, new)
        gone, come = differing_operands(old.instruction, new.instruction, renumbered)
        differs = gone or come or old.instruction.opcode != new.instruction.opcode
        return DiffRow(
            kind or (RowKind.CHANGED if differs else RowKind.SAME), old, new, frozenset(gone), frozenset(come)
        )

    positions = {identity: position for position, identity in enumerate(old_ids)}
    stayed = longest_increasing([positions[identity] for identity in new_ids if identity in positions])
    done = 0
    arrivals: list[DiffRow] = []
    for identity in (*new_ids, None):
        position = len(old_ids) if identity is None else positions.get(identity, -1)
        if identity is not None and position not in stayed:
            moved = identity in old_sites
            arrivals.append(
                both(identity, RowKind.MOVED_IN) if moved else DiffRow(RowKind.ADDED, None, new_sites[identity])
            )
            continue
        for left in old_ids[done:position]:
            yield (
                both(left, RowKind.MOVED_OUT) if left in new_sites else DiffRow(RowKind.REMOVED, old_sites[left], None)
            )
        yield from arrivals
        done, arrivals = position + 1, []
        if identity is not None:
            yield both(identity)
