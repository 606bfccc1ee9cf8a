"""The back end's IR passes as steps, and the IR that selection received. llc's own dumps give the expected values."""

import re

import pytest

import mirviz as api
from mirviz.errors import MirvizError
from mirviz.mir.ir_function import read_ir_function
from mirviz.timeline.compare.runs import diff_across_runs
from tests.support.ir_samples import STRIDE, SUM
from tests.support.plant import llc_with_faulty_ir_pass
from tests.support.tools import run, tool


@pytest.fixture
def stride(tmp_path):
    (tmp_path / "stride.ll").write_text(STRIDE)
    return tmp_path / "stride.ll"


def llc_says(release, *flags):
    return run(f"llc-{release}", *["-opaque-pointers"] * (release == 14), *flags, "-o", "-", text=STRIDE)


def instructions_in(module):
    body = module.partition("@stride(")[2].partition("}\n")[0]
    return [line.strip() for line in body.split("\n")[1:] if line.strip() and not re.match(r" *[\w.]+:", line)]


def steps_of(timeline):
    return {step.name: step for step in timeline}


@pytest.mark.parametrize("release", [14, 16, 19, 22])
def test_a_step_is_what_llc_writes_when_it_stops_there(stride, release):
    timeline = api.load(stride, "stride", ir=True, llc=tool(f"llc-{release}"))
    steps = steps_of(timeline)
    for name in ("loop-reduce", "codegenprepare"):
        expected = instructions_in(llc_says(release, f"-stop-after={name}").stdout)
        assert list(steps[name].instructions.values()) == expected
    changing = [step.name for step in timeline if step.is_ir and step.events]
    assert changing == ["loop-simplify", "loop-reduce"]
    assert instructions_in(timeline.ir + "\n") == instructions_in(llc_says(release, "-print-isel-input").stderr)
    assert not timeline.problems


def test_the_machine_steps_are_the_same_with_and_without_ir(stride):
    plain, with_ir = api.load(stride, "stride"), api.load(stride, "stride", ir=True)
    assert not any(step.is_ir or step.notes for step in list(plain)[:3])
    machine = [step for step in with_ir if not step.is_ir]
    assert [(s.name, s.text, s.events) for s in machine] == [(s.name, s.text, s.events) for s in plain]


def test_events_and_histories_end_at_selection(stride):
    steps = steps_of(api.load(stride, "stride", ir=True))
    removed = [event.text for event in steps["loop-reduce"].events if event.kind == "removed"]
    assert any("%at = mul" in text for text in removed) and any("%p = getelementptr" in text for text in removed)
    followed = steps["input"].follow("%v")
    assert followed["codegenprepare"] == ["%v"] and followed["x86-isel"] == []
    with pytest.raises(MirvizError, match="needs machine code"):
        steps["input"].live_in("bb.0")
    assert set(steps["input"].counts.values()) == {None}


@pytest.mark.parametrize(
    "flags", [["-print-after-all"], ["-print-before-all"], ["-print-before-all", "-print-after-all"]]
)
def test_a_log_gives_a_loop_pass_its_own_changes(flags):
    timeline = api.load_text(llc_says(22, *flags).stderr, "stride", name="a.log", ir=True)
    steps = steps_of(timeline)
    expected = instructions_in(llc_says(22, "-stop-after=loop-reduce").stdout)
    assert list(steps["loop-reduce"].instructions.values()) == expected
    assert steps["loop-reduce"].events and not steps["mergeicmps"].events and not steps["canon-freeze"].events
    assert "%lsr.iv" in timeline.ir


def test_the_new_pass_manager_has_the_same_names(stride):
    tool("llc-22")
    timeline = api.load(stride, "stride", ir=True, flags="-enable-new-pm")
    assert steps_of(timeline)["loop-reduce"].events and "%lsr.iv" in timeline.ir


def test_the_stack_protector_is_named_though_llvm_does_not_dump_it():
    timeline = api.load_text(STRIDE.replace("i32 %k) {", "i32 %k) sspreq {"), "stride", name="a.ll", ir=True)
    assert any("stackprotector" in event.text for event in steps_of(timeline)["stack-protector"].events)


def test_an_input_without_ir_passes_says_so():
    log = api.load_text(llc_says(22, "-print-changed").stderr, "stride", name="a.log", ir=True)
    mir = api.load_text(llc_says(22, "-stop-after=finalize-isel").stdout, "stride", name="a.mir", ir=True)
    assert "--ir" in log.unused[0] and "--ir" in mir.unused[0]
    assert not log.ir and "%lsr.iv" in mir.ir


@pytest.mark.parametrize("kind", ["ll", "mir", "log", "embedded", "workspace"])
def test_blocks_and_pointers_are_linked_both_ways(stride, kind):
    texts = {
        "mir": lambda: llc_says(22, "-stop-after=finalize-isel").stdout,
        "log": lambda: llc_says(22, "-print-changed", "-print-isel-input").stderr,
    }
    if kind in texts:
        timeline = api.load_text(texts[kind](), "stride", name=f"a.{kind}")
    elif kind == "embedded":
        pytest.importorskip("llvmlite")
        timeline = api.load(stride, "stride", llc="embedded", ir=True)
        assert steps_of(timeline)["loop-reduce"].events
    else:
        timeline = api.load(stride, "stride", ir=kind == "workspace")
    if kind == "workspace":
        timeline.save(stride.with_suffix(".mirviz"))
        saved, timeline = timeline, api.load(stride.with_suffix(".mirviz"))
        assert [(s.is_ir, s.text, s.events) for s in timeline] == [(s.is_ir, s.text, s.events) for s in saved]
    step = next(step for step in timeline if not step.is_ir)
    at, text = next(item for item in step.instructions.items() if "%ir." in item[1])
    pointer = "%" + re.search(r"%ir\.([\w.]+)", text)[1]
    load, definition = step.ir_of(at)
    assert load.startswith(f"%v = load i32, ptr {pointer}") and definition.startswith(f"{pointer} = ")
    assert step.from_ir(pointer) == step.from_ir("%v") == [at]
    assert step.ir_of(block := at.partition(":")[0]) == ["%loop"] and step.from_ir("%loop") == [block]


def test_c_is_linked_by_source_location(tmp_path):
    (tmp_path / "sum.c").write_text(SUM)
    timeline = api.load(tmp_path / "sum.c", target="x86-64", ir=True)
    selected = steps_of(timeline)["x86-isel"]
    at = next(at for at, text in selected.instructions.items() if "XOR32rr" in text)
    assert [" = xor i32 " in text for text in selected.ir_of(at)] == [True]
    assert "sum.c:8:" in next(text for text in timeline["input"].instructions.values() if " = xor " in text)
    assert steps_of(timeline)["loop-reduce"].events


def test_compare_blames_an_ir_pass_or_says_that_the_ir_differs(mirviz, stride):
    def compared(*flags):
        return mirviz("compare", stride, "--function=stride", "--json", *flags).records[0]

    assert compared("--flags-b=-disable-lsr", "--ir")["first_difference"] in ("loop-simplify", "loop-reduce")
    stride.with_name("sum.c").write_text(SUM)
    (record,) = mirviz("compare", stride.with_name("sum.c"), "--flags-b=-mllvm -disable-cgp", "--ir", "--json").records
    assert (record["first_difference"], record["only_in"]) == ("codegenprepare", "A")
    plain = compared("--flags-b=-disable-lsr")
    assert plain["first_difference"] == "x86-isel" and any("IR already differs" in note for note in plain["notes"])
    assert any("same IR" in note for note in compared("--flags-b=-fast-isel")["notes"])


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("%mixed", "%other_name", False),
        ("[ 0, %entry ], [ %next, %loop ]", "[ %next, %loop ], [ 0, %entry ]", False),
        ("add i64", "add nuw i64", False),
        ("[ 0, %entry ], [ %next, %loop ]", "[ %next, %entry ], [ 0, %loop ]", True),
        ("%s, %v", "%k, %v", True),
        ("icmp ne", "icmp ult", True),
        ("load i32", "load volatile i32", True),
        ("%i, 3", "%i, 4", True),
        ("label %loop, label %done", "label %done, label %loop", True),
    ],
)
def test_only_names_flags_and_the_order_of_arms_are_ignored(old, new, differs):
    like = api.load_text("name: f\n")[0].function
    text = STRIDE[STRIDE.index("define i32 @stride") :]
    diff = diff_across_runs(read_ir_function(text, like), read_ir_function(text.replace(old, new), like))
    assert any(block.changed for block in diff.blocks) == differs


@pytest.mark.parametrize(
    ("a", "b", "differs"),
    [
        ("%y = add <2 x i8> %x, <i8 8, i8 8>", "%y = add <2 x i8> %x, splat (i8 8)", False),
        ("%y = add <2 x i8> %x, <i8 8, i8 9>", "%y = add <2 x i8> %x, splat (i8 8)", True),
        ("%y = add <2 x i8> %x, <i8 9, i8 9>", "%y = add <2 x i8> %x, splat (i8 8)", True),
        ("call void @llvm.lifetime.end.p0(i64 4, ptr %x)", "call void @llvm.lifetime.end.p0(ptr %x)", False),
    ],
)
def test_the_spellings_of_two_releases_are_no_difference(a, b, differs):
    like = api.load_text("name: f\n")[0].function
    sides = (read_ir_function(f"define void @f(ptr %x) {{\n{line}\nret void\n}}", like) for line in (a, b))
    assert any(block.changed for block in diff_across_runs(*sides).blocks) == differs


def test_instructions_of_several_lines_and_named_types_are_read():
    text = """define void @f(i32, ptr %"a b") personality ptr @p {
      switch i32 %0, label %2 [
        i32 1, label %"x;y"
        i32 2, label %2
      ]
    2:
      %3 = getelementptr %struct.s, ptr %"a b", i32 1 ; a comment
      invoke void @g(ptr byval(%struct.s) %3)
              to label %2 unwind label %"x;y"
    "x;y":
      %4 = landingpad { ptr, i32 }
              cleanup
              catch ptr null
      resume { ptr, i32 } %4
    }"""
    function = read_ir_function(text, api.load_text("name: f\n")[0].function)
    assert [(b.label, len(b.ids), b.successors) for b in function.blocks] == [
        ("1", 1, (1, 2)),
        ("2", 2, (1, 2)),
        ('"x;y"', 2, ()),
    ]
    uses = [[use.name for use in line.uses] for line in function.instructions()]
    assert uses == [["%0"], ['%"a b"'], ["%3"], [], ["%4"]]


def test_check_blames_a_faulty_ir_pass(mirviz, stride, tmp_path):
    llc = llc_with_faulty_ir_pass(tmp_path, "stride", "consthoist")
    (record,) = mirviz("check", stride, "--function=stride", "--llc", llc, "--json").records
    assert record["pass"] == "plant-ir" and record["witness"]["expected"] != record["witness"]["got"]
    timeline = api.load(stride, "stride", llc=llc, ir=True)
    assert [problem.step for problem in timeline.problems] == ["plant-ir"]


def test_a_users_test_blames_a_faulty_ir_pass(mirviz, stride, tmp_path):
    llc = llc_with_faulty_ir_pass(tmp_path, "stride", "consthoist")
    main = "int stride(int *, long, int); int main() { int a[] = {3, 0, 0, 1}; return stride(a, 2, 0) != 2; }"
    run("clang-22", "-c", "-xc", "-", "-o", tmp_path / "main.o", text=main)
    test = f"{tool('clang-22')} {tmp_path}/main.o {{}} -o {tmp_path}/t && {tmp_path}/t"
    records = mirviz("check", stride, "--llc", llc, "--test", test, "--json").records
    assert [record["pass"] for record in records if record["ok"] is False] == ["plant-ir"]
