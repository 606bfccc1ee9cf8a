"""The container: a ZIP file whose first member, `mirviz`, holds the number of the format.

The first timeline's members are at the top, as in format 1, and each further timeline has a numbered folder. The same
members give the same bytes. Nothing is unpacked beyond its limit, and nothing is written that could not be read again.
"""

import io
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import msgspec

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.project.workspace.schema import FORMAT, Record

MARK, INDEX, INPUT, RUN, STEPS, VIEW = "mirviz", "index.json", "input", "run.json", "steps.json", "view.json"
LESSON = "lesson.json"
#: Each is for the members of that name in all folders together.
LIMITS = {MARK: 1 << 20, INDEX: 16 << 20, INPUT: files.MAX_FILE_BYTES, RUN: 128 << 20, STEPS: 256 << 20, VIEW: 16 << 20}
LIMITS[LESSON] = 64 << 20
# What zipfile raises, besides its own error, on a directory with wrong offsets, flags or names.
_UNPACKING = (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)

_Record = TypeVar("_Record", bound=Record)


class DamagedWorkspace(Exception):
    """A workspace's data is inconsistent. The message says how."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise DamagedWorkspace(otherwise)


def as_json(value: object) -> bytes:
    # msgspec's own encoder refuses the lone surrogates that a file's name can have.
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace")


def in_folder(number: int, member: str) -> str:
    """Return the path of a member of the timeline with this number."""
    return f"{number}/{member}" if number else member


def with_members(members: Mapping[str, bytes], start: bytes = b"") -> bytes:
    """Return a new archive, or the one in `start` with more members."""
    buffer = io.BytesIO(start)
    with ZipFile(buffer, "a") as archive:
        for name, data in (members if start else {MARK: b"%d\n" % FORMAT, **members}).items():
            entry = ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, data, ZIP_STORED if name == MARK else ZIP_DEFLATED)
        if excess := _excess(archive.infolist()):
            raise MirvizError(f"this is too large for a workspace: {excess}; run fewer passes")
    return buffer.getvalue()


class Archive:
    """An archive to read. It raises `DamagedWorkspace`, or `MirvizError` if the file is too new or too large."""

    def __init__(self, data: bytes) -> None:
        try:
            self._zip = ZipFile(io.BytesIO(data))
        except _UNPACKING:
            raise DamagedWorkspace("it is cut short, or is no workspace at all") from None
        self._members = set(self._zip.namelist())
        if excess := _excess(self._zip.infolist()):
            raise MirvizError(f"is too large to open: {excess}")
        number = self.read(MARK).partition(b"\n")[0]
        require(number.isdigit() and len(number) < 10 and int(number), "it does not say which format it has")
        if int(number) > FORMAT:
            known = f"it has format {int(number)}, and this one reads up to {FORMAT}"
            raise MirvizError(f"was saved by a newer mirviz: {known}; upgrade mirviz to open it")

    def __contains__(self, member: str) -> bool:
        return member in self._members

    def read(self, member: str) -> bytes:
        require(member in self, f"it has no '{member}'")
        entry = self._zip.getinfo(member)
        require(entry.compress_type in (ZIP_STORED, ZIP_DEFLATED), f"'{member}' is packed in an unknown way")
        try:
            with self._zip.open(entry) as file:
                return file.read(entry.file_size + 1)  # with no size given, it would unpack all before it counts
        except _UNPACKING:
            raise DamagedWorkspace(f"'{member}' cannot be unpacked") from None

    def record(self, member: str, kind: type[_Record]) -> _Record:
        try:
            return msgspec.json.decode(self.read(member), type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise DamagedWorkspace(f"{member}: {str(error)[:200]}") from None


def _excess(entries: Iterable[ZipInfo]) -> str:
    """Say which limit the members exceed, or return an empty string."""
    sizes = Counter[str]()
    for entry in entries:
        sizes[entry.filename.rpartition("/")[2]] += entry.file_size
    over = (name for name, limit in LIMITS.items() if sizes[name] > limit)
    return next((f"its '{name}' is over the limit of {LIMITS[name] >> 20} MB" for name in over), "")
