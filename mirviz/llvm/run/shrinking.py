"""Shrink an input while a test holds for it, with llvm-reduce or line by line. Each try yields the smallest so far.

llvm-reduce wants a program for its test. It gets a fixed line of shell, which sends the candidate's path down one pipe
and waits for the answer on another. So the test runs here, and no user's text is ever part of a script.
"""

import os
import re
import subprocess
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run.tools import Tool, newest, output_of

Test = Callable[[str], bool]
_ASK = 'printf "%s\\n" "$3" > "$1" && read -r answer < "$2" && exit "$answer"'
_FUNCTION = re.compile(r"^(?=---[ \t]*$)", re.MULTILINE)
_CODE = re.compile(r"^name:.*\n((?:(?!---|\.\.\.).*\n)*)", re.MULTILINE)


def tool_beside(program: str, llc: Tool) -> Tool | None:
    """Another of LLVM's tools: from llc's own build if it has one, since releases differ in what they read."""
    beside = Path(llc.path).resolve().with_name(program)
    return Tool(str(beside)) if os.access(beside, os.X_OK) else newest(program)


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
    (asked, asking), (hearing, answering) = os.pipe(), os.pipe()
    words = ("-c", _ASK, "sh", f"/dev/fd/{asking}", f"/dev/fd/{hearing}")
    command = [tool.path, *flags, "--test=/bin/sh", *(f"--test-arg={word}" for word in words), given.name]
    with open(asked, "rb") as questions, open(answering, "wb", buffering=0) as answers:  # noqa: PTH123
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, "TMPDIR": str(folder)},
                pass_fds=(asking, hearing),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        except OSError as error:
            raise MirvizError(f"{tool.path} cannot be run: {error.strerror}") from error
        finally:
            os.close(asking)
            os.close(hearing)
        try:
            for path in questions:
                candidate = files.decode((folder / os.fsdecode(path.rstrip(b"\n"))).read_bytes())
                holds = test(candidate)
                text = candidate if holds else text
                with suppress(BrokenPipeError):  # llvm-reduce has crashed, which it does on some MIR
                    answers.write(b"0\n" if holds else b"1\n")
                yield text
        finally:
            process.kill()
            process.wait()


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
