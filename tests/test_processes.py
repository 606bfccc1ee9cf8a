import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirviz import processes
from mirviz.llvm.run import tools
from mirviz.llvm.run.clang_flags import read_command
from mirviz.llvm.run.process import CompilerRun

WORDS = st.lists(st.text("a \\\"'#$:", max_size=6), max_size=4)


@given(WORDS)
def test_windows_words_survive_the_standard_librarys_quoting(words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert processes.split_command(subprocess.list2cmdline(words)) == words


def test_windows_keeps_backslashes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = processes.split_command(r'-IC:\src -I"C:\Program Files\a" -I\\host\O\'Brien -DNAME=\"x\"')
    assert words == [r"-IC:\src", r"-IC:\Program Files\a", r"-I\\host\O\'Brien", '-DNAME="x"']


def test_a_command_of_cl_is_respelled():
    line = "clang-cl.exe /nologo -TP /DA=1 /I inc /O2 /Ob2 -std:c++17 /GL /Foa.obj -c a.cpp"
    command = read_command(line.split())
    assert command.flags == (("-DA=1",), ("-Iinc",), ("-O2",), ("-std=c++17",), ("-GL",))
    assert (command.language, command.source.name) == ("c++", "a.cpp")


def test_a_tree_is_killed_and_a_dead_one_is_no_error():
    child = "import subprocess, sys; p = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])"
    command = [sys.executable, "-c", f"{child}; print(p.pid, flush=True); p.wait()"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, process_group=0) as leader:
        leader.stdout.readline()
        processes.kill_tree(leader.pid)
        assert leader.communicate(timeout=30)[0] == b""  # the pipe closes only when the grandchild has gone too
    processes.kill_tree(leader.pid)


def test_macos_refusing_to_signal_a_dead_group_is_no_error(monkeypatch):
    asked = []

    def refuse(*arguments):
        asked.append(arguments)
        raise PermissionError

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(os, "killpg", refuse, raising=False)
    processes.kill_tree(12345)
    assert asked == [(12345, 9)]


@pytest.mark.parametrize(("status", "crashed"), [(0, False), (1, False), (255, False), (-6, True), (0xC0000005, True)])
def test_crashes_are_told_from_failures(status, crashed):
    assert processes.is_crash(status) == crashed


def test_reading_a_log_while_it_grows_loses_nothing():
    script = "import sys, time\nfor n in range(2000): print(n, file=sys.stderr); time.sleep(0.01 * (n % 99 == 0))"
    with CompilerRun([sys.executable, "-c", script]) as run:
        read = b"".join(run.chunks())
    assert read == run.log[:] == "".join(f"{n}\n" for n in range(2000)).encode()


def test_homebrews_versioned_llvm_is_found(tmp_path, monkeypatch):
    (folder := tmp_path / "opt" / "llvm@18" / "bin").mkdir(parents=True)
    (llc := folder / f"llc{tools._SUFFIX}").touch(0o755)
    monkeypatch.setattr(tools, "_FOLDERS", [each.replace("/opt/homebrew", str(tmp_path)) for each in tools._FOLDERS])
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [tool.path for tool in tools.installed("llc")] == [str(llc)]
