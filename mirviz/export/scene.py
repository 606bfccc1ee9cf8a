"""A scene is one page before it is laid out: some views of one or two viewpoints, and the words that go with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from mirviz.draw.cfg.visible_graph import visible_graph
from mirviz.errors import MirvizError
from mirviz.execute.trace.report import counts_text, values_text
from mirviz.export.apply_options import DECISION, apply_options, decision_range, position_range, step_range
from mirviz.export.figure import ALLOCATOR_VIEWS, WORKSHEET_VIEWS, Figure
from mirviz.export.panes import Pane, panes_around, panes_of
from mirviz.mir import Function
from mirviz.mir.demangling import short_name
from mirviz.sources.pass_descriptions import descriptions
from mirviz.timeline.event_order import sort_by_importance
from mirviz.timeline.step import BLOCK_KINDS, Event, EventKind, Step
from mirviz.timeline.step_names import step_label, step_title
from mirviz.timeline.worksheet import worksheets
from mirviz.view.chosen_region import chosen_region
from mirviz.view.chosen_run import at_run_position, run_position
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import listed, shortened

MOST_PAGES = 1000
_KINDS = {
    EventKind.PHI_REMOVED: "PHI removed",
    EventKind.PHI_LOWERED: "PHI lowered",
    EventKind.CSEL_FOLDED: "folded",
    EventKind.CSEL_CREATED: "new select",
}
_LONGEST_LINE = 400


class CaptionItem(NamedTuple):
    text: str
    about: Selection | None = None


class StoryPage(NamedTuple):
    """One slide or one page of a web page, as a caller describes it. Pages need not be of the same function."""

    #: None for a page of words alone.
    viewpoint: Viewpoint | None
    #: Names from VIEWS.
    views: Sequence[str] = ("cfg",)
    #: Empty for the function's name.
    title: str = ""
    #: Markdown.
    caption: str = ""


@dataclass(frozen=True)
class Scene:
    panes: tuple[Pane, ...]
    #: The title's bold part, unless the figure has a title of its own, and the rest.
    title: str
    subtitle: str
    #: What the reader must know to trust the picture. These show even with no title and no caption.
    cautions: tuple[str, ...]
    #: Paragraphs.
    caption: tuple[str, ...]
    #: In a sequence, the step's problems and events, the most important first.
    items: tuple[CaptionItem, ...] = ()
    #: Text that goes before the caption.
    markdown: str = ""

    @property
    def code(self) -> Function | None:
        return self.panes[-1].viewpoint.function if self.panes else None

    def first_items(self, count: int) -> list[CaptionItem]:
        shown = self.items[: count + (len(self.items) == count + 1)]
        more = len(self.items) - len(shown)
        return [
            *(CaptionItem(_brief(text), about) for text, about in shown),
            *([CaptionItem(f"and {more:,} more")] if more else []),
        ]


def single_scene(figure: Figure, viewpoint: Viewpoint) -> Scene:
    first, _ = step_range(figure, viewpoint)
    if (first is not None and not figure.compares) or ".." in f"{figure.decision} {figure.position}":
        raise MirvizError("a range needs several pictures; add --slides or --before-after, or write an .html file")
    viewpoint = apply_options(figure, viewpoint)
    if figure.compares and viewpoint.index == (first or 0):
        raise MirvizError("--before-after needs a step with another before it; name one with --step")
    return _scene(figure, viewpoint, viewpoint.index - 1 if first is None else first, ())


def scene_sequence(figure: Figure, viewpoint: Viewpoint) -> list[Scene]:
    """A scene for each step that changes something, or for each decision of an allocator."""
    if (
        {"interference", "table"}.intersection(figure.views)
        and not (figure.each or figure.step)
        and any(s.decisions for s in viewpoint.steps)
    ):
        figure = replace(figure, each=DECISION)
    first, last = step_range(figure, viewpoint)
    viewpoint = apply_options(figure, viewpoint)
    steps = viewpoint.steps
    if figure.is_by_instruction:
        positions = position_range(figure, viewpoint)
        _check_length(len(positions), "--position 1..200")
        return [_scene(figure, at_run_position(viewpoint, each), last - 1, ()) for each in positions]
    names_allocator = figure.step and first is None and steps[last].decisions
    if figure.each == DECISION or (figure.each is None and (names_allocator or figure.decision)):
        numbers = decision_range(figure, steps[last])
        _check_length(len(numbers), "--decision 1..200")
        views = WORKSHEET_VIEWS if worksheets(steps[last].decisions) else ALLOCATOR_VIEWS
        figure = replace(figure, view=figure.view or ",".join(views))
        moments = (viewpoint.with_state(decision=number) for number in numbers)
        return [_scene(figure, each, last - 1, ()) for each in moments]
    start, end = (0, len(steps) - 1) if first is None else (first, last)
    indexes = [start, *(index for index in range(start + 1, end + 1) if _is_worth_a_page(viewpoint.at(index)))]
    if figure.compares:
        indexes = indexes[1:] or indexes
    _check_length(len(indexes), "--step FIRST..LAST")
    scenes, purposes = [], descriptions(steps)
    for index in indexes:
        purpose = purposes[index].purpose.rstrip(".")
        scene = _scene(figure, viewpoint.at(index), index - 1, (f"{purpose}.",) if purpose else ())
        scenes.append(replace(scene, items=_caption_items(viewpoint.at(index), figure.views)))
    return scenes


def page_scene(page: StoryPage) -> Scene:
    if page.viewpoint is None:
        return Scene((), page.title, "", (), (), markdown=page.caption)
    scene = _scene(Figure(view=",".join(page.views) or None), page.viewpoint, -1, ())
    titles = (page.title, f"{scene.title}, {scene.subtitle}") if page.title else (scene.title, scene.subtitle)
    panes = scene.panes if page.views else ()
    if page.caption and page.viewpoint.trace:  # the outcome is enough beside the page's own words
        scene = replace(scene, caption=scene.caption[:1])
    return replace(scene, panes=panes, title=titles[0], subtitle=titles[1], markdown=page.caption)


def series(scenes: Sequence[Scene]) -> list[list[Scene]]:
    """Split scenes into the runs that share a layout: the same views of one timeline, while its edges stay the same.

    Decisions, pages with Markdown, and a before and after must also be of the same code.
    """

    def key(scene: Scene) -> object:
        panes = [(view, id(at.steps), visible_graph(at.function, at.markup)) for at, view, *_ in scene.panes]
        is_apart = scene.markdown or any(pane.is_before or pane.viewpoint.decision is not None for pane in scene.panes)
        return (panes, id(scene.code) if is_apart else None) if panes else id(scene)

    return [list(group) for _, group in groupby(scenes, key)]


def _check_length(pages: int, remedy: str) -> None:
    if pages > MOST_PAGES:
        raise MirvizError(f"that would be {pages:,} pages, and the limit is {MOST_PAGES:,}; take some, as in {remedy}")


def _is_worth_a_page(viewpoint: Viewpoint) -> bool:
    step, did = viewpoint.step, (event for event in _events(viewpoint) if event.kind is not EventKind.LEFT_ALONE)
    return bool(step.problems or step.stopped or (step.changed and any(did)))


def _events(viewpoint: Viewpoint) -> Sequence[Event]:
    """Return the step's events in the blocks that are shown."""
    if not (only := viewpoint.markup.only):
        return viewpoint.step.events
    functions = filter(None, (viewpoint.function, viewpoint.before))
    subjects = only.union(*(block.ids for function in functions for block in function.blocks if block.id in only))
    return [event for event in viewpoint.step.events if event.subject in subjects]


def _scene(figure: Figure, viewpoint: Viewpoint, before: int, explanation: tuple[str, ...]) -> Scene:
    step, label = viewpoint.step, step_label(viewpoint.steps, viewpoint.index)
    heading = subtitle = step_title(viewpoint.steps, viewpoint.index)
    if (number := viewpoint.decision) is not None:
        heading = subtitle = f"{label}, decision {number + 1:,} of {len(step.decisions):,}"
        explanation = (step.decisions[number].text,)
    made_by = step.decisions.rounds[0].made_by if viewpoint.decision is not None else ""
    cautions = (f"The decisions are from {made_by}.",) if made_by else _cautions(viewpoint)
    if trace := viewpoint.trace:
        explanation, cautions = (*explanation, *_about_run(viewpoint)), (*cautions, *map(_brief, trace.notes))
        if (position := run_position(viewpoint)) is not None:
            heading = subtitle = f"{subtitle}, instruction {position + 1:,} of {len(trace.instructions):,}"
    if not figure.compares or before < 0:
        panes = panes_of(viewpoint, figure.views)
    elif before == viewpoint.index - 1:
        panes = panes_around(figure, viewpoint, before, (f"before {label}", heading))
        subtitle = f"before and {subtitle}" if number is None else subtitle
    else:
        panes = panes_around(figure, viewpoint, before, (step_title(viewpoint.steps, before), heading))
        subtitle = f"from {step_label(viewpoint.steps, before)} to {label}"
        between = (
            text for each in viewpoint.steps[before + 1 : viewpoint.index] for text in _reliability_cautions(each)
        )
        cautions = tuple(dict.fromkeys((*cautions, *between)))
    name = short_name(viewpoint.function.name)
    return Scene(panes, name, subtitle, cautions, (*figure.caption.splitlines(), *explanation))


def _about_run(viewpoint: Viewpoint) -> tuple[str, ...]:
    trace, position = viewpoint.trace, run_position(viewpoint)
    assert trace
    outcome = f"{short_name(trace.function)}({shortened(trace.args, _LONGEST_LINE)}): {_brief(trace.summary)}"
    if position is None:
        calls = f"Called {listed((call.text for call in trace.calls), 4)}."
        return (outcome, *[_brief(calls)] * bool(trace.calls), *[counts_text(trace)] * bool(trace.counts))
    executed = trace.instructions[position]
    return outcome, f"{executed.at} has just run" + (f": {values_text(executed)}." if executed.values else ".")


def _cautions(viewpoint: Viewpoint) -> tuple[str, ...]:
    step = viewpoint.step
    end = [f"The timeline ends here: {_brief(step.stopped)}"] if step.stopped else []
    return (*end, *_reliability_cautions(step), *(_brief(note.text) for note in viewpoint.notes))


def _reliability_cautions(step: Step) -> Iterator[str]:
    if any(event.inferred for event in step.events):
        yield "Changes are inferred from LLVM's code before and after the pass."
    if step.origin and step.origin.replay:
        yield "Replayed from saved MIR, which can give other code than one run."


def _caption_items(viewpoint: Viewpoint, views: Sequence[str]) -> tuple[CaptionItem, ...]:
    step, events = viewpoint.step, sort_by_importance(_events(viewpoint), viewpoint.steps, viewpoint.index)
    if "schedule" in views and (region := chosen_region(viewpoint)):  # first those that the picture shows
        drawn = {node.instruction for node in region.nodes}
        events = sorted(events, key=lambda event: event.subject not in drawn)
    items = [
        CaptionItem(f"{problem.at or 'The function'} has a problem: {problem.message}") for problem in step.problems
    ]
    for event in events:
        kind = _KINDS.get(event.kind) or event.kind.replace("-", " ")
        if event.kind in BLOCK_KINDS:
            items.append(CaptionItem(event.text, Selection(block=event.subject)))
        else:
            text = event.text if event.text.startswith(f"{kind} ") else f"{kind}: {event.text}"
            items.append(CaptionItem(f"{event.at} {text}", Selection(instruction=event.subject)))
    return tuple(items)


def _brief(text: str) -> str:
    return shortened(text.partition("\n")[0], _LONGEST_LINE)
