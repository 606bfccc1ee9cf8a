"""Find the target from a triple, or from the names in the code."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from mirviz.errors import MirvizError
from mirviz.targets.hand_kept import all_quirks, hand_kept
from mirviz.targets.search_path import TableFolder, table_folder, target_folders
from mirviz.targets.target import Target, load

# Enough opcodes to tell the targets apart; each costs a search of every table.
_SAMPLE = 24
# What may follow an architecture's name in a triple: a version, a width or a variant.
_SUFFIX = r"v\d.*|_.*|\d[\d.]*(?:v\d.*)?"
_TEXTBOOK_REGISTER = re.compile(r"\$(?:[afkrstv]\d+|[a-d]x?|[fgs]p|pc|ra|at|zero)")


def names() -> tuple[str, ...]:
    """Return the names of the targets that have usable tables."""
    return tuple(sorted(name for name, _ in _usable_tables()))


def emulated() -> list[Target]:
    """Return the targets whose code can be run."""
    return [load(name) for name, quirks in all_quirks().items() if quirks.emulator.machine and load(name).known]


def emulated_titles() -> str:
    return " and ".join(target.quirks.emulator.title for target in reversed(emulated()))


def _usable_tables() -> Iterator[tuple[str, TableFolder]]:
    """A damaged folder is an error only for code that may be its target's."""
    for name in target_folders():
        try:
            if tables := table_folder(name):
                yield name, tables
        except MirvizError:
            continue


@cache
def owners() -> dict[str, str]:
    """The target of each `-march` name and architecture."""
    found: dict[str, str] = {}
    for name, tables in _usable_tables():
        found = dict.fromkeys((*tables.marches, *tables.marches.values(), *tables.architectures), name) | found
    return found | {name: name for name in target_folders()}


def from_triple(text: str) -> Target:
    """The target of a triple or an `-march` name. An unknown one is named after its architecture."""
    words = text.strip().lower().split("-")
    architecture = words[0] or "unknown"
    if name := owners().get("-".join(words[:2])) or owners().get(architecture):
        return load(name)
    return load(architecture if architecture == "unknown" else owner_of_variant(architecture))


@cache
def owner_of_variant(architecture: str) -> str:
    for stem in sorted(filter(architecture.startswith, owners()), key=len, reverse=True):
        if re.fullmatch(_SUFFIX, architecture.removeprefix(stem)):
            return owners()[stem]
    for name in target_folders():
        if re.fullmatch(hand_kept(name).get("architectures", ""), architecture):
            return name
    for name in target_folders():
        table_folder(name)  # Raises if a damaged folder may be the one.
    return architecture


def guess(opcodes: Collection[str], registers: Collection[str]) -> Target:
    """The target that explains most of these names, or the one named `unknown`.

    Several targets have `$r0`, `$sp` and `ADD`, and so do textbooks. So a target must know most of the registers
    and at least half of the opcodes, and some name must be unlike a textbook's. Among equals the hand-kept
    `guess_order` decides, and without that none is chosen.
    """
    unknown = load("unknown")
    own = [name for name in sorted(set(opcodes)) if not unknown.opcode(name).known]
    physical = {name for name in registers if name.startswith("$")} - {"$noreg"}
    if not any(map(_is_distinctive, (*own, *physical))):
        return unknown
    own = own[:: len(own) // _SAMPLE + 1]

    def evidence(target: Target) -> int:
        known = [name for name in own if target.owns(name)]
        if 2 * len(known) < len(own):
            return 0
        known_registers = physical & target.registers.keys() if physical else set()
        if 4 * len(known_registers) < 3 * len(physical) or not any(map(_is_distinctive, (*known, *known_registers))):
            return 0
        return 2 * len(known) + len(known_registers)

    scores = {name: score for name in names() if (score := evidence(load(name)))}
    ranks = {name: (-score, hand_kept(name).get("guess_order", len(names()))) for name, score in scores.items()}
    best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    return load(best[0]) if len(best) == 1 else unknown


def narrowed(target: Target, registers: Collection[str]) -> Target:
    """Return the 32-bit form of a guessed target, if all the registers that a function names show that it is one."""
    code = target.quirks.code
    if not code.narrower_target or any(re.fullmatch(code.wide_registers, name) for name in registers):
        return target
    return narrow if (narrow := load(code.narrower_target)).stack_pointer in registers else target


def _is_distinctive(name: str) -> bool:
    """Whether a textbook would hardly name a register or an opcode so."""
    return not _TEXTBOOK_REGISTER.fullmatch(name) if name.startswith("$") else not (name.isalpha() and name.isupper())
