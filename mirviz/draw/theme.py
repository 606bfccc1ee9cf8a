"""Pictures name their colours by meaning; a theme turns the names into values when the picture is painted."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from mirviz.files import RESOURCES

THEMES = tuple(sorted(path.stem for path in (RESOURCES / "themes").glob("*.toml")))


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    dark: bool
    colours: Mapping[str, str]

    def __getitem__(self, colour: str) -> str:
        """`added` is the colour itself, and `added/15` a tint: 15 parts of it in 100 of the card's colour."""
        name, _, share = colour.partition("/")
        return _mix(self.colours[name], self.colours["card"], int(share)) if share else self.colours[name]


@cache
def theme_named(name: str) -> Theme:
    return Theme(name, **tomllib.loads((RESOURCES / "themes" / f"{name}.toml").read_text("utf-8")))


@lru_cache(maxsize=1024)
def _mix(colour: str, base: str, share: int) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(base[1:]), strict=True)
    return "#" + bytes(round((top * share + bottom * (100 - share)) / 100) for top, bottom in pairs).hex()
