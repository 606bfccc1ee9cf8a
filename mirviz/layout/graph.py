"""The input to layout: a graph's nodes and edges, without their contents or sizes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Edge = tuple[int, int]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Graph:
    """Nodes are stable identities, the entry first. Edges are distinct, in each node's successor order."""

    nodes: tuple[int, ...]
    edges: tuple[Edge, ...]

    def numbered_edges(self) -> Ints:
        """Return a row for each edge: the positions of its source and its target in `nodes`."""
        number = {node: position for position, node in enumerate(self.nodes)}
        return np.array([number[end] for edge in self.edges for end in edge], dtype=np.int64).reshape(-1, 2)
