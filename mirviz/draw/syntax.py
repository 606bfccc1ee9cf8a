"""An instruction as coloured text: exact, or compact.

Compact text names masks, decodes conditions, and leaves out what is the same on most lines: memory operands, debug
locations, `renamable`, dead implicit defs, the stack pointer on calls, the classes and ties that a dump repeats on each
use, and the operands of a BUNDLE. It writes an address of five operands as one expression. The compact text of a
three-address exercise is its own notation.
"""

import re
from functools import lru_cache

from mirviz.draw.addresses import address_operands, address_spans
from mirviz.draw.shapes import Span, Spans
from mirviz.mir import Block, Function, Instruction, Operand, OperandKind
from mirviz.mir.demangling import short_name
from mirviz.mir.instruction import DEBUG_OPCODES
from mirviz.mir.ir_instruction import tokens
from mirviz.mir.operand import flag_text
from mirviz.mir.three_address.printer import block_labels, statement_parts
from mirviz.semantics.bundles import HEADER
from mirviz.targets import Target
from mirviz.wording import numbered_range, shortened

_COLOURS = {
    OperandKind.NO_REGISTER: "faint",
    OperandKind.BLOCK: "ink",
    OperandKind.STACK: "virtual",
    OperandKind.SYMBOL: "symbol",
    OperandKind.JUMP_TABLE: "symbol",
    OperandKind.MASK: "muted",
    OperandKind.METADATA: "muted",
    OperandKind.UNREADABLE: "problem",
}
_IR_COLOURS = {
    "result": "virtual",
    "value": "virtual",
    "label": "ink",
    "symbol": "symbol",
    "constant": "literal",
    "metadata": "muted",
    "word": "muted",
}
HIDDEN_OPCODES = DEBUG_OPCODES | {"CFI_INSTRUCTION"}
_COMMA, _SPACE, _EQUALS = Span(", ", "faint"), Span(" "), Span(" = ", "muted")
_INDENT = 4
_NONE: frozenset[int] = frozenset()
_TUPLE = re.compile(r"\b([a-z]+)\d+(?:_\1\d+)+\b")
_SYMBOL = re.compile(r"^@(__?[ZR][\w.$]+)")


def is_hidden(instruction: Instruction) -> bool:
    """Return whether compact text leaves the whole line out."""
    return instruction.opcode in HIDDEN_OPCODES


def may_be_hidden(operand: Operand) -> bool:
    """Return whether compact text leaves such an operand out of some lines."""
    return operand.kind is OperandKind.NO_REGISTER or operand.number in (0, 1) or operand.is_implicit


def instruction_lines(
    instruction: Instruction,
    function: Function,
    exact: bool,
    width: int,
    whole: frozenset[int] = _NONE,
    hide_classes: bool = False,
) -> tuple[tuple[Spans, ...], int]:
    """Return the text wrapped to `width`, and its longest line's length. Operands in `whole` always show."""
    if function.is_three_address and not exact:
        return wrap(_statement_spans(instruction, function), width)
    return _mir_lines(instruction, function.target, function.triple, exact, width, whole, hide_classes)


def instruction_spans(
    instruction: Instruction,
    function: Function,
    exact: bool = False,
    whole: frozenset[int] = _NONE,
    hide_classes: bool = False,
) -> Spans:
    """Return an instruction of a function as coloured text."""
    if function.is_three_address and not exact:
        return _statement_spans(instruction, function)
    return _mir_spans(instruction, function.target, function.triple, exact, whole, hide_classes)


def _statement_spans(instruction: Instruction, function: Function) -> Spans:
    spans = []
    for text, index in statement_parts(instruction, function):
        if index is None:
            words = filter(None, re.split(r"(, |[a-zA-Z]+)", text))
            spans += [
                _COMMA if word == ", " else Span(word, "phi" if word == "phi" else "ink", word.isalpha())
                for word in words
            ]
        else:
            operand = instruction.operands[index]
            colour = value_colour(operand.name) if operand.is_register else _COLOURS.get(operand.kind, "literal")
            spans.append(Span(text, colour, False, index))
    return tuple(spans)


@lru_cache(maxsize=1 << 15)
def _mir_lines(
    instruction: Instruction,
    target: Target,
    system: str,
    exact: bool,
    width: int,
    whole: frozenset[int],
    hide_classes: bool,
) -> tuple[tuple[Spans, ...], int]:
    return wrap(_mir_spans(instruction, target, system, exact, whole, hide_classes), width)


def _mir_spans(
    instruction: Instruction, target: Target, system: str, exact: bool, whole: frozenset[int], hide_classes: bool
) -> Spans:
    """Colour a line of MIR or IR. `system` is the triple, which tells equal register masks apart."""
    if instruction.is_ir:
        return _ir_spans(instruction, exact)
    if not instruction.opcode:
        return (Span(instruction.text, "problem"),)
    results: list[Span] = []
    rest: list[Span] = []
    condition = None if exact else target.condition_operand(instruction.opcode)
    is_folded = instruction.opcode == HEADER and not exact
    address = range(0) if exact else address_operands(instruction, target)

    def spans_of(index: int) -> Spans:
        return _operand_spans(instruction.operands[index], index, target, system, exact, index in whole, hide_classes)

    for index, operand in enumerate(instruction.operands):
        if (is_folded and index not in whole) or (index in address and index != address.start):
            continue
        spans = address_spans(instruction, address, whole, spans_of) if index in address else spans_of(index)
        if index == condition and (name := target.condition(instruction.opcode, index, operand.name)):
            spans = (Span(name, "literal", True, index),)
        if spans:
            side = results if index < instruction.result_count else rest
            side += (_COMMA, *spans) if side else spans
    if exact:
        for attribute in instruction.attributes:
            rest += (_COMMA, Span(attribute, "faint")) if rest else (Span(attribute, "faint"),)
    line = [*results, _EQUALS] if results else []
    line += [Span(f"{flag} ", "faint") for flag in instruction.flags]
    line.append(Span(instruction.opcode, "phi" if instruction.is_phi else "ink", True))
    line += (_SPACE, *rest) if rest else ()
    if exact and instruction.memory:
        line += (_SPACE, Span(f":: {instruction.memory}", "muted"))
    if exact and instruction.comment:
        line += (_SPACE, Span(f"; {instruction.comment}", "faint"))
    return tuple(line)


def _ir_spans(instruction: Instruction, exact: bool) -> Spans:
    """Colour a line of IR. Compact text leaves out its metadata, its attribute group and its source location."""
    text, position, index = instruction.text, 0, 0
    spans: list[Span] = []
    for role, found in tokens(text):
        spans += _ir_punctuation(text[position : found.start()])
        position = found.end()
        if role == "opcode":
            spans.append(Span(found[0], "phi" if found[0] == "phi" else "ink", True))
        elif role in _IR_COLOURS:
            spans.append(Span(found[0], _IR_COLOURS[role], False, index if instruction.operands else None))
            index += 1
        elif exact or role == "flag":
            spans += (*[_COMMA] * found[0].startswith(", "), Span(found[0].removeprefix(", "), "faint"))
    return (*spans, *_ir_punctuation(text[position:]))


def _ir_punctuation(text: str) -> list[Span]:
    """A line may wrap after each comma, and between the cases of a switch."""
    parts = filter(None, re.split(r"(, | (?= ))", text))
    return [
        _COMMA if part == ", " else _SPACE if part == " " and "  " in text else Span(part, "muted") for part in parts
    ]


def compact_text(instruction: Instruction, function: Function) -> str:
    return "".join(span.text for span in instruction_spans(instruction, function))


def compact_names(text: str, target: Target) -> str:
    """Write each tuple as a range, on a target that does so: `$sgpr[4:5]`, `%3.sub[0:1]`."""
    if not target.quirks.code.tuples_as_ranges:
        return text
    return _TUPLE.sub(lambda found: numbered_range(found[0].split("_")), text)


def value_colour(name: str) -> str:
    return "physical" if name.startswith("$") else "virtual"


@lru_cache(maxsize=1 << 15)
def _operand_spans(
    operand: Operand, index: int, target: Target, system: str, exact: bool, whole: bool, hide_classes: bool
) -> Spans:
    if not operand.is_register:
        return (
            Span(
                operand.text if exact else _short(operand, target, system),
                _COLOURS.get(operand.kind, "literal"),
                False,
                index,
            ),
        )
    if exact:
        before, _, after = operand.text.partition(operand.value)
    elif (
        not whole
        and operand.is_implicit
        and ("dead" in operand.flags or operand.name in (target.stack_pointer, *target.quirks.code.ambient))
    ):
        return ()
    else:
        before = flag_text(operand.flags - {"renamable"})
        has_class = operand.is_def and operand.register_class not in (None, "_") and (whole or not hide_classes)
        after = f":{operand.register_class}" if has_class else ""
        after += f"({operand.type})" if operand.is_def and operand.type else ""
    value = operand.value if exact else compact_names(operand.value, target)
    parts = ((before, "faint"), (value, value_colour(operand.name)), (after, "faint"))
    return tuple(Span(text, colour, False, index) for text, colour in parts if text)


def _short(operand: Operand, target: Target, system: str) -> str:
    if operand.kind is OperandKind.MASK and not operand.name.isidentifier():
        mask = target.mask(operand.name, system)
        return "<unknown mask>" if mask is None else mask.name or "<custom mask>"
    comment = operand.text.partition("/* ")[2].removesuffix(" */")
    if comment and re.fullmatch(target.quirks.code.telling_comments, comment):
        return comment.replace(" ", "")
    if operand.kind in (OperandKind.BLOCK, OperandKind.SUBREGISTER_INDEX, OperandKind.IMMEDIATE):
        return compact_names(operand.name, target)
    text = operand.text.partition(") ")[2] if operand.text.startswith("target-flags(") else operand.text
    return _SYMBOL.sub(lambda found: f"@{short_name(found[1])}", text)


def wrap(spans: Spans, width: int) -> tuple[tuple[Spans, ...], int]:
    """Wrap text, after commas where possible. Return the lines and the longest one's length."""
    total = sum([len(span.text) for span in spans])
    if total <= width:
        return (spans,), total
    groups: list[list[Span]] = [[]]
    for span in spans:
        groups[-1].append(span)
        if span is _COMMA or span is _SPACE:
            groups.append([])
    if groups[1:] and sum(len(span.text) for span in groups[-1]) < _INDENT:  # it would look lost on a line of its own
        groups[-2:] = [groups[-2] + groups[-1]]
    lines: list[list[Span]] = [[]]
    lengths = [0]

    def new_line() -> None:
        lines.append([Span(" " * _INDENT)])
        lengths.append(_INDENT)

    width = max(width, 3 * _INDENT)
    for group in groups:
        if lengths[-1] > _INDENT and lengths[-1] + sum(len(span.text) for span in group) > width + 1:
            new_line()
        for span in group:
            text = span.text
            if span is not _COMMA and span is not _SPACE and width - lengths[-1] < len(text) <= width - _INDENT:
                new_line()
            while span is not _COMMA and span is not _SPACE and len(text) > (room := max(width - lengths[-1], 0)):
                cut = text.rfind(" ", 0, room) + 1 or room
                lines[-1].append(span._replace(text=text[:cut]))
                lengths[-1] += cut
                text = text[cut:]
                new_line()
            lines[-1].append(span._replace(text=text))
            lengths[-1] += len(text)
    return tuple(map(tuple, lines)), max(lengths)


def block_heading(block: Block, function: Function, exact: bool, width: int) -> Spans:
    if function.is_three_address and not exact:
        label = block_labels(function).get(block.number, block.label)
        return Span(shortened(label, width), "ink", True), Span(f" {block.name}", "muted")
    if block.is_ir:
        return Span(shortened(f"%{block.label}", width), "ink", True), Span(f" {block.name}", "muted")
    name = block.label or next((part for part in block.attributes.split(", ") if part.startswith("%ir-block.")), "")
    if exact:
        rest = (f".{block.label}" if block.label else "") + (f" ({block.attributes})" if block.attributes else "")
    else:
        name = name.removeprefix("%ir-block.")
        rest = f" {name}" if name and not name.isdecimal() else ""
        rest += "".join(f" {word}" for word in ("landing-pad", "address-taken") if word in block.attributes)
    return Span(block.name, "ink", True), Span(shortened(rest, width), "muted")
