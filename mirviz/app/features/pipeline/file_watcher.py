"""Run again when the input or the compiler changes.

Files are polled by name. Unlike notification, that follows a file that an editor replaces or a build
deletes, and works on network disks. Nothing is run until all are there and have been unchanged for two polls.
"""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QTimer, Signal

from mirviz.app.session import Session
from mirviz.project.file_stamps import Stamp, stamp_of

_SETTING = "watch"
POLL_MS = 300
_STILL_POLLS = 2


def is_watching(settings: QSettings) -> bool:
    return bool(settings.value(_SETTING, True, bool))


def set_watching(settings: QSettings, wanted: bool) -> None:
    settings.setValue(_SETTING, wanted)


def run_again(session: Session) -> None:
    """Rerun the open input, or else retry the one that failed to open."""
    if session.request:
        session.rerun()
    elif session.attempted:
        session.open(session.attempted)


class FileWatcher(QObject):
    rerun_started = Signal(str)
    #: What to say of the files that are not there; empty once all are back.
    files_missing = Signal(str)

    def __init__(self, session: Session, settings: QSettings) -> None:
        super().__init__(session)
        self._session, self._settings = session, settings
        #: The files as they were for the last run, be it one that failed, and at the last poll.
        self._run: Mapping[str, Stamp] = {}
        self._seen: Mapping[str, Stamp] = {}
        self._still = 0
        self._missing = ""
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self.poll)
        session.opened.connect(self._begin)
        session.failed.connect(self._await_repair)

    def poll(self) -> None:
        now = {name: stamp_of(Path(name)) for name in self._run}
        self._still, self._seen = self._still + 1 if now == self._seen else 0, now
        if self._still < _STILL_POLLS:
            return
        gone = next((name for name, stamp in now.items() if stamp is None), None)
        self._report_missing(f"{gone} is gone. What is shown was made before that." if gone else "")
        changed = next((name for name, stamp in now.items() if stamp != self._run[name]), None)
        # A run under way may be opening something else, which must not be cut short.
        if changed and not gone and is_watching(self._settings) and not self._session.is_loading:
            self._run = now
            self.rerun_started.emit(f"{Path(changed).name} has changed: running again.")
            run_again(self._session)

    def _begin(self) -> None:
        assert self._session.opening
        self._run = self._seen = self._session.opening.stamps
        self._report_missing("")
        self._timer.start() if self._run else self._timer.stop()

    def _await_repair(self) -> None:
        """Watch a file that failed to open, if nothing else is open, so that it is retried after an edit.

        What failed while a file was gone is run again once it is back.
        """
        self._run = {name: stamp_of(Path(name)) and stamp for name, stamp in self._run.items()}
        request = self._session.attempted
        if request and not self._session.request and (stamp := stamp_of(request.input.path)):
            self._run = {request.input.name: stamp}
            self._timer.start()

    def _report_missing(self, text: str) -> None:
        if text != self._missing:
            self._missing = text
            self.files_missing.emit(text)
