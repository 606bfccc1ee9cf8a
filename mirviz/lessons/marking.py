"""Mark a student's workspace.

Only the typed answers and the allocated code are taken from the file. Solutions, proofs and costs are computed anew,
from the lecturer's lesson where that is given. No program is run, and a workspace holds no code of a student's passes.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mirviz import files
from mirviz.analysis.counts import Totals
from mirviz.checks.allocation.own_steps import allocates
from mirviz.checks.allocation.score import score_allocation
from mirviz.errors import MirvizError, as_error
from mirviz.lessons.model import Lesson, LessonPage
from mirviz.lessons.progress import read_saved_lesson
from mirviz.lessons.questions.colouring import ColouringQuestion
from mirviz.lessons.questions.question import code_of
from mirviz.passes import Settings
from mirviz.project.timelines import FunctionTimeline
from mirviz.project.workspace.reading import WorkspaceReader
from mirviz.project.workspace.saved_lesson import SavedLesson
from mirviz.sources import Input
from mirviz.sources.languages import is_workspace
from mirviz.timeline.allocators import BUILT_IN_ALLOCATORS
from mirviz.timeline.decisions import DecisionKind
from mirviz.timeline.notes import NoteKind
from mirviz.wording import listed


@dataclass(frozen=True)
class MarkedAnswer:
    question: str
    #: Empty if nothing was typed.
    answer: str
    earned: float
    marks: int
    reason: str


@dataclass(frozen=True)
class MarkedAllocation:
    function: str
    #: The question that it answers, or the name of the student's pass.
    by: str
    #: None if it could not be judged.
    ok: bool | None
    reason: str
    #: The K that it was held to; None for the default.
    registers: int | None
    totals: Totals | None


@dataclass
class MarkedFile:
    """One row of a mark sheet."""

    file: str
    function: str | None = None
    #: Why the file could not be read.
    error: str | None = None
    answers: list[MarkedAnswer] = field(default_factory=list)
    allocations: list[MarkedAllocation] = field(default_factory=list)
    #: How the file's exercise differs from the lecturer's or, with no lesson, from that of the other files.
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Equal for files that hold the same questions, or allocate the same code with the same K.
    exercise: Hashable = field(default=None, repr=False)

    @property
    def earned(self) -> float:
        return sum(answer.earned for answer in self.answers)

    @property
    def marks(self) -> int:
        return sum(answer.marks for answer in self.answers)

    @property
    def ok(self) -> bool | None:
        """False for a changed exercise or a wrong allocation, and None if some or all of the file was not judged."""
        if self.changes or any(each.ok is False for each in self.allocations):
            return False
        is_judged = (self.answers or self.allocations) and all(each.ok for each in self.allocations)
        return True if is_judged and not self.error else None


def mark_files(names: Sequence[str], lesson: Lesson | None = None, registers: int | None = None) -> list[MarkedFile]:
    """Mark each file. `registers` is the K for an allocation of code that no lesson sets."""
    rows = []
    for name in names:
        try:
            rows.append(_FileMarker(name, lesson, registers).row)
        except Exception as fault:  # whatever one student hands in, the others are marked
            rows.append(MarkedFile(name, error=as_error(fault).message))
    if not lesson:
        for has_questions in (True, False):
            _note_odd_exercises([row for row in rows if row.exercise and bool(row.answers) is has_questions])
    return rows


def _note_odd_exercises(rows: Sequence[MarkedFile]) -> None:
    counts = Counter(row.exercise for row in rows)
    for row in rows:
        if any(count >= counts[row.exercise] for other, count in counts.items() if other != row.exercise):
            row.changes.append("its exercise or its K is not that of most of the files")


class _FileMarker:
    def __init__(self, name: str, lesson: Lesson | None, registers: int | None) -> None:
        data = files.read_bytes(Path(name))
        if not is_workspace(name, data):
            raise MirvizError("is no workspace; an answer is the .mirviz file that a student saves")
        reader = WorkspaceReader(Input(name), data)
        timelines = list(map(reader.timeline, reader.index.timelines))
        self.row, self._registers, self._is_named = MarkedFile(name, timelines[0].name), registers, lesson is not None
        self._lesson = self._lesson_to_mark_by(reader.lesson, lesson)
        typed = reader.lesson.answers if reader.lesson else {}
        questions = self._lesson.marked_questions if self._lesson else {}
        self._marked = {key: self._mark_typed(page, typed.get(key, "")) for key, page in questions.items()}
        own = list(filter(_has_own_allocation, timelines))
        for timeline in own:
            self._mark_allocation(timeline)
        self.row.answers = list(self._marked.values())
        self.row.exercise = tuple(map(_setting_of, questions.values())) or frozenset(
            (code_of(each.steps[0].function), each.request.options.settings) for each in own
        )
        if not (typed or own):
            self.row.notes.append("it holds no answer, and no allocation of the student's own")

    def _lesson_to_mark_by(self, saved: SavedLesson | None, given: Lesson | None) -> Lesson | None:
        if not saved or (given and list(saved.contents.values()) == list(given.contents.values())):
            return given
        try:
            copy = read_saved_lesson(saved)
        except MirvizError as error:
            if not given:
                raise MirvizError(f"its lesson cannot be read: {error}") from error
            self.row.changes.append(f"its copy of the lesson cannot be read: {error}")
            return given
        self.row.changes += _differences(given, copy) if given else ()
        return given or copy

    def _mark_typed(self, page: LessonPage, answer: str) -> MarkedAnswer:
        assert page.question
        if not answer.strip():
            return MarkedAnswer(page.key, "", 0, page.marks, "Not answered.")
        share, reason, totals, _ = page.question.judge(answer)
        if isinstance(page.question, ColouringQuestion):
            limit = page.request.options.settings.registers
            self.row.allocations.append(
                MarkedAllocation(page.timeline.name, page.key, share > 0, reason, limit, totals)
            )
        return MarkedAnswer(page.key, answer, share * page.marks, page.marks, reason)

    def _mark_allocation(self, timeline: FunctionTimeline) -> None:
        """Prove and score a timeline. It answers the colouring question on its code, unless that has a typed answer."""
        first, saved = timeline.steps[0], timeline.request.options.settings
        pages = self._pages_of(timeline)
        if self._is_named and not pages:
            reason = f"the code of {timeline.name} is not that of any page of the lesson"
            self.row.changes.append(reason)
            self.row.allocations.append(
                MarkedAllocation(timeline.name, timeline.steps[-1].name, None, reason, None, None)
            )
            return
        page = pages[0] if pages else None
        question = page.question if page and page.key in self._marked else None
        if page and isinstance(question, ColouringQuestion) and self._marked[page.key].answer:
            return
        settings = (
            page.request.options.settings if page else replace(saved, registers=self._registers or saved.registers)
        )
        if _limits(saved) != _limits(settings):
            self.row.changes.append(f"{timeline.name} was allocated with {_limits(saved)}, not {_limits(settings)}")
        score = score_allocation((page.timeline.steps[0] if page else first, *timeline.steps[1:]), settings)
        totals = score.totals if score.ok else None
        self.row.allocations.append(
            MarkedAllocation(timeline.name, score.step, score.ok, score.reason, score.limit, totals)
        )
        if page and isinstance(question, ColouringQuestion):
            share, reason, *_ = question.judge_cost(totals) if totals else (0, f"{score.reason}.")
            self._marked[page.key] = MarkedAnswer(page.key, score.step, share * page.marks, page.marks, reason)

    def _pages_of(self, timeline: FunctionTimeline) -> list[LessonPage]:
        """Return the pages with a timeline's code: first those that ask for a colouring, and of those its own K."""
        code, limits = code_of(timeline.steps[0].function), _limits(timeline.request.options.settings)
        pages = self._lesson.pages if self._lesson else ()
        return sorted(
            (page for page in pages if code_of(page.timeline.steps[0].function) == code),
            key=lambda page: (
                not (page.key in self._marked and isinstance(page.question, ColouringQuestion)),
                _limits(page.request.options.settings) != limits,
            ),
        )


def _has_own_allocation(timeline: FunctionTimeline) -> bool:
    """Return whether the last allocation is a finished game's, or that of a pass which is not mirviz's."""
    steps = timeline.steps
    if any(step.notes_of(NoteKind.ALLOCATOR_FAILED) for step in steps):
        return True
    last = next((steps[i] for i in range(len(steps) - 1, 0, -1) if allocates(steps[i - 1].function, steps[i])), None)
    if last and last.name in BUILT_IN_ALLOCATORS:
        # Behind an unfinished game stands the allocator's own result.
        return (
            bool(last.notes_of(NoteKind.OWN_MOVES) and last.decisions) and last.decisions[-1].kind is DecisionKind.DONE
        )
    return last is not None


def _limits(settings: Settings) -> str:
    preserved = "" if settings.preserved is None else f" of which {settings.preserved} survive calls"
    return ("the default K" if settings.registers is None else f"K = {settings.registers}") + preserved


def _setting_of(page: LessonPage) -> Hashable:
    assert page.question
    return page.key, page.question.identity, page.marks, page.hides_solution, page.hints


def _differences(lesson: Lesson, copy: Lesson) -> Iterator[str]:
    """Say how the questions of a student's copy differ from the lecturer's. Captions do not count."""
    ours, theirs = lesson.marked_questions, copy.questions
    if missing := [f"'{key}'" for key in ours if key not in theirs]:
        yield f"its lesson does not ask {listed(missing)}"
    for key in filter(theirs.__contains__, ours):
        page, other = ours[key], theirs[key]
        assert page.question and other.question
        limits = _limits(page.request.options.settings), _limits(other.request.options.settings)
        if page.question.identity != other.question.identity:
            what = f"with {limits[1]}, not {limits[0]}" if limits[0] != limits[1] else "of other code or settings"
            yield f"'{key}' was asked {what}"
        elif page.hides_solution > other.hides_solution or page.hints < other.hints:
            yield f"'{key}' was asked with its solution or hints open"
