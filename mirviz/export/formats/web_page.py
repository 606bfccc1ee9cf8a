"""Write one web page that steps through the scenes. It embeds its pictures, font and script, and needs no network."""

import base64
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from string import Template

from mirviz.draw.legend import legend_picture
from mirviz.draw.overlays.decision import place_of_decision
from mirviz.draw.picture import Drawing, Picture
from mirviz.draw.shapes import CHAR
from mirviz.export.arrangement import Arrangement, Layer, Size, arrange
from mirviz.export.captions import page_title
from mirviz.export.document import ExportDocument
from mirviz.export.excerpt import excerpt_picture
from mirviz.export.figure import MERGED, SIDE_BY_SIDE
from mirviz.export.fitting import shortened_forms
from mirviz.export.folding import merged
from mirviz.export.formats.svg import SvgWriter, escape_xml
from mirviz.export.markdown import markdown_html
from mirviz.export.page import Page
from mirviz.export.panes import Pane, draw_panes
from mirviz.export.scene import Scene, series
from mirviz.files import RESOURCES
from mirviz.view.viewpoint import Selection

_MOST_ITEMS = 50
#: A block with lines this long just fits a phone.
_WRAP = 62
#: The room for pictures on a laptop, and the width for a view that adapts to it when it stands among others.
_ROOM, _HALF, _AMONG_OTHERS = (980.0, 680.0), 460, {"registers": 250}
#: Past this many characters the pictures are compressed, and the browser reads only the one on show.
_MOST_PLAIN = 4_000_000
#: Pages that show the same code again, as those of decisions do, have excerpts past this many lines in all.
_MOST_REPEATED_LINES = 100_000
_MARGIN = 10
_COLOURS = ("page", "card", "header", "border", "ink", "muted", "chosen", "found", "virtual")


def write_html(document: ExportDocument) -> bytes:
    writer, figure, scenes = SvgWriter(document.theme), document.figure, document.scenes
    if figure.height:
        document.remarks.append(f"a web page scrolls, so {document.spell('height')} has no effect")
    pages = [
        (_words(arrangement, number), _legend(document, writer, row), _pictures(writer, arrangement, number))
        for arrangement in _arrangements(document)
        for number, row in enumerate(arrangement.pictures)
    ]
    contents = [f'<div class="words">{words}</div>\n{pictures}\n{legend}' for words, legend, pictures in pages]
    is_large = sum(map(len, contents)) > _MOST_PLAIN

    def section(content: str) -> str:
        if is_large:
            return f'<section data-packed="{base64.b64encode(zlib.compress(content.encode(), 4)).decode()}"></section>'
        return f"<section>{content}</section>"

    is_one_story = len({scene.title for scene in scenes}) == 1 and not any(scene.markdown for scene in scenes)
    names = (scene.subtitle if is_one_story else page_title(figure, scene) for scene in scenes)
    html = Template((RESOURCES / "story.html").read_text("utf-8")).substitute(
        title=escape_xml(document.title),
        heading="" if figure.title == "" else escape_xml(document.title),
        colours="".join(f"--{name}:{document.theme[name]};" for name in _COLOURS),
        scheme="dark" if document.theme.dark else "light",
        fonts=writer.font_faces(),
        families=writer.families,
        options="".join(f"<option>{escape_xml(name)}</option>" for name in names),
        pages="\n".join(map(section, contents)),
    )
    return html.encode()


def _arrangements(document: ExportDocument) -> Iterator[Arrangement]:
    figure = document.figure
    scenes = map(merged, document.scenes) if figure.arrange == MERGED else document.scenes
    for group in series([next(shortened_forms(figure, scene, False)) for scene in scenes]):
        views = dict.fromkeys(pane.view for pane in group[0].panes)
        wrap = max(int(figure.page_width / CHAR) - 14, 22) if figure.page_width else _WRAP
        pictures: list[list[Picture]] = [[] for _ in group]
        is_excerpted = figure.fold_unchanged is None and _repeated_lines(group) > _MOST_REPEATED_LINES
        for view in views:
            width = figure.page_width or (_AMONG_OTHERS.get(view, _HALF) if len(views) > 1 else _ROOM[0])
            rows = [[pane for pane in scene.panes if pane.view == view] for scene in group]
            drawn = (
                _excerpts(document, rows, width) if is_excerpted and view == "cfg" else draw_panes(rows, width, wrap)
            )
            pictures = [[*row, *more] for row, more in zip(pictures, drawn, strict=True)]
        # A picture that must scroll anyway does not decide how the others stand.
        is_tall = any(picture.height > 2 * _ROOM[1] for row in pictures for picture in row)
        room = (_ROOM[0], inf) if is_tall and figure.compares else _ROOM
        yield (arrangement := arrange(group, pictures, room, 1.4, figure.arrange or SIDE_BY_SIDE))
        document.check(arrangement)


def _repeated_lines(scenes: Sequence[Scene]) -> int:
    """Count the lines of code on the pages that show the same code as the page before."""
    panes = (pane for last, scene in pairwise(scenes) if scene.code is last.code for pane in scene.panes)
    shown = (pane.viewpoint for pane in panes if pane.view == "cfg")
    return sum(len(each.ids) for at in shown for each in at.function.blocks if each.id in (at.markup.only or {each.id}))


def _excerpts(document: ExportDocument, rows: Sequence[Sequence[Pane]], width: float) -> list[list[Picture]]:
    document.remarks.append(
        f"the code is too large to repeat on {len(rows):,} pages, so each has only the lines that matter most; "
        f"{document.spell('fold-unchanged')} keeps the graph"
    )
    room, has_map = (width - 2 * _MARGIN, _ROOM[1] - 2 * _MARGIN), width >= _ROOM[0]
    return [[_with_margin(excerpt_picture(pane.viewpoint, room, [1.0], has_map)) for pane in row] for row in rows]


def _with_margin(drawing: Drawing) -> Drawing:
    padded = Drawing(drawing.width + 2 * _MARGIN, drawing.height + 2 * _MARGIN)
    padded.add(drawing, _MARGIN, _MARGIN)
    return padded


def _svg(writer: SvgWriter, picture: Picture, size: Size, attributes: str = "") -> str:
    body = writer.body(Page(*size, (Layer(picture, 0, 0),), ""))
    width, height = (f"{side:.0f}" for side in size)
    return f'<svg width="{width}" height="{height}" viewBox="0 0 {width} {height}"{attributes}>{body}</svg>'


def _pictures(writer: SvgWriter, arrangement: Arrangement, number: int) -> str:
    scene = arrangement.scenes[number]
    panes, pictures = scene.panes, arrangement.pictures[number]

    def figure(index: int) -> str:
        pane, picture = panes[index], pictures[index]
        heading = f"<figcaption>{escape_xml(pane.heading)}</figcaption>" if panes[1:] else ""
        start = next(filter(None, (_place(picture, each) for each in _points_of_interest(scene, pane))), "")
        svg = _svg(writer, picture, arrangement.sizes[index], f' data-pane="{index}"{start}')
        return f'<figure>{heading}<div class="view" tabindex="-1">{svg}</div></figure>'

    groups = "".join(f"<div>{''.join(map(figure, group))}</div>" for group in arrangement.groups)
    return f'<div class="pictures {"columns" if arrangement.in_columns else "rows"}">{groups}</div>' if panes else ""


def _points_of_interest(scene: Scene, pane: Pane) -> Iterator[Selection]:
    """Yield what a picture that is too large for the window may open at, the best first."""
    viewpoint = pane.viewpoint
    if pane.view == "cfg" and (site := place_of_decision(viewpoint)):
        yield Selection(instruction=site.id)
    yield viewpoint.selection
    if pane.view == "cfg":
        yield from (item.about for item in scene.items[:_MOST_ITEMS] if item.about)
        yield from (Selection(block.id) for block in viewpoint.function.blocks)


def _legend(document: ExportDocument, writer: SvgWriter, pictures: Sequence[Picture]) -> str:
    keys = dict.fromkeys(key for picture in pictures for key in picture.legend if document.figure.legend)
    samples = ((legend_picture([key._replace(meaning="")], inf), key.meaning) for key in keys)
    items = (f"<li>{_svg(writer, each, (each.width, each.height))}{escape_xml(text)}</li>" for each, text in samples)
    return f'<ul class="legend">{"".join(items)}</ul>' if keys else ""


def _words(arrangement: Arrangement, number: int) -> str:
    scene = arrangement.scenes[number]
    parts = [f"<h2>{escape_xml(scene.title)}</h2>", markdown_html(scene.markdown)] if scene.markdown else []
    parts += (f"<p>{escape_xml(paragraph)}</p>" for paragraph in scene.caption)
    parts += (f'<p class="caution">{escape_xml(caution)}</p>' for caution in scene.cautions)
    panes = sorted(range(len(scene.panes)), key=lambda at: (scene.panes[at].view != "cfg", scene.panes[at].is_before))
    parts.append('<ul class="events">')
    for text, about in scene.first_items(_MOST_ITEMS):
        place = _place(arrangement.pictures[number][panes[0]], about) if about else ""
        button = f'<button data-pane="{panes[0]}"{place}>{escape_xml(text)}</button>'
        parts.append(f"<li>{button if place else escape_xml(text)}</li>")
    return "".join((*parts, "</ul>"))


def _place(picture: Picture, subject: Selection) -> str:
    """Return an attribute with the rectangle of a subject in a picture, or nothing if it is not there."""
    rect = picture.locate(subject)
    return f' data-place="{" ".join(f"{side:.0f}" for side in rect)}"' if rect else ""
