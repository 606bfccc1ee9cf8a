"""Allocate registers in SSA form (Hack, Grund and Goos), in three phases.

In SSA form, the values that interfere with a value and are defined before it are all live at its def. So once no more
than K values are live anywhere, colouring the defs in dominance order finds a free register for each. Hence:

1. `pressure` spills until at most K values are live at every point.
2. `colouring` gives each def a free register, if it can the one that its PHI web has.
3. `parallel_copies` turns the PHIs of each edge into copies and swaps.

Fixed registers and calls leave values different choices, and then the second phase can fail. It spills, and all starts
again.
"""

from dataclasses import replace

from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.passes.edit import Outcome
from mirviz.regalloc.common.rounds import AllocationRound, RoundResult, allocate_in_rounds
from mirviz.regalloc.ssa_color.colouring import colour_in_dominance_order
from mirviz.regalloc.ssa_color.parallel_copies import replace_phis
from mirviz.regalloc.ssa_color.prepare import first_round
from mirviz.regalloc.ssa_color.pressure import CrowdedPoints
from mirviz.regalloc.ssa_color.spill_phis import move_out_of_phis
from mirviz.timeline.decisions import DecisionKind, Round
from mirviz.wording import counted


def ssa_color(function: Function, settings: Settings) -> Outcome:
    if not function.has_virtual_registers:
        return Outcome(function)
    return allocate_in_rounds(first_round(function, settings), _run_round)


def _run_round(attempt: AllocationRound) -> AllocationRound | Outcome:
    record, pressure = attempt.new_record(Round), CrowdedPoints(attempt)
    start = f"Round {attempt.number}: at most {counted(pressure.highest, 'value is', 'values are')} live at once"
    if pressure.crowded:
        places = counted(len(pressure.crowded), "point has", "points have")
        record.add(DecisionKind.START, f"{start}, and {places} too few registers: spill first")
    else:
        record.add(DecisionKind.START, f"{start}, and there are registers enough: colour the defs in dominance order")
    result = RoundResult(spilled=pressure.choose_spills(record))
    if not result.spilled:
        result = colour_in_dominance_order(attempt, record, pressure.highest)
    if result.spilled or result.displaced:
        ready, spilled = move_out_of_phis(attempt, result.spilled)
        return ready.conclude(replace(result, spilled=spilled), record)
    ready, registers = replace_phis(attempt, result.registers, record)
    return ready.conclude(RoundResult(registers), record)
