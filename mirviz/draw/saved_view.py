"""A viewpoint as the plain data that a workspace holds, and back."""

from dataclasses import replace

from mirviz.draw.layouts import LAYOUTS, ORTHOGONAL
from mirviz.draw.markup import Annotation, Markup, Subject
from mirviz.draw.viewpoint import Selection, Viewpoint
from mirviz.sources.workspace import schema


def saved_view(viewpoint: Viewpoint, position: schema.Position | None = None) -> schema.View:
    """Of the extras it keeps the user's own choices; the others serve one export or comparison."""
    chosen, markup, extras = viewpoint.selection, viewpoint.markup, viewpoint.extras
    line = extras.get("source-line")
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
        decision=viewpoint.decision,
        pinned=extras.get("pinned"),
        diff_base=extras.get("diff-base"),
        source_line=line and tuple(line),
        annotations=tuple(
            schema.Annotation(each.kind, _saved(each.subject), each.text, _saved(each.to) if each.to else None)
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
    extras = {
        "decision": view.decision,
        "pinned": view.pinned,
        "diff-base": view.diff_base,
        "source-line": view.source_line and list(view.source_line),
    }
    markup = Markup(
        annotations=tuple(
            Annotation(each.kind, _read(each.subject), each.text, _read(each.to) if each.to else None)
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
        extras={name: value for name, value in extras.items() if value is not None},
    )


def _saved(subject: Subject) -> schema.Subject:
    return schema.Subject(subject.kind, subject.id, subject.to, subject.name, subject.step)


def _read(subject: schema.Subject) -> Subject:
    return Subject(subject.kind, subject.id, subject.to, subject.name, subject.step)
