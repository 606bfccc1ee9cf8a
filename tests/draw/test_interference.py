"""The interference view and the decision overlay, against liveness worked out the slow way."""

import math
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.draw.interference.curved_edges import curved_edges
from mirviz.draw.overlays import marks_for
from mirviz.draw.picture import contains
from mirviz.draw.shapes import Path, Text
from mirviz.draw.views import picture_of
from mirviz.layout import Rect
from mirviz.passes import Settings
from mirviz.targets import load
from mirviz.view.chosen_decision import NO_SERIES, register_colours
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.support.pipelines import timeline

TRIANGLE = """
bb.0:
  %a = INPUT
  %b = INPUT
  %c = ADD %a, %b
  %d = COPY %c
  RET %a, %b, %d
"""


def steps_of(text, passes, registers=None):
    return tuple(timeline(text, file="test.mir", passes=(passes,), settings=Settings(registers)))


def at_decision(steps, index, **changes):
    return Viewpoint(steps, 1, **changes).with_state(decision=index)


def texts(picture):
    return ["".join(span.text for span in shape.spans) for shape in picture.all_shapes() if isinstance(shape, Text)]


def nodes(picture):
    return {hit.subject.value: rect for rect, hit in picture.targets if rect.height > 30}


def drawn_edges(picture, dashed=False):
    """Read back from the picture: the boxes that each line touches with its ends."""

    def touched(x, y):
        return next(
            n for n, r in nodes(picture).items() if contains(Rect(r.x - 1, r.y - 1, r.width + 2, r.height + 2), x, y)
        )

    lines = (shape for shape in picture.all_shapes() if isinstance(shape, Path) and shape.dashed == dashed)
    return {frozenset((touched(*line.start), touched(*line.segments[0][2:]))) for line in lines}


@st.composite
def straight_code(draw):
    return [(), ()] + [
        (draw(st.integers(0, n - 1)), draw(st.integers(0, n - 1))) for n in range(2, draw(st.integers(3, 11)))
    ]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(straight_code())
def test_an_edge_joins_each_value_to_those_still_read_after_its_def(reads):
    lines = (f"  %{n} = OP {', '.join(f'%{read}' for read in used)}\n" for n, used in enumerate(reads))
    picture = picture_of("interference", Viewpoint(steps_of(f"bb.0:\n{''.join(lines)}  RET\n", "color")))
    pairs = combinations(range(len(reads)), 2)
    assert drawn_edges(picture) == {
        frozenset((f"%{a}", f"%{b}")) for a, b in pairs if any(a in used for used in reads[b + 1 :])
    }


def test_nodes_stay_still_while_they_are_pushed_merged_and_coloured():
    steps = steps_of(TRIANGLE, "color", 3)
    pictures = [picture_of("interference", at_decision(steps, index)) for index in range(len(steps[1].decisions))]
    first, last = pictures[0], pictures[-1]
    assert drawn_edges(first, dashed=True) == {frozenset(("%c", "%d"))}
    assert all(nodes(picture).items() <= nodes(first).items() for picture in pictures)
    assert len({(picture.width, picture.height) for picture in pictures}) == 1
    assert {"%c %d", "$r0", "$r1", "$r2"} <= set(texts(last))
    assert len(nodes(last)) == len(drawn_edges(last)) == 3
    assert max(texts(picture).count("on stack") for picture in pictures) == 3


def test_a_large_graph_shows_one_neighbourhood_and_says_what_it_leaves_out():
    code = "".join(f"  %{n} = INPUT\n" for n in range(60)) + "".join(f"  USE %{n}\n" for n in range(60))
    steps = steps_of(f"bb.0:\n{code}  RET\n", "color", 4)
    for width in (math.inf, 400):
        picture = picture_of("interference", Viewpoint(steps, 0, Selection(value="%41"), max_width=width))
        assert "%41 and 24 of its 59 neighbours" in " ".join(texts(picture))
        assert all("%41" in edge for edge in drawn_edges(picture))
        assert picture.width <= width


def test_a_dense_graph_fits_the_panel_and_its_boxes_stay_apart():
    code = "".join(f"  %{n} = INPUT\n" for n in range(15)) + "".join(f"  USE %{n}\n" for n in range(15))
    picture = picture_of("interference", Viewpoint(steps_of(f"bb.0:\n{code}  RET\n", "color")))
    assert len(drawn_edges(picture)) == 15 * 14 // 2
    assert picture.height < 380  # the panel beside the code, at 1366x768
    for a, b in combinations(nodes(picture).values(), 2):
        assert abs(a.x - b.x) > a.width or abs(a.y - b.y) > a.height


def test_a_line_bends_round_a_box_in_its_way():
    boxes = (Rect(0, 0, 60, 30), Rect(150, 0, 60, 30), Rect(300, 0, 60, 30), Rect(150, 120, 60, 30))
    line, again = curved_edges(boxes, ((0, 2), (0, 2)))
    assert line != again
    for share in (step / 50 for step in range(51)):
        point = (
            (1 - share) ** 2 * a + 2 * share * (1 - share) * b + share**2 * c for a, b, c in zip(*line, strict=True)
        )
        assert not contains(boxes[1], *point)


def test_a_colour_never_stands_for_two_registers():
    colours = register_colours(["$eax", "$rax", *(f"$r{n}" for n in range(8, 16))], load("x86-64"))
    assert colours.pop("$eax") == colours["$rax"]
    assert colours.pop("$r15") == NO_SERIES
    assert len(set(colours.values())) == len(colours) == 8


def test_the_sweep_line_stands_at_the_def_in_the_intervals_and_in_the_code():
    steps = steps_of(TRIANGLE, "linear-scan", 3)
    index = next(i for i, decision in enumerate(steps[1].decisions) if decision.values == ("%b",))
    viewpoint = at_decision(steps, index)
    assert [text for text in texts(picture_of("interference", viewpoint)) if "active" in text] == [
        "$r0 active",
        "$r1 active",
    ]
    marks, ids = marks_for(viewpoint), viewpoint.function.blocks[0].ids
    assert marks.signs[ids[1]][0] == "→"
    assert marks.operands[ids[2]] == {1: ("series-0", False), 2: ("series-1", True)}


def test_allocated_code_has_no_graph():
    steps = steps_of("bb.0:\n  $r0 = INPUT\n  RET $r0\n", "color")
    assert "no virtual registers" in texts(picture_of("interference", Viewpoint(steps)))[0]


def test_precoloured_nodes_have_their_edges_before_the_first_decision():
    # a is set while r1 and r2 still hold arguments, and is live where b is set.
    code = "a = 1\nb = r2\nc = r1 + a\nr1 = c + b\nreturn r1\n"
    steps = tuple(timeline(code, file="test.tac", settings=Settings(3)))
    before, first = (picture_of("interference", each) for each in (Viewpoint(steps, 0), at_decision(steps, 0)))
    tips = {hit.tip.split("\n")[0]: hit.tip.split("\n")[1] for _, hit in before.targets}
    assert tips["a"] == "Interferes with r1, r2 and b" and "degree 3" in texts(before)
    assert not [key for each in (before, first) for key in each.legend if "$" in key.mark or "without" in key.meaning]


def test_the_legend_says_when_a_register_is_drawn_without_its_edges():
    steps = steps_of("bb.0:\n  %a = COPY $r1\n  RET %a\n", "dce")
    assert "fixed register, without its edges" in [
        key.meaning for key in picture_of("interference", Viewpoint(steps, 0)).legend
    ]
