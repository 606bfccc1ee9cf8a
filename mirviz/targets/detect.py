"""Find the target from a triple, or from the names in the code."""

import re
from collections.abc import Collection

from mirviz.targets.target import Target, load

_ARCHITECTURES = {
    r"aarch64.*|arm64.*": "aarch64",
    r"x86[_-]64h?|amd64": "x86-64",
    r"x86|i[3-9]86": "x86",
    r"(arm|thumb|xscale)(eb)?(v.*)?": "arm",
    r"riscv.*": "riscv",
}
# Enough names to tell the targets apart; each costs a search of every table.
_SAMPLE = 200


def from_triple(text: str) -> Target:
    """The target of a triple or an `-march` name. An unknown one is named after its architecture."""
    text = text.strip().lower()
    architecture = "x86-64" if text.startswith("x86-64") else text.partition("-")[0]
    names = (name for pattern, name in _ARCHITECTURES.items() if re.fullmatch(pattern, architecture))
    return load(next(names, architecture or "unknown"))


def guess(opcodes: Collection[str], registers: Collection[str]) -> Target:
    """The target that explains most of these names, or the one named `unknown`.

    Several targets have `$r0`, `$sp` and `ADD`, and so do textbooks. So a target must know most of the registers
    and at least half of the opcodes, and some name must be too odd to be made up.
    """
    unknown = load("unknown")
    own = [name for name in sorted(set(opcodes)) if not unknown.opcode(name).known][:_SAMPLE]
    physical = {name for name in registers if name.startswith("$")} - {"$noreg"}

    def evidence(target: Target) -> int:
        known_opcodes = [name for name in own if target.owns(name)]
        known_registers = physical & target.registers.keys() if physical else set()
        if 2 * len(known_opcodes) < len(own) or 4 * len(known_registers) < 3 * len(physical):
            return 0
        odd_opcode = any(not name.isalpha() or not name.isupper() for name in known_opcodes)
        odd_register = any(not re.fullmatch(r"\$(r\d+|[a-d]x?|sp|fp|pc|[fst]\d+)", name) for name in known_registers)
        return 2 * len(known_opcodes) + len(known_registers) if odd_opcode or odd_register else 0

    scores = {name: evidence(load(name)) for name in ("aarch64", "x86-64", "arm", "riscv")}
    best = max(scores, key=scores.__getitem__)
    return load(best) if scores[best] else unknown
