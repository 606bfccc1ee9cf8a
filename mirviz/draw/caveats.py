"""The legend's warning on a picture that missing tables may make wrong."""

from mirviz.draw.picture import LegendKey
from mirviz.mir import Function
from mirviz.semantics.table_gaps import DependentAnswer, short_caveat


def caveat_keys(function: Function, answer: DependentAnswer) -> list[LegendKey]:
    text = short_caveat(function, answer)
    return [LegendKey(text, "changed", "text", "!")] if text else []
