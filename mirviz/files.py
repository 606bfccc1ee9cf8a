"""Where the bundled data lives, and how users' files are read and written."""

import os
from pathlib import Path

import webencodings

from mirviz.errors import MirvizError

_PACKAGE = Path(__file__).parent
# A wheel carries the data inside the package; a checkout has it beside the package.
_DATA = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _DATA / "resources"
SAMPLES = _DATA / "samples"

MAX_FILE_BYTES = 512 << 20


def decode(data: bytes) -> str:
    """Text with Unix line ends, from UTF-8 or from whatever a byte order mark announces."""
    text: str = webencodings.decode(data, "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = b"" if (size := path.stat().st_size) > limit else file.read(size + 1 if size else limit + 1)
    except OSError as error:
        raise MirvizError(f"cannot be read: {error.strerror}", str(path)) from error
    if max(size, len(data)) > limit:
        raise MirvizError(f"is over the limit of {limit >> 20} MB; cut it down to the functions you need", str(path))
    return data


def write_whole(path: Path, data: bytes) -> None:
    """Write all of `data` or leave `path` as it was."""
    target = path.resolve()
    draft = target.with_name(f".mirviz-{os.getpid()}.part")
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            path.write_bytes(data)
            return
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise MirvizError(f"cannot be written: {error.strerror}", str(path)) from error
