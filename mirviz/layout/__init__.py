"""Graph layout, on Graphviz. Nothing here knows of Qt or MIR.

A directed graph is drawn in two stages. `order` has `dot` rank and order the nodes, once for each graph. `place` then
finds coordinates and orthogonal routes for the box sizes of one step, in milliseconds. `dot_layout` instead leaves
everything to `dot`, and `neato_boxes` places an undirected graph.
"""

from mirviz.layout.geometry import Layout, Rect, Route, Sizes, bounds
from mirviz.layout.graph import Graph
from mirviz.layout.ordering import Ordering, order
from mirviz.layout.orthogonal import place
from mirviz.layout.splines import dot_layout, fits_dot
from mirviz.layout.undirected import neato_boxes

__all__ = [
    "Graph",
    "Layout",
    "Ordering",
    "Rect",
    "Route",
    "Sizes",
    "bounds",
    "dot_layout",
    "fits_dot",
    "neato_boxes",
    "order",
    "place",
]
