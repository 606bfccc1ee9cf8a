from tests.support.hint_logs import STORE, log_of


def test_choosing_a_hint_goes_to_its_instruction(app):
    app.open_text(log_of(("machine-cse", [("SUB32rr", "ADD32rr")]), ("machine-sink", [(STORE, "")])), "f.log")
    app.press("Alt+7")
    panel = app.window.panel("Problems")
    app.wait_until(panel.hints.isVisible)
    assert not panel.table.rows.items and len(panel.hints.rows.items) == 2

    app.click_row(panel.hints, 0)  # the store, in the last step that has it
    assert (app.viewpoint.step.name, app.viewpoint.site.instruction.opcode) == ("machine-cse", "MOV32mr")
    app.press("End").click_row(panel.hints, 1)
    assert (app.viewpoint.step.name, app.viewpoint.site.instruction.opcode) == ("machine-cse", "ADD32rr")
