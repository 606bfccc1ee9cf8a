"""Undo what terminals, shells and CI servers do to a log: encodings, colours, and a margin before every line."""

import re
from functools import lru_cache

from mirviz import files

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def as_utf8(data: bytes) -> bytes:
    """PowerShell saves UTF-16. Anything else is searched as it is, since decoding all of a large log is slow."""
    return files.decode(data).encode() if data[:2] in (b"\xff\xfe", b"\xfe\xff") else data


def plain(data: bytes) -> str:
    text = files.decode(data)
    return _COLOUR.sub("", text) if "\x1b" in text else text


def without_margin(text: str, margin: str) -> str:
    """`margin` is what stands before one of the lines, such as a time stamp."""
    return _margin_form(re.sub(r"\d+", "0", margin)).sub("\n", text) if margin else text


def new_side(diff: str) -> str:
    """What `-print-changed=diff` says is there now."""
    return re.sub(r"\n[ +]", "\n", re.sub(r"\n-.*", "", diff))


@lru_cache(maxsize=64)
def _margin_form(margin: str) -> re.Pattern[str]:
    """Time stamps come in many forms, but within one log only their numbers, months and padding vary."""
    words = margin.rstrip()
    forms = {"0": r" *+\d++", " ": " *+"}
    pieces = re.findall(r"[A-Za-z]+| +|.", words)
    form = "".join(forms.get(piece[0], r"[^\W\d]++" if piece.isalpha() else re.escape(piece)) for piece in pieces)
    return re.compile(rf"\n{form}(?:{re.escape(margin[len(words) :])}|[ \t]*(?=\n))")
