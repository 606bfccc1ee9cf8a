"""Ask Graphviz for a left-to-right order with few crossings.

`dot` gets the rows ready made, with a lane as one node in each row, and stops after its second phase. It spends nearly
all its time on coordinates and splines, which depend on the sizes of the boxes and are not wanted here.
"""

from itertools import pairwise

from mirviz.layout.ranks import topological
from mirviz.layout.sections import Section


def dot_order(section: Section, keys: list[float]) -> list[int]:
    """The section's items from left to right. `dot` hears of them in the order of `keys`, and starts from that."""
    import pygraphviz

    layers = section.layers
    items = sorted(section.items, key=keys.__getitem__)
    rows: dict[int, list[int]] = {rank: [] for rank in section.channels[:-1]}
    for item in items:
        for rank in range(layers.top[item], layers.bottom[item] + 1):
            rows[rank].append(item)
    graph = pygraphviz.AGraph(string=_source(section, rows, keys))
    graph.layout("dot")
    found = {str(node): int(node.attr["order"]) for node in graph}
    graph.close()

    # dot lets two lanes cross half way. Lanes are straight, so each keeps the side that it started on.
    number = {item: place for place, item in enumerate(items)}
    rights: list[list[int]] = [[] for _ in items]
    before: list[int] = []
    for rank, row in rows.items():
        row.sort(key=lambda item: found[f"n{item}_{rank}"])
        going_on = iter([item for item in before if layers.bottom[item] >= rank])
        before = [item if layers.top[item] == rank else next(going_on) for item in row]
        for left, right in pairwise(before):
            rights[number[left]].append(number[right])
    return [items[place] for place in topological(rights)]


def _source(section: Section, rows: dict[int, list[int]], keys: list[float]) -> str:
    lines = ['digraph { phase=2; node [shape=point, label=""];']
    for channel in section.channels:
        links = section.layers.links[channel]
        joined = [(lane, lane) for lane in section.through[channel]]
        joined += [(link.first, link.second) for link in links if not link.turns]
        joined.sort(key=lambda pair: (keys[pair[0]], keys[pair[1]]))
        lines += [f"n{upper}_{channel - 1} -> n{lower}_{channel};" for upper, lower in joined]
        # A turn becomes a node on the channel's other side, so that whatever comes between its ends crosses it.
        for link in links:
            if link.turns:
                rank = channel - link.first_above
                ends, turn = f"n{link.first}_{rank}, n{link.second}_{rank}", f"t{link.bundle}_{channel}"
                lines.append(f"{ends} -> {turn};" if link.first_above else f"{turn} -> {ends};")
    # Edges alone fix the ranks. Subgraphs would make Graphviz take longer to free the layout than to find it.
    lines += [f"n{item}_{rank};" for rank, row in rows.items() for item in row]
    return "\n".join([*lines, "}"])
