"""Link two sessions, so that they step together and share a selection through their matching instructions."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from mirviz.app.session import TIMELINE, Session
from mirviz.errors import MirvizError
from mirviz.project.comparison import ComparisonOutline, CountsByPass, Differences, compare
from mirviz.project.opening import Request
from mirviz.project.timelines import ComparedRuns
from mirviz.timeline.step_names import LAST, step_index, step_label
from mirviz.view.view_state import DifferenceMark
from mirviz.view.viewpoint import Selection, Viewpoint

_COMPARE = "compare"
#: Each side has half the room, so the listing and exact text wrap as early as compact text.
_WRAP = 76


class LinkedRuns(QObject):
    #: The row, the outline or what is known of the differences has changed.
    changed = Signal()
    #: Both sides are at the row to begin with, with their differences marked.
    ready = Signal()
    #: Something was chosen on this side, and its counterpart on the other.
    mirrored = Signal(int)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.sessions = Session(self), Session(self)
        self.outline: ComparisonOutline | None = None
        self.differences: dict[int, Differences] = {}
        self.counts: CountsByPass | None = None
        self.row = 0
        #: Whether the graphs show how the runs differ, or else what the pass did in each. None at first.
        self.marking: bool | None = None
        self._first_step: str | None = None
        self._wanted: str | None = None
        self._starts_at_lasting = False
        self._arriving = False
        self._selections = [Selection(), Selection()]
        self._visited = -1
        #: A run that failed or was cancelled has too few steps, or those of the function before.
        self._unfinished: set[Session] = set()
        for side, session in enumerate(self.sessions):
            session.opened.connect(lambda session=session: self._forget(session))
            session.failed.connect(lambda _, session=session: self._failed(session))
            session.completed.connect(self._compare)
            session.changed.connect(lambda side=side: self._mirror(side))

    def open(self, a: Request, b: Request) -> None:
        """Open both runs, and go to `a.step` or else to the first pass at which they differ."""
        self._wanted = self._first_step = a.step
        for session, request in zip(self.sessions, (a, b), strict=True):
            session.open(replace(request, step=None))

    def restore(self, saved: ComparedRuns) -> None:
        """Show two runs from a workspace, at the step that was in view."""
        self._wanted = saved.step
        for session, side in zip(self.sessions, saved.sides, strict=True):
            session.restore(side)

    def shared_functions(self) -> list[str]:
        in_b = {entry.name for entry in self.sessions[1].entries}
        return [entry.name for entry in self.sessions[0].entries if entry.name in in_b]

    def open_function(self, name: str, at_lasting: bool = False) -> None:
        """Open a function on both sides. With `at_lasting`, begin at the lasting difference instead of the first."""
        self._wanted, self._starts_at_lasting = None if at_lasting else self._first_step, at_lasting
        for session in self.sessions:
            if session.project:
                session.open_function(name)
            elif session.attempted:
                session.open(replace(session.attempted, function=name))

    def stop(self) -> None:
        """Stop both compilers, since their function is not going to be looked at."""
        for session in self.sessions:
            if session.is_loading:
                session.jobs.cancel(TIMELINE)
                self._unfinished.add(session)

    def row_name(self, row: int) -> str:
        assert self.outline
        pair = self.outline.pairs[row]
        side = int(pair.only_in == "B")
        return step_label(self.sessions[side].steps, pair.step(side))

    def close(self) -> None:
        for session in self.sessions:
            session.jobs.close()

    def listed_rows(self) -> list[int]:
        """Return the rows whose pass either run's own pass list would show."""
        if not (outline := self.outline):
            return []
        in_a, in_b = (set(session.listed_steps()) for session in self.sessions)
        return [
            row
            for row, pair in enumerate(outline.pairs)
            if row in (self.row, outline.parting, outline.lasting)
            or (pair.only_in != "B" and pair.a in in_a)
            or (pair.only_in != "A" and pair.b in in_b)
        ]

    def step_by(self, distance: int) -> None:
        if listed := self.listed_rows():
            self.go_to(listed[max(0, min(listed.index(self.row) + distance, len(listed) - 1))])

    def go_to(self, row: int) -> None:
        if not self.outline:
            return
        self.row, self._visited = row, -1
        pair, found = self.outline.pairs[row], self.differences.get(row)
        for side, session in enumerate(self.sessions):
            if viewpoint := session.viewpoint:
                marks = [mark for both in found.marks if (mark := both[side])] if found and self.marking else []
                state = viewpoint.with_state(differences=tuple(marks)).state
                # A run that lacks the pass has done nothing in it.
                shows_changes = not self.marking and pair.only_in != "BA"[side]
                overlays = viewpoint.overlays | {"changes"} if shows_changes else viewpoint.overlays - {"changes"}
                session.update(index=pair.step(side), state=state, overlays=overlays)
        self.changed.emit()

    def toggle_marking(self) -> None:
        self.marking = not self.marking
        self.go_to(self.row)

    def visit_difference(self, distance: int) -> bool:
        """Select the next or previous difference, and return whether there is one."""
        found = self.differences.get(self.row)
        if not found or not found.marks:
            return False
        self._visited = (max(self._visited, 0) - 1 if distance < 0 else self._visited + 1) % len(found.marks)
        marks = found.marks[self._visited]
        for side, mark in enumerate(marks):
            if mark:
                self._choose(side, _selection(mark))
            elif other := marks[1 - side]:
                self._choose(side, Selection(found.partners[1 - side].get(other.block)))
        self.mirrored.emit(0 if marks[0] else 1)
        return True

    def _forget(self, opened: Session) -> None:
        """Discard the comparison when a side is opened anew. A rerun comes back to the same pass."""
        if opened.is_rerun and self.outline and opened.request:
            self._wanted = opened.request.step
        self._unfinished.discard(opened)
        self.sessions[0].jobs.cancel(_COMPARE)
        self.outline, self.differences, self.counts = None, {}, None
        for session in self.sessions:
            if viewpoint := session.viewpoint:
                session.update(
                    overlays=viewpoint.overlays - {"changes"},
                    state=viewpoint.with_state(differences=()).state,
                    wrap=_WRAP,
                )
        self.changed.emit()

    def _failed(self, session: Session) -> None:
        if not session.is_loading:  # else it only tells of functions that were passed over
            self._unfinished.add(session)

    def _compare(self) -> None:
        a, b = self.sessions
        if a.steps and b.steps and not (a.is_loading or b.is_loading or self.outline or self._unfinished):
            first, second = a.steps[0].function, b.steps[0].function
            if first.name != second.name and (shared := self.shared_functions()):
                self.open_function(shared[0])
                return
            if self.marking is None:  # on two targets, nearly every line differs
                self.marking = first.target.name == second.target.name
            shared = self.shared_functions() or [first.name]
            names = shared if len(shared) == len(a.entries) == len(b.entries) else []
            # Saved steps may not be what today's compiler makes of the input.
            requests = [each.request for each in self.sessions if not (each.opening and each.opening.saved)]
            ir = [each.opening.source.ir for each in self.sessions if each.opening]
            a.jobs.run(_COMPARE, "Comparing", compare, a.steps, b.steps, requests, names, ir, on_result=self._received)
        self.changed.emit()

    def _received(self, result: ComparisonOutline | Differences | CountsByPass) -> None:
        if isinstance(result, CountsByPass):
            self.counts = result
            self.changed.emit()
            return
        if isinstance(result, ComparisonOutline) and self.outline:
            self.outline = result
            self.changed.emit()
            return
        if isinstance(result, ComparisonOutline):
            self.outline, self._arriving = result, True
            self.go_to(self._first_row(result))
            return
        self.differences.update(dict.fromkeys(result.rows, result))
        if self.row not in result.rows:
            self.changed.emit()
            return
        self.go_to(self.row)
        if self._arriving:
            self._arriving = False
            if self._wanted is None and self.marking:
                self.visit_difference(1)
            self._wanted = None
            self.ready.emit()

    def _first_row(self, outline: ComparisonOutline) -> int:
        last = len(outline.pairs) - 1
        if self._wanted is None and self._starts_at_lasting and outline.lasting is not None:
            return outline.lasting
        if self._wanted is None:
            return last if outline.parting is None else outline.parting
        for side, session in enumerate(self.sessions if self._wanted != LAST else ()):
            try:
                index = step_index(session.steps, self._wanted)
            except MirvizError:
                continue
            return next(row for row, pair in enumerate(outline.pairs) if pair.step(side) == index)
        return last

    def _mirror(self, side: int) -> None:
        viewpoint, other = self.sessions[side].viewpoint, self.sessions[1 - side].viewpoint
        if not viewpoint or viewpoint.selection == self._selections[side]:
            return
        self._selections[side] = viewpoint.selection
        if other and (found := self.differences.get(self.row)):
            self._choose(1 - side, _counterpart(viewpoint.selection, other, found.partners[side]))
            self.mirrored.emit(side)

    def _choose(self, side: int, selection: Selection) -> None:
        self._selections[side] = selection
        self.sessions[side].select(selection, reveal=True)


def _selection(mark: DifferenceMark) -> Selection:
    return Selection(mark.block, None if mark.subject == mark.block else mark.subject)


def _counterpart(selection: Selection, other: Viewpoint, partners: dict[int, int]) -> Selection:
    """Return the matching instruction in the other run, with the register at the same operand index."""
    block, identity = (None if own is None else partners.get(own) for own in (selection.block, selection.instruction))
    site = None if identity is None else other.function.find(identity)
    if site is None:
        return Selection(block)
    block, index = other.function.by_number[site.at.block].id, selection.operand
    if index is not None and index < len(site.instruction.operands) and site.instruction.operands[index].is_register:
        return Selection(block, site.id, index, site.instruction.operands[index].name, other.index)
    return Selection(block, site.id)
