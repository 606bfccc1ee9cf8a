"""The register file and the live ranges on a target that allocates its vector registers first, and then the rest."""

import re
from dataclasses import replace

import pytest

from mirviz.draw.ranges.step_ranges import ranges_in_view
from mirviz.draw.registers.contents import register_file_contents
from mirviz.sources import Input, Options, open_source
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.support.cases import CASES
from tests.support.tools import tool


@pytest.fixture(scope="module")
def steps():
    tool("clang-22")
    options = Options(target="riscv64-linux-gnu", flags=("-march=rv64gcv", "-ffreestanding"))
    return tuple(open_source(Input(str(CASES / "vector-copy.c")), options).steps("r"))


@pytest.fixture(scope="module")
def load(steps):
    """A vector load's id, with the virtual and the physical register that LLVM's dumps show it writing."""
    first = next(index for index, step in enumerate(steps) if step.name == "virtregrewriter")
    before = next(site for site in steps[first - 1].function.sites() if re.match("PseudoVLE", site.instruction.opcode))
    return before.id, before.instruction.defs[0].name, steps[first].function.find(before.id).instruction.defs[0].name


def values_in(contents):
    held = (value.holding for rows in contents.banks.values() for row in rows for value in row.row_values)
    return {name: holding.place for holding in held for name in holding.values}


def test_a_vector_value_has_its_register_from_the_first_round_on(steps, load):
    id, virtual, physical = load
    start, size = map(int, re.findall(r"\d+", physical))
    group = {f"$v{number}" for number in range(start, start + size)}
    first = next(index for index, step in enumerate(steps) if step.name == "greedy")
    last = max(index for index, step in enumerate(steps) if step.allocation)
    for index in range(first - 1, last + 3):
        site = steps[index].function.find(id)
        block = steps[index].function.by_number[site.at.block]
        contents = register_file_contents(Viewpoint(steps, index, selection=Selection(block.id, id)))
        rows = (row for rows in contents.banks.values() for row in rows)
        holding = {row.name for row in rows if any(virtual in value.holding.values for value in row.row_values)}
        assert holding == (group if index >= first else set()), steps[index].name


def test_the_whole_assignment_has_both_rounds(steps, load):
    _, virtual, physical = load
    rounds = [Viewpoint(steps, index) for index, step in enumerate(steps) if step.allocation]
    first, second = (values_in(register_file_contents(each)) for each in rounds)
    assert first[virtual] == second[virtual] == physical
    assert {place[1] for place in first.values()} == {"v"} and {place[1] for place in second.values()} == {"v", "x"}

    shown = ranges_in_view(rounds[1])
    tick = 2 * shown.ranges.row(shown.function.find(load[0]).at) + 1
    assert shown.value_written(physical, tick) == virtual
    assert ranges_in_view(replace(rounds[0], index=0)).allocation.all_registers[virtual] == physical
