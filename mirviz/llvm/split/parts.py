"""Split a module of IR into small modules.

A part has some of the functions and all that they name: variables, types, metadata, and other functions with an empty
body. Nearly all passes look at one function only. For those that don't, such as the outliner, the caller must hold a
part's assembly against that of the whole module.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import count
from typing import NamedTuple

from mirviz.mir.quoting import GLOBAL, unquoted

# A pattern that begins with a newline is searched for many times faster than one that begins with ^.
_FUNCTION = re.compile(rf"\n(define\b[^@\n]*{GLOBAL}.*\{{\n(?:[^}}\n].*\n|\n)*+\}}|declare\b[^@\n]*{GLOBAL}.*)")
_STATEMENT = re.compile(
    r'\n(?=([@$%!](?:"[^"\n]*"|[-\w.$]+)) *=|(?:attributes|target|source_filename|module|uselistorder\w*) )'
)
_NAME = re.compile(r'[@$%](?:"[^"\n]*"|[-\w.$]+)|!\d+')
# LLVM looks some up by their names, and prints others by their place among those that have none.
_ALWAYS_KEPT = re.compile(r"@llvm\.|[@%]\d|!\D|\d")
# An order of uses is refused unless all of them are there, which holds only for a function's own values.
_ORDER_OF_SHARED_USES = re.compile(r"\n(?:uselistorder| +uselistorder (?!.* %\S+, \{)).*")
_COMMENT = re.compile(r"\n;.*")
_LABEL_TAKEN = re.compile(rf"blockaddress\({GLOBAL}")
# These count through the module: the labels of functions and of temporaries, and the files of debug lines.
_NUMBERED = re.compile(
    r"(?:\.L[A-Za-z_]+|\bL?BB|\bL(?:CPI|JTI|tmp|loh|func_\w+?)|_except_table)\d+|\t\.(?:loc|file)\s.*\n"
)
# These hold names from the IR. clang drops those that its back end makes up, unless it was given IR.
_REMARK = re.compile(r"(?<!\S)(?:##?|//|@|;) .*")
_LABEL = re.compile(r"(?<![\w.$])(\.?L(?:tmp|pcrel_hi|tlsdesc_hi))(\d+)\b")
#: In a dump, this comes before each temporary label.
SYMBOL = "<mcsymbol "
_LEAST_SIZE = 20_000


class Part(NamedTuple):
    names: list[str]
    text: str


class Parts:
    def __init__(self, ir: str) -> None:
        pieces = _FUNCTION.split(f"\n{ir}")
        bodies = zip(pieces[1::4], pieces[2::4], pieces[3::4], strict=True)
        self._functions = {f"@{defined or declared}": text for text, defined, declared in bodies}
        first, *rest = _STATEMENT.split(_COMMENT.sub("", _ORDER_OF_SHARED_USES.sub("", "".join(pieces[::4]))))
        # Types must come before the functions that use them. All else may be named before it is defined.
        names = [name or str(index) for index, name in enumerate([None, *rest[::2]])]
        self._texts = dict(zip(names, (first, *rest[1::2]), strict=True)) | self._functions
        self._always_named = list(filter(_ALWAYS_KEPT.match, names))
        self._labels_taken = {f"@{name}" for name in _LABEL_TAKEN.findall(ir)}
        self._order = dict(zip(self._texts, count(), strict=False))

    @cached_property
    def without_functions(self) -> str:
        """What every part repeats, such as the target and the module's flags."""
        return self._module([])

    @cached_property
    def groups(self) -> list[list[str]]:
        """The functions of each part, as the IR spells them. Parts are larger where each must repeat much."""
        return list(self._grouped(max(_LEAST_SIZE, len(self.without_functions) // 16)))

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
                text = self._texts[name].strip()
                if name in self._functions and name not in whole and name not in self._labels_taken:
                    head, brace, _ = text.partition("{\n")
                    text = f"{head}{{\n  unreachable\n}}" if brace else text
                texts[name] = text = _ORDER_OF_SHARED_USES.sub("", text)
                # A bare `comdat` is the one of the same name.
                pending += (f"${name[1:]}", *set(_NAME.findall(text)))
        # Metadata must come after the functions, or LLVM's reader drops each !DIAssignID from its instruction.
        ordered = sorted(texts, key=lambda name: (name[0] == "!", self._order[name]))
        return "".join(f"{texts[name]}\n" for name in ordered)


def dump_cost(ir: str) -> int:
    """In lines of IR. Before each dump LLVM numbers the whole module, which is slowest for metadata."""
    return ir.count("\n") + 100 * len(re.findall(r"\n *!", ir))


def names_of(group: Iterable[str]) -> list[str]:
    return [unquoted(name[1:]) for name in group]


def same_assembly(one: str, other: str) -> bool:
    """Whether a function came out the same in two modules."""
    ours, theirs = (_NUMBERED.sub("", _REMARK.sub("", text)).split() for text in (one, other))
    return ours == theirs


def label_renumbering(own: str, whole: str) -> Callable[[str], str]:
    """Return what numbers a dump's temporary labels as the whole module does, given the function's assembly in both."""
    pairs = zip(_LABEL.findall(own), _LABEL.findall(whole), strict=False)
    shifts = {(kind, int(number)): int(other) - int(number) for (kind, number), (_, other) in pairs}

    def shifted(label: re.Match[str]) -> str:
        key = kind, number = label[1], int(label[2])
        if key not in shifts:  # a later pass deletes it, and it was made together with its neighbours
            near = min(
                (each for each in shifts if each[0] == kind), key=lambda each: abs(each[1] - number), default=None
            )
            shifts[key] = shifts[near] if near else 0
        return f"{kind}{number + shifts[key]}"

    return partial(_LABEL.sub, shifted)
