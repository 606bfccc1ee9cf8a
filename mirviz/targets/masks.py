"""Call masks: which registers survive a call.

A `.mir` file names its masks or lists them in full. A dump lists the first registers and counts the rest, so such a
mask is known only if the named masks that begin and count alike all preserve the same registers.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from mirviz.targets.systems import Systems
from mirviz.targets.tables import remembered


@dataclass(frozen=True, slots=True)
class Mask:
    name: str | None
    """None for a list of registers that equals no named mask."""
    preserved: frozenset[str]
    clobbered_units: int
    """What the call may overwrite. Constant registers and the stack pointer survive every call."""


class Masks(Systems):
    """The call masks of a target."""

    def is_mask_name(self, text: str) -> bool:
        return text in self._generated("masks")

    def usual_mask(self, system: str = "") -> str:
        """The name of the mask of a call in C's convention; empty for a target with no tables."""
        return str(self._system(system).get("mask", ""))

    @remembered
    def mask(self, text: str, system: str = "") -> Mask | None:
        """The mask of an operand in any spelling, or None if it is not known what it preserves."""
        if self.is_mask_name(text):
            return self._mask(text, self._preserved(text))
        if not self.known or not text.startswith(("CustomRegMask", "<regmask")) or text == "<regmask ...>":
            return None
        listed = [f"${name.lower()}" for name in re.findall(r"[$%](\w+)", text)]
        more = re.search(r"and (\d+) more", text)
        names = self._named_like(listed, int(more[1]) if more else 0)
        usual = self.usual_mask(system)
        name = min(names, key=lambda name: (name != usual, len(name), name), default=None)
        if not more:
            return self._mask(name, listed)
        alike = {self._preserved(name) for name in names}
        return self.mask(name) if name and len(alike) == 1 else None

    @remembered
    def lengthened_mask(self, text: str, system: str = "") -> Mask | None:
        """What a dump's shortened mask is taken for, if it might instead be the usual one with registers added."""
        mask, usual = self.mask(text), self.mask(self.usual_mask(system))
        if not (mask and usual and text.endswith("more...>") and usual.preserved < mask.preserved):
            return None
        return mask if usual.preserved.issuperset(re.findall(r"\$\w+", text)) else None

    @remembered
    def spelled_out(self, text: str, also_saved: tuple[str, ...]) -> str:
        """A dump's shortened mask in full, given the registers that `call-saved-xN` adds to every named mask.

        Counted with those, it would be taken for another named mask.
        """
        wholes = filter(self.registers.__contains__, also_saved)
        added = {part for whole in wholes for part in (whole, *self.parts(whole).values())}
        base = self.mask(re.sub(r"(?<=and )\d{1,9}", lambda more: str(max(int(more[0]) - len(added), 0)), text))
        if base is None or base.name is None:
            return text
        return f"<regmask {' '.join(name for name in self.registers if name in base.preserved or name in added)}>"

    def _mask(self, name: str | None, preserved: Sequence[str]) -> Mask:
        kept = self.units_of([*preserved, *self.constant, self.stack_pointer or "$noreg"])
        return Mask(name, frozenset(preserved), self.all_units & ~kept)

    def _named_like(self, listed: list[str], more: int) -> list[str]:
        """The named masks that some release of LLVM would print so. Older ones lack some groups of registers."""
        shown = set(listed)
        masks = {name: self._preserved(name) for name in self._generated("masks")}
        masks = {name: preserved for name, preserved in masks.items() if shown.issubset(preserved)}
        patterns = self._hand_kept.get("newer_registers", ())
        newer = [set(filter(re.compile(pattern).fullmatch, self.registers)) for pattern in patterns]
        for missing in range(len(newer) + 1):
            names = []
            for groups in combinations(newer, missing):
                absent = set().union(*groups)
                for name, preserved in masks.items():
                    then = [register for register in preserved if register not in absent]
                    if len(then) == len(listed) + more and shown == set(then[: len(listed)]):
                        names.append(name)
            if names:
                return names
        return []
