"""Read what LLVM prints when it gives up: the verifier's complaints, a fatal error, an assertion, a crash trace."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from mirviz.mir import At, Block, Function, Instruction, Problem, parse_instruction

FAILURE_MARKS = ("*** Bad machine code", "LLVM ERROR", "Stack dump:", "Assertion", "UNREACHABLE", "error in backend")

_COMPLAINT = re.compile(r"\*\*\* Bad machine code: (.*?) \*\*\*((?:\n(?!\*\*\*|LLVM ERROR|fatal error).+)*)")
_FIELD = re.compile(r"- ([a-z][\w. ]*?):\s*(.*)")
_RUNNING = re.compile(r"""Running pass ['"](.+?)['"] on function ['"]@?(.*)['"]""")
_RUNNING_ON_MODULE = re.compile(r"""Running pass ['"](?!Function Pass Manager)(.+?)['"] on module""")
_FATAL = re.compile(
    r"LLVM ERROR: .*|error in backend: .*|Assertion(?: `| failed: ).*|^(?:.+\n)?UNREACHABLE executed.*", re.MULTILINE
)
_ESCAPE = re.compile(rb"\\([\dA-Fa-f]{2}|\\)")


@dataclass(frozen=True, slots=True)
class Complaint:
    """One message of the machine verifier."""

    message: str
    function: str
    block: int | None
    slot: int | None
    instruction: str
    operand: int | None


@dataclass(frozen=True, slots=True)
class Failure:
    #: LLVM's own words, if it had any.
    message: str
    function: str | None = None
    #: The long name of the pass that was running, if there is a crash trace.
    running: str = ""
    complaints: tuple[Complaint, ...] = ()


def read_failure(text: str) -> Failure | None:
    complaints = tuple(_complaint(*match.groups()) for match in _COMPLAINT.finditer(text))
    fatal, running = _FATAL.search(text), _RUNNING.findall(text)
    if not (complaints or fatal or "Stack dump:" in text):
        return None
    title, function = running[-1] if running else ("".join(_RUNNING_ON_MODULE.findall(text)[-1:]), "")
    name = complaints[0].function if complaints else unquoted(function)
    return Failure(" ".join(fatal[0].split()) if fatal else "", name or None, title, complaints)


def unquoted(name: str) -> str:
    r"""A name as IR spells it, `"a\22b"`, as dumps spell it."""
    if not name.startswith('"'):
        return name
    data = _ESCAPE.sub(lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), name[1:-1].encode())
    return data.decode(errors="replace")


def _complaint(message: str, rest: str) -> Complaint:
    function, instruction, block, slot, operand, details = "", "", None, None, None, []
    for line in rest.strip().splitlines():
        key, value = field.groups() if (field := _FIELD.match(line)) else ("", line)
        if key == "function":
            function = value.strip()
        elif key == "basic block" and (number := re.match(r"%bb\.(\d{1,9})", value)):
            block = int(number[1])
        elif key == "instruction":
            numbered = re.match(r"(\d{1,12})B\s+", value)
            slot, instruction = (int(numbered[1]), value[numbered.end() :]) if numbered else (None, value)
        elif number := re.fullmatch(r"operand (\d{1,9})", key):
            operand = int(number[1])
        else:
            details.append(" ".join(line.removeprefix("- ").split()))
    message += f" ({'; '.join(details)})" if details else ""
    return Complaint(message, function, block, slot, instruction.strip(), operand)


def pinned(complaints: tuple[Complaint, ...], function: Function) -> Iterator[Problem]:
    """Each complaint on the instruction that it quotes. One about a whole block stands at the block's start."""
    total, seen = Counter(complaints), Counter[Complaint]()
    for complaint in complaints:
        block = function.by_number.get(complaint.block) if complaint.block is not None else None
        positions = _quoted_positions(complaint, block) if block and complaint.instruction else []
        message, at = complaint.message, None
        if block and positions:
            # The verifier goes through a block in order, so equal complaints are shared out over equal lines.
            at = At(
                block.number, positions[seen[complaint] * min(len(positions), total[complaint]) // total[complaint]]
            )
            if len(positions) > total[complaint]:
                message += f"; {block.name} has {len(positions)} such lines, and LLVM does not say which it means"
        elif block:
            message = f"{message}: {complaint.instruction}" if complaint.instruction else f"{block.name}: {message}"
            at = At(block.number, 0) if block.instructions and not complaint.instruction else None
        seen[complaint] += 1
        yield Problem(message, at, complaint.operand if positions else None, from_llvm=True)


def _quoted_positions(complaint: Complaint, block: Block) -> list[int]:
    if complaint.slot is not None and complaint.slot in block.slots and not block.bundled:
        return [block.slots.index(complaint.slot)]
    quoted = parse_instruction(complaint.instruction)
    exact = [position for position, line in enumerate(block.instructions) if line is quoted]
    return exact or [position for position, line in enumerate(block.instructions) if _gist(line) == _gist(quoted)]


def _gist(instruction: Instruction) -> tuple[object, ...]:
    """A quoted instruction spells classes, types and metadata in its own way."""
    return instruction.opcode, *((operand.name, operand.flags) for operand in instruction.operands)
