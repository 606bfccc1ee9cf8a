"""Finding wrong code, and not calling undefined code wrong."""

from pathlib import Path

import pytest

from mirviz.execute.compilers import Llc, read_module
from mirviz.execute.differential import DifferentialTest, Judgement
from mirviz.execute.evidence import NoEvidenceError
from mirviz.execute.outcome import Aspect
from mirviz.execute.references import IrReference
from mirviz.llvm.run import embedded
from tests.execute.random_ir import random_module
from tests.support import tools
from tests.support.cases import CASES
from tests.support.loading import mir_beside_mir

X86 = 'target triple = "x86_64-linux-gnu"\n'


def llc(*flags, release=22):
    return Llc(tools.tool(f"llc-{release}"), flags)


def miscompiled(ir, *changes):
    """Compare IR with a build of other IR, as if a compiler had made these changes."""
    wrong = ir
    for old, new in changes:
        assert old in wrong
        wrong = wrong.replace(old, new)
    reference = IrReference(read_module(X86 + ir), llc())
    return DifferentialTest(reference, [*reference.objects[:-1], llc().compile(read_module(X86 + wrong).text)], llc())


def test_a_real_fault_in_selection():
    compiler = llc(release=16)
    test = DifferentialTest.of_ir((CASES / "byte-store.ll").read_text(), compiler)
    witness = test.check("put12").witness
    (mismatch,) = witness.mismatches
    value = witness.input.args[1] & 0xFFFF
    assert (bytes.fromhex(mismatch.expected)[1], bytes.fromhex(mismatch.got)[1]) == (value >> 8 & 15, value >> 8)
    assert test.judge(witness, compiler.mir_after(test.module.text, "finalize-isel")).judgement is Judgement.WRONG
    assert test.judge(witness, llc().mir_after(test.module.text, "finalize-isel"), llc()).judgement is Judgement.RIGHT


def test_a_real_fault_in_a_pass_on_mir():
    compiler, before = llc("-mtriple=x86_64--", release=16), (CASES / "asm-clobber.mir").read_text()
    after = compiler.output(before, "-x=mir", "-run-pass=machine-cp").decode()
    test = mir_beside_mir(before, after, compiler)
    witness = test.check("answer").witness
    assert (witness.expected.result, witness.got.result) == (42, 0)
    assert [test.judge(witness, mir).judgement for mir in (before, after)] == [Judgement.RIGHT, Judgement.WRONG]


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_right_code_raises_no_alarm(target):
    test = DifferentialTest.of_ir(tools.c_to_ir(Path(__file__).with_name("programs.c").read_text(), target), llc())
    reports = [test.check(name) for name in test.functions]
    assert [report for report in reports if report.witness or not report.inputs_run] == []


@pytest.mark.parametrize(("release", "target"), [(14, "x86-64"), (16, "aarch64")])
def test_generated_ir_with_i128_and_half_raises_no_alarm(release, target):
    test = DifferentialTest.of_ir(random_module(7, tools.TRIPLES[target]), llc(release=release))
    reports = [test.check(name) for name in test.functions]
    assert [report for report in reports if report.witness] == []
    assert sum(not report.not_run for report in reports) >= 10


CALLER = """
define internal i32 @leaf(i32 %x) noinline {
  %rare = icmp eq i32 %x, 123457
  br i1 %rare, label %special, label %plain
special:
  ret i32 1
plain:
  ret i32 2
}
define i32 @f(i32 %unused) {
  %r = call i32 @leaf(i32 123457)
  ret i32 %r
}
"""


@pytest.mark.parametrize("has_embedded", [True, False])
def test_a_callee_is_blamed_and_the_input_is_shrunk(has_embedded, monkeypatch):
    if not has_embedded:
        monkeypatch.setattr(embedded, "is_installed", lambda: False)
    test = miscompiled(CALLER, ("ret i32 1", "ret i32 5"))
    assert ("embedded" in test.reference.name) == has_embedded
    witness = test.check("f").witness
    assert (witness.culprit, witness.input.args, witness.got.result) == ("leaf", (0,), 5)
    assert test.check("leaf").witness.input.args == (123457,)


def test_blocks_that_no_input_reaches_are_listed():
    report = miscompiled(CALLER.replace("icmp eq i32 %x, 123457", "icmp ne i32 %x, %x")).check("leaf")
    assert (report.blocks_not_reached, report.witness) == (("special",), None)


EFFECTS = """
@g = global i32 0
declare void @use(i32)
define void @f(i32 %x) {
  store i32 %x, ptr @g
  call void @use(i32 7)
  ret void
}
"""


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        (("store i32 %x, ptr @g", ""), Aspect.MEMORY),
        (("@use(i32 7)", "@use(i32 8)"), Aspect.CALL),
        (("ret void", 'call void asm sideeffect "notq %rbx", ""()\nret void'), Aspect.REGISTER),
        (("ret void", "br label %spin\nspin:\nbr label %spin"), Aspect.STOP),
    ],
)
def test_each_kind_of_difference_is_found(change, aspect):
    assert [each.aspect for each in miscompiled(EFFECTS, change).check("f").witness.mismatches] == [aspect]


PRELUDE = """
@g = global [2 x i32] zeroinitializer
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @pure(i32) readnone
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{i32 1, i32 5}
"""
#: Each leaves `%r` undefined for every input.
UNDEFINED = {
    "nsw": "%low = and i32 %x, 255\n %big = or i32 %low, 1073741824\n %r = mul nsw i32 %big, %big\n",
    "exact": "%odd = or i32 %x, 1\n %r = lshr exact i32 %odd, 1",
    "disjoint": "%odd = or i32 %x, 1\n %r = or disjoint i32 %odd, 1",
    "shift": "%far = or i32 %x, 32\n %r = shl i32 1, %far",
    "poison compared": "%c = icmp eq i32 %x, poison\n %r = zext i1 %c to i32",
    "poison stored": "store i32 poison, ptr @g\n %v = load i32, ptr @g\n %r = mul i32 %v, 0",
    "unset variable": "%a = alloca i32\n %v = load i32, ptr %a\n %c = icmp eq i32 %v, 9\n %r = zext i1 %c to i32",
    "out of bounds": "%p = getelementptr i32, ptr @g, i64 2\n %r = load i32, ptr %p",
    "stack address": "%a = alloca i32\n %r = ptrtoint ptr %a to i32",
    "assume": "%c = icmp ne i32 %x, %x\n call void @llvm.assume(i1 %c)\n %r = add i32 %x, 0",
    "types": "store i32 %x, ptr @g, !tbaa !3\n %r = load i32, ptr @g, !tbaa !4",
    "range": "store i32 9, ptr @g\n %r = load i32, ptr @g, !range !5",
    "alignment": "%p = getelementptr i8, ptr @g, i64 1\n %r = load i32, ptr %p, align 4",
    "fast math": "%f = sitofp i32 %x to float\n %d = fdiv fast float %f, 3.0\n %r = bitcast float %d to i32",
    "NaN payload": "%f = sitofp i32 %x to float\n %z = fsub float %f, %f\n %n = fdiv float %z, %z\n"
    " %r = bitcast float %n to i32",
    "memcmp": "store i8 1, ptr @g\n %p = getelementptr i8, ptr @g, i64 1\n"
    " %r = call i32 @memcmp(ptr @g, ptr %p, i64 1)",
}


def returning(code):
    return f"{PRELUDE}define i32 @f(i32 %x) {{\n{code}\n ret i32 %r\n}}\n"


@pytest.mark.parametrize("kind", UNDEFINED)
def test_any_result_is_right_where_it_is_undefined(kind, monkeypatch):
    reasons = []
    monkeypatch.setattr(NoEvidenceError, "__init__", lambda _, reason: reasons.append(reason))
    report = miscompiled(returning(UNDEFINED[kind]), ("ret i32 %r", "ret i32 77777")).check("f")
    assert report.witness is None
    assert not any("not known" in reason for reason in reasons)


def test_poison_that_is_not_used_hides_nothing():
    code = "%p = shl i32 %x, 40\n %never = icmp ne i32 %x, %x\n %r = select i1 %never, i32 %p, i32 %x"
    assert miscompiled(returning(code), ("ret i32 %r", "ret i32 77777")).check("f").witness.got.result == 77777


def test_a_call_without_effects_may_be_dropped():
    report = miscompiled(returning("%v = call i32 @pure(i32 1)\n %r = add i32 %x, 1"), ("%v = call", ";")).check("f")
    assert report.witness is None
    assert report.inputs_run > 10
