"""The temporary folder that a test runs in. Every path on a RUN: line must lie inside it."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from mirviz.llvm.lit.tool_arguments import RefusedError

_SUBSTITUTION = re.compile(r"%%|%/?[stTSp]")


class ScratchFolder:
    """Holds a copy of the test, its temporary files, and the folder that its commands start in, which is empty."""

    def __init__(self, root: Path, name: str, test: bytes) -> None:
        self.root = root.resolve()
        self.current = self.root / "work"
        # The copy keeps the test's name, since diagnostics that a test checks begin with it.
        own_name = PureWindowsPath(name.replace("\0", "")).name
        self.test = self.root / "test" / (own_name if own_name.strip(".-") else "test")
        self._temporary = self.root / "output" / f"{self.test.name}.tmp"
        for folder in (self.current, self.test.parent, self._temporary.parent):
            folder.mkdir()
        self.test.write_bytes(test)

    def substituted(self, word: str) -> str:
        """Fill in `%s`, `%t` and the like. That follows splitting, so a path never becomes several words."""
        paths = {"%": "%", "s": self.test, "t": self._temporary, "T": self._temporary.parent}
        if any(found[-1] not in paths for found in _SUBSTITUTION.findall(word)):
            raise RefusedError(f"mirviz does not read {word}, a file beside the test")
        return _SUBSTITUTION.sub(lambda found: str(paths[found[0][-1]]), word)

    def path(self, word: str) -> Path:
        if word == "/dev/null":
            return Path(os.devnull)
        # The check comes before any access, since on Windows even looking at a path can reach the network.
        path = Path(os.path.normpath(self.current / self.substituted(word)))
        if self.root not in path.parents:
            raise RefusedError(f"{word} lies outside the test's temporary folder")
        return path

    def remove(self, word: str) -> None:
        if self.root in (path := self.path(word)).parents:
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()

    def size(self) -> int:
        with suppress(OSError):  # a running tool may remove a file meanwhile
            return sum(path.stat().st_size for path in self.root.rglob("*"))
        return 0
