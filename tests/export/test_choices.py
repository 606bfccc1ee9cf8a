"""What the options of `mirviz export` put in the picture. The function is the `loop` of conftest.py."""

import re
from dataclasses import fields, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QImage

from mirviz.cli.export import command
from mirviz.export import Figure
from mirviz.files import SAMPLES
from mirviz.sources import Input, open_source
from mirviz.view.places import read_place, write_place
from mirviz.view.viewpoint import Selection, Viewpoint


def opcodes(figure):
    return set(re.findall(r"\b(?:PHI|SUBWri|MADDWrrr|CSELWr|CBZW)\b", "\n".join(figure.lines)))


def test_title_and_legend_are_on_unless_turned_off(export):
    assert {"count  after opt-phis", "removed", "back edge"} <= set(export("svg", "--step", "opt-phis").lines)
    lines = export("svg", "--step", "opt-phis", "--no-title", "--no-legend", "--caption", "Figure 2").lines
    assert not any(word in line for line in lines for word in ("count", "removed", "back edge"))
    assert lines[-1] == "Figure 2"
    assert export("svg", "--title", "Mine").lines[0] == "Mine"


def test_parts(export):
    loop = export("svg", "--loop", "bb.2")
    assert opcodes(loop) == {"PHI", "CBZW", "SUBWri"}
    assert {"bb.0", "bb.3"} <= set(loop.lines)
    assert opcodes(export("svg", "--blocks", "bb.2,bb.3")) == {"SUBWri", "MADDWrrr", "CSELWr"}
    assert opcodes(export("svg", "--around", "%5")) == {"MADDWrrr", "CSELWr"}
    assert opcodes(export("svg", "--around", "bb.0")) == {"PHI", "CBZW"}


def test_a_value_is_followed_into_its_register(export):
    assert opcodes(export("svg", "--around", "%5", "--step", "color")) == {"MADDWrrr"}


def test_notes_labels_and_hidden_lines(export):
    options = ("--note", "bb.2:0=i = i - 1", "--label", "bb.2=latch", "--hide", "bb.1:2", "--fold", "bb.3")
    figure = export("svg", *options, "--highlight", "%2", "--arrow", "bb.2:0=bb.1:0", "--note", "bb.2-bb.1=again")
    after = figure.lines[figure.lines.index("%4:gpr32common = SUBWri %2, 1, 0") + 1]
    assert after.endswith("i = i - 1")
    assert "latch bb.2" in figure.lines
    assert any("again" in line for line in figure.lines)
    assert opcodes(figure) == {"PHI", "SUBWri"}


def test_before_stands_left_of_after(export):
    figure = export("svg", "--step", "csel-fold", "--before-after", "--overlays", "none")
    lefts = {}
    for group in figure.root.iterfind("{*}g"):
        for word in ("= CSELWr", "%6:gpr32 = COPY", "before csel-fold", "after csel-fold"):
            if any(word in "".join(text.itertext()) for text in group.iterfind("{*}text")):
                lefts[word] = float(re.search(r"[\d.]+", group.get("transform"))[0])
    assert lefts["= CSELWr"] == lefts["before csel-fold"] < lefts["after csel-fold"] == lefts["%6:gpr32 = COPY"]
    assert "count  from input to color" in export("svg", "--step", "input..last", "--before-after").lines


@pytest.mark.parametrize("width", [50, 84, 100, 122, 178])
def test_a_width_is_met_and_small_type_is_reported(export, width):
    figure = export("svg", "--width", f"{width}mm")
    assert figure.root.get("width") == f"{width}mm"
    assert ("under 7 pt" in figure.notes) == (min(figure.points) < 6.95)


@pytest.mark.parametrize(
    ("sample", "options"),
    [
        ("phi-web.aarch64.mir", "--view phi-web --step opt-phis"),
        ("phi-web.aarch64.mir", "--view live-ranges --step coalesce"),
        ("phi-web.aarch64.mir", "--view registers --step color --select bb.2:0"),
        ("lessons/scaled-sum.mir", "--overlays live-ranges"),
        ("lessons/puzzle.mir", "--view interference --decision 3"),
        ("lessons/scaled-sum.mir", "--view interference --passes linear-scan --decision 5"),
    ],
)
def test_a_small_sample_is_legible_in_a_column(export, sample, options):
    figure = export("svg", "--width", "84mm", *options.split(), file=SAMPLES / sample)
    assert (figure.notes, min(figure.points) > 6.95) == ("", True)


def test_a_chart_of_a_part_gives_the_peak_of_that_part(export):
    def peak(*part):
        lines = export("svg", "--view", "live-ranges", *part, file=SAMPLES / "lessons/scaled-sum.mir").lines
        return next(line for line in lines if line.startswith("peak"))

    assert (peak(), peak("--blocks", "bb.2")) == ("peak 4/4", "peak 2/4")


def test_the_register_file_has_only_the_banks_in_use(export):
    text = " ".join(export("svg", "--view", "registers", "--step", "input").lines)
    assert ("X30" in text, "NZCV" in text, "SIMD" in text) == (True, True, False)


def test_lines_wrap_to_fit_a_column(export):
    whole = "dead %7:gpr32 = SUBSWri %0, 7, 0, implicit-def $nzcv"
    assert whole in export("svg").lines
    assert whole not in export("svg", "--width", "84mm").lines
    assert re.search(r"Page size: +238 x", export("pdf", "--width", "84mm").poppler("pdfinfo"))
    assert QImage.fromData(export("png", "--width", "2in").data).width() == 600
    assert QImage.fromData(export("png", "--width", "800px").data).width() == 800


def test_inferred_changes_are_declared(export):
    figure = export("svg", "--step", "virtregrewriter", "--no-title", file=SAMPLES / "logs" / "fibonacci.x86.log")
    assert "inferred" in " ".join(figure.lines)
    assert "inferred" not in " ".join(export("svg", "--step", "opt-phis").lines)


def test_of_several_functions_the_first_with_a_body_is_taken(export, loop):
    loop.write_text("---\nname: declared\n...\n" + loop.read_text())
    figure = export("svg")
    assert "count  input" in figure.lines
    assert "this is count" in figure.notes
    assert export("svg", "--function", "count").notes == ""


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("-o a.jpg", ".svg"),
        ("-o count.mir --format svg", "is the input"),
        ("-o missing/a.svg", "cannot be written"),
        ("--slides", ".pdf or .html"),
        ("--width 84", "like 84mm"),
        ("--height tall", "is no height"),
        ("--view cfg,graph", "no view 'graph'"),
        ("--width 0mm", "like 84mm"),
        ("--scale nan", "between"),
        ("--wrap 2", "between"),
        ("--overlays phi", "try phi-webs"),
        ("--step nothing", "has no step"),
        ("--step dce..opt-phis --before-after", "comes after"),
        ("--step input..dce", "--slides"),
        ("--before-after", "--step"),
        ("--decision 999", "write one of 1.."),
        ("--decision 1 --step dce", "has no decisions"),
        ("--loop bb.0", "try bb.1"),
        ("--blocks bb.9", "no such block"),
        ("--around %99", "no instruction names it"),
        ("--note bb.1:7=x", "3 instruction(s)"),
        ("--note bb.1", "PLACE=TEXT"),
        ("--highlight bb.0-bb.3", "not a successor"),
        ("--select here", "not a place"),
        ("--hide bb.1", "not an instruction"),
        ("--state a=[", "not JSON"),
        ("--state pined=3", "no view setting 'pined'; there are decision, pinned"),
        ("--state pinned=[]", "'pinned' has a wrong value"),
    ],
)
def test_a_bad_option_is_explained_and_nothing_is_written(mirviz, loop, monkeypatch, options, complaint):
    monkeypatch.chdir(loop.parent)
    text = loop.read_text()
    result = mirviz("export", loop.name, "-o", "a.svg", *options.split())
    assert result.exit_code == 2
    assert complaint in result.stderr
    assert list(loop.parent.iterdir()) == [loop]
    assert loop.read_text() == text


def test_whatever_can_be_chosen_can_be_written_and_read_back(loop):
    steps = tuple(open_source(Input(str(loop))).steps("count"))
    for index, step in enumerate(steps):
        choices = [Selection(block.id, step=index) for block in step.function.blocks]
        for site in step.function.sites():
            line = Selection(step.function.by_number[site.at.block].id, site.id, step=index)
            operands = enumerate(site.instruction.operands)
            choices += [line, *(replace(line, operand=n, value=o.name) for n, o in operands if o.is_register)]
        for viewpoint in (Viewpoint(steps, at) for at in (0, index, len(steps) - 1)):
            for choice in choices:
                read = read_place(write_place(choice, viewpoint), viewpoint)
                assert read == (choice if choice.value else replace(choice, step=read.step))


texts = st.text("a -=\"'", min_size=1, max_size=4)
maybe = st.none() | st.booleans()


@given(
    st.builds(
        Figure,
        exact=maybe,
        legend=st.booleans(),
        before_after=st.booleans(),
        title=st.none() | st.just("") | texts,
        caption=texts,
        note=st.tuples(texts, texts),
        scale=st.floats(0.01, 16),
        height=st.sampled_from([None, "9cm"]),
        fold_unchanged=maybe,
        arrange=st.sampled_from([None, "merged"]),
        width=st.sampled_from([None, "84mm"]),
    )
)
def test_a_figure_is_its_own_command_line(figure):
    given = command.make_context("export", ["a.mir", "-o", "a.svg", *figure.arguments()]).params
    given["title"] = "" if given["no_title"] else given["title"]
    assert Figure(**{field.name: given[field.name] for field in fields(Figure)}) == figure
    assert "--" not in figure.arguments()
