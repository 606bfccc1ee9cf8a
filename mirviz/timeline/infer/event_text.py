"""Choose the kind and the sentence for an instruction that a real pass added, removed or changed."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property

from mirviz.mir import Function, Instruction, OperandKind
from mirviz.semantics.accesses import is_slot
from mirviz.semantics.bundles import HEADER
from mirviz.semantics.copies import is_copy_like
from mirviz.semantics.spills import spill_or_reload
from mirviz.timeline.infer.instruction_keys import inline_assembly, keys_of
from mirviz.timeline.infer.renames import has_virtual_names, names_in
from mirviz.timeline.step import EventKind

#: An event's kind and text.
EventDescription = tuple[EventKind, str]
_LISTED = 4


@dataclass
class EventText:
    """Describes the instructions that one step added, removed and changed."""

    before: Function
    after: Function
    lineage: Mapping[str, tuple[str, ...]]
    #: The values that an allocator spilled, or makes again where they are needed, in the step that assigns registers.
    displaced: Set[str]

    @cached_property
    def _names_before(self) -> Set[str]:
        return names_in(self.before)

    @cached_property
    def _names_after(self) -> Set[str]:
        return names_in(self.after)

    @cached_property
    def _old_names(self) -> Mapping[str, str]:
        return {name: old for old, names in self.lineage.items() for name in names if name[0] == "%"}

    @cached_property
    def _defining_opcodes(self) -> Mapping[str, str]:
        """The opcode that defined each virtual register."""
        return {each.result: each.opcode for each in map(keys_of, self.before.instructions()) if each.result}

    def removed(self, line: Instruction) -> EventDescription:
        result = keys_of(line).result
        new_name = self.lineage.get(result, ("",))[0] if result else ""
        new_name = "" if new_name == result else new_name
        if line.is_phi:
            fate = "another instruction defines it now" if result in self._names_after else "nothing reads it now"
            why = f"its uses now read {new_name}" if new_name else fate
            return EventKind.PHI_REMOVED, f"the PHI for {result} is gone; {why}"
        if is_copy_like(line):
            to, source = [operand for operand in line.operands if operand.is_register][:2]
            here, there = (self.lineage.get(side.name, (side.name,)) for side in (to, source))
            if shared := [name for name in here if name in there and name[0] == "%" and not is_slot(name)]:
                return EventKind.COALESCED, f"{to.value} and {source.value} are now one register, {shared[0]}"
            if self._assigns and source.name not in self.before.target.constant:
                shared = [name for name in (*here, *there) if name[0] == "$" and self._overlaps(name, here, there)]
                # A value that was spilled has several registers, and its names do not tell which it has here.
                known = len(set(map(self.before.target.widest, shared))) == 1
                return EventKind.COALESCED, f"both sides of this copy are in {shared[0] if known else 'one register'}"
        if new_name and line.opcode in self.before.target.selects and new_name in keys_of(line).names:
            return EventKind.CSEL_FOLDED, f"the select is gone; its uses now read {new_name}"
        if line.is_debug:
            return EventKind.REMOVED, "debug line removed"
        if new_name and new_name in self._names_before:
            return EventKind.REMOVED, f"{line.opcode} removed; the uses of {result} now read {new_name}"
        if new_name:
            return EventKind.REMOVED, f"{line.opcode} removed; its value is now made elsewhere, as {new_name}"
        if result and result not in self._names_after:
            return EventKind.REMOVED, f"{line.opcode} removed; nothing reads {result} now"
        return EventKind.REMOVED, f"{_summary(line)} removed"

    @cached_property
    def _makes_slots(self) -> bool:
        return bool(self.after.header.spill_slots - self.before.header.spill_slots)

    @cached_property
    def _assigns(self) -> bool:
        return has_virtual_names(self.before) and not has_virtual_names(self.after)

    def _overlaps(self, register: str, *sides: tuple[str, ...]) -> bool:
        overlap = self.before.target.overlap
        return all(any(name[0] == "$" and overlap(name, register) for name in side) for side in sides)

    def added(self, line: Instruction, following: Instruction | None) -> EventDescription:
        if found := self._spill_code(line):
            return found
        each = keys_of(line)
        if line.opcode in self.after.target.selects:
            return self._select(line, "")
        if line.is_debug:
            return EventKind.ADDED, "debug line added"
        if line.opcode == HEADER and following:
            return EventKind.ADDED, f"a new bundle starts with {following.opcode}"
        if self._makes_slots and (slot := next((n for n in each.names if is_slot(n) and self._is_spill_slot(n)), None)):
            if self.after.target.opcode(line.opcode).stores:
                return EventKind.SPILL, f"{line.opcode} spills straight to {slot}"
            return EventKind.RELOAD, f"{line.opcode} reads {slot} without a reload"
        if line.is_copy:
            to, source = line.operands[:2]
            whole = self._old_names.get(to.name, to.name)
            if following and any(use.name == to.name and use.tied_to is not None for use in following.uses):
                return EventKind.ADDED, f"copies {source.value} to {to.value}, which {following.opcode} overwrites"
            if to.is_virtual and whole == self._old_names.get(source.name, source.name):
                return EventKind.ADDED, f"copies between two parts of the live range of {whole}, which was split"
        elif each.result in self._old_names and self._old_names[each.result] != each.result:
            return EventKind.ADDED, f"{line.opcode} makes the value of {self._old_names[each.result]} again here"
        for flag, part in (("frame-setup", "prologue"), ("frame-destroy", "epilogue")):
            if flag in line.flags:
                return EventKind.ADDED, f"{line.opcode} added, as part of the {part}"
        return EventKind.ADDED, f"{_summary(line)} added"

    def changed(self, was: Instruction, now: Instruction, gone: list[int], come: list[int]) -> EventDescription:
        if was.opcode == now.opcode and now.opcode.startswith("INLINEASM") and come[:1] == gone[:1] == [0]:
            return EventKind.CHANGED, f"the inline assembly is now {inline_assembly(now)}, was {inline_assembly(was)}"
        if was.opcode != now.opcode or keys_of(was).shape != keys_of(now).shape:
            if found := self._describe_new_opcode(was, now):
                return found
        elif gone == come[: len(gone)] or all(now.operands[index].is_implicit for index in set(come) - set(gone)):
            pairs = [(was.operands[i], now.operands[i]) for i in gone if i < len(now.operands)]
            constant = self.after.target.constant
            if pairs and all(a.is_virtual and b.is_physical and b.name not in constant for a, b in pairs):
                for a, b in pairs if self.displaced else ():
                    if a.name in self.displaced:
                        return EventKind.CHANGED, f"{a.name} has no register of its own; {b.name} holds it here"
                places = dict.fromkeys([f"{a.value} is in {b.name}" for a, b in pairs])
                return EventKind.ASSIGNED, ", ".join(places)
        parts = [f"{was.opcode} became {now.opcode}"] if was.opcode != now.opcode else []
        if gone == come and not parts:
            olds, news = ([self._spelled(line, index) for index in come] for line in (was, now))
            if len(come) == 2 and olds == news[::-1] and olds != news:
                return EventKind.CHANGED, f"operands {come[0]} and {come[1]} changed places"
            parts += [
                f"{self._role(now, index)} is now {new}, was {old}" + " in the old numbering" * (old == new)
                for index, old, new in zip(come[:_LISTED], olds, news, strict=False)
            ]
            parts += [f"and {len(come) - _LISTED} more"] if len(come) > _LISTED else []
        else:
            sides = (("gains", now, come), ("loses", was, gone))
            parts += [f"{verb} {self._listed(line, at)}" for verb, line, at in sides if at]
        return EventKind.CHANGED, "; ".join(parts)

    def _condition(self, line: Instruction, index: int) -> str | None:
        operand = line.operands[index]
        return None if operand.is_register else self.after.target.condition(line.opcode, index, operand.name)

    def _role(self, line: Instruction, index: int) -> str:
        if self._condition(line, index):
            return "its condition"
        if line.operands[index].kind is OperandKind.BLOCK:
            if line.is_phi:
                return f"the block of its arm {line.operands[index - 1].value}"
            if self.after.target.opcode(line.opcode).branch:
                return "its destination"
        return f"operand {index}"

    def _spelled(self, line: Instruction, index: int) -> str:
        operand = line.operands[index]
        if operand.kind is OperandKind.MASK:
            return "a mask"
        if operand.is_implicit:
            return f"implicit {'def' if operand.is_def else 'use'} {operand.value}"
        return (
            self._condition(line, index) or (operand.text if operand.kind is OperandKind.SYMBOL else operand.value)[:60]
        )

    def _listed(self, line: Instruction, indexes: list[int]) -> str:
        def named(index: int) -> str:
            text = self._spelled(line, index)
            # A lone number would read as a count.
            lone = len(indexes) == 1 and text.lstrip("-").isdigit()
            return ("the condition " if self._condition(line, index) else "the immediate " * lone) + text

        more = f" and {len(indexes) - _LISTED} more" if len(indexes) > _LISTED else ""
        return ", ".join(map(named, indexes[:_LISTED])) + more

    def _describe_new_opcode(self, was: Instruction, now: Instruction) -> EventDescription | None:
        target = self.after.target
        if was.is_copy and now.opcode == "KILL" and self.displaced.isdisjoint(keys_of(was).names):
            return (
                EventKind.COALESCED,
                f"both sides of this copy are in {keys_of(now).names[0]}; a KILL marks the def",
            )
        source = was.operands[1].name if was.is_copy and not spill_or_reload(now, self.after.target) else ""
        if source.startswith("%") and self._defining_opcodes.get(source) == now.opcode != "COPY":
            return EventKind.CHANGED, f"{now.opcode} makes the value of {source} again here, in place of a copy"
        if was.opcode in target.selects and now.is_copy:
            return EventKind.CSEL_FOLDED, f"the select is now a copy of {now.operands[1].value}"
        if now.opcode in target.selects and was.opcode not in target.selects:
            return self._select(now, f" in place of {was.opcode}")
        slots = [name for name in keys_of(now).names if is_slot(name) and self._is_spill_slot(name)]
        if not slots or any(map(is_slot, keys_of(was).names)):
            return None
        if found := self._spill_code(now):
            return found[0], f"{found[1]}, in place of {was.opcode}"
        if target.opcode(now.opcode).stores:
            return EventKind.SPILL, f"{was.opcode} became {now.opcode}, which spills straight to {slots[0]}"
        return EventKind.RELOAD, f"{was.opcode} became {now.opcode}, which reads {slots[0]} without a reload"

    def _select(self, line: Instruction, where: str) -> EventDescription:
        select = self.after.target.selects[line.opcode]
        arms = " and ".join(op.value for at in (select.if_true, select.if_false) for op in line.operands[at : at + 1])
        return EventKind.CSEL_CREATED, f"a select between {arms} was made{where}"

    def _spill_code(self, line: Instruction) -> EventDescription | None:
        access = spill_or_reload(line, self.after.target)
        if access is None or not line.of_kind(OperandKind.STACK):  # the prologue's saves are not spills
            return None
        register, slot = access
        if not self._is_spill_slot(slot):
            return None
        whole = self._old_names.get(slot)
        value = f"{register.value} ({whole})" if whole and whole != register.name else register.value
        if register.is_def:
            return EventKind.RELOAD, f"reloads {value} from {slot}"
        return EventKind.SPILL, f"spills {value} to {slot}"

    def _is_spill_slot(self, name: str) -> bool:
        item = self.after.header.frame.get(name)
        if item and item.is_spill_slot is not None:
            return item.is_spill_slot
        return name not in self._names_before and name in self._old_names


def _summary(line: Instruction) -> str:
    if line.is_copy:
        return f"copy of {line.operands[1].value} to {line.operands[0].value}"
    if blocks := line.of_kind(OperandKind.BLOCK) if "%bb." in line.text and not line.is_phi else None:
        return f"branch to {blocks[0].name[1:]}"
    return f"{line.opcode} for {line.defs[0].value}" if line.result_count and line.defs else line.opcode
