"""Map a timeline's instructions to source lines, and hold the text of the files that were found."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from mirviz.analysis.debug_info import DebugInfo, Location
from mirviz.ir.selected import SelectedIr
from mirviz.mir import Function
from mirviz.mir.analyses import per_function
from mirviz.sources import Source
from mirviz.sources.source_text import Provenance

_MOST_FILES = 200


@dataclass(frozen=True, eq=False)
class SourceMap:
    debug: DebugInfo = field(default_factory=DebugInfo)
    #: Each file that the code names, the input's own first and then the most often named. None if not found.
    files: Mapping[str, Sequence[str] | None] = field(default_factory=dict)
    provenance: Mapping[str, Provenance] = field(default_factory=dict)
    #: The files of which only the lines that the code names are known. Their other lines are empty.
    excerpts: frozenset[str] = frozenset()
    #: Where the files were read.
    paths: tuple[Path, ...] = ()
    ir: SelectedIr = field(default_factory=SelectedIr)

    def text(self, place: Location) -> str:
        """Return a source line without its indentation, or an empty string if it is not known."""
        return " ".join("".join((self.files.get(place.file) or ())[place.line - 1 : place.line]).split())

    def places(self, function: Function) -> Mapping[int, Location]:
        """Return the source location of each instruction, by id, in layout order. Debug instructions have none."""
        return _places(function, self.debug)

    def needed_by(self, functions: Iterable[Function]) -> "SourceMap":
        """Return only the lines and metadata that these functions' code names: what may be passed on to others."""
        distinct = set(functions)
        named = defaultdict[str, set[int]](set)
        for line in {line for function in distinct for line in function.instructions()} if self.files else ():
            if not line.is_debug and (place := self.debug.location(line)):
                named[place.file].add(place.line)
        files = {file: lines and _excerpt(lines, named[file]) for file, lines in self.files.items()}
        return SourceMap(self.debug.needed_by(distinct), files, self.provenance, frozenset(files), ir=self.ir)


def source_map(function: Function, debug: DebugInfo, source: Source) -> SourceMap:
    """Find and read the source files that a function names. Pass the first step: later ones name no others."""
    named = defaultdict[str, list[Location]](list)
    for place in _places(function, debug).values():
        named[place.file].append(place)
    own = PureWindowsPath(source.input.name).stem
    names = sorted(named, key=lambda file: (PureWindowsPath(file).stem != own, -len(named[file])))
    found = {file: source.source_file(file, set(named[file]), function.name) for file in names[:_MOST_FILES]}
    return SourceMap(
        debug if found else DebugInfo(),
        {file: each.lines for file, each in found.items()},
        {file: each.provenance for file, each in found.items()},
        paths=tuple(each.path.absolute() for each in found.values() if each.path),
        ir=source.selected_ir(function.name),
    )


def _excerpt(lines: Sequence[str], numbers: set[int]) -> list[str]:
    return [line if number in numbers else "" for number, line in enumerate(lines[: max(numbers, default=0)], 1)]


@per_function
def _places(function: Function, debug: DebugInfo) -> dict[int, Location]:
    return {
        identity: place
        for block in function.blocks
        for identity, line in zip(block.ids, block.instructions, strict=True)
        if not line.is_debug and (place := debug.location(line))
    }
