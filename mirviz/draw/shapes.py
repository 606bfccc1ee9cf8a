"""What every picture is made of: boxes, paths and lines of text. Colours are names from the theme.

All text is in the bundled monospace font, so it can be measured, and every picture composed, without Qt.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

FONT_FAMILY = "JetBrains Mono"
FONT_SIZE = 12.0
#: The advance of a character, the height of a line and the depth of its baseline, at FONT_SIZE.
CHAR = 7.2
LINE = 17.0
BASELINE = 12.6
#: The least size that is still 7 pt in a figure that has not shrunk.
SMALL = 9.4

Point = tuple[float, float]


class Span(NamedTuple):
    text: str
    colour: str = "ink"
    bold: bool = False
    #: The index of the operand that this text is a part of.
    operand: int | None = None


Spans = tuple[Span, ...]


class Text(NamedTuple):
    """One line. `y` is its top, and it is LINE * size / FONT_SIZE high."""

    x: float
    y: float
    spans: Spans
    size: float = FONT_SIZE


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str | None = None
    stroke: str | None = None
    thickness: float = 1.0
    radius: float = 0.0
    dashed: bool = False


class Path(NamedTuple):
    """A path from `start`. Each segment is an end point (2 numbers), or control points and then the end (4 or 6)."""

    start: Point
    segments: tuple[tuple[float, ...], ...]
    stroke: str | None
    thickness: float = 1.0
    dashed: bool = False
    #: A filled path is closed.
    fill: str | None = None


Shape = Text | Box | Path


def columns(spans: Spans) -> int:
    return sum(len(span.text) for span in spans)


def text_width(text: str | Spans, size: float = FONT_SIZE) -> float:
    return (len(text) if isinstance(text, str) else columns(text)) * CHAR * size / FONT_SIZE


def label(x: float, y: float, text: str, colour: str = "ink", size: float = FONT_SIZE, bold: bool = False) -> Text:
    return Text(x, y, (Span(text, colour, bold),), size)


def centred(x: float, y: float, text: str, colour: str = "ink", size: float = FONT_SIZE, bold: bool = False) -> Text:
    return label(x - text_width(text, size) / 2, y - LINE * size / FONT_SIZE / 2, text, colour, size, bold)


def polyline(
    points: Sequence[Point], colour: str, thickness: float = 1, dashed: bool = False, radius: float = 0
) -> Path:
    segments: list[tuple[float, ...]] = []
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        if reach := radius and min(radius, math.dist(before, corner) / 2, math.dist(corner, after) / 2):
            segments += [_towards(corner, before, reach), (*corner, *_towards(corner, after, reach))]
        else:
            segments.append(corner)
    return Path(points[0], (*segments, points[-1]), colour, thickness, dashed)


def arrowhead(tail: Point, tip: Point, colour: str, size: float = 8, hollow: bool = False) -> Path:
    x, y = _towards(tip, tail, size)
    across, down = (tip[1] - y) * 0.45, (x - tip[0]) * 0.45
    return Path(tip, ((x + across, y + down), (x - across, y - down)), colour, 1, False, "card" if hollow else colour)


def arrow(
    points: Sequence[Point], colour: str, thickness: float = 1.3, dashed: bool = False, hollow: bool = False
) -> Iterator[Path]:
    """Draw a polyline with rounded corners and an arrowhead."""
    yield polyline((*points[:-1], _towards(points[-1], points[-2], 3)), colour, thickness, dashed, radius=7)
    yield arrowhead(points[-2], points[-1], colour, 6.5 + thickness, hollow)


def spline(points: Sequence[Point], colour: str, thickness: float = 1, dashed: bool = False) -> Path:
    """Return a spline. `points` are a start, and then three for each cubic Bézier curve."""
    curves = tuple((*points[at], *points[at + 1], *points[at + 2]) for at in range(1, len(points), 3))
    return Path(points[0], curves, colour, thickness, dashed)


def spline_arrow(
    points: Sequence[Point], colour: str, thickness: float = 1.3, dashed: bool = False, hollow: bool = False
) -> Iterator[Path]:
    """Draw a spline with an arrowhead."""
    tip = points[-1]
    tail = next((point for point in reversed(flattened(points[-4:])) if math.dist(point, tip) > 6), points[-4])
    yield spline((*points[:-1], _towards(tip, tail, 3)), colour, thickness, dashed)
    yield arrowhead(tail, tip, colour, 6.5 + thickness, hollow)


def flattened(points: Sequence[Point]) -> list[Point]:
    """Return a polyline that follows a spline closely."""
    line = [points[0]]
    for at in range(0, len(points) - 1, 3):
        a, b, c, d = (complex(*point) for point in points[at : at + 4])
        for t in (step / 24 for step in range(1, 25)):
            point = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
            line.append((point.real, point.imag))
    return line


def curved_arrow(
    start: Point, first: Point, second: Point, end: Point, colour: str, thickness: float = 1.5
) -> Iterator[Shape]:
    """Draw a cubic curve from a dot to an arrowhead."""
    yield Path(start, ((*first, *second, *_towards(end, second, 4)),), colour, thickness)
    yield Box(start[0] - 2.5, start[1] - 2.5, 5, 5, colour, radius=2.5)
    yield arrowhead(second, end, colour, 6 + thickness)


def shifted(shape: Shape, right: float, down: float) -> Shape:
    if not isinstance(shape, Path):
        return shape._replace(x=shape.x + right, y=shape.y + down)
    segments = tuple(tuple(v + (down if i % 2 else right) for i, v in enumerate(part)) for part in shape.segments)
    return shape._replace(start=(shape.start[0] + right, shape.start[1] + down), segments=segments)


def _towards(start: Point, goal: Point, distance: float) -> Point:
    share = distance / (math.dist(start, goal) or 1)
    return start[0] + (goal[0] - start[0]) * share, start[1] + (goal[1] - start[1]) * share
