import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.checks import check_steps, problems_in
from mirviz.passes import Settings, run_pass
from mirviz.project.failures.checking import steps_without_events
from mirviz.sources import Input, open_source
from mirviz.timeline.step import INPUT, PassOrigin, Step
from tests.support import faults, tools
from tests.support.reading import read_function

BUSY = """
int g(int, int); double h(double);
int f(int *a, int n, char c, double d) {
  int s = 0, t = 1, u = 2, v = 3, w = 4, x = 5, y = 6, p = n, q = c, r = 9;
  for (int i = 0; i < n; i++) {
    s += g(a[i], t); t ^= s; u += t * c; v -= u; w += v >> 3; x ^= w; y += x; p *= y; q -= p; r |= q;
    if (s & 1) d = h(d) + 1;
  }
  return s + t + u + v + w + x + y + p + q + r + d;
}
"""


def code(body, target="x86-64", stack=""):
    lines = "".join(f"    {line.strip()}\n" for line in body.strip().split("\n"))
    return read_function(f"name: f\n{stack}body: |\n  bb.0:\n{lines}", target)


def across(name, before, after):
    return check_steps([Step(INPUT, before), Step(name, after, origin=PassOrigin())])


def test_two_values_in_one_register():
    before = code("%1:gr32 = MOV32ri 1\n%2:gr32 = MOV32ri 2\nCMP32rr %1, %2, implicit-def $eflags")
    after = code("$eax = MOV32ri 1\n$eax = MOV32ri 2\nCMP32rr $eax, $eax, implicit-def $eflags")
    first = across("virtregrewriter", before, after).problems[0]
    assert (str(first.at), first.operand, str(first.culprit)) == ("bb.0:2", 0, "bb.0:1")


@pytest.mark.parametrize(("byte", "is_right"), [("$ah", True), ("$cl", True), ("$al", False)])
def test_parts_of_a_register_are_apart(byte, is_right):
    text = "{0} = MOV8ri 1\n{1} = MOV8ri 2\nCMP8rr {0}, {1}, implicit-def $eflags"
    verdict = across("virtregrewriter", code(text.format("%1:gr8", "%2:gr8")), code(text.format("$al", byte)))
    assert (verdict.name is None) == is_right


@pytest.mark.parametrize(("size", "is_right"), [("d", True), ("q", False)])
def test_a_call_keeps_only_the_low_half_of_a_vector(size, is_right):
    text = f"{{0}} = LDR{size.upper()}ui $sp, 0\nBL &g, csr_aarch64_aapcs\nSTR{size.upper()}ui {{0}}, $sp, 0"
    before = code(text.format(f"%1:fpr{64 if size == 'd' else 128}"), "aarch64")
    verdict = across("virtregrewriter", before, code(text.format(f"${size}8"), "aarch64"))
    assert [str(problem.culprit) for problem in verdict.problems[:1]] == ([] if is_right else ["bb.0:1"])


@pytest.mark.parametrize(("slot", "constant", "blamed"), [(0, 7, None), (1, 7, "bb.0:4"), (0, 8, "bb.0:5")])
def test_values_are_followed_through_spills_and_remade_constants(slot, constant, blamed):
    before = code("""
        %1:gr32 = POPCNT32rr $edi, implicit-def $eflags
        %2:gr32 = POPCNT32rr $esi, implicit-def $eflags
        %3:gr32 = MOV32ri 7
        CMP32rr %1, %3, implicit-def $eflags""")
    after = code(
        f"""
        %4:gr32 = POPCNT32rr $edi, implicit-def $eflags
        MOV32mr %stack.0, 1, $noreg, 0, $noreg, %4 :: (store (s32) into %stack.0)
        %5:gr32 = POPCNT32rr $esi, implicit-def $eflags
        MOV32mr %stack.1, 1, $noreg, 0, $noreg, %5 :: (store (s32) into %stack.1)
        %6:gr32 = MOV32rm %stack.{slot}, 1, $noreg, 0, $noreg :: (load (s32) from %stack.{slot})
        %7:gr32 = MOV32ri {constant}
        CMP32rr %6, %7, implicit-def $eflags""",
        stack="stack:\n  - {id: 0, type: spill-slot, size: 4}\n  - {id: 1, type: spill-slot, size: 4}\n",
    )
    assert [str(each.at) for each in across("greedy", before, after).problems[:1]] == [blamed] * bool(blamed)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99), st.sampled_from("abcd")), min_size=2, max_size=7))
def test_an_alarm_exactly_when_running_the_code_reads_another_value(choices):
    virtual, physical, holds, wrong = ["%0:gr32 = MOV32ri 0"], ["$eax = MOV32ri 0"], {"$eax": 0}, set()
    homes = ["$eax"]
    for number, (left, right, letter) in enumerate(choices, 1):
        a, b = left % number, right % number
        wrong |= {(f"bb.0:{number}", operand) for operand, value in ((1, a), (2, b)) if holds[homes[value]] != value}
        homes.append(f"$e{letter}x")
        holds[homes[number]] = number
        virtual.append(f"%{number}:gr32 = ANDN32rr %{a}, %{b}, implicit-def dead $eflags")
        physical.append(f"{homes[number]} = ANDN32rr {homes[a]}, {homes[b]}, implicit-def dead $eflags")
    problems = across("virtregrewriter", code("\n".join(virtual)), code("\n".join(physical))).problems
    assert {(str(problem.at), problem.operand) for problem in problems if problem.operand} == wrong


@pytest.fixture(scope="module", params=tools.TRIPLES)
def ir(request):
    return tools.c_to_ir(BUSY, request.param, "-O1")


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
def test_built_in_allocators_pass_until_a_read_is_changed(ir, allocator):
    steps = [Step(INPUT, read_function(tools.ir_to_mir(ir, "-stop-after=finalize-isel")))]
    for name in ("phi-elim", "two-address", "coalesce", allocator):
        steps.append(run_pass(name, steps[-1].function, Settings(registers=5)))
    verdict = check_steps(steps)
    assert (verdict.name, verdict.not_covered) == (None, ())

    function = steps[-1].function
    site = next(each for each in function.sites() if each.instruction.opcode in ("SUB32rr", "SUBWrr", "SUBSWrr"))
    a, b = site.instruction.operands[1:3]
    block = function.by_number[site.at.block]
    lines = list(block.instructions)
    lines[site.at.position] = site.instruction.with_operands({1: b.name, 2: a.name})
    blocks = tuple(replace(each, instructions=tuple(lines)) if each is block else each for each in function.blocks)
    broken = replace(steps[-1], function=replace(function, blocks=blocks))
    assert problems_in(broken.function) == []
    verdict = check_steps([*steps[:-1], broken])
    assert (verdict.name, verdict.problems[0].at) == (allocator, site.at)


@pytest.mark.parametrize(
    "printing", ["-print-after-all", "-print-changed", "-print-changed -print-after=virtregrewriter"]
)
def test_faults_planted_in_a_real_log(ir, printing):
    def verdict_on(log):
        return check_steps(steps_without_events(open_source(Input("llc.log", log.encode())), "f"))

    log, chance = tools.run("llc-22", *printing.split(), "-o", "-", text=ir).stderr, random.Random(0)
    assert verdict_on(log).name is None
    planted = [faults.plant(log, kind, chance, onwards, tries=30) for kind in faults.KINDS for onwards in (False, True)]
    assert sum(map(bool, planted)) >= 10
    for fault in filter(None, planted):
        verdict = verdict_on(fault.log)
        assert verdict.name == fault.name, fault.what
        assert fault.places & {str(problem.at) for problem in verdict.problems}, fault.what


SLOTS = "stack:\n  - {id: 0, type: spill-slot, size: 4}\n  - {id: 1, type: spill-slot, size: 4}\n"


def blamed_first(name, before, after):
    return next((str(problem.at) for problem in across(name, before, after).problems), None)


@pytest.mark.parametrize(
    ("clone", "blamed"),
    [("ADDWrr %1, %2", None), ("ADDWrr %1, %1", "bb.0:3"), ("SUBWrr %1, %2", "bb.0:4")],
)
def test_an_instruction_made_again_from_registers_is_followed(clone, blamed):
    start = "%1:gpr32 = CLZWr $w0\n%2:gpr32 = CLZWr $w1\n"
    before = code(start + "%3:gpr32 = ADDWrr %1, %2\nSTRWui %1, $sp, 0\nSTRWui %3, $sp, 1", "aarch64")
    after = code(start + f"STRWui %1, $sp, 0\n%4:gpr32 = {clone}\nSTRWui %4, $sp, 1", "aarch64")
    assert blamed_first("greedy", before, after) == blamed


def test_two_offsets_from_one_symbol_are_two_values():
    text = "%1:gr32 = MOV32ri @g + 4\n%2:gr32 = MOV32ri @g + 8\nCMP32rr %1, {}, implicit-def $eflags"
    assert blamed_first("greedy", code(text.format("%2")), code(text.format("%1"))) == "bb.0:2"


@pytest.mark.parametrize(
    ("made", "spill"),
    [
        ("POPCNT32rr $edi, implicit-def $eflags", "%2:gr32 = {made}\nMOV32mr {slot}, %2"),
        ("MOV32ri 7", "MOV32mi {slot}, 7"),
    ],
)
@pytest.mark.parametrize("slot", [0, 1])
def test_a_spill_to_a_slot_that_is_not_reloaded(made, spill, slot):
    before = code(f"%1:gr32 = {made}\nCMP32ri %1, 0, implicit-def $eflags")
    after = code(
        spill.format(made=made, slot=f"%stack.{slot}, 1, $noreg, 0, $noreg")
        + f""" :: (store (s32) into %stack.{slot})
        %3:gr32 = MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0)
        CMP32ri %3, 0, implicit-def $eflags""",
        stack=SLOTS,
    )
    problems = across("greedy", before, after).problems
    assert bool(problems) == bool(slot)
    assert ("bb.0:1" in [str(problem.at) for problem in problems]) == bool(slot)


def test_a_slot_changed_by_the_rewriter_is_blamed_without_slot_indexes():
    text = "{0} = MOV32rm %stack.{1}, 1, $noreg, 0, $noreg\nCMP32ri {0}, 0, implicit-def $eflags"
    before, after = code(text.format("%1:gr32", 0), stack=SLOTS), code(text.format("$eax", 1), stack=SLOTS)
    assert blamed_first("virtregrewriter", before, after) == "bb.0:0"


@pytest.mark.parametrize(("first", "is_right"), [("%1", True), ("%2", False)])
def test_a_clone_may_pass_an_instruction_like_itself(first, is_right):
    text = "%1:gpr32 = CLZWr $w0\n%2:gpr32 = CLZWr $w1\n{}\nSTPWi {}, %4, $sp, 0"
    before = text.format("%3:gpr32 = ADDWrs %1, %1, 1\n%4:gpr32 = ADDWrs %2, %2, 1", "%3")
    after = text.format(f"%4:gpr32 = ADDWrs %2, %2, 1\n%5:gpr32 = ADDWrs {first}, %1, 1", "%5")
    assert (blamed_first("greedy", code(before, "aarch64"), code(after, "aarch64")) is None) == is_right


def test_a_move_between_register_files_may_become_a_spill():
    start, end = "%1:gr64 = POPCNT64rr $rdi, implicit-def $eflags\n", "\nUCOMISDrr %2, %2, implicit-def $eflags"
    spilled = """MOV64mr %stack.0, 1, $noreg, 0, $noreg, %1 :: (store (s64) into %stack.0)
        %2:fr64 = MOVSDrm_alt %stack.0, 1, $noreg, 0, $noreg :: (load (s64) from %stack.0)"""
    before = code(start + "%2:fr64 = MOV64toSDrr %1" + end)
    after = code(start + spilled + end, stack=SLOTS.replace("size: 4", "size: 8"))
    assert blamed_first("greedy", before, after) is None


@pytest.mark.parametrize(("added", "blamed"), [("%2", None), ("%4", "bb.0:3")])
def test_an_addition_folded_into_its_slot_is_checked(added, blamed):
    made = "{}:gr32 = BSWAP32r $edi\n%2:gr32 = BSWAP32r $esi\n"
    slot, memory = "%stack.0, 1, $noreg, 0, $noreg", ":: (store (s32) into %stack.0)"
    before = code(made.format("%1") + "%1:gr32 = ADD32rr %1, %2, implicit-def $eflags")
    folded = f"MOV32mr {slot}, %4 {memory}\nADD32mr {slot}, {added}, implicit-def $eflags {memory}"
    problems = across("greedy", before, code(made.format("%4") + folded, stack=SLOTS)).problems
    assert [str(each.at) for each in problems if "should read" in each.message] == [blamed] * bool(blamed)


@pytest.mark.parametrize(("second", "is_right"), [("$z25", True), ("$z27", False)])
def test_the_members_of_a_scalable_tuple(second, is_right):
    before = """
    undef %0.zsub2_zsub3:zpr4 = LD2B_IMM $p0, $x0, 0
    %0.zsub0:zpr4 = COPY %0.zsub2
    %0.zsub1:zpr4 = COPY %0.zsub2
    ST4B_IMM %0, $p0, $x1, 0"""
    after = f"""
    $z26_z27 = LD2B_IMM $p0, $x0, 0
    $z24 = COPY $z26
    {second} = COPY $z26
    ST4B_IMM $z24_z25_z26_z27, $p0, $x1, 0"""
    assert bool(across("virtregrewriter", code(before, "aarch64"), code(after, "aarch64")).problems) != is_right
