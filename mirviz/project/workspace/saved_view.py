"""Convert a viewpoint to the plain data that a workspace holds, and back."""

from dataclasses import replace

from mirviz.project.workspace import schema
from mirviz.project.workspace.traces import read_traces, saved_traces
from mirviz.view.markup import Annotation, Markup, Subject
from mirviz.view.view_state import ChosenLine, ViewState
from mirviz.view.viewpoint import LAYOUTS, ORTHOGONAL, Selection, Viewpoint


def saved_view(viewpoint: Viewpoint, position: schema.SavedPosition | None = None) -> schema.SavedView:
    chosen, markup = viewpoint.selection, viewpoint.markup
    return schema.SavedView(
        step=viewpoint.index,
        selection=schema.SavedSelection(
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
            schema.SavedAnnotation(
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
        traces=tuple(saved_traces(viewpoint)),
    )


def restore_view(view: schema.SavedView, viewpoint: Viewpoint) -> Viewpoint:
    """Return `viewpoint`, which supplies the steps and their source lines, with a saved view applied."""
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
        traces=read_traces(view.traces, viewpoint.steps),
    )


def _saved(subject: Subject) -> schema.SavedSubject:
    return schema.SavedSubject(subject.kind, subject.id, subject.to, subject.name, subject.step)


def _read(subject: schema.SavedSubject) -> Subject:
    return Subject(subject.kind, subject.id, subject.to, subject.name, subject.step)
