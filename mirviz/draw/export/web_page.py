"""One web page that steps through a story. It holds its pictures, font and script, and asks the network for nothing."""

import base64
import zlib
from string import Template

from mirviz.draw.export.document import Document
from mirviz.draw.export.scene import Scene
from mirviz.draw.export.svg import SvgPen, as_text
from mirviz.files import RESOURCES

_MOST_FACTS = 50
#: Past this many characters the pictures are compressed, and the browser reads only the one on show.
_MOST_PLAIN = 4_000_000
_COLOURS = ("page", "card", "header", "border", "ink", "muted", "chosen")


def write_html(document: Document) -> bytes:
    pen, figure = SvgPen(document.theme), document.figure
    pages = document.pages(words=False)
    bodies = [pen.body(page) for page in pages]
    is_large = sum(map(len, bodies)) > _MOST_PLAIN
    title = figure.title or document.scenes[0].function
    return (
        Template((RESOURCES / "story.html").read_text("utf-8"))
        .substitute(
            title=as_text(title),
            heading="" if figure.title == "" else as_text(title),
            colours="".join(f"--{name}:{document.theme[name]};" for name in _COLOURS),
            scheme="dark" if document.theme.dark else "light",
            fonts=pen.font_faces(),
            options="".join(f"<option>{as_text(scene.moment)}</option>" for scene in document.scenes),
            width=f"{pages[0].width:.0f}",
            height=f"{pages[0].height:.0f}",
            pages="\n".join(
                _template(f"<svg {pen.attributes(page)}>{body}</svg>\n<div>{_words(scene)}</div>", is_large)
                for scene, page, body in zip(document.scenes, pages, bodies, strict=True)
            ),
        )
        .encode()
    )


def _template(content: str, packed: bool) -> str:
    if not packed:
        return f"<template>{content}</template>"
    return f'<template data-packed="{base64.b64encode(zlib.compress(content.encode(), 4)).decode()}"></template>'


def _words(scene: Scene) -> str:
    caption = (f"<p>{as_text(paragraph)}</p>" for paragraph in scene.caption)
    cautions = (f'<p class="caution">{as_text(caution)}</p>' for caution in scene.cautions)
    facts = (f"<li>{as_text(fact)}</li>" for fact in scene.first_facts(_MOST_FACTS))
    return "".join((*caption, *cautions, "<ul>", *facts, "</ul>"))
