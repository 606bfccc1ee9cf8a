"""Show the names in a picture of a three-address exercise as the exercise writes them: `a`, not `%a`."""

from collections.abc import Iterable
from dataclasses import replace

from mirviz.draw.picture import Drawing
from mirviz.draw.shapes import Shape, Spans, Text
from mirviz.mir import Function
from mirviz.mir.three_address.printer import shown_sentence


def bare_spans(spans: Spans, function: Function) -> Spans:
    if not function.has_bare_names:
        return spans
    return tuple(span._replace(text=shown_sentence(span.text, function)) for span in spans)


def bare_drawing(drawing: Drawing, function: Function) -> Drawing:
    """Return the drawing with bare names in its shapes, tooltips and legend."""
    if not function.has_bare_names:
        return drawing
    return replace(
        drawing,
        parts=list(bare_shapes(drawing.parts, function)),
        targets=[(rect, hit._replace(tip=shown_sentence(hit.tip, function))) for rect, hit in drawing.targets],
        keys=[key._replace(mark=shown_sentence(key.mark, function)) for key in drawing.keys],
    )


def bare_shapes(shapes: Iterable[Shape], function: Function) -> Iterable[Shape]:
    if not function.has_bare_names:
        return shapes
    return (
        each._replace(spans=bare_spans(each.spans, function)) if isinstance(each, Text) else each for each in shapes
    )
