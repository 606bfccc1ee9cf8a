"""What an opcode does, as LLVM's instruction descriptions say.

Each line of a table holds the facts that some opcodes share, and then their names. A name is found by searching the
text, so that loading 22,000 opcodes costs no more than reading the file.
"""

import json
import re
from dataclasses import dataclass, replace
from functools import cache, cached_property

from mirviz.targets.search_path import SHIPPED
from mirviz.targets.tables import TargetFiles, remembered

_GENERIC_ACCESS = re.compile("G_([SZ]EXT)?LOAD|G_STORE")


@dataclass(frozen=True, slots=True)
class Opcode:
    """Operand indexes count the explicit operands, defs first."""

    name: str
    known: bool = True
    barrier: bool = False
    terminator: bool = False
    branch: bool = False
    indirect_branch: bool = False
    call: bool = False
    returns: bool = False
    loads: bool = False
    stores: bool = False
    side_effects: bool = False
    move: bool = False
    move_immediate: bool = False
    rematerializable: bool = False
    cheap: bool = False
    compare: bool = False
    predicable: bool = False
    predicated: bool = False
    """Whether it always runs under a condition. Otherwise one of `predicates` may say that it does."""
    convergent: bool = False
    fp_exception: bool = False
    meta: bool = False
    not_duplicable: bool = False
    delay_slot: bool = False
    defs: int = 0
    classes: tuple[str | None, ...] = ()
    ties: tuple[tuple[int, int], ...] = ()
    """Pairs of a def and the use that must be in the same register."""
    early_clobbers: tuple[int, ...] = ()
    predicates: tuple[int, ...] = ()
    implicit_defs: tuple[str, ...] = ()
    implicit_uses: tuple[str, ...] = ()
    address: tuple[int, ...] = ()
    """The operands that form the address of a load or store, base first."""
    slot_operand: int | None = None
    """Where the stack slot stands, if LLVM takes this opcode for a plain load from or store to a slot."""
    moved_operand: int = 0
    """The register that such an opcode loads or stores."""
    scale_operand: int | None = None
    """An operand of its address that must be 1. All the others must be zero."""


@cache
def _generic_table() -> str:
    return (SHIPPED / "generic.tsv").read_text("utf-8")


def _look_up(table: str, name: str) -> Opcode | None:
    at = table.find(f" {name} ")
    # A made-up opcode may be spelled like a flag or a class, which come before the tab.
    start = table.rfind("\n", 0, max(at, 0)) + 1
    tab = table.find("\t", start)
    if at < tab or at < 0 or " " in name:
        return None
    facts = json.loads(table[start:tab])
    moved, slot, is_scaled = facts.get("slot_access", (0, None, False))
    return Opcode(
        name,
        **dict.fromkeys(facts["flags"].split(), True),
        defs=facts["defs"],
        classes=tuple(None if word == "-" else word for word in facts["classes"].split()),
        ties=tuple((tie[0], tie[1]) for tie in facts.get("ties", ())),
        early_clobbers=tuple(facts.get("early_clobbers", ())),
        predicates=tuple(facts.get("predicates", ())),
        implicit_defs=tuple(facts.get("implicit_defs", "").split()),
        implicit_uses=tuple(facts.get("implicit_uses", "").split()),
        address=tuple(facts.get("address", ())),
        slot_operand=slot,
        moved_operand=moved,
        scale_operand=slot + 1 if is_scaled else None,
    )


class Opcodes(TargetFiles):
    """The opcodes of a target, with LLVM's target-independent ones."""

    @cached_property
    def _opcode_table(self) -> str:
        return self._read("opcodes.tsv")

    @remembered
    def opcode(self, name: str) -> Opcode:
        """The facts about an opcode. An unknown one may do anything."""
        if generic := _look_up(_generic_table(), name):
            return replace(generic, address=(1,)) if _GENERIC_ACCESS.fullmatch(name) else generic
        if own := _look_up(self._opcode_table, name) or self._renamed(name):
            return self._with_address(self._corrected(own))
        newer = _look_up(self._read("generic.tsv"), name)
        return newer or Opcode(name, known=False, loads=True, stores=True, side_effects=True)

    @remembered
    def owns(self, name: str) -> bool:
        """Whether the opcode is this target's own, in any release."""
        return _look_up(self._opcode_table, name) is not None or self._renamed(name) is not None

    def _renamed(self, name: str) -> Opcode | None:
        for rule in self._hand_kept.get("renamed", ()):
            if (old := re.fullmatch(rule["old"], name)) and (
                new := _look_up(self._opcode_table, old.expand(rule["new"]))
            ):
                return replace(new, name=name, classes=new.classes[:-1] if rule.get("drop_last") else new.classes)
        return None

    def _corrected(self, opcode: Opcode) -> Opcode:
        if opcode.barrier and opcode.name in self.quirks.code.false_barriers:
            return replace(opcode, barrier=False)
        is_conditional_tail_call = opcode.call and opcode.returns and not opcode.barrier
        if is_conditional_tail_call or re.fullmatch(self.quirks.code.predicated_opcodes, opcode.name):
            return replace(opcode, predicated=True)
        missed = self.quirks.code.slot_accesses if opcode.loads != opcode.stores else {}
        for pattern, (register, slot) in missed.items():
            if re.fullmatch(pattern, opcode.name):
                return replace(opcode, moved_operand=register, slot_operand=slot)
        return opcode

    def _with_address(self, opcode: Opcode) -> Opcode:
        """Complete the address, which few targets' tables mark."""
        if opcode.address or not (opcode.loads or opcode.stores) or opcode.call:
            return opcode
        for rule in self._hand_kept.get("addresses", ()):
            if re.fullmatch(rule["opcodes"], opcode.name):
                end = min(opcode.predicates, default=len(opcode.classes))
                uses = range(opcode.defs + rule.get("after", 0), end)
                base = next((i for i in uses if re.fullmatch(rule["base"], opcode.classes[i] or "")), end)
                return replace(opcode, address=tuple(range(base, end)))
        return opcode
