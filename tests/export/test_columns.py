"""Views that take another form in a paper's column, measured in the SVG."""

import re
from itertools import combinations

import pytest

from mirviz.draw.theme import theme_named
from mirviz.files import SAMPLES

COLUMN = ("--width", "84mm")
LIGHT = theme_named("light")


def assert_legible(figure):
    assert min(figure.points) > 6.95
    assert all(x <= 84.1 for x, _ in figure.line_ends)


@pytest.fixture
def chain(tmp_path):
    """Write `count` values, each of which is read `reach` values later."""

    def write(count, reach):
        lines = (
            f"  %{n} = INPUT\n" * (n < count) + f"  OUTPUT %{n - reach}\n" * (n >= reach) for n in range(count + reach)
        )
        (path := tmp_path / "chain.mir").write_text(f"bb.0:\n{''.join(lines)}  RET\n")
        return path

    return write


def test_long_live_ranges_wrap_and_lose_no_value(export, chain):
    figure = export("svg", "--view", "live-ranges", *COLUMN, file=chain(100, 3))
    assert_legible(figure)
    assert {f"%{n}" for n in range(100)} <= {line.removesuffix(" …") for line in figure.lines}


def test_live_ranges_too_tall_for_a_height_show_the_chosen_part_and_say_so(export, chain):
    options = ("--view", "live-ranges", "--height", "70mm", "--select", "bb.0:150", *COLUMN)
    figure = export("svg", *options, file=chain(100, 3))
    assert_legible(figure)
    first, last = re.search(r"Only bb.0:(\d+) to bb.0:(\d+) is shown", " ".join(figure.lines)).groups()
    assert (int(first) <= 150 <= int(last), "only part" in figure.notes) == (True, True)


def test_a_dense_graph_is_a_matrix_with_a_cell_for_each_edge(export, chain):
    figure = export("svg", "--view", "interference", *COLUMN, file=chain(30, 8))
    assert_legible(figure)
    rects = (rect for rect in figure.root.iterfind(".//{*}rect") if rect.get("fill") == LIGHT["taken/75"])
    cells = [(float(rect.get("x")), float(rect.get("y"))) for rect in rects]
    xs, ys = (sorted(set(axis)) for axis in zip(*cells, strict=True))
    names = [int(line[1:]) for line in figure.lines if re.fullmatch(r"%\d+", line)]
    drawn = {frozenset((names[xs.index(x)], names[ys.index(y) + 1])) for x, y in cells}
    assert drawn == {frozenset((a, b)) for a, b in combinations(range(30), 2) if b - a <= 8}


def test_a_schedule_is_a_list_with_the_edges_of_its_graph(export):
    def edges(figure):
        heads = figure.root.iterfind(".//{*}path")
        return sorted(head.get("stroke") for head in heads if head.get("fill") not in (None, "none"))

    options = ("--view", "schedule", "--step", "machine-scheduler", "--llc", "embedded", "--no-legend")
    graph, column = (export("svg", *options, *size, file=SAMPLES / "weighted-sums.ll") for size in ((), COLUMN))
    assert_legible(column)
    assert edges(column) == edges(graph) != []
    opcodes = (re.findall(r"\b[A-Z]{3}\w+", " ".join(figure.lines)) for figure in (graph, column))
    assert next(opcodes) == next(opcodes)


def test_a_table_wraps_its_cells(export, tmp_path):
    names = ["alpha", "beta", "gamma", "delta", "epsilon"]
    sums = "".join(f"  total = total + {name}\n" for name in names)
    (path := tmp_path / "f.tac").write_text(
        f"f({', '.join(names)}, total):\nL:\n{sums}  if total < 9 goto L\n  return total\n"
    )
    options = ("--view", "table", "--passes", "liveness", "--step", "liveness")
    whole, column = (export("svg", *options, "--width", width, file=path) for width in ("140mm", "84mm"))
    assert min(column.points) > min(whole.points) * 84 / 140
    assert " ".join(column.lines).split().count("epsilon") == 5  # live in and out of two blocks, and used in one


def test_a_block_that_grows_has_no_blank_rows_in_the_before_half(export):
    options = ("--passes", "llc:early-ifcvt", "--step", "last", "--before-after", "--width", "178mm")
    grown = export("svg", *options, file=SAMPLES / "if-conversion.aarch64.mir")
    lowered = export("svg", "--passes", "phi-elim", "--step", "last", "--before-after")
    assert "before early-ifcvt" in grown.lines
    for figure in (grown, lowered):
        blocks = 0
        for group in figure.root.iterfind("{*}g"):
            lines = [(float(text[0].get("x")), float(text.get("y"))) for text in group.iterfind("{*}text")]
            for rect in (each for each in group.iterfind("{*}rect") if each.get("fill") == LIGHT["card"]):
                x, y, width, height = (float(rect.get(name)) for name in ("x", "y", "width", "height"))
                if height > 40:
                    blocks += 1
                    assert y + height - max(b for a, b in lines if x < a < x + width and b < y + height) < 17
        assert blocks >= 5


def test_a_figure_taller_than_a_page_says_so(export, chain):
    assert "more than a page" in export("svg", *COLUMN, file=chain(60, 3)).notes


def test_labels_of_graphviz_s_splines_do_not_meet(export, tmp_path):
    (path := tmp_path / "fork.mir").write_text(
        "bb.0:\n  successors: %bb.1(0x30000000), %bb.2(0x50000000)\n  BNZ %a, %bb.2\n"
        "bb.1:\n  B %bb.3\nbb.2:\n  OUTPUT %a, 1000000, 1000000\nbb.4:\n  OUTPUT %a\nbb.3:\n  RET\n"
    )
    texts = export("svg", "--layout", "dot", file=path).root.iterfind(".//{*}text")
    one, other = (float(text[0].get("x")) for text in texts if re.fullmatch(r"\d+%", "".join(text.itertext())))
    assert abs(one - other) > 3 * 6 + 6  # three characters, and a space
