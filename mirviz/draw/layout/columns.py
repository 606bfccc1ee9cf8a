"""Horizontal positions, after Brandes and Köpf.

Each item is lined up in a column with its median neighbour, and the columns are packed to one side. That is done four
ways (with the neighbours above or below, from the left or the right) and the results are averaged, which centres a
branch over its arms. The columns depend only on the order, so they are found once; packing them for new widths is a
longest path, which is quick and moves little when the widths change little.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from mirviz.draw.layout.layers import Layers
from mirviz.draw.layout.ranks import topological
from mirviz.draw.layout.shape import Edge, Floats, Ints

BOX_MARGIN = 16.0
LANE_MARGIN = 6.0


@dataclass(frozen=True, eq=False)
class Alignment:
    column: Ints
    """The column of each item, numbered from the side that they are packed to."""
    near: Ints
    far: Ints
    """Pairs of items that stand side by side, sorted by the column of `near`."""
    from_right: bool


@dataclass(frozen=True, eq=False)
class Columns:
    alignments: tuple[Alignment, ...]
    lanes: tuple[tuple[int, list[int], list[int], list[int]], ...]
    """Each lane, the items on its left, those on its right, and the boxes that it serves."""


def find_columns(layers: Layers, position: list[int]) -> Columns:
    """`position` is each item's place in the left-to-right order."""
    pairs, clear = _sweep(layers, position)
    alignments = tuple(
        _align(layers, position, pairs, clear, downwards, from_right)
        for downwards in (True, False)
        for from_right in (False, True)
    )
    lefts: list[list[int]] = [[] for _ in position]
    rights: list[list[int]] = [[] for _ in position]
    for left, right in pairs:
        lefts[right].append(left)
        rights[left].append(right)
    lanes = [
        (lane, lefts[lane], rights[lane], bundle.sources + bundle.targets)
        for lane, bundle in zip(layers.lanes, layers.bundles, strict=True)
        if lane >= 0
    ]
    return Columns(alignments, tuple(sorted(lanes, key=lambda entry: position[entry[0]])))


def centres(columns: Columns, widths: Floats) -> Floats:
    """The middle of each item, in whole pixels from an arbitrary origin, given the width of each box."""
    reach = np.concatenate([np.ceil(widths / 2) + BOX_MARGIN, np.full(len(columns.lanes), LANE_MARGIN)])
    packed = [_pack(alignment, reach) for alignment in columns.alignments]
    narrowest = min((x + reach).max(initial=0) for x in packed)
    ways = [narrowest - x if way.from_right else x for x, way in zip(packed, columns.alignments, strict=True)]
    x = np.floor(np.sort(ways, axis=0)[1:3].mean(axis=0)).tolist()
    _tighten_lanes(columns, x, reach.tolist())
    return np.array(x)


def _sweep(layers: Layers, position: list[int]) -> tuple[list[Edge], list[list[Edge]]]:
    """The pairs of items that are ever side by side, and each channel's links that cross no lane."""
    starting: list[list[int]] = [[] for _ in range(layers.rows + 1)]
    ending: list[list[int]] = [[] for _ in range(layers.rows + 1)]
    for item, place in enumerate(position):
        starting[layers.top[item]].append(place)
        ending[layers.bottom[item] + 1].append(place)
    item_at = np.argsort(position).tolist()
    row: list[int] = []
    pairs: dict[Edge, None] = {}
    clear = []
    for channel, links in enumerate(layers.links):
        for place in ending[channel]:
            del row[bisect_left(row, place)]
        clear.append(
            [
                (link.first, link.second)
                for link in links
                if not link.turns
                and layers.bottom[link.first] < channel <= layers.top[link.second]
                and bisect_left(row, position[link.first]) == bisect_left(row, position[link.second])
            ]
        )
        for place in starting[channel]:
            row.insert(bisect_left(row, place), place)
        for place in starting[channel] + ending[channel]:
            at = bisect_left(row, place)
            for left in range(max(at - 1, 0), min(at + 1, len(row) - 1)):
                pairs[item_at[row[left]], item_at[row[left + 1]]] = None
    return list(pairs), clear


def _align(
    layers: Layers, position: list[int], pairs: list[Edge], clear: list[list[Edge]], downwards: bool, from_right: bool
) -> Alignment:
    place = [-at for at in position] if from_right else position
    root = list(range(len(place)))
    for links in clear if downwards else reversed(clear):
        facing = links if downwards else [(lower, upper) for upper, lower in links]
        for leader, follower in _line_up(facing, place, layers.boxes):
            root[follower] = root[leader]
    ordered = [(right, left) for left, right in pairs] if from_right else pairs
    beyond: list[list[int]] = [[] for _ in root]
    for near, far in ordered:
        beyond[root[near]].append(root[far])
    column = np.argsort(topological(beyond))[root].astype(np.int64)
    nears, fars = np.array(ordered, dtype=np.int64).reshape(-1, 2).T
    by_column = np.argsort(column[nears], kind="stable")
    return Alignment(column, nears[by_column], fars[by_column], from_right)


def _line_up(links: list[Edge], place: list[int], boxes: int) -> list[Edge]:
    """Choose links that do not cross, each from an item's median neighbour. Boxes come first, lanes take what is left."""
    if len(links) < 2:
        return links
    chosen: list[Edge] = []
    leaders: list[int] = []
    followers: list[int] = []
    links = sorted(links, key=lambda link: (place[link[1]], place[link[0]]))
    for between_boxes in (True, False):
        neighbours: dict[int, list[int]] = {}
        for link in links:
            if (max(link) < boxes) == between_boxes:
                neighbours.setdefault(link[1], []).append(link[0])
        for follower, options in neighbours.items():
            at = bisect_left(followers, place[follower])
            if at < len(followers) and followers[at] == place[follower]:
                continue
            for leader in options[(len(options) - 1) // 2 : len(options) // 2 + 1]:
                if (at == 0 or leaders[at - 1] < place[leader]) and (at == len(leaders) or place[leader] < leaders[at]):
                    leaders.insert(at, place[leader])
                    followers.insert(at, place[follower])
                    chosen.append((leader, follower))
                    break
    return chosen


def _pack(alignment: Alignment, reach: Floats) -> Floats:
    column = alignment.column
    gaps = reach[alignment.near] + reach[alignment.far]
    apart = list(zip(column[alignment.near].tolist(), column[alignment.far].tolist(), gaps.tolist(), strict=True))
    x = [0.0] * len(column)
    for near, far, gap in apart:
        if x[near] + gap > x[far]:
            x[far] = x[near] + gap
    # A column that nothing pushed is left at the edge, far from its kin: bring it up to the next one.
    limit = [np.inf] * len(column)
    for near, far, gap in reversed(apart):
        if x[far] - gap < limit[near]:
            x[near] = limit[near] = x[far] - gap
    packed: Floats = np.array(x)[column]
    return packed - np.min(packed - reach, initial=np.inf)


def _tighten_lanes(columns: Columns, x: list[float], reach: list[float]) -> None:
    """Move each lane as near to the boxes that it serves as its neighbours allow."""
    wishes = []
    for _, _, _, served in columns.lanes:
        around = sorted([x[box] for box in served])
        wishes.append((around[(len(around) - 1) // 2] + around[len(around) // 2]) // 2)
    for (lane, lefts, _, _), wish in zip(columns.lanes, wishes, strict=True):
        if wish < x[lane]:
            x[lane] = max([wish] + [x[left] + reach[left] + LANE_MARGIN for left in lefts])
    for (lane, _, rights, _), wish in zip(reversed(columns.lanes), reversed(wishes), strict=True):
        if wish > x[lane]:
            x[lane] = min([wish] + [x[right] - reach[right] - LANE_MARGIN for right in rights])
