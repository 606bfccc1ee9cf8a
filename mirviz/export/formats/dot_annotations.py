"""Put the user's notes, highlights and arrows into a view's DOT graph.

A note is a framed line under its subject, a highlight is a tint, and an arrow is an edge that moves no node.
"""

import textwrap
from dataclasses import replace
from typing import NamedTuple

from mirviz.draw.annotated import stand_ins
from mirviz.draw.overlays.annotations import anchor_of
from mirviz.draw.picture import LegendKey
from mirviz.export.formats.dot_graphs import DotEdge, DotGraph, DotNode
from mirviz.view.markup import Annotation, Subject
from mirviz.view.viewpoint import Viewpoint

_ARROW = LegendKey("", "note", "user-arrow")
_NOTE_COLUMNS = 40


class _Place(NamedTuple):
    node: str
    #: None for the whole node.
    line: int | None


def annotated_graph(graph: DotGraph, viewpoint: Viewpoint, is_code: bool) -> tuple[DotGraph, set[Annotation]]:
    """Return the graph with the annotations, and those that it shows. Code has all but its arrows already."""
    shown, lit, arrows = set(), set[_Place](), []
    notes: dict[_Place, list[str]] = {}
    for each in viewpoint.markup.annotations:
        places, ends = (_places(graph, end, viewpoint, is_code) if end else [] for end in (each.subject, each.to))
        if not places or (each.to and not ends):
            continue
        shown.add(each)
        if ends:
            (source, start), (target, end) = places[-1], ends[-1]
            arrows.append(DotEdge(source, target, _ARROW, lines=(start, end), is_constraint=False))
        if not is_code:
            lit.update(places if each.kind == "highlight" else ())
            lines = (line for paragraph in each.text.splitlines() for line in textwrap.wrap(paragraph, _NOTE_COLUMNS))
            notes.setdefault(places[-1], []).extend(lines)

    def marked(node: DotNode) -> DotNode:
        whole, lines = _Place(node.name, None), []
        for number, line in enumerate(node.lines):
            own = _Place(node.name, number)
            is_lit = own in lit or (whole in lit and not number)
            lines.append(line._replace(tint="found" if is_lit else line.tint, note=notes.get(own, ())))
        lines[-1] = lines[-1]._replace(note=(*lines[-1].note, *notes.get(whole, ())))
        return node._replace(lines=lines, colour="note" if whole in lit else node.colour)

    return replace(graph, nodes=list(map(marked, graph.nodes)), edges=[*graph.edges, *arrows]), shown


def _places(graph: DotGraph, subject: Subject, viewpoint: Viewpoint, is_code: bool) -> list[_Place]:
    groups = [[anchor_of(subject, viewpoint)]] if is_code else stand_ins(subject, viewpoint)
    for group in map(set, groups):
        places = [_Place(node.name, None) for node in graph.nodes if group.intersection(node.subjects)]
        lines = ((node, number, line) for node in graph.nodes for number, line in enumerate(node.lines))
        places += (_Place(node.name, number) for node, number, line in lines if group.intersection(line.subjects))
        if places:
            return places
    return []
