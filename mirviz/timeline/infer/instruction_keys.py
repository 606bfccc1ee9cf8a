"""Keys for comparing instructions, which leave out flags, classes and other differences of spelling.

Kill, dead and renamable flags, class names, ties, memory operands and source locations are left out, and so are the
ways in which a dump differs from a .mir file. What is left comes as strings, which hash once and compare quickly.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from mirviz.mir import Instruction, Operand, OperandKind
from mirviz.mir.ir_instruction import OPERAND_ROLES, tokens

_CACHE_SIZE = 1 << 17
_MASK = " mask:"
_ASM_TEXT = re.compile(r'&(?:"([^"]*)"|(\S*))(.*)')
# By their bits in the operand after the text.
_ASM_FLAGS = ("sideeffect", "alignstack", "inteldialect", "mayload", "maystore", "isconvergent")
_DESCRIPTOR_KINDS = (OperandKind.OTHER, OperandKind.UNREADABLE)


class InstructionKeys(NamedTuple):
    """An instruction's keys, from the strictest to the loosest."""

    #: The opcode and all operands but the numbers of blocks.
    exact: str
    #: The same without names of registers and slots and without implicit operands: what allocation leaves alone.
    shape: str
    #: The registers and frame objects, in the order of the operands.
    names: tuple[str, ...]
    #: The first virtual register that is defined, if any.
    result: str
    opcode: str
    #: For each operand that is compared, all that it says: which block and which mask too.
    keys: tuple[str, ...]


@lru_cache(maxsize=_CACHE_SIZE)
def _parts(operand: Operand) -> tuple[str, str, str, str]:
    """Return an operand's share of `exact`, `shape`, `names` and `keys`."""
    kind, name = operand.kind, operand.name
    if operand.is_register:
        role, implicit = "=" if operand.is_def else "", operand.is_implicit
        text = f" {'~' if implicit else ''}{role}{operand.value}"
        return text, "" if implicit else f" {role}r", name, text
    if kind is OperandKind.STACK:
        return f" {name}", " s", name, f" {name}"
    if kind is OperandKind.BLOCK:
        return " b", " b", "", f" {name}"
    if kind is OperandKind.MASK:
        return _MASK, _MASK, "", _MASK + name
    if kind is OperandKind.SYMBOL:
        name = operand.text.replace(" ", "")
    # Metadata is a number in a .mir file, and a name or an address in a dump.
    text = " !" if kind is OperandKind.METADATA else " _" if kind is OperandKind.NO_REGISTER else f" {name}"
    return text, text, "", text


def _all_parts(instruction: Instruction) -> Iterable[tuple[str, str, str, str]]:
    if not instruction.opcode.startswith("INLINEASM"):
        return map(_parts, instruction.operands)
    text = " &" + inline_assembly(instruction).replace(" ", "\\20")
    return [
        (text, text, "", text),
        *(_parts(instruction.operands[index]) for index in _compared_indexes(instruction)[1:]),
    ]


def inline_assembly(instruction: Instruction) -> str:
    """Return the text and flags of an INLINEASM in one spelling, as in `"nop" sideeffect`."""
    first, *rest = instruction.operands
    found = _ASM_TEXT.match(first.text)
    if not found:
        return first.text
    words = found[3] or (rest[0].text if rest else "")  # a dump has the flags in the text's operand
    bits = None if found[3] or not rest else rest[0].number
    flags = [flag for bit, flag in enumerate(_ASM_FLAGS) if (flag in words if bits is None else bits >> bit & 1)]
    return " ".join((f'"{found[1] or found[2] or ""}"', *flags))


@lru_cache(maxsize=_CACHE_SIZE)
def keys_of(instruction: Instruction) -> InstructionKeys:
    opcode, operands = instruction.opcode or instruction.text, instruction.operands
    if not operands:
        return InstructionKeys(opcode, opcode, (), "", opcode, ())
    exact, shape, names, keys = zip(*_all_parts(instruction), strict=True)
    result = ""
    for operand in instruction.defs:
        if operand.name[0] == "%":
            result = operand.name
            break
    return InstructionKeys(
        opcode + "".join(exact), opcode + "".join(shape), tuple(filter(None, names)), result, opcode, keys
    )


def renamed_keys_of(instruction: Instruction, names: Mapping[str, str]) -> InstructionKeys:
    """Return the keys that the instruction would have with other names for its registers and slots."""
    plain = keys_of(instruction)
    if names.keys().isdisjoint(plain.names):
        return plain
    parts = _all_parts(instruction)
    exact = "".join([text.replace(name, names[name], 1) if name in names else text for text, _, name, _ in parts])
    new_names = tuple([names.get(name, name) for name in plain.names])
    result = names.get(plain.result, plain.result)
    return InstructionKeys(plain.opcode + exact, plain.shape, new_names, result, plain.opcode, plain.keys)


def renumbered_keys(instruction: Instruction, renumbered: Mapping[str, str]) -> tuple[str, ...]:
    """Return the instruction's keys with other numbers for its registers, slots and blocks."""
    plain = keys_of(instruction)
    if not renumbered or (" b" not in plain.shape and renumbered.keys().isdisjoint(plain.names)):
        return plain.keys
    names = [instruction.operands[index].name for index in _compared_indexes(instruction)]
    pairs = zip(plain.keys, names, strict=True)
    return tuple([key.replace(name, renumbered[name], 1) if name in renumbered else key for key, name in pairs])


@lru_cache(maxsize=1 << 14)
def changed_operands(before: Instruction, after: Instruction) -> frozenset[int]:
    """Return the indexes of the operands of `after` that mean something else than in `before`.

    Numbers are taken as they stand; `differing_operands` sees through renumbering.
    """
    return frozenset(differing_operands(before, after, {})[1])


def differing_operands(
    before: Instruction, after: Instruction, renumbered: Mapping[str, str]
) -> tuple[list[int], list[int]]:
    """Return the indexes on each side that the other side lacks. `renumbered` maps registers, slots and `%bb.3`."""
    old_keys, new_keys = renumbered_keys(before, renumbered), keys_of(after).keys
    if old_keys == new_keys:
        return [], []
    if before.opcode == after.opcode == "phi":
        return _differing_arms(before, old_keys, after, new_keys)
    old, new = _compared_indexes(before), _compared_indexes(after)
    if before.opcode == after.opcode and (len(old) == len(new) or keys_of(before).shape == keys_of(after).shape):
        gone, come, had, has = [], [], set(old_keys), set(new_keys)
        for i, j, was, now in zip(old, new, old_keys, new_keys, strict=False):
            if was == now:
                continue
            if was.startswith(" ~") and now.startswith(" ~"):  # implicit operands come in no fixed order
                if was not in has:
                    gone.append(i)
                if now not in had:
                    come.append(j)
            elif not _may_be_one_mask(was, now):
                gone.append(i)
                come.append(j)
        if len(old) != len(new):
            gone += _missing(old[len(new) :], old_keys[len(new) :], new_keys)
            come += _missing(new[len(old) :], new_keys[len(old) :], old_keys)
        return gone, come
    if before.is_phi and after.is_phi:  # an arm is a value with its block
        old_keys, new_keys = _with_blocks(old_keys), _with_blocks(new_keys)
    return _missing(old, old_keys, new_keys), _missing(new, new_keys, old_keys)


def _differing_arms(
    before: Instruction, old_keys: Sequence[str], after: Instruction, new_keys: Sequence[str]
) -> tuple[list[int], list[int]]:
    """Compare two phis of LLVM IR, whose arms may come in any order. An arm's value may be several operands."""

    def with_labels(line: Instruction, keys: Sequence[str]) -> list[str]:
        labelled, label = list(keys), ""
        start = len(line.text.partition(" [ ")[0])
        of_type = sum(found.start() < start and role in OPERAND_ROLES for role, found in tokens(line.text))
        for index in reversed(range(of_type, len(keys))):
            label = keys[index] if line.operands[index].kind is OperandKind.BLOCK else label
            labelled[index] += label
        return labelled

    old, new = with_labels(before, old_keys), with_labels(after, new_keys)
    return _missing(range(len(old)), old, new), _missing(range(len(new)), new, old)


def _with_blocks(keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple("".join(keys[index : index + 1 + index % 2]) for index in range(len(keys)))


def _compared_indexes(instruction: Instruction) -> Sequence[int]:
    """Return the indexes of all operands but inline assembly's descriptors, whose numbers differ between releases."""
    operands = instruction.operands
    if not (operands and instruction.opcode.startswith("INLINEASM")):
        return range(len(operands))
    found, described, numeric = [0], 0, True
    for index in range(1 if operands[0].text.endswith("]") else 2, len(operands)):
        operand = operands[index]
        if described:
            described -= 1
            found.append(index)
        elif operand.kind in _DESCRIPTOR_KINDS:
            numeric = False
        elif operand.kind is OperandKind.IMMEDIATE and numeric:
            described = ((operand.number or 0) & 0xFFFF) >> 3
        elif operand.kind is not OperandKind.METADATA:
            found.append(index)
    return found


def _may_be_one_mask(before: str, after: str) -> bool:
    """Return whether two keys may be one mask, spelled in two ways or cut short."""
    both = before.startswith(_MASK) and after.startswith(_MASK)
    return both and (("<" in before) != ("<" in after) or "..." in before + after)


def _missing(indexes: Sequence[int], keys: Sequence[str], others: Sequence[str]) -> list[int]:
    left, found = list(others), []
    for index, key in zip(indexes, keys, strict=False):
        if key in left:
            left.remove(key)
        else:
            found.append(index)
    return found
