"""`check` runs the code. The faults are those of real releases of llc, or are planted where a test knows them to be."""

import gc
import json
import random
from textwrap import dedent

import pytest
from click.testing import CliRunner

import mirviz
from mirviz.checks.behaviour import blame
from mirviz.checks.behaviour.builds import PassListBuild
from mirviz.checks.behaviour.search import Blame, first_wrong_step
from mirviz.cli import main
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import Judgement
from mirviz.execute.program import Program
from mirviz.project.failures.verdicts import ModuleCheck
from mirviz.sources import Input, Options, open_source
from tests.support import tools
from tests.support.cases import CASES
from tests.support.plant import faulty_llc, plug_in

LOOP = """
int sink(int);
__attribute__((noinline)) int mix(int *a, int n, int k) {
  int s = 0, t = 1;
  for (int i = 0; i < n; i++) { s += (a[i] ^ k) - sink(t); t = t * 3 - s; if (s > 100) a[i] = t >> 3; }
  return s - t;
}
int top(int *a) { return mix(a, 3, 4) + mix(a + 1, 2, 9); }
"""


def check(*args):
    result = CliRunner().invoke(main, ["check", "--json", *map(str, args)], catch_exceptions=False)
    return result.exit_code, {record["function"]: record for record in map(json.loads, result.stdout.splitlines())}


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def test_the_search_agrees_with_judging_every_step():
    chance = random.Random(1)
    for _ in range(300):
        indexes = sorted(chance.sample(range(40), chance.randint(1, 12)))
        guilty, unrunnable = chance.choice(indexes), {i for i in indexes[:-1] if chance.random() < 0.3}
        truth = {i: Judgement.WRONG if i >= guilty else Judgement.RIGHT for i in indexes}
        truth |= dict.fromkeys(unrunnable, Judgement.NOT_RUNNABLE)
        wrong = min(i for i in indexes if truth[i] is Judgement.WRONG)
        right = max((i for i in indexes if truth[i] is Judgement.RIGHT), default=None)
        suspects = tuple(i for i in indexes if (-1 if right is None else right) < i < wrong)
        assert first_wrong_step(indexes, truth.get) == Blame(wrong, suspects, right)


def test_a_fault_of_selection_in_llc_16():
    status, records = check(CASES / "byte-store.ll", "--llc", tools.tool("llc-16"))
    witness = records["put12"]["witness"]
    assert (status, records["put12"]["pass"], records["put12"]["suspects"]) == (1, "aarch64-isel", [])
    value = witness["args"][1] & 0xFFFF
    assert bytes.fromhex(witness["expected"])[:2] == (value & 0xFFF).to_bytes(2, "little")
    assert bytes.fromhex(witness["got"])[:2] == value.to_bytes(2, "little")


def test_a_right_compile_says_how_much_ran():
    status, records = check(CASES / "byte-store.ll", "--llc", tools.tool("llc-22"))
    assert status == 0
    assert records["put12"]["inputs_run"] > 20
    assert "behaviour" in records["put12"]["checked"]
    assert "witness" not in records["put12"]


@pytest.mark.parametrize("llc", ["llc-14", "llc-16"])
def test_a_fault_of_one_pass_on_mir(llc):
    status, records = check(CASES / "asm-clobber.mir", "--passes", "llc:machine-cp", "--llc", tools.tool(llc))
    assert (status, records["answer"]["pass"]) == (1, "machine-cp")
    assert (records["answer"]["witness"]["expected"], records["answer"]["witness"]["got"]) == (42, 0)


@pytest.mark.parametrize("has_other_llc", [True, False])
@pytest.mark.parametrize(
    ("target", "kind", "place"),
    [
        ("x86-64", "opcode", {"after": "machine-cse"}),
        ("aarch64", "operands", {"after": "virtregrewriter"}),
        ("x86-64", "opcode", {"inside": "twoaddressinstruction"}),
        ("aarch64", "opcode", {"inside": "prologepilog"}),
        ("x86-64", "restore", {"inside": "prologepilog"}),
    ],
)
def test_a_planted_fault_is_laid_on_its_pass_and_function(tmp_path, monkeypatch, target, kind, place, has_other_llc):
    if not has_other_llc:
        monkeypatch.setattr(blame, "installed", lambda _: ())
    path = written(tmp_path, "loop.ll", tools.c_to_ir(LOOP, target))
    status, records = check(path, "--llc", faulty_llc(tmp_path, "mix", kind, **place))
    assert (status, records["mix"]["pass"]) == (1, place.get("inside", "plant"))
    assert "witness" in records["mix"]
    if place == {"after": "machine-cse"}:
        assert any("prologepilog" in gap for gap in records["mix"]["not_covered"]) != has_other_llc
    assert (records["top"]["ok"], records["top"]["miscompiled_callees"]) == (True, ["mix"])


def test_steps_of_generic_mir_are_suspects(tmp_path):
    path = written(tmp_path, "loop.ll", tools.c_to_ir(LOOP, "aarch64"))
    llc = faulty_llc(tmp_path, "mix", "store", after="legalizer")
    _, records = check(path, "--function", "mix", "--llc", llc, "--", "-global-isel")
    assert records["mix"]["pass"] == "instruction-select"
    assert {"irtranslator", "plant"} <= set(records["mix"]["suspects"])


def test_inputs_pass_tests_of_memory_that_chance_would_not(tmp_path):
    source = """
    struct header { int magic; short kind; struct header *next; int a, b; };
    void note(int);
    int size(struct header *h) {
      if (h->magic != 0x52494646) return 0;
      note(1);
      if (h->next->kind != 7701) return 1;
      note(2);
      return h->a ^ h->next->b;
    }"""
    path = written(tmp_path, "size.ll", tools.c_to_ir(source, "aarch64"))
    assert check(path)[1]["size"]["blocks_not_reached"] == []


def test_a_block_that_no_input_can_reach_is_named(tmp_path):
    ir = """target triple = "x86_64-linux-gnu"
    declare void @g()
    define void @f(i32 %x) {
      %square = mul i32 %x, %x
      %is = icmp eq i32 %square, 3
      br i1 %is, label %never, label %end
    never:
      call void @g()
      br label %end
    end:
      ret void
    }"""
    assert check(written(tmp_path, "f.ll", ir))[1]["f"]["blocks_not_reached"] == ["%never"]


def test_another_target_is_not_run_and_says_so():
    _, records = check(CASES / "widen.c", "--target", "riscv64-linux-gnu")
    for record in records.values():
        assert (record["ok"], record["inputs_run"]) == (True, 0)
        assert "x86-64 and AArch64" in record["not_run"]
        assert "behaviour" not in record["checked"]


def test_a_plug_in_that_breaks_a_finishing_pass(tmp_path):
    path = written(tmp_path, "loop.ll", tools.c_to_ir(LOOP, "x86-64"))
    flags = ("-load", plug_in(), "-plant-inside=twoaddressinstruction", "-plant-function=mix", "-plant-kind=opcode")
    _, records = check(path, "--function", "mix", "--", *flags)
    assert (records["mix"]["pass"], records["mix"]["divergence"]["kind"]) == ("twoaddressinstruction", "value")


def test_a_wrong_pass_in_python_among_built_in_ones():
    def swap_subtraction(function):
        edit = mirviz.Edit(function)
        for site in function.sites():
            if site.instruction.opcode == "SUBWrr":
                edit.replace(site, mirviz.parse_instruction("%2:gpr32 = SUBWrr %1, %0"), because="it is a mistake")
        return edit.finish()

    text = """
    name: difference
    tracksRegLiveness: true
    body: |
      bb.0:
        liveins: $w0, $w1
        %0:gpr32 = COPY $w0
        %1:gpr32 = COPY $w1
        %2:gpr32 = SUBWrr %0, %1
        $w0 = COPY %2
        RET_ReallyLR implicit $w0
    """
    passes = ["dce", swap_subtraction, "phi-elim", "two-address", "color"]
    timeline = mirviz.load_text(f"---{dedent(text)}...\n", passes=passes, target="aarch64", llc=tools.tool("llc-22"))
    found = timeline.behaviour.miscompile
    first, second = found.args
    assert (found.expected, found.got) == (first - second, second - first)
    assert [(each.step, each.at) for each in timeline.problems] == [("swap-subtraction", "bb.0:2")]


def test_a_function_that_has_only_a_number_is_run(tmp_path):
    ir = """target triple = "x86_64-linux-gnu"
    @0 = global i32 4
    define i32 @1(i32 %x) {
      %a = load i32, ptr @0
      %y = xor i32 %x, %a
      ret i32 %y
    }"""
    assert check(written(tmp_path, "f.ll", dedent(ir)))[1]["__unnamed_1"]["inputs_run"] > 20


@pytest.mark.parametrize("target", tools.TRIPLES)
@pytest.mark.parametrize("test", ["pool->end > own", "pool->room > own - pool->end"])
def test_a_run_that_depends_on_where_the_frame_lies_is_no_evidence(tmp_path, target, test):
    """An allocator asks whether a block lies in its pool. The answer must not depend on the layout of the frame."""
    source = """
    struct pool { char *end; long room; };
    void fill(char *), release(char *);
    __attribute__((noinline)) void use(struct pool *pool) {
      char own[40];
      fill(own);
      if (TEST) release(own);
      fill(own);
    }
    // Only optimized code gives both arrays one slot.
    void outer(struct pool *pool) { { char a[200]; fill(a); } { char b[200]; fill(b); } use(pool); }
    """
    status, records = check(written(tmp_path, "pool.ll", tools.c_to_ir(source.replace("TEST", test), target)))
    assert status == 0
    assert all(record["inputs_run"] for record in records.values())


def mir_of(source, stop="finalize-isel"):
    return tools.ir_to_mir(tools.c_to_ir(source, "x86-64"), f"-stop-after={stop}")


def small_functions(count):
    return "".join(f"int f{n}(int a, int b) {{ return a < b ? a * {n + 2} : b - a; }}" for n in range(count))


@tools.posix_only
def test_more_functions_in_a_mir_file_need_no_more_runs_of_llc(tmp_path):
    llc, runs = tools.write_llc(tmp_path / "llc"), []
    for count in (2, 2, 9):  # the first check also asks llc about itself
        log = written(tmp_path, "llc.runs", "")
        _, records = check(written(tmp_path, "many.mir", mir_of(small_functions(count))), "--llc", llc)
        assert sum(bool(record["inputs_run"]) for record in records.values()) == count
        runs.append(len(log.read_text().splitlines()))
    assert runs[1] == runs[2]


def test_among_the_functions_of_a_mir_file_each_fault_is_laid_on_its_own(tmp_path):
    def plant(function, settings):
        edit = mirviz.Edit(function)
        for site in function.sites():
            text = site.instruction.text
            if function.name == "wrong" and "XOR32rr" in text:
                edit.replace(site, mirviz.parse_instruction(text.replace("XOR", "OR")), because="it is a mistake")
            if function.name == "broken" and site.instruction.opcode == "COPY" and "$edi" in text:
                edit.remove(site, because="it is a mistake")
        return edit.finish()

    source = """
    __attribute__((noinline)) int wrong(int a, int b) { return a ^ b; }
    int caller(int a, int b) { return wrong(a, b) * a; }
    int broken(int a, int b) { return a * b; }
    int right(int a, int b) { return a - b; }"""
    path = written(tmp_path, "four.mir", mir_of(source))
    passes = ("plant", "phi-elim", "two-address", "color")
    opened = open_source(Input(str(path)), Options(passes=passes, own_passes=(("plant", plant),)))
    for names in (["wrong", "caller", "broken", "right"], ["right", "broken", "caller", "wrong"]):
        module = ModuleCheck(opened, names)
        verdicts = {name: module.verdict(name) for name in names}
        assert {name: each.name for name, each in verdicts.items() if not each.ok} == dict.fromkeys(
            ("wrong", "broken"), "plant"
        )
        found = verdicts["wrong"].behaviour.miscompile
        assert (found.expected, found.got) == (found.args[0] ^ found.args[1], found.args[0] | found.args[1])
        assert verdicts["caller"].behaviour.inputs_run and verdicts["right"].behaviour.inputs_run


def test_a_function_still_gets_its_prologue_beside_one_that_has_it(tmp_path):
    def use_saved_register(function, settings):
        edit = mirviz.Edit(function)
        copy = mirviz.parse_instruction("$ebx = COPY $edi" if function.name == "early" else "NOOP")
        edit.insert(next(function.sites()).at, copy, because="the prologue will save it")
        return edit.finish()

    source = "int g(int); int early(int a, int b) { return a * b; } int late(int a) { return g(a) + a; }"
    early, late = (MirText(mir_of(source, stop)) for stop in ("virtregrewriter", "prologepilog"))
    early.functions["late"] = late.functions["late"]
    path = written(tmp_path, "mixed.mir", early.text)
    opened = open_source(Input(str(path)), Options(passes=("use",), own_passes=(("use", use_saved_register),)))
    verdicts = list(map(ModuleCheck(opened, ["early", "late"]).verdict, ("early", "late")))
    assert all(each.ok and each.behaviour.inputs_run for each in verdicts)


def test_the_emulators_of_one_function_are_freed_before_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(PassListBuild, "finish_together", lambda *_: None)  # as when llc fails on the whole file
    path = written(tmp_path, "six.mir", mir_of(small_functions(6)))
    gc.collect()
    before = sum(type(each) is Program for each in gc.get_objects())
    _, records = check(path)
    assert sum(bool(record["inputs_run"]) for record in records.values()) == 6
    assert sum(type(each) is Program for each in gc.get_objects()) - before < 8  # a function needs up to four
