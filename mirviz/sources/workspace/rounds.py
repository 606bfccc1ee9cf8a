"""An allocator's decisions as data, and back. Each keeps the sentence that told it, so no allocator has to run."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from mirviz.mir import Function
from mirviz.passes.regalloc.decisions import Decisions, GraphState, Round, ScanState, block_starts
from mirviz.passes.regalloc.demands import Copy, Demands
from mirviz.passes.regalloc.palette import Choices
from mirviz.passes.regalloc.sentences import Action, Decision
from mirviz.sources.workspace import schema
from mirviz.sources.workspace.archive import Damage, require
from mirviz.sources.workspace.code import Table, Tables, row_at

_ON_COPIES = (Action.INTERFERE, Action.NO_COMMON_REGISTER)
_ON_PAIRS = (Action.BRIGGS, Action.GEORGE, Action.PRECOLOUR, Action.POSTPONE, *_ON_COPIES)
_ON_ROUNDS = (Action.START, Action.START_AGAIN, Action.DONE)
_OF_SCANS = (Action.EXPIRE, Action.TAKE, Action.TAKE_HINT, Action.TAKE_OVER, Action.SPILL_NEW)


class Recorded(Decision):
    """A decision that was read. Its facts are the copy that it is about, what it assigned, and its sentence."""

    __slots__ = ()

    @property
    def assigned(self) -> Iterable[tuple[str, str]]:
        return tuple(self.facts[1])

    @property
    def text(self) -> str:
        return str(self.facts[2])


def written_rounds(decisions: Decisions, tables: Tables) -> Iterator[schema.Round]:
    for start, end in zip(decisions.starts, (*decisions.starts[1:], len(decisions)), strict=True):
        state = decisions.state(start)
        choices: Table[tuple[str, ...]] = Table()
        names = state.nodes if isinstance(state, GraphState) else list(state.costs)
        numbers = {name: number for number, name in enumerate(names)}
        values = []
        for number, name in enumerate(names):
            others = sorted(map(numbers.__getitem__, state.neighbours(name))) if isinstance(state, GraphState) else ()
            cost, choice = state.costs[name], choices.index(tuple(state.open_registers(name)))
            earlier = tuple([other for other in others if other < number])
            values.append(schema.Value(name, choice, None if cost == inf else float(cost), earlier))
        yield schema.Round(
            tables.function(state.function),
            tuple(choices.rows),
            tuple(values),
            tuple((value, other, float(runs)) for value, other, runs in state.copies),
            tuple(map(_written, decisions[start:end])),
            tuple((name, *ends) for name, ends in state.intervals.items()) if isinstance(state, ScanState) else None,
        )


def _written(decision: Decision) -> schema.Decision:
    copy = decision.facts[0] if decision.action in _ON_COPIES else None
    return schema.Decision(decision.action.value, decision.text, decision.values, tuple(decision.assigned), copy)


def read_rounds(rows: Sequence[schema.Round], functions: Sequence[Function]) -> Decisions:
    decisions = Decisions([_read_round(row, row_at(functions, row.function, "function")) for row in rows])
    try:
        for end in (*decisions.starts[1:], len(decisions)):
            decisions.state(end - 1)
    except LookupError:
        raise Damage("an allocator's decisions do not follow from each other") from None
    return decisions


def _read_round(row: schema.Round, function: Function) -> Round:
    names = {value.name for value in row.values}
    require(len(names) == len(row.values), "a round lists a value twice")
    offers = [Choices(dict(enumerate(registers)), {}, 1) for registers in row.choices]
    choices = {value.name: row_at(offers, value.choice, "choice of registers") for value in row.values}
    demands = Demands(
        choices,
        {name: (1 << len(choice.registers)) - 1 for name, choice in choices.items()},
        {value.name: inf if value.cost is None else value.cost for value in row.values},
        tuple(Copy(*copy) for copy in row.copies),
    )
    named = (
        *(side for copy in row.copies for side in copy[:2]),
        *(name for decision in row.decisions for name in (*decision.values, *dict(decision.assigned))),
    )
    require(all(name in names or name[0] == "$" for name in named), "a round names a value that it does not have")
    decisions = [_read_decision(decision, names, row.intervals is not None) for decision in row.decisions]
    require(decisions[0].action is Action.START, "a round has no start")
    if row.intervals is None:
        return Round(function, demands, decisions, neighbours=_read_neighbours(row.values))
    intervals = {name: (first, last) for name, first, last in row.intervals}
    end = block_starts(function)[-1]
    fits = all(name in names and first <= last <= end for name, first, last in row.intervals)
    require(fits and function.blocks, "an interval lies outside its function")
    require(all(name in intervals or name[0] == "$" for name in named), "a value has no interval")
    return Round(function, demands, decisions, intervals=intervals)


def _read_decision(row: schema.Decision, names: set[str], in_scan: bool) -> Decision:
    try:
        action = Action(row.action)
    except ValueError:
        raise Damage(f"there is no action '{row.action[:40]}'") from None
    if action not in _ON_ROUNDS:
        require(action is Action.DISPLACE or (action in _OF_SCANS) == in_scan, f"'{action}' is another allocator's")
        require(len(row.values) > (action in _ON_PAIRS), f"a decision to {action} lacks its values")
        require(row.values[0] in names or action in _ON_COPIES, f"a decision to {action} is about no value")
    return Recorded(action, row.values, (row.copy, row.assigned, row.text))


def _read_neighbours(values: Sequence[schema.Value]) -> "list[array[int]]":
    neighbours = [array("i", value.neighbours) for value in values]
    for number, value in enumerate(values):
        require(max(value.neighbours, default=-1) < number, f"{value.name} has a neighbour that is not before it")
        for other in value.neighbours:
            neighbours[other].append(number)
    return neighbours
