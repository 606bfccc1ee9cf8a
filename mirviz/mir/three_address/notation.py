"""The operators and names of three-address code, with the opcodes and operands that they stand for."""

import re

BINARY = {
    "+": "ADD",
    "-": "SUB",
    "*": "MUL",
    "/": "DIV",
    "%": "REM",
    "&": "AND",
    "|": "OR",
    "^": "XOR",
    "<<": "SHL",
    ">>": "SAR",
}
#: As an opcode each computes 0 or 1, and after a B it branches.
COMPARISONS = {"==": "EQ", "!=": "NE", "<": "LT", "<=": "LE", ">": "GT", ">=": "GE"}
UNARY = {"-": "NEG", "~": "NOT"}
KEYWORDS = frozenset({"if", "iffalse", "ifnot", "goto", "else", "return", "call", "phi", "undefined"})
REGISTER = re.compile(r"(?:r|scratch)[0-9]{1,4}")
#: A stack slot is written `M[slot0]`.
SLOT = re.compile(r"slot([0-9]{1,6})")


def shown_name(name: str) -> str:
    """Return a register's name without its sigil. A variable that would then read as something else gains a `_`."""
    if name.startswith("%stack."):
        return f"slot{name.removeprefix('%stack.')}"
    bare = name[1:]
    is_misread = bare[:1].isdigit() or bare.lower() in KEYWORDS or REGISTER.fullmatch(bare) or SLOT.fullmatch(bare)
    return f"_{bare}" if name[0] == "%" and is_misread else bare
