"""Reaching defs, live ranges, the register file and the counts, through keys and clicks."""

from mirviz.app.background import background_thread
from mirviz.draw.marks import Marks
from mirviz.draw.overlays.register_accesses import mark_register_accesses
from mirviz.draw.registers.contents import register_file_contents
from mirviz.draw.shapes import Text
from mirviz.files import SAMPLES
from mirviz.llvm.run import embedded
from mirviz.mir import At
from mirviz.passes import Settings
from tests.support.cases import CASES

LOOP = """
name: f
body: |
  bb.0:
    successors: %bb.1
    liveins: $w0, $w1
    $w8 = MOVi32imm 0
    $w9 = MOVi32imm 7
    $w10 = ADDWrr $w9, $w9
    $w19 = COPY $w1
  bb.1:
    successors: %bb.1, %bb.2
    $w8 = ADDWrr $w8, $w0
    CBNZW $w8, %bb.1
  bb.2:
    $w8 = COPY $w19
    RET_ReallyLR implicit $w8
"""


def heading(panel):
    return "".join(
        span.text for span in next(s for s in panel.canvas.picture.all_shapes() if isinstance(s, Text)).spans
    )


def click_subject(app, canvas, wanted):
    rect = next(rect for rect, hit in canvas.picture.targets if wanted(hit.subject))
    canvas.reveal(rect)
    return app.click_point(canvas, canvas.to_widget(rect.x + 5, rect.y + rect.height / 2))


def test_the_inspector_answers_about_defs(app):
    app.open_text(LOOP, target="aarch64", passes=()).press("R").click("bb.1:0", 1)
    text = app.inspector_text()
    assert "not unique: 2 defs reach it (bb.0:0 and bb.1:0)" in text
    assert "Nearest earlier def: written 2 instructions before" in text
    assert len(app.window.cfg.code_picture.marks.arrows) == 2

    text = app.click("bb.0:2", 1).inspector_text()
    assert "unique: defined at bb.0:1" in text
    assert "Used later? no" in text and "Safe to remove? yes" in text and "These would go with it" in text
    free = text.partition("Free to overwrite before it: ")[2].splitlines()[0].split()
    assert "$x10" in free and not {"$x0", "$x8", "$x9", "$x20", "$sp"} & set(free)

    text = app.press("Shift+M").click("bb.0:0").inspector_text()
    assert "Can it move before bb.0:0? no: bb.0:1 writes $w9" in text
    assert "Same def of $w9 at both? no" in text
    assert "Can it move before bb.1:0? yes" in app.click("bb.1:0").inspector_text()
    assert "pinned instruction" not in app.follow("Unpin it").inspector_text()


def test_the_register_file_follows_the_cursor(app, monkeypatch):
    app.open_text(LOOP, target="aarch64", passes=()).click("bb.0:2").press("Down")
    panel = app.window.panel("Registers")
    assert heading(panel) == "bb.0:3 $w19 = COPY $w1"
    assert register_file_contents(app.viewpoint).copy == ("$x1", "$x19")

    text = click_subject(app, panel.canvas, lambda chosen: chosen.value == "$w8").inspector_text()
    assert text.startswith("All that lives in $x8 (3)")
    assert app.viewpoint.site.at == At(0, 3)
    mark_register_accesses(app.viewpoint, marks := Marks())
    assert sorted(sign for sign, _ in marks.signs.values()) == list("RRWWW")
    assert app.follow("bb.2:0").inspector_text().startswith("All that lives in $x8")
    assert register_file_contents(app.viewpoint).copy == ("$x19", "$x8")

    width = panel.width()
    app.press("Shift+R")
    assert panel.width() > 1.5 * width
    assert "$b31" in {hit.subject.value for _, hit in panel.canvas.picture.targets}
    app.press("Shift+R")
    assert panel.width() == width

    monkeypatch.setattr(background_thread, "_VERY_LARGE", 0)
    app.press("Up", "Up", "Alt+4", "Alt+6", "Shift+P", "Shift+C").click("bb.0:3")
    app.wait_until(lambda: heading(panel) == "bb.0:3 $w19 = COPY $w1")


def test_pressure_and_the_chart(app):
    app.open(SAMPLES / "register-rich.x86.mir", step="coalesce", settings=Settings(registers=3))
    app.press("Alt+4", "Shift+P")
    assert "peaks at bb.1:12, with 8/3" in app.window.status.currentMessage()
    assert "General purpose: 8/3" in app.inspector_text()

    canvas = app.window.panel("Live ranges").canvas
    chart, column = canvas.picture, canvas.picture.locate(app.viewpoint.selection)
    app.click_point(canvas, canvas.to_widget(column.x - 3, chart.top + 21))
    assert (app.viewpoint.selection.value, app.viewpoint.site.at) == (chart.tracks[1].title, At(1, 11))


def test_counts_lead_to_the_code(app):
    app.open(SAMPLES / "logs" / "across-a-call.aarch64.log").press("Alt+6")
    panel = app.window.panel("Counts")
    app.click_point(panel.costliest)
    assert app.viewpoint.step.name == "greedy" and app.viewpoint.site.instruction.opcode == "STRXui"
    assert "a call (inferred): 12 values live across the call" in app.inspector_text()
    first = app.viewpoint.site
    assert app.press("Shift+C").viewpoint.site != first
    assert panel.items.rows.items[panel.items.currentIndex().row()].id == app.viewpoint.site.id

    app.click_row(panel.totals, panel.totals.rows.rowCount() - 1).click_row(panel.items, 0)
    assert "frame-setup" in app.viewpoint.site.instruction.flags
    click_subject(app, panel.trend, lambda index: index == 0)
    assert app.viewpoint.index == 0


def test_counts_cover_every_round_of_allocation(app):
    flags = ("-march=rv64gcv", "-ffreestanding")
    app.open(CASES / "vector-spill.c", step="last", target="riscv64-linux-gnu", flags=flags).press("Alt+6")
    panel = app.window.panel("Counts")
    totals = [panel.totals.model().index(0, column).data() for column in (1, 3, 4)]
    assert totals == ["0", "3 (cost 21.25)", "4 (cost 80)"]  # as in llc's remarks
    assert panel.items.width() > 300
    app.click_point(panel.costliest)
    assert app.viewpoint.site.instruction.opcode == "VS8R_V"
    assert ("spill it to %stack." if embedded.is_installed() else "need 40 of 32 vector") in app.inspector_text()


def test_counts_say_what_is_not_known(app):
    app.open_text(LOOP, target="aarch64", passes=()).press("Alt+6", "Shift+C")
    panel = app.window.panel("Counts")
    assert "-print-before=virtregrewriter" in panel.summary.text()
    assert panel.totals.model().index(0, 1).data() == "not known"
    assert not panel.costliest.isEnabled()
