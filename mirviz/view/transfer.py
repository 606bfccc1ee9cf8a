"""Transfer the markup and the selection to a new run of the same function, in which the ids are different.

An instruction is recognised by the pass that made it, its text then, and which of the lines with that text it was; a
block by that pass and its number.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mirviz.timeline.step import Step
from mirviz.view.markup import Annotation, Markup, Subject
from mirviz.view.viewpoint import Selection, Viewpoint

_MOST_RUNS_KEPT = 20


class ViewTransfer:
    """Transfers a view from run to run. A note that lost its subject gets it back in a later run that has it."""

    def __init__(self) -> None:
        #: Earlier runs, each with only the marks that lost their subject after it.
        self._lost: list[Viewpoint] = []

    def carry(self, old: Viewpoint, steps: tuple[Step, ...]) -> Viewpoint:
        shown = list(old.markup.annotations)
        earlier = [replace(each, markup=_without_erased(each.markup, shown)) for each in self._lost]
        current = replace(old, markup=replace(old.markup, annotations=tuple(shown)))
        new, lost = _transferred(current, steps)
        self._lost = [replace(old, markup=lost)]
        for each in earlier:
            found, lost = _transferred(each, steps)
            new = replace(new, markup=_merged(new.markup, found.markup))
            self._lost.append(replace(each, markup=lost))
        self._lost = [each for each in self._lost if each.markup != Markup()][:_MOST_RUNS_KEPT]
        return new


def _without_erased(lost: Markup, shown: list[Annotation]) -> Markup:
    """Drop the lost notes whose stand-in the user has erased or reworded, and take the other stand-ins from `shown`."""
    kept = []
    for note in lost.annotations:
        stand_in = next((each for each in shown if each.subject_is_gone and each.text == note.text), None)
        if stand_in and note.text:
            shown.remove(stand_in)
        if stand_in or not note.text:
            kept.append(note)
    return replace(lost, annotations=tuple(kept))


def _merged(markup: Markup, found: Markup) -> Markup:
    """Add markup whose subject is back. A label or offset that the block has been given since then stays."""
    labelled, moved = {each[0] for each in markup.labels}, {each[0] for each in markup.offsets}
    return replace(
        markup,
        annotations=markup.annotations + found.annotations,
        hidden=markup.hidden | found.hidden,
        labels=(*markup.labels, *(each for each in found.labels if each[0] not in labelled)),
        offsets=(*markup.offsets, *(each for each in found.offsets if each[0] not in moved)),
    )


def transfer_view(old: Viewpoint, steps: tuple[Step, ...]) -> Viewpoint:
    """Return the viewpoint for new steps. A note whose subject is gone moves to the entry block."""
    return _transferred(old, steps)[0]


def _transferred(old: Viewpoint, steps: tuple[Step, ...]) -> tuple[Viewpoint, Markup]:
    """Return the viewpoint for the new steps, and the old markup whose subjects they lack."""
    if old.markup == Markup() and not old.selection:
        return replace(old, steps=steps, index=0), Markup()
    new_ids = {key: identity for identity, key in _creation_keys(steps)}
    ids = {identity: new_ids[key] for identity, key in _creation_keys(old.steps) if key in new_ids}

    def step_of(index: int) -> int | None:
        name = old.steps[index].name if index < len(old.steps) else None
        same = [position for position, step in enumerate(steps) if step.name == name]
        return min(same, key=lambda position: abs(position - index), default=None)

    def subject(was: Subject) -> Subject | None:
        step = step_of(was.step) if was.kind == "value" else 0
        if step is None or any(part is not None and part not in ids for part in (was.id, was.to)):
            return None
        return replace(was, id=ids.get(_number(was.id)), to=ids.get(_number(was.to)), step=step)

    orphans: list[Annotation] = []

    def annotations() -> Iterator[Annotation]:
        for was in old.markup.annotations:
            start, end = subject(was.subject), was.to and subject(was.to)
            if start and bool(end) == bool(was.to):
                yield replace(was, subject=start, to=end)
                continue
            orphans.append(was)
            if was.text:
                entry = next((block.id for block in steps[0].function.blocks), None)
                yield Annotation("note", Subject("block", entry), was.text, subject_is_gone=True)

    def kept(identities: Sequence[int] | frozenset[int]) -> tuple[int, ...]:
        return tuple(ids[identity] for identity in identities if identity in ids)

    was = old.markup
    markup = Markup(
        tuple(annotations()),
        frozenset(kept(was.folded)),
        tuple(filter(None, map(kept, was.regions))),
        frozenset(kept(was.hidden)),
        tuple((ids[block], text) for block, text in was.labels if block in ids),
        tuple((ids[block], right, down) for block, right, down in was.offsets if block in ids),
        frozenset(kept(was.only)),
    )
    chosen, selection = old.selection, Selection(ids.get(_number(old.selection.block)))
    if chosen.instruction in ids and (step := step_of(chosen.step)) is not None:
        selection = replace(chosen, block=selection.block, instruction=ids[chosen.instruction], step=step)
    lost = Markup(
        tuple(orphans),
        hidden=was.hidden.difference(ids),
        labels=tuple(each for each in was.labels if each[0] not in ids),
        offsets=tuple(each for each in was.offsets if each[0] not in ids),
    )
    return replace(old, steps=steps, index=0, selection=selection, markup=markup), lost


def _number(identity: int | None) -> int:
    return -1 if identity is None else identity


def _creation_keys(steps: Sequence[Step]) -> Iterator[tuple[int, tuple[object, ...]]]:
    first_new = 0
    seen: Counter[tuple[object, ...]] = Counter()
    for step in steps:
        for block in step.function.blocks if step.function.next_id > first_new else ():
            lines = zip((block.id, *block.ids), (block.name, *block.instructions), strict=True)
            for identity, what in lines:
                if identity >= first_new:
                    seen[step.name, what] += 1
                    yield identity, (step.name, what, seen[step.name, what])
        first_new = step.function.next_id
