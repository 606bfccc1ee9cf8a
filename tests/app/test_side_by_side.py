"""Two runs in one window."""

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mirviz.app.features.comparing.window import SideBySide
from mirviz.files import SAMPLES
from mirviz.project.opening import Request
from mirviz.sources import Input, Options
from mirviz.view.viewpoint import Selection
from tests.app.test_pipeline import retype
from tests.support.tools import tool

MIR = """# RUN: llc -mtriple=aarch64 -run-pass=none %s
---
name: {name}
body: |
  bb.0:
    %{a}:gpr64 = COPY $x0
    %{b}:gpr64 = ADDXrr %{a}, %{a}
    %9:gpr64 = ADDXrr %{a}, %{a}
    %10:gpr64 = EORXrr %{b}, %9
    $x0 = COPY %10
    RET_ReallyLR implicit $x0
...
"""
IR = """target triple = "x86_64-linux-gnu"
define i32 @scaled(ptr %p, i32 %a) {
  %loaded = load i32, ptr %p
  br label %next
next:
  %sum = add i32 %a, %loaded
  ret i32 %sum
}
define i32 @branching(i32 %a, i32 %b, i1 %c) {
  %product = mul i32 %a, %b
  br i1 %c, label %yes, label %no
yes:
  call void @effect(i32 %product)
  ret i32 1
no:
  ret i32 0
}
declare void @effect(i32)
"""


def settled(app, qtbot):
    both = app.window.findChildren(SideBySide)[-1]
    with qtbot.waitActive(both):
        both.activateWindow()
    return rested(app, both)


def rested(app, both, *keys):
    app.press(*keys)
    for _ in range(2):
        app.wait_until(lambda: both.is_idle)
        QTest.qWait(25)
    return both


def steps(both):
    return [side.session.viewpoint.step.name for side in both.sides]


def text_request(text, *passes):
    return Request(Input("test.mir", text.encode()), Options(passes))


def test_two_sets_of_flags_open_at_the_pass_that_one_turns_off(app, qtbot, tmp_path):
    (path := tmp_path / "f.ll").write_text(IR)
    app.open(path, "branching", llc=tool("llc-22")).press("Ctrl+K")
    dialog = QApplication.activeModalWidget()
    assert retype(app, dialog.columns[1].flags, "") and "same run" in dialog.problem.text()
    retype(app, dialog.columns[1].flags, "-disable-machine-sink")
    both = settled(app, qtbot)

    assert "branching: the runs first differ at machine-sink" in both.verdict.text()
    assert "-disable-machine-sink" in both.sides[1].title.text() and steps(both)[0] == "machine-sink"
    for side in both.sides:
        marked = [side.session.viewpoint.function.find(each) for each in side.cfg.code_picture.marks.tints]
        assert any(site.instruction.opcode.startswith("IMUL") for site in marked)
        assert side.session.viewpoint.selection

    assert steps(rested(app, both, "Home")) == ["x86-isel"] * 2 and not both.sides[0].cfg.code_picture.marks.tints
    assert steps(rested(app, both, "End")) == ["x86-asm-printer"] * 2
    assert app.viewpoint.index == 0
    assert steps(rested(app, both, "Ctrl+Home"))[0] == "machine-sink"
    assert "scaled: no difference" in rested(app, both, "]").verdict.text()
    rested(app, both, "Ctrl+W")
    assert not app.window.findChildren(SideBySide)


def test_renumbering_is_no_difference_and_the_selection_is_shared(app, qtbot):
    a = text_request(MIR.format(name="f", a=0, b=1), "opt-phis", "machine-cse", "dce")
    b = text_request(MIR.format(name="other", a=0, b=1) + MIR.format(name="f", a=5, b=7), "opt-phis", "dce")
    SideBySide(app.window, a, b, ("<b>one", "two"), lambda viewpoint: f"step {viewpoint.index}").show()
    both = settled(app, qtbot)
    assert both.verdict.text().startswith("f: the runs first differ at machine-cse. Only A has this pass.")
    assert [side.figures.text() for side in both.sides] == ["after machine-cse · step 2", "after opt-phis · step 1"]
    here, there = (side.session for side in both.sides)
    assert there.viewpoint.site.instruction.opcode == "ADDXrr" and here.viewpoint.site is None
    assert [cell.text for cell in both.passes.rows.cells(1)] == ["opt-phis", "same"]

    app.click_row(both.passes, 0)
    entry = here.viewpoint.function.blocks[0]
    here.select(Selection(entry.id, entry.ids[1], 0, "%1"))
    assert there.viewpoint.selection.value == "%7"

    left, right = (side.cfg.canvas for side in both.sides)
    start = right.origin
    app.drag(left, QPoint(5, 5), 30, 40)
    assert right.origin == start + QPoint(30, 40)
    rested(app, both, "T")
    app.drag(left, QPoint(5, 5), 30, 40)
    assert right.origin == start + QPoint(30, 40)


def test_two_targets_show_what_each_pass_did_and_a_failed_run_is_not_compared(app, qtbot):
    a, b = (Request(Input(str(SAMPLES / "logs" / f"fibonacci.{name}.log"))) for name in ("x86", "aarch64"))
    SideBySide(app.window, a, b, ("x86", "AArch64")).show()
    both = settled(app, qtbot)
    assert steps(both) == ["x86-isel", "aarch64-isel"] and not both.sides[0].cfg.code_picture.marks.tints
    while steps(both)[0] != "phi-node-elimination":
        rested(app, both, "Right")
    assert steps(both)[1] == "phi-node-elimination"
    assert all(side.cfg.code_picture.marks.layout.ghosts for side in both.sides)
    rested(app, both, "G")
    assert "differs" in [key.meaning for key in both.sides[1].cfg.code_picture.legend]

    SideBySide(app.window, a, Request(b.input, function="absent"), ("", "")).show()
    both = settled(app, qtbot)
    assert "could not be compared" in both.verdict.text() and "absent" in both.sides[1].banner.message.text()
