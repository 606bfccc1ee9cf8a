"""Count crossings, and remove some by moving one item at a time to the place where it has the fewest.

Go round a channel, along its top from left to right and back along its bottom: two links cross when their ends
alternate. So an item's crossings change by one each time that it passes an end of another link, and its best place is
the lowest point of a running sum. No move makes things worse, and an item that gains nothing stays, which is what keeps
blocks in place from step to step.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations, pairwise
from math import inf

from mirviz.draw.layout.layers import Link
from mirviz.draw.layout.sections import Section

ROUNDS = 4
FAR = 2.0**24
"""Beyond every key: the far side of a channel counts down from here."""


def count_crossings(section: Section, keys: list[float]) -> int:
    layers = section.layers
    count = 0
    for channel in section.channels:
        lanes = sorted([keys[lane] for lane in section.through[channel]])
        chords = []
        for first, first_above, second, second_above, bundle in layers.links[channel]:
            a, b = keys[first], keys[second]
            low, high = (a, b) if a < b else (b, a)
            count += max(bisect_left(lanes, high) - bisect_left(lanes, low + 0.5), 0)
            a, b = a if first_above else FAR - a, b if second_above else FAR - b
            chords.append((a, b, bundle) if a < b else (b, a, bundle))
        chords.sort()
        count += sum([a < c < b < d and one != other for (a, b, one), (c, d, other) in combinations(chords, 2)])
    return count


def sift(section: Section, keys: list[float], fixed: Iterable[Sequence[int]]) -> None:
    """Improve the keys of the section's items in place. Each sequence in `fixed` keeps its order."""
    pairs = [pair for row in fixed for pair in pairwise(row)]
    right_of, left_of = dict(pairs), {right: left for left, right in pairs}
    own: dict[int, list[tuple[int, Link]]] = {item: [] for item in section.items}
    for channel in section.channels:
        for link in section.layers.links[channel]:
            for end in (link, Link(link.second, link.second_above, link.first, link.first_above, link.bundle)):
                if end.first in own:
                    own[end.first].append((channel, end))

    for _ in range(ROUNDS):
        moved = False
        for item in sorted(section.items, reverse=True):
            low = keys[left_of[item]] if item in left_of else -inf
            high = keys[right_of[item]] if item in right_of else inf
            best = _best_key(_changes(section, keys, item, own[item]), keys[item], low, high)
            moved |= best != keys[item]
            keys[item] = best
        for place, item in enumerate(sorted(section.items, key=keys.__getitem__)):
            keys[item] = place
        if not moved:
            break


def _changes(section: Section, keys: list[float], item: int, own: list[tuple[int, Link]]) -> dict[float, int]:
    """By how much the item's crossings change as it passes each key, going right."""
    layers = section.layers
    changes: dict[float, int] = {}
    for channel in range(layers.top[item] + 1, layers.bottom[item] + 1):
        for first, _, second, _, _ in layers.links[channel]:
            if first != item != second:
                a, b = keys[first], keys[second]
                step = 1 if a < b else -1
                changes[a] = changes.get(a, 0) + step
                changes[b] = changes.get(b, 0) - step
    for channel, (_, side, partner, partner_side, bundle) in own:
        end = keys[partner]
        for lane in section.through[channel]:
            if item != lane != partner:
                a = keys[lane]
                changes[a] = changes.get(a, 0) + (1 if a > end else -1)
        end = end if partner_side == side else FAR - end
        for first, first_side, second, second_side, other in layers.links[channel]:
            if other == bundle or first == item or second == item:
                continue
            a = keys[first] if first_side == side else FAR - keys[first]
            b = keys[second] if second_side == side else FAR - keys[second]
            if a == end or b == end:
                continue
            if first_side == side:
                changes[a] = changes.get(a, 0) + (1 if (end < a) ^ (b < a) ^ (b < end) else -1)
            if second_side == side:
                changes[b] = changes.get(b, 0) + (1 if (end < b) ^ (a < b) ^ (a < end) else -1)
    return changes


def _best_key(changes: dict[float, int], key: float, low: float, high: float) -> float:
    """The key between `low` and `high` with the fewest crossings, and of those the nearest to `key`."""
    stops = sorted([stop for stop in changes if low < stop < high])
    costs = list(accumulate([changes[stop] for stop in stops], initial=0))
    here, least = bisect_left(stops, key), min(costs)
    if costs[here] == least:
        return key
    gap = min((gap for gap, cost in enumerate(costs) if cost == least), key=lambda gap: abs(gap - here))
    left = stops[gap - 1] if gap else max(low, stops[0] - 1)
    right = stops[gap] if gap < len(stops) else min(high, stops[-1] + 1)
    # Off the middle, by an amount that depends on where the item came from, so that no two keys come out equal.
    return left + (right - left) * (0.4 + 0.2 * (key * 0.6180339887 % 1))
