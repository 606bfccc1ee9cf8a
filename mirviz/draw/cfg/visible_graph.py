"""The boxes and edges of the graph, after regions are folded and blocks out of focus are replaced by stubs.

Nodes are block ids, so that renumbering leaves the shape as it is. A region is the node of its head; stubs have
negative nodes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from weakref import WeakValueDictionary

from mirviz.layout import Graph
from mirviz.mir import Function
from mirviz.mir.analyses import summary
from mirviz.mir.edges import omitted_table_targets
from mirviz.view.markup import Markup

Edge = tuple[int, int]
_MOST_STUBS = 8


@dataclass(frozen=True, eq=False)
class VisibleGraph:
    graph: Graph
    #: The blocks that each region or stub stands for.
    members: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    #: The region of each block that is in one.
    region_of: Mapping[int, int] = field(default_factory=dict)
    #: For each edge to or from a region or stub, the edges between blocks that it stands for.
    originals: Mapping[Edge, list[Edge]] = field(default_factory=dict)


_by_graph: WeakValueDictionary[Graph, VisibleGraph] = WeakValueDictionary()


def visible_graph(function: Function, markup: Markup) -> VisibleGraph:
    """Return the graph to show. Steps of one shape get the same object, so compare graphs by identity."""
    whole = _whole_graph(function)
    return _reduced(whole, markup.regions, markup.only) if markup.regions or markup.only else whole


@summary
def _whole_graph(function: Function) -> VisibleGraph:
    blocks = function.by_number
    edges = (
        (block.id, blocks[number].id)
        for block in function.blocks
        for number in (*block.successors, *omitted_table_targets(function, block))
        if number in blocks
    )
    graph = Graph(tuple(function.by_id), tuple(dict.fromkeys(edges)))
    return _by_graph.setdefault(graph, VisibleGraph(graph))


@lru_cache(maxsize=128)
def _reduced(visible: VisibleGraph, regions: tuple[tuple[int, ...], ...], only: frozenset[int]) -> VisibleGraph:
    whole = visible.graph
    shown = only.intersection(whole.nodes) or frozenset(whole.nodes)
    members: dict[int, tuple[int, ...]] = {}
    region_of: dict[int, int] = {}
    for region in sorted(regions, key=len, reverse=True):
        if inside := tuple(block for block in region if block in shown and block not in region_of):
            members[inside[0]] = inside
            region_of |= dict.fromkeys(inside, inside[0])

    entering = _stubs([a for a, b in whole.edges if a not in shown and b in shown], 1, members)
    leaving = _stubs([b for a, b in whole.edges if a in shown and b not in shown], 2, members)
    originals: dict[Edge, list[Edge]] = {}
    for a, b in whole.edges:
        if (a in shown or b in shown) and (a not in region_of or region_of[a] != region_of.get(b)):
            edge = (
                region_of.get(a, a) if a in shown else entering[a],
                region_of.get(b, b) if b in shown else leaving[b],
            )
            originals.setdefault(edge, []).append((a, b))
    own = (region_of.get(block, block) for block in whole.nodes if block in shown)
    nodes = tuple(dict.fromkeys((*entering.values(), *own, *leaving.values())))
    return VisibleGraph(Graph(nodes, tuple(originals)), members, region_of, originals)


def _stubs(outside: list[int], side: int, members: dict[int, tuple[int, ...]]) -> dict[int, int]:
    """Add a stub for each block, or one for all if they are many, and return each block's stub."""
    blocks = list(dict.fromkeys(outside))
    groups = [(block,) for block in blocks] if len(blocks) <= _MOST_STUBS else [tuple(blocks)]
    members |= {-2 * group[0] - side: group for group in groups}
    return {block: -2 * group[0] - side for group in groups for block in group}
