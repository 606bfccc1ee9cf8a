"""Give an event to an LLVM allocator that assigned registers without changing the code.

The allocator only records its choices, and the rewriter puts them into the code some passes later. A pipeline may run
the allocator once for each kind of register, so only the rewriter's step shows whether a run had anything to assign.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mirviz.mir import At, Function
from mirviz.timeline.allocators import FAST_ALLOCATOR, LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.step import Event, EventKind, Step
from mirviz.timeline.step_names import current_name
from mirviz.wording import counted, name_order

_LISTED = 6
# The class that has an allocator run of its own, but no rewriter of its own.
_ALLOCATED_EARLY = "tile"


def with_allocator_events(steps: Iterable[Step]) -> Iterator[Step]:
    """Yield the steps, holding back those from an allocator to its rewriter."""
    held: list[Step] = []
    for step in steps:
        if held and current_name(step.name) == REWRITER and not step.stopped:
            yield from _add_events(held, step)
            yield step
            held = []
        elif held or _is_allocator(step):
            held.append(step)
        else:
            yield step
    yield from _add_events(held, None) if held else ()


def _is_allocator(step: Step) -> bool:
    return bool(step.origin) and current_name(step.name) in LLVM_ALLOCATORS - {FAST_ALLOCATOR}


def _add_events(held: Sequence[Step], rewriter: Step | None) -> Iterator[Step]:
    runs = [step for step in held if _is_allocator(step)]
    if all(step.events for step in runs):
        yield from held
        return
    values = _virtual_registers(held[-1].function)
    if rewriter:
        values -= _virtual_registers(rewriter.function)
    elif not (runs[-1].changed or (runs[-1].origin and runs[-1].origin.replay)):
        values = set()  # it may be a run for a kind of register that this function does not use
    classes = held[-1].function.classes if len(runs) > 1 else {}
    early = {name for name in values if classes.get(name) == _ALLOCATED_EARLY}
    shares = {runs[0]: early, runs[-1]: values - early}
    for step in held:
        if shares.get(step) and not (step.events or step.stopped) and step.function.blocks:
            entry, text = step.function.blocks[0], _sentence(shares[step], rewriter)
            step = replace(
                step, changed=True, events=(Event(EventKind.ALLOCATED, At(entry.number, 0), text, entry.id, (), True),)
            )
        yield step


def _virtual_registers(function: Function) -> set[str]:
    lines = (line for line in set(function.instructions()) if not line.is_debug)
    return {operand.name for line in lines for operand in line.operands if operand.is_virtual}


def _sentence(values: set[str], rewriter: Step | None) -> str:
    text = f"assigned registers to {counted(len(values), 'value')} without changing the code"
    registers = rewriter.allocation.registers if rewriter and rewriter.allocation else {}
    known = [f"{name} gets {registers[name]}" for name in sorted(values, key=name_order) if name in registers]
    listed = f": {', '.join(known[:_LISTED])}{', …' * (len(known) > _LISTED)}" if known else ""
    return f"{text}{listed}; {REWRITER} writes them in"
