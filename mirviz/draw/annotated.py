"""The user's notes, highlights and arrows over any view but the code, which has rows for them.

A subject is found among what a click can choose in the picture, or else by its name in the picture's text. A note puts
a number on its subject and its words under the picture, so that it covers nothing.
"""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.draw.overlays.annotations import names_of
from mirviz.draw.picture import Drawing, Hit, LegendKey, Picture, contains
from mirviz.draw.shapes import (
    CHAR,
    FONT_SIZE,
    LINE,
    SMALL,
    Box,
    Path,
    Point,
    Shape,
    Text,
    arrowhead,
    centred,
    curved_arrow,
    label,
    text_width,
)
from mirviz.layout import Rect, bounds
from mirviz.view.markup import Annotation, Subject
from mirviz.view.viewpoint import Selection, Viewpoint

_EDGE, _RADIUS, _CLEAR = 10.0, 6.5, 3.0
#: A place that is narrower or lower than this has no room around it for a broad ring.
_SMALL = 24.0
_NOTE_COLUMNS = (28, 80)
#: How far an arrow may bow out, as shares of its length.
_BOWS = (0.2, -0.2, 0.4, -0.4, 0.7, -0.7)
_WORD = re.compile(r"[%$]?\w+(?:[.:]\w+)*")


def annotated(picture: Picture, viewpoint: Viewpoint) -> Picture:
    """Return the picture with the viewpoint's annotations on it."""
    if not viewpoint.markup.annotations or isinstance(picture, CodePicture | AnnotatedPicture):
        return picture
    return AnnotatedPicture(picture, viewpoint)


def unannotated(picture: Picture) -> Picture:
    return picture.base if isinstance(picture, AnnotatedPicture) else picture


def stand_ins(subject: Subject, viewpoint: Viewpoint) -> Iterator[Sequence[int | str]]:
    """Yield the groups of ids or names by which a view may show a subject, the best first.

    An instruction is stood for by its place or its results, and a value's virtual registers by its registers and slots.
    """
    function = viewpoint.function
    names: Iterable[str] = ()
    if subject.kind == "value":
        names = names_of(subject, viewpoint)
    elif subject.id is not None and subject.kind == "instruction":
        yield [subject.id]
        if site := function.find(subject.id):
            yield [str(site.at)]
            names = [each.name for each in site.instruction.defs if each.is_virtual]
    elif subject.id is not None and (block := function.by_id.get(subject.id)):
        yield from ([block.id], [block.name])
    yield sorted(name for name in names if name[0] == "%" and not name.startswith("%stack."))
    yield sorted(names)


class AnnotatedPicture(Picture):
    def __init__(self, base: Picture, viewpoint: Viewpoint) -> None:
        self.base, self._viewpoint = base, viewpoint
        self.width, self.height = base.width, base.height
        #: The annotations whose subjects are in the picture.
        self.shown: list[Annotation] = []
        #: The notes' words, under the picture.
        self.notes: list[Shape] = []
        self._parts: list[Shape] = []
        self._tips: list[tuple[Rect, str]] = []
        self._words = _words_in(base.parts) if isinstance(base, Drawing) else {}
        # On the screen, a chart may be too large to read through.
        words = _words_in(base.all_shapes()) if viewpoint.is_figure and not self._words else self._words
        self._text = [place for places in words.values() for place in places]
        notes: dict[Rect, list[Annotation]] = {}
        for annotation in viewpoint.markup.annotations:
            places, ends = (self._places(each) if each else [] for each in (annotation.subject, annotation.to))
            if not places or (annotation.to and not ends):
                continue
            self.shown.append(annotation)
            if ends:
                self._parts += self._arrow(places[-1], ends[-1])
            elif annotation.kind == "highlight":
                self._parts += chain.from_iterable(map(_highlight, places))
            if annotation.text:
                notes.setdefault(places[-1], []).append(annotation)
        for number, (place, own) in enumerate(notes.items(), 1):
            self._add_note(number, place, "\n".join(each.text for each in own))

    def shapes(self, area: Rect, scale: float) -> Iterable[Shape]:
        return chain(self.base.shapes(area, scale), self._parts, self.notes)

    def hit(self, x: float, y: float) -> Hit | None:
        hit = self.base.hit(x, y) if y < self.base.height else None
        notes = [text for place, text in self._tips if contains(place, x, y)]
        return hit and hit._replace(tip="\n".join((hit.tip, *notes)))

    def locate(self, selection: Selection) -> Rect | None:
        return self.base.locate(selection)

    @property
    def legend(self) -> Sequence[LegendKey]:
        return self.base.legend

    def _places(self, subject: Subject) -> list[Rect]:
        """Return where the subject is drawn, or else what stands for it."""
        blocks = self._viewpoint.function.by_id
        for group in stand_ins(subject, self._viewpoint):
            drawn = []
            for each in group:
                if isinstance(each, int):
                    drawn += self.base.places(Selection(each) if each in blocks else Selection(instruction=each))
                else:  # of a whole row, take the name
                    drawn += (part for part in self.base.places(Selection(value=each)) if part.width < self.base.width)
            if places := drawn or [
                place for each in group if isinstance(each, str) for place in self._words.get(each, ())
            ]:
                return places
        return []

    def _add_note(self, number: int, place: Rect, text: str) -> None:
        x = min(place.x + place.width + (_RADIUS - 1 if place.height < _SMALL else 2), self.base.width - _RADIUS)
        if place.height > 2 * _SMALL and place.height > place.width:  # a column of a chart has no outline of its own
            self._parts.append(Box(*place, None, "note", 0.9, 3))
        y = max(place.y - 1, _RADIUS)

        def covered(x: float) -> int:
            disc = Rect(x - _RADIUS + 2, y - _RADIUS + 2, 2 * _RADIUS - 4, 2 * _RADIUS - 4)
            return sum(_overlap(disc, word) for word in self._text)

        self._parts += _number(number, min(x, x - _RADIUS, x - 2 * _RADIUS, key=covered), y)
        self._tips.append((place, text))
        left, top = _EDGE + 2 * _RADIUS + 10, self.height + 2
        columns = min(max(int((self.base.width - left - _EDGE - 6) / CHAR), _NOTE_COLUMNS[0]), _NOTE_COLUMNS[1])
        lines = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, columns)]
        right, height = left + max(map(text_width, lines), default=0) + 6, len(lines) * LINE + 6
        self.notes.append(Box(_EDGE, top, right - _EDGE, height, "note-fill", "note", 1, 4))
        self.notes += _number(number, _EDGE + _RADIUS + 4, top + 3 + LINE / 2)
        self.notes += (label(left, top + 3 + row * LINE, line, "note") for row, line in enumerate(lines))
        self.width, self.height = max(self.width, right + _EDGE), top + height + 3

    def _arrow(self, start: Rect, end: Rect) -> Iterator[Shape]:
        """Draw the curve between two places that stays in the picture and passes through the least text."""
        whole = Rect(0, 0, self.width, self.height)

        def cost(curve: Sequence[Point]) -> float:
            crossed = sum(contains(place, *point) for point in curve for place in self._text)
            return crossed + 5 * sum(not contains(whole, *point) for point in curve)

        curves = [each for bow in _BOWS if (each := _curve(start, end, bow)) and math.dist(each[0], each[-1]) > 50]
        if curves:
            *way, tip = min(curves, key=cost)
            yield Path(way[0], tuple(way[1:]), "note", 1.6, True)
            yield Box(way[0][0] - 2.5, way[0][1] - 2.5, 5, 5, "note", radius=2.5)
            yield arrowhead(way[max(len(way) - 3, 0)], tip, "note", 9)
        else:  # they are too near for that, so it goes round their right sides
            one, other = ((x + width + _CLEAR, y + height / 2) for x, y, width, height in (start, end))
            side = max(one[0], other[0]) + 30
            self.width = max(self.width, side - 6)
            yield from curved_arrow(one, (side, one[1] + 6), (side, other[1]), other, "note")


def _curve(start: Rect, end: Rect, bow: float) -> list[Point]:
    """Return points on a parabola from the middle of one rectangle to that of the other, outside both."""
    one, other = (complex(x + width / 2, y + height / 2) for x, y, width, height in (start, end))
    if one == other:
        return []
    length = abs(other - one)
    control = (one + other) / 2 + (other - one) / length * 1j * math.copysign(max(abs(bow) * length, 40), bow)
    count = min(max(int(length / 3), 40), 200)
    points = ((1 - t) ** 2 * one + 2 * t * (1 - t) * control + t**2 * other for t in (n / count for n in range(count)))
    ends = [bounds([start], _CLEAR), bounds([end], _CLEAR)]
    return [(z.real, z.imag) for z in points if not any(contains(each, z.real, z.imag) for each in ends)]


def _overlap(one: Rect, other: Rect) -> bool:
    across = one.x < other.x + other.width and other.x < one.x + one.width
    return across and one.y < other.y + other.height and other.y < one.y + one.height


def _highlight(place: Rect) -> Iterator[Shape]:
    if min(place.width, place.height) < _SMALL or place.width > 5 * place.height:  # the last is a row among others
        yield Box(*bounds([place], 2), None, "found", 2, 4)
    else:
        yield Box(*bounds([place], 3), None, "found/70", 3.5, 6)
        yield Box(*bounds([place], 5), None, "note", 0.9, 8)


def _number(number: int, x: float, y: float) -> Iterator[Shape]:
    yield Box(x - _RADIUS, y - _RADIUS, 2 * _RADIUS, 2 * _RADIUS, "note", radius=_RADIUS)
    yield centred(x, y, str(number), "card", SMALL, True)


def _words_in(shapes: Iterable[Shape]) -> dict[str, list[Rect]]:
    words: dict[str, list[Rect]] = {}
    for line in (shape for shape in shapes if isinstance(shape, Text)):
        zoom = line.size / FONT_SIZE
        for word in _WORD.finditer("".join(span.text for span in line.spans)):
            place = Rect(
                line.x + word.start() * CHAR * zoom, line.y + 2, text_width(word[0], line.size), LINE * zoom - 4
            )
            words.setdefault(word[0], []).append(place)
    return words
