"""Replace each PHI with copies straight into its result, one after another. This is wrong, and shows students why.

    bb.1:  %x = PHI %a, %bb.0, %y, %bb.1        bb.1:  %x = COPY %y
           %y = PHI %b, %bb.0, %x, %bb.1   =>          %y = COPY %x       the old %x is gone
           BNZ %n, %bb.1                               BNZ %n, %bb.1      and both copies run on the way out, too

The PHIs of a block all read before any of them writes, and only on their own edge. The copies do neither. Each decision
says whether its copy overwrites a value that is still needed. `phi-elim` is the right way.
"""

from collections import defaultdict
from typing import NamedTuple

from mirviz.analysis.flow import flow
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Block, Function, Operand, Site
from mirviz.passes.edit import Edit, Outcome
from mirviz.passes.lowering.emit import leave_ssa, spell_def, update_property
from mirviz.passes.lowering.phi_elim import arms_by_predecessor, assignment_of_arm, copy_point
from mirviz.passes.lowering.preconditions import require_plain_code
from mirviz.passes.worksheets import with_worksheets
from mirviz.timeline.decisions import Cell, DecisionKind, LineEdit
from mirviz.timeline.step import EventKind
from mirviz.timeline.worksheet import PROBLEM, Worksheet, WorksheetColumn, WorksheetRow
from mirviz.wording import counted

_COLUMNS = (WorksheetColumn("copy"), WorksheetColumn("old value needed by", role=PROBLEM))


class _EdgeCopy(NamedTuple):
    at: At
    phi: Site
    value: Operand

    @property
    def result(self) -> str:
        return self.phi.instruction.operands[0].name


def eliminate_phis_naively(function: Function) -> Outcome:
    edit = Edit(function)
    leave_ssa(edit)
    update_property(edit, "noPhis", True)
    if not function.has_phis:
        return edit.finish()
    require_plain_code(function)
    phis = {block: found for block in function.blocks if (found := block.phis())}
    by_source = _copies_by_source(function, phis)
    copies = [each for block in function.blocks for each in by_source[block.number]]
    rows = tuple(WorksheetRow(f"bb.{each.at.block} → bb.{each.phi.at.block}") for each in copies)
    sheet = Worksheet(function, title="copies", heading="edge", rows=rows, columns=_COLUMNS)
    sheet.fill(DecisionKind.START, "Each arm of a PHI becomes a copy into the PHI's result, at the end of its block")
    for row, each in enumerate(copies):
        beside = by_source[each.at.block]
        _insert(edit, sheet, row, each, beside[beside.index(each) + 1 :])
    for block, sites in phis.items():
        for site in sites:
            edit.remove(site, "each predecessor now copies into its result", EventKind.PHI_LOWERED)
        text = f"Copies stand for {counted(len(sites), 'PHI')} of {block.name}, which can go"
        sheet.fill(DecisionKind.REMOVE_PHI, text, [block.name], [block.id], edits=(LineEdit(s.id, "") for s in sites))
    harmful = sum(each.kind in (DecisionKind.LOST_COPY, DecisionKind.SWAP_PROBLEM) for each in sheet.decisions)
    text = f"A value that is still needed is overwritten by {counted(harmful, 'copy', 'copies')}. Run the code to see"
    sheet.fill(DecisionKind.DONE, text if harmful else "No copy overwrites a value that is still needed")
    return with_worksheets(edit.finish(), [sheet])


def _copies_by_source(function: Function, phis: dict[Block, list[Site]]) -> dict[int, list[_EdgeCopy]]:
    """Return the copies that each block gets, in the order in which they will run."""
    found = defaultdict(list)
    for block, sites in phis.items():
        for source, incoming in arms_by_predecessor(function, block, sites).items():
            for phi, value in incoming:
                at = copy_point(function, function.by_number[source], block, value)
                found[source].append(_EdgeCopy(at, phi, value))
    for copies in found.values():
        copies.sort(key=lambda each: each.at)
    return found


def _insert(edit: Edit, sheet: Worksheet, row: int, this: _EdgeCopy, later: list[_EdgeCopy]) -> None:
    (at, phi, value), result = this, this.result
    source, spelled = edit.function.by_number[at.block], spell_def(edit, result)
    line, what = assignment_of_arm(spelled, value)
    what = what or "undefined"
    text = f"{result} gets {what} at the end of {source.name}, for its PHI in bb.{phi.at.block}"
    kind, reader = _reader_of_old_value(edit.function, this, later)
    if reader:
        problem = "swap" if kind is DecisionKind.SWAP_PROBLEM else "lost-copy"
        text += f". But {reader} still needs the old {result}: this is the {problem} problem"
    site = edit.insert(at, line, text, related=[phi])
    cells = Cell(row, 0, (result, "=", what)), Cell(row, 1, (reader,) * bool(reader))
    edits = [LineEdit(site.id, line.text, (*source.ids, source.id)[at.position])]
    sheet.fill(kind, text, [result], [site.id, phi.id], cells, edits)


def _reader_of_old_value(function: Function, this: _EdgeCopy, later: list[_EdgeCopy]) -> tuple[DecisionKind, str]:
    """Return the kind of a copy's decision, and what needs the value that it overwrites, if anything does."""
    result, source, join = this.result, function.by_number[this.at.block], this.phi.at.block
    if this.value.value == result:
        return DecisionKind.COPY, ""
    for other in later:
        if other.value.reads and other.value.name == result:
            kind = DecisionKind.SWAP_PROBLEM if other.phi.at.block == join else DecisionKind.LOST_COPY
            return kind, f"the copy into {other.result}"
    if any(use.name == result for line in source.instructions[this.at.position :] for use in line.uses):
        return DecisionKind.LOST_COPY, f"the branch of {source.name}"
    for successor in flow(function).successors[source.number]:
        if result in liveness(function).live_in(successor):
            return DecisionKind.LOST_COPY, f"the path to bb.{successor}"
    return DecisionKind.COPY, ""
