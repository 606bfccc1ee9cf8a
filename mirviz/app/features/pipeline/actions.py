"""The actions that choose the target, flags, passes and tools, and that run the input again."""

from dataclasses import replace
from functools import cache, partial

from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout

from mirviz.app.background.jobs import Cancelled
from mirviz.app.features.opening.files import with_saved_tools
from mirviz.app.features.pipeline.dialogs import ToolsDialog
from mirviz.app.features.pipeline.file_watcher import FileWatcher, is_watching, set_watching
from mirviz.app.features.pipeline.run_bar import RunBar
from mirviz.app.features.pipeline.unused_options import UnusedOptionsLine
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import notice_strip, plain_label
from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.processes import join_command
from mirviz.project.file_stamps import stamp_of
from mirviz.sources import Language, Options, language_of


def _ask_for_tools(window: Window) -> None:
    session = window.session

    def use(tools: dict[str, str | None]) -> None:
        for name, path in tools.items():
            window.settings.setValue(f"tools/{name}", path or "")
        if not (request := session.attempted):
            return
        options = replace(request.options, llc=tools["llc"], clang=tools["clang"])
        if session.request and session.request.input == request.input:
            session.rerun(options=options)
        else:  # it would not open, perhaps for want of these
            session.open(replace(request, options=options))

    ToolsDialog(
        window, with_saved_tools(window, session.attempted.options if session.attempted else Options()), use
    ).open()


def _install_watch(window: Window) -> None:
    watch, settings = FileWatcher(window.session, window.settings), window.settings
    text = plain_label(wrap=True)
    notice = notice_strip(text, "banner")
    notice.hide()
    window.add_bar(notice)
    watch.rerun_started.connect(window.tell)
    watch.files_missing.connect(text.setText)
    watch.files_missing.connect(lambda missing: notice.setVisible(bool(missing)))
    window.commands.add(
        Action(
            "Pipeline",
            "Run again when the file or llc changes",
            "Ctrl+R",
            lambda: set_watching(settings, not is_watching(settings)),
            partial(is_watching, settings),
        )
    )


def install(window: Window) -> None:
    session = window.session
    holder = QFrame()
    holder.hide()
    QHBoxLayout(holder).setContentsMargins(0, 0, 0, 0)
    for widget in (holder, UnusedOptionsLine(window)):
        window.add_bar(widget)

    @cache
    def bar() -> RunBar:
        made, layout = RunBar(window), holder.layout()
        assert layout
        layout.addWidget(made)
        return made

    def show_bar(wanted: bool) -> None:
        if wanted := wanted and session.attempted is not None:
            bar()
        holder.setVisible(wanted)

    def toggle_bar() -> None:
        show_bar(holder.isHidden())
        window.settings.setValue("run-bar", not holder.isHidden())

    def edit_passes() -> None:
        show_bar(True)
        bar().fields.passes.setFocus()
        bar().fields.passes.end(False)

    def copy_command() -> None:
        assert session.opening
        QApplication.clipboard().setText(join_command(session.opening.command))
        window.tell("Copied the command.")

    inputs: list[object] = [None]

    def opened() -> None:
        """Show the run bar for a new input, unless that is a log, a sample or a lesson."""
        assert session.request and session.opening
        if inputs != [session.request.input]:
            inputs[0] = origin = session.request.input
            plain = session.opening.language is Language.LOG or origin.name.startswith(str(SAMPLES))
            show_bar(not (plain or session.find_lesson()) and bool(window.settings.value("run-bar", True, bool)))

    def failed(error: MirvizError) -> None:
        request = session.attempted
        if (
            request
            and not isinstance(error, Cancelled)
            and not (session.request and session.request.input == request.input)
        ):
            language = language_of(request.input.name, request.input.data or b"")
            if language not in (Language.MIR, Language.LOG) and (request.input.data or stamp_of(request.input.path)):
                show_bar(True)
                bar().show_refused(request, language)

    def has_command() -> bool:
        return bool(session.opening and session.opening.command)

    window.commands.add(
        Action("Pipeline", "Edit the passes", "Ctrl+L", edit_passes, enabled=lambda: bool(session.attempted)),
        Action("Pipeline", "Target, flags and passes", "Ctrl+Shift+L", toggle_bar, lambda: not holder.isHidden()),
        Action("Pipeline", "Copy the command", "Ctrl+Shift+C", copy_command, enabled=has_command),
        Action("Pipeline", "Your llc and clang…", "Ctrl+,", partial(_ask_for_tools, window)),
    )
    _install_watch(window)
    session.opened.connect(opened)
    session.failed.connect(failed)
