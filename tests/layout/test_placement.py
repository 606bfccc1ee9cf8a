import pickle
from itertools import compress, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.layout import order, place
from tests.layout import shapes
from tests.layout.checks import assert_apart, assert_sound, corners, overlapping, owned_segments, routes_of, segments
from tests.layout.shapes import shape_of, sizes_of


def laid_out(edges, seed=0):
    shape = shape_of(edges)
    return place(order(shape), sizes_of(shape, seed))


def middle(box):
    return box.x + box.width / 2


@settings(max_examples=200, deadline=None, derandomize=True)
@given(shapes.graphs(), st.sampled_from([True, False]), st.sampled_from([(150, 600), (200, 200), (20, 60)]))
def test_any_graph_gives_a_sound_picture(shape, use_dot, widths):
    sizes = sizes_of(shape, widths=widths)
    assert_sound(shape, sizes, place(order(shape, use_dot=use_dot), sizes))


@pytest.mark.parametrize("use_dot", [True, False])
@pytest.mark.parametrize(
    "shape",
    [
        shapes.program(200, gotos=0.1),
        shapes.tangle(120),
        shapes.switch(100),
        shapes.early_exits(100),
        shapes.nested_loops(100),
        shapes.interpreter(60, jumps=12),
        shapes.interpreter(20),
        shape_of([], nodes=range(100)),
    ],
    ids=["program", "tangle", "switch", "early exits", "nested loops", "interpreter", "all to all", "no edges"],
)
def test_large_graphs_give_sound_pictures(shape, use_dot):
    sizes = sizes_of(shape) | {shape.nodes[3]: (400, 150_000)}
    assert_sound(shape, sizes, place(order(shape, use_dot=use_dot), sizes))


@pytest.mark.parametrize("seed", range(5))
def test_a_diamond_is_symmetric_even_in_a_loop(seed):
    boxes = laid_out("0>1 1>2 1>3 2>4 3>4 4>1 4>5", seed).boxes
    assert boxes[2].x < boxes[3].x
    assert (middle(boxes[2]) + middle(boxes[3])) / 2 == pytest.approx(middle(boxes[1]), abs=1)
    assert [middle(boxes[block]) for block in (0, 4, 5)] == pytest.approx([middle(boxes[1])] * 3)


def test_a_chain_is_one_straight_line():
    routes = map(laid_out("0>1 1>2 2>3").route, range(3))
    assert len({x for route in routes for x, _ in route.points}) == 1


def test_a_back_edge_runs_up_right_beside_its_loop():
    layout = laid_out("0>1 1>2 2>3 3>1 3>4")
    leftmost = min(x for x, _ in layout.route(3).points)
    assert 0 < min(layout.boxes[block].x for block in (1, 2, 3)) - leftmost < 30


def test_loops_in_a_row_stand_under_each_other():
    boxes = laid_out("0>1 0>2 1>0 2>3 2>4 3>2 4>5 4>6 5>4").boxes
    assert [middle(boxes[block]) for block in (2, 4, 6)] == pytest.approx([middle(boxes[0])] * 3)


@pytest.mark.parametrize("shape", [shapes.program(80, gotos=0.2), shapes.switch(30), shapes.tangle(40)])
def test_labels_are_clear_of_boxes_edges_and_each_other(shape):
    layout = place(order(shape), sizes_of(shape, widths=(220, 600)))
    labels = [(*route.label, 34, 13) for route in routes_of(shape, layout).values()]
    assert_apart([*labels, *layout.boxes.values()])
    assert not overlapping(corners(labels), owned_segments(shape, layout)[2]).any()


@pytest.mark.parametrize("seed", range(4))
def test_a_small_change_of_size_moves_boxes_little(seed):
    shape = shapes.program(60, seed, gotos=0.1)
    ordering, sizes = order(shape), sizes_of(shape, seed)
    before = corners(place(ordering, sizes).boxes.values())
    for node, (width, height) in sizes.items():
        after = corners(place(ordering, sizes | {node: (width + 7, height + 15)}).boxes.values())
        assert np.abs(after - before).max() <= 40


def test_the_trunks_of_a_hub_cover_exactly_its_routes():
    shape = shapes.interpreter(50)
    layout = place(order(shape), sizes_of(shape))
    assert layout.bundled.sum() == 50 * 50
    assert len(layout.trunks) <= 2 * 50 + 1

    def pixels(lines):
        return {
            (x, y)
            for left, top, right, bottom in {segment for points in lines for segment in segments(points)}
            for x in range(int(left), int(right) + 1)
            for y in range(int(top), int(bottom) + 1)
        }

    routes = [layout.route(number).points for number in np.flatnonzero(layout.bundled)]
    trunks = [layout.route(len(shape.edges) + number).points for number in range(len(layout.trunks))]
    assert pixels(trunks) == pixels(routes)
    assert {points[-1] for points in compress(trunks, layout.trunks)} == {points[-1] for points in routes}


def test_the_picture_is_the_same_each_time_and_after_pickling():
    shape = shapes.program(120, gotos=0.2)
    first, second = (place(way, sizes_of(shape)) for way in (order(shape), pickle.loads(pickle.dumps(order(shape)))))
    assert first.boxes == second.boxes
    assert routes_of(shape, first) == routes_of(shape, second)


def assert_distinct_routes_show_all(shape):
    """Return the most routes that were kept for any band of the picture."""
    layout = place(order(shape), sizes_of(shape))
    numbers, most = np.flatnonzero(~layout.bundled), 0

    def lines(chosen, top, bottom):
        every = (pair for number in chosen for pair in pairwise(layout.route(number).points))
        inside = (pair for pair in every if max(y for _, y in pair) >= top and min(y for _, y in pair) <= bottom)
        return {tuple((x, min(max(y, top), bottom)) for x, y in pair) for pair in inside}

    for top in np.linspace(-20, layout.height, 23).tolist():
        kept = layout.distinct_routes(numbers, top, top + 150)
        assert lines(kept.tolist(), top, top + 150) == lines(numbers.tolist(), top, top + 150)
        bounds = layout.route_bounds[kept]
        most = max(most, ((bounds[:, 1] <= top + 150) & (bounds[:, 3] >= top)).sum())
    return most


@settings(max_examples=100)
@given(shapes.graphs())
def test_routes_that_are_left_out_add_no_line(shape):
    assert_distinct_routes_show_all(shape)


def test_early_exits_need_few_routes_at_any_height():
    assert assert_distinct_routes_show_all(shapes.early_exits(300)) < 12
    for shape in (shapes.program(200, gotos=0.1), shapes.tangle(120), shapes.interpreter(60, jumps=12)):
        assert_distinct_routes_show_all(shape)
