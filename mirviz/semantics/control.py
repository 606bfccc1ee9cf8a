"""Where control leaves a block: at its end, or in the middle, at a call that throws or an INLINEASM_BR.

    bb.0:  successors: %bb.1, %bb.2
      %0 = ...
      CALL @f         a side exit to the landing pad bb.2, which sees %0 but not %1
      %1 = ...
      JMP %bb.1

The instruction of a side exit has done its own writes when control leaves.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from mirviz.mir import Block, Function, Instruction, OperandKind
from mirviz.mir.analyses import per_function
from mirviz.mir.edges import falls_through
from mirviz.semantics.bundles import bundle_at
from mirviz.semantics.effects import effects
from mirviz.targets import Target


class SideExit(NamedTuple):
    #: Of the call or the INLINEASM_BR; for a call in a bundle, of the bundle's last instruction.
    position: int
    successor: int


def is_landing_pad(block: Block) -> bool:
    """Return whether the unwinder enters this block."""
    return "landing-pad" in block.attributes or is_funclet(block)


def is_funclet(block: Block) -> bool:
    """Return whether the unwinder calls this block like a function, with registers of its own, as on Windows."""
    return "ehfunclet-entry" in block.attributes


def is_side_entry(block: Block) -> bool:
    """Return whether the block is marked as one that control enters from the middle of another."""
    return is_landing_pad(block) or "inlineasm-br-indirect-target" in block.attributes


@per_function
def side_exits(function: Function) -> Mapping[int, tuple[SideExit, ...]]:
    """Return the side exits, in order, of each block that has any."""
    found = {}
    pads = {block.number for block in function.blocks if block.attributes and is_landing_pad(block)}
    for block in function.blocks:
        exits = []
        if pads and (own := [number for number in block.successors if number in pads]):
            ends = (bundle_at(block.bundled, position)[-1] for position in _throwing_calls(block, function.target))
            exits += [SideExit(position, pad) for position in ends for pad in own]
        for position in _asm_gotos(block.instructions) if block.successors else ():
            exits += [SideExit(position, number) for number in _asm_targets(function, block, position)]
        if exits:
            found[block.number] = tuple(sorted(set(exits)))
    return found


def departures(function: Function, source: int, successor: int) -> tuple[int, ...]:
    """Return how many instructions of a block have run when control takes an edge, for each way to take it."""
    block = function.by_number[source]
    early = [position + 1 for position, to in side_exits(function).get(source, ()) if to == successor]
    if early and not leaves_at_end(function, source, successor):
        return tuple(early)
    return tuple(dict.fromkeys((*early, len(block.instructions))))


def leaves_at_end(function: Function, source: int, successor: int) -> bool:
    """Return whether control can take an edge after the block's last instruction, and not only by a side exit."""
    block, target = function.by_number[source], function.target
    if all(side.successor != successor for side in side_exits(function).get(source, ())):
        return True
    if is_landing_pad(function.by_number[successor]):
        return target.opcode(block.instructions[-1].opcode).returns  # a funclet's CLEANUPRET
    others = (line for line in block.instructions if "%bb." in line.text and not line.is_phi)
    branches = (line for line in others if line.opcode != "INLINEASM_BR")
    if any(operand.number == successor for line in branches for operand in line.of_kind(OperandKind.BLOCK)):
        return True
    return falls_through(block, target) and _layout_successors(function).get(block.number) == successor


def exception_registers(function: Function, block: Block) -> tuple[str, ...]:
    """Return the registers that the unwinder writes as it enters a block: the exception's address and its selector."""
    if not is_landing_pad(block):
        return ()
    if function.target.known:
        return function.target.exception_registers
    # Until registers are allocated, nothing else is live into a landing pad.
    return block.live_in_registers if function.has_virtual_registers else ()


def entry_label(block: Block) -> int | None:
    """Return the position of the label at which the unwinder enters a landing pad. What stands before it never runs."""
    for position, line in enumerate(block.instructions if is_landing_pad(block) else ()):
        if not (line.is_phi or line.is_debug or line.opcode == "CFI_INSTRUCTION"):
            return position if line.opcode == "EH_LABEL" else None
    return None


def asm_output_copies(block: Block, position: int) -> list[Instruction]:
    """Return the COPYs of an INLINEASM_BR's outputs that follow it in its block.

    LLVM's selector lets such a COPY stand for the output on every edge, and relies on a later pass to remove it.
    """
    line = block.instructions[position]
    outputs = {result.name for result in line.defs} if line.opcode == "INLINEASM_BR" else ()
    copies = (later for later in block.instructions[position + 1 :] if later.is_copy)
    return [copy for copy in copies if copy.operands[0].is_virtual and copy.operands[1].name in outputs]


def _throwing_calls(block: Block, target: Target) -> list[int]:
    """Return the last call between each pair of EH_LABELs. Without labels, LLVM takes the block's last call."""
    lines, own = block.instructions, entry_label(block)
    calls = [position for position, line in enumerate(lines) if _may_throw(line, target)]
    labels = [-1, *(position for position, line in enumerate(lines) if line.opcode == "EH_LABEL" and position != own)]
    pairs = zip(labels[-2::-2], labels[::-2], strict=False)
    labelled = [call for begin, end in pairs for call in [each for each in calls if begin < each < end][-1:]]
    return labelled or calls[-1:]


def _may_throw(instruction: Instruction, target: Target) -> bool:
    if instruction.opcode == "INLINEASM":
        return "unwind" in instruction.text
    is_made_up_call = not target.known and instruction.opcode.upper().startswith("CALL")
    return instruction.opcode != "BUNDLE" and (effects(instruction, target).calls or is_made_up_call)


@lru_cache(maxsize=1 << 15)
def _asm_gotos(instructions: tuple[Instruction, ...]) -> tuple[int, ...]:
    return tuple(position for position, line in enumerate(instructions) if line.opcode == "INLINEASM_BR")


def _asm_targets(function: Function, block: Block, position: int) -> Iterator[int]:
    """Yield the blocks that an INLINEASM_BR names. Older releases name only the IR's blocks, but mark the targets."""
    named = {operand.number for operand in block.instructions[position].of_kind(OperandKind.BLOCK)}
    for successor in filter(None, map(function.by_number.get, block.successors)):
        is_marked = "inlineasm-br-indirect-target" in successor.attributes or "address-taken" in successor.attributes
        if successor.number in named or (is_marked and not named):
            yield successor.number


@per_function
def _layout_successors(function: Function) -> Mapping[int, int]:
    return {block.number: after.number for block, after in zip(function.blocks, function.blocks[1:], strict=False)}
