"""Where greedy's debug output comes from: a saved log, the user's llc, or the embedded LLVM if its code is equal."""

import json
import random
import re
import shlex
import subprocess
from functools import cache

import pytest
from click.testing import CliRunner

from mirviz.cli import main
from mirviz.errors import MirvizError
from mirviz.llvm.run.embedded import EMBEDDED_COMMAND
from mirviz.project.greedy_decisions import greedy_decisions
from mirviz.sources.debug_output import OtherCodeError
from tests.support import tools
from tests.support.cases import CASES
from tests.support.greedy import open_text, replay

pytest.importorskip("llvmlite")


@cache
def hot_loop():
    return tools.c_to_ir((CASES / "hot-loop.c").read_text(), "x86-64")


@cache
def log_of(*flags):
    return subprocess.run(
        [*EMBEDDED_COMMAND, *flags], input=hot_loop(), capture_output=True, text=True, check=True
    ).stderr


def register_map(log):
    return dict(re.findall(r"^\[(%\d+) -> (\$\w+)\]", log, re.MULTILINE))


@pytest.mark.parametrize("flags", [(), ("-print-after-all",), ("-print-changed",), ("-print-after=greedy",)])
def test_a_saved_log_is_read_directly(flags):
    log = log_of("-debug-only=regalloc", *flags)
    found = replay(open_text("llc.log", log), "hot")
    assert found.record.made_by == "the log"
    assert found.registers == register_map(log)


def test_a_log_without_debug_output_says_how_to_get_it():
    with pytest.raises(MirvizError, match="-debug-only=regalloc"):
        replay(open_text("llc.log", log_of("-print-changed")), "hot")


def test_lines_that_are_not_understood_stay_with_their_decision():
    log = log_of("-debug-only=regalloc", "-print-changed").replace(
        "\nevicting", "\nmy heuristic says <b>7</b>\nevicting"
    )
    found = replay(open_text("llc.log", log), "hot")
    assert found.registers == register_map(log)
    assert {"my heuristic says <b>7</b>" in each.log for each in found.record.decisions if each.kind == "evict"} == {
        True
    }


def test_damaged_output_is_never_fatal():
    log = log_of("-debug-only=regalloc", "-print-changed")
    start, end = log.index("selectOrSplit"), log.index("For Slot")
    source = open_text("llc.log", log)
    steps, chance = list(source.steps("hot")), random.Random(1)
    for _ in range(30):
        lines = [line for line in log[start:end].split("\n") if chance.random() > 0.1]
        for index in chance.sample(range(len(lines)), 60):
            lines[index] = re.sub(r"\d+", lambda _: str(chance.choice((0, 4, 57, 10**8))), lines[index], count=2)
        damaged = open_text("llc.log", log[:start] + "\n".join(lines) + log[end:])
        (decisions,) = greedy_decisions(damaged, "hot", steps).values()
        assert decisions.state(-1).registers


def test_an_llc_with_assertions_is_asked_itself(tmp_path):
    """The script stands for such a build: it hands its arguments to an LLVM that has assertions."""
    llc, command = tmp_path / "llc", shlex.join(EMBEDDED_COMMAND)
    llc.write_text(
        f'#!/bin/bash\n[ "$1" = --version ] && {{ echo "LLVM version 22.1.0"; exit; }}\nexec {command} "$@"\n'
    )
    llc.chmod(0o755)
    found = replay(open_text("hot.ll", hot_loop(), llc=str(llc)), "hot")
    assert found.record.made_by == "llc 22"
    assert found.registers == found.rewritten


@pytest.mark.parametrize("flag", ["-frame-pointer=all", "-mattr=+egpr", "-O1"])
def test_the_embedded_llvm_follows_llcs_flags(flag):
    found = replay(open_text("hot.ll", hot_loop(), llc=tools.tool("llc-22"), flags=(flag,)), "hot")
    assert found.registers == found.rewritten


def test_reasons_for_other_code_are_refused():
    source = open_text("hot.c", (CASES / "hot-loop.c").read_text(), target="x86-64", llc=tools.tool("llc-19"))
    with pytest.raises(OtherCodeError, match=r"llc 19 is built without assertions.* makes other code before greedy"):
        replay(source, "hot")


def greedy_steps(*arguments):
    command = ["steps", str(CASES / "hot-loop.c"), "--target", "x86-64", "--decisions", "--json", *arguments]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    return [step for step in json.loads(result.stdout)["steps"] if step["pass"] == "greedy"]


def test_the_steps_command_lists_the_decisions():
    step = greedy_steps("--llc", tools.tool("llc-22"))[-1]
    assert step["decisions_from"] == "the embedded LLVM"
    assert {"assign", "evict", "split", "spill"} <= {decision["kind"] for decision in step["decisions"]}
    last = {decision["value"]: decision for decision in step["decisions"]}
    ended = {value: decision["register"] for value, decision in last.items() if decision["kind"] == "assign"}
    assert sorted(ended.values()) == sorted(
        register_map(log_of("-debug-only=regalloc", "-relocation-model=pic")).values()
    )


def test_the_steps_command_says_why_there_are_none():
    step = greedy_steps("--llc", tools.tool("llc-19"))[-1]
    assert "decisions" not in step
    assert any("makes other code" in note for note in step["notes"])
