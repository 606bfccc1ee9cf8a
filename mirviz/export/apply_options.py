"""Apply a figure's options to a viewpoint: the step, the selection, the notes, and the blocks to show."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from mirviz.analysis.flow import flow
from mirviz.errors import MirvizError
from mirviz.export.figure import NO_ARGS, Figure
from mirviz.mir import Block
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import LAST, step_index
from mirviz.timeline.worksheet import worksheets
from mirviz.view import focus
from mirviz.view.chosen_run import at_run_position
from mirviz.view.markup import Annotation, Markup
from mirviz.view.places import read_place
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import listed, split_names

DECISION = "decision"


def apply_options(figure: Figure, viewpoint: Viewpoint) -> Viewpoint:
    """Return the viewpoint that a figure describes. For a range of steps or decisions, it is at the last."""
    steps = viewpoint.steps
    _, index = step_range(figure, viewpoint)
    # A step that is named is meant as finished.
    at_step = viewpoint.at(index) if figure.step is not None or index != viewpoint.index else viewpoint
    at_step = replace(at_step, state=at_step.state.with_json(dict(map(_read_state, figure.state))))
    if figure.decision is not None:
        at_step = at_step.with_state(decision=decision_range(figure, steps[index])[-1])
    if figure.args is not None:
        at_step = at_step.with_state(run_args=None if figure.args == NO_ARGS else figure.args)
    if figure.position is not None:
        at_step = at_run_position(at_step, position_range(figure, at_step)[-1])

    def place(text: str) -> Selection:
        return read_place(text, at_step)

    # A figure of the blocks around a value is about that value.
    select = figure.select or (figure.around if figure.around and place(figure.around).value else None)
    choices: dict[str, Any] = {
        "overlays": figure.overlay_names,
        "selection": Selection() if select == "none" else select and place(select),
        **{name: getattr(figure, name) for name in ("exact", "listing", "layout", "wrap", "search")},
    }
    given = {name: choice for name, choice in choices.items() if choice is not None}
    viewpoint = replace(at_step, **given)
    markup = _marked_up(figure, viewpoint.markup, place)
    if figure.blocks or figure.loop or figure.around:
        markup = replace(markup, only=frozenset(_part(figure, viewpoint, place)))
    return replace(viewpoint, markup=markup)


def step_range(figure: Figure, viewpoint: Viewpoint) -> tuple[int | None, int]:
    """Return the index of the figure's first step, or None if it gives no range, and that of its last."""
    steps = viewpoint.steps
    if figure.step is None:
        if "schedule" in figure.views and not viewpoint.step.regions:
            return None, next((i for i, step in enumerate(steps) if step.regions), viewpoint.index)
        if (needs_decisions(figure) or "table" in figure.views) and not _suits(figure, viewpoint.step):
            return None, next((i for i, step in enumerate(steps) if _suits(figure, step)), viewpoint.index)
        return None, viewpoint.index
    first, is_range, last = figure.step.partition("..")
    if not is_range:
        return None, step_index(steps, first)
    start, end = step_index(steps, first or INPUT), step_index(steps, last or LAST)
    if start > end:
        raise MirvizError(f"{first} comes after {last}; write --step {last}..{first}")
    return start, end


def _suits(figure: Figure, step: Step) -> bool:
    """Return whether a step has decisions of the kind that the figure's views show."""
    sheets = worksheets(step.decisions)
    if "dominators" in figure.views:
        return any(sheet.has_tree for sheet in sheets)
    if "table" in figure.views:
        return bool(sheets)
    return bool(step.decisions) and not (sheets and {"interference", "registers"}.intersection(figure.views))


def needs_decisions(figure: Figure) -> bool:
    """Return whether a figure asks for decisions in so many words."""
    return figure.decision is not None or figure.each == DECISION


def may_show_decisions(figure: Figure, is_story: bool) -> bool:
    """Return whether a figure would show greedy's decisions if the steps had them."""
    names_greedy = (figure.step or "").partition(":")[0] == "greedy" and ".." not in (figure.step or "")
    is_default = not figure.each and (names_greedy or ("interference" in figure.views and not figure.step))
    return needs_decisions(figure) or (is_story and is_default)


def decision_range(figure: Figure, step: Step) -> range:
    """Return the indexes of the step's decisions that the figure asks for."""
    count = len(step.decisions)
    if not count:
        raise MirvizError(f"step {step.name} has no decisions; the allocators, liveness, dominators and ssa have them")
    if found := _counted_range(figure.decision, count):
        return found
    raise MirvizError(f"there is no decision '{figure.decision}'; {step.name} made {count}: write one of 1..{count}")


def position_range(figure: Figure, viewpoint: Viewpoint) -> range:
    """Return the indexes of the run's instructions that the figure asks for."""
    trace = viewpoint.trace
    if not trace or not trace.instructions:
        why = " ".join((trace.summary, *trace.notes)) if trace else "Give its arguments with --args."
        raise MirvizError(f"there is no run to step through. {why}")
    if found := _counted_range(figure.position, count := len(trace.instructions)):
        return found
    raise MirvizError(f"there is no position '{figure.position}'; the run lists {count}: write one of 1..{count}")


def _counted_range(text: str | None, count: int) -> range:
    """Read `N` or `N..M`, counted from 1, as indexes. None stands for all. The range is empty if the text is wrong."""
    if match := re.fullmatch(r"(\d{0,9})(\.\.)?(\d{0,9})", text or ".."):
        first = int(match[1] or 1)
        last = int(match[3] or count) if match[2] else first
        if 1 <= first <= last <= count:
            return range(first - 1, last)
    return range(0)


def notes_named_at(figure: Figure, viewpoint: Viewpoint, index: int) -> set[Annotation]:
    """Return the figure's notes whose place is written as it is at this step, with `@STEP`."""
    pairs = (_pair("note", text, "PLACE=TEXT") for text in figure.note)
    return {
        Annotation("note", read_place(at, viewpoint).subject, text)
        for at, text in pairs
        if "@" in at and step_index(viewpoint.steps, at.strip().partition("@")[2]) == index
    }


def _read_state(text: str) -> tuple[str, Any]:
    name, value = _pair("state", text, "NAME=JSON")
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        raise MirvizError(f"--state {name}: the value is not JSON") from None


def _pair(option: str, text: str, form: str) -> tuple[str, str]:
    left, _, right = text.partition("=")
    if not left or not right:
        raise MirvizError(f"--{option} takes {form}, not '{text}'")
    return left, right


def _marked_up(figure: Figure, markup: Markup, place: Callable[[str], Selection]) -> Markup:
    def line(text: str) -> int:
        if (identity := place(text).instruction) is None:
            raise MirvizError(f"'{text}' is not an instruction; write one like bb.1:0")
        return identity

    notes = (_pair("note", text, "PLACE=TEXT") for text in figure.note)
    arrows = (_pair("arrow", text, "PLACE=PLACE") for text in figure.arrow)
    labels = (_pair("label", text, "BLOCK=TEXT") for text in figure.label)
    annotations = (
        *markup.annotations,
        *(Annotation("note", place(at).subject, text) for at, text in notes),
        *(Annotation("highlight", place(at).subject) for at in figure.highlight),
        *(Annotation("arrow", place(start).subject, to=place(end).subject) for start, end in arrows),
    )
    return replace(
        markup,
        annotations=annotations,
        labels=tuple({**dict(markup.labels), **{_block(at, place): text for at, text in labels}}.items()),
        folded=markup.folded.union(_block(at, place) for at in figure.fold),
        hidden=markup.hidden.union(map(line, figure.hide)),
    )


def _block(text: str, place: Callable[[str], Selection]) -> int:
    if (identity := place(text).block) is None:
        raise MirvizError(f"'{text}' is not a block; write one like bb.1")
    return identity


def _part(figure: Figure, viewpoint: Viewpoint, place: Callable[[str], Selection]) -> Iterator[int]:
    function = viewpoint.function

    def block_at(text: str) -> Block:
        if block := replace(viewpoint, selection=place(text)).block:
            return block
        raise MirvizError(f"'{text}' names no block that exists at this step; write one like bb.1")

    if figure.blocks and figure.blocks != "all":
        yield from (block_at(text).id for text in split_names(figure.blocks))
    if figure.loop:
        if not (loop := focus.innermost_loop_blocks(function, block_at(figure.loop))):
            headers = listed((f"bb.{each.header}" for each in flow(function).loops), conjunction="or")
            hint = f"try {headers}" if headers else f"{function.name} has none at this step"
            raise MirvizError(f"{figure.loop} is in no loop; {hint}")
        yield from loop
    if figure.around and (chosen := place(figure.around)).value:
        if not (blocks := focus.blocks_naming_value(replace(viewpoint, selection=chosen))):
            raise MirvizError(f"nothing defines or uses {figure.around} at this step")
        yield from blocks
    elif figure.around:
        yield from focus.neighbourhood(function, block_at(figure.around), 1)
