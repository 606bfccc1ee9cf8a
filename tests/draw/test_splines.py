from dataclasses import replace

import pytest

import mirviz
from mirviz.draw.views import picture_of
from mirviz.view.markup import Markup
from mirviz.view.viewpoint import Viewpoint


@pytest.fixture
def timeline():
    return mirviz.load(mirviz.sample("chain-reaction.x86.mir"))


@pytest.mark.parametrize("view", ["cfg", "phi-web"])
def test_the_api_takes_the_layout_and_refuses_an_unknown_one(timeline, view):
    step = timeline["input"]
    assert step.picture(view, layout="dot").data("svg") != step.picture(view).data("svg")
    with pytest.raises(mirviz.MirvizError, match="there is no layout 'neato'"):
        step.picture(view, layout="neato")


def test_splines_follow_a_dragged_block(timeline):
    viewpoint = Viewpoint(timeline._viewpoint.steps, layout="dot")
    block = viewpoint.function.blocks[1].id
    before = picture_of("cfg", viewpoint)
    after = picture_of("cfg", replace(viewpoint, markup=Markup(offsets=((block, 50, 10),))))
    for number, edge in enumerate(before.graph.edges):
        for node, end in zip(edge, (0, -1), strict=True):
            x, y = before.route(number).points[end]
            assert after.route(number).points[end] == pytest.approx((x + 50, y + 10) if node == block else (x, y))
