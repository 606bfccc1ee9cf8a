"""The functions and global variables of an IR module. Bodies stay text."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from mirviz.ir.types import NAME, IrType, TypeReader, closing, split_operands

_HEADER = re.compile(rf"^[ \t]*(define|declare)\b([^@\n]*)@({NAME})\s*(?=\()", re.MULTILINE)
_BODY_START = re.compile(r"\{[ \t]*(?:;.*)?$|\{(?=.*\}[ \t]*$)", re.MULTILINE)
_BODY_END = re.compile(r"^[ \t]*\}|^[^;\n]*\b(?:ret|unreachable|br)\b[^;\n{]*\}[ \t]*$", re.MULTILINE)
GLOBAL = re.compile(
    rf"^[ \t]*@({NAME})\s*=\s*((?:[\w()]+\s+)*?)(global|constant|alias|ifunc)\s(.*)",
    re.MULTILINE,
)
_CONVENTION = re.compile(r"\b(?:\w+cc|cc ?\d+|aarch64_\w+_pcs|preserve_\w+)\b")
_PASSING = re.compile(r"\b(?:zeroext|signext|inreg|nest|swift\w+|byval|sret|inalloca|preallocated|alignstack)\b")
_CALL = re.compile(r"^[^;\n\"]*?\b(?:call|invoke) (.*)", re.MULTILINE)
_REFERENCE = re.compile(rf"@({NAME})")


def unquote(name: str) -> str:
    """Return a name as the object file has it."""
    if not name.startswith('"'):
        return name
    raw = re.sub(rb"\\([\da-fA-F]{2})", lambda found: bytes.fromhex(found[1].decode()), name[1:-1].encode())
    return raw.decode(errors="replace").removeprefix("\x01")


@dataclass(frozen=True, slots=True)
class Parameter:
    """A parameter, an argument of a call, or a result."""

    type: IrType
    #: Its attributes, followed by its name or value if it has one.
    text: str = ""

    @property
    def passing(self) -> str:
        """Return the attributes that decide how the value is passed."""
        words = []
        for found in _PASSING.finditer(self.text.rpartition(" %")[0] or self.text):
            end = closing(self.text, found.end()) if self.text.startswith("(", found.end()) else found.end()
            if self.text[found.start() - 1 : found.start()] not in ("%", ".", "@"):
                words.append(self.text[found.start() : end])
        if any(word.startswith("byval") for word in words):
            words += re.findall(r"\balign \d+", self.text)
        return " ".join(words)


@dataclass(frozen=True, slots=True)
class Signature:
    result: Parameter
    parameters: tuple[Parameter, ...]
    variadic: bool = False
    convention: str = "ccc"


@dataclass(frozen=True, slots=True)
class CallSite:
    #: As written: `@name`, `%value`, or `asm` for inline assembly.
    callee: str
    #: Its parameters are the arguments of this call.
    signature: Signature
    #: What follows the arguments.
    attributes: str


@dataclass(frozen=True)
class IrFunction:
    name: str
    #: The name as the IR spells it, without the `@`.
    spelling: str
    signature: Signature
    #: The function's attributes, with their groups written out.
    attributes: str
    #: The text up to the opening brace, and the text between the braces. A declaration has no body.
    header: str
    body: str | None
    span: tuple[int, int]

    @property
    def is_compiled(self) -> bool:
        return self.body is not None and "available_externally " not in self.header

    @cached_property
    def constants(self) -> tuple[int, ...]:
        """Return the integer literals of the body, those that are compared with first."""
        body = re.sub(r"\balign \d+|\d+ x |;.*", "", self.body or "")
        others = map(int, re.findall(r" (-?\d{1,40})(?=[,\s)>\]])", body))
        return tuple(dict.fromkeys((*self.compared_constants, *others)))

    @cached_property
    def compared_constants(self) -> tuple[int, ...]:
        """Return the integers of the body's comparisons and switch cases."""
        found = re.findall(r"icmp .*?, (-?\d{1,40})\b|i\d+ (-?\d{1,40}), label", self.body or "")
        return tuple(dict.fromkeys(int(compared or case) for compared, case in found))


@dataclass(frozen=True, slots=True)
class IrGlobal:
    name: str
    is_constant: bool
    is_defined: bool
    is_thread_local: bool
    alignment: int
    #: The type, the initializer and what follows them.
    text: str


class IrModule:
    """An IR module that llc accepts. Text that is not understood is passed over."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.types = TypeReader(dict(re.findall(rf"^[ \t]*(%{NAME})\s*=\s*type\s+(.*)", text, re.MULTILINE)))
        self._groups = dict(re.findall(r"^[ \t]*attributes (#\d+) = \{(.*)\}", text, re.MULTILINE))
        self.functions = {function.name: function for function in self._read_functions()}
        self.globals: dict[str, IrGlobal] = {}
        #: The text of what each alias stands for.
        self.aliases: dict[str, str] = {}
        for name, words, kind, rest in GLOBAL.findall(text):
            if kind in ("alias", "ifunc"):
                self.aliases[unquote(name)] = rest
            elif not name.startswith("llvm."):
                defined = not re.search(r"\b(?:external|extern_weak|available_externally)\b", words)
                alignment = int((re.findall(r", align (\d{1,20})", rest) or [1])[-1])
                self.globals[unquote(name)] = IrGlobal(
                    unquote(name), kind == "constant", defined, "thread_local" in words, alignment, rest
                )
        self._calls: dict[str, tuple[CallSite, ...]] = {}
        self._references: dict[str, frozenset[str]] = {}

    @cached_property
    def triple(self) -> str:
        return "".join(re.findall(r'^[ \t]*target triple = "(.*)"', self.text, re.MULTILINE)[:1])

    @cached_property
    def _has_opaque_pointers(self) -> bool:
        return re.search(r"^[^;\"\n]*[ (]ptr[ ,)]", self.text, re.MULTILINE) is not None

    def pointer_to(self, pointee: str) -> str:
        """Spell a pointer type in the way that the module does."""
        return "ptr" if self._has_opaque_pointers else f"{pointee}*"

    def expand_groups(self, attributes: str) -> str:
        return re.sub(r"#\d+", lambda found: self._groups.get(found[0], ""), attributes)

    def call_site(self, text: str) -> CallSite | None:
        """Read what follows `call` or `invoke`."""
        words, result, rest = self.types.find(text)
        variadic = rest.startswith("(") and "..." in rest[: closing(rest, 0)]
        rest = rest[closing(rest, 0) :].lstrip() if rest.startswith("(") else rest
        callee = re.match(rf'[@%]{NAME}|asm\b[^"]*"[^"]*",\s*"[^"]*"|\w+ (?=\()', rest)
        if not callee:
            return None
        start = closing(rest, callee.end()) if callee[0].endswith(" ") else callee.end()
        end = closing(rest, start)
        signature = self._signature(words, result, rest[start + 1 : end - 1], variadic)
        name = "asm" if rest.startswith("asm") else rest[:start]
        return CallSite(name, signature, self.expand_groups(rest[end:]))

    def calls(self, name: str) -> tuple[CallSite, ...]:
        """Return a function's calls, without those of intrinsics."""
        if name not in self._calls:
            texts = (text for text in _CALL.findall(self.functions[name].body or "") if "@llvm." not in text)
            self._calls[name] = tuple(filter(None, map(self.call_site, texts)))
        return self._calls[name]

    def reachable(self, name: str) -> set[str]:
        """Return the function and every function that it names, directly or through others or through globals."""
        seen, pending = {name}, [name]
        while pending:
            fresh = self._referenced(pending.pop()) - seen
            seen |= fresh
            pending += fresh
        return seen & self.functions.keys()

    def callees(self, name: str) -> list[str]:
        """Return the other compiled functions that it can reach, the nearest first."""
        return self._nearest(name, self._referenced)

    def callers(self, name: str) -> list[str]:
        """Return the other compiled functions that can reach it, the nearest first."""
        return self._nearest(name, lambda each: self._referrers.get(each, ()))

    def _nearest(self, name: str, neighbours: Callable[[str], Iterable[str]]) -> list[str]:
        found, seen = [name], {name}
        for each in found:
            fresh = sorted(set(neighbours(each)) - seen)
            seen.update(fresh)
            found += fresh
        return [each for each in found[1:] if each in self.functions and self.functions[each].is_compiled]

    @cached_property
    def _referrers(self) -> dict[str, list[str]]:
        referrers: dict[str, list[str]] = {}
        for name in (*self.functions, *self.globals, *self.aliases):
            for referenced in self._referenced(name):
                referrers.setdefault(referenced, []).append(name)
        return referrers

    def with_bodies(self, body_of: Callable[[IrFunction], str]) -> str:
        """Return the module's text with each compiled function's body replaced."""
        return self._rewritten(lambda function: f"{function.header}{{{body_of(function)}}}")

    def needed_with(self, names: Iterable[str]) -> set[str]:
        """Return these functions, and those that an alias or a block's address keeps from being left out."""
        pinned = " ".join((*self.aliases.values(), *re.findall(rf"blockaddress\(@{NAME}", self.text)))
        return {*names, *map(unquote, _REFERENCE.findall(pinned))}

    def only(self, names: Iterable[str]) -> str:
        """Return the module's text, changed so that no code is made for the other functions."""
        kept = self.needed_with(names)

        def rewrite(function: IrFunction) -> str:
            if function.name in kept:
                return self.text[slice(*function.span)]
            header = re.sub(rf" comdat\b(?:\(\${NAME}\))?", "", function.header)
            linkage = r"define\s+(?:(?:private|internal|external|(?:linkonce|weak)(?:_odr)?)\s+)?"
            return re.sub(linkage, "define available_externally ", header, count=1) + "{\n  unreachable\n}"

        return self._rewritten(rewrite)

    def _rewritten(self, rewrite: Callable[[IrFunction], str]) -> str:
        pieces, position = list[str](), 0
        for function in self.functions.values():
            if function.is_compiled:
                pieces += (self.text[position : function.span[0]], rewrite(function))
                position = function.span[1]
        return "".join(pieces) + self.text[position:]

    def _referenced(self, name: str) -> frozenset[str]:
        if name not in self._references:
            if name in self.functions:
                text = self.functions[name].body or ""
            else:
                text = self.globals[name].text if name in self.globals else self.aliases.get(name, "")
            self._references[name] = frozenset(map(unquote, _REFERENCE.findall(text)))
        return self._references[name]

    def _read_functions(self) -> Iterator[IrFunction]:
        text, position = self.text, 0
        while found := _HEADER.search(text, position):
            after = closing(text, found.end())
            words, result, _ = self.types.find(re.sub(r"![\w.]+ !\d+", "", found[2]).strip())
            signature = self._signature(words, result, text[found.end() + 1 : after - 1])
            brace = _BODY_START.search(text, after) if found[1] == "define" else None
            if brace:
                last = _BODY_END.search(text, brace.start() + 1)
                position = text.find("}", last.start() if last else brace.start()) + 1 or len(text) + 1
                end, body = brace.start(), text[brace.start() + 1 : position - 1]
            else:
                position = end = text.find("\n", after) % (len(text) + 1)
                body = None
            attributes, header = self.expand_groups(text[after:end]), text[found.start() : end]
            yield IrFunction(
                unquote(found[3]), found[3], signature, attributes, header, body, (found.start(), position)
            )

    def _signature(self, words: str, result: IrType, listed: str, variadic: bool = False) -> Signature:
        pieces = split_operands(re.sub(r";.*\n", "", listed) if "\n" in listed else listed)
        parameters = tuple(Parameter(*self.types.split(piece)) for piece in pieces if piece != "...")
        convention = "".join(_CONVENTION.findall(words)[:1]) or "ccc"
        return Signature(Parameter(result, words), parameters, variadic or "..." in pieces, convention)
