"""Split a .mir file into its embedded IR and its functions, and read a function's header.

Many files that `llc` reads are not valid YAML as a whole, so the splitting is done here, by the lines that start in the
first column, and only each header goes to the YAML library.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import yaml

from mirviz.errors import MirvizError
from mirviz.mir.header import Header

MAX_NESTING = 100
_SHORT = 2000

_MARGIN = re.compile(r"\n(?:(?P<marker>---|\.\.\.)(?!\S)|(?P<key>[A-Za-z_][\w-]*)[ \t]*:(?!\S))")
# Within a body, labels that were typed without indentation are not header keys.
_BODY_WORDS = frozenset({"successors"})
_STRAY_TEXT = re.compile(r"\n(?![\s#;]|bb\.|$)")
_INDENTED_BODY = re.compile(r"\n([ \t]+)body:[ \t]*\|")
_COMMENT_LINE = re.compile(r"^[ \t]*#.*\n?", re.MULTILINE)
_DEFAULTS = (", preferred-register: ''", ", flags: [  ]")


class Section(NamedTuple):
    line: int
    text: str


@dataclass
class Document:
    """One function, not yet read: the text under each top-level key."""

    sections: dict[str, Section] = field(default_factory=dict)

    @property
    def line(self) -> int:
        return next(iter(self.sections.values())).line

    @property
    def body(self) -> Section:
        """The lines after `body: |`, up to any text that is back at the margin: a fence, a signature, llc's notes."""
        line, text = self.sections.get("body", Section(0, ""))
        start = text.find("\n")
        if start < 0:
            return Section(line, "")
        indented = text[start:].lstrip("\n")[:1] in " \t#"
        stray = _STRAY_TEXT.search(text, start) if indented else None
        if stray and _continues_as_code(text[stray.end() :]):
            stray = None
        return Section(line + 1, text[start + 1 : stray.start() if stray else None])


def _continues_as_code(rest: str) -> bool:
    """Whether text at the margin is a part of the body that lost its indentation, which must not vanish silently."""
    return bool(re.search(r"^\s*(?:bb\.\d+\S*:|[%$]\w\S* = |[A-Z][A-Z\d_]+\w* +[%$@]|RET)", rest, re.MULTILINE))


def split(text: str) -> tuple[str, list[Document]]:
    """The embedded IR document as written (or nothing), and the functions."""
    ir, documents, current = "", [], Document()
    for match, section in _margin_sections(_with_keys_at_margin(text)):
        key = match["key"]
        if key is None or (key in current.sections and key in ("name", "body")):
            documents.append(current)
            current = Document()
        if key is None:
            if re.match(r"---\s*\|", section.text) and not ir:
                ir = _COMMENT_LINE.sub("", section.text) if "\n#" in section.text else section.text
        elif "body" in current.sections and (key in _BODY_WORDS or (key == "liveins" and "{" not in section.text)):
            body = current.sections["body"]
            current.sections["body"] = Section(body.line, f"{body.text}\n{section.text}")
        else:
            current.sections.setdefault(key, section)
    documents.append(current)
    return ir.rstrip(), [document for document in documents if document.sections.keys() & {"name", "body"}]


def _with_keys_at_margin(text: str) -> str:
    """A document may be indented as a whole. Only its keys are moved, so the columns of its code stay true."""
    if not _INDENTED_BODY.search(text):
        return text
    parts = re.split(r"^(?=[ \t]*(?:---|\.\.\.)(?!\S))", text, flags=re.MULTILINE)
    for index, part in enumerate(parts):
        body = _INDENTED_BODY.search(part)
        parts[index] = re.sub(rf"^{body[1]}(?=[\w-]+:)", "", part, flags=re.MULTILINE) if body else part
    return "".join(part.lstrip(" \t") if index else part for index, part in enumerate(parts))


def _margin_sections(text: str) -> Iterator[tuple[re.Match[str], Section]]:
    text = "\n" + text
    matches = list(_MARGIN.finditer(text))
    line, counted = 0, 0
    for match, following in zip(matches, (*matches[1:], None), strict=False):
        start = match.start() + 1
        line += text.count("\n", counted, start)
        counted = start
        yield match, Section(line, text[start : following.start() if following else None])


def read_header(document: Document, file: str) -> Header:
    values, texts = {}, {}
    for key, section in document.sections.items():
        if key != "body":
            # LLVM writes call sites in a form that only its own YAML parser reads.
            values[key] = section.text if key == "callSites" else read_value(section, file)
            texts[key] = _COMMENT_LINE.sub("", section.text).rstrip()
    return Header(values, texts)


def read_value(section: Section, file: str) -> Any:
    """Equal text may give the same object, which nobody must change."""
    text = section.text
    for default in _DEFAULTS:  # half of a large header, and YAML is slow
        text = text.replace(default, " " * len(default))
    if _nesting(text) > MAX_NESTING:  # the C loader recurses without a limit
        raise MirvizError(f"this value is nested over the limit of {MAX_NESTING} levels", file, section.line, 1)
    try:
        return _short_value(text) if len(text) < _SHORT else _value(text)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        lines = section.text.split("\n")
        row, column = (min(mark.line, len(lines) - 1), mark.column) if mark else (0, 0)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be read")
        message = f"the function's header is not valid YAML: {problem}"
        raise MirvizError(message, file, section.line + row, column + 1, lines[row]) from None


def _value(text: str) -> Any:
    return next(iter(yaml.load(text, yaml.CBaseLoader).values()))


# Most keys are the same in every function of a module.
_short_value = lru_cache(maxsize=512)(_value)


def _nesting(text: str) -> int:
    if len(text) < MAX_NESTING:
        return 0
    brackets = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", text))
    margins = set(map(len, re.findall(r"\n[-?: ]*", text)))
    return max(max(brackets, default=0), len(margins), max(margins, default=0) // 4)
