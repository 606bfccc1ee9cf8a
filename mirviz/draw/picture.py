"""A picture gives the shapes in any part of itself, and says what is at a point. The screen and exports both ask it."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mirviz.draw.shapes import LINE, Box, Shape, Text, label, shifted, text_width
from mirviz.layout import Rect
from mirviz.view.viewpoint import Selection


class LegendKey(NamedTuple):
    """One line of a legend."""

    meaning: str
    colour: str
    #: `row` (a tinted line), `text`, `box`, `dashed-box`, `arrow`, `hollow-arrow`, `dashed-arrow` or `thick-arrow`.
    style: str = "row"
    mark: str = ""


class Hit(NamedTuple):
    #: What a click chooses: a Selection, or something that only the picture's own panel understands.
    subject: Any
    #: Plain text.
    tip: str = ""


class Picture(ABC):
    width: float
    height: float

    @abstractmethod
    def shapes(self, area: Rect, scale: float) -> Iterable[Shape]:
        """Return at least the shapes that touch `area`, from back to front, with the detail that suits `scale`."""

    def all_shapes(self) -> Iterable[Shape]:
        return self.shapes(Rect(0, 0, self.width, self.height), 1.0)

    def hit(self, x: float, y: float) -> Hit | None:
        return None

    def locate(self, selection: Selection) -> Rect | None:
        return None

    def places(self, selection: Selection) -> list[Rect]:
        """Return the parts that stand for exactly this block, this instruction, or the value with this name."""
        return []

    @property
    def legend(self) -> Sequence[LegendKey]:
        return ()


@dataclass(eq=False)
class Drawing(Picture):
    """A picture that is small enough to be a list of shapes."""

    width: float = 0
    height: float = 0
    parts: list[Shape] = field(default_factory=list)
    #: Later ones lie on top.
    targets: list[tuple[Rect, Hit]] = field(default_factory=list)
    keys: list[LegendKey] = field(default_factory=list)

    def add(self, other: "Drawing", x: float, y: float) -> None:
        """Draw another drawing with its corner at a point, and grow to hold it."""
        self.parts += (shifted(part, x, y) for part in other.parts)
        self.targets += ((rect._replace(x=rect.x + x, y=rect.y + y), hit) for rect, hit in other.targets)
        self.keys += [key for key in other.keys if key not in self.keys]
        self.width, self.height = max(self.width, x + other.width), max(self.height, y + other.height)

    def shapes(self, area: Rect, scale: float) -> Iterable[Shape]:
        top, bottom = area.y - 3 * LINE, area.y + area.height + LINE
        return (
            part
            for part in self.parts
            if not isinstance(part, Text | Box)
            or (part.y < bottom and part.y + (part.height if isinstance(part, Box) else 0) > top)
        )

    def hit(self, x: float, y: float) -> Hit | None:
        return next((hit for rect, hit in reversed(self.targets) if contains(rect, x, y)), None)

    def locate(self, selection: Selection) -> Rect | None:
        for part in ("instruction", "value", "block"):
            if (wanted := getattr(selection, part)) is not None:
                for rect, hit in self.targets:
                    if isinstance(hit.subject, Selection) and getattr(hit.subject, part) == wanted:
                        return rect
        return None

    def places(self, selection: Selection) -> list[Rect]:
        chosen = [(rect, hit.subject) for rect, hit in self.targets if isinstance(hit.subject, Selection)]
        if selection.value is not None:
            return [rect for rect, each in chosen if each.value == selection.value]
        found = [(rect, each.value) for rect, each in chosen if each.id == selection.id]
        # A click on one of several values keeps the chosen instruction, but does not stand for it.
        return [rect for rect, value in found if value is None or len(found) == 1]

    @property
    def legend(self) -> Sequence[LegendKey]:
        return self.keys


def message(text: str) -> Drawing:
    """Return a picture of a sentence, for a view that has nothing to draw."""
    lines = textwrap.wrap(text, 80)
    parts: list[Shape] = [label(16, 16 + row * LINE, line, "muted") for row, line in enumerate(lines)]
    return Drawing(32 + max(map(text_width, lines)), 32 + len(lines) * LINE, parts)


def contains(rect: Rect, x: float, y: float) -> bool:
    return rect.x <= x < rect.x + rect.width and rect.y <= y < rect.y + rect.height
