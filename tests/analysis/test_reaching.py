from collections import defaultdict

import pytest
from hypothesis import given, settings

from mirviz.analysis.liveness import liveness
from mirviz.analysis.reached_uses import uses_of
from mirviz.analysis.reaching_defs import reaching
from mirviz.analysis.register_queries import uniqueness
from mirviz.mir import At
from mirviz.mir.reader import Module
from tests.analysis.programs import CELLS, cells, programs
from tests.support.reading import read_function


def reach(text, target, at, register, operand=None):
    function = read_function(text, target)
    found = reaching(function).defs(At.parse(at), register, operand)
    return [str(at) for at in found.defs] + ["entry"] * found.from_entry, uniqueness(function, found).reason


@given(programs())
@settings(max_examples=300)
def test_equal_to_a_search_of_all_paths(program):
    lines, expected = program.lines(), defaultdict(set)
    starts = [(None, At(0, 0), cells(CELLS))]
    starts += [(at, At(at.block, at.position + 1), cells(line.writes)) for at, line in lines.items()]
    for source, start, written in starts:
        for cell in written:
            for at in program.paths_from(start, cell):
                for name in lines[at].reads:
                    if cell in CELLS[name]:
                        expected[at, name].add(source)

    function = program.function()
    uses = list(reaching(function).every_use())
    assert [(use.at, use.register) for use in uses] == [(at, name) for at in lines for name in lines[at].reads]
    for use in uses:
        sources = expected[use.at, use.register]
        assert {*use.defs, *[None] * use.from_entry} == sources
        assert use.unique == (len(sources) == 1 and None not in sources) == uniqueness(function, use).yes
    for at in lines:
        assert uses_of(function, at).places == sorted({use for (use, _), found in expected.items() if at in found})


def test_a_byte_write_leaves_the_rest_to_earlier_defs():
    text = """
    bb.0:
      $eax = MOV32ri 1
      $al = MOV8ri 2
      RET 0, implicit $rax, implicit $al
    """
    defs, reason = reach(text, "x86-64", "bb.0:2", "$rax")
    assert defs == ["bb.0:0", "bb.0:1"]
    assert reason == "not unique: 2 defs reach it (bb.0:0 and bb.0:1); bb.0:1 writes only $al"
    assert reach(text, "x86-64", "bb.0:2", "$al") == (["bb.0:1"], "unique: defined at bb.0:1")


def test_a_word_write_defines_the_whole_register_and_a_call_what_it_overwrites():
    text = """
    bb.0:
      $w19 = MOVi32imm 1
      $w9 = MOVi32imm 2
      $q8 = MOVIv2d_ns 0
      BL &f, csr_aarch64_aapcs, implicit-def $lr
      RET_ReallyLR implicit $x19, implicit $x9, implicit $d8, implicit $q8
    """
    found = {name: reach(text, "aarch64", "bb.0:4", name)[0] for name in ("$x19", "$x9", "$d8", "$q8")}
    assert found == {"$x19": ["bb.0:0"], "$x9": ["bb.0:3"], "$d8": ["bb.0:2"], "$q8": ["bb.0:2", "bb.0:3"]}
    assert reach(text, "aarch64", "bb.0:4", "$x9")[1] == "unique: the call at bb.0:3 overwrites it"


def test_a_predicated_write_kills_nothing_even_in_a_bundle():
    text = """
    bb.0:
      $r0 = t2MOVi 0, 14, $noreg, $noreg
      BUNDLE implicit-def $r0, implicit-def $itstate, implicit $cpsr {
        t2IT 0, 8, implicit-def $itstate
        $r0 = t2MOVi 1, 0, $cpsr, $noreg, implicit internal $itstate
      }
      tBX_RET 14, $noreg, implicit $r0
    """
    defs, reason = reach(text, "thumbv7m", "bb.0:4", "$r0")
    assert defs == ["bb.0:0", "bb.0:3"]
    assert reason.endswith("bb.0:3 is predicated")


def test_a_packet_of_an_unknown_target_reads_before_it_writes():
    text = """
    bb.0:
      $r0 = SET 1
      BUNDLE implicit-def $r0 {
        $r0 = SET 2
        $r1 = MOVE $r0
        $r2 = MOVE internal $r0
      }
    """
    assert reach(text, "hexagon", "bb.0:3", "$r0")[0] == ["bb.0:0"]
    assert reach(text, "hexagon", "bb.0:4", "$r0")[0] == ["bb.0:2"]


def test_an_unknown_mask_may_or_may_not_overwrite():
    defs, reason = reach("bb.0:\n $r0 = SET 1\n CALL &f, csr_mine\n USE $r0", "mine", "bb.0:2", "$r0")
    assert defs == ["bb.0:0", "bb.0:1"]
    assert "the mask at bb.0:1 is not known" in reason


def test_lanes_of_a_virtual_register():
    text = """
    bb.0:
      undef %0.dsub0:dd = MOVID 0
      %0.dsub1:dd = MOVID 1
      %0.dsub0:dd = MOVID 2
      $d0 = FADDDrr %0.dsub0, %0.dsub1
      $d0_d1 = COPY %0
    """
    assert reach(text, "aarch64", "bb.0:3", "%0", operand=1)[0] == ["bb.0:2"]
    assert reach(text, "aarch64", "bb.0:3", "%0", operand=2)[0] == ["bb.0:1"]
    assert reach(text, "aarch64", "bb.0:4", "%0")[0] == ["bb.0:1", "bb.0:2"]


DIAMOND = """
bb.0:
  successors: %bb.1, %bb.2, %bb.4
  %0 = SET 0
bb.1:
  successors: %bb.3
  %1 = SET 1
bb.2:
  successors: %bb.3
bb.3:
  successors:
  %2 = PHI %1, %bb.1, %0, %bb.2
  USE %1
bb.4:
  successors:
"""


def test_a_phi_reads_on_the_edge():
    assert reach(DIAMOND, "mine", "bb.3:0", "%1")[0] == ["bb.1:0"]
    defs, reason = reach(DIAMOND, "mine", "bb.3:1", "%1")
    assert defs == ["bb.1:0", "entry"]
    assert reason == "not unique: defined at bb.1:0; the value from the function's entry reaches it too"


def test_the_paths_that_a_value_takes():
    function = read_function(DIAMOND, "mine")
    assert reaching(function).paths_to(At(3, 0), "%0").edges == {(0, 2), (2, 3)}
    assert reaching(function).paths_to(At(3, 1), "%1").edges == {(1, 3), (0, 2), (2, 3)}
    paths = uses_of(function, At(1, 0), "%1").paths
    assert (paths.blocks, paths.edges) == ({1, 3}, {(1, 3)})


@pytest.mark.parametrize("slot", ["%stack.0", "$sp"], ids=["before the prologue", "after it"])
def test_a_reload_leads_to_its_spills(slot):
    text = f"""
    bb.0:
      successors: %bb.1, %bb.2
      STRXui $x0, {slot}, 0 :: (store (s64) into %stack.0)
    bb.1:
      STRXui $x1, {slot}, 0 :: (store (s64) into %stack.0)
    bb.2:
      $x2 = LDRXui {slot}, 0 :: (load (s64) from %stack.0)
    """
    assert reach(text, "aarch64", "bb.2:0", "%stack.0")[0] == ["bb.0:0", "bb.1:0"]


def test_calls_and_stores_may_write_a_slot_once_its_address_is_taken():
    text = """name: f\nstack:\n  - { id: 0, size: 8 }\n  - { id: 1, size: 8 }\nbody: |
    bb.0:
      STRXui $x1, %stack.0, 0 :: (store (s64) into %ir.x)
      STRXui $x1, $x3, 0 :: (store (s64) into %ir.p)
      $x0 = ADDXri %stack.0, 0, 0
      $x2 = LDRXui %stack.0, 0 :: (load (s64) from %ir.x)
      STRXui $x1, $x0, 0 :: (store (s64) into %ir.p)
      STRXui $x1, $x4, 0 :: (store (s64) into @global)
      STRXui $x1, %stack.1, 0 :: (store (s64) into %stack.1)
      BL &f, csr_aarch64_aapcs, implicit $x0
      $x2 = LDRXui %stack.0, 0 :: (load (s64) from %ir.x)
      STRXui $x1, %stack.0, 0 :: (store (s64) into %ir.x)
      $x2 = LDRXui %stack.0, 0 :: (load (s64) from %ir.x)
      BL &f, csr_aarch64_aapcs
    """
    assert reach(text, "aarch64", "bb.0:3", "%stack.0") == (["bb.0:0"], "unique: defined at bb.0:0")
    defs, reason = reach(text, "aarch64", "bb.0:8", "%stack.0")
    assert defs == ["bb.0:0", "bb.0:4", "bb.0:7"]
    assert "its address is taken, so bb.0:4 may write it through a pointer" in reason
    assert reach(text, "aarch64", "bb.0:10", "%stack.0")[0] == ["bb.0:9"]

    function = read_function(text, "aarch64")
    assert uses_of(function, At(0, 9)).places == [At(0, 10), At(0, 11)]
    assert uses_of(function, At(0, 4)).places == [At(0, 7), At(0, 8)]
    assert [position for position in range(12) if "%stack.0" not in liveness(function).after(At(0, position))] == [
        8,
        11,
    ]


def test_a_long_chain_of_blocks():
    text = "bb.0:\n $r0 = SET 1\n" + "".join(f"bb.{n}:\n USE $r0\n $r1 = SET 2\n" for n in range(1, 5000))
    assert {use.defs for use in reaching(read_function(text, "mine")).every_use()} == {(At(0, 0),)}


def test_low_overhead_loops_get_from_entry_only_what_they_declare(corpus):
    checked = 0
    for path in sorted(corpus.glob("llvm-21*/CodeGen/Thumb2/LowOverheadLoops/*.mir")):
        for function in Module(path.read_text()).functions():
            target = function.target
            given_ = target.units_of(
                [*function.blocks[0].live_in_registers, *target.callee_saved(), *target.reserved()]
            )
            for use in reaching(function).every_use():
                assert use.defs or use.from_entry or use.at.block not in reaching(function).flow.reachable
                if not use.defs and use.from_entry and use.register[0] == "$" and function.blocks[0].live_ins:
                    assert target.units(use.register) & given_, (path.name, use)
                checked += 1
    assert checked > 3000
