"""Print the MIR of a three-address exercise as a book would, in a form that can be read again.

%t = LOAD %p, 4      =>      t = M[p + 4]
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from string import Formatter

from mirviz.mir.analyses import per_function
from mirviz.mir.function import Block, Function
from mirviz.mir.instruction import Instruction, parse_instruction
from mirviz.mir.operand import Operand, OperandKind
from mirviz.mir.three_address.notation import BINARY, COMPARISONS, UNARY, bare_name, spelled_operand

#: By opcode, number of results and number of operands in all. `{N}` is operand N.
_FORMS = {
    **{(opcode, 1, 3): f"{{0}} = {{1}} {sign} {{2}}" for sign, opcode in (BINARY | COMPARISONS).items()},
    **{(f"B{opcode}", 0, 3): f"if {{0}} {sign} {{1}} goto {{2}}" for sign, opcode in COMPARISONS.items()},
    **{(opcode, 1, 2): f"{{0}} = {sign}{{1}}" for sign, opcode in UNARY.items()},
    **dict.fromkeys((("COPY", 1, 2), ("CONST", 1, 2), ("RELOAD", 1, 2)), "{0} = {1}"),
    ("SPILL", 0, 2): "{1} = {0}",
    ("SWAP", 2, 4): "{0}, {1} = {2}, {3}",
    ("BNZ", 0, 2): "if {0} goto {1}",
    ("BZ", 0, 2): "ifFalse {0} goto {1}",
    ("JMP", 0, 1): "goto {0}",
    ("IMPLICIT_DEF", 1, 1): "{0} = undefined",
}
_WORDS = {"RET": "return", "PRINT": "print"}
_PLACE_IN_TEXT = re.compile(r"(?<!%)\bbb\.(\d{1,9})(?::(\d{1,9}))?")
_MIR_IN_TEXT = re.compile(r"`([^`]+)`|%stack\.\d+|(?<![\w%$])[%$](?!bb\.)\w+")


@per_function
def block_labels(function: Function) -> Mapping[int, str]:
    """Return each block's label. One that the exercise does not label is `B` and its number."""
    given = {block.label for block in function.blocks}
    labels = {}
    for block in function.blocks:
        invented = f"B{block.number}"
        while invented in given:
            invented += "_"
        labels[block.number] = block.label or invented
    return labels


def statement_parts(line: Instruction, function: Function) -> Iterator[tuple[str, int | None]]:
    """Yield the pieces of an instruction's text, each with the index of the operand that it shows, if any."""
    for text, field, _, _ in Formatter().parse(_form(line)):
        if text:
            yield text, None
        if field:
            shown = _shown(line.operands[int(field)], function)
            yield shown.removeprefix("-") if text == " - " and line.opcode in ("LOAD", "STORE") else shown, int(field)


def statement_text(line: Instruction, function: Function) -> str:
    return "".join(text for text, _ in statement_parts(line, function))


def shown_text(line: Instruction, function: Function) -> str:
    """Return an instruction in the notation that its function was written in."""
    return statement_text(line, function) if function.is_three_address else line.text


def shown_sentence(text: str, function: Function) -> str:
    """Return a sentence with its names and quoted instructions in the notation that the function was written in."""

    def shown(match: re.Match[str]) -> str:
        if not match[1]:
            return bare_name(match[0])
        line = parse_instruction(match[1])
        return f"`{statement_text(line, function)}`" if line.opcode.isupper() and not line.fault else match[0]

    return _MIR_IN_TEXT.sub(shown, text) if function.has_bare_names else text


def as_written(text: str, function: Function) -> str:
    """Return a sentence as `shown_sentence` does and, for three-address code, with labels for its blocks too."""

    def shown(match: re.Match[str]) -> str:
        if (label := block_labels(function).get(int(match[1]))) is None:
            return match[0]
        return f"line {int(match[2]) + 1} of {label}" if match[2] else label

    text = shown_sentence(text, function)
    return _PLACE_IN_TEXT.sub(shown, text) if function.is_three_address else text


def with_block_number(place: str, function: Function) -> str:
    """Return a place such as `Loop:1` as `bb.1:1`. Any other text stays as it is."""
    labelled = {label: f"bb.{number}" for number, label in block_labels(function).items()}
    block, colon, position = place.partition(":")
    return labelled.get(block, block) + colon + position


def statement_lines(block: Block, function: Function) -> Iterator[str]:
    yield f"{block_labels(function)[block.number]}:"
    yield from (f"  {statement_text(line, function)}" for line in block.instructions)


def print_three_address(function: Function, parameters: Sequence[str]) -> str:
    """Return a whole exercise. `parameters` are the variables, registers or slots in which its arguments arrive."""
    lines = (line for block in function.blocks for line in statement_lines(block, function))
    return "\n".join((f"{function.name}({', '.join(map(spelled_operand, parameters))}):", *lines, ""))


def _form(line: Instruction) -> str:
    opcode, count = line.opcode, line.result_count
    fields = [f"{{{index}}}" for index, operand in enumerate(line.operands) if not operand.is_implicit]
    if form := _FORMS.get((opcode, count, len(fields))):
        return form
    results, rest = f"{', '.join(fields[:count])} = " * bool(count), fields[count:]
    if opcode in ("LOAD", "STORE") and len(fields) > 1:
        terms = zip(fields[2:], line.operands[2:], strict=False)
        address = fields[1] + "".join(f" {'-' if (term.number or 0) < 0 else '+'} {field}" for field, term in terms)
        return f"{results}M[{address}]" if count else f"M[{address}] = {fields[0]}"
    if opcode == "PHI":
        return f"{results}phi({', '.join(f'{b}: {a}' for a, b in zip(rest[::2], rest[1::2], strict=False))})"
    if opcode in _WORDS or (opcode == "INPUT" and count > 1):
        return f"{_WORDS.get(opcode, 'read')} {', '.join(fields)}".rstrip()
    callee, rest = (rest[0], rest[1:]) if opcode == "CALL" and rest else (opcode.lower(), rest)
    return f"{results}{callee}({', '.join(rest)})"


def _shown(operand: Operand, function: Function) -> str:
    if operand.kind is OperandKind.BLOCK:
        return block_labels(function).get(operand.number or 0, f"B{operand.number}")
    return spelled_operand(operand.name) if operand.holds_value else operand.name.removeprefix("@")
