"""Count crossings, and remove some by moving one item at a time to the place where it has the fewest.

Go round a channel, along its top from left to right and back along its bottom: two links cross when their ends
alternate. So an item's crossings change by one each time that it passes an end of another link, and its best place is
the lowest point of a running sum. No move makes things worse, and an item that gains nothing stays, which is what keeps
blocks in place from step to step.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations, pairwise
from math import inf

from mirviz.layout.sections import Section

ROUNDS = 4
ROUNDS_BUDGET = 1_600_000
"""Work and cells over all rounds. A section so large is a tangle after any number of them."""
WORTH_ANOTHER_ROUND = 0.95
FAR = 2.0**24
"""Beyond every key: the far side of a channel counts down from here."""


def find_crossings(section: Section, keys: list[float]) -> tuple[int, set[int]]:
    """How many there are, and the items that have a part in them."""
    count = 0
    involved: set[int] = set()
    for channel in section.channels:
        lanes = sorted(section.through[channel], key=keys.__getitem__)
        lane_keys = [keys[lane] for lane in lanes]
        chords = []
        for first, first_above, second, second_above, bundle in section.layers.links[channel]:
            a, b = keys[first], keys[second]
            low, high = (a, b) if a < b else (b, a)
            if crossed := lanes[bisect_right(lane_keys, low) : bisect_left(lane_keys, high)]:
                count += len(crossed)
                involved.update(crossed, (first, second))
            a, b = a if first_above else FAR - a, b if second_above else FAR - b
            chords.append((a, b, bundle, (first, second)) if a < b else (b, a, bundle, (first, second)))
        for (a, b, bundle, ends), (c, d, other, other_ends) in combinations(sorted(chords), 2):
            if a < c < b < d and bundle != other:
                count += 1
                involved.update(ends, other_ends)
    return count, involved


def sift(section: Section, keys: list[float], fixed: Iterable[Sequence[int]]) -> int:
    """Improve the section's keys in place and return the crossings left. Each sequence in `fixed` keeps its order."""
    count, involved = find_crossings(section, keys)
    pairs = [pair for row in fixed for pair in pairwise(row)]
    right_of, left_of = dict(pairs), {right: left for left, right in pairs}
    rounds = max(1, min(ROUNDS, ROUNDS_BUDGET // (1 + section.work + section.cells)))
    for _ in range(rounds if count else 0):
        # Lanes have the highest numbers. They go first because moving one disturbs the eye less than moving a box.
        for item in sorted(involved.intersection(section.items), reverse=True):
            low = keys[left_of[item]] if item in left_of else -inf
            high = keys[right_of[item]] if item in right_of else inf
            keys[item] = _best_key(_changes(section, keys, item), keys[item], low, high)
        for place, item in enumerate(sorted(section.items, key=keys.__getitem__)):
            keys[item] = place
        before, (count, involved) = count, find_crossings(section, keys)
        if not 0 < count < WORTH_ANOTHER_ROUND * before:
            break
    return count


def _changes(section: Section, keys: list[float], item: int) -> dict[float, int]:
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
    for channel, (_, side, partner, partner_side, bundle) in section.links_at[item]:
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
