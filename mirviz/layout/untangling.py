"""Improve a first order, section by section, at a bounded cost.

The first order is sifted. Where crossings remain, Graphviz makes a second order, which is sifted too, and the one with
fewer crossings wins. Ties go to the first, which follows the successor order or the step before.
"""

from collections.abc import Sequence

from mirviz.layout.dot import dot_order
from mirviz.layout.layers import Layers
from mirviz.layout.sections import Section, find_sections
from mirviz.layout.seeds import Places, old_rows
from mirviz.layout.sifting import sift

SIFTING_BUDGET = 1_500_000
"""Pairs that could cross, and cells, over all sections. Those that do not fit keep their first order."""
DOT_BUDGET = 20_000
"""Cells over all sections."""
MOST_DOT_CELLS = 6_000
MOST_DOT_WORK = 150_000
"""In one section: dot recurses along paths, and its passes are quadratic in the width of a row."""
WORTH_MOVING = 0.6
"""Against the step before, a new order wins only with at most this share of the crossings."""


def untangle(layers: Layers, first: list[float], places: Places | None) -> list[float]:
    """A key for each item. Only keys within one section can be compared."""
    keys, rival = list(first), list(first)
    row_at = {row[0]: row for row in old_rows(layers, places)} if places else {}
    sifting_budget, dot_budget = SIFTING_BUDGET, DOT_BUDGET
    for section in sorted(find_sections(layers), key=lambda section: section.work):
        sifting_budget -= section.work + section.cells
        if sifting_budget < 0:
            break
        fixed = [row_at[item] for item in section.items if item in row_at]
        crossings = sift(section, keys, fixed)
        if not crossings or section.cells > min(dot_budget, MOST_DOT_CELLS) or section.work > MOST_DOT_WORK:
            continue
        dot_budget -= section.cells
        for place, item in enumerate(_facing(section, dot_order(section, keys), keys)):
            rival[item] = place
        _restore(rival, fixed)
        if sift(section, rival, fixed) < crossings * (WORTH_MOVING if places else 1):
            for item in section.items:
                keys[item] = rival[item]
    return keys


def _facing(section: Section, items: list[int], keys: list[float]) -> list[int]:
    """The order or its mirror image, whichever agrees better with `keys`."""
    agreement = 0
    last_in_row: dict[int, int] = {}
    for item in items:
        row = section.layers.top[item]
        if row in last_in_row:
            agreement += 1 if keys[last_in_row[row]] < keys[item] else -1
        last_in_row[row] = item
    return items if agreement >= 0 else items[::-1]


def _restore(keys: list[float], fixed: Sequence[Sequence[int]]) -> None:
    for row in fixed:
        for box, key in zip(row, sorted(keys[box] for box in row), strict=True):
            keys[box] = key
