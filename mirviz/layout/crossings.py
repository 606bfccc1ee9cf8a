"""Order each rank for few crossings, with the second phase of `dot`.

A rank with a single node cuts the graph into sections that can be ordered separately, so the cost follows the largest
section and not the whole. `dot` starts from the initial order, and sifting straightens its result. A section that is
too large for `dot` is only sifted, and one that is too large for that keeps its initial order.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise

from mirviz.layout.graphviz import node_attribute
from mirviz.layout.layers import Layers
from mirviz.layout.sifting import Section

#: The cost of a section is the number of pairs that could cross. These limits are for all sections together.
_SIFTING_BUDGET, _DOT_BUDGET, _TWO_STARTS_BUDGET = 1_500_000, 700_000, 10_000
#: `dot` recurses along paths, and gets a segment as one node in each rank. These limits are for one section.
_MOST_DOT_RANKS, _MOST_DOT_NODES = 2_500, 12_000
#: `dot`'s order replaces that of the step before only with this share of the crossings, which is rare in a large graph.
_WORTH_MOVING, _REORDERING_BUDGET = 0.6, 150_000


def reduce_crossings(layers: Layers, initial: list[int], old_ranks: Mapping[int, int]) -> list[int]:
    """Return a better order. Nodes that share a rank, and shared one in `old_ranks`, stay in their initial order."""
    keys, spent = list(initial), 0
    for cost, ranks in sorted(_sections(layers), key=lambda section: section[0]):
        if (spent := spent + cost) > _SIFTING_BUDGET:
            break
        section = Section(layers, ranks, rounds=min(_SIFTING_BUDGET // cost, 4))
        start = sorted(section.vertices, key=keys.__getitem__)
        rows = defaultdict(list)
        for vertex in filter(old_ranks.__contains__, start):
            rows[old_ranks[vertex], layers.top[vertex]].append(vertex)
        fixed = list(rows.values())
        crossings, order = section.sift(start, fixed)
        wanted = crossings and spent <= _REORDERING_BUDGET if fixed else spent <= _DOT_BUDGET
        dot_nodes = len(start) + sum(map(len, section.passing.values()))
        if wanted and len(ranks) <= _MOST_DOT_RANKS and dot_nodes <= _MOST_DOT_NODES:
            starts = [order, start] if crossings and spent <= _TWO_STARTS_BUDGET else [order]
            found = (section.sift(_dot_order(section, each), fixed) for each in starts)
            dot_crossings, dot_order = min(found, key=lambda result: result[0])
            if dot_crossings <= crossings * (_WORTH_MOVING if fixed else 1):
                order = dot_order
        for key, vertex in enumerate(order):
            keys[vertex] = key
    return keys


def _sections(layers: Layers) -> Iterator[tuple[int, range]]:
    """Yield the cost and the ranks of each section."""
    widths = list(accumulate(len(new) - len(old) for new, old in zip(layers.starting, layers.ending, strict=True)))
    cuts = [-1, *(rank for rank in range(layers.ranks) if widths[rank] == 1), layers.ranks]
    for above, below in pairwise(cuts):
        if ranks := range(above + 1, below):
            sizes = ((len(layers.links[channel]), widths[channel]) for channel in range(above + 1, below + 1))
            yield sum((links + 1) * (links + width) for links, width in sizes), ranks


def _dot_order(section: Section, start: list[int]) -> list[int]:
    import networkx

    layers, key = section.layers, {vertex: key for key, vertex in enumerate(start)}
    rows: dict[int, list[int]] = {rank: [] for rank in section.channels[:-1]}
    for vertex in start:
        for rank in range(layers.top[vertex], layers.bottom[vertex] + 1):
            rows[rank].append(vertex)
    found = node_attribute("dot", _statements(section, key), "order")
    left_of: networkx.DiGraph[int] = networkx.DiGraph()
    row: list[int] = []
    for rank, vertices in rows.items():
        # dot lets two segments cross half way. They are drawn straight, so each keeps the side that it started on.
        continuing = iter([vertex for vertex in row if layers.bottom[vertex] >= rank])
        vertices.sort(key=lambda vertex: int(found[f"v{vertex}_{rank}"]))
        row = [vertex if layers.top[vertex] == rank else next(continuing) for vertex in vertices]
        networkx.add_path(left_of, row)
    return list(networkx.lexicographical_topological_sort(left_of, key.get))


def _statements(section: Section, key: Mapping[int, int]) -> Iterator[str]:
    """Describe a section to `dot`, with a segment as one node in each of its ranks."""
    layers, edges = section.layers, []
    rows: dict[int, dict[str, float]] = defaultdict(dict)

    def node(vertex: int, rank: int) -> str:
        rows[rank][name := f"v{vertex}_{rank}"] = key.get(vertex, 0)
        return name

    for vertex in key:
        node(vertex, layers.top[vertex])
    for channel in section.channels:
        edges += [f"{node(each, channel - 1)} -> {node(each, channel)}" for each in section.passing[channel]]
        for link in layers.links[channel]:
            ends = node(link.first, channel - link.first_above), node(link.second, channel - link.second_above)
            if not link.turns:
                edges.append(" -> ".join(ends))
                continue
            # A turn becomes a node on the channel's other side, so that whatever lies between its ends crosses it.
            turn = f"turn{link.bundle}_{channel}"
            rows[channel - 1 + link.first_above][turn] = key[max(link.first, link.second)]
            edges += [f"{end} -> {turn}" if link.first_above else f"{turn} -> {end}" for end in ends]
    # dot starts from a breadth-first order. Edges from a chain of guide nodes, which cross for free, dictate it.
    guides = {rank: f"guide{index}" for index, rank in enumerate(range(min(rows), max(rows) + 2))}
    yield "phase=2"
    yield from map(" -> ".join, pairwise(guides.values()))
    for rank, row in rows.items():
        yield f"{guides[rank]} -> {', '.join(sorted(row, key=row.__getitem__))} [constraint=false]"
    yield f"guide0 -> {', '.join(rows[min(rows)])}"
    yield from edges
