"""IR types, with typed or opaque pointers, and the splitting of operand lists."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

NAME = r'(?:"[^"]*"|[-\w$.]+)'

#: What lies deeper in a type is of the kind OTHER.
_MOST_NESTING = 100
_FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128, "ppc_fp128": 128}
_SIMPLE = re.compile(
    rf"(?:i\d+|ptr|void|label|metadata|token|x86_mmx|x86_amx|target|{'|'.join(_FLOAT_BITS)})\b|%{NAME}"
)
_SEQUENCE = re.compile(r"[<\[]\s*(vscale x )?(\d{1,20}) x ")
_SUFFIX = re.compile(r"\s*(?:addrspace\(\d+\)\s*\*?|\*)")
_BRACKET = re.compile(r'"[^"]*"|[][(){}<>,]')


class TypeKind(Enum):
    VOID = auto()
    INTEGER = auto()
    FLOAT = auto()
    POINTER = auto()
    VECTOR = auto()
    ARRAY = auto()
    STRUCT = auto()
    #: Scalable vectors, tokens, pointers into other address spaces and the like.
    OTHER = auto()


@dataclass(frozen=True, slots=True)
class IrType:
    kind: TypeKind
    text: str
    #: The width of a scalar.
    bits: int = 0
    #: The fields of a struct, or the one element type of a vector or array.
    members: tuple["IrType", ...] = ()
    #: The length of a vector or array.
    count: int = 0

    @property
    def parts(self) -> tuple["IrType", ...]:
        """Return the type of each field or element."""
        return self.members if self.kind is TypeKind.STRUCT else self.members * self.count

    @property
    def scalar(self) -> "IrType":
        """Return a vector's element type, or else the type itself."""
        return self.members[0] if self.kind is TypeKind.VECTOR else self

    def with_scalar(self, scalar: str) -> str:
        """Return the text of a type of the same shape with another element type."""
        return f"<{self.count} x {scalar}>" if self.kind is TypeKind.VECTOR else scalar

    def scalars(self) -> Iterator["IrType"]:
        """Yield the scalars that a value of this type is made of, in order."""
        if self.kind in (TypeKind.VECTOR, TypeKind.ARRAY, TypeKind.STRUCT):
            for part in self.parts:
                yield from part.scalars()
        elif self.kind is not TypeKind.VOID:
            yield self


def closing(text: str, start: int) -> int:
    """Return the position after the bracket that closes the one at `start`."""
    depth = 0
    for found in _BRACKET.finditer(text, start):
        depth += (found[0] in "[({<") - (found[0] in "])}>")
        if not depth:
            return found.end()
    return len(text)


def split_operands(text: str) -> list[str]:
    """Split at the commas that are outside all brackets and strings."""
    pieces, depth, start = [], 0, 0
    for found in _BRACKET.finditer(text):
        if found[0] == "," and not depth:
            pieces.append(text[start : found.start()].strip())
            start = found.end()
        depth += (found[0] in "[({<") - (found[0] in "])}>")
    return [*pieces, text[start:].strip()] if text.strip() else []


class TypeReader:
    """Reads types, given the text of a module's named ones."""

    def __init__(self, named: Mapping[str, str]) -> None:
        self._named = dict(named)
        self._known: dict[str, IrType] = {}
        self._depth = 0

    def split(self, text: str) -> tuple[IrType, str]:
        """Return the type that the text starts with, and the rest of the text."""
        end = _end_of_type(text)
        own = text[:end]
        if own not in self._known:
            self._known[own] = IrType(TypeKind.OTHER, own)  # a type that contains itself ends here
            if self._depth < _MOST_NESTING:
                self._depth += 1
                self._known[own] = self._read(own)
                self._depth -= 1
        return self._known[own], text[end:].strip()

    def find(self, text: str) -> tuple[str, IrType, str]:
        """Skip keywords and attributes up to the first type. Return them, the type and the rest."""
        position = 0
        while position < len(text) and text[position] not in "<[{" and not _SIMPLE.match(text, position):
            word = re.compile(r'"[^"]*"|[^\s(]*').match(text, position)
            position = word.end() if word else len(text)
            position = closing(text, position) if text.startswith("(", position) else position
            position += 1
        return (text[:position].strip(), *self.split(text[position:]))

    def _read(self, text: str) -> IrType:
        if re.search(r"addrspace\([1-9]\d*\)\s*\*?$", text):
            return IrType(TypeKind.OTHER, text)
        if text.endswith("*") or text.startswith("ptr"):
            return IrType(TypeKind.POINTER, text, 64)
        if text in _FLOAT_BITS:
            return IrType(TypeKind.FLOAT, text, _FLOAT_BITS[text])
        if re.fullmatch(r"i\d{1,9}", text):
            return IrType(TypeKind.INTEGER, text, int(text[1:]))
        if text in self._named:
            named = self.split(self._named[text])[0]
            return IrType(named.kind, text, named.bits, named.members, named.count)
        if (sequence := _SEQUENCE.match(text)) and not sequence[1]:
            kind = TypeKind.VECTOR if text[0] == "<" else TypeKind.ARRAY
            return IrType(kind, text, 0, (self.split(text[sequence.end() :])[0],), int(sequence[2]))
        if text.startswith(("{", "<{")):
            fields = split_operands(text[text.index("{") + 1 : text.rfind("}")])
            return IrType(TypeKind.STRUCT, text, 0, tuple(self.split(field)[0] for field in fields))
        return IrType(TypeKind.VOID if text == "void" else TypeKind.OTHER, text)


def _end_of_type(text: str) -> int:
    if simple := _SIMPLE.match(text):
        end = closing(text, simple.end()) if simple[0] == "target" else simple.end()
    else:
        end = closing(text, 0) if text.startswith(("<", "[", "{")) else 0
    while end:
        if suffix := _SUFFIX.match(text, end):
            end = suffix.end()
        elif text.startswith(" (", end) and text.startswith("*", after := closing(text, end + 1)):
            end = after  # a typed pointer to a function
        else:
            break
    return end
