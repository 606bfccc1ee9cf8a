"""Undo what terminals and shells do to a log: encodings, colours, and PowerShell's layout."""

import re

from mirviz import files
from mirviz.mir.pasted_text import without_escapes

_LOOKED_AT = 1 << 16
# Windows PowerShell takes standard error for a failure: it reports the first line, and names each empty one.
_POWERSHELL = (b"NativeCommandError", b"\nSystem.Management.Automation.RemoteException")
_REPORT_END = re.compile(r": NativeCommandError *+$(?:\n *+$)?", re.MULTILINE)
# In the user's language, the place of the command, and then the command: `At line:1 char:1`, `+ llc x.ll`.
_REPORT = re.compile(r"\n.*:\d+ *+\n\+ (?s:.{0,2000})\Z")
_OWN_LINE = re.compile(r"$|\t|  |[#;] |\*\*\* |bb\.\d|\d+B\s")


def as_utf8(data: bytes) -> bytes:
    """A log as the compiler wrote it is searched as it is, since decoding all of a large one is slow."""
    head = data[:_LOOKED_AT]
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\n" not in head or b"\xc2\xa0" in head:
        data = files.decode(data).replace("\xa0", " ").encode()
    if any(sign in data[:_LOOKED_AT] for sign in _POWERSHELL):
        text = files.decode(data).replace(_POWERSHELL[1].decode(), "\n")
        return _unwrapped(_without_reports(text)).encode()
    return data


def cleaned_log(data: bytes) -> str:
    return without_escapes(files.decode(data))


def without_trailing_spaces(text: str) -> str:
    """Terminals add spaces at the ends of lines, and editors remove those that LLVM prints."""
    return "\n".join(map(str.rstrip, text.split("\n")))


def new_side(diff: str) -> str:
    """What `-print-changed=diff` says is there now."""
    return re.sub(r"\n[ +]", "\n", re.sub(r"\n-.*", "", diff))


def _without_reports(text: str) -> str:
    *parts, last = _REPORT_END.split(text)
    return "".join((*(_REPORT.sub("", part) for part in parts), last))


def _unwrapped(text: str) -> str:
    """PowerShell breaks a line that is wider than its window after a space, or else within the word."""
    lines = text.split("\n")
    width = max(map(len, lines))
    parts, before = [], ""
    for line in lines:
        full = len(before) == width or (before[-1:] == " " and len(before) + len(line.partition(" ")[0]) + 1 > width)
        parts.append(line if full and not _OWN_LINE.match(line) else f"\n{line}")
        before = line
    return "".join(parts)[1:]
