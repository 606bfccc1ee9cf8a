import pytest

from tests.support import tools

SOURCE = """
int f(int *p, int n, int k) { int s = 0; for (int i = 0; i < n; i++) if (p[i] > k) s = s * 12345 + 987654; return s; }
"""
MIR = "bb.0:\n  %0:gpr64 = COPY $x0\n  %1:gpr64 = ADDXrr %0, %0\n  RET_ReallyLR\n"


@pytest.fixture
def ir(tmp_path):
    path = tmp_path / "f.ll"
    path.write_text(tools.c_to_ir(SOURCE, "aarch64"))
    return path


def saved_log(ir, name, *flags):
    path = ir.with_name(name)
    path.write_text(tools.run("llc-22", ir, "-o", "/dev/null", *flags).stderr)
    return path


@pytest.mark.parametrize("printing", ["-print-changed", "-print-changed=quiet"])
def test_logs_printed_in_different_ways_agree(mirviz, ir, printing):
    result = mirviz("compare", saved_log(ir, "a.log", "-print-after-all"), saved_log(ir, "b.log", printing), "--json")
    assert (result.exit_code, [record["first_difference"] for record in result.records]) == (0, [None])


def test_two_logs_part_at_the_pass_that_was_turned_off(mirviz, ir):
    a, b = saved_log(ir, "a.log", "-print-changed"), saved_log(ir, "b.log", "-print-after-all", "-join-liveintervals=0")
    result = mirviz("compare", a, b, "--json")
    (record,) = result.records
    assert (result.exit_code, record["function"], record["first_difference"]) == (1, "f", "register-coalescer")
    assert any(each["kind"] == "added" and "COPY" in each["b"]["text"] for each in record["differences"])


def test_one_file_with_two_sets_of_flags(mirviz, ir):
    result = mirviz("compare", ir, "--flags-b=-disable-machine-licm")
    assert result.exit_code == 1
    assert "f: first difference at early-machinelicm" in result.stdout


def test_each_side_has_its_own_passes(mirviz):
    result = mirviz("compare", "-", "--target=aarch64", "--passes-a=opt-phis", "--passes-b=opt-phis,dce", stdin=MIR)
    assert result.exit_code == 1
    assert "first difference at dce" in result.stdout
    assert "A bb.0:1     %1:gpr64 = ADDXrr %0, %0" in result.stdout


@pytest.mark.parametrize(
    ("more", "message"), [((), "give a second file"), (("none.log",), "none.log"), (('--flags-b="',), "--flags-b")]
)
def test_bad_usage(mirviz, more, message):
    result = mirviz("compare", "-", *more, stdin=MIR)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(("step", "first"), [("opt-phis", None), ("last", "dce")])
def test_passes_after_the_chosen_step_are_left_out(mirviz, step, first):
    sides = "--passes-a", "opt-phis", "--passes-b", "opt-phis,dce"
    (record,) = mirviz("compare", "-", *sides, "--step", step, "--json", stdin=MIR).records
    assert record["first_difference"] == first


@pytest.mark.parametrize(("number", "first"), [(1, None), (2, "input")])
def test_debug_instructions_on_one_side_only_are_no_difference(mirviz, tmp_path, number, first):
    start = "# RUN: llc -mtriple=aarch64\n---\nname: f\nbody: |\n  bb.0:\n"
    (tmp_path / "b.mir").write_text(f"{start}    $w0 = MOVi32imm {number}\n    DBG_VALUE $w0, $noreg\n")
    plain = f"{start}    $w0 = MOVi32imm 1\n"
    (record,) = mirviz("compare", "-", tmp_path / "b.mir", "--step", "input", "--json", stdin=plain).records
    assert record["first_difference"] == first
