"""What the allocation costs: totals for the function and each loop, each copy and spill in them, and the trend."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QStackedWidget

from mirviz.analysis.counts import COSTLY, FOLDED, Counted, CountKind, Totals
from mirviz.analysis.flow import Loop
from mirviz.analysis.frame import Save, saves, to_be_saved
from mirviz.app.features.allocator.greedy_loader import GreedyLoader
from mirviz.app.features.allocator.sections import describe_reasons
from mirviz.app.session import Session
from mirviz.app.shell.window import Window
from mirviz.app.widgets.canvas import Canvas
from mirviz.app.widgets.flip_splitter import FlipSplitter
from mirviz.app.widgets.inspector import Inspector, InspectorSection
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.style import plain_label, plain_tip, text_scale
from mirviz.app.widgets.table import Table, TableCell
from mirviz.draw.counts.at_step import KEYS, StepCounts, counts_in_view, route_of_copy
from mirviz.draw.counts.trend import trend_picture
from mirviz.draw.overlays.copies import PUSH
from mirviz.draw.picture import Picture
from mirviz.timeline.allocation_counts import assigning_step
from mirviz.view.greedy_reasons import greedy_runs
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import cost_text, listed


class Scope(NamedTuple):
    """A row of the totals: the function, a loop, or, with no totals, the callee-saved registers."""

    title: str
    totals: Totals | None
    loop: Loop | None = None


def go_to_instruction(session: Session, identity: int) -> None:
    """Select an instruction: in this step if it shows here, even struck out, or else in the nearest that has it."""
    viewpoint = session.viewpoint
    assert viewpoint
    steps, here = viewpoint.steps, viewpoint.index
    for index in sorted(range(len(steps)), key=lambda index: abs(index - here)):
        if site := steps[index].function.find(identity):
            block = steps[index].function.by_number[site.at.block].id
            is_ghost = index == here - 1 and "changes" in viewpoint.overlays and block in viewpoint.function.by_id
            session.update(overlays=viewpoint.overlays | {"copies"})
            session.select(Selection(block, identity), reveal=True, step=None if is_ghost or index == here else index)
            return


def by_cost(viewpoint: Viewpoint) -> tuple[list[Counted], tuple[str, ...]]:
    """Return one item for each instruction with a cost, costliest first, and the notes on what was not counted."""
    counts = counts_in_view(viewpoint).counts
    return list({item.id: item for item in counts.costliest}.values()), counts.notes


def go_to_next(session: Session, items: list[Counted], notes: tuple[str, ...]) -> str:
    """Select the first item, or the one after the selected one, and return a message for the user."""
    if not items or not session.viewpoint:
        return " ".join(notes) or "No copy, spill or reload has a cost."
    ids, current = [item.id for item in items], session.viewpoint.selection.instruction
    rank = (ids.index(current) + 1) % len(ids) if current in ids else 0
    go_to_instruction(session, ids[rank])
    return f"{rank + 1:,} of {len(ids):,} by cost: {items[rank].reason}; cost {cost_text(items[rank].cost)}."


class CountsPanel(Panel):
    needs_machine_code = True

    def __init__(self, window: Window) -> None:
        super().__init__(session := window.session)
        self._window = window
        self.story: Inspector | None = None
        self.why = QPushButton("Why?")
        self.why.setCheckable(True)
        self.why.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.why.setToolTip(plain_tip("Show the decisions of greedy that led to the chosen copy, spill or reload"))
        self.summary = plain_label(wrap=True)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.costliest = QPushButton("Costliest")
        self.costliest.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.costliest.setToolTip(plain_tip("Go to the costliest copy, spill or reload; Shift+C goes on to the next"))
        self.totals = Table(
            session, {"In": 112, "Copies": 80, "Identity": 60, "Spills": 72, "Reloads": 80, "Folded": 68}
        )
        self.items = Table(session, {"What": 116, "Where": 78, "Cost": 72, "From → to": 136, "Why": 300})
        self.trend = Canvas()
        self._left = QStackedWidget()
        self._left.addWidget(self.totals)
        parts = FlipSplitter({self._left: 22, self.items: 56, self.trend: 22})
        bar = QHBoxLayout()
        bar.setContentsMargins(8, 2, 6, 2)
        bar.addWidget(self.summary, 1)
        bar.addWidget(self.why)
        bar.addWidget(self.costliest)
        self.box.addLayout(bar)
        self.box.addWidget(parts, 1)

        self._step_counts: StepCounts | None = None
        self._scope = ""
        self.totals.chosen.connect(self._choose_scope)
        self.items.chosen.connect(lambda item: go_to_instruction(session, item.id))
        self.why.toggled.connect(self._show_story)
        self.costliest.clicked.connect(self._go_to_first)
        self.trend.clicked.connect(lambda index: None if index is None else session.go_to(index))
        parts.splitterMoved.connect(self.invalidate)
        session.completed.connect(self.invalidate)

    def refresh(self, viewpoint: Viewpoint) -> None:
        size = round(self.trend.width() / text_scale()), round(self.trend.height() / text_scale())
        if viewpoint.step.origin:
            GreedyLoader.of(self.session).request()

        def work() -> tuple[StepCounts, Picture]:
            step_counts = counts_in_view(viewpoint)
            for item in step_counts.counts.costliest[:1]:
                step_counts.cause(item)  # the first is slow
            return step_counts, trend_picture(viewpoint.steps, viewpoint.index, *size)

        self.background.run(viewpoint.function, work, lambda found: self._show(viewpoint, *found))

    def _show(self, viewpoint: Viewpoint, step_counts: StepCounts, trend: Picture) -> None:
        if step_counts is not self._step_counts:
            self._step_counts, counts = step_counts, step_counts.counts
            scopes = [Scope("function", counts.totals), *_loops(step_counts), Scope("callee-saved", None)]
            self.totals.show_rows(scopes, _scope_cells)
            row = next((row for row, scope in enumerate(scopes) if scope.title == self._scope), 0)
            self.totals.mark(row)
            self._list(scopes[row])
            self.summary.setText(_summary(step_counts))
            self.costliest.setEnabled(bool(counts.costliest))
        items, chosen = self.items.rows.items, viewpoint.selection.instruction
        if (row := self.items.currentIndex().row()) < 0 or items[row].id != chosen:
            self.items.mark(next((row for row, item in enumerate(items) if item.id == chosen), None))
        has_greedy = bool(greedy_runs(viewpoint.steps)) or GreedyLoader.of(self.session).may_find_some
        self.why.setVisible(has_greedy)
        self.why.setChecked(has_greedy and self.why.isChecked())
        self.trend.show_picture(trend, self.session.theme)
        self.trend.pin(0, 0, QPoint(0, 0), text_scale())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.invalidate()

    def _go_to_first(self) -> None:
        if self._step_counts:
            go_to_instruction(self.session, self._step_counts.counts.costliest[0].id)

    def _show_story(self, is_wanted: bool) -> None:
        if is_wanted and not self.story:
            self.story = Inspector(self.session, [self._describe_story])
            self._left.addWidget(self.story)
        self._left.setCurrentWidget(self.story if is_wanted and self.story else self.totals)

    def _describe_story(self, viewpoint: Viewpoint) -> list[InspectorSection]:
        found = list(describe_reasons(self._window, GreedyLoader.of(self.session), viewpoint))
        return found or [InspectorSection("Why?", [("Choose a copy, spill or reload that has a cost.",)])]

    def _choose_scope(self, scope: Scope) -> None:
        self._scope = scope.title
        self._list(scope)
        if self._step_counts and scope.loop:
            self.session.select(
                Selection(self._step_counts.counts.function.by_number[scope.loop.header].id), reveal=True
            )

    def _list(self, scope: Scope) -> None:
        step_counts = self._step_counts
        assert step_counts
        if scope.totals is None:
            self._list_pushes(step_counts)
            return
        inside = [item for item in step_counts.counts.counted if not scope.loop or item.at.block in scope.loop.blocks]
        inside.sort(key=lambda item: (item.kind not in COSTLY, -item.cost))
        self.items.show_rows(
            inside, lambda item: _item_cells(item, step_counts), "There are no copies, spills or reloads."
        )

    def _list_pushes(self, step_counts: StepCounts) -> None:
        """List the callee-saved spills and restores. Before the prologue exists, list those of the last step."""
        steps = self.session.steps
        pushes = saves(step_counts.function) or saves(steps[-1].function)
        names = listed(to_be_saved(assigning_step(steps).function), 20)
        empty = f"The prologue, still to come, will save {names}." if names else "No callee-saved register is used."

        def cells(push: Save) -> Sequence[TableCell]:
            site, what = step_counts.function.find(push.id), "restore" if push.restores else "save"
            return (
                TableCell(f"{PUSH.mark} {what}", PUSH.colour),
                TableCell(str(site.at) if site else "later", "muted", code=True),
                TableCell(""),
                TableCell(" ".join(push.registers), "physical", code=True),
                TableCell("callee-saved: LLVM counts it as neither a spill nor a reload"),
            )

        self.items.show_rows(pushes, cells, empty)


def _loops(step_counts: StepCounts) -> Iterator[Scope]:
    """Yield a row for each loop, under the loop that contains it, the costliest first."""
    totals = step_counts.counts.loops
    waiting = sorted((loop for loop in totals if not loop.parent), key=lambda loop: totals[loop].cost)
    while waiting:
        loop = waiting.pop()
        header = step_counts.function.by_id.get(step_counts.counts.function.by_number[loop.header].id)
        name = header.name if header else f"(was bb.{loop.header})"
        yield Scope(f"{' ' * min(loop.depth, 6)}loop {name}", totals[loop], loop)
        waiting += sorted(loop.children, key=lambda loop: totals[loop].cost)


def _summary(step_counts: StepCounts) -> str:
    counts = step_counts.counts
    if counts.notes:
        return " ".join(counts.notes)
    total = f"Total cost {cost_text(counts.totals.cost)}, counted as {step_counts.counted_at} assigns registers."
    return f"{total} A cost is how often it runs for each call."


def _scope_cells(scope: Scope) -> list[TableCell]:
    totals = scope.totals
    if totals is None:
        return [TableCell(scope.title, PUSH.colour), TableCell("listed apart", "muted"), *[TableCell("")] * 4]

    def cell(*kinds: CountKind) -> TableCell:
        if not any(totals.numbers.get(kind) for kind in kinds):
            return TableCell(totals.text_of(*kinds), "faint" if kinds[0] in totals.numbers else "muted")
        return TableCell(totals.text_of(*kinds), KEYS[kinds[0]].colour if len(kinds) == 1 else "ink")

    return [
        TableCell(scope.title),
        *map(cell, (CountKind.COPY, CountKind.IDENTITY_COPY, CountKind.SPILL, CountKind.RELOAD)),
        cell(*FOLDED),
    ]


def _item_cells(item: Counted, step_counts: StepCounts) -> list[TableCell]:
    key, site, cause = KEYS[item.kind], step_counts.function.find(item.id), step_counts.cause(item)
    return [
        TableCell(f"{key.mark} {key.meaning}", key.colour),
        TableCell(str(site.at) if site else "not yet" if step_counts.is_before else "deleted", "muted", code=True),
        TableCell(cost_text(item.cost) if item.kind in COSTLY else ""),
        TableCell(route_of_copy(item), code=True),
        TableCell(cause or item.reason),
    ]
