"""The files of a lesson: those beside it on disk, or the copies that a workspace holds."""

import re
from collections.abc import Mapping
from os.path import isdir, realpath
from pathlib import Path, PurePath

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.project.file_stamps import Stamp, stamp_of
from mirviz.sources import Input
from mirviz.sources.languages import WORKSPACE_SUFFIX
from mirviz.wording import listed

LESSON_SUFFIX = ".lesson"
MOST_BYTES, MOST_RECORDED_BYTES = 1 << 20, 16 << 20
_RECORDED = (".log", WORKSPACE_SUFFIX)
_SUFFIXES = (".mir", ".tac", ".dot", *_RECORDED)
_SAMPLES = "samples:"


def lesson_paths(folder: Path) -> list[Path]:
    """Return a folder's lessons in the order of their names, with 9 before 10."""

    def order(path: Path) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]

    return sorted(folder.glob(f"*{LESSON_SUFFIX}"), key=order)


def is_lesson_or_course(path: Path) -> bool:
    return path.suffix.lower() == LESSON_SUFFIX or (isdir(path) and bool(lesson_paths(path)))  # noqa: PTH112 (it never raises)


class LessonFolder:
    """Reads a lesson and the files that it names, and remembers them. With `copies`, nothing is read from disk."""

    def __init__(self, path: Path, copies: Mapping[str, bytes] | None = None) -> None:
        self.path, self._copies = path, copies
        #: All that was read, by the names that the lesson uses. The lesson itself is under its file's name.
        self.contents: dict[str, bytes] = {}
        #: The files on disk that were asked for, as they were before reading.
        self.stamps: dict[str, Stamp] = {}

    def text(self) -> str:
        return files.decode(self._read(self.path.name, self.path, MOST_BYTES))

    def input(self, name: str) -> Input:
        suffix = PurePath(name).suffix
        if re.fullmatch(r"[^\0]{1,200}", name) and suffix in _SUFFIXES:
            most = MOST_RECORDED_BYTES if suffix in _RECORDED else MOST_BYTES
            if self._copies is not None:
                return Input(name.removeprefix(_SAMPLES), self._read(name, Path(name), most))
            folder = (files.SAMPLES if name.startswith(_SAMPLES) else self.path.parent).resolve()
            found = Path(realpath(folder / name.removeprefix(_SAMPLES)))
            if found.is_relative_to(folder) and found.suffix == suffix:
                return Input(str(found), self._read(name, found, most))
        kinds = listed(_SUFFIXES, 8, "or")
        raise MirvizError(f"name a {kinds} file in the lesson's folder, or one of mirviz's own as samples:NAME")

    def _read(self, name: str, path: Path, most: int) -> bytes:
        if name in self.contents:
            return self.contents[name]
        if self._copies is None:
            self.stamps[str(path)] = stamp_of(path)
            if path.exists() and not path.is_file():
                raise MirvizError("is not an ordinary file", str(path))
            data = files.read_bytes(path, most)
        elif name not in self._copies or len(data := self._copies[name]) > most:
            raise MirvizError("is not in the workspace, or is too large", name)
        return self.contents.setdefault(name, data)
