"""IR and C, through the real llc and clang."""

import re
import shlex
import subprocess

import pytest

from mirviz.analysis.pressure import pressure
from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.mir.reader import Module
from mirviz.passes import Settings
from mirviz.sources import ALLOCATION, Input, Language, Options, language_of, open_source
from mirviz.timeline.step import INPUT
from mirviz.timeline.step_names import LAST, step_index
from tests.support.pipelines import SUM, code, fake_llc, outline, timeline
from tests.support.tools import TRIPLES, c_to_ir, csmith, run, tool

ACROSS = (SAMPLES / "across-a-call.c").read_text()
CROWDED = "define void @f(ptr %p) {{\n{}\n{}\nret void\n}}".format(
    *(
        "\n".join(map(line.format, range(6)))
        for line in ("%v{} = load volatile i64, ptr %p", "store volatile i64 %v{}, ptr %p")
    )
)


@pytest.fixture(autouse=True)
def llvm():
    tool("llc-22")
    tool("clang-22")


@pytest.mark.parametrize("target", TRIPLES)
def test_steps_of_a_random_program_hold_what_llc_stops_with(target):
    ir = c_to_ir(csmith(5), target)
    source = open_source(Input("random.ll", ir.encode()))
    source.prepare(source.names())
    timelines = {name: list(source.steps(name)) for name in source.names()}
    for wanted in ("finalize-isel", "twoaddressinstruction", "virtregrewriter", "block-placement"):
        stopped = Module(run("llc-22", f"-stop-after={wanted}", "-o", "-", text=ir).stdout)
        assert stopped.names == tuple(timelines)
        for name, steps in timelines.items():
            assert outline(steps[step_index(steps, wanted)].function) == outline(stopped.function(name))


@pytest.mark.parametrize(
    ("options", "first"),
    [
        ({"flags": ("-O0",)}, "x86-isel"),
        ({"target": "aarch64"}, "aarch64-isel"),
        ({"target": "aarch64", "flags": ("-global-isel",)}, "irtranslator"),
        ({"target": "riscv"}, "riscv-isel"),
        *(({"llc": f"llc-{release}"}, "x86-isel") for release in (14, 16, 19)),
    ],
)
def test_the_timeline_runs_from_selection_to_this_function_s_assembly(options, first):
    tool(options.get("llc", "llc-22"))
    steps = timeline(SUM, "twice", **options)
    assert steps[0].name == first
    assert not steps[-1].function.has_virtual_registers
    assert re.findall(r"^(sum|twice):", steps[-1].assembly, re.MULTILINE) == ["twice"]


def test_the_command_that_is_shown_makes_the_same_steps(tmp_path):
    path = tmp_path / "with space.c"
    path.write_text(ACROSS)
    source = open_source(Input(str(path)), Options(flags=("-Os",)))
    again = subprocess.run(shlex.split(shlex.join(source.command("across_a_call"))), capture_output=True, check=True)
    assert list(map(code, timeline(again.stderr))) == list(map(code, source.steps("across_a_call")))


def test_c_goes_through_clang_s_own_back_end():
    flags = ("-O1", "-g0", "-march=haswell", "-fno-omit-frame-pointer")
    expected = run("clang-22", "--target=x86_64-linux-gnu", *flags, "-S", "-xc", "-", "-o-", text=ACROSS).stdout
    assert timeline(ACROSS, target="x86-64", flags=flags)[-1].assembly in expected


def test_cxx_functions_go_by_their_source_names():
    source = open_source(Input("S.CPP", b"namespace n { int f(int x) { return x * 3; } }"))
    assert source.names("n::f") == ["_ZN1n1fEi"]
    assert source.entries[0].title == "n::f(int)"


def test_bitcode_and_odd_names_open():
    ir = SUM.replace("@twice", r'@"a, \22b\22"')
    bitcode = subprocess.run([tool("llvm-as-22"), "-o", "-"], input=ir.encode(), capture_output=True).stdout
    assert open_source(Input("-", bitcode)).names() == ["sum", 'a, "b"']
    assert code(timeline(bitcode, 'a, "b"')[-1]) == code(timeline(SUM, "twice")[-1])


@pytest.mark.parametrize("wanted", [INPUT, "machine-sink", ALLOCATION, LAST])
def test_one_run_serves_a_whole_module(wanted, tmp_path):
    counting = f"open({str(tmp_path / 'runs')!r}, 'a').write('x'); os.execv({tool('llc-22')!r}, sys.argv)"
    source = open_source(Input("x.ll", SUM.encode()), Options(llc=fake_llc(tmp_path, counting)))
    source.prepare(source.names(), wanted)
    for name in source.names():
        steps = timeline(SUM, name)
        expected = steps[step_index(steps, "virtregrewriter" if wanted == ALLOCATION else wanted)]
        assert code(source.step(name, wanted)) == code(expected)
    assert (tmp_path / "runs").read_text() == "x"


def test_the_cheap_run_finds_the_allocation_of_the_whole_one():
    ir = c_to_ir(
        ACROSS.replace("long seed(void);", "long seed(long *); long v[4];").replace("seed();", "seed(&a);"), "x86-64"
    )
    cheap = open_source(Input("x.ll", ir.encode())).step("across_a_call", ALLOCATION).allocation
    (whole,) = [step.allocation for step in timeline(ir) if step.allocation]
    frame = Module(run("llc-22", "-stop-after=virtregrewriter", "-o", "-", text=ir).stdout).function("across_a_call")
    assert cheap.registers == whole.registers
    assert cheap.spill_slots == {name for name, item in frame.header.frame.items() if item.is_spill_slot}
    assert 0 < len(cheap.spill_slots) < len(frame.header.frame)


def test_fewer_registers_are_asked_of_llvm_and_noted():
    steps = timeline(SUM, settings=Settings(registers=5))
    step = steps[step_index(steps, "virtregrewriter")]
    assert "-stress-regalloc=5" in step.origin.command
    assert "-stress-regalloc=5" in step.notes[0].text
    assert step.allocation.spill_slots


@pytest.mark.parametrize("target", [*TRIPLES, "riscv"])
def test_spill_causes_know_how_few_registers_llvm_had(target):
    for options in (
        Options(target=target, settings=Settings(4)),
        Options(target=target, flags=("-stress-regalloc=4",)),
    ):
        source = open_source(Input("x.ll", CROWDED.encode()), options)
        for step in (source.step("f", ALLOCATION), next(step for step in source.steps("f") if step.allocation)):
            assert step.allocation.spill_slots
            (bank,) = pressure(step.allocation.function, step.allocation.available).values()
            assert bank.available == 4


def test_built_in_passes_start_from_ssa_form_with_functions_kept_apart():
    program = "static int half(int x) { return x / 2; }\nint f(int x) { return half(x) + half(x + 1); }"
    source = open_source(Input("x.c", program.encode()), Options(passes=("dce",)))
    assert sorted(source.names()) == ["f", "half"]
    assert [(step.name, step.function.in_ssa) for step in source.steps("f")] == [("input", True), ("dce", True)]


@pytest.mark.parametrize("step", ["input", "greedy:1", "dead-mi-elimination", "last"])
def test_run_writes_mir_that_llc_accepts(mirviz, step):
    written = mirviz("run", "-", "--step", step, stdin=SUM).stdout
    run("llc-22", "-x", "mir", "-run-pass=none", "-o", "-", text=written)
    expected = open_source(Input("x.ll", SUM.encode())).step("sum", step)
    assert outline(Module(written).function("sum")) == outline(expected.function)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.ll", "\ndefine i32 @f() { ret i33 0 }", r"^x.ll:2:23: .*doesn't match"),
        ("x.c", "int f(void) { return y; }", r"^x.c:1:22: .*undeclared identifier"),
        ("x.ll", "declare void @f()", "defines no function"),
    ],
)
def test_the_compiler_s_error_keeps_its_place(name, text, message):
    with pytest.raises(MirvizError, match=message):
        timeline(text, file=name)


def test_without_llvm_it_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("mirviz.llvm.run.embedded.is_installed", lambda: False)
    with pytest.raises(MirvizError, match=r"needs llc.*apt install llvm"):
        timeline(SUM)
    assert timeline((SAMPLES / "logs" / "fibonacci.x86.log").read_bytes())


@pytest.mark.parametrize("name", ["@x.c", "-x.c"])
def test_a_file_s_name_is_never_an_option(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("int f(void) { return 1; }")
    (tmp_path / "x.c").write_text("--no-such-option")
    assert open_source(Input(name)).first("f").blocks
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted([name, "x.c"])


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (SUM, Language.IR),
        (ACROSS, Language.C),
        ("int f(int x)\n{\n  return x;\n}", Language.C),
        ("#include <vector>\nint f() { return 0; }", Language.CXX),
        (f"--- |\n{SUM}\n...\n---\nname: sum\n", Language.MIR),
        ("# CHECK: # Machine code for function f:\n---\nname: f\nbody: |\n  bb.0:\n", Language.MIR),
        ("bb.0:\n  RET 0\n", Language.MIR),
        ("# Machine code for function f: IsSSA\n\nbb.0:\n  RET 0\n", Language.LOG),
    ],
)
def test_pasted_text_is_told_by_what_it_holds(text, language):
    assert language_of("-", text.encode()) is language


def test_a_temporary_of_instruction_selection_is_no_spill_slot(corpus):
    (path,) = corpus.rglob("statepoint-ra.ll")
    flags = ("-use-registers-for-deopt-values=true", "-restrict-statepoint-remat=true")
    source = open_source(Input(str(path)), Options(flags=flags))
    (name,) = source.names()
    unallocated = Module(run("llc-22", path, *flags, "-stop-after=finalize-isel", "-o", "-").stdout).function(name)
    allocation = source.step(name, ALLOCATION).allocation
    assert unallocated.header.frame
    assert allocation.spill_slots == allocation.function.header.frame.keys() - unallocated.header.frame.keys()
