"""The text diff between the step in view and the one before it, or any other."""

from collections import Counter
from contextlib import suppress

from PySide6.QtWidgets import QApplication

from mirviz.app.session import Session
from mirviz.app.widgets.style import plain_label
from mirviz.app.widgets.text_panel import TextPanel, set_choices
from mirviz.draw.picture import LegendKey
from mirviz.draw.text.diff import Fold, TextDiff
from mirviz.draw.text.rows import MessageRows
from mirviz.errors import MirvizError
from mirviz.timeline.step_names import step_index, step_label
from mirviz.view.viewpoint import Selection, Viewpoint


def base_of(viewpoint: Viewpoint) -> int | None:
    with suppress(MirvizError):
        if (label := viewpoint.state.diff_base) is not None:
            return step_index(viewpoint.steps, label)
    return None


class TextDiffPanel(TextPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.bar.insertWidget(0, plain_label("Compare with", "muted"))
        self.base = self.add_choice(1, self._choose_base)
        self.copy = self.add_button("Copy", self._copy)
        self.diff: TextDiff | None = None
        self._labels: list[str] = []
        self._unfolded: set[int] = set()
        self._shown: object = None
        session.steps_changed.connect(self._list_again)

    def refresh(self, viewpoint: Viewpoint) -> None:
        base, steps = base_of(viewpoint), viewpoint.steps
        self._offer_steps(viewpoint, base)
        earlier, later = sorted((max(viewpoint.index - 1, 0) if base is None else base, viewpoint.index))
        unfolded = frozenset(self._unfolded if self._shown == (steps[earlier], steps[later], viewpoint.exact) else ())

        def compare() -> tuple[TextDiff, Counter[LegendKey]]:
            diff = TextDiff(viewpoint, (earlier, later), unfolded)
            return diff, Counter(line.key for line in diff.differences if line.key)

        self.background.run(viewpoint.function, compare, lambda found: self._show(*found))

    def _show(self, diff: TextDiff, kinds: Counter[LegendKey]) -> None:
        viewpoint, (earlier, later) = diff.viewpoint, diff.steps
        base, steps = base_of(viewpoint), viewpoint.steps
        shown = steps[earlier], steps[later], viewpoint.exact
        if is_other := shown != self._shown:
            self._shown, self._unfolded = shown, set()
        self.diff = diff if kinds else None
        self.copy.setEnabled(bool(kinds))
        names = f"{step_label(steps, earlier)} → {step_label(steps, later)}"
        names = "" if earlier == later else f"before and after {step_label(steps, later)}" if base is None else names
        self.about.setText("     ".join((names, *(f"{key.mark} {n:,} {key.meaning}" for key, n in kinds.items()))))
        self.page.show_rows(diff if kinds else MessageRows(_why_empty(viewpoint, earlier, later)), self.session.theme)
        if is_other:
            self.page.scroll_to(0)
            self.page.reveal(diff.first_difference() if kinds else None)
        if self.is_new((shown, viewpoint.selection)) and kinds and (rows := diff.chosen_rows()):
            self.page.reveal(*rows)

    def choose(self, subject: object) -> None:
        if isinstance(subject, Fold):
            self._unfolded.add(subject.start)
            self.invalidate()
        elif isinstance(subject, Selection):
            self._followed = (self._shown, subject)  # a moved line has two rows, and this one is in view
            self.session.select(subject, reveal=True)

    def _offer_steps(self, viewpoint: Viewpoint, base: int | None) -> None:
        steps = viewpoint.steps
        if not self._labels:
            self._labels = [step_label(steps, index) for index in self.session.listed_steps()]
        label = None if base is None else step_label(steps, base)
        if label and label not in self._labels:
            self._labels.append(label)
        set_choices(self.base, ["the step before", *self._labels], self._labels.index(label) + 1 if label else 0)

    def _list_again(self) -> None:
        self._labels = []
        if not self.session.is_loading:
            self.invalidate()

    def _choose_base(self, row: int) -> None:
        self.session.set_state(diff_base=self.base.itemText(row) if row else None)

    def _copy(self) -> None:
        if self.diff:
            QApplication.clipboard().setText(self.diff.text())


def _why_empty(viewpoint: Viewpoint, earlier: int, later: int) -> str:
    if earlier == later:
        which = "is the first step" if base_of(viewpoint) is None else "is the step to compare with"
        return f"This {which}. Go to another with ← and →."
    if viewpoint.exact or not any(step.changed for step in viewpoint.steps[earlier + 1 : later + 1]):
        return "The two steps have the same instructions, blocks and tables."
    return "The two steps differ at most in flags, classes, numbering and debug lines. Exact text (X) shows those."
