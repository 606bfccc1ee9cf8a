"""The inspector, which describes the selection in sections with links. Each feature adds its own sections."""

import html
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QTextBrowser

from mirviz.app.session import Session
from mirviz.app.widgets.panel import Panel
from mirviz.app.widgets.style import scaled
from mirviz.app.widgets.terms import explain_terms
from mirviz.draw.shapes import FONT_FAMILY, Span
from mirviz.draw.syntax import instruction_spans
from mirviz.mir import Function, Site
from mirviz.view.viewpoint import Selection, Viewpoint

_MOST_LINES = 40


@dataclass(frozen=True)
class InspectorLink:
    text: str
    #: What to choose and at which step, or something to do.
    selection: Selection | None = None
    step: int | None = None
    action: Callable[[], None] | None = None


#: A string is prose, and a span is code.
Line = Sequence[str | Span | InspectorLink]


@dataclass(frozen=True)
class InspectorSection:
    title: str
    #: Only the first 40 are taken, so give `count` if there may be more.
    lines: Iterable[Line]
    count: int = 0


Describe = Callable[[Viewpoint], Iterable[InspectorSection]]


def for_machine_code(describe: Describe) -> Describe:
    """Leave the sections out at an IR step, where they would be wrong."""
    return lambda viewpoint: () if viewpoint.function.is_ir else describe(viewpoint)


def site_line(function: Function, site: Site, selection: Selection | None = None) -> Line:
    """Return a line that shows an instruction, with its place as a link."""
    selection = selection or Selection(function.by_number[site.at.block].id, site.id)
    return (
        InspectorLink(str(site.at), selection),
        " ",
        *instruction_spans(site.instruction, function),
    )


def _cut(section: InspectorSection) -> InspectorSection:
    more = [(f"and {section.count - _MOST_LINES:,} more",)] * (section.count > _MOST_LINES)
    return InspectorSection(section.title, [*islice(section.lines, _MOST_LINES), *more])


class Inspector(Panel):
    def __init__(self, session: Session, sections: list[Describe]) -> None:
        super().__init__(session)
        self._sections = sections
        self.links: list[InspectorLink] = []
        self.page = QTextBrowser(openLinks=False)
        self.page.document().setDocumentMargin(10)
        self.page.anchorClicked.connect(self._follow)
        self.box.addWidget(self.page)
        session.completed.connect(self.invalidate)

    def refresh(self, viewpoint: Viewpoint) -> None:
        def describe_all() -> list[InspectorSection]:
            return [_cut(section) for describe in self._sections for section in describe(viewpoint)]

        self.links = []  # they are of another viewpoint
        self.background.run(viewpoint.function, describe_all, self._show)

    def _show(self, sections: list[InspectorSection]) -> None:
        parts: list[str] = []
        for section in sections:
            heading = f"margin: {10 if parts else 0}px 0 3px; color: {self.session.theme['muted']}"
            tip = html.escape(explain_terms(section.title))
            parts.append(f"<p style='{heading}'><b title='{tip}'>{html.escape(section.title)}</b></p>")
            for line in section.lines:
                hanging = "" if all(isinstance(part, str) for part in line) else "margin-left: 14px; text-indent: -14px"
                style = f"margin: 0 0 3px; white-space: pre-wrap; {hanging}"
                parts.append(f"<p style='{style}'>{''.join(map(self._markup, line))}</p>")
        position = self.page.verticalScrollBar().value()
        self.page.setHtml("".join(parts))
        self.page.verticalScrollBar().setValue(position)

    def _markup(self, part: str | Span | InspectorLink) -> str:
        if isinstance(part, str):
            return html.escape(part)
        if isinstance(part, InspectorLink):
            self.links.append(part)
            style = f"color: {self.session.theme['chosen']}; text-decoration: none"
            return f"<a href='{len(self.links) - 1}' style='{style}'>{html.escape(part.text)}</a>"
        style = f'font-family: "{FONT_FAMILY}"; font-size: {scaled(11)}px; color: {self.session.theme[part.colour]}'
        return f"<span style='{style}{'; font-weight: bold' * part.bold}'>{html.escape(part.text[:2000])}</span>"

    def _follow(self, url: QUrl) -> None:
        if not self.links:
            return
        link = self.links[int(url.toString())]
        if link.action:
            link.action()
        elif link.selection is not None:
            self.session.select(link.selection, reveal=True, step=link.step)
        elif link.step is not None:
            self.session.go_to(link.step)
