"""Mark each copy, spill and reload with whether it counts, its source and destination, cost and likely cause."""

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

PUSH = LegendKey("callee-saved, counted apart", "callee-saved", "text", "s")


def mark_copies(viewpoint: Viewpoint, marks: Marks) -> None:
    own = _marks(counts_in_view(viewpoint), viewpoint.step.allocation is not None)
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


@per_function
def _marks(step_counts: StepCounts, has_ghosts: bool) -> Marks:
    """Return the marks of one step. They do not depend on the selection, and are slow to make."""
    marks, function = Marks(), step_counts.function
    for block in function.blocks:
        cost = 0.0
        for identity, instruction in zip(block.ids, block.instructions, strict=True):
            for item in step_counts.by_id.get(identity, ()):
                _mark(item, step_counts, marks)
                cost += item.cost
                if item.kind in COSTLY:
                    marks.flags.setdefault(block.id, KEYS[item.kind].colour)
            if (
                identity not in step_counts.by_id
                and step_counts.counts.allocation
                and copy_operands(instruction, function.target)
            ):
                when = "gone before allocation" if step_counts.is_before else "made after allocation"
                _badge(identity, KEYS[CountKind.UNCOUNTED_COPY], f"not counted: {when}", marks)
                marks.tips[identity].append(step_counts.why_absent())
        if cost:
            marks.layout.badges[block.id].append(Span(f"cost {cost_text(cost)} ", "copy", True))
    for item in step_counts.counts.counted if has_ghosts else ():
        if not function.find(item.id):  # the rewriter deleted it, so it is a ghost
            marks.layout.note(item.id, item.reason, "muted", KEYS[item.kind].mark, 76)
            marks.add_key(KEYS[item.kind])
    for save in saves(function):
        _badge(save.id, PUSH, "callee-saved: " + ("restore" if save.restores else "save"), marks)
    for note in step_counts.counts.notes if function.blocks else ():
        marks.layout.note(function.blocks[0].id, note, "muted", "⚠")
    if not marks.legend:
        marks.add_key(LegendKey("no copies, spills or reloads here", "muted", "text", "·"))
    return marks


def _mark(item: Counted, step_counts: StepCounts, marks: Marks) -> None:
    key = KEYS[item.kind]
    marks.tips[item.id].append(f"{key.meaning}: {item.reason}")
    if item.kind not in COSTLY:
        summary = {
            CountKind.IDENTITY_COPY: f"identity, both {item.source}" if item.source else "identity",
            CountKind.UNCOUNTED_COPY: item.reason,
            CountKind.UNKNOWN_COPY: "not known if it counts",
        }
        _badge(item.id, key, summary.get(item.kind, f"{route_of_copy(item)}, no cost"), marks)
        return
    marks.tints[item.id], marks.signs[item.id] = key.colour, (key.mark, key.colour)
    marks.add_key(key)
    marks.layout.note(
        item.id, f"{key.meaning} {route_of_copy(item)}, cost {cost_text(item.cost)}", key.colour, key.mark, 76
    )
    if cause := step_counts.cause(item):
        marks.layout.note(item.id, f"cause: {cause}", "muted", " ", 76)
        marks.tips[item.id].append(f"likely cause: {cause}")


def _badge(identity: int, key: LegendKey, text: str, marks: Marks) -> None:
    marks.layout.badges[identity].append(Span(f"{key.mark} {text}", key.colour))
    marks.add_key(key)
