"""The rounds of an algorithm that is worked by hand in a table: liveness, dominators, or the way into SSA form and out.

Each decision fills some cells and may change some lines. Both are replayed, so a saved worksheet needs no algorithm.
Consecutive rounds that have the same rows are one table, to which each adds its columns.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from mirviz.mir import Block, Function, Instruction, parse_instruction
from mirviz.mir.analyses import Analyses, per_function
from mirviz.mir.three_address.printer import as_written
from mirviz.timeline.decisions import Cell, Decision, DecisionKind, Decisions, LineEdit, Round

#: Past either, an algorithm is not stepped: nobody reads such a table, and its size grows with the square of the code.
MOST_ROWS, MOST_DECISIONS = 200, 5000
#: The roles of columns. Live sets are drawn in the code too, parents and frontiers in the tree, and problems in red.
IN, OUT, PARENT, FRONTIER, PROBLEM = "in", "out", "parent", "frontier", "problem"


class WorksheetRow(NamedTuple):
    #: A block, a place or a variable.
    label: str
    #: The id of the block or instruction that it stands for.
    subject: int | None = None


class WorksheetColumn(NamedTuple):
    title: str
    #: Whether it stands under the round's title. Otherwise it holds what is given, such as the successors.
    is_of_round: bool = True
    #: One of IN, OUT, PARENT, FRONTIER and PROBLEM, or empty.
    role: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Worksheet(Round):
    #: Such as `iteration 2`.
    title: str
    #: What a row is, such as `block`.
    heading: str
    rows: tuple[WorksheetRow, ...]
    columns: tuple[WorksheetColumn, ...]
    #: Whether the dominator tree is drawn beside the table.
    has_tree: bool = False

    @property
    def analyses(self) -> Analyses:
        return self.function.analyses

    def fill(
        self,
        kind: DecisionKind,
        text: str,
        values: Iterable[str] = (),
        subjects: Iterable[int] = (),
        cells: Iterable[Cell] = (),
        edits: Iterable[LineEdit] = (),
    ) -> None:
        """Append a decision. The arguments are as in `Decision`."""
        text = as_written(text, self.function)
        self.decisions.append(
            Decision(kind, text, tuple(values), subjects=tuple(subjects), cells=tuple(cells), edits=tuple(edits))
        )

    def cells_after(self, count: int) -> dict[tuple[int, int], Cell]:
        """Return the cells that the first `count` decisions have filled, by row and column."""
        return {(cell.row, cell.column): cell for decision in self.decisions[:count] for cell in decision.cells}

    def code_after(self, count: int) -> Function:
        while count and not self.decisions[count - 1].edits:
            count -= 1
        return _edited(self, count) if count else self.function


def worksheets(decisions: Decisions) -> list[Worksheet]:
    """Return a step's worksheets. An allocator has none."""
    return [record for record in decisions.rounds if isinstance(record, Worksheet)]


@per_function
def _edited(sheet: Worksheet, count: int) -> Function:
    texts: dict[int, str] = {}
    inserted: dict[int, list[int]] = defaultdict(list)
    for decision in sheet.decisions[:count]:
        for edit in decision.edits:
            texts[edit.id] = edit.text
            if edit.before is not None:
                inserted[edit.before].append(edit.id)

    def lines(block: Block) -> Iterator[tuple[int, Instruction]]:
        for identity, line in (*zip(block.ids, block.instructions, strict=True), (block.id, None)):
            yield from ((new, parse_instruction(texts[new])) for new in inserted.get(identity, ()))
            if line and (text := texts.get(identity, line.text)):
                yield identity, parse_instruction(text)

    def rebuilt(block: Block) -> Block:
        now = dict(lines(block))
        return replace(block, ids=tuple(now), instructions=tuple(now.values()), slots=())

    function = sheet.function
    next_id = max(function.next_id, max(texts) + 1)
    return replace(function, blocks=tuple(map(rebuilt, function.blocks)), next_id=next_id)
