"""Decide whether two instructions compute the same value, for `machine-cse` and `hoist`."""

from collections.abc import Hashable

from mirviz.analysis.last_writes import MEMORY, Write, storage
from mirviz.analysis.value_origins import ValueOrigin, ValueOrigins
from mirviz.mir import At, Operand, OperandKind, Site, build
from mirviz.passes.ssa.merge_registers import MergingEdit
from mirviz.semantics.copies import is_copy_like
from mirviz.semantics.effects import effects
from mirviz.semantics.reserved import maybe_reserved

# They compute nothing, or like the stack guard must be worked out afresh each time.
_NEVER = frozenset({"PHI", "G_PHI", "IMPLICIT_DEF", "KILL", "LOAD_STACK_GUARD"})


class Computations:
    """Answers what an instruction computes and reads, as a pass merges registers."""

    def __init__(self, edit: MergingEdit) -> None:
        self._edit = edit
        self._function = edit.function
        self._target = edit.function.target
        self._origins = ValueOrigins(edit.function)
        self.writers = self._origins.writers
        self.reserved = maybe_reserved(edit.function) - self._target.constant

    def is_pure(self, site: Site) -> bool:
        """Return whether its results depend only on its operands and memory, and it does nothing else."""
        instruction, opcode = site.instruction, self._target.opcode(site.instruction.opcode)
        if not instruction.defs or instruction.opcode in _NEVER or opcode.convergent or opcode.not_duplicable:
            return False
        does = effects(instruction, self._target)
        return (
            does.removable
            and not does.predicated
            and not is_anchored(site, self._function.by_number[site.at.block].bundled)
            and not any(operand.name in self.reserved for operand in instruction.defs)
            and not any(operand.name == self._target.quirks.code.program_counter for operand in instruction.uses)
        )

    def key(self, site: Site) -> Hashable:
        """Return a key that is equal for instructions that differ only in their results' names and in copies."""
        instruction = site.instruction
        # A generic load's width is only in its memory operand.
        access = instruction.memory.partition(" from ")[0]
        return instruction.opcode, access, *(self._operand_key(operand, site) for operand in instruction.operands)

    def _operand_key(self, operand: Operand, site: Site) -> Hashable:
        if not operand.is_register:
            return operand.text
        if operand.is_physical:
            return operand.name, operand.is_def, operand.reads
        if operand.is_def:
            return "result", operand.type
        origin = self._origin(operand, site)
        if origin.register.startswith("%"):
            return self._edit.survivor(origin.register), origin.subregister, origin.undefined
        return origin

    def _origin(self, operand: Operand, site: Site) -> ValueOrigin:
        if is_copy_like(site.instruction):
            # These pass on the upper bits too, which a move that is seen through may have zeroed.
            return next(self._origins.trail(operand, site.at))
        return self._origins.of(operand, site.at)

    def sources(self, site: Site) -> set[str]:
        """Return the registers whose merging changes its key."""
        return {self._origin(use, site).register for use in site.instruction.uses if use.is_virtual}

    def inputs(self, site: Site) -> int:
        """Return the physical registers and memory that it reads."""
        does = effects(site.instruction, self._target)
        units = does.reads
        if units and any(op.kind in (OperandKind.SYMBOL, OperandKind.JUMP_TABLE) for op in site.instruction.operands):
            # A symbol's address is the same wherever it is taken, though x86 spells it relative to $rip.
            units &= ~self._target.units(self._target.quirks.code.symbol_base or "$noreg")
        return storage(units) | (MEMORY if does.loads else 0)

    def why_changed(self, site: Site, write: Write) -> str:
        """Describe the write that changed an instruction's inputs."""
        if not (culprit := write.culprit):
            return "too many blocks lie in between to be sure of what it reads"
        does = effects(culprit.instruction, self._target)
        who = f"{'the call' if does.calls else culprit.instruction.opcode} in bb.{culprit.at.block}"
        for operand in site.instruction.uses:
            if operand.is_physical and storage(self._target.units(operand.name) & does.overwrites) & self.inputs(site):
                return f"{who} redefines {operand.name} in between"
        return f"{who} may change {'memory' if self.inputs(site) & MEMORY else 'what it reads'} in between"

    def is_unread(self, result: Operand, site: Site) -> bool:
        """Return whether a physical result is surely dead. Without a `dead` flag, that is known only of the flags."""
        if "dead" in result.flags or result.name in self._target.constant:
            return True
        after = At(site.at.block, site.at.position + 1)
        return result.name == self._target.flags_register and not any(self.writers.readers(result.name, after))

    def class_conflict(self, site: Site, kept: Site) -> str | None:
        return next(filter(None, (self._edit.class_conflict(*pair) for pair in _results(site, kept))), None)

    def merge(self, site: Site, kept: Site) -> str:
        """Let the results of `kept` stand for those of `site`, and return a phrase that names them."""
        # A promise such as `nsw` holds for the merged result only if both made it.
        now = self._edit[kept]
        if (flags := [flag for flag in now.flags if flag in site.instruction.flags]) != list(now.flags):
            texts, count = [operand.text for operand in now.operands], now.result_count
            opcode = " ".join((*flags, now.opcode))
            self._edit.replace(kept, build(texts[:count], opcode, (*texts[count:], *now.attributes), now.memory), None)
        return ", ".join(f"{old} is {new}{self._edit.merge(old, new)}" for old, new in _results(site, kept))


def is_anchored(site: Site, bundled: frozenset[int]) -> bool:
    """Return whether something besides its operands depends on it: its bundle, the frame's layout, or a symbol."""
    instruction = site.instruction
    return (
        site.at.position in bundled
        or site.at.position + 1 in bundled
        or any(flag.startswith("frame-") for flag in instruction.flags)
        or any("-symbol" in attribute for attribute in instruction.attributes)
    )


def _results(site: Site, kept: Site) -> list[tuple[str, str]]:
    pairs = zip(site.instruction.defs, kept.instruction.defs, strict=True)
    return [(old.name, new.name) for old, new in pairs if old.is_virtual]
