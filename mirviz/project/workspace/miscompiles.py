"""Store the evidence of a miscompile, and read it back."""

from mirviz.mir import At
from mirviz.project.workspace import schema
from mirviz.project.workspace.archive import require
from mirviz.timeline.miscompile import Divergence, DivergenceKind, Miscompile, RunLine


def write_miscompile(found: Miscompile) -> schema.SavedMiscompile:
    def line(own: RunLine | None) -> schema.SavedRunLine | None:
        return (own.at, own.instruction, own.values) if own else None

    divergence = None
    if point := found.divergence:
        divergence = schema.SavedDivergence(
            point.instruction,
            point.kind.value,
            point.subject,
            point.expected,
            point.got,
            point.right_run,
            tuple((line(right), line(wrong)) for right, wrong in point.lines),
            point.line,
        )
    return schema.SavedMiscompile(
        found.called,
        tuple(map(_written_value, found.args)),
        found.seed,
        found.subject,
        _written_value(found.expected),
        _written_value(found.got),
        found.reference,
        found.suspects,
        found.memory,
        divergence,
        found.ir_pass,
    )


def _written_value(value: int | float | str) -> int | float | str:
    """Write an integer of over 64 bits as text, since not every reader of JSON takes it as a number."""
    return str(value) if isinstance(value, int) and not -1 << 63 <= value < 1 << 64 else value


def read_miscompile(row: schema.SavedMiscompile, at: At | None) -> Miscompile:
    """`at` is the place of the problem that it belongs to."""

    def line(own: schema.SavedRunLine | None) -> RunLine | None:
        return own and RunLine(At(*own[0]), own[1], own[2])

    divergence = None
    if point := row.divergence:
        require(point.line < len(point.lines), "a miscompile's runs lack the line at which they differ")
        lines = tuple((line(right), line(wrong)) for right, wrong in point.lines)
        what = point.subject, point.expected, point.got
        divergence = Divergence(
            at, point.instruction, DivergenceKind(point.kind), *what, point.right_run, lines, point.line
        )
    return Miscompile(
        row.called,
        row.args,
        row.seed,
        row.subject,
        row.expected,
        row.got,
        row.reference,
        row.suspects,
        row.memory,
        divergence=divergence,
        ir_pass=row.ir_pass,
    )
