"""The functions that a module of IR defines, and their names as a programmer writes them."""

import re
import shutil
from collections.abc import Sequence

from mirviz.llvm.run.tools import newest, output_of
from mirviz.mir.quoting import GLOBAL, unquoted
from mirviz.mir.unnamed import numbered_title

_DEFINITION = re.compile(rf"^( *)define\b([^@\n]*){GLOBAL}\s*\(", re.MULTILINE)
_MANGLED = re.compile(r"__?[ZR][\w.$]+|\?[\w?@$]+")
_RUST_HASH = re.compile(r"::h[\da-f]{16}$")


def defined_functions(ir: str) -> dict[str, int]:
    """Each function that gets code, with roughly its number of blocks."""
    found = list(_DEFINITION.finditer(ir))
    ends = [*(match.start() for match in found[1:]), len(ir)]
    labels = re.compile(r'\n *(?:[-\w.$]+|"[^"\n]*"):')
    return {
        unquoted(match[3]): max(1, len(labels.findall(ir, match.end(), end)))
        for match, end in zip(found, ends, strict=False)
        if "available_externally" not in match[2]
    }


def demangled(names: Sequence[str]) -> dict[str, str]:
    """The C++ and Rust names among these, if a demangler is installed, and the numbers of unnamed functions."""
    numbered = {name: title for name in names if (title := numbered_title(name))}
    mangled = [name for name in names if _MANGLED.fullmatch(name)]
    if not mangled or not (program := tool.path if (tool := newest("llvm-cxxfilt")) else shutil.which("c++filt")):
        return numbered
    printed = output_of([program, "-n"], "\n".join(mangled).encode()) or b""
    titles = zip(mangled, printed.decode(errors="replace").splitlines(), strict=False)
    return numbered | {name: _RUST_HASH.sub("", title) for name, title in titles if title != name}
