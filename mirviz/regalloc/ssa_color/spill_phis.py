"""Take the values that are to be spilled out of their PHIs, so that they can be spilled like any other.

A spilled arm is reloaded at the end of its block. A spilled result needs no PHI: each predecessor stores into its slot.

    bb.1:                                       bb.1:  %2 = COPY %0       which becomes a store
    bb.2:  %2 = PHI %0, %bb.1, ...        =>    bb.2:

Where the old result is still needed after that store, the predecessors store into a second slot, as in `phi-elim`.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from mirviz.analysis.defs_uses import values
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Function, Operand, Site
from mirviz.passes.edit import Edit
from mirviz.passes.lowering.emit import copy, spell_def
from mirviz.passes.lowering.phi_elim import assignment_of_arm, copy_point
from mirviz.regalloc.common.rounds import AllocationRound
from mirviz.semantics.conventions import calls_returning_twice
from mirviz.timeline.step import EventKind


def what_to_spill(attempt: AllocationRound) -> Mapping[str, str]:
    """Return what must be spilled to free each value's register: itself, or the PHI for which it was reloaded."""
    found = {value: value for value in attempt.constraints.costs if attempt.can_spill(value)}
    for line in attempt.function.instructions():
        if line.is_phi:
            found |= {arm.name: line.operands[0].name for arm, _ in line.arms if not attempt.can_spill(arm.name)}
    return found


def move_out_of_phis(attempt: AllocationRound, spilled: Collection[str]) -> tuple[AllocationRound, list[str]]:
    """Return the round with no PHI that names a spilled value, and all the values that are then to be spilled."""
    edit, wanted = Edit(attempt.function), dict.fromkeys(spilled)
    reloaded: list[str] = []
    for block in attempt.function.blocks:
        phis = block.phis()
        for phi in phis:
            if phi.instruction.operands[0].name in wanted:
                _to_memory(edit, phi, At(block.number, phis[-1].at.position + 1), wanted)
            else:
                reloaded += _reload_arms(edit, phi, wanted)
    state = replace(attempt.spill_state, unspillable=attempt.spill_state.unspillable.union(reloaded))
    return attempt.after(edit.finish(), state), list(wanted)


def _end_of(function: Function, source: int, phi: Site, arm: Operand) -> At:
    return copy_point(function, function.by_number[source], function.by_number[phi.at.block], arm)


def _reload_arms(edit: Edit, phi: Site, spilled: Collection[str]) -> list[str]:
    result, texts = phi.instruction.operands[0].name, {}
    sources = dict(zip(range(1, len(phi.instruction.operands), 2), phi.instruction.arms, strict=True))
    for index, (arm, source) in sources.items():
        if arm.name in spilled and arm.reads:
            piece = texts[index] = edit.new_register(edit.register_class(result), like=arm.name)
            line = copy(spell_def(edit, piece), arm)
            edit.insert(_end_of(edit.function, source, phi, arm), line, f"brings {arm.name} to {result}", related=[phi])
    pieces = list(texts.values())
    # An undefined arm is never read, so any name will do.
    texts |= {i: f"undef {result}" for i, (arm, _) in sources.items() if arm.name in spilled and not arm.reads}
    if texts:
        edit.replace(phi, phi.instruction.with_operands(texts), None)
    return pieces


def _to_memory(edit: Edit, phi: Site, after_phis: At, wanted: dict[str, None]) -> None:
    """Replace a PHI by copies in the predecessors, and bring the values that are `wanted` in memory up to date."""
    function, result = edit.function, phi.instruction.operands[0].name
    ends = [(_end_of(function, source, phi, arm), arm) for arm, source in phi.instruction.arms]
    carrier, named = result, values(function)
    if any(result in liveness(function).before(end) for end, _ in ends):
        carrier = edit.new_register(edit.register_class(result), like=result)
        wanted[carrier] = None
        because = f"the old {result} is still needed where its predecessors store the new one, as {carrier}"
        edit.insert(after_phis, copy(spell_def(edit, result), carrier), because, related=[phi])
    edit.remove(phi, f"{result} is spilled, so each predecessor stores its value", EventKind.PHI_LOWERED)
    for at, arm in ends:
        # The sooner an arm is stored, the sooner its register is free.
        if made := _last_in_block(named.defs.get(arm.name, ()), at):
            # After a second return from setjmp, the slot may have been written again.
            in_the_way = (*named.defs.get(carrier, ()), *named.uses.get(carrier, ()), *calls_returning_twice(function))
            old = _last_in_block(in_the_way, at)
            at = At(at.block, max(made, old))
            if made >= old and named.uses[arm.name] == [phi] and [a.name for _, a in ends].count(arm.name) == 1:
                wanted.pop(arm.name, None)  # this store is all the spill code that it needs
        line, _ = assignment_of_arm(spell_def(edit, carrier), arm)
        edit.insert(at, line, f"{result} gets {arm.value} on the way from bb.{at.block}", related=[phi])


def _last_in_block(sites: Iterable[Site], end: At) -> int:
    """Return the position after the last of these instructions before `end` in its block, PHIs aside; 0 if none is."""
    before = (at.position for at, _, line in sites if at.block == end.block and at < end and not line.is_phi)
    return max(before, default=-1) + 1
