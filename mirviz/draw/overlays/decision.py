"""Mark an allocator's decision: its values, the registers assigned so far, and linear scan's sweep line."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mirviz.draw.marks import Gutter, Marks, RowPlace
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import LINE, Box, Shape, centred
from mirviz.mir import Block, Function, Site
from mirviz.mir.analyses import per_function
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.regalloc.greedy.record import GreedyRound, QueueState
from mirviz.regalloc.linear_scan.state import ScanState
from mirviz.timeline.decisions import AllocatorState
from mirviz.view.chosen_decision import ChosenDecision, chosen_decision, mentions
from mirviz.view.greedy_reasons import operands_in_input
from mirviz.view.viewpoint import Viewpoint

_LABEL_WIDTH = 44.0


def mark_decision(viewpoint: Viewpoint, marks: Marks) -> None:
    if (now := chosen_decision(viewpoint)) is None:
        return
    state, function = now.state, now.state.function
    places = _operands(state)
    marks.layout.gutters.append(Gutter(_width, _RegisterLabels(now)))
    lit = {value: now.colours[register] for value, register in state.registers.items()}
    lit |= dict.fromkeys(state.spilled, "spill")
    for value, colour in lit.items():
        for site, index in places.get(value, ()):
            marks.operands[site.id][index] = (colour, False)
    for value in now.decision.values:
        for site, index in places.get(value, ()):
            marks.operands[site.id][index] = (lit.get(value, "ink"), True)
            marks.signs[site.id] = ("▸", "ink")
            marks.flags[function.by_number[site.at.block].id] = "ink"
    for site, index in places.get(viewpoint.selection.value or "", ()):
        marks.operands[site.id][index] = ("chosen", site.instruction.operands[index].is_def)
    marks.add_key(LegendKey("this decision is about it", "ink", "box", "▸"))
    marks.add_key(LegendKey("the result's register so far", "series-0", mark=shown_sentence("$r", viewpoint.function)))
    if state.spilled:
        marks.add_key(LegendKey("spilled" if isinstance(state, QueueState) else "to be spilled", "spill"))
    if swept := _sweep_site(now):
        marks.tints[swept.id], marks.signs[swept.id] = "live", ("→", "live")
        marks.add_key(LegendKey("the sweep line", "live", mark="→"))
    if state.round > 1:
        given = viewpoint.steps[max(viewpoint.index - 1, 0)].function
        for identity in _new_lines(function, given):
            marks.tints.setdefault(identity, "added")
            marks.signs.setdefault(identity, ("+", "added"))
        marks.add_key(LegendKey("spill code of earlier rounds", "added", mark="+"))


def place_of_decision(viewpoint: Viewpoint) -> Site | None:
    """Return the instruction to scroll to: the one at the sweep line, or the first that names the value."""
    if (now := chosen_decision(viewpoint)) is None:
        return None
    places = _operands(now.state)
    return _sweep_site(now) or next((site for value in now.decision.values for site, _ in places.get(value, ())), None)


def _operands(state: AllocatorState) -> Mapping[str, list[tuple[Site, int]]]:
    return operands_in_input(state.record) if isinstance(state, QueueState) else mentions(state.function)


@per_function
def _pieces_defined(record: GreedyRound) -> Mapping[int, list[str]]:
    """Return, for the id of each instruction, the values that greedy made and that it defines."""
    found = defaultdict(list)
    for value in record.parents:
        for site, index in operands_in_input(record)[value]:
            if site.instruction.operands[index].is_def:
                found[site.id].append(value)
    return dict(found)


@per_function
def _new_lines(function: Function, given: Function) -> list[int]:
    """Return the ids of the spill code: new lines, and the copies that became a store, a load or a constant."""
    pairs = ((site, given.find(site.id)) for site in function.sites())
    return [site.id for site, old in pairs if not old or old.instruction.opcode != site.instruction.opcode]


def _sweep_site(now: ChosenDecision) -> Site | None:
    state = now.state
    if not isinstance(state, ScanState) or not (state.registers or state.spilled):
        return None
    at = state.at(state.position)
    return state.function.site(at) if state.function.by_number[at.block].ids else None


def _width(block: Block) -> float:
    return _LABEL_WIDTH + 4


@dataclass(frozen=True)
class _RegisterLabels:
    """A gutter with each def's register so far. All instances are equal, so a new decision keeps the layout."""

    now: ChosenDecision = field(compare=False)

    def __call__(self, block: Block, x: float, top: float, bottom: float, rows: Sequence[RowPlace]) -> Iterator[Shape]:
        state = self.now.state
        for position, y, _ in rows:
            value = next((result.name for result in block.instructions[position].defs if result.is_virtual), "")
            if isinstance(state, QueueState):
                pieces = _pieces_defined(state.record).get(block.ids[position], ())
                value = next((each for each in pieces if each in state.registers or each in state.spilled), value)
            if register := state.registers.get(value):
                text, colour = shown_sentence(register, state.function), self.now.colours[register]
            elif value in state.spilled:
                text, colour = "spill", "spill"
            else:
                continue
            yield Box(x - 2, y + 1.5, _LABEL_WIDTH, LINE - 3, f"{colour}/35", radius=3)
            yield centred(x - 2 + _LABEL_WIDTH / 2, y + LINE / 2, text, size=10.5)
