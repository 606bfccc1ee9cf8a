"""Link machine code to the IR that selection received.

A machine block names its IR block, and a memory operand names its IR pointer as `%ir.x`. Other instructions are linked
by their source location, so without debug information they are linked only through their block.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from mirviz.analysis.debug_info import Location
from mirviz.ir.types import NAME
from mirviz.mir import Block, Function, Instruction, Site
from mirviz.mir.analyses import per_function
from mirviz.mir.ir_function import read_ir_function
from mirviz.mir.ir_instruction import debug_node
from mirviz.timeline.ir_steps import ir_step_count
from mirviz.view.source_map import SourceMap
from mirviz.view.viewpoint import Viewpoint

_POINTER = re.compile(rf"%ir\.({NAME})")
_BLOCK = re.compile(rf"%ir-block\.({NAME})")


class _IndexedIr:
    """The IR with its indexes, which all steps share. `selected` is the first step's machine code."""

    def __init__(self, selected: Function, source: SourceMap) -> None:
        self.function, self._debug = read_ir_function(source.ir.text, selected), source.debug
        self.blocks = {block.label.strip('"'): block for block in self.function.blocks}
        known = {debug_node(line): source.debug.location(line) for line in selected.instructions() if not line.is_debug}
        #: The source location of each instruction, by id, where machine code has the same one.
        self.locations: dict[int, Location] = {}
        self.on_line: dict[tuple[str, int], list[Site]] = defaultdict(list)
        self._definitions: dict[str, Site] = {}
        self._at: dict[Location, list[Site]] = defaultdict(list)
        self._origins: dict[tuple[str, str, int | None], list[Site]] = {}
        for site in self.function.sites():
            self._definitions |= {each.name: site for each in site.instruction.defs}
            if not site.instruction.is_debug and (node := debug_node(site.instruction)) and (place := known.get(node)):
                self.locations[site.id] = place
                self._at[place].append(site)
                self.on_line[place[:2]].append(site)

    def origins(self, line: Instruction, home: Block | None) -> list[Site]:
        if line.is_debug:
            return []
        key = line.comment or debug_node(line), line.memory, home.id if home else None
        if key not in self._origins:
            self._origins[key] = self._find_origins(line, home)
        return self._origins[key]

    def _find_origins(self, line: Instruction, home: Block | None) -> list[Site]:
        place = self._debug.location(line)
        found = self._at.get(place, []) if place else []
        found = [each for each in found if home and each.at.block == home.number] or found
        if pointers := [f"%{name}" for name in _POINTER.findall(line.memory)]:
            # All of a macro has one location, so an access through the pointer says more.
            opcodes = ["atomicrmw", "cmpxchg", *(kind for kind in ("load", "store") if kind in line.memory)]
            candidates = found or (home.sites() if home else ())
            found = [each for each in candidates if _accesses(each.instruction, opcodes, pointers)] or found
        return list(dict.fromkeys((*found, *filter(None, map(self._definitions.get, pointers)))))


def _accesses(line: Instruction, opcodes: Collection[str], pointers: Collection[str]) -> bool:
    address = line.uses[-1:] if line.opcode == "store" else line.uses[:1]
    return line.opcode in opcodes and any(each.name in pointers for each in address)


class IrLinks:
    """The links between one step's machine code and the IR."""

    def __init__(self, function: Function, indexed: _IndexedIr, source: SourceMap) -> None:
        self._function, self._indexed, self._source = function, indexed, source
        self.ir, self.locations = indexed.function, indexed.locations

    def ir_block(self, block: Block) -> Block | None:
        """Return the IR block that a machine block came from."""
        named = _BLOCK.search(block.attributes)
        return self._indexed.blocks.get((block.label or (named[1] if named else "")).strip('"'))

    def machine_blocks(self, block: Block) -> list[Block]:
        """Return the machine blocks that came from an IR block."""
        return self._machine_blocks.get(block.id, [])

    def origins(self, site: Site) -> list[Site]:
        """Return the IR instructions at a machine instruction's source location, and those that its `%ir.x` names."""
        return self._indexed.origins(site.instruction, self.ir_block(self._function.by_number[site.at.block]))

    def on_same_line(self, site: Site) -> list[Site]:
        """Return the IR instructions that have a machine instruction's source line."""
        place = self._source.debug.location(site.instruction)
        return self._indexed.on_line.get(place[:2], []) if place else []

    def machine_code(self, site: Site) -> list[Site]:
        """Return the machine instructions that are linked to an IR instruction, or else those of its source line."""
        place = self.locations.get(site.id)
        return self._machine_code.get(site.id) or (self._machine_lines.get(place[:2], []) if place else [])

    @cached_property
    def _machine_blocks(self) -> dict[int, list[Block]]:
        found = defaultdict(list)
        for block in self._function.blocks:
            if origin := self.ir_block(block):
                found[origin.id].append(block)
        return found

    @cached_property
    def _machine_code(self) -> dict[int, list[Site]]:
        found = defaultdict(list)
        for block in self._function.blocks:
            home = self.ir_block(block)
            for site in block.sites():
                for origin in self._indexed.origins(site.instruction, home):
                    found[origin.id].append(site)
        return found

    @cached_property
    def _machine_lines(self) -> dict[tuple[str, int], list[Site]]:
        found, places = defaultdict(list), self._source.places(self._function)
        for site in self._function.sites():
            if place := places.get(site.id):
                found[place[:2]].append(site)
        return found

    def prepare(self) -> "IrLinks":
        """Compute all links now, so that drawing a row is quick."""
        _ = self._machine_blocks, self._machine_code, self._machine_lines
        return self


def ir_links(viewpoint: Viewpoint) -> IrLinks | None:
    """Return None if the IR is not known, or if the step in view is itself IR."""
    if not viewpoint.source.ir.text or viewpoint.function.is_ir:
        return None
    return _links(viewpoint.function, viewpoint.steps[ir_step_count(viewpoint.steps)].function, viewpoint.source)


@per_function
def _links(function: Function, selected: Function, source: SourceMap) -> IrLinks:
    return IrLinks(function, _indexed(selected, source), source)


@per_function
def _indexed(selected: Function, source: SourceMap) -> _IndexedIr:
    return _IndexedIr(selected, source)
