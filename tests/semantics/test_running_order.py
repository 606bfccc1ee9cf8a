"""Reads and writes inside VLIW packets and delay slots."""

import pytest

from mirviz.analysis.liveness import liveness
from mirviz.analysis.reached_uses import uses_of
from mirviz.analysis.reaching_defs import reaching
from mirviz.checks import problems_in
from mirviz.mir import At
from tests.support.reading import read_function

PACKET = """
    liveins: $r0, $r1
    BUNDLE {
      $r0 = A2_tfr $r1
      $r1 = A2_tfr $r0
      S2_storerinew_io $r29, 0, internal $r0
      J2_call &f, hexagoncsr, implicit $d0, implicit-def $r0
    }
"""
SLOT = """
    $a0 = ADDiu $zero, 1
    $t0 = ADDiu $zero, 2
    JAL &f, csr_o32, implicit $a0, implicit-def $v0 {
      $a0 = ADDiu $t0, 3
    }
    $s0 = ADDu $v0, $zero
"""


def function_of(body, target):
    return read_function(f"name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:{body}", target)


def defs(function, position, register):
    found = reaching(function).defs(At(0, position), register)
    return [at.position for at in found.defs] + ["entry"] * found.from_entry


def test_only_an_internal_operand_and_a_callee_see_what_a_packet_writes():
    function = function_of(PACKET, "hexagon")
    assert [defs(function, *read) for read in ((2, "$r0"), (3, "$r0"), (4, "$d0"))] == [["entry"], [1], [1, 2]]
    assert not ~liveness(function).live_in(0).units & function.target.units("$d0")
    assert problems_in(function) == []


def test_a_packets_read_of_a_register_that_only_the_packet_writes_is_a_problem():
    function = function_of(PACKET.replace("liveins: $r0, $r1", "liveins: $r1"), "hexagon")
    assert [str(problem.at) for problem in problems_in(function)] == ["bb.0:2"]


@pytest.mark.parametrize(
    ("target", "move"), [("amdgcn", "$vgpr{} = V_MOV_B32_e32 $vgpr{}"), ("arm", "$r{} = COPY $r{}")]
)
def test_other_bundles_run_in_order(target, move):
    function = function_of(f"\n    BUNDLE {{\n      {move.format(0, 1)}\n      {move.format(1, 0)}\n    }}", target)
    assert defs(function, 2, function[At(0, 2)].operands[1].name) == [1]


def test_a_kill_in_a_bundle_holds_after_it():
    body = """
    liveins: $r1
    BUNDLE {
      $r0 = A2_tfr killed $r1
      $r2 = A2_tfr $r1
    }
    $r3 = A2_tfr $r1
    """
    assert [str(problem.at) for problem in problems_in(function_of(body, "hexagon"))] == ["bb.0:3"]


def test_a_call_takes_effect_after_its_delay_slot():
    function = function_of(SLOT, "mips")
    assert [defs(function, *read) for read in ((2, "$a0"), (3, "$t0"), (4, "$v0"))] == [[3], [1], [2]]
    assert [uses_of(function, At(0, position)).places for position in (0, 2, 3)] == [[], [At(0, 4)], [At(0, 2)]]
    assert not liveness(function).after(At(0, 0)).units & function.target.units("$a0")
    assert problems_in(function) == []


def test_a_call_overwrites_what_its_delay_slot_wrote():
    function = function_of(SLOT.replace("ADDu $v0", "ADDu $a0"), "mips")
    assert defs(function, 4, "$a0") == [2]
    assert [str(problem.at) for problem in problems_in(function)] == ["bb.0:4"]


def test_a_branch_tests_its_register_before_the_delay_slot():
    body = """
    $v0 = ADDiu $zero, 1
    BEQ $v0, $zero, %bb.0 {
      $v0 = ADDiu $zero, 2
    }
    """
    assert defs(function_of(body, "mips"), 1, "$v0") == [0]
