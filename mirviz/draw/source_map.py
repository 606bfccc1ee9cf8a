"""Where in the source a timeline's instructions came from, with the text of those files that could be found."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PureWindowsPath

from mirviz.analysis.debug_info import DebugInfo, Location
from mirviz.mir import Function

_MOST_FILES = 200


@dataclass(frozen=True, eq=False)
class SourceMap:
    debug: DebugInfo = field(default_factory=DebugInfo)
    #: Each file that the code names, the input's own first and then the most often named. None if not found.
    files: Mapping[str, Sequence[str] | None] = field(default_factory=dict)

    def text(self, place: Location) -> str:
        """The line without its indentation; empty if it is not known."""
        return " ".join("".join((self.files.get(place.file) or ())[place.line - 1 : place.line]).split())

    def places(self, function: Function) -> Mapping[int, Location]:
        """By instruction id, in layout order. Debug lines are not code, and have none."""
        return _places(self.debug, function)


def source_map(
    function: Function, debug: DebugInfo, own: str, read: Callable[[str], Sequence[str] | None]
) -> SourceMap:
    """`function` is the first step's: later passes name no further files. `own` is the input's name."""
    named = Counter(place.file for place in _places(debug, function).values())
    files = sorted(named, key=lambda file: (PureWindowsPath(file).stem != PureWindowsPath(own).stem, -named[file]))
    return SourceMap(debug, {file: read(file) for file in files[:_MOST_FILES]}) if files else SourceMap()


@lru_cache(maxsize=4)
def _places(debug: DebugInfo, function: Function) -> dict[int, Location]:
    return {
        identity: place
        for block in function.blocks
        for identity, line in zip(block.ids, block.instructions, strict=True)
        if not line.is_debug and (place := debug.location(line))
    }
