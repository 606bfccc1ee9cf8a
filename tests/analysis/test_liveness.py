from itertools import pairwise

from hypothesis import given, settings

from mirviz.analysis.live_ranges import RangeMark, ranges
from mirviz.analysis.liveness import liveness
from mirviz.analysis.pressure import pressure
from mirviz.mir import At
from tests.analysis.programs import CELLS, cells, programs
from tests.support.reading import read_function


@given(programs())
@settings(max_examples=150)
def test_live_where_some_path_reads_before_writing(program):
    function, lines = program.function(), program.lines()
    for at in lines:
        live, tick = liveness(function).before(at), 2 * ranges(function).row(at)
        for name, parts in CELLS.items():
            expected = any(cell in cells(lines[to].reads) for cell in parts for to in program.paths_from(at, cell))
            assert expected == (bool(live.units & function.target.units(name)) if name[0] == "$" else name in live)
            assert expected == ranges(function)[name].covers(tick)


def test_a_phi_arm_is_live_out_of_its_own_predecessor_only():
    function = read_function(
        """
        bb.0:
          successors: %bb.1, %bb.2
          %0 = SET 0
        bb.1:
          %1 = SET 1
        bb.2:
          %2 = PHI %0, %bb.0, %1, %bb.1
          RET %2
        """
    )
    live = liveness(function)
    assert [live.live_out(block).values for block in range(3)] == [["%0"], ["%1"], []]
    assert [live.live_in(block).values for block in range(3)] == [[], [], []]
    assert [(str(site.at), after.values) for site, after in live.backwards(2)] == [("bb.2:1", []), ("bb.2:0", ["%2"])]


def test_holes_lanes_and_early_clobbers():
    function = read_function(
        """
        bb.0:
          undef %0.dsub0:dd = MOVID 0
          %0.dsub1:dd = MOVID 1
          $d0 = COPY %0.dsub0
          $d1 = COPY %0.dsub1
          NOP
          dead early-clobber %0:dd = IMPLICIT_DEF
        """,
        "aarch64",
    )
    found = ranges(function)["%0"]
    assert found.segments == ((3, 9), (12, 14))
    assert [(one.end, other.start) for one, other in pairwise(found.segments)] == [(9, 12)]
    assert found.lanes == {"dsub0": ((3, 7), (12, 14)), "dsub1": ((5, 9), (12, 14))}


def test_splits_spills_and_reloads_are_marked():
    function = read_function(
        """
name: f
stack:
  - { id: 0, type: spill-slot, size: 8 }
body: |
  bb.0:
    %0:gpr64 = COPY $x0
    %1:gpr64 = COPY %0
    STRXui %1, %stack.0, 0 :: (store (s64) into %stack.0)
    %1:gpr64 = LDRXui %stack.0, 0 :: (load (s64) from %stack.0)
    RET_ReallyLR implicit %1
""",
        "aarch64",
    )
    marks = ranges(function).marks("%1", splits={function.site(At(0, 1)).id})
    assert [mark for _, mark in marks] == [RangeMark.SPLIT, RangeMark.SPILL, RangeMark.RELOAD, RangeMark.USE]
    assert ranges(function).marks("%stack.0") == [(At(0, 2), RangeMark.SPILL), (At(0, 3), RangeMark.RELOAD)]
    assert ranges(function)["%stack.0"].segments == ((7, 9),)


def test_pressure_is_counted_for_each_bank():
    function = read_function(
        """
        bb.0:
          %0:gpr32 = COPY $w0
          %1:gpr64 = MOVi64imm 1
          %2:qq = IMPLICIT_DEF
          %3:gpr64 = ADDXrr %1, $x1
          RET_ReallyLR implicit %0, implicit %2, implicit %3
        """,
        "aarch64",
    )
    general, vector = pressure(function).values()
    assert [general.at(site.at) for site in function.sites()] == [2, 3, 3, 3, 2]
    assert (general.highest, general.peak, general.available) == (3, At(0, 1), 31)
    assert (vector.highest, vector.peak, vector.available) == (2, At(0, 2), 32)
    assert [bank.available for bank in pressure(function, 4).values()] == [4, 4]
    assert pressure(function, frozenset({"$x0", "$w0", "$x1"}))[general.group].available == 2


def test_pressure_on_an_unknown_target_claims_no_number_of_registers():
    (found,) = pressure(read_function("bb.0:\n %a = SET 1\n %b = SET 2\n RET %a, %b")).values()
    assert (found.highest, found.available) == (2, None)


def test_pressure_of_an_allocated_exercise():
    function = read_function("bb.0:\n $r0 = SET 1\n $r1 = SET 2\n RET $r0, $r1")
    (found,) = pressure(function, frozenset({"$r0", "$r1", "$r2"})).values()
    assert (found.highest, found.available) == (2, 3)
    assert ranges(function).marks("$r0", rows=range(2, 4)) == [(At(0, 2), RangeMark.USE)]
