"""Make a scene's code shorter: fold the lines that did not change and have no mark, or merge before and after."""

from collections.abc import Set
from dataclasses import replace
from itertools import groupby

from mirviz.draw.marks import Marks
from mirviz.draw.overlays import marks_for
from mirviz.draw.overlays.changes import LEFT_ALONE, OLD_LINES
from mirviz.draw.syntax import HIDDEN_OPCODES
from mirviz.export.scene import Scene
from mirviz.mir import Block
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import listed

#: How much a mark matters, most first: what the user or a decision points at, what changed, and other remarks.
POINTED_AT, CHANGED, REMARKED = range(3)
#: Of a function with more blocks, the unchanged ones are left out as well.
_MOST_BLOCKS = 12


def marked_subjects(viewpoint: Viewpoint, marks: Marks) -> dict[int, int]:
    """Return the ids of the marked lines and blocks, each with how much its mark matters."""
    layout = marks.layout
    signed = (subject for subject, (sign, _) in marks.signs.items() if sign != LEFT_ALONE.mark)
    outlined = (subject for subject, lit in marks.operands.items() if any(outline for _, outline in lit.values()))
    noted = (subject for subject, lines in (*layout.notes.items(), *layout.footers.items()) if lines)
    ghosts = (identity for lines in layout.ghosts.values() for identity, _ in lines)
    ends = (end for arrow in marks.arrows for end in arrow[:2])
    return {
        **dict.fromkeys((*(source for source, _ in marks.edges), *dict(viewpoint.markup.labels)), REMARKED),
        **dict.fromkeys((line for event in marks.events for line in event.related), REMARKED),
        **dict.fromkeys((*marks.signs, *layout.earlier, *layout.ghosts), REMARKED),
        **dict.fromkeys((*signed, *marks.tints, *ghosts), CHANGED),
        **dict.fromkeys((*outlined, *noted, *ends, *marks.outlines), POINTED_AT),
    }


def folded(scene: Scene, context: int) -> Scene:
    """Return the scene with only the lines within `context` of a change or a mark. Both halves fold alike."""
    sides = [pane.viewpoint for pane in scene.panes if pane.view == "cfg"]
    # A moved line is a change too, whether or not changes are marked.
    marked = (*sides[:-1], *(replace(side, overlays=side.overlays | {"changes"}) for side in sides[-1:]))
    kept = {subject for side in marked for subject in marked_subjects(side, marks_for(side))}
    if len(sides) == 2:
        before, after = ({site.id: site.instruction for site in side.function.sites()} for side in sides)
        kept |= {identity for identity in before.keys() | after.keys() if before.get(identity) != after.get(identity)}
    blocks = [block for side in sides for block in side.function.blocks if _is_shown(block, side)]
    changed = frozenset(block.id for block in blocks if block.id in kept or not kept.isdisjoint(block.ids))
    if not changed:
        return scene
    lines = [_visible_lines(block, kept, sides[-1].exact) for block in blocks]
    near = {
        other
        for ids in lines
        for at, line in enumerate(ids)
        if line in kept
        for other in ids[max(at - context, 0) : at + context + 1]
    }
    # The mark that stands for folded lines takes a line itself.
    runs = (list(run) for ids in lines for is_near, run in groupby(ids, near.__contains__) if not is_near)
    hidden = frozenset(line for run in runs if len(run) > 1 for line in run)
    is_large = len({block.id for block in blocks}) > _MOST_BLOCKS

    def fold(side: Viewpoint) -> Viewpoint:
        markup = side.markup
        only = changed if is_large else markup.only
        return replace(side, markup=replace(markup, hidden=markup.hidden | hidden, only=only))

    panes = (pane._replace(viewpoint=fold(pane.viewpoint)) if pane.view == "cfg" else pane for pane in scene.panes)
    return replace(scene, panes=tuple(panes))


def can_merge(scene: Scene) -> bool:
    """Return whether the scene has code before and after. Inside an allocator, no changes are marked."""
    halves = [pane.viewpoint for pane in scene.panes if pane.view == "cfg"]
    return len(halves) == 2 and halves[1].decision is None


def merged(scene: Scene) -> Scene:
    """Return the scene with the code's two halves as one picture, in which each old line is struck out."""
    halves = [pane for pane in scene.panes if pane.view == "cfg"]
    if not can_merge(scene):
        return scene
    before, after = (pane.viewpoint for pane in halves)
    annotations = tuple(dict.fromkeys((*before.markup.annotations, *after.markup.annotations)))
    both = replace(
        after, overlays=after.overlays | {"changes", OLD_LINES}, markup=replace(after.markup, annotations=annotations)
    )
    panes = (pane._replace(viewpoint=both) if pane is halves[1] else pane for pane in scene.panes)
    gone = [b.name for b in before.function.blocks if b.id not in after.function.by_id and _is_shown(b, before)]
    cautions = (*scene.cautions, *[f"Blocks that are gone, by their old names: {listed(gone, 8)}."] * bool(gone))
    return replace(scene, panes=tuple(pane for pane in panes if pane is not halves[0]), cautions=cautions)


def _is_shown(block: Block, viewpoint: Viewpoint) -> bool:
    return not viewpoint.markup.only or block.id in viewpoint.markup.only


def _visible_lines(block: Block, kept: Set[int], exact: bool) -> list[int]:
    pairs = zip(block.ids, block.instructions, strict=True)
    return [identity for identity, line in pairs if exact or line.opcode not in HIDDEN_OPCODES or identity in kept]
