"""A bundle is drawn as one group, and compact text leaves its header out."""

from dataclasses import replace

from mirviz.draw.cfg.card_shapes import BUNDLE
from mirviz.draw.views import picture_of
from mirviz.export.formats.dot_graphs import GRAPHS
from mirviz.mir import At
from mirviz.timeline.sizes import size_of
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.support.reading import read_function

PACKETS = """
bb.0:
  BUNDLE implicit-def $r0, implicit-def $r1 {
    $r0 = A2_tfrsi 1
    $r1 = A2_tfrsi 2
  }
  BUNDLE implicit-def $r2, implicit-def $r3, implicit $r0 {
    $r2 = A2_tfr $r0
    $r3 = A2_tfrsi 3
  }
  $r4 = A2_tfrsi 4
"""
FUNCTION = read_function(PACKETS, "hexagon")
VIEWPOINT = Viewpoint((Step("input", FUNCTION),))


def drawn(viewpoint):
    """The card's lines, and the rows of each group."""
    (card,) = picture_of("cfg", viewpoint).cards.values()
    lines = ["".join(span.text for span in row.lines[0]) for row in card.rows]
    return lines, [list(rows) for _, rows in card.bundles(range(len(lines)))]


def test_a_bracket_stands_for_the_header():
    lines, groups = drawn(VIEWPOINT)
    assert not any("BUNDLE" in line for line in lines)
    assert groups == [[0, 1], [2, 3]]
    assert BUNDLE in picture_of("cfg", VIEWPOINT).legend
    assert size_of(FUNCTION).instructions == 5


def test_exact_text_shows_the_header():
    lines, groups = drawn(replace(VIEWPOINT, exact=True))
    assert lines[0] == "BUNDLE implicit-def $r0, implicit-def $r1"
    assert groups == [[0, 1, 2], [3, 4, 5]]


def test_a_selected_header_is_shown():
    selection = Selection(FUNCTION.blocks[0].id, FUNCTION.site(At(0, 3)).id)
    lines, groups = drawn(replace(VIEWPOINT, selection=selection))
    assert (lines[2], groups) == ("BUNDLE", [[0, 1], [2, 3, 4]])


def test_a_group_that_is_partly_in_view_is_drawn_whole():
    (card,) = picture_of("cfg", VIEWPOINT).cards.values()
    assert [rows for _, rows in card.bundles(range(1, 3))] == [range(2), range(2, 4)]


def test_dot_keeps_the_groups():
    (node,) = GRAPHS["cfg"](VIEWPOINT).nodes
    assert "".join(line.spans[0].text[1] for line in node.lines[1:]) == "┌└┌└ "
