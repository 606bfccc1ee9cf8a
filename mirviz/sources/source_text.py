"""Find the source file that a debug location names, though it may have been compiled elsewhere.

A file of the right name is accepted only if it has the checksum that the debug information records. Where there is no
checksum, as in a log, every location of the function must point at the start of a token in it.
"""

import codecs
import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from mirviz import files
from mirviz.analysis.debug_info import DebugFile, Location
from mirviz.errors import MirvizError

_MAX_BYTES = 32 << 20
_TOKEN_START = re.compile(r"(?<!\w)\w|[^\w\s]")
# Fewer columns than this could fit an unrelated file by chance.
_CONVINCING_COLUMNS = 5


class Provenance(Enum):
    """How sure it is that a file is the one that was compiled."""

    VERIFIED = auto()
    #: There is no checksum, but the locations fit.
    UNVERIFIED = auto()
    #: Files of that name were found, and none fits.
    MISMATCH = auto()
    NOT_FOUND = auto()


class SourceFile(NamedTuple):
    provenance: Provenance
    lines: Sequence[str] | None = None
    path: Path | None = None


class WantedFile(NamedTuple):
    """What is known of the file to find."""

    name: str
    #: The `DIFile` nodes with that name. A linked module can have several, and a log has none.
    records: Sequence[DebugFile] = ()
    places: Collection[Location] = ()
    function: str = ""


def candidate_paths(name: str, records: Sequence[DebugFile], near: Path) -> list[Path]:
    """Return the places to look for a source file, by its path and then its bare name. `near` is a folder."""
    name = records[0].name if records else name
    folders = (*(Path(each.directory) for each in records if each.directory), near, near.parent, Path())
    last = PureWindowsPath(name).name  # it splits at both kinds of slash
    return list(dict.fromkeys(folder / each for each in (name, last) for folder in folders))


def find_source(wanted: WantedFile, near: Path, just_compiled: bool = False) -> SourceFile:
    """Find and read a source file. With `just_compiled`, the file at the recorded path is known to be right."""
    checksums = {record.checksum for record in wanted.records if record.checksum}
    recorded = {Path(record.directory, record.name) for record in wanted.records} or {Path(wanted.name)}
    provenance = Provenance.NOT_FOUND
    for path, data in _readable(candidate_paths(wanted.name, wanted.records, near)):
        lines, is_recorded = files.decode(data).split("\n"), path.is_absolute() and path in recorded
        if checksums:
            if _has_checksum(data, checksums) and (len(checksums) == 1 or _fits(lines, wanted.places)):
                return SourceFile(Provenance.VERIFIED, lines, path)
        elif just_compiled and is_recorded:
            return SourceFile(Provenance.VERIFIED, lines, path)
        elif _fits(lines, wanted.places) and (is_recorded or _is_convincing(lines, wanted)):
            return SourceFile(Provenance.UNVERIFIED, lines, path)
        provenance = Provenance.MISMATCH
    return SourceFile(provenance)


def _readable(paths: Sequence[Path]) -> Iterator[tuple[Path, bytes]]:
    """Yield only source code, so that an opened file cannot put any other file of the user's into a figure."""
    for path in paths:
        with suppress(MirvizError, OSError, ValueError):
            if files.is_source_code(path) and path.is_file():
                yield path, files.read_bytes(path, _MAX_BYTES)


def _has_checksum(data: bytes, checksums: Collection[tuple[str, str]]) -> bool:
    """Return whether the data has one of the checksums, with any line ends and byte order mark."""
    unix = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    forms = (data, *(mark + text for text in (unix, unix.replace(b"\n", b"\r\n")) for mark in (b"", codecs.BOM_UTF8)))
    return any(
        hashlib.new(algorithm, form, usedforsecurity=False).hexdigest() == value
        for form in forms
        for algorithm, value in checksums
    )


def _fits(lines: Sequence[str], places: Collection[Location]) -> bool:
    """Return whether each location is at the start of a token. Compilers disagree on columns outside ASCII."""
    for _, number, column in places:
        line = lines[number - 1] if number <= len(lines) else ""
        if not line.strip() or (column and line.isascii() and not _TOKEN_START.match(line, column - 1)):
            return False
    return True


def _is_convincing(lines: Sequence[str], wanted: WantedFile) -> bool:
    """Return whether a fit is unlikely to be chance: many columns fit, or the text names the function."""
    if sum(bool(place.column) for place in wanted.places) >= _CONVINCING_COLUMNS:
        return True
    # A mangled name has each identifier after its length.
    mangled = re.finditer(r"(?<!\d)(\d{1,3})(?=(\w+))", wanted.function if wanted.function.startswith("_") else "")
    names = {wanted.function, *(match[2][: int(match[1])] for match in mangled)}
    return not names.isdisjoint(re.findall(r"\w+", "\n".join(lines)))
