"""A target, which joins the queries on opcodes, registers, classes and masks. There is one object for each name."""

from collections.abc import Callable

from mirviz.targets.idioms import Idioms
from mirviz.targets.masks import Masks
from mirviz.targets.register_banks import RegisterBanks


class Target(Idioms, Masks, RegisterBanks):
    """Get one from `load`, `from_triple` or `guess`."""

    def __repr__(self) -> str:
        return f"Target({self.name!r})"

    def __reduce__(self) -> tuple[Callable[[str], "Target"], tuple[str]]:
        return load, (self.name,)


#: Each target that has been met.
LOADED: dict[str, Target] = {}


def load(name: str) -> Target:
    """The target of that name. One with no tables still knows LLVM's target-independent opcodes."""
    return LOADED.get(name) or LOADED.setdefault(name, Target(name))
