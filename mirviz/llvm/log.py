"""Find the machine dumps in whatever a compiler printed, without reading them.

Indexing costs one search for the line that opens a dump. The text between two dumps holds the banners that name the
passes, and any report of a failure; it is looked at only for the function that is shown.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from mmap import mmap
from typing import NamedTuple

from mirviz import files
from mirviz.llvm.assembly import function_assembly
from mirviz.llvm.failure import FAILURE_MARKS, Failure, read_failure

DUMP_START = b"# Machine code for function "
DUMP_END = b"# End machine code for function "

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_REMOVED_LINE = re.compile(rb"(?:\x1b\[[\d;]*m)?-")
_BANNER = re.compile(r"\*\*\* IR Dump (Before|After) (.{1,5000}?)( omitted because no change)? \*\*\*(:?)")
_NAMED_PASS = re.compile(r"(.+?) \(([\w.-]*)\)(?: on (.+))?")
_VERIFIER_BANNER = re.compile(r"^# ((?:After|Before) .*)", re.MULTILINE)
_ERROR = re.compile(r"^(?:\S+: )?error: (?:<unknown>:0:0: )?(.*)", re.MULTILINE)
_INTERRUPTION = re.compile(rb"\*\*\* |PLEASE submit|Stack dump:|LLVM ERROR")
_TRIPLE = re.compile(rb'target triple = "([\w.-]+)"')
_LONGEST_MARGIN = 300
_TRIPLE_WITHIN = 1 << 20


@dataclass(frozen=True, slots=True)
class Banner:
    """`*** IR Dump After Machine code sinking (machine-sink) on f ***`"""

    after: bool
    title: str
    #: Empty where LLVM gave none.
    name: str
    #: Only `-print-changed` and the new pass manager name the function.
    function: str | None


class Dump(NamedTuple):
    #: None for a dump that `-debug`, a debugger or the verifier printed.
    banner: Banner | None
    text: str
    whole: bool
    #: What the verifier says it ran after, if the dump is the verifier's.
    verified: str = ""


class Diagnostic(NamedTuple):
    """An error that the next pass to be named reported, such as running out of registers. LLVM goes on after it."""

    text: str


class Assembly(NamedTuple):
    text: str


#: A banner alone says that its pass changed nothing.
Record = Dump | Banner | Failure | Diagnostic | Assembly


class _Span(NamedTuple):
    function: str
    start: int
    end: int
    #: Where the text after the dump begins; equal to `end` if the dump is cut short.
    rest: int


class Log:
    def __init__(self, data: bytes | mmap) -> None:
        self._data = data
        self._spans = list(self._find_dumps())
        self._by_function: dict[str, list[int]] = {}
        for index, span in enumerate(self._spans):
            self._by_function.setdefault(span.function, []).append(index)

    @property
    def names(self) -> list[str]:
        """The functions that have a dump, and one that failed before its first."""
        failed = [self.failure.function] if self.failure and self.failure.function else []
        return list(dict.fromkeys([*self._by_function, *failed]))

    def size(self, name: str) -> int | None:
        """The number of blocks in the function's first dump."""
        if name not in self._by_function:
            return None
        span = self._spans[self._by_function[name][0]]
        return self._data[span.start : span.end].count(b"; predecessors:") + 1

    @cached_property
    def triple(self) -> str:
        match = _TRIPLE.search(self._data, 0, _TRIPLE_WITHIN)
        return match[1].decode() if match else ""

    @cached_property
    def failure(self) -> Failure | None:
        """What the log ends with, if that is a failure."""
        return read_failure(self._tail)

    @cached_property
    def _tail(self) -> str:
        return self._between(len(self._spans))

    def records(self, name: str) -> Iterator[Record]:
        """All that the log says of one function, in order, and the failure that it ends with."""
        last = len(self._spans)
        own = set(self._by_function.get(name, ()))
        for index in sorted({*own, *(index + 1 for index in own), last}):
            text = self._tail if index == last else self._between(index)
            banners = list(_BANNER.finditer(text))
            introduced = bool(index in own and banners and _introduces(banners[-1], text))
            start = 0
            for match in banners:
                banner = _banner(match) if match[3] else None
                if banner.function == name if banner else introduced and match is banners[-1]:
                    yield from map(Diagnostic, _errors(text[start : match.start()], name))
                    yield from [banner] if banner else ()
                start = match.end()
            failure = read_failure(text) if any(mark in text for mark in FAILURE_MARKS) else None
            if failure and (index == last or failure.function == name or (not failure.function and index - 1 in own)):
                yield failure
            if index == last and (assembly := function_assembly(text, name)) and "*** IR Dump" not in assembly:
                yield Assembly(assembly)
            if index in own:
                span = self._spans[index]
                verified = [] if introduced else _VERIFIER_BANNER.findall(text)
                banner = _banner(banners[-1]) if introduced else None
                yield Dump(banner, self._dump(span), span.rest > span.end, verified[-1].strip() if verified else "")

    def _find_dumps(self) -> Iterator[_Span]:
        data = self._data
        start = self._next_dump(0)
        while start >= 0:
            following = self._next_dump(start + len(DUMP_START))
            limit = len(data) if following < 0 else self._line_start(following, start)
            title = data[start + len(DUMP_START) : self._line_end(start, limit)]
            name = (title.rpartition(b": ")[0] or title.rpartition(b":")[0]).decode(errors="replace")
            end = data.rfind(DUMP_END, start, limit)
            if end >= 0:
                yield _Span(name, start, self._line_start(end, start), self._line_end(end, limit))
            elif name:
                interruption = _INTERRUPTION.search(data, start, limit)
                end = data.rfind(b"\n", start, interruption.start() if interruption else limit) + 1
                yield _Span(name, start, max(start, end), max(start, end))
            start = following

    def _next_dump(self, position: int) -> int:
        """`-print-changed=diff` also shows the opening line that a pass replaced."""
        while (found := self._data.find(DUMP_START, position)) >= 0:
            if not _REMOVED_LINE.fullmatch(self._data, self._line_start(found), found):
                break
            position = found + len(DUMP_START)
        return found

    def _line_start(self, position: int, floor: int = 0) -> int:
        floor = max(floor, position - _LONGEST_MARGIN)
        return max(floor, self._data.rfind(b"\n", floor, position) + 1)

    def _line_end(self, position: int, limit: int) -> int:
        end = self._data.find(b"\n", position, limit)
        return limit if end < 0 else end

    def _margin(self, span: _Span) -> str:
        """What a CI server or a mail program put before each line, as seen on the dump's first."""
        return _plain(self._data[self._line_start(span.start) : span.start])

    def _dump(self, span: _Span) -> str:
        text, margin = _plain(self._data[span.start : span.end]), self._margin(span)
        if margin in (" ", "+"):
            return re.sub(r"\n[ +]", "\n", re.sub(r"\n-.*", "", text)).rstrip()
        return _without_margin(text, margin).rstrip()

    def _between(self, index: int) -> str:
        """The text before the dump of that index, back to the one before."""
        spans = self._spans
        start = spans[index - 1].rest if index else 0
        end = self._line_start(spans[index].start, start) if index < len(spans) else len(self._data)
        margin = self._margin(spans[min(index, len(spans) - 1)]) if spans else ""
        return _without_margin("\n" + _plain(self._data[start:end]), margin.strip(" +") and margin)


def _plain(data: bytes) -> str:
    text = files.decode(data) if b"\r" in data or data[:1] > b"\x7f" else data.decode(errors="replace")
    return _COLOUR.sub("", text) if "\x1b" in text else text


def _without_margin(text: str, margin: str) -> str:
    return _margin_form(re.sub(r"\d+", "0", margin)).sub("\n", text) if margin else text


@lru_cache(maxsize=64)
def _margin_form(margin: str) -> re.Pattern[str]:
    """Time stamps come in many forms, but within one log only their numbers, months and padding vary."""
    words = margin.rstrip()
    forms = {"0": r"\d++", " ": " *+"}
    pieces = re.findall(r"[A-Za-z]+| +|.", words)
    form = "".join(forms.get(piece[0], "[A-Za-z]++" if piece.isalpha() else re.escape(piece)) for piece in pieces)
    return re.compile(rf"\n{form}(?:{re.escape(margin[len(words) :])}|[ \t]*(?=\n))")


def _introduces(banner: re.Match[str], text: str) -> bool:
    """Whether a machine dump is what follows the banner, rather than IR. PowerShell adds a report to a first line."""
    rest = text[banner.end() :].strip()
    return not banner[3] and (not rest or bool(banner[4]) or "NativeCommandError" in rest or rest.startswith("-#"))


def _errors(text: str, function: str) -> Iterator[str]:
    for message in _ERROR.findall(text) if "error: " in text else ():
        about = re.search(r"in function '?([^\s']+)", message)
        if not about or about[1] == function:
            yield message


def _banner(match: re.Match[str]) -> Banner:
    if named := _NAMED_PASS.fullmatch(match[2]):
        return Banner(match[1] == "After", named[1], named[2], named[3])
    title, _, function = (match[2], "", "") if match[4] else match[2].partition(" on ")
    return Banner(match[1] == "After", title, "", function or None)


def as_utf8(data: bytes) -> bytes:
    """PowerShell saves UTF-16. Anything else is searched as it is, since decoding all of a large log is slow."""
    return files.decode(data).encode() if data[:2] in (b"\xff\xfe", b"\xfe\xff") else data
