"""Reserved, callee-saved and argument registers, by operating system. A `system` is a triple, or empty for Linux."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from itertools import chain
from os.path import commonprefix
from typing import Any

from mirviz.targets.classes import Classes, RegisterClass
from mirviz.targets.tables import remembered

# What a triple may say, and the word for it in the generated tables.
_SYSTEM_WORDS = {
    "apple|darwin|macos|[-]ios|tvos|watchos": "darwin",
    "windows|win32|mingw|cygwin|uefi": "windows",
    "android|ohos": "android",
    "fuchsia": "fuchsia",
    "aix": "aix",
    "zos": "zos",
}


class Systems(Classes):
    """The registers that a target keeps back, saves across calls and passes values in."""

    def architecture(self, march: str) -> str:
        """The first word of a triple that an `-march` name stands for."""
        return self.tables.marches.get(march, march) if self.tables else march

    @cached_property
    def usual_triple(self) -> str:
        """The triple that the target's name stands for: the first probed one that begins with it, or else the first."""
        triples = self._probed_triples or [self.name]
        return next((triple for triple in triples if triple.partition("-")[0] == self.name), triples[0])

    def with_system(self, triple: str) -> str:
        """The first probed triple of a bare architecture, for which clang would have no C library. Others stay."""
        return next((probed for probed in self._probed_triples if probed.partition("-")[0] == triple), triple)

    @property
    def _probed_triples(self) -> list[str]:
        return [str(facts["triple"]) for facts in self._generated("systems")]

    @remembered
    def _system(self, system: str) -> dict[str, Any]:
        """The facts of the probed triple that is most like this one: in architecture, and then in operating system."""
        systems: list[dict[str, Any]] = self._generated("systems")
        if not self.tables or not system:
            return systems[0] if systems else {}
        system = self.usual_triple if system == self.name else system
        wanted = {word for pattern, word in _SYSTEM_WORDS.items() if re.search(pattern, system)}
        named = self.architecture(system.partition("-")[0])

        def misfit(facts: dict[str, Any]) -> tuple[bool, bool, int, int]:
            probed = facts["triple"].partition("-")[0]
            said = {word for word in _SYSTEM_WORDS.values() if word in facts["triple"]}
            shared = len(commonprefix([probed, named]))  # noqa: RUF071 (these are no paths)
            return not shared, ("64" in probed) != ("64" in named), len(said ^ wanted), -shared

        return min(systems, key=misfit)

    @remembered
    def _fact(self, key: str, system: str = "") -> Any:
        """A key of the hand-kept file, which `on` may change for some triples, or else what was generated."""
        facts = self._system(system)
        changes = (
            keys for pattern, keys in self._hand_kept.get("on", {}).items() if re.search(pattern, facts["triple"])
        )
        return next((keys[key] for keys in (*changes, self._hand_kept, facts) if key in keys), None)

    def _system_registers(self, system: str, key: str) -> list[str]:
        listed = self._system(system).get(key, "")
        names = listed.split() if isinstance(listed, str) else self._named(listed)
        return [name for name in names if name in self.registers and not self.registers[name].artificial]

    @remembered
    def _preserved(self, mask: str) -> tuple[str, ...]:
        return tuple(self._named(self._generated("masks").get(mask, ())))

    @remembered
    def class_on(self, name: str, system: str = "") -> RegisterClass | None:
        """A class with the size and the spill code that it has on one system, such as a 32-bit one."""
        if not (storage := self._system(system).get("storage", {}).get(name)):
            return self.classes.get(name)
        keys = ("size", "spill_size", "spill_align", "spill", "reload")
        return replace(self.classes[name], **dict(zip(keys, storage, strict=True)))

    @cached_property
    def word_size_varies(self) -> bool:
        """Whether it takes a triple to tell how wide the general registers are."""
        return any(self.general_class in facts.get("storage", {}) for facts in self._generated("systems"))

    @remembered
    def reserved(self, system: str = "") -> frozenset[str]:
        """The registers that the system reserves in every function. `semantics.reserved` has a function's own."""
        names = {*self._system_registers(system, "reserved"), *self._listed(self._hand_kept.get("reserved", ""))}
        free = self.aliases(self._existing(self._hand_kept.get("unreserved", "")))
        return frozenset(names - free | names & self.aliases((self.stack_pointer or "",) if free else ()))

    def reserved_by(self, words: Collection[str]) -> tuple[str, ...]:
        """The registers that some features, attributes, calling conventions or architecture names reserve."""
        listed = [
            self._existing(names) for word, names in self._hand_kept.get("reserved_by", {}).items() if word in words
        ]
        fixed = [name for name in self.reservable if f"reserve-{name[1:]}" in words]
        return (*fixed, *chain.from_iterable(listed))

    @cached_property
    def reservable(self) -> tuple[str, ...]:
        """The registers that a feature such as `reserve-x20` can reserve, which is what `-ffixed-x20` sets."""
        return self._existing(self._hand_kept.get("reservable", ""))

    @cached_property
    def maybe_reserved(self) -> tuple[str, ...]:
        """The registers that the subtarget reserves by rules which mirviz does not follow."""
        return self._existing(self._hand_kept.get("maybe_reserved", ""))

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
        free = tuple(register for register in found.order if register not in self.reserved(system))
        return tuple(register for register in free if register not in self.optional) or free

    def callee_saved(self, system: str = "") -> tuple[str, ...]:
        """What a C function must save before it uses it. AArch64's $lr is among them, though a call writes it."""
        return tuple(self._system_registers(system, "callee_saved"))

    def abi_with(self, features: Collection[str]) -> str:
        """The ABI that some features imply, on a target whose callee-saved registers depend on one."""
        implied = self._hand_kept.get("abi", {}).get("by_feature", {})
        return str(next((abi for feature, abi in implied.items() if feature in features), ""))

    @property
    def abi_pattern(self) -> str:
        """What finds such an ABI in the name of a mask; empty on other targets."""
        return str(self._hand_kept.get("abi", {}).get("in_masks", ""))

    def saved_under(self, words: Collection[str], system: str = "") -> tuple[str, ...]:
        """What a function must save, given the names of its calling convention and its attributes."""
        usual = self.callee_saved(system)
        rules = [rule for rule in self._hand_kept.get("conventions", ()) if any(word in words for word in rule["for"])]
        rule: dict[str, str] = next((rule for rule in rules if "adds" not in rule), {})
        if "mask" in rule:
            preserved = self._preserved(rule["mask"])
            inner = {part for name in preserved for part in self.parts(name).values()}
            return tuple(name for name in preserved if name not in inner)
        saved = self._existing(rule["saves"]) if "saves" in rule else (*usual, *self._existing(rule.get("also", "")))
        saved += self._existing(" ".join(each.get("adds", "") for each in rules))
        return tuple(name for name in dict.fromkeys(saved) if name not in self._existing(rule.get("not", "")))

    def argument_registers(self, system: str = "") -> tuple[str, ...]:
        return self._existing(self._fact("arguments", system) or "")

    def return_registers(self, system: str = "") -> tuple[str, ...]:
        return self._existing(self._fact("results", system) or "")

    @cached_property
    def exception_registers(self) -> tuple[str, ...]:
        """The registers in which a landing pad receives the exception's address and its selector."""
        return self._existing(self._fact("exception_registers") or "")

    def frame_pointer(self, system: str = "") -> str | None:
        return self._fact("frame_pointer", system) or None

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
        return self._existing(self._hand_kept.get("rounding_registers", ""))

    def stack_alignment(self, system: str = "") -> int:
        """In bytes, on entry to a function."""
        return int(self._fact("stack_alignment", system) or 16)

    @cached_property
    def stack_pointer(self) -> str | None:
        return self._fact("stack_pointer") or None

    @property
    def flags_register(self) -> str | None:
        return self._hand_kept.get("flags_register")

    @property
    def general_class(self) -> str | None:
        """The class of the general-purpose registers at their full width."""
        return self._fact("general_class") or None
