"""Programs that mirviz allocated must pass LLVM's verifier, and print what LLVM's own build prints."""

import re
from textwrap import dedent

import pytest

import mirviz
from mirviz.mir.reader import Module
from mirviz.passes import Settings, default_passes, with_allocator
from tests.regalloc.programs import (
    OUT_OF_SSA,
    compile_c,
    finish_and_run,
    last_step,
    lines,
    random_program,
    step_after,
    through,
    through_proved,
)
from tests.support import tools

TARGETS = pytest.mark.parametrize("target", tools.TRIPLES)

NUMERIC = r"""
#include <stdarg.h>
#include <stdio.h>
typedef float v4 __attribute__((vector_size(16)));
#define APART __attribute__((noinline))
volatile int seed = 3;
APART double nine(double a, double b, double c, double d, double e, double f, double g, double h, double i) {
  return a * b - c / (d + 9) + e * f - g * h + i * a;
}
APART double sum(int n, ...) {
  va_list rest; va_start(rest, n); double total = 0;
  while (n--) total = total * 1.5 + va_arg(rest, double);
  va_end(rest); return total;
}
APART v4 turn(v4 x) { return __builtin_shufflevector(x, x, 1, 2, 3, 0) * 0.5f; }
APART v4 mix(v4 *p, int n) {
  v4 a = p[0], b = p[1], c = p[2], d = p[3], e = a + b, f = b * c, g = c - d, h = d + a;
  for (int i = 0; i < n; i++) {
    v4 t = a; a = b + turn(h); b = c - g; c = d * 0.25f + f; d = e - t; e = f + a; f = g; g = h; h = t;
  }
  return a + b + c + d + e + f + g + h;
}
APART void grey(unsigned char *restrict out, unsigned char *restrict rgb, int n) {
  for (int i = 0; i < n; i++) {
    unsigned char r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
    out[2 * i] = (r * 77 + g * 150 + b * 29) >> 8; out[2 * i + 1] = r ^ b;
  }
}
APART long double wide(long double x, int n) {
  long double y = 1;
  while (n--) y = y * x + nine(n, 1, 2, 3, 4, 5, 6, 7, y) / 64;
  return y;
}
APART long eight(long a, long b, long c, long d, long e, long f, long g, long h) {
  return a - b * c + d * e - f + g * h;
}
APART long pushes(long x) { return eight(x, 1, 2, x + 3, 4, 5, x * x, 7) * eight(1, 2, 3, 4, 5, 6, 7, x) + x; }
int main(void) {
  int n = seed * 30; unsigned char rgb[3 * n], out[2 * n]; v4 p[4]; unsigned long check = pushes(n);
  for (int i = 0; i < 3 * n; i++) rgb[i] = i * i + seed;
  for (int i = 0; i < 16; i++) p[i / 4][i % 4] = i * 0.25f - seed;
  grey(out, rgb, n);
  for (int i = 0; i < 2 * n; i++) check = check * 31 + out[i] / (i % 7 + 1) + (check >> (i & 31));
  __asm__("" : "+r"(check) : "r"(n));
  double x = seed * 0.5; v4 v = mix(p, seed + 4);
  printf("%lu %a %a %a %La\n", check, nine(x, x + 1, x + 2, x * 3, -x, 1 / x, x * x, 7, x - 5), sum(3, x, 2.0, x * x),
         v[0] + v[1] * v[2] - v[3], wide(x, seed));
}
"""


def check(program, folder, first=OUT_OF_SSA):
    assert program.output
    ready = through(program.mir, first)
    in_ssa = through(program.mir, optional) if (optional := with_allocator(first, "ssa-color")[:-1]) else program.mir
    for allocator, code in (("color", ready), ("linear-scan", ready), ("ssa-color", in_ssa)):
        for registers in (None, 6):
            allocated = through_proved(code, allocator, Settings(registers))
            assert finish_and_run(allocated, program.target, folder) == program.output, (allocator, registers)


@TARGETS
@pytest.mark.parametrize("seed", [2, 5])
def test_random_programs(target, seed, tmp_path):
    check(random_program(seed, target, tmp_path), tmp_path)


@TARGETS
def test_floating_point_and_vectors(target, tmp_path):
    check(compile_c(NUMERIC, target, tmp_path), tmp_path)


@TARGETS
def test_the_default_pipeline_with_debug_information(target, tmp_path):
    program = compile_c(NUMERIC, target, tmp_path, "-g", stop="-stop-after=finalize-isel")
    check(program, tmp_path, default_passes(next(Module(program.mir).functions()))[:-1])


@TARGETS
def test_values_reach_a_landing_pad(target, tmp_path):
    source = r"""
    #include <stdio.h>
    #include <pthread.h>
    volatile long seed = 5;
    __attribute__((noinline)) void leave(long i) { if (i == seed) pthread_exit(0); }
    void (*volatile call)(long) = leave;
    static inline void show(long (*v)[3]) { printf("%ld %ld %ld\n", (*v)[0], (*v)[1], (*v)[2]); }
    int main(void) {
      long v[3] __attribute__((cleanup(show))) = {seed, 2, 3};
      for (long i = 0; i < 9; i++) { v[0] += v[1] * i; call(i); v[1] ^= v[2] + seed; call(-i); v[2] += v[0]; }
    }
    """
    program = compile_c(source, target, tmp_path, "-fexceptions")
    assert "landing-pad" in program.mir
    # MIR does not keep the tables that unwinding needs, so this code can be verified but not run.
    for allocator in ("color", "linear-scan", "ssa-color"):
        allocated = through(program.mir, with_allocator((), allocator), Settings(6))
        tools.llc(allocated, target, "-start-after=virtregrewriter", "-verify-machineinstrs")


CROWDED = "\n  ".join(
    [
        "bb.0:",
        *(f"%{n}:gpr64 = LDRXui $sp, {n}" for n in range(8)),
        "BL @f, csr_aarch64_aapcs, implicit-def dead $lr",
        *(f"STRXui %{n}, $sp, {n}" for n in range(8)),
    ]
)


@pytest.mark.parametrize("preserved", [None, 0, 3])
def test_the_user_chooses_how_many_registers_survive_calls(preserved):
    step = step_after(CROWDED, "color", "aarch64", registers=4, preserved=preserved)
    assert len(step.allocation.spill_slots) == 8 - (1 if preserved is None else preserved)
    assert len({name for name in step.allocation.available if name.startswith("$x")}) == 4
    assert set(step.allocation.registers.values()) <= step.allocation.available


@TARGETS
def test_stress_hands_out_what_llvm_would(target):
    ir = tools.c_to_ir(
        "void f(volatile long *p) { long a = *p, b = *p, c = *p, d = *p; *p = a; *p = b; *p = c; *p = d; }", target
    )
    theirs = next(Module(tools.ir_to_mir(ir, "-stress-regalloc=3", "-stop-after=virtregrewriter")).functions())
    function = next(Module(tools.ir_to_mir(ir, "-stop-before=phi-node-elimination")).functions())
    ours = last_step(function, (*OUT_OF_SSA, "color"), Settings(3, stress=True)).function
    written = [{result.name for line in f.instructions() for result in line.defs} for f in (ours, theirs)]
    assert written[0] == written[1]


def test_a_debug_value_is_not_shown_in_a_register_that_it_has_left():
    code = (
        "bb.0:\n  %0:gpr64 = LDRXui $sp, 0\n  DBG_VALUE %0, $noreg\n  %1:gpr64 = ADDXrr %0, %0\n  DBG_VALUE %0, $noreg"
    )
    assert lines(step_after(code, "color", "aarch64"))[1::2] == ["DBG_VALUE $x8, $noreg", "DBG_VALUE $noreg, $noreg"]


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
@pytest.mark.parametrize(
    ("code", "target", "reason"),
    [
        ("%0:_(s32) = G_CONSTANT i32 1", "aarch64", "generic code"),
        ("%0:gpr32 = NEWER_OPCODE", "aarch64", "no such opcode"),
        ("%0:gpr = MOVi 1, 14, $noreg, $noreg", "arm", "not arm"),
        ("%0:vr = PseudoVID_V_M1 undef %0, 4, 5, 0", "riscv64", "llc:riscv-insert-vsetvli first"),
        ("%0:vgpr_32 = V_MOV_B32_e32 0", "toy", "does not know this target"),
        ("%0:gr32 = NEG32r %1:gr32", "x86-64", "run two-address first"),
        ("%0:gr32 = PHI %1:gr32, %bb.0", "x86-64", "run phi-elim first"),
        ("%0:zpr = COPY $z0\n  BL @f, csr_aarch64_aapcs\n  $z0 = ADD_ZZZ_B %0, %0", "aarch64", "no spill code"),
        ("BUNDLE {\n  %0:gpr32 = MOVi32imm 1\n  }", "aarch64", "bundle"),
    ],
)
def test_code_that_cannot_be_handled_is_named(allocator, code, target, reason):
    step = step_after(f"bb.0:\n  {code}", allocator, target)
    assert reason in step.stopped
    assert step.function[step.problems[0].at].text in step.stopped


def test_a_constant_that_is_written_into_a_part_of_a_tuple_is_proved():
    code = """\
    name: f
    body: |
      bb.0:
        undef %0.qsub0:qq = LDRQui $sp, 0
        %0.qsub1:qq = MOVIv2d_ns 255
        ST2Twov16b %0, $sp
    """
    timeline = mirviz.load_text(dedent(code), target="aarch64", passes="color")
    assert "implicit $q0_q1" in timeline[-1]["bb.0:1"] and timeline.score.ok


def test_the_list_of_call_sites_follows_the_calls():
    ir = tools.c_to_ir("long g(long); long f(long a, long b) { return g(a) + g(b) * a; }", "x86-64", "-g")
    mir = tools.ir_to_mir(ir, "-emit-call-site-info", "-stop-before=phi-node-elimination")
    allocated = through(mir, (*OUT_OF_SSA, "color"), Settings(3))
    assert allocated.count("fwdArgRegs") == 2
    tools.llc(allocated, "x86-64", "-emit-call-site-info", "-start-after=virtregrewriter", "-verify-machineinstrs")


@pytest.mark.parametrize("flags", [(), ("-mavx",)])
def test_spill_code_has_avx_only_where_llvms_own_has(flags):
    source = """
    typedef int v4 __attribute__((vector_size(16)));
    v4 g(v4, v4);
    v4 f(v4 a) { return g((v4){0, 0, 0, 0}, (v4){-1, -1, -1, -1}) + a; }"""
    ir = tools.c_to_ir(source, "x86-64", *flags)
    mir = tools.ir_to_mir(ir, "-stop-before=phi-node-elimination")
    assert "V_SET0" in mir and "V_SETALLONES" in mir  # these are not AVX, despite their names
    own = tools.ir_to_mir(ir, "-stop-after=virtregrewriter")
    spills = [set(re.findall(r"(\w+) %stack", text)) for text in (through(mir, (*OUT_OF_SSA, "color")), own)]
    assert "VMOVAPSmr" in spills[0] if flags else "MOVAPSmr" in spills[0]
    assert spills[0] <= spills[1] | {"VMOVAPSrm" if flags else "MOVAPSrm"}  # LLVM folds the reload
