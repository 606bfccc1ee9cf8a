"""SVG, written straight from the shapes, with no Qt.

Each line is one <text>, so that a search finds words across colours. The characters in use are embedded from the
bundled font. Editors and converters ignore that font, so each run of text also states where it starts, and the fonts
to fall back on all have the same advance.
"""

import base64
import io
import re
import zlib
from collections.abc import Iterable
from functools import lru_cache
from html import escape

from mirviz.draw.shapes import BASELINE, CHAR, FONT_FAMILY, FONT_SIZE, Box, Path, Shape, Text
from mirviz.draw.theme import Theme
from mirviz.export.document import ExportDocument
from mirviz.export.page import Page
from mirviz.files import RESOURCES

_FALLBACKS = f"'{FONT_FAMILY}','DejaVu Sans Mono',Menlo,'Liberation Mono','Courier New',monospace"
_FACES = {False: ("Regular", 400), True: ("Bold", 700)}
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_COMMANDS = {2: "L", 4: "Q", 6: "C"}


def write_svg(document: ExportDocument) -> bytes:
    (page,) = document.pages()
    writer = SvgWriter(document.theme)
    body = writer.body(page)
    is_for_paper = document.figure.width or document.figure.height
    width, height = (
        f"{side * 25.4 / 96:.5g}mm" if is_for_paper else _number(side) for side in (page.width, page.height)
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {writer.attributes(page)}>\n'
        f"<title>{escape_xml(page.title)}</title>\n<style>{writer.font_faces()}</style>\n{body}\n</svg>\n"
    ).encode()


@lru_cache(maxsize=1 << 14)
def escape_xml(text: str) -> str:
    """Escape text for XML or HTML, and replace each character that XML cannot hold."""
    return escape(_NOT_XML.sub("\ufffd", text), quote=False)


class SvgWriter:
    """Turns pages into elements, and keeps count of the characters that they need."""

    def __init__(self, theme: Theme) -> None:
        self._theme = theme
        self._characters: dict[bool, set[str]] = {False: set(), True: set()}

    def body(self, page: Page) -> str:
        lines = [self._shape(Box(0, 0, page.width, page.height, "page"))]
        for picture, x, y, scale in page.layers:
            shrink = f" scale({scale:.5g})" if scale != 1 else ""
            lines += [f'<g transform="translate({_numbers((x, y))}){shrink}">']
            lines += [*filter(None, map(self._shape, picture.all_shapes())), "</g>"]
        return "\n".join(lines)

    def attributes(self, page: Page) -> str:
        """Return the attributes of the <svg> element. Like `font_faces`, call this after the last `body`."""
        return (
            f'viewBox="0 0 {_numbers((page.width, page.height))}" font-family="{self.families}" '
            f'font-size="{FONT_SIZE:g}" fill="none" stroke-linejoin="round" text-rendering="geometricPrecision" '
            'xml:space="preserve"'
        )

    @property
    def families(self) -> str:
        return f"{self._family},{_FALLBACKS}"

    @property
    def _family(self) -> str:
        # Figures that share a web page must not take each other's subsets.
        held = ascii([sorted(characters) for characters in self._characters.values()])
        return f"mirviz-{zlib.crc32(held.encode()):08x}"

    def font_faces(self) -> str:
        faces = (
            f"@font-face{{font-family:{self._family};font-weight:{weight};"
            f"src:url(data:font/woff;base64,{_subset(face, self._characters[bold])})}}\n"
            for bold, (face, weight) in _FACES.items()
            if self._characters[bold]
        )
        return "".join(faces) + "svg text{white-space:pre;font-variant-ligatures:none}"

    def _shape(self, shape: Shape) -> str:
        if isinstance(shape, Text):
            return self._text(shape)
        paint = f' fill="{self._theme[shape.fill]}"' if shape.fill else ""
        if shape.stroke:
            paint += f' stroke="{self._theme[shape.stroke]}"'
            paint += f' stroke-width="{_number(shape.thickness)}"' if shape.thickness != 1 else ""
            paint += f' stroke-dasharray="{_numbers((4 * shape.thickness, 3 * shape.thickness))}"' * shape.dashed
        if isinstance(shape, Path):
            segments = "".join(_COMMANDS[len(segment)] + _numbers(segment) for segment in shape.segments)
            return f'<path d="M{_numbers(shape.start)}{segments}{"Z" if shape.fill else ""}"{paint}/>'
        x, width = min(shape.x, shape.x + shape.width), abs(shape.width)
        y, height = min(shape.y, shape.y + shape.height), abs(shape.height)
        corners = f' rx="{_number(shape.radius)}"' if shape.radius else ""
        size = f'width="{_number(width)}" height="{_number(height)}"'
        return f'<rect x="{_number(x)}" y="{_number(y)}" {size}{corners}{paint}/>'

    def _text(self, line: Text) -> str:
        runs: list[tuple[str, str, bool]] = []
        for text, colour, bold, _ in line.spans:
            if runs and (text.isspace() or runs[-1][1:] == (colour, bold)):
                runs[-1] = (runs[-1][0] + text, *runs[-1][1:])
            elif text:
                runs.append((text, colour, bold))
        zoom, column, parts = line.size / FONT_SIZE, 0, []
        for text, colour, bold in runs:
            self._characters[bold].update(text)
            weight = ' font-weight="bold"' if bold else ""
            start = f'x="{_number(line.x + column * CHAR * zoom)}"'
            parts.append(f'<tspan {start} fill="{self._theme[colour]}"{weight}>{escape_xml(text)}</tspan>')
            column += len(text)
        size = f' font-size="{_number(line.size)}"' if zoom != 1 else ""
        return f'<text y="{_number(line.y + BASELINE * zoom)}"{size}>{"".join(parts)}</text>' if parts else ""


@lru_cache(maxsize=1 << 14)
def _number(value: float) -> str:
    return f"{value + 0.0:.2f}".rstrip("0").rstrip(".")


def _numbers(values: Iterable[float]) -> str:
    return " ".join(map(_number, values))


def _subset(face: str, characters: set[str]) -> str:
    from fontTools.subset import Options, Subsetter  # 60 ms, which PNG, PDF and DOT need not pay
    from fontTools.ttLib import TTFont

    with TTFont(RESOURCES / "fonts" / f"JetBrainsMono-{face}.ttf", recalcTimestamp=False, recalcBBoxes=False) as font:
        # The names that are kept hold the font's copyright and licence.
        options = Options(hinting=False, name_IDs=[0, 1, 2, 4, 6, 13, 14], notdef_outline=True)
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "FFTM"]
        subsetter = Subsetter(options)
        subsetter.populate(unicodes=map(ord, characters))
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(data := io.BytesIO())
    return base64.b64encode(data.getvalue()).decode()
