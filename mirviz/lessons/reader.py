"""Read a lesson, and make the timeline of each page.

A lesson is data. It can name only exercises, the built-in passes and recorded runs, so it never causes a command to
run. Every page is tried before the first is shown, so that a teacher hears of a mistake at once, with its line.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from mirviz.draw.overlays import OVERLAYS
from mirviz.errors import MirvizError
from mirviz.lessons.folder import LESSON_SUFFIX, LessonFolder, lesson_paths
from mirviz.lessons.model import Lesson, LessonPage
from mirviz.lessons.questions import read_question
from mirviz.lessons.syntax import FENCE, PageText, split_lesson, with_wrapped_lines_joined
from mirviz.mir.three_address.printer import with_block_number
from mirviz.passes import PASSES, Settings
from mirviz.project.greedy_decisions import with_greedy_decisions
from mirviz.project.project import Project
from mirviz.project.timelines import FunctionTimeline
from mirviz.sources import Input, Language, Options, language_of
from mirviz.sources.languages import is_workspace
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import step_index
from mirviz.view.chosen_decision import mentions, selection_of_value
from mirviz.view.chosen_run import with_trace
from mirviz.view.places import read_place
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import listed

MOST_CAPTION, MOST_REGISTERS, MOST_MARKS = 700, 64, 100


class WindowNames(NamedTuple):
    """The panels and layouts that a page may name. Outside the window they are not known, and any name is taken."""

    panels: Collection[str] | None = None
    layouts: Collection[str] | None = None


def read_lesson(file: Path | LessonFolder, names: WindowNames | None = None) -> Lesson:
    folder = LessonFolder(file) if isinstance(file, Path) else file
    title, texts = split_lesson(folder.text(), str(folder.path))
    pages = [_read_page(text, folder, names or WindowNames()) for text in texts]
    return Lesson(folder.path, title, _with_homework_hidden(_with_unique_keys(pages)), folder.contents, folder.stamps)


def read_course(path: Path) -> list[Lesson]:
    """Read each lesson of a folder, or else the one lesson that `path` names."""
    if not (paths := lesson_paths(path) if path.is_dir() else [path]):
        raise MirvizError(f"holds no {LESSON_SUFFIX} file", str(path))
    return [read_lesson(each) for each in paths]


def _with_unique_keys(pages: Sequence[LessonPage]) -> list[LessonPage]:
    seen, keyed = Counter[str](), []
    for page in pages:
        seen[page.key] += 1
        keyed.append(replace(page, key=f"{page.key} ({seen[page.key]})") if page.key and seen[page.key] > 1 else page)
    return keyed


def _with_homework_hidden(pages: Sequence[LessonPage]) -> tuple[LessonPage, ...]:
    """Guard every page that has the code of a marked question, or a student could look the answer up there."""
    marked = {page.code for page in pages if page.question and page.hides_solution}
    return tuple(replace(page, is_guarded=page.hides_solution or page.code in marked) for page in pages)


def _read_page(text: PageText, folder: LessonFolder, names: WindowNames) -> LessonPage:
    caption = with_wrapped_lines_joined("\n".join(text.caption))
    with text.located(""):
        length = len(" ".join(caption.split()))
        if length > MOST_CAPTION or not (length or "ask" in text.settings):
            raise MirvizError(f"a page needs a caption of at most {MOST_CAPTION} characters, not {length}")
    timeline = _read_timeline(text, folder)
    viewpoint, question = _read_view(text, timeline.viewpoint), None
    with text.located("ask") as asked:
        if "ask" in text.settings:
            question = read_question(asked, viewpoint, timeline.request.options.settings)
            viewpoint = question.solved
    with text.located("marks"):
        if "marks" in text.settings and not question:
            raise MirvizError("marks are for a question; add one with '> ask'")
    is_hidden, marks = text.choice("solution", ("hidden", "shown")) == "hidden", text.number("marks", 0, MOST_MARKS)
    return LessonPage(
        caption,
        replace(timeline, viewpoint=viewpoint),
        tuple(dict.fromkeys((*(question.panels if question else ()), *text.names("panels", names.panels)))),
        text.choice("layout", names.layouts),
        question,
        " ".join(asked.split()),
        1 if marks is None else marks,
        is_hidden,
        text.switch("hints") is not False and not is_hidden,
    )


def _read_timeline(text: PageText, folder: LessonFolder) -> FunctionTimeline:
    code = FENCE if FENCE in text.settings else "file"
    with text.located(code) as value:
        if code == FENCE:
            origin = Input(f"{folder.path}.mir", value.encode(errors="replace"))
        elif value:
            origin = folder.input(value)
        else:
            raise MirvizError(f"there is no code yet; write '> file NAME.mir', or the code between {FENCE} lines")
        language = None if is_workspace(origin.name, origin.read()) else language_of(origin.name, origin.read())
        if language not in (Language.MIR, Language.LOG, None):
            raise MirvizError("a lesson can show only MIR, an exercise or a recorded run")
    options = Options()
    if language is Language.MIR:
        registers, preserved = text.number("registers", 1, MOST_REGISTERS), text.number("preserved", 0, MOST_REGISTERS)
        settings = Settings(registers, preserved, bool(text.switch("rich")), textbook=text.switch("textbook"))
        options = Options(text.names("passes", PASSES) if "passes" in text.settings else None, settings=settings)
    else:
        text.refuse_settings_of_the_run()
    with text.located(code), text.located("function" if "function" in text.settings else code):
        return _timeline(origin, options, text.choice("function", None))


@lru_cache(maxsize=16)
def _timeline(origin: Input, options: Options, function: str | None) -> FunctionTimeline:
    project = Project(origin)
    source = project.source(options)
    if source.is_workspace and not set(source.names(function)) <= set(source.names()):
        raise MirvizError(f"the workspace has the steps only of {listed(source.names())}")
    timeline = project.timeline(options, function)
    if timeline.opened.errors:
        raise timeline.opened.errors[0]
    if source.language is Language.LOG and not source.is_workspace:
        with suppress(MirvizError):  # the log has no decisions, which a page that names one is told
            steps = with_greedy_decisions(source, timeline.name, timeline.steps)
            return replace(timeline, viewpoint=replace(timeline.viewpoint, steps=steps))
    return timeline


def _read_view(text: PageText, whole: Viewpoint) -> Viewpoint:
    with text.located("step") as wanted:
        index = step_index(whole.steps, wanted or INPUT)
    overlays = text.names("overlays", [each.name for each in OVERLAYS if each.title], ("changes",))
    viewpoint = Viewpoint(whole.steps, index, overlays=frozenset(overlays), source=whole.source, markup=whole.markup)
    with text.located("decision") as wanted:
        viewpoint = viewpoint.with_state(decision=_decision(viewpoint.step, wanted) if wanted else None)
    with text.located("select") as wanted:
        viewpoint = replace(viewpoint, selection=_selection(wanted, viewpoint)) if wanted else viewpoint
    with text.located("run") as args:
        return _with_run(viewpoint, args) if "run" in text.settings else viewpoint


def _with_run(viewpoint: Viewpoint, args: str) -> Viewpoint:
    from mirviz.project.running import run_exercise_step, step_to_run  # imported late, to start the window sooner

    step = step_to_run(viewpoint.steps, viewpoint.index)
    if not step.exercise or viewpoint.decision is not None:
        raise MirvizError("a page can run only an exercise, at a finished step")
    return with_trace(viewpoint, step.function, run_exercise_step(step, args, 0))


def _decision(step: Step, wanted: str) -> int:
    """Find a decision by its number from 1, or as the first of a kind, as in `select %a round 2`."""
    decisions = step.decisions
    if not decisions:
        raise MirvizError(f"{step.name} has no decisions here; set the step to one that has, such as color")
    if re.fullmatch(r"[0-9]{1,7}", wanted) and 1 <= int(wanted) <= len(decisions):
        return int(wanted) - 1
    if match := re.fullmatch(r"([a-z-]+)(?: +(?!round )(\S+))?(?: +round +([1-9][0-9]?))?", wanted):
        first = (*decisions.starts, *[len(decisions)] * 99)[int(match[3] or 1) - 1]
        subject = match[2] and with_block_number(match[2], step.function)
        for index in range(first, len(decisions)):
            names = {name for value in decisions[index].values for name in (value, value.removeprefix("%"))}
            if decisions[index].kind == match[1] and (not subject or names & {match[2], subject}):
                return index
    kinds = listed(dict.fromkeys(decision.kind for decision in decisions), 20, "or")
    raise MirvizError(
        f"{step.name} makes no decision '{wanted}'; write a number from 1 to {len(decisions)}, or {kinds}"
    )


def _selection(wanted: str, viewpoint: Viewpoint) -> Selection:
    if f"%{wanted}" in mentions(viewpoint.function):  # three-address code shows its names bare
        wanted = f"%{wanted}"
    if viewpoint.decision is not None and wanted in mentions(viewpoint.function):
        return selection_of_value(wanted, viewpoint)
    return read_place(with_block_number(wanted, viewpoint.function), viewpoint)
