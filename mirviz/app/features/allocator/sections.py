"""The inspector's stories: the decisions of greedy that led to the chosen spill, copy or value, each as a link."""

from collections.abc import Iterator
from functools import partial

from mirviz.analysis.counts import COPIES, COSTLY
from mirviz.app.features.allocator.greedy_loader import USE_EMBEDDED, GreedyLoader
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import InspectorLink, InspectorSection, Line
from mirviz.draw.counts.at_step import counts_in_view
from mirviz.semantics.copies import copy_operands
from mirviz.view.greedy_reasons import Reasons, greedy_runs, reasons_for_value
from mirviz.view.viewpoint import Viewpoint

PANEL = "Interference"
_MOST_LINES = 7


def show_decision(window: Window, step: int, decision: int) -> None:
    window.session.go_to(step)
    window.session.set_state(decision=decision)
    window.show_panel(PANEL)


def may_be_counted(viewpoint: Viewpoint) -> bool:
    """Return whether the chosen instruction looks like a copy, spill or reload, without counting any."""
    if viewpoint.selection.instruction is None:
        return False
    site = viewpoint.site
    return (
        not site
        or "%stack." in site.instruction.text
        or bool(copy_operands(site.instruction, viewpoint.function.target))
    )


def describe_reasons(window: Window, loader: GreedyLoader, viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    selection = viewpoint.selection
    if not (selection and viewpoint.step.origin):
        return
    counts = counts_in_view(viewpoint) if may_be_counted(viewpoint) else None
    items = counts.by_id.get(selection.instruction or 0, ()) if counts else ()
    runs = greedy_runs(viewpoint.steps)
    if counts and (item := next((item for item in items if item.kind in COSTLY), None)):
        title = f"Why is this {'copied' if item.kind in COPIES else 'spilled'}?"
        if reasons := counts.reasons(item):
            inferred = "" if reasons.cause else counts.inferred_cause(item)
            first = [(f"No decision of greedy explains it. Likely cause: {inferred}.",)] if inferred else []
            yield InspectorSection(title, [*first, *_lines(window, reasons)])
        elif loader.is_running:
            yield InspectorSection(title, [("Asking LLVM…",)])
        elif loader.error:
            offer = [(InspectorLink(USE_EMBEDDED, action=loader.use_embedded),)] * loader.offers_embedded
            yield InspectorSection(title, [(f"{loader.error.message}.",), *offer])
    elif selection.value and (reasons := reasons_for_value(runs, selection.value, selection.step)):
        yield InspectorSection(f"What greedy did with {selection.value}", list(_lines(window, reasons)))


def _lines(window: Window, reasons: Reasons) -> Iterator[Line]:
    """Of a long story, the first and the last decisions are told, and those between are only links."""
    (step, record), indexes = reasons.run, reasons.story.decisions

    def link(index: int) -> InspectorLink:
        text = f"{index + 1:,} {record.decisions[index].kind}"
        return InspectorLink(text, action=partial(show_decision, window, step, index))

    between = indexes[1 : len(indexes) - _MOST_LINES + 2] if len(indexes) > _MOST_LINES else ()
    between = tuple(index for index in between if index != reasons.story.reason)
    for index in indexes:
        if index not in between:
            yield link(index), f": {record.decisions[index].text}"
        elif index == between[0]:
            yield "then ", *[part for each in between for part in (link(each), ", ")][:-1]
    yield (f"From {record.made_by}.",)
