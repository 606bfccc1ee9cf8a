"""Run a textbook exercise, whose opcodes mean what their names say. It needs no LLVM.

Values are signed 64-bit integers. Memory that nothing has stored to holds its own address, and a call returns the sum
of its arguments, so that a wrong operand shows in the result.
"""

import operator
import random
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from itertools import islice, pairwise, takewhile

from mirviz.execute.outcome import Stop, StopRun
from mirviz.execute.trace.arguments import ArgumentsError, parse_integer, small_numbers, split_arguments
from mirviz.execute.trace.model import MAX_COUNTED, UNDEFINED, Trace, TracedCall, TracedValue
from mirviz.execute.trace.tally import RunTally, is_traced
from mirviz.execute.values import signed
from mirviz.mir import At, Block, Function, Instruction, Operand, OperandKind
from mirviz.mir.three_address.printer import shown_sentence
from mirviz.semantics.copies import SWAP
from mirviz.timeline.parameters import parameter_names


def _divide(a: int, b: int) -> int:
    if not b:
        raise StopRun(Stop.FAULT, "a division by zero")
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def _table(rows: Mapping[str, Callable[..., int]]) -> dict[str, Callable[..., int]]:
    return {name: meaning for names, meaning in rows.items() for name in names.split()}


_CONDITIONS = {name: getattr(operator, name.lower()) for name in ("EQ", "NE", "LT", "LE", "GT", "GE")}
#: These take any number of operands from two.
_ASSOCIATIVE = ("ADD", "MUL", "AND", "OR", "XOR", "MIN", "MAX")
_BINARY = _table(
    {
        "ADD": operator.add,
        "MUL": operator.mul,
        "AND": operator.and_,
        "OR": operator.or_,
        "XOR": operator.xor,
        "MIN": min,
        "MAX": max,
        "SUB": operator.sub,
        "DIV": _divide,
        "REM MOD": lambda a, b: a - b * _divide(a, b),
        "SHL": lambda a, b: a << (b & 63),
        "SHR": lambda a, b: a % (1 << 64) >> (b & 63),
        "SAR": lambda a, b: a >> (b & 63),
        **{f"{name} S{name} CMP{name}": holds for name, holds in _CONDITIONS.items()},
    }
)
_UNARY = _table(
    {
        "COPY MOV MOVE CONST LI LOADI": operator.pos,
        "NEG": operator.neg,
        "NOT": operator.invert,
        "ABS": abs,
        "INC": lambda a: a + 1,
        "DEC": lambda a: a - 1,
    }
)
_BRANCH = re.compile(r"[BJ](?:(EQ|NE|LT|LE|GT|GE)(Z?)|(N?)Z)")
_JUMPS = ("JMP", "JUMP", "GOTO", "BR", "B", "J")
_RETURNS = ("RET", "RETURN")


def exercise_arguments(function: Function, text: str | None, variant: int = 0) -> list[int]:
    """Read the arguments of an exercise, or generate small ones. An INPUT in a loop may take further ones."""
    inputs = [line for line in function.instructions() if line.opcode.upper() == "INPUT"]
    count = len(parameter_names(function)) + sum(len(line.defs) for line in inputs)
    if text is None:
        return list(islice(small_numbers(random.Random(variant)), count))
    try:
        args = [signed(parse_integer(piece, 64), 64) for piece in split_arguments(text)]
    except ValueError as error:
        raise ArgumentsError(f"the arguments of an exercise are integers: {error}") from None
    if len(args) != count and not inputs:
        names = shown_sentence(", ".join(parameter_names(function)), function)
        raise ArgumentsError(f"{function.name}({names}) takes {count} argument{'s' * (count != 1)}, not {len(args)}")
    return args


def run_exercise(
    function: Function, args: Sequence[int], homes: Sequence[Sequence[str]] = (), clobbered: Collection[str] = ()
) -> Trace:
    """Trace an exercise. `homes` names the registers or slots in which each parameter arrives; INPUT reads the rest.

    A CALL leaves the `clobbered` registers without a value.
    """
    run = _ExerciseRun(function, args, homes, clobbered)
    result, stop, reason = None, Stop.RETURNED, ""
    try:
        result = run.run()
    except StopRun as stopped:
        stop = stopped.stop
        reason = shown_sentence(stopped.reason, function) + f" at {run.at}" * (stop is not Stop.LIMIT)
    unread = len(list(run.inputs)) if stop is Stop.RETURNED else 0
    notes = [f"No INPUT read the last {unread} of the arguments."] * bool(unread)
    notes += ["Memory that nothing has stored to holds its own address."] * run.read_unwritten
    notes += ["A call returns the sum of its arguments."] * any(call.result is not None for call in run.calls)
    written = {str(address): str(value) for address, value in sorted(run.memory.items())}
    text = ", ".join(map(str, args))
    trace = Trace(function.name, text, stop, reason, result, tuple(run.calls), written, notes=tuple(notes))
    return run.tally.added_to(trace, is_complete=stop is not Stop.LIMIT)


class _ExerciseRun:
    def __init__(
        self, function: Function, args: Sequence[int], homes: Sequence[Sequence[str]], clobbered: Collection[str]
    ) -> None:
        self._function, self._clobbered = function, clobbered
        self._values = {name: value for names, value in zip(homes, args, strict=False) for name in names}
        self._following = {block.number: after.number for block, after in pairwise(function.blocks)}
        self.inputs = iter(args[len(homes) :])
        self.memory: dict[int, int] = {}
        self.calls: list[TracedCall] = []
        self.read_unwritten = False
        self.tally = RunTally(function)
        self.at = At(0, 0)

    def run(self) -> int | list[int] | None:
        function, came_from = self._function, None
        self.tally.enter_function(_traced(self._values))
        block = function.blocks[0]
        for _ in range(MAX_COUNTED):
            self.tally.enter_block(block.number, came_from)
            goes_to = self._following.get(block.number)
            for position in range(self._run_phis(block, came_from), len(block.instructions)):
                line, self.at = block.instructions[position], At(block.number, position)
                if not is_traced(line):
                    continue
                index, opcode = self.tally.begin(self.at, 0), line.opcode.upper()
                if opcode in _RETURNS:
                    results = self._operands(line)
                    return results if len(results) > 1 else next(iter(results), None)
                if not (targets := line.of_kind(OperandKind.BLOCK)):
                    self._write(index, self._effects(line, opcode))
                elif (taken := self._branch(line, opcode, targets)) is not None:
                    goes_to = taken.number
                    break
            if goes_to is None:
                return None
            if goes_to not in function.by_number:
                raise StopRun(Stop.FAULT, f"a branch to the missing block bb.{goes_to}")
            if self.tally.total >= MAX_COUNTED:
                break
            came_from, block = block.number, function.by_number[goes_to]
        raise StopRun(Stop.LIMIT, "the limit on instructions was reached")

    def _run_phis(self, block: Block, came_from: int | None) -> int:
        """Run the PHIs of a block, which all read before any of them writes. Return how many there are."""
        phis = list(takewhile(lambda line: line.is_phi, block.instructions))
        chosen = []
        for position, phi in enumerate(phis):
            self.at = At(block.number, position)
            arm = next((value for value, source in phi.arms if source == came_from), None)
            if arm is None:
                raise StopRun(Stop.FAULT, "a PHI with no arm for the block that control came from")
            chosen.append(self._values.get(arm.name, arm.number))
        for position, (phi, value) in enumerate(zip(phis, chosen, strict=True)):
            self._write(self.tally.begin(At(block.number, position), 0, came_from), {phi.operands[0].name: value})
        return len(phis)

    def _write(self, index: int | None, values: Mapping[str, int | None]) -> None:
        for name, value in values.items():
            if value is None:
                self._values.pop(name, None)
            else:
                self._values[name] = value
        if index is not None:
            self.tally.set_values(index, _traced(values))

    def _read(self, operand: Operand) -> int:
        if operand.kind is OperandKind.IMMEDIATE and operand.number is not None:
            return signed(operand.number, 64)
        if not operand.holds_value:
            raise StopRun(Stop.UNSUPPORTED, f"the operand {operand.text} has no known value")
        if operand.name not in self._values:
            raise StopRun(Stop.UNDEFINED, f"{operand.name} holds no value when it is read")
        return self._values[operand.name]

    def _operands(self, line: Instruction, skipped: OperandKind = OperandKind.BLOCK) -> list[int]:
        return [self._read(each) for each in line.operands if not each.is_def and each.kind is not skipped]

    def _branch(self, line: Instruction, opcode: str, targets: Sequence[Operand]) -> Operand | None:
        """Return the block that a branch goes to, or None if control goes on to the next instruction."""
        values, form = self._operands(line), _BRANCH.fullmatch(opcode)
        if opcode in _JUMPS and not values and len(targets) == 1:
            return targets[0]
        if form and len(values) == (2 if form[1] and not form[2] else 1):
            holds = _CONDITIONS[form[1] or ("NE" if form[3] else "EQ")](values[0], [*values, 0][1])
        elif opcode in ("BR", "CBR") and len(values) == 1:
            holds = values[0] != 0
        else:
            raise _unknown(line)
        return targets[0] if holds else next(iter(targets[1:]), None)

    def _effects(self, line: Instruction, opcode: str) -> Mapping[str, int | None]:
        """Run an instruction that is no branch. Return what it writes to registers and slots."""
        results = [each.name for each in line.defs]
        uses = [each for each in line.operands if not each.is_def]
        if opcode == "IMPLICIT_DEF":
            return dict.fromkeys(results)
        # A value that is undefined on this path may be moved about, as long as nothing computes with it.
        if opcode in ("COPY", "RELOAD") and len(results) == len(uses) == 1 and uses[0].holds_value:
            return {results[0]: self._values.get(uses[0].name)}
        if opcode == SWAP and len(results) == len(uses) == 2 and all(each.is_register for each in uses):
            return {name: self._values.get(use.name) for name, use in zip(results, uses, strict=True)}
        if opcode in ("SPILL", "STORE") and len(uses) == 2 and uses[1].kind is OperandKind.STACK:
            return {uses[1].name: self._values.get(uses[0].name, uses[0].number)}
        if opcode in ("CALL", "PRINT", "OUTPUT"):
            callee = next((each.name[1:] for each in line.of_kind(OperandKind.SYMBOL)), line.opcode)
            args = self._operands(line, OperandKind.SYMBOL)
            answer = signed(sum(args), 64) if results else None
            self.calls.append(TracedCall(callee, tuple(args), answer, f"{callee}({', '.join(map(str, args))})"))
            held = (name for name in sorted(self._values) if name in self._clobbered and name not in results)
            return dict.fromkeys(results, answer) | dict.fromkeys(held if opcode == "CALL" else ())
        if opcode == "INPUT":
            return {name: self._next_input() for name in results}
        if opcode in ("USE", "NOP") and not results:
            self._operands(line)
            return {}
        if opcode == "STORE" and len(uses) > 1 and not results:
            value, *address = self._operands(line)
            self.memory[sum(address)] = value
            return {}
        if len(results) != 1:
            raise _unknown(line)
        return {results[0]: signed(int(self._computed(line, opcode, len(uses))), 64)}

    def _computed(self, line: Instruction, opcode: str, count: int) -> int:
        base = opcode if opcode in _BINARY or opcode in _UNARY else opcode.removesuffix("I")
        if base in _UNARY and count == 1:
            return _UNARY[base](*self._operands(line))
        if base in _BINARY and (count == 2 or (count > 2 and base in _ASSOCIATIVE)):
            return reduce(_BINARY[base], self._operands(line))
        if opcode == "SELECT" and count == 3:
            condition, if_true, if_false = self._operands(line)
            return if_true if condition else if_false
        if opcode == "LOAD" and line.of_kind(OperandKind.STACK) and count == 1:
            return self._operands(line)[0]
        if opcode == "LOAD" and count:
            address = sum(self._operands(line))
            self.read_unwritten |= address not in self.memory
            return self.memory.get(address, address)
        raise _unknown(line)

    def _next_input(self) -> int:
        if (value := next(self.inputs, None)) is None:
            raise StopRun(Stop.UNSUPPORTED, "no argument is left for the INPUT")
        return value


def _traced(values: Mapping[str, int | None]) -> tuple[TracedValue, ...]:
    return tuple(
        TracedValue(name, UNDEFINED) if value is None else TracedValue(name, str(value), value % (1 << 64))
        for name, value in values.items()
    )


def _unknown(line: Instruction) -> StopRun:
    return StopRun(Stop.UNSUPPORTED, f"mirviz knows no meaning for {line.opcode} with these operands")
