"""Convert between places as users write them (`bb.1:0`, `%3`) and the ids that selections and notes hold.

    bb.1       a block            bb.1:0      an instruction       bb.1-bb.2   an edge
    %3, $x0    a value            bb.1:0:2    its operand 2        bb.1:0:%3   the value %3 there

A place is read at the figure's step, unless `@STEP` follows: `bb.1:0@input` names a PHI that is gone by then.
Three-address code may use its own labels and names: `loop:0`, `sum`.
"""

import re
from dataclasses import replace

from mirviz.errors import MirvizError
from mirviz.mir import Block, Function, Operand
from mirviz.mir.three_address.printer import with_block_number
from mirviz.timeline.step_names import step_index, step_label
from mirviz.view.viewpoint import Selection, Viewpoint

_BLOCK = r"%?bb\.(\d{1,9})"
_PLACE = re.compile(rf"{_BLOCK}(?:->?{_BLOCK}|:(\d{{1,9}})(?::(?:(\d{{1,9}})|([%$].+)))?)?|([%$].+)")


def read_place(text: str, viewpoint: Viewpoint) -> Selection:
    place, _, step = text.strip().partition("@")
    steps = viewpoint.steps
    index = step_index(steps, step) if step else viewpoint.index
    function = _function(viewpoint, index)
    place = with_block_number(place, function) if function.is_three_address else place
    place = f"%{place}" if function.has_bare_names and place.isidentifier() else place
    if not (match := _PLACE.fullmatch(place)):
        raise MirvizError(f"'{text}' is not a place; write one like bb.1, bb.1:0, bb.1-bb.2 or %3")
    if value := match[6]:
        # A value is followed through renaming, so one that is gone by now is named as it last was.
        for at in range(index, -1, -1):
            if _names(_function(viewpoint, at), value):
                return Selection(value=value, step=at)
    try:
        return replace(_find(function, *match.groups()[:5]), step=index)
    except LookupError as missing:
        raise MirvizError(
            f"{viewpoint.function.name} has no {place} at step {step_label(steps, index)}: {missing.args[0]}. "
            f"To name it as it is at another step, write {place}@STEP"
        ) from None


def write_place(selection: Selection, viewpoint: Viewpoint) -> str | None:
    """Return the text that `read_place` reads as this selection, or None if nothing is selected."""
    # A value's name holds only at the step where it was chosen. The rest can be named at the nearest that has it.
    nearest = sorted(range(len(viewpoint.steps)), key=lambda other: abs(other - viewpoint.index))
    for at in [selection.step] if selection.value else nearest:
        if text := _name(selection, _function(viewpoint, at)):
            return text if at == viewpoint.index else f"{text}@{step_label(viewpoint.steps, at)}"
    return None


def _function(viewpoint: Viewpoint, index: int) -> Function:
    return viewpoint.function if index == viewpoint.index else viewpoint.steps[index].function


def _names(function: Function, value: str) -> bool:
    lines = (line for block in function.blocks for line in block.instructions)
    return value in function.header.frame or any(operand.name == value for line in lines for operand in line.operands)


def _find(function: Function, *words: str | None) -> Selection:
    number, to, position, operand, value = words
    if number is None:
        raise LookupError("no instruction names it")
    block = _block(function, number)
    if to is not None:
        if int(to) not in block.successors:
            raise LookupError(f"bb.{to} is not a successor of {block.name}")
        return Selection(block.id, edge_to=_block(function, to).id)
    if position is None:
        return Selection(block.id)
    if int(position) >= len(block.ids):
        raise LookupError(f"{block.name} has {len(block.ids)} instruction(s), counted from 0")
    identity, operands = block.ids[int(position)], block.instructions[int(position)].operands
    if operand is None:
        if value and not any(each.name.partition(".")[0] == value.partition(".")[0] for each in operands):
            raise LookupError(f"that instruction does not name {value}")
        return Selection(block.id, identity, value=value)
    if int(operand) >= len(operands):
        raise LookupError(f"that instruction has {len(operands)} operand(s), counted from 0")
    return Selection(block.id, identity, int(operand), _value(operands[int(operand)]))


def _block(function: Function, number: str) -> Block:
    if int(number) not in function.by_number:
        raise LookupError("there is no such block")
    return function.by_number[int(number)]


def _value(operand: Operand) -> str | None:
    return operand.name if operand.holds_value else None


def _name(selection: Selection, function: Function) -> str | None:
    if selection.instruction is not None and (site := function.find(selection.instruction)):
        operands, index = site.instruction.operands, selection.operand
        if index is not None and index < len(operands) and _value(operands[index]) == selection.value:
            return f"{site.at}:{index}"
        if not selection.value:
            return str(site.at)
        if any(operand.name == selection.value for operand in operands):
            return f"{site.at}:{selection.value}"
    if selection.value or selection.instruction is not None:
        return selection.value
    ends = [function.by_id.get(end) for end in (selection.block, selection.edge_to) if end is not None]
    return "-".join(block.name for block in ends if block) if all(ends) else None
