"""Calling functions in the emulator. Expected values come from arithmetic and from the C source."""

import math
import re
from pathlib import Path

import pytest

from mirviz.errors import MirvizError
from mirviz.execute.compilers import Llc
from mirviz.execute.outcome import Buffer, Limits, NotRunnableError, RunInput, Stop
from mirviz.execute.values import array_of
from tests.support import tools
from tests.support.loading import load_ir, load_mir

SOURCE = Path(__file__).with_name("programs.c").read_text()
TARGETS = pytest.mark.parametrize("target", tools.TRIPLES)


def llc(*flags, release=22):
    return Llc(tools.tool(f"llc-{release}"), flags)


def loaded(source, target, *flags):
    return load_ir(tools.c_to_ir(source, target, *flags), llc())


def result(program, name, *args):
    outcome = program.run(name, RunInput(args))
    assert (outcome.stop, outcome.reason, outcome.clobbered) == (Stop.RETURNED, "", ())
    return outcome.result


@TARGETS
@pytest.mark.parametrize(("clang_flag", "model"), [("-fno-pic", "static"), ("-fPIC", "pic"), ("-fPIE", "pic")])
def test_functions_compute_what_their_source_says(target, clang_flag, model):
    program = load_ir(tools.c_to_ir(SOURCE, target, clang_flag), llc(f"-relocation-model={model}"))
    floats = array_of(program.module.types.split("float")[0], [1.5, 2.5, 8])
    assert result(program, "gcd", 84, 36) == math.gcd(84, 36)
    assert result(program, "choose", 1, 5) == result(program, "choose", 1, 5) == 2 * 5 + 7
    assert result(program, "choose", 2, 5) == 9
    assert result(program, "stacked", 1, 2, 4, 8, 16, 32, 64, 256, 1024, -1) == ~511
    assert result(program, "mean", floats, 3) == 3.0
    assert result(program, "sized", 20) == 30
    assert result(program, "variadic", 100, 1000) == 1221
    assert result(program, "divided", 3**70, 7) == 3**70 // 7


@TARGETS
def test_calls_and_writes_are_recorded(target):
    program = loaded(SOURCE, target)
    (call,) = program.run("choose", RunInput((3, 10))).calls
    assert (call.name, call.args[2:], call.printed) == ("printf", (10, 2.5), (b"%s %d %f\n", b"one"))
    first, second = program.run("pushes", RunInput((8, 9))).calls
    assert (str(first), str(second)) == ("consume(stack)", "many(8, 9, 1, 2, 3, 4, 5, 6, 7, 9)")
    written = program.run("choose", RunInput((4, 77))).written
    assert {program.place(address): word for address, word in written.items()} == {"@total": 77}
    words = b"".join(number.to_bytes(8, "little") for number in (1, 2, 3, 4, 5))
    written = program.run("swapped", RunInput((Buffer(), Buffer(words)))).written
    assert list(written.values())[:5] == [5, 2, 3, 4, 1]


@TARGETS
def test_generated_memory_can_be_chased_and_called(target):
    source = """
        struct node { struct node *next; int (*visit)(int); };
        int walk(struct node *n) { return n->next->next->next[100000].visit(41) + 1; }"""
    program = loaded(source, target)
    outcome = program.run("walk", RunInput((Buffer(),), seed=1))
    assert (outcome.stop, outcome.calls[0].args) == (Stop.RETURNED, (41,))
    assert outcome == program.run("walk", RunInput((Buffer(),), seed=1))


@TARGETS
def test_a_run_sees_nothing_of_the_runs_before_it(target):
    source = "long bump(long *p, long n) { long sum = 0; while (n--) sum += p[100000 + n * 10000]++; return sum; }"
    used = loaded(source, target)
    for seed, chunks in ((3, 1), (3, 1), (4, 2), (4, 0), (5, 6), (3, 1)):
        given = RunInput((Buffer(), chunks), seed=seed)
        outcome = used.run("bump", given)
        assert outcome == loaded(source, target).run("bump", given)
        assert len(outcome.written) == chunks


@TARGETS
def test_each_way_to_stop(target):
    source = """
        void exit(int); void *memset(void *, int, unsigned long);
        void spin(void) { for (;;) __asm__ volatile(""); }
        int load(int *p) { return *p; }
        void leave(void) { exit(3); }
        void trap(void) { __builtin_trap(); }
        void fill(char *p) { memset(p, 1, 1ul << 40); }
        void stride(volatile char *p) { for (;;) *(p += 1 << 20) = 1; }
        int deep(volatile int n) { return deep(n + 1) + n; }
        void system_call(void) { __asm__ volatile(SYSCALL); }"""
    program = loaded(source, target, '-DSYSCALL="syscall"' if target == "x86-64" else '-DSYSCALL="svc 0"')
    for name, args, stop in (
        ("spin", (), Stop.LIMIT),
        ("load", (0,), Stop.FAULT),
        ("load", (-1 << 62,), Stop.FAULT),
        ("leave", (), Stop.EXITED),
        ("trap", (), Stop.FAULT),
        ("fill", (Buffer(),), Stop.LIMIT),
        ("stride", (Buffer(),), Stop.LIMIT),
        ("deep", (0,), Stop.LIMIT),
        ("system_call", (), Stop.UNSUPPORTED),
    ):
        assert program.run(name, RunInput(args), Limits(5000, 100, 1 << 20)).stop is stop, name
    assert result(program, "load", Buffer(b"\7\0\0\0")) == 7


@pytest.mark.parametrize(("target", "flag"), [("x86-64", "-mavx"), ("aarch64", "-march=armv9-a")])
def test_avx_and_sve_are_not_run(target, flag):
    source = "void add(float *restrict a, float *b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }"
    assert loaded(source, target, flag).run("add", RunInput((Buffer(), Buffer(), 200))).stop is Stop.UNSUPPORTED


def test_bad_calls_are_refused():
    program = loaded(SOURCE, "x86-64")
    with pytest.raises(MirvizError, match=r"gcd\(i32, i32\) takes 2 arguments, not 1"):
        program.run("gcd", RunInput((1,)))
    with pytest.raises(MirvizError, match=r"1\.5 is not a value of type i32"):
        program.run("gcd", RunInput((1, 1.5)))
    with pytest.raises(NotRunnableError, match="no code for 'printf'"):
        program.run("printf", RunInput((0,)))
    with pytest.raises(NotRunnableError, match="x86-64 and AArch64"):
        load_ir('target triple = "riscv64-linux-gnu"', llc())


STEPPED = """
@table = internal constant [2 x i32] [i32 100, i32 200]
declare i32 @far(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)
define internal fastcc i32 @triple(i32 %x) noinline {
  %r = mul i32 %x, 3
  ret i32 %r
}
define i32 @f(i32 %k) optsize {
entry:
  %wide = zext i32 %k to i64
  %zero = call i32 @far(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 %wide)
  switch i32 %k, label %done [CASES]
BLOCKS
done:
  %v = phi i32 [0, %entry], ARMS
  %odd = and i32 %k, 1
  %p = getelementptr [2 x i32], [2 x i32]* @table, i32 0, i32 %odd
  %t = load i32, i32* %p
  %sum = add i32 %v, %t
  ret i32 %sum
}
"""
STEPPED = STEPPED.replace("CASES", " ".join(f"i32 {n}, label %b{n}" for n in range(16)))
STEPPED = STEPPED.replace("ARMS", ", ".join(f"[%v{n}, %b{n}]" for n in range(16)))
STEPPED = STEPPED.replace(
    "BLOCKS", "\n".join(f"b{n}:\n  %v{n} = call fastcc i32 @triple(i32 {n * n})\n  br label %done" for n in range(16))
)


@TARGETS
@pytest.mark.parametrize("release", [14, 16, 19, 22])
def test_a_function_runs_at_each_stage(target, release):
    compiler = llc(f"-mtriple={tools.TRIPLES[target]}", release=release)
    late = "x86-flags-copy-lowering" if target == "x86-64" else "aarch64-jump-tables"
    for step in ("finalize-isel", "greedy", "prologepilog", late):
        program, passes = load_mir(compiler.mir_after(STEPPED, step), compiler, "f")
        outcome = program.run("f", RunInput((7,)))
        assert (outcome.result, outcome.calls[0].args[6:], outcome.clobbered) == (3 * 49 + 200, (7, 8, 9, 7), ()), step
        assert ("regallocfast" in passes) == (step not in ("prologepilog", "aarch64-jump-tables"))


def test_generic_mir_is_not_runnable():
    compiler = llc("-mtriple=aarch64-linux-gnu", "-global-isel")
    with pytest.raises(NotRunnableError, match="not been selected"):
        load_mir(compiler.mir_after(STEPPED, "legalizer"), compiler, "f")


@TARGETS
def test_a_step_with_debug_information_runs_and_can_be_traced(target):
    mir = llc().mir_after(tools.c_to_ir(SOURCE, target, "-g"), "machine-sink")
    assert re.search("DBG_", mir)
    program, _ = load_mir(mir, llc(), "choose")
    seen = []
    assert program.run("choose", RunInput((6, 84)), tracer=seen.append).result == 12
    assert seen[0] == program.image.definitions["choose"].start


@pytest.mark.parametrize("step", ["processimpdefs", "greedy"])
def test_a_tied_undef_operand_is_finished(step):
    ir = """
        target triple = "x86_64-linux-gnu"
        define i32 @f(<4 x i16>* %p) {
          %narrow = load <4 x i16>, <4 x i16>* %p
          %wide = sext <4 x i16> %narrow to <4 x i32>
          %p2 = bitcast <4 x i16>* %p to <4 x i32>*
          store <4 x i32> %wide, <4 x i32>* %p2, align 8
          ret i32 0
        }"""
    mir = llc().mir_after(ir, step)
    assert "rr undef %" in mir
    outcome = load_mir(mir, llc(), "f")[0].run("f", RunInput((Buffer(bytes([1, 0, 2, 0, 3, 0, 255, 255])),)))
    assert list(outcome.written.values()) == [2 << 32 | 1, 0xFFFFFFFF << 32 | 3]
