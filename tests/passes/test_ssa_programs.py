"""Programs print the same after the SSA passes as before."""

from collections import Counter

import pytest

from mirviz.mir.reader import Module
from mirviz.passes import Settings, run_pass
from tests.passes import redundant_programs
from tests.passes.ssa import FOUR, output, transform
from tests.support import tools

RICH = Settings(register_rich=True)


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_programs_full_of_repeats_compute_the_same(target, tmp_path):
    seeds = range(30)
    mir = "".join(redundant_programs.function(seed, target) for seed in seeds)
    wanted = redundant_programs.results(mir, seeds, target, tmp_path)
    assert len(set(wanted)) == len(seeds)
    for passes in (FOUR, ("hoist", "csel-fold", "hoist", "dce")):
        assert redundant_programs.results(transform(mir, target, passes, RICH), seeds, target, tmp_path) == wanted


@pytest.mark.parametrize("name", [*FOUR, "hoist"])
def test_those_programs_give_each_pass_work_and_near_misses(name):
    module = Module("".join(redundant_programs.function(seed, "x86-64") for seed in range(10)), target="x86-64")
    kinds = Counter(event.kind for function in module.functions() for event in run_pass(name, function, RICH).events)
    near_misses = kinds.pop("left-alone", 0)
    assert kinds.total() > 10
    assert near_misses > 3 or name == "dce"


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_csmith_program_prints_the_same_checksum(target, tmp_path):
    mir = tools.ir_to_mir(tools.c_to_ir(tools.csmith(3), target), "-stop-after=finalize-isel")
    wanted = output(mir, target, tmp_path)
    assert wanted.startswith("checksum = ")
    assert output(transform(mir, target, (*FOUR, "hoist"), RICH), target, tmp_path) == wanted
