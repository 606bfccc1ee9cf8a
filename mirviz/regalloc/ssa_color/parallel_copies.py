"""Replace PHIs, whose values have registers, with copies and swaps on the edges.

    $r0 = PHI $r1, %bb.1                        bb.1:  $r2 = COPY $r0
    $r1 = PHI $r0, %bb.1                  =>           $r0, $r1 = SWAP $r1, $r0
    $r2 = PHI $r0, %bb.1

The PHIs of a block read all at once, and then write. So a copy is made only when no other still reads the register
that it writes. What is left are cycles. A swap shortens one, and needs no register. Where the target has no swap, one
value of the cycle waits in a free register, or else on the stack. None of these touches the flags.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from mirviz.analysis.flow import flow
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Block, Instruction, Site, build
from mirviz.passes.edit import Edit
from mirviz.passes.lowering.emit import copy, spell_def
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.passes.lowering.phi_elim import arms_by_predecessor
from mirviz.passes.lowering.preconditions import first_terminator
from mirviz.passes.lowering.split_edges import can_split, end_edge_block, split_edge
from mirviz.regalloc.common.allocatable import colours_in
from mirviz.regalloc.common.frame import Frame
from mirviz.regalloc.common.rounds import AllocationRound
from mirviz.regalloc.common.spill import require_spill_code, spill_instruction
from mirviz.semantics.copies import SWAP
from mirviz.semantics.effects import effects
from mirviz.timeline.decisions import DecisionKind, Round
from mirviz.timeline.step import EventKind


@dataclass
class _Move:
    phi: Site
    result: str
    #: A value, perhaps with a sub-register; a stack slot; or nothing, for an undefined arm.
    source: str


def replace_phis(
    attempt: AllocationRound, registers: Mapping[str, str], record: Round
) -> tuple[AllocationRound, dict[str, str]]:
    """Return the round without PHIs, and the registers with those of the values that this adds."""
    function, edges = attempt.function, _EdgeCopies(attempt, registers, record)
    for block in filter(Block.phis, function.blocks):
        phis = block.phis()
        for source, arms in arms_by_predecessor(function, block, phis).items():
            moves = [_Move(phi, phi.instruction.operands[0].name, arm.value * arm.reads) for phi, arm in arms]
            edges.add(function.by_number[source], block, moves)
        for phi in phis:
            register = registers[phi.instruction.operands[0].name]
            edges.edit.remove(phi, f"each edge now leaves its value in {register}", EventKind.PHI_LOWERED)
    if edges.slots:
        edges.edit.header = edges.edit.header.with_value("stack", edges.frame.entries)
    state = replace(attempt.spill_state, slots={**attempt.spill_state.slots, **edges.slots})
    return attempt.after(edges.edit.finish(), state), edges.registers


class _EdgeCopies:
    def __init__(self, attempt: AllocationRound, registers: Mapping[str, str], record: Round) -> None:
        self._function, self._allocatable, self._record = attempt.function, attempt.allocatable, record
        self._target, self._live = attempt.function.target, liveness(attempt.function)
        self.edit, self.frame, self.registers = Edit(attempt.function), Frame(attempt.function), dict(registers)
        self.slots: dict[str, str] = {}
        # Of the edge in hand: its name, the place of its code, and what that must not overwrite.
        self._edge, self._at, self._busy_rows, self._busy_units = "", At(0, 0), 0, 0

    def add(self, source: Block, block: Block, moves: list[_Move]) -> None:
        self._edge = f"On the edge {source.name} → {block.name}"
        waiting = [move for move in moves if self._register(move.source) != self.registers[move.result]]
        entering = self._live.live_in(block.number)
        self._busy_rows = self._rows_of(entering.values) | self._rows_of(move.result for move in moves)
        self._busy_units = entering.units | self._target.units_of(block.live_in_registers)
        new = None if self._fits_at_end(source, block, moves, waiting) else self._split(source, block)
        self._at = At(new.number, 0) if new else At(source.number, first_terminator(source, self._target))
        if not waiting:
            text = f"{self._edge}, each PHI's value is in its register already: nothing moves"
            self._record.add(DecisionKind.COPY, text, (move.result for move in moves))
        for move in moves:
            if move not in waiting and move.source != move.result:  # the rewriter deletes these
                self._insert(
                    copy(spell_def(self.edit, move.result), move.source), f"gives {move.result} its value", move
                )
        self._sequence(waiting)
        if new:
            end_edge_block(self.edit, new, source, block)

    def _fits_at_end(self, source: Block, block: Block, moves: list[_Move], waiting: list[_Move]) -> bool:
        """Return whether the copies can stand before a block's branches, and if so note what they must spare there."""
        function, target = self._function, self._target
        if not can_split(function, source, block):
            return True  # `prepare` has left only such edges where they can
        branches = source.instructions[first_terminator(source, target) :]
        written = {name for line in branches for name in virtual_operands(line, target).writes}
        needed = [name for line in branches for name in virtual_operands(line, target).named]
        units = reduce(or_, (effects(line, target).reads | effects(line, target).writes for line in branches), 0)
        others = [function.by_number[number] for number in source.successors if number != block.number]
        for other in others:
            live = self._live.live_in(other.number)
            needed += live.values
            needed += (arm.name for phi in other.phis() for arm, at in phi.instruction.arms if at == source.number)
            needed += (phi.instruction.operands[0].name for phi in other.phis())
            units |= live.units | target.units_of(other.live_in_registers)
        rows, results = self._rows_of(needed), [move.result for move in waiting]
        is_harmless = not (
            rows & self._rows_of(results) or units & target.units_of(map(self.registers.__getitem__, results))
        )
        # A loop's copies run once too often here, but a block of their own would cost a jump in each iteration.
        is_cheap = not (waiting and others) or (source.number, block.number) in flow(function).back_edges
        if not (is_harmless and is_cheap and written.isdisjoint(move.source.partition(".")[0] for move in moves)):
            return False
        self._busy_rows |= rows
        self._busy_units |= units
        return True

    def _split(self, source: Block, block: Block) -> Block:
        return split_edge(
            self.edit, source, block, f"the copies for the PHIs of {block.name} must run on this edge alone"
        )

    def _sequence(self, waiting: list[_Move]) -> None:
        while waiting:
            readers = Counter(row for move in waiting for row in colours_in(self._rows(move.source)))
            for move in waiting:
                own = self._rows(move.source)
                if all(readers[row] == own >> row & 1 for row in colours_in(self._rows(move.result))):
                    waiting.remove(move)
                    self._copy(move)
                    break
            else:
                if not self._swap(waiting):
                    self._set_aside(waiting)

    def _copy(self, move: _Move) -> None:
        result, to = spell_def(self.edit, move.result), self.registers[move.result]
        if not move.source:
            self._insert(build([result], "IMPLICIT_DEF"), f"{move.result} gets no particular value", move)
        elif move.source.startswith("%stack."):
            line = self._spill_code(EventKind.RELOAD, result, move.source, move)
            self._decide(
                DecisionKind.COPY, f"{to} is free now: reload {move.result} into it", line, move, EventKind.RELOAD
            )
        else:
            source = f"{move.source} from {self._register(move.source)}"
            text = f"{move.result} gets {source}, and no other PHI still reads {to}: copy it there"
            self._decide(DecisionKind.COPY, text, copy(result, move.source), move)

    def _swap(self, waiting: list[_Move]) -> bool:
        """Put one value of a cycle in its place, and the value that was there in the register that it leaves."""
        edit, move = self.edit, waiting[0]
        to, left = self.registers[move.result], self.registers.get(move.source, "")
        readers = [each for each in waiting if self._rows(each.source) & self._rows(move.result)]
        sharers = [each for each in waiting if self._rows(each.source) & self._rows(move.source)]
        other = readers[0]
        if len(readers) + len(sharers) > 2 or self.registers.get(other.source) != to or not left:
            return False
        classes = self._target.classes
        fitting = (
            opcode
            for name, opcode in self._target.swaps.items()
            if name in classes and {to, left} <= set(classes[name].members)
        )
        if not (opcode := SWAP if self._function.is_exercise else next(fitting, None)):
            return False
        is_last = self.registers[other.result] == left
        second = other.result if is_last else self._new_value(other.source, left)
        sources = [move.source, other.source] if opcode == SWAP else [other.source, move.source]
        line = build([spell_def(edit, move.result), spell_def(edit, second)], opcode, sources)
        text = f"{move.result} must go from {left} to {to}, which {other.result} still reads: swap them"
        self._decide(DecisionKind.SWAP, text + (f", which also puts {other.result} in its place" * is_last), line, move)
        waiting.remove(move)
        other.source = second
        if is_last:
            waiting.remove(other)
        return True

    def _set_aside(self, waiting: list[_Move]) -> None:
        """Break a cycle, by moving one value that stands in another's way out of its register."""
        wanted = self._rows_of(each.result for each in waiting)
        move = next(each for each in waiting if self._rows(each.source) & wanted)
        choices = self._allocatable.choices(self.edit.register_class(move.result))
        unused = self._allocatable.open_colours(choices, self._busy_units, frozenset())
        free = choices.clear_of(unused, self._busy_rows | self._rows_of(each.source for each in waiting))
        start = f"the copies form a cycle that no instruction can swap: {move.source} waits"
        if free:
            spare = self._new_value(move.result, choices.registers[next(colours_in(free))])
            line = copy(spell_def(self.edit, spare), move.source)
            self._decide(DecisionKind.COPY, f"{start} in {self.registers[spare]}, which is free", line, move)
        else:
            code = require_spill_code(self.edit, self._allocatable, move.result, move.phi)
            spare = self.frame.add_spill_slot(code)
            self.slots[spare] = spare
            line = self._spill_code(EventKind.SPILL, move.source, spare, move)
            self._decide(DecisionKind.COPY, f"{start} in {spare}, as no register is free", line, move, EventKind.SPILL)
        move.source = spare

    def _spill_code(self, kind: EventKind, register: str, slot: str, move: _Move) -> Instruction:
        code = require_spill_code(self.edit, self._allocatable, move.result, move.phi)
        return spill_instruction(code, kind, register, slot, self._target)

    def _decide(
        self, kind: DecisionKind, text: str, line: Instruction, move: _Move, event: EventKind = EventKind.ADDED
    ) -> None:
        self._record.add(kind, f"{self._edge}, {text}", [move.result], register=self.registers[move.result])
        self._insert(line, text, move, event)

    def _insert(self, line: Instruction, because: str, move: _Move, event: EventKind = EventKind.ADDED) -> None:
        self.edit.insert(self._at, line, because, event, related=[move.phi])

    def _new_value(self, like: str, register: str) -> str:
        value = self.edit.new_register(self.edit.register_class(like), like=like)
        self.registers[value] = register
        return value

    def _register(self, source: str) -> str | None:
        name, _, part = source.partition(".")
        return self._target.subregister(self.registers[name], part or None) if self._rows(source) else None

    def _rows(self, source: str) -> int:
        """Return the rows of the register file that a value is in; none for a slot."""
        name = source.partition(".")[0]
        if name not in self.registers or source.startswith("%stack."):
            return 0
        choices = self._allocatable.choices(self.edit.register_class(name))
        return choices.covers[self._allocatable.colour_of(self.registers[name])]

    def _rows_of(self, names: Iterable[str]) -> int:
        return reduce(or_, map(self._rows, names), 0)
