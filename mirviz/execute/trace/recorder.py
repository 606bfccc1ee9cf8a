"""Follow the markers that a run passes, and read the results of the instruction before each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from mirviz.execute.outcome import Stop, StopRun
from mirviz.execute.program import Program
from mirviz.execute.trace.markers import SYMBOL, Marker, first_terminator_bundle, shown_defs
from mirviz.execute.trace.model import NOT_OBSERVED, UNDEFINED, TracedValue
from mirviz.execute.trace.registers import (
    Notation,
    ValueFormat,
    format_of,
    is_readable,
    is_untyped,
    scalar_class_read,
    value_text,
)
from mirviz.execute.trace.tally import RunTally, is_traced
from mirviz.mir import At, Function, Instruction, Operand, OperandKind
from mirviz.semantics.copies import copy_operands
from mirviz.semantics.spills import MEMORY_OPERAND, spill_or_reload

_VECTOR_OPCODE = re.compile(r"v\d+[if]\d+")


@dataclass(slots=True)
class _Activation:
    number: int
    block: int
    came_from: int | None = None
    #: The marker after the instruction that is running. None once only the block's terminators are left.
    expected: int | None = None
    #: The index in the trace of each instruction that is running.
    running: Sequence[int | None] = ()
    #: The position of a terminator that is known to have been reached.
    reached: int = 0
    #: How each register and slot was last shown, so that a copy of it is shown alike. None stands for undefined.
    formats: dict[str, ValueFormat | None] = field(default_factory=dict)


class TraceRecorder:
    """Records one run. `allocated` gives the physical registers that each marker reads."""

    def __init__(
        self,
        function: Function,
        markers: Sequence[Marker],
        allocated: Mapping[int, Sequence[str]],
        program: Program,
        limit: int,
    ) -> None:
        self._function, self._markers, self._allocated = function, markers, allocated
        self._program, self._limit = program, limit
        labels = program.image.definitions
        self._by_address = {labels[SYMBOL + str(n)].start: n for n in range(len(markers)) if SYMBOL + str(n) in labels}
        self._stack: list[_Activation] = []
        self._stored: list[int] = []
        self._terminators = cache(self._terminators_run)
        self._defs = cache(lambda at: shown_defs(function[at], function))
        self._class_read = cache(partial(scalar_class_read, function))
        self.tally = RunTally(function)
        #: Whether the recorder ended the run, because it had seen `limit` instructions.
        self.gave_up = False

    def on_instruction(self, address: int) -> None:
        number = self._by_address.get(address)
        if number is None:
            return
        marker = self._markers[number]
        if marker.terminator is not None:
            self._stack[-1].reached = marker.terminator
            return
        if marker.after:
            while len(self._stack) > 1 and self._stack[-1].expected != number:
                self._return()
            if not self._stack or self._stack[-1].expected != number:
                raise StopRun(Stop.UNSUPPORTED, "control entered the middle of a block")
            self._complete(self._stack[-1], number)
        else:
            self._enter(marker.block)
        if self.tally.total >= self._limit:
            self.gave_up = True
            raise StopRun(Stop.LIMIT, "the limit on instructions was reached")
        self._begin(self._stack[-1], number + 1)

    def on_store(self, address: int, size: int) -> None:
        """Note a write to the stack."""
        self._stored += (address, address + size)

    def finish(self) -> None:
        """Record the returns, after which there is no marker."""
        while self._stack and self._stack[-1].expected is None:
            self._return()

    def _enter(self, block: int) -> None:
        function, stack = self._function, self._stack
        top = stack[-1] if stack else None
        is_entry = block == function.blocks[0].number
        if top and (not is_entry or (top.expected is None and block in function.by_number[top.block].successors)):
            self._leave(top, block)
            top.came_from, top.block = top.block, block
        else:
            self.finish()
            top = _Activation(0, block)
            names = dict.fromkeys((*function.blocks[0].live_in_registers, *function.header.live_ins))
            held = (name for name in names if is_readable(name, function.target))
            classes = {name: function.classes.get(copy or "") for name, copy in function.header.live_ins.items()}
            values = (self._read(top, n, n, self._format(n, classes.get(n), At(block, 0))) for n in held)
            top.number = self.tally.enter_function(tuple(values))
            stack.append(top)
        self.tally.enter_block(block, top.came_from)

    def _return(self) -> None:
        self._leave(self._stack.pop(), None)

    def _leave(self, activation: _Activation, successor: int | None) -> None:
        if activation.expected is None:
            for at in self._terminators(activation.block, successor, activation.reached):
                if (index := self.tally.begin(at, activation.number)) is not None:
                    self.tally.set_values(
                        index, tuple(TracedValue(each.value, NOT_OBSERVED) for each in self._defs(at))
                    )
        activation.reached = 0

    def _terminators_run(self, number: int, successor: int | None, reached: int) -> list[At]:
        """Return a block's terminators up to the one that goes to `successor`, or that returns if that is None."""
        block, found = self._function.by_number[number], []
        for position in range(first_terminator_bundle(block, self._function), len(block.instructions)):
            line = block.instructions[position]
            if is_traced(line):
                found.append(At(number, position))
            opcode = self._function.target.opcode(line.opcode)
            names = any(each.number == successor for each in line.of_kind(OperandKind.BLOCK))
            if position >= reached and (opcode.barrier or (opcode.returns if successor is None else names)):
                break
        return found

    def _begin(self, activation: _Activation, number: int) -> None:
        places = self._markers[number].after if number < len(self._markers) else ()
        activation.expected = number if places else None
        activation.running = [
            self.tally.begin(at, activation.number, activation.came_from if self._function[at].is_phi else None)
            for at in places
        ]
        self._stored.clear()

    def _complete(self, activation: _Activation, number: int) -> None:
        marker, function = self._markers[number], self._function
        if activation.running[0] is None:
            return
        homes = dict(zip(marker.operands, self._allocated.get(number, ()), strict=False))
        for order, (at, index) in enumerate(zip(marker.after, activation.running, strict=True)):
            # Within a bundle, only the last write of a register can be seen.
            later = [each.name for other in marker.after[order + 1 :] for each in function[other].defs]
            values = [
                TracedValue(each.value, NOT_OBSERVED)
                if any(function.target.overlap(each.name, name) for name in later)
                else self._def_value(activation, at, each, homes)
                for each in self._defs(at)
            ]
            if "stack." in function[at].memory:
                values += self._slot_values(activation, function[at], alone=len(marker.after) == 1)
            if index is not None:
                self.tally.set_values(index, tuple(values))

    def _format(self, register: str, register_class: str | None, start: At) -> ValueFormat:
        """Return how to show what a physical register holds from `start` on."""
        if not register_class and is_untyped(register, self._function.target):
            register_class = self._class_read(start, register)
        return format_of(register, register_class, self._function.target)

    def _def_value(self, activation: _Activation, at: At, result: Operand, homes: Mapping[str, str]) -> TracedValue:
        function, line, name = self._function, self._function[at], result.value
        target, source = function.target, self._source(activation, line) if result is line.operands[0] else None
        if line.opcode == "IMPLICIT_DEF" or (source and activation.formats.get(source, True) is None):
            activation.formats[name] = None
            return TracedValue(name, UNDEFINED)
        register = result.name if result.is_physical else homes.get(name, "")
        if not is_readable(register, target):
            return TracedValue(name, NOT_OBSERVED)
        stated = target.opcode(line.opcode).classes[line.operands.index(result) :][:1]
        register_class = function.classes.get(result.name) or next(iter(stated), None)
        if result.is_physical:
            shape = self._format(register, register_class, At(at.block, at.position + 1))
        else:
            shape = format_of(register, None if result.subregister else register_class, target)
        inherited = activation.formats.get(source or "")
        if shape.notation is not Notation.INTEGER:
            if inherited and inherited.notation is not Notation.INTEGER and inherited.size <= shape.size:
                shape = inherited
            elif _VECTOR_OPCODE.search(line.opcode) and shape.notation is Notation.FLOAT:
                shape = shape._replace(notation=Notation.HEXADECIMAL)
        activation.formats.pop(result.name, None)
        return self._read(activation, name, register, shape)

    def _source(self, activation: _Activation, line: Instruction) -> str | None:
        """Return the register or slot whose value an instruction only passes on."""
        target = self._function.target
        if line.is_phi:
            return next((value.value for value, block in line.arms if block == activation.came_from), None)
        if pair := copy_operands(line, target):
            return pair[1].value
        move = spill_or_reload(line, target)
        return move.slot if move and move.register.is_def else None

    def _read(self, activation: _Activation, name: str, register: str, shape: ValueFormat) -> TracedValue:
        bits = self._program.machine.register(self._program.image.architecture.register(register))
        return self._value(activation, name, bits & ((1 << shape.size) - 1), shape)

    def _value(self, activation: _Activation, name: str, bits: int, shape: ValueFormat) -> TracedValue:
        activation.formats[name] = shape
        return TracedValue(name, value_text(bits, shape, self._program.place), bits)

    def _slot_values(self, activation: _Activation, line: Instruction, alone: bool) -> list[TracedValue]:
        """Return the spill slots that an instruction wrote. The addresses that it stored to show where they lie."""
        header, target = self._function.header, self._function.target
        stores = [each for each in MEMORY_OPERAND.finditer(line.memory) if "store" in each["verb"]]
        written = [each["slot"] for each in stores if each["slot"] in header.spill_slots]
        slots = sorted((header.frame[name] for name in dict.fromkeys(written)), key=lambda slot: slot.offset or 0)
        address, end = min(self._stored, default=0), max(self._stored, default=0)
        # A slot that several values share may be larger than the one that is stored.
        sizes = [slot.size or 0 for slot in slots] if len(slots) > 1 else [end - address] * len(slots)
        fits = sum(sizes) == end - address and all(0 < n <= (s.size or 0) for n, s in zip(sizes, slots, strict=True))
        if not (alone and fits and len(written) == len(stores)) or any(each["offset"] for each in stores):
            return [TracedValue(slot.name, NOT_OBSERVED) for slot in slots]
        move, values = spill_or_reload(line, target), []
        for slot, size in zip(slots, sizes, strict=True):
            shape = activation.formats.get(move.register.value) if move else None
            if not shape or shape.size > 8 * size or shape.notation is Notation.INTEGER:
                shape = ValueFormat(Notation.INTEGER if size <= 8 else Notation.HEXADECIMAL, 8 * size)
            bits = int.from_bytes(self._program.memory.read(address, shape.size // 8), "little")
            values.append(self._value(activation, slot.name, bits, shape))
            address += size
        return values
