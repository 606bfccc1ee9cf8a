"""Text for messages: lists, plurals, shortened text and tables."""

from collections.abc import Iterable, Sequence
from string import digits


def listed(items: Iterable[object], limit: int = 4, conjunction: str = "and") -> str:
    """`a, b and c`, or `a, b, c, d and 7 more`."""
    words = [str(item) for item in items]
    if len(words) > limit + 1:
        words[limit:] = [f"{len(words) - limit:,} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def cost_text(cost: float) -> str:
    return f"{cost:,.0f}" if cost >= 1000 else f"{cost:.4g}"


def name_order(name: str) -> tuple[int, str]:
    """A key that puts %9 before %10."""
    return len(name), name


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def right_aligned(table: Sequence[Sequence[str]], gap: str = "  ") -> list[str]:
    """Return a line for each row of a table, with each column as wide as its longest cell."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [gap.join(map(str.rjust, row, widths)) for row in table]


def split_names(text: str) -> tuple[str, ...]:
    """The names in a list that a user typed, with commas or spaces between them."""
    return tuple(text.replace(",", " ").split())


def numbered_range(names: Sequence[str]) -> str:
    """Return consecutive numbered names as one: `v4`, `v5` and `v6` give `v[4:6]`."""
    stem = names[0].rstrip(digits)
    return f"{stem}[{names[0][len(stem) :]}:{names[-1].removeprefix(stem)}]"
