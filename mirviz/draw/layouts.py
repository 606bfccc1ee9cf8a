"""How a picture has Graphviz compute a layout: in this process, or in the window's worker."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Protocol, TypeVar

from mirviz.layout import Graph, Layout, Sizes, dot_layout, fits_dot

_Result = TypeVar("_Result")


class Compute(Protocol):
    """Calls a function that runs Graphviz. The window does so in a worker, and gives None if that was cancelled."""

    def __call__(self, function: Callable[..., _Result], graph: Graph, /, *args: Any) -> _Result | None: ...


compute_here: Compute = lru_cache(maxsize=128)(lambda function, graph, *args: function(graph, *args))


def spline_layout(
    compute: Compute, graph: Graph, sizes: Sizes, label_widths: tuple[float, ...] = (), sideways: bool = False
) -> Layout | None:
    """Return Graphviz's own layout, or None if the graph is too large for it."""
    return compute(_dot_if_it_fits, graph, tuple(map(sizes.__getitem__, graph.nodes)), label_widths, sideways)


def _dot_if_it_fits(
    graph: Graph, sizes: tuple[tuple[float, float], ...], label_widths: tuple[float, ...], sideways: bool
) -> Layout | None:
    if not fits_dot(graph):
        return None
    return dot_layout(graph, dict(zip(graph.nodes, sizes, strict=True)), label_widths, sideways)
