"""The Allocate layout's control for K, the number of registers. It is in the status bar, to leave the pictures room."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from mirviz.app.features.what_if.allocator_settings import AllocatorSettings
from mirviz.app.shell.layouts import ALLOCATE
from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import plain_label, tool_button


class RegisterLimitControl(QWidget):
    def __init__(self, window: Window, settings: AllocatorSettings) -> None:
        super().__init__()
        self._layouts, self._settings = window.layouts, settings
        fewer, more = map(window.commands.named, ("One register fewer", "One register more"))
        self.fewer, self.more = tool_button("−", fewer.trigger), tool_button("+", more.trigger)
        for button, action in ((self.fewer, fewer), (self.more, more)):
            button.setToolTip(action.toolTip())
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.limit = plain_label()
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 8, 0)
        row.setSpacing(0)
        for widget in (self.fewer, self.limit, self.more):
            row.addWidget(widget)
        for signal in (window.layouts.changed, window.session.opened, window.session.completed):
            signal.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        settings = self._settings
        is_wanted = self._layouts.current == ALLOCATE and not settings.why_unavailable
        if is_wanted:
            is_unlimited = settings.means_all(settings.limit)
            self.limit.setText("All registers" if is_unlimited else f"Registers, K = {settings.limit}")
        self.setVisible(is_wanted)
