"""In what order the instructions of a bundle read and write.

Most bundles run in order, as a Thumb IT block or an AMDGPU clause does. Two kinds do not.

    BUNDLE {                        A VLIW packet. Only an `internal` operand sees what
      $r0 = A2_tfr $r1              another member writes, so this swaps $r0 and $r1.
      $r1 = A2_tfr $r0
    }

    JAL @f, implicit $a0 {          A delay slot. The call takes effect after its slot,
      $a0 = ADDiu $zero, 1          so it passes the 1.
    }
"""

from collections.abc import Sequence

from mirviz.mir import Block, Instruction
from mirviz.targets import Target

HEADER = "BUNDLE"


def bundle_at(bundled: frozenset[int], position: int) -> range:
    """Return the positions of the bundle that holds an instruction, or just its own. `bundled` is `Block.bundled`."""
    start, end = position, position + 1
    while start in bundled:
        start -= 1
    while end in bundled:
        end += 1
    return range(start, end)


def running_order(lines: Sequence[Instruction], bundled: frozenset[int], target: Target) -> Sequence[int]:
    """Return the positions of a block's instructions in the order in which they take effect."""
    if not bundled:
        return range(len(lines))
    return sorted(range(len(lines)), key=lambda position: _effect_position(lines, bundled, position, target))


def write_position(block: Block, position: int, target: Target) -> int:
    """Return an instruction's place in `running_order`."""
    return _effect_position(block.instructions, block.bundled, position, target)


def read_position(
    lines: Sequence[Instruction], bundled: frozenset[int], position: int, operand: int | None, target: Target
) -> int:
    """Return the place in `running_order` before which an operand is read."""
    effect = _effect_position(lines, bundled, position, target)
    if operand is None or (effect == position and position not in bundled):
        return effect
    opcode, read = target.opcode(lines[position].opcode), lines[position].operands[operand]
    # Arguments and results are read by the other function, once the whole bundle has run.
    if (opcode.call or opcode.returns) and (read.is_implicit or operand >= len(opcode.classes)):
        return effect
    is_packet = target.quirks.code.parallel_bundles or not target.known
    if effect == position and is_packet and "internal" not in read.flags:
        return bundle_at(bundled, position).start
    return min(effect, position)


def _effect_position(lines: Sequence[Instruction], bundled: frozenset[int], position: int, target: Target) -> int:
    if not bundled or len(bundle := bundle_at(bundled, position)) == 1:
        return position
    head = target.opcode(lines[bundle.start].opcode)
    has_delay_slots = head.call or head.branch or head.indirect_branch or head.returns
    return position if not has_delay_slots else position - 1 if position in bundled else bundle[-1]
