"""Heights, arrangements, folding and several views, measured in the SVG or by poppler."""

import re

import pytest

from mirviz.export import StoryPage, export_pages
from mirviz.files import SAMPLES
from mirviz.sources import Input, open_source
from mirviz.view.viewpoint import Viewpoint
from tests.export.conftest import Exported
from tests.support.cases import CASES

FIVE_BLOCKS = SAMPLES / "phi-web.aarch64.mir"
SUM = SAMPLES / "lessons/scaled-sum.mir"


def millimetres(figure):
    return [float(figure.root.get(side).removesuffix("mm")) for side in ("width", "height")]


@pytest.mark.parametrize("view", ["cfg", "phi-web", "cfg,live-ranges"])
@pytest.mark.parametrize(("width", "height"), [(84, 30), (84, 110), (178, 120), (None, 90)])
def test_a_figure_keeps_to_its_height_and_reports_small_type(export, view, width, height):
    size = ("--height", f"{height}mm", *(("--width", f"{width}mm") if width else ()))
    figure = export("svg", "--step", "opt-phis", "--before-after", "--view", view, *size, file=FIVE_BLOCKS)
    across, down = millimetres(figure)
    assert down <= height
    assert across == (width or across)
    assert ("under 7 pt" in figure.notes) == (min(figure.points) < 6.95)
    assert all(x >= 0 and y >= 0 and x <= across + 0.1 and y <= down + 0.1 for x, y in figure.line_ends)


@pytest.mark.parametrize("limits", ["--width 84mm", "--width 84mm --height 120mm", "--width 178mm --height 120mm"])
def test_five_blocks_before_and_after_fit_a_page_legibly_with_every_change(export, limits):
    figure = export("svg", "--step", "opt-phis", "--before-after", *limits.split(), file=FIVE_BLOCKS)
    assert millimetres(figure)[1] <= 230
    assert min(figure.points) > 6.95
    text = " ".join(figure.lines)
    assert all(re.search(rf"{phi}(:gpr32)? = PHI", text) for phi in ("%3", "%5", "%8"))
    assert all(line in text for line in ("$w0 = COPY %8", "$w0 = COPY %2"))


def test_a_change_too_large_for_a_column_is_legible_and_said_to_be_partial(export, tmp_path):
    arms = "".join(f"bb.{n}:\n  %dead{n} = COPY %a\n  RET\n" for n in range(1, 41))
    targets = ", ".join(f"%bb.{n}" for n in range(1, 41))
    (path := tmp_path / "wide.mir").write_text(f"bb.0:\n  successors: {targets}\n  %a = INPUT\n  SWITCH %a\n{arms}")
    figure = export("svg", "--passes", "dce", "--step", "dce", "--before-after", "--width", "84mm", file=path)
    shown = sum("= COPY" in line for line in figure.lines)
    assert (min(figure.points) > 6.95, "only some are shown" in figure.notes) == (True, True)
    assert f"{shown} of 41 blocks; changes in {40 - shown} more" in figure.lines


def test_the_arrangement_can_be_chosen(export):
    def headings(arrangement):
        figure = export("svg", "--step", "opt-phis", "--arrange", arrangement, "--width", "84mm", file=FIVE_BLOCKS)
        ends = dict(zip(figure.lines, figure.line_ends, strict=True))
        return [ends[each] for each in ("before opt-phis", "after opt-phis") if each in ends]

    (left, top), (right, level) = headings("side-by-side")
    assert (left < 42 < right, top) == (True, pytest.approx(level, abs=0.5))
    (_, top), (_, lower) = headings("stacked")
    assert lower > top + 100
    assert headings("merged") == []


def test_unchanged_lines_are_folded_alike_on_both_sides(export):
    folded = export("svg", "--step", "csel-fold", "--before-after").lines
    assert (folded.count("… 2 lines") >= 2, any("SUBWri" in line for line in folded)) == (True, False)
    whole = export("svg", "--step", "csel-fold", "--before-after", "--no-fold-unchanged").lines
    assert sum("SUBWri" in line for line in whole) == 2
    noted = export("svg", "--step", "csel-fold", "--before-after", "--highlight", "bb.2:0").lines
    assert sum("SUBWri" in line for line in noted) == 2


def test_a_merged_range_has_the_changes_of_all_its_steps(export):
    lines = export("svg", "--step", "input..dce", "--arrange", "merged").lines
    struck = " ".join(lines[at + 1] for at, line in enumerate(lines) if line == "−")
    assert all(old in struck for old in ("%3:gpr32 = PHI", "CSELWr", "SUBSWri", "MADDWrrr %3"))
    assert "%2:gpr32common = PHI" not in struck


def test_a_note_named_at_the_earlier_step_is_on_the_before_half(export):
    notes = ("--note", "bb.3:0@input=was", "--note", "bb.3:0=is")
    lines = [line.strip(" ■") for line in export("svg", "--step", "opt-phis", "--before-after", *notes).lines]
    assert [line for line in lines if line in ("was", "is", "after opt-phis")] == ["was", "after opt-phis", "is"]


def slide_sizes(figure):
    return re.findall(r"size: +([\d.]+ x [\d.]+) pts", figure.poppler("pdfinfo", "-l", "999"))


def slide_words(figure):
    """For each slide, each word with its left, top, right and bottom in points."""
    pages = figure.poppler("pdftotext", "-bbox").split("<page")[1:]
    word = r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<'
    return [[(text, *map(float, box)) for *box, text in re.findall(word, page)] for page in pages]


@pytest.mark.parametrize("blocks", [1, 13, 200])
def test_slides_have_one_size_and_legible_code_on_them(export, tmp_path, blocks):
    lines = "".join(f"  OUTPUT %a, {number}\n" for number in range(150 // blocks + 3))
    code = "".join(f"bb.{n}:\n{lines}  %dead{n} = COPY %a\n  BNZ %a, %bb.{n // 2 + 1}\n" for n in range(1, blocks + 1))
    (path := tmp_path / "long.mir").write_text(f"bb.0:\n  %a = INPUT\n{code}bb.{blocks + 1}:\n  RET\n")
    figure = export("pdf", "--slides", "--passes", "dce", file=path)
    assert slide_sizes(figure) == ["960 x 540"] * 2
    assert "under 9 pt" not in figure.notes
    for words in slide_words(figure):
        assert all(0 <= left < right <= 960 and 0 <= top < bottom <= 540 for _, left, top, right, bottom in words)
        code = [word for word in words if word[0] in ("OUTPUT", "COPY")]
        assert min((right - left) / len(text) / 0.6 for text, left, _, right, _ in code) > 8.9
        drawn = [*code, *(word for word in words if re.fullmatch(r"bb\.\d+", word[0]))]
        assert max(word[4] for word in drawn) - min(word[2] for word in drawn) > 540 / 2
    assert any(text.startswith("%dead") for text, *_ in slide_words(figure)[1])


def test_an_allocators_slides_have_code_graph_and_registers(export):
    def words(*view):
        return {word[0] for word in slide_words(export("pdf", "--slides", "--step", "color", *view, file=SUM))[1]}

    assert words() >= {"LOAD", "degree", "R0"}
    assert words("--view", "cfg") & {"LOAD", "degree", "R0"} == {"LOAD"}


def test_pages_of_different_functions_make_one_deck_and_one_web_page(loop, tmp_path):
    count, total = (
        tuple(open_source(Input(str(path))).steps(name)) for path, name in ((loop, "count"), (SUM, "scaled_sum"))
    )
    pages = [
        StoryPage(None, title="Course", caption="- one\n- two"),
        StoryPage(Viewpoint(count), title="PHIs", caption="A **bold** `%2` <script>x</script> ![a](a.png)"),
        StoryPage(Viewpoint(total), ("cfg", "live-ranges"), caption="| a | b |\n|-|-|\n| 1 | 2 |"),
    ]
    (path := tmp_path / "deck.pdf").write_bytes(export_pages(pages, "pdf").data)
    deck = Exported(path, "")
    texts = [" ".join(word[0] for word in words) for words in slide_words(deck)]
    assert slide_sizes(deck) == ["960 x 540"] * 3
    assert (texts[0], "A bold %2" in texts[1], "SUBWri" in texts[1]) == ("Course · one · two", True, True)
    assert all(word in texts[2] for word in ("scaled_sum", "LOAD", "peak"))
    html = export_pages(pages, "html", "All").data.decode()
    assert "<strong>bold</strong> <code>%2</code> &lt;script&gt;" in html
    assert ("<td>2</td>" in html, "<img" in html, html.count("<section>")) == (True, False, 3)


def test_the_tracks_of_greedy_are_legible_in_a_column(export):
    options = "--step greedy --decision 22 --view interference --width 84mm --height 120mm"
    figure = export("svg", *options.split(), file=CASES / "hot-loop.c")
    assert millimetres(figure)[1] <= 120
    assert min(figure.points) > 6.95


def test_live_ranges_share_tracks_to_fit_a_height_and_no_name_is_cut(export):
    options = "--step greedy --view live-ranges --width 178mm --height 160mm"
    figure = export("svg", *options.split(), file=CASES / "hot-loop.c")
    assert min(figure.points) > 6
    assert all(x <= 178.1 for x, _ in figure.line_ends)
    assert {"%stack.8", "$rdi", "%70"} <= {line.removesuffix(" …") for line in figure.lines}
