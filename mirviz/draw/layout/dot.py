"""Ask Graphviz for a left-to-right order with few crossings.

`dot` gets the rows ready made, with a lane as one node in each row, and stops after its second phase. It spends nearly
all its time on coordinates and splines, which depend on the sizes of the boxes and are not wanted here.
"""

from itertools import pairwise

from mirviz.draw.layout.layers import Layers
from mirviz.draw.layout.ranks import topological
from mirviz.draw.layout.seeds import ranked


def dot_order(layers: Layers, keys: list[float]) -> list[float]:
    """A key for each item. `keys` is the order in which `dot` hears of them, which it starts from."""
    import pygraphviz

    rows = layers.by_row(sorted(range(len(keys)), key=keys.__getitem__))
    graph = pygraphviz.AGraph(string=_source(layers, rows, keys))
    graph.layout("dot")
    found = {str(node): int(node.attr["order"]) for node in graph.iternodes()}
    graph.close()

    # dot lets two lanes cross half way. Lanes are straight, so each keeps the side that it started on.
    rights: list[list[int]] = [[] for _ in keys]
    before: list[int] = []
    for rank, row in enumerate(rows):
        row.sort(key=lambda item: found[f"n{item}_{rank}"])
        going_on = (item for item in before if layers.bottom[item] >= rank)
        before = [item if layers.top[item] == rank else next(going_on) for item in row]
        for left, right in pairwise(before):
            rights[left].append(right)
    return ranked([float(place) for place in _inverse(topological(rights))])


def _inverse(items: list[int]) -> list[int]:
    return sorted(range(len(items)), key=items.__getitem__)


def _source(layers: Layers, rows: list[list[int]], keys: list[float]) -> str:
    lines = ['digraph { phase=2; nslimit1=0; node [shape=point, label=""];']
    lines += [f"n{item}_{rank};" for rank, row in enumerate(rows) for item in row]
    for channel, links in enumerate(layers.links):
        joined = [(item, item) for item in rows[channel - 1] if channel and layers.bottom[item] >= channel]
        joined += [(link.first, link.second) for link in links if not link.turns]
        joined.sort(key=lambda pair: (keys[pair[0]], keys[pair[1]]))
        lines += [f"n{upper}_{channel - 1} -> n{lower}_{channel};" for upper, lower in joined]
        # A turn becomes a node on the channel's other side, so that whatever comes between its ends crosses it.
        for link in links:
            if link.turns:
                rank = channel - link.first_above
                ends, turn = f"{{n{link.first}_{rank} n{link.second}_{rank}}}", f"t{link.bundle}_{channel}"
                lines.append(f"{ends} -> {turn};" if link.first_above else f"{turn} -> {ends};")
    return "\n".join([*lines, "}"])
