"""RISC-V programs that mirviz allocated must pass LLVM's verifier, and print what LLVM's own build prints."""

import re

import pytest

from mirviz.mir.reader import Module
from mirviz.passes import Settings, default_passes
from tests.regalloc.programs import (
    BEFORE_PHI_ELIMINATION,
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

PRELUDE = r"""
#define APART __attribute__((noinline))
int printf(const char *, ...);
volatile int seed = 3;
"""

#: Calls through pointers, tail calls, a realigned frame of varying size, and slots beyond a 12-bit offset.
CALLS = r"""
APART unsigned ten(int a, int b, int c, int d, int e, int f, int g, int h, unsigned i, unsigned j) {
  return a - b * c + d * e - f + g * h + (i ^ j);
}
APART unsigned two(unsigned a, unsigned b) { return a * 7 + b; }
unsigned (*volatile pointer)(unsigned, unsigned) = two;
APART unsigned tail(unsigned a, unsigned b) { unsigned (*to)(unsigned, unsigned) = pointer; return to(two(b, a), a); }
APART void fill(unsigned *p, int n) { while (n--) p[n] = n * seed; }
APART unsigned frame(int n) {
  unsigned varies[n], far[900] __attribute__((aligned(64))), a = seed, b = seed + 1, c = seed * 5, d = seed - 9;
  fill(varies, n); fill(far, 900);
  for (int i = 0; i < n; i++) {
    unsigned t = a; a = b + ten(i, 1, 2, n, 3, 4, 5, 6, c, far[899 - i]); b = c; c = d ^ varies[i]; d = tail(t, b);
  }
  return a + 3 * b + 5 * c + 7 * d + ((unsigned long)far & 63);
}
int main(void) { printf("%X\n", frame(seed + 4)); return 0; }
"""

FLOATS = r"""
APART real step(real a, float b) { return a * 0.75f - b; }
int main(void) {
  real a = seed, b = a / 7, c = b * b, d = a - c, e = d / 3, f = e + b, g = f * a, h = g - 1;
  float x = seed / 11.0f, y = x * x, z = y - x;
  for (int i = 0; i < seed * 3; i++) {
    real t = a; a = b + step(h, x); b = c; c = d * y; d = e - t; e = f; f = step(g, z); g = h; h = t;
    float u = x; x = y; y = z; z = u;
  }
  union { real sum; unsigned words[2]; } out = {.words = {0, 0}};
  out.sum = a + b + c + d + e + f + g + h + x;
  printf("%X %X\n", out.words[0], out.words[1]);
  return 0;
}
"""

#: Groups of each size and tuples across calls and round loops; masks; widening and gathers, which clobber early.
VECTORS = r"""
#include <riscv_vector.h>
#define V(name) __riscv_##name
unsigned data[600];
APART void overwrite(void) {
  __asm__ volatile("vsetvli t0, zero, e8, m8, ta, ma\n vmv.v.i v0, 5\n vmv.v.i v8, 6\n vmv.v.i v16, 7\n vmv.v.i v24, 8"
                   ::: "t0", "memory");
}
APART vuint32m2_t second(vuint32m2_t a, vuint32m2_t b) { return b; }
APART void groups(unsigned *p, int n) {
  vuint32m1_t a = V(vle32_v_u32m1)(p, 4);
  vuint32m2_t b = V(vle32_v_u32m2)(p + 4, 8), c = V(vle32_v_u32m2)(p + 12, 8);
  vuint32m4_t d = V(vle32_v_u32m4)(p + 20, 32);
  vuint32m8_t e = V(vle32_v_u32m8)(p + 36, 32);
  vbool16_t odd = V(vmsne)(V(vand)(b, 1, 8), 0, 8);
  for (int i = 0; i < n; i++) {
    vuint32m2_t t = b;
    b = V(vadd_mu)(odd, c, c, V(vget_u32m2)(d, 1), 8);
    c = V(vrgather)(t, V(vand)(c, 7, 8), 8);
    if (i & 1) overwrite(); else c = second(b, c);
    d = V(vxor_tu)(d, d, V(vreinterpret_u32m4)(V(vwmulu)(b, c, 8)), 16);
    e = V(vadd)(e, V(vslide1up)(e, i, 32), 32);
    a = V(vredsum_tu)(a, e, a, 32);
    odd = V(vmxor)(odd, V(vmsltu)(b, c, 8), 8);
  }
  V(vse32)(p, a, 4); V(vse32)(odd, p + 4, b, 8); V(vse32)(p + 12, c, 8);
  V(vse32)(p + 20, d, 16); V(vse32)(p + 36, e, 32);
}
APART void tuples(unsigned *p, int n) {
  vuint32m1x3_t a = V(vlseg3e32_v_u32m1x3)(p, 4), b = V(vlseg3e32_v_u32m1x3)(p + 12, 4);
  vuint32m2x2_t c = V(vlseg2e32_v_u32m2x2)(p + 24, 8);
  for (int i = 0; i < n; i++) {
    vuint32m1x3_t t = a;
    a = V(vset)(b, 1, V(vadd)(V(vget_u32m1)(a, 0), V(vget_u32m1)(b, 2), 4));
    b = t;
    if (i == seed) overwrite();
    c = V(vset)(c, 0, V(vadd)(V(vget_u32m2)(c, 1), V(vget_u32m2)(c, 0), 8));
    V(vsseg3e32)(p + 50 + i, b, 4);
  }
  V(vsseg3e32)(p, a, 4); V(vsseg2e32)(p + 24, c, 8);
}
APART void plain(unsigned *restrict to, unsigned char *restrict from, int n) {
  for (int i = 0; i < n; i++) to[i] += from[3 * i] > 99 ? from[3 * i + 1] * 77 : from[3 * i + 2];
}
int main(void) {
  unsigned sum = 0;
  for (int i = 0; i < 600; i++) data[i] = i * i * 2654435761u >> seed;
  groups(data, seed + 2); tuples(data + 100, seed + 2); plain(data + 200, (unsigned char *)data, seed * 40);
  for (int i = 0; i < 600; i++) sum = sum * 31 + data[i];
  printf("%X\n", sum);
  return 0;
}
"""


def check(program, folder, few):
    """Return the last allocated code."""
    assert program.output
    lowered = through(program.mir, OUT_OF_SSA)
    for allocator, code in (("linear-scan", lowered), ("ssa-color", program.mir), ("color", lowered)):
        for registers in (None, few):
            allocated = through_proved(code, allocator, Settings(registers))
            assert finish_and_run(allocated, program.target, folder) == program.output, (allocator, registers)
    return allocated


def test_a_random_program(tmp_path):
    check(random_program(5, "rv64", tmp_path), tmp_path, 4)


@pytest.mark.parametrize("target", ["rv64", "rv32e"])
def test_calls_and_frames(target, tmp_path):
    allocated = check(compile_c(PRELUDE + CALLS, target, tmp_path), tmp_path, 4)
    assert "PseudoTAILIndirect" in allocated


@pytest.mark.parametrize(("target", "real"), [("rv32", "double"), ("rv32f", "float")])
def test_floating_point(target, real, tmp_path):
    check(compile_c(PRELUDE + FLOATS, target, tmp_path, f"-Dreal={real}"), tmp_path, 4)


def test_vector_groups_and_tuples(tmp_path):
    allocated = check(compile_c(PRELUDE + VECTORS, "rv64v", tmp_path), tmp_path, 16)
    assert {"VS1R_V", "VS2R_V", "VS4R_V", "VS8R_V", "PseudoVSPILL3_M1", "PseudoVSPILL2_M2"} <= set(allocated.split())


def test_the_passes_before_allocation_keep_the_result(tmp_path):
    program = compile_c(PRELUDE + VECTORS, "rv32v", tmp_path, "-g")
    allocated = through(program.mir, default_passes(Module(program.mir).function("main")))
    assert finish_and_run(allocated, "rv32v", tmp_path) == program.output


def test_each_bank_of_k_registers_has_the_result_and_one_that_survives_calls():
    mir = tools.ir_to_mir(tools.c_to_ir("double f(double x) { return x * x; }", "rv64"), BEFORE_PHI_ELIMINATION)
    step = last_step(Module(mir).function("f"), (*OUT_OF_SSA, "color"), Settings(2))
    assert {"$x10", "$x9", "$f10_d", "$f8_d"} <= step.allocation.available


def test_rv32e_has_only_sixteen_registers():
    ir = tools.c_to_ir(PRELUDE + CALLS, "rv32e")
    allocated = through(tools.ir_to_mir(ir, BEFORE_PHI_ELIMINATION), (*OUT_OF_SSA, "color"))
    assert max(map(int, re.findall(r"\$x(\d+)", allocated))) == 15


def test_a_vector_is_copied_only_under_a_valid_configuration():
    code = """
    bb.0:
      liveins: $v8, $v9
      %0:vr = COPY $v8
      $v8 = COPY $v9
      $v9 = COPY %0
      PseudoCALL @f, csr_ilp32d_lp64d, implicit-def dead $x1, implicit $v8, implicit $v9, implicit-def $v8
    bb.1:
      liveins: $v8
      $v9 = COPY $v8
      PseudoRET implicit $v9
    """
    opcodes = [re.search(r"[A-Z]\w+", line)[0] for line in lines(step_after(code, "color", "riscv64"))]
    assert opcodes == ["PseudoVSETIVLI", "COPY", "COPY", "COPY", "PseudoCALL", "PseudoVSETIVLI", "COPY", "PseudoRET"]


@pytest.mark.parametrize(("target", "store"), [(None, "SD"), ("riscv64", "SD"), ("riscv32", "SW")])
def test_a_width_that_no_triple_gives_is_said_to_be_assumed(target, store):
    step = step_after("bb.0:\n  %0:gpr = COPY $x10\n  PseudoCALL @f, csr_noregs\n  $x10 = COPY %0", "color", target)
    assert lines(step)[0].startswith(store)
    assert any("riscv64" in note.text for note in step.notes) == (target is None)


@pytest.mark.parametrize(("target", "outcome"), [("riscv64", "no spill code"), ("riscv32", "PseudoRV32ZdinxSD")])
def test_a_pair_is_spilled_only_where_its_halves_have_32_bits(target, outcome):
    code = "bb.0:\n  %0:gprpair = COPY $x10_x11\n  PseudoCALL @f, csr_noregs\n  $x10_x11 = COPY %0"
    step = step_after(code, "color", target)
    assert outcome in (step.stopped or " ".join(lines(step)))
