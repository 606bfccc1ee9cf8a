"""From a failing test to the instruction at fault, driven as a user drives it."""

import pytest

from mirviz.app.features.lit_test.run_line_offer import RunLineOffer
from tests.app.test_text_panels import click, shown
from tests.support.tools import tool

TEST = """; RUN: llc -mtriple=aarch64-linux-gnu < %s | FileCheck %s
; RUN: llc -mtriple=x86_64-linux-gnu < %s | FileCheck %s --check-prefixes=CHECK,X86
; RUN: llc -time-trace < %s
define i32 @first(i32 %a) {
; CHECK-LABEL: first:
  ret i32 %a
}
define i32 @triple(i32 %a) {
; CHECK-LABEL: triple:
; X86: kill
; X86-NEXT: imull $3
  %b = mul i32 %a, 3
  ret i32 %b
}
"""


@pytest.fixture
def test(tmp_path):
    tool("llc-22")
    (path := tmp_path / "test.ll").write_text(TEST)
    return path


def results(panel):
    return [[cell.text for cell in panel.table.rows.cells(row)[:2]] for row in panel.table.rows.items]


def test_a_failed_check_leads_to_its_instruction_and_its_passes(app, test):
    app.open(test)
    offer = app.window.findChild(RunLineOffer)
    assert offer.choice.count() == 3 and app.viewpoint.function.name == "first"
    panel = app.click_point(offer.test_button).window.panel("Test")
    assert results(panel) == [["1", "passes"], ["2", "fails"], ["3", "not run"]]
    assert app.viewpoint.function.name == "triple" and app.viewpoint.site.instruction.opcode.startswith("LEA")
    assert "x86-isel" in app.window.panel("History").page.toPlainText()
    assert any("imull $3" in line for line in shown(panel.test)) and any("leal" in line for line in shown(panel.page))

    click(app, panel.page, lambda subject: "retq" in panel.page.rows.links.lines[subject.line])
    assert app.viewpoint.site.instruction.opcode.startswith("RET")
    app.click_row(panel.table, 2)
    assert "-time-trace" in " ".join(shown(panel.page))

    test.write_text(TEST.replace("imull $3", "leal"))
    app.press("F5")
    assert results(panel)[1] == ["2", "passes"]


def test_opening_with_a_run_line_shows_its_failure(app, test):
    app.open(test, "triple", run=2)
    assert app.window.panel("Test").isVisible() and app.viewpoint.site.instruction.opcode.startswith("LEA")


def test_the_failed_lines_are_in_view_again_after_a_second_run(app, test):
    test.write_text(TEST.replace("define i32 @triple", "\n" * 40 + "define i32 @triple"))
    panel = app.open(test, run=2).press("Ctrl+Shift+T").window.panel("Test")
    assert any("imull $3" in line for line in shown(panel.test)) and any("leal" in line for line in shown(panel.page))


def test_a_test_that_does_not_open_whole_can_be_run(app, test):
    run = "; RUN: split-file %s %t\n; RUN: llc -mtriple=x86_64 < %t/b.ll | FileCheck %s --check-prefix=X86\n"
    test.write_text(f"{run};--- a.ll\nnot IR\n;--- b.ll\n{TEST[TEST.index('define') :]}")
    assert app.open(test).error
    app.press("Ctrl+Shift+T")
    assert app.viewpoint.function.name == "triple" and app.viewpoint.site.instruction.opcode.startswith("LEA")


def test_a_click_on_the_assembly_chooses_the_instruction_and_back(app, test):
    app.open(test, "triple", target="x86-64").press("Alt+8")
    page, last = app.window.panel("Assembly").page, app.session.steps[-1].function
    multiply, returning = (site for site in last.sites() if site.instruction.opcode.startswith(("LEA", "RET")))
    click(app, page, lambda subject: subject.instruction == multiply.id)
    assert app.viewpoint.site.id == multiply.id
    app.press("End").click(str(returning.at))
    assert [page.rows.lines[row][0].split() for row in page.rows.chosen_rows()] == [["retq"]]
