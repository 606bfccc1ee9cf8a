"""What calling conventions and attributes mean for a function: which registers it saves, and how its calls return."""

import re
from functools import lru_cache

from mirviz.mir import Function, Instruction, OperandKind, Site
from mirviz.mir.analyses import per_function
from mirviz.mir.attributes import ABI, CONVENTION, Attributes, Evidence
from mirviz.mir.quoting import GLOBAL, unquoted
from mirviz.targets import Target

_BUILTIN_SETJMP = re.compile(r"sjlj_set(?:up$|jmp)", re.IGNORECASE)


def callee_saved(function: Function) -> tuple[str, ...]:
    """Return the registers that the function must save before it writes them.

    AArch64's $lr is among them, though a call writes it. A log does not show the convention, which is taken to be C's.
    """
    stated = function.header.values.get("calleeSavedRegisters")
    if isinstance(stated, list):
        names = ("$" + str(name).lstrip("$%") for name in stated)
        return tuple(name for name in names if name in function.target.registers)
    return _by_attributes(function.target, function.triple, function.attributes, _abi(function))


def saved_by_c_functions(function: Function) -> tuple[str, ...]:
    """Return the registers that a plain C function saves, under this function's ABI."""
    return function.target.saved_under({_abi(function)}, function.triple)


@per_function
def _abi(function: Function) -> str:
    """Return the ABI that decides which floating-point registers are saved. In a log, only a call's mask shows it."""
    target, attributes = function.target, function.attributes
    if not target.abi_pattern:
        return ""
    if attributes.evidence is not Evidence.NONE:
        return attributes.get(ABI) or target.abi_with(attributes.features)
    operands = (operand for line in set(function.instructions()) for operand in line.of_kind(OperandKind.MASK))
    names = " ".join(mask.name or "" for operand in operands if (mask := target.mask(operand.name)))
    return max(re.findall(target.abi_pattern, names), default="")


@lru_cache(maxsize=64)
def _by_attributes(target: Target, triple: str, attributes: Attributes, abi: str) -> tuple[str, ...]:
    saved = target.saved_under({attributes.get(CONVENTION), abi, *dict(attributes.items)}, triple)
    return tuple(dict.fromkeys((*saved, *(name for name in attributes.call_saved if name in target.registers))))


@per_function
def maybe_call_saved(function: Function) -> tuple[str, ...]:
    """Return the registers that a log's calls may preserve, though their masks seem not to.

    A log does not show `-fcall-saved-REG`, and it shortens a mask to its first registers and a count. The flag makes
    every mask longer than the usual one, so it can pass for the mask of another convention.
    """
    target = function.target
    if function.attributes.evidence is not Evidence.NONE or not target.quirks.frame.call_savable:
        return ()
    lines = set(function.instructions())
    texts = {operand.name for line in lines for operand in line.of_kind(OperandKind.MASK)}
    masks = list(filter(None, (target.lengthened_mask(text, function.triple) for text in texts)))
    if not masks or any(target.mask(text) and not target.lengthened_mask(text, function.triple) for text in texts):
        return ()
    named = target.units_of(operand.name for line in lines for operand in line.operands if operand.is_physical)
    in_use = (name for name in target.quirks.frame.call_savable if target.units(name) & named)
    return tuple(name for name in in_use if any(name not in mask.preserved for mask in masks))


@per_function
def calls_returning_twice(function: Function) -> list[Site]:
    """Return the calls that may return a second time, as setjmp does, and the places of `__builtin_setjmp`."""
    found = {line for line in set(function.instructions()) if _may_return_twice(line, function)}
    return [site for site in function.sites() if site.instruction in found] if found else []


def _may_return_twice(line: Instruction, function: Function) -> bool:
    if _BUILTIN_SETJMP.search(line.opcode):
        return True
    known, is_stated = function.attributes.returning_twice, bool(function.header.says("exposesReturnsTwice"))
    opcode = function.target.opcode(line.opcode)
    if not (known or is_stated) or not opcode.call or opcode.returns:
        return False
    callees = [unquoted(name) for name in re.findall(GLOBAL, line.text.partition(" :: ")[0])]
    # Where the header says that some call does, it may be any that the IR does not rule out.
    return any(name in known for name in callees) or (is_stated and not (known and callees))
