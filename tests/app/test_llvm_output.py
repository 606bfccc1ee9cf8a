"""The panels of the compiler's output and of the scheduler."""

import pytest
from PySide6.QtCore import QPoint

from mirviz.draw.shapes import Text
from mirviz.files import SAMPLES
from mirviz.view.message_links import MessageLink
from tests.support import tools

pytest.importorskip("llvmlite")

SAMPLE = SAMPLES / "weighted-sums.ll"


def texts(picture):
    return ["".join(span.text for span in shape.spans) for shape in picture.all_shapes() if isinstance(shape, Text)]


def wait_for_reasons(app):
    app.wait_until(lambda: app.viewpoint.step.reasons_from)
    return app.settle()


def click_links(app, page, line):
    """Click each link of the first line that holds a text, and yield the selection after it."""
    page.scroll_to(next(index for index, each in enumerate(page.rows.lines) if line in each.text))
    _, top, row = next(each for each in page.in_view() if line in page.rows.lines[each[0]].text)
    for area in [area for area, hit in row.targets if isinstance(hit.subject, MessageLink)]:
        yield app.click_point(page.viewport(), QPoint(int(area.x + 3), int(top + area.y + 5))).viewpoint


def test_a_moved_instruction_leads_to_its_reason_and_its_graph(app):
    app.open(SAMPLE, step="machine-scheduler", llc="embedded")
    assert "the embedded LLVM 22" in app.window.caption.origin.text()
    wait_for_reasons(app).click("bb.1:1")
    assert "from the bottom" in app.inspector_text() and "on the critical path" in app.inspector_text()
    panel = app.follow("Show the dependence graph").window.panel("Schedule")
    assert panel.isVisible() and "bb.1:0 to bb.1:5 6 instructions, critical path 8 cycles" in texts(
        panel.canvas.picture
    )
    app.click("bb.3:0")
    assert panel.regions.currentText().startswith("bb.3:0") and "bb.3:0 to" in texts(panel.canvas.picture)[0]


def test_the_coalescer_s_refusals_are_events(app):
    wait_for_reasons(app.open(SAMPLE, step="register-coalescer", llc="embedded")).click("bb.0:0")
    assert "$x7 is a physical register" in app.inspector_text()
    assert any(event.kind == "left-alone" for event in app.window.show_panel("Events").table.rows.items)


def test_another_release_gets_an_offer_instead_of_wrong_reasons(app):
    app.open(SAMPLE, step="machine-scheduler", llc=tools.tool("llc-16")).press("Alt+D")
    app.wait_until(lambda: "makes other code" in app.inspector_text())
    assert not app.viewpoint.step.regions
    wait_for_reasons(app.click_point(app.window.panel("Schedule").offer))
    assert app.viewpoint.step.regions and app.session.opening.compiler_name == "the embedded LLVM 22"


def test_a_search_finds_a_line_whose_names_are_links(app):
    app.open(SAMPLE, llc="embedded", flags=("-debug-only=regalloc",)).press("Alt+M")
    panel = app.window.panel("Output")
    panel.search.setFocus()
    app.type("can only merge")
    app.press("Return").settle()
    heading, *found = panel.page.rows.lines
    assert heading.text == f"register-coalescer: {len(found)}"
    app.click_point(panel.page.viewport(), QPoint(600, 25))
    assert (app.viewpoint.step.name, panel.search.text()) == ("register-coalescer", "")

    slot, physical, virtual = click_links(app, panel.page, "544B\t$x0 = COPY")
    assert slot.site.instruction.text.startswith("$x0 = COPY %42")
    assert (physical.selection.value, virtual.selection.value) == ("$x0", "%42")
    # The pass removed %3, so its link leads to the step before, while the output stays.
    gone, kept = click_links(app, panel.page, "Success: %3 -> %45")
    assert (gone.selection.value, gone.index, kept.selection.value) == ("%3", kept.index - 1, "%45")
    block, *_ = click_links(app, panel.page, "successors: %bb.2")
    assert block.block.name == "bb.2"
