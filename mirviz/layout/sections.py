"""Cut the rows into stretches that can be ordered on their own.

Everything above a row that holds a single box meets everything below it only in that box. A long function is mostly a
run of such stretches, so the cost of ordering it follows the largest of them and not the whole.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from mirviz.layout.layers import Layers, Link


@dataclass(frozen=True)
class Section:
    layers: Layers
    channels: range
    items: list[int]
    """Those in the rows between its channels. The single boxes above and below are not among them."""
    cells: int
    """How many items there would be if each lane were cut into one piece a row."""
    work: int
    """How many pairs of a link and a link or lane could cross."""

    @cached_property
    def through(self) -> dict[int, list[int]]:
        """The lanes that run right through each channel."""
        lanes: dict[int, list[int]] = {channel: [] for channel in self.channels}
        for item in self.items:
            for channel in range(self.layers.top[item] + 1, self.layers.bottom[item] + 1):
                lanes[channel].append(item)
        return lanes

    @cached_property
    def links_at(self) -> dict[int, list[tuple[int, Link]]]:
        """The links of each item with their channels, each turned so that the item is its first end."""
        links: dict[int, list[tuple[int, Link]]] = defaultdict(list)
        for channel in self.channels:
            for link in self.layers.links[channel]:
                turned = Link(link.second, link.second_above, link.first, link.first_above, link.bundle)
                links[link.first].append((channel, link))
                links[link.second].append((channel, turned))
        return links


def find_sections(layers: Layers) -> list[Section]:
    starting: list[list[int]] = [[] for _ in range(layers.rows + 1)]
    growth = [0] * (layers.rows + 1)
    for item, (top, bottom) in enumerate(zip(layers.top, layers.bottom, strict=True)):
        starting[top].append(item)
        growth[top] += 1
        growth[bottom + 1] -= 1
    widths = list(accumulate(growth))
    cuts = [-1, *(row for row in range(layers.rows) if widths[row] == 1), layers.rows]
    sections = []
    for above, below in pairwise(cuts):
        if below > above + 1:
            channels = range(above + 1, below + 1)
            items = [item for row in starting[above + 1 : below] for item in row]
            work = sum(len(layers.links[c]) * (len(layers.links[c]) + widths[c] - len(starting[c])) for c in channels)
            sections.append(Section(layers, channels, items, sum(widths[above + 1 : below]), work))
    return sections
