"""Read what LLVM prints when it gives up: the verifier's complaints, a fatal error, an assertion, a crash trace."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mirviz.analysis.debug_info import DebugInfo
from mirviz.llvm.run.flags import named_passes
from mirviz.mir import At, Block, Function, Instruction, Problem, parse_instruction
from mirviz.mir.quoting import unquoted

_MARKS = ("*** Bad machine code", "LLVM ERROR", "Stack dump:", "Assertion", "UNREACHABLE", "error in backend")
_COMPLAINT = re.compile(r"\*\*\* Bad machine code: (.{0,500}?) \*\*\*((?:\n(?!\*\*\*|LLVM ERROR|fatal error).+)*)")
_FIELD = re.compile(r"- ([a-z][\w. ]*?):\s*(.*)")
_PLACES = ("function", "basic block", "instruction", "operand")
_SLOT = re.compile(r"^(\d{1,12})[Berd]\b\s*")
_RUNNING = re.compile(r"""Running pass ['"]([^'"\n]+(?:'[\w-]+'[^'"\n]*)?)['"] on function ['"]@?(.*)['"]""")
_RUNNING_ON_MODULE = re.compile(r"""Running pass ['"](?!Function Pass Manager)([^'"\n]+)['"] on module""")
_FATAL = re.compile(
    r"LLVM ERROR: .*|error in backend: .*|Assertion(?: `| failed: ).*|^(?:.+\n)?UNREACHABLE executed.*", re.MULTILINE
)
_VERIFIER_BANNER = re.compile(r"^# ((?:After|Before) .*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class VerifierMessage:
    """One message of the machine verifier."""

    message: str
    function: str
    block: int | None
    slot: int | None
    instruction: str
    operand: int | None
    register: str


@dataclass(frozen=True, slots=True)
class Failure:
    #: LLVM's own words, if it had any.
    message: str
    function: str | None = None
    #: The long name of the pass that was running, if there is a crash trace.
    running: str = ""
    complaints: tuple[VerifierMessage, ...] = ()
    #: The verifier's banner, such as `After Machine code sinking`.
    verified: str = ""
    #: The passes, one of which was running. The new pass manager's crash trace says no more.
    pipeline: tuple[str, ...] = ()


def read_failure(text: str) -> Failure | None:
    if not any(mark in text for mark in _MARKS):
        return None
    complaints = tuple(_complaint(*match.groups()) for match in _COMPLAINT.finditer(text))
    fatal, running = _FATAL.search(text), _RUNNING.findall(text)
    if not (complaints or fatal or "Stack dump:" in text):
        return None
    title, function = running[-1] if running else ("".join(_RUNNING_ON_MODULE.findall(text)[-1:]), "")
    pipeline: tuple[str, ...] = ()
    if re.match(r"[\w-]+\(.*\)$|[\w-]+<.*,", title):
        title, pipeline = "", tuple(named_passes([f"-passes={title}"]))
    name = complaints[0].function if complaints else unquoted(function)
    return Failure(
        " ".join(fatal[0].split()) if fatal else "", name or None, title, complaints, verifier_banner(text), pipeline
    )


def verifier_banner(text: str) -> str:
    return "".join(_VERIFIER_BANNER.findall(text)[-1:]).strip()


def _complaint(message: str, rest: str) -> VerifierMessage:
    lines = [(field.groups() if (field := _FIELD.match(line)) else ("", line)) for line in rest.strip().splitlines()]
    fields = {re.sub(r" \d+$", "", key): value.strip() for key, value in reversed(lines)}
    operand = next((int(found[1]) for key, _ in lines if (found := re.fullmatch(r"operand (\d{1,9})", key))), None)
    block = re.match(r"%bb\.(\d{1,9})", fields.get("basic block", ""))
    # A complaint about a live range gives only a slot index, and one about convergence quotes without a key.
    quoted = fields.get("instruction") or fields.get("", "")
    slot = _SLOT.match(quoted) or _SLOT.match(fields.get("at", ""))
    details = [f"{key}: {' '.join(value.split())}" for key, value in lines if key and not key.startswith(_PLACES)]
    details += [value for key, value in lines if not key and value.strip() != quoted]
    return VerifierMessage(
        f"{message} ({'; '.join(details)})" if details else message,
        fields.get("function", ""),
        int(block[1]) if block else None,
        int(slot[1]) if slot else None,
        _SLOT.sub("", quoted, count=1),
        operand,
        fields.get("v. register", ""),
    )


def located_problems(complaints: tuple[VerifierMessage, ...], function: Function) -> Iterator[Problem]:
    """Each complaint on the instruction that it is about. One about a whole block stands at the block's start."""
    total, seen = Counter(complaints), Counter[VerifierMessage]()
    for complaint in complaints:
        named = function.by_number.get(complaint.block) if complaint.block is not None else None
        places = _places(complaint, [named] if named else function.blocks)
        message, at = complaint.message, None
        if places:
            # The verifier goes through the code in order, so equal complaints are shared out over equal lines.
            at = places[seen[complaint] * min(len(places), total[complaint]) // total[complaint]]
            if len(places) > total[complaint]:
                message += f"; {len(places)} lines fit, and LLVM does not say which it means"
        elif named:
            message, at = f"{named.name}: {message}", At(named.number, 0) if named.instructions else None
        if complaint.instruction and not places:
            message += f": {complaint.instruction}"
        seen[complaint] += 1
        yield Problem(message, at, complaint.operand if places else None, from_llvm=True)


def placed_error(message: str, line: int | None, function: Function) -> Problem:
    """Put an error on its inline assembly, if it is about that. `line` is the line of source that LLVM names."""
    if not re.search(r"inline as|invalid (?:instruction|operand)|unrecognized instruction|constraint", message):
        return Problem(message, from_llvm=True)
    if "more registers than available" in message:
        message = f"out of registers: {message}"
    sites = [site for site in function.sites() if site.instruction.opcode.startswith("INLINEASM")]
    # LLVM names the line of the text, and an instruction has that of the statement's first word.
    starts = {site.at: place.line for site in sites if (place := DebugInfo().location(site.instruction))}
    if line and (start := max((each for each in starts.values() if each <= line), default=None)):
        sites = [site for site in sites if starts.get(site.at) == start]
    # An allocator that gives up on a register marks its uses as undefined.
    sites = [site for site in sites if any("undef" in use.flags for use in site.instruction.uses)] or sites
    if len(sites) > 1:
        message += f"; {len(sites)} lines fit, and LLVM does not say which it means"
    widest = max(sites, key=lambda site: len(site.instruction.operands), default=None)
    return Problem(message, widest.at if widest else None, from_llvm=True)


def _places(complaint: VerifierMessage, blocks: Sequence[Block]) -> list[At]:
    sites = (site for block in blocks for site in block.sites())
    numbered = [
        At(b.number, b.slots.index(complaint.slot)) for b in blocks if complaint.slot and complaint.slot in b.slots
    ]
    if numbered and not (complaint.instruction and any(block.bundled for block in blocks)):
        return numbered
    if complaint.instruction:
        quoted = parse_instruction(complaint.instruction)
        alike = [site for site in sites if site.instruction.opcode == quoted.opcode]
        exact = [site.at for site in alike if site.instruction is quoted]
        return exact or [site.at for site in alike if _gist(site.instruction) == _gist(quoted)]
    if complaint.register and complaint.block is None:
        return [site.at for site in sites if any(op.name == complaint.register for op in site.instruction.defs)][:1]
    return []


def _gist(instruction: Instruction) -> tuple[object, ...]:
    """A quoted instruction spells classes, types and metadata in its own way."""
    return instruction.opcode, *((operand.name, operand.flags) for operand in instruction.operands)
