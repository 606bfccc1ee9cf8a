"""Store functions as tables, and read them back. A line, block or header key that many steps share is stored once."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar

from mirviz import targets
from mirviz.errors import MirvizError
from mirviz.mir import Block, Function, Header, parse_instruction
from mirviz.mir.attributes import Attributes, Evidence
from mirviz.mir.body import MAX_LINE_LENGTH
from mirviz.mir.documents import MAX_NESTING
from mirviz.mir.ir_instruction import parse_ir_instruction
from mirviz.project.workspace import schema
from mirviz.project.workspace.archive import as_json, require

#: In all functions together. Tables let a small file stand for far more code than it holds.
MOST_INSTRUCTIONS = 50_000_000

_Row = TypeVar("_Row")


class InternTable(Generic[_Row]):
    """A table that stores each distinct row once, in order of first use."""

    def __init__(self) -> None:
        self.rows: list[_Row] = []
        self._indexes: dict[Hashable, int] = {}

    def index(self, row: _Row, key: Hashable = None) -> int:
        index = self._indexes.setdefault(key or row, len(self.rows))
        if index == len(self.rows):
            self.rows.append(row)
        return index


class FunctionTables:
    """The tables of a timeline. It recognises blocks by identity, so the functions must outlive it."""

    def __init__(self) -> None:
        self.lines: InternTable[str] = InternTable()
        self.sections: InternTable[schema.SavedSection] = InternTable()
        self.blocks: InternTable[schema.SavedBlock] = InternTable()
        self.functions: InternTable[schema.SavedFunction] = InternTable()
        self._seen: dict[Hashable, int] = {}

    def function(self, function: Function) -> int:
        if function not in self._seen:
            header = tuple(self._section(function.header, key) for key in function.header.values)
            blocks = tuple(map(self._block, function.blocks))
            attributes = _saved_attributes(function.attributes)
            row = schema.SavedFunction(
                function.target.name, blocks, header, function.next_id, function.triple, attributes
            )
            self._seen[function] = self.functions.index(row)
        return self._seen[function]

    def _section(self, header: Header, key: str) -> int:
        value, text = header.values[key], header.texts.get(key)
        if (known := (key, id(value), text)) not in self._seen:
            row = schema.SavedSection(key, value, text)
            self._seen[known] = self.sections.index(row, as_json(row))
        return self._seen[known]

    def _block(self, block: Block) -> int:
        if id(block) not in self._seen:
            row = schema.SavedBlock(
                block.number,
                block.id,
                tuple([self.lines.index(line.text) for line in block.instructions]),
                block.ids,
                block.successors,
                block.weights,
                block.successors_inferred,
                block.live_ins,
                block.label,
                block.attributes,
                tuple(sorted(block.bundled)),
                block.slot,
                block.slots,
                block.header_weight,
                block.is_ir,
            )
            self._seen[id(block)] = self.blocks.index(row)
        return self._seen[id(block)]


def row_at(table: Sequence[_Row], index: int, what: str) -> _Row:
    require(index < len(table), f"there is no {what} {index}")
    return table[index]


def check_size(instructions: int) -> None:
    if instructions > MOST_INSTRUCTIONS:
        raise MirvizError(f"the workspace's steps together are over the limit of {MOST_INSTRUCTIONS:,} instructions")


def read_functions(saved: schema.SavedSteps) -> list[Function]:
    require(all(len(text) <= MAX_LINE_LENGTH and "\n" not in text for text in saved.lines), "a line is not one line")
    require(all(_is_yaml(section.value) for section in saved.sections), "a header holds what no .mir file can")
    of_ir = {index for row in saved.blocks if row.is_ir for index in row.lines}
    lines = [(parse_ir_instruction if i in of_ir else parse_instruction)(text) for i, text in enumerate(saved.lines)]
    blocks = [_read_block(row, lines) for row in saved.blocks]
    headers: dict[tuple[int, ...], Header] = {}
    functions, size = [], 0
    for row in saved.functions:
        require(max(row.blocks, default=-1) < len(blocks), "a function names a block that is not there")
        own = tuple([blocks[index] for index in row.blocks])
        check_size(size := size + sum(1 + len(block.ids) for block in own))
        _check_blocks(own, row.next_id)
        if row.header not in headers:
            sections = [row_at(saved.sections, index, "section") for index in row.header]
            texts = {section.key: section.text for section in sections if section.text is not None}
            headers[row.header] = Header({section.key: section.value for section in sections}, texts)
        target = targets.from_triple(row.target)  # one that had no tables was named after its architecture
        header, attributes = headers[row.header], _read_attributes(row.attributes)
        functions.append(Function(saved.function, target, own, header, row.triple, row.next_id, attributes))
    return functions


def _saved_attributes(attributes: Attributes) -> schema.SavedAttributes | None:
    if attributes.evidence is Evidence.NONE:
        return None
    is_from_ir = attributes.evidence is Evidence.IR
    return schema.SavedAttributes("ir" if is_from_ir else "flags", attributes.items, attributes.returning_twice)


def _read_attributes(row: schema.SavedAttributes | None) -> Attributes:
    return Attributes(Evidence(row.evidence), row.items, row.returning_twice) if row else Attributes()


def _read_block(row: schema.SavedBlock, lines: Sequence[Any]) -> Block:
    size = len(row.lines)
    fits = (
        max(row.lines, default=-1) < len(lines)
        and len(row.ids) == size
        and len(row.slots) in (0, size)
        and len(row.weights) in (0, len(row.successors))
        and max(row.bundled, default=-1) < size
    )
    require(fits, f"the parts of bb.{row.number} do not fit together")
    return Block(
        number=row.number,
        id=row.id,
        instructions=tuple([lines[index] for index in row.lines]),
        ids=row.ids,
        successors=row.successors,
        weights=row.weights,
        successors_inferred=row.successors_inferred,
        live_ins=row.live_ins,
        label=row.label,
        attributes=row.attributes,
        bundled=frozenset(row.bundled),
        slot=row.slot,
        slots=row.slots,
        header_weight=row.header_weight,
    )


def _check_blocks(blocks: Sequence[Block], next_id: int) -> None:
    numbers = {block.number for block in blocks}
    require(len(numbers) == len(blocks), "two blocks of a function have one number")
    require(numbers.issuperset(chain.from_iterable(block.successors for block in blocks)), "an edge leads to no block")
    ids = [*(block.id for block in blocks), *chain.from_iterable(block.ids for block in blocks)]
    require(len(set(ids)) == len(ids) and max(ids, default=-1) < next_id, "an id is used twice, or is too high")


def _is_yaml(value: object) -> bool:
    """Return whether a value is lists and mappings of strings, nested no deeper than a .mir file may be."""
    level = [value]
    for _ in range(MAX_NESTING + 2):
        if not all(each is None or isinstance(each, str | list | dict) for each in level):
            return False
        nested = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, list | dict))
        if not (level := list(chain.from_iterable(nested))):
            return True
    return False
