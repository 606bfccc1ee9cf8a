"""The functions that a module of IR defines, and their names as a programmer writes them."""

import re
from collections.abc import Sequence

from mirviz.mir.demangling import demangled
from mirviz.mir.quoting import GLOBAL, unquoted
from mirviz.mir.unnamed import numbered_title

_DEFINITION = re.compile(rf"\n( *+)define\b([^@\n]*){GLOBAL}\s*\(")


def defined_functions(ir: str) -> dict[str, int]:
    """Each function that gets code, with roughly its number of blocks."""
    found = list(_DEFINITION.finditer(ir := f"\n{ir}"))
    ends = [*(match.start() for match in found[1:]), len(ir)]
    labels = re.compile(r'\n *+(?:[-\w.$]++|"[^"\n]*"):')
    return {
        unquoted(match[3]): max(1, len(labels.findall(ir, match.end(), end)))
        for match, end in zip(found, ends, strict=False)
        if "available_externally" not in match[2]
    }


def function_titles(names: Sequence[str]) -> dict[str, str]:
    """Return the demangled form of each C++ and Rust name, and the number of each unnamed function."""
    return {name: title for name in names if (title := numbered_title(name) or demangled(name))}
