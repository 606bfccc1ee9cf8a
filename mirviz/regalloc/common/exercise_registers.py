"""Choose the K registers of an exercise. Those that it names count among them."""

import re
from itertools import count, islice

from mirviz.mir import Function
from mirviz.mir.given_graph import given_graph
from mirviz.passes.lowering.interference import virtual_operands
from mirviz.wording import name_order

#: Unless an exercise names more, or one of its instructions needs more.
DEFAULT_REGISTERS = 4
_MOST_REGISTERS = 1024
#: These hold no values, so they are not among the K.
_SPECIAL = re.compile(r"\$(?:sp|fp|pc|zero|cc|\w*flags)", re.IGNORECASE)


def named_registers(function: Function) -> list[str]:
    if graph := given_graph(function):
        return sorted(graph.precoloured, key=name_order)
    names = function.physical_registers
    names.update(name for block in function.blocks for name in block.live_in_registers)
    return sorted((name for name in names if not _SPECIAL.fullmatch(name)), key=name_order)


def exercise_registers(function: Function, limit: int | None) -> list[str]:
    """Return the named registers and then numbered ones, K in all. MIR numbers them from 0, and books from 1."""
    named, graph = named_registers(function), given_graph(function)
    lines = (virtual_operands(line, function.target) for line in function.instructions() if not line.is_phi)
    widest = max((max(len(line.reads) + len(line.early), len(line.writes)) for line in lines), default=0)
    limit = min(limit or (graph and graph.registers) or max(DEFAULT_REGISTERS, widest, len(named)), _MOST_REGISTERS)
    taken = {*named, *(f"${name[1:]}" for name, _ in (graph.nodes if graph else ()))}
    numbered = (name for number in count(int(function.has_bare_names)) if (name := f"$r{number}") not in taken)
    return sorted((*named[:limit], *islice(numbered, max(limit - len(named), 0))), key=name_order)
