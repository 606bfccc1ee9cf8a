"""Stepping through LLVM's greedy allocator, and asking it why a value is spilled."""

import pytest
from PySide6.QtCore import QUrl

from mirviz.draw.shapes import Text
from tests.support import tools
from tests.support.cases import CASES

pytest.importorskip("llvmlite")


def texts(picture):
    return ["".join(span.text for span in shape.spans) for shape in picture.all_shapes() if isinstance(shape, Text)]


def test_three_clicks_tell_why_the_costliest_spill_is_there(app):
    tools.tool("clang-22")
    app.open(CASES / "hot-loop.c", target="x86-64")
    assert not any(step.decisions for step in app.session.steps)
    counts = app.window.show_panel("Counts")
    app.settle().click_point(counts.costliest).click_point(counts.why)
    story = counts.story.page.toPlainText()
    assert story.startswith("Why is this spilled?")
    assert story.index("evicts") < story.index("split it around") < story.index("spill it to")
    assert "Why is this spilled?" in app.inspector_text()
    assert "Likely cause" not in app.inspector_text()

    counts.story.page.anchorClicked.emit(QUrl("0"))
    decision = app.settle().viewpoint.step.decisions[app.viewpoint.decision]
    panel = app.window.show_panel("Interference")
    assert (decision.kind, panel.decision_list.sentence.text()) == ("evict", decision.text)
    assert {"evicted", "$rax", *decision.values} <= set(texts(panel.canvas.picture))
    app.click_point(panel.decision_list.lines)
    assert panel.lines.isVisible()
    assert f"evicting {decision.register} interference" in panel.lines.toPlainText()


def test_the_keys_of_the_built_in_allocators_step_through_greedy(app):
    tools.tool("clang-22")
    app.open(CASES / "hot-loop.c", target="x86-64").press(".")
    assert (app.viewpoint.step.name, app.viewpoint.decision) == ("greedy", 0)
    decisions = app.press(".", ".", ",").viewpoint.step.decisions
    assert app.viewpoint.decision == 1
    app.press(">")
    assert decisions[app.viewpoint.decision].kind == "evict"
    assert "embedded LLVM" in app.window.show_panel("Interference").decision_list.count.text()


def test_it_says_why_another_llvms_reasons_are_not_shown(app):
    app.open(CASES / "hot-loop.c", target="x86-64", llc=tools.tool("llc-19")).press(".")
    assert app.viewpoint.decision is None
    assert "makes other code" in app.window.show_panel("Interference").decision_list.sentence.text()
    app.press("Shift+C")
    assert "makes other code" in app.inspector_text()
    assert "Likely cause" in app.inspector_text()
    app.follow("Use the embedded LLVM").press(".")
    assert (app.viewpoint.step.name, app.viewpoint.decision) == ("greedy", 0)


def test_it_is_stepped_with_no_llvm_installed_and_tracks_have_the_names_in_the_code(app, monkeypatch):
    monkeypatch.setenv("PATH", "")
    ir = "define double @f(double %a, double %b) {\n  %c = fmul double %a, %b\n  ret double %c\n}\n"
    app.open_text(ir, "f.ll", target="x86-64").press(".").press(".")
    assert (app.viewpoint.step.name, app.viewpoint.decision) == ("greedy", 1)
    assert "embedded" in app.window.caption.origin.text()
    assert "Registers as assigned by decision 2" in texts(app.window.panel("Registers").canvas.picture)
    assert {"$xmm0", "$xmm1"} <= set(texts(app.window.panel("Interference").canvas.picture))


def test_a_list_of_passes_says_why_it_has_no_decisions(app):
    tools.tool("llc-22")
    ir = "define i32 @f(i32 %a) {\n  %c = mul i32 %a, %a\n  ret i32 %c\n}\n"
    passes = ("llc:phi-node-elimination", "llc:twoaddressinstruction", "llc:greedy", "llc:virtregrewriter")
    app.open_text(ir, "f.ll", target="x86-64", passes=passes).press(".")
    assert "without --passes" in app.window.panel("Interference").decision_list.sentence.text()


def test_a_copy_that_greedy_did_not_cause_keeps_its_inferred_cause_in_the_story(app):
    tools.tool("clang-22")
    counts = app.open(CASES / "hot-loop.c", target="aarch64").window.show_panel("Counts")
    app.settle().click_point(counts.costliest).click_point(counts.why)
    assert "No decision of greedy explains it. Likely cause: a fixed register" in counts.story.page.toPlainText()
    cost = counts.items.columnWidth(2)
    assert cost > counts.items.fontMetrics().horizontalAdvance("0.009995")
