"""Programs that throw, or jump out of inline assembly, print the same after the SSA passes as before."""

import re
from itertools import count

import pytest

from mirviz.passes import Settings
from tests.passes.ssa import FOUR, lines, reasons, step, transform
from tests.support import tools
from tests.support.cases import CASES

RICH = Settings(register_rich=True)
PASSES = ("hoist", *FOUR, "hoist", "machine-cse", "dce")
FINISH = ("-start-after=finalize-isel", "-verify-machineinstrs", "-no-stack-coloring")
#: With only mem2reg, the repeated computations are left for the machine passes.
LEVELS = ["default<O2>", "sroa"]


def selected(name, target, level):
    flags = ("-O2", "-Xclang", "-disable-llvm-passes", "-fno-pic", "-S", "-emit-llvm", "-o-")
    ir = tools.run("clang-22", f"--target={tools.TRIPLES[target]}", *flags, CASES / name).stdout
    ir = tools.run("opt-22", f"-passes={level}", "-S", text=ir.replace("__gxx_personality_v0", "catch_all")).stdout
    return tools.ir_to_mir(ir, "-stop-after=finalize-isel")


def with_call_sites(mir):
    """The MIR with its labels named, and a table in assembly of the labels of each call and its landing pad."""
    numbers = count()
    mir = re.sub(r"<mcsymbol >", lambda _: f"<mcsymbol .Lunwind{next(numbers)}>", mir)
    table = ".data\n.p2align 3\n.globl call_sites\ncall_sites:\n"
    for body in re.findall(r"(?ms)^body:.*?^\.\.\.", mir):
        blocks = dict(re.findall(r"(?ms)^  bb\.(\d+)(.*?)(?=^  bb\.|^\.\.\.)", body))
        labels = {number: re.findall(r"\.Lunwind\d+", text) for number, text in blocks.items()}
        for number, text in blocks.items():
            for successor in re.findall(r"%bb\.(\d+)\(", text):
                if "landing-pad" in blocks[successor]:
                    table += f".quad {labels[number][-2]}, {labels[number][-1]}, {labels[successor][0]}\n"
    return mir, table + ".quad 0, 0, 0\n"


@pytest.fixture(scope="module")
def thrown_by_libstdcxx(tmp_path_factory):
    """What catching.cpp prints with real C++ exceptions."""
    program = tmp_path_factory.mktemp("catching") / "program"
    risky = 'extern "C" int risky(int value) { if (value % 3 == 0) throw 1; return value * 2 + 1; }'
    tools.run("clang++-22", CASES / "catching.cpp", "-xc++", "-", "-o", program, text=risky)
    return tools.run("env", program).stdout


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("target", tools.TRIPLES)
def test_exceptions(target, level, tmp_path, thrown_by_libstdcxx):
    triple = f"--target={tools.TRIPLES[target]}"
    runtime = tools.run("clang-22", triple, "-O1", "-fexceptions", "-S", "-o-", CASES / "catching-runtime.c").stdout
    mir, table = with_call_sites(selected("catching.cpp", target, level))
    assembly = tools.llc(transform(mir, target, PASSES, RICH), target, *FINISH).stdout
    assert tools.execute(assembly + table + runtime.replace(".L", ".LR"), target, tmp_path) == thrown_by_libstdcxx


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("target", tools.TRIPLES)
def test_asm_goto(target, level, tmp_path):
    assembly = tools.run("clang-22", f"--target={tools.TRIPLES[target]}", "-S", "-o-", CASES / "jumping.c").stdout
    wanted = tools.execute(assembly, target, tmp_path)
    assert len(wanted.splitlines()) == 32
    mir = transform(selected("jumping.c", target, level), target, PASSES, RICH)
    # MIR does not keep that the targets' labels must keep their names, so llc must not read the inline assembly.
    assert tools.execute(tools.llc(mir, target, *FINISH, "-no-integrated-as").stdout, target, tmp_path) == wanted


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_the_outputs_of_asm_goto_survive_allocation(target, tmp_path):
    """In `looping`, LLVM's selector copies the output after the jump, and reads the copy on both paths."""
    mir = selected("jumping.c", target, "default<O2>")
    wanted = tools.execute(tools.llc(mir, target, *FINISH, "-no-integrated-as").stdout, target, tmp_path)
    assert len(wanted.splitlines()) == 32
    allocated = transform(mir, target, ("phi-elim", "two-address", "coalesce", "color"))
    assembly = tools.llc(allocated, target, "-start-after=virtregrewriter", "-no-integrated-as").stdout
    assert tools.execute(assembly, target, tmp_path) == wanted


EXITS = {
    "landing-pad": "BL &g, csr_aarch64_aapcs",
    "inlineasm-br-indirect-target": 'INLINEASM_BR &"", 1, 13, %bb.2',
}


@pytest.mark.parametrize(("attribute", "side_exit"), EXITS.items())
def test_machine_cse_reuses_what_follows_a_side_exit_only_where_it_has_run(attribute, side_exit):
    text = f"""
    bb.0:
      successors: %bb.1, %bb.2
      %0:gpr32 = COPY $w0
      {side_exit}
      %1:gpr32 = ADDWrr %0, %0
    bb.1:
      %2:gpr32 = ADDWrr %0, %0
      B %bb.3
    bb.2 ({attribute}):
      %3:gpr32 = ADDWrr %0, %0
    bb.3:
      %4:gpr32 = ADDWrr %0, %0
    """
    assert [line[:2] for line in lines(step(text, "machine-cse")) if "ADDWrr" in line] == ["%1", "%3", "%4"]


@pytest.mark.parametrize(("attribute", "side_exit"), EXITS.items())
def test_dce_and_csel_fold_see_a_register_as_it_is_at_the_side_exit(attribute, side_exit):
    text = f"""
    bb.0:
      successors: %bb.1, %bb.2
      $w19 = MOVi32imm 1
      {side_exit}
      $w19 = COPY $w20
    bb.1:
      $w0 = CSELWr $w19, $w20, 1, implicit $nzcv
      RET_ReallyLR implicit $w0
    bb.2 ({attribute}):
      $w0 = CSELWr $w19, $w20, 1, implicit $nzcv
      RET_ReallyLR implicit $w0
    """
    result = lines(step(text, "csel-fold,dce"))
    assert result[0] == "$w19 = MOVi32imm 1"
    assert [line.split()[2] for line in result if line.startswith("$w0")] == ["COPY", "CSELWr"]


def test_hoist_leaves_what_follows_a_throwing_call():
    text = """
    bb.0:
      %0:gpr32 = COPY $w0
      CBZW %0, %bb.3
    bb.1:
      successors: %bb.2, %bb.4
      %1:gpr32 = ADDWrr %0, %0
      BL &g, csr_aarch64_aapcs
      %2:gpr32 = EORWrr %0, %0
    bb.2:
      RET_ReallyLR
    bb.3:
      %3:gpr32 = ADDWrr %0, %0
      %4:gpr32 = EORWrr %0, %0
      RET_ReallyLR
    bb.4 (landing-pad):
      RET_ReallyLR
    """
    result = step(text, "hoist", settings=RICH)
    assert len(reasons(result, "hoisted")) == 1
    assert lines(result)[1] == "%1:gpr32 = ADDWrr %0, %0"
