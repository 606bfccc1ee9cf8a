"""Shrink an input while a test holds for it, with llvm-reduce or line by line. Each try yields the smallest so far.

llvm-reduce wants a program for its test. It gets a fixed line of Python, which sends the candidate's path to a
loopback socket and waits for the answer. So the test runs here, and no user's text is ever part of a script.
"""

import os
import re
import secrets
import socket
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run.tools import Tool, output_of

Test = Callable[[str], bool]
_ASK = (
    "import os, sys, _socket; port, key = os.environ['MIRVIZ_ASK'].split(); s = _socket.socket(); "
    "s.connect(('127.0.0.1', int(port))); s.sendall(f'{key} {sys.argv[1]}{chr(10)}'.encode()); "
    "os._exit(s.recv(1) != b'0')"
)
_POLL_SECONDS = 0.05
_SECONDS_TO_ASK = 10
_FUNCTION = re.compile(r"^(?=---[ \t]*$)", re.MULTILINE)
_CODE = re.compile(r"^name:.*\n((?:(?!---|\.\.\.).*\n)*)", re.MULTILINE)


def delta_pass_flags(tool: Tool, wanted: Sequence[str], is_mir: bool) -> list[str]:
    """Return the flag that has llvm-reduce run only those of these passes that it knows, if it lists them."""
    # Release 14 lists them only if the arguments of a reduction are there too.
    listed = output_of([tool.path, "--print-delta-passes", "--test=none", "none"]) or b""
    for_ir, _, for_mir = files.decode(listed).partition("MIR:")
    known = [name for name in (for_mir if is_mir else for_ir).split() if name in wanted]
    return [f"--delta-passes={','.join(known)}"] if known else []


def by_llvm_reduce(
    tool: Tool, text: str, suffix: str, flags: Sequence[str], test: Test, folder: Path
) -> Generator[str, None, None]:
    """It works on a copy in `folder`, where all its scratch files go too."""
    given = folder / f"given{suffix}"
    given.write_text(text, "utf-8")
    arguments = (f"--test-arg={word}" for word in ("-I", "-S", "-c", _ASK))
    command = [tool.path, *flags, f"--test={sys.executable}", *arguments, given.name]
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(_POLL_SECONDS)
        key = secrets.token_hex()
        variables = {"TMPDIR": str(folder), "TMP": str(folder), "MIRVIZ_ASK": f"{server.getsockname()[1]} {key}"}
        nothing = subprocess.DEVNULL
        try:
            process = subprocess.Popen(
                command, cwd=folder, env=os.environ | variables, stdin=nothing, stdout=nothing, stderr=nothing
            )
        except OSError as error:
            raise MirvizError(f"{tool.path} cannot be run: {error.strerror}") from error
        try:
            for asker, path in _questions(server, process, key.encode()):
                candidate = files.decode((folder / path).read_bytes())
                holds = test(candidate)
                text = candidate if holds else text
                with suppress(ConnectionError):  # llvm-reduce has crashed, which it does on some MIR
                    asker.sendall(b"0" if holds else b"1")
                yield text
        finally:
            process.kill()
            process.wait()


def _questions(
    server: socket.socket, process: "subprocess.Popen[bytes]", key: bytes
) -> Iterator[tuple[socket.socket, str]]:
    """Yield each candidate's path, with the socket for the answer. Others on this machine do not know the key."""
    while process.poll() is None:
        with suppress(TimeoutError, ConnectionError), server.accept()[0] as asker:
            asker.settimeout(_SECONDS_TO_ASK)
            with asker.makefile("rb") as lines:
                given, _, path = lines.readline(1 << 16).rstrip(b"\n").partition(b" ")
            if secrets.compare_digest(given, key):
                yield asker, path.decode()


def by_lines(mir: str, test: Test) -> Generator[str, None, None]:
    """Drop whole functions, then lines of what is left. llvm-reduce refuses to read MIR that fails the verifier."""

    def holds_within(head: str, tail: str, parts: list[str]) -> bool:
        return test(head + "".join(parts) + tail)

    for functions in _without_chunks(_FUNCTION.split(mir), partial(holds_within, "", "")):
        mir = "".join(functions)
        yield mir
    for body in reversed(list(_CODE.finditer(mir))):
        head, tail = mir[: body.start(1)], mir[body.end(1) :]
        lines = [line for line in body[1].splitlines(keepends=True) if line.strip()[:1] not in ("", ";", "#")]
        for kept in _without_chunks(lines, partial(holds_within, head, tail)):
            mir = head + "".join(kept) + tail if kept is not lines else mir
            yield mir


def _without_chunks(parts: list[str], test: Callable[[list[str]], bool]) -> Generator[list[str], None, None]:
    """Try without each half, each quarter and so on, and without single parts until none can go."""
    size = max(1, len(parts) // 2)
    while size:
        count = len(parts)
        for end in range(count, 0, -size):
            rest = parts[: max(0, end - size)] + parts[end:]
            parts = rest if rest and test(rest) else parts
            yield parts
        size = 1 if size == 1 and len(parts) < count else size // 2
