"""The compiler's remarks, warnings and debug output for the step in view, with a search through every step."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit

from mirviz.app.session import Session
from mirviz.app.widgets.text_panel import TextPanel, set_choices
from mirviz.draw.text.messages import OutputLine, OutputText, matching_lines, step_lines
from mirviz.draw.text.rows import MessageRows
from mirviz.timeline.step_names import step_label
from mirviz.view.message_links import MessageLink
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import counted

_NONE = (
    "The compiler printed nothing but its dumps. Flags ask for more: -pass-remarks-missed=regalloc for llc, "
    "-Rpass-missed=regalloc for clang, and -debug-only=NAME for a build with assertions, such as the embedded LLVM."
)
_TYPING_MS = 150


class OutputPanel(TextPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.steps = self.add_choice(0, lambda row: self._show_step(self._talkative[row]))
        self.search = QLineEdit(placeholderText="Search every step", clearButtonEnabled=True)
        self.search.setMaximumWidth(240)
        self.bar.addWidget(self.search)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._pause.timeout.connect(self.invalidate)
        self.search.textChanged.connect(lambda: self._pause.start())
        self.search.returnPressed.connect(self.invalidate)
        #: The steps that have output.
        self._talkative: list[int] = []
        #: A link led to this step from the output of another, which stays on show meanwhile.
        self._visit: tuple[int, int] | None = None
        #: The line of a search result that was clicked.
        self._wanted: OutputLine | None = None
        self._shown: object = None
        session.opened.connect(self._forget)

    def _forget(self) -> None:
        self._visit = self._wanted = self._shown = None

    def refresh(self, viewpoint: Viewpoint) -> None:
        steps, wanted = viewpoint.steps, self.search.text().strip()
        if self._visit and self._visit[0] != viewpoint.index:
            self._visit = None
        index = self._visit[1] if self._visit else viewpoint.index
        self._talkative = [at for at, step in enumerate(steps) if step.messages]
        current = self._talkative.index(index) if index in self._talkative else -1
        set_choices(self.steps, [step_label(steps, at) for at in self._talkative], current)
        self.steps.setPlaceholderText(f"{counted(len(self._talkative), 'step')} with output")
        self.steps.setVisible(bool(self._talkative) and not wanted)
        key = (wanted or index, self._wanted, len(self._talkative))
        if key == self._shown:
            self.background.cancel()
            self.page.show_rows(self.page.rows, self.session.theme)
            return
        find = partial(matching_lines, steps, wanted) if wanted else partial(step_lines, steps, index)
        self.background.run(viewpoint.function, find, partial(self._show, viewpoint, index, key))

    def _show(self, viewpoint: Viewpoint, index: int, key: object, lines: list[OutputLine]) -> None:
        is_search, self._shown = bool(self.search.text().strip()), key
        marked = self._wanted.number if self._wanted and self._wanted.step == index and not is_search else None
        count = counted(sum(line.message is not None for line in lines), "line")
        advice = "A click on a line shows it in its step." if is_search else "Blue names are links."
        self.about.setText(f"  {count}. {advice}" if lines else "")
        quiet = f"{viewpoint.steps[index].name} printed nothing." if self._talkative else _NONE
        empty = MessageRows("No line matches." if is_search else quiet)
        self.page.show_rows(OutputText(viewpoint.steps, lines, marked) if lines else empty, self.session.theme)
        self.page.scroll_to(max(0, (marked or 0) - 2))

    def choose(self, subject: object) -> None:
        rows = self.page.rows
        if isinstance(subject, MessageLink) and isinstance(rows, OutputText):
            self._visit = None if self.search.text().strip() else (subject.step, rows.lines[0].step)
            self.session.select(subject.selection, reveal=True, step=subject.step)
        elif isinstance(subject, OutputLine) and self.search.text().strip():
            self._wanted = subject
            self.search.clear()
            self._show_step(subject.step)

    def _show_step(self, index: int) -> None:
        self._visit = None
        self.session.go_to(index)
        self.invalidate()
