"""Find the targets' folders. The user's own come before the shipped ones, and no opened file has a say in either."""

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from platformdirs import user_data_path

from mirviz.errors import MirvizError
from mirviz.files import RESOURCES

SHIPPED = RESOURCES / "targets"
PATH_VARIABLE = "MIRVIZ_TARGETS"
MANIFEST = "manifest.json"
GENERATED_FILES = (
    MANIFEST,
    "generic.tsv",
    "opcodes.tsv",
    "registers.json",
    "classes.json",
    "masks.json",
    "systems.json",
)
HAND_KEPT = "target.toml"
#: Raised whenever the generator's output changes so that older tables would be misread.
FORMAT = 1


@dataclass(frozen=True, slots=True)
class TableFolder:
    """A folder of generated tables, as its manifest describes it."""

    path: Path
    llvm: str
    """The version that they were generated from, such as 22.1.8."""
    backend: str
    """LLVM's name for the back end, such as PPC."""
    marches: Mapping[str, str]
    """Each `-march` name, with the architecture that it stands for in a triple."""
    architectures: tuple[str, ...]
    """The other first words of the triples that were probed."""
    checksums: Mapping[str, int]

    @property
    def release(self) -> int:
        return int(self.llvm.partition(".")[0])

    @property
    def is_shipped(self) -> bool:
        return self.path.parent == SHIPPED

    def read(self, file: str) -> str:
        text = _read_text(self.path / file)
        if checksum(text) != self.checksums.get(file):
            raise _damaged(self.path / file, "has changed since it was generated")
        return text


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def user_folder() -> Path:
    """Return the folder that `mirviz targets add` writes to."""
    return user_data_path("mirviz", appauthor=False) / "targets"


def search_path() -> tuple[Path, ...]:
    # A relative entry would let the folder of an opened file supply tables.
    listed = (Path(entry).expanduser() for entry in os.environ.get(PATH_VARIABLE, "").split(os.pathsep))
    return tuple(dict.fromkeys((user_folder(), *filter(Path.is_absolute, listed), SHIPPED)))


@cache
def target_folders() -> Mapping[str, tuple[Path, ...]]:
    """Return each target's folders, in the order of the search path."""
    found: dict[str, tuple[Path, ...]] = {}
    for root in search_path():
        for folder in sorted(root.glob("[!.]*/")):
            found[folder.name] = (*found.get(folder.name, ()), folder)
    return found


@cache
def table_folder(name: str) -> TableFolder | None:
    """Return the first folder of that name that holds generated tables."""
    for folder in target_folders().get(name, ()):
        if any(os.path.lexists(folder / file) for file in GENERATED_FILES):
            return read_manifest(folder)
    return None


def shipped_tables(name: str) -> TableFolder | None:
    return read_manifest(SHIPPED / name) if (SHIPPED / name / MANIFEST).exists() else None


def read_manifest(folder: Path) -> TableFolder:
    path = folder / MANIFEST
    try:
        facts = json.loads(_read_text(path))
        if facts["format"] != FORMAT:
            raise _damaged(path, "was written by another version of mirviz")
        found = TableFolder(
            folder,
            str(facts["llvm"]),
            str(facts["backend"]),
            {march: str(architecture) for march, architecture in facts["marches"].items()},
            tuple(map(str, facts["architectures"])),
            dict(facts["checksums"]),
        )
        _ = found.release
    except json.JSONDecodeError as error:
        raise _damaged(path, f"is not JSON ({error.msg.lower()})", error.lineno, error.colno) from None
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
        raise _damaged(path, "is not a manifest of tables") from None
    return found


def _read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError as error:
        raise _damaged(path, f"cannot be read ({error.strerror})") from None


def _damaged(path: Path, fault: str, line: int | None = None, column: int | None = None) -> MirvizError:
    """Return the error for a generated file that cannot be used, with what to do about it."""
    remedy = "install mirviz again" if SHIPPED in path.parents else "delete its folder"
    return MirvizError(
        f"{fault}; {remedy}, or make the tables again with `mirviz targets add`", str(path), line, column
    )
