import pytest

from tests.passes.phi_graphs import phi_graph
from tests.passes.ssa import bodies, last_step, lines, reasons, step, transform
from tests.support import tools
from tests.support.reading import read_function


def test_equals_llc_on_generated_graphs():
    mir = "".join(phi_graph(seed) for seed in range(400))
    theirs = bodies(tools.llc(mir, "x86-64", "-run-pass=opt-phis", "-verify-machineinstrs").stdout)
    ours = bodies(tools.llc(transform(mir, "x86-64", ["opt-phis"]), "x86-64", "-run-pass=none").stdout)
    assert len(theirs) == 400
    assert 0.2 < "".join(theirs).count("PHI") / mir.count("PHI") < 0.8
    assert ours == theirs


def test_the_reviews_three_phis_become_one_register(reviews):
    result = last_step(read_function((reviews / "opt_phis2.mir").read_text()), ["opt-phis"])
    assert not result.function.has_phis
    assert result.lineage == {"%4": ("%8",), "%5": ("%8",), "%6": ("%8",)}


def loop(arm, between=""):
    return f"""
    bb.0:
      %0:gpr32 = MOVi32imm 1
      {between}
    bb.1:
      %3:gpr32common = PHI %0, %bb.0, {arm}, %bb.1
      CBZW killed %3, %bb.1
    """


def test_narrows_the_class_and_clears_kills():
    result = step(loop("%3"), "opt-phis")
    assert lines(result) == ["%0:gpr32common = MOVi32imm 1", "CBZW %0, %bb.1"]
    assert reasons(result, "phi-removed") == ["every arm holds %0, so %3 is %0, whose class narrows to gpr32common"]


def test_says_that_two_copies_are_one_too_many():
    result = step(loop("%2", "%1:gpr32 = COPY %0\n      %2:gpr32 = COPY %1"), "opt-phis")
    assert reasons(result, "left-alone") == ["%0 and %1 both hold %0, but LLVM looks through only one COPY"]


@pytest.mark.parametrize(("size", "removed"), [(15, 15), (16, 0)])
def test_gives_up_at_the_sixteenth_phi(size, removed):
    ring = "\n".join(f"%{n}:gpr32 = PHI %0, %bb.0, %{n % size + 1}, %bb.1" for n in range(1, size + 1))
    result = step(f"bb.0:\n%0:gpr32 = MOVi32imm 1\nbb.1:\n{ring}\nCBZW %1, %bb.1", "opt-phis")
    assert len(reasons(result, "phi-removed")) == removed


def test_a_debug_use_keeps_no_phi_alive_but_keeps_its_class():
    result = step(
        """
        bb.0:
          %0:gpr32 = MOVi32imm 1
        bb.1:
          %1:gpr32 = PHI %0, %bb.0, %2, %bb.1
          DBG_VALUE %1, $noreg
          %2:gpr32 = MOVi32imm 2
          B %bb.1
        """,
        "opt-phis",
    )
    assert lines(result)[1] == "DBG_VALUE %1:gpr32, $noreg"


def test_refuses_a_second_def():
    assert "%0 is defined again here" in step(loop("%3", "%0:gpr32 = MOVi32imm 2"), "opt-phis").stopped
