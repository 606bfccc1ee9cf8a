"""Remove crossings by moving one vertex at a time to the place where it has the fewest.

This does what `dot` cannot: it moves a segment as one straight line, and it leaves alone a vertex that gains nothing,
which keeps blocks still from step to step.

Walk round a channel, along its top and back along its bottom: two links cross when their ends alternate. So a vertex's
crossings change by one each time that it passes an end of another link, and its best place is a running sum's minimum.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate, combinations, pairwise
from math import inf

from mirviz.layout.layers import Layers, Link

Keys = dict[int, float]
#: Beyond every key. The far side of a channel counts down from here.
_FAR = 2.0**24


class Section:
    """Some consecutive ranks. The single nodes above and below them have the key 0."""

    def __init__(self, layers: Layers, ranks: range, rounds: int) -> None:
        self.layers, self.rounds, self.channels = layers, rounds, range(ranks.start, ranks.stop + 1)
        self.vertices = [vertex for rank in ranks for vertex in layers.starting[rank]]
        #: The segments that run right through each channel.
        self.passing: dict[int, list[int]] = {channel: [] for channel in self.channels}
        for vertex in self.vertices:
            for channel in range(layers.top[vertex] + 1, layers.bottom[vertex] + 1):
                self.passing[channel].append(vertex)
        #: Each vertex's links with their channels, turned so that the vertex is the first end.
        self.links_at: dict[int, list[tuple[int, Link]]] = defaultdict(list)
        for channel in self.channels:
            for link in layers.links[channel]:
                self.links_at[link.first].append((channel, link))
                self.links_at[link.second].append((channel, Link(*link[2:4], *link[:2], link.bundle)))

    def sift(self, order: list[int], fixed: list[list[int]]) -> tuple[int, list[int]]:
        """Return the crossings that are left, and the better order. Each list in `fixed` keeps its order."""
        keys: Keys = dict.fromkeys(self.links_at, 0.0) | {vertex: key for key, vertex in enumerate(order)}
        for row in fixed:
            keys.update(zip(row, sorted(keys[node] for node in row), strict=True))
        right_of = {left: right for row in fixed for left, right in pairwise(row)}
        left_of = {right: left for left, right in right_of.items()}
        count, involved = self._crossings(keys)
        for _ in range(self.rounds if count else 0):
            # Segments have the highest numbers. They go first because moving one is less noticeable than moving a box.
            for vertex in sorted(involved.intersection(order), reverse=True):
                low, high = keys.get(left_of.get(vertex, -1), -inf), keys.get(right_of.get(vertex, -1), inf)
                keys[vertex] = _best_key(self._changes(keys, vertex), keys[vertex], low, high)
            keys.update((vertex, key) for key, vertex in enumerate(sorted(order, key=keys.__getitem__)))
            before, (count, involved) = count, self._crossings(keys)
            if not 0 < count < 0.95 * before:
                break
        return count, sorted(order, key=keys.__getitem__)

    def _crossings(self, keys: Keys) -> tuple[int, set[int]]:
        """Return the number of crossings, and the vertices that take part in them."""
        count, involved = 0, set[int]()
        for channel in self.channels:
            segments, chords = sorted(self.passing[channel], key=keys.__getitem__), []
            places = [keys[segment] for segment in segments]
            for first, first_above, second, second_above, bundle in self.layers.links[channel]:
                a, b = keys[first], keys[second]
                if crossed := segments[bisect_right(places, min(a, b)) : bisect_left(places, max(a, b))]:
                    count += len(crossed)
                    involved.update(crossed, (first, second))
                a, b = a if first_above else _FAR - a, b if second_above else _FAR - b
                chords.append((min(a, b), max(a, b), bundle, (first, second)))
            for (a, b, bundle, ends), (c, d, other, other_ends) in combinations(sorted(chords), 2):
                if a < c < b < d and bundle != other:
                    count += 1
                    involved.update(ends, other_ends)
        return count, involved

    def _changes(self, keys: Keys, vertex: int) -> dict[float, int]:
        """Return by how much the vertex's crossings change as it passes each key, going right."""
        layers, changes = self.layers, defaultdict[float, int](int)
        for channel in range(layers.top[vertex] + 1, layers.bottom[vertex] + 1):
            for first, _, second, _, _ in layers.links[channel]:
                if first != vertex != second:
                    a, b = keys[first], keys[second]
                    changes[a] += 1 if a < b else -1
                    changes[b] -= 1 if a < b else -1
        for channel, (_, side, partner, partner_side, bundle) in self.links_at[vertex]:
            for segment in self.passing[channel]:
                if vertex != segment != partner:
                    changes[keys[segment]] += 1 if keys[segment] > keys[partner] else -1
            end = keys[partner] if partner_side == side else _FAR - keys[partner]
            for first, first_side, second, second_side, other in layers.links[channel]:
                a = keys[first] if first_side == side else _FAR - keys[first]
                b = keys[second] if second_side == side else _FAR - keys[second]
                if other != bundle and first != vertex != second and a != end != b:
                    if first_side == side:
                        changes[a] += 1 if (end < a) ^ (b < a) ^ (b < end) else -1
                    if second_side == side:
                        changes[b] += 1 if (end < b) ^ (a < b) ^ (a < end) else -1
        return changes


def _best_key(changes: dict[float, int], key: float, low: float, high: float) -> float:
    """Return the key between `low` and `high` with the fewest crossings, and of those the nearest to `key`."""
    stops = sorted([stop for stop in changes if low < stop < high])
    costs = list(accumulate([changes[stop] for stop in stops], initial=0))
    here, least = bisect_left(stops, key), min(costs)
    if costs[here] == least:
        return key
    gap = min((gap for gap, cost in enumerate(costs) if cost == least), key=lambda gap: abs(gap - here))
    left = stops[gap - 1] if gap else max(low, stops[0] - 1)
    right = stops[gap] if gap < len(stops) else min(high, stops[-1] + 1)
    # Off the middle, by an amount that depends on where the vertex came from, so that no two keys come out equal.
    return left + (right - left) * (0.4 + 0.2 * (key * 0.6180339887 % 1))
