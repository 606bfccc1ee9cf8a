"""Read a .mir file. Opening it only finds its functions; each is read when it is asked for, and may fail alone.

Three-address code is translated to MIR first.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from mirviz import targets
from mirviz.errors import MirvizError
from mirviz.mir.attributes import ModuleAttributes
from mirviz.mir.body import Body, Remark, read_body
from mirviz.mir.documents import DocumentSection, FunctionDocument, expect_no_code, split
from mirviz.mir.edges import infer_successors
from mirviz.mir.fragments import FRAGMENT, may_have_remarks, quoted_code
from mirviz.mir.function import THREE_ADDRESS, Block, Function
from mirviz.mir.header_weights import with_header_weights
from mirviz.mir.header_yaml import read_header, read_value
from mirviz.mir.llvm6_syntax import uses_percent_registers, with_dollars
from mirviz.mir.pasted_text import LABEL_LINE, cleaned_mir
from mirviz.mir.three_address.reader import ThreeAddressProgram, is_three_address
from mirviz.mir.unnamed import UNNAMED, with_names

MAX_FILE_LINES = 20_000_000

_RUN = re.compile(r"^[ \t]*+[#;]++[ \t]*+RUN:[ \t]*+(.*)", re.MULTILINE)
_TRIPLE = re.compile(r'^[ \t]*+target triple\s*+=\s*+"([\w.-]+)"', re.MULTILINE)
_TARGET_FLAGS = (re.compile(r"-mtriple[= ]+[\"']?([\w.-]+)"), re.compile(r"-march[= ]+([\w.-]+)"))
_OPCODE = re.compile(r"^[ \t]*+(?:[^;#=\n]*+=[ \t]*+)?(?:[a-z-]++ ++){0,20}([A-Za-z]\w*+)(?![.:])", re.MULTILINE)
_REGISTER = re.compile(r"([$%])([a-z]\w*+)(?![.-])")
_CONTENT = re.compile(r"^(?:---|\.\.\.)?+[ \t]*+[^# \t\n]", re.MULTILINE)
_NOT_CODE = re.compile(r'("[^"\n]*")|`[^`\n]*`|/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?|(?:[;#]|//|<-).*')
_ELISION_AT_MARGIN = re.compile(r"^\.\.\.(?=.*+\n\s*+[^\s#-])", re.MULTILINE)
_GUESS_FROM = 200_000  # characters of code; more would not change the guess


class Module:
    """A .mir file. `target` overrides what the file says, and may be a triple. `flags` are for llc."""

    def __init__(self, text: str, file: str = "<text>", target: str | None = None, flags: Iterable[str] = ()) -> None:
        self.file = file
        if not text or text.isspace():
            raise MirvizError("this file is empty", file, 1, 1)
        if len(text) > MAX_FILE_LINES and text.count("\n") > MAX_FILE_LINES:
            raise MirvizError(f"this file is over the limit of {MAX_FILE_LINES:,} lines", file, MAX_FILE_LINES + 1, 1)
        self.is_three_address = is_three_address(text, file)
        if self.is_three_address:
            text, target = ThreeAddressProgram(text, file).as_mir(), None
        given, text = text, with_names(cleaned_mir(text, file))
        self.ir, documents = split(text, file)
        documents = documents or _bare_blocks(text, file)
        if not documents and not self.ir and _CONTENT.search(given):
            message = "found no machine function; give each a 'name:' and a 'body: |', or start bare code with 'bb.0:'"
            raise MirvizError(message, file, 1, 1)
        self.run_lines = run_lines(text)
        self.triple = target or stated_triple(self.ir) or _triple_in_flags(self.run_lines)
        self._attributes = ModuleAttributes(self.ir, (_first_llc_command(self.run_lines), *flags))
        self._documents: dict[str, FunctionDocument] = {}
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
        if any(THREE_ADDRESS in document.sections for document in self._documents.values()):
            return targets.load("unknown")  # though ADD and BLT are also RISC-V's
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
        """All bodies, without comments and with empty strings: their text says nothing of the target or dialect."""
        bodies = (self._body(document).text for document in self._documents.values())
        return "\n".join(_NOT_CODE.sub(lambda match: '""' if match[1] else "", body) for body in bodies)

    def size(self, name: str) -> int:
        """The number of blocks, without reading the function."""
        return len(LABEL_LINE.findall(self._body(self._documents[name]).text))

    def line(self, name: str) -> int:
        """Where the function begins in the file."""
        return self._documents[name].line

    def text(self, name: str) -> str:
        """The function's document as it stands in the file."""
        return "\n".join(section.text for section in self._documents[name].sections.values())

    def function(self, name: str) -> Function:
        document = self._documents[name]
        document.expect_no_stray_code(self.file)
        header = read_header(document, self.file)
        blocks, _, missing, is_fragment = self._read(document)
        header = header.with_value(FRAGMENT, "true") if is_fragment else header
        blocks = with_header_weights(blocks, self.ir, name)
        next_id = sum(1 + len(block.ids) for block in blocks)
        blocks = infer_successors(blocks, self.target)
        blocks += tuple(Block(number, next_id + index, label="not_shown") for index, number in enumerate(missing))
        attributes = self._attributes.of(name)
        return Function(name, self.target, blocks, header, self.triple, next_id + len(missing), attributes)

    def remarks(self, name: str) -> tuple[Remark, ...]:
        """What is written beside the function's instructions after `//` or an arrow."""
        document = self._documents[name]
        may_have = _is_bare(document) or may_have_remarks(self._body(document).text)
        return self._read(document).remarks if may_have else ()

    def _read(self, document: FunctionDocument) -> Body:
        line, text = self._body(document)
        return read_body(with_dollars(text) if self.is_legacy else text, self.file, line, _is_bare(document))

    def functions(self) -> Iterator[Function]:
        return map(self.function, self.names)

    def _body(self, document: FunctionDocument) -> DocumentSection:
        if body := document.body:
            return body
        line, text = section = document.sections["body"]
        try:
            value = read_value(section, self.file)
        except MirvizError:
            value = None
        return DocumentSection(line, value if isinstance(value, str) else text.partition(":")[2])

    def _name(self, document: FunctionDocument) -> str:
        try:
            name = read_value(document.sections["name"], self.file) if "name" in document.sections else None
        except MirvizError:  # reported when the function is read
            name = None
        return name if name and isinstance(name, str) else UNNAMED


def _is_bare(document: FunctionDocument) -> bool:
    return document.sections.keys() == {"body"}


def _bare_blocks(text: str, file: str) -> list[FunctionDocument]:
    """Blocks with no header, as in an exercise, or instructions with no label, as in a review."""
    label = LABEL_LINE.search(text)
    begins_inside = not label or (not re.match(r"\s*+bb\.[01]\b", label[0]) and quoted_code(text[: label.start()]))
    if begins_inside or not label:
        code = quoted_code(text)
        return [FunctionDocument({"body": DocumentSection(0, f"body: |\n{code}")})] if code else []
    before = DocumentSection(1, text[: label.start()])
    expect_no_code(before, file)
    _, documents = split("body: |\n" + _ELISION_AT_MARGIN.sub(" ...", text[label.start() :]), file)
    shift = before.text.count("\n") - 1
    for document in documents:
        document.sections = {key: each._replace(line=each.line + shift) for key, each in document.sections.items()}
        document.strays = [each._replace(line=each.line + shift) for each in document.strays]
    return documents


def run_lines(text: str) -> tuple[str, ...]:
    return tuple(_RUN.findall(text)) if "RUN:" in text else ()


def stated_triple(ir: str) -> str:
    return match[1] if (match := _TRIPLE.search(ir)) else ""


def _first_llc_command(run_lines: tuple[str, ...]) -> str:
    commands = "\n".join(map(str.rstrip, run_lines)).replace("\\\n", " ").split("\n")
    return next((command for command in commands if "llc" in command), "")


def _triple_in_flags(run_lines: tuple[str, ...]) -> str:
    return next((match[1] for flag in _TARGET_FLAGS for line in run_lines if (match := flag.search(line))), "")
