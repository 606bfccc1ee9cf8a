"""The turns of LLVM's greedy allocator, with the facts that its debug output gives for each.

Greedy takes a live range from its queue and assigns, splits or spills it: that is one turn. When the queue is empty it
has a turn for each broken hint, and one for each value whose spills it may hoist.
"""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from mirviz.regalloc.greedy.positions import Segments


class TurnKind(Enum):
    SEED = auto()
    SELECT = auto()
    DROP = auto()
    HINTS = auto()
    HOIST = auto()


class Stage(StrEnum):
    """What greedy may still do with a live range. The values are LLVM's names."""

    ASSIGN = "RS_Assign"
    SPLIT = "RS_Split"
    SPLIT_AGAIN = "RS_Split2"
    SPILL = "RS_Spill"
    MEMORY = "RS_Memory"
    DONE = "RS_Done"


class SplitKind(Enum):
    REGION = auto()
    BLOCKS = auto()
    LOCAL = auto()
    INSTRUCTIONS = auto()


@dataclass
class Split:
    value: str
    kind: SplitKind = SplitKind.BLOCKS
    #: The number that LLVM gives each piece. The remainder has 0.
    pieces: dict[str, int] = field(default_factory=dict)
    #: For the number of each region's piece, the register that it is meant for; empty for a compact region.
    regions: dict[int, str] = field(default_factory=dict)
    #: For a local split, how many instructions the new piece covers.
    instructions: int = 0
    #: The pieces that are no smaller than the value was: a local split names them, and a region split counts blocks.
    unshrunk: list[str] = field(default_factory=list)
    unshrunk_blocks: int | None = None
    #: The positions of the copies that it inserted.
    copies: set[float] = field(default_factory=set)


@dataclass
class Spill:
    value: str
    #: Empty if every use was rematerialised.
    slot: str = ""
    #: Small siblings that are spilled with it.
    snippets: list[str] = field(default_factory=list)
    rematerialised: int = 0
    stores: int = 0
    loads: int = 0
    #: The short live ranges around its uses.
    products: list[str] = field(default_factory=list)


@dataclass
class Turn:
    kind: TurnKind
    #: Where its lines begin and end in the output.
    start: int
    end: int = 0
    #: The live range, or the spill slot, that it is about.
    subject: str = ""
    register_class: str = ""
    hints: tuple[str, ...] = ()
    missed_hint: str = ""
    #: LLVM prints the stage only when it finds no register to assign.
    stage: Stage | None = None
    waits: bool = False
    #: It weighed a split or a spill although a register was free.
    weighed_alternatives: bool = False
    last_chance: bool = False
    #: Each assignment in order. An empty register takes the value's register away.
    moves: list[tuple[str, str]] = field(default_factory=list)
    victims: list[str] = field(default_factory=list)
    #: The segments and the weight of each live range that it printed.
    intervals: dict[str, tuple[Segments, float]] = field(default_factory=dict)
    #: The subject's, before the turn changed them.
    segments: Segments = ()
    weight: float = 0.0
    enqueued: list[str] = field(default_factory=list)
    splits: list[Split] = field(default_factory=list)
    spills: list[Spill] = field(default_factory=list)
    #: A value for each new live range that was cut off it, because its parts were no longer connected.
    separated: list[str] = field(default_factory=list)
    #: The cost of a region split for each register, and that of splitting around every block instead.
    region_costs: dict[str, float] = field(default_factory=dict)
    isolation_cost: float | None = None
    #: For a value that a hint turn moves, what its copies cost before and after.
    copy_costs: dict[str, list[float]] = field(default_factory=dict)
    #: The blocks into which spills were hoisted, and those that lost theirs.
    spills_added: list[int] = field(default_factory=list)
    spills_removed: list[int] = field(default_factory=list)
