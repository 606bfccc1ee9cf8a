"""Ask for a test command, search for the miscompile that it shows, and go to that function and pass.

The command is kept only in memory, and only for the input that it was typed for.
"""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLabel

from mirviz.app.features.problems.background_check import PANEL, BackgroundCheck
from mirviz.app.shell.window import Window
from mirviz.checks.user_test.result import Findings
from mirviz.project.failures.jobs import run_user_test
from mirviz.project.project import Project

_PROMPT = (
    "A shell command that judges the code. Each {} is an object file, and exit status 0 means good:\n"
    "cc main.c {} -o program && ./program | cmp - expected.txt"
)


class UserTestSearch:
    def __init__(self, window: Window, checker: BackgroundCheck) -> None:
        self._window, self._session, self._checker = window, window.session, checker
        self._typed = ""

    @property
    def command(self) -> str | None:
        """The command that has found a miscompile in the run on show, if one has."""
        return self._typed if self._checker.findings and self._checker.findings.culprits else None

    def ask(self) -> None:
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Check with your test")
        dialog.setLabelText(f"{_PROMPT}\n\nIt runs in {Path.cwd()}.")
        for label in dialog.findChildren(QLabel):
            label.setTextFormat(Qt.TextFormat.PlainText)
        dialog.setTextValue(self._typed)
        dialog.setOkButtonText("Run")
        dialog.resize(640, 100)
        dialog.textValueSelected.connect(self._search)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _search(self, command: str) -> None:
        session = self._session
        if not (request := session.request):
            return
        self._typed = command
        self._checker.keep_findings(None)

        def received(findings: Findings) -> None:
            if not session.request or (session.request.input, session.request.options) != (
                request.input,
                request.options,
            ):
                return
            self._checker.keep_findings(findings)
            named = "".join(f"{each.function} is broken by {each.name}. " for each in findings.culprits)
            self._window.tell(named + findings.summary)
            if findings.culprits:
                self._window.show_panel(PANEL)
                session.open_function(findings.culprits[0].function, request.options)

        arguments = Project(request.input), request.options, command
        session.jobs.run("user test", "Searching with your test", run_user_test, *arguments, on_result=received)
