"""Notes, highlights and arrows in the views that are not code, and how they look without colour."""

import re

import pygraphviz
import pytest

from mirviz.draw.theme import theme_named
from mirviz.files import SAMPLES

NOTE = theme_named("light")["note"]


def centre(element):
    x, y, width, height = (float(element.get(name)) for name in ("x", "y", "width", "height"))
    return complex(x + width / 2, y + height / 2)


def starts(figure, text):
    lines = (line for line in figure.root.iterfind(".//{*}text") if re.search(rf"{text}\b", "".join(line.itertext())))
    return [complex(float(line[0].get("x")), float(line.get("y"))) for line in lines]


@pytest.mark.parametrize(
    ("view", "step", "one", "other"),
    [
        ("phi-web", "input", "%2", "%1"),
        ("live-ranges", "input", "%2", "%5"),
        ("interference", "dce", "%2", "%5"),
        ("interference", "color", "%1", "%5"),
        ("registers", "color", "%1", "%5"),
        ("dominators", "input", "bb.2", "bb.0"),
    ],
)
def test_every_view_takes_a_note_a_highlight_and_an_arrow(export, view, step, one, other):
    def figure(*options):
        return export("svg", "--view", view, "--step", step, *options)

    noted = figure("--note", f"{one}=the counter")
    assert (noted.notes, noted.lines.count("the counter")) == ("", 1)
    number, _ = (each for each in noted.root.iterfind(".//{*}rect") if each.get("fill") == NOTE)
    assert min(abs((centre(number) - start).imag) for start in starts(noted, one)) < 25
    ring = f'stroke="{theme_named("light")["found"]}"|stroke="{theme_named("light")["found/70"]}"'.encode()
    assert (bool(re.search(ring, figure("--highlight", one).data)), re.search(ring, noted.data)) == (True, None)
    paths = figure("--arrow", f"{one}={other}").root.iterfind(".//{*}path")
    assert sum(path.get("stroke") == NOTE for path in paths) == 2  # the line and its head


def test_a_note_is_written_once_among_several_views_and_a_lost_one_is_reported(export):
    for views in ("interference,cfg", "dominators,interference,live-ranges"):
        assert sum("once" in line for line in export("svg", "--view", views, "--note", "%2=once").lines) == 1
    assert "does not show the subject of 1 note" in export("svg", "--view", "phi-web", "--note", "%5=lost").notes


def test_in_print_a_note_has_a_frame_and_a_changed_line_a_tint(export):
    def boxes_behind(text):
        figure = export("svg", "--step", "opt-phis", "--theme", "print", "--note", "bb.3:0=squared")
        (start,) = starts(figure, text)
        boxes = (box for box in figure.root.iterfind("{*}g/{*}rect") if float(box.get("height")) < 20)
        return [box for box in boxes if abs(centre(box).imag - start.imag + 4) < 3 and float(box.get("width")) > 100]

    assert [(box.get("fill"), bool(box.get("stroke"))) for box in boxes_behind("squared")] == [("#ffffff", True)]
    assert [(box.get("fill") == "#ffffff", box.get("stroke")) for box in boxes_behind("MADDWrrr")] == [(False, None)]


SPILLED_COPY = """bb.0:
  %a = INPUT
  %k = COPY %a
  %i = INPUT
  %s = INPUT
  USE %a
bb.1:
  %t = LOAD %i
  %s = ADD %s, %t
  %i = SUB %i, 1
  BNZ %i, %bb.1
bb.2:
  %z = COPY %k
  %z = ADD %z, %s
  RET %z, %k
"""


@pytest.mark.parametrize("moment", ["--step color", "--decision 22"])
def test_spill_code_that_replaced_a_copy_is_marked_like_the_rest(export, tmp_path, moment):
    (path := tmp_path / "copy.mir").write_text(SPILLED_COPY)
    figure = export("svg", "--passes", "color", "--registers", "3", *moment.split(), file=path)
    spill_code = [start.imag for opcode in ("SPILL", "RELOAD") for start in starts(figure, opcode)]
    signs = [float(line.get("y")) for line in figure.root.iterfind(".//{*}text") if line[0].text in ("+", "▸")]
    assert len(spill_code) == 6
    assert set(spill_code) <= set(signs)


@pytest.mark.parametrize(
    ("view", "step", "one", "other"),
    [
        ("cfg", "input", "bb.2:0", "bb.0:0"),
        ("phi-web", "input", "%2", "%1"),
        ("live-ranges", "input", "%2", "%5"),
        ("interference", "dce", "%2", "%5"),
        ("registers", "color", "%1", "%5"),
        ("dominators", "input", "bb.2", "bb.0"),
    ],
)
def test_graphviz_draws_the_notes_of_every_view(export, view, step, one, other):
    marks = ("--note", f"{one}=a <b> & c", "--highlight", one, "--arrow", f"{one}={other}")
    plain, marked = (export("dot", "--view", view, "--step", step, *each) for each in ((), marks))
    before, after = (pygraphviz.AGraph(string=each.data.decode()) for each in (plain, marked))
    (noted,) = (node for node in after.nodes() if "&lt;b&gt;" in node.attr["label"])
    assert one.partition(":")[0] in noted.attr["label"]
    assert (marked.notes, len(after.edges())) == ("", len(before.edges()) + 1)
    drawn = after.draw(format="svg", prog="dot").decode()
    assert "a &lt;b&gt; &amp; c" in drawn and 'stroke-dasharray="1,5"' in drawn
    assert theme_named("light")["found/32"] in drawn


def test_an_exercise_s_own_labels_and_names_are_places(export):
    def figure(line, value):
        return export("svg", "--note", f"{line}=here", "--highlight", value, file=SAMPLES / "exercise.tac").data

    assert figure("loop:1", "sq") == figure("bb.1:1", "%sq")
