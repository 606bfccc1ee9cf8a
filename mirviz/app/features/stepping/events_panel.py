"""What the step did and why, one event a row. Choosing one goes there."""

from collections.abc import Iterator
from functools import partial

from mirviz.app.session import Session
from mirviz.app.widgets.inspector import InspectorLink, InspectorSection, Line
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.table import Table, TableCell
from mirviz.draw.overlays.changes import key_of
from mirviz.draw.shapes import Span
from mirviz.draw.syntax import compact_text
from mirviz.timeline.event_order import sort_by_importance
from mirviz.timeline.step import BLOCK_KINDS, Event, Step
from mirviz.view.viewpoint import Selection, Viewpoint


def ordered_events(viewpoint: Viewpoint) -> list[Event]:
    return sort_by_importance(viewpoint.step.events, viewpoint.steps, viewpoint.index)


def go_to_event(session: Session, event: Event) -> None:
    """Select an event's subject. If its whole block was removed, select the nearest block that is left."""
    viewpoint = session.viewpoint
    assert viewpoint
    function, before = viewpoint.function, viewpoint.before
    home = function.by_id.get(event.subject)
    if site := function.find(event.subject):
        home = function.by_number[site.at.block]
    elif home is None and before and event.at.block in before.by_number:
        position = before.blocks.index(before.by_number[event.at.block])
        nearest = (*before.blocks[position::-1], *before.blocks[position:])
        home = next((block for block in nearest if block.id in function.by_id), None)
    is_block = event.kind in BLOCK_KINDS
    session.select(Selection(home.id if home else None, None if is_block else event.subject), reveal=True)


def describe_events(session: Session, viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    """While nothing is chosen, the inspector lists what the step did."""

    def line(event: Event) -> Line:
        key, place = key_of(event), _place(event)
        link = InspectorLink(place, action=partial(go_to_event, session, event))
        return Span(f"{key.mark} ", key.colour, True), link, f" {event.display_text}"

    if not viewpoint.selection and viewpoint.decision is None and (events := ordered_events(viewpoint)):
        yield InspectorSection(f"What {viewpoint.step.name} did ({len(events):,})", map(line, events), len(events))


class EventsPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.table = Table(session, {"What": 125, "Where": 85, "Instruction": 400, "Why": 300})
        self.table.chosen.connect(lambda event: go_to_event(session, event))
        self.box.addWidget(self.table)
        self._step: Step | None = None

    def refresh(self, viewpoint: Viewpoint) -> None:
        if viewpoint.step is self._step:
            self.background.cancel()
            self._mark(viewpoint)
            return

        self.background.run(viewpoint.function, partial(ordered_events, viewpoint), partial(self._show, viewpoint))
        if self.background.is_busy:
            self._step = None
            self.table.show_rows((), tuple)

    def _show(self, viewpoint: Viewpoint, events: list[Event]) -> None:
        step = self._step = viewpoint.step
        empty = "Only flags, classes or numbering changed." if step.changed else f"{step.name} changed nothing."
        if step.decisions and not step.changed:
            empty = f"{step.name} changes nothing. Press . to go through its working."
        if viewpoint.before and viewpoint.before.is_ir and not step.function.is_ir:
            empty = "The machine code starts here. The IR panel (Alt+L) shows what each part was made from."
        if not viewpoint.index:
            more = len(viewpoint.steps) > 1 or self.session.is_loading
            empty = "Press → to step through the passes." if more else "There is no pass after this step."
        self.table.show_rows(events, lambda event: _cells(event, viewpoint), empty)
        self._mark(viewpoint)

    def _mark(self, viewpoint: Viewpoint) -> None:
        events, current = self.table.rows.items, self.table.currentIndex().row()
        subject = viewpoint.selection.instruction
        if subject is not None and (current < 0 or events[current].subject != subject):
            self.table.mark(next((row for row, event in enumerate(events) if event.subject == subject), None))


def _place(event: Event) -> str:
    return f"bb.{event.at.block}" if event.kind in BLOCK_KINDS else str(event.at)


def _cells(event: Event, viewpoint: Viewpoint) -> list[TableCell]:
    key, function = key_of(event), viewpoint.function
    site = function.find(event.subject) or (viewpoint.before.find(event.subject) if viewpoint.before else None)
    return [
        TableCell(f"{key.mark} {event.kind}", key.colour),
        TableCell(_place(event), "muted", code=True),
        TableCell(compact_text(site.instruction, function) if site else "", code=True),
        TableCell(event.display_text),
    ]
