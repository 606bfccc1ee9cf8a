"""Prepare a function for colouring in SSA form.

A tied result becomes a copy and a second def, which the first dominates, so its live range keeps its shape. The PHIs
stay, but for those that nothing reads and those with an edge on which no copy could stand.
"""

from mirviz.analysis.flow import flow
from mirviz.analysis.liveness import liveness
from mirviz.mir import Block, Function
from mirviz.passes import Settings
from mirviz.passes.compose_edits import compose_outcomes
from mirviz.passes.edit import Edit, Outcome, Refusal
from mirviz.passes.lowering.emit import drop_from_debug_lines
from mirviz.passes.lowering.phi_elim import arms_by_predecessor, is_constant_arm, lower_phis, repeat_asm_output_copies
from mirviz.passes.lowering.preconditions import first_terminator
from mirviz.passes.lowering.returns_twice import save_for_second_return
from mirviz.passes.lowering.split_edges import can_split
from mirviz.passes.lowering.two_address import lower_two_address
from mirviz.passes.ssa.construct import construct_ssa
from mirviz.regalloc.common.allocatable import AllocatableRegisters
from mirviz.regalloc.common.rounds import AllocationRound
from mirviz.regalloc.common.spill import SpillState
from mirviz.semantics.control import side_exits


def first_round(function: Function, settings: Settings) -> AllocationRound:
    if not (function.in_ssa or function.is_exercise):
        raise Refusal("it has left SSA form; run this allocator in place of phi-elim, two-address and coalesce")
    allocatable = AllocatableRegisters(function, settings)
    edits = [Outcome(function) if function.in_ssa else construct_ssa(function)]
    edits.append(lower_all_but_phis(edits[-1].function))
    while (outcome := _remove_dead_phis(edits[-1].function)).events:
        edits.append(outcome)
    for prepare in (_lower_phis_early, save_for_second_return):
        edits.append(prepare(edits[-1].function))
    return AllocationRound(function, allocatable, SpillState(folds_all_copies=True), tuple(edits))


def lower_all_but_phis(function: Function) -> Outcome:
    tied = lower_two_address(function, keeps_phis=True)
    edit = Edit(tied.function)
    repeat_asm_output_copies(edit)
    return compose_outcomes(function, [tied, edit.finish()])


def _remove_dead_phis(function: Function) -> Outcome:
    edit = Edit(function)
    for block in filter(Block.phis, function.blocks):
        arms_by_predecessor(function, block, block.phis())  # it refuses a PHI that is not well formed
        for site, live in liveness(function).backwards(block.number):
            if site.instruction.is_phi and (result := site.instruction.operands[0].name) not in live:
                edit.remove(site, f"nothing reads {result}")
                drop_from_debug_lines(edit, result)
    return edit.finish()


def _lower_phis_early(function: Function) -> Outcome:
    """Lower the PHIs that no parallel copy can stand for: an edge has no room for one, or an arm is a constant."""
    edit = Edit(function)
    for block in filter(Block.phis, function.blocks):
        sources = map(function.by_number.__getitem__, flow(function).predecessors[block.number])
        has_room = all(can_split(function, source, block) or _ends_plainly(function, source) for source in sources)
        if not has_room or any(is_constant_arm(value) for phi in block.phis() for value, _ in phi.instruction.arms):
            lower_phis(edit, block, block.phis())
    return edit.finish()


def _ends_plainly(function: Function, block: Block) -> bool:
    """Return whether a block has one way out, at its end, and its branches name no register."""
    branches = block.instructions[first_terminator(block, function.target) :]
    has_one_exit = len(set(block.successors)) == 1 and block.number not in side_exits(function)
    return has_one_exit and not any(operand.is_register for line in branches for operand in line.operands)
