"""All that is known of the selection, in sections, with links. Features add their own sections to the table."""

import html
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QTextBrowser

from mirviz.app.panels.panel import Panel
from mirviz.app.session import Session
from mirviz.draw.shapes import FONT_FAMILY, Span
from mirviz.draw.syntax import instruction_spans
from mirviz.draw.viewpoint import Selection, Viewpoint
from mirviz.mir import Function, Site

_MOST_LINES = 40


@dataclass(frozen=True)
class Link:
    text: str
    #: What to choose and at which step, or something to do.
    selection: Selection | None = None
    step: int | None = None
    action: Callable[[], None] | None = None


#: A string is prose, and a span is code.
Line = Sequence[str | Span | Link]


@dataclass(frozen=True)
class Section:
    title: str
    #: Only the first 40 are taken, so give `count` if there may be more.
    lines: Iterable[Line]
    count: int = 0


Describe = Callable[[Viewpoint], Iterable[Section]]


def site_line(function: Function, site: Site, selection: Selection | None = None) -> Line:
    """An instruction, with its place as a link."""
    selection = selection or Selection(function.by_number[site.at.block].id, site.id)
    return Link(str(site.at), selection), " ", *instruction_spans(site.instruction, function.target)


class Inspector(Panel):
    def __init__(self, session: Session, sections: list[Describe]) -> None:
        super().__init__(session)
        self._sections = sections
        self.links: list[Link] = []
        self.page = QTextBrowser(openLinks=False)
        self.page.document().setDocumentMargin(10)
        self.page.anchorClicked.connect(self._follow)
        self.box.addWidget(self.page)
        session.completed.connect(self.invalidate)

    def refresh(self, viewpoint: Viewpoint) -> None:
        self.links = []
        muted = self.session.theme["muted"]
        parts: list[str] = []
        for section in (section for describe in self._sections for section in describe(viewpoint)):
            gap = 10 if parts else 0
            parts.append(f"<p style='margin: {gap}px 0 3px; color: {muted}'><b>{html.escape(section.title)}</b></p>")
            lines = [*islice(section.lines, _MOST_LINES)]
            lines += [(f"and {section.count - _MOST_LINES:,} more",)] if section.count > _MOST_LINES else []
            style = "margin: 0 0 2px 14px; text-indent: -14px; white-space: pre-wrap"
            parts += (f"<p style='{style}'>{''.join(map(self._markup, line))}</p>" for line in lines)
        position = self.page.verticalScrollBar().value()
        self.page.setHtml("".join(parts))
        self.page.verticalScrollBar().setValue(position)

    def _markup(self, part: str | Span | Link) -> str:
        if isinstance(part, str):
            return html.escape(part)
        if isinstance(part, Link):
            self.links.append(part)
            style = f"color: {self.session.theme['chosen']}; text-decoration: none"
            return f"<a href='{len(self.links) - 1}' style='{style}'>{html.escape(part.text)}</a>"
        style = f'font-family: "{FONT_FAMILY}"; font-size: 11px; color: {self.session.theme[part.colour]}'
        return f"<span style='{style}{'; font-weight: bold' * part.bold}'>{html.escape(part.text[:2000])}</span>"

    def _follow(self, url: QUrl) -> None:
        link = self.links[int(url.toString())]
        if link.action:
            link.action()
        elif link.selection is not None:
            self.session.select(link.selection, reveal=True, step=link.step)
        elif link.step is not None:
            self.session.go_to(link.step)
