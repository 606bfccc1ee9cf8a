"""No command or API call destroys an input, and all of them write through one guard."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import mirviz as api
from mirviz.output_file import FileChanged, OutputFile, write_or_keep_both
from tests.support.tools import llc, posix_only, run, tool

PACKAGE = Path(api.__file__).parent
PROGRAM = '#include "table.tbl"\nint f(int x) { return x * FACTOR; }\n'
MIR = """\
# RUN: llc -mtriple=x86_64-- -run-pass=none %s -o -
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $edi
    %0:gr32 = COPY $edi
    %1:gr32 = MOV32ri 7
    $eax = COPY %0
    RET 0, $eax
...
---
name: g
body: |
  bb.0:
    %0:gr32 = MOV32ri 9
    RET 0
...
"""
WRITING_METHODS = {"write_text", "write_bytes", "unlink", "rename", "truncate", "symlink_to", "hardlink_to"}
WRITING_CALLS = {"os.replace", "os.remove", "shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.move", "QFile"}


def writes_a_file(call):
    name = ast.unparse(call.func)
    last = name.rpartition(".")[2]
    words = [each.value for each in (*call.args, *(k.value for k in call.keywords)) if isinstance(each, ast.Constant)]
    if name == "edit.rename":  # of a register
        return False
    if last == "open":
        return any(isinstance(word, str) and set(word) <= set("rwaxbt+") and set(word) & set("wax+") for word in words)
    return (
        last in WRITING_METHODS or name in WRITING_CALLS or (last == "replace" and len(call.args) == 1 and "." in name)
    )


def test_only_the_guard_writes_users_files():
    """The exceptions write only into a temporary folder or mirviz's own."""
    own_files = {
        "output_file.py",
        "targets/generate.py",
        "targets/installed.py",
        "llvm/run/shrinking.py",
        "llvm/run/spool.py",
        "llvm/run/cache.py",
        "app/features/saving/recovery.py",
        "llvm/lit/built_in_commands.py",
        "llvm/lit/scratch.py",
        "checks/user_test/command.py",
        "llvm/run/embedded_llc.py",  # stands in for llc; a RUN: line's -o is in the scratch folder
    }
    writers = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if any(isinstance(node, ast.Call) and writes_a_file(node) for node in ast.walk(ast.parse(path.read_bytes())))
    }
    assert writers == own_files


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.c").write_text(PROGRAM)
    Path("table.tbl").write_text("#define FACTOR 5\n")
    Path("a.mir").write_text(MIR)
    return tmp_path


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("output", ["a.c", "soft.txt", "hard.txt", "table.tbl"])
@pytest.mark.parametrize(
    "command",
    [("run", "-o"), ("reduce", "-o"), ("export", "--format=svg", "-o"), ("check", "--step=greedy", "--reproducer")],
)
def test_no_command_replaces_its_input_or_a_header(mirviz, folder, command, output):
    tool("clang-22")
    Path("soft.txt").symlink_to("a.c")
    os.link("a.c", "hard.txt")
    before = contents()
    result = mirviz(command[0], "a.c", *command[1:], output)
    assert result.exit_code == 2 and "is the input" in result.stderr and contents() == before


def test_a_source_file_that_ir_names_is_kept(mirviz, folder):
    run("clang-22", "-g", "-O1", "-S", "-emit-llvm", "a.c")
    os.link("a.c", "hard.txt")
    before = contents()
    assert [mirviz("run", "a.ll", "-o", name).exit_code for name in ("a.c", "hard.txt", "a.ll")] == [2, 2, 2]
    assert contents() == before


def test_a_reproducer_spares_every_file_that_is_checked(mirviz, folder):
    tool("clang-22")
    assert mirviz("check", "a.c", "a.mir", "--step=greedy", "--reproducer", "a.mir").exit_code == 2
    assert Path("a.mir").read_text() == MIR


def test_standard_input_is_recognised_when_redirected_or_piped(mirviz, folder):
    Path("a.mir").write_text(text := f"# mine\n{MIR}")
    with Path("a.mir").open() as file:
        done = subprocess.run([sys.executable, "-m", "mirviz", "run", "-", "-oa.mir"], stdin=file, capture_output=True)
    assert done.returncode == 2 and b"is the input" in done.stderr
    assert mirviz("export", "-", "--format=svg", "-o", "a.mir", stdin=text).exit_code == 2
    assert Path("a.mir").read_text() == text


def test_a_mir_file_replaces_itself_when_only_its_code_changes(mirviz, folder):
    assert mirviz("run", "a.mir", "--passes=dce", "--function=f", "-o", "a.mir").exit_code == 0
    read = llc(Path("a.mir").read_text(), "x86-64", "-run-pass=none").stdout
    assert "MOV32ri 7" not in read and "MOV32ri 9" in read


def test_what_llc_wrote_may_replace_itself(mirviz, folder):
    run("clang-22", "--target=x86_64-linux-gnu", "-g", "-O1", "-S", "-emit-llvm", "a.c")
    run("llc-22", "a.ll", "-stop-after=finalize-isel", "-o", "a.mir")
    assert mirviz("run", "a.mir", "--passes=llc:greedy,llc:virtregrewriter", "-o", "a.mir").exit_code == 0
    assert "%0" not in Path("a.mir").read_text().partition("body:")[2]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("---\nname: f", "# LOST: why this test exists\n---\nname: f"),
        ("    RET 0, $eax", "    ; CHECK-NOT: LOST\n    RET 0, $eax"),
        ("    RET 0, $eax", "    RET 0, $eax ; LOST"),
        ("    liveins: $edi", "    liveins: $edi ; LOST"),
        ("    RET 0\n...\n", "    RET 0\n...\nRegards, LOST\n"),
        ("name: g\n", "name: g\nalignment: 4\nalignment: 8 # LOST\n"),
    ],
)
def test_a_mir_file_is_kept_if_any_of_its_text_would_be_lost(mirviz, folder, old, new):
    Path("a.mir").write_text(text := MIR.replace(old, new))
    result = mirviz("run", "a.mir", "--passes=dce", "-o", "a.mir")
    assert result.exit_code == 2 and "LOST" in result.stderr and Path("a.mir").read_text() == text


@posix_only
def test_a_workspace_is_replaced_only_by_its_own_timeline(mirviz, folder):
    api.load("a.mir", passes="dce").save("w.mirviz")
    Path("link.svg").symlink_to("w.mirviz")
    before = contents()
    assert mirviz("run", "w.mirviz", "-o", "w.mirviz").exit_code == 2
    with pytest.raises(api.MirvizError, match="is the input"):
        api.load("w.mirviz", "f", passes="phi-elim").save("w.mirviz")
    with pytest.raises(api.MirvizError, match="is the input"):
        api.load("w.mirviz")[0].picture().save("link.svg")
    assert contents() == before

    mine = api.load("w.mirviz")
    mine.save("w.mirviz")
    api.load("a.mir", "g", passes="dce").save("w.mirviz")
    with pytest.raises(FileChanged):
        mine.save("w.mirviz")
    assert api.load("w.mirviz").name == "g"


def test_a_file_that_appears_during_the_work_is_kept_too(folder):
    output = OutputFile(Path("out.ll"), ())
    Path("out.ll").write_text("theirs")
    assert write_or_keep_both(output, b"mine").read_text() == "mine"
    assert Path("out.ll").read_text() == "theirs"


@pytest.mark.parametrize("header", ["table.tbl", "in c/odd #$name", "blob.bin"])
def test_the_api_spares_whatever_the_input_includes(folder, monkeypatch, header):
    tool("clang-22")
    Path("in c").mkdir()
    Path("in c/odd #$name").write_text("#define OTHER 2\n")
    Path("blob.bin").write_bytes(b"\0\1")
    Path("a.c").write_text(f'#include <odd #$name>\nchar blob[] = {{\n#embed "blob.bin"\n}};\n{PROGRAM}')
    Path("link.svg").symlink_to(header)
    before, timeline = Path(header).read_bytes(), api.load("a.c", flags=["-Iin c"], passes="dce")
    monkeypatch.chdir("in c")
    with pytest.raises(api.MirvizError, match="is the input"):
        timeline.save(folder / header)
    with pytest.raises(api.MirvizError, match="is the input"):
        timeline[0].picture().save(folder / "link.svg")
    assert (folder / header).read_bytes() == before


@pytest.mark.parametrize("test", ["sh judge {}", "cc {}&&./a.out|cmp - judge", "sh -c 'cc {} && ./a.out <judge'"])
@pytest.mark.parametrize("command", [("reduce", "-o"), ("check", "--function=f", "--step=greedy", "--reproducer")])
def test_the_files_of_the_users_test_are_kept(mirviz, folder, command, test):
    tool("clang-22")
    Path("judge").write_text("exit 0\n")
    result = mirviz(command[0], "a.c", "--test", f"true || {{ {test}; }}", *command[1:], "judge")
    assert result.exit_code == 2 and "is the input" in result.stderr and Path("judge").read_text() == "exit 0\n"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("b.c", 'asm(".incbin \\"blob.svg\\"");\n'),
        ("b.c", '#define EMBED(file) asm(".incbin \\"" #file "\\"");\nEMBED(blob.svg)\n'),
        ("b.c", 'asm(".include \\"blob.svg\\"");\n'),
        ("b.ll", 'module asm "\\09.incbin\\09\\22blob.svg\\22"\n'),
    ],
)
def test_a_file_that_inline_assembly_reads_is_kept(mirviz, folder, name, code):
    tool("clang-22")
    Path("blob.svg").write_text("nop\n")
    Path(name).write_text(code + ("int f(void) { return 1; }\n" if name == "b.c" else "define i8 @f() { ret i8 1 }\n"))
    result = mirviz("export", name, "-o", "blob.svg")
    assert result.exit_code == 2 and "is the input" in result.stderr
    with pytest.raises(api.MirvizError, match="is the input"):
        api.load(name)[0].picture().save("blob.svg")
    assert Path("blob.svg").read_text() == "nop\n"
