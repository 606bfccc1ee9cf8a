"""Cut a test into its parts, as LLVM's `split-file` does."""

import re
from pathlib import PureWindowsPath

from mirviz.errors import MirvizError

_SEPARATOR = re.compile(rb"^(?:.|//)--- (.*)\n?", re.M)


def split_parts(test: bytes, leading_lines: bool = False) -> dict[str, bytes]:
    """Return the parts by name. With `leading_lines`, blank lines keep each part's line numbers."""
    separators = list(_SEPARATOR.finditer(test))
    ends = [*(separator.start() for separator in separators[1:]), len(test)]
    parts = {}
    for separator, end in zip(separators, ends, strict=False):
        name = separator[1].decode(errors="replace").strip()
        # Windows has every kind of absolute path that other systems have, and more.
        path = PureWindowsPath(name)
        if not path.parts or path.anchor or ".." in path.parts or re.search(r"[\0:]", name):
            raise MirvizError(f"the part '{name}' would lie outside the test's folder")
        if name in parts:
            raise MirvizError(f"two parts are named '{name}'")
        padding = b"\n" * test.count(b"\n", 0, separator.end()) if leading_lines else b""
        parts[name] = padding + test[separator.end() : end]
    return parts
