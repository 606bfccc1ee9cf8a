"""The records of a workspace, as docs/workspace-format.md describes it.

These records are the promise, and they are kept apart from the model so that the model may change. Never rename a key
or change what it means. A new key needs a default; anything more needs a new format, and a reader for this one stays.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from mirviz.timeline.notes import NoteKind

FORMAT = 2
MOST_TIMELINES = 1000
MOST_COMPARISONS = 16

#: An id, a block's number, a position, or an index into one of the tables.
Number = Annotated[int, Meta(ge=0, lt=1 << 31)]
Amount = Annotated[int, Meta(ge=0)]
Length = Annotated[float, Meta(ge=-1e9, le=1e9)]
Cost = Annotated[float, Meta(ge=0)]
Name = Annotated[str, Meta(min_length=1)]
#: A block's number and a position in it.
Place = tuple[Number, Number]


class Record(Struct, frozen=True, omit_defaults=True):
    """The base of all records. A key that has its default is left out, and an unknown key is ignored."""


class SavedBlock(Record, frozen=True):
    number: Number
    id: Number
    lines: tuple[Number, ...] = ()
    ids: tuple[Number, ...] = ()
    successors: tuple[Number, ...] = ()
    weights: tuple[Amount, ...] = ()
    successors_inferred: bool = False
    live_ins: tuple[Name, ...] = ()
    label: str = ""
    attributes: str = ""
    bundled: tuple[Number, ...] = ()
    slot: Amount | None = None
    slots: tuple[Amount | None, ...] = ()
    header_weight: Amount | None = None
    #: Its lines are LLVM IR.
    is_ir: bool = False


class SavedSection(Record, frozen=True):
    """A key of a function's header."""

    key: str
    value: Any
    text: str | None = None


class SavedAttributes(Record, frozen=True):
    """What the IR and the flags say of a function."""

    evidence: Literal["ir", "flags"]
    items: tuple[tuple[str, str], ...] = ()
    returning_twice: tuple[str, ...] = ()


class SavedFunction(Record, frozen=True):
    target: str
    blocks: tuple[Number, ...]
    header: tuple[Number, ...]
    next_id: Number
    triple: str = ""
    #: None for a function from a log.
    attributes: SavedAttributes | None = None


class SavedEvent(Record, frozen=True):
    kind: str
    at: Place
    text: str
    subject: Number
    related: tuple[Number, ...] = ()
    inferred: bool = False


#: An executed instruction's place, its text, and what it wrote.
SavedRunLine = tuple[Place, str, str]


class SavedDivergence(Record, frozen=True):
    instruction: str
    kind: Literal["value", "branch", "store", "lost-store"]
    subject: str
    expected: str
    got: str
    right_run: str
    lines: tuple[tuple[SavedRunLine | None, SavedRunLine | None], ...]
    line: Number


class SavedMiscompile(Record, frozen=True):
    called: str
    args: tuple[int | float | str, ...]
    seed: Amount
    subject: str
    expected: int | float | str
    got: int | float | str
    reference: str
    suspects: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
    divergence: SavedDivergence | None = None
    ir_pass: tuple[Name, Number] | None = None


class SavedProblem(Record, frozen=True):
    message: str
    at: Place | None = None
    operand: Number | None = None
    path: tuple[Number, ...] = ()
    culprit: Place | None = None
    from_llvm: bool = False
    miscompile: SavedMiscompile | None = None


class SavedOrigin(Record, frozen=True):
    command: tuple[str, ...] = ()
    instance: Number = 1
    title: str = ""
    replay: bool = False


class SavedAllocation(Record, frozen=True):
    function: Number
    registers: dict[Name, Name]
    spill_slots: tuple[Name, ...] = ()
    available: tuple[Name, ...] | None = None
    call_preserved: tuple[Name, ...] | None = None


class SavedDecision(Record, frozen=True):
    action: str
    text: str
    values: tuple[Name, ...] = ()
    assigned: tuple[tuple[Name, Name], ...] = ()
    #: The two sides of a copy that it found can never go.
    copy: tuple[Name, Name] | None = None
    register: Name | None = None
    created: tuple[Name, ...] = ()
    log: tuple[str, ...] = ()
    subjects: tuple[Number, ...] = ()
    #: Each a row, a column, its items, and the items that changed.
    cells: tuple[tuple[Number, Number, tuple[str, ...], tuple[str, ...]], ...] = ()
    #: Each a line's id, its new text, and for a new line the id of what it goes before.
    edits: tuple[tuple[Number, str, Number | None], ...] = ()
    #: Each a node, its spill cost or None if that is infinite, its degree, and how the cost adds up.
    candidates: tuple[tuple[Name, Cost | None, Number, str], ...] = ()


class SavedWorksheet(Record, frozen=True):
    title: str
    heading: str
    #: Each a label, and the id of its block or instruction.
    rows: tuple[tuple[str, Number | None], ...]
    #: Each a title, whether it is the round's own, and its role if it is drawn elsewhere too.
    columns: tuple[tuple[str, bool, str], ...]
    has_tree: bool = False


class SavedValue(Record, frozen=True):
    name: Name
    #: An index into the round's `choices`.
    choice: Number
    #: None where spilling it would free no register.
    cost: Cost | None = None
    #: Indexes of the values before it in the list that it interferes with.
    neighbours: tuple[Number, ...] = ()


class SavedRound(Record, frozen=True):
    function: Number
    choices: tuple[tuple[Name, ...], ...]
    values: tuple[SavedValue, ...]
    copies: tuple[tuple[Name, Name, Cost], ...]
    decisions: Annotated[tuple[SavedDecision, ...], Meta(min_length=1)]
    #: None for graph colouring.
    intervals: tuple[tuple[Name, Number, Number], ...] | None = None
    #: It has neither a graph nor intervals.
    is_plain: bool = False
    #: For greedy, all that LLVM printed. The decisions are read from it again, so only the first is listed.
    llvm_output: str = ""
    made_by: Name = ""
    remaining: tuple[Name, ...] | None = None
    #: For an algorithm that is no allocator.
    worksheet: SavedWorksheet | None = None
    #: In a textbook's working, the registers that are nodes of the graph.
    precoloured: tuple[Name, ...] = ()


class SavedMessage(Record, frozen=True):
    kind: Literal["remark", "warning", "error", "note", "output"]
    text: str
    at: Place | None = None
    unattributed: bool = False


class SavedRegion(Record, frozen=True):
    #: Ids of a block, and of the instruction that ends the region.
    block: Number
    #: Each node's instruction, latency, depth, height and reason.
    nodes: Annotated[tuple[tuple[Number, Number, Number, Number, str], ...], Meta(min_length=1)]
    #: Each edge's source, target (-1 for the end of the region), kind, latency and register.
    edges: tuple[tuple[Number, int, str, Number, str], ...]
    order: tuple[Number, ...]
    boundary: Number | None = None


class SavedStep(Record, frozen=True):
    name: Name
    function: Number
    changed: bool = False
    events: tuple[SavedEvent, ...] = ()
    origin: SavedOrigin | None = None
    lineage: dict[Name, tuple[Name, ...]] = {}
    allocation: SavedAllocation | None = None
    rounds: tuple[SavedRound, ...] = ()
    problems: tuple[SavedProblem, ...] = ()
    stopped: str | None = None
    notes: tuple[str, ...] = ()
    #: One for each note. Format 1 has none.
    note_kinds: tuple[NoteKind, ...] = ()
    assembly: str | None = None
    messages: tuple[SavedMessage, ...] = ()
    regions: tuple[SavedRegion, ...] = ()
    reasons_from: str = ""


class SavedSteps(Record, frozen=True):
    """`steps.json`. Steps name functions, and functions name blocks, sections and lines, by index."""

    function: Name
    lines: tuple[str, ...]
    sections: tuple[SavedSection, ...]
    blocks: tuple[SavedBlock, ...]
    functions: tuple[SavedFunction, ...]
    steps: Annotated[tuple[SavedStep, ...], Meta(min_length=1, max_length=100_000)]


class SavedEntry(Record, frozen=True):
    name: Name
    title: str = ""
    size: Number | None = None


class SavedRun(Record, frozen=True):
    """`run.json`: what the input is, and what was asked of it."""

    name: Name
    language: Literal["mir", "log", "ir", "c", "c++", "cl"]
    has_input: bool
    functions: tuple[SavedEntry, ...]
    passes: tuple[str, ...] | None = None
    target: str | None = None
    registers: Annotated[int, Meta(ge=1, lt=1 << 31)] | None = None
    preserved: Number | None = None
    register_rich: bool = False
    rich_threshold: Number = 64
    stress: bool = False
    textbook: bool | None = None
    flags: tuple[str, ...] = ()
    #: The number of the test's RUN: line that was followed.
    run: Annotated[int, Meta(ge=1, lt=1 << 31)] | None = None
    #: Only ever shown.
    command: tuple[str, ...] = ()
    #: Which LLVM made the steps, as in "llc 22".
    llvm: str = ""
    #: The run was cancelled or left before its last step.
    unfinished: bool = False
    #: The IR's debug metadata, and the lines of the source files that it names.
    metadata: str = ""
    sources: dict[str, tuple[str, ...] | None] = {}
    #: `sources` has only the lines that the code names; the others are empty.
    excerpts: bool = False
    #: The source files that had no checksum, and those that did not match theirs.
    unverified: tuple[str, ...] = ()
    mismatched: tuple[str, ...] = ()
    #: The IR passes were asked for as steps.
    ir: bool = False
    #: The IR that selection received, and why it may not be exactly that.
    selected_ir: tuple[str, str] | None = None


class SavedSubject(Record, frozen=True):
    kind: Literal["instruction", "block", "edge", "value"]
    id: Number | None = None
    to: Number | None = None
    name: str = ""
    step: Number = 0


class SavedAnnotation(Record, frozen=True):
    kind: Literal["note", "highlight", "arrow"]
    subject: SavedSubject
    text: str = ""
    to: SavedSubject | None = None
    subject_is_gone: bool = False


class SavedSelection(Record, frozen=True):
    block: Number | None = None
    instruction: Number | None = None
    operand: Number | None = None
    value: Name | None = None
    step: Number = 0
    edge_to: Number | None = None


class SavedPosition(Record, frozen=True):
    """The middle of the view, measured from a block's top left corner, so that it outlasts changes to the layout."""

    zoom: Annotated[float, Meta(gt=0, le=100)]
    block: Number
    right: Length
    down: Length


#: A register or slot, its value as text, and its bits.
RunValue = tuple[Name, str, Amount | None]


class SavedTrace(Record, frozen=True):
    """A run of the function as it is at one step."""

    step: Number
    args: str
    ending: str
    reason: str = ""
    result: Any = None
    #: The name, the arguments, the result, and all of these as text.
    calls: tuple[tuple[str, tuple[Any, ...], Any, str], ...] = ()
    written: dict[str, str] = {}
    #: The place, the activation, what was written, and for a PHI the block of its arm.
    instructions: tuple[tuple[Place, Number, tuple[RunValue, ...], Number | None], ...] = ()
    entries: tuple[tuple[RunValue, ...], ...] = ()
    blocks: tuple[tuple[Number, Amount], ...] = ()
    edges: tuple[tuple[tuple[Number, Number], Amount], ...] = ()
    #: The executed number and the estimate.
    counts: dict[str, tuple[Amount, Cost]] = {}
    complete: bool = True
    notes: tuple[str, ...] = ()


class SavedView(Record, frozen=True):
    """`view.json`: where the user was, and what they added."""

    step: Number = 0
    selection: SavedSelection = SavedSelection()
    overlays: tuple[str, ...] = ("changes",)
    exact: bool = False
    listing: bool = False
    layout: str = "orthogonal"
    wrap: Annotated[int, Meta(ge=8, le=100_000)] | None = None
    search: str = ""
    #: None for a graph that is fitted to the window.
    position: SavedPosition | None = None

    #: The settings of single views, by their names for `export --state`.
    state: dict[str, object] = {}
    #: Format 1 has these four in place of `state`.
    decision: Number | None = None
    pinned: Number | None = None
    diff_base: str | None = None
    #: A file, a line in it, and the instruction that was chosen with it.
    source_line: tuple[str, Number, Number] | None = None

    annotations: tuple[SavedAnnotation, ...] = ()
    folded: tuple[Number, ...] = ()
    regions: tuple[Annotated[tuple[Number, ...], Meta(min_length=1)], ...] = ()
    hidden: tuple[Number, ...] = ()
    labels: tuple[tuple[Number, str], ...] = ()
    offsets: tuple[tuple[Number, Length, Length], ...] = ()
    only: tuple[Number, ...] = ()
    traces: tuple[SavedTrace, ...] = ()


class SavedTimeline(Record, frozen=True):
    """Where one function's `run.json`, `steps.json` and `view.json` are. Folder 0 is the top of the archive."""

    function: Name
    folder: Number = 0
    #: The folder that has its `input`, which is stored once.
    input: Number = 0


#: The first is the one that was shown.
Timelines = Annotated[tuple[SavedTimeline, ...], Meta(min_length=1)]


class SavedComparison(Record, frozen=True):
    titles: tuple[str, str]
    a: Timelines
    b: Timelines
    step: str | None = None


class SavedIndex(Record, frozen=True):
    """`index.json`. A workspace of one timeline, such as any of format 1, has none."""

    timelines: Timelines
    comparisons: Annotated[tuple[SavedComparison, ...], Meta(max_length=MOST_COMPARISONS)] = ()
