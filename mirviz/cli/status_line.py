"""Show what a slow command is doing, on one line of standard error, if that is a terminal.

The line is erased before anything else is written, so results never mix with it. It takes no escape codes.
"""

import os
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from threading import Event, RLock, Thread
from typing import IO, Any

_DELAY_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_SPINNER = "|/-\\"


class _StatusLine:
    def __init__(self) -> None:
        self.text = ""
        #: Held while anything is written.
        self.lock = RLock()
        #: Whether the cursor stands after output that has no newline yet, such as a prompt.
        self.is_mid_line = False
        self._terminal: IO[str] | None = None
        self._width = 0

    def draw_until(self, ended: Event, terminal: IO[str]) -> None:
        self._terminal, start, turn = terminal, time.monotonic(), 0
        with suppress(OSError, ValueError):  # the terminal may go away
            while not ended.wait(_REDRAW_SECONDS if turn else _DELAY_SECONDS):
                turn += 1
                line = f"{_SPINNER[turn % len(_SPINNER)]} {time.monotonic() - start:.0f} s  {self.text}"
                line = "".join(map(_one_column, line))[: (os.get_terminal_size(terminal.fileno()).columns or 80) - 1]
                with self.lock:
                    if not self.is_mid_line:
                        terminal.write(f"\r{line:<{self._width}}\r")
                        terminal.flush()
                        self._width = len(line)

    def erase(self) -> None:
        if self._terminal and self._width:
            with suppress(OSError, ValueError):
                self._terminal.write(f"{' ' * self._width}\r")
                self._terminal.flush()
            self._width = 0


_LINE = _StatusLine()


class _ErasingStream:
    """A stream of text or bytes that erases the status line before each write."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._stream, name)
        return _ErasingStream(found) if name == "buffer" else found

    def write(self, data: str | bytes) -> int:
        with _LINE.lock:
            _LINE.erase()
            written: int = self._stream.write(data)
            self._stream.flush()
            if data and self._stream.isatty():
                _LINE.is_mid_line = data[-1:] not in ("\n", b"\n")
        return written


@contextmanager
def status_shown(text: str) -> Iterator[None]:
    """Show the line from the first second on, until the block ends."""
    with ExitStack() as stack:
        if sys.stderr and sys.stderr.isatty():
            ended, _LINE.text = Event(), text
            drawing = Thread(target=_LINE.draw_until, args=(ended, sys.stderr), daemon=True)
            stack.enter_context(redirect_stdout(_ErasingStream(sys.stdout)))
            stack.enter_context(redirect_stderr(_ErasingStream(sys.stderr)))
            drawing.start()
            for ending in (_LINE.erase, drawing.join, ended.set):
                stack.callback(ending)
        yield


def set_status(text: str) -> None:
    _LINE.text = text


@contextmanager
def status_hidden() -> Iterator[None]:
    """Keep the line away, as while the user types."""
    with _LINE.lock:
        _LINE.erase()
        yield


def _one_column(character: str) -> str:
    return character if character.isprintable() and unicodedata.east_asian_width(character) not in "WF" else "?"
