"""Tag the instruction at each remark's or warning's source location. The chosen line, or a figure, has the text."""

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
    tagged = set()
    for number, message in enumerate(located):
        if site := site_at(viewpoint.function, message.at):
            marks.signs.setdefault(site.id, (MESSAGE.mark, MESSAGE.colour))
            marks.flags.setdefault(viewpoint.function.by_number[site.at.block].id, MESSAGE.colour)
            marks.tips[site.id].append(message.text[:2000])
            marks.layout.show(site.id)
            text = shortened(" ".join(message.without_location.split()), _LONGEST_NOTE)
            if number < _MOST_NOTES if viewpoint.is_figure else site.id == viewpoint.selection.instruction:
                marks.layout.note(site.id, text, MESSAGE.colour, MESSAGE.mark)
            elif site.id not in tagged:
                tagged.add(site.id)
                marks.layout.tag(site.id, f"{MESSAGE.mark} {text}", MESSAGE.colour)
            marks.add_key(MESSAGE)
