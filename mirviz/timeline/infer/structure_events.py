"""Make events for what a pass changed besides instructions: the order and attributes of blocks, and the header.

Real and built-in passes share this. Each event is about a block: for a header entry, the first block that names it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from mirviz.mir import At, Block, Function
from mirviz.timeline.infer.block_changes import block_attributes, moved_blocks, rebundled, renumbering, successor_ids
from mirviz.timeline.infer.header_diff import EntryDiff, header_diff
from mirviz.timeline.step import Event, EventKind
from mirviz.wording import counted

_LONGEST_VALUE = 100


def structure_events(
    before: Function,
    after: Function,
    events: Sequence[Event],
    inferred: bool = False,
    renumbered: Callable[[], Mapping[str, str]] | None = None,
) -> tuple[Event, ...]:
    """Return the events to add to `events`, which are those about instructions and about new and removed blocks."""
    if before is after or not (before.blocks and after.blocks):
        return ()
    changes = _Changes(before, after, events)
    entries = header_diff(before, after, renumbered or (lambda: renumbering(before, after)))
    found = (*changes.moves(), *changes.block_changes(), *map(changes.entry_change, entries))
    return tuple(Event(kind, At(block.number, 0), text, block.id, (), inferred) for kind, block, text in found)


def discard_event(before: Function) -> Event:
    """Return the one event of a pass that deleted every block."""
    entry, size = before.blocks[0], sum(len(block.ids) for block in before.blocks)
    text = f"all the code was thrown away ({counted(size, 'instruction')})"
    if before.header.says("failedISel"):
        text += ": GlobalISel failed, so selection falls back to SelectionDAG"
    return Event(EventKind.DISCARDED, At(entry.number, 0), text, entry.id, (), True)


class _Changes:
    def __init__(self, before: Function, after: Function, events: Sequence[Event]) -> None:
        self.before, self.after, self.events = before, after, events
        self.same_layout = [(b.id, b.number) for b in before.blocks] == [(b.id, b.number) for b in after.blocks]

    def moves(self) -> Iterator[tuple[EventKind, Block, str]]:
        if self.same_layout or not (moved := moved_blocks(self.before, self.after)):
            return
        was, now = (dict(zip([b.id for b in f.blocks[1:]], f.blocks, strict=False)) for f in (self.before, self.after))
        for block in self.after.blocks:
            if block.id in moved:
                old, new = (
                    f"after {self._name(side[block.id])}" if block.id in side else "first" for side in (was, now)
                )
                place = f"now comes {new}; it came {old}" if old != new else f"moved, and still comes {new}"
                yield EventKind.BLOCK_MOVED, block, f"in the block order, {block.name} {place}"

    def block_changes(self) -> Iterator[tuple[EventKind, Block, str]]:
        earlier = self.before.by_id
        for new in self.after.blocks:
            old = earlier.get(new.id)
            if old is None or (old is new and self.same_layout):
                continue
            parts = []
            if old.attributes != new.attributes:
                was, now = block_attributes(old), block_attributes(new)
                parts += [f"gains {word}" for word in now if word not in was]
                parts += [f"loses {word}" for word in was if word not in now]
            if not self.same_layout or old.successors != new.successors:
                parts += self._edge_changes(old, new)
            if old.ids == new.ids and rebundled(old, new):
                parts.append("has other bundles")
            if parts:
                yield EventKind.BLOCK_CHANGED, new, f"{new.name} {'; '.join(parts)}"

    def _edge_changes(self, old: Block, new: Block) -> list[str]:
        """Leave out what follows from another event: a changed branch, or a successor that is new or gone."""
        was, now = successor_ids(self.before, old), successor_ids(self.after, new)
        if was == now or any(each not in self.after.by_id or each not in self.before.by_id for each in was ^ now):
            return []
        opcode = self.after.target.opcode
        for block in (old, new):
            for identity, line in zip(block.ids, block.instructions, strict=True):
                if (
                    identity in self._subjects
                    and (opcode(line.opcode).branch or "%bb." in line.text)
                    and not line.is_phi
                ):
                    return []
        sides = (("gains", now - was), ("loses", was - now))
        return [f"{verb} the successor {self.after.by_id[each].name}" for verb, ids in sides for each in sorted(ids)]

    @cached_property
    def _subjects(self) -> set[int]:
        return {event.subject for event in self.events if event.kind is not EventKind.LEFT_ALONE}

    def _name(self, block: Block) -> str:
        """Name a block of either side by its number after the pass."""
        now = self.after.by_id.get(block.id)
        return now.name if now else f"the former {block.name}"

    def entry_change(self, entry: EntryDiff) -> tuple[EventKind, Block, str]:
        old, new = entry.before, entry.after
        if not old or not new:
            either = old or new
            assert either
            text = f"{either.name} is {'gone' if old else 'new'}: {_brief(either.value)}"
        elif entry.kind is EventKind.JUMP_TABLE:
            text = self._table_change(new.name)
        elif new.value.startswith(f"{old.value}, offset "):
            text = f"{new.name} is placed at{new.value[len(old.value) + 1 :]} ({old.value})"
        else:
            text = f"{new.name} is now {_brief(new.value)}; was {_brief(old.value)}"
        return entry.kind, (new and self._users.get(new.name)) or self.after.blocks[0], text

    def _table_change(self, name: str) -> str:
        number = int(name.rpartition(".")[2])
        was, now = (
            [self._name(f.by_number[n]) if n in f.by_number else f"bb.{n}" for n in f.header.jump_tables[number]]
            for f in (self.before, self.after)
        )
        if len(was) != len(now):
            return f"{name} now has {len(now):,} entries, and had {len(was):,}"
        pairs = dict.fromkeys(f"{new} in place of {old}" for old, new in zip(was, now, strict=True) if old != new)
        return f"{name} now leads to {_brief(', '.join(pairs))}"

    @cached_property
    def _users(self) -> dict[str, Block]:
        return first_users(self.after)


def first_users(function: Function) -> dict[str, Block]:
    """Return the first block that names each constant, jump table and frame object."""
    return {
        operand.name: block
        for block in reversed(function.blocks)
        for line in block.instructions
        if "stack." in line.text or "%const." in line.text or "%jump-table." in line.text
        for operand in line.operands
        if not operand.is_register
    }


def _brief(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
