"""Make inputs that lead to new blocks, by changing the value that a comparison on the way to them tested."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from mirviz.execute import addresses
from mirviz.execute.comparisons import OperandComparison
from mirviz.execute.coverage import MarkedBlock
from mirviz.execute.memory import Words
from mirviz.execute.outcome import Buffer, RunInput, RunOutcome, Stop
from mirviz.execute.values import signed
from mirviz.ir.module import IrFunction
from mirviz.ir.types import TypeKind

_MOST_CASES = 48
#: Generated memory repeats, so one invalid pointer lies at several addresses.
_MOST_REPAIRS = 16


class DirectedInputs:
    """The inputs that are still to be tried for one function. `own` are the numbers of its blocks.

    While a block has an unreached successor, its comparisons are changed in up to `attempts` inputs.
    """

    def __init__(
        self, function: IrFunction, blocks: Mapping[int, MarkedBlock], own: Collection[int], attempts: int
    ) -> None:
        self._parameters, self._blocks, self._own = function.signature.parameters, blocks, own
        self._attempts, self._most_attempts = Counter[tuple[int, bool]](), attempts
        #: Each with the block whose branch it is meant to change. The latest comes first, to go deep early.
        self._pending: list[tuple[int, RunInput]] = []
        #: Those that only try the boundary of a comparison whose successors are reached already.
        self._boundaries: list[RunInput] = []
        self._pointers = count()

    def learn(self, given: RunInput, outcome: RunOutcome, recorded: Words, reached: Collection[int]) -> None:
        """Plan inputs from a run of the reference, which left these recorded values."""
        is_stuck = outcome.stop is Stop.LIMIT  # perhaps in a callee's loop, whose exit is then worth aiming at
        for number in sorted(self._blocks.keys() & outcome.blocks, key=lambda each: (each in self._own, each)):
            block, is_own, key = self._blocks[number], number in self._own, (number, outcome.finished)
            unreached = (each for each in block.successors if each not in reached)
            is_open = any(not outcome.finished or each not in outcome.blocks for each in unreached)
            is_aim = is_open and (is_own or is_stuck)
            if self._attempts[key] >= (
                self._most_attempts if is_aim else int(outcome.finished and (is_open or is_own))
            ):
                continue
            planned = [each for test in block.comparisons for each in self._changed(given, test, recorded, is_own)]
            self._attempts[key] += bool(planned)
            if is_aim and (outcome.finished or any(each not in outcome.blocks for each in block.successors)):
                self._pending += [(number, each) for each in reversed(planned)]
            elif outcome.finished:
                self._boundaries += planned if is_own else planned[:2]

    def repaired(self, given: RunInput, invalid: Collection[int]) -> RunInput | None:
        """Return the input with valid pointers in place of the words at these addresses, if they are few."""
        if not invalid or len(invalid) > _MOST_REPAIRS or len(given.memory) > 8 * _MOST_REPAIRS:
            return None
        pointer = self._new_pointer().to_bytes(8, "little")
        return replace(given, memory=(*given.memory, *((address, pointer) for address in invalid)))

    def _new_pointer(self) -> int:
        return addresses.REGIONS[next(self._pointers) % len(addresses.REGIONS)] << 32

    def next(self, reached: Collection[int]) -> RunInput | None:
        """Return an input that may lead to a new block of the function."""
        while self._pending:
            number, given = self._pending.pop()
            if any(each not in reached for each in self._blocks[number].successors):
                return given
            self._boundaries.append(given)
        return None

    def next_boundary(self, position: float) -> RunInput | None:
        """Return one of the other planned inputs. `position`, from 0 to 1, chooses it."""
        return self._boundaries.pop(int(position * len(self._boundaries))) if self._boundaries else None

    def _changed(self, given: RunInput, test: OperandComparison, recorded: Words, is_own: bool) -> Iterator[RunInput]:
        origin = test.origin
        targets = test.constants[:_MOST_CASES] if test.value_slot is None else (int(recorded[test.value_slot]),)
        values = [*targets, *((targets[0] + 1, targets[0] - 1) if len(targets) == 1 else ())]
        values = [(value - origin.offset) << origin.shift for value in values]
        if origin.mask is not None and test.constants == (0,):
            values[1:] = [(origin.mask & -origin.mask) << origin.shift]
        if origin.argument is not None:
            yield from self._with_argument(given, origin.argument, values) if is_own else ()
            return
        address, size = int(recorded[origin.address_slot]), 8 if origin.type == "ptr" else int(origin.type[1:]) // 8
        if origin.type == "ptr" and test.value_slot is None:
            values = [0, self._new_pointer()]
        if _is_input(address):
            kept = tuple(each for each in given.memory if each[0] != address)
            for value in values:
                yield replace(given, memory=(*kept, (address, (value % (1 << 8 * size)).to_bytes(size, "little"))))

    def _with_argument(self, given: RunInput, index: int, values: Sequence[int]) -> Iterator[RunInput]:
        parameter = self._parameters[index]
        if parameter.type.kind is TypeKind.INTEGER:
            changed: list[int | Buffer] = [signed(value, parameter.type.bits) for value in values]
        else:
            changed = [Buffer() if given.args[index] == 0 else 0] if parameter.type.kind is TypeKind.POINTER else []
        yield from (replace(given, args=(*given.args[:index], each, *given.args[index + 1 :])) for each in changed)


def _is_input(address: int) -> bool:
    """Tell whether an address lies in memory whose contents the input gives."""
    is_global = addresses.VARIABLES + addresses.PAGE <= address < addresses.MAILBOX
    return is_global or addresses.FIRST_TOUCH.start <= address < addresses.HEAP
