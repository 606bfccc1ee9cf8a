"""What a .mir file says about a function besides its body: register classes, frame objects, jump tables.

Values have the shape that YAML gives them, all scalars being strings. Each key also keeps its text, so that keys which
mirviz does not know are printed as they were read. A dump's header has values only.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

_TRUE = ("true", "yes", "on", "y")
_INTEGER = re.compile(r"-?\d{1,20}")
_BLOCK = re.compile(r"%bb\.(\d{1,9})")


@dataclass(frozen=True, slots=True)
class FrameObject:
    name: str  # %stack.0, %fixed-stack.1
    size: int | None
    alignment: int | None
    offset: int | None
    #: None where the input does not tell: a dump lists spill slots and variables alike.
    is_spill_slot: bool | None
    variable: str = ""
    #: Whether its size is multiplied by the processor's vector length.
    is_scalable: bool = False

    @property
    def size_text(self) -> str:
        return "" if self.size is None else f"{'vscale × ' * self.is_scalable}{self.size} bytes"


@dataclass(frozen=True, eq=False)
class Header:
    values: Mapping[str, Any] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)

    def with_value(self, key: str, value: Any) -> "Header":
        return Header({**self.values, key: value}, {k: text for k, text in self.texts.items() if k != key})

    def says(self, key: str) -> bool | None:
        """A property such as `tracksRegLiveness`, `isSSA` or `noPhis`; None if it is not stated."""
        value = self.values.get(key)
        return value.lower() in _TRUE if isinstance(value, str) else None

    def frame_says(self, key: str) -> bool:
        """Whether `frameInfo` states a property such as `hasCalls`. A dump states none."""
        return _text(self._frame_info.get(key)).lower() in _TRUE

    def frame_number(self, key: str) -> int:
        """A size or an alignment from `frameInfo`; 0 if it is not stated."""
        return _integer(self._frame_info.get(key)) or 0

    @property
    def _frame_info(self) -> Mapping[str, Any]:
        section = self.values.get("frameInfo")
        return section if isinstance(section, dict) else {}

    def entries(self, key: str) -> list[dict[str, Any]]:
        """The mappings listed under `key`."""
        return _mappings(self.values.get(key))

    @cached_property
    def classes(self) -> Mapping[str, str]:
        return {
            f"%{entry['id']}": entry["class"]
            for entry in self.entries("registers")
            if isinstance(entry.get("id"), str) and isinstance(entry.get("class"), str)
        }

    @cached_property
    def live_ins(self) -> Mapping[str, str | None]:
        """The physical registers that the function receives, each with the virtual one that it is copied to."""
        return {
            "$" + entry["reg"].lstrip("$%"): _text(entry.get("virtual-reg")) or None
            for entry in self.entries("liveins")
            if isinstance(entry.get("reg"), str)
        }

    @cached_property
    def frame(self) -> Mapping[str, FrameObject]:
        objects = (
            FrameObject(
                f"%{prefix}.{_text(entry.get('id'))}",
                _integer(entry.get("size")),
                _integer(entry.get("alignment")),
                _integer(entry.get("offset")),
                None if entry.get("type") == "unknown" else entry.get("type") == "spill-slot",
                _text(entry.get("name")),
                _text(entry.get("stack-id")).startswith("scalable"),
            )
            for key, prefix in (("fixedStack", "fixed-stack"), ("stack", "stack"))
            for entry in self.entries(key)
        )
        return {item.name: item for item in objects}

    @cached_property
    def spill_slots(self) -> frozenset[str]:
        """The frame objects that are known to be."""
        return frozenset(name for name, item in self.frame.items() if item.is_spill_slot)

    @property
    def has_variable_sized_objects(self) -> bool:
        return any(entry.get("type") == "variable-sized" for entry in self.entries("stack"))

    @cached_property
    def jump_tables(self) -> Mapping[int, tuple[int, ...]]:
        section = self.values.get("jumpTable")
        return {
            _integer(table.get("id")) or 0: tuple(
                int(match[1]) for block in table["blocks"] if (match := _BLOCK.match(_text(block)))
            )
            for table in _mappings(section.get("entries") if isinstance(section, dict) else None)
            if isinstance(table.get("blocks"), list)
        }


def _mappings(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _integer(value: Any) -> int | None:
    return int(value) if _INTEGER.fullmatch(_text(value)) else None
