"""Render a caption's Markdown as HTML or as shapes. Raw HTML stays text, and no image is fetched.

Captions are full of code, so these stay text too: entities, underscores, backslashes, and a star as in `a*b`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from mirviz.draw.picture import Drawing
from mirviz.draw.shapes import FONT_SIZE, LINE, Span, Spans, Text, columns, text_width

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

_BETWEEN_BLOCKS = 6.0
#: Underscores, a backslash that escapes no mark of Markdown's, and stars between two operands.
_CODE_LIKE = re.compile(r"_+|\\(?![*`])|(?<=[\w)\]])\*+(?=[\w%$(\[])")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # 30 ms, which a figure with no Markdown need not pay

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["image", "entity", "autolink", "reference", "hr"])
    parser.validateLink = lambda url: url.startswith(("https://", "http://"))  # type: ignore[method-assign]
    parser.inline.ruler.before("escape", "code-like", _take_as_text)
    return parser


def _take_as_text(state: "StateInline", silent: bool) -> bool:
    """Take what looks like code as plain text. This is an inline rule of markdown-it."""
    if found := _CODE_LIKE.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return found is not None


def as_markdown(text: str) -> str:
    """Return Markdown that reads as this text, where only backquotes have a meaning."""
    return "`".join(part if number % 2 else part.replace("*", r"\*") for number, part in enumerate(text.split("`")))


def markdown_html(text: str) -> str:
    return str(_parser().render(text))


def markdown_drawing(text: str, room: float, size: float) -> Drawing:
    drawing = Drawing()
    for block in _blocks(_parser().parse(text), max(int(room / text_width("x", size)), 16)):
        for line in block:
            drawing.parts.append(Text(0, drawing.height, line, size))
            drawing.width = max(drawing.width, text_width(line, size))
            drawing.height += LINE * size / FONT_SIZE
        drawing.height += _BETWEEN_BLOCKS
    return drawing


def _blocks(tokens: Sequence["Token"], width: int) -> Iterator[list[Spans]]:
    """Yield the lines of each paragraph, list item, table and piece of code."""
    bullets: list[str] = []  # of the open list items; a bullet turns into spaces once it is written
    table: list[list[Spans]] = []
    for opening, token in zip((None, *tokens), tokens, strict=False):
        inside = opening.type if opening else ""
        if token.type == "list_item_open":
            bullets.append(f"{token.info}. " if token.info else "· ")
        elif token.type == "list_item_close":
            bullets.pop()
        elif token.type in ("fence", "code_block"):
            lines = token.content.splitlines()
            yield [part for line in lines for part in _filled((Span(line, "virtual"),), width, "  ")]
        elif token.type == "tr_open":
            table.append([])
        elif token.type == "table_close":
            yield [line for row in _aligned(table) for line in _filled(row, width, "")]
            table = []
        elif token.type == "inline" and table:
            table[-1].append(tuple(_spans(token, inside == "th_open")))
        elif token.type == "inline":
            yield _filled(tuple(_spans(token, inside == "heading_open")), width, "".join(bullets))
            bullets = [" " * len(bullet) for bullet in bullets]


def _spans(inline: "Token", is_heading: bool) -> Iterator[Span]:
    emphasis = int(is_heading)
    for token in inline.children or ():
        if token.tag in ("strong", "em"):
            emphasis += token.nesting
        elif token.type.endswith("break"):
            yield Span(" ")
        elif token.content:
            yield Span(token.content, "virtual" if token.type == "code_inline" else "ink", emphasis > 0)


def _aligned(table: Sequence[Sequence[Spans]]) -> Iterator[Spans]:
    widths = [max(map(columns, column)) + 2 for column in zip(*table, strict=True)]
    for row in table:
        cells = zip(row, widths, strict=True)
        yield tuple(span for cell, width in cells for span in (*cell, Span(" " * (width - columns(cell)))))


def _filled(spans: Spans, width: int, bullet: str) -> list[Spans]:
    """Break styled text into lines at spaces, and inside a word that is longer than a line."""
    letters = [span._replace(text=letter) for span in spans for letter in span.text]
    room, text = max(width - len(bullet), 8), "".join(span.text for span in spans)
    found = re.finditer(rf"(.{{1,{room}}})(?: +|$)|(.{{{room}}})", text)
    lines = [letters[slice(*match.span(match.lastindex or 0))] for match in found] or [[]]
    return [(Span(" " * len(bullet) if row else bullet), *_joined(line)) for row, line in enumerate(lines)]


def _joined(letters: Sequence[Span]) -> Iterator[Span]:
    for _, run in groupby(letters, lambda letter: letter[1:]):
        first, *rest = run
        yield first._replace(text=first.text + "".join(letter.text for letter in rest))
