"""Edit the MIR and see the result at once. The file that it came from is never written unless the user saves to it."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QPushButton, QVBoxLayout

from mirviz import files
from mirviz.app.features.saving.actions import output_for
from mirviz.app.features.what_if.jobs import MOST_EDITED_BYTES, mir_at
from mirviz.app.features.what_if.mir_editor import MirEditor
from mirviz.app.shell.actions import handle_escape
from mirviz.app.shell.window import Window
from mirviz.app.widgets.controls import row_of, set_label
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.save_dialogs import Answer, ask_about_changed_file, folder_for, save_question_box
from mirviz.app.widgets.style import plain_label
from mirviz.errors import MirvizError
from mirviz.mir import Site
from mirviz.mir.three_address.reader import SUFFIX, ThreeAddressProgram, is_three_address
from mirviz.output_file import FileChanged, OutputFile, digest_of, is_same_file
from mirviz.project.opening import Request
from mirviz.sources import Input, Language, Options, language_of
from mirviz.sources.source import UnknownFunctionError
from mirviz.timeline.step_names import LAST, step_label
from mirviz.view.viewpoint import Viewpoint

_PAUSE_MS = 250


class EditorPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window.session)
        self._window = window
        self.text, self.status = MirEditor(self.session), plain_label(role="muted", wrap=True)
        self.save, self.revert, self.take = map(QPushButton, ("Save as…", "Revert", "Edit this step's MIR"))
        foot = QVBoxLayout()
        foot.setContentsMargins(8, 6, 8, 6)
        foot.setSpacing(6)
        foot.addWidget(self.status)
        foot.addLayout(row_of(self.save, self.revert, self.take, None))
        self.box.addWidget(self.text, 1)
        self.box.addLayout(foot)
        #: The text as it was loaded or saved, the text last seen, and the input that was made of it.
        self._clean = self._typed = ""
        self._sent: Input | None = None
        #: The files that the text was read from or saved to, with the digests that they had then.
        self._digests: dict[Path, str | None] = {}
        self._seen: object = None
        #: What could not be opened, while its text is here to be mended.
        self._failed_input: Request | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._run)
        self.text.textChanged.connect(self._edited)
        self.text.installEventFilter(self)
        self.save.clicked.connect(self.save_as)
        self.revert.clicked.connect(self._revert)
        self.take.clicked.connect(self._take_step)
        self.session.opened.connect(self._opened)
        self.session.failed.connect(self._failed)
        self.session.completed.connect(self._completed)
        self.session.may_leave.append(self._may_leave)
        self._origin = self.session.request and self.session.request.input

    @property
    def is_edited(self) -> bool:
        return self._typed != self._clean

    def refresh(self, viewpoint: Viewpoint) -> None:
        self.text.follow_theme()
        if self._seen is None and self._origin:  # a layout may show the panel before it hears of the input
            self._seen = self.session.opening
            self._load()

    def save_as(self) -> bool:
        if self.text.isReadOnly() or not self._origin:
            return False
        suffix = SUFFIX if is_three_address(self._typed, self._origin.name) else ".mir"
        offered = folder_for(self._origin) / f"{Path(self._origin.name).stem}-edited{suffix}"
        if not (name := QFileDialog.getSaveFileName(self, "Save the code", str(offered), f"Code (*{suffix})")[0]):
            return False
        path = Path(name)
        return self._save_to(path, next((each for own, each in self._digests.items() if is_same_file(path, own)), None))

    def _save_to(self, path: Path, digest: str | None = None) -> bool:
        """Write the text. Of the open inputs, only the file that the editor holds in full may be replaced."""
        is_own = any(is_same_file(path, own) for own in self._digests)
        try:
            output = OutputFile(path, (), digest) if is_own else output_for(self._window, path)
            output.write(self._typed.encode(errors="replace"))
        except FileChanged:
            ask_about_changed_file(self._window, path, self._save_to, self.text.setFocus)
            return False
        except MirvizError as error:
            self._window.report(error)
            return False
        self._clean, self._digests[path] = self._typed, output.digest
        set_label(self.status, f"Saved as {path}.")
        return True

    def _remember_file(self, origin: Input, data: bytes) -> None:
        self._digests = {origin.path: digest_of(data)} if origin.path else {}

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return handle_escape(event, lambda: self._window.cfg.canvas.setFocus())

    def showEvent(self, event: QShowEvent) -> None:
        self._load_failed_input()
        super().showEvent(event)
        if not event.spontaneous():
            self.text.setFocus()

    def _opened(self) -> None:
        assert self.session.request
        origin, self._failed_input = self.session.request.input, None
        if origin == self._sent or (self.is_edited and origin == self._origin):
            if origin.data != self._typed.encode(errors="replace") and self.text.faulty_line is None:
                self._pause.start()  # another run has overtaken the last edit
        else:
            self._pause.stop()
            self._sent = self._seen = None
            self._clean = self._typed
        self._origin = origin

    def _load(self) -> None:
        opening, origin = self.session.opening, self._origin
        assert opening and origin
        text, why = "", ""
        if opening.language is Language.LOG:
            why = "A log cannot be edited. Open the C, IR or MIR that it came from."
        elif opening.language is not Language.MIR:
            why = "This input is not MIR, but the MIR of any step can be taken and edited."
        else:
            try:
                text = files.decode(data := _bytes_of(origin))
                self._remember_file(origin, data)
            except MirvizError as error:
                why = f"It cannot be edited here: it {error.message}"
        self._clean = self._typed = text
        if text != self.text.toPlainText():
            self.text.load(text)
            self.text.go_to(_line_of(text, origin.name, opening.function))
        self._clean = self._typed = self.text.toPlainText()
        self._pause.stop()
        self._offer(editing=not why, taking=opening.language not in (Language.MIR, Language.LOG))
        set_label(self.status, why) if why else self._show_result()

    def _load_failed_input(self) -> None:
        """Load MIR that has just failed to open, so that the user can fix the error."""
        asked, request = self.session.attempted, self.session.request
        if not asked or (request and asked.input == request.input) or asked.input == self._sent:
            return
        if self.is_edited or self.session.is_loading or self._window.banner.isHidden():
            return
        try:
            data = _bytes_of(asked.input)
            if language_of(asked.input.name, data) is not Language.MIR:
                return
            self.text.load(files.decode(data))
        except MirvizError:  # the banner has the reason already
            return
        self._remember_file(asked.input, data)
        self._failed_input = self._seen = asked
        self._origin = asked.input
        self._clean = self._typed = self.text.toPlainText()
        self._pause.start()
        self.text.follow_theme()
        self._offer(editing=True, taking=False)

    def _offer(self, editing: bool, taking: bool) -> None:
        self.text.setReadOnly(not editing)
        self.take.setVisible(taking)
        for button in (self.save, self.revert):
            button.setVisible(editing)

    def _edited(self) -> None:
        if self._typed != (text := self.text.toPlainText()):
            self._typed = text
            self._pause.start()

    def _run(self, keep_function: bool = True) -> None:
        request, data = self._failed_input or self.session.request, self._typed.encode(errors="replace")
        if request is None:
            return
        if len(data) > MOST_EDITED_BYTES or language_of(request.input.name, data) is not Language.MIR:
            set_label(self.status, "✕ The editor takes MIR or three-address code, and at most 1 MB of it.", "problem")
            return
        self._sent = Input(request.input.name, data)
        if self._failed_input:
            self.session.open(replace(request, input=self._sent, function=None))
            return
        # Half-typed code can end the timeline early, and the view must not stay behind there.
        at_end = self.session.viewpoint and self.session.viewpoint.index == len(self.session.steps) - 1
        function = request.function if keep_function else None
        self.session.rerun(input=self._sent, function=function, **({"step": LAST} if at_end else {}))

    def _failed(self, error: MirvizError) -> None:
        """Show an error in typed text under the editor, not in the banner. The last good result stays in view."""
        asked = self.session.attempted
        if not asked or not self.isVisible():
            return
        if asked.input != self._sent:
            QTimer.singleShot(0, self, self._load_failed_input)  # once the job has ended
            return
        self._window.banner.hide()
        if isinstance(error, UnknownFunctionError) and asked.function:
            self._run(keep_function=False)
            return
        self.text.mark(error.line, error.column)
        place = f"Line {error.line}: " if error.line else ""
        stale = "" if self._failed_input else " The graph shows the last text that could be read."
        set_label(self.status, f"✕ {place}{error.message}.{stale}", "problem")
        if self._failed_input and error.line and not self.is_edited:
            self.text.go_to(error.line)

    def _completed(self) -> None:
        if (
            self._seen
            and not self._failed_input
            and not self.text.isReadOnly()
            and (self._sent is None or self._origin == self._sent)
        ):
            self._show_result()

    def _show_result(self) -> None:
        steps = self.session.steps
        last, line = steps[-1], None
        if last.stopped:
            at = next((problem.at for problem in last.problems if problem.at), None)
            site = steps[0].function.find(last.function.site(at).id) if at else None
            file = self._origin.name if self._origin else ""
            line = _line_of(self._typed, file, steps[0].function.name, site) if site else None
            set_label(self.status, f"✕ {last.name}: {last.stopped}", "problem")
        else:
            state = "Edited, and not saved." if self.is_edited else "Type, and every view follows."
            set_label(self.status, f"{state} Esc leaves the editor.")
        self.text.mark(line)

    def _revert(self) -> None:
        """Restore the text as it was loaded or saved, in one edit that can be undone."""
        self.text.selectAll()
        self.text.insertPlainText(self._clean)

    def _take_step(self) -> None:
        request, viewpoint = self.session.request, self.session.viewpoint
        assert request and viewpoint

        def taken(data: bytes) -> None:
            options = Options(settings=request.options.settings, llc=request.options.llc)
            self.session.open(Request(Input(f"{Path(request.input.name).stem}.mir", data), options, request.function))

        step = step_label(viewpoint.steps, viewpoint.index)
        self.session.jobs.run("editor", "Writing the MIR", mir_at, self.session.project, request, step, on_result=taken)

    def _may_leave(self) -> bool:
        coming = self.session.attempted
        if not self.is_edited or (coming and coming.input in (self._origin, self._sent)):
            return True
        box = save_question_box(self, "Edited MIR", "Save the MIR that you edited?")
        answer = box.exec()
        box.deleteLater()
        agreed = answer == Answer.Discard or (answer == Answer.Save and self.save_as())
        if agreed:
            self._pause.stop()
        return agreed


def _bytes_of(origin: Input) -> bytes:
    if origin.path and not origin.path.is_file():
        raise MirvizError("is not a file that can be read again")
    data = files.read_bytes(origin.path, MOST_EDITED_BYTES) if origin.path else origin.read()
    if len(data) > MOST_EDITED_BYTES:
        raise MirvizError("is over the limit of 1 MB")
    return data


def _line_of(text: str, file: str, function: str, site: Site | None = None) -> int:
    """Return the line number, as nearly as can be found, of a function's body or of one of its instructions."""
    if is_three_address(text, file):
        with suppress(MirvizError, IndexError):  # the text may have been edited since
            return ThreeAddressProgram(text, file).line_of(site.at) if site else 1
    marks = [rf"^name:\s*['\"]?{re.escape(function)}['\"]?\s*$", r"^body:"]
    if site:
        marks += [
            rf"^[ \t]*bb\.{site.at.block}\b",
            r"^[ \t]*" + r"\s*".join(map(re.escape, site.instruction.text.split())),
        ]
    position = 0
    for mark in marks:
        if found := re.compile(mark, re.MULTILINE).search(text, position):
            position = found.start()
    return text.count("\n", 0, position) + 1
