"""Figures. The command line, the dialog and the Python API all describe one as a `Figure` and call `export`.

figure ─▶ viewpoints ─▶ scenes ─▶ pages ─▶ bytes
          (apply_options) (scene)  (page)   (formats/)

`export_pages` makes slides or a web page of any sequence of viewpoints instead.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import PurePath
from pkgutil import resolve_name
from typing import NamedTuple

from mirviz.draw.qt_errors import missing_library
from mirviz.errors import MirvizError
from mirviz.export.document import ExportDocument
from mirviz.export.figure import Figure, SpellOptions, as_flags
from mirviz.export.scene import StoryPage, page_scene, scene_sequence, single_scene
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import listed

__all__ = ["FORMATS", "Export", "Figure", "Format", "StoryPage", "document_for", "export", "export_pages", "format_of"]


@dataclass(frozen=True)
class Format:
    title: str
    #: `module:function` within `formats`: it takes an ExportDocument and returns bytes. It is imported only when it is
    #: used, so that the formats which need no Qt work without it.
    code: str
    #: Whether it can hold a sequence, and whether it holds nothing else.
    has_pages: bool = False
    always_sequence: bool = False
    needs_qt: bool = False


FORMATS = {
    "svg": Format("SVG", "svg:write_svg"),
    "pdf": Format("PDF", "pdf:write_pdf", has_pages=True, needs_qt=True),
    "png": Format("PNG", "png:write_png", needs_qt=True),
    "dot": Format("Graphviz DOT", "dot:write_dot"),
    "html": Format("Web page", "web_page:write_html", has_pages=True, always_sequence=True),
}


class Export(NamedTuple):
    data: bytes
    #: What the user should know, such as that the type came out small.
    remarks: tuple[str, ...]


def export(figure: Figure, viewpoint: Viewpoint, format: str, spell: SpellOptions = as_flags) -> Export:
    """Write a figure in one of FORMATS. `viewpoint` gives the steps, and defaults for the figure's options."""
    return _written(document_for(figure, viewpoint, format, spell), format)


def export_pages(pages: Iterable[StoryPage], format: str, title: str = "", theme: str = Figure.theme) -> Export:
    """Write these pages as slides (`pdf`) or as one web page (`html`). `title` names the whole."""
    if not _format_named(format).has_pages:
        raise MirvizError("there are several pages; write them to a .pdf or .html file")
    if not (scenes := [page_scene(page) for page in pages]):
        raise MirvizError("there are no pages to write")
    return _written(ExportDocument(Figure(slides=True, theme=theme), scenes, as_flags, title), format)


def document_for(figure: Figure, viewpoint: Viewpoint, format: str, spell: SpellOptions = as_flags) -> ExportDocument:
    if not _format_named(format).has_pages and figure.slides:
        raise MirvizError(f"{spell('slides')} makes several pages; write them to a .pdf or .html file")
    figure = replace(figure, slides=figure.slides or FORMATS[format].always_sequence)
    scenes = scene_sequence(figure, viewpoint) if figure.slides else [single_scene(figure, viewpoint)]
    return ExportDocument(figure, scenes, spell, figure.title or "")


def _format_named(format: str) -> Format:
    if format not in FORMATS:
        raise MirvizError(f"there is no format '{format}'; there are {listed(list(FORMATS))}")
    return FORMATS[format]


def _written(document: ExportDocument, format: str) -> Export:
    if FORMATS[format].needs_qt:
        try:
            import_module("PySide6.QtGui")
        except ImportError as error:
            raise MirvizError(f"{missing_library(error)}\nSVG, DOT and HTML need no Qt.") from None
    write = resolve_name(f"{__name__}.formats.{FORMATS[format].code}")
    return Export(write(document), tuple(dict.fromkeys(document.remarks)))


def format_of(path: str) -> str:
    extension = PurePath(path).suffix.lower().removeprefix(".")
    extension = {"gv": "dot", "htm": "html"}.get(extension, extension)
    if extension not in FORMATS:
        raise MirvizError(f"the extension chooses the format: use one of {', '.join(f'.{e}' for e in FORMATS)}", path)
    return extension
