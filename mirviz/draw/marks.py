"""What overlays add to the CFG. Instructions and blocks are named by id; colours are names from the theme."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import Shape, Span, Spans
from mirviz.draw.syntax import may_be_hidden
from mirviz.mir import Block, Instruction
from mirviz.timeline.infer.instruction_keys import changed_operands
from mirviz.timeline.step import Event
from mirviz.wording import shortened

#: A line that the step removed or rewrote, shown struck out: its id, and the line.
Ghost = tuple[int, Instruction]
_NONE: frozenset[int] = frozenset()
_LONGEST_TAG = 36


class Arrow(NamedTuple):
    """An arrow between two instructions, by id. If `start` is a block's id, it leaves that block's top."""

    start: int
    end: int
    colour: str
    dashed: bool = False


class RowPlace(NamedTuple):
    position: int
    top: float
    height: float


class Gutter(NamedTuple):
    """A strip inside a block, left of the code."""

    width: Callable[[Block], float]
    #: Given the block, the strip's left, top and bottom, and the instructions in view.
    draw: Callable[[Block, float, float, float, Sequence[RowPlace]], Iterable[Shape]]


@dataclass
class LayoutMarks:
    """The marks that take up room, so that the graph has to be laid out again when they change."""

    #: Before the instruction with this id, or at the end of the block with this id.
    ghosts: dict[int, list[Ghost]] = field(default_factory=lambda: defaultdict(list))
    #: After an instruction's text, the most important first; or at the right of a block's title.
    badges: dict[int, list[Span]] = field(default_factory=lambda: defaultdict(list))
    #: Lines under an instruction, or under a block's title.
    notes: dict[int, list[Spans]] = field(default_factory=lambda: defaultdict(list))
    footers: dict[int, list[Spans]] = field(default_factory=lambda: defaultdict(list))
    #: Instructions that show even where compact text would hide them, with the operands that must show too.
    shown: dict[int, frozenset[int]] = field(default_factory=dict)
    #: What a changed line was before. Which operands differ is worked out only for the lines that are drawn.
    earlier: dict[int, Instruction] = field(default_factory=dict)
    gutters: list[Gutter] = field(default_factory=list)

    @property
    def subjects(self) -> set[int]:
        return set().union(*self._by_subject)

    @property
    def _by_subject(self) -> tuple[Mapping[int, object], ...]:
        return self.ghosts, self.badges, self.notes, self.footers, self.shown, self.earlier

    def differing_subjects(self, other: "LayoutMarks") -> set[int]:
        """Return the ids of the lines and blocks that the two mark differently. Gutters are not compared."""
        pairs = (pair for pair in zip(self._by_subject, other._by_subject, strict=True) if pair[0] != pair[1])
        return {key for own, others in pairs for key in {*own, *others} if own.get(key) != others.get(key)}

    def changed(self, subject: int, line: Instruction) -> frozenset[int]:
        return changed_operands(self.earlier[subject], line) if subject in self.earlier else _NONE

    def must_show(self, subject: int, line: Instruction) -> frozenset[int]:
        shown = self.shown.get(subject, _NONE)
        if subject in self.earlier and any(map(may_be_hidden, line.operands)):
            return shown.union(index for index in self.changed(subject, line) if may_be_hidden(line.operands[index]))
        return shown

    def note(
        self, subject: int, text: str, colour: str, mark: str = "└", width: int = 56, at_end: bool = False
    ) -> None:
        lines = textwrap.wrap(text, width, initial_indent=f" {mark} ", subsequent_indent="   ")
        (self.footers if at_end else self.notes)[subject] += [(Span(line, colour),) for line in lines]

    def tag(self, subject: int, text: str, colour: str) -> None:
        """Add a short badge that goes before the line's others."""
        self.badges[subject].insert(0, Span(shortened(text, _LONGEST_TAG), colour))

    def show(self, subject: int, operands: Iterable[int] = ()) -> None:
        self.shown[subject] = self.shown.get(subject, _NONE).union(operands)


@dataclass
class Marks:
    layout: LayoutMarks = field(default_factory=LayoutMarks)
    #: A line's tint, and the character in its margin with that character's colour.
    tints: dict[int, str] = field(default_factory=dict)
    signs: dict[int, tuple[str, str]] = field(default_factory=dict)
    #: For an instruction, its highlighted operands: the colour, and whether it is outlined too.
    operands: dict[int, dict[int, tuple[str, bool]]] = field(default_factory=lambda: defaultdict(dict))
    #: Outlined instructions and blocks.
    outlines: dict[int, str] = field(default_factory=dict)
    #: Edges, by the ids of their blocks, to light up.
    edges: dict[tuple[int, int], str] = field(default_factory=dict)
    #: What an edge is labelled with in place of its probability.
    edge_labels: dict[tuple[int, int], str] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    #: The colour that flags a block when the graph is too small to read, and on the minimap.
    flags: dict[int, str] = field(default_factory=dict)
    tips: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: These are tips too, on their subjects.
    events: Sequence[Event] = ()
    legend: list[LegendKey] = field(default_factory=list)

    def highlights(self, subject: int, line: Instruction) -> dict[int, tuple[str, bool]]:
        """Return the highlight of each operand of a line. An overlay's highlight wins over the mark of a change."""
        return dict.fromkeys(self.layout.changed(subject, line), ("changed", False)) | self.operands.get(subject, {})

    def tips_on(self, subject: int) -> list[str]:
        told = (event.display_text for event in self.events if event.subject == subject)
        return [*told, *self.tips.get(subject, ())]

    def add_key(self, key: LegendKey) -> None:
        if key not in self.legend:
            self.legend.append(key)
