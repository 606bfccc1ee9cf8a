"""For each value that a real pass renamed, split, joined or spilled, the names that hold it afterwards."""

from collections import defaultdict
from functools import cached_property

from mirviz.semantics.accesses import is_slot
from mirviz.semantics.copies import is_copy_like
from mirviz.semantics.spills import spill_or_reload
from mirviz.timeline.infer.instruction_keys import keys_of
from mirviz.timeline.infer.match_instructions import Match
from mirviz.timeline.infer.renames import has_virtual_names, names_in, representatives
from mirviz.timeline.infer.spill_values import slot_owners, virtual_register_of


class Lineage:
    """Infers what became of each value from a match."""

    def __init__(self, match: Match) -> None:
        self.match, self.old, self.new = match, match.old, match.new
        self._new_names: dict[str, dict[str, None]] = defaultdict(dict)
        #: The values that were given physical registers only for a moment: spilled, or made again at each use.
        self.displaced: set[str] = set()

    @cached_property
    def _surviving(self) -> set[str]:
        match = self.match
        # With all numbers new, a name on both sides says nothing.
        both = match.renames.kept if match.assumed else names_in(match.before) & names_in(match.after)
        return set(both) - match.renumbered.keys() - set(match.renumbered.values())

    @property
    def _altered(self) -> list[int]:
        """The old instructions that are gone, or differ in more than names."""
        return self.old.free() + [i for i, _ in self.match.reshaped]

    def _is_fresh(self, name: str) -> bool:
        return name[0] == "%" and name not in self._surviving

    def new_names(self) -> dict[str, tuple[str, ...]]:
        if not self.match.renames.became and not any(self.old.line_keys[i].result for i in self._altered):
            return {}
        self._add_renames()
        self._add_lowered_and_folded()
        self._add_splits()
        self._add_spill_slots()
        self._add_coalesced()
        return {
            name: tuple(dict.fromkeys((name, *names) if name in self._surviving else names))
            for name, names in self._new_names.items()
            if names and name[:1] == "%"
        }

    def _add_renames(self) -> None:
        for name, names in self.match.renames.became.items():
            # Where a value lives on, another that stands in for it at one use is not the same value.
            lives_on = name in self._surviving and not is_slot(name)
            self._new_names[name] = {each: None for each in names if not lives_on or self._is_fresh(each)}

    def _add_lowered_and_folded(self) -> None:
        """Follow a PHI that became a copy, and an instruction into which a spill or a reload was folded."""
        old, new = self.old, self.new
        for i, j in self.match.reshaped:
            was, now = keys_of(old.lines[i]), new.line_keys[j]
            if old.lines[i].is_phi:
                if new.lines[j].is_copy and self._is_fresh(now.names[1]):
                    self._new_names[was.result][now.names[1]] = None
            elif slots := [name for name in now.names if is_slot(name) and self._is_fresh(name)]:
                if access := old.lines[i].is_copy and spill_or_reload(new.lines[j], self.match.after.target):
                    kept, spilled = was.names[:2] if access[0].is_def else was.names[1::-1]
                    self._new_names[spilled][slots[0]] = None
                    if kept not in self._surviving:
                        self._new_names[kept][access[0].name] = None
                    continue
                lost = {n for n in was.names if n[0] == "%" and {n, *self._new_names[n]}.isdisjoint(now.names)}
                if len(lost) == 1 and not any(map(is_slot, was.names)):
                    self._new_names[lost.pop()][slots[0]] = None
            elif old.lines[i].is_copy and now.names and was.result and was.result not in self._surviving:
                self._new_names[was.result][now.names[0]] = None

    def _add_splits(self) -> None:
        """Follow the new names of splitting and spilling, which only their own copies, spills and reloads mention."""
        new, after = self.new, self.match.after
        if self.match.before.has_phis:
            return
        transfers = [
            new.line_keys[j].names
            for j in new.free()
            if new.lines[j].is_copy or spill_or_reload(new.lines[j], after.target)
        ]
        pieces = representatives([name for name in names if self._is_fresh(name)] for names in transfers)
        members: dict[str, list[str]] = defaultdict(list)
        for name, root in pieces.items():
            members[root].append(name)
        for new_names in self._new_names.values():
            for root in [pieces[name] for name in new_names if name in pieces]:
                new_names.update(dict.fromkeys(members.pop(root, ())))
        for names in transfers if members else ():
            whole = [name for name in names if name[0] == "%" and name not in pieces and not is_slot(name)]
            for root in [pieces[name] for name in names if whole and name in pieces]:
                self._new_names[whole[0]].update(dict.fromkeys(members.pop(root, ())))

    def _add_spill_slots(self) -> None:
        """Find the slots of an allocator that assigns and spills in one step, whose spill code is physical."""
        match, new = self.match, self.new
        if not has_virtual_names(match.before) or has_virtual_names(match.after):
            return
        owners = slot_owners(match, match.after)
        for name, new_names in self._new_names.items():
            for slot in [] if is_slot(name) else list(filter(is_slot, new_names)):
                owners[slot][name] += 1
                del new_names[slot]
        for j in new.free():
            line = new.lines[j]
            if (
                line.result_count
                and line.defs
                and line.defs[0].is_physical
                and not (line.is_copy or spill_or_reload(line, match.after.target))
            ):
                self.displaced.add(virtual_register_of(match, j, line.defs[0], match.after.target))
        for slot, votes in owners.items():
            for name, _ in votes.most_common(1):
                self._new_names[name][slot] = None
                self.displaced.add(name)

    def _add_coalesced(self) -> None:
        """Follow a register that only deleted copies named to where its value was wanted. Otherwise it died."""
        sources: dict[str, list[str]] = defaultdict(list)
        unmade = set()
        for line in [self.old.lines[i] for i in self.old.free()]:
            each = keys_of(line)
            if is_copy_like(line) and each.names[1] not in self.match.before.target.constant:
                sources[each.names[0]].append(each.names[1])
            elif line.opcode != "IMPLICIT_DEF":
                unmade.add(each.result)
        wanted = [name for name in sources if name in self._surviving or self._new_names.get(name)]
        for name in wanted:
            for source in sources.get(name, ()):
                if self._is_fresh(source) and source not in unmade and not self._new_names.get(source):
                    self._new_names[source] = {name: None} if name in self._surviving else self._new_names[name]
                    wanted.append(source)
