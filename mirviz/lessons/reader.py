"""Read a lesson: a title, and pages that each set the view and give a caption.

    # Spilling
    > file four-at-once.mir
    > registers 3
    > step color
    > decision potential-spill
    No node is safe to push.
    ---
    > registers 4
    With one more, all is well.

A lesson is data. It can name only MIR and the built-in passes, so it never causes a command to run. Every page is
tried before the first is shown, so that a teacher hears of a mistake at once, with its line.
"""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from os.path import realpath
from pathlib import Path
from typing import NamedTuple

from mirviz import files
from mirviz.draw.overlays import OVERLAYS
from mirviz.errors import MirvizError
from mirviz.passes import PASSES, Settings
from mirviz.project.opening import Request
from mirviz.sources import Input, Language, Options, language_of, open_source
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import step_index
from mirviz.view.chosen_decision import mentions, selection_of_value
from mirviz.view.places import read_place
from mirviz.view.view_state import ViewState
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import listed

MOST_BYTES, MOST_PAGES, MOST_CAPTION, MOST_REGISTERS = 1 << 20, 100, 700, 64
_FENCE = "```"
#: What a page does not say stays as it was, except for these two.
_FOR_ONE_PAGE = ("select", "decision")
_WORDS = ("file", "function", "passes", "registers", "preserved", "rich", "step", "overlays", "panels", *_FOR_ONE_PAGE)


@dataclass(frozen=True)
class LessonPage:
    caption: str
    request: Request
    index: int
    decision: int | None
    selection: Selection
    overlays: frozenset[str]
    panels: tuple[str, ...]


@dataclass(frozen=True)
class Lesson:
    path: Path
    title: str
    pages: tuple[LessonPage, ...]


class _Said(NamedTuple):
    value: str
    line: int


@dataclass
class _PageDraft:
    line: int
    said: dict[str, _Said] = field(default_factory=dict)
    caption: list[str] = field(default_factory=list)


def read_lesson(path: Path, panels: Collection[str]) -> Lesson:
    """Read a lesson file. `panels` are the titles of the window's panels, which a page may name."""
    lines = files.decode(_read(path)).split("\n")
    start = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if not (title := re.fullmatch(r"# +(\S.{0,99})", lines[start].strip())):
        raise MirvizError(
            "a lesson begins with a title of up to 100 characters, as in '# Spilling'", str(path), start + 1
        )
    pages, said = [], dict[str, _Said]()
    for draft in _drafts(lines, start + 1, path):
        said = {word: each for word, each in said.items() if word not in _FOR_ONE_PAGE}
        if draft.said.keys() & {"file", _FENCE}:
            said = {word: each for word, each in said.items() if word not in ("file", _FENCE, "function")}
        said |= draft.said
        pages.append(_PageReader(path, lines, draft, said).page(panels))
    return Lesson(path, title[1], tuple(pages))


def _read(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise MirvizError("is not an ordinary file", str(path))
    return files.read_bytes(path, MOST_BYTES)


def _drafts(lines: Sequence[str], start: int, path: Path) -> list[_PageDraft]:
    drafts = [_PageDraft(start + 1)]
    numbered = iter(enumerate(lines[start:], start + 1))
    for number, line in numbered:
        if line.strip() == "---":
            drafts.append(_PageDraft(number))
        elif line.startswith(_FENCE):
            end = next((later for later, text in numbered if text.startswith(_FENCE)), None)
            if end is None:
                raise MirvizError(f"this code is never closed; end it with {_FENCE}", str(path), number, 1)
            drafts[-1].said[_FENCE] = _Said(textwrap.dedent("\n".join(lines[number : end - 1])) + "\n", number)
        elif line.startswith(">"):
            word, value = (*line[1:].split(maxsplit=1), "", "")[:2]
            if word not in _WORDS:
                message = f"'{word}' sets nothing; choose from {', '.join(_WORDS)}"
                raise MirvizError(message, str(path), number, line.find(word) + 1, line)
            drafts[-1].said[word] = _Said(value.strip(), number)
        else:
            drafts[-1].caption.append(line)
        if len(drafts) > MOST_PAGES:
            raise MirvizError(f"a lesson has at most {MOST_PAGES} pages; split this one", str(path), number, 1)
    return [draft for draft in drafts if draft.said or "".join(draft.caption).strip()] or drafts[:1]


class _PageReader:
    def __init__(self, path: Path, lines: Sequence[str], draft: _PageDraft, said: dict[str, _Said]) -> None:
        self._path, self._lines, self._draft, self._said = path, lines, draft, said

    def page(self, panels: Collection[str]) -> LessonPage:
        caption = " ".join(" ".join(self._draft.caption).split())
        with self._about(""):
            if not 0 < len(caption) <= MOST_CAPTION:
                raise MirvizError(f"a page needs a caption of at most {MOST_CAPTION} characters, not {len(caption)}")
        origin = self._input()
        rich = self._names("rich", ("yes", "no")) == ("yes",)
        settings = Settings(self._number("registers", 1), self._number("preserved", 0), rich)
        options = Options(self._names("passes", PASSES) if "passes" in self._said else None, settings=settings)
        with self._about(next(word for word in ("function", _FENCE, "file") if word in self._said)):
            steps = _steps(origin, options, self._said["function"].value if "function" in self._said else None)
        with self._about("step") as wanted:
            index = step_index(steps, wanted or INPUT)
        with self._about("decision") as wanted:
            decision = _decision(steps[index], wanted) if wanted else None
        with self._about("select") as wanted:
            viewpoint = Viewpoint(steps, index, state=ViewState(decision))
            selection = _selection(wanted, viewpoint) if wanted else Selection()
        overlays = self._names("overlays", [each.name for each in OVERLAYS if each.title], ("changes",))
        request = Request(origin, options, steps[0].function.name)
        return LessonPage(
            caption, request, index, decision, selection, frozenset(overlays), self._names("panels", panels)
        )

    @contextmanager
    def _about(self, word: str) -> Iterator[str]:
        """Gives what the lesson says after the word, and locates an error at that line."""
        value, line = self._said.get(word, ("", self._draft.line))
        try:
            yield value
        except MirvizError as error:
            if error.line and word == _FENCE:
                raise MirvizError(error.message, str(self._path), line + error.line, error.column) from error
            if error.line:
                raise
            text = self._lines[min(line, len(self._lines)) - 1]
            message = f"{value} {error.message}" if word == "file" and error.file else error.message
            raise MirvizError(
                message, str(self._path), line, max(text.rfind(value), 0) * bool(value) + 1, text
            ) from error

    def _input(self) -> Input:
        with self._about(_FENCE if _FENCE in self._said else "file") as value:
            if _FENCE in self._said:
                origin = Input(f"{self._path}.mir", value.encode(errors="replace"))
            elif value:
                origin = Input(str(found := self._file(value)), _read(found))
            else:
                raise MirvizError(f"there is no code yet; write '> file NAME.mir', or the MIR between {_FENCE} lines")
            if language_of(origin.name, origin.read()) is not Language.MIR:
                raise MirvizError("a lesson can show only MIR")
        return origin

    def _file(self, name: str) -> Path:
        beside = not name.startswith("samples:")
        folder = (self._path.parent if beside else files.SAMPLES).resolve()
        if re.fullmatch(r"[^\0]{1,200}\.mir", name):
            found = Path(realpath(folder / name.removeprefix("samples:")))
            if found.is_relative_to(folder) and found.suffix == ".mir":
                return found
        raise MirvizError("name a .mir file in the lesson's folder, or one of mirviz's own as samples:NAME.mir")

    def _number(self, word: str, least: int) -> int | None:
        with self._about(word) as value:
            if word not in self._said or value == "default":
                return None
            if not re.fullmatch(r"[0-9]{1,2}", value) or not least <= int(value) <= MOST_REGISTERS:
                raise MirvizError(f"write a number from {least} to {MOST_REGISTERS}, or 'default'")
            return int(value)

    def _names(self, word: str, known: Collection[str], default: tuple[str, ...] = ()) -> tuple[str, ...]:
        with self._about(word) as value:
            names = tuple(name.strip() for name in value.split(",") if value != "none")
            if word in self._said and (len(names) > 40 or not set(names) <= set(known)):
                raise MirvizError(f"{word} takes {listed(known, 40, 'or')}, with commas between them")
            return names if word in self._said else default


@lru_cache(maxsize=16)
def _steps(origin: Input, options: Options, function: str | None) -> tuple[Step, ...]:
    source = open_source(origin, options)
    if not (names := source.names(function)):
        raise MirvizError("holds no machine function", origin.name)
    return tuple(source.steps(names[0]))


def _decision(step: Step, wanted: str) -> int:
    """Find a decision by its number from 1, or as the first of a kind, as in `select %a round 2`."""
    decisions = step.decisions
    if not decisions:
        raise MirvizError(f"{step.name} has no decisions in a lesson; set the step to color or linear-scan")
    if re.fullmatch(r"[0-9]{1,7}", wanted) and 1 <= int(wanted) <= len(decisions):
        return int(wanted) - 1
    if match := re.fullmatch(r"([a-z-]+)(?: +(%\S+))?(?: +round +([1-9][0-9]?))?", wanted):
        first = (*decisions.starts, *[len(decisions)] * 99)[int(match[3] or 1) - 1]
        for index in range(first, len(decisions)):
            if decisions[index].kind == match[1] and match[2] in (None, *decisions[index].values):
                return index
    kinds = listed(dict.fromkeys(decision.kind for decision in decisions), 20, "or")
    raise MirvizError(
        f"{step.name} makes no decision '{wanted}'; write a number from 1 to {len(decisions)}, or {kinds}"
    )


def _selection(wanted: str, viewpoint: Viewpoint) -> Selection:
    if viewpoint.decision is not None and wanted in mentions(viewpoint.function):
        return selection_of_value(wanted, viewpoint)
    return read_place(wanted, viewpoint)
