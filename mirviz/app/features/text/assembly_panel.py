"""The final assembly, linked to the graph by instruction."""

from functools import partial

from PySide6.QtWidgets import QApplication

from mirviz.app.session import Session
from mirviz.app.widgets.text_panel import TextPanel
from mirviz.draw.text.assembly import AssemblyText
from mirviz.draw.text.rows import MessageRows
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Selection, Viewpoint

#: The rows that stay in view above the first instruction: the function's label and its first block's.
_LABELS = 2
_NONE = (
    "There is no assembly here. It comes from a run of LLVM's whole pipeline: open IR or C, and leave the list of "
    "passes empty (Ctrl+L)."
)


class AssemblyPanel(TextPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._opened: Step | None = None
        self.copy = self.add_button("Copy", lambda: QApplication.clipboard().setText(session.steps[-1].assembly or ""))

    def refresh(self, viewpoint: Viewpoint) -> None:
        last = viewpoint.steps[-1]
        self.copy.setEnabled(bool(last.assembly))
        if not last.assembly:
            self.background.cancel()
            self.about.clear()
            self.page.show_rows(
                MessageRows("LLVM is still at work." if self.session.is_loading else _NONE), self.session.theme
            )
            return
        self.background.run(last.function, partial(_linked_text, viewpoint), partial(self._show, viewpoint))

    def _show(self, viewpoint: Viewpoint, text: AssemblyText) -> None:
        last, selection = viewpoint.steps[-1], viewpoint.selection
        hidden = "" if viewpoint.exact else " Exact text (X) adds the debug and unwind directives."
        self.about.setText(f"The final assembly. A click chooses the instruction.{hidden}")
        self.page.show_rows(text, self.session.theme)
        if self._opened is not last:
            self._opened = last
            self.page.scroll_to(text.first_instruction() - _LABELS)
        if self.is_new((last, selection.block, selection.instruction)) and (rows := text.chosen_rows()):
            self.page.reveal(rows[0], rows[-1])

    def choose(self, subject: object) -> None:
        if isinstance(subject, Selection) and (viewpoint := self.session.viewpoint) and not self.background.is_busy:
            self._followed = (viewpoint.steps[-1], subject.block, subject.instruction)
            function, instruction = viewpoint.function, subject.instruction
            made_later = subject.block not in function.by_id if instruction is None else not function.find(instruction)
            self.session.select(subject, reveal=True, step=len(viewpoint.steps) - 1 if made_later else None)


def _linked_text(viewpoint: Viewpoint) -> AssemblyText:
    last = viewpoint.steps[-1]
    text = AssemblyText(last.assembly or "", last.function, viewpoint.exact, viewpoint.selection)
    text.first_instruction()  # lines are linked on first use, which is slow in a very long block
    return text
