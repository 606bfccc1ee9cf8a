"""Split a module of IR into small modules.

A part has some of the functions and all that they name: variables, types, metadata, and other functions with an empty
body. Nearly all passes look at one function only. For those that don't, such as the outliner, the caller must hold a
part's assembly against that of the whole module.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mirviz.mir.quoting import GLOBAL, unquoted

_FUNCTION = re.compile(rf"^(?:define\b[^@\n]*{GLOBAL}.*\{{\n(?:[^}}\n].*\n|\n)*+\}}|declare\b[^@\n]*{GLOBAL}.*)", re.M)
_STATEMENT = re.compile(
    r'^(?=[@$%!](?:"[^"\n]*"|[-\w.$]+) *=|(?:attributes|target|source_filename|module|uselistorder\w*) )', re.M
)
_NAME = re.compile(r'[@$%](?:"[^"\n]*"|[-\w.$]+)|!\d+')
# LLVM looks some up by their names, and prints others by their place among those that have none.
_ALWAYS_KEPT = re.compile(r"@llvm\.|[@%]\d")
# An order of uses is refused unless all of them are there, which holds only for a function's own values.
_ORDER_OF_SHARED_USES = re.compile(r"^(?:uselistorder| +uselistorder (?!.* %\S+, \{)).*\n", re.M)
_COMMENT = re.compile(r"^;.*\n", re.M)
_LABEL_TAKEN = re.compile(rf"blockaddress\({GLOBAL}")
# These count through the module: the labels of functions and of temporaries, and the files of debug lines.
_NUMBERED = re.compile(
    r"(?:\.L[A-Za-z_]+|\bL?BB|\bL(?:CPI|JTI|tmp|loh|func_\w+?)|_except_table)\d+|\t\.(?:loc|file)\s.*\n"
)
# These hold names from the IR. clang drops those that its back end makes up, unless it was given IR.
_REMARK = re.compile(r"(?<!\S)(?:##?|//|@|;) .*")
_LEAST_SIZE = 20_000


class Part(NamedTuple):
    names: list[str]
    text: str


class Parts:
    def __init__(self, ir: str) -> None:
        ir = _ORDER_OF_SHARED_USES.sub("", ir)
        self._functions = {f"@{match[1] or match[2]}": match[0] for match in _FUNCTION.finditer(ir)}
        # Types must come before the functions that use them. All else may be named before it is defined.
        self._texts: dict[str, str] = {}
        self._always_named = []
        for index, text in enumerate(_STATEMENT.split(_COMMENT.sub("", _FUNCTION.sub("", ir)))):
            name = found[0] if (found := _NAME.match(text)) else str(index)
            self._texts[name] = text.strip()
            if not found or _ALWAYS_KEPT.match(name):
                self._always_named.append(name)
        self._texts |= self._functions
        self._labels_taken = {f"@{name}" for name in _LABEL_TAKEN.findall(ir)}
        # Metadata must come after them, or LLVM's reader drops each !DIAssignID from its instruction.
        self._order = {name: (text[:1] == "!", index) for index, (name, text) in enumerate(self._texts.items())}
        #: The functions of each part, as the IR spells them. Parts are larger where each must repeat much.
        self.groups = list(self._grouped(max(_LEAST_SIZE, len(self._module([])) // 16)))

    def _grouped(self, least: int) -> Iterator[list[str]]:
        group, size = [], 0
        for name, text in self._functions.items():
            if text.startswith("define"):
                group.append(name)
                size += len(text)
                if size >= least:
                    yield group
                    group, size = [], 0
        if group:
            yield group

    def part(self, index: int) -> Part:
        return Part(names_of(self.groups[index]), self._module(self.groups[index]))

    def alone(self, name: str) -> str:
        """The smallest module that holds this function."""
        return self._module([each for each in self._functions if unquoted(each[1:]) == name])

    def _module(self, group: list[str]) -> str:
        texts: dict[str, str] = {}
        whole = set(group)
        pending = [*group, *self._always_named]
        for name in pending:
            if name in self._texts and name not in texts:
                text = self._texts[name]
                if name in self._functions and name not in whole and name not in self._labels_taken:
                    head, brace, _ = text.partition("{\n")
                    text = f"{head}{{\n  unreachable\n}}" if brace else text
                texts[name] = text
                # A bare `comdat` is the one of the same name.
                pending += (f"${name[1:]}", *set(_NAME.findall(text)))
        return "".join(f"{texts[name]}\n" for name in sorted(texts, key=self._order.__getitem__))


def dump_cost(ir: str) -> int:
    """In lines of IR. Before each dump LLVM numbers the whole module, which is slowest for metadata."""
    return ir.count("\n") + 100 * len(re.findall(r"\n *!", ir))


def names_of(group: Iterable[str]) -> list[str]:
    return [unquoted(name[1:]) for name in group]


def same_assembly(one: str, other: str) -> bool:
    """Whether a function came out the same in two modules."""
    ours, theirs = (_NUMBERED.sub("", _REMARK.sub("", text)).split() for text in (one, other))
    return ours == theirs
