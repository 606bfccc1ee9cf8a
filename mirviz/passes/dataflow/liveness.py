"""Solve the liveness equations by iteration, as books do, and record each visit to a node.

    in[n] = use[n] ∪ (out[n] − def[n])          out[n] = the union of in[s] for each successor s

Going forward, a visit computes `in` and then `out`. Going backward it computes `out` first, so that what it learns
reaches `in` at once, and far fewer iterations are needed. Both orders end with the same sets.
"""

from collections.abc import Iterable
from functools import partial

from mirviz.mir import At, Function
from mirviz.passes.dataflow.nodes import FlowNode, flow_nodes
from mirviz.passes.edit import Outcome
from mirviz.passes.worksheets import alphabetical, is_too_large, set_text, with_worksheets
from mirviz.timeline.decisions import Cell, DecisionKind
from mirviz.timeline.notes import Note
from mirviz.timeline.worksheet import IN, OUT, Worksheet, WorksheetColumn, WorksheetRow
from mirviz.wording import counted, listed

_GIVEN = tuple(WorksheetColumn(title, is_of_round=False) for title in ("succ", "use", "def"))


def solve_liveness(function: Function, by_instruction: bool = False, forward: bool = False) -> Outcome:
    solver = _LivenessSolver(function, by_instruction, forward)
    notes = () if function.is_exercise else (Note("The sets hold virtual registers only, each taken as a whole."),)
    return with_worksheets(Outcome(function, notes=notes), solver.solve())


solve_forward = partial(solve_liveness, forward=True)
solve_by_instruction = partial(solve_liveness, by_instruction=True)
solve_forward_by_instruction = partial(solve_liveness, by_instruction=True, forward=True)


class _LivenessSolver:
    def __init__(self, function: Function, by_instruction: bool, forward: bool) -> None:
        self._function, self._by_instruction, self._forward = function, by_instruction, forward
        self._nodes = flow_nodes(function, by_instruction)
        self._row = {node: row for row, node in enumerate(self._nodes)}
        self._rows = tuple(map(self._row_of, self._nodes))
        self._noun = "instruction" if by_instruction else "block"
        self._sides = (IN, OUT) if forward else (OUT, IN)
        self._live: dict[str, dict[FlowNode, set[str]]] = {
            side: {node: set() for node in self._nodes} for side in self._sides
        }

    def solve(self) -> list[Worksheet]:
        """Return a worksheet for each iteration. They stop short once they are too large to be shown."""
        sheets = [self._new_sheet(1)]
        while not is_too_large(sheets):
            sheet, number = sheets[-1], len(sheets)
            self._start(sheet, number)
            changes = [self._visit(sheet, node) for node in self._nodes[:: 1 if self._forward else -1]]
            if not any(changes):
                entry = set_text(_in_order(self._live[IN][self._nodes[0]]))
                text = f"Iteration {number} changed nothing, so these sets solve the equations. Live on entry: {entry}"
                sheet.fill(DecisionKind.DONE, text)
                break
            sheets.append(self._new_sheet(number + 1))
        return sheets

    def _visit(self, sheet: Worksheet, node: FlowNode) -> bool:
        """Compute a node's two sets again, and return whether either grew."""
        live, row, cells, sums, gains = self._live, self._row[node], [], [], []
        for column, side in enumerate(self._sides, len(sheet.columns) - 2):
            if side == IN:
                now = node.uses | (live[OUT][node] - node.defs)
            else:
                now = node.phi_uses.union(*(live[IN][successor] for successor in node.successors))
            cell = Cell(row, column, _in_order(now), _in_order(now - live[side][node]))
            live[side][node] = now
            cells.append(cell)
            sums.append(f"{side} = {self._formula(node, side)}{set_text(cell.items)}")
            gains += [f"{side} gains {listed(cell.changed)}"] if cell.changed else []
        text = f"{self._name(node)}: {', then '.join(sums)}. " + (f"So {'; '.join(gains)}" if gains else "No change")
        kind = DecisionKind.UPDATE if gains else DecisionKind.NO_CHANGE
        sheet.fill(kind, text, [self._place(node)], self._subjects(node), cells)
        return bool(gains)

    def _formula(self, node: FlowNode, side: str) -> str:
        if side == IN:
            return "use ∪ (out − def) = "
        terms = [f"in[{label}]" for label in self._labels(node.successors)]
        terms[4:] = ["…"] if terms[4:] else []
        terms += [f"{set_text(_in_order(node.phi_uses))} for PHIs"] if node.phi_uses else []
        return f"{' ∪ '.join(terms)} = " if terms else ""

    def _start(self, sheet: Worksheet, number: int) -> None:
        order = "first to last" if self._forward else "last to first"
        if number > 1:
            text = f"A set grew, so iteration {number} visits each {self._noun} again, from {order}"
            sheet.fill(DecisionKind.START, text)
            return
        text = (
            f"Every in and out set starts empty. Each iteration visits {counted(len(self._nodes), self._noun)} from "
            f"{order}, until one changes nothing. First come the use and def sets"
        )
        successors = (Cell(row, 0, self._labels(node.successors)) for node, row in self._row.items())
        sheet.fill(DecisionKind.START, text, cells=successors)
        for node, row in self._row.items():
            uses, defs = _in_order(node.uses), _in_order(node.defs)
            early = "" if self._by_instruction or not uses else " before any write of its own"
            reads, writes = (listed(names, 8) or "nothing" for names in (uses, defs))
            text = f"{self._name(node)} reads {reads}{early}, and writes {writes}"
            cells = Cell(row, 1, uses), Cell(row, 2, defs)
            sheet.fill(DecisionKind.USE_DEF, text, [self._place(node)], self._subjects(node), cells)

    def _new_sheet(self, number: int) -> Worksheet:
        columns = (*(_GIVEN if number == 1 else ()), *(WorksheetColumn(side, role=side) for side in self._sides))
        title = f"iteration {number}"
        return Worksheet(self._function, title=title, heading=self._noun, rows=self._rows, columns=columns)

    def _row_of(self, node: FlowNode) -> WorksheetRow:
        block, positions = node.block, node.positions
        if self._by_instruction:
            return WorksheetRow(str(self._row[node] + 1), self._subjects(node)[0])
        if len(positions) == len(block.ids):
            return WorksheetRow(block.name, block.id)
        return WorksheetRow(f"{block.name}:{positions[0]}-{positions[-1]}")

    def _subjects(self, node: FlowNode) -> list[int]:
        block = node.block
        if not self._by_instruction and len(node.positions) == len(block.ids):
            return [block.id]
        return [block.ids[at] for at in node.positions if not block.instructions[at].is_debug] or [block.id]

    def _labels(self, nodes: Iterable[FlowNode]) -> tuple[str, ...]:
        return tuple(self._rows[row].label for row in sorted(map(self._row.__getitem__, nodes)))

    def _name(self, node: FlowNode) -> str:
        return "Instruction " * self._by_instruction + self._rows[self._row[node]].label

    def _place(self, node: FlowNode) -> str:
        return str(At(node.block.number, node.positions.start)) if self._by_instruction else node.block.name


def _in_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(names, key=alphabetical))
