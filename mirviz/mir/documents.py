"""Split a .mir file into its embedded IR and its functions.

Many files that `llc` reads are not valid YAML as a whole, so the splitting is done here, by the lines that start in the
first column, and only each header goes to the YAML library. Prose around a function is passed over; code never is.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

from mirviz.errors import MirvizError

MAX_FUNCTIONS = 200_000
MAX_NESTING = 100
_MOST_KEYS = 1000

COMMENT_LINE = re.compile(r"^[ \t]*+#.*\n?", re.MULTILINE)
_MARGIN = re.compile(r"""\n(?:(?P<marker>---|\.\.\.)(?!\S)|['"]?(?P<key>[A-Za-z_][\w-]*+)['"]?[ \t]*+:(?![^\s|]))""")
# Within a body, lists that were typed without indentation are not header keys.
_BODY_LIST = re.compile(r"successors|liveins[ \t]*+:\s*+[$%A-Za-z]")
_BODY_START = re.compile(r"[^:]*+:(?:\s*+[|>].*|[ \t]*+(?:#.*)?$)", re.MULTILINE)
_STRAY_TEXT = re.compile(r"\n(?![\s#;]|bb\.|$)")
_INDENTED_BODY = re.compile(r"\n([ \t]++)body:[ \t]*+\|")
_OWN_LABEL = re.compile(r"(\w{1,60}+):\s*+")
_IR_START = re.compile(r"---\s*+[|>]")
_CODE = re.compile(
    r"""^[ \t+]*+(?:bb\.\d.*:|successors:[ ]*+%
    |(?:[a-z-]++[ ]++){0,5}[%$]\w[^=\n]*+=
    |(?:[a-z-]++[ ]++){0,2}[a-z\d]{0,2}[A-Z](?:\w*+[ ]++(?:[a-z-]++[ ]++){0,5}[%$&@]\w|[A-Z\d_]\w*+[ \d,-]*+$))""",
    re.MULTILINE | re.VERBOSE,
)


class DocumentSection(NamedTuple):
    line: int
    text: str

    def part(self, start: int, end: int | None = None) -> "DocumentSection":
        return DocumentSection(self.line + self.text.count("\n", 0, start), self.text[start:end])


@dataclass
class FunctionDocument:
    """One function, not yet read: the text under each top-level key."""

    sections: dict[str, DocumentSection] = field(default_factory=dict)
    #: The text around it that is under no key.
    strays: list[DocumentSection] = field(default_factory=list)

    @property
    def line(self) -> int:
        return next(iter(self.sections.values())).line

    @property
    def body(self) -> DocumentSection | None:
        """The lines after `body: |`; None for a body that is written as one YAML string."""
        section = self.sections.get("body", DocumentSection(0, "body:"))
        start = _BODY_START.match(section.text)
        return section.part(start.end() + 1) if start else None

    def expect_no_stray_code(self, file: str) -> None:
        for section in chain((each for key, each in self.sections.items() if key not in _KNOWN), self.strays):
            expect_no_code(section, file)


# Code under any other key would pass for that key's value.
_KNOWN = frozenset({"body", "registers", "liveins", "stack", "fixedStack", "frameInfo", "machineFunctionInfo"})


def expect_no_code(section: DocumentSection, file: str) -> None:
    if code := _CODE.search(section.text):
        if (own := _OWN_LABEL.fullmatch(section.text, 0, code.start())) and "bb." not in code[0]:
            message = f"'{own[1]}:' does not start a block; write a label such as 'bb.1:' or 'bb.1.{own[1]}:'"
            raise MirvizError(message, file, section.line, 1, f"{own[1]}:")
        line, text = section.part(code.start())
        text = text.partition("\n")[0]
        message = "this code is in no block; it belongs under a function's 'body: |' and a label such as 'bb.0:'"
        raise MirvizError(message, file, line, len(text) - len(text.lstrip()) + 1, text)


def split(text: str, file: str) -> tuple[str, list[FunctionDocument]]:
    """The embedded IR document as written (or nothing), and the functions."""
    ir, documents, strays = "", list[FunctionDocument](), list[DocumentSection]()
    current, lists = FunctionDocument(), list[str]()

    def finish() -> None:
        if "body" in current.sections:
            line, start = current.sections["body"]
            current.sections["body"] = _without_prose(DocumentSection(line, "\n".join((start, *lists))))
        if current.sections.keys() & {"name", "body"}:
            documents.append(current)
        else:
            strays.extend(current.sections.values())
        if documents:
            documents[-1].strays += strays
            strays.clear()

    markers = 0
    for key, section in _margin_sections(_with_keys_at_margin(text)):
        # A function has a marker at each end.
        if (markers := markers + (key is None)) > 2 * MAX_FUNCTIONS + 3 or len(documents) > MAX_FUNCTIONS:
            raise MirvizError(f"this file is over the limit of {MAX_FUNCTIONS:,} functions", file, section.line, 1)
        if key is None or (key in current.sections and key in ("name", "body")):
            finish()
            current, lists = FunctionDocument(), []
        if key is None and not ir and _IR_START.match(section.text):
            ir = COMMENT_LINE.sub("", section.text) if "\n#" in section.text else section.text
        elif "body" in current.sections and _BODY_LIST.match(section.text):
            lists.append(section.text)
        elif key is None or key in current.sections or len(current.sections) > _MOST_KEYS:
            strays += [section] if len(section.text) > len("---\n") else []
        else:
            current.sections[key] = section
    finish()
    return ir.rstrip(), documents


def _without_prose(body: DocumentSection) -> DocumentSection:
    """Up to any text at the margin, such as a signature, unless that is code which lost its indentation."""
    start = body.text.find("\n")
    if start < 0 or body.text[start:].lstrip("\n")[:1] not in " \t#":
        return body
    stray = _STRAY_TEXT.search(body.text, start)
    is_prose = stray and body.text[stray.end()] != "}" and not _CODE.search(body.text, stray.end())
    return body.part(0, stray.start()) if stray and is_prose else body


def _with_keys_at_margin(text: str) -> str:
    """A document may be indented as a whole. Only its keys are moved, so the columns of its code stay true."""
    if not _INDENTED_BODY.search(text):
        return text
    parts = re.split(r"^(?=[ \t]*+(?:---|\.\.\.)(?!\S))", text, flags=re.MULTILINE)
    for index, part in enumerate(parts):
        body = _INDENTED_BODY.search(part)
        parts[index] = re.sub(rf"^{body[1][:200]}(?=[\w-]++:)", "", part, flags=re.MULTILINE) if body else part
    return "".join(part.lstrip(" \t") if index else part for index, part in enumerate(parts))


def _margin_sections(text: str) -> Iterator[tuple[str | None, DocumentSection]]:
    """Each key with its text. What stands after `---` or `...`, or before everything, has no key."""
    text, line = "\n" + text, 1
    starts = ((match["key"], match.start() + 1) for match in _MARGIN.finditer(text))
    for (key, start), (_, end) in pairwise(chain([(None, 1)], starts, [(None, len(text) + 1)])):
        yield key, DocumentSection(line, text[start : end - 1])
        line += text.count("\n", start, end)
