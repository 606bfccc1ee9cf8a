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


def bare_name(name: str) -> str:
    """Return the name of a value, register or slot without its sigil."""
    return f"slot{name.removeprefix('%stack.')}" if name.startswith("%stack.") else name[1:]


def spelled_operand(name: str) -> str:
    """Spell a value, register or slot in a statement. A variable that would read as something else gains a `_`."""
    bare = bare_name(name)
    if name.startswith("%stack."):
        return f"M[{bare}]"
    is_misread = bare[:1].isdigit() or bare.lower() in KEYWORDS or REGISTER.fullmatch(bare) or SLOT.fullmatch(bare)
    return f"_{bare}" if name[0] == "%" and is_misread else bare
