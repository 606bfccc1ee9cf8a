"""A very long block is formatted as it comes into view. A figure's is formatted at once, and must say the same."""

import re
from dataclasses import replace

import pytest

from mirviz.draw.overlays.search import matches
from mirviz.draw.shapes import Box, Text, text_width
from mirviz.draw.syntax import _mir_lines, compact_text
from mirviz.draw.views import picture_of
from mirviz.layout import Rect
from mirviz.view.markup import Markup
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.support.pipelines import timeline

CALL = "BL @g, csr_aarch64_aapcs, " + ", ".join(f"implicit $x{n}" for n in range(12))
ROUND = """\
    %{0}1:gpr32 = CSELWr %0, %0, 1, implicit $nzcv
    %{0}2:gpr32 = ADDWrr %{0}1, %{0}1
    %{0}3:gpr32 = SUBWrr %0, %0
    DBG_VALUE %{0}2, $noreg
    STRWui %{0}2, $sp, {0} :: (store (s32))
"""
BODY = "".join(ROUND.format(n) + f"    {CALL}\n" * (n % 100 == 0) for n in range(1, 401))
LONG = f"name: f\nbody: |\n  bb.0:\n    %0:gpr32 = COPY $w0\n{BODY}    RET_ReallyLR\n"


@pytest.fixture(scope="module")
def steps():
    return tuple(timeline(LONG, "f", "long.mir", passes=("csel-fold", "dce")))


def words(picture):
    texts = (shape for shape in picture.all_shapes() if isinstance(shape, Text))
    return "".join(span.text for text in texts for span in text.spans).replace(" ", "")


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize("fields", [{}, {"exact": True}, {"overlays": frozenset({"changes", "copies", "reasons"})}])
def test_it_says_what_a_figure_says_and_no_line_leaves_the_card(steps, index, fields):
    viewpoint = Viewpoint(steps, index, **fields)
    picture = picture_of("cfg", viewpoint)
    assert words(picture) == words(picture_of("cfg", replace(viewpoint, is_figure=True)))
    (box,) = picture.boxes.values()
    texts = [shape for shape in picture.all_shapes() if isinstance(shape, Text)]
    assert max(text.x + text_width(text.spans, text.size) for text in texts) <= box.x + box.width
    code = [text.y for text in texts if text.x == box.x + next(iter(picture.cards.values())).indent]
    assert len(set(code)) == len(code)  # no line is drawn over another


def test_only_the_lines_in_view_are_formatted(steps):
    _mir_lines.cache_clear()
    picture = picture_of("cfg", Viewpoint(steps, 1))
    assert any(isinstance(shape, Text) for shape in picture.shapes(Rect(0, 5000, 900, 600), 1))
    assert _mir_lines.cache_info().misses < 50


def test_hidden_lines_are_counted_by_the_run(steps):
    ids = steps[0].function.blocks[0].ids
    text = words(picture_of("cfg", Viewpoint(steps, markup=Markup(hidden=frozenset((*ids[1:6], ids[-1]))))))
    assert "%0:gpr32=COPY$w0…4lines%21:gpr32" in text and text.endswith("…1line")  # the debug line is not one


def test_the_minimap_flags_the_chosen_line_and_not_the_whole_block(steps):
    chosen = Selection(instruction=steps[0].function.blocks[0].ids[1502])
    picture = picture_of("cfg", Viewpoint(steps, selection=chosen))
    down = 200 / picture.height
    overview = picture.overview.shapes(Rect(0, 0, picture.width, picture.height), 0.1, down)
    (flag,) = [shape for shape in overview if isinstance(shape, Box) and shape.fill.startswith("chosen")]
    assert abs(flag.y - picture.locate(chosen).y) * down <= 1 and flag.height * down <= 3.01


def test_search_finds_each_word_of_the_compact_text_and_nothing_that_is_hidden():
    lines = ["Bcc 12, %bb.0, implicit $nzcv", "BL @g, <regmask $x19 and 9 more...>", "renamable $w1 = ADDWrr $w0, $w0"]
    body = "".join(f"    {line}\n" for line in lines)
    function = timeline(f"name: f\nbody: |\n  bb.0 (%ir-block.1):\n{body}", "f", "f.mir", passes=())[0].function
    texts = {site.id: compact_text(site.instruction, function) for site in function.sites()}
    words = {word for compact in texts.values() for word in re.findall("[A-Za-z]{2,}", compact)}
    assert {"gt", "unknown"} <= words
    for word in words:
        expected = {identity for identity, text in texts.items() if word.lower() in text.lower()}
        assert {found.instruction for found in matches(function, word, False)} - {None} == expected, word
    assert not matches(function, "block", False) and matches(function, "block", True)
    assert not matches(function, "renamable", False) and matches(function, "renamable", True)
