"""Cut greedy's debug output into turns. A line that matches no pattern here is left in its turn's text."""

import re
from collections.abc import Callable

from mirviz.regalloc.greedy.positions import Segments, SlotIndexes
from mirviz.regalloc.greedy.turns import Spill, Split, SplitKind, Stage, Turn, TurnKind

_NUMBER = r"(\d[\d.]*(?:e[-+]?\d+)?|INF|inf)"
_INDEX = r"(\d{1,12})[Berd]"
_VALUE = r"(%[\w.-]+)"
_REGISTER = r"(\$\w+)"
_BLOCK = r"%bb\.(\d{1,9})"
#: A value, the segments of its main range, and its weight.
INTERVAL = rf"{_VALUE} (\S*).* weight:{_NUMBER}"
_SEGMENT = re.compile(rf"\[{_INDEX},{_INDEX}:")
_PIECE = re.compile(rf"=(\d{{1,9}})\({_VALUE}\)")
_USE = re.compile(rf"\s*(?:rewrite: )?{_INDEX}\t")
_DEFINED = re.compile(r"(?:undef |dead )*(%\w+)")


def read_turns(text: str, start: int, indexes: SlotIndexes) -> list[Turn]:
    """Read the turns from offset `start` on, which is just after the allocator's dump of its input."""
    reader = _TurnReader(text, indexes, start)
    for line in re.compile(r"^[ \t]*+(.).*", re.MULTILINE).finditer(text, start):
        for pattern, handle in _BY_INITIAL.get(line[1], ()):
            if found := pattern.match(text, line.start(1), line.end()):
                reader.offset = line.start()
                handle(reader, *found.groups())
                break
    reader.turn.end = len(text)
    return reader.turns


def segments_of(printed: str, indexes: SlotIndexes) -> Segments:
    """Convert `[16r,48B:0)[48B,64r:1)` to positions, and join the segments that touch."""
    segments: list[tuple[float, float]] = []
    for first, last in _SEGMENT.findall(printed):
        start, end = indexes.position(int(first)), indexes.position(int(last))
        if segments and start <= segments[-1][1]:
            start = segments.pop()[0]
        segments.append((start, max(start, end)))
    return tuple(segments)


def number_of(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return 0.0


_Handler = Callable[..., None]
_BY_INITIAL: dict[str, list[tuple[re.Pattern[str], _Handler]]] = {}


def _on(*patterns: str) -> Callable[[_Handler], _Handler]:
    """Register a method for the lines that begin with one of the patterns. It is given the pattern's groups."""

    def register(handle: _Handler) -> _Handler:
        for pattern in patterns:
            _BY_INITIAL.setdefault(pattern.lstrip("\\")[0], []).append((re.compile(pattern), handle))
        return handle

    return register


class _TurnReader:
    def __init__(self, text: str, indexes: SlotIndexes, offset: int) -> None:
        self.text, self.indexes, self.offset = text, indexes, offset
        self.turn = Turn(TurnKind.SEED, offset)
        self.turns = [self.turn]
        #: The live range being worked on: the subject, or one that is recoloured for its sake.
        self.current = ""
        self.is_evicting = False
        #: The index of the use after which a piece has just been left.
        self.leaving: int | None = None
        #: The index of the instruction that the spiller has just rewritten. A store goes after it.
        self.rewritten: int | None = None

    def begin(self, kind: TurnKind, subject: str) -> None:
        self.turn.end = self.offset
        self.turn = Turn(kind, self.offset, subject=subject)
        self.turns.append(self.turn)
        self.current, self.is_evicting = subject, False

    # The queue

    @_on(rf"selectOrSplit (\w+):{INTERVAL}")
    def select(self, register_class: str, value: str, printed: str, weight: str) -> None:
        self.begin(TurnKind.SELECT, value)
        turn = self.turn
        turn.register_class, turn.weight = register_class, number_of(weight)
        turn.segments = segments_of(printed, self.indexes)

    @_on(rf"Dropping unused {_VALUE}")
    def drop(self, value: str) -> None:
        self.begin(TurnKind.DROP, value)

    @_on(rf"queuing new interval: {INTERVAL}", rf"Shrunk: {INTERVAL}")
    def interval(self, value: str, printed: str, weight: str) -> None:
        self.turn.intervals[value] = (segments_of(printed, self.indexes), number_of(weight))

    @_on(rf"Enqueuing {_VALUE}")
    def enqueue(self, value: str) -> None:
        self.turn.enqueued.append(value)

    @_on(r"hints:(.*)")
    def hints(self, registers: str) -> None:
        self.turn.hints = self.turn.hints or tuple(registers.split()) * (self.current == self.turn.subject)

    @_on(rf"missed hint {_REGISTER}")
    def missed_hint(self, register: str) -> None:
        if self.current == self.turn.subject:
            self.turn.missed_hint = register

    @_on(r"RS_(Assign|Split2?|Spill|Memory|Done) Cascade")
    def stage(self, name: str) -> None:
        self.turn.stage = self.turn.stage or Stage(f"RS_{name}")

    @_on("wait for second round")
    def wait(self) -> None:
        self.turn.waits |= self.current == self.turn.subject

    # Assignments

    @_on(rf"assigning {_VALUE} to {_REGISTER}")
    def assign(self, value: str, register: str) -> None:
        self.turn.moves.append((value, register))
        self.is_evicting = False

    @_on(rf"unassigning {_VALUE} from ")
    def unassign(self, value: str) -> None:
        self.turn.moves.append((value, ""))
        if self.is_evicting:
            self.turn.victims.append(value)

    @_on(r"evicting \$\w+ interference")
    def evict(self) -> None:
        self.is_evicting = True

    @_on("Try last chance recoloring for ")
    def last_chance(self) -> None:
        self.turn.last_chance = True

    @_on(rf"Try to recolor: {_VALUE}")
    def recolor(self, value: str) -> None:
        self.current = value

    @_on(rf"Trying to reconcile hints for: {_VALUE}")
    def reconcile(self, value: str) -> None:
        self.begin(TurnKind.HINTS, value)

    @_on(r"%(\w+)\(\$\w+\) is recolorable")
    def recolorable(self, name: str) -> None:
        self.current = f"%{name}"

    @_on(rf"Old Cost: {_NUMBER}", rf"New Cost: {_NUMBER}")
    def copy_cost(self, cost: str) -> None:
        self.turn.copy_costs.setdefault(self.current, []).append(number_of(cost))

    # Splitting

    @property
    def split(self) -> Split:
        splits = self.turn.splits
        if not splits or splits[-1].value != self.current:
            splits.append(Split(self.current))
        return splits[-1]

    @_on("Analyze counted ")
    def analyze(self) -> None:
        self.turn.weighed_alternatives |= self.turn.stage is None

    @_on(rf"Cost of isolating all blocks = {_NUMBER}")
    def isolation_cost(self, cost: str) -> None:
        self.turn.isolation_cost = number_of(cost)

    @_on(rf"\$(\w+)\tstatic = .*, total = {_NUMBER} with bundles")
    def region_cost(self, name: str, cost: str) -> None:
        self.turn.region_costs[f"${name}"] = number_of(cost)

    @_on(r"Split for (?:(\$\w+)|compact region) in \d+ bundles, intv (\d{1,9})")
    def region(self, register: str | None, piece: str) -> None:
        self.split.kind = SplitKind.REGION
        self.split.regions[int(piece)] = register or ""

    @_on(r"Best local split range: .*, (\d{1,9}) instrs")
    def local_split(self, count: str) -> None:
        self.split.kind, self.split.instructions = SplitKind.LOCAL, int(count)

    @_on(r"Split around \d+ individual instrs")
    def instruction_split(self) -> None:
        self.split.kind = SplitKind.INSTRUCTIONS

    @_on(r"Main interval covers the same (\d{1,9}) blocks")
    def same_blocks(self, count: str) -> None:
        self.split.unshrunk_blocks = int(count)

    @_on("Tagging non-progress ranges:(.*)")
    def same_instructions(self, values: str) -> None:
        self.split.unshrunk = re.findall(r"%\w+", values)

    @_on(r"blit (.*)")
    def blit(self, rest: str) -> None:
        self.split.pieces.update((value, int(number)) for number, value in _PIECE.findall(rest))

    @_on(rf"Split (\d{{1,4}}) components: {_VALUE}")
    def separate(self, count: str, value: str) -> None:
        self.turn.separated += [value] * (int(count) - 1)

    # The instructions that come and go, for the sake of the slot indexes

    @_on(rf"{_BLOCK} \[{_INDEX};")
    def block(self, block: str, start: str) -> None:
        self.indexes.set_block_start(int(block), int(start))

    @_on(rf"enterIntvBefore {_INDEX}: valno")
    def enter_before(self, index: str) -> None:
        self.split.copies.add(self.indexes.insert_before(int(index), late=True))

    @_on(rf"enterIntvAfter {_INDEX}: valno")
    def enter_after(self, index: str) -> None:
        self.split.copies.add(self.indexes.insert_after(int(index), late=True))

    @_on(rf"enterIntvAtEnd {_BLOCK}, \w+: valno")
    def enter_at_end(self, block: str) -> None:
        if (position := self.indexes.insert_at_end(int(block), late=True)) is not None:
            self.split.copies.add(position)

    @_on(rf"leaveIntvBefore {_INDEX}: valno")
    def leave_before(self, index: str) -> None:
        self.split.copies.add(self.indexes.insert_before(int(index), late=False))

    @_on(rf"leaveIntvAtTop %bb\.\d+, {_INDEX} ")
    def leave_at_top(self, index: str) -> None:
        self.split.copies.add(self.indexes.insert_after(int(index), late=False))

    @_on(rf"leaveIntvAfter {_INDEX}: valno")
    def leave_after(self, index: str) -> None:
        self.leaving = int(index)

    @_on(rf"useIntv \[\w+;{_INDEX}\)", rf"overlapIntv \[{_INDEX};")
    def use_interval(self, end: str) -> None:
        """Only the end of the piece shows on which side of its last use `leaveIntvAfter` put the copy."""
        if (last := self.leaving) is not None:
            insert = self.indexes.insert_before if int(end) == last else self.indexes.insert_after
            self.split.copies.add(insert(last, late=False))
        self.leaving = None

    @_on(rf"rewr {_BLOCK}\t(\d{{1,12}})B:\d+\t(?:undef )?(%\w+)\S* = (?:lr-split )?COPY ")
    def rewritten_copy(self, block: str, index: str, value: str) -> None:
        """A copy that is hoisted to the end of a dominating block shows nowhere else."""
        split = self.split
        is_new = split.pieces.get(value) == 0 and int(index) not in map(self.indexes.number, split.copies)
        if is_new and (position := self.indexes.insert_at_end(int(block), late=False)) is not None:
            split.copies.add(position)

    @_on(rf"Deleting dead def {_INDEX}", rf"Removing {_INDEX}\t")
    def delete(self, index: str) -> None:
        self.indexes.delete(int(index))

    # Spilling

    @property
    def spill(self) -> Spill:
        return self.turn.spills[-1] if self.turn.spills else Spill("")

    @_on(rf"Inline spilling \w+:{_VALUE}")
    def begin_spill(self, value: str) -> None:
        self.turn.spills.append(Spill(value))

    @_on(rf"also spill snippet {_VALUE}")
    def snippet(self, value: str) -> None:
        self.spill.snippets.append(value)

    @_on(r"Merged spilled regs: SS#(\d{1,9})")
    def slot(self, number: str) -> None:
        self.spill.slot = f"%stack.{number}"

    @_on(rf"remat: +{_INDEX}\t(.*)")
    def remat(self, index: str, instruction: str) -> None:
        self.insert_reload(int(index))
        self.spill.rematerialised += 1
        self.note_product(instruction)

    @_on(rf"reload: +{_INDEX}\t(.*)")
    def reload(self, index: str, instruction: str) -> None:
        self.insert_reload(int(index))
        self.spill.loads += 1
        self.note_product(instruction)

    def insert_reload(self, index: int) -> None:
        """The next line has the index of the use."""
        use = _USE.match(self.text, self.text.find("\n", self.offset) + 1)
        self.indexes.insert_numbered(index, int(use[1]) if use else None)

    @_on(rf"rewrite: {_INDEX}\t")
    def rewrite(self, index: str) -> None:
        self.rewritten = int(index)

    @_on(rf"spill: +{_INDEX}\t")
    def store(self, index: str) -> None:
        if self.rewritten is None:
            self.indexes.insert_numbered(int(index))
        else:
            self.indexes.insert_after(self.rewritten, late=False)
        self.rewritten = None
        self.spill.stores += 1

    @_on(rf"hoisted: {_INDEX}\t")
    def hoisted_store(self, index: str) -> None:
        self.indexes.insert_after(int(index), late=False)
        self.spill.stores += 1

    @_on(rf"folded: +{_INDEX}\t(.*)")
    def fold(self, index: str, instruction: str) -> None:
        """Before the value has a slot, what is folded is the load that defined it."""
        spill = self.spill
        if not spill.slot:
            spill.rematerialised += 1
        elif re.search(rf"\bstore\b[^,]* {spill.slot}\b", instruction):
            spill.stores += 1
        else:
            spill.loads += 1

    def note_product(self, instruction: str) -> None:
        if found := _DEFINED.match(instruction):
            self.spill.products.append(found[1])

    @_on(r"For Slot(\d{1,9}) and VN")
    def hoist(self, number: str) -> None:
        self.begin(TurnKind.HOIST, f"%stack.{number}")

    @_on(r"Finally (inserted|removed) spills in BB:(.*)")
    def hoisted(self, what: str, blocks: str) -> None:
        numbers = [int(number) for number in re.findall(r"\d{1,9}", blocks)]
        if what == "removed":
            self.turn.spills_removed = numbers
            return
        self.turn.spills_added = numbers
        for number in numbers:
            self.indexes.insert_at_end(number, late=False)
