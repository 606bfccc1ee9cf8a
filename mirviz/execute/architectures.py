"""The processors that can be emulated: what their hand-kept files say, in Unicorn's numbers."""

import re
from collections.abc import Mapping
from functools import cache
from importlib import import_module

import unicorn

from mirviz.execute.processors import processor_code
from mirviz.targets import Target, emulated
from mirviz.targets.hand_kept import expand_register_list


class Architecture:
    def __init__(self, target: Target) -> None:
        self.target, self.code = target, processor_code(target)
        self.facts = facts = target.quirks.emulator
        self._family, mode, model = facts.unicorn
        self._constants = import_module(f"unicorn.{self._family.lower()}_const")
        #: The architecture, mode and processor model.
        self.unicorn: tuple[int, int, int] = (
            getattr(unicorn, f"UC_ARCH_{self._family}"),
            getattr(unicorn, f"UC_MODE_{mode}"),
            getattr(self._constants, f"UC_CPU_{self._family}_{model}"),
        )
        self.pc, self.sp = self.register(facts.pc), self.register(target.stack_pointer or "")
        #: The register that holds the return address, or None if the stack does.
        self.link = self.register(link) if (link := target.quirks.code.link_register) else None
        self.thread_pointer = self.register(facts.thread_pointer)
        self.integer_arguments = tuple(self._registers(facts.integer_arguments).values())
        self.float_arguments = tuple(self._registers(facts.float_arguments).values())
        self.integer_results = tuple(self._registers(facts.integer_results).values())
        self.preserved = self._registers(facts.preserved)
        self.scratch = tuple(self._registers(facts.scratch).values())
        self.initial_values = {self.register(name): value for name, value in facts.initial_values.items()}
        self.system_call_instructions = [self._constant("INS", name) for name in facts.system_call_instructions]
        self.trap = re.compile(facts.trap.encode())
        #: Instructions that Unicorn runs without complaint but not faithfully, each with its description.
        self.unfaithful = tuple((re.compile(pattern.encode()), words) for words, pattern in facts.unfaithful.items())

    def __reduce__(self) -> tuple[object, tuple[Target]]:
        return architecture_of, (self.target,)

    def _constant(self, kind: str, name: str) -> int:
        return int(getattr(self._constants, f"UC_{self._family}_{kind}_{name.upper()}"))

    def register(self, name: str) -> int:
        return self._constant("REG", name.lstrip("$"))

    def _registers(self, names: str) -> Mapping[str, int]:
        return {name: self.register(name) for name in expand_register_list(names)}


@cache
def architecture_of(target: Target) -> Architecture:
    return Architecture(target)


def architecture_for(machine: str) -> Architecture | None:
    """Return the one for the machine that an ELF header names."""
    return next((architecture_of(each) for each in emulated() if each.quirks.emulator.machine == machine), None)
