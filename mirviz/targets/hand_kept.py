"""Read a target's hand-kept file, which says what LLVM's tables do not. Every key is optional."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from mirviz.errors import MirvizError
from mirviz.files import decode, read_bytes
from mirviz.targets.quirks import Quirks, quirks_in
from mirviz.targets.search_path import HAND_KEPT, SHIPPED, target_folders

_SECTIONS = ("probe", *Quirks.__annotations__)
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


@cache
def all_quirks() -> Mapping[str, Quirks]:
    """Return every target's, for the questions that are asked before the target is known."""
    return {name: quirks_in(hand_kept(name)) for name in sorted(target_folders())}


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    return base | own | {key: base[key] | own[key] for key in _SECTIONS if key in base and key in own}


def _read(path: Path) -> dict[str, Any]:
    import tomllib  # Most opcodes need no hand-kept fact, and text commands must start fast.

    text = decode(read_bytes(path))
    try:
        facts = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        fault, _, place = str(error).partition(" (at ")
        line, column = map(int, re.findall(r"\d+", place)) if "line" in place else (None, None)
        raise MirvizError(f"is not TOML: {fault.lower()}", str(path), line, column) from None
    except (RecursionError, ValueError):
        raise MirvizError("has a value that is nested too deep, or a number that is too long", str(path)) from None
    if SHIPPED not in path.parents:
        from mirviz.targets.schema import check_hand_kept

        check_hand_kept(facts, text, path)
    return facts


def expand_register_list(names: str) -> tuple[str, ...]:
    """The registers of a hand-kept list: `$x{0..2} $lr` gives $x0, $x1, $x2 and $lr."""
    found: list[str] = []
    for name in names.split():
        if run := re.fullmatch(r"(.*)\{(\d{1,4})\.\.(\d{1,4})\}(.*)", name):
            found += [f"{run[1]}{number}{run[4]}" for number in range(int(run[2]), int(run[3]) + 1)]
        else:
            found.append(name)
    return tuple(found)
