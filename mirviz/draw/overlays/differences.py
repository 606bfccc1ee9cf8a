"""Mark where one side of a comparison differs from the other."""

from collections import Counter

from mirviz.draw.marks import Marks
from mirviz.draw.picture import LegendKey
from mirviz.draw.syntax import is_hidden, may_be_hidden
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import shortened

KEYS = {
    "only-a": LegendKey("only in A", "removed", mark="−"),
    "only-b": LegendKey("only in B", "added", mark="+"),
    "changed": LegendKey("differs", "changed", mark="≠"),
    "moved": LegendKey("in another place", "moved", mark="↕"),
    "edges": LegendKey("other successors", "changed", "box"),
}
_MOST_NOTES_IN_A_BLOCK = 6


def mark_differences(viewpoint: Viewpoint, marks: Marks) -> None:
    written: Counter[int] = Counter()
    for block, subject, kind, operands, text in viewpoint.state.differences:
        key = KEYS.get(kind, KEYS["changed"])
        marks.add_key(key)
        marks.flags.setdefault(block, key.colour)
        marks.tips[subject].append(text or key.meaning)
        if text:
            written[block] += 1
            if written[block] <= _MOST_NOTES_IN_A_BLOCK:
                marks.layout.note(block, shortened(text, 200), key.colour, "≠")
        marks.signs[subject] = (key.mark or KEYS["changed"].mark, key.colour)
        if subject == block:
            marks.outlines[block] = key.colour
        elif site := viewpoint.function.find(subject):
            marks.tints[subject] = key.colour
            marks.layout.earlier.pop(subject, None)  # both would be lit in one colour
            marks.operands[subject] = dict.fromkeys(operands, (key.colour, False))
            differing = (each for i, each in enumerate(site.instruction.operands) if i in operands)
            if is_hidden(site.instruction) or any(map(may_be_hidden, differing)):
                marks.layout.show(subject, operands)
