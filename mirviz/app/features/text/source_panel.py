"""The source file. It follows the chosen instruction, and a click on a line chooses that line's instructions."""

from mirviz.analysis.debug_info import Location
from mirviz.app.session import Session
from mirviz.app.widgets.text_panel import TextPanel, set_choices
from mirviz.draw.overlays.source import chosen_source_location
from mirviz.draw.text.rows import MessageRows
from mirviz.draw.text.source import SourceLine, SourceText
from mirviz.sources.source_text import Provenance
from mirviz.view.source_map import SourceMap
from mirviz.view.view_state import ChosenLine
from mirviz.view.viewpoint import Selection, Viewpoint

_NONE = "This code has no debug locations. Compile it with -g or -gline-tables-only to see where it came from."
_FOUND = "● counts a line's instructions at this step. A click chooses them in turn."
_NOT_FOUND = "This file was not found, so only its line numbers show. Put it beside the input and reload (F5)."
_MISMATCH = "The file of this name that was found is not the one that was compiled, so only line numbers show."
_UNVERIFIED = "Unverified: the code has no checksum of this file."
_EXCERPT = "Only lines with code were saved."


def _about(source: SourceMap, file: str) -> str:
    provenance = source.provenance.get(file)
    if not source.files[file]:
        return _MISMATCH if provenance is Provenance.MISMATCH else _NOT_FOUND
    cautions = [_UNVERIFIED] * (provenance is Provenance.UNVERIFIED) + [_EXCERPT] * (file in source.excerpts)
    return " ".join((*cautions, _FOUND))


class SourcePanel(TextPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.files = self.add_choice(0, self._choose_file)
        self._file = ""
        self._scope = ("", "")
        self._place: Location | None = None

    def refresh(self, viewpoint: Viewpoint) -> None:
        files, place = list(viewpoint.source.files), chosen_source_location(viewpoint)
        self.files.setVisible(bool(files))
        if not files:
            self.about.clear()
            self.page.show_rows(MessageRows(_NONE), self.session.theme)
            return
        if place and place != self._place:
            self._file = place.file
        self._place, self._file = place, self._file if self._file in files else files[0]
        set_choices(self.files, files, files.index(self._file))
        line = place.line if place and place.file == self._file else None
        text = SourceText(viewpoint, self._file, line)
        self.about.setText(_about(viewpoint.source, self._file))
        self.page.show_rows(text, self.session.theme)
        if self._scope != (scope := (viewpoint.function.name, self._file)):
            self._scope = scope
            self.page.reveal(text.index_of(next(iter(text.code), None)))
        if self.is_new((scope, line)) and line:
            self.page.reveal(text.index_of(line))

    def choose(self, subject: object) -> None:
        if not isinstance(subject, SourceLine) or not subject.instructions or not (viewpoint := self.session.viewpoint):
            return
        code, now, function = subject.instructions, viewpoint.selection.instruction, viewpoint.function
        site = function.find(code[(code.index(now) + 1) % len(code) if now in code else 0])
        assert site
        self.session.set_state(source_line=ChosenLine(subject.file, subject.line, site.id))
        self.session.select(Selection(function.by_number[site.at.block].id, site.id), reveal=True)

    def _choose_file(self, row: int) -> None:
        self._file = self.files.itemText(row)
        self.invalidate()
