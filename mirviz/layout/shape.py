"""A graph without its contents: all that ranks and left-to-right order depend on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Edge = tuple[int, int]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Shape:
    """Nodes are stable identities, the entry first. Edges are distinct, in each node's successor order."""

    nodes: tuple[int, ...]
    edges: tuple[Edge, ...]

    def numbered_edges(self) -> tuple[Ints, Ints]:
        """Each edge's source, and each edge's target, as positions in `nodes`."""
        number = {node: position for position, node in enumerate(self.nodes)}
        return (
            np.array([number[source] for source, _ in self.edges], dtype=np.int64),
            np.array([number[target] for _, target in self.edges], dtype=np.int64),
        )
