"""A viewpoint is all the state that decides what a picture shows. The window and each export have one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any

from mirviz.mir import Block, Function, Site
from mirviz.timeline.notes import Note, NoteKind
from mirviz.timeline.step import Step
from mirviz.view.markup import Markup, Subject
from mirviz.view.source_map import SourceMap
from mirviz.view.view_state import ViewState

if TYPE_CHECKING:
    from mirviz.execute.trace.model import Trace

ORTHOGONAL, DOT = LAYOUTS = ("orthogonal", "dot")
_NARROW = 500


@dataclass(frozen=True)
class Selection:
    """What the user chose, by identity, so that it survives stepping. Any part may be absent."""

    block: int | None = None
    instruction: int | None = None
    operand: int | None = None
    #: A register or stack slot, as it was named in the step where it was chosen.
    value: str | None = None
    step: int = 0
    #: With `block`, the edge from that block to this one.
    edge_to: int | None = None

    def __bool__(self) -> bool:
        return (self.block, self.instruction, self.value) != (None, None, None)

    @property
    def id(self) -> int | None:
        """The id of the selected instruction, or else of the selected block."""
        return self.block if self.instruction is None else self.instruction

    @property
    def subject(self) -> Subject:
        """The subject that an annotation on this selection gets."""
        if self.value is not None:
            return Subject("value", self.instruction, name=self.value, step=self.step)
        if self.instruction is not None:
            return Subject("instruction", self.instruction)
        return Subject("block" if self.edge_to is None else "edge", self.block, self.edge_to)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    steps: tuple[Step, ...]
    index: int = 0
    selection: Selection = field(default_factory=Selection)
    #: Names from the table of overlays.
    overlays: frozenset[str] = frozenset({"changes"})
    #: Show each line whole, rather than compact.
    exact: bool = False
    #: Show blocks one under another in layout order, rather than as a graph.
    listing: bool = False
    #: How graphs are laid out: one of LAYOUTS.
    layout: str = ORTHOGONAL
    #: Wrap lines at this many characters; None for the default.
    wrap: int | None = None
    search: str = ""
    source: SourceMap = field(default_factory=SourceMap)
    markup: Markup = field(default_factory=Markup)
    #: The settings of single views and overlays.
    state: ViewState = field(default_factory=ViewState)
    #: The runs that have been made, by the function of their step. Read the one in view through `trace`.
    traces: "Mapping[Function, Trace]" = field(default_factory=dict)

    #: Whether the picture is for an export, which leaves out the hints that need a pointer.
    is_figure: bool = False
    #: The width and height that a panel or an export wants its picture to keep within.
    max_width: float = inf
    max_height: float = inf
    #: The least width and height of each block's box, by id. Slides set these to hold the layout still.
    least_sizes: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    #: The step that changes are shown from, in a before and after. None is the step before.
    changes_since: int | None = None

    def at(self, index: int) -> "Viewpoint":
        """Return the viewpoint at the end of another step, with no decision and no instruction of a run chosen."""
        return replace(self, index=index, state=replace(self.state, decision=None, run_position=None))

    def with_state(self, **changes: Any) -> "Viewpoint":
        """Return a copy with these fields of `state` changed."""
        return replace(self, state=replace(self.state, **changes))

    def is_same(self, other: "Viewpoint") -> bool:
        return all(getattr(self, each.name) == getattr(other, each.name) for each in fields(self))

    @property
    def step(self) -> Step:
        return self.steps[self.index]

    @property
    def decision(self) -> int | None:
        """Which of the step's decisions is chosen; None for the finished step."""
        index = self.state.decision
        return index if index is not None and 0 <= index < len(self.step.decisions) else None

    @property
    def trace(self) -> "Trace | None":
        """The run of this step on the chosen arguments, if it has been made. Inside an allocator there is none."""
        trace = self.traces.get(self.step.function) if self.decision is None else None
        return trace if trace and trace.args == self.state.run_args else None

    @property
    def notes(self) -> tuple[Note, ...]:
        """The step's notes, without those that would tell how its decisions end while one is chosen."""
        return tuple(note for note in self.step.notes if self.decision is None or note.kind is not NoteKind.OUTCOME)

    @property
    def is_narrow(self) -> bool:
        """Whether the picture must fit a width as small as a paper's column."""
        return self.max_width < _NARROW

    @cached_property
    def function(self) -> Function:
        """The code after the step or, at one of its decisions, the code that it is working on."""
        return self.step.function if self.decision is None else self.step.decisions.code(self.decision)

    @property
    def before(self) -> Function | None:
        """The function that the step began with, or that of the step `changes_since`."""
        earlier = self.index - 1 if self.changes_since is None else self.changes_since
        return self.steps[earlier].function if self.index and self.decision is None else None

    @property
    def site(self) -> Site | None:
        """The chosen instruction, if it exists at this step."""
        return None if self.selection.instruction is None else self.function.find(self.selection.instruction)

    @property
    def block(self) -> Block | None:
        """The chosen block, or the one that now holds the chosen instruction."""
        if site := self.site:
            return self.function.by_number[site.at.block]
        return None if self.selection.block is None else self.function.by_id.get(self.selection.block)
