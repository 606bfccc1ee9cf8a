"""Each of the main targets beside LLVM, on one small function. `tests.benchmarks.targets` has the full sweep."""

import re
from random import Random

import pytest

from mirviz.analysis.counts import CountKind
from mirviz.analysis.pressure import pressure
from mirviz.checks import problems_in
from mirviz.checks.allocation.check import check_allocation
from mirviz.mir import At
from mirviz.mir.reader import Module
from mirviz.project.failures.checking import Checker
from mirviz.semantics.conventions import callee_saved
from mirviz.sources import Input, open_source
from mirviz.timeline.allocation_counts import assigning_step, counts_at
from mirviz.timeline.step import Step
from tests.support import architectures, tools
from tests.support.architectures import MAIN, to_ir
from tests.support.cases import CASES
from tests.support.reading import read_function

SOURCE = (CASES / "any-target.c").read_text()
KERNEL = CASES / "kernel.cl"
VECTORS = """
typedef int Vector __attribute__((vector_size(64)));
void use(void *);
void wide(Vector *p, int n) {
  Vector a = p[0], b = p[1], c = p[2];
  for (int i = 0; i < n; i++) { a = a * p[i] + b; b ^= c >> 1; c += a; if (a[3]) use(p); }
  p[0] = a; p[1] = b; p[2] = c;
}
"""


def verdict_on(ir, name):
    return Checker(open_source(Input("test.ll", ir.encode())), [name]).verdict(name)


@pytest.mark.parametrize("target", MAIN)
def test_live_intervals_equal_llvms(target):
    mir = tools.run("llc-22", "-stop-before=greedy", "-o", "-", text=to_ir(SOURCE, target)).stdout
    found = list(architectures.live_intervals(mir, MAIN[target][0]))
    assert len(found) > 30
    assert [(name, lanes) for name, lanes, is_equal in found if not is_equal] == []


@pytest.mark.parametrize("target", MAIN)
def test_counts_equal_llvms_remarks(target, tmp_path):
    (path := tmp_path / "test.ll").write_text(to_ir(SOURCE, target))
    assert architectures.miscounted(path) == (1, [])


@pytest.mark.parametrize("target", [*MAIN, "amdgpu-wave32", "sparc", "ve", "bpf"])
def test_correct_code_raises_no_alarm(target):
    verdict = verdict_on(to_ir(SOURCE, target), "mix")
    assert verdict.problems == ()
    assert {"register allocation", "physical registers"} <= set(verdict.checks)


@pytest.mark.parametrize("target", MAIN)
def test_a_wrong_register_is_blamed(target):
    found = architectures.planted(to_ir(SOURCE, target), "mix", Random(0), 2)
    assert [is_blamed for _, is_blamed in found] == [True, True]


@pytest.mark.parametrize(("target", "store"), [("bpf", "ST(?:D|W32)"), ("lanai", "SW_RI")])
def test_spill_code_with_no_memory_operand_is_counted_though_llvm_misses_it(target, store):
    ir = to_ir(SOURCE, target)
    steps = open_source(Input("test.ll", ir.encode())).allocation_steps("mix")
    stores = re.findall(rf"{store} .*%stack", tools.run("llc-22", "-stop-after=greedy", "-o", "-", text=ir).stdout)
    counts = counts_at(assigning_step(steps), steps)
    assert counts.totals.numbers[CountKind.SPILL] == len(stores) > 0
    assert "spills" not in tools.run("llc-22", "-pass-remarks-missed=regalloc", "-o", "-", text=ir).stderr
    assert "llc's remarks leave out" in counts.notes[0]


def test_lanais_conditional_branch_falls_through_though_llvm_calls_it_a_barrier():
    mir = tools.run("llc-22", "-stop-after=machine-sink", "-o", "-", text=to_ir(SOURCE, "lanai")).stdout
    assert problems_in(next(Module(mir).functions())) == []


@pytest.mark.parametrize("target", ["powerpc", "sparc"])
def test_vectors_that_are_spilled_across_a_call(target, tmp_path):
    """PowerPC spills them with indexed stores, and SPARC holds them in pairs of registers."""
    (path := tmp_path / "test.ll").write_text(ir := to_ir(VECTORS, target))
    assert architectures.miscounted(path) == (1, [])
    assert verdict_on(ir, "wide").ok


@pytest.mark.parametrize("target", ["loongarch", "mips"])
def test_the_loop_of_an_atomic_operation_lacks_live_ins_and_is_no_fault(target):
    source = "int f(int *p, int *e, short *s, int v) { __atomic_compare_exchange_n(p, e, 3, 0, 5, 5);"
    assert verdict_on(to_ir(source + "return __atomic_fetch_nand(s, v, 5); }", target), "f").ok


@pytest.mark.parametrize(("other", "is_wrong"), [("$vgpr2", False), ("$vgpr1", None), ("$vgpr0_vgpr1", True)])
def test_a_tuple_that_loses_one_member_is_not_covered_without_the_code_before_coalescing(other, is_wrong):
    """The coalescer leaves such reads when the upper half of the addend was undefined."""
    body = """
    {pair} = S_MOV_B64 1
    {other} = COPY $exec{half}
    S_ENDPGM 0, implicit {pair_read}, implicit {other_read}
    """.replace("{half}", "" if is_wrong else "_lo")
    virtual = {"pair": "%0:vreg_64", "other": "%1:vreg_64" if is_wrong else "%1:vgpr_32"}
    texts = (
        body.format(**virtual, pair_read="%0", other_read="%1"),
        body.format(pair="$vgpr0_vgpr1", other=other, pair_read="$vgpr0_vgpr1", other_read=other),
    )
    before, after = (read_function(f"bb.0:{text}", "amdgcn") for text in texts)
    gaps = []
    problems = list(check_allocation(Step("greedy", before), Step("virtregrewriter", after), gaps))
    assert (bool(problems), bool(gaps)) == (is_wrong is True, is_wrong is None)


def test_a_move_into_the_low_half_of_a_register_is_a_copy_on_mips(tmp_path):
    source = (
        "typedef float V __attribute__((vector_size(16))); V f(float a, float b) { return (V){a, b, a + b, a * b}; }"
    )
    (path := tmp_path / "test.ll").write_text(ir := to_ir(source, "mips64"))
    assert re.search(r"undef %\d+.sub_32:gpr64 = MFC1", tools.ir_to_mir(ir, "-stop-before=greedy"))
    assert architectures.miscounted(path) == (1, [])


def test_a_kernel_that_counts_in_half_of_a_pair_raises_no_alarm():
    assert verdict_on(to_ir(KERNEL.read_text(), "amdgpu", "-xcl"), "k").ok


def test_a_kernel_saves_no_register_and_a_function_does():
    mir = tools.ir_to_mir(to_ir(KERNEL.read_text(), "amdgpu", "-xcl"), "-stop-before=greedy")
    kernel, function = Module(mir).functions()
    assert (callee_saved(kernel), "$vgpr40" in callee_saved(function)) == ((), True)


def test_amdgpus_pressure_equals_llvms():
    """LLVM counts only virtual registers, so this is the loop, where no other is live."""
    triple = MAIN["amdgpu"][0]
    mir = tools.ir_to_mir(to_ir(KERNEL.read_text(), "amdgpu", "-xcl"), "-stop-before=greedy")
    mir = tools.llc(mir, triple, "-run-pass=none").stdout
    printed = tools.llc(mir, triple, "-run-pass=amdgpu-print-rp").stderr.split("\nname: ")[1]
    function = next(Module(mir).functions())
    banks = pressure(function)
    assert [(name, bank.available) for name, bank in banks.items()] == [("SGPR", None), ("VGPR", None)]
    compared = 0
    for number, listing in re.findall(r"(?s)\n  bb\.(\d+)(.*?)Live-out", printed):
        # The lines without an instruction have the pressure between two.
        between = re.findall(r"(?m)^ +(\d+) +(\d+) *$", listing)
        for position, line in enumerate(function.by_number[int(number)].instructions if number != "0" else ()):
            if not any("dead" in result.flags for result in line.defs):
                expected = [max(int(side[bank]) for side in between[position : position + 2]) for bank in (0, 1)]
                assert [bank.at(At(int(number), position)) for bank in banks.values()] == expected, (number, position)
                compared += 1
    assert compared > 30


@pytest.mark.parametrize("target", ["webassembly", "nvptx"])
def test_a_target_that_never_assigns_registers_says_so(target, mirviz):
    ir = to_ir(SOURCE + "void nothing(void) {}", target)
    source = open_source(Input("test.ll", ir.encode()))
    for name in ("mix", "nothing"):
        steps = source.allocation_steps(name)
        counts = counts_at(assigning_step(steps), steps)
        assert counts.totals.numbers == {}
        assert "never assigns registers" in counts.notes[0]
        assert all(bank.available is None for bank in pressure(steps[-1].function).values())
    verdict = verdict_on(ir, "mix")
    assert verdict.ok
    assert any("never assigns registers" in gap for gap in verdict.not_covered)
    printed = mirviz("stats", "-", "--function", "mix", stdin=ir).stdout
    assert "never assigns registers" in printed.splitlines()[1] and "not known" not in printed


def test_spirv_may_name_a_value_before_its_def(mirviz):
    ir = to_ir("kernel void k(global float4 *p) { p[1] = p[0] + 1; }", "spirv", "-xcl")
    assert verdict_on(ir, "k").ok
    assert "before its def" in mirviz("defs", "-", "--json", stdin=ir).records[0]["notes"][0]


def test_a_kernel_for_r600_raises_no_alarm():
    source = "kernel void k(global int *p, int n) { for (int i = 0; i < n; i++) if (p[i] > 3) p[i] *= n; }"
    assert verdict_on(to_ir(source, "r600", "-xcl"), "k").ok


@pytest.mark.parametrize("command", ["info", "defs"])
def test_a_function_that_cannot_be_selected_is_an_error_and_not_empty(mirviz, command):
    ir = 'target triple = "r600"\ndefine amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q) {\n'
    ir += "%v = load i32, ptr addrspace(1) %p\nstore i32 %v, ptr addrspace(1) %q\nret void\n}"
    assert tools.run("llc-22", "-o", "-", text=ir, check=False).returncode
    result = mirviz(command, "-", "--llc", tools.tool("llc-22"), stdin=ir)
    assert result.exit_code == 2 and "fails to compile" in result.stderr
