"""Things that go wrong around the window: each gets a clear message, loses nothing, and leaves no process."""

import time
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mirviz.app.features.problems.background_check import BackgroundCheck
from mirviz.files import SAMPLES
from mirviz.project.opening import Request
from mirviz.sources import Input, Options
from mirviz.view.viewpoint import Selection
from tests.support.endless import ENDLESS
from tests.support.tools import posix_only, tool

CHAIN = SAMPLES / "chain-reaction.aarch64.mir"
IR = "define i32 @f(i32 %a) {\n  ret i32 %a\n}\n"


@pytest.fixture
def stuck(app, tmp_path):
    """The window with a sample open, and an llc at work that will never finish. Gives that llc's processes."""
    llc = tmp_path / "llc"
    llc.write_text('#!/bin/sh\n[ "$1" = --version ] && echo "LLVM version 22.1.0" && exit\nsleep 500\n')
    llc.chmod(0o755)
    app.open(CHAIN).press("Right")
    app.session.open(Request(Input("f.ll", IR.encode()), Options(llc=str(llc))))
    worker = psutil.Process(app.session.jobs.workers["timeline"].pid)
    app.wait_until(lambda: len(worker.children(recursive=True)) >= 2)
    return [worker, *worker.children(recursive=True)]


def all_gone(processes):
    return all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(processes, timeout=5)[1])


@posix_only
def test_cancel_ends_llc_and_keeps_the_view(app, stuck):
    app.click_point(app.window.status.cancel)
    assert all_gone(stuck) and app.viewpoint.step.name == "opt-phis"
    assert app.window.status.currentMessage().startswith("Cancelled")
    assert app.open(SAMPLES / "phi-web.x86.mir").viewpoint.function.target.name == "x86-64"


@posix_only
def test_closing_during_a_job_leaves_no_process(app, stuck):
    app.window.close()
    assert all_gone(stuck)


@posix_only
def test_a_killed_llc_is_reported(app, stuck, tmp_path):
    (tmp_path / "next").symlink_to("/bin/true")
    (tmp_path / "next").replace(tmp_path / "llc")  # a run that looks for the failing pass must not hang too
    for process in stuck[1:]:
        process.kill()
    assert "llc was killed" in app.settle().error and app.viewpoint.step.name == "opt-phis"


@posix_only
def test_a_killed_worker_is_reported_and_takes_llc_with_it(app, stuck):
    stuck[0].kill()
    assert "killed" in app.settle().error and all_gone(stuck[1:]) and app.viewpoint.step.name == "opt-phis"


def test_a_killed_layout_worker_still_ends_in_a_picture(app):
    app.open(CHAIN)
    layout = psutil.Process(app.session.jobs.workers["layout"].pid)
    layout.suspend()
    app.session.open(Request(Input(str(SAMPLES / "phi-web.x86.mir"))))
    app.wait_until(lambda: app.session.jobs.workers["layout"]._running)
    layout.kill()
    assert app.settle().window.cfg.code_picture.viewpoint.function.target.name == "x86-64"
    assert "interrupted" in app.window.status.currentMessage()


def test_a_very_long_function_is_drawn_and_stepped(app):
    blocks = "".join(f"bb.{n}:\n  %{n + 1}:gpr32 = ADDWrr %{n}, %{n}\n" for n in range(3000))
    app.open_text(blocks + "  RET_ReallyLR\n", passes=("dce",)).press("Down", "Down", "Shift+Right")
    assert len(app.window.cfg.code_picture.boxes) == 3000 and "Value %" in app.inspector_text()
    assert app.press("Right").window.cfg.code_picture.viewpoint.step.name == "dce"


@posix_only
def test_a_note_made_while_another_file_opens_is_not_lost(app, stuck):
    app.session.select(Selection(app.viewpoint.function.blocks[0].id))
    app.press("H")
    assert all_gone(stuck) and len(app.viewpoint.markup.annotations) == 1


def test_a_fault_in_taking_a_step_is_reported_and_the_next_file_opens(app, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("mirviz.app.background.precomputing.size_of", lambda function: 1 / 0)
        assert "mirviz itself failed" in app.open(CHAIN).error
    assert app.open(CHAIN).press("Right").viewpoint.step.name == "opt-phis"


def test_an_unused_process_is_ended_and_comes_back_when_needed(app):
    jobs = app.open(CHAIN).session.jobs
    checker = psutil.Process(jobs.workers["check"].pid)
    jobs.end_unused()
    assert all_gone([checker])
    app.open(SAMPLES / "phi-web.x86.mir").press("Alt+7")
    assert app.window.findChild(BackgroundCheck).verdict.checked == len(app.session.steps)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder of the window and of all that it starts."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


def assert_closes_cleanly(app, scratch):
    workers = [psutil.Process(each.pid) for each in app.session.jobs.workers.values() if each.pid]
    started = [process for worker in workers for process in (worker, *worker.children(recursive=True))]
    app.window.close()
    app.wait_until(lambda: not list(scratch.iterdir()), 20)
    assert all_gone(started)


@pytest.mark.parametrize("how", ["cancel", "kill"])
def test_a_job_that_is_ended_leaves_no_file(scratch, app, how):
    folders = []
    app.session.jobs.run("some", "Working", mkdtemp, on_result=folders.append)
    app.settle().session.jobs.run("some", "Working", time.sleep, 500, on_result=print)
    app.wait_until(lambda: app.session.jobs.workers["some"]._running)
    assert Path(folders[0]).is_dir()
    app.session.jobs.interrupt() if how == "cancel" else psutil.Process(app.session.jobs.workers["some"].pid).kill()
    app.wait_until(lambda: not Path(folders[0]).exists(), 20)


def test_a_killed_emulator_is_reported_and_the_next_run_works(scratch, app):
    tool("llc-22")
    jobs, panel = app.session.jobs, app.open_text(ENDLESS, "a.ll").press("Shift+X").window.panel("Run")
    assert "10" in app.press("Ctrl+A").type("2").press("Return").window.panel("Run").status.text()
    function, emulator = app.viewpoint.function, psutil.Process(jobs.workers[jobs._host("run")].pid)
    app.press("Shift+X", "Ctrl+A").type("1")
    idle = emulator.cpu_times().user
    QTest.keyClick(app.window.focusWidget(), Qt.Key.Key_Return)
    app.wait_until(lambda: emulator.cpu_times().user > idle + 0.05)
    emulator.kill()
    assert "killed" in app.settle().window.panel("Run").status.text() and app.viewpoint.function is function
    assert app.press("Shift+X", "Ctrl+A").type("4").press("Return") and panel.status.text() == "Returned 20."
    assert_closes_cleanly(app, scratch)


@posix_only
def test_a_killed_embedded_llvm_is_reported_and_the_next_run_works(scratch, app):
    pytest.importorskip("llvmlite")
    request = Request(Input("a.ll", ENDLESS.encode()), Options(llc="embedded"))
    app.open(CHAIN).press("Right").session.open(request)
    while app.session.is_loading:
        if pid := app.session.jobs.workers["timeline"].pid:
            with suppress(psutil.Error):
                for process in psutil.Process(pid).children():
                    process.kill()
        QTest.qWait(5)
    assert "the embedded LLVM was killed" in app.settle().error and app.viewpoint.step.name == "opt-phis"
    app.session.open(request)
    assert app.settle().viewpoint.function.name == "spin" and not app.error
    assert_closes_cleanly(app, scratch)
