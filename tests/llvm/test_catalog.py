from itertools import groupby

import pytest

from mirviz.llvm import catalog
from mirviz.timeline.step import PassOrigin, Step
from tests.support.pipelines import log_of, timeline
from tests.support.reading import read_function

PHASES = [
    "Instruction selection",
    "SSA optimization",
    "Leaving SSA",
    "Register allocation",
    "After allocation",
    "Layout and emission",
]


@pytest.mark.parametrize("triple", ["x86_64", "aarch64", "armv7", "riscv64"])
def test_every_pass_of_llc_has_a_purpose_and_the_phases_come_in_order(triple):
    steps = timeline(log_of("-print-changed", f"-mtriple={triple}", "-O3"))
    described = catalog.describe(steps)
    assert [step.name for step, row in zip(steps, described, strict=True) if row.purpose == step.origin.title] == []
    assert [phase for phase, _ in groupby(row.phase for row in described)] == PHASES
    phases = {step.name: row.phase for step, row in zip(steps, described, strict=True)}
    assert (phases["machine-cse"], phases["virtregrewriter"]) == ("SSA optimization", "Register allocation")


def test_an_unknown_pass_gets_its_neighbour_s_phase_and_its_long_name():
    function = read_function("bb.0:\n")
    steps = [Step("greedy", function), Step("mine", function, origin=PassOrigin(title="My Own Pass"))]
    assert catalog.describe(steps)[1] == catalog.Description("Register allocation", "My Own Pass")
