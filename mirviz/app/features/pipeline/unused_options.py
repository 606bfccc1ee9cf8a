"""The line over the graph that names the options and RUN: flags which had no effect on the open timeline."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QHBoxLayout

from mirviz.app.features.opening.files import with_saved_tools
from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import plain_label, plain_tip, tool_button
from mirviz.files import SAMPLES
from mirviz.sources import Options, Unused
from mirviz.sources.unused import without_options
from mirviz.wording import shortened

#: The tooltip has the rest.
_MOST_CHARACTERS = 200


class UnusedOptionsLine(QFrame):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self.hide()
        self.setProperty("role", "hint")
        self._window = window
        self._dismissed = ""
        self.text = plain_label(wrap=True)
        box = QHBoxLayout(self)
        box.setContentsMargins(12, 2, 6, 2)
        box.addWidget(self.text, 1)
        box.addWidget(tool_button("Dismiss", self._dismiss))
        window.session.opened.connect(self._show)

    def _dismiss(self) -> None:
        self._dismissed = self.text.text()
        self.hide()

    def _show(self) -> None:
        request, opening = self._window.session.request, self._window.session.opening
        assert request and opening
        # The programs in the settings are for the files that need them, and were not asked for with this one.
        saved = with_saved_tools(self._window, Options())
        preset = [f"--{tool}" for tool in ("llc", "clang") if getattr(saved, tool) == getattr(request.options, tool)]
        is_sample = request.input.name.startswith(str(SAMPLES))
        said = [each for each in without_options(opening.unused, preset) if not (is_sample and each.from_run_line)]
        self.text.setText(shortened(_summary(said), _MOST_CHARACTERS))
        self.text.setToolTip(plain_tip("\n".join(map(str, said))))
        in_lesson = self._window.session.find_lesson() is not None  # whose pages inherit settings that they do not need
        self.setVisible(self.text.text() not in ("", self._dismissed) and not in_lesson)


def _summary(said: Sequence[Unused]) -> str:
    """Return the notes in full or, if they are too long, with the options but not their reasons."""
    options = " ".join(option for each in said for option in each.options)
    if len(whole := " ".join(map(str, said))) <= _MOST_CHARACTERS or len(said) == 1 or not options:
        return whole
    notes = (each.reason for each in said if not each.options)
    return " ".join((*notes, f"Not used: {options} (the tooltip says why)."))
