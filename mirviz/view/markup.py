"""The user's annotations, and what they folded or hid. All refer to ids, so they follow their subject between steps."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Subject:
    kind: Literal["instruction", "block", "edge", "value"]
    #: The instruction, the block, or the edge's source. For a value, the instruction where it was chosen, if any.
    id: int | None = None
    #: The edge's destination.
    to: int | None = None
    #: A value's name, and the index of the step in which it has that name.
    name: str = ""
    step: int = 0


@dataclass(frozen=True)
class Annotation:
    kind: Literal["note", "highlight", "arrow"]
    subject: Subject
    text: str = ""
    #: Where an arrow points.
    to: Subject | None = None
    #: The note's own subject is not in this run, so it is shown on the entry block.
    subject_is_gone: bool = False


@dataclass(frozen=True)
class Markup:
    annotations: tuple[Annotation, ...] = ()
    #: Blocks that show only their title.
    folded: frozenset[int] = frozenset()
    #: Sets of blocks that show as one box, each listed from its head: a loop or a region.
    regions: tuple[tuple[int, ...], ...] = ()
    #: Instructions that are left out; a mark stands in their place.
    hidden: frozenset[int] = frozenset()
    #: Blocks with a title of the user's own.
    labels: tuple[tuple[int, str], ...] = ()
    #: Blocks that were dragged, with how far right and down.
    offsets: tuple[tuple[int, float, float], ...] = ()
    #: If not empty, only these blocks show, with stubs for the edges that leave them.
    only: frozenset[int] = frozenset()
