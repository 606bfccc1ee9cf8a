"""A target answers every question about its tables. There is one object for each name."""

from collections.abc import Callable
from functools import cache

from mirviz.targets.idioms import Idioms
from mirviz.targets.layout import Layout
from mirviz.targets.masks import Masks


class Target(Idioms, Masks, Layout):
    """Get one from `load`, `from_triple` or `guess`."""

    def __repr__(self) -> str:
        return f"Target({self.name!r})"

    def __reduce__(self) -> tuple[Callable[[str], "Target"], tuple[str]]:
        return load, (self.name,)


@cache
def load(name: str) -> Target:
    """The target of that name. One with no tables still knows LLVM's target-independent opcodes."""
    return Target(name)
