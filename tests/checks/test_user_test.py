"""`--test`: a command of the user's judges the code. What is right comes from running programs that llc compiled."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import mirviz
from mirviz.checks.user_test.command import UserTest
from mirviz.cli import main
from mirviz.execute.combine import Relocatable, combine
from tests.support import tools
from tests.support.cases import CASES
from tests.support.plant import faulty_llc
from tests.support.tools import posix_only

ROUNDING = CASES / "rounding.ll"
#: It has static data, a constructor, a table of labels and a system call, and needs no C library.
PROGRAM = r"""
#define KEEP __attribute__((noinline))
static unsigned calls;
static volatile unsigned table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
KEEP static unsigned pick(unsigned i) { calls++; return table[i & 7]; }
KEEP static unsigned mix(unsigned n) {
  unsigned a = 1, b = 2;
  for (unsigned i = 0; i < n; i++) { a += pick(i) + 6; b = (b ^ a) + 10; table[i & 7] = b; }
  return a - b;
}
KEEP unsigned jump(unsigned i) {
  static void *labels[] = {&&one, &&two};
  goto *labels[i & 1];
one: return pick(i) + 20;
two: return mix(i) ^ 30;
}
unsigned run(void) { return jump(table[0]) + jump(table[2]) * mix(table[5] & 15) + calls; }
"""
START = {
    "riscv64-linux-gnu": ("riscv64", "call run\nli a7, 93\necall"),
    "armv7-linux-gnueabihf": ("arm", "bl run\nmov r7, #1\nsvc 0"),
    "aarch64-linux-gnu": ("aarch64", "bl run\nmov x8, 93\nsvc 0"),
    "x86_64-linux-gnu": ("x86_64", "call run\nmov %eax, %edi\nmov $60, %eax\nsyscall"),
}


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHELL", "/bin/sh")


def invoke(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def blamed(*words):
    records = [json.loads(line) for line in invoke("check", "--json", *words).stdout.splitlines()]
    return [(each["function"], each["pass"]) for each in records if not each["ok"]]


def passes(command, llc, *words):
    tools.run(llc, *words, "-filetype=obj", "-o", "direct.o")
    return subprocess.run(command.replace("{}", "direct.o"), shell=True, capture_output=True).returncode == 0


def rounding_test():
    tools.run("clang-22", "-c", CASES / "rounding-main.c", "-o", "main.o")
    return "clang-22 -fuse-ld=lld main.o {} -lm -o rounding && ./rounding | grep -x 5.55111e-17"


def program_test(triple):
    """Write program.ll, and return a test that expects the exit status that it has at -O0."""
    machine, start = START[triple]
    clang = ("clang-22", f"--target={triple}")
    tools.run(*clang, "-O1", "-fno-pic", "-S", "-emit-llvm", "-xc", "-", "-o", "program.ll", text=PROGRAM)
    tools.run(*clang, "-c", "-xassembler", "-", "-o", "start.o", text=f".globl _start\n_start:\n{start}\n")
    tools.run("llc-22", "-O0", "-filetype=obj", "program.ll", "-o", "right.o")
    run = f"{tools.tool('ld.lld-22')} start.o {{}} -o program && {tools.tool(f'qemu-{machine}')} program"
    return f"{run}; test $? = {subprocess.run(run.replace('{}', 'right.o'), shell=True).returncode}"


@pytest.mark.parametrize("release", [14, 16])
def test_rounding_is_blamed_on_machine_cse(release):
    assert blamed(ROUNDING, "--llc", tools.tool(f"llc-{release}"), "--test", rounding_test()) == [
        ("gap", "machine-cse")
    ]


def test_a_script_gets_the_culprit():
    found = mirviz.find_miscompile(ROUNDING, rounding_test(), llc=tools.tool("llc-16"))
    assert [(each.function, each.name) for each in found.culprits] == [("gap", "machine-cse")]


def test_a_test_that_passes_is_said_to():
    done = invoke("check", ROUNDING, "--llc", tools.tool("llc-22"), "--test", rounding_test())
    assert (done.exit_code, "The test passes" in done.stdout) == (0, True)
    assert "the test passes" in invoke("reduce", ROUNDING, "--test", rounding_test(), "-o", "out.ll").stderr


@pytest.mark.parametrize(
    ("command", "said"), [("echo no luck {}; exit 3", r"(?s)also fails .* exits with 3.*no luck"), ("true", "as {}")]
)
def test_a_test_that_can_show_nothing_is_an_error(command, said):
    done = invoke("check", ROUNDING, "--llc", tools.tool("llc-22"), "--test", command)
    assert done.exit_code == 2
    assert re.search(said, done.stderr)


@pytest.mark.parametrize(
    ("triple", "function", "kind", "place"),
    [
        ("x86_64-linux-gnu", "mix", "store", {"inside": "twoaddressinstruction"}),
        ("x86_64-linux-gnu", "jump", "immediate", {"after": "block-placement"}),
        ("aarch64-linux-gnu", "pick", "store", {"inside": "prologepilog"}),
        ("riscv64-linux-gnu", "mix", "store", {"after": "machine-cse"}),
        ("riscv64-linux-gnu", "pick", "store", {"inside": "prologepilog"}),
        ("armv7-linux-gnueabihf", "mix", "store", {"after": "virtregrewriter"}),
    ],
)
def test_a_planted_fault_is_found_in_its_function_and_pass(tmp_path, triple, function, kind, place):
    command, llc = program_test(triple), faulty_llc(tmp_path, function, kind, **place)
    assert not passes(command, llc, "program.ll")
    assert blamed("program.ll", "--llc", llc, "--test", command) == [(function, place.get("inside", "plant"))]


def test_a_callee_that_clobbers_a_register_is_blamed_though_only_its_optimized_caller_minds(tmp_path):
    source = """volatile int seen;
    __attribute__((noinline)) void note(void) { seen++; }
    __attribute__((noinline)) int callee(int a, int b) { note(); seen = a; note(); return b; }
    int main(int n, char **) { int a = seen + 5, b = seen + 7; callee(n, n); return a * 10 - b; }"""
    Path("pair.ll").write_text(tools.c_to_ir(source, "x86-64", "-std=c23"))
    command = "clang-22 -no-pie -fuse-ld=lld {} -o program && ./program; test $? = 43"
    llc = faulty_llc(tmp_path, "callee", "restore", after="block-placement")
    assert not passes(command, llc, "pair.ll")
    assert blamed("pair.ll", "--llc", llc, "--test", command) == [("callee", "plant")]


def test_a_late_step_is_finished_rightly_when_a_call_pushes_its_arguments(tmp_path):
    source = """volatile long v = 3;
    __attribute__((noinline)) long sum(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
      return a + b + c + d + e + f + 2 * g + 3 * h + 5 * i; }
    int main(void) { long a = v, b = v + 1, c = v + 2, d = v, e = v, f = v, g = v, h = v + 3, t = 0;
      for (int i = 0; i < v; i++) t += sum(a, b, c, d, e, f, g, h, t);
      v = t; return v % 200; }"""
    Path("pushes.ll").write_text(tools.c_to_ir(source, "x86-64"))
    assert "push" in tools.run("llc-22", "pushes.ll", "-o", "-").stdout.partition("Loop Header")[2]
    command = f"clang-22 -no-pie -fuse-ld=lld {{}} -o program && ./program; test $? = {45 * (1 + 6 + 36) % 200}"
    llc = faulty_llc(tmp_path, "main", "opcode", after="block-placement")
    assert passes(command, "llc-22", "pushes.ll")
    assert blamed("pushes.ll", "--llc", llc, "--test", command) == [("main", "plant")]


def test_a_fault_in_a_function_that_catches_is_found_though_mir_has_no_landing_pads(tmp_path):
    source = """__attribute__((noinline)) int fail(int x) { if (x) throw x; return 0; }
    int main(int count, char **) { try { return fail(count); } catch (int x) { return x + 14; } }"""
    tools.run("clang++-22", "-O1", "-S", "-emit-llvm", "-xc++", "-", "-o", "catching.ll", text=source)
    command = "clang++-22 -no-pie -fuse-ld=lld {} -o program && ./program; test $? = 15"
    llc = faulty_llc(tmp_path, "main", "immediate", after="machine-cse")
    assert blamed("catching.ll", "--llc", llc, "--test", command) == [("main", "plant")]


@pytest.mark.parametrize(
    ("triple", "functions"), [("x86_64-linux-gnu", "fg"), ("x86_64-apple-macos", "fg"), ("x86_64-windows-msvc", "f")]
)
def test_a_pass_on_the_ir_is_blamed_in_any_object_format(triple, functions):
    bodies = {"f": "%r = call i32 @memcmp(ptr %a, ptr %b, i64 4)\nret i32 %r", "g": "ret i32 0"}
    ir = "".join(f"define i32 @{name}(ptr %a, ptr %b) {{\n{bodies[name]}\n}}\n" for name in functions)
    Path("in.ll").write_text(f'target triple = "{triple}"\n{ir}declare i32 @memcmp(ptr, ptr, i64)')
    command = f"{tools.tool('llvm-objdump-22')} -r {{}} | grep memcmp"
    assert passes(command, "llc-22", "in.ll", "-max-loads-per-memcmp=0")
    records = invoke("check", "in.ll", "--llc", tools.tool("llc-22"), "--test", command, "--json").stdout.splitlines()
    assert json.loads(records[0])["pass"] == "expand-memcmp"


def test_a_mir_file_is_compared_with_its_input():
    tools.run("clang-22", "-c", CASES / "asm-clobber-main.c", "-o", "main.o")
    command = "clang-22 -fuse-ld=lld main.o {} -o program && ./program | grep -w 42"
    found = blamed(
        CASES / "asm-clobber.mir", "--llc", tools.tool("llc-16"), "--passes=llc:machine-cp", "--test", command
    )
    assert [name for _, name in found] == ["machine-cp"]


@pytest.mark.parametrize(
    "triple", ["mips64el-linux-gnuabi64", "powerpc64-freebsd14", "mips-linux-gnu", "i686-linux-gnu"]
)
def test_objects_of_any_class_and_byte_order_are_combined(triple):
    def build(number):
        ir = f"@g = global i32 0\ndefine i32 @f() {{\nstore i32 {number}, ptr @g\nret i32 0\n}}\n"
        ir += f"define i32 @h() {{\n%r = call i32 @f()\nret i32 {number + 1}\n}}"
        tools.run("llc-22", f"-mtriple={triple}", "-filetype=obj", "-o", "part.o", text=ir)
        return Relocatable(Path("part.o").read_bytes())

    Path("both.o").write_bytes(combine(build(1110), build(2220), ["f"]))
    tools.run("ld.lld-22", "both.o", "-e", "h", "-o", "linked")
    code = tools.run("llvm-objdump-22", "-d", "--no-print-imm-hex", "--no-show-raw-insn", "linked").stdout
    assert set(re.findall(r"[ $](111[01]|222[01])\b", code)) == {"2220", "1111"}


@posix_only
def test_a_test_that_hangs_or_crashes_is_bad_and_leaves_no_process(tmp_path, monkeypatch):
    (folder := tmp_path / "it's a $HOME").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    assert UserTest("cmp {} {} && grep -x code {}").run(b"code", 60).passed
    assert not UserTest("kill -SEGV $$ # {}").run(b"", 60).passed
    result = UserTest("sleep 600 & echo $!; wait # {}").run(b"", 1)
    assert result.status is None
    with pytest.raises(ProcessLookupError):
        for _ in range(600):
            os.kill(int(result.output), 0)
            if Path(f"/proc/{result.output}/stat").read_text().split()[2] == "Z":
                raise ProcessLookupError
            time.sleep(0.05)


def test_the_reproducer_keeps_the_miscompile():
    command, llc = rounding_test(), tools.tool("llc-16")
    done = invoke("check", ROUNDING, "--llc", llc, "--test", command, "--reproducer", "out.mir", "--json")
    assert json.loads(done.stdout)["reproducer"]["faithful"]
    assert "-run-pass=machine-cse" in Path("out.mir").read_text().splitlines()[0]
    assert tools.run(llc, "out.mir", "-run-pass=machine-cse", "-o", "-").stdout.count("DIVSD") == 1
    assert passes(command, llc, "out.mir", "-start-after=machine-cse")


def test_the_reproducer_of_a_fault_in_selection_is_ir():
    llc = tools.tool("llc-16")
    invoke("check", CASES / "byte-store.ll", "--llc", llc, "--reproducer", "out.mir")
    assert blamed("out.mir", "--llc", llc) == [("put12", "aarch64-isel")]


def test_reducing_keeps_the_miscompile_that_a_test_shows():
    command, llc = rounding_test(), tools.tool("llc-16")
    Path("big.ll").write_text(ROUNDING.read_text() + "define i32 @spare(i32 %x) {\n  ret i32 %x\n}\n")
    Path("out.ll").write_text(mirviz.reduce("big.ll", test=command, llc=llc))
    assert "spare" not in Path("out.ll").read_text()
    assert "strictfp" in Path("out.ll").read_text()
    assert passes(command, "llc-22", "out.ll")
    assert not passes(command, llc, "out.ll")


def test_a_fault_that_only_a_later_scheduler_exposes_is_laid_on_its_own_pass(tmp_path):
    """The wrong store is overwritten by a right one, until the scheduler exchanges the two."""
    library = tools.c_to_ir("#include <string.h>\n" + tools.stb("stb_rect_pack"), "aarch64")
    Path("pack.ll").write_text(library)
    clang = ("clang-22", "--target=aarch64-linux-gnu")
    tools.run(*clang, "-w", "-c", CASES.parent / "benchmarks/programs/stb_rect_pack.c", "-o", "main.o")
    run = f"{' '.join(clang)} -static -fuse-ld=lld main.o {{}} -o pack && {tools.tool('qemu-aarch64')} pack"
    assert passes(f"{run} > expected", "llc-22", "pack.ll")
    llc = faulty_llc(tmp_path, "stbrp_init_target", "offset", seed=360, after="machine-scheduler")
    (found,) = mirviz.find_miscompile("pack.ll", f"{run} | cmp - expected", llc=str(llc)).culprits
    assert (found.function, found.name) == ("stbrp_init_target", "plant")
    assert "postmisched" in found.not_covered[0]
