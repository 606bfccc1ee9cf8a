"""RUN: lines get the verdict of a real run, and can do nothing outside their temporary folder."""

import pytest

import mirviz
from mirviz.llvm.lit.output_links import OutputLinks
from mirviz.sources import Input, Options, open_source
from tests.support import tools
from tests.support.lit import llc_tests, real_run

CODE = """define i32 @first(i32 %a) {
; CHECK-LABEL: first:
; CHECK: retq
  ret i32 %a
}
define i32 @triple(i32 %a) {
; WRONG-LABEL: triple:
; WRONG: %bb.0:
; WRONG-NEXT: kill
; WRONG-NEXT: imull $3
; GONE-LABEL: triple_x:
; NEVER-NOT: leal
  %b = mul i32 %a, 3
  ret i32 %b
}
; ERROR: unable to get target
"""
LLC = "llc -mtriple=x86_64-linux-gnu"


@pytest.fixture
def write(tmp_path):
    def written(*lines, code=CODE, name="a test.ll"):
        (path := tmp_path / name).write_text("".join(f"; RUN: {line}\n" for line in lines) + code)
        return path

    return written


def verdicts(path, **options):
    return mirviz.run_test(path, llc=tools.tool("llc-22"), **options)


def test_shell_and_lit_syntax_give_the_verdicts_of_a_real_run(write):
    path = write(
        f"{LLC} \\",
        "  < %s | FileCheck %s",
        f"{LLC} %s -o - | FileCheck %s --check-prefix WRONG",
        f"{LLC} %s -o - | not FileCheck %s -check-prefixes=CHECK,WRONG",
        "not llc -mtriple=none < %s 2>&1 | FileCheck %s --check-prefix=ERROR",
        "llc -mtriple=none < %s 2>&1 | FileCheck %s --check-prefix=ERROR",
        "not --crash llc -mtriple=none < %s",
        f"not --crash {LLC} -start-after=nothing < %s",
        f"not {LLC} -start-after=nothing < %s",
        f"{LLC} %s -o %t.s && FileCheck --input-file=%t.s %s; cat %t.s | FileCheck '%s' --implicit-check-not 'a|b'",
        "FileCheck %s --check-prefix=NEVER < %t.s || true",
        f"%if x86-registered-target %{{ {LLC} < %s | FileCheck %s --check-prefix=WRONG %}} %else %{{ true %}}",
        "%if asserts %{ not true %} %else %{ %if !asserts && x86-registered-target %{ true %} %else %{ not true %} %}",
        f"sed -e 's/mul/add/' %s | opt -passes=instcombine | {LLC} -filetype=obj | llvm-objdump -d - > %t",
        "echo one > %t && echo two >> %t && count 2 < %t",
        name="test.ll",
    )
    real = real_run(path)
    assert [(each.ok, each.check_line) for each in verdicts(path)] == real
    assert {ok for ok, _ in real} == {True, False} and len(mirviz.run_lines(path)) == 14


def test_a_sample_of_llvms_tests_gets_the_verdicts_of_a_real_run(corpus, lit_tests):
    paths = [*list(llc_tests(lit_tests))[::16], *list(llc_tests(corpus / "llvm-21.1.8"))[::90]]
    pairs = [pair for path in paths for pair in zip(verdicts(path), real_run(path), strict=True)]
    assert all(verdict.ok == ok or (verdict.ok is None and verdict.reason) for verdict, (ok, _) in pairs)
    assert sum(verdict.ok is not None for verdict, _ in pairs) > 0.9 * len(pairs) > 20


@pytest.mark.parametrize(
    ("prefix", "check", "function", "output"),
    [("WRONG", "imull $3", "triple", "leal"), ("NEVER", "NOT: leal", "triple", "leal"), ("GONE", "triple_x", None, "")],
)
def test_a_failure_names_its_check_function_and_output(write, prefix, check, function, output):
    path = write(f"{LLC} < %s | FileCheck %s --check-prefix={prefix}")
    ((failed,),) = (each.failed_checks for each in verdicts(path))
    assert check in path.read_text().split("\n")[failed.check_line - 1]
    assert failed.function == function and output in failed.output_text


@pytest.mark.parametrize("flag", ["", "-asm-verbose=0", "-stop-after=finalize-isel", "-stop-after=greedy"])
def test_a_line_of_output_leads_to_its_instruction(write, flag):
    path = write(f"{LLC} {flag} < %s | FileCheck %s --check-prefix=GONE")
    last = list(open_source(Input(str(path)), Options(run=1)).steps("triple"))[-1]
    links = OutputLinks(verdicts(path)[0].output, last)
    (line,) = (index for index, text in enumerate(links.lines) if "leal" in text or " = LEA" in text)
    assert links.instructions[line].site.instruction.opcode.startswith("LEA")
    assert {links.functions[index] for index in links.instructions} == {"triple"}


def test_parts_of_a_split_file_are_run_and_opened(write):
    code = f"; DEFINE: %{{llc}} = {LLC}\n; RUN: %{{llc}} < in/b.ll | FileCheck in/b.ll --check-prefix=WRONG\n"
    code += f";--- a.ll\nnot IR\n;--- in/b.ll\n{CODE}"
    path = write("rm -rf %t && split-file %s %t && cd %t", code=code)
    made, failing = verdicts(path)
    assert made.ok and "imull" in path.read_text().split("\n")[failing.check_line - 1]
    assert mirviz.functions(path, run=2) == ["first", "triple"]


@pytest.mark.parametrize(
    "line",
    [
        "touch {made}",
        "bash -c 'touch {made}'",
        "{LLC} %s -o {made}",
        "{LLC} < %s > {made}",
        "{LLC} < %s > %t/../../../../../../../..{made}",
        "{LLC} < %s -pass-remarks-output={made}",
        "{LLC} < %s -time-trace",
        "{LLC} < %s @{kept}",
        "{LLC} < %s -x @{kept}",
        "{LLC} < {kept}",
        "{LLC} < %S/kept",
        "opt -passes=dot-cfg %s",
        "echo x > {kept}",
        "rm -rf {kept}",
        "cat {kept}",
        "cd {folder}",
        "sed 's/a/b/w {made}' %s",
        "FileCheck {kept} < %s",
        "FileCheck %s --input-file {kept}",
        "FileCheck %s @{kept}",
        "FileCheck %s --info-output-file={made}",
        "llvm-dwarfdump -o {made} %s",
        "split-file %s {folder}",
        "split-file %s %t\n;--- ../../../../../../..{made}",
        "split-file %s %t\n;--- {made}",
        "%if no-such-feature %{{ true %}}",
        "{LLC} 'unclosed",
    ],
)
def test_what_would_leave_the_folder_is_not_run_and_says_why(write, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    (kept := tmp_path / "kept").write_text("kept")
    path = write(line.format(LLC=LLC, made=tmp_path / "made", kept=kept, folder=tmp_path))
    (verdict,) = verdicts(path)
    assert verdict.ok is None and verdict.reason
    assert set(tmp_path.iterdir()) == {kept, path} and kept.read_text() == "kept"


def test_a_refused_flag_is_named_and_the_user_may_allow_it(write):
    flag = "-pass-remarks-output=%t.yaml"
    path = write(f"{LLC} {flag} < %s | FileCheck %s", "cat %t.yaml")
    first, second = verdicts(path)
    assert first.refused == (flag,) and second.ok is None and "line 1" in second.reason
    assert [each.ok for each in verdicts(path, flags=[flag])] == [True, True]


def test_a_test_that_lit_would_skip_says_so(write):
    (verdict,) = verdicts(write(f"{LLC} -debug-only=isel < %s", code=f"; REQUIRES: asserts\n{CODE}"))
    assert verdict.ok is False and "debug-only" in verdict.reason and "asserts" in verdict.notes[0]
