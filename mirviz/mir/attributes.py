"""What a function's IR and llc's flags say about the code to make for it.

Neither a MIR header nor a dump holds a function's attributes or its calling convention, yet they decide which registers
are reserved and which must be saved. `docs/passes.md` lists those that mirviz depends on.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from mirviz.mir.quoting import GLOBAL, unquoted

#: Parts of a definition that are not attributes in the IR's grammar, and are kept under these keys.
CONVENTION = "calling-convention"
SWIFT_ERROR = "swifterror"
#: Module flags.
STACK_ALIGNMENT = "override-stack-alignment"
ABI = "target-abi"

_SIGNATURE = re.compile(rf"\n[ \t]*+(?:define|declare)\b([^@\n]*+){GLOBAL}\s*+\((.*)")
_GROUP = re.compile(r"\n[ \t]*+attributes[ \t]++#(\d++)[ \t]*+=[ \t]*+\{(.*)\}")
_MODULE_FLAG = re.compile(rf'!"({STACK_ALIGNMENT}|{ABI})", (?:i32 |!")(\w++)')
_CONVENTION = re.compile(r"\b(?:cc ?\d++|\w+cc|aarch64_\w+|(?:amdgpu|ptx|spir)_\w+|riscv_vls_cc)\b")
_ATTRIBUTE = re.compile(r'"([^"]*+)"(?:\s*+=\s*+"([^"]*+)")?|#(\d++)|(?<![!@\w.])(\w++)(?:\(([^()]*+)\)|=(\d++))?')
_BRACKET_OR_STRING = re.compile(r'"[^"]*+"|[()]')
# What follows the attributes in a definition.
_AFTER_ATTRIBUTES = re.compile(r"\s(?:(?:section|partition|comdat|align|prefix|prologue|personality)\b(?!-)|[!{;])")
_FLAG = re.compile(r"""(?<!\S)--?(mattr|frame-pointer|target-abi|reserve-regs-for-regalloc)[= ]\s*+["']?([\w+.,-]++)""")
# The numbers by which IR may spell the conventions that change which registers are saved or reserved.
_NUMBERED = {"cc0": "ccc", "cc9": "coldcc", "cc10": "ghccc", "cc13": "anyregcc", "cc14": "preserve_mostcc"}
_NUMBERED |= {"cc15": "preserve_allcc", "cc78": "x86_64_sysvcc", "cc79": "win64cc", "cc83": "x86_intrcc"}


class Evidence(StrEnum):
    """What the attributes were read from."""

    IR = "ir"
    #: A .mir file that does not define the function in IR. llc gives it no attributes but those of its flags.
    FLAGS = "flags"
    #: A log. Any attribute may have been there.
    NONE = "none"


@dataclass(frozen=True)
class Attributes:
    """One function's attributes, each with its value or an empty string."""

    evidence: Evidence = Evidence.NONE
    items: tuple[tuple[str, str], ...] = ()
    #: The module's functions that have `returns_twice`, as setjmp has.
    returning_twice: tuple[str, ...] = ()

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def get(self, name: str) -> str:
        return self._values.get(name, "")

    @cached_property
    def _values(self) -> Mapping[str, str]:
        return dict(self.items)

    @cached_property
    def features(self) -> frozenset[str]:
        """The target features that are switched on by name. A later mention overrides an earlier one."""
        enabled = {word.lstrip("+-"): word[0] != "-" for word in self.get("target-features").split(",") if word}
        return frozenset(name for name, is_on in enabled.items() if is_on)

    @cached_property
    def call_saved(self) -> tuple[str, ...]:
        """The registers that `-fcall-saved-REG` makes every function save."""
        prefix = "call-saved-"
        return tuple(sorted(f"${name.removeprefix(prefix)}" for name in self.features if name.startswith(prefix)))


class ModuleAttributes:
    """The attributes of a module's functions, as llc sees them when it is given `flags`."""

    def __init__(self, ir: str, flags: Iterable[str] = ()) -> None:
        self._ir = "\n" + ir
        self._flags: list[tuple[str, str]] = _FLAG.findall(" ".join(flags))

    def of(self, name: str) -> Attributes:
        signature = self._signatures.get(name)
        values = self._module_flags | (self._read(*signature) if signature else {})
        features = [values.get("target-features", "")]
        has_own_policy = "frame-pointer" in values
        for flag, value in self._flags:
            if flag == "mattr":
                features.append(value)
            elif flag == "frame-pointer":
                values[flag] = values[flag] if has_own_policy else value
            elif flag == ABI:
                values[flag] = value
            else:
                features += (f"+reserve-{register.lower()}" for register in value.split(","))
        if any(features):
            values["target-features"] = ",".join(filter(None, features))
        return Attributes(Evidence.IR if signature else Evidence.FLAGS, tuple(values.items()), self._returning_twice)

    @cached_property
    def _signatures(self) -> Mapping[str, tuple[str, str]]:
        """For each function, the text before its name and the text after the bracket that opens its parameters."""
        return {unquoted(name): (before, after) for before, name, after in _SIGNATURE.findall(self._ir)}

    @cached_property
    def _groups(self) -> Mapping[str, str]:
        return dict(_GROUP.findall(self._ir))

    @cached_property
    def _module_flags(self) -> dict[str, str]:
        return dict(_MODULE_FLAG.findall(self._ir))

    @cached_property
    def _returning_twice(self) -> tuple[str, ...]:
        if "returns_twice" not in self._ir:
            return ()
        return tuple(name for name, signature in self._signatures.items() if "returns_twice" in self._read(*signature))

    def _read(self, before: str, after: str) -> dict[str, str]:
        parameters, rest = _split_parameters(after)
        values: dict[str, str] = {}
        if convention := _CONVENTION.search(before):
            spelled = convention[0].replace(" ", "")
            values[CONVENTION] = _NUMBERED.get(spelled, spelled)
        if re.search(r"(?<![%\w.])swifterror\b", parameters):
            values[SWIFT_ERROR] = ""
        unquoted_rest = re.sub(r'"[^"]*+"', lambda string: "?" * len(string[0]), rest)
        end = _AFTER_ATTRIBUTES.search(unquoted_rest)
        return values | self._listed(rest[: end.start()] if end else rest, self._groups)

    def _listed(self, text: str, groups: Mapping[str, str]) -> dict[str, str]:
        values: dict[str, str] = {}
        for key, value, group, word, argument, number in _ATTRIBUTE.findall(text):
            if group:
                values |= self._listed(groups.get(group, ""), {})
            else:
                values[key or word] = value or argument or number
        return values


def _split_parameters(text: str) -> tuple[str, str]:
    """Split at the bracket that closes the parameter list."""
    depth = 1
    for token in _BRACKET_OR_STRING.finditer(text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth:
            return text[: token.start()], text[token.end() :]
    return text, ""
