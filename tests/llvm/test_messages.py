"""Remarks, warnings and debug output stay with the step that printed them."""

import re
import subprocess

import pytest

import mirviz as api
from mirviz.files import SAMPLES
from mirviz.llvm.run.embedded import EMBEDDED_COMMAND
from tests.support import tools
from tests.support.cases import CASES

SAMPLE = SAMPLES / "weighted-sums.ll"
FIRST = "int g(int);\nint first(int n) { int a[400]; for (int i = 0; i < n; i++) a[i] = g(i); return a[n / 2]; }\n"
DUMP = """# *** IR Dump After {0} ({0}) ***:
# Machine code for function f: IsSSA, TracksLiveness

bb.0:
  %0:gr32 = MOV32ri {1}, debug-location !7; /src/f.c:3:9
  RET 0, %0:gr32, debug-location !8; /src/f.c:4:2

# End machine code for function f.

"""


def said(timeline):
    return [(step.name, each.kind, each.text) for step in timeline for each in step.messages]


def test_lines_of_any_kind_are_kept_in_order():
    between = "my pass: \x01 <b>?</b> [\n\n  indented\nf.c:4:7: warning: odd\nremark: f.c:3:9: folded\nlast words\n"
    timeline = api.load_text(DUMP.format("one", 1) + between + DUMP.format("two", 2) + "bye\n")
    assert [(each.kind, each.text, each.at, each.unattributed) for each in timeline["two"].messages] == [
        ("output", "my pass: \x01 <b>?</b> [\n\n  indented", None, False),
        ("warning", "f.c:4:7: warning: odd", "bb.0:1", False),
        ("remark", "remark: f.c:3:9: folded", "bb.0:0", False),
        ("output", "last words", None, False),
        ("output", "bye", None, True),
    ]
    assert "remark: folded" in timeline["two"].picture().data().decode().replace("\xa0", " ")


@pytest.mark.parametrize("printing", ["-print-changed", "-print-after-all", "-print-before-all", "-print-changed=diff"])
def test_dumps_of_ir_banners_and_assembly_are_not_messages(printing):
    command = ("-O2", "-g", "-S", "-o", "-", "-xc", "-", "-mllvm", printing)
    done = tools.run("clang-22", *command, text=FIRST + (CASES / "hot-loop.c").read_text())
    assert [said(api.load_text(done.stderr + done.stdout, function=name)) for name in ("first", "hot")] == [[], []]


def test_a_remark_stays_with_its_pass_and_function_and_is_saved(tmp_path):
    tools.tool("clang-22")
    (path := tmp_path / "two.c").write_text(FIRST + (CASES / "hot-loop.c").read_text())
    flags = ["-Rpass-missed=regalloc", "-Rpass-analysis=stack-frame-layout", "-Wframe-larger-than=64"]
    timeline = api.load(path, function="hot", target="x86-64", flags=flags)
    own = [(step, each) for step in timeline for each in step.messages if not each.unattributed]
    assert [(step.name, each.kind) for step, each in own] == [
        *[("greedy", "remark")] * 2,
        ("prologepilog", "warning"),
        ("stack-frame-layout", "remark"),
    ]
    step, in_loop = own[0]
    assert "in loop" in in_loop.text and "two.c:6:3" in step[in_loop.at]
    assert "Offset: [SP" in own[-1][1].text
    assert not [text for _, _, text in said(timeline) if "in 'first'" in text or "for(long" in text]
    timeline.save(tmp_path / "w.mirviz")
    assert [step.messages for step in api.load(tmp_path / "w.mirviz")] == [step.messages for step in timeline]


def test_no_line_of_debug_output_is_lost(mirviz):
    pytest.importorskip("llvmlite")
    flag = "-debug-only=regalloc,isel,machine-sink,machine-scheduler,prologepilog"
    printed = subprocess.run([*EMBEDDED_COMMAND, SAMPLE, flag], capture_output=True, text=True, check=True).stderr
    steps = mirviz("steps", SAMPLE, "--llc", "embedded", "--json", "--", flag).records[0]["steps"]
    texts = [(step["pass"], each["text"]) for step in steps for each in step.get("messages", ())]

    def words(text):
        return re.sub(r"0x[\da-f]+", "", text).split()

    assert words(" ".join(text for _, text in texts)) == words(printed)
    assert [name for name, text in texts if "GREEDY REGISTER ALLOCATION" in text] == ["greedy"]


def test_a_pass_that_is_run_by_name_has_its_remarks():
    tools.tool("llc-22")
    passes = ["llc:phi-node-elimination", "llc:twoaddressinstruction", "llc:greedy", "llc:virtregrewriter"]
    found = said(api.load(SAMPLE, passes=passes, flags=["-pass-remarks-missed=regalloc"]))
    assert found and {(name, kind) for name, kind, _ in found} == {("greedy", "remark")}
