"""A source file of a project in the window: its compile database, a pasted command, and its C++ names."""

import json

import pytest
from PySide6.QtWidgets import QApplication

from mirviz.app.features.opening.function_picker import FunctionPicker
from mirviz.app.features.pipeline.run_bar import RunBar
from mirviz.app.features.pipeline.unused_options import UnusedOptionsLine
from tests.support import tools

SOURCE = """
#include "factor.h"
namespace geo {
int other() { return 1; }
int scaled(int a) { return a * FACTOR + OFFSET; }
}
"""


@pytest.fixture
def source(tmp_path):
    tools.tool("clang-22")
    for folder in ("include", "src", "build"):
        (tmp_path / folder).mkdir()
    (tmp_path / "include/factor.h").write_text("#define FACTOR 1234\n")
    (tmp_path / "src/geo.cpp").write_text(SOURCE)
    return tmp_path / "src/geo.cpp"


def command(source, offset, more=""):
    root = source.parents[1]
    return f"g++ -O2 -DOFFSET={offset} -I{root}/include {more} -MD -c {source} -o {root}/geo.o"


def code(app):
    return " ".join(line.text for line in app.viewpoint.function.instructions())


def test_the_line_over_the_graph_names_the_database_and_every_flag_left_out(app, source):
    database = source.parents[1] / "build/compile_commands.json"
    entry = {"directory": str(database.parent), "file": str(source)}
    database.write_text(json.dumps([entry | {"command": command(source, 77, "-fplugin=x.so -flto")}]))
    app.open(source, "scal")
    assert "1234" in code(app)
    line = app.window.findChild(UnusedOptionsLine)
    assert line.isVisible()
    assert all(word in line.text.text() for word in (str(database), "-fplugin=x.so", "-flto"))
    assert "without link-time optimisation" in line.text.toolTip()
    assert app.window.findChild(FunctionPicker).currentText() == "geo::scaled(int)"
    assert "geo::scaled(int)" in app.inspector_text()


def test_a_pasted_command_opens_its_source_and_one_in_the_flags_field_replaces_it(app, source):
    QApplication.clipboard().setText(command(source, 77))
    app.press("Ctrl+V")
    assert app.error is None
    app.session.open_function("_ZN3geo6scaledEi")
    assert "77" in code(app.settle())
    flags = app.window.findChild(RunBar).fields.flags
    QApplication.clipboard().setText(command(source, 88))
    app.click_point(flags).press("Ctrl+A", "Ctrl+V", "Return")
    assert app.error is None
    assert "88" in code(app)
    assert not list(source.parents[1].rglob("*.[od]"))


def test_a_purpose_that_does_not_fit_ends_in_an_ellipsis(app, source):
    app.open(source, flags=tuple(command(source, 1).split()))
    purpose = app.window.caption.purpose
    assert purpose.shown_text == purpose.text()
    purpose.resize(80, purpose.height())
    assert purpose.shown_text.endswith("…")
