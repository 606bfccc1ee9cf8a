"""The line that says what is run, and lets the user change it. The whole command unfolds under it."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from mirviz.app.shell.actions import handle_escape
from mirviz.app.shell.window import Window
from mirviz.app.widgets.run_fields import RunFields
from mirviz.app.widgets.style import plain_label, plain_tip, tool_button
from mirviz.draw.painter import code_font
from mirviz.errors import MirvizError
from mirviz.processes import join_command
from mirviz.project.opening import Request
from mirviz.sources import Language


class RunBar(QFrame):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self._window, self._session = window, window.session
        self.fields = fields = RunFields(window.session.jobs)
        self.command = QLineEdit(readOnly=True)
        self.command.setFont(code_font(11))
        self.command.setStyleSheet("border: none; padding: 0; color: palette(placeholder-text);")
        self._labels = {widget: plain_label(title, "muted") for title, widget in fields.labelled.items()}
        self._choices = QHBoxLayout()
        for widget, label in self._labels.items():
            label.setContentsMargins(10 * (widget is not fields.target), 0, 4, 0)
            self._choices.addWidget(label)
            self._choices.addWidget(widget)
            widget.installEventFilter(self)
        self.run_button = tool_button("Run", self.run)
        self._copy = tool_button("Copy", window.commands.named("Copy the command").trigger)
        self._choices.addWidget(self.run_button)
        self._choices.addStretch()
        self.unfold = tool_button("Command", self._show_command)
        self.unfold.setCheckable(True)
        self.unfold.setToolTip("Show the command that was run")
        self._choices.addWidget(self.unfold)
        self._command_row = QWidget()
        command = QHBoxLayout(self._command_row)
        command.setContentsMargins(0, 0, 0, 0)
        command.addWidget(self.command, 1)
        command.addWidget(self._copy)
        rows = QVBoxLayout(self)
        rows.setContentsMargins(10, 2, 6, 3)
        rows.setSpacing(0)
        rows.addLayout(self._choices)
        rows.addWidget(self._command_row)

        for box in (fields.target, fields.level):
            box.activated.connect(self.run)
        for line in (fields.target_line, fields.flags, fields.passes):
            line.returnPressed.connect(self.run)
        self._session.opened.connect(self.show_opened)
        self._shown: object = None
        #: An input that would not open. The fields are about it, since it may only lack a flag.
        self._refused: Request | None = None
        self.show_opened()

    def run(self) -> None:
        if not (request := self._refused or self._session.request):
            return
        try:
            options = self.fields.options()
        except MirvizError as error:
            self._window.report(error)
            return
        self._window.cfg.canvas.setFocus()
        if self._refused:
            self._session.open(replace(request, options=options))
        elif (options.target, options.passes is None) == (request.options.target, request.options.passes is None):
            self._session.rerun(options=options)
        else:  # it is other code, or its first step has another name
            self._session.open(replace(request, options=options, step=None))
            if not self._session.is_loading:  # the user is being asked about their notes, and may stay
                self._take_back()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return handle_escape(event, self._leave)

    def _leave(self) -> None:
        self._take_back()
        self._window.cfg.canvas.setFocus()

    def _take_back(self) -> None:
        """Discard what was typed in the fields."""
        self._shown = None
        self.show_opened()

    def show_opened(self) -> None:
        request, opening = self._session.request, self._session.opening
        if request and opening:
            self._refused = None
            first = opening.first.function
            self._show(request, opening.language, opening.passes, first.target.name, first.needs_no_target)
            self._say(join_command(opening.command))

    def show_refused(self, request: Request, language: Language) -> None:
        self._refused = request
        self._show(request, language, request.options.passes, "")
        self._say(f"{Path(request.input.name).name} did not open. Change these and press Enter to try it again.")

    def _show(
        self,
        request: Request,
        language: Language,
        passes: tuple[str, ...] | None,
        target: str,
        is_exercise: bool = False,
    ) -> None:
        fields = self.fields
        # A run that a changed file set off must not wipe what the user is typing.
        if self._shown != (shown := (request.input, request.options, passes, target)):
            self._shown = shown
            fields.show(request.options, language, passes, target)
        is_run = language is not Language.LOG
        # An exercise needs no target and no llc. What was given all the same stays in view, so that it can be cleared.
        applies = {
            fields.target: not is_exercise or bool(request.options.target),
            fields.level: is_run and language is not Language.MIR,
            fields.flags: is_run and (not is_exercise or bool(request.options.flags)),
            fields.passes: is_run,
        }
        for widget, label in self._labels.items():
            for part in (widget, label):
                part.setVisible(applies[widget])
        self._choices.setStretchFactor(fields.flags, 1 if passes else 3)
        self._choices.setStretchFactor(fields.passes, 4 if passes else 2)

    def _say(self, text: str) -> None:
        self.command.setText(text)
        self.command.setCursorPosition(0)
        self.command.setToolTip(plain_tip(text))
        self._show_command()

    def _show_command(self) -> None:
        has_command = bool(self.command.text()) and not self._refused
        self._command_row.setVisible(bool(self._refused) or (has_command and self.unfold.isChecked()))
        for button in (self._copy, self.unfold):
            button.setVisible(has_command)
