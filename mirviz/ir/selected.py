"""The IR of one function as instruction selection received it."""

import re
from typing import NamedTuple

from mirviz.ir.types import NAME

_CLOSING = re.compile(r"^[ \t]*\}|\b(?:ret|unreachable)\b[^;\n{]*\}[ \t]*$", re.MULTILINE)
_PLACEHOLDER = re.compile(rf"\{{\s*(?:{NAME}:\s*)?(?:unreachable|ret void|ret \S+ (?:undef|poison))\s*\}}$")


class SelectedIr(NamedTuple):
    #: From `define` to the closing brace. Empty if the IR is not known.
    text: str = ""
    #: Why it may not be exactly what selection received.
    caveat: str = ""


def embedded_ir(module: str, name: str) -> SelectedIr:
    """Return a function from the IR of a .mir file, unless its body is only a placeholder."""
    text = function_text(module, name)
    is_real = text and not _PLACEHOLDER.search(text)
    return SelectedIr(text, "This is the IR that the MIR file holds.") if is_real else SelectedIr()


def function_text(module: str, name: str) -> str:
    """Return a function from `define` to its closing brace, without reading the rest of the module."""
    header = re.search(rf'^([ \t]*)define\b[^@\n]*@"?{re.escape(name)}"?\s*\(', module, re.MULTILINE)
    closing = header and _CLOSING.search(module, header.end())
    if not (header and closing):
        return ""
    return "\n".join(line.removeprefix(header[1]) for line in module[header.start() : closing.end()].split("\n"))
