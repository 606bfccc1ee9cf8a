"""The IR that selection received. It follows the selection, and a click on a line chooses that line's machine code."""

from functools import partial

from mirviz.app.session import Session
from mirviz.app.widgets.style import plain_tip
from mirviz.app.widgets.text_panel import TextPanel
from mirviz.draw.text.ir import IrLine, IrText
from mirviz.draw.text.rows import MessageRows
from mirviz.view.ir_links import ir_links
from mirviz.view.viewpoint import Selection, Viewpoint

_NONE = "This input has no IR for the function. For a log, add -print-isel-input to the compiler's flags."
_AT_IR = "The graph shows IR at this step. From selection on, this panel links the machine code to its IR."
_ABOUT = "As selection received it"
_TIP = "A number counts the machine instructions with that line's source location or pointer. A click chooses them."


def _text_of(viewpoint: Viewpoint) -> IrText | None:
    links = ir_links(viewpoint)
    return IrText(viewpoint, links) if links else None


class IrPanel(TextPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._clicked: Selection | None = None

    def refresh(self, viewpoint: Viewpoint) -> None:
        self.background.run(viewpoint.function, partial(_text_of, viewpoint), partial(self._show, viewpoint))

    def _show(self, viewpoint: Viewpoint, text: IrText | None) -> None:
        about = (viewpoint.source.ir.caveat or _ABOUT) if text else ""
        self.about.setText(about)
        self.about.setWordWrap(about != _ABOUT)
        self.about.setToolTip(plain_tip(_TIP))
        self.page.show_rows(text or MessageRows(_AT_IR if viewpoint.function.is_ir else _NONE), self.session.theme)
        selection = viewpoint.selection
        is_new = self.is_new((viewpoint.source, selection.block, selection.instruction))
        if text and is_new and selection != self._clicked:
            self.page.reveal(*text.chosen_rows())

    def choose(self, subject: object) -> None:
        viewpoint = self.session.viewpoint
        if isinstance(subject, IrLine) and (choices := subject.choices) and viewpoint and not self.background.is_busy:
            ids = [each.id for each in choices]
            now = viewpoint.selection.id
            self._clicked = choices[(ids.index(now) + 1) % len(ids) if now in ids else 0]
            self.session.select(self._clicked, reveal=True)
