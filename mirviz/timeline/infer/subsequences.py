"""Longest common and longest increasing subsequences."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from math import ceil

# The table takes a bit for each pair of items, so longer sequences are aligned a window at a time.
_WINDOW = 8192


def longest_common(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Return the positions of a longest common subsequence."""
    if len(old) <= _WINDOW >= len(new):
        return _aligned(old, new, range(len(old)), range(len(new)))
    # What only one side has would just fill the windows, and small numbers are compared fastest.
    shared = set(new)
    numbers = {item: number for number, item in enumerate(dict.fromkeys(filter(shared.__contains__, old)))}
    a, b = ([index for index, item in enumerate(side) if item in numbers] for side in (old, new))
    pairs: list[tuple[int, int]] = []
    while a and b:
        share = min(1, _WINDOW / max(len(a), len(b)))
        x, y = a[: ceil(len(a) * share)], b[: ceil(len(b) * share)]
        found = _aligned([numbers[old[i]] for i in x], [numbers[new[j]] for j in y], x, y)
        if share == 1:
            return pairs + found
        # Near its end a window may have paired things whose true partners lie beyond it.
        i, j = x[len(x) // 2], y[len(y) // 2]
        pairs += [pair for pair in found if pair[0] <= i or pair[1] <= j]
        if pairs and (pairs[-1][0] >= i or pairs[-1][1] >= j):
            i, j = pairs[-1]
        a, b = a[bisect_right(a, i) :], b[bisect_right(b, j) :]
    return pairs


def _aligned(
    old: Sequence[Hashable], new: Sequence[Hashable], a: Sequence[int], b: Sequence[int]
) -> list[tuple[int, int]]:
    from rapidfuzz.distance import Indel  # 8 ms, which most commands on a .mir file need not pay

    runs = Indel.editops(old, new).as_matching_blocks()
    return [(a[run.a + k], b[run.b + k]) for run in runs for k in range(run.size)]


def longest_increasing(values: Sequence[int]) -> set[int]:
    """Return a longest increasing subsequence of distinct values: the things that stayed while the others moved."""
    if list(values) == sorted(values):
        return set(values)
    tails: list[int] = []
    before: dict[int, int | None] = {}
    for value in values:
        length = bisect_left(tails, value)
        before[value] = tails[length - 1] if length else None
        tails[length : length + 1] = [value]
    kept = set()
    link: int | None = tails[-1]
    while link is not None:
        kept.add(link)
        link = before[link]
    return kept
