"""Write one web page that steps through the scenes. It embeds its pictures, font and script, and needs no network."""

import base64
import zlib
from collections.abc import Iterator
from string import Template

from mirviz.export.captions import legend_drawing
from mirviz.export.document import ExportDocument
from mirviz.export.formats.svg import SvgWriter, escape_xml
from mirviz.export.page import Layer, Page, bare_pages
from mirviz.export.scene import Scene
from mirviz.files import RESOURCES
from mirviz.view.viewpoint import Selection

_MOST_ITEMS = 50
_LEGEND_WIDTH = 330.0
#: Past this many characters the pictures are compressed, and the browser reads only the one on show.
_MOST_PLAIN = 4_000_000
_COLOURS = ("page", "card", "header", "border", "ink", "muted", "chosen")


def write_html(document: ExportDocument) -> bytes:
    writer, figure, scenes = SvgWriter(document.theme), document.figure, document.scenes
    pages = bare_pages(figure, scenes, document.arrangement)
    keys = (legend_drawing(figure, pictures, _LEGEND_WIDTH) for pictures in document.arrangement.pictures)
    legends = [Page(_LEGEND_WIDTH, legend.height, (Layer(legend, 0, 0),), "") for legend in keys]
    bodies = {page: writer.body(page) for page in (*pages, *legends)}
    is_large = sum(map(len, bodies.values())) > _MOST_PLAIN

    def template(scene: Scene, page: Page, legend: Page) -> str:
        picture, key = (f"<svg {writer.attributes(each)}>{bodies[each]}</svg>" for each in (page, legend))
        content = f"{picture}\n<div>{''.join(_words(scene, page))}</div>\n{key if legend.height else '<div></div>'}"
        entry = scene.panes[-1].viewpoint.function.blocks[:1]
        start = _place(page, Selection(block=entry[0].id)) if entry else ""
        if is_large:
            packed = base64.b64encode(zlib.compress(content.encode(), 4)).decode()
            return f'<template{start} data-packed="{packed}"></template>'
        return f"<template{start}>{content}</template>"

    title = escape_xml(figure.title or scenes[0].function)
    html = Template((RESOURCES / "story.html").read_text("utf-8")).substitute(
        title=title,
        heading="" if figure.title == "" else title,
        colours="".join(f"--{name}:{document.theme[name]};" for name in _COLOURS),
        scheme="dark" if document.theme.dark else "light",
        fonts=writer.font_faces(),
        options="".join(f"<option>{escape_xml(page.title)}</option>" for page in pages),
        width=f"{pages[0].width:.0f}",
        height=f"{pages[0].height:.0f}",
        pages="\n".join(map(template, scenes, pages, legends)),
    )
    return html.encode()


def _words(scene: Scene, page: Page) -> Iterator[str]:
    yield from (f"<p>{escape_xml(paragraph)}</p>" for paragraph in scene.caption)
    yield from (f'<p class="caution">{escape_xml(caution)}</p>' for caution in scene.cautions)
    yield "<ul>"
    for text, about in scene.first_items(_MOST_ITEMS):
        place = _place(page, about) if about else ""
        yield f"<li><button{place}>{escape_xml(text)}</button></li>" if place else f"<li>{escape_xml(text)}</li>"
    yield "</ul>"


def _place(page: Page, subject: Selection) -> str:
    """Return an attribute with the rectangle of a subject on the page, or nothing if it is not there."""
    picture, x, y, scale = page.layers[-1]
    if not (rect := picture.locate(subject)):
        return ""
    sides = (x + rect.x * scale, y + rect.y * scale, rect.width * scale, rect.height * scale)
    return f' data-place="{" ".join(f"{side:.0f}" for side in sides)}"'
