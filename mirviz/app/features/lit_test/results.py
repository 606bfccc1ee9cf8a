"""The verdicts on the open test's RUN: lines, and the failed CHECK line that the user is following.

A test is run only when the user asks: with the action, or by choosing one of its RUN: lines.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from mirviz import files
from mirviz.app.shell.window import Window
from mirviz.errors import MirvizError
from mirviz.llvm.lit.filecheck import FailedCheck
from mirviz.llvm.lit.output_links import OutputLinks
from mirviz.llvm.lit.verdicts import RunVerdict, run_verdicts
from mirviz.project.opening import Request
from mirviz.sources import Options
from mirviz.view.viewpoint import Selection
from mirviz.wording import counted

PANEL = "Test"
_QUEUE = "test"


class ResultRow(NamedTuple):
    """A failed CHECK line, or a RUN: line that has none."""

    verdict: RunVerdict
    failed: FailedCheck | None


def run_test(request: Request) -> Iterator[str | RunVerdict]:
    """Yield the test's text, and then each verdict. It runs in a worker process."""
    test = request.input.read()
    yield files.decode(test)
    yield from run_verdicts(request.input.name, test, request.options.llc, request.options.flags)


def _options_for_line(options: Options, number: int) -> Options:
    """Return the user's options without those that would make llc run otherwise than the RUN: line says."""
    return Options(llc=options.llc, flags=options.flags, run=number)


class LitResults(QObject):
    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.test = ""
        self.rows: list[ResultRow] = []
        self.chosen: ResultRow | None = None
        self._tested: Request | None = None
        #: The function and line of the output to select, once the function's steps have all come.
        self._wanted: tuple[str, int | None] | None = None
        self._links: tuple[object, OutputLinks] | None = None
        self._session.opened.connect(self._opened)
        self._session.completed.connect(self._select_wanted)

    @property
    def is_running(self) -> bool:
        return self._session.jobs.is_running(_QUEUE)

    def can_run(self) -> bool:
        """A test that mirviz cannot open, such as one that `split-file` cuts up, can still be run."""
        session = self._session
        if session.attempted and not (session.request and session.request.input == session.attempted.input):
            return not session.is_loading
        return bool(session.opening and session.opening.run_lines)

    def run(self, follow: bool = True) -> None:
        """Run every RUN: line. With `follow`, go to the first failure."""
        if not (request := self._session.attempted):
            return
        rows: list[ResultRow] = []
        texts: list[str] = []

        def received(result: str | RunVerdict) -> None:
            if isinstance(result, str):
                texts.append(result)
            else:
                rows.extend(ResultRow(result, failed) for failed in result.failed_checks or (None,))

        def ended(error: MirvizError | None) -> None:
            if error:
                self._window.report(error)
            else:
                self.test, self.rows = texts[0], rows
                self._show_result(request, follow)
            self.changed.emit()

        self._clear(request)
        self._session.jobs.run(_QUEUE, "Running the test", run_test, request, on_result=received, on_end=ended)
        if follow:
            self._window.show_panel(PANEL)
        self.changed.emit()

    def choose(self, row: ResultRow) -> None:
        self.chosen = row
        if row.failed and row.failed.function:
            self.go_to(row.failed.function, row.failed.output_line and row.failed.output_line - 1)
        self.changed.emit()

    def go_to(self, function: str, line: int | None) -> None:
        """Open a function as the chosen RUN: line compiles it, and select the instruction of a line of the output."""
        assert self.chosen and self._tested
        session, self._wanted = self._session, (function, line)
        options = _options_for_line(self._tested.options, self.chosen.verdict.run)
        if not (session.request and session.request.input == self._tested.input):
            session.open(replace(self._tested, options=options, function=function, step=None))
        elif (session.request.function, session.request.options) != (function, options):
            session.open_function(function, options)
        elif not session.is_loading:
            self._select_wanted()

    def links(self) -> OutputLinks:
        """Return the chosen row's output. It has links only while the open timeline is compiled as that was."""
        assert self.chosen and self._tested
        session, verdict = self._session, self.chosen.verdict
        wanted = self._tested.input, _options_for_line(self._tested.options, verdict.run)
        is_same = session.request and (session.request.input, session.request.options) == wanted and session.is_whole
        key = verdict.output, session.steps[-1] if is_same else None
        if not self._links or self._links[0] != key:
            self._links = key, OutputLinks(*key)
        return self._links[1]

    def _clear(self, tested: Request | None) -> None:
        self._tested, self.rows, self.chosen, self._wanted, self._links = tested, [], None, None, None

    def _show_result(self, request: Request, follow: bool) -> None:
        outcomes = {row.verdict.run: row.verdict.ok for row in self.rows}
        passed = sum(ok is True for ok in outcomes.values())
        self._window.tell(f"Of {counted(len(outcomes), 'RUN: line')}, {passed} passed.")

        def relevance(row: ResultRow) -> tuple[bool, ...]:
            in_function = row.failed is not None and row.failed.function == request.function
            return row.verdict.run == request.options.run, row.verdict.ok is False, in_function, not row.verdict.ok

        self.chosen = row = max(self.rows, key=relevance)
        self._window.offer_panel(PANEL, True)
        viewpoint = self._session.viewpoint
        # Unasked, the view moves only if the user has not yet gone anywhere.
        is_at_start = viewpoint and not (viewpoint.index or viewpoint.selection or request.step)
        if follow or (is_at_start and row.failed and request.function in (None, row.failed.function)):
            self.choose(row)
        if not row.verdict.ok:
            self._window.show_panel(PANEL)

    def _opened(self) -> None:
        session, tested = self._session, self._tested
        request, opening = session.request, session.opening
        assert request and opening
        if tested and tested.input == request.input:
            is_changed = (tested.options.llc, tested.options.flags) != (request.options.llc, request.options.flags)
            if session.is_rerun or is_changed:
                self.run(follow=False)
        elif request.options.run and opening.run_lines and not opening.saved:
            self.run(follow=False)
        elif tested:
            session.jobs.cancel(_QUEUE)
            self._clear(None)
            self._window.offer_panel(PANEL, False)
        self.changed.emit()

    def _select_wanted(self) -> None:
        session, wanted, self._wanted = self._session, self._wanted, None
        if wanted and self.chosen and session.request and session.request.function == wanted[0]:
            last, index = session.steps[-1].function, len(session.steps) - 1
            if linked := self.links().instructions.get(-1 if wanted[1] is None else wanted[1]):
                selection = Selection(last.by_number[linked.site.at.block].id, linked.site.id, step=index)
                session.select(selection, reveal=True, step=index)
                self._window.show_panel("History")
            else:
                session.go_to(index)
        self.changed.emit()
