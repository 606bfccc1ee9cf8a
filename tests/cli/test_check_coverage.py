"""A check says what it covered, and never says ok of code that it did not read."""

import pytest

import mirviz as api
from mirviz.files import SAMPLES
from tests.support import tools
from tests.support.cases import CASES

I386 = ("--target", "i386-linux-gnu", "--", "-fno-omit-frame-pointer", "-fno-pic")
DUMP = """# Machine code for function f: IsSSA, TracksLiveness

bb.0:
  liveins: $edi
  %0:gr32 = COPY $edi
  $eax = COPY %0:gr32
  RET 0, $eax

# End machine code for function f.
"""


def test_ok_names_its_checks(mirviz):
    tools.tool("llc-22")
    (compiled,) = mirviz("check", CASES / "widen.c", "--json").records
    assert compiled["ok"] and {"LLVM's verifier", "register allocation"} <= set(compiled["checked"])
    (dumped,) = mirviz("check", "-", "--json", stdin=DUMP).records
    assert dumped["checked"] == ["branches", "SSA form", "virtual registers", "physical registers"]
    assert "checked: branches" in mirviz("check", "-", stdin=DUMP).stdout
    assert api.load_text(DUMP).ok and api.load_text(DUMP).checked == dumped["checked"]


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "old-dump.txt").read_text(),
        DUMP.replace("bb.0:", "%bb.0: derived from LLVM BB %entry"),
        DUMP.replace("bb.0:", "block 0"),
        DUMP.replace("%0:gr32 = COPY $edi", "%0<def> = COPY ($edi"),
        DUMP.partition("  RET")[0],
    ],
)
def test_code_that_is_not_read_is_not_ok(mirviz, text):
    result = mirviz("check", "-", "--json", stdin=text)
    assert result.exit_code == 2 and not result.records[0].get("ok")


def test_a_function_without_code_is_not_checked(mirviz):
    result = mirviz("check", "-", "--json", stdin="---\nname: f\nbody: |\n...\n")
    assert result.exit_code == 0 and result.records[0]["ok"] is None


def test_the_verifiers_report_alone_names_the_pass(mirviz):
    (record,) = mirviz("check", CASES / "verifier-only.txt", "--json").records
    assert record["pass"] == "machine-cp"


def test_running_out_of_registers_is_placed_at_the_inline_assembly(mirviz, tmp_path):
    tools.tool("clang-22")
    text = (CASES / "too-many.c").read_text()
    (path := tmp_path / "two.c").write_text(text.replace("  return", '  __asm__ volatile("nop");\n  return'))
    (record,) = mirviz("check", path, "--json", *I386).records
    block, position = map(int, record["problems"][0]["at"].removeprefix("bb.").split(":"))
    steps = api.load(path, target=I386[1], flags=I386[3:])
    greedy = [step for step in steps if step.name == "greedy"][-1]
    assert "$6" in greedy.function.by_number[block].instructions[position].text
    for options in ((), ("--step", "last")):
        result = mirviz("stats", path, *options, *I386)
        assert result.exit_code == 2 and "out of registers" in result.stderr and "INLINEASM" in result.stderr
    assert mirviz("run", path, *I386).exit_code == 2


def test_a_compile_that_fails_after_the_last_function_does_not_pass(mirviz):
    ir = 'define void @f() {\n  call void asm "jmp .Lnowhere", ""()\n  ret void\n}\nmodule asm "nonsense"\n'
    assert tools.run("llc-22", "-o", "-", text=ir, check=False).returncode
    assert mirviz("check", "-", stdin=ir).exit_code != 0


@pytest.fixture(scope="module")
def bitcode(tmp_path_factory):
    folder = tmp_path_factory.mktemp("thin")
    for number in range(4):
        text = (SAMPLES / "interpreter.c").read_text()
        names = tools.run("clang-22", "-O1", "-S", "-emit-llvm", "-xc", "-", "-o-", text=text).stdout
        renamed = [line.split("@")[1].split("(")[0] for line in names.splitlines() if line.startswith("define")]
        flags = ("-O1", "-fPIC", "-flto=thin", *(f"-D{name}={name}{number}" for name in renamed))
        tools.run("clang-22", *flags, "-c", "-xc", "-", "-o", folder / f"{number}.o", text=text)
    return sorted(folder.iterdir())


def test_a_log_that_threads_mixed_is_refused_with_the_flag_that_cures_it(mirviz, bitcode, tmp_path):
    def linked(jobs):
        flags = (f"--thinlto-jobs={jobs}", "-mllvm", "-print-after-all", "-shared")
        return tools.run("ld.lld-22", *flags, *bitcode, "-o", tmp_path / "out").stderr

    mixed = mirviz("check", "-", stdin=linked(4))
    assert mixed.exit_code == 2 and "--thinlto-jobs=1" in mixed.stderr and not mixed.stdout
    assert mirviz("check", "-", stdin=linked(1)).exit_code == 0


@pytest.mark.parametrize("llc", ["llc-14", "llc-22"])
def test_an_error_that_llvm_goes_on_after_is_blamed_on_its_own_function(mirviz, llc):
    wrong = 'define void @wrong() {\n  call void asm sideeffect "frob", ""()\n  ret void\n}\n'
    right = 'define void @right() {\n  call void asm sideeffect "nop", ""()\n  ret void\n}\n'
    assert [tools.run(llc, text=each, check=False).returncode for each in (wrong, right)] == [1, 0]
    records = mirviz("check", "-", "--llc", llc, "--json", stdin=wrong + right).records
    assert [each["pass"] for each in records] == ["x86-asm-printer", None]
    assert records[0]["problems"][0]["at"] == "bb.0:0"
    alone = mirviz("check", "-", "--llc", llc, "--function", "right", stdin=wrong + right)
    assert alone.exit_code == 0 and "cannot read" not in alone.stdout
    assert mirviz("stats", "-", "--llc", llc, "--function", "right", stdin=wrong + right).exit_code == 0
    assert mirviz("stats", "-", "--llc", llc, "--function", "wrong", stdin=wrong + right).exit_code == 2


def test_right_atomic_code_for_riscv_is_not_called_broken(mirviz):
    ir = 'target triple = "riscv64-linux-gnu"\ndefine i8 @f(ptr %p, i8 %a) {\n'
    ir += "  %old = atomicrmw nand ptr %p, i8 %a seq_cst\n  %sum = add i8 %old, %a\n  ret i8 %sum\n}\n"
    assert "lr.w" in tools.run("llc-22", "-mattr=+a", "-verify-machineinstrs", text=ir).stdout
    (record,) = mirviz("check", "-", "--json", "--", "-mattr=+a", stdin=ir).records
    assert record["ok"] and "riscv-expand-atomic-pseudo" in " ".join(record["not_covered"])


NEEDS_BMI2 = """; RUN: llc -mtriple=x86_64-- FLAG < %s
define i32 @f(i32 %a) {
  %r = call i32 @llvm.x86.bmi.pdep.32(i32 %a, i32 %a)
  ret i32 %r
}
declare i32 @llvm.x86.bmi.pdep.32(i32, i32)
"""


@pytest.mark.parametrize("options", [(), ("--run", "1")])
def test_a_failure_without_a_refused_flag_is_not_called_broken(mirviz, tmp_path, options):
    (flags := tmp_path / "flags").write_text("-mattr=+bmi2")
    (test := tmp_path / "a.ll").write_text(NEEDS_BMI2.replace("FLAG", f"@{flags}"))
    assert "pdep" in tools.run("llc-22", "-mtriple=x86_64--", f"@{flags}", test, "-o", "-").stdout
    result = mirviz("check", test, *options)
    assert result.exit_code == 2 and "f: not checked" in result.stdout and "Cannot select" in result.stdout
    assert api.load(test).ok is None
    api.load(test).save(tmp_path / "w.mirviz")
    assert mirviz("check", tmp_path / "w.mirviz").exit_code == 2


def test_a_refused_flag_that_only_reports_excuses_nothing(mirviz):
    tools.tool("llc-22")
    result = mirviz("check", "-", stdin=NEEDS_BMI2.replace("FLAG", "-pass-remarks-output=%t"))
    assert result.exit_code == 1 and "broken by x86-isel" in result.stdout


def test_the_step_option_is_named_as_unused_with_a_test(mirviz):
    tools.tool("llc-22")
    assert "Not used: --step" in mirviz("check", CASES / "plain-call.ll", "--test", "true {}", "--step=greedy").output


def test_an_error_that_many_dumps_follow_is_still_the_message(mirviz):
    tools.tool("llc-22")
    bad = 'define void @bad() {\n  call void asm sideeffect "jmp ${0:l}", "r"(i32 1)\n  ret void\n}\n'
    rest = "".join(f"define void @g{number}() {{\n  ret void\n}}\n" for number in range(60))
    ir = 'target triple = "x86_64-linux-gnu"\n' + bad + rest
    assert "invalid operand in inline asm" in tools.run("llc-22", text=ir, check=False).stderr
    gaps = [gap for record in mirviz("check", "-", "--json", stdin=ir).records for gap in record["not_covered"]]
    assert gaps and all("invalid operand in inline asm" in gap and "IR Dump" not in gap for gap in gaps)
