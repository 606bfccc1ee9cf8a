"""The reasons of the scheduler and the coalescer, from a second compile, from a log and from a workspace."""

import re
import subprocess

import pytest

import mirviz as api
from mirviz.files import SAMPLES
from mirviz.llvm.run.embedded import EMBEDDED_COMMAND
from mirviz.sources import Input, Options, open_source
from tests.support import tools
from tests.support.cases import CASES
from tests.support.schedules import check_reasons

pytest.importorskip("llvmlite")

SAMPLE = SAMPLES / "weighted-sums.ll"
SCHEDULER = ("--step", "machine-scheduler", "--decisions", "--json")
#: Both operands of the xor are needed after it, and x86 overwrites one.
SWAP = """target triple = "x86_64-linux-gnu"
define i64 @f(i64 %a, i64 %b, ptr %p) {
  %sum = mul i64 %a, %b
  %other = xor i64 %sum, %a
  store volatile i64 %other, ptr %p
  store volatile i64 %sum, ptr %p
  store volatile i64 %a, ptr %p
  ret i64 0
}
"""


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_the_picks_give_the_order_of_the_dump(target):
    source = open_source(Input(str(CASES / "hot-loop.c")), Options(target=target, flags=("-O2", "-g")))
    counts = check_reasons(source, "hot")
    assert counts["regions"] and counts["copies"] and not counts["unexplained"]


def test_the_critical_path_is_the_chain_that_feeds_the_branch():
    step = api.load(SAMPLE, llc="embedded")["machine-scheduler"]
    loop = next(region for region in step.regions if region.order[0] == "bb.1:0")
    chain = [step[at].partition(" = ")[2].split()[0] for at in loop.critical_path[:-1]]
    assert (chain, loop.critical_path[-1], loop.critical_length) == (
        ["LDRXroX", "MADDXrrr", "SUBSXrr"],
        "end",
        2 + 5 + 1,
    )
    assert all(each.inferred for each in step.events) and not any(each.inferred for each in step.reasons)


def test_a_refused_copy_names_where_its_registers_interfere():
    step = api.load_text(SWAP, llc="embedded")["register-coalescer"]
    refusals = [each for each in step.reasons if each.kind == "left-alone"]
    assert [each.at for each in refusals] == [at for at, text in step.instructions.items() if " COPY " in text]
    clashes = [each.text.split(" value at ")[1].split()[0] for each in refusals if "interfere" in each.text]
    assert [step[at].partition(" = ")[2].split()[0] for at in clashes] == ["XOR64rr"]
    assert "$rdi is a physical register" in " ".join(each.text for each in refusals)


@pytest.mark.parametrize("printing", ["-print-changed", "-print-after-all"])
@pytest.mark.parametrize("name", ["machine-scheduler", "register-coalescer"])
def test_a_log_with_debug_output_gives_the_same_reasons_with_no_llvm(mirviz, tmp_path, monkeypatch, printing, name):
    command = [*EMBEDDED_COMMAND, SAMPLE, printing, "-debug-only=machine-scheduler,regalloc"]
    (log := tmp_path / "f.log").write_bytes(subprocess.run(command, capture_output=True, check=True).stderr)
    asked = ("--step", name, "--decisions", "--json")
    (live,) = mirviz("steps", SAMPLE, "--llc", "embedded", *asked).records[0]["steps"]
    monkeypatch.setattr("mirviz.llvm.run.embedded.is_installed", lambda: False)
    (saved,) = mirviz("steps", log, *asked).records[0]["steps"]
    assert saved["reasons_from"] and (saved["events"], saved.get("regions")) == (live["events"], live.get("regions"))


def test_a_log_of_the_scheduler_s_output_alone_has_its_regions(mirviz, tmp_path):
    command = [*EMBEDDED_COMMAND, SAMPLE, "-debug-only=machine-scheduler"]
    (log := tmp_path / "f.log").write_bytes(subprocess.run(command, capture_output=True, check=True).stderr)
    step, *_ = mirviz("steps", log, "--decisions", "--json").records[0]["steps"]
    assert step["regions"] == mirviz("steps", SAMPLE, "--llc", "embedded", *SCHEDULER).records[0]["steps"][0]["regions"]


def test_a_queue_with_a_huge_number_loses_no_region(mirviz):
    log = subprocess.run([*EMBEDDED_COMMAND, SAMPLE, "-debug-only=machine-scheduler"], capture_output=True).stderr
    damaged = re.sub(rb"Queue BotQ.P:.*", lambda line: line[0] + b" " + b"1" * 5000, log)
    ours, plain = (mirviz("steps", "-", "--decisions", "--json", stdin=each.decode()) for each in (damaged, log))
    assert damaged != log and ours.records[0]["steps"][0]["regions"] == plain.records[0]["steps"][0]["regions"]


def test_where_there_are_no_reasons_it_says_why(mirviz):
    log = SAMPLES / "logs" / "fibonacci.aarch64.log"
    assert "-debug-only=machine-scheduler" in mirviz("steps", log, *SCHEDULER).records[0]["steps"][0]["notes"][0]
    assert "-debug-only=machine-scheduler" in mirviz("export", log, "--view", "schedule", "-o", "-").stderr
    (step,) = mirviz("steps", SAMPLE, "--llc", tools.tool("llc-16"), *SCHEDULER).records[0]["steps"]
    assert "makes other code" in step["notes"][0] and "regions" not in step


def test_a_workspace_keeps_the_reasons_and_the_llvm_s_name(mirviz, tmp_path, monkeypatch):
    timeline = api.load(SAMPLE, llc="embedded")
    wanted = timeline["machine-scheduler"].regions, timeline["register-coalescer"].reasons
    timeline.save(path := tmp_path / "w.mirviz")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("mirviz.llvm.run.embedded.is_installed", lambda: False)
    saved = api.load(path)
    assert (saved["machine-scheduler"].regions, saved["register-coalescer"].events) == wanted
    assert saved.llvm == mirviz("steps", path, "--json").records[0]["llvm"] == "the embedded LLVM 22"


@pytest.mark.parametrize("format", ["svg", "dot", "html"])
def test_the_graph_exports(mirviz, format):
    words = ("--view", "schedule", "--step", "machine-scheduler", "--select", "bb.3:0", "--llc", "embedded")
    figure = mirviz("export", SAMPLE, *words, "--format", format, "-o", "-").stdout.replace("\xa0", " ")
    assert "bb.3:0 to bb.3:4" in figure and "critical path 4 cycles" in figure
