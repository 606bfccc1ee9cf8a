import subprocess
import sys
from itertools import combinations
from random import Random

import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.layout import order, place
from tests.layout import shapes
from tests.layout.checks import assert_sound, crossings
from tests.layout.shapes import shape_of, sizes_of


def picture(ordering):
    return place(ordering, dict.fromkeys(ordering.nodes, (200, 50)))


def after_a_pass(shape, seed):
    """The shape with a block removed, an edge split and an edge added, and its successors in another order."""
    random = Random(seed)
    gone, new = random.choice(shape.nodes), max(shape.nodes) + 1
    nodes = [node for node in shape.nodes if node != gone] + [new]
    edges = [edge for edge in shape.edges if gone not in edge]
    random.shuffle(edges)
    if edges:
        source, target = edges.pop()
        edges += [(source, new), (new, target)]
    return shape_of([*edges, (random.choice(nodes), random.choice(nodes))], nodes)


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    shapes.graphs().filter(lambda shape: shape.nodes) | st.builds(shapes.program, st.just(40), st.integers(0, 99)),
    st.integers(0, 99),
    st.sampled_from([True, False]),
)
def test_survivors_keep_their_order(shape, seed, use_dot):
    first, changed = order(shape), after_a_pass(shape, seed)
    sizes = sizes_of(changed)
    layout = place(order(changed, first, use_dot), sizes)
    assert_sound(changed, sizes, layout)
    before, after = picture(first).boxes, layout.boxes
    for one, other in combinations(before.keys() & after.keys(), 2):
        if before[one].y == before[other].y and after[one].y == after[other].y:
            assert (before[one].x < before[other].x) == (after[one].x < after[other].x)


@pytest.mark.parametrize("shape", [shape_of("0>1 0>2 1>3 2>3"), shapes.program(300, gotos=0.05)])
def test_dot_is_asked_for_ranks_and_for_the_order(shape, monkeypatch):
    phases, layout = [], pygraphviz.AGraph.layout

    def spy(graph, program):
        phases.append((program, graph.graph_attr["phase"]))
        layout(graph, program)

    monkeypatch.setattr(pygraphviz.AGraph, "layout", spy)
    order(shape)
    assert phases[:2] == [("dot", "1"), ("dot", "2")]


def test_swapping_a_branch_does_not_swap_its_arms():
    first, swapped = order(shape_of("0>1 0>2 1>3 2>3")), shape_of("0>2 0>1 1>3 2>3")
    fresh, kept = picture(order(swapped)).boxes, picture(order(swapped, first)).boxes
    assert fresh[2].x < fresh[1].x
    assert kept[1].x < kept[2].x


@pytest.mark.parametrize("seed", range(10))
def test_structured_programs_have_no_crossings(seed):
    shape = shapes.program(70, seed)
    assert not crossings(shape, picture(order(shape)))


def test_order_has_far_fewer_crossings_than_the_fallback():
    shape = shapes.program(150, gotos=0.2)
    assert len(crossings(shape, picture(order(shape)))) < 0.7 * len(
        crossings(shape, picture(order(shape, use_dot=False)))
    )


def test_what_follows_a_loop_is_below_its_body_but_a_break_stays_beside_its_branch():
    boxes = picture(order(shape_of("0>1 1>9 1>2 2>8 2>3 3>4 4>1 8>9"))).boxes
    assert boxes[9].y > boxes[4].y
    assert boxes[8].y == boxes[3].y


def test_a_second_root_stands_just_above_its_successor():
    boxes = picture(order(shape_of("0>1 1>2 2>3 7>3"))).boxes
    assert boxes[7].y == boxes[2].y


@pytest.mark.parametrize("shape", [shapes.switch(1000), shapes.interpreter(1000, jumps=30)], ids=["switch", "hub"])
def test_a_thousand_cases_wrap_into_a_picture_that_fits_a_screen(shape):
    layout = picture(order(shape))
    assert 1 / 4 < layout.width / layout.height < 4


def test_wrapped_cases_start_below_the_bodies_of_the_cases_above():
    cases = range(10, 1010, 10)
    boxes = picture(order(shape_of(e for n in cases for e in [(0, n), (n, n + 1), (n + 1, n + 2), (n + 2, 1)]))).boxes
    heads = {boxes[case].y for case in cases}
    assert len(heads) > 1
    assert not heads & {boxes[case + step].y for case in cases for step in (1, 2)}


@pytest.mark.parametrize("make", [shapes.chain, shapes.nested_loops, shapes.early_exits])
def test_depth_meets_no_recursion_limit(make):
    boxes = picture(order(make(5000))).boxes
    assert [boxes[block].y for block in range(5000)] == sorted({box.y for box in boxes.values()})


def test_the_fallback_needs_no_graphviz_and_neither_needs_qt():
    script = (
        "import sys; sys.modules.update(pygraphviz=None, PySide6=None)\n"
        "from mirviz.layout import Graph, order\n"
        "print(order(Graph((0, 1, 2, 3), ((0, 2), (0, 3), (1, 2), (1, 3))), use_dot=False).nodes)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "(0, 1, 2, 3)\n"
