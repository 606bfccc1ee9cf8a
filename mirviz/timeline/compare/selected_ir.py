"""Tell whether two runs that differ at selection were given different IR."""

from collections.abc import Iterable

from mirviz.ir.selected import SelectedIr
from mirviz.mir.ir_function import read_ir_function
from mirviz.timeline.compare.runs import Comparison
from mirviz.timeline.step import Step

_DIFFERS = "The IR already differs when selection receives it; --ir shows where that begins."
_SAME = "Selection receives the same IR in both, but for names, flags and attributes."


def selected_ir_note(comparison: Comparison, ir: Iterable[SelectedIr]) -> tuple[str, ...]:
    """Return a sentence if the first steps differ. `ir` has each run's; it is read only then, as that may compile."""
    found, firsts = comparison.first_difference, (comparison.a[0], comparison.b[0])
    if not found or found.a or found.b or found.assembly or any(step.function.is_ir for step in firsts):
        return ()
    sides = list(ir)
    if len(sides) < len(firsts) or not all(side.text and not side.caveat for side in sides):
        return ()
    a, b = ([Step("", read_ir_function(side.text, step.function))] for side, step in zip(sides, firsts, strict=True))
    return (_DIFFERS if Comparison(a, b).differing(0, 0) else _SAME,)
