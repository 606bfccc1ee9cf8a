"""Each format is read back by something other than mirviz: an XML parser, poppler, Graphviz, fontTools, Qt."""

import base64
import io
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import pygraphviz
import pytest
from fontTools.ttLib import TTFont
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from PySide6.QtGui import QImage

from mirviz.draw.theme import THEMES, theme_named
from mirviz.draw.views import VIEWS
from mirviz.export import FORMATS

NAME = """a<b> & "c" 'é' \\N ]]>"""


@pytest.fixture
def oddly_named(loop):
    loop.write_text(loop.read_text().replace("name: count", "name: '" + NAME.replace("'", "''") + "'"))
    return loop


def as_graphviz_draws(data):
    """The text that Graphviz puts on the page."""
    drawn = ElementTree.fromstring(pygraphviz.AGraph(string=data.decode()).draw(format="svg", prog="dot"))
    return "".join(text.text for text in drawn.iterfind(".//{*}text")).replace("\xa0", " ")


# The first of these needs LLVM, and the others other passes. They have tests of their own.
@pytest.mark.parametrize("view", [view for view in VIEWS if view not in ("schedule", "dominators", "table")])
def test_every_view_comes_out_in_every_format(export, view):
    options = ("--view", view, "--step", "color" if view in ("registers", "interference") else "input")
    assert "%1" in " ".join(export("svg", *options, "--theme", "dark").lines)
    assert "count" in export("pdf", *options, "--theme", "print").poppler("pdftotext")
    assert not QImage.fromData(export("png", *options).data).isNull()
    assert "%4" in as_graphviz_draws(export("dot", "--view", view, "--step", "dce", "--select", "bb.2:0").data)
    assert b"<svg" in export("html", *options).data


def test_svg_keeps_a_line_in_one_piece_and_embeds_its_characters(export):
    figure = export("svg")
    assert "%4:gpr32common = SUBWri %2, 1, 0" in figure.lines
    fonts = [TTFont(io.BytesIO(base64.b64decode(data))) for data in re.findall(rb"base64,([^)]+)", figure.data)]
    held = {chr(code) for font in fonts for code in font.getBestCmap()}
    assert len(fonts) == 2
    assert set("".join(figure.lines)) <= held
    assert "q" not in held


def test_pdf_has_real_text_and_its_fonts(export):
    figure = export("pdf")
    assert "%4:gpr32common = SUBWri %2, 1, 0" in figure.poppler("pdftotext", "-layout")
    fonts = figure.poppler("pdffonts").splitlines()[2:]
    assert fonts
    assert all("JetBrainsMono" in font and font.split()[-5] == "yes" for font in fonts)


def test_names_come_out_as_typed(export, oddly_named):
    assert f"{NAME}  input" in export("svg").lines
    assert NAME in export("pdf").poppler("pdftotext", "-layout")
    assert NAME in as_graphviz_draws(export("dot").data)


@hypothesis_settings(max_examples=20)
@given(st.text(st.sampled_from("<>&\"'\\]{}$é中;#=/-\x01 ab"), min_size=1, max_size=20).filter(str.strip))
def test_any_caption_stays_text(export, caption):
    shown = caption.replace("\x01", "\ufffd").rstrip()
    assert shown in export("svg", f"--caption={caption}").lines
    graph = pygraphviz.AGraph(string=export("dot", f"--caption={caption}", f"--note=bb.1={caption}").data.decode())
    assert sorted(graph.nodes()) == ["bb.0", "bb.1", "bb.2", "bb.3"]


def test_dot_has_the_edges_of_the_view(export):
    def edges(*options):
        graph = pygraphviz.AGraph(string=export("dot", *options).data.decode())
        return {tuple(end.removeprefix("value ") for end in edge) for edge in graph.edges()}

    assert edges() == {("bb.0", "bb.1"), ("bb.1", "bb.2"), ("bb.1", "bb.3"), ("bb.2", "bb.1")}
    assert edges("--blocks", "bb.2") == {("from bb.1", "bb.2"), ("bb.2", "to bb.1")}
    assert edges("--view", "phi-web") == {("%0", "%2"), ("%4", "%2"), ("%1", "%3"), ("%3", "%3")}
    interference_graph = set(map(frozenset, edges("--view", "interference", "--step", "dce")))
    assert {"%1", "%4"} in interference_graph
    assert {"%4", "%5"} not in interference_graph


def test_another_process_at_another_time_gives_the_same_bytes(loop, tmp_path):
    script = "import sys, mirviz.cli as cli\nfor line in sys.stdin: cli.main(line.split(), standalone_mode=False)"
    options = "--step phi-elim --select %2 --overlays changes,phi-webs,live-sets,pressure"
    wanted = [*((view, "svg") for view in VIEWS), *(("cfg", format) for format in FORMATS)]
    lines = "".join(f"export {loop} {options} --view {view} -o {view}.{format}\n" for view, format in wanted)
    runs = []
    for seed, zone in (("1", "UTC"), ("2", "Asia/Kolkata")):
        (folder := tmp_path / seed).mkdir()
        bare = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "QT_QPA_PLATFORM")}
        env = bare | {"PYTHONHASHSEED": seed, "TZ": zone}
        subprocess.run([sys.executable, "-c", script], input=lines.encode(), cwd=folder, env=env, check=True)
        runs.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert len(runs[0]) == len(VIEWS) + len(FORMATS) - 1
    assert [name for name in runs[0] if runs[0][name] != runs[1][name]] == []


def test_without_qt_svg_works_and_png_says_what_to_install(export, mirviz, loop, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "PySide6.QtGui", None)
    assert export("svg").lines
    result = mirviz("export", loop, "-o", tmp_path / "a.png")
    assert result.exit_code == 2
    assert "apt install" in result.stderr


def test_the_print_theme_is_grey_and_has_every_colour(export):
    assert all(theme_named(name).colours.keys() == theme_named("light").colours.keys() for name in THEMES)
    assert QImage.fromData(export("png", "--step", "opt-phis", "--theme", "print").data).allGray()
    assert not QImage.fromData(export("png", "--step", "opt-phis").data).allGray()


@pytest.fixture
def long_block(tmp_path):
    path = tmp_path / "long.mir"
    path.write_text("name: long\nbody: |\n  bb.0:\n" + "".join(f"    %{n}:gpr32 = COPY $w0\n" for n in range(2500)))
    return path


def test_a_png_too_large_offers_a_scale_that_works(export, mirviz, long_block, tmp_path):
    result = mirviz("export", long_block, "--passes", "", "-o", tmp_path / "a.png")
    assert result.exit_code == 2
    assert "SVG" in result.stderr
    assert not (tmp_path / "a.png").exists()
    scale = re.search(r"--scale ([\d.]+)", result.stderr)[1]
    assert QImage.fromData(export("png", "--passes", "", "--scale", scale, file=long_block).data).height() > 30_000


def test_a_pdf_page_stays_within_what_viewers_show(export, long_block):
    figure = export("pdf", "--passes", "", file=long_block)
    assert "shrunk" in figure.notes
    assert int(re.search(r"Page size: +\d+ x (\d+) pts", figure.poppler("pdfinfo"))[1]) <= 14_400
    assert set(re.findall(r"%(\d+):gpr32 = COPY", figure.poppler("pdftotext"))) == set(map(str, range(2500)))
