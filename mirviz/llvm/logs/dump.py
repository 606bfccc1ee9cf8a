"""Read a machine function from a dump: the text that LLVM prints from `# Machine code for function` on.

Most of a dump repeats the one before it, so a reader remembers blocks, lines and headers by their text.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count, islice
from typing import Any, NamedTuple

from mirviz import targets
from mirviz.mir import Block, Function, Header, Instruction, Site, parse_instruction
from mirviz.mir.attributes import Attributes
from mirviz.mir.body import MAX_LINE_LENGTH

_BLOCK_START = re.compile(r"\n(?=(?:\d++B[ \t]++)?bb\.\d{1,9}(?:[. ].*)?:[ \t]*$)", re.MULTILINE)
_LABEL = re.compile(r"(?:(\d{1,12})B\s+)?bb\.(\d{1,9})(?:\.(.*?))??(?: \(([^()]*(?:\([^()]*\)[^()]*)*)\))?:$")
_BLOCK_HEAD = re.compile(r".*(?:\n\s*+(?:;|successors:|liveins:).*)*+")
_LINE_WITH_SLOT = re.compile(r"\n(?:(\d{1,12})B(?=[ \t]))?[ \t]*+(.*)")
_SLOT_COLUMN = re.compile(r"\n(?:\d++B)?[ \t]++")
# LLVM indents all that it prints within a block.
_AT_MARGIN = re.compile(r"\n(?![\s;}]|\d++B\s|bb\.\d|$)")
_SUCCESSOR = re.compile(r"%bb\.(\d{1,9})(?:\((0x[\da-f]{1,16})\))?")
_HEADER_WEIGHT = re.compile(r"; Irreducible loop header weight: (\d{1,19})")
_SHORTENED_MASK = re.compile(r"<regmask [^<>]* more\.\.\.>")
_FRAME_OBJECT = re.compile(r"^[ \t]*+fi#(-?\d{1,9}): (.*)", re.MULTILINE)
_FRAME_FIELDS = {"size": r"size=(\d+)", "alignment": r"align=(\d+)", "offset": r"\[SP\+?(-?\d*)\]"}
_JUMP_TABLE = re.compile(r"%jump-table\.(\d+):((?: %bb\.\d+)*)")
_CONSTANT = re.compile(r"^[ \t]*+cp#(\d{1,9}): (.*\n?), align=(\d+)$", re.MULTILINE)
_LIVE_IN = re.compile(r"(\$\w+)(?: in (%[\w.-]+))?")
_NOT_BUNDLED = frozenset[int]()
_PROPERTIES = {
    "IsSSA": "isSSA",
    "NoPHIs": "noPhis",
    "TracksLiveness": "tracksRegLiveness",
    "NoVRegs": "noVRegs",
    "Legalized": "legalized",
    "RegBankSelected": "regBankSelected",
    "Selected": "selected",
    "FailedISel": "failedISel",
    "TiedOpsRewritten": "tiedOpsRewritten",
}


def same_code(one: str, other: str) -> bool:
    """Whether two dumps differ only in slot indexes and properties."""
    return one == other or _code(one) == _code(other)


def has_slots(text: str) -> bool:
    return re.search(r"\n0B\s", text) is not None


def dumps_in(output: str, function: str) -> list[str]:
    """Return the dumps of a function that a pass's debug output holds."""
    name = re.escape(re.sub(r" \(\d+\)$", "", function))
    return re.findall(rf"^# Machine code for function {name}:(?s:.*?)(?=^# End machine code)", output, re.MULTILINE)


def slot_sites(numbered: Function, function: Function) -> dict[int, Site]:
    """Return a function's instructions by the slot indexes of a dump of the same code. Debug lines may differ."""
    found: dict[int, Site] = {}
    for block in numbered.blocks:
        own = function.by_number.get(block.number)
        sites = [site for site in own.sites() if not site.instruction.is_debug] if own else []
        lines = [(slot, line) for slot, line in zip(block.slots, block.instructions, strict=False) if not line.is_debug]
        if [line.opcode for _, line in lines] == [site.instruction.opcode for site in sites]:
            found |= {slot: site for (slot, _), site in zip(lines, sites, strict=True) if slot is not None}
    return found


def is_mixed(text: str) -> bool:
    """Whether lines were wrapped, or another thread or program wrote into the dump."""
    if "*** IR Dump " in text:
        return True
    first = _BLOCK_START.search(text)
    return bool(first and _AT_MARGIN.search(text, first.end()) and re.search(r"[\n\t]  \S", text[first.end() :]))


def without_blocks(text: str) -> str:
    return _BLOCK_START.split(text, maxsplit=1)[0]


def _code(text: str) -> str:
    return _SLOT_COLUMN.sub("\n", text[text.find("\n") :])


class DumpReader:
    """Reads the dumps of one function. Without a triple, the target is guessed from the first dump that tells."""

    def __init__(self, name: str, triple: str = "", attributes: Attributes | None = None) -> None:
        self._attributes = attributes or Attributes()
        self._name = name
        self._triple = triple
        self._target = targets.from_triple(triple)
        self._ids = count()
        self._blocks: dict[str, Block] = {}
        self._instructions = _InstructionsByLine()
        self._block_head = cache(_block_head)
        self._header = lru_cache(maxsize=1)(_header)

    def __reduce__(self) -> tuple[type, tuple[str, str, Attributes]]:
        return type(self), (self._name, self._triple, self._attributes)

    def read(self, text: str) -> Function:
        if saved := self._attributes.call_saved:
            text = _SHORTENED_MASK.sub(lambda mask: self._target.spelled_out(mask[0], saved), text)
        head, *parts = _BLOCK_START.split(text)
        known = self._blocks
        self._blocks = {part: known.get(part) or self._block(part) for part in parts}
        blocks = _consistent(tuple(self._blocks.values()), self._ids)
        if not self._triple and not self._target.known:
            self._target = _guess_target(blocks)
        header = self._header(head)
        return Function(self._name, self._target, blocks, header, self._triple, next(self._ids), self._attributes)

    def _block(self, text: str) -> Block:
        head = _BLOCK_HEAD.match(text)
        assert head
        number, slot, successors, weights, live_ins, label, attributes = self._block_head(head[0])
        body = text[head.end() :]
        lines, slots = (body.split("\n"), ()) if slot is None else self._without_slots(body)
        instructions = tuple(filter(None, map(self._instructions.__getitem__, lines)))
        return Block(
            number,
            next(self._ids),
            instructions,
            tuple(islice(self._ids, len(instructions))),
            successors,
            weights,
            False,
            live_ins,
            label,
            attributes,
            self._bundled(lines) if " {" in body else _NOT_BUNDLED,
            slot,
            slots,
            int(profiled[1]) if (profiled := _HEADER_WEIGHT.search(body)) else None,
        )

    def _without_slots(self, body: str) -> tuple[list[str], tuple[int | None, ...]]:
        """Return the lines without their slot indexes, and the index of each instruction."""
        lines, slots, slot = [], [], None
        for number, line in _LINE_WITH_SLOT.findall(body):
            lines.append(line)
            slot = int(number) if number else slot
            if self._instructions[line]:  # a bundle's `}` stands between the next instruction and that one's index
                slots.append(slot)
                slot = None
        return lines, tuple(slots)

    def _bundled(self, lines: list[str]) -> frozenset[int]:
        """Return the positions of the instructions between `{` and `}`."""
        bundled, position, is_inside = [], 0, False
        for line in lines:
            if self._instructions[line]:
                bundled += [position] * is_inside
                position += 1
                is_inside |= line.rstrip().endswith(" {")
            elif line.strip() == "}":
                is_inside = False
        return frozenset(bundled)


class _InstructionsByLine(dict[str, Instruction | None]):
    """Parses each line when it is first looked up. A line that is no instruction gives None."""

    def __missing__(self, line: str) -> Instruction | None:
        code = line.strip()
        is_code = code and code[0] != ";" and code != "}"
        self[line] = found = parse_instruction(code.removesuffix(" {")[:MAX_LINE_LENGTH]) if is_code else None
        return found


class _BlockHead(NamedTuple):
    """The fields of a `Block` that the lines above its instructions give."""

    number: int
    slot: int | None
    successors: tuple[int, ...]
    weights: tuple[int, ...]
    live_ins: tuple[str, ...]
    label: str
    attributes: str


def _block_head(text: str) -> _BlockHead:
    title, *lines = text.split("\n")
    label = _LABEL.match(title.rstrip()) or _LABEL.match("bb.0:")
    assert label
    successors: tuple[int, ...] = ()
    weights: tuple[int, ...] = ()
    live_ins: tuple[str, ...] = ()
    for line in lines:
        key, _, listed = line.lstrip().partition(":")
        if key == "successors":
            successors, weights = _edges(listed)
        elif key == "liveins":
            live_ins = tuple(listed.replace(",", " ").split())
    slot = int(label[1]) if label[1] else None
    return _BlockHead(int(label[2]), slot, successors, weights, live_ins, label[3] or "", label[4] or "")


@lru_cache(maxsize=1 << 12)
def _edges(listed: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the successors of a `successors:` line, and their weights if each has one."""
    edges = _SUCCESSOR.findall(listed.partition(";")[0])
    weights = [int(weight, 16) for _, weight in edges if weight]
    return tuple([int(number) for number, _ in edges]), tuple(weights) if len(weights) == len(edges) else ()


def _consistent(blocks: tuple[Block, ...], ids: Iterator[int]) -> tuple[Block, ...]:
    """A dump that is cut short names blocks that it does not hold. They become empty, so that edges have ends."""
    numbered = {block.number: block for block in blocks}
    missing = {number for block in blocks for number in block.successors} - numbered.keys()
    if not missing and len(numbered) == len(blocks):
        return blocks
    return (*numbered.values(), *(Block(n, next(ids), attributes="not in the dump") for n in sorted(missing)))


def _guess_target(blocks: tuple[Block, ...]) -> targets.Target:
    lines = {line for block in blocks for line in block.instructions}
    registers = {operand.name for line in lines for operand in (*line.defs, *line.uses) if operand.is_physical}
    return targets.narrowed(targets.guess({line.opcode for line in lines}, registers), registers)


def _header(text: str) -> Header:
    first, _, rest = text.partition("\n")
    stated = first.rpartition(":")[2].replace(",", " ").split()
    values: dict[str, Any] = {key: str(word in stated).lower() for word, key in _PROPERTIES.items()}
    objects = [(int(index), fields) for index, fields in _FRAME_OBJECT.findall(rest)]
    # Operands count fixed objects up from the lowest index.
    lowest = min((index for index, _ in objects), default=0)
    live = [(index, fields) for index, fields in objects if not fields.endswith("dead")]
    values["fixedStack"] = [_frame_object(index - lowest, fields) for index, fields in live if index < 0]
    values["stack"] = [_frame_object(index, fields) for index, fields in live if index >= 0]
    if tables := _JUMP_TABLE.findall(rest):
        values["jumpTable"] = {"entries": [{"id": number, "blocks": blocks.split()} for number, blocks in tables]}
    values["constants"] = [
        {"id": number, "value": value.strip(), "alignment": alignment}
        for number, value, alignment in _CONSTANT.findall(rest)
    ]
    live_ins = _LIVE_IN.findall(rest.partition("Function Live Ins:")[2])
    values["liveins"] = [{"reg": physical, "virtual-reg": virtual} for physical, virtual in live_ins]
    return Header(values)


def _frame_object(number: int, fields: str) -> dict[str, str]:
    found = {key: match[1] or "0" for key, form in _FRAME_FIELDS.items() if (match := re.search(form, fields))}
    if fields.startswith("id=2 "):  # LLVM's TargetStackID::ScalableVector
        found["stack-id"] = "scalable-vector"
    return {"id": str(number), "type": "variable-sized" if "variable sized" in fields else "unknown", **found}
