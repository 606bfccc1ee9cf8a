import pickle
from math import dist

import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.layout import dot_layout, fits_dot
from tests.layout import shapes
from tests.layout.checks import assert_apart, routes_of
from tests.layout.shapes import shape_of, sizes_of


def distance_to(box, x, y):
    return dist((x, y), (min(max(x, box.x), box.x + box.width), min(max(y, box.y), box.y + box.height)))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(shapes.graphs(most=9).filter(lambda shape: shape.nodes), st.booleans())
def test_each_spline_runs_from_its_source_to_its_target_inside_the_picture(shape, labelled):
    sizes = sizes_of(shape)
    layout = pickle.loads(pickle.dumps(dot_layout(shape, sizes, [30] * len(shape.edges) * labelled, labelled)))
    assert {node: box[2:] for node, box in layout.boxes.items()} == sizes
    assert_apart(layout.boxes.values())
    for (source, target), route in routes_of(shape, layout).items():
        assert len(route.points) % 3 == 1
        assert distance_to(layout.boxes[source], *route.points[0]) < 3
        assert distance_to(layout.boxes[target], *route.points[-1]) < 3
        assert all(0 <= x <= layout.width and 0 <= y <= layout.height for x, y in (*route.points, route.label))


def test_the_boxes_are_where_dot_puts_them():
    shape = shapes.program(30, gotos=0.2)
    sizes = sizes_of(shape)
    graph = pygraphviz.AGraph(directed=True, ranksep=0.6, nodesep=0.45)
    for node, (width, height) in sizes.items():
        graph.add_node(node, shape="box", label="", fixedsize=True, width=width / 72, height=height / 72)
    graph.add_edges_from(shape.edges)
    graph.layout("dot")
    shifts = []
    for node, box in dot_layout(shape, sizes).boxes.items():
        x, y = map(float, graph.get_node(node).attr["pos"].split(","))
        shifts.append((box.x + box.width / 2 - x, box.y + box.height / 2 + y))
    assert shifts == [pytest.approx(shifts[0], abs=1)] * len(shifts)


def test_only_graphs_that_dot_finishes_in_seconds_fit():
    assert all(map(fits_dot, [shape_of([], [0]), shapes.program(400), shapes.chain(900)]))
    assert not any(map(fits_dot, [shapes.chain(5000), shapes.early_exits(400), shapes.interpreter(100, jumps=12)]))
