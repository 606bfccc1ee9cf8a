"""The interference graph to draw: an allocator's at the chosen decision, or one built from liveness."""

from array import array
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mirviz.analysis.pressure import class_group
from mirviz.mir import Function
from mirviz.mir.analyses import per_function, summary
from mirviz.mir.given_graph import GivenGraph, given_graph
from mirviz.passes.lowering.interference import build_interference_graph
from mirviz.regalloc.color.state import CopyState, GraphRound, GraphState
from mirviz.semantics.copies import is_plain_copy
from mirviz.timeline.decisions import AllocatorState
from mirviz.timeline.step import Step
from mirviz.view.chosen_decision import chosen_decision
from mirviz.view.viewpoint import Viewpoint


class CopyEdge(NamedTuple):
    """A copy between two nodes."""

    one: str
    other: str
    #: It may still be coalesced.
    open: bool = True


@dataclass(frozen=True, eq=False)
class InterferenceGraph:
    #: Every value and every physical register that a copy names. Each keeps its place while others merge.
    names: tuple[str, ...]
    #: The neighbours that each name had before any was merged.
    first_neighbours: Callable[[str], Collection[str]]
    copies: tuple[tuple[str, str], ...]
    registers: Mapping[str, str] = field(default_factory=dict)
    state: GraphState | None = None
    spilled: Collection[str] = ()
    #: Whether the physical registers among `names` have their edges, as precoloured nodes do.
    has_register_edges: bool = False

    def node_of(self, name: str) -> str:
        return self.state.node_of(name) if self.state else name

    def members(self, node: str) -> Sequence[str]:
        return self.state.members(node) if self.state else (node,)

    def neighbours(self, node: str) -> Collection[str]:
        return self.state.neighbours(node) if self.state else self.first_neighbours(node)

    def in_graph(self, node: str) -> bool:
        return self.state.in_graph(node) if self.state else node[0] == "%"

    def degree(self, node: str) -> int:
        return self.state.degree(node) if self.state else len(self.neighbours(node))

    def register(self, node: str) -> str | None:
        return node if node[0] == "$" else self.registers.get(node)

    def links(self, among: Collection[str]) -> list[CopyEdge]:
        """Return the copies between two of these nodes."""
        found: dict[frozenset[str], CopyEdge] = {}
        for sides in self.copies:
            one, other = map(self.node_of, sides)
            if one != other and one in among and other in among:
                is_open = not self.state or self.state.copy_state(sides) is CopyState.OPEN
                if is_open or frozenset((one, other)) not in found:
                    found[frozenset((one, other))] = CopyEdge(one, other, is_open)
        return list(found.values())


@dataclass(frozen=True, eq=False)
class Interferences:
    """Which values are live together. It is compact, since a worker makes it for a large function."""

    numbers: Mapping[str, int]
    names: tuple[str, ...]
    edges: "Sequence[array[int]]"
    copies: tuple[tuple[str, str], ...]

    def neighbours(self, name: str) -> list[str]:
        return [self.names[other] for other in self.edges[self.numbers[name]]] if name in self.numbers else []


@summary
def interferences(function: Function) -> Interferences:
    """Compute which values interfere. Values in different register banks get no edge."""
    if not function.has_virtual_registers:
        return Interferences({}, (), (), ())
    graph = build_interference_graph(function, lambda copy: not any(side.subregister for side in copy.operands))
    numbers = {name: number for number, name in enumerate(graph)}
    bank = {name: class_group(function.target, function.classes.get(name, "_"))[0] for name in graph}
    unsure = {class_group(function.target, "_")[0]}
    unsure |= {name for name in set(function.classes.values()) if name not in function.target.classes}
    competitors = {
        title: {name for name in graph if title in unsure or bank[name] == title or bank[name] in unsure}
        for title in set(bank.values())
    }
    edges = [array("I", sorted(map(numbers.__getitem__, graph[name] & competitors[bank[name]]))) for name in graph]
    sides = (sorted(side.name for side in line.operands) for line in filter(is_plain_copy, function.instructions()))
    copies = {(b, a): None for a, b in sides if a != b and b in graph and (a in graph or a.startswith("$"))}
    return Interferences(numbers, tuple(graph), edges, tuple(copies))


def virtual_code(viewpoint: Viewpoint) -> tuple[Function, Mapping[str, str]]:
    """Return the step's code in virtual registers, and the assignment that exactly this code was given."""
    step = viewpoint.step
    for later in viewpoint.steps[viewpoint.index :]:
        found = later.allocation
        if found and (later is step or (later.origin and found.function.blocks == step.function.blocks)):
            return found.function, found.registers
    return step.function, {}


def interference_graph_at(viewpoint: Viewpoint) -> InterferenceGraph | None:
    """Return the graph to draw, or None without virtual registers. Raises `Refusal` if it is too large."""
    now = chosen_decision(viewpoint)
    if given := given_graph(viewpoint.function):
        return _given(given, viewpoint)
    if now and isinstance(state := now.state, GraphState):
        return _of_round(_start(viewpoint.step, state.round), state.registers, state)
    function, registers = (now.state.function, now.state.registers) if now else virtual_code(viewpoint)
    if not now and (built := _textbook_start(viewpoint, function)):
        return _of_round(built, registers, None)
    found = interferences(function)
    return (
        InterferenceGraph(_with_fixed(found.names, found.copies), found.neighbours, found.copies, registers)
        if found.names
        else None
    )


def _of_round(start: GraphState, registers: Mapping[str, str], state: GraphState | None) -> InterferenceGraph:
    """Return the graph that a round of colouring starts with. `state` is that after the chosen decision, if any."""
    copies = tuple(copy[:2] for copy in (state or start).copies)
    names = _with_fixed((*start.nodes, *start.precoloured), copies)
    spilled = _spilled(state)
    return InterferenceGraph(names, start.neighbours, copies, registers, state, spilled, bool(start.precoloured))


def _given(given: GivenGraph, viewpoint: Viewpoint) -> InterferenceGraph:
    """Return a graph that is the input. Outside the decisions no node is merged, and it has their final colours."""
    now, decisions = chosen_decision(viewpoint), viewpoint.step.decisions
    state = now.state if now and isinstance(now.state, GraphState) else None
    last = now.state if now else decisions.state(-1) if decisions else None
    names, neighbours = tuple(name for name, _ in given.nodes), given.neighbours().__getitem__
    registers = last.registers if last else {}
    return InterferenceGraph(names, neighbours, given.moves, registers, state, _spilled(last), has_register_edges=True)


def _textbook_start(viewpoint: Viewpoint, function: Function) -> GraphState | None:
    """Return the graph with precoloured nodes that an allocator builds of this code, at this step or a later one."""
    for step in viewpoint.steps[viewpoint.index :] if function.is_exercise else ():
        for number, record in enumerate(step.decisions.rounds, 1):
            if isinstance(record, GraphRound) and record.precoloured and record.function.blocks == function.blocks:
                return record.state(number, 0)
    return None


def _spilled(state: AllocatorState | None) -> Collection[str]:
    return frozenset(state.spilled if state else ())


@per_function
def _start(step: Step, number: int) -> GraphState:
    state = step.decisions.state(step.decisions.starts[number - 1])
    assert isinstance(state, GraphState)
    return state


def _with_fixed(values: Sequence[str], copies: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*values, *(other for _, other in copies if other[0] == "$"))))
