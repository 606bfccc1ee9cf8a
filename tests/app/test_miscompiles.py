"""The window runs the code in the background, and goes to the instruction with the wrong value."""

import mirviz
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


def test_a_workspace_keeps_the_two_runs(app, tmp_path):
    timeline = mirviz.load(SAMPLE, passes=["llc:machine-cp"], llc=tools.tool("llc-16"))
    found = timeline.behaviour.miscompile
    assert (timeline.ok, found.args, found.expected, found.got) == (False, (1,), 100 + 3 * 1, 100)
    timeline.save(tmp_path / "saved.mirviz")
    assert mirviz.load(tmp_path / "saved.mirviz").behaviour.miscompile == found
    app.open(tmp_path / "saved.mirviz")
    assert marked_row(app)[1::2] == ["$esi = 3", "$ecx = 0"]


def test_the_gallery_has_a_miscompile_and_a_row_selects_its_instruction(app):
    gallery = app.window.show_panel("Samples").list
    app.click_row(gallery, [gallery.item(row).text() for row in range(gallery.count())].index("A silent miscompile"))
    assert (app.viewpoint.step.name, app.viewpoint.site.instruction.opcode) == ("machine-cp", "INLINEASM")
    app.click_row(app.window.show_panel("Problems").runs.table, 0)
    assert app.viewpoint.site.instruction.opcode == "MOV32ri"
