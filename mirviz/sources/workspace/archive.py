"""The container: a ZIP file whose first member, `mirviz`, holds the number of the format.

The same members give the same bytes. No member is unpacked beyond its limit, and none is written that could not be
read again.
"""

import io
import json
import zlib
from collections.abc import Mapping
from typing import TypeVar
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import msgspec

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.sources.workspace.schema import FORMAT, Record

MARK, INPUT, RUN, STEPS, VIEW = "mirviz", "input", "run.json", "steps.json", "view.json"
LIMITS = {MARK: 1 << 20, INPUT: files.MAX_FILE_BYTES, RUN: 128 << 20, STEPS: 256 << 20, VIEW: 16 << 20}
# What zipfile raises, besides its own error, on a directory with wrong offsets, flags or names.
_UNPACKING = (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)

_Record = TypeVar("_Record", bound=Record)


class DamagedWorkspace(Exception):
    """What is wrong with a workspace's data."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise DamagedWorkspace(otherwise)


def as_json(value: object) -> bytes:
    # msgspec's own encoder refuses the lone surrogates that a file's name can have.
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace")


def with_members(members: Mapping[str, bytes], start: bytes = b"") -> bytes:
    """A new archive, or the one in `start` with more members."""
    buffer = io.BytesIO(start)
    with ZipFile(buffer, "a") as archive:
        for name, data in (members if start else {MARK: b"%d\n" % FORMAT, **members}).items():
            if len(data) > LIMITS[name]:
                raise MirvizError(f"this is too large for a workspace: {_over_limit(name)}; run fewer passes")
            entry = ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, data, ZIP_STORED if name == MARK else ZIP_DEFLATED)
    return buffer.getvalue()


class Archive:
    """Raises `DamagedWorkspace`, or `MirvizError` for what is whole but cannot be read by this release."""

    def __init__(self, data: bytes, name: str) -> None:
        self._name = name
        try:
            self._zip = ZipFile(io.BytesIO(data))
        except _UNPACKING:
            raise DamagedWorkspace("it is cut short, or is no workspace at all") from None
        number = self.read(MARK).partition(b"\n")[0]
        require(number.isdigit() and len(number) < 10 and int(number), "it does not say which format it has")
        if int(number) > FORMAT:
            known = f"it has format {int(number)}, and this one reads up to {FORMAT}"
            raise MirvizError(f"was saved by a newer mirviz: {known}; upgrade mirviz to open it", name)

    def read(self, member: str) -> bytes:
        require(member in self._zip.namelist(), f"it has no '{member}'")
        entry = self._zip.getinfo(member)
        if entry.file_size > LIMITS[member]:
            raise MirvizError(f"is too large to open: {_over_limit(member)}", self._name)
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


def _over_limit(member: str) -> str:
    return f"its '{member}' is over the limit of {LIMITS[member] >> 20} MB"
