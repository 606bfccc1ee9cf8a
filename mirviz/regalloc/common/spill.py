"""Move values to the stack: store after each def, and reload before each use.

    %1 = ADD %0, 4          %8 = ADD %0, 4
                            SPILL %8, %stack.0
    ...               =>    ...
                            %9 = RELOAD %stack.0
    USE %1                  USE %9

An exercise is spilled just so. Real code is spilled by degrees: neighbouring uses first share one *piece*, which is a
value like any other, and only a piece that finds no register either is cut into one for each instruction. A constant is
not stored at all, but made again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mirviz.analysis.flow import flow
from mirviz.analysis.liveness import liveness
from mirviz.mir import At, Function, Instruction, Site, parse_instruction
from mirviz.passes.edit import Edit, Outcome, Refusal
from mirviz.passes.lowering.emit import drop_from_debug_lines, spell_def
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.passes.lowering.preconditions import first_terminator, side_exit_targets
from mirviz.passes.lowering.remat import remat_for_copy, remat_instruction, with_result
from mirviz.regalloc.common.allocatable import AllocatableRegisters
from mirviz.regalloc.common.frame import Frame
from mirviz.semantics.control import departures, is_landing_pad
from mirviz.semantics.copies import is_plain_copy
from mirviz.semantics.spills import memory_slots
from mirviz.targets import SpillCode, Target
from mirviz.timeline.step import EventKind


@dataclass(frozen=True, eq=False)
class SpillState:
    """What earlier rounds of spilling left behind."""

    #: The stack slot of each spilled value and of each of its pieces.
    slots: Mapping[str, str] = field(default_factory=dict)
    pieces: frozenset[str] = frozenset()
    #: The pieces that serve a single instruction, and so cannot be spilled.
    unspillable: frozenset[str] = frozenset()
    #: A copy of a spilled value becomes the store or the load itself even in a textbook's working, as a PHI's must.
    folds_all_copies: bool = False

    def is_transfer(self, line: Instruction, value: str) -> bool:
        """Return whether the instruction moves a piece to or from its own slot."""
        return value in self.slots and any(slot == self.slots[value] for _, slot in memory_slots(line))


class _Occurrence(NamedTuple):
    site: Site
    live_after: bool
    #: Counts the calls and `asm goto`s between here and the end of the block.
    calls_left: int


def spill(
    function: Function, values: Collection[str], allocatable: AllocatableRegisters, spill_state: SpillState
) -> tuple[Outcome, SpillState]:
    """Spill these values, and return the edit and the new state."""
    spiller = _Spiller(function, allocatable, spill_state)
    for value, occurrences in _occurrences(function, values).items():
        spiller.spill(value, occurrences)
    return spiller.finish()


def require_spill_code(edit: Edit, allocatable: AllocatableRegisters, value: str, site: Site) -> SpillCode:
    """Return how a value is stored and loaded, or refuse the instruction that needs it to be."""
    register_class = edit.register_class(value)
    if (code := allocatable.spill_code(register_class)) is None:
        raise Refusal(f"{value} must be spilled, and mirviz has no spill code for class {register_class}", site)
    if "naked" in edit.function.attributes:
        raise Refusal(f"{value} must be spilled, and a naked function has no stack frame", site)
    return code


def spill_instruction(code: SpillCode, kind: EventKind, register: str, slot: str, target: Target) -> Instruction:
    """Build the SPILL or RELOAD between a register and a slot."""
    is_store = kind is EventKind.SPILL
    text = (code.spill if is_store else code.reload).format(register=register, slot=slot)
    opcode = target.opcode(parse_instruction(text).opcode)
    text += "".join(f", implicit-def dead {name}" for name in opcode.implicit_defs)
    text += "".join(f", implicit {name}" for name in opcode.implicit_uses)
    moved = f"<vscale x 1 x s{8 * code.size}>" if code.stack_id else f"s{8 * code.size}"
    memory = f"store ({moved}) into" if is_store else f"load ({moved}) from"
    aligned = f", align {code.align}" if code.stack_id else ""
    return parse_instruction(f"{text} :: ({memory} {slot}{aligned})")


def _occurrences(function: Function, values: Collection[str]) -> dict[str, list[_Occurrence]]:
    found: dict[str, list[_Occurrence]] = {value: [] for value in values}
    for block in reversed(function.blocks):
        if all(found.keys().isdisjoint(virtual_operands(line, function.target).named) for line in block.instructions):
            continue
        calls = 0
        for site, live in liveness(function).backwards(block.number):
            named, *_, masks = virtual_operands(site.instruction, function.target)
            for value in filter(found.__contains__, named):
                found[value].append(_Occurrence(site, value in live, calls))
            calls += bool(masks or side_exit_targets(function, site.at))
    return {value: occurrences[::-1] for value, occurrences in found.items()}


class _Spiller:
    def __init__(self, function: Function, allocatable: AllocatableRegisters, spill_state: SpillState) -> None:
        self.function, self.allocatable, self.before = function, allocatable, spill_state
        self.edit = Edit(function)
        self.slots, self.pieces = dict(spill_state.slots), set(spill_state.pieces)
        self.unspillable = set(spill_state.unspillable)
        self.frame = Frame(function)
        #: By place; stores go first, so that their registers are free for the reloads.
        self.inserted: dict[At, list[tuple[Instruction, str, EventKind, Site]]] = defaultdict(list)

    def spill(self, value: str, occurrences: list[_Occurrence]) -> None:
        edit, constant = self.edit, remat_instruction(self.function, value)
        folds = self.before.folds_all_copies or not self.allocatable.is_textbook
        edit.lineage[value] = ()
        drop_from_debug_lines(edit, value)
        for run in self._runs(value, occurrences, constant):
            if len(run) > 1 or not folds or not self._fold_copy(value, run[0].site, constant):
                self._spill_through_piece(value, run, constant)
        if value in self.slots and not constant:
            edit.lineage[value] += (self.slots[value],)

    def _runs(
        self, value: str, occurrences: list[_Occurrence], constant: Instruction | None
    ) -> Iterator[list[_Occurrence]]:
        """Yield the groups of instructions that will share a piece, and remove the value's earlier spill code."""
        target = self.function.target
        together = not self.allocatable.is_exercise and value not in self.pieces
        run: list[_Occurrence] = []
        for occurrence in occurrences:
            line = occurrence.site.instruction
            writes = virtual_operands(line, target).writes
            needless = value in writes if constant else self.before.is_transfer(line, value)
            place = occurrence.site.at.block, occurrence.calls_left
            apart = run and (run[-1].site.at.block, run[-1].calls_left) != place
            if run and (needless or apart or not together):
                yield run
                run = []
            if needless:
                self.edit.remove(occurrence.site, f"{value} is now made or fetched where it is needed")
            else:
                run.append(occurrence)
        if run:
            yield run

    def _spill_through_piece(self, value: str, run: list[_Occurrence], constant: Instruction | None) -> None:
        edit, target = self.edit, self.function.target
        piece = edit.new_register(edit.register_class(value), like=value)
        edit.lineage[value] += (piece,)
        self.pieces.add(piece)
        if len(run) == 1:
            self.unspillable.add(piece)
        for site, _, _ in run:
            texts = {
                index: operand.respell(piece, register_class=edit.register_class(piece), drop={"killed"})
                if operand.is_def or not operand.reads
                else operand.respell(piece, register_class="", drop={"killed"})
                for index, operand in enumerate(edit[site].operands)
                if operand.name == value
            }
            edit.replace(site, edit[site].with_operands(texts), f"{value} is spilled; {piece} stands for it here")

        accesses = [(site, virtual_operands(site.instruction, target)) for site, _, _ in run]
        first = next(((site, does) for site, does in accesses if value in does.reads + does.writes), None)
        if first and value in first[1].reads:
            self._reload_or_remat(value, piece, first[0], constant)
        last_def = next((site for site, does in reversed(accesses) if value in does.writes), None)
        if last_def and run[-1].live_after and last_def.instruction.opcode != "IMPLICIT_DEF":
            if last_def.at.position >= self._terminators(last_def):
                raise Refusal(f"{value} must be spilled, but nothing can be stored after this branch", last_def)
            after = At(last_def.at.block, last_def.at.position + 1)
            store = self._spill_code(EventKind.SPILL, value, piece, last_def)
            self.inserted[after].append((store, f"stores {value}, which got no register", EventKind.SPILL, last_def))
        for site, does in accesses:
            if value in does.writes:
                self._store_at_side_exits(value, piece, site)
        if value in self.slots:
            self.slots[piece] = self.slots[value]

    def _store_at_side_exits(self, value: str, piece: str, site: Site) -> None:
        """Store a result of an `asm goto` in each of its targets too, since a jump skips the store after it."""
        function = self.function
        for number in side_exit_targets(function, site.at):
            if value not in liveness(function).live_in(number):
                continue
            ways_in = sum(len(departures(function, source, number)) for source in flow(function).predecessors[number])
            if ways_in > 1 or is_landing_pad(function.by_number[number]):
                raise Refusal(f"{value} must be spilled, but nothing can be stored on the way to bb.{number}", site)
            store = self._spill_code(EventKind.SPILL, value, piece, site)
            self.inserted[At(number, 0)].append((store, f"stores {value} after the jump", EventKind.SPILL, site))

    def _reload_or_remat(self, value: str, piece: str, reader: Site, constant: Instruction | None) -> None:
        at = At(reader.at.block, min(reader.at.position, self._terminators(reader)))
        if constant:
            part = constant.defs[0].subregister
            line = with_result(constant, spell_def(self.edit, piece, part, undef=bool(part)))
            self.inserted[at].append((line, f"makes the constant {value} again", EventKind.ADDED, reader))
        else:
            line = self._spill_code(EventKind.RELOAD, value, spell_def(self.edit, piece), reader)
            user = f"`{reader.instruction.text}`" if self.function.is_three_address else reader.instruction.opcode
            self.inserted[at].append((line, f"reloads {value} for {user}", EventKind.RELOAD, reader))

    def _terminators(self, site: Site) -> int:
        return first_terminator(self.function.by_number[site.at.block], self.function.target)

    def _fold_copy(self, value: str, site: Site, constant: Instruction | None) -> bool:
        """Turn a copy to or from a spilled value into the store or the load, if possible."""
        edit, line = self.edit, self.edit[site]
        if not is_plain_copy(line) or line.operands[1].subregister or line.operands[0].name == line.operands[1].name:
            return False
        result, source = line.operands
        if constant:
            if made := remat_for_copy(edit, constant, result):
                edit.replace(site, made, f"makes the constant {value} again")
            return made is not None
        other, own = source if result.name == value else result, edit.register_class(value)
        if other.is_physical:
            fits = self.allocatable.is_exercise or other.name in self.function.target.allocation_order(own or "")
        else:
            fits = self.allocatable.spill_code(edit.register_class(other.name)) == self.allocatable.spill_code(own)
        if not fits or result.subregister:
            return False
        if other is source:
            store = self._spill_code(EventKind.SPILL, value, other.name, site)
            edit.replace(site, store, f"stores {other.name} as {value}", EventKind.SPILL)
        else:
            load = self._spill_code(EventKind.RELOAD, value, spell_def(edit, other.name), site)
            edit.replace(site, load, f"reloads {value} straight into {other.name}", EventKind.RELOAD)
        return True

    def _spill_code(self, kind: EventKind, value: str, register: str, site: Site) -> Instruction:
        """Build the SPILL or RELOAD between a register and the slot of `value`, and add that slot if it is new."""
        code = require_spill_code(self.edit, self.allocatable, value, site)
        if value not in self.slots:
            self.slots[value] = self.frame.add_spill_slot(code)
        return spill_instruction(code, kind, register, self.slots[value], self.function.target)

    def finish(self) -> tuple[Outcome, SpillState]:
        edit = self.edit
        for at, lines in self.inserted.items():
            for line, because, kind, served in sorted(lines, key=lambda entry: entry[2] is not EventKind.SPILL):
                edit.insert(at, line, because, kind, related=[served])
        if self.frame.entries:
            edit.header = edit.header.with_value("stack", self.frame.entries)
        pieces, unspillable = frozenset(self.pieces), frozenset(self.unspillable)
        return edit.finish(), replace(self.before, slots=self.slots, pieces=pieces, unspillable=unspillable)
