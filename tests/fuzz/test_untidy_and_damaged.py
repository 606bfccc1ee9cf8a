"""Exercises, graphs, lessons, debug output, IR, RUN: lines and settings: untidy, damaged, or past their limits."""

import json
import os
import re

import pytest

from mirviz.files import SAMPLES
from mirviz.ir.module import IrModule
from mirviz.ir.types import TypeKind
from mirviz.lessons.reader import read_lesson
from mirviz.mir import demangling
from mirviz.sources.compile_database import find_entry
from tests.fuzz import compiler_text
from tests.support import tools
from tests.support.capped import capped

GRAPH = "// A puzzle\ngraph puzzle {\n  K = 2\n  a [cost=9]\n  a -- b -- c -- a\n}\n"
PASTED = {
    "fenced": lambda text: f"```\n{text}```\nWhy does it spill?\n",
    "coloured": lambda text: re.sub(r"(?m)^.+", "\x1b[32m\\g<0>\x1b[0m", text),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
}


@pytest.mark.parametrize("how", PASTED)
@pytest.mark.parametrize("text", [GRAPH, (SAMPLES / "exercise.tac").read_text()], ids=["graph", "exercise"])
def test_a_pasted_exercise_reads_like_the_clean_one(mirviz, text, how):
    clean, pasted = (mirviz("steps", "-", "--decisions", stdin=each) for each in (text, PASTED[how](text)))
    assert "color: " in clean.stdout and pasted.stdout == clean.stdout


def test_a_nul_in_a_graph_hides_nothing(mirviz):
    assert mirviz("steps", "-", stdin=GRAPH.replace("\n", "\0\n", 1)).stdout == mirviz("steps", "-", stdin=GRAPH).stdout


@pytest.mark.parametrize("how", ["coloured", "no-break spaces"])
def test_a_pasted_lesson_reads_like_the_clean_one(tmp_path, how):
    text = "# Sums\n\n> registers 2\n> ask live-out bb.0:0\n```\na = 1\nreturn a\n```\nWhat is live?\n"
    (path := tmp_path / "a.lesson").write_text(PASTED[how](text), "utf-8")
    (page,) = read_lesson(path).pages
    assert (page.caption, page.question.judge("a").share) == ("What is live?", 1)


@pytest.mark.parametrize("reader", ["greedy", "scheduler", "coalescer"])
def test_spaces_at_the_ends_of_debug_output_change_no_reason(mirviz, reader):
    def reasons(log):
        records = mirviz("steps", "-", "--decisions", "--json", stdin=log).records
        keys = ("events", "decisions", "regions", "notes")
        return [[step.get(key) for key in keys] for record in records for step in record["steps"]]

    pytest.importorskip("llvmlite")
    log = next(iter(compiler_text.SUBJECTS[reader].seeds()))
    assert re.search("dequeue|assign|pick |left-alone", json.dumps(clean := reasons(log)))
    assert reasons(log.replace(b"\n", b"  \n")) == clean == reasons(re.sub(rb"[ \t]+\n", b"\n", log))


def test_a_test_that_llc_cannot_read_for_its_byte_order_mark_says_so(mirviz):
    tools.tool("llc-22")
    test = "; RUN: llc -mtriple=aarch64 < %s\ndefine void @f() { ret void }\n"
    assert "byte order mark" in mirviz("check", "-", "--run", "1", stdin=test.encode("utf-8-sig")).output
    assert "byte order mark" not in mirviz("check", "-", "--run", "1", stdin=test).output


@tools.posix_only
def test_a_path_that_is_not_utf8_does_not_spoil_a_compile_database(tmp_path):
    entry = b'[{"directory": ".", "file": "a.c", "arguments": ["cc", "-DNAME=caf\xe9", "a.c"]}]'
    (tmp_path / "compile_commands.json").write_bytes(entry)
    assert [os.fsencode(*flag) for flag in find_entry(tmp_path / "a.c").command.flags] == [b"-DNAME=caf\xe9"]


def test_ir_that_is_cut_short_is_read_as_far_as_it_goes():
    assert IrModule("define void @f() {\n  unreachable").functions["f"].body == "\n  unreachable"


def test_a_number_of_thousands_of_digits_is_no_type():
    many = "9" * 5000
    module = IrModule(f"@g = global i8 0, align {many}\ndeclare void @f(i{many}, [{many} x i8])")
    assert [each.type.kind for each in module.functions["f"].signature.parameters] == [TypeKind.OTHER] * 2


def test_a_type_that_is_nested_too_deep_is_not_run(mirviz):
    tools.tool("llc-22")
    ir = f"define i32 @f({'{' * 900}i32{'}' * 900} %a, i32 %b) {{\n  ret i32 %b\n}}\n"
    assert "not run: " in mirviz("check", "-", "--target", "x86_64-linux-gnu", stdin=ir).stdout


@pytest.mark.parametrize("value", ["[" * 100_000, "9" * 100_000])
def test_a_target_file_past_pythons_limits_is_refused(tmp_path, monkeypatch, value):
    (tmp_path / "aarch64").mkdir()
    (tmp_path / "aarch64/target.toml").write_text(f"guess_order = {value}")
    monkeypatch.setenv("MIRVIZ_TARGETS", str(tmp_path))
    status, said = capped("steps", SAMPLES / "phi-web.aarch64.mir")
    assert status == 2 and "target.toml: has a value that is nested too deep" in said


@pytest.mark.parametrize(
    ("test", "limit"),
    [
        ("; RUN: llc " + '"a" ' * 100_000, "at most 100,000 characters"),
        ("; DEFINE: %{a} = " + "a" * 90_000 + "\n; RUN: llc %{a}" * 100_000, "2,000,000 characters in all"),
    ],
    ids=["one", "all"],
)
def test_run_lines_past_a_limit_are_refused(test, limit):
    status, said = capped("steps", "-", "--run", "1", input=f"{test}\ndefine void @f() {{ ret void }}\n".encode())
    assert status == 2 and limit in said


def doubled(times):
    """The name of `f(a<int>, a<a<int>, a<int>>, ...)`, in which each parameter holds the one before twice."""
    return "_Z1f1aIiE" + "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:times])


@pytest.mark.parametrize("name", [doubled(2), doubled(8), "_Z1fIJiiEEvDpT_", "_RNvC5crate4main", "?f@@YAHH@Z"])
def test_names_are_demangled_as_llvm_does_it(name):
    program = "llvm-undname-22" if name[0] == "?" else "llvm-cxxfilt-22"
    assert demangling.demangled(name) == tools.run(program, name).stdout.strip().splitlines()[-1]


@pytest.mark.parametrize("times", [16, 36])
def test_a_name_that_expands_too_far_stays_mangled_and_spares_the_next(tmp_path, times):
    names = (doubled(times), "_Z1fIJiiEEvDpT_")
    mir = "".join(f"---\nname: {name}\nbody: |\n  bb.0:\n    RET\n...\n" for name in names)
    with (tmp_path / "out").open("w+") as output:
        assert capped("info", "-", input=mir.encode(), stdout=output)[0] == 0
    said = (tmp_path / "out").read_text()
    assert names[0] in said and "void f<int, int>(int, int)" in said
