"""Work out dominators by iteration, then the tree, then the dominance frontiers, and record each step.

    Dom[n] = {n} ∪ the intersection of Dom[p] for each predecessor p

A block's frontier holds the joins at which its dominance ends: it dominates a predecessor, but not strictly the join.
Blocks that cannot be reached have no dominators, and are left out.
"""

from collections.abc import Iterable

from mirviz.analysis.dominance import frontier_climbs
from mirviz.analysis.flow import flow
from mirviz.mir import Function
from mirviz.passes.edit import Outcome
from mirviz.passes.worksheets import is_too_large, set_text, with_worksheets
from mirviz.timeline.decisions import Cell, DecisionKind
from mirviz.timeline.notes import Note
from mirviz.timeline.worksheet import FRONTIER, PARENT, Worksheet, WorksheetColumn, WorksheetRow
from mirviz.wording import listed


def find_dominators(function: Function) -> Outcome:
    solver = _DominatorSolver(function)
    sheets = solver.iterations()
    if not is_too_large(sheets):
        sheets += [solver.tree(), solver.frontiers()]
    left_out = [block.name for block in function.blocks if block.number not in flow(function).reachable]
    notes = (Note(f"No path from the entry reaches {listed(left_out)}, which the tree leaves out."),) * bool(left_out)
    return with_worksheets(Outcome(function, notes=notes), sheets)


class _DominatorSolver:
    def __init__(self, function: Function) -> None:
        self._function, self._flow = function, flow(function)
        blocks = [block for block in function.blocks if block.number in self._flow.reachable]
        self._row = {block.number: row for row, block in enumerate(blocks)}
        self._rows = tuple(WorksheetRow(block.name, block.id) for block in blocks)
        self._others = list(self._row)[1:]
        self._dominators = dict.fromkeys(self._others, frozenset(self._row))
        self._dominators[self._flow.entry] = frozenset([self._flow.entry])

    def iterations(self) -> list[Worksheet]:
        sheets = [self._new_sheet("iteration 1", WorksheetColumn("pred", is_of_round=False), WorksheetColumn("Dom"))]
        while not is_too_large(sheets):
            self._start(sheets[-1], len(sheets))
            changes = [self._visit(sheets[-1], block) for block in self._others]
            if not any(changes):
                break
            sheets.append(self._new_sheet(f"iteration {len(sheets) + 1}", WorksheetColumn("Dom")))
        return sheets

    def _start(self, sheet: Worksheet, number: int) -> None:
        (entry,) = self._names([self._flow.entry])
        cells = [Cell(0, len(sheet.columns) - 1, (entry,))]
        text = f"A set shrank, so iteration {number} visits each block again"
        if number == 1:
            text = (
                f"A block dominates another if every path from the entry to that one passes it. Only {entry} dominates "
                f"{entry}. Every other set starts with all the blocks, and shrinks until an iteration changes nothing"
            )
            cells += (Cell(row, 0, self._names(self._sources(block))) for block, row in self._row.items())
        sheet.fill(DecisionKind.START, text, cells=cells)

    def _visit(self, sheet: Worksheet, block: int) -> bool:
        sources, old, name = self._sources(block), self._dominators[block], f"bb.{block}"
        now = self._dominators[block] = frozenset.intersection(*(self._dominators[each] for each in sources)) | {block}
        terms = [f"Dom[{source}]" for source in self._names(sources)]
        terms[4:] = ["…"] if terms[4:] else []
        common = f"({' ∩ '.join(terms)})" if terms[1:] else terms[0]
        cell = Cell(self._row[block], len(sheet.columns) - 1, self._names(now), self._names(old - now))
        change = f"It loses {listed(cell.changed)}" if cell.changed else "No change"
        text = f"Dom[{name}] = {{{name}}} ∪ {common} = {set_text(cell.items)}. {change}"
        kind = DecisionKind.UPDATE if cell.changed else DecisionKind.NO_CHANGE
        sheet.fill(kind, text, [name], self._ids(block), [cell])
        return bool(cell.changed)

    def tree(self) -> Worksheet:
        sheet = self._new_sheet("tree", WorksheetColumn("idom", role=PARENT))
        text = "The last iteration changed nothing. A block's parent in the tree is its immediate dominator"
        sheet.fill(DecisionKind.START, text)
        for block in self._others:
            strict = self._dominators[block] - {block}
            parent = max(strict, key=lambda each: len(self._dominators[each]))
            why = f"the nearest of {listed(self._names(strict))}" if len(strict) > 1 else "the only one"
            text = f"bb.{block} goes under bb.{parent}: of the other blocks that dominate it, that is {why}"
            cell = Cell(self._row[block], 0, self._names([parent]))
            sheet.fill(DecisionKind.IDOM, text, self._names([block]), self._ids(block, parent), [cell])
        return sheet

    def frontiers(self) -> Worksheet:
        sheet = self._new_sheet("frontiers", WorksheetColumn("DF", role=FRONTIER))
        found: dict[int, set[int]] = {block: set() for block in self._row}
        text = (
            "A join is in the frontier of each block that dominates one of its predecessors, but does not strictly "
            "dominate the join. So climb the tree from each predecessor, and stop at the join's parent"
        )
        sheet.fill(DecisionKind.START, text, cells=(Cell(row, 0, ()) for row in self._row.values()))
        for join, source, climbed in frontier_climbs(self._flow):
            name, edge = f"bb.{join}", f"Edge bb.{source} → bb.{join}"
            if not climbed:
                why = f"already has {name} in its frontier" if join in found[source] else f"is the parent of {name}"
                text = f"{edge}: bb.{source} {why}, so there is nothing to climb"
                sheet.fill(DecisionKind.NO_CHANGE, text, [f"bb.{source}", name], self._ids(source, join))
            for block in climbed:
                found[block].add(join)
                text = (
                    f"{edge}: bb.{block} dominates {'itself' if block == source else f'bb.{source}'} but does not "
                    f"strictly dominate {name}, so {name} is in the frontier of bb.{block}"
                )
                cell = Cell(self._row[block], 0, self._names(found[block]))
                sheet.fill(DecisionKind.FRONTIER, text, [f"bb.{block}", name], self._ids(block, join), [cell])
        sheet.fill(DecisionKind.DONE, "The frontiers are complete. An assignment in a block may need PHIs in those")
        return sheet

    def _new_sheet(self, title: str, *columns: WorksheetColumn) -> Worksheet:
        return Worksheet(self._function, title=title, heading="block", rows=self._rows, columns=columns, has_tree=True)

    def _sources(self, block: int) -> list[int]:
        return [source for source in self._flow.predecessors[block] if source in self._row]

    def _names(self, blocks: Iterable[int]) -> tuple[str, ...]:
        return tuple(f"bb.{block}" for block in sorted(blocks, key=self._row.__getitem__))

    def _ids(self, *blocks: int) -> list[int]:
        return [self._function.by_number[block].id for block in blocks]
