"""Inside an allocator: the values that a decision is about, the registers so far, and the sweep line of linear-scan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mirviz.draw.marks import Gutter, Marks, RowPlace
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import LINE, Box, Shape, centred
from mirviz.mir import Block, Function, Site
from mirviz.mir.analyses import per_function
from mirviz.regalloc.linear_scan.state import ScanState
from mirviz.view.chosen_decision import ChosenDecision, chosen_decision, mentions
from mirviz.view.viewpoint import Viewpoint

_CHIP = 44.0


def mark_decision(viewpoint: Viewpoint, marks: Marks) -> None:
    if (now := chosen_decision(viewpoint)) is None:
        return
    state, function = now.state, now.state.function
    places = mentions(function)
    marks.added.gutters.append(Gutter(_width, _Chips(now)))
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
    marks.explain(LegendKey("this decision is about it", "ink", "box", "▸"))
    marks.explain(LegendKey("the result's register so far", "series-0", mark="$r"))
    if state.spilled:
        marks.explain(LegendKey("to be spilled", "spill"))
    if swept := _swept(now):
        marks.tints[swept.id], marks.signs[swept.id] = "live", ("→", "live")
        marks.explain(LegendKey("the sweep line", "live", mark="→"))
    if state.round > 1:
        given = viewpoint.steps[max(viewpoint.index - 1, 0)].function
        for identity in _new_lines(function, given):
            marks.tints.setdefault(identity, "added")
            marks.signs.setdefault(identity, ("+", "added"))
        marks.explain(LegendKey("spill code of earlier rounds", "added", mark="+"))


def place_of_decision(viewpoint: Viewpoint) -> Site | None:
    """Where to look in the code: at the sweep line, or else where the subject is first named."""
    if (now := chosen_decision(viewpoint)) is None:
        return None
    places = mentions(now.state.function)
    return _swept(now) or next((site for value in now.decision.values for site, _ in places.get(value, ())), None)


@per_function
def _new_lines(function: Function, given: Function) -> list[int]:
    return [identity for block in function.blocks for identity in block.ids if identity >= given.next_id]


def _swept(now: ChosenDecision) -> Site | None:
    state = now.state
    if not isinstance(state, ScanState) or not (state.registers or state.spilled):
        return None
    at = state.at(state.position)
    return state.function.site(at) if state.function.by_number[at.block].ids else None


def _width(block: Block) -> float:
    return _CHIP + 4


@dataclass(frozen=True)
class _Chips:
    """Beside each def, its register so far. All are equal, so that a new decision does not lay the code out again."""

    now: ChosenDecision = field(compare=False)

    def __call__(self, block: Block, x: float, top: float, bottom: float, rows: Sequence[RowPlace]) -> Iterator[Shape]:
        state = self.now.state
        for position, y, _ in rows:
            value = next((result.name for result in block.instructions[position].defs if result.is_virtual), "")
            if register := state.registers.get(value):
                text, colour = register, self.now.colours[register]
            elif value in state.spilled:
                text, colour = "spill", "spill"
            else:
                continue
            yield Box(x - 2, y + 1.5, _CHIP, LINE - 3, f"{colour}/35", radius=3)
            yield centred(x - 2 + _CHIP / 2, y + LINE / 2, text, size=10.5)
