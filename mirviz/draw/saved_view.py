"""A viewpoint as the plain data that a workspace holds, and back."""

from dataclasses import replace

from mirviz.draw.layouts import LAYOUTS, ORTHOGONAL
from mirviz.draw.markup import Annotation, Markup, Subject
from mirviz.draw.view_state import ChosenLine, ViewState
from mirviz.draw.viewpoint import Selection, Viewpoint
from mirviz.sources.workspace import schema


def saved_view(viewpoint: Viewpoint, position: schema.Position | None = None) -> schema.View:
    chosen, markup = viewpoint.selection, viewpoint.markup
    return schema.View(
        step=viewpoint.index,
        selection=schema.Selection(
            chosen.block, chosen.instruction, chosen.operand, chosen.value, chosen.step, chosen.edge_to
        ),
        overlays=tuple(sorted(viewpoint.overlays)),
        exact=viewpoint.exact,
        listing=viewpoint.listing,
        layout=viewpoint.layout,
        wrap=viewpoint.wrap,
        search=viewpoint.search,
        position=position,
        state=replace(viewpoint.state, decision=viewpoint.decision, differences=()).to_json(),
        annotations=tuple(
            schema.Annotation(
                each.kind, _saved(each.subject), each.text, _saved(each.to) if each.to else None, each.subject_is_gone
            )
            for each in markup.annotations
        ),
        folded=tuple(sorted(markup.folded)),
        regions=markup.regions,
        hidden=tuple(sorted(markup.hidden)),
        labels=markup.labels,
        offsets=tuple((block, float(right), float(down)) for block, right, down in markup.offsets),
        only=tuple(sorted(markup.only)),
    )


def restored(view: schema.View, viewpoint: Viewpoint) -> Viewpoint:
    """`viewpoint` gives the steps and their source lines."""
    chosen = view.selection
    line = view.source_line and ChosenLine(*view.source_line)
    state = ViewState(view.decision, view.pinned, view.diff_base, line).with_json(view.state)
    markup = Markup(
        annotations=tuple(
            Annotation(
                each.kind, _read(each.subject), each.text, _read(each.to) if each.to else None, each.subject_is_gone
            )
            for each in view.annotations
        ),
        folded=frozenset(view.folded),
        regions=view.regions,
        hidden=frozenset(view.hidden),
        labels=view.labels,
        offsets=view.offsets,
        only=frozenset(view.only),
    )
    return replace(
        viewpoint,
        index=view.step,
        selection=Selection(
            chosen.block, chosen.instruction, chosen.operand, chosen.value, chosen.step, chosen.edge_to
        ),
        overlays=frozenset(view.overlays),
        exact=view.exact,
        listing=view.listing,
        layout=view.layout if view.layout in LAYOUTS else ORTHOGONAL,
        wrap=view.wrap,
        search=view.search,
        markup=markup,
        state=state,
    )


def _saved(subject: Subject) -> schema.Subject:
    return schema.Subject(subject.kind, subject.id, subject.to, subject.name, subject.step)


def _read(subject: schema.Subject) -> Subject:
    return Subject(subject.kind, subject.id, subject.to, subject.name, subject.step)
