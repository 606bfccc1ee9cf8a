"""Check a trace against itself."""

from mirviz.execute.trace.state import state_after
from mirviz.execute.trace.tally import is_traced
from mirviz.mir import OperandKind
from mirviz.semantics.copies import copy_operands
from mirviz.semantics.spills import spill_or_reload

#: For some conditional branches, by opcode and condition, whether they are taken when these flags are set.
_TAKEN = {
    ("JCC_1", 2): lambda flags: "CF" in flags,
    ("JCC_1", 4): lambda flags: "ZF" in flags,
    ("JCC_1", 5): lambda flags: "ZF" not in flags,
    ("JCC_1", 12): lambda flags: ("SF" in flags) != ("OF" in flags),
    ("Bcc", 0): lambda flags: "Z" in flags,
    ("Bcc", 1): lambda flags: "Z" not in flags,
    ("Bcc", 3): lambda flags: "C" not in flags,
    ("Bcc", 11): lambda flags: ("N" in flags) != ("V" in flags),
}


def _assert_follows_flags(line, flags, following, function):
    (target,), conditions = line.of_kind(OperandKind.BLOCK), line.of_kind(OperandKind.IMMEDIATE)
    rule = _TAKEN.get((line.opcode, conditions[0].number))
    if rule and flags and rule(flags.text.split()):
        assert following.block == target.number or not any(
            map(is_traced, function.by_number[target.number].instructions)
        )


def assert_consistent(trace, function):
    """Copies, PHIs and reloads give what their sources held, branches follow the flags, and flow is conserved."""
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
        if line.opcode in ("JCC_1", "Bcc"):
            flags = held.get(function.target.flags_register)
            _assert_follows_flags(line, flags, trace.instructions[position + 1].at, function)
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
