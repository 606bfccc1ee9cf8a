"""Save and Save as, the unsaved mark in the title, and the prompt before unsaved notes are discarded."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt

from mirviz.app.background.jobs import Cancelled
from mirviz.app.features.opening.files import add_recent_file
from mirviz.app.features.saving.comparisons import ProjectComparisons
from mirviz.app.features.saving.position import ViewportPosition
from mirviz.app.features.saving.recovery import LeftoverFiles, Recovery
from mirviz.app.features.saving.saver import Saver
from mirviz.app.session import TimelineChange
from mirviz.app.shell.actions import Action
from mirviz.app.shell.open_files import open_files
from mirviz.app.shell.window import Window
from mirviz.app.widgets.save_dialogs import Answer, ask_about_changed_file, ask_save_path, folder_for, save_question_box
from mirviz.errors import MirvizError
from mirviz.output_file import FileChanged, OutputFile, Protected, is_same_file
from mirviz.project.opening import OpenedWorkspace
from mirviz.project.timelines import FunctionTimeline, Investigation
from mirviz.sources import Input
from mirviz.sources.languages import WORKSPACE_SUFFIX
from mirviz.timeline.step import Step
from mirviz.view.markup import Markup
from mirviz.wording import counted, listed

Then = Callable[[], object] | None


class _SavedState(NamedTuple):
    """A function as it was last saved or opened. `steps` is empty if the workspace does not have it."""

    markup: Markup
    steps: tuple[Step, ...] = ()


def _notes(markup: Markup) -> Markup:
    """Return the markup without folds and focus. Those are saved, but nobody is asked about them."""
    return replace(markup, folded=frozenset(), regions=(), only=frozenset())


class Saving(QObject):
    """Tracks which functions are saved and in which file, and saves them."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        #: The workspace that Save writes to.
        self._output: OutputFile | None = None
        self._saved: dict[str, _SavedState] = {}
        #: The workspace that the input came out of, and that input. It holds other steps unless it is `path`.
        self._container: tuple[Path, Input] | None = None
        #: The functions that had unsaved notes at the last change.
        self._were_unsaved: list[str] = []
        #: The student's work in the open lesson, as it was last saved or opened.
        self._saved_work: object = None
        self._is_leaving = False
        self._saves = 0
        self._title = ""
        #: Counts the inputs that were opened, so that a slow save knows whether its own is still open.
        self._opened = 0
        self._once_loaded: list[Callable[[], object]] = []
        self._once_saved: Then = None
        self._bookmark = ViewportPosition(window.cfg)
        self._session.find_position = self._bookmark.position
        self._saver = Saver(self._session)
        self._comparisons = ProjectComparisons(window, self.save)
        self._recovery = Recovery(window, self._saver, lambda: self.has_unsaved_notes, self._work)
        self.offer = LeftoverFiles(window)
        window.add_bar(self.offer)
        self._session.opened.connect(self._begin)
        self._session.changed.connect(self._follow)
        self._session.lesson_changed.connect(self._follow)
        self._session.completed.connect(self._complete)
        self._session.may_leave.append(self._may_leave)
        window.closing.connect(self._close)

    @property
    def path(self) -> Path | None:
        return self._output.path if self._output else None

    def workspaces(self) -> Iterator[Path]:
        """Yield the workspaces that the project was read from or saved to."""
        yield from filter(None, (self.path, self._container and self._container[0]))

    @property
    def is_idle(self) -> bool:
        return not self._saves and self._recovery.is_idle

    @property
    def has_unsaved_notes(self) -> bool:
        return bool(self._with_unsaved_notes()) or self._has_unsaved_work()

    def holds(self, timeline: FunctionTimeline) -> bool:
        """Return whether the file has exactly this timeline's steps and markup."""
        return bool(self.path) and self._saved.get(timeline.name) == (timeline.viewpoint.markup, timeline.steps)

    def save(self, then: Then = None) -> None:
        self.save_to(self.path, then) if self.path else self.save_as(then)

    def save_as(self, then: Then = None) -> None:
        offered = self.path or self._beside_input()
        ask_save_path(
            self._window,
            "Save the workspace",
            offered,
            lambda name: self.save_to(Path(name), then),
            ("mirviz workspace", WORKSPACE_SUFFIX),
        )

    def save_to(self, path: Path, then: Then = None) -> None:
        if self._output and (path == self._output.path or is_same_file(path, self._output.path)):
            self._save_into(self._output, then)
        else:
            self._replace(path, then)

    def _with_unsaved_notes(self) -> list[str]:
        if self._session.find_lesson() and len(self._session.timelines) == 1:
            return []  # they are part of the work in the lesson
        return [
            name
            for name, each in self._session.timelines.items()
            if _notes(each.viewpoint.markup) != _notes(self._saved.get(name, each.opened).markup)
        ]

    def _has_unsaved_work(self) -> bool:
        lesson = self._session.find_lesson()
        return lesson is not None and lesson.work != self._saved_work

    def _work(self) -> Investigation:
        return replace(self._session.investigation(), comparisons=tuple(self._comparisons.current().values()))

    def _replace(self, path: Path, then: Then) -> None:
        """Save over whatever the file holds now."""
        inputs: list[Protected] = [*open_files(self._window), *self.workspaces()]
        if own := self.path:
            inputs = [each for each in inputs if not (isinstance(each, Path) and is_same_file(own, each))]
        try:
            output = OutputFile(path, inputs)
        except MirvizError as error:
            self._window.report(error)
        else:
            self._save_into(output, then)

    def _save_into(self, output: OutputFile, then: Then) -> None:
        session, opened, path = self._session, self._opened, output.path

        def write() -> None:
            if opened != self._opened:
                self._end_saving(path, Cancelled(f"{path.name} was not saved: something else was opened first."))
                return
            work, comparisons = self._work(), self._comparisons.current()
            assert session.project
            session.project.saved_functions |= {each.name for each in work.timelines}

            def written(error: MirvizError | None) -> None:
                if not error and opened == self._opened:
                    self._output, self._saved = output, _states(work.timelines)
                    self._saved_work = work.lesson and work.lesson.work
                    self._comparisons.mark_saved(comparisons)
                self._end_saving(path, error, _contents(work))

            self._saver.write(output, work, f"Saving {path.name}", written)

        self._saves += 1
        self._once_saved = then or self._once_saved
        self._window.tell(f"Saving {path.name}{', once all steps have come' if session.is_loading else ''}…")
        self._once_loaded.append(write) if session.is_loading else write()

    def _end_saving(self, path: Path, error: MirvizError | None, contents: str = "") -> None:
        self._saves -= 1
        self._window.status.clearMessage()
        if isinstance(error, FileChanged):
            if not self._saves:  # or a later save is about to find the same
                later, self._once_saved = self._once_saved, None
                ask_about_changed_file(self._window, path, lambda chosen: self._replace(chosen, later), self._follow)
        elif error:
            kept = "Nothing is lost: the notes are still here, and Save as can write them elsewhere"
            self._window.report(
                error if isinstance(error, Cancelled) else replace(error, message=f"{error.message}. {kept}.")
            )
            self._once_saved = None
        else:
            self._window.tell(f"Saved {path}{contents}. {self._saver.remark}".strip())
            add_recent_file(self._window, path)
        self._follow()
        if not self._saves and (then := self._once_saved):
            self._once_saved = None
            then()

    def _beside_input(self) -> Path:
        assert self._session.request
        lesson = self._session.find_lesson()
        origin = Input(lesson.file, b"") if lesson else self._session.request.input
        return folder_for(origin) / f"{Path(origin.name).stem.strip('-') or 'untitled'}{WORKSPACE_SUFFIX}"

    def _begin(self) -> None:
        session, shown = self._session, self._session.timeline
        assert shown
        self._title = next((entry.title for entry in session.entries if entry.name == shown.name), "")
        if not session.is_rerun:
            self._bookmark.go_to(session.position)
        if session.turns_page:
            self._saved = {}
            return
        if session.change is TimelineChange.INPUT:
            self._begin_project(shown.opened.saved)
            return
        state = self._saved.get(shown.name, _SavedState(Markup()))
        if state.steps != shown.steps and shown.name not in self._were_unsaved:
            self._saved[shown.name] = state._replace(markup=shown.viewpoint.markup)  # the same notes, under other ids

    def _begin_project(self, saved: OpenedWorkspace | None) -> None:
        session = self._session
        assert session.request
        self._opened += 1
        self._output, self._saved = None, _states(session.timelines.values())
        self._saved_work = (lesson := session.find_lesson()) and lesson.work
        self._comparisons.begin_project()
        if saved and saved.file:
            self._container = saved.file.absolute(), session.request.input
        elif self._container and self._container[1] != session.request.input:
            self._container = None
        if saved and (copy := self.offer.hand_over(saved.file)):
            self._saved = dict.fromkeys(self._saved, _SavedState(Markup()))
            self._saved_work = None
            self._recovery.adopt(copy)
            return
        self._recovery.forget()
        if saved and saved.file and not saved.replaces_saved_steps:
            with suppress(MirvizError):  # under a source file's name, it must be saved elsewhere
                self._output = OutputFile(saved.file.absolute(), (), saved.digest)
            add_recent_file(self._window, self.path)
        if saved and saved.refused_flags and not lesson:
            self._window.tell(f"A new run will not take these flags from the file: {' '.join(saved.refused_flags)}")

    def _complete(self) -> None:
        waiting, self._once_loaded = self._once_loaded, []
        for write in waiting:
            write()
        self._follow()

    def _follow(self) -> None:
        if request := self._session.request:
            self._were_unsaved = self._with_unsaved_notes()
            is_behind = self.path and not all(map(self.holds, self._session.timelines.values()))
            mark = "● " if self._were_unsaved or is_behind or self._has_unsaved_work() else ""
            file = self.path or Path(lesson.file if (lesson := self._session.find_lesson()) else request.input.name)
            self._window.setWindowTitle(f"{mark}{self._title or request.function} · {file.name} · mirviz")
            self._recovery.follow()

    def _may_leave(self) -> bool:
        """Return whether the project may be closed now. If that needs a question or a wait, try again afterwards."""
        leave = self._session.retry if self._session.attempted else self._window.close
        keeps_all = self._session.turns_page and not self._with_unsaved_notes()
        if self._is_leaving or keeps_all or not (self._saves or self.has_unsaved_notes):
            return True

        def answered() -> None:
            answer = box.standardButton(box.clickedButton())
            if answer == Answer.Save:
                self.save(leave)
            elif answer == Answer.Discard:
                self._is_leaving = True
                leave()
                self._is_leaving = False

        if self._saves:
            self._once_saved = leave
            return False
        question = f"Save your notes on {listed(self._with_unsaved_notes())}?"
        if self._has_unsaved_work():
            question = "Save your answers and notes in this lesson?"
        box = save_question_box(self._window, "Unsaved notes", question)
        box.setInformativeText("A workspace keeps them with the input, the steps and the view.")
        box.setDefaultButton(Answer.Save)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.finished.connect(answered)
        box.open()
        return False

    def _close(self) -> None:
        self._saver.close()
        self._recovery.forget()
        self.offer.release()


def _states(timelines: Iterable[FunctionTimeline]) -> dict[str, _SavedState]:
    return {each.name: _SavedState(each.viewpoint.markup, each.steps) for each in timelines}


def _contents(work: Investigation) -> str:
    """Say what a workspace holds, unless that is only the function on show."""
    if not (work.others or work.comparisons):
        return ""
    comparisons = f" and {counted(len(work.comparisons), 'comparison')}" if work.comparisons else ""
    return f", with {counted(len(work.timelines), 'function')}{comparisons}"


def saving_of(window: Window) -> Saving:
    saving = window.findChild(Saving)
    assert saving
    return saving


def output_for(window: Window, path: Path, others: Iterable[Protected] = ()) -> OutputFile:
    """Return an output for anything but a workspace. Raises `MirvizError` if the window has that file open."""
    return OutputFile(path, chain(others, open_files(window), saving_of(window).workspaces()))


def saved_as(window: Window) -> str | None:
    """Return the workspace that holds exactly the steps and markup on show, if there is one."""
    saving, shown = saving_of(window), window.session.timeline
    return str(saving.path) if shown and saving.holds(shown) else None


def install(window: Window) -> None:
    saving, session = Saving(window), window.session

    def is_open() -> bool:
        return session.viewpoint is not None

    window.commands.add(
        Action("File", "Save the workspace", "Ctrl+S", saving.save, enabled=is_open),
        Action("File", "Save the workspace as…", "Ctrl+Shift+S", saving.save_as, enabled=is_open),
    )
