"""Tag each copy, spill and reload with its cost. The chosen one also gets its source, destination and cause."""

from mirviz.analysis.counts import COSTLY, Counted, CountKind
from mirviz.analysis.frame import saves
from mirviz.draw.counts.at_step import KEYS, StepCounts, counts_in_view, route_of_copy
from mirviz.draw.marks import Marks
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import Span
from mirviz.mir.analyses import per_function
from mirviz.semantics.copies import copy_operands
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import cost_text

PUSH = LegendKey("callee-saved, not counted as a spill", "callee-saved", "text", "s")


def mark_copies(viewpoint: Viewpoint, marks: Marks) -> None:
    step_counts = counts_in_view(viewpoint)
    own = _marks(step_counts, viewpoint.step.allocation is not None)
    marks.tints |= own.tints
    marks.signs |= own.signs
    marks.flags |= own.flags
    for subject, badges in own.layout.badges.items():
        marks.layout.badges[subject] += badges
    for subject, notes in own.layout.notes.items():
        marks.layout.notes[subject] += notes
    for subject, tips in own.tips.items():
        marks.tips[subject] += tips
    for key in own.legend:
        marks.add_key(key)
    explains_all = viewpoint.is_figure and "reasons" in viewpoint.overlays
    for identity in own.tints if explains_all else own.tints.keys() & {viewpoint.selection.instruction}:
        for item in step_counts.by_id[identity]:
            if item.kind in COSTLY and (cause := step_counts.cause(item)):
                marks.layout.note(identity, f"{route_of_copy(item)}: {cause}".removeprefix(": "), "muted")


@per_function
def _marks(step_counts: StepCounts, has_ghosts: bool) -> Marks:
    """Return the marks of one step. They do not depend on the selection, and are slow to make."""
    marks, function = Marks(), step_counts.function
    for block in function.blocks:
        cost = 0.0
        for identity, instruction in zip(block.ids, block.instructions, strict=True):
            for item in step_counts.by_id.get(identity, ()):
                cost += item.cost
                if item.kind in COSTLY:
                    _mark_costly(item, step_counts, marks)
                    marks.flags.setdefault(block.id, KEYS[item.kind].colour)
                else:
                    _mark_free(item, marks)
            if (
                identity not in step_counts.by_id
                and step_counts.counts.allocation
                and copy_operands(instruction, function.target)
            ):
                when = "removed later" if step_counts.is_before else "made after allocation"
                _badge(identity, KEYS[CountKind.UNCOUNTED_COPY], when, marks)
                marks.tips[identity].append(step_counts.why_absent())
        if cost:
            marks.layout.badges[block.id].append(Span(f"cost {cost_text(cost)} ", "copy", True))
    for item in step_counts.counts.counted if has_ghosts else ():
        if not function.find(item.id):  # the rewriter deleted it, so it is a ghost
            _mark_free(item, marks)
    for save in saves(function):
        _badge(save.id, PUSH, "restores for the caller" if save.restores else "saves for the caller", marks)
    for note in step_counts.counts.notes if function.blocks else ():
        marks.layout.note(function.blocks[0].id, note, "muted", "⚠")
    if not marks.legend:
        marks.add_key(LegendKey("no copies, spills or reloads here", "muted", "text", "·"))
    return marks


def _mark_costly(item: Counted, step_counts: StepCounts, marks: Marks) -> None:
    key = KEYS[item.kind]
    marks.tips[item.id].append(f"{key.meaning} {route_of_copy(item)}: {item.reason}")
    marks.tints[item.id], marks.signs[item.id] = key.colour, (key.mark, key.colour)
    what = route_of_copy(item) if item.kind is CountKind.COPY else ""
    _badge(item.id, key, f"{what or key.meaning}, cost {cost_text(item.cost)}", marks)
    if cause := step_counts.cause(item):
        marks.tips[item.id].append(f"likely cause: {cause}")


def _mark_free(item: Counted, marks: Marks) -> None:
    key = KEYS[item.kind]
    marks.tips[item.id].append(f"{key.meaning}: {item.reason}")
    summary = {
        CountKind.IDENTITY_COPY: f"both {item.source}" if item.source else "same register",
        CountKind.UNCOUNTED_COPY: "not counted",
        CountKind.UNKNOWN_COPY: "not known if it counts",
    }
    _badge(item.id, key, summary.get(item.kind, "no cost"), marks)


def _badge(identity: int, key: LegendKey, text: str, marks: Marks) -> None:
    marks.layout.badges[identity].append(Span(f"{key.mark} {text}", key.colour))
    marks.add_key(key)
