"""When llc fails, the steps so far stay, and the last one is the pass at fault."""

import re
import subprocess

import psutil
import pytest

from mirviz.errors import MirvizError
from mirviz.mir import At
from mirviz.sources import Input, Options, open_source
from tests.support.pipelines import SUM, fake_llc, log_of, timeline
from tests.support.tools import llc, tool

COPIES_TO_FLAGS = """
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $edi
    $eflags = COPY $edi
    RET 0, implicit $eflags
"""
READS_UNDEFINED = """
---
name: f
tracksRegLiveness: true
body: |
  bb.4:
    liveins: $w0
    $w1 = ADDWrr $w0, $w3
    $w2 = ADDWrr $w0, $w0
    $w1 = ADDWrr $w0, $w3
    RET_ReallyLR implicit $w1
"""
VERIFIER_REPORT = """
# After {title}
# Machine code for function f: NoPHIs, TracksLiveness, NoVRegs

bb.0:
  liveins: $w0
  $w1 = ADDWrr $w0, $w3
  RET_ReallyLR implicit $w1

# End machine code for function f.

*** Bad machine code: Using an undefined physical register ***
- function:    f
- basic block: %bb.0  (0x55bc2aa09bc8)
- instruction: $w1 = ADDWrr $w0, $w3
- operand 2:   $w3
LLVM ERROR: Found 1 machine code errors.
Stack dump:
1.\tRunning pass 'Function Pass Manager' on module 'f.ll'.
2.\tRunning pass 'Verify generated machine code' on function '@f'
"""
SINK = """# *** IR Dump After PostRA Machine Sink (postra-machine-sink) ***:
# Machine code for function f: NoPHIs, TracksLiveness, NoVRegs

bb.0:
  liveins: $w0
  $w3 = COPY $w0
  $w1 = ADDWrr $w0, $w3
  RET_ReallyLR implicit $w1

# End machine code for function f.
"""


@pytest.mark.parametrize(
    "printing", ["-print-changed -print-before=prologepilog", "-print-after-all", "-print-before-all"]
)
def test_a_saved_crash_ends_at_the_pass_that_was_running(printing):
    done = llc(COPIES_TO_FLAGS, "x86-64", "-start-before=prologepilog", *printing.split(), check=False)
    *earlier, last = timeline(done.stderr)
    assert (last.name, last.stopped) == ("postrapseudos", "LLVM ERROR: Unable to copy EFLAGS physical register!")
    assert "prologepilog" in [step.name for step in earlier]
    assert not any(step.stopped for step in earlier)


@pytest.mark.parametrize(
    "options", [{"flags": ("-start-before=prologepilog",)}, {"passes": ("llc:machine-cp", "llc:postrapseudos", "dce")}]
)
def test_a_live_crash_does_too(options):
    tool("llc-22")
    *earlier, last = timeline(COPIES_TO_FLAGS, **options)
    assert (last.name, "EFLAGS" in last.stopped, len(earlier) > 1) == ("postrapseudos", True, True)
    assert last.function is earlier[-1].function


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("PostRA Machine Sink", ["postra-machine-sink"]),
        ("Machine Copy Propagation Pass", ["postra-machine-sink", "machine-cp"]),
    ],
)
def test_the_verifier_s_complaint_goes_to_the_pass_before_it(title, names):
    steps = timeline(SINK + VERIFIER_REPORT.format(title=title))
    assert [step.name for step in steps] == names
    (problem,) = steps[-1].problems
    assert (problem.message, problem.at, problem.operand) == ("Using an undefined physical register", At(0, 0), 2)
    assert steps[-1].function[problem.at].opcode == "ADDWrr"


def test_equal_complaints_go_to_equal_lines_in_the_input_s_own_numbering():
    tool("llc-22")
    last = timeline(READS_UNDEFINED, passes=("llc:machine-cp",))[-1]
    assert last.name == "input"
    assert [(problem.at, problem.operand) for problem in last.problems] == [(At(4, 0), 2), (At(4, 2), 2)]


def test_the_verifier_s_own_tests_are_pinned_where_llc_points(corpus):
    pinned = 0
    for path in sorted((corpus / "llvm-21.1.8" / "MachineVerifier").glob("test_g_s*.mir")):
        flags = open_source(Input(str(path))).suggested_options[0].flags
        said = subprocess.run(
            [tool("llc-22"), *flags, "-run-pass=none", path, "-o", "-"], capture_output=True, text=True
        )
        if quoted := re.findall(r"- instruction: (.*)", said.stderr):
            last = timeline(said.stderr)[-1]
            assert [
                last.function[problem.at].opcode in text for problem, text in zip(last.problems, quoted, strict=True)
            ] == [True] * len(quoted)
            pinned += len(quoted)
    assert pinned > 20


def test_a_crash_in_one_function_is_not_put_on_the_others():
    tool("llc-22")
    ir = """target triple = "aarch64-linux-gnu"
define void @early() { ret void }
define void @bad() { call void @llvm.x86.sse2.pause()  ret void }
define void @late() { ret void }
declare void @llvm.x86.sse2.pause()
"""
    early = timeline(ir, "early")[-1]
    assert (early.stopped, "on bad" in early.notes[0].text) == (None, True)
    assert [(step.name, "Cannot select" in step.stopped) for step in timeline(ir, "bad")] == [("aarch64-isel", True)]
    with pytest.raises(MirvizError, match="late was not reached, since bad fails"):
        timeline(ir, "late")


def test_an_error_that_llc_goes_on_after_is_a_problem_of_its_pass():
    tool("llc-22")
    ir = f"""target triple = "x86_64-linux-gnu"
define void @f() {{
  call {{{", ".join(["i64"] * 17)}}} asm sideeffect "", "{",".join(["=r"] * 17)}"()
  ret void
}}"""
    (step,) = [step for step in timeline(ir) if step.problems]
    assert (step.name, "more registers than available" in step.problems[0].message) == ("greedy", True)


def stalling_llc(folder, then):
    log = log_of("-print-changed")
    (folder / "log").write_text(log[: log.index("*** IR Dump After Machine code sinking")])
    trace = "Stack dump:\\n2. Running pass 'Machine code sinking' on function '@sum'\\n"
    script = f"""signal.signal(signal.SIGABRT, lambda *_: sys.exit("{trace}"))
print(open({str(folder / "log")!r}).read(), file=sys.stderr, flush=True)
{then}"""
    return fake_llc(folder, script)


def test_a_hang_is_stopped_and_put_on_its_pass(tmp_path, monkeypatch):
    monkeypatch.setenv("MIRVIZ_HANG_SECONDS", "2")
    *_, before, last = timeline(SUM, llc=stalling_llc(tmp_path, "time.sleep(500)"))
    assert (before.name, last.name) == ("machine-cse", "machine-sink")
    assert "hung: it printed nothing for 2 s" in last.stopped


def test_a_killed_llc_is_not_put_on_a_pass(tmp_path):
    *_, before, last = timeline(SUM, llc=stalling_llc(tmp_path, "os.kill(os.getpid(), signal.SIGKILL)"))
    assert (before.name, last.name, "was killed" in last.stopped) == ("machine-cse", "unknown-pass", True)


def test_steps_arrive_while_llc_runs_and_closing_them_ends_it(tmp_path):
    options = Options(llc=stalling_llc(tmp_path, "time.sleep(500)"))
    steps = open_source(Input("sum.ll", SUM.encode()), options).steps("sum")
    assert next(steps).name == "x86-isel"
    (child,) = [child for child in psutil.Process().children() if options.llc in child.cmdline()]
    steps.close()
    assert not child.is_running()
