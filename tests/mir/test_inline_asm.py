"""Inline assembly: its text decides nothing, and its symbolic flag words mean what the numbers do."""

import re

import pytest

from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.numeric_asm import with_numeric_inline_asm
from mirviz.llvm.run.tools import find
from mirviz.mir.reader import Module
from tests.support.cases import CASES
from tests.support.tools import run, tool

IR = """\
target triple = "{triple}"
define i32 @f(i32 %x, i32* %p, i128 %w) {{
  %a = call i32 asm sideeffect "", "=r,0,~{{memory}},~{{cc}}"(i32 %x), !srcloc !0
  %b = call i32 asm alignstack "", "=&r,r,i,*m"(i32 %a, i32 7, i32* elementtype(i32) %p)
  %c = call i32 asm sideeffect "", "={{{register}}},r"(i32 %b)
  call void asm sideeffect "", "r"(i128 %w)
  ret i32 %c
}}
!0 = !{{i64 1}}
"""


def symbolic(mir):
    """llc 22 and older print the symbolic form in a comment after each number."""
    return re.sub(r"\d+ /\* (.*?) \*/", r"\1", mir)


def flag_words(mir):
    lines = (line for line in Module(mir).function("f").instructions() if line.opcode == "INLINEASM")
    return [operand.number for line in lines for operand in line.operands if operand.number is not None]


@pytest.mark.parametrize(
    ("release", "triple", "register"),
    [(22, "x86_64--", "ax"), (14, "x86_64--", "ax"), (16, "aarch64--", "w3")],
)
def test_symbolic_flag_words_become_the_numbers_that_llc_printed(release, triple, register):
    ir = IR.format(triple=triple, register=register)
    numeric = run(f"llc-{release}", "-stop-after=finalize-isel", text=ir).stdout
    assert "reguse tiedto:$0," in symbolic(numeric) and "mem:m," in symbolic(numeric)
    without_class = [word if word >> 31 else word & 0xFFFF for word in flag_words(numeric)]
    assert flag_words(symbolic(numeric)) == without_class
    llc = Compiler(find("llc", tool(f"llc-{release}")), "mir", (), "test.mir")
    assert flag_words(with_numeric_inline_asm(symbolic(numeric), llc)) == flag_words(numeric)


@pytest.mark.parametrize("how", [("--passes=llc:greedy,llc:virtregrewriter",), ("--", "-start-after=finalize-isel")])
def test_llc_runs_on_the_symbolic_form(mirviz, how):
    text = (CASES / "asm-symbolic.mir").read_text().replace("GR32,", "GR32 foldable,")
    result = mirviz("run", "-", "--llc", tool("llc-22"), *how, stdin=text)
    assert re.search(r"/\* regdef:GR32 foldable \*/, def (renamable )?\$e", result.stdout), result.stderr


def test_the_verifier_reads_the_symbolic_form(mirviz):
    (record,) = mirviz("check", CASES / "asm-symbolic.mir", "--json", "--llc", tool("llc-22")).records
    assert record["ok"] and "verifier" not in " ".join(record["not_covered"])


@pytest.mark.parametrize("text", ['&"xor %eax, %eax", 1', '&"a $", 1, !"x"', '&"", 1 /* %eax */', '&"", 1 // %eax'])
def test_strings_and_comments_do_not_decide_the_dialect(text):
    module = Module(f"bb.0:\n  INLINEASM {text}\n  $eax = MOV32rr $edi\n  RET64 $eax\n")
    assert (module.target.name, module.is_legacy) == ("x86-64", False)


def test_strings_do_not_decide_the_target():
    module = Module('bb.0:\n  INLINEASM &"$eax $ebx $ecx ; $edx", 1\n  INLINEASM &"$esi $edi", 1\n  $w0 = COPY $w1\n')
    assert module.target.name == "aarch64"


def test_a_register_named_in_c_inline_assembly(mirviz):
    tool("clang-22")
    result = mirviz("run", CASES / "asm-names-register.c", "--target=x86-64", "--passes=dce")
    assert "COPY $edi" in result.stdout and "xor %eax, %eax" in result.stdout
