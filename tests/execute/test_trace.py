"""Tracing machine code. Expected values come from the program's own output, and counts from qemu's log of a run."""

import json
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

from mirviz.cli import main
from mirviz.errors import MirvizError
from mirviz.execute.outcome import Stop
from mirviz.execute.trace.model import MAX_LISTED
from mirviz.execute.trace.state import state_after
from mirviz.passes import Settings
from mirviz.project.project import Project
from mirviz.project.running import StepRunner, run_step, step_to_run
from mirviz.project.timelines import Investigation
from mirviz.project.workspace.writing import pack_workspace
from mirviz.sources import Input, Options, open_source
from mirviz.timeline.step_names import step_index
from mirviz.view.chosen_run import with_trace
from tests.support import tools
from tests.support.traces import assert_consistent

FILE = Path(__file__).with_name("traced.c")
ARGS = {"collatz": "6", "fib": "6", "crowded": "[5, -7, 11], 3", "halve": "40, 2.5", "vowels": '"faced a bead"'}
TARGETS = pytest.mark.parametrize("target", tools.TRIPLES)


@cache
def ir_of(target):
    return tools.c_to_ir(FILE.read_text(), target, "-O1", "-fno-pic")


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    """The values that `collatz` goes through, and each function's result."""
    assembly = tools.ir_to_mir(tools.c_to_ir(FILE.read_text(), "aarch64", "-DNATIVE", "-fno-pic"))
    first, *results = tools.execute(assembly, "aarch64", tmp_path_factory.mktemp("native")).splitlines()
    return first.split(), {name: float(result) for name, result in map(str.split, results)}


def traced(text, name, step, args=None, suffix="ll", **options):
    tools.tool("llc-22")
    source = open_source(Input(f"test.{suffix}", text.encode()), Options(**options))
    steps = list(source.steps(name))
    index = step_index(steps, step)
    return StepRunner(lambda: source, name).run(step_to_run(steps, index), args), steps[index].function


@TARGETS
@pytest.mark.parametrize("step", ["input", "greedy", "virtregrewriter", "last"])
def test_a_step_gives_what_the_program_prints(target, step, printed):
    for name, args in ARGS.items():
        if step in ("input", "last") or name == "crowded":
            trace, function = traced(ir_of(target), name, step, args)
            assert trace.result == printed[1][name]
            assert assert_consistent(trace, function) or name != "crowded"


@TARGETS
def test_a_phi_takes_the_values_that_the_program_prints(target, printed):
    trace, function = traced(ir_of(target), "collatz", "finalize-isel", "6")
    phis = [[trace.instructions[i] for i in runs] for at, runs in trace.positions.items() if function[at].is_phi]
    (runs,) = (each for each in phis if [run.values[0].text for run in each] == printed[0])
    assert len({run.arm for run in runs[1:]}) == 1
    assert runs[0].arm != runs[1].arm


@TARGETS
def test_counts_are_those_of_qemu(target, tmp_path):
    # A symbol at each block and at each line of spill code shows in qemu's log as an address.
    lines, name = [], ""
    for number, line in enumerate(tools.ir_to_mir(ir_of(target)).splitlines()):
        name = found[1] if (found := re.match(r"(\w+):", line)) else name
        block = re.match(r"(?:\.LBB\d+_|(?:#|//) %bb\.)(\d+):", line)
        kinds = ["instructions"] * bool(re.match(r"\t[a-z]", line))
        kinds += [kind.lower() + "s" for kind in re.findall(r"\d-byte (Spill|Reload)", line) if target == "x86-64"]
        lines += [f'"at {name} {kind} {number}":' for kind in kinds + ([f"bb.{block[1]}"] if block else [])] + [line]
    tools.execute("\n".join(lines), target, tmp_path)
    log, qemu = tmp_path / "log", f"qemu-{tools.TRIPLES[target].partition('-')[0]}"
    stepwise = "-one-insn-per-tb" if "-one-insn-per-tb" in tools.run(qemu, "-h").stdout else "-singlestep"
    tools.run(qemu, stepwise, "-d", "exec,nochain", "-D", log, tmp_path / "program")
    times = Counter(int(address, 16) for address in re.findall(r"\[\w+/(\w+)/", log.read_text()))
    expected = {name: Counter() for name in ARGS}
    symbols = tools.run("llvm-nm-22", tmp_path / "program").stdout
    for address, name, kind in re.findall(r"(\w+) t at (\w+) (\S+)", symbols):
        expected.get(name, Counter())[kind] += times[int(address, 16)]
    for name, args in ARGS.items():
        trace, function = traced(ir_of(target), name, "last", args, flags=("-relocation-model=static",))
        blocks = {kind: count for kind, count in expected[name].items() if kind.startswith("bb.") and count}
        assert {f"bb.{number}": count for number, count in trace.blocks.items()} == blocks
        if not any("JumpTableDest" in line.opcode for line in function.instructions()):  # it is three instructions
            silent = sum(function[each.at].opcode in ("KILL", "INLINEASM") for each in trace.instructions)
            assert trace.counts["instructions"].executed - silent == expected[name]["instructions"]
        for kind in ("spills", "reloads") * (target == "x86-64"):
            assert trace.counts[kind].executed == expected[name][kind]
    assert target != "x86-64" or expected["crowded"]["spills"]


@TARGETS
def test_built_in_passes_are_traced(target, printed):
    passes = ("phi-elim", "two-address", "coalesce", "color")
    for step in ("phi-elim", "color"):
        options = {"passes": passes, "settings": Settings(registers=5)}
        trace, function = traced(ir_of(target), "crowded", step, ARGS["crowded"], **options)
        assert trace.result == printed[1]["crowded"]
        assert assert_consistent(trace, function)
    slots = state_after(trace, function, len(trace.instructions) - 1).values
    assert str(1 + 5 - 7 + 11) in {value.text for name, value in slots.items() if name.startswith("%stack.")}


def test_a_function_with_no_ir_takes_pointers_too():
    mir = """
name: second
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x0, $w1
    %0:gpr64common = COPY $x0
    %1:gpr32 = COPY $w1
    %2:gpr32 = LDRWui %0, 1
    %3:gpr32 = ADDWrr %2, %1
    $w0 = COPY %3
    RET_ReallyLR implicit $w0
"""
    assert traced(mir, "second", "input", "[10, 20], 3", "mir")[0].result == 23
    assert traced(mir, "second", "last", None, "mir")[0].stop is Stop.RETURNED


@pytest.mark.parametrize("passes", [None, ("phi-elim",)])
def test_callees_run_where_a_large_program_is_cut_down(passes, printed, monkeypatch):
    monkeypatch.setattr("mirviz.sources.pipeline.Pipeline.is_slow_to_write", True)
    assert (
        traced(ir_of("aarch64"), "crowded", "last", ARGS["crowded"], passes=passes)[0].result == printed[1]["crowded"]
    )


def test_a_step_that_is_an_analysis_is_run_as_it_is():
    trace, function = traced(
        "void f(int *p, int s) { p[1] = s; }", "f", "liveintervals", "[1, 2], 7", "c", target="x86-64"
    )
    assert (function.has_virtual_registers, trace.written) == (True, {"buffer0": "i32[1, 7]"})


def test_a_trace_is_dropped_if_tracing_changes_the_outcome():
    mir = """
name: own_address
body: |
  bb.0:
    %0:gr64 = MOV64ri 5
    %1:gr64 = MOV64ri 7
    %2:gr64 = LEA64r $rip, 1, $noreg, 0, $noreg
    $rax = COPY %2
    RET 0, $rax
"""
    trace, _ = traced(mir, "own_address", "input", "", "mir")
    assert (trace.stop, trace.instructions, trace.is_complete) == (Stop.RETURNED, (), False)


def test_a_workspace_keeps_a_run_with_vectors_and_calls():
    source = "typedef int v __attribute__((vector_size(16))); void g(double); v f(v a) { g(1.0 / 0); return -a; }"
    project = Project(Input("test.c", source.encode()))
    timeline = project.timeline(Options(target="aarch64", llc=tools.tool("llc-22")))
    trace = run_step(project, timeline.request.options, step_to_run(timeline.steps, 0), "{1, 2, 3, 4}", 0)
    viewpoint = with_trace(timeline.viewpoint, timeline.steps[0].function, trace)
    data, _ = pack_workspace(Investigation(replace(timeline, viewpoint=viewpoint)))
    opened = Project(Input("test.mirviz", data)).timeline(Options()).viewpoint.trace
    assert (opened.result, opened.calls[0].text) == ([-1, -2, -3, -4], "g(inf)")
    assert vars(opened) == vars(trace)


def test_each_activation_of_a_recursive_function_has_its_own_values():
    source = "long f(long n) { return n ? f(n - 1) % 1000 * 2 + n : 7; }"
    trace, function = traced(source, "f", "finalize-isel", "3", "c")
    assert [entry[0].text for entry in trace.entries] == ["3", "2", "1", "0"]
    calls = [each for each in trace.instructions if function.target.opcode(function[each.at].opcode).call]
    assert [each.values[0].text for each in calls] == ["32", "15", "7"]
    assert trace.result == 67


def test_a_long_run_keeps_its_result_and_an_endless_one_stops():
    source = "long f(long n) { volatile long s = 0; while (n) s += n--; return s; }"
    trace, _ = traced(source, "f", "last", "200000", "c", flags=("-O1",))
    assert (trace.result, len(trace.instructions), trace.is_complete) == (200000 * 200001 // 2, MAX_LISTED, False)
    assert traced(source, "f", "last", "-1", "c")[0].stop is Stop.LIMIT


def test_a_crash_ends_the_trace_at_its_instruction():
    trace, function = traced("int f(int a, int b) { return a / b; }", "f", "input", "1, 0", "c", target="x86-64")
    assert (trace.stop, function[trace.instructions[-1].at].opcode) == (Stop.FAULT, "IDIV32r")


def test_avx_gives_no_result():
    source = "float f(float a, float b) { return a - b; }"
    trace, _ = traced(source, "f", "last", "5, 1", "c", target="x86-64", flags=("-mavx",))
    assert (trace.stop, trace.result) == (Stop.UNSUPPORTED, None)


def test_what_cannot_be_read_is_not_made_up():
    source = "double f(double a) { volatile long double c = a; return c * c; }"
    trace, _ = traced(source, "f", "finalize-isel", "3", "c", target="x86-64")
    assert trace.result == 9
    assert {"3.0", "?", "9.0"} <= {value.text for each in trace.instructions for value in each.values}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("[1]", "takes 2 arguments, not 1"),
        ("[1, x], 2", "argument 1 of sort: 'x' is not an integer"),
        ("[1], 4294967296", "does not fit in 32 bits"),
        ('"open, 1', "is not a closed string"),
        ("i7[1], 1", "not an element type"),
    ],
)
def test_bad_arguments_are_explained(args, message):
    with pytest.raises(MirvizError, match=message):
        traced(ir_of("x86-64"), "sort", "input", args)


def test_generated_arguments_can_be_typed_again():
    for name in ("vowels", "crowded", "halve"):
        generated, _ = traced(ir_of("x86-64"), name, "input")
        typed, _ = traced(ir_of("x86-64"), name, "last", generated.args)
        assert (typed.args, typed.result, typed.stop) == (generated.args, generated.result, Stop.RETURNED)


def test_the_command_prints_the_record(printed):
    def record(*words):
        done = CliRunner().invoke(main, ["exec", str(FILE), "--json", *words])
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    found = record("--function", "sort", "--args", "[3,1,2],3", "--step", "greedy", "--trace")
    assert (found["written"], found["stopped"], found["blocks"]["bb.0"]) == ({"buffer0": "i32[1, 2, 3]"}, None, 1)
    assert len(found["trace"]) == found["executed"]["instructions"]
    calls = record("--function", "main")["calls"]
    assert [call["args"][1] for call in calls] == list(printed[1].values())


GEOMETRY = """
double outside(double);
namespace geo {
int twice(int a) { return 2 * a; }
double scale(double x, float y) { return outside(x) * x + y; }
int none() { return 1; }
}
"""


def test_arguments_run_the_functions_that_they_fit_under_their_demangled_names(tmp_path):
    tools.tool("clang-22")
    (file := tmp_path / "geo.cpp").write_text(GEOMETRY)
    done = CliRunner().invoke(main, ["exec", str(file), "--args", "1.5,2"])
    assert (done.exit_code, done.stderr) == (0, "")
    assert "geo::scale(1.5, 2.0)" in done.stdout
    assert "Called outside(1.5)" in done.stdout
    assert "do not fit: geo::twice and geo::none." in done.stdout
    figure = tmp_path / "run.svg"
    CliRunner().invoke(main, ["export", str(file), "--function", "twice", "--args", "4", "-o", str(figure)])
    assert "geo::twice(4): Returned 8." in figure.read_text()
    done = CliRunner().invoke(main, ["exec", str(file), "--args", "1,2,3", "--json"])
    assert done.exit_code == 2
    assert "geo::twice(i32) takes 1 argument, not 3" in json.loads(done.stdout)["error"]


@pytest.mark.parametrize("step", ["virtregrewriter", "last"])
def test_floats_in_xmm_registers_are_shown_as_floats_after_allocation(step):
    tools.tool("clang-22")
    trace, _ = traced(GEOMETRY, "_ZN3geo5scaleEdf", step, "1.75, 2.5", "cpp", target="x86-64")
    assert {each.name: each.text for each in trace.entries[0] if "xmm" in each.name} == {
        "$xmm0": "1.75",
        "$xmm1": "2.5",
    }
    shown = [value for each in trace.instructions for value in each.values if "xmm" in value.name]
    assert shown
    assert not [value for value in shown if value.text.startswith("0x")]
