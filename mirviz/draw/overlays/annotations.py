"""The user's notes, highlights and arrows. A note takes rows of its own, so it never covers code."""

from dataclasses import replace

from mirviz.draw.marks import Arrow, Marks
from mirviz.mir import Site
from mirviz.view.chosen_value import chosen_names, chosen_operands
from mirviz.view.markup import Annotation, Subject
from mirviz.view.viewpoint import Selection, Viewpoint


def mark_annotations(viewpoint: Viewpoint, marks: Marks) -> None:
    for annotation in viewpoint.markup.annotations:
        anchor = anchor_of(annotation.subject, viewpoint)
        if anchor is None:
            continue
        if annotation.kind == "arrow":
            if annotation.to and (end := anchor_of(annotation.to, viewpoint)) is not None:
                marks.arrows.append(Arrow(anchor, end, "note", dashed=True))
        elif annotation.kind == "highlight" or annotation.subject.kind in ("edge", "value"):
            _highlight(annotation.subject, anchor, viewpoint, marks)
        if annotation.text:
            _note(annotation, anchor, viewpoint, marks)


def anchor_of(subject: Subject, viewpoint: Viewpoint) -> int | None:
    """Return the id of the line or block that shows the subject at this step. A removed line counts."""
    function, before = viewpoint.function, viewpoint.before
    if subject.kind == "value":
        mentions = _mentions(subject, viewpoint)
        defs = [site for site, index in mentions if site.instruction.operands[index].is_def]
        return defs[0].id if defs else mentions[0][0].id if mentions else None
    if subject.id is None:
        return None
    if subject.kind == "instruction":
        return subject.id if function.find(subject.id) or (before and before.find(subject.id)) else None
    block = function.by_id.get(subject.id)
    if block and subject.kind == "edge":
        return block.id if any(function.by_number[number].id == subject.to for number in block.successors) else None
    return block.id if block else None


def names_of(subject: Subject, viewpoint: Viewpoint) -> frozenset[str]:
    """Return a value's names at this step. An allocator's views also show the names that it began with."""
    if subject.step >= len(viewpoint.steps):
        return frozenset()
    chosen = _choosing(subject, viewpoint)
    began_with = chosen_names(chosen.at(viewpoint.index - 1)) if viewpoint.index and viewpoint.step.allocation else ()
    return chosen_names(chosen).union(began_with, [subject.name] * (subject.step == viewpoint.index))


def _mentions(subject: Subject, viewpoint: Viewpoint) -> list[tuple[Site, int]]:
    return chosen_operands(_choosing(subject, viewpoint)) if subject.step < len(viewpoint.steps) else []


def _choosing(value: Subject, viewpoint: Viewpoint) -> Viewpoint:
    return replace(viewpoint, selection=Selection(None, value.id, None, value.name, value.step))


def _highlight(subject: Subject, anchor: int, viewpoint: Viewpoint, marks: Marks) -> None:
    if subject.kind == "value":
        for site, index in _mentions(subject, viewpoint):
            marks.operands[site.id][index] = ("found", True)
    elif subject.kind == "edge" and subject.to is not None:
        marks.edges[anchor, subject.to] = "note"
    else:
        marks.tints[anchor], marks.outlines[anchor] = "found", "note"


def _note(annotation: Annotation, anchor: int, viewpoint: Viewpoint, marks: Marks) -> None:
    subject, width = annotation.subject, min(viewpoint.wrap or 56, 56)
    whole = "(its subject is gone) " * annotation.subject_is_gone + annotation.text
    for number, paragraph in enumerate(whole.splitlines()):
        if subject.kind == "edge" and subject.to is not None:
            text = paragraph if number else f"to {viewpoint.function.by_id[subject.to].name}: {paragraph}"
            marks.layout.note(anchor, text, "note", " " if number else "■", width, at_end=True)
        else:
            marks.layout.note(anchor, paragraph, "note", " " if number else "■", width)
