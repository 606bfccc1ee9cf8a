"""Compare assembly, apart from comments, debug information and the numbers in local labels.

A function's assembly is its own text, with its constant pool, jump tables and exception table, and then the data that
this text names, directly or through other data. That covers what no dump shows, such as a string or an alignment.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby, zip_longest
from typing import NamedTuple

from mirviz.timeline.infer.subsequences import longest_common

_STRING = r'"(?:[^"\\]|\\.)*+"'
_SYMBOL = rf"(?:{_STRING}|[\w.$?]++)"
_TOKEN = re.compile(rf"{_STRING}|[A-Za-z_.?][\w.$?]*+|\$(?:BB|tmp|func_|CPI|JTI|\.)[\w.$]*+")
_COMMENT_LEADER = re.compile(r"(\S+) -- Begin function ")
_FUNCTION_MARK = re.compile(r"-- (?:Begin function (.*)|End function)$")
_LABEL = re.compile(rf"({_SYMBOL}):$")
_SECTION = re.compile(r"\.(?:section\b|(?:text|data|bss)$)")
_DEBUG_SECTION = re.compile(r'\.section "?(?:\.z?debug[_$]|__DWARF,|\.apple_|\.custom_section\.\.debug_)')
# LLVM writes directives about symbols and the file last of all, without leaving a debug section. Those are kept.
_DEBUG_DATA = re.compile(
    r"\s*+(?:\.(?:\d?byte|short|half|[hxd]?word|long|quad|int\d+|asci[iz]|string|[su]leb128|zero|space|p2align"
    r"|sec(?:rel32|idx)|dtprel\w+|reloc)\b|\.set\s+\.?L|[.$]?L\S* = |\S+:(?:\s|$))"
)
_OF_THE_FILE = (".addrsig", ".eabi_attribute", ".attribute", '.section ".note.GNU-stack', ".subsections_via_symbols")
_DEBUG_DIRECTIVE = re.compile(r"\.(?:loc|loc_label|file|ident|cv_\w+|cfi_sections)\b")
_ALIGNMENT = re.compile(r"\.(?:p2align|align|balign)\b")
# Releases differ in whether they spell out the padding that the assembler would choose anyway.
_DEFAULT_FILL = re.compile(r", 0x(?:0|90)$")
_ABOUT_SYMBOL = re.compile(
    r"(?:\.(?:type|size|globl|local|weak\w*|hidden|protected|private_extern|l?comm|set|tbss) |\.zerofill [^,]*,[^,]*,"
    rf"|(?={_SYMBOL} = ))({_SYMBOL})"
)
_LOCAL = re.compile(r"\.L|\$|L?BB\d+_\d+$|L(?:tmp|CPI|JTI|func_\w+?)[\d_]+$|GCC_except_table\d+$")
_NUMBER = re.compile(r"[._]?\d+")
_CONTEXT = 3
_OUTLINED = "OUTLINED_FUNCTION_"


class Statement(NamedTuple):
    #: Empty for a directive that only describes a symbol or the file.
    section: str
    text: str


class AssemblyLine(NamedTuple):
    #: The last label up to this line that is not a block's.
    symbol: str
    text: str
    #: The text with local labels numbered in order of appearance.
    key: str


#: A line of A and the line of B that stands in its place. One may be missing.
LinePair = tuple[AssemblyLine | None, AssemblyLine | None]


class AlignedLines(NamedTuple):
    lines: LinePair
    differs: bool


class AssemblyFile:
    """A compiler's output for a whole module, or the part of it for one function."""

    def __init__(self, text: str, is_whole: bool = True) -> None:
        # Only the head of the module says whether the CFI is for debuggers alone.
        unwinds = is_whole and ".cfi_sections .debug_frame" not in text
        self._statements: list[Statement] = []
        self._functions: dict[str, list[Statement]] = {}
        #: What stands outside the functions, by the symbol that it defines or describes.
        self._data: dict[str, list[Statement]] = {}
        self._tokens = cache(_TOKEN.findall)
        self._is_mach_o = "__TEXT," in text
        function: list[Statement] | None = None
        data: list[Statement] = []
        alignment: list[Statement] = []
        for statement, mark in _statements(text, unwinds):
            if mark and mark[1]:
                home = self._data if mark[1].startswith(_OUTLINED) else self._functions
                function = home.setdefault("_" * (self._is_mach_o and home is self._data) + mark[1], [])
            if statement.text:
                self._statements.append(statement)
                if function is not None:
                    function.append(statement)
                elif _ALIGNMENT.match(statement.text):
                    alignment.append(statement)
                elif about := _ABOUT_SYMBOL.match(statement.text):
                    self._data.setdefault(about[1], []).append(statement)
                elif not statement.text.startswith(_OF_THE_FILE):
                    if label := _LABEL.match(statement.text):
                        data = self._data.setdefault(label[1], [])
                    elif data and data[-1].section != statement.section:
                        data = []
                    data += (*alignment, statement)
                    alignment = []
            if mark and not mark[1]:
                function, data = None, []

    def marks_function(self, name: str) -> bool:
        """Return whether comments show where the function begins and ends."""
        return name.removeprefix("\x01") in self._functions

    def of_function(self, name: str) -> list[AssemblyLine]:
        """Return the function's lines and those of its data; the whole module's if no comment marks the function."""
        name = name.removeprefix("\x01")
        if name not in self._functions:
            return self.of_module(name)
        return list(self._lines(self._with_data(name), name))

    def has_same_function(self, name: str, other: "AssemblyFile", other_name: str) -> bool:
        """Return whether a function has the same assembly in both files. Equal text saves renumbering its labels."""
        is_in_both = name == other_name and name in self._functions and name in other._functions
        if is_in_both and self._with_data(name) == other._with_data(name):
            return True
        return is_same_assembly(self.of_function(name), other.of_function(other_name))

    def _with_data(self, name: str) -> list[Statement]:
        statements, seen = list(self._functions[name]), set()
        for statement in statements:
            for token in self._tokens(statement.text):
                if token in self._data and token not in seen:
                    seen.add(token)
                    statements += self._data[token]
        return statements

    def of_module(self, name: str = "") -> list[AssemblyLine]:
        """Return every line. The function `name` compares as equal to one of another name."""
        return list(self._lines(self._statements, name))

    @cached_property
    def _local_labels(self) -> set[str]:
        labels = (label[1] for each in self._statements if (label := _LABEL.match(each.text)))
        return {name for name in (*labels, *self._data) if _LOCAL.match(name) or (self._is_mach_o and name[0] in "Ll")}

    def _lines(self, statements: Sequence[Statement], name: str) -> Iterator[AssemblyLine]:
        local = self._local_labels
        used = {token for each in statements if each.text[-1] != ":" for token in self._tokens(each.text)}
        own = "_" * self._is_mach_o + name
        names = {own: "<function>", f".L{own}$local": "<local function>"}

        def renamed(match: re.Match[str]) -> str:
            token = match[0]
            if token in local and token not in names:
                names[token] = f"{_NUMBER.sub('', token)}<{len(names)}>"
            return names.get(token, token)

        section, symbol = "", name
        for statement in statements:
            if label := _LABEL.match(statement.text):
                if label[1] in local and label[1] not in used:
                    continue
                symbol = symbol if re.search(r"BB\d|tmp\d|func_", label[1]) else label[1]
            if statement.section not in ("", section):
                section = statement.section
                yield AssemblyLine(symbol, section, _TOKEN.sub(renamed, section))
            text = statement.text
            is_plain = local.isdisjoint(tokens := self._tokens(text)) and names.keys().isdisjoint(tokens)
            yield AssemblyLine(symbol, text, text if is_plain else _TOKEN.sub(renamed, text))


def _statements(text: str, unwinds: bool) -> Iterator[tuple[Statement, re.Match[str] | None]]:
    """Yield each line without its comment, with the comment's match if that begins or ends a function."""
    leader = re.escape(found[1].rstrip("#") or "#") if (found := _COMMENT_LEADER.search(text)) else "#(?= |$)|//"
    code = re.compile(rf"(?:{_STRING}|(?!{leader}).)*+")
    spaces = re.compile(rf"({_STRING})|\s+")
    section, in_debug_section = "", False
    # Most lines are repeated many times. `known` has their statements in the current section.
    by_section: dict[str, dict[str, Statement]] = {}
    known: dict[str, Statement] = {}
    for raw in text.split("\n"):
        if raw in known:
            yield known[raw], None
            continue
        if in_debug_section and _DEBUG_DATA.match(raw):
            continue
        line = raw
        mark = _FUNCTION_MARK.search(line) if "-- " in line else None
        kept = code.match(line)
        assert kept
        line = kept[0].strip()
        line = spaces.sub(lambda match: match[1] or " ", line) if '"' in line else " ".join(line.split())
        if _ALIGNMENT.match(line):
            line = _DEFAULT_FILL.sub("", line)
        elif _SECTION.match(line) and "GNU-stack" not in line:  # that one is empty, and says all by its flags
            section, in_debug_section, line = line, bool(_DEBUG_SECTION.match(line)), ""
            known = by_section.setdefault(section, {})
        elif _DEBUG_DIRECTIVE.match(line) or (not unwinds and line.startswith(".cfi_")):
            line = ""
        if line or mark:
            is_placed = not (in_debug_section or line.startswith(_OF_THE_FILE) or _ABOUT_SYMBOL.match(line))
            yield (statement := Statement(section if is_placed else "", line)), mark
            if not mark:
                known[raw] = statement


def is_same_assembly(a: Sequence[AssemblyLine], b: Sequence[AssemblyLine]) -> bool:
    return [line.key for line in a] == [line.key for line in b]


def assembly_diff(a: Sequence[AssemblyLine], b: Sequence[AssemblyLine]) -> list[LinePair]:
    """Return the lines that differ."""
    return [] if is_same_assembly(a, b) else [row.lines for row in aligned_assembly(a, b) if row.differs]


def aligned_assembly(a: Sequence[AssemblyLine], b: Sequence[AssemblyLine]) -> list[AlignedLines]:
    """Return all lines of both sides, each beside its counterpart."""
    old, new = [line.key for line in a], [line.key for line in b]
    # One more label shifts the numbers of all later ones. Those lines are listed only if nothing else differs.
    loose = ([re.sub(r"<\d+>", "", key) for key in side] for side in (old, new))
    rows = list(_aligned(a, b, longest_common(*loose)))
    return rows if old == new or any(row.differs for row in rows) else list(_aligned(a, b, longest_common(old, new)))


def shown_rows(rows: Sequence[AlignedLines]) -> Iterator[tuple[bool, range]]:
    """Split the rows into stretches. The flag is true for one that is within a few lines of a difference."""
    near = {index + step for index, row in enumerate(rows) if row.differs for step in range(-_CONTEXT, _CONTEXT + 1)}
    for is_shown, indexes in groupby(range(len(rows)), near.__contains__):
        stretch = list(indexes)
        yield is_shown, range(stretch[0], stretch[-1] + 1)


def unified_diff(rows: Sequence[AlignedLines]) -> Iterator[str]:
    """Yield the lines that differ, with a few around them. A's begin with `-`, and B's with `+`."""
    for stretch in (stretch for is_shown, stretch in shown_rows(rows) if is_shown):
        yield "@@"
        for differs, group in groupby(rows[stretch.start : stretch.stop], lambda row: row.differs):
            pairs = [row.lines for row in group]
            for side, sign in enumerate("-+" if differs else " "):
                yield from (sign + line.text for pair in pairs if (line := pair[side]))


def _aligned(
    a: Sequence[AssemblyLine], b: Sequence[AssemblyLine], matched: Iterable[tuple[int, int]]
) -> Iterator[AlignedLines]:
    i = j = 0
    for next_i, next_j in (*matched, (len(a), len(b))):
        yield from (AlignedLines(pair, True) for pair in zip_longest(a[i:next_i], b[j:next_j]))
        if next_i < len(a):
            yield AlignedLines((a[next_i], b[next_j]), False)
        i, j = next_i + 1, next_j + 1
