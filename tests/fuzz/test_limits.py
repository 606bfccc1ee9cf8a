"""The command in a process of its own: past the limits, short of disk or memory, and given files that mean harm."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from mirviz.files import SAMPLES
from tests.support.capped import cap, capped
from tests.support.tools import run

SAMPLE = SAMPLES / "select-fold.aarch64.mir"
pty = pytest.importorskip("pty")
HEAD = "# RUN: llc -mtriple=aarch64 %s\nname: f\nbody: |\n"


TOO_MUCH = {
    "1,000,000 characters": lambda: f"{HEAD}  bb.0:\n    RET {'1, ' * 4_000_000}",
    "200,000 blocks": lambda: HEAD + "".join(f"  bb.{number}:\n" for number in range(1_000_000)),
    "2,000,000 lines": lambda: f"{HEAD}  bb.0:\n" + "    A\n" * 2_000_001,
    "20,000,000 lines": lambda: HEAD + "\n" * 50_000_000,
    "200,000 functions": lambda: "---\nname: f\n" * 1_000_000,
    "100 levels": lambda: "name: f\nstack:\n  " + "- " * 100_000,
    "100 'successors:' lines": lambda: f"{HEAD}  bb.0:\n" + "    successors: %bb.0\n" * 100_000,
    "no aliases": lambda: "name: f\nx:\n" + "".join(f"  - &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99)),
    "not an operand": lambda: f"{HEAD}  bb.0:\n    RET {'9' * 900_000}",
    "expected a register": lambda: f"{HEAD}  bb.0:\n    %{'9' * 900_000} = A",
}


@pytest.mark.parametrize("limit", TOO_MUCH)
def test_past_a_limit_a_file_is_refused_within_the_caps(limit):
    status, said = capped("info", "-", input=TOO_MUCH[limit]().encode())
    assert status == 2 and limit in said and len(said) < 1000


def test_an_input_without_end_or_too_large_is_refused(tmp_path):
    with (tmp_path / "sparse.log").open("wb") as file:
        file.truncate(3 << 30)
    with Path("/dev/zero").open("rb") as zeros:
        status, said = capped("info", "-", tmp_path / "sparse.log", stdin=zeros)
    assert (status, said.count("over the limit of 512 MB")) == (2, 2)


def test_a_small_workspace_that_unpacks_to_too_much_is_refused(tmp_path):
    with ZipFile(path := tmp_path / "x.mirviz", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("mirviz", "1\n")
        with archive.open("run.json", "w") as member:
            member.writelines(b" " * (1 << 20) for _ in range(129))
    status, said = capped("info", path)
    assert status == 2 and "over the limit of 128 MB" in said


def test_loops_nested_deeper_than_python_recurses(mirviz):
    depth = sys.getrecursionlimit() + 100
    heads = "".join(f"  bb.{n}:\n    ISB 15\n" for n in range(1, depth + 1))
    latches = "".join(f"  bb.{depth + 1 + n}:\n    CBZW %0, %bb.{depth - n}\n" for n in range(depth))
    text = f"{HEAD}  bb.0:\n    %0:gpr32 = MOVi32imm 1\n{heads}{latches}  bb.{2 * depth + 1}:\n    RET_ReallyLR\n"
    [record] = mirviz("stats", "-", "--json", stdin=text).records
    assert max(loop["depth"] for loop in record["loops"]) == depth


def test_a_nest_of_60000_loops_is_found_under_the_cap():
    script = """from mirviz.analysis.flow import Flow
heads = {n: (n + 1,) for n in range(60_001)}
latches = {60_001 + n: (60_000 - n, 60_002 + n) for n in range(60_000)}
assert Flow(heads | latches).depth(60_000) == 60_000"""
    subprocess.run([sys.executable, "-c", script], check=True, preexec_fn=cap)


@pytest.mark.parametrize("command", ["run", "export"])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, command):
    (old := tmp_path / "out.svg").write_text("old")
    room = 4000 if command == "export" else 100  # Graphviz reads the graph from a temporary file
    status, said = capped(command, SAMPLE, "-o", old, file_bytes=room, env={**os.environ, "PATH": ""})
    assert (status, said) == (2, f"{old}: cannot be written: File too large\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_under_a_compiler_is_said():
    run("llc-22", "--version")
    status, said = capped("steps", SAMPLE, "--passes", "llc:machine-cse", file_bytes=100)
    assert status == 2 and "cannot be run: File too large" in said


@pytest.mark.parametrize("command", ["info", "run"])
def test_a_full_standard_output_is_said(command):
    with Path("/dev/full").open("wb") as full:
        assert capped(command, SAMPLE, stdout=full) == (2, "cannot write output: No space left on device\n")


@pytest.mark.parametrize("command", ["info", "run", "check"])
def test_a_closed_standard_output_is_said(command):
    closing = ["sh", "-c", '"$@" >&-', "sh", sys.executable, "-m", "mirviz", command, SAMPLE]
    done = subprocess.run(closing, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "cannot write output: Bad file descriptor\n")


def test_a_pipe_can_be_the_file():
    assert capped("check", "/dev/stdin", input=SAMPLE.read_bytes()) == (0, "")


def test_any_name_prints_in_any_locale(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9 \xd0\xb6'\".MIR")
    path.write_bytes(SAMPLE.read_bytes())
    assert capped("steps", path, env={**os.environ, "PYTHONIOENCODING": "ascii:strict"}) == (0, "")


@pytest.mark.parametrize("words", [["steps"], ["run"], ["export", "-o", "-"], ["info", "--function", "g"]])
def test_control_characters_do_not_reach_the_terminal(tmp_path, words):
    path = tmp_path / "\x1b]0;a\x07.mir"
    path.write_text('name: "\\e[2Jf"\nbody: |\n  bb.0:\n    RET &"\x1bc\x9b"\n---\nname: h\n')
    screen, terminal = pty.openpty()
    with subprocess.Popen([sys.executable, "-m", "mirviz", *words, path], stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError):  # how a terminal ends
            while chunk := os.read(screen, 1 << 16):
                shown += chunk
    os.close(screen)
    assert "\ufffd" in shown.decode() and not set("\x1b\x07\x9b") & set(shown.decode())


@pytest.mark.parametrize("name", ["@flags.mir", "./-o.mir", "$(touch made).mir"])
def test_opening_a_file_runs_and_writes_nothing_that_it_names(mirviz, tmp_path, monkeypatch, name):
    run("llc-22", "--version")
    monkeypatch.chdir(tmp_path)
    asked = "-mtriple=aarch64 -o made -load=./made.so -pass-remarks-output=made @flags.mir -info-output-file made"
    Path("flags.mir").write_text("-pass-remarks-output=made")
    Path(name).write_text(f"# RUN: touch made; llc {asked} %s > made\n{SAMPLE.read_text()}")
    before = sorted(tmp_path.iterdir())
    assert mirviz("check", name, "--passes", "llc:machine-cse").exit_code == 0
    assert mirviz("steps", name, "--", "-start-before=greedy", "-stop-after=greedy").stdout
    assert sorted(tmp_path.iterdir()) == before
