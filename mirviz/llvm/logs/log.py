"""Index the machine dumps in a compiler's output, without parsing them.

Indexing costs one search for the line that opens a dump. The text between two dumps holds the banners that name the
passes, and any report of a failure; it is looked at only for the function that is shown.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from mmap import mmap
from typing import NamedTuple

from mirviz.llvm.logs import DUMP_END, DUMP_START
from mirviz.llvm.logs.assembly import assembly_by_function
from mirviz.llvm.logs.cleanup import cleaned_log, new_side
from mirviz.llvm.logs.dump import is_mixed
from mirviz.llvm.logs.failure import Failure, read_failure
from mirviz.llvm.logs.records import BANNER_START, UNCHANGED, AssemblyRecord, Record, TextBetweenDumps
from mirviz.mir.pasted_text import without_margin
from mirviz.mir.unnamed import UNNAMED

_REMOVED_LINE = re.compile(rb"(?:\x1b\[[\d;]*m)?-")
_INTERRUPTION = re.compile(rb"\*\*\* |PLEASE submit|Stack dump:|LLVM ERROR")
_TRIPLE = re.compile(rb'target triple = "([\w.-]+)"')
_ASSEMBLY_START = re.compile(r"^\t\.(?:text|file|section|build_version|att_syntax)\b", re.MULTILINE)
_LONGEST_MARGIN = 300
_TRIPLE_WITHIN = 1 << 20


class _Span(NamedTuple):
    function: str
    properties: bytes
    start: int
    end: int
    #: Where the text after the dump begins; equal to `end` if the dump is cut short.
    rest: int


class Log:
    def __init__(self, data: bytes | mmap) -> None:
        self._data = data
        #: Those far from a function's dumps. One may speak of thousands of functions, which are asked for in turn.
        self._interludes: dict[int, TextBetweenDumps] = {}
        self._spans = list(self._find_dumps())
        # A build log may compile a function twice, or two of one name. The second is listed as `f (2)`.
        self._by_function: dict[str, list[int]] = {}
        self._latest: dict[str, str] = {}
        compiled: Counter[str] = Counter()
        for index, span in enumerate(self._spans):
            earlier = self._by_function.get(self._latest.get(span.function, span.function))
            if not earlier or (b"IsSSA" in span.properties and _is_allocated(self._spans[earlier[-1]])):
                compiled[span.function] += 1
                repeat = f" ({compiled[span.function]})" * bool(earlier)
                self._latest[span.function] = (span.function or UNNAMED) + repeat
            self._by_function.setdefault(self._latest[span.function], []).append(index)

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
    def first_overlap(self) -> int | None:
        """The line at which dumps of two threads or compilers first run into each other; None if none do."""
        data, broken_into = self._data, []
        for span in self._spans:
            if span.rest > span.end:
                closing = data[span.end : span.rest].partition(DUMP_END)[2].decode(errors="replace")
                is_foreign = span.function not in closing and closing.rstrip().endswith(".")
                if is_foreign or data.find(BANNER_START.encode(), span.start, span.end) >= 0:
                    broken_into.append(span.start)
        # One such dump may come of a log with a stretch cut out.
        return data[: broken_into[0]].count(b"\n") + 1 if len(broken_into) > 1 else None

    def offset_of(self, name: str) -> int | None:
        """Return the offset of the function's first dump, if it has one."""
        return self._spans[self._by_function[name][0]].start if name in self._by_function else None

    def text(self) -> str:
        return cleaned_log(self._data[:])

    def line_of(self, name: str) -> int:
        """The line at which the function's first dump begins."""
        return self._data[: self._spans[self._by_function[name][0]].start].count(b"\n") + 1

    @cached_property
    def triple(self) -> str:
        match = _TRIPLE.search(self._data, 0, _TRIPLE_WITHIN)
        return match[1].decode() if match else ""

    @cached_property
    def failure(self) -> Failure | None:
        """What the log ends with, if that is a failure."""
        failure = read_failure(self._tail)
        return failure and replace(failure, function=self._latest.get(failure.function or "", failure.function))

    @cached_property
    def _tail(self) -> str:
        return self._between(len(self._spans))

    @property
    def _tail_without_assembly(self) -> str:
        start = _ASSEMBLY_START.search(self._tail)
        return self._tail[: start.start()] if start and BANNER_START not in self._tail[start.start() :] else self._tail

    @property
    def module_assembly(self) -> str | None:
        """All of the compiler's output, if it follows the last dump in one piece."""
        start = _ASSEMBLY_START.search(self._tail)
        text = self._tail[start.start() :] if start else ""
        is_whole = text.count("-- Begin function") >= len(self.names) and BANNER_START not in text
        return text if text and is_whole else None

    @cached_property
    def _assembly(self) -> dict[str, str]:
        return assembly_by_function(self._tail)

    @cached_property
    def filtered(self) -> set[str]:
        """The functions some of whose passes `-filter-passes` kept out."""
        found = (
            re.findall(rb" on (\S+) filtered out \*", self._data) if self._data.find(b" filtered out *") >= 0 else []
        )
        return {name.decode(errors="replace") for name in found}

    def records(self, name: str) -> Iterator[Record]:
        """All that the log says of one function, in order, and the failure that it ends with."""
        last = len(self._spans)
        own = set(self._by_function.get(name, ()))
        spelled = self._spans[min(own)].function if own else name
        for index in sorted({*own, *(index + 1 for index in own), *self._mentions.get(name, ())} or {last}):
            before = self._interludes.get(index) or TextBetweenDumps(
                self._tail_without_assembly if index == last else self._between(index)
            )
            if index not in own and index - 1 not in own:
                self._interludes[index] = before
            yield from before.records(spelled, index in own, index == last)
            failure = read_failure(before.text) if index < last and index - 1 in own else None
            if failure and failure.function in (None, spelled):
                yield replace(failure, function=name)
            if index in own:
                text, span = self._dump(self._spans[index]), self._spans[index]
                yield before.dump(text, span.rest > span.end and not is_mixed(text))
        if self.failure and (self.failure.function or not own or last - 1 in own):
            yield self.failure
        elif (assembly := self._assembly.get(name)) and BANNER_START not in assembly:
            yield AssemblyRecord(assembly)

    @cached_property
    def _mentions(self) -> dict[str, set[int]]:
        """For each function, the dumps before which a pass is said to have left it alone.

        After a pass over the whole module, such as the outliner, those are far from the function's own dumps.
        """
        data, spans = self._data, self._spans
        owners = {index: name for name, indexes in self._by_function.items() for index in indexes}
        latest: dict[bytes, str] = {}
        found: dict[str, set[int]] = {}
        for index, span in enumerate(spans):
            latest[span.function.encode()] = owners[index]
            between = data[span.rest : spans[index + 1].start if index + 1 < len(spans) else len(data)]
            for spelled in {said.rpartition(b" on ")[2] for said in between.split(UNCHANGED)[:-1]} & latest.keys():
                found.setdefault(latest[spelled], set()).add(index + 1)
        return found

    def _find_dumps(self) -> Iterator[_Span]:
        data = self._data
        start = self._next_dump(0)
        while start >= 0:
            following = self._next_dump(start + len(DUMP_START))
            limit = len(data) if following < 0 else self._line_start(following, start)
            title = data[start + len(DUMP_START) : self._line_end(start, limit)]
            spelled, _, properties = title.rpartition(b": " if b": " in title else b":")
            name = spelled.decode(errors="replace")
            end = data.rfind(DUMP_END, start, limit)
            if end >= 0:
                yield _Span(name, properties, start, self._line_start(end, start), self._line_end(end, limit))
            elif name:
                interruption = _INTERRUPTION.search(data, start, limit)
                end = data.rfind(b"\n", start, interruption.start() if interruption else limit) + 1
                yield _Span(name, properties, start, max(start, end), max(start, end))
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
        return cleaned_log(self._data[self._line_start(span.start) : span.start])

    def _dump(self, span: _Span) -> str:
        text, margin = cleaned_log(self._data[span.start : span.end]), self._margin(span)
        return (new_side(text) if margin in (" ", "+") else without_margin(text, margin)).rstrip()

    def _between(self, index: int) -> str:
        """The text before the dump of that index, back to the one before."""
        spans = self._spans
        start = spans[index - 1].rest if index else 0
        end = self._line_start(spans[index].start, start) if index < len(spans) else len(self._data)
        margin = self._margin(spans[min(index, len(spans) - 1)]) if spans else ""
        return without_margin("\n" + cleaned_log(self._data[start:end]), margin.strip(" +") and margin)


def _is_allocated(span: _Span) -> bool:
    return b"NoVRegs" in span.properties and b"IsSSA" not in span.properties
