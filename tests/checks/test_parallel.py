"""Checking a module's functions in worker processes gives the verdicts of checking each alone."""

import random

import psutil
import pytest

from mirviz.checks import check_steps
from mirviz.project import parallel
from mirviz.project.failures.checking import open_with_verifier, steps_without_events
from mirviz.project.failures.verdicts import ModuleCheck
from mirviz.project.parallel import ParallelWork
from mirviz.project.worker import Worker
from mirviz.sources import Input, Options, open_source
from mirviz.sources.recorded_function import RecordedFunction
from tests.support import faults, tools
from tests.support.modules import MANY


@pytest.fixture(autouse=True)
def workers_at_once(monkeypatch):
    monkeypatch.setattr(parallel, "LEAST_CHARACTERS", 0)
    monkeypatch.setattr(parallel, "core_count", lambda: 2)


def log():
    return tools.run("llc-22", "-print-changed", "-o", "-", text=MANY).stderr


def together_and_alone(source, names):
    source.prepare(names)
    check = ModuleCheck(source, names)
    return [check.verdict(name) for name in names], [ModuleCheck(source, [name]).verdict(name) for name in names]


def test_a_planted_fault_is_blamed():
    fault = faults.plant(log(), faults.drop_def, random.Random(0), onwards=False, tries=40)
    source = open_source(Input("planted.log", fault.log.encode()))
    together, alone = together_and_alone(source, source.names())
    (broken,) = [verdict for verdict in together if not verdict.ok]
    assert broken.name == fault.name
    assert str(broken.problems[0].at) in fault.places
    assert together == alone


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "riscv64-linux-gnu"])
def test_code_is_run_where_it_can_be(target):
    source = open_with_verifier(open_source(Input("many.ll", MANY.encode()), Options(target=target)))
    together, alone = together_and_alone(source, ["small0", "small1", "crowded"])
    assert all(verdict.ok and bool(verdict.behaviour.inputs_run) == ("x86" in target) for verdict in together)
    assert [(each.checks, each.not_covered, each.hints) for each in together] == [
        (each.checks, each.not_covered, each.hints) for each in alone
    ]


def verdict_of(dumps):
    return check_steps(steps_without_events(dumps, dumps.name))


def test_a_killed_worker_loses_no_function_and_all_end():
    source, earlier = open_source(Input("many.log", log().encode())), set(psutil.Process().children())
    first, *others = source.names()
    checks = ParallelWork(source.names(), lambda name: RecordedFunction(source, name, "last"), verdict_of)
    assert checks.take(first)[1].ok
    workers = set(psutil.Process().children()) - earlier
    for worker in workers:
        worker.kill()
    for name in others:
        dumps, verdict = checks.take(name)
        assert dumps.name == name
        assert verdict in (None, verdict_of(dumps))
    assert len(workers) == 2
    assert not psutil.wait_procs(set(psutil.Process().children()) - earlier, timeout=60)[1]


@pytest.mark.parametrize("command", [("steps", "--ir"), ("stats", "--registers=5"), ("steps", "--step=no-such-pass")])
def test_steps_and_stats_print_what_one_process_does(mirviz, monkeypatch, command):
    alone, started = mirviz(*command, "-", "--json", stdin=MANY), []
    monkeypatch.setattr(parallel, "core_count", lambda: 3)
    monkeypatch.setattr("mirviz.cli.report._LEAST_BLOCKS_FOR_WORKERS", 0)
    monkeypatch.setattr(Worker, "submit", lambda *given, submit=Worker.submit: started.append(submit(*given)))
    together = mirviz(*command, "-", "--json", stdin=MANY)
    assert len(started) == len(alone.records) > 1
    assert (together.stdout, together.exit_code) == (alone.stdout, alone.exit_code)
