"""Read code as people quote it in reviews: a few instructions with no label, remarks beside them, `...` for the rest.

$w0 = ADDWri $w8, 3, 0   <-- here    =>    the instruction, and the remark "here"
"""

import re

from mirviz.mir.instruction import blank_quotes, parse_instruction
from mirviz.mir.operand import FLAG_ORDER

#: The header key of a function that is known to be incomplete. llc refuses it, as it should.
FRAGMENT = "isFragment"
FRAGMENT_NOTE = "This is part of a function: liveness, defs and uses cover only the lines that are shown."
OMITTED = "Code is left out here."

_SIGNS = ("//", "<-", "<=", "<<", "←", "⬅", "...", "…", "^", " # ", "snip")
# `%a <- %b`, `%a <= %b` and `# 3` could be code, and `<<<<<<<` is a merge conflict.
_REMARK = re.compile(
    r"//+|<--+|(?<!\S)(?:<-(?!\s*+[%$\d])|<==+|<{3,6}(?!<)|[←⬅]\ufe0f?(?!\s*+[%$\d])|#(?=\s++[^\s\d%$]))"
    r"|^\s*+~*+\^[~^]*+"
)
_ELISION = re.compile(r"(?i)[\[(<]?\s*+(?:\.{3,}|…|\. \. \.|snip(?:ped)?(?=\s*+[])>]))\s*+[])>]?(.*)")
_MARGIN = re.compile(r"[ \t]*+(?:>[ \t]*+)*+(?:([-+])[ \t]*+)?(?:\d++B[ \t]++)?`?(.*)")
_STRUCTURE = re.compile(r"bb\.\d.*:|(?:successors|liveins)\s*+:|\}|[;#]|<{7}|={7}")
_NOT_A_REMARK = re.compile(r"[A-Z][\w-]*+:|predecessors:|%bb\.|[^\s:]++:\d|\[")
_RESULTS = re.compile(r"(?:[a-z-]++ ++)*+[%$][^\s=]*+(?:(?<=,)[^=]*+| *+)=")
_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z']*+(?=[,.:?!]?(?!\S))")


def split_remark(line: str, may_elide: bool = True) -> tuple[str, str, bool]:
    """Return a line's code, the remark beside it, and whether it stands for code that is left out."""
    if may_elide and (elision := _ELISION.fullmatch(line.strip())):
        words = split_remark(elision[1].strip(" \t.…"), False)
        return "", " ".join(filter(None, (OMITTED, words[0].strip(), words[1]))), True
    found = _REMARK.search(blank_quotes(line).partition(";")[0])
    if line.lstrip().startswith("#"):
        return line, "", False
    code, remark = (line[: found.start()], line[found.end() :].strip(" \t^~")) if found else (line, "")
    if code.rstrip().endswith((" ...", " …")) and ";" not in code:
        return code.rstrip(" \t.…"), f"Operands are left out here. {remark}".strip(), True
    if not found:
        return line, "", False
    if may_elide and _ELISION.fullmatch(remark) and not code.strip():
        return split_remark(remark)
    return code, remark or ("" if "/" in found[0] or "#" in found[0] else "here"), False


def remark_in_comment(line: str) -> str:
    """Return the words of a `;` comment, unless LLVM printed them or they are for FileCheck."""
    code, semicolon, _ = blank_quotes(line).partition(";")
    comment = line[len(code) + 1 :].strip() if semicolon else ""
    if _NOT_A_REMARK.match(comment):
        return ""
    before, remark, _ = split_remark(comment)
    return comment if before else remark


def may_have_remarks(body: str) -> bool:
    return any(sign in body for sign in _SIGNS)


def is_instruction(line: str) -> bool:
    """Whether a line is surely MIR: it reads without a fault, names a register or block, and is not LLVM IR."""
    code = split_remark(line)[0].strip().removesuffix("{").rstrip()
    instruction = parse_instruction(code)
    has_operand = bool(instruction.defs or instruction.uses) or "%bb." in code
    return not instruction.fault and has_operand and instruction.opcode[1:] != instruction.opcode[1:].lower()


def quoted_code(text: str) -> str | None:
    """Return the code in a text that does not begin with a block's label, line for line; None if it has none.

    Quote marks, slot indexes and the old side of a diff go. Prose before and after the code goes too, and prose within
    it becomes a remark.
    """
    margins = [match for line in text.split("\n") if (match := _MARGIN.fullmatch(line))]
    lines = ["" if match[1] == "-" else " " * match.start(2) + match[2].rstrip(" \t`") for match in margins]
    rows = [row for row, line in enumerate(lines) if is_instruction(line)]
    if not rows:
        return None
    # Outwards from the instructions, all up to the nearest prose is code, so that a mistyped line is reported.
    before = [row for row in range(rows[0]) if _is_prose(lines[row])]
    after = [row for row in range(rows[-1], len(lines)) if _is_prose(lines[row])]
    kept = range(max(before, default=-1) + 1, min(after, default=len(lines)))
    return "\n".join(
        "" if row not in kept else f"// {line}" if _is_prose(line) else line for row, line in enumerate(lines)
    )


def _is_prose(line: str) -> bool:
    code = split_remark(line)[0].strip()
    if not code or _STRUCTURE.match(code) or is_instruction(line):
        return False
    instruction = parse_instruction(code)
    if _RESULTS.match(code) or (not instruction.fault and (instruction.defs or instruction.uses)):
        return False
    words = [word for word in _WORD.findall(code) if word not in FLAG_ORDER]
    return len(words) > 1 or code.endswith(":") or not re.search(r"[%$]|^(?:[a-z-]++ )*[a-z]{0,2}[A-Z][A-Z\d_]", code)
