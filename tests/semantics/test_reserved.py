"""The reserved and callee-saved registers of a function, held against what llc does with them."""

import re

import pytest

import mirviz
from mirviz.mir.attributes import CONVENTION, Evidence, ModuleAttributes
from mirviz.mir.reader import Module
from mirviz.project.failures.checking import Checker
from mirviz.project.runs import open_run
from mirviz.semantics.conventions import callee_saved
from mirviz.semantics.reserved import allocation_order, reserved
from mirviz.sources import Input, Options, open_source
from tests.support import tools
from tests.support.cases import CASES

AARCH64, X86, RISCV = "aarch64-linux-gnu", "x86_64-linux-gnu", "riscv64-linux-gnu"
CALL = "call void @g(ptr null)"
VARYING = "%v = alloca i8, i64 %n\ncall void @g(ptr %v)"
ALIGNED = "%a = alloca i8, align 64\ncall void @g(ptr %a)"


def crowded(attributes, code, convention=""):
    """A function with more live values than any target has registers."""
    loads = "".join(f"%x{n} = load volatile i64, ptr %p\n" for n in range(40))
    stores = "".join(f"store volatile i64 %x{n}, ptr %p\n" for n in range(40))
    return (
        f"declare void @g(ptr)\ndefine {convention} void @f(ptr %p, i64 %n) {attributes} {{\n"
        f"{code}\n{loads}{stores}ret void\n}}\n"
    )


def after(stop, ir, triple, *flags):
    return Module(tools.ir_to_mir(ir, f"-mtriple={triple}", f"-stop-after={stop}", *flags)).function("f")


FRAMES = [
    ("", ""),
    ("", CALL),
    ('"frame-pointer"="all"', ""),
    ('"frame-pointer"="non-leaf"', ""),
    ('"frame-pointer"="non-leaf"', CALL),
    ('"frame-pointer"="non-leaf-no-reserve"', ""),
    ('"frame-pointer"="non-leaf-no-reserve"', CALL),
    ('"frame-pointer"="reserved"', ""),
    ('"stackrealign"', CALL),
    ('"no-realign-stack"', ALIGNED),
    ("", VARYING),
    ("", ALIGNED),
    ("", f"{ALIGNED}\n{VARYING}"),
    ("", "%f = call ptr @llvm.frameaddress(i32 0)\nstore ptr %f, ptr %p"),
]


@pytest.mark.parametrize(
    ("triple", "attributes", "code", "convention", "flags"),
    [
        *((triple, *frame, "", ()) for triple in (AARCH64, X86, RISCV) for frame in FRAMES),
        *((triple, "", "", "graalcc", ()) for triple in (AARCH64, X86, RISCV)),
        (AARCH64, '"target-features"="+reserve-x9,+reserve-x20,+reserve-x21,-reserve-x21"', "", "", ()),
        (AARCH64, '"target-features"="+reserve-lr-for-ra"', "", "", ("-mattr=+reserve-x18",)),
        (AARCH64, "speculative_load_hardening", "", "", ("-frame-pointer=all",)),
        (AARCH64, "", f"%l = alloca [300 x i8]\ncall void @g(ptr %l)\n{VARYING}", "", ()),
        ("arm64-apple-macosx", "", "", "", ()),
        (RISCV, '"target-features"="+reserve-x7"', "", "", ()),
    ],
)
def test_llvm_hands_out_just_the_registers_that_are_not_reserved(triple, attributes, code, convention, flags):
    ir = crowded(attributes, code, convention)
    before, allocated = (after(stop, ir, triple, *flags) for stop in ("finalize-isel", "stack-slot-coloring"))
    target = before.target
    operands = (operand for line in allocated.instructions() for operand in line.operands)
    handed_out = {target.widest(operand.name) for operand in operands if "renamable" in operand.flags}
    assert set(allocation_order(before, target.general_class)) == handed_out
    assert reserved(after("prologepilog", ir, triple, *flags)) >= reserved(before)


@pytest.mark.parametrize(
    ("triple", "convention", "attributes"),
    [
        *((AARCH64, name, "") for name in ("", "preserve_mostcc", "preserve_nonecc", "swifttailcc", "ghccc")),
        *((AARCH64, name, "") for name in ("aarch64_vector_pcs", "preserve_allcc")),
        (AARCH64, "", '"target-features"="+call-saved-x9"'),
        *((X86, name, "") for name in ("", "preserve_mostcc", "preserve_allcc", "preserve_nonecc", "win64cc", "cc 10")),
        *((X86, name, "") for name in ("coldcc", "swifttailcc", "x86_regcallcc", "intel_ocl_bicc")),
        (X86, "", '"no_caller_saved_registers"'),
    ],
)
def test_llvm_saves_just_the_callee_saved_registers(triple, convention, attributes):
    x86 = [
        *["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp"],
        *(f"r{n}" for n in range(8, 16)),
        *(f"xmm{n}" for n in range(16)),
    ]
    arm = [*(f"x{n}" for n in range(29)), "fp", "lr", *(f"q{n}" for n in range(32))]
    clobbers = ",".join(f"~{{{name}}}" for name in (x86 if triple == X86 else arm))
    ir = f'define {convention} void @f() {attributes} {{\ncall void asm "", "{clobbers}"()\nret void\n}}'
    header = after("prologepilog", ir, triple).header
    saved = {entry["callee-saved-register"] for key in ("stack", "fixedStack") for entry in header.entries(key)}
    assert set(callee_saved(after("finalize-isel", ir, triple))) == saved - {""}


def test_attributes_are_read_from_every_place_that_ir_has_for_them():
    ir = r"""
    define internal fastcc { i32, i32 } @"a\20b"(ptr swifterror %e, ptr byval({ i8 }) %cold) naked #0 "x"="(" section "hot" {
    declare i32 @jump(ptr) #1
    attributes #0 = { alignstack=32 memory(argmem: read) "frame-pointer"="all" "target-features"="+a,+b" }
    attributes #1 = { returns_twice }
    !0 = !{i32 1, !"override-stack-alignment", i32 8}
    """  # noqa: E501
    module = ModuleAttributes(ir, ["-mattr=-a,+c", "-frame-pointer=none"])
    found = module.of("a b")
    assert dict(found.items) == {
        CONVENTION: "fastcc",
        "swifterror": "",
        "naked": "",
        "alignstack": "32",
        "memory": "argmem: read",
        "frame-pointer": "all",
        "target-features": "+a,+b,-a,+c",
        "x": "(",
        "override-stack-alignment": "8",
    }
    assert (found.features, found.returning_twice, found.evidence) == ({"b", "c"}, ("jump",), Evidence.IR)
    assert (module.of("other").get("frame-pointer"), module.of("other").evidence) == ("none", Evidence.FLAGS)


WRITES_X9 = "name: f\nbody: |\n  bb.0:\n    $x9 = MOVi64imm 1\n    RET_ReallyLR\n"


@pytest.mark.parametrize(
    ("heading", "flags", "is_kept"),
    [
        ("", (), False),
        ("# RUN: llc -mattr=+reserve-x9 -run-pass=none %s -o -\n", (), True),
        ("", ("-mattr=+reserve-x9",), True),
    ],
)
def test_a_mir_file_takes_reservations_from_its_run_line_and_the_flags(heading, flags, is_kept):
    options = Options(passes=("dce",), target="aarch64", flags=flags)
    last = list(open_source(Input("test.mir", (heading + WRITES_X9).encode()), options).steps("f"))[-1]
    assert any(line.opcode == "MOVi64imm" for line in last.function.instructions()) == is_kept


def verdicts(name, text, **options):
    source = open_source(Input(name, text.encode()), Options(**options))
    checker = Checker(source, source.names())
    return {name: checker.verdict(name) for name in source.names()}


def fixed(register):
    return (CASES / "reserved-x18.c").read_text().replace("x18", register)


@pytest.mark.parametrize("register", ["x9", "x20"])
def test_a_fixed_register_raises_no_alarm(register):
    tools.tool("clang-22")
    flags = (f"-ffixed-{register}",)
    ir = tools.c_to_ir(fixed(register), "aarch64", *flags)
    plain = re.sub(r",?\+reserve-\w+", "", ir)
    for found in (
        verdicts("a.c", fixed(register), target="aarch64", flags=flags),
        verdicts("a.ll", plain, flags=(f"-mattr=+reserve-{register}",)),
    ):
        assert not any(verdict.name or "-ffixed" in str(verdict.not_covered) for verdict in found.values())
    logged = verdicts("a.log", tools.run("llc-22", "-print-changed", "-o", "-", text=ir).stderr)
    assert not any(verdict.name for verdict in logged.values())
    assert f"treats ${register} as reserved" in " ".join(logged["bump"].not_covered)
    assert "-ffixed" not in " ".join(logged["work"].not_covered)


def test_a_workspace_keeps_the_attributes(tmp_path):
    tools.tool("clang-22")
    (tmp_path / "a.c").write_text(fixed("x20"))
    timeline = mirviz.load(tmp_path / "a.c", "bump", target="aarch64", flags=["-ffixed-x20"])
    timeline.save(tmp_path / "a.mirviz")
    functions = [step.function for step in open_run(Input(str(tmp_path / "a.mirviz")), Options()).steps("bump")]
    assert functions
    assert all("$w20" in reserved(function) and function.attributes.evidence is Evidence.IR for function in functions)


def test_a_register_that_every_call_saves_raises_no_alarm():
    tools.tool("clang-22")
    source = "long g(long); long f(long a) { return g(a) + a; }"
    flags = ("-fcall-saved-x9", *(f"-ffixed-x{number}" for number in range(20, 29)))
    source += "long h(long a, long b, long c) { return g(a) * a + b * g(c) + c; }"
    assert not any(verdict.name for verdict in verdicts("a.c", source, target="aarch64", flags=flags).values())
    assert "x9" in tools.ir_to_mir(tools.c_to_ir(source, "aarch64", *flags))


@pytest.mark.parametrize("saved", [(9,), (9, 18), (9, 10, 11), (*range(8, 16), 18)])
def test_a_log_made_with_call_saved_registers_raises_no_alarm(saved):
    """Shortened, most of these masks are spelled like another convention's."""
    source = "long g(long); long h(long a, long b, long c) { return g(a) * a + b * g(c) + c; }"
    ir = tools.c_to_ir(source, "aarch64", *(f"-fcall-saved-x{number}" for number in saved))
    log = tools.run("llc-22", "-verify-machineinstrs", "-print-after-all", "-o", "-", text=ir).stderr
    verdict = verdicts("a.log", log)["h"]
    assert verdict.ok and (len(saved) == 3 or "-fcall-saved" in " ".join(verdict.not_covered))


@pytest.mark.parametrize("flags", [(), ("-target-abi=lp64",), ("-target-abi=lp64f",), ("-target-abi=lp64d",)])
def test_riscvs_abi_decides_which_floating_point_registers_are_saved(flags):
    tools.tool("llc-22")
    clobbers = ",".join(f"~{{{bank}{number}}}" for bank in "xf" for number in range(5, 32))
    ir = f'declare void @g(ptr)\ndefine void @f() {{\ncall void asm "", "{clobbers}"()\n{CALL}\nret void\n}}'
    flags = (f"-mtriple={RISCV}", "-mattr=+d", *flags)
    header = after("prologepilog", ir, RISCV, *flags[1:]).header
    saved = {entry["callee-saved-register"] for entry in header.entries("stack")} - {""}
    log = tools.run("llc-22", *flags, "-print-after=finalize-isel", "-o", "-", text=ir).stderr
    for name, text, options in (("a.ll", ir, Options(flags=flags)), ("a.log", log, Options())):
        assert set(callee_saved(open_source(Input(name, text.encode()), options).step("f").function)) == saved
