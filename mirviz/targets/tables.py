"""Read a target's files from resources/targets, each when it is first needed."""

import json
import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from mirviz.files import RESOURCES

FOLDER = RESOURCES / "targets"
_FILE_STEMS = {"aarch64": "aarch64", "x86-64": "x86-64", "x86": "x86-64", "arm": "arm", "riscv": "riscv"}
NAMES = tuple(_FILE_STEMS)

_Query = TypeVar("_Query", bound=Callable[..., Any])


def remembered(query: _Query) -> _Query:
    """`functools.cache` with the signature kept. Targets live as long as the process, so methods may use it."""
    return cast(_Query, cache(query))


def expand_register_list(names: str) -> tuple[str, ...]:
    """The registers of a hand-kept list: `$x{0..2} $lr` gives $x0, $x1, $x2 and $lr."""
    found: list[str] = []
    for name in names.split():
        if run := re.fullmatch(r"(.*)\{(\d+)\.\.(\d+)\}(.*)", name):
            found += [f"{run[1]}{number}{run[4]}" for number in range(int(run[2]), int(run[3]) + 1)]
        else:
            found.append(name)
    return tuple(found)


class TargetFiles:
    """The name of a target and its files. An unknown target has no files, and every table of it is empty."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.known = name in _FILE_STEMS

    def _read(self, suffix: str) -> str:
        return (FOLDER / f"{_FILE_STEMS[self.name]}.{suffix}").read_text("utf-8") if self.known else ""

    @remembered
    def _generated(self, table: str) -> Any:
        return json.loads(self._read(f"{table}.json") or "{}")

    @cached_property
    def _hand_kept(self) -> dict[str, Any]:
        import tomllib  # Most opcodes need no hand-kept fact, and text commands must start fast.

        facts = tomllib.loads(self._read("toml"))
        return facts | dict(facts.get("variants", {}).get(self.name, {}))
