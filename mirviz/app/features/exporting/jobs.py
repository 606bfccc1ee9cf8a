"""The jobs that make figures for the window. They run in a worker process, which keeps the timeline between them."""

import os
from functools import lru_cache
from typing import NamedTuple

from mirviz.export import Export, Figure, document_for, export
from mirviz.export.document import ExportDocument
from mirviz.export.formats.png import png_scale, render_png
from mirviz.export.page import Page
from mirviz.export.runs import with_runs
from mirviz.output_file import OutputFile
from mirviz.project.project import Project
from mirviz.sources import Options
from mirviz.view.viewpoint import Viewpoint

_LARGEST_PREVIEW = 1.25
_FIELDS = {
    "loop": "Part",
    "around": "Part",
    "blocks": "Part",
    "scale": "PNG scale",
    "slides": "Pages",
    "width": "Width",
    "height": "Height",
    "fold-unchanged": "Unchanged lines",
    "arrange": "Before and after",
}

_kept: list[Viewpoint] = []


class Preview(NamedTuple):
    png: bytes
    pages: int
    #: The page's size in units.
    size: tuple[float, float]
    remarks: tuple[str, ...]
    #: The process that now has the timeline.
    pid: int


def preview(
    project: Project,
    options: Options,
    viewpoint: Viewpoint | None,
    figure: Figure,
    format: str,
    page: int,
    room: tuple[int, int],
    ratio: float,
) -> Preview:
    """Draw one page to fit `room`, at `ratio` pixels per point. `viewpoint` is None if this process has it."""
    document, pages = _laid_out(*_prepared(project, options, viewpoint, figure, format), format)
    shown = pages[min(page, len(pages) - 1)]
    if format == "png":
        png_scale(document, shown)  # so that one too large is refused here already
    scale = min(room[0] / shown.width, room[1] / shown.height, _LARGEST_PREVIEW) * ratio
    png = render_png(shown, document.theme, scale, sketch=True)
    return Preview(png, len(pages), (shown.width, shown.height), tuple(document.remarks), os.getpid())


def save(
    project: Project, options: Options, viewpoint: Viewpoint | None, figure: Figure, format: str, output: OutputFile
) -> tuple[str, ...]:
    data, remarks = export(*_prepared(project, options, viewpoint, figure, format), format, as_form_fields)
    output.write(data)
    return remarks


def for_clipboard(
    project: Project, options: Options, viewpoint: Viewpoint | None, figure: Figure
) -> tuple[Export, Export]:
    """Export a figure as PNG and as SVG."""
    figure, viewpoint = _prepared(project, options, viewpoint, figure, "svg")
    return export(figure, viewpoint, "png", as_form_fields), export(figure, viewpoint, "svg", as_form_fields)


def as_form_fields(*options: str) -> str:
    """Name the dialog's fields that stand for these options of the command."""
    return " or ".join(dict.fromkeys(f"“{_FIELDS[option]}”" for option in options))


def _prepared(
    project: Project, options: Options, viewpoint: Viewpoint | None, figure: Figure, format: str
) -> tuple[Figure, Viewpoint]:
    """Keep the viewpoint for later jobs, with the runs that this figure needs."""
    figure, kept = with_runs(figure, viewpoint or _kept[0], format, lambda: project.source(options))
    _kept[:] = [kept]
    return figure, kept


@lru_cache(maxsize=1)
def _laid_out(figure: Figure, viewpoint: Viewpoint, format: str) -> tuple[ExportDocument, list[Page]]:
    document = document_for(figure, viewpoint, format, as_form_fields)
    remarks, pages = list(document.remarks), document.pages()
    if format in ("html", "dot"):  # these are not laid out like their preview
        document.remarks = remarks
    return document, pages
