"""`stats --summary`, `compare --summary` and the lasting difference."""

import re

import pytest

import mirviz as api
from mirviz.llvm.run.older_ir import for_release
from tests.support import tools
from tests.support.cases import CASES
from tests.support.modules import MANY, OUT_OF_REGISTERS
from tests.support.remarks import KEYS, agree, remarks

ROUNDS = """target triple = "riscv64"
declare void @g()
define <vscale x 2 x i32> @across(<vscale x 2 x i32> %a, <vscale x 2 x i32> %b, ptr %p) #0 {
  call void @g()
  store i32 1, ptr %p
  %c = add <vscale x 2 x i32> %a, %b
  ret <vscale x 2 x i32> %c
}
define <vscale x 2 x i32> @only_first_round(<vscale x 2 x i32> %a, ptr %p) #0 {
  store i32 1, ptr %p
  ret <vscale x 2 x i32> %a
}
attributes #0 = { "target-features"="+v" }
"""
TWICE = """# RUN: llc -mtriple=aarch64 -run-pass=none %s
---
name: f
body: |
  bb.0:
    %0:gpr64 = COPY $x0
    %1:gpr64 = ADDXrr %0, %0
    %2:gpr64 = ADDXrr %0, %0
    %3:gpr64 = EORXrr %1, %2
    %4:gpr64 = SUBXrr %0, %3
    $x0 = COPY %3
    RET_ReallyLR implicit $x0
...
"""


@pytest.fixture
def many(tmp_path):
    (path := tmp_path / "many.ll").write_text(MANY)
    return path


def by_name(records):
    return {record["function"]: record for record in records}


@pytest.mark.parametrize("llc", ["llc-14", "llc-16", "llc-22", "embedded"])
def test_the_figures_are_those_of_stats(mirviz, tmp_path, llc):
    if llc == "embedded":
        pytest.importorskip("llvmlite")
    ir = tools.c_to_ir(tools.stb("stb_sprintf"), "x86-64")
    (path := tmp_path / "f.ll").write_text(ir if llc == "embedded" else for_release(ir, int(llc[4:])))
    own = ("--json", "--llc", llc if llc == "embedded" else tools.tool(llc))
    rows, single = mirviz("stats", path, "--summary", *own).records, by_name(mirviz("stats", path, *own).records)
    assert by_name(rows).keys() == single.keys()
    assert [row["function"] for row in rows if not agree(row, single[row["function"]])] == []
    assert [row["cost"] for row in rows] == sorted((row["cost"] for row in rows), reverse=True)
    assert rows[0]["spills"] > 0 and rows[0]["frame_size"] > 0 and rows[0]["problems"] is None


def test_rounds_of_allocation_are_not_counted_twice(mirviz):
    own = ("-", "--json", "--llc", tools.tool("llc-22"))
    rows, single = (by_name(mirviz("stats", *own, *more, stdin=ROUNDS).records) for more in (["--summary"], []))
    assert all(agree(rows[name], single[name]) for name in single)
    assert (rows["across"]["spills"], rows["only_first_round"]["copies"]) == (2, 0)


def test_a_module_takes_one_compile_and_a_log_gives_the_same_figures(mirviz, many, tmp_path):
    llc = tools.write_llc(tmp_path / "llc")
    first = mirviz("stats", many, "--summary", "--json", "--llc", llc).records[0]
    (run,) = [line for line in (tmp_path / "llc.runs").read_text().splitlines() if "version" not in line]
    assert "-print-" not in run
    flags = ("-print-changed", "-print-before=virtregrewriter", "-print-after=virtregrewriter")
    printed = tools.run("llc-22", many, "-o=-", "-filter-print-funcs=crowded", *flags)
    assert first["instructions"] == len(re.findall(r"^\t[a-z]", printed.stdout.partition("crowded:")[2], re.M))
    (logged,) = mirviz("stats", "-", "--summary", "--json", stdin=printed.stderr).records
    assert agree(logged, first) and logged["instructions"] == first["instructions"]
    assert logged["frame_size"] is None


def test_what_is_not_known_is_not_zero(mirviz, many):
    result = mirviz("stats", many, "--summary", "--function", "crowded", "--", "-O0")
    copies, *_, cost = result.stdout.splitlines()[1].split()[2:7]
    assert (copies, cost) == ("?", "?") and "not checked" in result.stdout and "fast allocator" in result.stdout


def test_a_failure_comes_first_and_has_no_figures(mirviz):
    result = mirviz("stats", "-", "--summary", "--json", stdin=MANY + OUT_OF_REGISTERS)
    first = result.records[0]
    assert (result.exit_code, first["function"], first["cost"]) == (2, "greedy_asm", None)
    assert "registers" in first["problems"][0]
    assert "error" in mirviz("stats", "-", "--summary", "--json", stdin="define i32 @f() { ret i8 0 }").records[0]


def test_the_check_tells_broken_functions_from_sound_ones(mirviz):
    broken = TWICE.replace("name: f", "name: g").replace("%1, %2", "%1, %4")
    result = mirviz("stats", "-", "--summary", "--check", "--json", stdin=TWICE + broken)
    assert [(row["function"], bool(row["problems"])) for row in result.records] == [("g", True), ("f", False)]
    assert (result.exit_code, result.records[1]["problems"]) == (1, [])


def test_the_ranking_has_the_changes_in_the_remarks(mirviz, many):
    flag = "-frame-pointer=all"
    result = mirviz("compare", many, "--llc", tools.tool("llc-22"), f"--flags-b={flag}", "--summary", "--json")
    a, b = remarks(many)["crowded"], remarks(many, flag)["crowded"]
    first = result.records[0]
    assert (result.exit_code, first["function"], first["same_assembly"]) == (1, "crowded", False)
    assert {key: first["delta"][key] for key in KEYS.values()} == {key: b[key] - a[key] for key in KEYS.values()}
    assert api.compare_summary(many, b={"flags": flag}, llc=tools.tool("llc-22"))[0].delta == first["delta"]
    assert api.summary(many, llc=tools.tool("llc-22"))[0].figures.items() <= first["a"].items()


def test_the_ranking_tells_equal_figures_from_equal_assembly(mirviz, many, tmp_path):
    (other := tmp_path / "b.ll").write_text(MANY.replace("%a, 7\n", "%a, 77\n").replace("small9", "renamed"))
    assert mirviz("compare", many, many, "--summary").exit_code == 0
    result = mirviz("compare", many, other, "--summary")
    rows = {line.split()[-1]: line for line in result.stdout.splitlines()[1:4]}
    assert "differs" in rows["small7"] and "only in A" in rows["small9"] and "only in B" in rows["renamed"]
    assert result.exit_code == 1 and "19 with the same assembly" in result.stdout


def test_runs_that_meet_again_have_a_later_lasting_difference(mirviz):
    def compared(a, b):
        (record,) = mirviz("compare", "-", "--json", "--passes-a", a, "--passes-b", b, stdin=TWICE).records
        return record["first_difference"], record["lasting_difference"]

    assert compared("dce,opt-phis,dce,machine-cse", "opt-phis,dce") == ("dce", "machine-cse")
    assert compared("dce,opt-phis,dce", "opt-phis,dce") == ("dce", None)
    assert compared("opt-phis,machine-cse,dce", "opt-phis,dce") == ("machine-cse", "machine-cse")


def test_another_spelling_of_an_opcode_does_not_last(mirviz):
    sides = ("--llc-a", tools.tool("llc-16"), "--llc-b", tools.tool("llc-19"))
    printed = mirviz("compare", CASES / "add-const.ll", *sides).stdout
    assert "first difference at x86-isel" in printed
    assert "no lasting difference" in printed and "assembly is the same" in printed


def test_the_diff_of_the_assembly(mirviz, many):
    arguments = ("--function", "small1", "--flags-b=-frame-pointer=all", "--assembly", "--json")
    (record,) = mirviz("compare", many, *arguments).records
    assert {"+pushq %rbp", " retq"} <= set(record["assembly_diff"]) and record["lasting_difference"] == "prologepilog"

    a, b = (api.load(many, "small1", flags=flags) for flags in ("", "-frame-pointer=all"))
    found = api.compare(a, b)
    assert (found.lasting_difference, found.same_assembly) == ("prologepilog", False)
    assert found.assembly_diff.splitlines() == record["assembly_diff"]
    assert next(name for name, here, there in found.counts if here != there) == "prologepilog"


def test_a_workspace_ranks_the_functions_that_both_sides_hold(mirviz, many, tmp_path):
    a = api.load(many, "crowded")
    a.open("small1")
    a.save(path := tmp_path / "work.mirviz", compare=api.load(many, "crowded", flags="-frame-pointer=all"))
    (saved,) = mirviz("compare", path, "--summary", "--json").records
    compiled = api.compare_summary(many, b={"flags": "-frame-pointer=all"})[0]
    assert (saved["delta"]["cost"], saved["same_assembly"]) == (compiled.delta["cost"], False)


@pytest.mark.parametrize(("last", "difference"), [(3, None), (4, "x86-isel")])
def test_a_splat_equals_the_vector_that_older_releases_spell_out(mirviz, tmp_path, last, difference):
    ir = """target triple = "x86_64-linux-gnu"
define <4 x i32> @f() {
  ret <4 x i32> <i32 3, i32 3, i32 3, i32 LAST>
}"""
    (a := tmp_path / "a.ll").write_text(ir.replace("LAST", str(last)))
    (b := tmp_path / "b.ll").write_text(ir.replace("LAST", "3"))
    sides = ("--llc-a", tools.tool("llc-19"), "--llc-b", tools.tool("llc-22"))
    assert mirviz("compare", a, b, "--json", *sides).records[0]["first_difference"] == difference
