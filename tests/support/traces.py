"""Check a trace against itself."""

from mirviz.execute.trace.state import state_after
from mirviz.semantics.copies import copy_operands
from mirviz.semantics.spills import spill_or_reload


def assert_consistent(trace, function):
    """Each copy, PHI and reload gives what its source held, and each block is left as often as it is entered."""
    assert trace.is_complete
    assert not trace.notes
    previous, compared = {}, 0
    for position, executed in enumerate(trace.instructions):
        line, before = function[executed.at], previous.get(executed.activation)
        if not (line.is_phi and executed.at.position):
            held = state_after(trace, function, before).values if before is not None else {}
        previous[executed.activation] = position
        move, pair = spill_or_reload(line, function.target), copy_operands(line, function.target)
        source = pair[1].value if pair else move and (move.slot if move.register.is_def else move.register.value)
        if line.is_phi:
            source = next(value.value for value, block in line.arms if block == executed.arm)
        if source in held and executed.values and None not in (held[source].bits, executed.values[0].bits):
            compared += 1
            assert (held[source].bits - executed.values[0].bits) % 256 == 0, (executed, held[source])
    for number, times in trace.blocks.items():
        left = sum(count for (source, _), count in trace.edges.items() if source == number)
        assert left == (times if function.by_number[number].successors else 0)
    assert all(to in function.by_number[source].successors for source, to in trace.edges)
    return compared
