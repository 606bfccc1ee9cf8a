"""`--run` on the command line."""

import pytest

from tests.support import tools

TEST = """; RUN: llc -mtriple=x86_64-linux-gnu < %s | FileCheck %s
; RUN: llc -mtriple=aarch64-linux-gnu -O0 -function-sections -time-trace < %s | FileCheck %s
; RUN: llc -mtriple=aarch64-linux-gnu -O0 < %s | FileCheck %s
define i32 @f(i32 %a) {
; CHECK-LABEL: f:
; CHECK: leal
  %b = mul i32 %a, 3
  ret i32 %b
}
"""


@pytest.fixture
def test(tmp_path):
    tools.tool("llc-22")
    (path := tmp_path / "test.ll").write_text(TEST)
    return path


def test_check_gives_a_line_for_each_run_line(mirviz, test):
    result = mirviz("check", test, "--run", "all", "--json")
    found = [(each["run"], each["ok"], each["check_line"], each["refused"]) for each in result.records]
    assert found == [(1, True, None, []), (2, None, None, ["-time-trace"]), (3, False, 6, [])]
    assert result.exit_code == 1
    text = mirviz("check", test, "--run", "all").stdout
    assert "; CHECK: leal" in text and "output >" in text and "--run 3 --function f" in text


def test_one_run_line_comes_with_the_checks_of_its_steps(mirviz, test):
    result = mirviz("check", "-", "--run", "1", "--json", stdin=TEST)
    (record,) = result.records
    assert record["ok"] and result.exit_code == 0
    assert [(each["function"], each["ok"]) for each in record["functions"]] == [("f", True)]
    assert mirviz("check", test, "--run", "3").exit_code == 1


def test_a_plain_check_says_that_it_did_not_run_the_test(mirviz, test):
    (record,) = mirviz("check", test, "--json").records
    assert any("--run all" in gap for gap in record["not_covered"])


def test_any_command_takes_all_allowed_flags_of_the_line(mirviz, test):
    flags = ("-mtriple=aarch64-linux-gnu", "-O0", "-function-sections", "-stop-after=finalize-isel,0")
    result = mirviz("run", test, "--run", "2", "--step", "finalize-isel")
    assert result.stdout == tools.run("llc-22", *flags, test, "-o", "-").stdout
    assert "-time-trace" in result.stderr


def test_a_mir_test_runs_the_passes_and_target_of_the_line(mirviz):
    lines = "# RUN: llc -mtriple=x86_64 -run-pass=none %s\n# RUN: llc -mtriple=aarch64 -run-pass machine-cse %s\n"
    text = f"{lines}---\nname: f\nbody: |\n  bb.0:\n...\n"
    assert mirviz("info", "-", "--run", "2", "--json", stdin=text).records[0]["target"] == "aarch64"
    assert "machine-cse" in mirviz("steps", "-", "--run", "2", stdin=text).stdout


def test_info_lists_the_run_lines(mirviz, test):
    records = mirviz("info", test, "--run", "all", "--json").records
    assert [f"; RUN: {each['command']}" for each in records] == TEST.split("\n")[:3]


@pytest.mark.parametrize(("command", "number"), [("steps", "4"), ("steps", "0"), ("steps", "all"), ("check", "4")])
def test_a_line_that_is_not_there_is_an_error(mirviz, test, command, number):
    result = mirviz(command, test, "--run", number)
    assert result.exit_code == 2 and "RUN: line" in result.stderr
