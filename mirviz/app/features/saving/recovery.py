"""Keep a recovery copy of the workspace while notes are unsaved, and offer it at the next start.

A window holds a lock on its copy for as long as it lives. So a copy whose lock can be taken has lost its window.
"""

import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from mirviz.app.features.saving.saver import Saver
from mirviz.app.shell.window import Window
from mirviz.app.widgets.style import plain_label, tool_button
from mirviz.errors import MirvizError
from mirviz.output_file import OutputFile
from mirviz.project.opening import Request
from mirviz.project.timelines import Investigation
from mirviz.sources import Input
from mirviz.sources.languages import WORKSPACE_SUFFIX

_DELAY_MS = 250


def recovery_folder() -> Path:
    return user_state_path("mirviz") / "recovery"


class RecoveryFile:
    """A recovery copy of a workspace, with its lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = QLockFile(str(path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # never by its age, only when its process is gone

    def take(self) -> bool:
        return self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        self.release()


class Recovery(QObject):
    """Keeps this window's copy up to date: there while notes are unsaved, and gone when none are."""

    def __init__(
        self, window: Window, saver: Saver, is_needed: Callable[[], bool], work: Callable[[], Investigation]
    ) -> None:
        super().__init__(window)
        self._work = work
        self._window, self._session, self._saver, self._is_needed = window, window.session, saver, is_needed
        self._copy: RecoveryFile | None = None
        self._copied: tuple[object, ...] = ()
        self._writing = False
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._write)

    @property
    def is_idle(self) -> bool:
        return not self._writing and not self._timer.isActive()

    def follow(self) -> None:
        if self._writing:
            return
        if not self._is_needed():
            self.forget()
        elif self._now() != self._copied and not self._timer.isActive():
            self._timer.start()

    def adopt(self, copy: RecoveryFile) -> None:
        """Take over a restored copy. Its notes are still unsaved, so the file stays until they are saved."""
        self.forget()
        self._copy, self._copied = copy, self._now()

    def forget(self) -> None:
        self._timer.stop()
        if self._copy:
            self._copy.remove()
        self._copy, self._copied = None, ()

    def _now(self) -> tuple[object, ...]:
        timelines = self._session.timelines.values()
        return self._session.find_lesson(), *((each.viewpoint.markup, each.steps) for each in timelines)

    def _write(self) -> None:
        self._copied = self._now()
        try:
            copy = self._copy = self._copy or self._new_copy()
        except OSError as error:
            self._warn(error.strerror or "")
            return

        def written(error: MirvizError | None) -> None:
            self._writing = False
            if error:
                self._warn(error.message)
            if copy is not self._copy:  # it was given up meanwhile
                copy.remove()
            self.follow()

        self._writing = True
        self._saver.write(OutputFile(copy.path, ()), self._work(), "", written)

    def _new_copy(self) -> RecoveryFile:
        request, folder = self._session.request, recovery_folder()
        assert request
        folder.mkdir(0o700, parents=True, exist_ok=True)
        function, file = (re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[:60] for name in _names(request))
        copy = RecoveryFile(folder / f"{function} in {file}.{uuid.uuid4().hex[:12]}{WORKSPACE_SUFFIX}")
        if not copy.take():
            raise OSError(0, "its lock cannot be written")
        return copy

    def _warn(self, why: str) -> None:
        self._window.tell(f"Your notes would not survive a crash, since no copy is kept in {recovery_folder()}: {why}")


def _names(request: Request) -> tuple[str, str]:
    return request.function or "", Path(request.input.name).name


class LeftoverFiles(QFrame):
    """The copies that windows have left behind, newest first. It holds their locks, so no other window offers them."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.setProperty("role", "hint")
        self._session = window.session
        self._copies: list[tuple[float, RecoveryFile]] = []
        for path in recovery_folder().glob(f"*{WORKSPACE_SUFFIX}"):
            with suppress(OSError):
                if (copy := RecoveryFile(path)).take():
                    self._copies.append((path.stat().st_mtime, copy))
        self._copies.sort(key=lambda each: -each[0])
        self.text, self.restore = plain_label(wrap=True), QPushButton("Restore")
        self.restore.clicked.connect(lambda: self._session.open(Request(Input(str(self._copies[0][1].path)))))
        self.discard = tool_button("Discard", lambda: self._next().remove())
        self.later = tool_button("Later", lambda: self._next().release())
        box = QHBoxLayout(self)
        box.setContentsMargins(12, 4, 6, 4)
        for widget in (self.text, self.restore, self.discard, self.later):
            box.addWidget(widget, int(widget is self.text))
        self._show()

    def hand_over(self, path: Path | None) -> RecoveryFile | None:
        """Return the copy on offer if it is that file, and stop offering it."""
        return self._next() if self._copies and self._copies[0][1].path == path else None

    def release(self) -> None:
        while self._copies:
            self._next().release()

    def _next(self) -> RecoveryFile:
        _, copy = self._copies.pop(0)
        self._show()
        return copy

    def _show(self) -> None:
        self.setVisible(bool(self._copies))
        if self._copies:
            (changed, copy), others = self._copies[0], len(self._copies) - 1
            what, when = copy.path.stem.rpartition(".")[0], f"{datetime.fromtimestamp(changed):%d %b %H:%M}"
            more = f" {others} more after this." if others else ""
            self.text.setText(f"Unsaved notes on {what} were kept when mirviz ended ({when}).{more}")
