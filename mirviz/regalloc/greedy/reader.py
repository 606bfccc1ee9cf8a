"""Make greedy's decisions from its debug output.

The output of one run begins with every live range and a dump of the code, and goes on with a turn for each live range
that leaves the queue. The turns are replayed in order, so that each sentence can name who held which register.
"""

import re
import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from mirviz.mir import Function
from mirviz.regalloc.greedy import sentences
from mirviz.regalloc.greedy.positions import CodePositions, SlotIndexes, overlap
from mirviz.regalloc.greedy.record import GreedyRound, LiveInterval, Parent, QueueEntry, released
from mirviz.regalloc.greedy.turn_reader import INTERVAL, number_of, read_turns, segments_of
from mirviz.regalloc.greedy.turns import Spill, Split, SplitKind, Stage, Turn, TurnKind
from mirviz.timeline.decisions import Decision, DecisionKind, Decisions
from mirviz.wording import name_order, shortened

_DUMP = re.compile(r"^# Machine code for function .*?(?=\n+(?:# End machine code for function [^\n]*|\Z))", re.M | re.S)
# LLVM repeats whole live ranges on thousands of lines.
_LONGEST_LINE = 600


def input_dump(output: str) -> str:
    """Return greedy's dump of the code that it began with. It is empty if the run had nothing to allocate."""
    return found[0] if (found := _DUMP.search(output)) else ""


def read_decisions(
    output: str, numbered: Function, before: Function, remaining: frozenset[str] | None, made_by: str
) -> Decisions:
    """Read what one run of greedy printed.

    `numbered` is `input_dump(output)`, and `before` is the same code as the timeline has it. `remaining` holds the
    values of the code that the run left, if that is known: LLVM makes and deletes a few at the end without a word.
    """
    dump = _DUMP.search(output)
    head, start = (output[: dump.start()], dump.end()) if dump else ("", 0)
    positions = CodePositions(before)
    indexes = SlotIndexes(numbered, positions)
    replay = _Replay(output, positions)
    for value, printed, weight in re.findall(rf"^{INTERVAL}", head, re.MULTILINE):
        replay.update(LiveInterval(value, segments_of(printed, indexes), number_of(weight), stage=Stage.ASSIGN))
    replay.calls = [
        indexes.position(int(index)) for index in re.findall(r"(\d{1,12})r", head.partition("RegMasks:")[2])
    ]
    turns = read_turns(output, start, indexes)
    turns[0].start = 0
    replay.run(turns, remaining)
    record = GreedyRound(
        before,
        decisions=replay.decisions,
        queue=replay.queue,
        intervals=dict(replay.versions),
        parents=replay.parents,
        slots=replay.slots,
        hoists=replay.hoists,
        packed_output=zlib.compress(output.encode(errors="replace"), 1),
        made_by=made_by,
        remaining=remaining,
    )
    return Decisions([record])


def virtual_registers(function: Function) -> frozenset[str]:
    lines = (line for line in set(function.instructions()) if not line.is_debug)
    return frozenset(operand.name for line in lines for operand in line.operands if operand.is_virtual)


class _Replay:
    def __init__(self, output: str, positions: CodePositions) -> None:
        self.output = output
        self.positions, self.target = positions, positions.function.target
        self.calls: list[float] = []
        self.decisions: list[Decision] = []
        self.queue: list[QueueEntry] = []
        self.versions: dict[str, list[tuple[int, LiveInterval]]] = defaultdict(list)
        self.parents: dict[str, Parent] = {}
        self.slots: dict[str, str] = {}
        self.hoists: dict[tuple[str, int], int] = {}
        self.registers: dict[str, str] = {}
        self.occupants: dict[str, set[str]] = defaultdict(set)
        #: For each live range in the queue, the decision that put it there.
        self.waiting: dict[str, list[int]] = defaultdict(list)
        self.turn = Turn(TurnKind.SEED, 0)
        self.log: tuple[str, ...] = ()

    def run(self, turns: list[Turn], remaining: frozenset[str] | None) -> None:
        printed = {value for turn in turns for value in turn.intervals}.union(self.versions)
        unannounced = iter(
            sorted((remaining or frozenset()) - printed - virtual_registers(self.positions.function), key=name_order)
        )
        for turn in turns:
            self.turn, first = turn, len(self.decisions)
            lines = self.output[turn.start : turn.end].strip("\n").split("\n")
            self.log = tuple([shortened(line, _LONGEST_LINE) for line in lines])
            if turn.kind is TurnKind.SEED:
                self.decide(DecisionKind.START, (), sentences.start(len(turn.enqueued) or len(self.versions)))
            elif turn.kind is TurnKind.DROP:
                self.dequeue(self.interval(turn.subject))
                self.decide(DecisionKind.DROP, (turn.subject,), sentences.dropping(turn.subject))
            elif turn.kind is TurnKind.SELECT:
                self.select()
            elif turn.kind is TurnKind.HINTS:
                self.move_others()
            else:
                self.hoist(unannounced)
            for value in turn.enqueued:
                self.waiting[value].append(self.first_about(value, first))
        if left := [value for value, entries in self.waiting.items() for _ in entries]:  # the output is cut short
            for value in left:
                self.dequeue(self.interval(value))
        else:
            self.finish(remaining)

    def finish(self, remaining: frozenset[str] | None) -> None:
        self.log = ()
        for value in [value for value in self.registers if remaining is not None and value not in remaining]:
            register = self.registers[value]
            self.decide(DecisionKind.DROP, (value,), sentences.dropping(value, register), register)
        used = len(set(map(self.target.widest, self.registers.values())))
        self.decide(DecisionKind.DONE, (), sentences.done(len(self.registers), used, len(self.slots)))

    def decide(
        self,
        kind: DecisionKind,
        values: tuple[str, ...],
        text: str,
        register: str | None = None,
        created: tuple[str, ...] = (),
    ) -> None:
        assigned = ((values[0], register),) if kind is DecisionKind.ASSIGN and register else ()
        decision = Decision(kind, text, values, assigned, register, created, log=self.log)
        self.decisions.append(decision)
        for value in released(decision):
            self.occupants[self.registers.pop(value, "")].discard(value)
        for value, new in assigned:
            self.registers[value] = new
            self.occupants[new].add(value)

    def first_about(self, value: str, first: int) -> int:
        """Return the turn's first decision that names a value, or else its last."""
        indexes = range(first, len(self.decisions))
        return next((index for index in indexes if value in _named(self.decisions[index])), len(self.decisions) - 1)

    def interval(self, value: str) -> LiveInterval:
        return self.versions[value][-1][1] if value in self.versions else LiveInterval(value)

    def update(self, interval: LiveInterval) -> None:
        """Record a live range as it is from the next decision on."""
        self.versions[interval.value].append((len(self.decisions), interval))

    def dequeue(self, interval: LiveInterval) -> None:
        entries = self.waiting[interval.value]
        self.queue.append(QueueEntry(interval, entries.pop(0) if entries else 0, len(self.decisions)))

    def calls_across(self, interval: LiveInterval) -> int:
        counts = (bisect_left(self.calls, end) - bisect_right(self.calls, start) for start, end in interval.segments)
        return sum(count for count in counts if count > 0)

    def select(self) -> None:
        turn, first = self.turn, len(self.decisions)
        known = self.interval(turn.subject)
        stage = turn.stage or known.stage
        subject = LiveInterval(
            turn.subject, turn.segments, turn.weight, turn.register_class, stage, turn.hints, known.original
        )
        self.dequeue(subject)
        self.update(subject)
        outcome = dict(turn.moves)
        register = outcome.get(turn.subject)
        if victims := [
            value for value in dict.fromkeys(turn.victims) if value in self.registers and not outcome[value]
        ]:
            freed = register or self.registers[victims[0]]
            text = sentences.eviction(
                turn, subject, list(map(self.interval, victims)), freed, self.calls_across(subject)
            )
            self.decide(DecisionKind.EVICT, (turn.subject, *victims), text, freed)
        if turn.waits:
            self.update(subject._replace(stage=Stage.SPLIT))
            self.decide(DecisionKind.DEFER, (turn.subject,), sentences.deferral(subject, self.calls_across(subject)))
        new = sorted((value for value in turn.intervals if value not in self.versions), key=name_order)
        for split in turn.splits:
            self.split(split, new)
        for spill in turn.spills:
            self.spill(spill, new)
        self.move_others()
        if register:
            self.assign(subject, register)
        elif turn.last_chance and len(self.decisions) == first:
            self.decide(DecisionKind.FAIL, (turn.subject,), sentences.failure(subject))
        self.update_printed()

    def update_printed(self) -> None:
        for value, (segments, weight) in self.turn.intervals.items():
            known = self.interval(value)
            if (known.segments, known.weight) != (segments, weight):
                index = max(len(self.decisions) - 1, 0)
                self.versions[value].append((index, known._replace(segments=segments, weight=weight)))

    def assign(self, subject: LiveInterval, register: str) -> None:
        turn, holders = self.turn, []
        if turn.hints and register not in turn.hints:
            hint = turn.missed_hint or turn.hints[0]
            held = chain.from_iterable(
                values for name, values in self.occupants.items() if self.target.overlap(name, hint)
            )
            holders = sorted(
                (each for each in held if overlap(self.interval(each).segments, subject.segments)), key=name_order
            )
        self.decide(
            DecisionKind.ASSIGN, (subject.value,), sentences.assignment(turn, subject, register, holders), register
        )

    def add_child(self, value: str, parent: str, stage: Stage | None) -> None:
        segments, weight = self.turn.intervals.get(value, ((), 0.0))
        whole = self.interval(parent)
        self.update(LiveInterval(value, segments, weight, whole.register_class, stage, (), whole.original or parent))
        self.parents[value] = Parent(parent, len(self.decisions))

    def split(self, split: Split, new: list[str]) -> None:
        """Take the split's pieces out of `new`, the turn's new values. LLVM numbers values as it makes them."""
        if not split.pieces:
            return
        numbers = {value: number for value, number in split.pieces.items() if value in new}
        cut_off = (value for value in new if value not in split.pieces)
        for whole in self.turn.separated:
            if whole in split.pieces and (value := next(cut_off, None)):
                numbers[value] = split.pieces[whole]
        new[:] = [value for value in new if value not in numbers]
        subject = self.interval(split.value)
        pieces = {value: (n, self.positions.blocks(self.turn.intervals[value][0])) for value, n in numbers.items()}
        for value, (number, blocks) in pieces.items():
            self.add_child(value, split.value, _stage_of_piece(split, value, number, len(blocks)))
        text = sentences.splitting(self.turn, split, subject, pieces, self.calls_across(subject))
        self.decide(DecisionKind.SPLIT, (split.value,), text, created=tuple(sorted(pieces, key=name_order)))

    def spill(self, spill: Spill, new: list[str]) -> None:
        turn, subject = self.turn, self.interval(spill.value)
        others = [value for value in turn.separated if value not in (spill.value, *spill.snippets)]
        # Deleting dead code may cut another live range in two. Its parts are not among those made around the uses.
        loose = [value for value in new if value not in spill.products and turn.intervals[value][1] != float("inf")]
        for value, whole in zip(loose, others, strict=False):
            self.add_child(value, whole, Stage.ASSIGN)
        products = tuple(value for value in new if value not in self.parents)
        for value in products:
            self.add_child(value, spill.value, Stage.DONE)
        new.clear()
        calls = self.calls_across(subject)
        if spill.rematerialised or not spill.slot:
            text = sentences.rematerialisation(turn, spill, subject, calls)
            self.decide(DecisionKind.REMATERIALISE, (spill.value,), text, created=() if spill.slot else products)
        if spill.slot:
            self.slots.update(dict.fromkeys((spill.value, *spill.snippets), spill.slot))
            text = sentences.spilling(turn, spill, subject, calls)
            self.decide(DecisionKind.SPILL, (spill.value, *spill.snippets), text, created=products)

    def move_others(self) -> None:
        """Tell what the turn did to the registers of other values. A recolouring that it took back leaves no trace."""
        turn = self.turn
        moves = {
            value: new
            for value, new in dict(turn.moves).items()
            if new != self.registers.get(value, "") and (value != turn.subject or turn.kind is not TurnKind.SELECT)
        }
        for value, new in moves.items():
            if not (old := self.registers.get(value)):
                continue
            if new:
                self.decide(
                    DecisionKind.RECOLOUR, (value, turn.subject), sentences.recolouring(turn, value, old, new), old
                )
            elif value in turn.enqueued:
                self.decide(DecisionKind.REQUEUE, (value,), sentences.requeuing(value, old), old)
            else:
                self.decide(DecisionKind.DROP, (value,), sentences.dropping(value, old), old)
        for value, new in moves.items():
            if new:
                self.decide(DecisionKind.ASSIGN, (value,), sentences.reassignment(value, new), new)

    def hoist(self, unannounced: Iterator[str]) -> None:
        turn = self.turn
        if turn.spills_added or turn.spills_removed:
            self.hoists.update(((turn.subject, block), len(self.decisions)) for block in turn.spills_added)
            self.decide(DecisionKind.HOIST, (turn.subject,), sentences.hoisting(turn))
        self.update_printed()
        for whole in turn.separated:
            if (register := self.registers.get(whole)) and (value := next(unannounced, None)):
                self.add_child(value, whole, self.interval(whole).stage)
                self.decide(
                    DecisionKind.ASSIGN, (value, whole), sentences.inheritance(value, whole, register), register
                )


def _named(decision: Decision) -> tuple[str, ...]:
    return (*decision.values, *decision.created)


def _stage_of_piece(split: Split, value: str, number: int, blocks: int) -> Stage:
    """Return the stage that LLVM gives a new piece, from its number in the split and how many blocks it has."""
    if split.kind is SplitKind.INSTRUCTIONS or (number == 0 and split.kind is not SplitKind.LOCAL):
        return Stage.SPILL
    is_as_large = number in split.regions and split.unshrunk_blocks is not None and blocks >= split.unshrunk_blocks
    return Stage.SPLIT_AGAIN if is_as_large or value in split.unshrunk else Stage.ASSIGN
