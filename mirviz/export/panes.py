"""The panes of a scene: each is one view of one viewpoint. A note is written in only one of them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from mirviz.draw.annotated import AnnotatedPicture
from mirviz.draw.cfg.card_cache import CardCache
from mirviz.draw.cfg.visible_graph import VisibleGraph, visible_graph
from mirviz.draw.overlays import marks_for
from mirviz.draw.overlays.annotations import anchor_of
from mirviz.draw.picture import Picture
from mirviz.draw.views import picture_of, view_title
from mirviz.export.apply_options import notes_named_at
from mirviz.export.figure import Figure
from mirviz.view.markup import Annotation
from mirviz.view.viewpoint import Viewpoint

#: The overlays that tell what a step did, which is beside the point in the picture of what another step began with.
_OF_THE_STEP = frozenset({"changes", "reasons"})


class Pane(NamedTuple):
    viewpoint: Viewpoint
    view: str
    #: Shown only where a scene has several panes.
    heading: str
    is_before: bool = False


def panes_of(viewpoint: Viewpoint, views: Sequence[str]) -> tuple[Pane, ...]:
    """Return a pane for each view. A note is written in the code, or else in the first view that has its subject."""
    panes, notes = [], {each for each in viewpoint.markup.annotations if each.kind == "note"}
    for view in views:
        own = notes if view == "cfg" or "cfg" not in views else set()
        if own and view != views[-1] and isinstance(picture := picture_of(view, viewpoint), AnnotatedPicture):
            own = own.intersection(picture.shown)
        panes.append(Pane(_with_notes(viewpoint, own), view, view_title(view, viewpoint)))
        notes = notes - own
    return tuple(panes)


def panes_around(figure: Figure, viewpoint: Viewpoint, before: int, headings: tuple[str, str]) -> tuple[Pane, ...]:
    """Return each view at the step `before`, and then at the viewpoint's own step.

    A note goes to the before half if its place was named at that step, or if its subject is gone afterwards.
    """
    earlier = replace(viewpoint.at(before), overlays=viewpoint.overlays - _OF_THE_STEP)
    later = replace(viewpoint, changes_since=before)
    notes = [annotation for annotation in viewpoint.markup.annotations if annotation.kind == "note"]
    early = notes_named_at(figure, viewpoint, before).union(note for note in notes if _is_gone(note, later))
    halves = (
        panes_of(_with_notes(earlier, early), figure.views),
        panes_of(_with_notes(later, set(notes) - early), figure.views),
    )
    return tuple(
        pane._replace(heading=f"{pane.heading} {heading}" if figure.views[1:] else heading, is_before=pane is pair[0])
        for pair in zip(*halves, strict=True)
        for pane, heading in zip(pair, headings, strict=True)
    )


def draw_panes(
    rows: Sequence[Sequence[Pane]], max_width: float = inf, wrap: int | None = None, max_height: float = inf
) -> list[list[Picture]]:
    """Draw the panes of some scenes. Where the edges are the same, each block has the same room, and so holds still."""
    code = {p: visible_graph(p.viewpoint.function, p.viewpoint.markup) for row in rows for p in row if p.view == "cfg"}
    alike: dict[VisibleGraph, list[Viewpoint]] = {}
    for pane, graph in code.items():
        alike.setdefault(graph, []).append(replace(pane.viewpoint, wrap=pane.viewpoint.wrap or wrap))
    largest = {graph: _largest_boxes(sides) if sides[1:] else {} for graph, sides in alike.items()}

    def draw(pane: Pane) -> Picture:
        own = pane.viewpoint.wrap or (wrap if pane.view == "cfg" else None)
        sizes = largest[code[pane]] if pane in code else {}
        return picture_of(
            pane.view,
            replace(
                pane.viewpoint, wrap=own, is_figure=True, max_width=max_width, max_height=max_height, least_sizes=sizes
            ),
        )

    return [[draw(pane) for pane in row] for row in rows]


def _is_gone(note: Annotation, viewpoint: Viewpoint) -> bool:
    anchor, function = anchor_of(note.subject, viewpoint), viewpoint.function
    return anchor is None or not (anchor in function.by_id or function.find(anchor))


def _with_notes(viewpoint: Viewpoint, notes: Collection[Annotation]) -> Viewpoint:
    """Drop all other notes. Highlights and arrows stay, since they lead the eye from one pane to the next."""
    kept = tuple(each for each in viewpoint.markup.annotations if each.kind != "note" or each in notes)
    is_same = kept == viewpoint.markup.annotations
    return viewpoint if is_same else replace(viewpoint, markup=replace(viewpoint.markup, annotations=kept))


def _largest_boxes(viewpoints: Iterable[Viewpoint]) -> dict[int, tuple[float, float]]:
    sizes: dict[int, tuple[float, float]] = {}
    card_cache = None
    for viewpoint in viewpoints:
        card_cache = CardCache(
            viewpoint, visible_graph(viewpoint.function, viewpoint.markup), marks_for(viewpoint).layout, card_cache
        )
        for node, card in card_cache.cards.items():
            width, height = sizes.get(node, (0, 0))
            sizes[node] = (max(width, card.width), max(height, card.height))
    return sizes
