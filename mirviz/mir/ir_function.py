"""Read a function of LLVM IR into the model of a machine function.

Blocks are numbered in layout order and keep their IR names as labels. The arguments are the entry block's live-ins.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count

from mirviz.ir.types import NAME, closing, split_operands
from mirviz.mir.function import Block, Function
from mirviz.mir.ir_instruction import debug_node, parse_ir_instruction
from mirviz.mir.operand import OperandKind

_LABEL = re.compile(rf"({NAME}):")
_SIGNATURE = re.compile(rf"@{NAME}\s*(?=\()")
_ARGUMENT = re.compile(rf"\s(%{NAME})$")
_CODE = re.compile(r'(?:[^;"]+|"[^"]*")*')
_CONTINUED = ("to label ", "cleanup ", "catch ", "filter ")


def read_ir_function(text: str, like: Function) -> Function:
    """Read the text from `define` to the closing brace. `like` gives the name and the target."""
    opening = re.search(r'^(?:[^;"\n]|"[^"\n]*")*?\{[ \t]*(?:;.*)?$', text, re.MULTILINE)
    arguments = _arguments(text[: opening.end()]) if opening else ()
    numbered = count(sum(name[1:].isdecimal() for name in arguments))
    bodies: dict[str, list[str]] = {}
    lines: list[str] | None = None
    for line in _lines(text[opening.end() :] if opening else ""):
        if label := _LABEL.match(line):
            lines, line = bodies.setdefault(label[1], []), line[label.end() :].strip()
        elif lines is None:
            lines = bodies.setdefault(str(next(numbered)), [])
        lines += filter(None, [line])
    numbers = {f"%{label}": number for number, label in enumerate(bodies)}
    ids, blocks = count(), []
    for number, (name, body) in enumerate(bodies.items()):
        code = tuple(map(parse_ir_instruction, body))
        targets = (each.name for line in code[-1:] for each in line.of_kind(OperandKind.BLOCK))
        successors = tuple(dict.fromkeys(numbers[target] for target in targets if target in numbers))
        identity, own = next(ids), tuple(next(ids) for _ in code)
        blocks.append(Block(number, identity, code, own, successors, live_ins=() if number else arguments, label=name))
    return Function(like.name, like.target, tuple(blocks), triple=like.triple, next_id=next(ids))


def _arguments(header: str) -> tuple[str, ...]:
    """Return the arguments' names. Hand-written IR may leave out those that are numbers."""
    if not (name := _SIGNATURE.search(header)):
        return ()
    names: list[str] = []
    for each in split_operands(header[name.end() + 1 : closing(header, name.end()) - 1]):
        if each != "...":
            found = _ARGUMENT.search(each)
            names.append(found[1] if found else f"%{sum(known[1:].isdecimal() for known in names)}")
    return tuple(names)


def _lines(body: str) -> Iterator[str]:
    """Yield each label and instruction on one line, without comments. A `switch` or `invoke` is printed on several."""
    pending, is_open = "", False
    for raw in body.split("\n"):
        line = (found[0] if ";" in raw and (found := _CODE.match(raw)) else raw).strip()
        if not line or line == "}" or line.startswith("uselistorder "):
            continue
        if pending and (is_open or f"{line} ".startswith(_CONTINUED)):
            is_next_case = is_open and not pending.endswith("[") and not line.startswith("]")
            pending += f"{' ' * is_next_case} {line}"
        else:
            yield from filter(None, [pending])
            pending = line
        is_open = pending.startswith("switch ") and "]" not in pending.rpartition("[")[2]
    yield from filter(None, [pending])


def with_locations(function: Function, locations: Mapping[str, str]) -> Function:
    """Write each source location after its instruction, as a machine dump does. The keys are metadata, as `!12`."""
    if not locations:
        return function
    blocks = []
    for block in function.blocks:
        places = (locations.get(debug_node(line)) for line in block.instructions)
        lines = tuple(
            parse_ir_instruction(f"{line.text} ; {place}") if place else line
            for line, place in zip(block.instructions, places, strict=True)
        )
        blocks.append(replace(block, instructions=lines))
    return replace(function, blocks=tuple(blocks))
