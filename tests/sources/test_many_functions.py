"""One command on all functions of a module: in parts, or as the dumps arrive. It must match one run for each."""

import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from mirviz.llvm.run.process import CompilerRun
from mirviz.llvm.split import parts
from mirviz.passes import Settings
from mirviz.sources import ALLOCATION, Input, Options, open_source
from mirviz.timeline.allocation_counts import counts_at
from mirviz.timeline.step import INPUT
from tests.support.pipelines import SUM, fake_llc, outline
from tests.support.tools import TRIPLES, c_to_ir, posix_only, run, tool

LINKED = """
static int hidden(int x) { return x * x + 1; }
int first(int x) { return hidden(x) + hidden(x + 1); }
int (*table[])(int) = {hidden, first};
int jump(int n) { static void *to[] = {&&a, &&b}; goto *to[n & 1]; a: return first(n); b: return 7; }
double pick(int n, double d) { switch (n) { case 0: return d * 1.7; case 1: return jump(3); case 2: return first(9);
  case 3: return hidden(n); case 4: return d / 3.3; } return table[n](n); }
"""
INLINE = """
struct Shape { virtual int area(int); int side = 3; };
template <class T> T twice(T x) { static T calls; return x + x + calls++; }
int Shape::area(int x) { if (x < 0) throw x; return twice(side); }
long safe(Shape *s) { try { return twice<long>(s->area(1)); } catch (int e) { return e; } }
"""
# Only in the whole module is this code common enough to be outlined.
REPEATED = "".join(f"int f{n}(int a, int b) {{ return ((a * {n + 77} ^ b) / a + b) % a * b ^ a; }}" for n in range(4))


@pytest.fixture
def commands(monkeypatch):
    """The runs of llc, with each function in a part of its own."""
    tool("llc-22")
    started, start = [], CompilerRun.__init__
    monkeypatch.setattr(parts, "_LEAST_SIZE", 1)
    monkeypatch.setattr(CompilerRun, "__init__", lambda run, *given: (started.append(given[0]), start(run, *given))[1])
    return started


def told(source, name):
    return [(step.name, outline(step.function), step.events, step.assembly) for step in source.steps(name)]


def both_ways(data, commands, file="x.ll", **options):
    """What all functions give together, whether one run had to print them all, and what each gives alone."""
    together, alone = (open_source(Input(file, data), Options(**options)) for _ in range(2))
    together.prepare(together.names())
    found = [told(together, name) for name in together.names()]
    whole = any("-print-changed" in words and "-filter-print-funcs" not in " ".join(words) for words in commands)
    return found, whole, [told(alone, name) for name in alone.names()]


@pytest.mark.parametrize(("target", "flags"), [("x86-64", ()), ("aarch64", ("-g",))])
def test_parts_of_a_module_give_the_steps_of_the_whole(commands, target, flags):
    found, whole, expected = both_ways(c_to_ir(LINKED, target, "-fno-inline", *flags).encode(), commands)
    assert not whole
    assert found == expected


@pytest.mark.parametrize(
    ("file", "text", "target", "flags"),
    [("x.c", LINKED, "aarch64", ("-Werror", "-DX", "-I.")), ("x.cpp", INLINE, "x86-64", ("-std=c++17", "-g"))],
    ids=["c", "c++"],
)
def test_parts_of_a_c_file_give_the_steps_of_clang_itself(commands, file, text, target, flags):
    tool("clang-22")
    found, whole, expected = both_ways(text.encode(), commands, file, target=target, flags=("-fno-inline", *flags))
    assert not whole
    assert sum("-disable-llvm-passes" in words for words in commands) == len(found)
    assert found == expected


def test_llvm_reads_back_what_ties_a_store_to_its_variable():
    ir = c_to_ir("void g(int *); int f(void) { int x = 1; g(&x); return x; }", "x86-64", "-g")
    read = subprocess.check_output([tool("opt-22"), "-S"], input=parts.Parts(ir).alone("f"), text=True)
    assert read.count(", !DIAssignID") == ir.count(", !DIAssignID") > 0


@pytest.mark.parametrize("wanted", [INPUT, ALLOCATION, "machine-sink"])
def test_one_step_of_a_very_large_module_is_taken_in_parts(commands, monkeypatch, wanted):
    monkeypatch.setattr("mirviz.sources.pipeline._LEAST_WORK_FOR_PARTS", 0)
    options = Options(settings=Settings(5), flags=("-fno-inline",))
    together, alone = (open_source(Input("x.c", LINKED.encode()), options) for _ in range(2))
    names = together.names()
    together.prepare(names, wanted)
    found = [together.step(name, wanted) for name in names]
    assert all("-disable-llvm-passes" in words for words in commands if "-print-after" in " ".join(words))
    for step, expected in zip(found, (alone.step(name, wanted) for name in names), strict=True):
        assert (step.name, outline(step.function)) == (expected.name, outline(expected.function))
        assert counts_at(step).counted == counts_at(expected).counted


def test_a_part_holds_nothing_of_the_other_functions():
    def largest_part(count):
        source = "".join(f'int v{n}; const char *f{n}(void) {{ v{n}++; return "s{n}"; }}\n' for n in range(count))
        cut = parts.Parts(c_to_ir(source, "x86-64", "-gline-tables-only"))
        return max(len(cut.part(index).text) for index in range(len(cut.groups)))

    assert largest_part(2000) < 1.2 * largest_part(200)


def test_bitcode_is_taken_in_parts_too(commands):
    ir = c_to_ir(LINKED, "x86-64", "-fno-inline").encode()
    found, whole, expected = both_ways(subprocess.check_output([tool("llvm-as-22")], input=ir), commands)
    assert not whole
    assert found == expected


def test_the_whole_module_is_used_where_a_pass_looks_across_functions(commands, monkeypatch):
    monkeypatch.setattr("mirviz.sources.pipeline._MOST_RUNS_ALONE", 2)
    found, whole, expected = both_ways(c_to_ir(REPEATED, "aarch64", "-Oz").encode(), commands)
    assert "OUTLINED_FUNCTION" in expected[0][-1][-1]
    assert whole
    assert found == expected


@pytest.mark.parametrize("wanted", [INPUT, ALLOCATION])
@pytest.mark.parametrize("target", TRIPLES)
def test_functions_may_be_asked_for_in_any_order(target, wanted):
    tool("llc-22")
    origin = Input("x.ll", c_to_ir(LINKED, target, "-fno-inline").encode())
    together, alone = open_source(origin, Options()), open_source(origin, Options())
    names = together.names()
    together.prepare(names, wanted)
    for name in (names[1], *reversed(names)):
        assert outline(together.step(name, wanted).function) == outline(alone.step(name, wanted).function)


@pytest.mark.parametrize("options", [(), ("--function", "sum")])
@posix_only
def test_terminating_the_command_ends_llc(tmp_path, options):
    started = tmp_path / "pid"
    llc = fake_llc(tmp_path, f"open({str(started)!r}, 'w').write(str(os.getpid())); time.sleep(60)")
    (tmp_path / "x.ll").write_text(SUM)
    with subprocess.Popen(
        [sys.executable, "-m", "mirviz", "stats", tmp_path / "x.ll", "--llc", llc, *options]
    ) as command:
        while command.poll() is None and not (started.exists() and started.read_text()):
            time.sleep(0.01)
        command.terminate()
    assert command.returncode == 128 + signal.SIGTERM
    assert not psutil.pid_exists(int(started.read_text()))


@posix_only
def test_an_llc_that_hangs_on_the_module_and_on_its_parts_is_stopped(commands, mirviz, tmp_path, monkeypatch):
    monkeypatch.setenv("MIRVIZ_HANG_SECONDS", "0.5")
    llc = fake_llc(tmp_path, "time.sleep(500 * ('-debug-pass=Arguments' not in sys.argv))")
    result = mirviz("steps", "-", "--llc", llc, stdin=c_to_ir(REPEATED, "x86-64"))
    assert result.exit_code == 2 and "hung" in result.stderr
    assert any("-filter-print-funcs=f0" in words for words in commands)


def test_calls_have_the_whole_modules_masks_under_interprocedural_allocation():
    padding = "".join(f"  %v{n + 1} = add i32 %v{n}, 1\n" for n in range(800))
    ir = 'target triple = "x86_64-linux-gnu"\n'
    ir += "define internal i32 @leaf(i32 %a) noinline {\n  %r = mul i32 %a, %a\n  ret i32 %r\n}\n"
    for number in range(5):
        ir += f"define i32 @f{number}(i32 %v0) {{\n{padding}  %r = call i32 @leaf(i32 %v800)\n  ret i32 %r\n}}\n"
    log = run("llc-22", "-enable-ipra", "-print-after=RegUsageInfoPropagation,reg-usage-propagation", text=ir)
    expected = re.findall(r"<regmask[^>]*>", log.stderr)[-1]
    source = open_source(Input("x.ll", ir.encode()), Options(flags=("-enable-ipra",)))
    source.prepare(source.names())
    (call,) = (line for line in list(source.steps("f4"))[-1].function.instructions() if "@leaf" in line.text)
    assert expected in call.text
