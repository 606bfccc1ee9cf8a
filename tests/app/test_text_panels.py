"""The text diff, the assembly, the source and the histories, driven as a user drives them."""

import re
import subprocess

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from mirviz.draw.shapes import Text
from mirviz.draw.text.diff import Fold
from mirviz.processes import split_command
from tests.support.tools import tool

PADDING = "".join(f"    STRXui %0, %1, {n} :: (store (s64))\n" for n in range(12))
TWICE = f"""# RUN: llc -mtriple=aarch64 -run-pass=none %s
name: twice
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x0, $x1
    %0:gpr64 = COPY $x0
    %1:gpr64common = COPY $x1
{PADDING}    %2:gpr64 = ADDXrr %0, %1
    %3:gpr64 = ADDXrr %0, %1
    %4:gpr64 = EORXrr %2, %3
    $x0 = COPY %4
    RET_ReallyLR implicit $x0
"""
SUM = """long sum(long *items, int count) {
  long total = 0;
  for (int i = 0; i < count; i++)
    total += items[i] * 77;
  return total;
}
"""


def texts(row):
    return ["".join(span.text for span in part.spans) for part in row.parts if isinstance(part, Text)]


def shown(page):
    return [text for _, _, row in page.in_view() for text in texts(row)]


def click(app, page, wanted):
    """On the topmost target whose subject is wanted, after scrolling to it."""
    for index in range(len(page.rows)):
        for rect, hit in reversed(page.rows.row(index, page.viewport().width()).targets):
            if wanted(hit.subject):
                page.reveal(index)
                top = next(top for each, top, _ in page.in_view() if each == index)
                return app.click_point(page.viewport(), QPoint(round(rect.x + 3), round(top + rect.y + 8)))
    raise AssertionError("there is nothing like that to click")


def has_tab(app, title):
    return app.window.dock_area.docks[title].is_offered


def test_the_diff_folds_marks_chooses_and_spans_any_two_steps(app):
    app.open_text(TWICE, passes=("machine-cse", "dce", "color")).press("Alt+2", "B")
    panel = app.window.panel("Text diff")
    assert "first step" in shown(panel.page)[0]

    app.press("Right")
    assert "− 1 removed" in panel.about.text() and "~ 1 changed" in panel.about.text()
    assert "▸ 13 lines the same" in shown(panel.page)
    changed = next(line.row for line in panel.diff.differences if line.row.after)
    assert [changed.before.instruction.operands[index].name for index in changed.before_marks] == ["%3"]
    app.click_point(panel.copy)
    copied = QApplication.clipboard().text()
    assert "-  %4:gpr64 = EORXrr %2, %3\n+  %4:gpr64 = EORXrr %2, %2\n" in copied and "STRXui %0, %1, 3" not in copied

    app.click("bb.0:7")
    assert [text for text in shown(panel.page) if "the same" in text] == ["▸ 7 lines the same", "▸ 5 lines the same"]
    click(app, panel.page, lambda subject: isinstance(subject, Fold))
    assert "STRXui %0, %1, 3" in shown(panel.page)
    click(app, panel.page, lambda subject: getattr(subject, "value", None) == "%3")
    assert (app.viewpoint.selection.value, app.viewpoint.selection.step) == ("%3", 0)

    app.press("Right")
    assert "same instructions" in shown(panel.page)[0]
    app.press("Home", "D", "End")
    assert panel.about.text().startswith("input → color") and panel.base.currentText() == "input"
    app.press("D", "Home")
    assert panel.about.text().startswith("input → color")
    app.press("Shift+D", "End")
    assert panel.about.text().startswith("before and after color")


def test_histories_lead_to_each_pass_and_so_do_the_keys(app):
    app.open_text(TWICE, passes=("opt-phis", "machine-cse", "dce", "color"))
    assert not has_tab(app, "Assembly") and not has_tab(app, "Source")
    app.press("Ctrl+Right")
    assert "Choose" in app.window.status.currentMessage()

    app.click("bb.0:15")
    assert "History of the instruction\n▸ input + %3:gpr64 = ADDXrr %0, %1\nmachine-cse − " in app.inspector_text()
    app.follow("machine-cse")
    assert app.press("Alt+Y").window.panel("History").page.toPlainText().startswith("History of the instruction")
    assert app.viewpoint.step.name == "machine-cse" and app.viewpoint.site is None
    app.press("Ctrl+Right")
    assert "No later pass" in app.window.status.currentMessage()

    app.press("Home").click("bb.0:16", operand=0).press("Ctrl+Right", "Ctrl+Right")
    assert app.viewpoint.step.name == "color"
    register = app.viewpoint.site.instruction.operands[0].name
    assert f"▸ color {register}" in app.inspector_text().split("History of %4")[1]
    assert app.press("Ctrl+Left").viewpoint.step.name == "machine-cse"

    app.press("Alt+8")
    assert "no assembly" in shown(app.window.panel("Assembly").page)[0]
    app.press("Alt+9")
    assert "-g" in " ".join(shown(app.window.panel("Source").page))


def test_source_and_assembly_are_linked_to_the_graph(app, tmp_path):
    (path := tmp_path / "sum.c").write_text(SUM)
    app.open(path, clang=tool("clang-22"), target="x86-64", flags=("-O1", "-g"))
    assert has_tab(app, "Assembly") and has_tab(app, "Source")
    multiply = next(site for site in app.viewpoint.function.sites() if site.instruction.opcode.startswith("IMUL"))

    app.press("S", "Alt+9")
    badges = app.window.cfg.code_picture.marks.layout.badges
    assert badges[multiply.id][0].text == "; 4 total += items[i] * 77;"
    page = app.window.panel("Source").page
    chosen = []
    for _ in range(3):
        click(app, page, lambda subject: subject.line == 4)
        chosen.append(app.viewpoint.site)
    assert chosen[0] == chosen[2] == multiply and chosen[1].instruction.opcode.startswith("ADD")
    assert app.window.cfg.code_picture.marks.signs[chosen[1].id][0] == "▸"

    app.click(str(chosen[1].at), operand=0)
    assert "From sum.c:4" in app.inspector_text() and "History of total" in app.inspector_text()

    # The command, run by hand, prints the same assembly.
    app.press("Ctrl+Shift+C", "Alt+8")
    printed = subprocess.run(split_command(QApplication.clipboard().text()), capture_output=True, text=True).stdout
    panel = app.window.panel("Assembly")
    code = [text for text, _ in panel.page.rows.lines if re.match(r"\t\w", text)]
    assert code == re.findall(r"^\t\w.*", printed, re.MULTILINE)
    assert any("imul" in text for text in shown(panel.page))
    last = app.session.steps[-1].function
    returning = next(block for block in last.blocks if block.instructions[-1].opcode.startswith("RET"))
    click(app, panel.page, lambda subject: subject.block == returning.id)
    assert app.viewpoint.selection.block == returning.id
    assert any(block == returning.number and "ret" in text for text, block in panel.page.rows.lines)
