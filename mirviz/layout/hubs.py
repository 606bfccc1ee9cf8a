"""Send a dense set of edges through one extra node, a hub.

Each handler of a threaded interpreter can jump to every other. With a hub, n handlers have 2n edges to lay out, not n².
"""

import numpy as np

from mirviz.layout.graph import Ints

_HUB_DEGREE = 6
_HUB_EDGES = 200


def insert_hubs(count: int, edges: Ints) -> tuple[Ints, Ints]:
    """Return the edges to lay out, and for each given edge the indexes of its first and last part among them.

    Hubs are numbered from `count`, and their edges come last.
    """
    hub = _hub_of_edges(count, *edges.T)
    plain, bundled = np.flatnonzero(hub < 0), np.flatnonzero(hub >= 0)
    base = count + hub.max(initial=0) + 1
    halves = [edges[bundled, 0] * base + count + hub[bundled], (count + hub[bundled]) * base + edges[bundled, 1]]
    trunks, trunk_of_half = np.unique(np.concatenate(halves), return_inverse=True)
    parts = np.empty_like(edges)
    parts[plain] = np.arange(len(plain))[:, None]
    parts[bundled] = len(plain) + trunk_of_half.reshape(2, -1).T
    return np.vstack([edges[plain], np.stack(np.divmod(trunks, base), axis=1)]), parts


def _hub_of_edges(count: int, sources: Ints, targets: Ints) -> Ints:
    """Number the large connected sets of edges from a wide switch to a target of several such. Others get -1."""
    import networkx

    dense = np.bincount(sources, minlength=count)[sources] >= _HUB_DEGREE
    dense &= np.bincount(targets[dense], minlength=count)[targets] >= _HUB_DEGREE // 2
    # Sources that share a target belong together, so each is joined to one source of that target.
    one_source = np.zeros(count, dtype=np.int64)
    one_source[targets[dense]] = sources[dense]
    pairs = np.unique(sources[dense] * count + one_source[targets[dense]]).tolist()
    degree, hub = np.bincount(sources[dense], minlength=count), np.full(count, -1)
    for members in map(list, networkx.connected_components(networkx.Graph(divmod(pair, count) for pair in pairs))):
        if degree[members].sum() >= _HUB_EDGES:
            hub[members] = hub.max() + 1
    return np.where(dense, hub[sources], -1)
