"""Where in the source an instruction came from, and which variable a value is.

A dump spells both out. A .mir file gives numbers, such as `debug-location !12`, which name metadata in its IR.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from mirviz.mir import Function, Instruction, OperandKind, Site
from mirviz.mir.analyses import per_function

_NODE = re.compile(r"^[ \t]*(!\d+) = (?:distinct )?(!DI.*)", re.MULTILINE)
_PRINTED_PLACE = re.compile(r"(.+?):(\d{1,9})(?::(\d{1,9}))?(?: @\[| line no:|$)")
_WHOLE_VALUE = ("!DIExpression()", "!DIExpression(DW_OP_LLVM_arg, 0)")
_REFERENCE = re.compile(r"(?:DBG_INSTR_REF |dbg-instr-ref\()(\d{1,9}), (\d{1,9})")
_NUMBERED = re.compile(r"!\d+")
_ESCAPE = re.compile(rb"\\([\dA-Fa-f]{2}|\\)")
_CHECKSUM_KINDS = {"CSK_MD5": "md5", "CSK_SHA1": "sha1", "CSK_SHA256": "sha256"}
#: A value's name, or an instruction's id with the index of an operand.
_Holder = str | tuple[int, int]


class Location(NamedTuple):
    file: str
    line: int
    #: 0 where the compiler gave none.
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.column else f"{self.file}:{self.line}"


class DebugFile(NamedTuple):
    """A `DIFile` node."""

    name: str
    #: Where the compiler ran, which is what the name is relative to.
    directory: str
    #: The algorithm, as hashlib names it, and the digest.
    checksum: tuple[str, str] | None


class DebugInfo:
    def __init__(self, ir: str = "") -> None:
        self._ir = ir
        self._places: dict[str, Location | None] = {}

    @cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(_NODE.findall(self._ir))

    @property
    def metadata(self) -> str:
        """As much of the IR as it takes to make an equal one."""
        return "\n".join(f"{name} = {node}" for name, node in self._nodes.items())

    @cached_property
    def files(self) -> list[DebugFile]:
        return [_debug_file(node) for node in self._nodes.values() if node.startswith("!DIFile")]

    def files_named(self, name: str) -> list[DebugFile]:
        """`name` is as a `Location` has it: escaped if it comes from metadata, and plain if from a dump."""
        names = name, _unescaped(name)
        return [file for file in self.files if file.name in names]

    def needed_by(self, functions: Iterable[Function]) -> "DebugInfo":
        """Return only the nodes and fields that give these functions' locations and variable names."""
        if not self._nodes:
            return self
        distinct = set(functions)
        texts = {line.text for function in distinct for line in function.instructions()}
        texts.update(variable for function in distinct for _, variable in _frame_variables(function))
        pending, kept = _NUMBERED.findall(" ".join(texts)), {}
        for name in pending:
            if name in self._nodes and name not in kept:
                kept[name] = _essentials(self._nodes[name])
                pending += _NUMBERED.findall(kept[name])
        return DebugInfo("\n".join(f"{name} = {kept[name]}" for name in self._nodes if name in kept))

    def location(self, instruction: Instruction) -> Location | None:
        """For inlined code, the place in the function that was inlined. Line 0 means none, as it does to LLVM."""
        key = instruction.comment or _attribute(instruction, "debug-location")
        if key not in self._places:
            place = _printed_place(key) if instruction.comment else self._numbered_place(key)
            self._places[key] = place if place and place.line else None
        return self._places[key]

    def _numbered_place(self, reference: str) -> Location | None:
        node = self._nodes.get(reference, reference)
        line, column = _field(node, "line"), _field(node, "column") or "0"
        if not re.fullmatch(r"\d{1,9} \d{1,9}", f"{line} {column}"):
            return None
        scope = self._nodes.get(_field(node, "scope"), "")
        file = _field(self._nodes.get(_field(scope, "file"), ""), "filename")
        return Location(file, int(line), int(column))

    def variables(self, function: Function) -> dict[_Holder, str]:
        """The source names of virtual registers and frame objects: `%3` -> `sum`, or `a, b` if it is both.

        A physical register holds many values in turn, so there it is one operand that has the name.
        """
        names: dict[_Holder, dict[str, None]] = {}
        for value, variable in (*_frame_variables(function), *_register_variables(function)):
            name = variable[2:-1] if variable.startswith('!"') else _field(self._nodes.get(variable, variable), "name")
            if name:
                names.setdefault(value, {})[name] = None
        return {value: ", ".join(found) for value, found in names.items()}


def _debug_file(node: str) -> DebugFile:
    algorithm, digest = _CHECKSUM_KINDS.get(_field(node, "checksumkind")), _field(node, "checksum").lower()
    checksum = (algorithm, digest) if algorithm and digest.strip("0") else None
    return DebugFile(_unescaped(_field(node, "filename")), _unescaped(_field(node, "directory")), checksum)


def _unescaped(text: str) -> str:
    data = text.encode(errors="replace")
    data = _ESCAPE.sub(lambda match: match[1] if match[1] == b"\\" else bytes([int(match[1], 16)]), data)
    return data.decode(errors="replace")


def _essentials(node: str) -> str:
    """The node with only the fields that `DebugInfo` reads."""
    kind = node.partition("(")[0]
    if kind == "!DILocation":
        fields = [f"{name}: {value}" for name in ("line", "column", "scope") if (value := _field(node, name))]
    elif kind in ("!DIFile", "!DILocalVariable"):
        name = "filename" if kind == "!DIFile" else "name"
        fields = [f'{name}: "{_field(node, name)}"']
    else:
        fields = [f"file: {file}"] if (file := _field(node, "file")) else []
    return f"{kind}({', '.join(fields)})"


def _frame_variables(function: Function) -> Iterator[tuple[str, str]]:
    for key, prefix in (("stack", "%stack"), ("fixedStack", "%fixed-stack")):
        for entry in function.header.entries(key):
            yield f"{prefix}.{entry.get('id')}", str(entry.get("debug-info-variable", ""))


@per_function
def _register_variables(function: Function) -> list[tuple[_Holder, str]]:
    found: list[tuple[_Holder, str]] = []
    numbered = {
        number: site for site in function.sites() if (number := _attribute(site.instruction, "debug-instr-number"))
    }
    # Until the first instruction, an argument's register stands for the virtual one that it is copied to.
    arguments = function.header.live_ins
    for site in function.sites():
        if not site.instruction.is_debug:
            arguments = {}
            continue
        metadata = site.instruction.of_kind(OperandKind.METADATA)
        if len(metadata) != 2 or metadata[1].text not in _WHOLE_VALUE or not (described := _described(site, numbered)):
            continue
        (_, identity, line), index = described
        held = line.operands[index]
        whole = not held.subregister and (held.is_virtual or held.kind is OperandKind.STACK)
        if value := held.name if whole else arguments.get(held.name):
            found.append((value, metadata[0].text))
        if held.is_physical:
            found.append(((identity, index), metadata[0].text))
    return found


def _described(site: Site, numbered: dict[str, Site]) -> tuple[Site, int] | None:
    """The operand whose value a debug instruction gives to its variable."""
    line = site.instruction
    if line.opcode != "DBG_INSTR_REF":
        return next(((site, i) for i, each in enumerate(line.operands) if each.kind is not OperandKind.METADATA), None)
    reference = _REFERENCE.search(line.text)
    if reference and (named := numbered.get(reference[1])) and int(reference[2]) < len(named.instruction.operands):
        return named, int(reference[2])
    return None


def _attribute(instruction: Instruction, name: str) -> str:
    return next((text[len(name) :].strip() for text in instruction.attributes if text.startswith(name)), "")


def _printed_place(comment: str) -> Location | None:
    match = _PRINTED_PLACE.match(comment)
    return Location(match[1], int(match[2]), int(match[3] or 0)) if match else None


def _field(node: str, name: str) -> str:
    match = re.search(rf'[( ]{name}: (?:"([^"]*)"|([^,)]*))', node)
    return (match[1] or match[2] or "") if match else ""
