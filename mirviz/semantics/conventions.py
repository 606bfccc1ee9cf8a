"""What a function's calling convention and attributes mean for the registers that it must save."""

import re
from functools import lru_cache

from mirviz.mir import Function
from mirviz.mir.attributes import CONVENTION, Attributes
from mirviz.targets import Target

_CALL_SAVED = re.compile(r"call-saved-(\w+)")


def callee_saved(function: Function) -> tuple[str, ...]:
    """Return the registers that the function must save before it writes them.

    AArch64's $lr is among them, though a call writes it. A log does not show the convention, which is taken to be C's.
    """
    stated = function.header.values.get("calleeSavedRegisters")
    if isinstance(stated, list):
        names = ("$" + str(name).lstrip("$%") for name in stated)
        return tuple(name for name in names if name in function.target.registers)
    return _by_attributes(function.target, function.triple, function.attributes)


@lru_cache(maxsize=64)
def _by_attributes(target: Target, triple: str, attributes: Attributes) -> tuple[str, ...]:
    saved = target.saved_under({attributes.get(CONVENTION), *dict(attributes.items)}, triple)
    added = sorted(f"${match[1]}" for name in attributes.features if (match := _CALL_SAVED.fullmatch(name)))
    return tuple(dict.fromkeys((*saved, *(name for name in added if name in target.registers))))
