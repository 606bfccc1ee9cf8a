"""Read a target's hand-kept file, which says what LLVM's tables do not. Every key is optional."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from mirviz.errors import MirvizError
from mirviz.files import decode, read_bytes
from mirviz.targets.search_path import HAND_KEPT, target_folders

_SECTIONS = ("probe", "frame", "code", "passes", "compiler", "finishing", "emulator")
_NOT_INHERITED = ("architectures", "probe", "emulator", "guess_order")


@cache
def hand_kept(name: str, extended_by: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return the keys of all the target's files. One earlier on the search path replaces a later one's, key by key."""
    facts: dict[str, Any] = {}
    for folder in reversed(target_folders().get(name, ())):
        if (folder / HAND_KEPT).exists():
            facts = _merged(facts, _read(folder / HAND_KEPT))
    if (base := facts.get("extends")) and base not in (name, *extended_by):
        inherited = hand_kept(base, (name, *extended_by))
        return _merged({key: value for key, value in inherited.items() if key not in _NOT_INHERITED}, facts)
    return facts


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    return base | own | {key: base[key] | own[key] for key in _SECTIONS if key in base and key in own}


def _read(path: Path) -> dict[str, Any]:
    import tomllib  # Most opcodes need no hand-kept fact, and text commands must start fast.

    try:
        return tomllib.loads(decode(read_bytes(path)))
    except tomllib.TOMLDecodeError as error:
        fault, _, place = str(error).partition(" (at ")
        line, column = map(int, re.findall(r"\d+", place)) if "line" in place else (None, None)
        raise MirvizError(f"is not TOML: {fault.lower()}", str(path), line, column) from None


def expand_register_list(names: str) -> tuple[str, ...]:
    """The registers of a hand-kept list: `$x{0..2} $lr` gives $x0, $x1, $x2 and $lr."""
    found: list[str] = []
    for name in names.split():
        if run := re.fullmatch(r"(.*)\{(\d{1,4})\.\.(\d{1,4})\}(.*)", name):
            found += [f"{run[1]}{number}{run[4]}" for number in range(int(run[2]), int(run[3]) + 1)]
        else:
            found.append(name)
    return tuple(found)
