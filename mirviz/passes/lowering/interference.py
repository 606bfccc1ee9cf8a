"""Build the interference graph. Two values interfere when one is written while the other is live.

A copy is the exception: it gives its result what the source holds, and if they share a register it does nothing.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from mirviz.analysis.liveness import liveness
from mirviz.mir import Function, Instruction
from mirviz.passes.edit import Refusal
from mirviz.semantics.accesses import virtual_accesses
from mirviz.semantics.copies import is_plain_copy
from mirviz.semantics.operands import is_early_clobber, is_mask
from mirviz.targets import Target

#: A graph of this many edges takes some hundreds of megabytes.
MOST_EDGES = 2_000_000


class VirtualOperands(NamedTuple):
    """The virtual registers that an instruction names, each listed once."""

    named: tuple[str, ...]
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    #: Written before the inputs are read.
    early: tuple[str, ...]
    masks: tuple[str, ...]


@lru_cache(maxsize=1 << 16)
def virtual_operands(instruction: Instruction, target: Target) -> VirtualOperands:
    if instruction.is_debug:
        return VirtualOperands((), (), (), (), ())
    reads, writes, _ = virtual_accesses(instruction, target)
    masks = tuple(
        operand.name for operand in instruction.operands if not operand.is_register and is_mask(operand, target)
    )
    return VirtualOperands(
        tuple({operand.name: 0 for operand in instruction.operands if operand.is_virtual}),
        tuple({read.name: 0 for read in reads}),
        tuple({write.name: 0 for write in writes}),
        tuple({write.name: 0 for write in writes if is_early_clobber(instruction, write.operand or 0, target)}),
        # An exercise has no masks, but its calls are meant to be calls.
        masks or ("CALL",) * (not target.known and instruction.opcode.upper().startswith("CALL")),
    )


def is_call(instruction: Instruction, target: Target) -> bool:
    return target.opcode(instruction.opcode).call or bool(virtual_operands(instruction, target).masks)


def build_interference_graph(function: Function, is_coalescable: Callable[[Instruction], bool]) -> dict[str, set[str]]:
    """Return each value's neighbours. `is_coalescable` tells whether a copy does nothing once its sides overlap."""
    target, live_sets = function.target, liveness(function)
    graph: dict[str, set[str]] = {
        name: set() for instruction in function.instructions() for name in virtual_operands(instruction, target).named
    }
    edges = 0
    for block in function.blocks:
        for site, live in live_sets.backwards(block.number):
            named, _, writes, early, _ = virtual_operands(site.instruction, target)
            for value in writes:
                neighbours = graph[value]
                edges -= len(neighbours)
                source = site.instruction.operands[1].name if is_plain_copy(site.instruction) else None
                is_exempt = source not in neighbours and source in live.parts and is_coalescable(site.instruction)
                neighbours.update(live.parts, named if value in early else writes)
                if is_exempt:
                    neighbours.discard(source)
                edges += len(neighbours)
            if edges > MOST_EDGES:
                raise Refusal(f"the interference graph has over {MOST_EDGES:,} edges; linear-scan needs none", site)
    on_entry = live_sets.live_in(function.blocks[0].number).values
    for value in on_entry:
        graph[value].update(on_entry)
    for value, neighbours in graph.items():
        neighbours.discard(value)
        neighbours -= neighbours.difference(graph)  # liveness also tells of stack slots and physical registers
    for value, neighbours in graph.items():
        for neighbour in neighbours:
            graph[neighbour].add(value)
    return graph
