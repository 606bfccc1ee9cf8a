"""Store a step's decisions, and read them back. Each keeps its sentence, so no algorithm has to run."""

from array import array
from collections.abc import Iterator, Sequence
from math import inf

from mirviz.llvm.logs.dump import DumpReader
from mirviz.mir import Function
from mirviz.project.workspace import schema
from mirviz.project.workspace.archive import DamagedWorkspace, require
from mirviz.project.workspace.functions import FunctionTables, InternTable, row_at
from mirviz.project.workspace.worksheets import read_worksheet, written_worksheet
from mirviz.regalloc.color.state import GraphRound
from mirviz.regalloc.greedy.reader import input_dump, read_decisions
from mirviz.regalloc.greedy.record import GreedyRound
from mirviz.regalloc.linear_scan.state import ScanRound, block_starts
from mirviz.timeline.decisions import (
    Cell,
    Decision,
    DecisionKind,
    Decisions,
    LineEdit,
    Round,
    SpillCandidate,
    WeightedCopy,
)
from mirviz.timeline.worksheet import Worksheet, worksheets

_ON_COPIES = (DecisionKind.INTERFERE, DecisionKind.NO_COMMON_REGISTER)
_ON_PAIRS = (DecisionKind.BRIGGS, DecisionKind.GEORGE, DecisionKind.PRECOLOUR, DecisionKind.POSTPONE, *_ON_COPIES)
_ON_ROUNDS = (DecisionKind.START, DecisionKind.START_AGAIN, DecisionKind.DONE)
_OF_SCANS = (
    DecisionKind.EXPIRE,
    DecisionKind.TAKE,
    DecisionKind.TAKE_HINT,
    DecisionKind.TAKE_OVER,
    DecisionKind.SPILL_NEW,
)


def written_rounds(decisions: Decisions, tables: FunctionTables) -> Iterator[schema.SavedRound]:
    for record in decisions.rounds:
        if isinstance(record, GreedyRound):
            yield _written_greedy(record, tables)
            continue
        choices: InternTable[tuple[str, ...]] = InternTable()
        values = []
        for number, (name, cost) in enumerate(record.costs.items()):
            others = record.neighbours[number] if isinstance(record, GraphRound) else ()
            earlier = tuple(sorted(other for other in others if other < number))
            choice = choices.index(record.allowed.get(name, ()))
            values.append(schema.SavedValue(name, choice, None if cost == inf else float(cost), earlier))
        yield schema.SavedRound(
            tables.function(record.function),
            tuple(choices.rows),
            tuple(values),
            tuple((value, other, float(runs)) for value, other, runs in record.copies),
            tuple(map(_written, record.decisions)),
            tuple((name, *ends) for name, ends in record.intervals.items()) if isinstance(record, ScanRound) else None,
            is_plain=not isinstance(record, GraphRound | ScanRound),
            worksheet=written_worksheet(record) if isinstance(record, Worksheet) else None,
            precoloured=record.precoloured if isinstance(record, GraphRound) else (),
        )


def _written_greedy(record: GreedyRound, tables: FunctionTables) -> schema.SavedRound:
    return schema.SavedRound(
        tables.function(record.function),
        *((), (), ()),
        (_written(record.decisions[0]._replace(log=())),),
        llvm_output=record.output,
        made_by=record.made_by,
        remaining=None if record.remaining is None else tuple(sorted(record.remaining)),
    )


def _written(decision: Decision) -> schema.SavedDecision:
    kind, text, values, assigned, register, created, copy, log, subjects, cells, edits, candidates = decision
    register = None if assigned and register == assigned[0][1] else register
    rows = tuple((value, None if cost == inf else float(cost), degree, how) for value, cost, degree, how in candidates)
    return schema.SavedDecision(
        kind.value, text, values, assigned, copy, register, created, log, subjects, cells, edits, rows
    )


def read_rounds(rows: Sequence[schema.SavedRound], functions: Sequence[Function]) -> Decisions:
    decisions = Decisions([_read_round(row, row_at(functions, row.function, "function")) for row in rows])
    require(len(worksheets(decisions)) in (0, len(rows)), "a step mixes tables with an allocator's rounds")
    try:
        for record in decisions.rounds:
            record.state(1, len(record.decisions))
    except LookupError:
        raise DamagedWorkspace("an allocator's decisions do not follow from each other") from None
    return decisions


def _read_round(row: schema.SavedRound, function: Function) -> Round:
    if row.llvm_output:
        numbered = DumpReader(function.name, function.triple).read(input_dump(row.llvm_output))
        require(len(numbered.blocks) == len(function.blocks) > 0, "LLVM's output is about other code")
        remaining = None if row.remaining is None else frozenset(row.remaining)
        return read_decisions(row.llvm_output, numbered, function, remaining, row.made_by).rounds[0]
    names = {value.name for value in row.values}
    require(len(names) == len(row.values), "a round lists a value twice")
    costs = {value.name: inf if value.cost is None else value.cost for value in row.values}
    allowed = {value.name: row_at(row.choices, value.choice, "choice of registers") for value in row.values}
    decisions = list(map(_read_decision, row.decisions))
    require(decisions[0].kind is DecisionKind.START, "a round has no start")
    if row.worksheet:
        return read_worksheet(row.worksheet, function, decisions)
    common = function, costs, allowed, tuple(WeightedCopy(*copy) for copy in row.copies), decisions
    if row.is_plain:
        return Round(*common)
    named = (
        *(side for copy in row.copies for side in copy[:2]),
        *(name for decision in row.decisions for name in (*decision.values, *dict(decision.assigned))),
    )
    require(all(name in names or name[0] == "$" for name in named), "a round names a value that it does not have")
    for decision in decisions:
        _check_decision(decision, names, row.intervals is not None)
    if row.intervals is None:
        require(all(name[0] == "$" for name in row.precoloured), "a precoloured node is no register")
        return GraphRound(*common, neighbours=_read_neighbours(row.values), precoloured=row.precoloured)
    intervals = {name: (first, last) for name, first, last in row.intervals}
    end = block_starts(function)[-1]
    fits = all(name in names and first <= last <= end for name, first, last in row.intervals)
    require(fits and function.blocks, "an interval lies outside its function")
    require(all(name in intervals or name[0] == "$" for name in named), "a value has no interval")
    return ScanRound(*common, intervals=intervals)


def _read_decision(row: schema.SavedDecision) -> Decision:
    try:
        kind = DecisionKind(row.action)
    except ValueError:
        raise DamagedWorkspace(f"there is no action '{row.action[:40]}'") from None
    register = row.register or (row.assigned[0][1] if row.assigned else None)
    written = row.subjects, tuple(map(Cell._make, row.cells)), tuple(map(LineEdit._make, row.edits))
    rows = tuple(SpillCandidate(name, inf if cost is None else cost, n, how) for name, cost, n, how in row.candidates)
    return Decision(kind, row.text, row.values, row.assigned, register, row.created, row.copy, row.log, *written, rows)


def _check_decision(decision: Decision, names: set[str], in_scan: bool) -> None:
    """Require what the state of a graph or of a scan takes for granted."""
    kind, values = decision.kind, decision.values
    if kind not in _ON_ROUNDS:
        require(kind is DecisionKind.DISPLACE or (kind in _OF_SCANS) == in_scan, f"'{kind}' is another allocator's")
        require(len(values) > (kind in _ON_PAIRS), f"a decision to {kind} lacks its values")
        require(values[0] in names or kind in _ON_COPIES, f"a decision to {kind} is about no value")


def _read_neighbours(values: Sequence[schema.SavedValue]) -> "list[array[int]]":
    neighbours = [array("i", value.neighbours) for value in values]
    for number, value in enumerate(values):
        require(max(value.neighbours, default=-1) < number, f"{value.name} has a neighbour that is not before it")
        for other in value.neighbours:
            neighbours[other].append(number)
    return neighbours
