import re

import pytest

from mirviz.llvm.logs.snapshots import SLOT_FLAGS
from tests.support import tools
from tests.support.pipelines import SUM, log_of
from tests.support.remarks import disagreements, remarks

CALLS = "int g(int); int f(int a, int b) { return g(a) + g(b) + a; }"


@pytest.fixture
def stats(mirviz):
    return lambda *args, **rest: mirviz("stats", "--json", "--llc", tools.tool("llc-22"), *args, **rest).records


@pytest.mark.parametrize("target", tools.TRIPLES)
@pytest.mark.parametrize("program", ["stb_sprintf", "csmith"])
def test_counts_and_costs_equal_the_remarks(stats, tmp_path, target, program):
    path = tmp_path / "program.ll"
    path.write_text(tools.c_to_ir(tools.csmith(4) if program == "csmith" else tools.stb(program), target))
    records = stats(path)
    assert disagreements(records, remarks(path)) == []
    assert sum(record["copies"] for record in records) > 10
    assert all(item["cause"]["inferred"] for record in records for item in record["counted"] if item["cost"])


def test_the_figures_of_arm64_spill_remarks(stats, corpus):
    path = corpus / "llvm-21.1.8/CodeGen/AArch64/arm64-spill-remarks.ll"
    (record,) = stats(path, "--", "-mtriple=arm64-apple-ios7.0", "-aarch64-neon-syntax=apple")
    keys = ("spills", "spills_cost", "reloads", "reloads_cost", "copies", "copies_cost")
    assert [record[key] for key in keys] == pytest.approx([3, 10200, 3, 10200, 3, 102], rel=1e-3)
    outer = max(record["loops"], key=lambda loop: loop["spills"])
    assert [outer[key] for key in keys] == pytest.approx([2, 10100, 2, 10100, 1, 100], rel=1e-3)


def test_the_figures_of_statepoint_ra(stats, corpus):
    path = corpus / "llvm-21.1.8/CodeGen/X86/statepoint-ra.ll"
    (record,) = stats(path, "--", "-use-registers-for-deopt-values=true", "-restrict-statepoint-remat=true")
    assert [record[key] for key in ("spills", "reloads", "zero_cost_folded_reloads", "copies")] == [10, 7, 20, 6]


@pytest.mark.parametrize("given", ["ir", "log", "sparse log"])
def test_the_rule_of_llvm_14_is_told_apart(mirviz, given):
    ir = SUM.replace("%t = add i32 %s, %r", "%u = mul i32 %s, %i\n%t = sdiv i32 %u, %s")

    def counted(release):
        flags = ["-print-after-all"] if given == "log" else SLOT_FLAGS
        log = log_of(*flags, "-pass-remarks-missed=regalloc", release=release, ir=ir)
        llc = ("--llc", tools.tool(f"llc-{release}"))
        (record,) = mirviz(
            "stats", "-", "--json", "--function", "sum", *llc, stdin=ir if given == "ir" else log
        ).records
        return record, int(re.search(r"(\d+) virtual registers copies.* in function", log)[1])

    record, remarked = counted(14)
    assert record["copies"] != remarked
    assert "LLVM 16 and later" in record["notes"][0] and f"gives {remarked} here" in record["notes"][0]
    record, remarked = counted(16)
    assert (record["copies"], bool(record["notes"])) == (remarked, given == "sparse log")


def test_other_steps(stats):
    ir = tools.c_to_ir(CALLS, "x86-64")
    (default,), (first,), (greedy,), (last,) = (
        stats("-", *step, stdin=ir) for step in ((), ("--step", "input"), ("--step", "greedy"), ("--step", "last"))
    )
    assert default["copies"] == greedy["copies"] == last["copies"] > 0
    assert (first["copies"], first["spills"]) == (None, None)
    assert first["copy_instructions"] > default["copy_instructions"]
    assert set(default["callee_saved"]) == {name for push in last["pushes"] for name in push["registers"]} != set()


def test_the_fast_allocator_is_not_reported_as_zero_copies(stats):
    (record,) = stats("-", "--", "-O0", stdin=tools.c_to_ir(CALLS, "x86-64"))
    assert (record["copies"], record["copies_cost"]) == (None, None)
    assert record["spills"] > 0
    assert "fast allocator" in record["notes"][0]


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_allocated_code_still_shows_its_spills(stats, tmp_path, target):
    path = tmp_path / "program.ll"
    path.write_text(tools.c_to_ir(tools.stb("stb_sprintf"), target))
    expected = remarks(path, "-relocation-model=static")["stbsp_vsprintfcb"]
    for stop in ("-stop-before=stack-slot-coloring", "-stop-after=prologepilog"):
        (record,) = stats("-", "--function", "stbsp_vsprintfcb", stdin=tools.ir_to_mir(path.read_text(), stop))
        assert record["copies"] is None
        assert record["spills"] == pytest.approx(expected["spills"], abs=2)
        assert record["reloads"] == pytest.approx(expected["reloads"], abs=2)


def test_the_text_says_what_is_not_known(mirviz):
    printed = mirviz("stats", "-", "--target", "aarch64", stdin="bb.0:\n  $x0 = COPY $x1\n").stdout
    assert "copies not known" in printed
    assert "already allocated" in printed


def test_a_log_without_slot_indexes_has_llcs_count_of_copies(stats):
    flags = ("-print-changed", "-pass-remarks-missed=regalloc", "-o=-")
    log = tools.run("llc-22", *flags, text=tools.c_to_ir(CALLS, "x86-64")).stderr
    (record,) = stats("-", stdin=log)
    assert f" {record['copies']} virtual registers copies" in next(
        line for line in log.splitlines() if "generated in function" in line
    )


def test_a_module_takes_one_run_of_llc(mirviz, tmp_path):
    llc = tools.write_llc(tmp_path / "llc")
    ir = tools.c_to_ir(CALLS + "int h(int a) { return g(a) * a; }", "x86-64")
    assert len(mirviz("stats", "-", "--json", "--llc", llc, stdin=ir).records) == 2
    assert len([line for line in (tmp_path / "llc.runs").read_text().splitlines() if "version" not in line]) == 1


def test_an_exercise_with_made_up_opcodes(mirviz):
    text = "bb.0:\n  %a = SET 1\n  %b = SET 2\n  %c = SET 3\n  %d = ADD %b, %c\n  %e = ADD %a, %d\n  RET %e\n"
    (record,) = mirviz("stats", "-", "--passes", "color", "--registers", 2, "--json", stdin=text).records
    assert (record["spills"], record["reloads"], record["folded_reloads"]) == (1, 1, 0)
    assert record["counted"][0]["cause"]["text"].startswith("3 values are live")
