"""What the allocation costs: totals for the function and each loop, each copy and spill in them, and the trend."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QSplitter

from mirviz.analysis.counts import COSTLY, FOLDED, Counted, Kind, Totals
from mirviz.analysis.flow import Loop
from mirviz.analysis.frame import Save, saves, to_be_saved
from mirviz.analysis.wording import cost_text, listed
from mirviz.app.canvas import Canvas
from mirviz.app.panels.panel import Panel
from mirviz.app.panels.table import Cell, Table
from mirviz.app.session import Session
from mirviz.app.style import plain_label, plain_tip
from mirviz.draw.copy_trend import trend_picture
from mirviz.draw.overlays.copies import PUSH
from mirviz.draw.picture import Picture
from mirviz.draw.tally import KEYS, Tally, route, tally_of
from mirviz.draw.viewpoint import Selection, Viewpoint
from mirviz.timeline.costs import assigning_step

_TREND_WIDTH = 200


class Scope(NamedTuple):
    """A row of the totals: the function, a loop, or, with no totals, the callee-saved registers."""

    title: str
    totals: Totals | None
    loop: Loop | None = None


def go_to_instruction(session: Session, identity: int) -> None:
    """At this step if the instruction or its ghost is here, or else at the nearest step that has it."""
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
    """One item for each instruction that has a cost, and the notes on what could not be counted."""
    counts = tally_of(viewpoint).counts
    return list({item.id: item for item in counts.costliest}.values()), counts.notes


def go_to_next(session: Session, items: list[Counted], notes: tuple[str, ...]) -> str:
    """To the first item, or to the one after the chosen one. Returns what to tell the user."""
    if not items or not session.viewpoint:
        return " ".join(notes) or "No copy, spill or reload has a cost."
    ids, current = [item.id for item in items], session.viewpoint.selection.instruction
    rank = (ids.index(current) + 1) % len(ids) if current in ids else 0
    go_to_instruction(session, ids[rank])
    return f"{rank + 1:,} of {len(ids):,} by cost: {items[rank].reason}; cost {cost_text(items[rank].cost)}."


class CountsPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.summary = plain_label(wrap=True)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.costliest = QPushButton("Costliest")
        self.costliest.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.costliest.setToolTip(plain_tip("Go to the costliest copy, spill or reload; Shift+C goes on to the next"))
        self.totals = Table(
            session, {"In": 112, "Copies": 80, "Identity": 60, "Spills": 72, "Reloads": 80, "Folded": 68}
        )
        self.items = Table(session, {"What": 116, "Where": 78, "Cost": 46, "From → to": 136, "Why": 900})
        self.trend = Canvas()
        self._parts = parts = QSplitter(handleWidth=1)
        for widget in (self.totals, self.items, self.trend):
            parts.addWidget(widget)
        parts.setSizes([490, 560, _TREND_WIDTH])
        parts.setStretchFactor(1, 1)
        bar = QHBoxLayout()
        bar.setContentsMargins(8, 2, 6, 2)
        bar.addWidget(self.summary, 1)
        bar.addWidget(self.costliest)
        self.box.addLayout(bar)
        self.box.addWidget(parts, 1)

        self._tally: Tally | None = None
        self._scope = ""
        self.totals.chosen.connect(self._choose_scope)
        self.items.chosen.connect(lambda item: go_to_instruction(session, item.id))
        self.costliest.clicked.connect(self._go_to_first)
        self.trend.clicked.connect(lambda index: None if index is None else session.go_to(index))
        parts.splitterMoved.connect(self.invalidate)
        session.completed.connect(self.invalidate)

    def refresh(self, viewpoint: Viewpoint) -> None:
        size = self.trend.width(), self.trend.height()

        def work() -> tuple[Tally, Picture]:
            tally = tally_of(viewpoint)
            for item in tally.counts.costliest[:1]:
                tally.cause(item)  # the first is slow
            return tally, trend_picture(viewpoint.steps, viewpoint.index, *size)

        self.thinker.ask(viewpoint.function, work, lambda found: self._show(viewpoint, *found))

    def _show(self, viewpoint: Viewpoint, tally: Tally, trend: Picture) -> None:
        if tally is not self._tally:
            self._tally, counts = tally, tally.counts
            scopes = [Scope("function", counts.totals), *_loops(tally), Scope("callee-saved", None)]
            self.totals.show_rows(scopes, _scope_cells)
            self._make_room()
            row = next((row for row, scope in enumerate(scopes) if scope.title == self._scope), 0)
            self.totals.mark(row)
            self._list(scopes[row])
            self.summary.setText(_summary(tally))
            self.costliest.setEnabled(bool(counts.costliest))
        items, chosen = self.items.rows.items, viewpoint.selection.instruction
        if (row := self.items.currentIndex().row()) < 0 or items[row].id != chosen:
            self.items.mark(next((row for row, item in enumerate(items) if item.id == chosen), None))
        self.trend.show_picture(trend, self.session.theme)
        self.trend.pin(0, 0, QPoint(0, 0), 1.0)

    def _make_room(self) -> None:
        """A large function has longer numbers, and none may be cut short."""
        grown = 0
        for column in range(self.totals.rows.columnCount()):
            width = self.totals.columnWidth(column)
            self.totals.setColumnWidth(column, wanted := max(width, self.totals.sizeHintForColumn(column) + 6))
            grown += wanted - width
        if grown:
            totals = self.totals.horizontalHeader().length() + 18
            self._parts.setSizes([totals, max(self.width() - totals - _TREND_WIDTH, 360), _TREND_WIDTH])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.invalidate()

    def _go_to_first(self) -> None:
        if self._tally:
            go_to_instruction(self.session, self._tally.counts.costliest[0].id)

    def _choose_scope(self, scope: Scope) -> None:
        self._scope = scope.title
        self._list(scope)
        if self._tally and scope.loop:
            self.session.select(Selection(self._tally.counts.function.by_number[scope.loop.header].id), reveal=True)

    def _list(self, scope: Scope) -> None:
        tally = self._tally
        assert tally
        if scope.totals is None:
            self._list_pushes(tally)
            return
        inside = [item for item in tally.counts.counted if not scope.loop or item.at.block in scope.loop.blocks]
        inside.sort(key=lambda item: (item.kind not in COSTLY, -item.cost))
        self.items.show_rows(inside, lambda item: _item_cells(item, tally), "There are no copies, spills or reloads.")

    def _list_pushes(self, tally: Tally) -> None:
        """Before the prologue exists, those of the last step stand in."""
        steps = self.session.steps
        pushes = saves(tally.function) or saves(steps[-1].function)
        names = listed(to_be_saved(assigning_step(steps).function), 20)
        empty = f"The prologue, still to come, will save {names}." if names else "No callee-saved register is used."

        def cells(push: Save) -> Sequence[Cell]:
            site, what = tally.function.find(push.id), "restore" if push.restores else "save"
            return (
                Cell(f"{PUSH.mark} {what}", PUSH.colour),
                Cell(str(site.at) if site else "later", "muted", code=True),
                Cell(""),
                Cell(" ".join(push.registers), "physical", code=True),
                Cell("callee-saved: LLVM counts it as neither a spill nor a reload"),
            )

        self.items.show_rows(pushes, cells, empty)


def _loops(tally: Tally) -> Iterator[Scope]:
    """Each under the loop around it, the costliest first."""
    totals = tally.counts.loops
    waiting = sorted((loop for loop in totals if not loop.parent), key=lambda loop: totals[loop].cost)
    while waiting:
        loop = waiting.pop()
        header = tally.function.by_id.get(tally.counts.function.by_number[loop.header].id)
        name = header.name if header else f"(was bb.{loop.header})"
        yield Scope(f"{' ' * min(loop.depth, 6)}loop {name}", totals[loop], loop)
        waiting += sorted(loop.children, key=lambda loop: totals[loop].cost)


def _summary(tally: Tally) -> str:
    counts = tally.counts
    if counts.notes:
        return " ".join(counts.notes)
    total = f"Total cost {cost_text(counts.totals.cost)}, counted as {tally.counted_at} assigns registers."
    return f"{total} A cost is how often it runs for each call."


def _scope_cells(scope: Scope) -> list[Cell]:
    totals = scope.totals
    if totals is None:
        return [Cell(scope.title, PUSH.colour), Cell("listed apart", "muted"), *[Cell("")] * 4]

    def cell(*kinds: Kind) -> Cell:
        if not any(totals.numbers.get(kind) for kind in kinds):
            return Cell(totals.text_of(*kinds), "faint" if kinds[0] in totals.numbers else "muted")
        return Cell(totals.text_of(*kinds), KEYS[kinds[0]].colour if len(kinds) == 1 else "ink")

    return [Cell(scope.title), *map(cell, (Kind.COPY, Kind.IDENTITY_COPY, Kind.SPILL, Kind.RELOAD)), cell(*FOLDED)]


def _item_cells(item: Counted, tally: Tally) -> list[Cell]:
    key, site, cause = KEYS[item.kind], tally.function.find(item.id), tally.cause(item)
    return [
        Cell(f"{key.mark} {key.meaning}", key.colour),
        Cell(str(site.at) if site else "not yet" if tally.is_before else "deleted", "muted", code=True),
        Cell(cost_text(item.cost) if item.kind in COSTLY else ""),
        Cell(route(item), code=True),
        Cell(cause or item.reason),
    ]
