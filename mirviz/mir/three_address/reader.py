"""Read three-address code: split it into basic blocks, and write those as MIR with made-up opcodes.

A block begins at a label and after a branch. Line numbers such as `(3)` are labels only where a branch names them.
"""

import re
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import PurePath

from mirviz.errors import MirvizError
from mirviz.mir.function import PARAMETERS, THREE_ADDRESS, At
from mirviz.mir.pasted_text import as_typed
from mirviz.mir.three_address.statements import PARAM, LineParser, ParameterList, TacStatement, Token, without_comment
from mirviz.mir.unnamed import UNNAMED
from mirviz.wording import counted, listed

SUFFIX = ".tac"
MOST_LINES, MOST_COLUMNS = 20_000, 1000
_LOOKED_AT = 1 << 16
_LABELS = r"\s*+(?:(?:\w++\s*+:(?!=)|\(?\d++[).]:?)\s*+)*+"
_STATEMENT = re.compile(
    _LABELS + r"(?:\*?\w++\s*+(?:\[[^]]*+\]\s*+)?(?:=|:=|←|<-)|(?i:goto|return|print|call|param)\b|(?i:if.*\bgoto)\b)"
)
_NO_STATEMENT = re.compile(_LABELS + r"|.*\):\s*+|\s*+(?i:live[ _-]?(?:in|out))\s*+:.*")
#: Of MIR, IR, C, and the made-up opcodes of an exercise that is written as MIR.
_OTHER_LANGUAGE = re.compile(r"\bbb\.\d|^\s*+body:|^\s*+[%$]\w[^=]*+= *+[A-Z]|\{\s*+$|^\s*+\}|^define ")


def is_three_address(text: str, file: str) -> bool:
    """Return whether a text is meant as three-address code: by its file's suffix, or by half of its statements."""
    lines = [without_comment(line[:MOST_COLUMNS]) for line in islice(as_typed(text[:_LOOKED_AT]).split("\n"), 500)]
    if PurePath(file).suffix.lower() == SUFFIX:
        return not any(re.match(r"\s*+(?:bb\.\d.*|body):", line) for line in lines)
    if any(map(_OTHER_LANGUAGE.search, lines)):
        return False
    found = [bool(_STATEMENT.match(line)) for line in lines if not _NO_STATEMENT.fullmatch(line)]
    return 2 * sum(found) >= len(found) > 0


@dataclass
class _BasicBlock:
    label: str = ""
    statements: list[TacStatement] = field(default_factory=list)

    @property
    def last(self) -> TacStatement | None:
        return self.statements[-1] if self.statements else None

    @property
    def targets(self) -> tuple[Token, ...]:
        return self.last.labels if self.last and self.last.opcode != "PHI" else ()

    @property
    def falls_through(self) -> bool:
        return not self.last or (self.last.opcode not in ("JMP", "RET") and len(self.targets) < 2)


class ThreeAddressProgram:
    def __init__(self, text: str, file: str) -> None:
        self._file, self._lines = file, as_typed(text.replace("\r\n", "\n").replace("\r", "\n")).split("\n")
        if len(self._lines) > MOST_LINES:
            raise MirvizError(f"an exercise has at most {MOST_LINES:,} lines", file, MOST_LINES + 1, 1)
        self._name, self._parameters = UNNAMED, list[str]()
        self._blocks = [_BasicBlock()]
        self._numbers: dict[str, int] = {}
        self._split([part for number in range(len(self._lines)) for part in self._parse(number + 1)])
        self._predecessors: list[list[int]] = [[] for _ in self._blocks]
        for number, block in enumerate(self._blocks):
            following = [number + 1] if block.falls_through and number + 1 < len(self._blocks) else []
            for successor in {*map(self._number, block.targets), *following}:
                self._predecessors[successor].append(number)

    def as_mir(self) -> str:
        lines = [f"name: '{self._name}'", f"{THREE_ADDRESS}: true"]
        lines += [f"{PARAMETERS}: {self._parameters}"] * bool(self._parameters)
        lines.append("body: |")
        for number, block in enumerate(self._blocks):
            lines.append(f"  bb.{number}{'.' * bool(block.label)}{block.label}:")
            lines += (f"    {text}" for each in block.statements for text in self._instructions(each, number))
        return "\n".join((*lines, ""))

    def line_of(self, at: At) -> int:
        """Return the line of the text that an instruction comes from."""
        statements = self._blocks[at.block].statements
        return statements[min(at.position, len(statements) - 1)].start.line

    def _parse(self, number: int) -> list[Token | TacStatement | ParameterList]:
        if len(line := self._lines[number - 1]) > MOST_COLUMNS:
            raise self._error(f"a line has at most {MOST_COLUMNS:,} characters", Token("", number, MOST_COLUMNS))
        return list(LineParser(line, number, self._file).parse())

    def _split(self, parts: list[Token | TacStatement | ParameterList]) -> None:
        statements = [part for part in parts if isinstance(part, TacStatement)]
        if not statements:
            raise MirvizError("there is no statement yet; write one such as 'a = b + 1'", self._file, 1, 1)
        named = {label.text for each in statements for label in each.labels}
        targets = {label.text for each in statements if each.opcode != "PHI" for label in each.labels}
        for part in parts:
            if isinstance(part, ParameterList):
                self._declare(part)
            elif isinstance(part, TacStatement):
                self._append(part)
            elif part.text in named or not part.text.isdecimal():
                # The entry block has no predecessor, so a loop at the very start gets an empty block before it.
                self._begin(part, is_new=len(self._blocks) == 1 and part.text in targets)
        if self._blocks[-1].targets and self._blocks[-1].falls_through:
            self._blocks.append(_BasicBlock())
        if stray := next((each for block in self._blocks for each in block.statements if each.opcode == PARAM), None):
            raise self._error("a param stands just before its call, as in 'param a; call f, 1'", stray.start)

    def _declare(self, signature: ParameterList) -> None:
        if any(block.statements for block in self._blocks) or (signature.name and self._name != UNNAMED):
            raise self._error("an exercise is one function, whose parameters come before its code", signature.start)
        self._name = signature.name or self._name
        self._parameters += signature.parameters
        if len(set(self._parameters)) < len(self._parameters):
            raise self._error("a parameter is listed twice", signature.start)

    def _begin(self, label: Token, is_new: bool) -> None:
        if label.text in self._numbers:
            raise self._error(f"the label {label.text} is defined twice", label)
        if is_new or self._blocks[-1].statements or self._blocks[-1].label:
            self._blocks.append(_BasicBlock())
        self._blocks[-1].label, self._numbers[label.text] = label.text, len(self._blocks) - 1

    def _append(self, statement: TacStatement) -> None:
        if self._blocks[-1].targets or not self._blocks[-1].falls_through:
            self._blocks.append(_BasicBlock())
        last = self._blocks[-1].last
        if statement.opcode == "PHI" and last and last.opcode != "PHI":
            raise self._error("a phi stands at the start of its block, just after the label", statement.start)
        self._blocks[-1].statements.append(self._with_params(statement) if statement.param_count else statement)

    def _with_params(self, call: TacStatement) -> TacStatement:
        """Take a call's `param` statements out of the block, and return the call with their values."""
        statements, count = self._blocks[-1].statements, call.param_count
        params = statements[-count:]
        if sum(each.opcode == PARAM for each in params) < count:
            raise self._error(f"this call needs {counted(count, 'param statement')} just before it", call.start)
        del statements[-count:]
        return replace(call, operands=(*call.operands, *(each.operands[0] for each in params)))

    def _instructions(self, statement: TacStatement, block: int) -> list[str]:
        operands, jumps = list(statement.operands), []
        if statement.opcode == "PHI":
            arms = zip(operands, self._phi_sources(statement, block), strict=True)
            operands = [f"{value}, %bb.{source}" for value, source in arms]
        elif statement.labels:
            first, *others = (f"%bb.{self._number(label)}" for label in statement.labels)
            operands, jumps = [*operands, first], [f"JMP {other}" for other in others]
        results = f"{', '.join(statement.results)} = " if statement.results else ""
        return [f"{results}{statement.opcode} {', '.join(operands)}".rstrip(), *jumps]

    def _phi_sources(self, phi: TacStatement, block: int) -> list[int]:
        """Return the block of each operand. Without labels, they are the predecessors from the top of the text."""
        predecessors = self._predecessors[block]
        sources = list(map(self._number, phi.labels)) or predecessors
        if len(phi.operands) != len(predecessors) or sorted(sources) != predecessors:
            names = (self._blocks[number].label or "one without a label" for number in predecessors)
            has = counted(len(predecessors), "predecessor") + f" ({listed(list(names))})" * bool(predecessors)
            raise self._error(f"a phi has one operand for each predecessor, and its block has {has}", phi.start)
        return sources

    def _number(self, label: Token) -> int:
        if label.text not in self._numbers:
            near = "".join(f"; did you mean {name}?" for name in get_close_matches(label.text, self._numbers, 1))
            raise self._error(f"there is no label {label.text}{near}", label)
        return self._numbers[label.text]

    def _error(self, message: str, token: Token) -> MirvizError:
        return MirvizError(message, self._file, token.line, token.column, self._lines[token.line - 1])
