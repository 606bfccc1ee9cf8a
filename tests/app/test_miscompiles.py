"""The window runs the code in the background, and goes to the instruction with the wrong value."""

from mirviz.files import SAMPLES
from tests.checks.test_behaviour import LOOP
from tests.support import tools
from tests.support.plant import faulty_llc

SAMPLE = SAMPLES / "failures" / "lost-product.mir"


def marked_row(app):
    table = app.window.show_panel("Problems").runs.table
    app.settle()
    row = table.selectionModel().selectedRows()[0].row()
    return [table.model().index(row, column).data() for column in range(4)]


def test_opening_goes_to_the_miscompiled_function_and_its_wrong_value(app, tmp_path):
    path = tmp_path / "loop.ll"
    path.write_text(tools.c_to_ir("int first(int x) { return x + 1; }" + LOOP, "aarch64"))
    app.press("Ctrl+Shift+F8")
    app.open(path, llc=str(faulty_llc(tmp_path, "mix", "phi", after="machine-cse"))).settle()
    assert (app.viewpoint.function.name, app.viewpoint.step.name) == ("mix", "plant")
    assert app.viewpoint.site.instruction.is_phi
    _, right, _, wrong = marked_row(app)
    assert right.split()[0] == wrong.split()[0] == app.viewpoint.site.instruction.defs[0].name
    assert right != wrong
