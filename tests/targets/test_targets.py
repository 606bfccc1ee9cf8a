import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirviz.mir import parse_instruction
from mirviz.targets import from_triple, guess, load, names
from tests.support import tools

NAMES = names()
A64, X86, ARM = load("aarch64"), load("x86-64"), load("arm")


@pytest.mark.parametrize(
    ("triple", "name"),
    [
        ("arm64-apple-ios7.0", "aarch64"),
        ("aarch64_be--", "aarch64"),
        ("x86-64", "x86-64"),
        ("x86_64-pc-windows-msvc", "x86-64"),
        ("i686--", "x86"),
        ("thumbv8.1m.main-none-eabi", "arm"),
        ("riscv32", "riscv"),
        ("amdgcn-amd-amdhsa", "amdgcn"),
        ("ppc64le--", "powerpc"),
        ("powerpc-ibm-aix", "powerpc"),
        ("mipsisa32r6el-linux", "mips"),
        ("s390x-linux-gnu", "systemz"),
        ("sparc64", "sparc"),
        ("thumbv7em-none-eabi", "arm"),
        ("arm64ec-windows", "aarch64"),
        ("i386-apple-darwin", "x86"),
        ("amd64-freebsd", "x86-64"),
        ("arm64e-apple-ios", "aarch64"),
        ("armebv7-none-eabi", "arm"),
        ("vexriscv-none-elf", "vexriscv"),
        ("", "unknown"),
    ],
)
def test_from_triple(triple, name):
    target = from_triple(triple)
    assert (target.name, target.known) == (name, name in NAMES)
    assert pickle.loads(pickle.dumps(target)) is target


@pytest.mark.parametrize(
    ("opcodes", "registers", "name"),
    [
        ("COPY CSELWr", "", "aarch64"),
        ("COPY G_ADD", "$w0 $x1", "aarch64"),
        ("JA_1 RETQ", "", "x86-64"),
        ("tADDi8", "$r0", "arm"),
        ("ADDI PseudoRET", "$x10", "riscv"),
        ("ADD SUB LOAD MOV RET", "$r1 $r2 $sp", "unknown"),
        ("ADD MUL SUB AND", "", "unknown"),
        ("S_MOV_B32 S_ENDPGM", "$sgpr0", "amdgcn"),
        ("ADDI8 BLR8 OR8", "$x3 $lr8 $rm", "powerpc"),
        ("ADD LW SW BEQ", "$a0 $v0 $t1 $ra $zero", "unknown"),
    ],
)
def test_guess(opcodes, registers, name):
    assert guess(opcodes.split(), registers.split()).name == name


@given(st.sampled_from(NAMES), st.text() | st.sampled_from(["loads", "-", "gr32", ".", "", "COPY PHI"]))
def test_any_other_opcode_may_do_anything(name, text):
    opcode = load(name).opcode(text.lower())
    assert not opcode.known
    assert (opcode.loads, opcode.stores, opcode.side_effects, opcode.barrier) == (True, True, True, False)


def test_an_unknown_target_knows_llvms_own_opcodes_and_keeps_registers_apart():
    toy = load("toy")
    assert toy.opcode("G_BR").barrier
    assert toy.overlap("$a0", "$a0")
    assert not toy.overlap("$a0", "$a1")
    assert (toy.banks, toy.reserved(), toy.mask("csr_o32"), toy.selects) == ((), frozenset(), None, {})


def test_names_of_older_releases():
    assert X86.opcode("RETQ").barrier
    assert (X86.opcode("JA_1").terminator, X86.opcode("JA_1").barrier) == (True, False)
    assert X86.opcode("CMOVE32rr").classes == ("gr32",) * 3


def test_what_a_write_defines():
    assert A64.written_units("$w0") == A64.units("$x0") != A64.units("$w0")
    assert X86.written_units("$eax") == X86.units("$rax")
    assert not X86.written_units("$al") & X86.units("$ah")
    assert not ARM.written_units("$s0") & ARM.units("$s1")
    assert [A64.widest("$s3"), A64.widest("$w29"), X86.widest("$ah"), load("x86").widest("$ah")] == [
        "$q3", "$fp", "$rax", "$eax",
    ]  # fmt: skip


def test_a_call_preserves_only_part_of_some_registers():
    for target, mask, kept, lost in ((A64, "csr_aarch64_aapcs", "$d8", "$q8"), (X86, "csr_win64", "$xmm6", "$ymm6")):
        clobbered = target.mask(mask).clobbered_units
        assert not clobbered & target.units(kept)
        assert clobbered & target.units(lost)


def test_reserved_registers_depend_on_the_system():
    assert "$x18" in A64.reserved("arm64-apple-macosx") - A64.reserved("aarch64-linux-gnu")
    assert [len(X86.allocation_order(name)) for name in ("gr64", "vr128x", "vk16")] == [15, 16, 8]
    assert len(load("x86").allocation_order("gr32")) == 7


@pytest.mark.parametrize("llc", ["llc-14", "llc-16", "llc-19", "llc-22"])
@pytest.mark.parametrize(
    "triple", ["aarch64-linux", "arm64-apple-ios", "x86_64-linux", "x86_64-windows", "armv7-linux"]
)
def test_a_dumps_short_mask_is_the_one_that_its_mir_names(llc, triple):
    ir = "declare void @g()\ndefine void @f() {\ncall void @g()\nret void\n}"
    done = tools.run(llc, f"-mtriple={triple}", "-print-after=finalize-isel", "-stop-after=finalize-isel", text=ir)
    short, name = re.search("<regmask.*?more...>", done.stderr)[0], re.search(r"csr_\w+", done.stdout)[0]
    assert from_triple(triple).mask(short, triple).name == name


def test_masks_in_other_spellings():
    assert A64.mask("CustomRegMask($x19,$w19)").preserved == {"$x19", "$w19"}
    assert A64.mask("<regmask $fp $lr and 1000 more...>") is None
    assert A64.mask("<regmask ...>") is None


@pytest.mark.parametrize(
    ("target", "line"), [(X86, "JCC_1 %bb.0, {}, implicit $eflags"), (A64, "Bcc {}, %bb.0, implicit $nzcv")]
)
def test_conditions_are_named_as_in_assembly(target, line):
    blocks = "".join(f"  bb.{code}:\n    {line.format(code)}\n" for code in range(14))
    assembly = tools.llc(f"name: f\nbody: |\n{blocks}  bb.14:\n", target.name, "-start-after=livedebugvalues").stdout
    opcode = line.split()[0]
    ours = [target.condition(opcode, target.condition_operand(opcode), code) for code in range(14)]
    assert ours == re.findall(r"(?m)^\t(?:j|b\.)(\w+)\t", assembly)


def test_predicates():
    assert ARM.is_predicated("tMOVr", ["$r0", "$r1", "0 /* CC::eq */", "$cpsr"])
    assert not ARM.is_predicated("tMOVr", ["$r0", "$r1", "14 /* CC::al */", "$noreg"])


@pytest.mark.parametrize(
    ("target", "classes"),
    [(A64, "gpr32 gpr64 fpr8 fpr16 fpr32 fpr64 fpr128"), (X86, "gr8 gr16 gr32 gr64 fr32 fr64 vr128 vr256")],
)
def test_llc_takes_our_spill_code_for_spills_and_reloads(target, classes):
    slots, body = [], []
    for number, name in enumerate(classes.split()):
        code, slot, register = target.spill_code(name), f"%stack.{number}", target.allocation_order(name)[0]
        slots.append(f"{{ id: {number}, type: spill-slot, size: {code.size}, alignment: {code.align} }}")
        for template, access in ((code.spill, "store ({}) into"), (code.reload, "load ({}) from")):
            line = parse_instruction(template.format(register=register, slot=slot))
            names = [operand.name for operand in line.operands]
            assert [names[index] for index in target.slot_access(line.opcode, names)] == [register, slot]
            body.append(f"{line.text} :: ({access.format(f's{code.size * 8}')} {slot})")
    mir = f"name: f\nstack: [{', '.join(slots)}]\nbody: |\n  bb.0:\n" + "".join(f"    {line}\n" for line in body)
    flags = [
        "-start-before=prologepilog",
        "-verify-machineinstrs",
        "-mattr=+avx" if target is X86 else "-aarch64-enable-ldst-opt=0",
    ]
    assembly = tools.llc(mir, target.name, *flags).stdout
    assert assembly.count(" Spill") == assembly.count(" Reload") == len(slots)


def test_an_offset_makes_a_slot_access_no_plain_one():
    assert A64.slot_access("LDRXui", ["$x0", "%stack.0", "1"]) is None
    assert X86.slot_access("MOV32rm", ["$eax", "%stack.0", "1", "$rcx", "0", "$noreg"]) is None


def test_the_targets_own_moves():
    assert A64.move_source("ORRWrs", ["$w0", "$wzr", "$w1", "0"]) == 2
    assert A64.move_source("ORRWrs", ["$w0", "$wzr", "$w1", "3"]) is None
    assert X86.move_source("MOV32rr", ["$eax", "$ecx"]) == 1
    assert ARM.move_source("VORRq", ["$q0", "$q1", "$q2"]) is None


@pytest.mark.parametrize("target", [A64, ARM, X86, load("riscv"), load("x86")])
def test_hand_kept_names_exist(target):
    cells = [cell for bank in target.banks for row in bank.rows for cell in row]
    named = [*target.argument_registers(), *target.return_registers(), target.stack_pointer, target.frame_pointer()]
    assert set(named) <= {cell.register for cell in cells} <= set(target.registers)
    assert all(target.opcode(name).known for name in target.selects)
    assert target.opcode(target.jump("%bb.1").split()[0]).barrier
    assert target.allocation_order(target.general_class)
