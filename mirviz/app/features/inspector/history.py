"""What the passes did to the chosen value, instruction or block: in the inspector, and as places to jump to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath

from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.inspector import Describe, Inspector, InspectorLink, InspectorSection, Line
from mirviz.draw.overlays.changes import ADDED, CHANGED, LEFT_ALONE, REMOVED, key_of
from mirviz.draw.overlays.source import chosen_source_location
from mirviz.draw.shapes import Span
from mirviz.draw.syntax import instruction_spans, value_colour
from mirviz.mir.analyses import per_timeline
from mirviz.timeline.history import instructions
from mirviz.timeline.history.instructions import HistoryEntry, HistoryKind, nearest_step
from mirviz.timeline.history.values import ValueHistory, ValueLocation
from mirviz.timeline.step import Event, EventKind, Step
from mirviz.timeline.step_names import step_label
from mirviz.view.chosen_value import chosen_history
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import name_order

_KEYS = {
    HistoryKind.MADE: ADDED,
    HistoryKind.CHANGED: CHANGED,
    HistoryKind.REMOVED: REMOVED,
    HistoryKind.LEFT_ALONE: LEFT_ALONE,
}
_MOST_NAMES = 12

_instruction_history = per_timeline(instructions.instruction_history)
_touching_block = per_timeline(instructions.steps_changing_block)


def describe_nothing(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    if not viewpoint.selection:
        yield InspectorSection(
            "History", [("Click a register, an instruction or a block to see what each pass did to it.",)]
        )


def describe_source(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    if place := chosen_source_location(viewpoint):
        where = place._replace(file=PureWindowsPath(place.file).name)
        text = viewpoint.source.text(place)
        yield InspectorSection(f"From {where}", [(Span(text[:200], "muted"),)] if text else [])


def describe_value_history(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    if not (found := chosen_history(viewpoint)):
        return
    lines: list[Line] = []
    for index, events in _value_steps(viewpoint.steps, found).items():
        names = sorted(found[index].names, key=name_order)
        spans = [Span(f" {name}", value_colour(name)) for name in names[:_MOST_NAMES]]
        line = (*_step_link(viewpoint, index), *spans, " …" if names[_MOST_NAMES:] else "" if names else " gone")
        kinds = Counter(event.kind for event in events if event.kind is not EventKind.ASSIGNED)
        told = ", ".join(f"{number:,} {kind.replace('-', ' ')}" for kind, number in kinds.items())
        lines.append((*line, Span(f"  {told}", "faint")))
    variable = found.variable(viewpoint.steps, viewpoint.source.debug)
    title = f"{variable}, chosen as {viewpoint.selection.value}" if variable else viewpoint.selection.value
    inferred = " (inferred)" * any(step.origin for step in viewpoint.steps)
    yield InspectorSection(f"History of {title}{inferred}", lines, len(lines))


def describe_instruction_history(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    if viewpoint.selection.instruction is None:
        return
    if entries := _instruction_history(viewpoint.steps, viewpoint.selection.instruction):
        inferred = " (inferred)" * any(event.inferred for entry in entries for event in entry.events)
        lines = (_entry_line(viewpoint, entry) for entry in entries)
        yield InspectorSection(f"History of the instruction{inferred}", lines, len(entries))


def describe_block_history(viewpoint: Viewpoint) -> Iterator[InspectorSection]:
    selection = viewpoint.selection
    if selection.block is None or selection.instruction is not None:
        return
    lines: list[Line] = []
    for index in _touching_block(viewpoint.steps, selection.block):
        block = viewpoint.steps[index].function.by_id.get(selection.block)
        lines.append((*_step_link(viewpoint, index), Span(f" {block.name}", "muted") if block else " removed"))
    yield InspectorSection("History of the block", lines, len(lines))


def steps_touching_selection(viewpoint: Viewpoint) -> Sequence[int]:
    """Return the steps that act on the selected value, or else on the selected instruction or block."""
    selection = viewpoint.selection
    if found := chosen_history(viewpoint):
        return list(_value_steps(viewpoint.steps, found))
    if selection.instruction is not None:
        return instructions.steps_changing_instruction(viewpoint.steps, selection.instruction)
    return () if selection.block is None else _touching_block(viewpoint.steps, selection.block)


def _value_steps(steps: Sequence[Step], found: ValueHistory) -> dict[int, list[Event]]:
    """Return the events on a value by step: for each step that creates, removes or changes its non-debug code."""
    done = {}
    for index, held in enumerate(found.locations):
        earlier = found[index - 1] if index else ValueLocation()
        events = []
        if index and index in found.changing_steps:
            by_subject, functions = (
                steps[index].events_by_subject,
                (steps[index - 1].function, steps[index].function),
            )
            for identity in sorted({identity for identity, _ in held.operands | earlier.operands} & by_subject.keys()):
                if any((site := each.find(identity)) and not site.instruction.is_debug for each in functions):
                    events += [event for event in by_subject[identity] if event.kind is not EventKind.LEFT_ALONE]
        if events or bool(held.names) != bool(earlier.names):
            done[index] = events
    return done


def _entry_line(viewpoint: Viewpoint, entry: HistoryEntry) -> Line:
    key = key_of(entry.events[0]) if entry.events and entry.kind is HistoryKind.CHANGED else _KEYS[entry.kind]
    said = "; ".join(event.text for event in entry.events)
    code = instruction_spans(entry.site.instruction, viewpoint.function)
    return *_step_link(viewpoint, entry.step), Span(f" {key.mark} ", key.colour, True), *([said] if said else code)


def _step_link(viewpoint: Viewpoint, index: int) -> Line:
    """Return a link to a step, or for the step in view a marked label."""
    label = step_label(viewpoint.steps, index)
    return (f"▸ {label}" if index == viewpoint.index else InspectorLink(label, viewpoint.selection, index),)


def install(window: Window) -> None:
    session = window.session

    def jump(backwards: bool) -> None:
        viewpoint = session.viewpoint
        if not viewpoint or not viewpoint.selection:
            window.tell("Choose a register, an instruction or a block first.")
        elif (index := nearest_step(steps_touching_selection(viewpoint), viewpoint.index, backwards)) is None:
            window.tell(f"No {'earlier' if backwards else 'later'} pass touches the selection.")
        else:
            session.select(viewpoint.selection, reveal=True, step=index)

    histories: list[Describe] = [describe_value_history, describe_instruction_history, describe_block_history]
    window.inspector_sections += [describe_source, *histories]
    # In the inspector they come after much else, so they have a tab of their own too.
    window.add_panel("History", "left-low", lambda: Inspector(session, [describe_nothing, *histories]), "Alt+Y")
    window.commands.add(
        Action("Go", "Next pass that touches the selection", "Ctrl+Right", lambda: jump(False)),
        Action("Go", "Previous pass that touches the selection", "Ctrl+Left", lambda: jump(True)),
    )
