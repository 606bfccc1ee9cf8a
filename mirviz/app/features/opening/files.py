"""Open an input from a dialog, the recent files, a drop or the clipboard."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.llvm.run.clang_flags import read_command
from mirviz.llvm.run.flags import refused_flags_of, typed_flags
from mirviz.project.opening import Request
from mirviz.sources import Input, Options

_KINDS = "Inputs (*.mir *.tac *.dot *.log *.txt *.ll *.bc *.c *.cc *.cpp *.cl *.mirviz *.lesson);;All files (*)"
_MOST_RECENT = 10


def open_request(window: Window, request: Request) -> None:
    path = request.input.path
    if path and (opener := window.openers.get(path.suffix.lower())):
        opener(path)
    else:
        window.session.open(replace(request, options=with_saved_tools(window, request.options)))


def with_saved_tools(window: Window, options: Options) -> Options:
    """Return the options with the llc and clang of the user's settings, where the options name none."""
    llc, clang = (str(window.settings.value(f"tools/{tool}") or "") or None for tool in ("llc", "clang"))
    return replace(options, llc=options.llc or llc, clang=options.clang or clang)


def open_input(window: Window, origin: Input) -> None:
    open_request(window, Request(origin))


def _pasted(window: Window, text: str) -> Request:
    """Return the request for pasted code, or for the source file of a pasted compile command."""
    if "\n" not in (line := text.replace("\\\n", " ").strip()):
        with suppress(MirvizError):
            command = read_command(typed_flags(line))
            if command.compiler and command.source:
                # Text on the clipboard may come from anywhere, so it gives no more than a file may.
                if refused := refused_flags_of(command):
                    window.tell(f"Not taken from pasted text: {' '.join(chain(*refused))}. Type them under Flags.")
                kept = chain(*(flag for flag in command.flags if flag not in refused))
                flags = (command.compiler, *kept, *command.link_time)
                return Request(Input(str(command.source)), Options(flags=flags))
    return Request(Input("pasted text", text.encode(errors="replace")))


def recent_files(window: Window) -> list[str]:
    names = window.settings.value("recent", [], list)
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def add_recent_file(window: Window, path: Path | None) -> None:
    if path and not path.is_relative_to(SAMPLES):
        names = dict.fromkeys([str(path.absolute()), *recent_files(window)])
        window.settings.setValue("recent", list(names)[:_MOST_RECENT])


def install(window: Window) -> None:
    session, recent_menu = window.session, QMenu("Open recent", window)

    def choose() -> None:
        folder = next((str(Path(name).parent) for name in recent_files(window)), "")
        if name := QFileDialog.getOpenFileName(window, "Open", folder, _KINDS)[0]:
            open_input(window, Input(name))

    def take(data: QMimeData | None) -> None:
        if data and (names := [url.toLocalFile() for url in data.urls() if url.isLocalFile()]):
            open_input(window, Input(names[0]))
        elif data and data.text().strip():
            open_request(window, _pasted(window, data.text()))
        else:
            window.tell("There is no text or file to paste.")

    def list_recent() -> None:
        recent_menu.clear()
        for name in recent_files(window):
            recent_menu.addAction(name.replace("&", "&&"), partial(open_input, window, Input(name)))
        if recent_menu.isEmpty():
            recent_menu.addAction("No recent files").setEnabled(False)

    window.commands.add(
        Action("File", "Open…", "Ctrl+O", choose, toolbar="file", icon="open"),
        Action("File", "Paste and open", "Ctrl+V", lambda: take(QApplication.clipboard().mimeData())),
        Action("File", "Reload", "F5", session.rerun, enabled=lambda: session.request is not None, may_reveal=True),
    )
    window.commands.menus["File"].addMenu(recent_menu)
    recent_menu.aboutToShow.connect(list_recent)
    window.dropped.connect(take)
    session.opened.connect(lambda: add_recent_file(window, session.request.input.path if session.request else None))
