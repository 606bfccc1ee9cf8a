"""Saved logs, in every form that people bring them."""

import re
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.mir.reader import Module
from mirviz.sources import ALLOCATION, Input, open_source
from mirviz.timeline.step_names import step_index
from tests.support.pipelines import SUM, code, log_of, outline, timeline
from tests.support.tools import run

RECORDED = (SAMPLES / "logs" / "fibonacci.x86.log").read_text()


def story(steps):
    return [(step.name, code(step), [block.slots for block in step.function.blocks]) for step in steps]


@cache
def clean_story():
    return story(timeline(RECORDED))


def each_line(text, form):
    return "".join(form.format(line=line, n=n) + "\n" for n, line in enumerate(text.splitlines()))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: b"caf\xe9\n" + text.encode(),
        lambda text: each_line(text, "2026-03-04T10:11:12.{n:07}Z {line}"),
        lambda text: each_line(text, "[{n:5}.25] {line}").replace("] \n", "]\n"),
        lambda text: each_line(text, "build\tRun tests\t10:11:{n} {line}"),
        lambda text: each_line(text, "> {line}"),
        lambda text: each_line(text, "    {line}"),
        lambda text: each_line(text, "\x1b[0;31m{line}\x1b[0m"),
        lambda text: text.replace("*** IR Dump After Machine", "Sinking %3\nbb.1:\n*** IR Dump After Machine"),
    ],
    ids=[
        "crlf",
        "bom",
        "utf-16",
        "latin-1",
        "github",
        "padded-stamps",
        "gh-cli",
        "quoted",
        "indented",
        "colour",
        "chatter",
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(spoil):
    assert story(timeline(spoil(RECORDED), file="BUILD.TXT")) == clean_story()


@pytest.mark.parametrize(
    ("release", "flag"),
    [
        *((release, "-print-after-all") for release in (14, 16, 19, 22)),
        *((release, "-print-changed") for release in (16, 19, 22)),
        (22, "-print-changed=quiet"),
        (22, "-print-changed=diff"),
        (22, "-print-changed=cdiff"),
        (22, "-print-before-all"),
        (22, "-print-before-all -print-after-all"),
    ],
)
def test_steps_hold_what_llc_stops_with(release, flag):
    steps = timeline(log_of(*flag.split(), release=release), "sum")
    coalescer = "register-coalescer" if release > 16 else "simple-register-coalescing"
    for name in ("phi-node-elimination", coalescer, "virtregrewriter", "prologepilog"):
        stopped = Module(run(f"llc-{release}", f"-stop-after={name}", "-o", "-", text=SUM).stdout)
        assert outline(steps[step_index(steps, name)].function) == outline(stopped.function("sum"))
    assert steps[0].name == ("input" if "before" in flag else "x86-isel")
    assert steps[0].function.target.name == "x86-64"
    assert [step.name for step in steps].count("virtregrewriter") == 1


def test_a_pass_that_two_flags_dump_is_one_step_with_its_assignment():
    log = log_of("-print-changed", "-print-before=virtregrewriter", "-print-after=virtregrewriter")
    steps = timeline(log, "sum")
    assert [step.name for step in steps] == [step.name for step in timeline(log_of("-print-changed"), "sum")]
    assert [step.origin.instance for step in steps if step.name == "greedy"] == [1, 2]
    assert open_source(Input("x.log", log.encode())).step("twice", ALLOCATION).allocation.registers


def test_a_log_without_the_code_before_the_rewriter_names_the_flags_to_add():
    step = open_source(Input("x.log", log_of("-print-after=virtregrewriter").encode())).step("sum", ALLOCATION)
    assert step.allocation is None
    assert "-print-before=virtregrewriter" in step.notes[0].text


def test_changes_between_distant_dumps_are_not_silently_put_on_one_pass():
    steps = timeline(log_of("-print-after=finalize-isel,prologepilog", "-print-before=virtregrewriter"))
    assert [step.name for step in steps] == ["finalize-isel", "before-virtregrewriter", "prologepilog"]
    assert "does not name the passes" in steps[1].notes[0].text
    assert "only some passes" in steps[2].notes[0].text


def test_a_dump_that_is_cut_short_is_not_shown_as_a_pass_that_removed_code():
    steps = timeline(RECORDED[: RECORDED.index("bb.2", RECORDED.index("(phi-node-elimination)"))])
    assert story(steps) == clean_story()[: len(steps)]
    assert "phi-node-elimination is cut short" in steps[-1].notes[0].text


def test_a_dump_pasted_from_a_debugger_opens():
    (step,) = timeline(re.search(r"# Machine code.*?# End machine.*?\n", RECORDED, re.DOTALL)[0])
    assert (step.name, code(step)) == ("input", clean_story()[0][1])


def test_dumps_of_debug_chatter_are_not_steps():
    dump = re.search(r"# Machine code.*?# End machine.*?\n", RECORDED, re.DOTALL)[0]
    banner = "*** IR Dump After Register Coalescer"
    assert story(timeline(RECORDED.replace(banner, f"***** MACHINEINSTRS *****\n{dump}{banner}"))) == clean_story()


def test_a_log_of_ir_passes_says_how_to_get_machine_code():
    with pytest.raises(MirvizError, match="no machine code; run llc with -print-changed"):
        timeline(log_of("-print-after=codegenprepare"))


def test_the_new_pass_manager_s_class_names_become_short_names():
    mir = run("llc-22", "-stop-after=finalize-isel", "-o", "-", text=SUM).stdout
    log = log_of("-x", "mir", "-passes=machine-cse,phi-node-elimination", "-print-after-all", ir=mir)
    assert [step.name for step in timeline(log)] == ["machine-cse", "phi-node-elimination"]


@pytest.mark.parametrize("flag", ["-print-after-all", "-print-changed"])
def test_a_log_of_rustc_opens_with_demangled_names(flag, tmp_path):
    program = "#[inline(never)] pub fn mix(a: u32, b: u32) -> u32 { a.rotate_left(3) ^ b }"
    flags = ("-O", "--crate-type=lib", "--crate-name=demo", "-Ccodegen-units=1", f"-Cllvm-args={flag}", "--emit=asm")
    source = open_source(Input("-", run("rustc", *flags, "--out-dir", tmp_path, "-", text=program).stderr.encode()))
    (name,) = source.names("demo::mix")
    assert not source.step(name, "virtregrewriter").function.has_virtual_registers
    assert source.first(name).has_virtual_registers


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 20_000), st.integers(0, 200), st.sampled_from(["", "\n", "9", "*** ", ":"]))))
def test_a_damaged_log_gives_steps_or_an_error(edits):
    text = RECORDED[:20_000]
    for start, length, inserted in edits:
        text = text[:start] + inserted + text[start + length :]
    with suppress(MirvizError):
        source = open_source(Input("x.log", text.encode()))
        for name in source.names():
            for step in source.steps(name):
                function = step.function
                assert all(number in function.by_number for block in function.blocks for number in block.successors)


def test_a_function_that_is_compiled_twice_gets_two_timelines():
    other = (SAMPLES / "logs" / "fibonacci.aarch64.log").read_text()
    both = re.sub("target triple.*", "", other + RECORDED)
    assert open_source(Input("build.log", both.encode())).names() == ["fibonacci", "fibonacci (2)"]
    assert story(timeline(both, "fibonacci")) == story(timeline(other))
    assert story(timeline(both, "fibonacci (2)")) == clean_story()


def test_passes_that_were_filtered_out_are_owned_up_to():
    steps = timeline(log_of("-print-changed", "-filter-passes=x86-isel,prologepilog"))
    assert [(step.name, len(step.notes)) for step in steps] == [("x86-isel", 0), ("prologepilog", 1)]
