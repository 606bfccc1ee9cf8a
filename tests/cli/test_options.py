"""An option or a RUN: flag is used, or the result names it."""

import pytest

import mirviz as api
from mirviz.files import SAMPLES
from mirviz.llvm.logs.assembly import assembly_by_function
from mirviz.llvm.split.parts import same_assembly
from mirviz.sources import Input, Options, open_source
from tests.support import tools
from tests.support.cases import CASES

WIDEN = CASES / "widen.c"
MIR = SAMPLES / "if-conversion.aarch64.mir"
LOG = SAMPLES / "logs/fibonacci.aarch64.log"
COUNT_BITS = """
define i32 @f(i32 %a) {
  %r = call i32 @llvm.ctpop.i32(i32 %a)
  ret i32 %r
}
"""
PROGRAM = r"""
#include <stdarg.h>
#include <stdio.h>
_Thread_local int calls;
__attribute__((noinline)) int add(int n, ...) {
  va_list list; va_start(list, n);
  int sum = 0;
  while (n--) sum += va_arg(list, int);
  va_end(list); calls++;
  return sum;
}
__attribute__((noinline)) void widen(unsigned short *o, unsigned char *p, int n) {
  for (int i = 0; i < n; i++) o[i] = (p[i] << 8) + p[i];
}
int main(void) {
  unsigned char in[40]; unsigned short out[40];
  for (int i = 0; i < 40; i++) in[i] = i * 3;
  widen(out, in, 40);
  int sum = add(2, out[7], out[39]);
  printf("or disjoint captures(none) %d %d", sum, calls);
}
"""


def unused(result):
    return [option for each in result.records[0].get("unused", ()) for option in each["options"]]


def test_two_releases_of_llc_are_compared_on_c(mirviz):
    old, new = tools.tool("llc-14"), tools.tool("llc-22")
    (record,) = mirviz("compare", WIDEN, "--llc-a", old, "--llc-b", new, "--json").records
    assert record["first_difference"] == "x86-isel"
    assert mirviz("compare", WIDEN, "--llc-a", old, "--llc-b", old).exit_code == 0


@pytest.mark.parametrize("file", [WIDEN, MIR, CASES / "plain-call.ll"])
@pytest.mark.parametrize("program", ["false", "true"])
def test_a_program_that_is_not_llc_gives_no_ok(mirviz, file, program):
    result = mirviz("check", file, "--llc", tools.tool(program))
    assert result.exit_code == 2 and ": ok" not in result.stdout


@pytest.mark.parametrize("release", [14, 16, 19, 22])
def test_every_llc_compiles_clangs_ir_to_a_program_that_runs(release, tmp_path):
    options = Options(llc=tools.tool(f"llc-{release}"), flags=("-g",))
    assembly = open_source(Input("p.c", PROGRAM.encode()), options).compiler.output()
    assert tools.execute(assembly, "x86-64", tmp_path) == f"or disjoint captures(none) {(21 + 117) * 257} 1"


@pytest.mark.parametrize(
    "target", ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "armv7-linux-gnueabihf"]
)
def test_llc_gets_the_flags_of_clangs_back_end(target):
    text = "extern float scale; float f(float *p, int i) { return p[i] * scale; }"
    flags = ("-Os", "-fno-pic", "-g0")
    own = tools.run("clang-22", f"--target={target}", *flags, "-S", "-xc", "-", "-o-", text=text).stdout
    steps = api.load_text(text, name="f.c", target=target, flags=flags, llc=tools.tool("llc-22"))
    assert same_assembly(steps["last"].assembly, assembly_by_function(own)["f"])


def test_an_intrinsic_that_an_old_llc_lacks_is_an_error_and_not_a_call(mirviz):
    text = "int order(int a, int b) {\n  return (a > b) - (a < b);\n}"
    assert "llvm.scmp" in tools.c_to_ir(text, "x86-64")
    result = mirviz("check", "-", "--llc", tools.tool("llc-16"), stdin=text)
    assert result.exit_code == 2 and "llvm.scmp" in result.stderr and "--clang" in result.stderr


def test_a_flag_that_only_the_users_llc_has_reaches_it(mirviz):
    result = mirviz("info", WIDEN, "--llc", tools.tool("llc-22"), "--", "-mllvm", "-compile-twice=false")
    assert result.exit_code == 0
    assert tools.run("clang-22", "-mllvm", "-compile-twice=false", "-S", WIDEN, "-o-", check=False).returncode


def test_the_run_lines_features_are_used(mirviz):
    file = CASES / "run-line-feature.ll"
    assert tools.run("llc-22", file, "-o", "-", check=False).returncode
    (record,) = mirviz("check", file, "--json").records
    assert record["ok"] and "unused" not in record


@pytest.mark.parametrize(
    ("line", "options", "llc_flags", "left"),
    [
        ("-mtriple=x86_64 -mcpu=haswell", (), "-mtriple=x86_64 -mcpu=haswell", []),
        ("-mtriple riscv64 -mattr '+zbb,+m'", (), "-mtriple=riscv64 -mattr=+zbb,+m", []),
        ("-mattr=+popcnt -O0 -load=x.so", (), "-mattr=+popcnt", ["-O0", "-load=x.so"]),
        ("-mattr=+popcnt", ("--", "-mattr=+sse2"), "-mattr=+sse2", ["-mattr=+popcnt"]),
        ("-mcpu=haswell", ("--target", "x86-64"), "-mcpu=haswell", []),
        ("-mcpu=haswell", ("--target", "aarch64"), "-mtriple=aarch64-linux-gnu", ["-mcpu=haswell"]),
    ],
)
def test_each_flag_of_a_run_line_is_taken_or_named(mirviz, tmp_path, line, options, llc_flags, left):
    text = f'; RUN: llc {line} -o - < %s | FileCheck %s\ntarget triple = "x86_64-linux-gnu"\n{COUNT_BITS}'
    (path := tmp_path / "test.ll").write_text(text)
    expected = tools.run("llc-22", *llc_flags.split(), path, "-stop-after=finalize-isel,0", "-o", "-").stdout
    assert mirviz("run", path, "--step", "finalize-isel", *options).stdout == expected
    assert unused(mirviz("info", path, "--json", *options)) == left


def test_another_run_line_is_named_and_lends_no_flags(mirviz):
    text = f"; RUN: llc -mtriple=x86_64 -mattr=+popcnt < %s\n; RUN: llc -mtriple=i686 < %s\n{COUNT_BITS}"
    assert "POPCNT" in (first := mirviz("run", "-", stdin=text)).stdout and "-mtriple=i686" in first.stderr
    assert "POPCNT" not in mirviz("run", "-", "--", "-mtriple=i686", stdin=text).stdout


@pytest.mark.parametrize("command", ["steps", "stats", "check"])
@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        (LOG, "--registers 3 --llc llc-22 -- -O0", ["--registers", "--llc", "-O0"]),
        (MIR, "--registers 9 --preserved 1", []),
        (MIR, "--clang clang-22 --register-rich", ["--register-rich", "--clang"]),
        (MIR, "--passes dce --registers 3", ["--registers"]),
        (MIR, "--passes llc:machine-cse -- -start-before=greedy", ["-start-before=greedy"]),
        (CASES / "plain-call.ll", "--registers 9 --preserved 1", ["--preserved"]),
        (CASES / "plain-call.ll", "--target arm -- -mtriple=aarch64", ["--target"]),
    ],
)
def test_options_without_effect_are_named(mirviz, command, file, options, expected):
    tools.tool("llc-22")
    records = mirviz(command, file, "--json", *options.split()).records[0].get("unused", ())
    assert [option for each in records if not each["from_run_line"] for option in each["options"]] == expected


def test_text_files_and_the_api_name_them_too(mirviz, tmp_path):
    assert "Not used: --registers" in mirviz("steps", LOG, "--registers", 3).stdout
    assert "Not used: --llc -O0" in mirviz("run", MIR, "--llc", "llc", "--", "-O0").stderr
    assert "Not used: --registers" in mirviz("export", LOG, "--registers", 3, "-o", tmp_path / "a.svg").stderr
    assert "--passes" in unused(mirviz("defs", MIR, "--passes", "dce", "--json"))
    steps = api.load(LOG, registers=3)
    assert "--registers" in steps.unused[0] and "--registers" in repr(steps)
    steps.save(saved := tmp_path / "w.mirviz")
    assert "--llc" in unused(mirviz("check", saved, "--llc", "false", "--json"))


def test_registers_limit_a_real_allocator_in_a_list_of_passes(mirviz, tmp_path):
    mir = tools.ir_to_mir(tools.c_to_ir(WIDEN.read_text(), "x86-64"), "-stop-before=greedy,0")
    (path := tmp_path / "w.mir").write_text(mir)
    expected = tools.llc(mir, "x86-64", "-run-pass=greedy,virtregrewriter", "-stress-regalloc=4").stdout
    got = mirviz("run", path, "--passes", "llc:greedy,llc:virtregrewriter", "--registers", 4).stdout
    assert got.count("into %stack") == expected.count("into %stack") > 0


@pytest.mark.parametrize("llc", [(), ("--llc", "llc-16")])
def test_a_check_with_a_list_of_passes_keeps_the_target_and_flags(mirviz, llc):
    tools.tool("llc-16")
    text = "#if !defined(__aarch64__) || !GIVEN\n#error\n#endif\nint f(int a) {\n  return a + 1;\n}\n"
    options = ("--target", "aarch64", "--passes", "llc:machine-cse,dce", *llc, "--", "-DGIVEN")
    assert mirviz("check", "-", "--json", *options, stdin=text).records[0]["ok"]


def test_flags_that_change_no_code_and_passes_that_the_user_replaced_are_not_named(mirviz):
    line = "# RUN: llc -mtriple=aarch64 -run-pass=machine-cse -verify-machineinstrs -simplify-mir -o - %s\n"
    text = line + "---\nname: f\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n"
    assert unused(mirviz("steps", "-", "--json", stdin=text)) == ["-run-pass=machine-cse"]
    assert unused(mirviz("steps", "-", "--json", "--passes", "dce", stdin=text)) == []


@pytest.mark.parametrize("release", [14, 16])
def test_an_older_llc_reads_the_weights_of_builtin_expect(mirviz, release):
    [record] = mirviz("stats", CASES / "hot-loop.c", "--llc", tools.tool(f"llc-{release}"), "--json").records
    assert record["spills"] > 0
