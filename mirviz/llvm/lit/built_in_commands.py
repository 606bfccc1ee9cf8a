"""The small commands that tests use around llc. mirviz does their work itself, inside the scratch folder.

Each takes its arguments and standard input, and returns its output. A failure is an `OSError`.
"""

import re
from collections.abc import Callable

from mirviz.llvm.lit.scratch import ScratchFolder
from mirviz.llvm.lit.split_file import split_parts
from mirviz.llvm.lit.tool_arguments import RefusedError

_MOST_BYTES = 256 << 20
_REPLACEMENT = re.compile(r"s/([^/\\.*\[^$%]+)/([^/\\&%]*)/(g?)")


def _operands(words: list[str], *known: str) -> list[str]:
    if unknown := [word for word in words if word.startswith("-") and word not in known]:
        raise RefusedError(f"mirviz does not know {' '.join(unknown)} here")
    return [word for word in words if word not in known]


def _cat(scratch: ScratchFolder, words: list[str], given: bytes) -> bytes:
    paths = [scratch.path(word) for word in _operands(words)]
    if sum(path.stat().st_size for path in paths) > _MOST_BYTES:
        raise RefusedError(f"cat would print more than {_MOST_BYTES >> 20} MB")
    return b"".join(path.read_bytes() for path in paths) if paths else given


def _cd(scratch: ScratchFolder, words: list[str], given: bytes) -> bytes:
    for word in _operands(words):
        if not scratch.path(word).is_dir():
            raise OSError(f"{word} is not a folder")
        scratch.current = scratch.path(word)
    return b""


def _count(scratch: ScratchFolder, words: list[str], given: bytes) -> bytes:
    if words != [str(lines := given.count(b"\n"))]:
        raise OSError(f"expected {' '.join(words)} lines, and got {lines}")
    return b""


def _echo(scratch: ScratchFolder, words: list[str], given: bytes) -> bytes:
    return " ".join(map(scratch.substituted, _operands(words))).encode(errors="replace") + b"\n"


def _mkdir(scratch: ScratchFolder, words: list[str], given: bytes) -> bytes:
    for word in _operands(words, "-p"):
        scratch.path(word).mkdir(parents="-p" in words, exist_ok="-p" in words)
    return b""


def _rm(scratch: ScratchFolder, words: list[str], given: bytes) -> bytes:
    for word in _operands(words, "-f", "-r", "-rf", "-fr"):
        scratch.remove(word)
    return b""


def _sed(scratch: ScratchFolder, words: list[str], given: bytes) -> bytes:
    """Only the replacement of plain text is known, which is how tests use it."""
    words = _operands(words, "-e")
    scripts = [found for word in words if (found := _REPLACEMENT.fullmatch(word))]
    paths = words[len(scripts) :]
    if not scripts or any(not path.startswith("%") for path in paths):
        raise RefusedError("of sed, mirviz knows only s/TEXT/TEXT/ on the test or a pipe")
    text = _cat(scratch, paths, given)
    for script in scripts:
        old, new = script[1].encode(errors="replace"), script[2].encode(errors="replace")
        if len(text) + text.count(old) * len(new) > _MOST_BYTES:
            raise RefusedError(f"sed would print more than {_MOST_BYTES >> 20} MB")
        text = b"\n".join(line.replace(old, new, -1 if script[3] else 1) for line in text.split(b"\n"))
    return text


def _split_file(scratch: ScratchFolder, words: list[str], given: bytes) -> bytes:
    operands = _operands(words, "--leading-lines", "--no-leading-lines")
    if len(operands) != 2:
        raise OSError("expected a file and a folder")
    parts = split_parts(scratch.path(operands[0]).read_bytes(), "--leading-lines" in words)
    scratch.remove(operands[1])
    for name, data in parts.items():
        path = scratch.path(f"{operands[1]}/{name.replace('%', '%%')}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return b""


BUILT_IN_COMMANDS: dict[str, Callable[[ScratchFolder, list[str], bytes], bytes]] = {
    "cat": _cat,
    "cd": _cd,
    "count": _count,
    "echo": _echo,
    "mkdir": _mkdir,
    "rm": _rm,
    "sed": _sed,
    "split-file": _split_file,
    "true": lambda *_: b"",
}
