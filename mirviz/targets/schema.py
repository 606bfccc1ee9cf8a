"""Check the types of a hand-kept file's keys, so that a mistake is reported where it is and not where it is used."""

import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import msgspec

from mirviz.errors import MirvizError
from mirviz.targets.quirks import Quirks

_Convention = TypedDict(
    "_Convention",
    {
        "for": list[str],
        "mask": NotRequired[str],
        "saves": NotRequired[str],
        "also": NotRequired[str],
        "adds": NotRequired[str],
        "not": NotRequired[str],
    },
)


def _rule(**keys: Any) -> Any:
    """A table with these keys. A pair gives an optional key's type and default."""
    columns: list[Any] = [(key, *kind) if isinstance(kind, tuple) else (key, kind) for key, kind in keys.items()]
    return msgspec.defstruct("Rule", columns, forbid_unknown_fields=True, kw_only=True)


def _rules(**keys: Any) -> Any:
    return list[_rule(**keys)]  # type: ignore[misc]


_TEXTS = (
    "extends architectures general_class stack_pointer frame_pointer base_pointer flags_register rounding_registers "
    "exception_registers platform_register reserved reservable maybe_reserved optional arguments results containers "
    "jump unreserved undrawn"
)
_TYPES: dict[str, Any] = {
    **dict.fromkeys(_TEXTS.split(), str),
    **dict.fromkeys(("guess_order", "stack_alignment"), int),
    "always": int | str,
    **dict.fromkeys(("spills", "flagged_moves"), bool),
    **dict.fromkeys(("conditions", "newer_registers"), list[str]),
    **dict.fromkeys(("reserved_by", "labels", "abi_names", "only_with_index", "swaps"), dict[str, str]),
    **Quirks.__annotations__,
    "moves": dict[str, list[str]],
    "on": dict[str, dict[str, str | int]],
    "conventions": list[_Convention],
    "abi": _rule(by_feature=dict[str, str], in_masks=str),
    "probe": _rule(
        triples=(list[str], []),
        cpu=(str, ""),
        subtargets=(list[str], []),
        attributes=(dict[str, str], {}),
        own_units=(str, ""),
    ),
    "banks": _rules(
        title=str, rows=str, optional=(bool, False), has_limit=(bool, True), counts_as=(str, ""), width=(str, "")
    ),
    "whole_writes": _rules(to=str, defines=str),
    "spill_code": _rules(classes=str, spill=(str, ""), reload=(str, ""), stack_id=(str, "")),
    "renamed": _rules(old=str, new=str, drop_last=(bool, False)),
    "addresses": _rules(opcodes=str, base=str, after=(int, 0)),
    "condition_operands": _rules(opcodes=str, operand=int),
    "selects": _rules(if_true=int, if_false=int, widths=dict[str, int], condition=(int, 0), changes=(str, "")),
}
#: Keys whose texts are regular expressions, at any depth.
_PATTERNS = re.compile(
    r"architectures|opcodes|classes|base|old|in_masks|commuting|configured_vectors|telling_comments|\w+_(?:moves|selects|readers|opcodes)"
    r"|(?:early|wide|newer)_registers"
)


def check_hand_kept(facts: dict[str, Any], text: str, path: Path) -> None:
    """Raise `MirvizError` at the first key that mirviz could not use."""
    for key, value in facts.items():
        if fault := _fault(key, value):
            place = re.search(rf"(?m)^[ \t\[]*{re.escape(key)}\b", text)
            raise MirvizError(f"`{key}` {fault}", str(path), place and text.count("\n", 0, place.start()) + 1)


def _fault(key: str, value: Any) -> str:
    if key not in _TYPES:
        return "is not a key of this file"
    try:
        msgspec.convert(value, _TYPES[key])
        for pattern in _patterns(key, value):
            re.compile(pattern)
    except msgspec.ValidationError as error:
        return f"is wrong: {error}"
    except re.error as error:
        return f"has a pattern that is not a regular expression: {error}"
    if key in Quirks.__annotations__ and (odd := value.keys() - {each.name for each in fields(_TYPES[key])}):
        return f"has no key `{min(odd)}`"
    return ""


def _patterns(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value if key == "on" else ()
        for inner, item in value.items():
            yield from _patterns(inner, item)
    elif isinstance(value, list):
        for item in value:
            yield from _patterns(key, item)
    elif isinstance(value, str) and _PATTERNS.fullmatch(key):
        yield value
