from itertools import pairwise
from math import dist

import pytest
from hypothesis import given, settings

from mirviz.layout import neato_boxes
from tests.layout.checks import assert_apart
from tests.layout.shapes import graphs, shape_of, sizes_of


@settings(max_examples=40, deadline=None, derandomize=True)
@given(graphs(most=40).filter(lambda shape: shape.nodes))
def test_boxes_keep_their_size_never_overlap_and_always_land_in_the_same_place(shape):
    sizes = {node: (width, 24) for node, (width, _) in sizes_of(shape, widths=(24, 120)).items()}
    boxes = neato_boxes(shape, sizes)
    assert {node: box[2:] for node, box in boxes.items()} == sizes
    assert all(0 <= box.x < 5000 and 0 <= box.y < 5000 for box in boxes.values())
    assert_apart(boxes.values())
    assert boxes == neato_boxes(shape, sizes)


def test_neighbours_are_nearer_than_strangers():
    path = [3, 0, 5, 1, 4, 2]
    boxes = neato_boxes(shape_of(pairwise(path), range(6)), dict.fromkeys(path, (40, 24)))
    distances = [dist(boxes[3][:2], boxes[node][:2]) for node in path]
    assert distances == sorted(distances)


def test_a_square_is_not_twisted():
    boxes = neato_boxes(shape_of("0>2 2>1 1>3 3>0"), dict.fromkeys(range(4), (46, 24)))
    assert dist(boxes[0][:2], boxes[1][:2]) == pytest.approx(2**0.5 * dist(boxes[0][:2], boxes[2][:2]), rel=0.1)
