"""Line up two sequences."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence

from rapidfuzz.distance import Indel

# The table takes a bit for each pair of items, so longer sequences are aligned a window at a time.
_WINDOW = 8192


def common(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """The positions of a longest common subsequence."""
    i = j = 0
    while i < len(old) and j < len(new):
        last = len(old) - i <= _WINDOW and len(new) - j <= _WINDOW
        runs = Indel.editops(old[i : i + _WINDOW], new[j : j + _WINDOW]).as_matching_blocks()
        pairs = [(i + run.a + k, j + run.b + k) for run in runs for k in range(run.size)]
        if last:
            yield from pairs
            return
        # Near its end a window may have paired things whose true partners lie beyond it.
        sure = pairs[: (len(pairs) + 1) // 2]
        yield from sure
        if sure:
            i, j = sure[-1][0] + 1, sure[-1][1] + 1
        if len(sure) < _WINDOW // 64:
            i, j = (i + _WINDOW // 2, j) if len(old) - i > len(new) - j else (i, j + _WINDOW // 2)


def in_order(values: Sequence[int]) -> set[int]:
    """A longest increasing subsequence of distinct values: the things that stayed while the others moved."""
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
