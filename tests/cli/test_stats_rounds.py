"""Counts on targets that allocate in several rounds, of functions with no code, and under a profile."""

import re

import pytest

import mirviz as api
from tests.support import tools
from tests.support.cases import CASES
from tests.support.remarks import agree, disagreements, remarks

RISCV_VECTOR = ("--target=riscv64-linux-gnu", "-march=rv64gcv", "-ffreestanding")
TILES = """
#include <immintrin.h>
void ext(void);
void f(char *p, short rows, short columns, int n) {
  __tile1024i a = {rows, columns}, b = {rows, columns};
  __tile_loadd(&a, p, 64);
  __tile_loadd(&b, p + n, 64);
  for (int i = 0; i < n; i++) { __tile1024i t = b; __tile_dpbssd(&t, a, a); __tile_stored(p + i, 64, t); ext(); }
}
"""
KERNEL = """
target triple = "amdgcn-amd-amdhsa"
define void @f(ptr addrspace(1) %p, <2 x float> %v, i32 inreg %n) {
  %a = call i32 asm sideeffect "", "={s20},{s21},{v[8:9]}"(i32 %n, <2 x float> %v)
  call void asm sideeffect "", "{s22},~{s20}"(i32 %a)
  store volatile <2 x float> %v, ptr addrspace(1) %p
  call void asm sideeffect "", "~{v[0:31]},~{v[32:63]}"()
  store volatile <2 x float> %v, ptr addrspace(1) %p
  ret void
}
"""
CALLING_LOOP = """
target triple = "amdgcn-amd-amdhsa"
declare float @g(float)
define float @f(float %a, float %b) {
entry:
  br label %loop
loop:
  %sum = phi float [%a, %entry], [%next, %loop]
  %called = call float @g(float %sum)
  call void asm sideeffect "", "~{s[0:31]},~{s[34:65]},~{s[66:97]}"()
  %next = fadd float %called, %b
  %again = fcmp olt float %next, %sum
  br i1 %again, label %loop, label %done
done:
  ret float %next
}
"""
IRREDUCIBLE = """
target triple = "x86_64-linux-gnu"
declare i1 @g(i32)
define i32 @f(i1 %c, i32 %x) {
  br i1 %c, label %left, label %1
left:
  %a = call i1 @g(i32 %x)
  br i1 %a, label %1, label %done, !prof !0LEFT
1:
  %b = call i1 @g(i32 7)
  br i1 %b, label %left, label %done, !prof !1RIGHT
done:
  ret i32 %x
}
!0 = !{!"branch_weights", i32 99, i32 1}
!1 = !{!"branch_weights", i32 3, i32 1}
!2 = !{!"loop_header_weight", i64 900}
!3 = !{!"loop_header_weight", i64 100}
"""


@pytest.fixture
def stats(mirviz):
    return lambda *args: mirviz("stats", "--json", "--llc", tools.tool("llc-22"), *args).records


def written(tmp_path, source, *flags):
    path = tmp_path / "program.ll"
    tools.run("clang-22", *flags, "-O2", "-S", "-emit-llvm", "-xc", "-", "-o", path, text=source)
    return path


def copies_left(path, *flags):
    """Count the COPYs after llc's last rewriter. Each of these programs has none between two fixed registers."""
    log = tools.run("llc-22", path, *flags, "-print-after=virtregrewriter", "-o=-").stderr
    return log.rpartition("IR Dump")[2].count(" COPY ")


@pytest.mark.parametrize("case", ["vector-copy.c", "vector-spill.c"])
def test_riscv_counts_both_rounds(stats, tmp_path, case):
    path = written(tmp_path, (CASES / case).read_text(), *RISCV_VECTOR)
    (record,) = stats(path)
    expected = remarks(path)["r"] | {"copies": copies_left(path), "copies_cost": record["copies_cost"]}
    assert agree(record, expected) and record["copies"] + record["spills"] > 0
    assert agree(record["loops"][0], expected["loops"][0])
    for step in ("greedy:1", "virtregrewriter:1", "last"):
        assert agree(stats(path, "--step", step)[0], expected)
    timeline = api.load(path)
    for step in ("virtregrewriter:1", "virtregrewriter"):
        counts = timeline[step].counts
        assert [counts[kind] for kind in ("copy", "spill", "reload", "identity-copy")] == [
            record[key] for key in ("copies", "spills", "reloads", "identity_copies")
        ]


def test_amx_tiles(stats, tmp_path):
    flags = ("--target=x86_64-linux-gnu", "-ffreestanding", "-mamx-tile", "-mamx-int8", "-mavx512f")
    path = written(tmp_path, TILES, *flags)
    (record,) = stats(path)
    assert agree(record, remarks(path)["f"])
    assert {item["cause"]["kind"] for item in record["counted"] if "folded" in item["kind"]} == {"across-call"}


def test_amdgpu_counts_its_three_rounds(stats, tmp_path):
    path, flags = tmp_path / "kernel.ll", ("-mcpu=gfx900", "-stress-regalloc=64")
    path.write_text(KERNEL)
    (record,) = stats(path, "--", *flags)
    assert {item["round"] for item in record["counted"] if item["kind"] == "copy"} == {1, 3}
    assert record["copies"] == copies_left(path, *flags)
    expected = remarks(path, *flags)["f"]
    assert (record["spills"], record["reloads"]) == (expected["spills"], expected["reloads"]) > (0, 0)


def test_a_copy_that_stays_is_no_identity_though_a_later_round_renumbers_the_slots(stats, tmp_path):
    path = tmp_path / "loop.ll"
    path.write_text(CALLING_LOOP)
    (record,) = stats(path)
    identities = [item for item in record["counted"] if item["kind"] == "identity-copy"]
    assert identities and all(item["at_after"] is None for item in identities)
    assert record["identity_copies"] == api.load(path)["last"].counts["identity-copy"]


@pytest.mark.parametrize("flags", [(), ("-O0",), ("-mtriple=aarch64",), ("-mtriple=riscv64",), ("-mtriple=amdgcn",)])
def test_a_function_with_nothing_to_allocate_has_no_copies(stats, tmp_path, flags):
    path = tmp_path / "empty.ll"
    others = "define void @idle() { ret void }\ndefine void @bare() naked { unreachable }\n"
    path.write_text((CASES / "unreachable.ll").read_text() + others)
    assert remarks(path, *flags) == {}
    assert [(each["copies"], each["spills"], each["reloads"]) for each in stats(path, "--", *flags)] == [(0, 0, 0)] * 3


@pytest.mark.parametrize("weights", [(2, 3), (3, 2), (2, None)])
def test_an_irreducible_loop_follows_its_profile(stats, tmp_path, weights):
    left, right = (f", !irr_loop !{node}" if node else "" for node in weights)
    path, mir = tmp_path / "profiled.ll", tmp_path / "profiled.mir"
    path.write_text(IRREDUCIBLE.replace("LEFT", left).replace("RIGHT", right))
    assert disagreements(stats(path), remarks(path)) == []
    mir.write_text(tools.ir_to_mir(path.read_text(), "-stop-before=greedy"))
    assert re.search(r"bb\.\d+ \(%ir-block\.1\)", mir.read_text())
    assert disagreements(stats(mir, "--passes", "llc:greedy,llc:virtregrewriter"), remarks(path)) == []
