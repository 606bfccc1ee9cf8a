"""What every kind of input becomes: a list of functions, and for each a stream of steps."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.mir import Function
from mirviz.passes import Settings
from mirviz.timeline.choose import step_index
from mirviz.timeline.step import INPUT, Step


@dataclass(frozen=True)
class Input:
    """A file, or bytes that came another way: pasted, piped, or kept in a workspace."""

    name: str
    data: bytes | None = field(default=None, repr=False)

    @property
    def path(self) -> Path | None:
        return Path(self.name) if self.data is None else None

    def read(self) -> bytes:
        return files.read_bytes(Path(self.name)) if self.data is None else self.data


@dataclass(frozen=True)
class Options:
    #: None means the input's own default.
    passes: tuple[str, ...] | None = None
    target: str | None = None
    settings: Settings = field(default_factory=Settings)
    llc: str | None = None
    clang: str | None = None
    #: The user's own flags: for clang if the input is C or C++, else for llc.
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A function as a picker lists it, before it is read."""

    name: str
    #: The demangled name, where that differs.
    title: str = ""
    #: Roughly how many blocks it has; None where that is not cheap to know.
    size: int | None = None


class Source(ABC):
    def __init__(self, origin: Input, options: Options) -> None:
        self.input = origin
        self.options = options

    @property
    @abstractmethod
    def entries(self) -> Sequence[Entry]: ...

    @abstractmethod
    def steps(self, name: str) -> Iterator[Step]:
        """At least one step, each given as soon as it is known. Raises `MirvizError` if there is none."""

    def to_mir(self, names: Sequence[str], wanted: str) -> str:
        """A .mir file that llc accepts, with the named functions as they are at a step and the others as they began."""
        raise MirvizError("this kind of input does not hold all that a .mir file needs", self.input.name)

    def first(self, name: str) -> Function:
        return next(self.steps(name)).function

    def step(self, name: str, wanted: str = INPUT) -> Step:
        """The step that a `--step` value names."""
        if wanted == INPUT:
            return next(self.steps(name))
        steps = list(self.steps(name))
        return steps[step_index(steps, wanted)]

    def names(self, wanted: str | None = None) -> list[str]:
        """All functions, or the one that `--function` names."""
        if wanted is None:
            return [entry.name for entry in self.entries]
        found = [entry.name for entry in self.entries if entry.name == wanted] or [
            entry.name for entry in self.entries if wanted in (entry.title, entry.title.partition("(")[0])
        ]
        if not found:
            from difflib import get_close_matches

            names = self.names()
            near = get_close_matches(wanted, names) if len(names) > 8 else names
            hint = f"try {', '.join(near)}" if near else "'mirviz info' lists them"
            raise MirvizError(f"there is no function '{wanted}'; {hint}", self.input.name)
        return found
