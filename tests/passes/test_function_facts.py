"""Code whose meaning depends on more than its instructions must come through the built-in passes and still run right.

The expected output is always that of LLVM's own build of the program.
"""

import os
import re
from pathlib import Path

import pytest

from mirviz.checks import check_steps
from mirviz.errors import MirvizError
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.passes import OUT_OF_SSA, Settings, run_pass, with_allocator
from mirviz.passes.function_facts import unknown_facts
from mirviz.timeline.step import Step
from tests.passes.unwind_tables import with_unwind_table
from tests.regalloc.programs import compile_c, lines, said, step_after
from tests.support import tools
from tests.support.cases import CASES

PROGRAMS = Path(__file__).parent / "programs"
SELECTED = "-stop-after=finalize-isel"
LOWERING = ("opt-phis", "machine-cse", "csel-fold", "hoist", "dce", "phi-elim", "two-address", "coalesce")
ALLOCATIONS = (("color", None), ("linear-scan", 5), ("ssa-color", 5))
TARGETS = pytest.mark.parametrize("target", tools.TRIPLES)


def checked(function, passes, settings):
    """The function after the passes, none of which may refuse it or be blamed by the checks."""
    steps = [Step("input", function)]
    for name in passes:
        steps.append(run_pass(name, steps[-1].function, settings))
        assert not steps[-1].stopped, (function.name, steps[-1].stopped)
    verdict = check_steps(steps)
    assert not verdict.name, (function.name, verdict)
    return steps[-1].function


def assembled(mir, target):
    # With its own assembler, llc misnames the labels of an `asm goto` in any code that it resumes.
    flags = ("-relocation-model=static", "-start-after=virtregrewriter", "-verify-machineinstrs", "-no-integrated-as")
    return tools.llc(mir, target, *flags).stdout


def output_of(path, target, folder, *flags, expected=None, lowering=LOWERING, amend=lambda assembly, mir: assembly):
    """What the program prints, which must be the same after each allocator as in LLVM's build."""
    program = compile_c(path.read_text(), target, folder, f"-I{PROGRAMS}", *flags, stop=SELECTED)
    expected = expected or program.output
    assert expected
    module = Module(program.mir)
    rich = Settings(register_rich=True)
    in_ssa = [checked(function, with_allocator(lowering, "ssa-color")[:-1], rich) for function in module.functions()]
    lowered = [checked(function, [name for name in lowering if name in OUT_OF_SSA], rich) for function in in_ssa]
    for allocator, registers in ALLOCATIONS:
        ready = in_ssa if allocator == "ssa-color" else lowered
        mir = print_module(module, [checked(function, [allocator], Settings(registers)) for function in ready])
        assert tools.execute(amend(assembled(mir, target), mir), target, folder) == expected, allocator
    return expected


@TARGETS
@pytest.mark.parametrize(
    "name", ["returns-twice", "inline-assembly", "asm-goto", "rounding-modes", "frames", "conventions"]
)
def test_programs_print_what_llvms_build_prints(name, target, tmp_path):
    output_of(PROGRAMS / f"{name}.c", target, tmp_path)


@TARGETS
def test_values_are_intact_when_setjmp_returns_again(target, tmp_path):
    assert output_of(CASES / "setjmp.c", target, tmp_path) == "21\n"


def test_values_are_intact_when_builtin_setjmp_returns_again(tmp_path):
    assert output_of(PROGRAMS / "builtin-setjmp.c", "x86-64", tmp_path) == "123\n"


@TARGETS
def test_the_allocators_undo_llvms_coalescing_across_setjmp(target, tmp_path):
    program = compile_c((CASES / "setjmp.c").read_text(), target, tmp_path, stop="-stop-after=register-coalescer")
    module = Module(program.mir)
    for allocator in ("color", "linear-scan"):
        mir = print_module(
            module, [checked(each, ["two-address", allocator], Settings(4)) for each in module.functions()]
        )
        assert tools.execute(assembled(mir, target), target, tmp_path) == "21\n"


@TARGETS
def test_cleanups_see_the_values_at_the_call_that_unwinds(target, tmp_path):
    def amend(assembly, mir):
        return with_unwind_table(assembly, mir, "main")

    output_of(PROGRAMS / "unwinding.c", target, tmp_path, "-fexceptions", amend=amend)


@pytest.mark.parametrize("register", ["x18", "x9", "x20"])
def test_a_global_register_variable_survives(register, tmp_path):
    case = tmp_path / "case.c"
    case.write_text((CASES / "reserved-x18.c").read_text().replace("x18", register))
    assert output_of(case, "aarch64", tmp_path, f"-ffixed-{register}") == "17 101\n"


@pytest.mark.parametrize("register", ["x9", "x20"])
def test_a_call_may_change_a_global_register_variable(register, tmp_path):
    # LLVM's own optimised build reuses a read from before the call, so its unoptimised one is the reference.
    flags = (f"-I{PROGRAMS}", f"-ffixed-{register}", f'-DREGISTER="{register}"')
    source = (PROGRAMS / "global-register.c").read_text()
    unoptimised = tools.ir_to_mir(tools.c_to_ir(source, "aarch64", *flags, "-O0"), "-O0")
    expected = tools.execute(unoptimised, "aarch64", tmp_path)
    output_of(PROGRAMS / "global-register.c", "aarch64", tmp_path, *flags, expected=expected)


def test_an_input_that_is_tied_to_a_fixed_register_is_copied_there(tmp_path):
    program = tmp_path / "program.c"
    main = '#include <stdio.h>\n#include <unistd.h>\nint main(void) { printf("%d", getpid_() == getpid()); }'
    program.write_text((CASES / "asm-tied.c").read_text() + main)
    assert output_of(program, "x86-64", tmp_path, lowering=("phi-elim", "two-address")) == "1"


def with_ir(definition, body, header=""):
    code = "".join(f"  {line}\n" for line in body.split("\n"))
    return f"--- |\n  {definition} {{ unreachable }}\n...\n---\nname: f\n{header}body: |\n{code}"


ACROSS_A_CALL = "bb.0:\n  %0:{0} = COPY ${1}\n  CALL64pcrel32 @f, csr_noregs\n  ${1} = COPY %0\n  RET 0, ${1}"


@pytest.mark.parametrize(
    ("definition", "header", "reason"),
    [
        ("define void @f() naked", "", "naked function has no stack frame"),
        ("define void @f()", "frameInfo: { isCalleeSavedInfoValid: true }\n", "prologue has been inserted"),
        ("define void @f()", "hasEHFunclets: true\n", "funclets"),
    ],
)
def test_the_allocators_refuse_what_they_cannot_honour(definition, header, reason):
    text = with_ir(definition, ACROSS_A_CALL.format("gr64", "rax"), header)
    assert reason in step_after(text, "color", "x86-64").stopped


def test_a_vector_is_spilled_unaligned_if_the_stack_may_not_be_realigned():
    text = with_ir('define void @f() "no-realign-stack"', ACROSS_A_CALL.format("vr128", "xmm0"))
    assert re.findall(r"MOV.PS", " ".join(lines(step_after(text, "color", "x86-64")))) == ["MOVUPS"] * 2


def test_a_result_of_asm_goto_is_not_spilled_on_an_edge_that_has_no_room():
    code = """
    bb.0:
      successors: %bb.1, %bb.2
      INLINEASM_BR &"", 1, 10, def %0:gr64, 13, %bb.2
    bb.1:
      successors: %bb.2
    bb.2 (inlineasm-br-indirect-target):
      CALL64pcrel32 @f, csr_noregs
      $rax = COPY %0
      RET 0, $rax
    """
    assert "on the way to bb.2" in step_after(code, "color", "x86-64").stopped


CRITICAL_EDGE = """
bb.0{0}:
  successors: %bb.1, %bb.2
  %0:gpr64 = COPY $x0
  CBZX %0, %bb.2
bb.1{0}:
  successors: %bb.2
  %1:gpr64 = ADDXrr %0, %0
bb.2{0}:
  %2:gpr64 = PHI %0, %bb.0, %1, %bb.1
  RET_ReallyLR
"""


def test_a_block_on_a_split_edge_fits_in_with_the_others():
    inside_a_call = step_after(CRITICAL_EDGE.format(" (call-frame-size 16)"), "phi-elim", "aarch64").function
    assert [block.attributes for block in inside_a_call.blocks] == ["call-frame-size 16"] * 4
    in_sections = step_after(CRITICAL_EDGE.format(" (bbsections Cold)"), "phi-elim", "aarch64")
    assert len(in_sections.function.blocks) == 3
    assert "%2 gets %0 on the way from bb.0" in said(in_sections)


def test_a_pass_says_what_it_took_no_account_of():
    text = with_ir("define cc 200 void @f() noinline optnone", "bb.0 (newer 3):\n  %0:gr32 = MOV32ri 1", "newKey: 1\n")
    unknown, optnone = (note.text for note in step_after(text, "dce", "x86-64").notes)
    assert "the header key newKey, the block attribute newer, the calling convention cc200" in unknown
    assert "optnone" in optnone


def undecided_in(text):
    module, found = Module(text), set()
    for name in module.names:
        try:
            found.update(unknown_facts(module.function(name)))
        except MirvizError:  # some of LLVM's tests are of errors
            continue
    return found


@pytest.mark.parametrize("llc", ["llc-14", "llc-16", "llc-19", "llc-22"])
@pytest.mark.parametrize("triple", ["aarch64-linux", "x86_64-linux", "armv7-linux-gnueabihf", "riscv64-linux"])
def test_every_key_that_llc_prints_is_decided(llc, triple):
    ir = "declare void @g()\ndefine void @f() {\n  call void @g()\n  ret void\n}"
    for stop in ("finalize-isel", "prologepilog"):
        mir = tools.run(llc, f"-mtriple={triple}", f"-stop-after={stop}", "-o", "-", text=ir).stdout
        assert "frameInfo:" in mir
        assert not undecided_in(mir)


def test_every_key_of_the_corpus_is_decided():
    corpus = Path(os.environ.get("MIRVIZ_CORPUS") or pytest.skip("MIRVIZ_CORPUS is not set"))
    # One file for each key and block attribute is enough.
    word = re.compile(r"^ {0,2}(\w+):|^ *bb\.\d\S* \((.*)\):", re.MULTILINE)
    examples = {}
    for path in sorted(corpus.rglob("*.mir")):
        for key, attributes in word.findall(path.read_text(errors="replace").rpartition("\n...\n---")[2]):
            for name in [key] if key else re.findall(r"(?:^|, )([a-z_-]+)", attributes):
                examples.setdefault(name, path)
    found = set()
    for path in set(examples.values()):
        try:
            found |= undecided_in(path.read_text(errors="replace"))
        except MirvizError:
            continue
    assert len(examples) > 60
    assert {name for _, name in found} <= {"nme", "isEntryFunction"}  # a misspelt key, and one of AMDGPU's
