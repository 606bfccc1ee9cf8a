"""Read a machine function from a dump: the text that LLVM prints from `# Machine code for function` on.

Most of a dump repeats the one before it, so a reader remembers blocks, lines and headers by their text.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import Any

from mirviz import targets
from mirviz.mir import Block, Function, Header, Instruction, Site, parse_instruction
from mirviz.mir.attributes import Attributes
from mirviz.mir.body import MAX_LINE_LENGTH

_BLOCK_START = re.compile(r"\n(?=(?:\d++B[ \t]++)?bb\.\d{1,9}(?:[. ].*)?:[ \t]*$)", re.MULTILINE)
_LABEL = re.compile(r"(?:(\d{1,12})B\s+)?bb\.(\d{1,9})(?:\.(.*?))??(?: \(([^()]*(?:\([^()]*\)[^()]*)*)\))?:$")
_SLOT = re.compile(r"(\d{1,12})B\s+")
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
        self._lines: dict[str, Instruction] = {}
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
        title, *lines = text.split("\n")
        label = _LABEL.match(title.rstrip()) or _LABEL.match("bb.0:")
        assert label
        instructions: list[Instruction] = []
        slots: list[int | None] = []
        bundled: list[int] = []
        edges: list[tuple[str, str]] = []
        live_ins: tuple[str, ...] = ()
        slot, in_bundle = None, False
        for line in lines:
            if label[1] and (numbered := _SLOT.match(line)):
                slot, line = int(numbered[1]), line[numbered.end() :]
            instruction = self._lines.get(line)
            if in_bundle and line.strip() != "}":
                bundled.append(len(instructions))
            if instruction is None:
                code = line.strip()
                if not code or code[0] == ";":
                    continue
                if code == "}":  # it stands between the next instruction and that one's slot index
                    in_bundle = False
                    continue
                if code.startswith("successors:"):
                    edges = _SUCCESSOR.findall(code.partition(";")[0])
                    continue
                if code.startswith("liveins:"):
                    live_ins = tuple(code[len("liveins:") :].replace(",", " ").split())
                    continue
                instruction = parse_instruction(code.removesuffix(" {")[:MAX_LINE_LENGTH])
                if code.endswith(" {"):
                    in_bundle = True
                else:
                    self._lines[line] = instruction
            instructions.append(instruction)
            slots.append(slot)
            slot = None
        return Block(
            int(label[2]),
            next(self._ids),
            tuple(instructions),
            tuple([next(self._ids) for _ in instructions]),
            tuple([int(number) for number, _ in edges]),
            tuple([int(weight, 16) for _, weight in edges]) if all(weight for _, weight in edges) else (),
            False,
            live_ins,
            label[3] or "",
            label[4] or "",
            frozenset(position for position in bundled if position < len(instructions)),
            int(label[1]) if label[1] else None,
            tuple(slots) if label[1] else (),
            int(profiled[1]) if (profiled := _HEADER_WEIGHT.search(text)) else None,
        )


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
