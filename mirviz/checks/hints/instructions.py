"""Find instructions that changed in one respect only, that vanished, or that define a register again.

A deliberate rewrite seldom touches one operand and nothing else, so an instruction that changed in several ways, or
that was replaced by others, gets no hint.
"""

import re
from collections.abc import Iterator

from mirviz.checks.hints.changes import Changes
from mirviz.checks.hints.hint import HintKind as Kind
from mirviz.mir import At, Instruction, Operand, OperandKind, Site
from mirviz.semantics.spills import MEMORY_OPERAND
from mirviz.targets import Target
from mirviz.timeline.infer.instruction_keys import keys_of

Finding = tuple[Kind, At, str]
_SLOT = re.compile(r"%(?:fixed-)?stack\.\d+")


def single_changes(changes: Changes) -> Iterator[Finding]:
    for old, new in changes.changed:
        if found := _classify(changes, old, new):
            yield found[0], new.at, found[1]


def _classify(changes: Changes, old: Site, new: Site) -> tuple[Kind, str] | None:
    was, now, target = old.instruction, new.instruction, changes.target
    before, after = _explicit(was), _explicit(now)
    if len(before) != len(after) or now.opcode.startswith(("CFI_", "INLINEASM", "BUNDLE")):
        return None
    renumbered = changes.renumbered
    differing = [
        (index, a, b)
        for index, (a, b) in enumerate(zip(before, after, strict=True))
        if _spelled(a).replace(a.name, renumbered.get(a.name, a.name), 1) != _spelled(b)
    ]
    if was.opcode != now.opcode:
        one, other = target.opcode(was.opcode), target.opcode(now.opcode)
        if differing or (target.known and not (target.owns(was.opcode) and target.owns(now.opcode))):
            return None
        if one.branch and other.branch and not (one.barrier or other.barrier):
            return _condition_hint(changes, old, new, was.opcode, now.opcode)
        return Kind.OPCODE, f"{was.opcode} became {now.opcode}, with the same operands"
    has_other_registers = any(a.is_register for _, a, _ in differing)
    if not all(a.is_register for _, a, _ in differing):  # a pass that renames registers would hide any other change
        differing = [(index, a, b) for index, a, b in differing if not _is_renaming(changes, a, b)]
    if len(differing) == 2:
        (_, a, b), (_, c, d) = differing
        if a.is_register and c.is_register and not now.is_phi and (a.value, c.value) == (d.value, b.value):
            return Kind.OPERANDS_SWAPPED, f"{a.value} and {c.value} changed places in {now.opcode}"
    if len(differing) != 1:
        return None
    index, a, b = differing[0]
    if a.kind is not b.kind:
        return None
    if index == target.condition_operand(now.opcode):
        if has_other_registers:  # a select is commuted by swapping its arms and reversing its condition
            return None
        first, second = (target.condition(now.opcode, index, each.name) or each.name for each in (a, b))
        return _condition_hint(changes, old, new, first, second)
    if a.kind is OperandKind.BLOCK and _takes_other_edge(changes, old, new, b):
        return _condition_hint(changes, old, new, f"a branch to {a.name}", f"one to {b.name}")
    became = f"of {now.opcode} changed from {_spelled(a)} to {_spelled(b)}"
    if a.kind in (OperandKind.IMMEDIATE, OperandKind.SYMBOL):
        noun = "the address" if index in target.opcode(now.opcode).address else "a constant"
        return Kind.IMMEDIATE, f"{noun} {became}"
    if a.kind is OperandKind.STACK:
        return Kind.SLOT, f"the stack slot {became}"
    if a.is_register and not _is_renaming(changes, a, b):
        return Kind.REGISTER, f"{'the result' if b.is_def else 'an operand'} {became}"
    return None


def _explicit(instruction: Instruction) -> list[Operand]:
    return [operand for operand in instruction.operands if not operand.is_implicit]


def _spelled(operand: Operand) -> str:
    return operand.text if operand.kind is OperandKind.SYMBOL else operand.value


def _takes_other_edge(changes: Changes, old: Site, new: Site, destination: Operand) -> bool:
    """Return whether a conditional branch now goes where control went when the branch was not taken."""
    opcode, block = changes.target.opcode(new.instruction.opcode), changes.after.by_number.get(destination.number or 0)
    if not opcode.branch or opcode.barrier or block is None:
        return False
    blocks = changes.before.by_number
    successors = [blocks[number].id for number in blocks[old.at.block].successors if number in blocks]
    return block.id in successors and len(successors) == len(changes.after.by_number[new.at.block].successors) == 2


def _is_rewritten(old: Instruction, new: Instruction) -> bool:
    """Return whether more changed than the names of registers."""
    was, now = keys_of(old), keys_of(new)
    return was.shape != now.shape or sorted(was.names) == sorted(now.names)


def _condition_hint(changes: Changes, old: Site, new: Site, first: str, second: str) -> tuple[Kind, str] | None:
    """Return a hint for a changed condition, unless a comparison in the same block changed too."""
    neighbors = [site for site in changes.removed if site.at.block == old.at.block]
    neighbors += (site for site in changes.added if site.at.block == new.at.block)
    neighbors += (
        site
        for was, site in changes.changed
        if site.at.block == new.at.block and site is not new and _is_rewritten(was.instruction, site.instruction)
    )
    flags = changes.target.flags_register
    reads_flags = flags is None or any(use.name == flags for use in new.instruction.uses)
    if reads_flags and any(flags is None or each.name == flags for site in neighbors for each in site.instruction.defs):
        return None
    return Kind.CONDITION, f"the condition of {new.instruction.opcode} changed alone, from {first} to {second}"


def _is_renaming(changes: Changes, old: Operand, new: Operand) -> bool:
    """Return whether the step explains the new register: it merged, split or copied the old one."""
    if not (old.is_register and new.is_register):
        return False
    if not new.is_def and "undef" in new.flags:
        return True
    if not (old.is_virtual and new.is_virtual):
        return old.is_virtual or new.is_virtual
    is_merged_or_split = old.name not in changes.new_defs or new.name not in changes.old_defs
    return is_merged_or_split or changes.are_copies(old.name, new.name)


def unreplaced_removals(changes: Changes) -> Iterator[Finding]:
    """Yield the removed instructions whose block is still there, and gained nothing that could stand for them."""
    target = changes.target
    added = [site for site in changes.added if not _is_frame_code(site.instruction)]
    gained = added + [new for old, new in changes.changed if _may_do_more(old.instruction, new.instruction)]
    with_code = set(map(changes.new_block, gained))
    with_store = {changes.new_block(site) for site in gained if may_store(site.instruction, target)}
    # The match may miss a move to another block, above all when a block is split.
    elsewhere = {keys_of(site.instruction).shape for site in added}
    for site in changes.removed:
        line, block = site.instruction, changes.old_block(site)
        opcode = target.opcode(line.opcode)
        if block not in changes.after.by_id or opcode.meta or opcode.terminator or keys_of(line).shape in elsewhere:
            continue
        if _is_frame_code(line) and len(added) < len(changes.added):
            continue  # it was merged into other frame code
        if line.opcode.startswith("ADJCALLSTACK"):
            continue  # frame lowering deletes those that it does not need
        if changes.has_other_edges and keys_of(line).exact in changes.new_code:
            continue  # tail merging keeps one of several equal instructions
        stores = may_store(line, target)
        if stores and not opcode.call and block not in with_store:
            yield Kind.STORE_REMOVED, site.at, f"a store vanished: {_shown(line)}"
        elif not stores and block not in with_code:
            yield Kind.REMOVED, site.at, f"an instruction vanished: {_shown(line)}"


def _may_do_more(old: Instruction, new: Instruction) -> bool:
    """Return whether a changed instruction may stand for another too. One whose slot became an address does not."""
    had_slot, has_slot = (any(each.kind is OperandKind.STACK for each in line.operands) for line in (old, new))
    return old.opcode != new.opcode and not (had_slot and not has_slot)


def _is_frame_code(instruction: Instruction) -> bool:
    return "frame-setup" in instruction.flags or "frame-destroy" in instruction.flags


def mismatched_restores(changes: Changes) -> Iterator[Finding]:
    """Yield the new loads of an epilogue whose registers are not those that the prologue stored in the same slots."""
    frame = [(site, tuple(_SLOT.findall(site.instruction.memory))) for site in changes.added]
    saves = {slots: site.instruction for site, slots in frame if slots and "frame-setup" in site.instruction.flags}
    for site, slots in frame:
        if "frame-destroy" in site.instruction.flags and (save := saves.get(slots)):
            operands = [each for each in _explicit(site.instruction) if each.is_register]
            bases = {each.name for each in operands if not each.is_def}
            restored = [each.name for each in operands if each.is_def and each.name not in bases]
            saved = (each.name for each in _explicit(save) if each.is_register and not each.is_def)
            if not all(name in saved for name in restored):  # in the same order
                yield Kind.REGISTER, site.at, f"{_shown(site.instruction)} does not undo {_shown(save)}"


def may_store(instruction: Instruction, target: Target) -> bool:
    """Return whether there is evidence of a store. For an unknown opcode, only a memory operand is such evidence."""
    opcode = target.opcode(instruction.opcode)
    if opcode.known:
        return opcode.stores
    return any("store" in access["verb"] for access in MEMORY_OPERAND.finditer(instruction.memory))


def _shown(instruction: Instruction) -> str:
    return instruction.text.partition(" :: ")[0].partition(", debug-location")[0].partition(";")[0].strip()


def defined_twice(changes: Changes) -> Iterator[Finding]:
    """Yield the new defs of virtual registers that had exactly one."""
    for old, new in (*changes.changed, *((None, site) for site in changes.added)):
        had = {changes.renumbered.get(each.name, each.name) for each in old.instruction.defs} if old else set()
        for name in (each.name for each in new.instruction.defs if each.is_virtual and each.name not in had):
            if changes.old_defs[name] == 1 < changes.new_defs[name]:
                yield Kind.DEFINED_TWICE, new.at, f"{name} had one def, and {new.instruction.opcode} defines it again"
