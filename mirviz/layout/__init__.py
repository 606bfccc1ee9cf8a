"""Lay out a directed graph of boxes in rows, with orthogonal edges. Nothing here knows of Qt or MIR.

The work is split by how often it is needed. `order` settles all that depends only on the graph's shape, once, and is
slow. `place` turns that into coordinates for the box sizes of one step, and is fast.
"""

from mirviz.layout.geometry import Layout, Rect, Route, Trunk
from mirviz.layout.ordering import Ordering, order, rough_order
from mirviz.layout.placement import place
from mirviz.layout.scatter import scatter
from mirviz.layout.shape import Shape

__all__ = ["Layout", "Ordering", "Rect", "Route", "Shape", "Trunk", "order", "place", "rough_order", "scatter"]
