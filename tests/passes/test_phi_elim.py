from mirviz.mir.printer import print_function
from tests.regalloc.programs import lines, said, step_after
from tests.support import tools


def test_phis_that_swap_read_before_they_write():
    step = step_after(
        """
        bb.0:
          %a = INPUT
          %b = INPUT
        bb.1:
          %x = PHI %a, %bb.0, %y, %bb.1
          %y = PHI %b, %bb.0, %x, %bb.1
          BLT %x, %y, %bb.1
        bb.2:
          RET
        """,
        "phi-elim",
    )
    assert lines(step)[4:9] == [
        *("%x = COPY %x_1", "%y = COPY %y_1", "%x_1 = COPY %y", "%y_1 = COPY %x", "BLT %x, %y, %bb.1")
    ]
    assert "the swap problem" in said(step)


def test_a_result_that_outlives_the_loop_is_not_overwritten():
    step = step_after(
        """
        bb.0:
          %a = INPUT
        bb.1:
          %i = PHI %a, %bb.0, %j, %bb.1
          %j = ADD %i, 1
          BNZ %j, %bb.1
        bb.2:
          RET %i
        """,
        "phi-elim",
    )
    assert lines(step)[2:5] == ["%i = COPY %i_1", "%j = ADD %i, 1", "%i_1 = COPY %j"]
    assert "the lost-copy problem" in said(step)


def test_a_critical_edge_is_split_when_its_copy_would_stay():
    step = step_after(
        """
        name: f
        tracksRegLiveness: true
        body: |
          bb.0:
            liveins: $w0
            %0:gpr32 = COPY $w0
            CBZW %0, %bb.2
          bb.1:
            %1:gpr32 = ADDWrr %0, %0
          bb.2:
            %2:gpr32 = PHI %0, %bb.0, %1, %bb.1
            $w0 = COPY %2
            RET_ReallyLR implicit $w0
        """,
        "phi-elim",
        "aarch64",
    )
    assert [line.text for line in step.function.by_number[3].instructions] == ["%3:gpr32 = COPY %0", "B %bb.2"]
    assert "CBZW %0, %bb.3" in lines(step)
    assert "critical edge" in said(step)
    tools.llc(print_function(step.function), "aarch64", "-run-pass=none", "-verify-machineinstrs")


def test_a_missing_arm_is_refused():
    step = step_after("bb.0:\n  BZ %a, %bb.2\nbb.1:\n  NOP\nbb.2:\n  %x = PHI %a, %bb.0\n  RET %x", "phi-elim")
    assert step.stopped == "bb.2:0 `%x = PHI %a, %bb.0`: it has no value for the predecessor bb.1"


def test_a_copy_for_a_landing_pad_comes_before_the_call():
    step = step_after(
        """
        bb.0:
          successors: %bb.1, %bb.2
          %0:gpr64 = COPY $x0
          BL @f, csr_aarch64_aapcs
          B %bb.1
        bb.1:
          RET_ReallyLR
        bb.2 (landing-pad):
          %1:gpr64 = PHI %0, %bb.0
          EH_LABEL <mcsymbol pad>
        """,
        "phi-elim",
        "aarch64",
    )
    assert lines(step)[1:3] == ["%2:gpr64 = COPY %0", "BL @f, csr_aarch64_aapcs"]
    assert lines(step)[-2:] == ["EH_LABEL <mcsymbol pad>", "%1:gpr64 = COPY %2"]
