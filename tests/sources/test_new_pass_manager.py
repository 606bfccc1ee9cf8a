"""The new pass manager's logs, folders and lists of passes, and the names that an llc accepts."""

import re

import pytest

from mirviz.llvm import catalog
from mirviz.llvm.run.pass_names import runnable_passes
from mirviz.llvm.run.tools import Tool
from mirviz.mir.reader import Module
from mirviz.timeline.step_names import current_name
from tests.support import tools

NEW = "-enable-new-pm"
SUM = "int g(int); int sum(int *p, int n) { int s = 0; for (int i = 0; i < n; i++) s += g(p[i]); return s; }"


@pytest.fixture(scope="module")
def ir():
    return tools.c_to_ir(SUM, "x86-64")


def passes(result):
    return [step["pass"] for step in result.records[0]["steps"]]


def body(mir):
    return [line.text for line in Module(mir).function("sum").instructions()]


@pytest.mark.parametrize("printing", ["-print-after-all", "-print-changed"])
def test_a_logs_passes_have_their_usual_names(mirviz, ir, printing):
    log = tools.run("llc-22", NEW, printing, "-o", "/dev/null", text=ir).stderr
    names = passes(mirviz("steps", "-", "--json", stdin=log))
    listed = tools.run("llc-22", NEW, "-print-pipeline-passes", "-filetype=null", text=ir).stdout
    expected = map(current_name, listed.partition("machine-function(x86-isel,")[2].split(","))
    expected = [name for name in expected if catalog.title(name)]
    assert [name for name in names if name in expected] == expected and "livevars" in expected
    assert all(map(catalog.title, names))


def test_a_folder_of_dumps_and_one_of_its_files_open(mirviz, ir, tmp_path):
    command = ("llc-22", NEW, "-print-after-all", "-o", "/dev/null")
    tools.run(*command, f"-ir-dump-directory={tmp_path}", text=ir)
    from_log = mirviz("steps", "-", "--json", stdin=tools.run(*command, text=ir).stderr)
    assert mirviz("steps", tmp_path, "--json").records[0]["steps"] == from_log.records[0]["steps"]
    (one,) = tmp_path.glob("*-MachineSinkingPass-*")
    assert passes(mirviz("steps", one, "--json")) == ["machine-sink"]


@pytest.mark.parametrize(
    "listed",
    ["machine-sink<enable-sink-fold>", "machine-function(machine-sink,require<live-vars>,phi-node-elimination)"],
)
def test_a_list_of_passes_runs_as_in_llc(mirviz, ir, listed):
    mir = tools.ir_to_mir(ir, "-stop-after=finalize-isel")
    expected = tools.run("llc-22", "-x", "mir", f"-passes={listed}", "-o", "-", text=mir).stdout
    assert body(mirviz("run", "-", "--", f"-passes={listed}", stdin=mir).stdout) == body(expected) != body(mir)


@pytest.mark.parametrize(("step", "stop"), [("virtregrewriter", "virt-reg-rewriter"), ("machine-cp:2", "machine-cp,2")])
def test_a_live_run_is_written_at_any_step(mirviz, ir, step, stop):
    expected = tools.run("llc-22", NEW, f"-stop-after={stop}", "-o", "-", text=ir).stdout
    assert body(mirviz("run", "-", "--step", step, "--", NEW, stdin=ir).stdout) == body(expected)


def test_a_step_whose_pass_has_no_name_in_llc_can_be_written(mirviz):
    ir = 'target triple = "i686-linux-gnu"\n@g = external global i32\n'
    ir += "define i32 @sum() {\n  %v = load i32, ptr @g\n  ret i32 %v\n}\n"
    assert tools.run("llc-22", "-stop-after=x86-global-base-reg", text=ir, check=False).returncode
    written = mirviz("run", "-", "--step", "x86-global-base-reg", "--", "-relocation-model=pic", stdin=ir).stdout
    expected = tools.run("llc-22", "-relocation-model=pic", "-stop-before=finalize-isel", text=ir).stdout
    assert "MOVPC32r" in written and body(written) == body(expected)


@pytest.mark.parametrize("release", [14, 22])
def test_llc_accepts_every_name_that_is_offered(release):
    offered = runnable_passes(Tool(tools.tool(f"llc-{release}")))
    done = tools.run(f"llc-{release}", "-x", "mir", f"-run-pass={','.join(offered)},last", text="--- |\n", check=False)
    assert re.findall(r"run-pass (\S+) is not registered", done.stderr) == ["last"]
    assert "x86-issue-vzero-upper" not in offered
    assert ("simple-register-coalescing" if release == 14 else "register-coalescer") in offered


def test_a_crash_is_blamed_on_the_pass_after_the_last_dump(mirviz, ir):
    done = tools.run("llc-22", NEW, "-print-after-all", "-o", "/dev/null", text=ir).stderr
    listed = tools.run("llc-22", NEW, "-print-pipeline-passes", "-filetype=null", text=ir).stdout
    pipeline = listed[listed.index("machine-function(") :].partition(",free-machine-function")[0]
    log = done.partition("; *** IR Dump After RegisterCoalescerPass")[0]
    log += f'Stack dump:\n0.\tProgram arguments: llc\n1.\tRunning pass "{pipeline}" on function "sum"\n'
    assert mirviz("check", "-", "--json", stdin=log).records[0]["pass"] == "register-coalescer"
