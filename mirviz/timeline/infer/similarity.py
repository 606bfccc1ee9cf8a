"""Score how likely it is that one unmatched instruction became another, given the known register renames.

Most leftovers are copies. A copy that survives has on each side a name that its old registers are known to have
taken, and a copy that is gone had its two sides joined, which tells what became of registers that only copies name.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from functools import cached_property

from rapidfuzz.distance import Prefix

from mirviz.mir import Function, Instruction, OperandKind
from mirviz.semantics.accesses import is_slot
from mirviz.semantics.copies import is_copy_like
from mirviz.semantics.spills import spill_or_reload
from mirviz.timeline.infer.instruction_keys import InstructionKeys, keys_of
from mirviz.timeline.infer.pairing import Pairing
from mirviz.timeline.infer.renames import Renames, has_virtual_names, names_in
from mirviz.timeline.infer.spill_values import slot_owners

_NO, _MAYBE, _YES = 0, 1, 2
# For two copies, by how well their results agree and how well their sources do.
_COPIES = ((0, 0, 2), (0, 4, 8), (3, 9, 14))


class Similarity:
    """A function that scores a pair of instructions. A score of 0 forbids the pair."""

    def __init__(self, pairing: Pairing, renames: Renames, before: Function, after: Function) -> None:
        self.pairing, self.old, self.new = pairing, pairing.old, pairing.new
        self.before, self.after, self.target = before, after, after.target
        self._has_virtual_registers = has_virtual_names(after)
        #: The names that each old one is known to have taken.
        self.places: dict[str, Collection[str]] = dict(renames.became)
        # `functools.cache` would make a cycle, which keeps both functions until the next collection.
        self._agreements: dict[tuple[str, str], int] = {}

    @cached_property
    def surviving(self) -> Set[str]:
        return names_in(self.after)

    def join(self, gone: Iterable[int]) -> None:
        """Take note of instructions that are surely gone."""
        near: dict[str, list[str]] = defaultdict(list)
        for i in gone:
            if is_copy_like(self.old.lines[i]):
                to, source = self.old.line_keys[i].names[:2]
                near[to].append(source)
                near[source].append(to)
        known = [name for name in near if name[0] == "$" or name in self.places or name in self.surviving]
        for name in known:
            for other in near[name]:
                if other[0] == "%" and other not in self.places and other not in self.surviving:
                    self.places[other] = self.places.get(name) or (name,)
                    known.append(other)

    def _agreement(self, was: str, now: str) -> int:
        if (known := self._agreements.get((was, now))) is None:
            known = self._agreements[was, now] = self._agree(was, now)
        return known

    def _agree(self, was: str, now: str) -> int:
        """Return whether `now` stands for `was`."""
        places = self.places.get(was, ())
        if was == now or now in places:
            return _YES
        if now[0] == "%":
            if now not in names_in(self.before):
                return _MAYBE  # a new part of a split
            return _NO if was[0] == "$" or places or was in self.surviving else _MAYBE
        units = [self.target.units(name) for name in (was, *places) if name[0] == "$"]
        if any(each & self.target.units(now) for each in units):
            return _YES
        if was[0] == "$" or (self._has_virtual_registers and now not in self.target.constant):
            return _NO
        # A value that is seen in several registers was spilled, and may be in any other.
        return _NO if units and all(each & units[0] for each in units) and was not in self._spilled else _MAYBE

    def __call__(self, i: int, j: int) -> int:
        was, now = self.old.line_keys[i], self.new.line_keys[j]
        line, other = self.old.lines[i], self.new.lines[j]
        if is_copy_like(line) and now.opcode in ("COPY", "KILL") and len(now.names) > 1:
            return self._score_copies(line, other, was, now)
        if (
            was.opcode == "COPY"
            and len(was.names) > 1
            and (score := self._score_replaced_copy(line, was, j)) is not None
        ):
            return score
        shared = sum(
            any(self._agreement(name, each) == _YES for each in now.names[:8])
            for name in was.names[:8]
            if name != self.target.flags_register
        )
        if was.shape == now.shape and was.result:
            # A constant cannot be joined with a physical register. It can only be made again in place of the copy.
            return 11 if now.result or not self._has_virtual_registers else 1
        if was.opcode != now.opcode and "%stack." in other.text and "%stack." not in line.text:
            if not spill_or_reload(other, self.target):
                # The form with a memory operand differs only in the last letters, as in ADD32rr and ADD32rm.
                if Prefix.similarity(was.opcode, now.opcode) >= max(3, len(was.opcode) - 2):
                    return 8 + shared + bool(was.result and self._agreement(was.result, now.result or "%") == _YES)
            elif sum(not operand.is_implicit for operand in line.uses) > 1 and was.result:
                return 0  # a computation does not become a plain reload
        if was.opcode == now.opcode:
            return 6 + shared if shared or not (was.result and is_constant(was)) else 0
        if (
            line.result_count
            and other.result_count
            and line.defs
            and other.defs
            and self._agreement(line.defs[0].name, other.defs[0].name) == _YES
        ):
            return 3 + shared + (other.defs[0].subregister == line.operands[-1].name)
        return 1 + shared if self._are_related_opcodes(line, other, shared) else 0

    def _score_copies(self, line: Instruction, other: Instruction, was: InstructionKeys, now: InstructionKeys) -> int:
        score = _COPIES[self._agreement(was.names[0], now.names[0])][self._agreement(was.names[1], now.names[1])]
        fixed = sum(a == b and a[0] == "$" for a, b in zip(was.names[:2], now.names, strict=False))
        # A KILL is what is left of a copy to or from a part of a register.
        in_part = now.opcode == "KILL" and any(operand.subregister for operand in line.operands)
        same_part = not now.result or line.operands[0].subregister in (None, other.operands[0].subregister)
        return score and score + 2 * fixed + in_part + same_part + (was.opcode == now.opcode)

    def _score_replaced_copy(self, line: Instruction, was: InstructionKeys, j: int) -> int | None:
        """Score a copy that may have become a constant, a spill or a reload. Return None if it is none of those."""
        now, (to, source) = self.new.line_keys[j], was.names[:2]
        if not now.names or (line.operands[1].subregister and not self._has_virtual_registers):
            return 0
        if access := spill_or_reload(self.new.lines[j], self.after.target):
            register, slot = access
            kept, spilled = (to, source) if register.is_def else (source, to)
            owners, agreement = self._owners[slot], self._agreement(kept, register.name)
            its_own = spilled in self.places and spilled not in owners and kept in owners
            if not self._has_virtual_registers and (line.operands[0].subregister or its_own):
                return 0
            if spilled[0] == "$" or agreement == _NO or owners[kept] > owners[spilled] + 1:
                return 0
            return 2 + agreement + bool(owners[spilled])
        if source[0] == "$":
            return None
        if now.shape == self._constants.get(source):
            return (0, 5, 10)[self._agreement(to, now.names[0])]
        if is_constant(now):
            return (0, 2, 4)[self._agreement(to, now.names[0])] if source in self._constants else 0
        return None

    @cached_property
    def _spilled(self) -> set[str]:
        return {name for owners in self._owners.values() for name in owners}

    @cached_property
    def _owners(self) -> Mapping[str, Counter[str]]:
        return slot_owners(self.pairing, self.after)

    @cached_property
    def _constants(self) -> Mapping[str, str]:
        """The shape of the instruction that makes each value from no virtual register, seen through copies."""
        shapes: dict[str, str] = {}
        copies: dict[str, list[str]] = defaultdict(list)
        for line in self.before.instructions():
            each = keys_of(line)
            if is_copy_like(line):
                copies[each.names[1]].append(each.names[0])
            elif each.result and is_constant(each):
                shapes[each.result] = each.shape
        pending = list(shapes)
        for name in pending:
            for other in copies[name]:
                if other not in shapes and other[0] == "%":
                    shapes[other] = shapes[name]
                    pending.append(other)
        return shapes

    def _are_related_opcodes(self, line: Instruction, other: Instruction, shared: int) -> bool:
        """Return whether two opcodes do one job: a branch, a compare, a paired store, or a folded spill."""
        was, now = self.target.opcode(line.opcode), self.target.opcode(other.opcode)
        if was.branch and now.branch:
            blocks = [[each.name for each in side.of_kind(OperandKind.BLOCK)] for side in (line, other)]
            return was.barrier == now.barrier and blocks[0] == blocks[1]
        stem = Prefix.similarity(line.opcode, other.opcode)
        # With its operand in memory, x86's TEST of a register against itself is a CMP with 0.
        compares = not (line.result_count or other.result_count or was.call or was.stores or now.stores)
        compares = compares and bool(set(was.implicit_defs) & set(now.implicit_defs))
        if (stem > 2 or compares) and "%stack." in other.text and "%stack." not in line.text:
            return bool(shared) or not spill_or_reload(other, self.after.target)
        if not shared:
            return stem > 2 and not line.defs and not line.uses
        return (
            stem > 2
            or (stem > 1 and was.stores and now.stores)
            or bool(set(was.implicit_defs) & set(now.implicit_defs))
        )


def is_constant(each: InstructionKeys) -> bool:
    """Return whether an instruction reads no virtual register, and so can be rematerialised."""
    return bool(each.names) and all(name[0] == "$" or is_slot(name) for name in each.names[1:])
