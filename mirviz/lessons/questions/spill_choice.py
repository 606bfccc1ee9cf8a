"""Ask which node graph colouring pushes as a potential spill, when none is of low degree."""

from math import inf, isclose

from mirviz.errors import MirvizError
from mirviz.lessons.questions.question import (
    GRAPH_PANEL,
    Assessment,
    Question,
    UnreadableAnswer,
    names_text,
    value_named,
)
from mirviz.regalloc.color.state import GraphState
from mirviz.timeline.decisions import DecisionKind
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import cost_text


class SpillQuestion(Question):
    """The choice is the first from the page's step and decision on. Any node that ties with it is right too."""

    prompt = "No node is safe to push. Which value has the least spill cost for its degree?"
    form = "One name"
    panels = (GRAPH_PANEL,)

    def __init__(self, words: str, viewpoint: Viewpoint) -> None:
        if words:
            raise MirvizError("spill takes no more words; to ask about a later choice, set the step and decision")
        choices = (
            (index, number)
            for index in range(viewpoint.index, len(viewpoint.steps))
            for number, decision in enumerate(viewpoint.steps[index].decisions)
            if decision.kind is DecisionKind.POTENTIAL_SPILL
            and (index, number) >= (viewpoint.index, viewpoint.decision or 0)
        )
        if not (found := next(choices, None)):
            raise MirvizError("color chooses no spill from here on; run it with fewer registers")
        index, number = found
        self.solved = viewpoint.at(index).with_state(decision=number)
        self.asked = self.solved.with_state(decision=number - 1)
        state = self.asked.step.decisions.state(number - 1)
        assert isinstance(state, GraphState)
        self._state = state
        self._figures = {node: _cost_and_degree(node, state) for node in state.nodes if state.in_graph(node)}
        least = self._ratio(self.solved.step.decisions[number].values[0])
        self._best = {node for node in self._figures if isclose(self._ratio(node), least)}
        self.solution = names_text(self._best, "or")

    @property
    def identity(self) -> tuple[object, ...]:
        return super().identity, tuple(self._figures.items()), tuple(self._state.allowed.items())

    def _judge(self, answer: str) -> Assessment:
        state, words = self._state, answer.replace(",", " ").split()
        nodes = {state.node_of(value_named(word, state.costs)) for word in words}
        if len(nodes) != 1:
            raise UnreadableAnswer("Name one value.")
        node = nodes.pop()
        if node not in self._figures:
            return Assessment(0, f"{node} has already left the graph.")
        cost, degree = self._figures[node]
        working = f"{node} costs {cost_text(cost)} and has degree {degree}, which gives {cost_text(self._ratio(node))}"
        if cost == inf:
            working = f"Spilling {node} would free no register"
        if node in self._best:
            return Assessment(1, f"{working}.")
        return Assessment(0, f"{working}. Another value does better.")

    def _ratio(self, node: str) -> float:
        cost, degree = self._figures[node]
        return cost / max(degree, 1)


def _cost_and_degree(node: str, state: GraphState) -> tuple[float, int]:
    costs = [state.costs[member] for member in state.members(node) if state.costs[member] != inf]
    return sum(costs) if costs else inf, state.degree(node)
