"""One operand of a machine instruction, in the spelling of a .mir file or of a dump."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Final

FLAG_ORDER = (
    "implicit",
    "implicit-def",
    "def",
    "internal",
    "dead",
    "killed",
    "undef",
    "early-clobber",
    "renamable",
    "debug-use",
)


class OperandKind(Enum):
    REGISTER = auto()
    NO_REGISTER = auto()
    IMMEDIATE = auto()
    BLOCK = auto()
    STACK = auto()  # %stack.0, %fixed-stack.1
    JUMP_TABLE = auto()
    SUBREGISTER_INDEX = auto()
    SYMBOL = auto()  # globals, external symbols, constant-pool entries, block addresses
    MASK = auto()  # the registers that a call preserves
    METADATA = auto()
    OTHER = auto()
    UNREADABLE = auto()


@dataclass(slots=True, eq=False)
class Operand:
    text: Final[str]
    kind: Final[OperandKind]
    #: What the operand names, without decoration: `%3`, `$w0`, `%stack.1`, `sub_32`, `csr_64`, `15`.
    name: Final[str]
    #: The number of a block or jump table, or an integer's value.
    number: Final[int | None] = None
    is_def: Final[bool] = False
    flags: Final[frozenset[str]] = frozenset()
    subregister: Final[str | None] = None
    register_class: Final[str | None] = None
    type: Final[str | None] = None
    tied_to: Final[int | None] = None
    #: These follow from the kind and the name. Every analysis asks for them, so they are kept.
    is_register: Final[bool] = False
    is_virtual: Final[bool] = False
    is_physical: Final[bool] = False

    @property
    def is_implicit(self) -> bool:
        return "implicit" in self.flags or "implicit-def" in self.flags

    @property
    def holds_value(self) -> bool:
        """A register or a stack slot."""
        return self.is_register or self.kind is OperandKind.STACK

    @property
    def reads(self) -> bool:
        """Whether the register's earlier value matters. A def of one sub-register keeps the other lanes."""
        if not self.is_register or "undef" in self.flags or "debug-use" in self.flags:
            return False
        return not self.is_def or self.subregister is not None

    @property
    def value(self) -> str:
        """The register with its sub-register index, as in `%3.sub_32`."""
        return f"{self.name}.{self.subregister}" if self.subregister else self.name

    def respell(
        self,
        name: str | None = None,
        *,
        subregister: str | None = None,
        register_class: str | None = None,
        add: frozenset[str] | set[str] = frozenset(),
        drop: frozenset[str] | set[str] = frozenset(),
    ) -> str:
        """This register operand's text with some parts changed. An empty string removes a part."""
        flags = (self.flags | add) - drop
        subregister = self.subregister if subregister is None else subregister
        register_class = self.register_class if register_class is None else register_class
        return "".join(
            (
                flag_text(flags),
                name or self.name,
                f".{subregister}" if subregister else "",
                f":{register_class}" if register_class else "",
                f"(tied-def {self.tied_to})" if self.tied_to is not None else "",
                f"({self.type})" if self.type else "",
            )
        )


_REGISTER = re.compile(
    rf"""(?P<flags>(?:(?:{"|".join(FLAG_ORDER)})(?:\s++|(?=[%$])))*)
    (?P<name>[%$](?!\d{{10}})[\w$-]++|_)
    (?:\s*+\.\s*+(?P<subregister>(?!\d)\w++))?
    (?:\s*+:\s*+(?P<class>[\w.-]++))?
    (?:\s*+\(\s*+tied-def\s++(?P<tied>\d{{1,9}})\s*+\))?
    (?:\s*+\(\s*+(?P<type>[^()]++)\))?""",
    re.VERBOSE,
)
_TARGET_FLAGS = re.compile(r"^target-flags\s*+\([^)]*+\)\s*+")
_COMMENT = re.compile(r'("[^"]*")|/\*.*?(?:\*/|$)')
_NAME = r'(?:[-\w.$]++|"[^"]*+")'
_OFFSET = r"(?:\s*+[-+]\s*+\d++)?"
_FORMS = tuple(
    (kind, re.compile(pattern))
    for kind, pattern in (
        (OperandKind.IMMEDIATE, r"(?P<name>(?P<number>-?\d{1,100}))"),
        (OperandKind.BLOCK, rf"(?P<name>%bb\.(?P<number>\d{{1,9}}))(?:\.{_NAME}?)?"),
        (OperandKind.STACK, rf"(?P<name>%(?:fixed-)?stack\.\d{{1,9}})(?:\.{_NAME}?)?"),
        (OperandKind.JUMP_TABLE, r"(?P<name>%jump-table\.(?P<number>\d{1,9}))"),
        (OperandKind.SUBREGISTER_INDEX, r'%subreg\."?(?P<name>\w++)"?'),
        (OperandKind.SYMBOL, rf"(?P<name>[@&]{_NAME}|%const\.\d++|%ir(?:-block)?\.{_NAME}|<mcsymbol .*>){_OFFSET}"),
        (OperandKind.SYMBOL, rf"(?P<name>(?:blockaddress|target-index)\s*+\(.*\)){_OFFSET}"),
        (OperandKind.MASK, r"(?P<name>(?i:csr|cc)_\w++|noregs|CustomRegMask\s*+\(.*\)|<regmask.*>)"),
        (OperandKind.METADATA, r"(?P<name>(?:distinct )?!.+|<0x\w++>.*)"),
        (
            OperandKind.IMMEDIATE,
            r"(?P<name>(?:[isp]\d++|half|b?float|double|(?:[a-z\d]++_)?fp\d++)\s++[-+\w.]++|0x\w++)",
        ),
        (OperandKind.IMMEDIATE, r"(?P<name>-?\d++\.\d*+(?:[eE][-+]?\d++)?)"),
        # Predicates, intrinsics, target mnemonics, and a dump's inline assembly with its operand descriptors.
        (OperandKind.OTHER, r'(?P<name>[A-Za-z_.][-\w.]*+(?:\s*+\(.*\))?|&(?:"|[-\w.$]++ \[).*\]|\$\d++:\[.*\])'),
    )
)
_NOT_REGISTER = re.compile(r"%(?:(?:bb|subreg|ir|ir-block)\.|(?:stack|fixed-stack|jump-table|const)\.\d)")


@lru_cache(maxsize=1 << 16)
def parse_operand(text: str, is_result: bool = False) -> Operand:
    """Never fails: what fits no form is UNREADABLE. `is_result` is for operands to the left of `=`."""
    bare = without_comments(text) if "/*" in text else text
    if bare.startswith("target-flags"):
        bare = _TARGET_FLAGS.sub("", bare, count=1)
    if (match := _REGISTER.fullmatch(bare)) and not (match[3] and _NOT_REGISTER.match(bare, match.start(2))):
        words, name, subregister, register_class, tied, type_ = match.groups()
        if name.startswith("%0") and name[2:].isdecimal():
            name = f"%{name[1:].lstrip('0') or 0}"
        flags, real = _flag_set(words), name != "_" and name != "$noreg"
        return Operand(
            text,
            OperandKind.REGISTER if real else OperandKind.NO_REGISTER,
            name,
            None,
            is_result or "implicit-def" in flags or "def" in flags,
            flags,
            subregister,
            register_class,
            type_,
            int(tied) if tied else None,
            real,
            name[0] == "%",
            real and name[0] == "$",
        )
    if not is_result:
        for kind, form in _FORMS:
            if match := form.fullmatch(bare):
                number = match.groupdict().get("number")
                return Operand(text, kind, match["name"], int(number) if number else None)
    return Operand(text, OperandKind.UNREADABLE, bare)


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or " ", text).strip()


@lru_cache(maxsize=1024)
def flag_text(flags: frozenset[str]) -> str:
    return "".join(f"{flag} " for flag in FLAG_ORDER if flag in flags)


@lru_cache(maxsize=1024)
def _flag_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
