"""The timeline's problems, and beside them the last good state against the broken one."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QSizePolicy, QSplitter

from mirviz.app.features.problems.background_check import BackgroundCheck
from mirviz.app.features.problems.two_runs import TwoRuns
from mirviz.app.session import Session
from mirviz.app.widgets.style import plain_label, plain_tip
from mirviz.app.widgets.table import Table, TableCell
from mirviz.app.widgets.text_panel import TextPanel
from mirviz.checks import Verdict
from mirviz.draw.text.diff import Fold, TextDiff
from mirviz.mir.three_address.printer import as_written
from mirviz.timeline.miscompile import miscompile_in
from mirviz.timeline.step_names import step_label
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import counted


class ProblemsPanel(TextPanel):
    def __init__(self, session: Session, checker: BackgroundCheck, buttons: Mapping[str, Callable[[], object]]) -> None:
        super().__init__(session)
        self._checker = checker
        self.failure = self.add_button("", checker.open_failure)
        self.buttons = {text: self.add_button(text, run) for text, run in buttons.items()}
        self.table = Table(session, {"Where": 90, "What is wrong": 300})
        self.table.chosen.connect(lambda problem: checker.choose(*problem))
        self.hints = Table(session, {"Pass": 170, "Where": 90, "Hints: unusual changes, which may well be right": 300})
        self.hints.chosen.connect(checker.choose_hint)
        self.runs = TwoRuns(session)
        self.runs.hide()
        self.gaps = plain_label(role="muted")
        self.gaps.setContentsMargins(10, 2, 6, 2)
        self.gaps.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        halves = QSplitter(handleWidth=1)
        halves.addWidget(self.table)
        halves.addWidget(self.page)
        halves.addWidget(self.hints)
        halves.addWidget(self.runs)
        halves.setSizes([450, 780, 780, 780])
        self.box.addWidget(halves, 1)
        self.box.addWidget(self.gaps)
        self._listed: object = None
        self._unfolded: set[int] = set()
        checker.changed.connect(self.invalidate)

    def refresh(self, viewpoint: Viewpoint) -> None:
        checker, steps = self._checker, viewpoint.steps
        problems, chosen, verdict = checker.problems, checker.chosen, checker.verdict
        if self._listed != (steps, verdict, checker.remark):
            self._listed, self._unfolded = (steps, verdict, checker.remark), set()
            clean = _without_problems(verdict) if verdict else ""
            self.table.show_rows(
                problems,
                lambda item: _cells(viewpoint, item, problems[0][0]),
                f"{clean}\n{checker.remark}".strip(),
            )
        hints = verdict.hints if verdict else ()
        if self.hints.rows.items != hints:
            self.hints.show_rows(
                hints, lambda hint: [TableCell(hint.step), TableCell(str(hint.at), code=True), TableCell(hint.text)]
            )
        self.hints.setVisible(bool(hints))
        self.table.mark(problems.index(chosen) if chosen else None)
        self.failure.setVisible(checker.failure is not None)
        self.failure.setText(f"⚠ {checker.failure.text[:80]}: open".replace("&", "&&") if checker.failure else "")
        gaps = " ".join(verdict.not_covered) if verdict else ""
        self.gaps.setText(f"Not covered: {gaps}")
        self.gaps.setToolTip(plain_tip(gaps))
        self.gaps.setVisible(bool(gaps))
        self.background.cancel()
        index = (chosen or problems[0])[0] if problems else 0
        found = miscompile_in(steps[index].problems)
        self.runs.setVisible(found is not None)
        self.table.setVisible(found is None or len(problems) > 1)
        if found:
            self.page.hide()
            self.runs.show_miscompile(found, index)
            right = (
                f" The right run is {found.divergence.right_run}."
                if found.divergence and found.divergence.right_run
                else ""
            )
            self.about.setText(f"Miscompiled by {step_label(steps, index)}.{right}")
        elif problems:
            self._show_states(viewpoint, index)
        else:
            self.page.hide()
            self.about.setText("")

    def _show_states(self, viewpoint: Viewpoint, index: int) -> None:
        steps, verdict = viewpoint.steps, self._checker.verdict
        name, step = step_label(steps, index), steps[index]
        is_warning = verdict is not None and verdict.index is None and step.problems == verdict.warnings
        count = counted(len(step.problems), "warning" if is_warning else "problem")
        has_changed = bool(index) and step.function.blocks != steps[index - 1].function.blocks
        self.page.setVisible(has_changed)
        if not has_changed:
            why = "The graph shows the code that it was given." if index else "No good state comes before it."
            self.about.setText(f"{count} in {name}. {why}")
            return

        def show(diff: TextDiff) -> None:
            self.page.show_rows(diff, self.session.theme)
            if self.is_new((step, viewpoint.selection)):
                self.page.reveal(*diff.chosen_rows(), diff.first_difference() if not diff.chosen_rows() else None)

        self.about.setText(f"{count} after {name}. Beside them: the code before it, and after it.")
        self.background.run(step.function, partial(TextDiff, viewpoint, (index - 1, index), set(self._unfolded)), show)

    def choose(self, subject: object) -> None:
        if isinstance(subject, Fold):
            self._unfolded.add(subject.start)
            self.invalidate()
        elif isinstance(subject, Selection):
            self.session.select(subject, reveal=True)


def _without_problems(verdict: Verdict) -> str:
    if not verdict.ok:
        return "Not checked: there is no code, or some of it could not be read."
    steps = counted(verdict.checked, "step")
    ran = f"\nBehaviour: {verdict.behaviour.summary}." if verdict.behaviour else ""
    return f"No problem was found in the {steps} of this function. Checked: {', '.join(verdict.checks)}.{ran}"


def _cells(viewpoint: Viewpoint, item: tuple[int, int], first: int) -> list[TableCell]:
    index, number = item
    step = viewpoint.steps[index]
    problem = step.problems[number]
    later = f"Later, in {step.name}: " * (index != first)
    return [
        TableCell(f"✕ {problem.at or ''}", "problem", code=True),
        TableCell(later + "LLVM: " * problem.from_llvm + as_written(problem.message, step.function)),
    ]
