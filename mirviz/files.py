"""Where the bundled data lives, and how users' files are read. `output_file` writes them."""

import codecs
import os
import re
from pathlib import Path
from typing import BinaryIO

import webencodings

from mirviz.errors import MirvizError

_PACKAGE = Path(__file__).parent
# A wheel carries the data inside the package; a checkout has it beside the package.
_DATA = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _DATA / "resources"
SAMPLES = _DATA / "samples"

MAX_FILE_BYTES = 512 << 20
_CHUNK_BYTES = 1 << 20
_SOURCE_SUFFIX = re.compile(
    r"\.(?:[ch](?:pp|xx|\+\+)?|cc|hh|ii?|in[cl]|def|[it]pp|tcc|mm?|cuh?|cl|rs|swift|zig|d|f|f90|jl)", re.IGNORECASE
)


def _as_llvm_escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "\\" + error.object[error.start : error.end].hex("\\").upper(), error.end


codecs.register_error("llvm-escape", _as_llvm_escape)


def decode(data: bytes, errors: str = "llvm-escape") -> str:
    r"""Text with Unix line ends, from UTF-8 or from whatever a byte order mark announces.

    By default a stray byte becomes `\E9`, which in a string of IR or MIR means that same byte.
    """
    text: str = webencodings.decode(data, "utf-8", errors)[0]
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            return read_stream(file, str(path), limit, path.stat().st_size)
    except OSError as error:
        raise MirvizError(f"cannot be read: {error.strerror}", str(path)) from error


def read_stream(stream: BinaryIO, name: str, limit: int = MAX_FILE_BYTES, size: int = 0) -> bytes:
    """`size` is what the file system says. A pipe has none, and may never end."""
    chunks, total = [], 0
    while max(size, total) <= limit and (chunk := stream.read(max(size - total, _CHUNK_BYTES))):
        chunks.append(chunk)
        total += len(chunk)
    if max(size, total) > limit:
        raise MirvizError(f"is over the limit of {limit >> 20} MB; cut it down to the functions you need", name)
    return b"".join(chunks)


def is_source_code(path: Path) -> bool:
    """Whether the file, or the one that it links to, is named like a program's source."""
    return bool(_SOURCE_SUFFIX.fullmatch(Path(os.path.realpath(path)).suffix))
