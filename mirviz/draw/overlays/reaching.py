"""Reaching definitions on the CFG: arrows from the defs to the chosen use, or from the chosen def to its uses.

With an instruction pinned, it also shows whether that one could move to the cursor, and what stands in its way.
"""

from dataclasses import dataclass

from mirviz.analysis.motion import can_move
from mirviz.analysis.reached_uses import uses_of
from mirviz.analysis.reaching_defs import Paths, reaching
from mirviz.analysis.register_queries import Answer
from mirviz.draw.marks import Arrow, Marks
from mirviz.draw.picture import LegendKey
from mirviz.mir import At, Function, Site
from mirviz.semantics.accesses import Access
from mirviz.semantics.reserved import reserved
from mirviz.view.chosen_value import chosen_operands
from mirviz.view.viewpoint import Viewpoint

_ARROW = LegendKey("def reaches use", "reach", "arrow")
_FROM_ENTRY = LegendKey("reaches it from the function's entry", "reach", "dashed-arrow")
_PATH = LegendKey("on a path between them", "reach", "box")
_DEF = LegendKey("reaching def", "reach", mark="●")
_USE = LegendKey("use that it reaches", "reach", mark="▸")
_PIN = LegendKey("pinned, to be moved", "moved", "box", "↕")
_OBSTACLE = LegendKey("blocks the move", "problem", mark="✕")


@dataclass(frozen=True)
class ChosenAccesses:
    """The reads and writes that the selection asks about: one operand's, or else all the instruction's."""

    site: Site
    reads: tuple[Access, ...]
    writes: tuple[Access, ...]


def chosen_accesses(viewpoint: Viewpoint) -> ChosenAccesses | None:
    site, selection, function = viewpoint.site, viewpoint.selection, viewpoint.function
    if site is None:
        return None
    reads, writes, _ = reaching(function).accesses[site.at.block][site.at.position]
    if selection.operand is not None:
        indexes = {selection.operand}
        if selection.step != viewpoint.index:
            indexes = {index for other, index in chosen_operands(viewpoint) if other.id == site.id}
        if indexes:
            return ChosenAccesses(site, *(tuple(a for a in side if a.operand in indexes) for side in (reads, writes)))

    def informative(accesses: tuple[Access, ...]) -> tuple[Access, ...]:
        """Keep each name once, or once for each arm of a PHI, and drop reserved registers."""
        named = {(access.name, access.edge, access.parts): access for access in accesses if access.name}.values()
        return tuple(access for access in named if access.name not in reserved(function))

    if informative(reads) or informative(writes):
        return ChosenAccesses(site, informative(reads), informative(writes))
    return ChosenAccesses(site, reads, tuple(write for write in writes if write.name))


def pinned_site(viewpoint: Viewpoint) -> Site | None:
    identity = viewpoint.state.pinned
    return None if identity is None else viewpoint.function.find(identity)


def proposed_move(viewpoint: Viewpoint) -> tuple[At, Answer] | None:
    """Return where the pinned instruction would move, given the selection, and whether it can."""
    pinned, site, block, function = pinned_site(viewpoint), viewpoint.site, viewpoint.block, viewpoint.function
    if not pinned or not block or (site and site.id == pinned.id):
        return None
    branches = (each.at for each in block.sites() if function.target.opcode(each.instruction.opcode).terminator)
    to = site.at if site else next(branches, At(block.number, len(block.ids)))
    return to, can_move(function, pinned.at, to)


def mark_reaching(viewpoint: Viewpoint, marks: Marks) -> None:
    if pinned := pinned_site(viewpoint):
        marks.outlines[pinned.id], marks.signs[pinned.id] = _PIN.colour, (_PIN.mark, _PIN.colour)
        marks.add_key(_PIN)
    if pinned and (move := proposed_move(viewpoint)):
        _mark_move(viewpoint, pinned, move[1], marks)
    elif question := chosen_accesses(viewpoint):
        for read in question.reads:
            _mark_defs(viewpoint.function, question.site, read, marks)
        for write in question.writes:
            _mark_uses(viewpoint.function, question.site, write, marks)
    else:
        marks.add_key(LegendKey("choose a use or a def to see what reaches what", "reach", "arrow"))


def _mark_defs(function: Function, site: Site, read: Access, marks: Marks) -> None:
    facts = reaching(function)
    reach = facts.defs(site.at, read.name, read.operand)
    for at in reach.defs:
        source = function.site(at)
        writes = [w for w in facts.accesses[at.block][at.position].writes if w.place == read.place]
        _mark_end(function, source, [w.operand for w in writes if w.parts & read.parts], _DEF, marks)
        _add_arrow(Arrow(source.id, site.id, "reach"), marks)
    if reach.from_entry:
        _add_arrow(Arrow(function.blocks[0].id, site.id, "reach", dashed=True), marks)
    _mark_paths(function, facts.paths_to(site.at, read.name, read.operand), marks)


def _mark_uses(function: Function, site: Site, write: Access, marks: Marks) -> None:
    uses = uses_of(function, site.at, write.name)
    for read in uses.reads:
        user = function.site(read.at)
        _mark_end(function, user, [read.access.operand], _USE, marks)
        _add_arrow(Arrow(site.id, user.id, "reach"), marks)
    _mark_paths(function, uses.paths, marks)


def _mark_end(function: Function, site: Site, operands: list[int | None], key: LegendKey, marks: Marks) -> None:
    marks.tints[site.id], marks.signs[site.id] = key.colour, (key.mark, key.colour)
    marks.operands[site.id].update({index: (key.colour, key is _DEF) for index in operands if index is not None})
    marks.flags[function.by_number[site.at.block].id] = key.colour
    marks.add_key(key)


def _add_arrow(arrow: Arrow, marks: Marks) -> None:
    if arrow not in marks.arrows[-8:]:
        marks.arrows.append(arrow)
    marks.add_key(_FROM_ENTRY if arrow.dashed else _ARROW)


def _mark_paths(function: Function, paths: Paths, marks: Marks) -> None:
    blocks = function.by_number
    for source, destination in paths.edges:
        marks.edges[blocks[source].id, blocks[destination].id] = _PATH.colour
    for number in paths.blocks if paths.edges else ():
        marks.outlines[blocks[number].id] = _PATH.colour
        marks.flags.setdefault(blocks[number].id, _PATH.colour)
        marks.add_key(_PATH)


def _mark_move(viewpoint: Viewpoint, pinned: Site, answer: Answer, marks: Marks) -> None:
    function, destination = viewpoint.function, viewpoint.site or viewpoint.block
    assert destination
    key = (
        LegendKey("can move here", "moved", "arrow")
        if answer.yes
        else LegendKey("cannot move here", "problem", "dashed-arrow")
    )
    marks.arrows.append(Arrow(pinned.id, destination.id, key.colour, dashed=not answer.yes))
    marks.add_key(key)
    for at in answer.places:
        _mark_end(function, function.site(at), [], _OBSTACLE, marks)
