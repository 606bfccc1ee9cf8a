"""Keep the values that are live across a call of setjmp intact for its second return.

longjmp restores the callee-saved registers, but not the stack. A value that is written again after the first return
would be found changed in its spill slot, so it crosses the call in a register of its own that nothing else writes:

                                     %9 = COPY %1
    CALL @setjmp             =>      CALL @setjmp
                                     %1 = COPY %9
    %1 = ADD %1, 4                   %1 = ADD %1, 4

No two values share a spill slot, so that is enough.
"""

from mirviz.analysis.defs_uses import values
from mirviz.analysis.flow import flow
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Function, Site
from mirviz.passes.edit import Edit, Outcome, Refusal
from mirviz.passes.lowering.emit import copy, spell_def
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.semantics.conventions import calls_returning_twice


def live_at_second_return(function: Function) -> dict[Site, list[str]]:
    """Return the values that live across each call that may return twice."""
    found = {}
    for call in calls_returning_twice(function):
        results = virtual_operands(call.instruction, function.target).writes
        found[call] = [value for value in liveness(function).after(call.at).values if value not in results]
    return found


def save_for_second_return(function: Function) -> Outcome:
    edit = Edit(function)
    for call, live in live_at_second_return(function).items():
        later = flow(function).reachable_from(call.at.block)
        for value in live:
            defs = (site.at for site in values(function).defs.get(value, ()))
            if not any(at.block in later or (at.block == call.at.block and at > call.at) for at in defs):
                continue
            if function.target.opcode(call.instruction.opcode).terminator:
                raise Refusal(f"control may come back here a second time, after {value} has been written again", call)
            saved = edit.new_register(edit.register_class(value), like=value)
            because = f"the call may return a second time, after {value} has been written again: {saved} keeps it"
            edit.insert(call.at, copy(spell_def(edit, saved), value), because, related=[call])
            after = At(call.at.block, call.at.position + 1)
            edit.insert(after, copy(spell_def(edit, value), saved), because, related=[call])
    return edit.finish()
