"""Run the command that the user typed on an object file. Exit status 0 means that the code is good."""

import os
import re
import shlex
import subprocess
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from mirviz.errors import MirvizError
from mirviz.processes import crash_cause, is_crash, join_command, kill_tree

PLACEHOLDER = "{}"
#: Runs the user's shell, and kills all that it started once standard input closes, as it does if mirviz is killed.
_SUPERVISOR = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$0" -c "$1" 3<&-'
_KEPT_LINES = 6


@dataclass(frozen=True)
class CommandResult:
    #: None if the command was stopped at its time limit.
    status: int | None
    seconds: float
    #: The last lines that it printed.
    output: str

    @property
    def passed(self) -> bool:
        return self.status == 0

    def __str__(self) -> str:
        if self.status is None:
            return f"does not finish in {self.seconds:.0f} s"
        return f"crashes ({crash_cause(self.status)})" if is_crash(self.status) else f"exits with {self.status}"


def named_files(command: str | None) -> list[Path]:
    """Return each word of a test's command that may name a file, such as its script or its expected output."""
    words = shlex.shlex(command or "", posix=os.name != "nt", punctuation_chars=True)
    words.whitespace_split, found = True, []
    with suppress(ValueError):  # the shell will report an open quote
        for word in words:
            found += [word, *re.split(r"[\s=<>]+", word)]
    return list(map(Path, found))


class UserTest:
    """A shell command in which each `{}` stands for an object file. It never runs twice on the same code."""

    def __init__(self, command: str) -> None:
        if PLACEHOLDER not in command:
            raise MirvizError(f"the test must name the object file as {PLACEHOLDER}, as in: cc main.c {{}} && ./a.out")
        self.command = command
        #: How often it has run.
        self.runs = 0
        self._results: dict[bytes, CommandResult] = {}

    def run(self, code: bytes, limit: float) -> CommandResult:
        """`limit` is in seconds."""
        key = sha256(code).digest()
        known = self._results.get(key)
        if known is None or (known.status is None and 2 * known.seconds < limit):
            self.runs += 1
            with TemporaryDirectory(prefix="mirviz-", ignore_cleanup_errors=True) as folder:
                (path := Path(folder) / "code.o").write_bytes(code)
                quoted = join_command([str(path)])
                known = self._results[key] = _run_in_shell(self.command.replace(PLACEHOLDER, quoted), limit)
        return known


def _run_in_shell(command: str, limit: float) -> CommandResult:
    is_windows, started = os.name == "nt", time.monotonic()
    words = command if is_windows else ("/bin/sh", "-c", _SUPERVISOR, os.environ.get("SHELL") or "/bin/sh", command)
    try:
        process = subprocess.Popen(
            words,
            shell=is_windows,
            stdin=subprocess.DEVNULL if is_windows else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            bufsize=0,
        )
    except (OSError, ValueError) as error:
        raise MirvizError(f"the test cannot be run: {getattr(error, 'strerror', error)}") from None
    tail = deque[bytes](maxlen=64)

    def keep_tail() -> None:
        assert process.stdout
        with process.stdout as printed:
            tail.extend(iter(lambda: printed.read(1 << 14), b""))

    (reader := Thread(target=keep_tail, daemon=True)).start()
    status = None
    try:
        with suppress(subprocess.TimeoutExpired):
            status = process.wait(limit)
    finally:
        if process.stdin:
            process.stdin.close()
        elif status is None:
            kill_tree(process.pid)
        process.kill()
        process.wait()
    seconds = time.monotonic() - started
    reader.join(1)
    lines = b"".join(tail.copy()).decode(errors="replace").strip().splitlines()[-_KEPT_LINES:]
    return CommandResult(status, seconds, "\n".join(line[:300] for line in lines))
