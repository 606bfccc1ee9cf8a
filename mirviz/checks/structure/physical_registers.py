"""Check that each physical register that is read is a live-in or was written, and has not been clobbered since.

A value is lost at a `killed` or `dead` flag, and at a call that does not preserve its register. As in LLVM's verifier,
a read is content with any part of its register. Unlike the verifier, this also holds each block's live-ins against
what its predecessors leave.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from mirviz.analysis.flow import Flow, flow
from mirviz.checks.allocation.extents import is_tuple
from mirviz.checks.paths import path_text, shortest_path
from mirviz.checks.structure.branches import has_side_entry
from mirviz.mir import At, Block, Function, Instruction, Problem
from mirviz.semantics.accesses import UNITS, accesses_in_function
from mirviz.semantics.bundles import read_position, running_order
from mirviz.semantics.control import departures, exception_registers, is_funclet, side_exits
from mirviz.semantics.conventions import callee_saved, maybe_call_saved
from mirviz.semantics.reserved import always_reserved, hides_reserved_registers, maybe_reserved, unexplained_registers
from mirviz.targets import Target


class _RegisterEffects(NamedTuple):
    """What an instruction does. A set of registers is an `int`, in which a register comes with all its parts."""

    reads: tuple[tuple[int, int], ...]
    flagged: int
    clobbered: int
    defined: int
    written: int
    allocated: int


_NO_EFFECTS = _RegisterEffects((), 0, 0, 0, 0, 0)


class _PhysicalSummary(NamedTuple):
    #: The position and operand of each read that finds no value.
    undefined_reads: list[tuple[int, int]]
    entering: tuple[tuple[str, int], ...]
    leaving: int
    written: int
    allocated: int


def physical_gaps(function: Function) -> list[str]:
    """Return a sentence for each reason why physical registers cannot be fully checked."""
    if function.needs_no_target:
        return []
    if not function.target.known:
        return ["mirviz does not know this target, so physical registers and fall-through are not checked."]
    if function.blocks and not function.header.says("tracksRegLiveness"):
        return ["The function does not say tracksRegLiveness, so live-ins and physical kill flags are not checked."]
    gaps = []
    if names := ", ".join(unexplained_registers(function)):
        gaps.append(
            f"A log does not show -ffixed-REG. The code treats {names} as reserved, so no read of it is checked."
        )
    if hides_reserved_registers(function):
        gaps.append(
            "A dump does not show which registers a function sets aside, so mirviz looks for undefined reads only of "
            "those that an allocator handed out."
        )
    if maybe_call_saved(function):
        gaps.append(
            "The log's shortened masks could come from -fcall-saved-REG, so a value that a call loses in a register "
            "of that flag is not found. Make the log with -print-regmask-num-regs=-1."
        )
    return gaps


def check_physical(function: Function) -> Iterator[Problem]:
    target, shape = function.target, flow(function)
    if not target.known:
        return
    tracked = bool(function.header.says("tracksRegLiveness"))
    blocks = {
        block.number: _summary(block.instructions, block.live_ins if tracked else None, block.bundled, target)
        for block in function.blocks
        if block.number in shape.reachable
    }
    always = _reserved_mask(always_reserved(function) | target.constant, target)

    @cache
    def exempt() -> int:
        return always | _untracked_registers(function, blocks)

    reported: set[tuple[At, int]] = set()
    for number, summary in blocks.items():
        for position, operand in summary.undefined_reads:
            at = At(number, position)
            wanted = _register_mask(function[at].operands[operand].name, target)
            if not (wanted & always or wanted & exempt()):
                yield _describe_undefined_read(function, at, operand, at, ())
    for number, summary in blocks.items():
        ways_in = list(_incoming_edges(function, number, blocks, tracked)) if summary.entering else []
        for name, wanted in summary.entering:
            for end, leaving in ways_in:
                if wanted & (leaving | always) or wanted & exempt():
                    continue
                # LLVM leaves stale live-ins behind, so only one that is read counts.
                if (found := _nearest_read(function, shape, number, wanted)) and found[:2] not in reported:
                    reported.add(found[:2])
                    source = end.block
                    problem = _describe_undefined_read(function, found[0], found[1], end, (source, *found[2]))
                    yield problem
                    if problem.culprit is None and end.position:
                        message = f"bb.{source} must hand {name} on to bb.{number}, but neither receives nor writes it"
                        if end.position < len(function.by_number[source].ids):
                            message += f" before control leaves at {At(source, end.position - 1)}"
                        yield Problem(message, At(source, 0), path=problem.path)


def _incoming_edges(
    function: Function, number: int, blocks: dict[int, _PhysicalSummary], tracked: bool
) -> Iterator[tuple[At, int]]:
    """Yield each point from which control is known to enter a block, and the registers that then hold values."""
    block, target = function.by_number[number], function.target
    if is_funclet(block):
        return
    for source in filter(blocks.__contains__, flow(function).predecessors[number]):
        before = function.by_number[source]
        live_ins = before.live_ins if tracked else None
        if any(side.successor == number for side in side_exits(function).get(source, ())):
            unwound = _reserved_mask(frozenset(exception_registers(function, block)), target)
            for point in departures(function, source, number):
                bundled = frozenset(position for position in before.bundled if position < point)
                part = _summary(before.instructions[:point], live_ins, bundled, target)
                yield At(source, point), part.leaving | unwound
        elif not has_side_entry(block):
            yield At(source, len(before.ids)), blocks[source].leaving


def _untracked_registers(function: Function, blocks: dict[int, _PhysicalSummary]) -> int:
    """Return the frame's registers, and the callee-saved ones that still hold the caller's values.

    A register that may be reserved is not, if the allocator handed it out.
    """
    target, written, allocated = function.target, 0, 0
    for summary in blocks.values():
        written |= summary.written
        allocated |= summary.allocated
    names = {name for name in callee_saved(function) if not _register_mask(name, target) & written}
    names |= set(maybe_call_saved(function))
    doubtful = maybe_reserved(function) - always_reserved(function)
    names |= {name for name in doubtful if not _register_mask(name, target) & allocated}
    return _reserved_mask(frozenset(names), target)


@lru_cache(maxsize=1 << 15)
def _summary(
    instructions: tuple[Instruction, ...], live_ins: tuple[str, ...] | None, bundled: frozenset[int], target: Target
) -> _PhysicalSummary:
    """Summarise a block. With no `live_ins`, liveness is not tracked: all is live, and only calls lose values."""
    names = [text.partition(":")[0].strip() for text in live_ins or ()]
    entering = tuple((name, _register_mask(name, target)) for name in names if name in target.registers)
    live, written, allocated, undefined_reads = -1 if live_ins is None else 0, 0, 0, []
    for _, registers in entering:
        live |= registers
    # Inside a bundle: what was live before each member, and their flags, which take effect at the bundle's end.
    earlier: dict[int, int] = {}
    flagged = defined = 0
    for turn, position in enumerate(running_order(instructions, bundled, target)):
        line = _register_effects(instructions[position], target)
        if line is _NO_EFFECTS and not bundled:
            continue
        is_continued = turn + 1 in bundled
        if is_continued:
            earlier[turn] = live
        for operand, registers in line.reads:
            when = read_position(instructions, bundled, position, operand, target) if earlier else turn
            if not registers & (live if when == turn else earlier[when]):
                undefined_reads.append((position, operand))
                live |= registers
        live = live & ~line.clobbered | line.written
        flagged, defined = flagged | line.flagged, defined | line.defined
        if not is_continued:
            live &= -1 if live_ins is None else ~flagged | defined
            earlier, flagged, defined = {}, 0, 0
        written |= line.written
        allocated |= line.allocated
    return _PhysicalSummary(undefined_reads, entering, live, written, allocated)


@lru_cache(maxsize=1 << 16)
def _register_effects(instruction: Instruction, target: Target) -> _RegisterEffects:
    accessed, operands = accesses_in_function(instruction, target), instruction.operands
    if "$" not in instruction.text and all(write.place != UNITS for write in accessed.writes):
        return _NO_EFFECTS
    reads, made = [], []
    flagged = clobbered = defined = written = allocated = 0
    for read in () if instruction.opcode == "BUNDLE" else accessed.reads:
        if read.operand is not None and (registers := _register_mask(read.name, target)):
            reads.append((read.operand, registers))
            flagged |= registers * ("killed" in operands[read.operand].flags)
    for write in accessed.writes:
        if write.place != UNITS or write.operand is None:
            continue
        operand = operands[write.operand]
        if not write.name:
            clobbered |= ~_mask_of_names(mask.preserved, target) if (mask := target.mask(operand.name)) else 0
        elif registers := _register_mask(write.name, target):
            made.append(registers)
            written |= registers
            flagged |= registers * ("dead" in operand.flags)
            defined |= registers * ("dead" not in operand.flags)
    for operand in () if instruction.is_debug else operands:
        allocated |= _register_mask(operand.name, target) if "renamable" in operand.flags else 0
    wholes = [_register_mask(use.name, target) for use in instruction.uses if "implicit" in use.flags]
    # Where an implicit operand names the whole register, that one answers for its parts.
    # On an outlined call a def does too, since the outliner lists a read of what its own code has just written.
    distinct = {*wholes, *made} if "@OUTLINED_FUNCTION" in instruction.text else set(wholes)
    own = tuple(read for read in reads if not any(whole != read[1] == whole & read[1] for whole in distinct))
    return _RegisterEffects(own, flagged, clobbered, defined, written, allocated)


@cache
def _numbers(target: Target) -> dict[str, int]:
    return {name: number for number, name in enumerate(target.registers)}


@cache
def _register_mask(register: str, target: Target) -> int:
    """Return the bits of a register and its parts. An artificial part, such as $hsi, holds no value and has none."""
    numbers = _numbers(target)
    if register in numbers and target.registers[register].artificial:
        return 0
    return sum(1 << numbers[name] for name in {register, *target.subregisters(register)} if name in numbers)


@lru_cache(maxsize=64)
def _mask_of_names(names: frozenset[str], target: Target) -> int:
    return sum(1 << number for name, number in _numbers(target).items() if name in names)


@lru_cache(maxsize=64)
def _reserved_mask(names: frozenset[str], target: Target) -> int:
    """Return the bits of reserved registers. One member is enough to reserve a tuple, so its parts are left out."""
    parts = {part for name in names if not is_tuple(name, target) for part in target.subregisters(name)}
    return _mask_of_names(names | parts, target)


def _nearest_read(function: Function, shape: Flow, start: int, wanted: int) -> tuple[At, int, list[int]] | None:
    """Return the nearest read of what enters a block in some registers, and the path to it."""

    def first_mention(block: Block) -> tuple[At, int | None] | None:
        for position, instruction in enumerate(block.instructions):
            line = _register_effects(instruction, function.target)
            operand = next((index for index, registers in line.reads if registers & wanted), None)
            if operand is not None and not instruction.operands[operand].flags >= {"implicit", "killed"}:
                return At(block.number, position), operand
            if operand is not None and function.target.opcode(instruction.opcode).call:
                return At(block.number, position), operand
            if (line.written | line.clobbered) & wanted:
                return At(block.number, position), None
        return None

    mention = cache(lambda number: first_mention(function.by_number[number]))
    path = shortest_path(
        start,
        lambda number: () if mention(number) else shape.successors[number],
        lambda number: (found := mention(number)) is not None and found[1] is not None,
    )
    found = mention(path[-1]) if path else None
    return (found[0], found[1], path) if found and found[1] is not None else None


def _describe_undefined_read(function: Function, at: At, operand: int, missed: At, path: tuple[int, ...]) -> Problem:
    """Describe a read whose register holds nothing just before `missed`."""
    name, target, block = function[at].operands[operand].name, function.target, function.by_number[missed.block]
    wanted = _register_mask(name, target)
    where = f" on the path {path_text(path)}" if path else ""
    for position in reversed(range(missed.position)):
        line, culprit = _register_effects(block.instructions[position], target), At(block.number, position)
        if line.written & line.flagged & wanted:
            how = f"its def at {culprit} is marked dead"
        elif line.clobbered & wanted == wanted:
            how = f"its value is lost across the call at {culprit}, which does not preserve it"
        elif line.flagged & wanted:
            how = f"it was killed at {culprit} and not written since"
        else:
            continue
        return Problem(f"{name} is read here, but{where} {how}", at, operand, path, culprit)
    message = f"{name} is read here, but{where} it is not a live-in of {block.name}, and nothing there defines it"
    return Problem(message + " first" * (not path), at, operand, path)
