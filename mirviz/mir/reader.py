"""Read a .mir file. Opening it only finds its functions; each is read when it is asked for, and may fail alone."""

import re
from collections.abc import Iterator
from functools import cached_property

from mirviz import targets
from mirviz.errors import MirvizError
from mirviz.mir.body import read_body
from mirviz.mir.documents import Document, read_header, read_value, split
from mirviz.mir.edges import infer_successors
from mirviz.mir.function import Function
from mirviz.mir.legacy import uses_percent_registers, with_dollars

_RUN = re.compile(r"^[ \t]*[#;]+[ \t]*RUN:[ \t]*(.*)", re.MULTILINE)
_TRIPLE = re.compile(r'^\s*target triple\s*=\s*"([\w.-]+)"', re.MULTILINE)
_TARGET_FLAGS = (re.compile(r"-mtriple[= ]+[\"']?([\w.-]+)"), re.compile(r"-march[= ]+([\w.-]+)"))
_OPCODE = re.compile(r"^[ \t]*(?:[^;#=\n]*=[ \t]*)?(?:[a-z-]+ +)*([A-Za-z]\w*)(?![\w.:])", re.MULTILINE)
_REGISTER = re.compile(r"([$%])([a-z]\w*)(?![\w.-])")
_FIRST_LABEL = re.compile(r"^[ \t]*bb\.\d+.*:", re.MULTILINE)
_CONTENT = re.compile(r"^[ \t]*(?!---|\.\.\.)[^#\s]", re.MULTILINE)
_GUESS_FROM = 200_000  # characters of code; more would not change the guess


class Module:
    """A .mir file. `target` overrides what the file says, and may be a triple."""

    def __init__(self, text: str, file: str = "<text>", target: str | None = None) -> None:
        self.file = file
        self.ir, documents = split(text)
        if not documents:
            self.ir, documents = _split_excerpt(text)
        if not documents and not self.ir and _CONTENT.search(text):
            message = "found no machine function; a .mir file has a 'name:' and a 'body: |' for each"
            raise MirvizError(message, file, 1, 1)
        self.run_lines = run_lines(text)
        self.triple = target or stated_triple(self.ir) or _triple_in_flags(self.run_lines)
        self._documents: dict[str, Document] = {}
        for document in documents:
            name = self._name(document)
            self._documents[f"{name} (line {document.line})" if name in self._documents else name] = document

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._documents)

    @cached_property
    def target(self) -> targets.Target:
        if self.triple:
            return targets.from_triple(self.triple)
        code = self._code[:_GUESS_FROM]
        opcodes, names = set(_OPCODE.findall(code)), set(_REGISTER.findall(code))
        # Up to LLVM 6, the physical registers are the names after `%`.
        guesses = (targets.guess(opcodes, {f"${name}" for sign, name in names if sign == each}) for each in "$%")
        return next((target for target in guesses if target.known), targets.load("unknown"))

    @cached_property
    def is_legacy(self) -> bool:
        """Whether physical registers are written `%eax`, as they were up to LLVM 6."""
        return uses_percent_registers(self._code, self.target)

    @cached_property
    def _code(self) -> str:
        return re.sub(r"[;#].*", "", "\n".join(document.body.text for document in self._documents.values()))

    def size(self, name: str) -> int:
        """The number of blocks, without reading the function."""
        return len(_FIRST_LABEL.findall(self._documents[name].body.text))

    def text(self, name: str) -> str:
        """The function's document as it stands in the file."""
        return "\n".join(section.text for section in self._documents[name].sections.values())

    def function(self, name: str) -> Function:
        document = self._documents[name]
        header = read_header(document, self.file)
        line, text = document.body
        blocks = read_body(with_dollars(text) if self.is_legacy else text, self.file, line)
        next_id = sum(1 + len(block.ids) for block in blocks)
        return Function(name, self.target, infer_successors(blocks, self.target), header, self.triple, next_id)

    def functions(self) -> Iterator[Function]:
        return map(self.function, self.names)

    def _name(self, document: Document) -> str:
        try:
            name = read_value(document.sections["name"], self.file) if "name" in document.sections else None
        except MirvizError:  # reported when the function is read
            name = None
        return name if name and isinstance(name, str) else "unnamed"


def read_function(text: str, target: str | None = None) -> Function:
    """The first function of a .mir file, or of bare blocks."""
    return next(Module(text, target=target).functions())


def _split_excerpt(text: str) -> tuple[str, list[Document]]:
    """Code as it is pasted: quoted in a mail, marked as added by a diff, or blocks with no header."""
    if start := re.search(r"^([>+][ >+]*)name:[ \t]", text, re.MULTILINE):
        mark = start[1].rstrip()
        return split(
            "\n".join(" " * len(mark) + line[len(mark) :] if line.startswith(mark) else "" for line in text.split("\n"))
        )
    if label := _FIRST_LABEL.search(text):
        before = text.count("\n", 0, label.start())
        _, documents = split("body: |\n" + text[label.start() :].partition("\n```")[0])
        for document in documents:
            document.sections = {key: s._replace(line=s.line + before - 1) for key, s in document.sections.items()}
        return "", documents
    return split(text)


def run_lines(text: str) -> tuple[str, ...]:
    return tuple(_RUN.findall(text)) if "RUN:" in text else ()


def stated_triple(ir: str) -> str:
    return match[1] if (match := _TRIPLE.search(ir)) else ""


def _triple_in_flags(run_lines: tuple[str, ...]) -> str:
    return next((match[1] for flag in _TARGET_FLAGS for line in run_lines if (match := flag.search(line))), "")
