"""Read the YAML of a function's header, key by key.

Its own loader would recurse without a limit and follow aliases, which LLVM does not have.
"""

from functools import lru_cache
from typing import Any

import yaml

from mirviz.errors import MirvizError
from mirviz.mir.documents import COMMENT_LINE, MAX_NESTING, DocumentSection, FunctionDocument
from mirviz.mir.header import Header

_SHORT = 2000
# Half of a large header, and YAML is slow.
_DEFAULTS = (", preferred-register: ''", ", flags: [  ]")
# LLVM's own YAML parser takes tabs as spaces, and has only one kind of line end.
_AS_SPACES = ("\t", "\x85", "\u2028", "\u2029")


def read_header(document: FunctionDocument, file: str) -> Header:
    values, texts = {}, {}
    for key, section in document.sections.items():
        if key != "body":
            # LLVM writes call sites in a form that only its own YAML parser reads.
            values[key] = section.text if key == "callSites" else read_value(section, file)
            texts[key] = (COMMENT_LINE.sub("", section.text) if "#" in section.text else section.text).rstrip()
    return Header(values, texts)


def read_value(section: DocumentSection, file: str) -> Any:
    """Equal text may give the same object, which nobody must change."""
    try:
        return (_short_value if len(section.text) < _SHORT else _value)(section.text)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        lines = section.text.split("\n")
        row, column = (min(mark.line, len(lines) - 1), mark.column) if mark else (0, 0)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it cannot be read")
        message = f"the function's header is not valid YAML: {problem}"
        raise MirvizError(message, file, section.line + row, column + 1, lines[row]) from None


def _value(text: str) -> Any:
    for blank in (*_DEFAULTS, *_AS_SPACES):
        text = text.replace(blank, " " * len(blank))
    open_items: list[list[Any]] = [[]]
    event: Any
    for event in yaml.parse(text, yaml.CBaseLoader):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            open_items[-1].append(event.value)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            open_items.append([])
            if len(open_items) > MAX_NESTING:
                raise _fault(f"this value is nested over the limit of {MAX_NESTING} levels", event)
        elif kind is yaml.SequenceEndEvent:
            items = open_items.pop()
            open_items[-1].append(items)
        elif kind is yaml.MappingEndEvent:
            items = open_items.pop()
            open_items[-1].append(dict(zip(map(str, items[::2]), items[1::2], strict=True)))
        elif kind is yaml.AliasEvent:
            raise _fault("LLVM has no aliases; write the value out", event)
    whole = open_items[0][0]
    if not isinstance(whole, dict):
        raise yaml.MarkedYAMLError(problem="expected a space after the key's colon")
    return next(iter(whole.values()))


# Most keys are the same in every function of a module.
_short_value = lru_cache(maxsize=512)(_value)


def _fault(problem: str, event: Any) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
