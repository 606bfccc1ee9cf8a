"""The guard through which every file of the user's is written.

It refuses to replace an input or a source file, notices a file that another program has changed, and writes all of the
data or none.
"""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from mirviz.errors import MirvizError
from mirviz.files import decode, is_source_code

#: A file that must not be replaced: its path or, for an input that was piped or pasted, its contents.
#: A function stands for files that take time to list.
Protected = Path | bytes | Callable[[], Iterable[Path]]


class FileChanged(MirvizError):
    """Another window or program has written the file since it was last read or written here."""


class OutputFile:
    """A file that may be written. Make it before the work that produces the data, so that a refusal costs no time."""

    def __init__(self, path: Path, inputs: Iterable[Protected], digest: str | None = None) -> None:
        """`inputs` are looked at only if the file exists. `digest` is of the contents that it is expected to have."""
        if os.path.isfile(path):  # noqa: PTH113 (this never raises)
            if any(is_same_file(path, each) for each in inputs):
                raise MirvizError("is the input or a file that belongs to it; choose another name", str(path))
            if is_source_code(path):
                raise MirvizError("is a source file, which mirviz never replaces; choose another name", str(path))
        self.path = path
        self.digest = digest or _digest_on_disk(path)

    def write(self, data: bytes) -> None:
        """Write all of `data`, or leave the file as it was. Raises `FileChanged` rather than undo another's change."""
        try:
            if self.path.exists() and not self.path.is_file():  # a device or a pipe cannot be replaced
                self.path.write_bytes(data)
            else:
                self._replace(Path(os.path.realpath(self.path)), data)
        except OSError as error:
            raise MirvizError(f"cannot be written: {error.strerror}", str(self.path)) from error
        self.digest = digest_of(data)

    def _replace(self, target: Path, data: bytes) -> None:
        if target.exists() and not os.access(target, os.W_OK):  # replacing it would succeed
            raise PermissionError(0, "it is read-only")
        draft = target.parent / f".mirviz-{os.urandom(6).hex()}.part"
        try:
            with draft.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
                if _digest_on_disk(target) not in (self.digest, digest_of(data)):
                    message = "was changed by another window or program, and is left as it is; choose another name"
                    raise FileChanged(message, str(self.path))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_or_keep_both(output: OutputFile, data: bytes) -> Path:
    """Write the file or, if another program has changed it, a new one beside it. Returns the path written."""
    try:
        output.write(data)
    except FileChanged:
        output = OutputFile(unused_name(output.path), ())
        output.write(data)
    return output.path


def unused_name(path: Path) -> Path:
    """The first of `work-2.mirviz`, `work-3.mirviz` and so on that does not exist."""
    names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in names if not os.path.lexists(name))


def is_same_file(path: Path, other: Protected) -> bool:
    """Whether `path` is that file under any name or link, or holds that text."""
    with suppress(OSError, ValueError):
        if isinstance(other, Path):
            return path.samefile(other)
        if callable(other):
            return any(is_same_file(path, each) for each in other())
        # A shell may change the line ends and the encoding of what it pipes.
        is_near = bool(other) and path.is_file() and path.stat().st_size <= 4 * len(other)
        return is_near and decode(path.read_bytes()) == decode(other)
    return False


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _digest_on_disk(path: Path) -> str | None:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None
