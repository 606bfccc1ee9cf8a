"""Run a Graphviz program in this process. It holds the interpreter lock until it is done."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from threading import Lock
from typing import Any

from mirviz.layout.geometry import Point, Sizes

_POINTS_PER_INCH = 72
#: Graphviz keeps the state of a layout in global variables.
_lock = Lock()


@contextmanager
def run_graphviz(program: str, statements: Iterable[str]) -> Iterator[Any]:
    """Lay out the graph that these DOT statements describe, and give it as a `pygraphviz.AGraph`."""
    import pygraphviz

    source = ";\n".join(['digraph { node [shape=box, label="", fixedsize=true]', *statements, "}"])
    with _lock, closing(pygraphviz.AGraph(string=source)) as graph:
        graph.layout(program)
        yield graph


def node_attribute(program: str, statements: Iterable[str], attribute: str) -> dict[str, str]:
    """Lay out a graph, and return one attribute of each node by the node's name."""
    with run_graphviz(program, statements) as graph:
        return {str(node): node.attr[attribute] for node in graph}


def points_of(text: str) -> list[Point]:
    """Read a position or a spline. Graphviz's y runs up, so it is negated."""
    return [(float(x), -float(y)) for x, y in (point.split(",") for point in text.split())]


def box_statements(nodes: Iterable[int], sizes: Sizes) -> list[str]:
    """Declare nodes whose sizes are in points."""
    inches = ((node, *(side / _POINTS_PER_INCH for side in sizes[node])) for node in nodes)
    return [f"{node} [width={width:f}, height={height:f}]" for node, width, height in inches]
