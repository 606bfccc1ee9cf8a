"""Reserved, callee-saved and argument registers, by operating system. A `system` is a triple, or empty for Linux."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import chain

from mirviz.targets.classes import Classes
from mirviz.targets.tables import expand_register_list, remembered

# What a triple may say, and the word for it in the generated tables.
_SYSTEM_WORDS = {
    "apple|darwin|macos|[-]ios|tvos|watchos": "darwin",
    "windows|win32|mingw|cygwin|uefi": "windows",
    "android|ohos": "android",
    "fuchsia": "fuchsia",
    "^thumb": "thumb",
}


class Systems(Classes):
    """The registers that a target keeps back, saves across calls and passes values in."""

    @remembered
    def _system(self, system: str) -> dict[str, str]:
        wanted = {word for pattern, word in _SYSTEM_WORDS.items() if re.search(pattern, system)}
        systems: dict[str, dict[str, str]] = self._generated("registers").get("systems", {})

        def misfit(triple: str) -> tuple[bool, int]:
            said = {word for word in _SYSTEM_WORDS.values() if word in triple}
            return triple.startswith("i686") != (self.name == "x86"), len(said ^ wanted)

        return systems[min(systems, key=misfit)] | {"triple": min(systems, key=misfit)} if systems else {}

    def _system_registers(self, system: str, key: str) -> list[str]:
        return [name for name in self._system(system).get(key, "").split() if not self.registers[name].artificial]

    @remembered
    def reserved(self, system: str = "") -> frozenset[str]:
        """The registers that the system reserves in every function. `semantics.reserved` has a function's own."""
        return frozenset(self._system_registers(system, "reserved")) | self._listed(self._hand_kept.get("reserved", ""))

    def reserved_by(self, words: Collection[str]) -> tuple[str, ...]:
        """The registers that some features, attributes, calling conventions or architecture names reserve."""
        listed = [
            expand_register_list(names)
            for word, names in self._hand_kept.get("reserved_by", {}).items()
            if word in words
        ]
        fixed = [name for name in self.reservable if f"reserve-{name[1:]}" in words]
        return (*fixed, *chain.from_iterable(listed))

    @cached_property
    def reservable(self) -> tuple[str, ...]:
        """The registers that a feature such as `reserve-x20` can reserve, which is what `-ffixed-x20` sets."""
        return expand_register_list(self._hand_kept.get("reservable", ""))

    @cached_property
    def maybe_reserved(self) -> tuple[str, ...]:
        """The registers that the subtarget reserves by rules which mirviz does not follow."""
        return expand_register_list(self._hand_kept.get("maybe_reserved", ""))

    @cached_property
    def optional(self) -> frozenset[str]:
        """The registers that only some CPUs have, such as x86's $r16, $xmm16 and $k1."""
        return frozenset(self._system_registers("", "optional")) | self._listed(self._hand_kept.get("optional", ""))

    @remembered
    def allocation_order(self, name: str, system: str = "") -> tuple[str, ...]:
        """The registers that a class can hand out. Optional ones count only if the class has no others."""
        found = self.classes.get(name)
        if not found or not found.allocatable:
            return ()
        # The generated order is that of 64-bit mode, which leaves out $ah and its kin.
        order = found.order + tuple(sorted(found.members - set(found.order))) if self.name == "x86" else found.order
        free = tuple(register for register in order if register not in self.reserved(system))
        return tuple(register for register in free if register not in self.optional) or free

    def callee_saved(self, system: str = "") -> tuple[str, ...]:
        """What a C function must save before it uses it. AArch64's $lr is among them, though a call writes it."""
        return tuple(self._system_registers(system, "callee_saved"))

    def saved_under(self, words: Collection[str], system: str = "") -> tuple[str, ...]:
        """What a function must save, given the names of its calling convention and its attributes."""
        usual = self.callee_saved(system)
        rules = (rule for rule in self._hand_kept.get("conventions", ()) if any(word in words for word in rule["for"]))
        rule: dict[str, str] = next(rules, {})
        if "mask" in rule:
            preserved = self._generated("masks")[rule["mask"]].split()
            inner = {part for name in preserved for part in self.parts(name).values()}
            return tuple(name for name in preserved if name not in inner)
        saved = (
            expand_register_list(rule["saves"])
            if "saves" in rule
            else (*usual, *expand_register_list(rule.get("also", "")))
        )
        return tuple(name for name in dict.fromkeys(saved) if name not in expand_register_list(rule.get("not", "")))

    def _convention(self, system: str, key: str) -> tuple[str, ...]:
        windows = self._hand_kept.get("windows", {}) if "windows" in self._system(system).get("triple", "") else {}
        return expand_register_list(windows.get(key, self._hand_kept.get(key, "")))

    def argument_registers(self, system: str = "") -> tuple[str, ...]:
        return self._convention(system, "arguments")

    def return_registers(self, system: str = "") -> tuple[str, ...]:
        return self._convention(system, "results")

    def frame_pointer(self, system: str = "") -> str | None:
        if self._system(system).get("triple", "").startswith(("thumb", "armv7-darwin")):
            return "$r7"
        return self._hand_kept.get("frame_pointer")

    @property
    def base_pointer(self) -> str:
        """The register that addresses a realigned frame of varying size; empty if there is none."""
        return str(self._hand_kept.get("base_pointer", ""))

    @property
    def platform_register(self) -> str:
        """The register that the ABI leaves to the platform, and that builds often reserve; empty if there is none."""
        return str(self._hand_kept.get("platform_register", ""))

    @property
    def rounding_registers(self) -> tuple[str, ...]:
        """The registers that hold the floating-point rounding mode."""
        return expand_register_list(self._hand_kept.get("rounding_registers", ""))

    def stack_alignment(self, system: str = "") -> int:
        """In bytes, on entry to a function."""
        is_windows = "windows" in self._system(system).get("triple", "")
        return 4 if self.name == "x86" and is_windows else int(self._hand_kept.get("stack_alignment", 16))

    @property
    def stack_pointer(self) -> str | None:
        return self._hand_kept.get("stack_pointer")

    @property
    def flags_register(self) -> str | None:
        return self._hand_kept.get("flags_register")

    @property
    def general_class(self) -> str | None:
        """The class of the general-purpose registers at their full width."""
        return self._hand_kept.get("general_class")
