from itertools import combinations, pairwise
from math import dist

import numpy as np
import pytest
from hypothesis import given, settings

from mirviz.layout import scatter
from tests.layout.checks import assert_apart, corners, overlapping
from tests.layout.shapes import graphs, shape_of, sizes_of


@settings(max_examples=80, deadline=None, derandomize=True)
@given(graphs(most=60))
def test_boxes_keep_their_size_never_overlap_and_always_land_in_the_same_place(shape):
    sizes = {node: (width, 24) for node, (width, _) in sizes_of(shape, widths=(24, 120)).items()}
    boxes = scatter(shape.nodes, shape.edges, sizes)
    assert {node: box[2:] for node, box in boxes.items()} == sizes
    assert all(0 <= box.x < 5000 and 0 <= box.y < 5000 for box in boxes.values())
    assert_apart(boxes.values())
    assert boxes == scatter(shape.nodes, shape.edges, sizes)


def test_neighbours_are_nearer_than_strangers():
    path = [3, 0, 5, 1, 4, 2]
    boxes = scatter(range(6), pairwise(path), dict.fromkeys(path, (40, 24)))
    distances = [dist(boxes[3][:2], boxes[node][:2]) for node in path]
    assert distances == sorted(distances)


def test_no_edge_of_a_small_graph_hides_under_a_box():
    shape = shape_of("0>1 0>2 0>3 0>4 0>5 0>6 1>2 1>3 2>3 2>4 1>5 3>5")
    boxes = scatter(shape.nodes, shape.edges, dict.fromkeys(shape.nodes, (46, 24)))
    for edge in shape.edges:
        line = np.linspace(*[(boxes[end].x + 23, boxes[end].y + 12) for end in edge], 200)
        others = corners(box for node, box in boxes.items() if node not in edge)
        assert not overlapping(np.hstack([line, line]), others).any()


def test_a_clique_stands_in_a_ring_so_that_no_edge_hides():
    boxes = scatter(range(9), combinations(range(9), 2), dict.fromkeys(range(9), (30, 24))).values()
    centre = sum(box.x for box in boxes) / 9, sum(box.y for box in boxes) / 9
    radii = [dist(centre, box[:2]) for box in boxes]
    assert min(radii) == pytest.approx(max(radii), rel=0.1)
