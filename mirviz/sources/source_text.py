"""Find the source file that a debug location names, though it may have been compiled elsewhere."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from mirviz import files
from mirviz.errors import MirvizError

# An opened file must not be able to put just any file of the user's on the screen, or into a figure.
_SOURCE_SUFFIX = re.compile(r"\.(?:[ch](?:pp|xx|\+\+)?|cc|hh|ii?|inc|def|tcc|mm?|cu|cl|rs|swift|zig|d|f|f90|jl)", re.I)
_MAX_BYTES = 32 << 20


def find_lines(file: str, folders: Sequence[Path]) -> list[str] | None:
    """Look for the path in each folder, and then for its last part alone."""
    named = PureWindowsPath(file)  # it splits at both kinds of slash
    places = [folder / name for name in (file, named.name) for folder in folders]
    for path in places:
        with suppress(MirvizError, OSError, ValueError, RuntimeError):
            if _SOURCE_SUFFIX.fullmatch(path.resolve().suffix) and path.is_file():
                return files.decode(files.read_bytes(path, _MAX_BYTES)).split("\n")
    return None
