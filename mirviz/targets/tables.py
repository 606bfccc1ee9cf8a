"""Read a target's files, each when it is first needed."""

import json
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from mirviz.targets.hand_kept import hand_kept
from mirviz.targets.quirks import Quirks, quirks_in
from mirviz.targets.search_path import table_folder

_Query = TypeVar("_Query", bound=Callable[..., Any])


def remembered(query: _Query) -> _Query:
    """`functools.cache` with the signature kept. Targets live as long as the process, so methods may use it."""
    return cast(_Query, cache(query))


def ranges(runs: Sequence[int]) -> list[range]:
    """Decode a generated list of numbers, which is written as triples of first, count and step."""
    triples = zip(runs[::3], runs[1::3], runs[2::3], strict=True)
    return [range(first, first + count * step, step) for first, count, step in triples]


class TargetFiles:
    """The name of a target and its files. An unknown target has no files, and every table of it is empty."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.tables = table_folder(name)
        self.known = self.tables is not None

    def _read(self, file: str) -> str:
        return self.tables.read(file) if self.tables else ""

    @remembered
    def _generated(self, table: str) -> Any:
        return json.loads(self._read(f"{table}.json") or "{}")

    @cached_property
    def _hand_kept(self) -> dict[str, Any]:
        return hand_kept(self.name) if self.known else {}

    @cached_property
    def quirks(self) -> Quirks:
        return quirks_in(self._hand_kept)
