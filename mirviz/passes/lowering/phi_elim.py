"""Replace each PHI with copies: one at the end of each predecessor, and one where the PHI stood.

    bb.1:                                       bb.1:  %9 = COPY %0
    bb.2:                                 =>    bb.2:  %9 = COPY %1
    bb.3:  %2 = PHI %0, %bb.1, %1, %bb.2        bb.3:  %2 = COPY %9

Copying straight into %2 would go wrong in two ways. The old %2 may still be needed on another path out of the
predecessor (the lost-copy problem), or by another PHI of the same block (the swap problem). The register in between,
which nothing else reads, avoids both; `coalesce` takes it out again wherever that is safe.

A copy for a critical edge would also run on the predecessor's other paths. Where it would have to stay there, the edge
gets a block of its own.
"""

from collections import defaultdict

from mirviz.analysis.flow import Flow, flow
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Block, Function, Instruction, Operand, OperandKind, Site, build
from mirviz.passes.edit import Edit, Outcome, Refusal
from mirviz.passes.lowering.emit import copy, leave_ssa, spell_def, update_property
from mirviz.passes.lowering.preconditions import first_terminator, require_plain_code
from mirviz.passes.lowering.split_edges import can_split, end_edge_block, side_exits_to, split_edge
from mirviz.semantics.control import asm_output_copies, side_exits
from mirviz.timeline.step import EventKind

_MOST_BRANCHES = 3


def eliminate_phis(function: Function) -> Outcome:
    edit = Edit(function)
    if function.has_phis:
        require_plain_code(function)
    repeat_asm_output_copies(edit)
    for block in function.blocks:
        if phis := block.phis():
            lower_phis(edit, block, phis)
    leave_ssa(edit)
    update_property(edit, "noPhis", True)
    return edit.finish()


def repeat_asm_output_copies(edit: Edit) -> None:
    """Copy an INLINEASM_BR's outputs again in each of its targets that needs a COPY which the jump skips."""
    function, shape = edit.function, flow(edit.function)
    for number, exits in side_exits(function).items():
        for position, successor in exits:
            for line in asm_output_copies(function.by_number[number], position):
                result = line.operands[0].name
                if shape.predecessors[successor] == [number] and result in liveness(function).live_in(successor):
                    start = sum(each.is_phi for each in function.by_number[successor].instructions)
                    because = f"the jump at {At(number, position)} skips the copy that gives its output to {result}"
                    edit.insert(At(successor, start), line, because)


def lower_phis(edit: Edit, block: Block, phis: list[Site]) -> None:
    """Replace all the PHIs of a block."""
    function, shape = edit.function, flow(edit.function)
    arms = arms_by_predecessor(function, block, phis)
    needed_elsewhere = {source: _live_on_other_edges(function, source, block) for source in arms}
    read_by_phis = {value.name for phi in phis for value, _ in phi.instruction.arms if value.name != _result(phi)}
    still_needed = set().union(*needed_elsewhere.values())
    temporaries = {}
    for phi in phis:
        result = _result(phi)
        temporary = temporaries[phi.id] = edit.new_register(edit.register_class(result), like=result)
        because = f"each predecessor now leaves its value in {temporary}"
        if result in read_by_phis:
            because += f"; a copy straight into {result} could destroy what another PHI reads (the swap problem)"
        elif result in still_needed:
            because += f"; a copy straight into {result} would destroy it while it is needed (the lost-copy problem)"
        lowered = copy(spell_def(edit, result), temporary)
        labels = _end_of_labels(block, phis[-1].at.position + 1)
        if labels is None:
            edit.replace(phi, lowered, because, EventKind.PHI_LOWERED)
        else:
            edit.replace(phi, lowered, None)
            edit.move(phi, At(block.number, labels), because, EventKind.PHI_LOWERED)

    for source, incoming in arms.items():
        in_the_way = (name for phi, value in incoming for name in (value.name, _result(phi)))
        obstacle = next((name for name in in_the_way if name in needed_elsewhere[source]), None)
        edge = _split_edge(edit, shape, function.by_number[source], block, obstacle) if obstacle else None
        for phi, value in incoming:
            at = At(edge.number, 0) if edge else copy_point(function, function.by_number[source], block, value)
            temporary = spell_def(edit, temporaries[phi.id])
            line, what = assignment_of_arm(temporary, value)
            what = what or "no particular value"
            edit.insert(at, line, f"{_result(phi)} gets {what} on the way from bb.{source}", related=[phi])
        if edge:
            end_edge_block(edit, edge, function.by_number[source], block)


def assignment_of_arm(result: str, value: Operand) -> tuple[Instruction, str]:
    """Return the instruction that gives a PHI's incoming value to `result`, and that value's name if it has one."""
    if is_constant_arm(value):
        return build([result], "CONST", [value.text]), value.text
    return (copy(result, value), value.value) if value.reads else (build([result], "IMPLICIT_DEF"), "")


def is_constant_arm(value: Operand) -> bool:
    """Return whether a PHI's incoming value is a number, which only an exercise may write there."""
    return value.kind is OperandKind.IMMEDIATE


def _result(phi: Site) -> str:
    return phi.instruction.operands[0].name


def arms_by_predecessor(function: Function, block: Block, phis: list[Site]) -> dict[int, list[tuple[Site, Operand]]]:
    shape = flow(function)
    predecessors = set(shape.predecessors[block.number])
    found = defaultdict(list)
    for phi in phis:
        arms = {source: value for value, source in phi.instruction.arms}
        values = [value for value in arms.values() if not (function.is_exercise and is_constant_arm(value))]
        if not phi.instruction.result_count or not all(v.is_virtual for v in (phi.instruction.operands[0], *values)):
            raise Refusal("a PHI's result and values must be virtual registers", phi)
        if missing := (predecessors & shape.reachable) - arms.keys():
            raise Refusal(f"it has no value for the predecessor bb.{min(missing)}", phi)
        if non_predecessors := arms.keys() - predecessors:
            raise Refusal(f"bb.{min(non_predecessors)} is not a predecessor of {block.name}", phi)
        for source, value in arms.items():
            found[source].append((phi, value))
    return found


def _end_of_labels(block: Block, start: int) -> int | None:
    """Return the position after the labels at `start`, if any. A landing pad's copies must follow its label."""
    end = start
    while end < len(block.instructions) and block.instructions[end].opcode.endswith("_LABEL"):
        end += 1
    return end if end > start else None


def _live_on_other_edges(function: Function, source: int, block: Block) -> set[str]:
    """Return the values live on the other edges out of `source`; none for a jump table, whose edges are not split."""
    successors = function.by_number[source].successors
    others = set(successors) - {block.number} if len(successors) <= _MOST_BRANCHES else ()
    return {value for number in others for value in liveness(function).live_in(number).values}


def copy_point(function: Function, source: Block, block: Block, value: Operand) -> At:
    """Return the place for an edge's copies: before the branches, or the call or `asm goto` that takes the edge."""
    position = min([first_terminator(source, function.target), *side_exits_to(function, source, block)])
    for later in range(position, len(source.instructions)):
        if any(result.name == value.name for result in source.instructions[later].defs):
            reason = f"it defines {value.name}, which would have to be copied after control has left the block"
            raise Refusal(reason, function.site(At(source.number, later)))
    return At(source.number, position)


def _split_edge(edit: Edit, shape: Flow, source: Block, block: Block, obstacle: str) -> Block | None:
    """Add a block on a critical edge, if possible. A back edge is not split, as each iteration would jump again."""
    is_wanted = len(shape.predecessors[block.number]) > 1 and (source.number, block.number) not in shape.back_edges
    if not (is_wanted and can_split(edit.function, source, block)):
        return None
    because = (
        f"{source.name} → {block.name} is a critical edge, and {obstacle} is still needed on another path out of "
        f"{source.name}: here the copies run on this edge alone"
    )
    return split_edge(edit, source, block, because)
