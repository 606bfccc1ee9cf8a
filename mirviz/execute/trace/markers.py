"""Put a labelled no-op at the start of each block and after each instruction.

                                    NOOP pre-instr-symbol <mcsymbol mirviz.marker.0>
    %2 = ADD32rr %0, %1      =>     %2 = ADD32rr %0, %1
                                    NOOP implicit %2, pre-instr-symbol <mcsymbol mirviz.marker.1>

The label gives the marker's address. Its operands keep the instruction's results in registers until then, and the
finished MIR says which registers those are. Nothing may stand between PHIs, so their markers follow the last one.
Nothing may stand between terminators either: which of them ran shows in the block that comes next.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from mirviz.execute.trace.registers import is_readable
from mirviz.execute.trace.tally import is_traced
from mirviz.mir import At, Block, Function, Instruction, Operand, OperandKind, build, parse_instruction
from mirviz.passes.lowering.preconditions import first_terminator

SYMBOL = "mirviz.marker."

_FINISHED_MARKER = re.compile(rf"^ +(.*<mcsymbol {re.escape(SYMBOL)}(\d+)>.*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Marker:
    block: int
    #: The instructions that have just run: one, or those of a bundle. Empty at the start of a block.
    after: tuple[At, ...] = ()
    #: The registers that the no-op reads, as the step names them.
    operands: tuple[str, ...] = ()
    #: Set if this is no no-op but the label of a terminator, whose position it is.
    terminator: int | None = None


def shown_defs(instruction: Instruction, function: Function) -> list[Operand]:
    """Return the defs whose values a trace lists. Implicit ones are left out if they are dead or only bookkeeping."""
    return [
        each
        for each in instruction.defs
        if each.name not in function.target.constant
        and not (
            each.is_implicit
            and ("dead" in each.flags or function.target.overlap(each.name, function.target.stack_pointer or "$noreg"))
        )
        and not (each.is_implicit and each.is_physical and not is_readable(each.name, function.target))
    ]


def first_terminator_bundle(block: Block, function: Function) -> int:
    """Return the position of the first terminator, or of the bundle that holds it."""
    position = first_terminator(block, function.target)
    while position in block.bundled:
        position -= 1
    return position


def with_markers(function: Function) -> tuple[Function, list[Marker]]:
    """Return the function with its markers, and those by the number in their labels."""
    markers: list[Marker] = []
    return replace(function, blocks=tuple(_marked(block, function, markers) for block in function.blocks)), markers


def allocated_operands(finished_mir: str) -> dict[int, list[str]]:
    """Return the physical registers that each marker reads in the finished code, in the order of its operands."""
    return {
        int(number): [each.name for each in parse_instruction(line).operands if each.is_register]
        for line, number in _FINISHED_MARKER.findall(finished_mir)
    }


def _marked(block: Block, function: Function, markers: list[Marker]) -> Block:
    own, end = block.instructions, first_terminator_bundle(block, function)
    start = len(list(takewhile(lambda line: line.is_phi or line.is_debug or line.opcode == "EH_LABEL", own[:end])))
    lines: list[Instruction] = []
    bundled: set[int] = set()

    def label(marker: Marker) -> str:
        markers.append(marker)
        return f"pre-instr-symbol <mcsymbol {SYMBOL}{len(markers) - 1}>"

    def add(position: int, line: Instruction) -> None:
        if position in block.bundled:
            bundled.add(len(lines))
        lines.append(line)

    def mark(positions: list[int]) -> None:
        defs = (each for position in positions for each in _kept_defs(own[position], function))
        operands = tuple(dict.fromkeys(each.value for each in defs))
        marker = Marker(block.number, tuple(At(block.number, position) for position in positions), operands)
        opcode, *fixed = function.target.quirks.finishing.no_op
        lines.append(build((), opcode, (*fixed, *(f"implicit {name}" for name in operands), label(marker))))

    for position in range(start):
        add(position, _revived(own[position], function))
    mark([])
    for position in range(start):
        if own[position].is_phi:
            mark([position])
    for group in _bundles(block, start, end):
        for position in group:
            add(position, _revived(own[position], function))
        if traced := [position for position in group if is_traced(own[position])]:
            mark(traced)
    named: set[int | None] = set()
    for position, line in enumerate(own[end:], end):
        targets = {each.number for each in line.of_kind(OperandKind.BLOCK)}
        if targets & named and "pre-instr-symbol" not in line.text:  # the next block does not tell which of two ran
            texts = [each.text for each in line.operands]
            rest = (*texts[line.result_count :], label(Marker(block.number, terminator=position)), *line.attributes)
            line = build(texts[: line.result_count], " ".join((*line.flags, line.opcode)), rest, line.memory)
        named |= targets
        add(position, line)
    return replace(block, instructions=tuple(lines), ids=tuple(range(len(lines))), bundled=frozenset(bundled), slots=())


def _bundles(block: Block, start: int, end: int) -> Iterator[list[int]]:
    head = start
    heads = [(head := head if position in block.bundled else position) for position in range(start, end)]
    for _, group in groupby(range(start, end), lambda position: heads[position - start]):
        yield list(group)


def _kept_defs(instruction: Instruction, function: Function) -> list[Operand]:
    """Return the defs that a marker must read, lest the allocator that finishes the step reuse their registers."""
    if not function.has_virtual_registers or instruction.opcode == "IMPLICIT_DEF":
        return []
    # x86 lowers a copy of the flags to other instructions, and the copy's result never exists.
    if instruction.is_copy and instruction.operands[1].name == function.target.flags_register:
        return []
    return [each for each in shown_defs(instruction, function) if _can_be_kept(each, function)]


def _can_be_kept(operand: Operand, function: Function) -> bool:
    target = function.target
    if operand.is_physical:
        return is_readable(operand.name, target) and operand.name != target.flags_register
    found = target.classes.get(function.classes.get(operand.name, ""))
    if not found or not found.allocatable:
        return False
    return is_readable(target.subregister(found.order[0], operand.subregister) or "", target)


def _revived(instruction: Instruction, function: Function) -> Instruction:
    """Drop the `dead` flag of each def that a marker reads."""
    dead = [each for each in _kept_defs(instruction, function) if "dead" in each.flags]
    return instruction.with_operands({instruction.operands.index(each): each.respell(drop={"dead"}) for each in dead})
