from mirviz.analysis import register_queries
from mirviz.mir import At
from tests.support.reading import read_function

LOOP = read_function(
    """
    bb.0:
      $w8 = MOVi32imm 0
      $w9 = MOVi32imm 7
      DBG_VALUE $w9, $noreg
      $w10 = MOVi32imm 1
    bb.1:
      $w11 = ADDWrr $w8, $w9
      $w8 = ADDWrr $w11, $w9
      CBNZW $w8, %bb.1
    bb.2:
      $w0 = COPY $w8
      RET_ReallyLR implicit $w0
    """,
    "aarch64",
)


def test_the_same_def_at_two_places():
    assert register_queries.same_def(LOOP, At(1, 0), At(2, 0), "$w9").places == (At(0, 1),)
    assert register_queries.same_def(LOOP, At(1, 0), At(1, 1), "$w8").yes
    answer = register_queries.same_def(LOOP, At(1, 0), At(2, 0), "$w8")
    assert (answer.yes, answer.reason) == (False, "the def at bb.0:0 reaches bb.1:0 but not bb.2:0")


def test_the_live_out_def():
    assert register_queries.live_out_def(LOOP, 1, "$x8").places == (At(1, 1),)
    assert register_queries.live_out_def(LOOP, 1, "$w9").reason == "$w9 is live through bb.1, which does not define it"
    assert register_queries.live_out_def(LOOP, 1, "$w11").reason == "$w11 is not live out of bb.1"
    assert [register_queries.is_live_out(LOOP, At(1, position), "$w8").yes for position in (0, 1)] == [False, True]
    assert not register_queries.is_live_out(LOOP, At(0, 3), "$w10").yes


def test_clearance_takes_the_shortest_path_and_skips_debug_lines():
    found = {
        name: register_queries.clearance(LOOP, At(1, 0), name).instructions for name in ("$w8", "$w9", "$w10", "$w1")
    }
    assert found == {"$w8": 2, "$w9": 2, "$w10": 1, "$w1": None}


def test_used_or_defined_later():
    assert register_queries.used_later(LOOP, At(1, 1), "$w9").places == (At(1, 0),)
    assert not register_queries.used_later(LOOP, At(1, 1), "$w11").yes
    assert "the caller expects" in register_queries.used_later(LOOP, At(1, 1), "$x19").reason
    assert register_queries.defined_later(LOOP, At(1, 0), "$x8").places == (At(1, 1),)
    assert not register_queries.defined_later(LOOP, At(1, 1), "$x8").yes


def test_free_registers_leave_out_live_reserved_and_callee_saved_ones():
    free = set(register_queries.free_registers(LOOP, At(1, 1)))
    assert {"$x0", "$x8", "$x10", "$nzcv", "$q0"} <= free
    assert not {"$x9", "$x11", "$x19", "$lr", "$sp", "$xzr", "$q8"} & free


def test_a_saved_register_is_free_until_it_is_restored():
    function = read_function(
        """
        bb.0:
          frame-setup PUSH64r $rbx, implicit-def $rsp, implicit $rsp
          NOOP
          $rbx = frame-destroy POP64r implicit-def $rsp, implicit $rsp
          RET64
        """,
        "x86-64",
    )
    assert ["$rbx" in register_queries.free_registers(function, At(0, p)) for p in range(4)] == [
        False,
        True,
        True,
        False,
    ]
