"""The IR panel, and the IR passes as steps."""

import random

from PySide6.QtCore import QPoint

from mirviz.view.chosen_value import chosen_names
from tests.support.ir_samples import SUM
from tests.support.plant import llc_with_faulty_ir_pass
from tests.support.tools import c_to_ir


def open_sum(app, **options):
    return app.open_text(c_to_ir(SUM, "x86-64", "-O1", "-gline-tables-only"), "sum.ll", **options)


def go_to(app, name):
    app.session.go_to([step.name for step in app.session.steps].index(name))
    return app.settle()


def test_the_panel_follows_the_selection_and_a_click_chooses_machine_code(app):
    open_sum(app).press("Alt+L")
    page = app.window.panel("IR").page
    app.click(str(next(site.at for site in app.viewpoint.function.sites() if site.instruction.opcode == "XOR32rr")))
    assert [page.rows.lines[row][1].instruction.opcode for row in page.rows.chosen_rows()] == ["xor"]
    row = next(row for row, (_, site) in enumerate(page.rows.lines) if site and site.instruction.opcode == "mul")
    page.scroll_to(row)
    top = next(top for index, top, _ in page.in_view() if index == row)
    app.click_point(page.viewport(), QPoint(60, round(top) + 5))
    assert app.viewpoint.site.instruction.opcode == "IMUL32rr"


def test_the_switch_adds_ir_steps_and_keeps_the_step_in_view(app):
    go_to(open_sum(app), "machine-sink").press("Ctrl+Shift+I")
    assert app.viewpoint.step.name == "machine-sink"
    listed = [app.session.steps[index].name for index in app.session.listed_steps()]
    assert listed[:5] == ["input", "loop-simplify", "loop-reduce", "codegenprepare", "x86-isel"]
    go_to(app, "loop-reduce").press("Alt+R")
    assert app.window.panel("Registers").cover.isVisible()
    assert not go_to(app, "x86-isel").window.panel("Registers").cover.isVisible()
    go_to(app, "loop-reduce").press("Ctrl+Shift+I")
    assert not any(step.function.is_ir for step in app.session.steps)


def test_a_click_on_an_ir_value_follows_it_through_renumbering(app):
    go_to(open_sum(app, ir=True), "loop-reduce")
    site = next(site for site in app.viewpoint.function.sites() if site.instruction.opcode == "load")
    app.click(str(site.at), 0)
    assert app.viewpoint.selection.value == site.instruction.defs[0].name
    assert "Uses (1)" in app.inspector_text() and "$rax" not in app.inspector_text()
    earlier = go_to(app, "input").viewpoint.site.instruction.defs[0].name
    assert earlier != site.instruction.defs[0].name and chosen_names(app.viewpoint) == {earlier}
    assert not chosen_names(go_to(app, "x86-isel").viewpoint)


def test_a_faulty_ir_pass_opens_at_its_step(app, tmp_path):
    app.press("Ctrl+Shift+F8")  # run the code
    open_sum(app, ir=True, llc=str(llc_with_faulty_ir_pass(tmp_path, "sum", "consthoist")))
    assert app.viewpoint.step.name == "plant-ir" and app.viewpoint.step.problems


def test_every_panel_and_overlay_works_on_either_side_of_selection(app):
    open_sum(app, ir=True)
    dice = random.Random(0)
    rows = app.window.commands.rows.items()
    for action in [action for action, row in rows if row.menu in ("Overlays", "Panels", "Go")]:
        if app.window.commands.rows[action].text.endswith("…"):
            continue
        action.trigger()
        for name in ("x86-isel", dice.choice(["input", "loop-reduce", "codegenprepare"])):
            function = go_to(app, name).viewpoint.function
            site = dice.choice([site for site in function.sites() if site.instruction.defs])
            if name != "x86-isel":
                app.click(str(site.at), 0)
            assert not app.error, action.text()
