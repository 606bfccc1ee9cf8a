"""An inferred cause is right if llc's spill code goes once that cause is taken out of the program."""

import re

import pytest

from tests.support import tools
from tests.support.cases import CASES
from tests.support.remarks import remarks

RISCV_VECTOR = ("--target=riscv64-linux-gnu", "-march=rv64gcv", "-ffreestanding")
SCALAR = ("-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops")
SPILL_COSTS = ("spills_cost", "reloads_cost", "folded_spills_cost", "folded_reloads_cost")
REGISTERS = {"x86-64": 15, "aarch64": 30}
CALL = "ext();"
COLD_CALL = "if (__builtin_expect(p[1] == 42, 0)) ext();"
CLOBBER = {
    "x86-64": ("rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"),
    "aarch64": tuple(f"x{number}" for number in range(25)),
}


def loop(integers=0, floats=0, inside="", after=""):
    """C code whose loop updates that many values of each type, which all stay live through `inside` and `after`."""
    values = [(f"i{n}", "long", "p") for n in range(integers)] + [(f"f{n}", "double", "q") for n in range(floats)]
    declare = "".join(f"{kind} {name} = *{pointer};" for name, kind, pointer in values)
    # Each needs the one before, so the scheduler has no choice.
    pairs = zip(values, values[-1:] + values, strict=False)
    update = "".join(f"{a} = {a} * {a} + {b if kind == other else 1};" for (a, kind, _), (b, other, _) in pairs)
    store = "".join(f"*{pointer} = {name};" for name, _, pointer in values)
    body = f"{declare} do {{ {update} {inside} }} while (*p); {after} {store}"
    return f"void ext(void); void f(volatile long *p, volatile double *q) {{ {body} }}"


@pytest.fixture
def compiled(mirviz, tmp_path):
    """Return llc's cost of a program's spill code, and mirviz's spills and reloads, the costliest first."""

    def run(source, *flags):
        path = tmp_path / "program.ll"
        tools.run("clang-22", *flags, "-O2", *SCALAR, "-S", "-emit-llvm", "-xc", "-", "-o", path, text=source)
        (record,) = mirviz("stats", path, "--json", "--llc", tools.tool("llc-22")).records
        items = sorted((item for item in record["counted"] if "copy" not in item["kind"]), key=lambda x: -x["cost"])
        return sum(remarks(path).get(record["function"], {}).get(key, 0) for key in SPILL_COSTS), items

    return run


def cases(target):
    """Each has a program, its cause, words of the reason, the program without that cause, and without a decoy."""
    many, some = REGISTERS[target] + 5, REGISTERS[target] - 4
    floats, bank = (20, "16 vector") if target == "x86-64" else (36, "32 SIMD")
    clobber = 'asm volatile("" ::: {});'.format(", ".join(f'"{name}"' for name in CLOBBER[target]))
    return {
        "hot call": (loop(some, 0, CALL), "across-call", "preserves", loop(some), None),
        "cold call": (loop(some, 0, COLD_CALL), "across-call", "preserves", loop(some), None),
        "floats across a call": (loop(2, 12, CALL), "across-call", "12 values", loop(2, 12), loop(0, 12, CALL)),
        "pressure, cold call": (loop(many, 0, COLD_CALL), "pressure", "are live", loop(some, 0, COLD_CALL), loop(many)),
        "pressure, later call": (loop(many, 0, "", CALL), "pressure", "are live", loop(some, 0, "", CALL), loop(many)),
        "float pressure": (loop(2, floats, COLD_CALL), "pressure", bank, loop(2, 6, COLD_CALL), loop(2, floats)),
        "fixed registers": (
            loop(9, 0, clobber, CALL),
            "fixed-register",
            "leave",
            loop(9, 0, "", CALL),
            loop(9, 0, clobber),
        ),
    }


@pytest.mark.parametrize("name", cases("x86-64"))
@pytest.mark.parametrize("target", tools.TRIPLES)
def test_the_costliest_spill_goes_with_its_cause(compiled, target, name):
    program, kind, words, without_cause, without_decoy = cases(target)[name]
    flag = f"--target={tools.TRIPLES[target]}"
    cost, items = compiled(program, flag)
    costliest = [item["cause"] for item in items if item["cost"] > items[0]["cost"] / 2]
    assert costliest and all(cause["kind"] == kind and words in cause["text"] for cause in costliest), costliest
    assert compiled(without_cause, flag)[0] < cost / 5
    assert not without_decoy or compiled(without_decoy, flag)[0] > cost / 2


def test_a_hot_loop_and_its_cold_call_each_explain_their_own_spills(compiled):
    source, flag = (CASES / "hot-loop.c").read_text(), "--target=x86_64-linux-gnu"
    _, items = compiled(source, flag)
    hot = [item["cause"] for item in items if item["cost"] > 1]
    assert hot and all(cause["kind"] == "pressure" for cause in hot)
    assert all(cause["text"].startswith("20 values") and "15 registers" in cause["text"] for cause in hot)
    assert {item["cause"]["kind"] for item in items if item["cost"] < 0.1 and item["kind"] == "spill"} == {
        "across-call"
    }
    assert compiled(source.replace("ext(s3)", 'asm volatile("" :: "r"(s3))'), flag)[0] > 20


def test_a_register_group_weighs_the_registers_that_it_occupies(compiled):
    source = (CASES / "vector-spill.c").read_text()
    cost, items = compiled(source, *RISCV_VECTOR)
    assert cost > 0 and items
    for item in items:
        assert item["cause"]["text"].startswith("5 values") and "40 of 32 vector registers" in item["cause"]["text"]
    assert compiled(source.replace("m8", "m4"), *RISCV_VECTOR) == (0, [])


@pytest.mark.parametrize("target", tools.TRIPLES)
@pytest.mark.parametrize("kept", [True, False])
def test_a_log_shows_by_its_assignment_whether_the_frame_pointer_is_free(mirviz, target, kept):
    flag = "-fno-omit-frame-pointer" if kept else "-fomit-frame-pointer"
    ir = tools.c_to_ir(loop(40, 0, "", CALL), target, flag, *SCALAR)
    done = tools.run("llc-22", "-print-before=virtregrewriter", "-print-after=virtregrewriter", "-o=-", text=ir)
    used = set(re.findall(r"renamable (\$(?:r\w+|x\d+|fp|lr))\b", done.stderr))
    (record,) = mirviz("stats", "-", "--json", stdin=done.stderr).records
    costliest = max((item for item in record["counted"] if item["kind"] == "reload"), key=lambda item: item["cost"])
    assert f"for {len(used)} registers" in costliest["cause"]["text"]
