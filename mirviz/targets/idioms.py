"""Instructions whose meaning mirviz must know: selects, conditions, moves and spill code."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from mirviz.targets.opcodes import Opcodes
from mirviz.targets.systems import Systems
from mirviz.targets.tables import remembered


@dataclass(frozen=True, slots=True)
class Select:
    """The operand indexes of a select."""

    result: int
    if_true: int
    if_false: int
    condition: int | None
    """None where the condition is part of the opcode's name."""
    width: int
    plain: bool
    """Whether the result is one of the arms as it is."""
    changes: str = ""
    """What one that is not plain does to its false arm: "increments"."""


@dataclass(frozen=True, slots=True)
class SpillCode:
    """Lines of MIR with `{register}` and `{slot}` to fill in, and the slot's size and alignment in bytes."""

    spill: str
    reload: str
    size: int
    align: int
    stack_id: str = ""
    """Set for a slot whose size is multiplied by the processor's vector length."""


def _first_word(operand: str) -> str:
    """An immediate without its comment: `14 /* CC::al */` is 14."""
    return operand.partition(" ")[0]


class Idioms(Opcodes, Systems):
    """Operand texts are the explicit operands, defs first, without flags such as `killed`."""

    @cached_property
    def selects(self) -> Mapping[str, Select]:
        selects = {}
        for rule in self._hand_kept.get("selects", ()):
            changes = rule.get("changes", "")
            for pattern, width in rule["widths"].items():
                select = Select(
                    0, rule["if_true"], rule["if_false"], rule.get("condition"), width, not changes, changes
                )
                for condition in self._hand_kept.get("conditions") or [""]:
                    selects[pattern.replace("{}", condition.upper())] = select
        return selects

    @remembered
    def condition_operand(self, name: str) -> int | None:
        """The operand that holds the opcode's condition code."""
        opcode = self.opcode(name)
        for rule in self._hand_kept.get("condition_operands", ()):
            if opcode.classes and re.fullmatch(rule["opcodes"], name):
                return int(rule["operand"]) % len(opcode.classes)
        return opcode.predicates[0] if opcode.predicates and "always" in self._hand_kept else None

    def condition(self, opcode: str, operand_index: int, value: int | str) -> str | None:
        """The name of a condition code (`g` for 15), or None if that operand is not one."""
        if operand_index != self.condition_operand(opcode):
            return None
        codes = {str(code): name for code, name in enumerate(self._hand_kept.get("conditions", ()))}
        return codes.get(_first_word(str(value)))

    def is_predicated(self, opcode: str, operand_texts: Sequence[str]) -> bool:
        """Whether the instruction runs only under a condition, so that it may leave its defs as they were."""
        predicates = self.opcode(opcode).predicates
        if not predicates or predicates[0] >= len(operand_texts) or "always" not in self._hand_kept:
            return False
        return _first_word(operand_texts[predicates[0]]) not in (str(self._hand_kept["always"]), "$noreg")

    @remembered
    def may_move(self, opcode: str) -> bool:
        """Return whether `move_source` can find a source in this opcode, given the right operands."""
        is_flagged = bool(self._hand_kept.get("flagged_moves")) and self.opcode(opcode).move
        return is_flagged or opcode == "COPY" or opcode in self._hand_kept.get("moves", {})

    @property
    def swaps(self) -> dict[str, str]:
        """By class, the opcode that exchanges two registers. Each of its two results is tied to an input."""
        return dict(self._hand_kept.get("swaps", {}))

    def move_source(self, opcode: str, operand_texts: Sequence[str]) -> int | None:
        """The operand that a COPY or the target's own move copies to operand 0 (`isCopyInstr`).

        The caller rules out a move that zero-extends: one that defines a sub-register of a virtual register, or
        that is among `zero_extending_moves` and implicitly defines the whole register.
        """
        if len(operand_texts) < 2 or not self.may_move(opcode):
            return None
        if shapes := self._hand_kept.get("moves", {}).get(opcode):
            return next(filter(None, (_source_in(shape.split(), operand_texts) for shape in shapes)), None)
        return 1

    def spill_code(self, register_class: str, system: str = "") -> SpillCode | None:
        """How to spill a class, or None if it takes more than one plain instruction each way."""
        found = self.class_on(register_class, system)
        if not found or not found.spill or not found.reload or not self._hand_kept.get("spills", True):
            return None
        return SpillCode(found.spill, found.reload, found.spill_size, found.spill_align, found.stack_id)

    def slot_access(self, opcode: str, operand_texts: Sequence[str]) -> tuple[int, int] | None:
        """The operands of the register and the slot, if this loads or stores a whole stack slot and nothing else.

        This is `isLoadFromStackSlot` and `isStoreToStackSlot`, but for their test that the register is a whole one.
        """
        facts = self.opcode(opcode)
        slot = facts.slot_operand
        if slot is None or len(operand_texts) < len(facts.classes):
            return None
        register, scale = facts.moved_operand, facts.scale_operand
        others = set(range(min(facts.predicates, default=len(facts.classes)))) - {register, slot, scale}
        plain = (
            operand_texts[slot].startswith(("%stack.", "%fixed-stack."))
            and (scale is None or operand_texts[scale] == "1")
            and all(_first_word(operand_texts[i]) in ("0", "$noreg", "_", self.stack_pointer) for i in others)
        )
        return (register, slot) if plain else None

    def jump(self, block: str, system: str = "") -> str | None:
        """The unconditional branch to a block such as `%bb.3`, as a line of MIR."""
        line = self._fact("jump", system)
        return str(line).replace("{}", block) if line else None


def _source_in(shape: list[str], operand_texts: Sequence[str]) -> int | None:
    """Match the uses against a shape such as `$wzr source 0`."""
    if len(operand_texts) <= len(shape):
        return None
    source = shape.index("source") + 1
    wanted = [operand_texts[source] if word == "source" else word for word in shape]
    fits = list(operand_texts[1 : len(shape) + 1]) == wanted and operand_texts[source][:1] in "$%"
    return source if fits and not operand_texts[source].startswith(("%stack.", "%fixed-stack.")) else None
