"""Cut a module of IR into small ones, since each dump costs LLVM time in proportion to the whole module.

A part has some of the functions, all that stands outside functions, and an empty body for each other function that is
named. Nearly all passes look at one function only. For those that don't, such as the outliner, the caller must hold a
part's assembly against that of the whole module.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mirviz.llvm.failure import unquoted
from mirviz.llvm.names import GLOBAL

_FUNCTION = re.compile(rf"^(?:define\b[^@\n]*{GLOBAL}.*\{{\n(?:[^}}\n].*\n|\n)*+\}}|declare\b[^@\n]*{GLOBAL}.*)", re.M)
_NAMED = re.compile(GLOBAL)
_LABEL_TAKEN = re.compile(rf"blockaddress\({GLOBAL}")
# These count through the module: the labels of functions and of temporaries, and the files of debug lines.
_NUMBERED = re.compile(
    r"(?:\.L[A-Za-z_]+|\bL?BB|\bL(?:CPI|JTI|tmp|loh|func_\w+?)|_except_table)\d+|\t\.(?:loc|file)\s.*\n"
)
_LEAST_SIZE = 20_000


class Part(NamedTuple):
    names: list[str]
    text: str


class Parts:
    def __init__(self, ir: str) -> None:
        self._functions = {match[1] or match[2]: match[0] for match in _FUNCTION.finditer(ir)}
        self._order = {name: index for index, name in enumerate(self._functions)}
        self._shared = _FUNCTION.sub("", ir)
        self._always_named = set(_NAMED.findall(self._shared))
        self._always_whole = set(_LABEL_TAKEN.findall(ir))
        #: The functions of each part, as the IR spells them. Parts are larger where each must repeat much.
        self.groups = list(self._grouped(max(_LEAST_SIZE, len(self._shared) // 16)))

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
        whole = {*self.groups[index], *self._always_whole}
        texts: dict[str, str] = {}
        pending = [*whole, *self._always_named]
        for name in pending:
            if name in self._functions and name not in texts:
                head, brace, _ = self._functions[name].partition("{\n")
                texts[name] = f"{head}{{\n  unreachable\n}}" if brace and name not in whole else self._functions[name]
                pending += _NAMED.findall(texts[name])
        # Types must come before the functions that use them. All else may be named before it is defined.
        functions = (texts[name] for name in sorted(texts, key=self._order.__getitem__))
        return Part(names_of(self.groups[index]), "\n".join((self._shared, *functions, "")))


def names_of(group: Iterable[str]) -> list[str]:
    return [unquoted(name) for name in group]


def same_assembly(one: str, other: str) -> bool:
    """Whether a function came out the same in two modules."""
    return _NUMBERED.sub("", one).split() == _NUMBERED.sub("", other).split()
