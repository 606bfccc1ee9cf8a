"""The embedded LLVM in llc's place. llc 22 is the same release, so it gives the expected code."""

import pytest

from mirviz import load
from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.sources import Input, Options, open_source
from tests.support.cases import CASES
from tests.support.plant import plug_in
from tests.support.tools import posix_only, run, tool

pytest.importorskip("llvmlite")

SAMPLE = SAMPLES / "weighted-sums.ll"
INLINE_ASSEMBLY = """target triple = "riscv64-linux-gnu"
define i32 @f(i32 %a) {
  %b = call i32 asm "add $0, $1, $1", "=r,r"(i32 %a)
  ret i32 %b
}
define i32 @g(i32 %a) { ret i32 %a }
"""
UNSELECTABLE = """target triple = "x86_64-linux-gnu"
define i32 @before(i32 %a) { ret i32 %a }
define i32 @f(i32 %a) {
  %b = call i32 @llvm.aarch64.crc32b(i32 %a, i32 %a)
  ret i32 %b
}
define i32 @after(i32 %a) { ret i32 %a }
"""


def steps_of(origin, name=None, llc="embedded", **options):
    source = open_source(
        Input("f.ll", origin.encode()) if isinstance(origin, str) else origin, Options(llc=llc, **options)
    )
    return list(source.steps(name or source.names()[0]))


def code(steps):
    return [(step.name, [line.text for line in step.function.instructions()]) for step in steps if step.changed]


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("-mtriple=x86_64-linux-gnu", "-mcpu=haswell", "-frame-pointer=all"),
        ("-mtriple=riscv64-linux-gnu", "-mattr=+m", "-O1"),
        ("-mtriple=powerpc64le-linux-gnu", "-regalloc=basic"),
    ],
)
def test_its_steps_are_llc_s(flags):
    own, expected = (steps_of(Input(str(SAMPLE)), llc=llc, flags=flags) for llc in ("embedded", tool("llc-22")))
    assert code(own) == code(expected) and own[-1].assembly == expected[-1].assembly


def test_it_compiles_bitcode_and_clang_s_ir(tmp_path):
    run("llvm-as-22", SAMPLE, "-o", tmp_path / "f.bc")
    for path in (tmp_path / "f.bc", CASES / "hot-loop.c"):
        assert code(steps_of(Input(str(path)))) == code(steps_of(Input(str(path)), llc=tool("llc-22")))


def test_with_no_llc_it_compiles_ir_and_says_what_the_rest_needs(mirviz, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert mirviz("stats", SAMPLE).exit_code == mirviz("steps", SAMPLE, "--passes", "dce").exit_code == 0
    assert "conda-forge llvm-tools" in mirviz("steps", SAMPLE, "--passes", "llc:machine-cse").stderr
    assert "conda-forge llvm-tools" in mirviz("exec", SAMPLE, "--args", "0,0,0,0,1,1,1,1,1,1").stderr
    assert "conda-forge clang" in mirviz("steps", CASES / "hot-loop.c").stderr


def test_with_clang_and_no_llc_a_miscompile_is_found_and_its_suspects_are_named(mirviz, monkeypatch, tmp_path):
    fault = "-mllvm -plant-after=machine-sink -mllvm -plant-function=f -mllvm -plant-kind=immediate"
    (tmp_path / "clang").write_text(f'#!/bin/sh\nexec {tool("clang-22")} -fplugin={plug_in()} {fault} "$@"\n')
    (tmp_path / "clang").chmod(0o755)
    (source := tmp_path / "f.c").write_text("int f(int a, int b) { return a * b + 77; } int g(int a) { return -a; }")
    monkeypatch.setenv("PATH", str(tmp_path))
    wrong, right = mirviz("check", source, "--json").records
    assert wrong["witness"]["got"] != wrong["witness"]["expected"]
    assert "plant" in wrong["suspects"]
    assert right["ok"] and right["inputs_run"]
    assert "or an earlier pass" in mirviz("check", source).stdout


def test_with_no_llc_greedy_s_decisions_are_listed_and_reach_python(mirviz, monkeypatch):
    monkeypatch.setenv("PATH", "")
    listed = mirviz("steps", SAMPLE, "--step", "greedy", "--decisions").stdout
    decisions = load(SAMPLE)["greedy"].decisions
    assert decisions[-1].startswith("The queue is empty")
    assert all(text in listed for text in decisions)


def test_choosing_it_where_it_is_absent_says_how_to_install_it(mirviz, monkeypatch):
    monkeypatch.setattr("mirviz.llvm.run.embedded.is_installed", lambda: False)
    assert "pip install llvmlite" in mirviz("steps", SAMPLE, "--llc", "embedded").stderr


def test_an_abort_is_blamed_on_its_function_and_pass():
    assert steps_of(UNSELECTABLE, "before")[-1].stopped is None
    failed = steps_of(UNSELECTABLE, "f")[-1]
    assert failed.name == "x86-isel" and "Cannot select" in failed.stopped
    with pytest.raises(MirvizError, match="after was not reached, since f fails"):
        steps_of(UNSELECTABLE, "after")


@posix_only
def test_a_failed_assertion_is_quoted():
    assert "Assertion `" in steps_of(Input(str(SAMPLE)), flags=("-start-before=greedy",))[-1].stopped


@pytest.mark.parametrize("name", ["f", "g"])
def test_inline_assembly_for_another_machine_costs_only_the_assembly_text(name):
    steps = steps_of(INLINE_ASSEMBLY, name)
    assert code(steps) == code(steps_of(INLINE_ASSEMBLY, name, tool("llc-22"))) and not steps[-1].stopped


@pytest.mark.parametrize(
    ("flags", "message"),
    [(("-no-such",), "has no option -no-such"), (("-regalloc=none",), "option named 'none'"), (("-O7",), "-O7 is not")],
)
def test_a_wrong_flag_is_an_error(flags, message):
    with pytest.raises(MirvizError, match=message):
        steps_of(Input(str(SAMPLE)), flags=flags)


def test_an_error_in_the_ir_has_its_place():
    with pytest.raises(MirvizError, match=r"f\.ll:2:10: the embedded LLVM: use of undefined value"):
        steps_of("define i32 @f() {\n ret i32 %x\n}\n")
