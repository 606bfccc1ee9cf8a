"""The dialogs that ask which llc and clang to use, and which two runs to compare."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QWidget

from mirviz.app.background.jobs import Jobs
from mirviz.app.shell.window import Window
from mirviz.app.widgets.run_fields import PathField, RunFields
from mirviz.app.widgets.style import plain_label
from mirviz.errors import MirvizError
from mirviz.llvm.run import embedded
from mirviz.llvm.run.tools import EMBEDDED, EMBEDDED_NAME, find, find_ir_compiler, newest
from mirviz.project.opening import Opened, Request
from mirviz.sources import Input, Language, Options
from mirviz.sources.program import with_matching_back_ends

TOOLS = ("llc", "clang")


class _Form(QDialog):
    """A dialog that stays open and shows the error while `submit` raises one."""

    def __init__(self, parent: QWidget, title: str, about: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = plain_label(role="problem", wrap=True)
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        self._buttons.accepted.connect(self._try)
        self._buttons.rejected.connect(self.reject)
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(12)
        self._grid.addWidget(plain_label(about, "muted", wrap=True), 0, 0, 1, -1)

    def lay_out(self, columns: list[dict[str, QWidget]]) -> None:
        for number, column in enumerate(columns, 1):
            self._grid.setColumnStretch(number, 1)
            for row, widget in enumerate(column.values(), 1):
                self._grid.addWidget(widget, row, number)
        for row, title in enumerate(columns[0], 1):
            self._grid.addWidget(plain_label(title), row, 0)
        for row, widget in enumerate((self.problem, self._buttons), len(columns[0]) + 1):
            self._grid.addWidget(widget, row, 0, 1, -1)

    def submit(self) -> None:
        raise NotImplementedError

    def _try(self) -> None:
        try:
            self.submit()
        except MirvizError as error:
            self.problem.setText(str(error))
        else:
            self.accept()


class ToolsDialog(_Form):
    def __init__(self, parent: QWidget, own: Options, chosen: Callable[[dict[str, str | None]], None]) -> None:
        about = "Give the path of your own build, or leave a field empty for the newest that is installed."
        super().__init__(parent, "llc and clang", about, "Use these")
        self._chosen = chosen
        self.tools = _tool_fields(own)
        self.lay_out([dict(self.tools)])
        self.tools["llc"].setFocus()
        self.resize(600, 0)

    def submit(self) -> None:
        self._chosen(_checked(self.tools))


class RunColumn(RunFields):
    def __init__(self, jobs: Jobs, request: Request | None, opening: Opened | None, options: Options) -> None:
        super().__init__(jobs)
        self._input = request.input if request else None
        self.file = PathField(request.input.name if request else None, "a log, a .mir file, IR or C")
        self.tools = _tool_fields(options)
        language = opening.language if opening else Language.IR
        self.show(options, language, options.passes, "the input's own")
        self.passes.setPlaceholderText("the input's default")
        self.flags.setPlaceholderText("more for llc, or for clang with C")

    def request(self) -> Request:
        if not (name := self.file.path):
            raise MirvizError("choose a file for each run")
        origin = self._input if self._input and name == self._input.name else Input(str(Path(name).expanduser()))
        if origin.path and not origin.path.is_file():
            raise MirvizError("there is no such file", name)
        tools = _checked(self.tools)
        return Request(origin, replace(self.options(), llc=tools["llc"], clang=tools["clang"]))


class CompareDialog(_Form):
    def __init__(
        self,
        parent: Window,
        request: Request | None,
        opening: Opened | None,
        options: Options,
        chosen: Callable[[Request, Request], None],
    ) -> None:
        about = "Change what sets the runs apart: the llc, the flags, the target or the file."
        super().__init__(parent, "Compare two runs", about, "Compare")
        # A file's only function is compared with the other's only one, whatever their names.
        self._request, self._chosen = request if opening and len(opening.entries) > 1 else None, chosen
        self.columns = [RunColumn(parent.session.jobs, request, opening, options) for _ in "AB"]
        self.lay_out(
            [
                {"": plain_label(letter, "title"), "File": column.file, **column.labelled, **column.tools}
                for letter, column in zip("AB", self.columns, strict=True)
            ]
        )
        compiled = opening and opening.language is not Language.LOG
        (self.columns[1].flags if compiled else self.columns[bool(request)].file).setFocus()
        self.resize(900, 0)

    def submit(self) -> None:
        a, b = (column.request() for column in self.columns)
        if a == b:
            raise MirvizError("A and B are the same run; change something in one of them")
        options = with_matching_back_ends((a.input.name, a.options), (b.input.name, b.options))
        a, b = replace(a, options=options[0]), replace(b, options=options[1])
        function = self._request.function if self._request and self._request.input in (a.input, b.input) else None
        self._chosen(replace(a, function=function), replace(b, function=function))


def _tool_fields(options: Options) -> dict[str, PathField]:
    found = {name: tool.path if (tool := newest(name)) else "none is installed" for name in TOOLS}
    found["llc"] += (
        f"; or type {EMBEDDED}" if newest("llc") else f"; IR goes through {EMBEDDED_NAME}" * embedded.is_installed()
    )
    return {name: PathField(getattr(options, name), found[name]) for name in TOOLS}


def _checked(fields: dict[str, PathField]) -> dict[str, str | None]:
    def found(name: str, path: str) -> str:
        return (find_ir_compiler(path) if name == "llc" else find(name, path)).path

    return {name: field.path and found(name, field.path) for name, field in fields.items()}
