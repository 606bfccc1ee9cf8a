"""What an instruction means, apart from how it is spelled.

Kill, dead and renamable flags, class names, ties, memory operands and source locations are left out, and so are the
ways in which a dump differs from a .mir file. What is left comes as strings, which hash once and compare quickly.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from mirviz.mir import Instruction, Operand, OperandKind

_REMEMBERED = 1 << 17
_MASK = "mask"


class Meaning(NamedTuple):
    #: The opcode and all operands but the numbers of blocks.
    exact: str
    #: The same without names of registers and slots and without implicit operands: what allocation leaves alone.
    shape: str
    #: The registers and frame objects, in the order of the operands.
    names: tuple[str, ...]
    #: The first virtual register that is defined, if any.
    result: str
    opcode: str


@lru_cache(maxsize=_REMEMBERED)
def _parts(operand: Operand) -> tuple[str, str, str]:
    """An operand's share of `exact`, of `shape` and of `names`."""
    kind = operand.kind
    if kind is OperandKind.REGISTER:
        role = "=" if operand.is_def else ""
        if operand.is_implicit:
            return f" ~{role}{operand.value}", "", operand.name
        return f" {role}{operand.value}", f" {role}r", operand.name
    if kind is OperandKind.STACK:
        return f" {operand.name}", " s", operand.name
    if kind is OperandKind.SYMBOL:
        text = operand.text.replace(" ", "")
    elif kind is OperandKind.METADATA:
        text = "!"  # a number in a .mir file, a name or an address in a dump
    else:
        text = {OperandKind.BLOCK: "b", OperandKind.MASK: _MASK, OperandKind.NO_REGISTER: "_"}.get(kind, operand.name)
    return f" {text}", f" {text}", ""


@lru_cache(maxsize=_REMEMBERED)
def meaning(instruction: Instruction) -> Meaning:
    opcode, operands = instruction.opcode or instruction.text, instruction.operands
    if opcode.startswith("INLINEASM"):
        operands = tuple(operands[index] for index in _compared(instruction))
    if not operands:
        return Meaning(opcode, opcode, (), "", opcode)
    exact, shape, names = zip(*map(_parts, operands), strict=True)
    result = ""
    for operand in instruction.defs:
        if operand.name[0] == "%":
            result = operand.name
            break
    return Meaning(opcode + "".join(exact), opcode + "".join(shape), tuple(filter(None, names)), result, opcode)


def copied(instruction: Instruction) -> bool:
    """Whether it only gives the value of the second register that it names to the first, or to a part of the first."""
    return instruction.opcode in ("COPY", "SUBREG_TO_REG") and len(meaning(instruction).names) > 1


def renamed(instruction: Instruction, names: Mapping[str, str]) -> Meaning:
    """The meaning that the instruction would have with other names for its registers and slots."""
    plain = meaning(instruction)
    if names.keys().isdisjoint(plain.names):
        return plain
    exact = "".join(_key(instruction.operands[index], names, blocks=False) for index in _compared(instruction))
    new_names = tuple(names.get(name, name) for name in plain.names)
    return Meaning(plain.opcode + exact, plain.shape, new_names, names.get(plain.result, plain.result), plain.opcode)


@lru_cache(maxsize=1 << 14)
def changed_operands(before: Instruction, after: Instruction) -> frozenset[int]:
    """The indexes of the operands of `after` that mean something else than in `before`.

    Numbers are taken as they stand; `differing_operands` sees through renumbering.
    """
    return frozenset(differing_operands(before, after, {})[1])


def differing_operands(
    before: Instruction, after: Instruction, renumbered: Mapping[str, str]
) -> tuple[list[int], list[int]]:
    """The indexes on each side that the other side lacks. `renumbered` maps registers, slots and `%bb.3`."""
    old, new = _compared(before), _compared(after)
    old_keys = [_key(before.operands[index], renumbered) for index in old]
    new_keys = [_key(after.operands[index], {}) for index in new]
    if before.opcode == after.opcode and (len(old) == len(new) or meaning(before).shape == meaning(after).shape):
        gone, come = [], []
        for i, j, was, now in zip(old, new, old_keys, new_keys, strict=False):
            if was[1] == "~" and now[1] == "~":  # implicit operands come in no fixed order
                if was not in new_keys:
                    gone.append(i)
                if now not in old_keys:
                    come.append(j)
            elif was != now or (was[1:] == _MASK and _masks_differ(before.operands[i].name, after.operands[j].name)):
                gone.append(i)
                come.append(j)
        if len(old) != len(new):
            gone += _missing(old[len(new) :], old_keys[len(new) :], new_keys)
            come += _missing(new[len(old) :], new_keys[len(old) :], old_keys)
        return gone, come
    if before.is_phi and after.is_phi:  # an arm is a value with its block
        old_keys, new_keys = _with_blocks(old_keys), _with_blocks(new_keys)
    return _missing(old, old_keys, new_keys), _missing(new, new_keys, old_keys)


def _with_blocks(keys: list[str]) -> list[str]:
    return ["".join(keys[index : index + 1 + index % 2]) for index in range(len(keys))]


def _compared(instruction: Instruction) -> Sequence[int]:
    """A dump and a .mir file share nothing of inline assembly's text and descriptors."""
    operands = instruction.operands
    if instruction.opcode.startswith("INLINEASM"):
        kinds = (OperandKind.REGISTER, OperandKind.STACK, OperandKind.BLOCK)
        return [index for index, operand in enumerate(operands) if operand.kind in kinds]
    return range(len(operands))


def _key(operand: Operand, names: Mapping[str, str], blocks: bool = True) -> str:
    if blocks and operand.kind is OperandKind.BLOCK:
        return f" {names.get(operand.name, operand.name)}"
    exact, _, name = _parts(operand)
    return exact.replace(name, names[name], 1) if name in names else exact


def _masks_differ(before: str, after: str) -> bool:
    """Only masks that are spelled in one way can be compared without the target."""
    return before != after and before.startswith("<") == after.startswith("<") and "more..." not in before + after


def _missing(indexes: Sequence[int], keys: Sequence[str], others: Sequence[str]) -> list[int]:
    left = Counter(others)
    found = []
    for index, key in zip(indexes, keys, strict=False):
        left[key] -= 1
        if left[key] < 0:
            found.append(index)
    return found
