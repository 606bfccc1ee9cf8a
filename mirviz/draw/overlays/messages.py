"""Write each of the compiler's remarks and warnings under the instruction at its source location."""

from mirviz.draw.marks import Marks
from mirviz.draw.overlays.problems import site_at
from mirviz.draw.picture import LegendKey
from mirviz.timeline.messages import MessageKind
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import shortened

MESSAGE = LegendKey("the compiler's remark or warning", "symbol", "text", "¶")
_MOST_NOTES = 60
_LONGEST_NOTE = 160


def mark_messages(viewpoint: Viewpoint, marks: Marks) -> None:
    if viewpoint.decision is not None:
        return
    # An error is a problem too, and is marked as that.
    located = [each for each in viewpoint.step.messages if each.at and each.kind is not MessageKind.ERROR]
    for number, message in enumerate(located):
        if site := site_at(viewpoint.function, message.at):
            marks.signs.setdefault(site.id, (MESSAGE.mark, MESSAGE.colour))
            marks.flags.setdefault(viewpoint.function.by_number[site.at.block].id, MESSAGE.colour)
            marks.tips[site.id].append(message.text[:2000])
            marks.layout.show(site.id)
            if number < _MOST_NOTES:
                text = shortened(" ".join(message.without_location.split()), _LONGEST_NOTE)
                marks.layout.note(site.id, text, MESSAGE.colour, MESSAGE.mark)
            marks.add_key(MESSAGE)
