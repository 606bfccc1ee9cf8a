import re
import shlex

import pytest

from mirviz.files import SAMPLES
from mirviz.mir import At
from mirviz.mir.reader import Module
from tests.support import tools

STALE_KILL = SAMPLES / "failures/stale-kill.ll"
TWO_BROKEN = """
# RUN: not --crash llc -mtriple=aarch64 -run-pass=none -o - %s 2>&1 | FileCheck %s
---
name: fine
tracksRegLiveness: true
body: |
  bb.0:
    RET_ReallyLR
...
---
name: wrong_class
tracksRegLiveness: true
body: |
  bb.3:
    liveins: $w0, $x1
    $w2 = COPY $w0
    $w0 = ADDWrr $w0, $x1
    RET_ReallyLR
...
---
name: no_live_in
tracksRegLiveness: true
body: |
  bb.0:
    $w2 = COPY $w0
    RET_ReallyLR
...
"""
SELECTS_NOTHING = """
target triple = "x86_64-linux-gnu"
define i32 @other(i32 %a) {
  ret i32 %a
}
define i32 @f(i32 %a, i32 %b, ptr %p) {
  %sum = add i32 %a, %b
  store i32 %sum, ptr %p
  %crc = call i32 @llvm.x86.sse42.crc32.32.32(i32 %sum, i32 %b)
  %twice = mul i32 %crc, %a
  ret i32 %twice
}
define void @later() {
  ret void
}
"""


@pytest.fixture
def llc():
    return tools.tool("llc-22")


def run_line_of(test):
    """What llc does when the test's own RUN: line is run."""
    words = shlex.split(re.match(r"[#;] RUN: llc (.*)", test.read_text())[1])
    return tools.run("llc-22", *(test if word == "%s" else word for word in words), check=False)


def test_a_wrong_allocation_in_a_log(mirviz):
    result = mirviz("check", SAMPLES / "failures/wrong-register.log", "--json")
    (record,) = result.records
    assert (result.exit_code, record["ok"], record["pass"]) == (1, False, "virtregrewriter")
    first = record["problems"][0]
    assert (first["at"], first["operand"], first["culprit"]) == ("bb.5:0", 2, "bb.2:0")
    assert first["path"][-3:] == ["bb.2", "bb.4", "bb.5"]


def test_no_alarm_on_the_samples(mirviz):
    result = mirviz("check", *SAMPLES.glob("*.mir"), *SAMPLES.glob("logs/*.log"), "--json")
    assert [(record["file"], record["problems"]) for record in result.records if not record["ok"]] == []
    assert result.exit_code == 0


def test_the_verifier_speaks_of_each_function_of_a_mir_file(mirviz, llc):
    records = mirviz("check", "-", "--json", stdin=TWO_BROKEN).records
    assert [record["pass"] for record in records] == [None, "input", "input"]
    first = records[1]["problems"][0]
    assert (first["at"], first["operand"], first["from_llvm"]) == ("bb.3:1", 2, True)


def test_without_llvm_the_own_checks_still_run(mirviz, monkeypatch):
    monkeypatch.setenv("PATH", "")
    records = mirviz("check", "-", "--json", stdin=TWO_BROKEN).records
    assert [record["ok"] for record in records] == [True, True, False]
    assert "llc is not installed" in records[0]["not_covered"][0]


def test_a_passing_test_of_llvm_gets_only_warnings(mirviz, llc):
    text = (SAMPLES / "failures/lost-across-a-call.mir").read_text()
    assert mirviz("check", "-", stdin=text).exit_code == 1
    (record,) = mirviz("check", "-", "--json", stdin=text.replace("%s", "%s | FileCheck %s")).records
    assert (record["ok"], record["warnings"][0]["at"]) == (True, "bb.2:0")


def test_the_corpus_verifier_tests_get_llcs_messages(mirviz, corpus, llc):
    for name, triple in (("test_g_trunc.mir", "arm64"), ("verifier-phi-fail0.mir", "x86_64")):
        file = corpus / "llvm-21.1.8/MachineVerifier" / name
        record = next(each for each in mirviz("check", file, "--json").records if not each["ok"])
        said = tools.run("llc-22", f"-mtriple={triple}", "-run-pass=none", file, "-o", "-", check=False).stderr
        quoted = re.findall(r"\*\*\* Bad machine code: (.*?) \*\*\*\n.*\n.*\n- instruction: (?:.* = )?(\w+)", said)
        function = Module(file.read_text()).function(record["function"])
        pinned = [each for each in record["problems"] if each["from_llvm"]]
        assert quoted and len(pinned) == said.count("*** Bad machine code")
        for (message, opcode), problem in zip(quoted, pinned, strict=False):
            assert message in problem["message"] and function[At.parse(problem["at"])].opcode == opcode


def test_a_crash_and_the_functions_that_it_keeps_from_being_checked(mirviz, llc):
    result = mirviz("check", "-", "--json", stdin=SELECTS_NOTHING)
    assert [(record["ok"], record["pass"]) for record in result.records] == [
        (True, None),
        (False, "x86-isel"),
        (None, None),
    ]
    assert "Cannot select" in result.records[1]["problems"][0]["message"]
    assert result.exit_code == 1


def test_the_fast_allocator_is_said_not_to_be_covered(mirviz, llc):
    (record,) = mirviz("check", STALE_KILL, "--function", "scale", "--json", "--", "-O0").records
    assert record["ok"] and "fast allocator" in record["not_covered"][0]


def test_a_hang_is_blamed_on_its_pass(mirviz, llc, tmp_path, monkeypatch):
    fake = tmp_path / "llc"
    fake.write_text(f"""#!/bin/sh
case "$*" in *--version*) exec {llc} "$@";; esac
cat > {tmp_path}/given
grep -q "ADDWrr" {tmp_path}/given && case "$*" in *machine-cp*) exec sleep 100;; esac
exec {llc} "$@" < {tmp_path}/given
""")
    fake.chmod(0o755)
    monkeypatch.setenv("MIRVIZ_HANG_SECONDS", "3")
    text = (SAMPLES / "failures/lost-across-a-call.mir").read_text().replace("$w9", "$w20")
    (record,) = mirviz("check", "-", "--json", "--llc", fake, "--passes", "llc:machine-cp", stdin=text).records
    assert record["pass"] == "machine-cp" and "hung" in record["problems"][0]["message"]


@pytest.mark.parametrize("step", [(), ("--step", "machine-sink")])
def test_a_reproducer_fails_the_same_way(mirviz, llc, tmp_path, step):
    test = tmp_path / "test.mir"
    (record,) = mirviz("check", STALE_KILL, "--function", "dispatch", "--reproducer", test, *step, "--json").records
    assert record["pass"] == "x86-slh" and record["reproducer"]["faithful"]
    assert "PHI operand is not live-out" in run_line_of(test).stderr
    assert "@scale" not in test.read_text()
    assert mirviz("check", test, "--json").records[0]["pass"] == "x86-slh"


@pytest.mark.parametrize("step", ["x86-isel", "virtregrewriter", "last"])
def test_a_test_of_a_pass_that_works(mirviz, llc, tmp_path, step):
    test = tmp_path / "test.mir"
    (record,) = mirviz(
        "check", STALE_KILL, "--function", "scale", "--reproducer", test, "--step", step, "--json"
    ).records
    assert record["reproducer"]["faithful"], record["reproducer"]
    assert run_line_of(test).returncode == 0


def test_a_reproducer_that_does_not_fail_says_so(mirviz, llc, tmp_path):
    fake, test = tmp_path / "llc", tmp_path / "test.mir"
    fake.write_text(f"""#!/bin/sh
case "$*" in *"-x mir"*) sed 's/speculative_load_hardening//' | {llc} "$@";; *) exec {llc} "$@";; esac
""")
    fake.chmod(0o755)
    result = mirviz("check", STALE_KILL, "--function", "dispatch", "--llc", fake, "--reproducer", test, "--json")
    assert not result.records[0]["reproducer"]["faithful"]
    assert "does not reproduce" in test.read_text().split("\n")[1]


def test_reduce_a_crash(mirviz, llc, tmp_path):
    given, small = tmp_path / "a $(touch x); b.ll", tmp_path / "small.ll"
    given.write_text(SELECTS_NOTHING)
    assert mirviz("reduce", given, "-o", small).exit_code == 0
    assert given.read_text() == SELECTS_NOTHING
    assert "Cannot select" in run_line_of(small).stderr
    assert not re.search(r"@other|@later|\b(?:mul|store|add) ", small.read_text())


def test_reduce_mir_that_llvm_reduce_cannot_read(mirviz, llc, tmp_path):
    small = tmp_path / "small.mir"
    assert mirviz("reduce", "-", "-o", small, stdin=TWO_BROKEN).exit_code == 0
    assert "Illegal physical register" in run_line_of(small).stderr
    assert not re.search(r"COPY|fine|no_live_in", small.read_text())


def test_reduce_a_fault_that_llc_does_not_notice(mirviz, llc, tmp_path):
    small = tmp_path / "small.mir"
    assert mirviz("reduce", SAMPLES / "failures/lost-across-a-call.mir", "-o", small).exit_code == 0
    assert run_line_of(small).returncode == 0
    assert "across the call" in mirviz("check", small).stdout
    assert "CBNZW" not in small.read_text()


def test_the_input_is_never_written_over(mirviz, llc, tmp_path):
    given = tmp_path / "given.ll"
    given.write_text(SELECTS_NOTHING)
    (tmp_path / "soft.ll").symlink_to(given)
    (tmp_path / "hard.ll").hardlink_to(given)
    for name in ("given.ll", "soft.ll", "hard.ll"):
        for result in (
            mirviz("reduce", given, "-o", tmp_path / name),
            mirviz("check", given, "--reproducer", tmp_path / name),
        ):
            assert result.exit_code == 2 and "is the input" in result.stderr
    assert given.read_text() == SELECTS_NOTHING


def test_what_cannot_be_reduced(mirviz, llc, tmp_path):
    for file, words in (
        ("phi-web.x86.mir", "does not fail"),
        ("failures/wrong-register.log", "a log holds too little"),
    ):
        result = mirviz("reduce", SAMPLES / file, "-o", tmp_path / "out")
        assert result.exit_code == 2 and words in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_dump_that_is_cut_short_leaves_the_one_before_it_checked(mirviz):
    log = (SAMPLES / "failures/wrong-register.log").read_text()
    last = log[log.rindex("# *** IR Dump After") :].replace("virtregrewriter", "stack-slot-coloring")
    (record,) = mirviz("check", "-", "--json", stdin=log + last[: len(last) // 2]).records
    assert record["pass"] == "virtregrewriter"
    assert "stack-slot-coloring is cut short" in record["not_covered"][0]


def test_a_figure_shows_what_the_checks_find(mirviz):
    log = SAMPLES / "failures/wrong-register.log"
    assert "--step virtregrewriter shows why" in mirviz("export", log, "-o", "-").stderr
    assert "should read" in mirviz("export", log, "--step", "virtregrewriter", "-o", "-").stdout


def test_no_register_is_said_to_hold_a_value_that_was_overwritten(mirviz):
    figure = "--step", "virtregrewriter", "--view", "registers", "--select", "bb.5:0", "-o", "-"
    picture = mirviz("export", SAMPLES / "failures/wrong-register.log", *figure).stdout
    assert "bb.2:0" in picture
    assert "%11" not in picture
