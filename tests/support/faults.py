"""Plant one fault in the text of a real log. Nothing here uses mirviz: each fault is one that the text alone proves."""

import re
from collections import Counter
from dataclasses import dataclass

_DUMP = re.compile(
    r"\*\*\* IR Dump (Before|After) [^\n]*\(([\w.-]+)\)(?: on \S+)? \*\*\*:?\n"
    r"(# Machine code for function (.*?)\n# End)",
    re.DOTALL,
)
_SLOT = re.compile(r"^(?:\d+B)?\s*")
_FAMILIES = [
    "rax rbx rcx rdx rsi rdi " + " ".join(f"r{n}" for n in range(8, 16)),
    "eax ebx ecx edx esi edi " + " ".join(f"r{n}d" for n in range(8, 16)),
    *(" ".join(f"{bank}{n}" for n in (*range(16), *range(19, 29))) for bank in "wx"),
]
_PEERS = {f"${name}": [f"${peer}" for peer in family.split()] for family in _FAMILIES for name in family.split()}


@dataclass(frozen=True)
class Planted:
    log: str
    name: str
    #: The places that may be blamed.
    places: frozenset[str]
    what: str


@dataclass
class Line:
    number: int
    block: str
    at: str
    code: str


def _code(lines):
    block, position = None, 0
    for number, line in enumerate(lines):
        code = _SLOT.sub("", line)
        if label := re.match(r"(bb\.\d+).*:$", code):
            block, position = label[1], 0
        elif block and code and not code.startswith((";", "successors:", "liveins:", "}", "# End")):
            yield Line(number, block, f"{block}:{position}", code.partition(" :: ")[0])
            position += 1


def _reads(line, register):
    return not line.code.startswith(("DBG", "CFI_")) and re.search(
        rf"(?<!undef )(?<!undef renamable )(?<!def )(?<!def dead ){re.escape(register)}\b", line.code.split(" = ")[-1]
    )


def drop_def(lines, code, random):
    """The only def of a virtual register goes; any of its uses may be blamed."""
    defs = Counter(
        name for line in code if " = " in line.code for name in re.findall(r"%\d+", line.code.split(" = ")[0])
    )
    single = [line for line in code if (name := re.match(r"(%\d+):\w+ = ", line.code)) and defs[name[1]] == 1]
    if not single:
        return None
    line = random.choice(single)
    lines[line.number] = ""
    return {other.at for other in _code(lines) if _reads(other, line.code.partition(":")[0])}


def drop_physical_def(lines, code, random):
    """A def goes whose register was killed earlier in its block and is read by the next instruction."""
    index = random.randrange(len(code) - 1)
    line, following = code[index], code[index + 1]
    name = re.match(r"renamable (\$\w+) = (.*)", line.code)
    if not name or name[1] not in _PEERS or following.block != line.block or not _reads(following, name[1]):
        return None
    own = (each for each in reversed(code[: index + 1]) if each.block == line.block)
    mentions = ((each, [m for m in re.findall(r"\$\w+", each.code) if _family(m) == _family(name[1])]) for each in own)
    last = [(each, found) for each, found in mentions if found][:2]
    if [len(found) for _, found in last] != [1, 1] or not re.search(rf"killed renamable \{name[1]}\b", last[1][0].code):
        return None
    lines[line.number] = ""
    return {line.at}


def drop_phi_arm(lines, code, random):
    phis = [line for line in code if " = PHI " in line.code]
    if not phis:
        return None
    line = random.choice(phis)
    arms = list(re.finditer(r"(?:undef |killed )?%\d+[.\w]*:\w+, %bb\.\d+", lines[line.number]))
    if len(arms) < 2:
        return None
    index, text = random.randrange(len(arms)), lines[line.number]
    start, end = (arms[index - 1].end(), arms[index].end()) if index else (arms[0].start(), arms[1].start())
    lines[line.number] = text[:start] + text[end:]
    return {line.at}


def drop_live_in(lines, code, random):
    """One that the block's own code reads before it writes anything like it."""
    lists = [number for number, line in enumerate(lines) if line.lstrip().startswith("liveins:")]
    if not lists:
        return None
    number = random.choice(lists)
    names = re.findall(r"\$[\w:]+", lines[number])
    name = random.choice(names)
    following = [line for line in code if line.number > number]
    if name not in _PEERS or not following or following[0].number > number + 2:
        return None
    if sum(_family(other) == _family(name) for other in names) > 1:
        return None
    for line in following:
        if line.block != following[0].block:
            break
        if _reads(line, name):
            rest = ", ".join(other for other in names if other != name)
            lines[number] = f"{lines[number].partition('liveins:')[0]}liveins: {rest}" if rest else ""
            return {line.at}
        if "regmask" in line.code or _family(name) in map(_family, re.findall(r"\$\w+", line.code)):
            break
    return None


def _family(register):
    return re.sub(r"^\$(?:[wx](\d+)|r(\d+)[dwb]?|[re]?([a-d])[xlh]|[re]?([sd]i)l?)$", r"\1\2\3\4", register)


def _operands(line, results):
    """The allocated registers to the left or to the right of the `=`."""
    text = line.partition(" :: ")[0]
    found = re.finditer(r"(?<!undef )(?<!dead )renamable (\$\w+)", text)
    return [match for match in found if match[1] in _PEERS and (match.start() < text.find(" = ")) == results]


def _wrong_register(lines, code, random, results):
    line = random.choice(code)
    text = lines[line.number]
    if " KILL " in text or "IMPLICIT_DEF" in text or not (operands := _operands(text, results)):
        return None
    operand = random.choice(operands)
    other = random.choice([peer for peer in _PEERS[operand[1]] if peer != operand[1]])
    lines[line.number] = text[: operand.start(1)] + other + text[operand.end(1) :]
    return {line.at}


def wrong_use(lines, code, random):
    return _wrong_register(lines, code, random, results=False)


def wrong_def(lines, code, random):
    return _wrong_register(lines, code, random, results=True)


def wrong_register_of_any_target(lines, code, random):
    """A use takes another register of its dump that is spelled alike but for its numbers."""

    flag = "renamable " * any("renamable" in line for line in lines)  # some targets never set it

    def allocated(text):
        explicit = re.sub(r"(?:implicit|undef|<regmask)[^,\n]*", lambda match: " " * len(match[0]), text)
        return re.finditer(rf"{flag}(\$\w+)", explicit)

    line = random.choice(code)
    text = lines[line.number]
    uses = [use for use in allocated(text.partition(" :: ")[0]) if use.start() > text.find(" = ")]
    if not uses or re.search(r"\b(KILL|IMPLICIT_DEF|BUNDLE)\b", text):
        return None
    use = random.choice(uses)
    named = {match[1] for match in allocated("\n".join(each.code for each in code))} - {use[1]}
    if not (alike := sorted(name for name in named if re.sub(r"\d+", "", name) == re.sub(r"\d+", "", use[1]))):
        return None
    lines[line.number] = text[: use.start(1)] + random.choice(alike) + text[use.end(1) :]
    return {line.at}


def swap_operands(lines, code, random):
    line = random.choice(code)
    text = lines[line.number]
    operands = _operands(text, results=False)
    if len(operands) < 2 or operands[0][1] == operands[1][1] or operands[0][1] not in _PEERS[operands[1][1]]:
        return None
    a, b = operands[:2]
    lines[line.number] = text[: a.start(1)] + b[1] + text[a.end(1) : b.start(1)] + a[1] + text[b.end(1) :]
    return {line.at}


def wrong_reload(lines, code, random):
    """A reload takes another slot; it or what reads the value may be blamed, but only the reload is asked for."""
    reloads = [line for line in code if re.match(r"%\d+:\w+ = (?:MOV(?:32|64)rm|LDR[WX]ui) %stack\.\d+, ", line.code)]
    slots = {re.search(r"%stack\.\d+", line.code)[0] for line in reloads if "from %stack" in lines[line.number]}
    reloads = [line for line in reloads if "from %stack" in lines[line.number]]
    if len(slots) < 2:
        return None
    line = random.choice(reloads)
    own = re.search(r"%stack\.\d+", line.code)[0]
    lines[line.number] = re.sub(rf"{own}\b", random.choice(sorted(slots - {own})), lines[line.number])
    return {line.at}


#: Each kind of fault, with the pass whose dump it belongs in; None for any.
KINDS = {
    drop_def: None,
    drop_physical_def: None,
    drop_phi_arm: None,
    drop_live_in: None,
    wrong_use: "virtregrewriter",
    wrong_def: "virtregrewriter",
    swap_operands: "virtregrewriter",
    wrong_reload: "greedy",
}


def plant(log, kind, random, onwards=False, tries=200):
    """In one dump of a log of one function, or also in later ones that have the same line. None if no place fits."""
    dumps = [match for match in _DUMP.finditer(log) if match[1] == "After"]
    wanted = KINDS.get(kind, "virtregrewriter")
    fitting = [dump for dump in dumps if wanted in (None, dump[2])][-1 if wanted else 0 :]
    for _ in range(tries if fitting else 0):
        dump = random.choice(fitting)
        before = dump[3].split("\n")
        lines = list(before)
        if places := kind(lines, list(_code(lines)), random):
            old, new = next(pair for pair in zip(before, lines, strict=True) if pair[0] != pair[1])
            rest = log[dump.end(3) :]
            if onwards:
                rest = rest.replace(f"{_SLOT.sub('', old)}\n", f"{_SLOT.sub('', new)}\n")
            text = log[: dump.start(3)] + "\n".join(
                line for was, line in zip(before, lines, strict=True) if line or not was
            )
            return Planted(text + rest, dump[2], frozenset(places), f"{old.strip()[:150]}  =>  {new.strip()[:150]}")
    return None
