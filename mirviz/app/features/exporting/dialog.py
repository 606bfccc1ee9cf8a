"""The export dialog. A worker process draws its preview, so that a large function never stalls the form."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QPlainTextEdit,
    QSizePolicy,
    QSpinBox,
    QVBoxLayout,
)

from mirviz.app.features.exporting import jobs
from mirviz.app.features.exporting.clipboard import put_on_clipboard
from mirviz.app.features.exporting.command import command_line, command_viewpoint, figure_as_shown
from mirviz.app.features.exporting.form import ExportForm
from mirviz.app.features.exporting.preview import SHEET_ROOM, preview_pixmap
from mirviz.app.features.saving.actions import output_for, saved_as
from mirviz.app.shell.window import Window
from mirviz.app.widgets.save_dialogs import ask_save_path
from mirviz.app.widgets.style import plain_label
from mirviz.draw.painter import code_font
from mirviz.errors import MirvizError
from mirviz.export import FORMATS, Figure, format_of
from mirviz.project.project import Project
from mirviz.view.markup import Markup

QUEUE = "figure"
_PAUSE_MS = 150
_REMEMBERED = ("format", "theme", "page_width", "page_height")


class ExportDialog(QDialog):
    def __init__(self, window: Window, view: str) -> None:
        super().__init__(window)
        session = window.session
        assert session.viewpoint and session.request
        self._window, self._jobs, self._request = window, session.jobs, session.request
        self._viewpoint = command_viewpoint(session.viewpoint)
        #: The process that has the timeline already.
        self._worker_pid: int | None = None
        self._is_saving = False
        self.setWindowTitle("Export a figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.form = ExportForm(
            session.viewpoint, figure_as_shown(session.viewpoint, view, "light"), session.listed_steps()
        )
        self.preview = plain_label(role="busy", wrap=True)
        self.page = QSpinBox(prefix="Page ", minimum=1)
        self.facts, self.remarks = plain_label(role="muted"), plain_label(role="problem", wrap=True)
        self.command = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.save_first_note = plain_label(role="muted", wrap=True)
        buttons, role = QDialogButtonBox(QDialogButtonBox.StandardButton.Close), QDialogButtonBox.ButtonRole
        self.copy_command = buttons.addButton("Copy c&ommand", role.ActionRole)
        self.copy_picture = buttons.addButton("&Copy picture", role.ActionRole)
        self.save = buttons.addButton("&Export…", role.AcceptRole)
        self._arrange(buttons)
        for name in _REMEMBERED:
            if isinstance(text := window.settings.value(f"export/{name}"), str):
                getattr(self.form, name).setCurrentText(text)

        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._draw)
        self.form.changed.connect(self._follow)
        self.page.valueChanged.connect(self._follow)
        self.copy_command.clicked.connect(self._copy_command)
        self.copy_picture.clicked.connect(self._copy_picture)
        buttons.accepted.connect(self._choose_file)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self._leave)
        self._follow()

    @property
    def is_idle(self) -> bool:
        return not self._pause.isActive() and not self._jobs.is_running(QUEUE)

    @property
    def _format(self) -> str:
        return str(self.form.format.currentData())

    @property
    def _is_for_paper(self) -> bool:
        return self.form.pages.currentData() is None

    @property
    def _file_name(self) -> str:
        figure = self.form.figure()
        step = "steps" if figure.each == "step" else figure.step
        words = (self._viewpoint.function.name[:60], step, *(() if figure.views == ("cfg",) else figure.views))
        return re.sub(r"[^\w-]+", "_", "-".join(filter(None, words))) + f".{self._format}"

    def _arrange(self, buttons: QDialogButtonBox) -> None:
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.preview.setMinimumSize(360, 260)
        self.command.setFont(code_font())
        self.command.setFixedHeight(3 * self.command.fontMetrics().lineSpacing() + 12)
        self.remarks.setMinimumHeight(3 * self.remarks.fontMetrics().lineSpacing())
        self.save.setDefault(True)
        self.page.hide()
        under = QHBoxLayout()
        under.addWidget(self.facts, 1)
        under.addWidget(self.page)
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(16)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(0, 1)
        right = QVBoxLayout()
        right.addWidget(self.preview, 1)
        right.addWidget(self.remarks)
        right.addLayout(under)
        grid.addWidget(self.form, 0, 0)
        grid.addLayout(right, 0, 1)
        for row, widget in enumerate((self.command, self.save_first_note, buttons), 1):
            grid.addWidget(widget, row, 0, 1, 2)
        self.resize(self._window.size() * 0.85)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        if self._is_saving:
            return
        try:
            figure = self.form.figure()
        except MirvizError as error:
            self._pause.stop()
            self._jobs.cancel(QUEUE)
            self.command.clear()
            self._show_error(error)
            return
        self._show_command(figure, self._file_name)
        self.copy_command.setEnabled(True)
        self.save.setEnabled(True)
        self.copy_picture.setEnabled(figure.each is None)
        self.facts.setText("Drawing…")
        self._pause.start()

    def _show_command(self, figure: Figure, output: str) -> None:
        has_notes, has_file = self._viewpoint.markup != Markup(), self._request.input.path is not None
        workspace = saved_as(self._window)
        must_save = not workspace and (has_notes or not has_file)
        if must_save:
            workspace = f"{Path(self._request.input.name).stem}.mirviz"
            why = "Notes and folds are" if has_notes else "This input has no file, and is"
            self.save_first_note.setText(
                f"{why} read from a saved workspace: save the work as {workspace} before you run this."
            )
        self.save_first_note.setVisible(must_save)
        self.command.setPlainText(command_line(self._request, figure, output, workspace))

    def _run(self, doing: str, code: Callable[..., Any], *args: Any, on_result: Callable[[Any], None]) -> None:
        def ended(error: MirvizError | None) -> None:
            self._is_saving = False
            self.form.setEnabled(True)
            if error:
                self._show_error(error, is_fatal=code is jobs.preview)

        self._pause.stop()
        self._jobs.cancel(QUEUE)
        worker = self._jobs.workers.get(QUEUE)
        viewpoint = None if worker and self._worker_pid and worker.pid == self._worker_pid else self._viewpoint
        subject = (Project(self._request.input), self._request.options, viewpoint)
        self._jobs.run(QUEUE, doing, code, *subject, *args, on_result=on_result, on_end=ended)

    def _draw(self) -> None:
        room = (self.preview.width() - 8 - SHEET_ROOM * self._is_for_paper, self.preview.height() - 8)
        wanted = (self.form.figure(), self._format, self.page.value() - 1, room, self.devicePixelRatioF())
        self._run("Drawing the preview", jobs.preview, *wanted, on_result=self._show)

    def _show(self, preview: jobs.Preview) -> None:
        self._worker_pid = preview.pid
        width, height = (side * 25.4 / 96 for side in preview.size)
        on_paper = (width, height) if self._is_for_paper else None
        self.preview.setPixmap(preview_pixmap(preview.png, self.devicePixelRatioF(), on_paper, self.palette()))
        self.page.setVisible(preview.pages > 1)
        self.page.setSuffix(f" of {preview.pages:,}")
        self.page.setMaximum(preview.pages)
        size = f"{width:,.0f} × {height:,.0f} mm" if on_paper else "13.33 × 7.5 inches"
        others = {"dot": f"{size}; Graphviz will lay it out anew", "html": "A browser will fit this to its window"}
        self.facts.setText(others.get(self._format, size))
        self._remark(*preview.remarks)

    def _remark(self, *remarks: str) -> None:
        self.remarks.setText("\n".join(text[0].upper() + text[1:] + "." for text in remarks))

    def _show_error(self, error: MirvizError, is_fatal: bool = True) -> None:
        """Show an error. With `is_fatal`, these options make no figure at all, so the buttons are disabled."""
        self.facts.clear()
        self.remarks.setText(str(error))
        if is_fatal:
            self.preview.setText("No picture")
            for button in (self.save, self.copy_picture, self.copy_command):
                button.setEnabled(False)

    def _copy_command(self) -> None:
        QApplication.clipboard().setText(self.command.toPlainText())
        self.facts.setText("Copied the command")

    def _copy_picture(self) -> None:
        def made(pictures: Any) -> None:
            self.facts.setText(put_on_clipboard(*pictures))

        self.facts.setText("Copying…")
        self._run("Copying the picture", jobs.for_clipboard, self.form.figure(), on_result=made)

    def _choose_file(self) -> None:
        folder = str(self._window.settings.value("export/folder", ""))
        kind = FORMATS[self._format].title, f".{self._format}"
        ask_save_path(self, "Export", Path(folder, self._file_name), self._write, kind)

    def _write(self, path: str) -> None:
        """Write the figure. As on the command line, the file's extension chooses the format."""

        def written(remarks: tuple[str, ...]) -> None:
            self._window.settings.setValue("export/folder", str(Path(path).parent))
            self._window.tell("; ".join((f"Wrote {path}", *remarks)))
            self.accept()

        try:
            format, output = format_of(path), output_for(self._window, Path(path))
        except MirvizError as error:
            self._show_error(error, is_fatal=False)
            return
        figure = self.form.figure()
        figure = replace(figure, slides=figure.each is not None)
        self._run(f"Writing {Path(path).name}", jobs.save, figure, format, output, on_result=written)
        self._is_saving = True
        self.form.setEnabled(False)
        self.facts.setText("Writing… Close cancels it.")

    def _leave(self) -> None:
        self._pause.stop()
        self._jobs.end(QUEUE)  # its process holds a copy of the whole timeline
        for name in _REMEMBERED:
            self._window.settings.setValue(f"export/{name}", getattr(self.form, name).currentText())
