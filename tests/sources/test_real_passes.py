"""`llc:NAME` beside the built-in passes, and the pipelines that RUN: lines name."""

import pytest

from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.mir.reader import Module
from mirviz.sources import Input, Options, open_source
from mirviz.timeline.step import EventKind
from tests.support.pipelines import SUM, code, outline, timeline
from tests.support.tools import ir_to_mir, llc, run, tool

DIAMOND = (SAMPLES / "if-conversion.aarch64.mir").read_text()


@pytest.fixture(autouse=True)
def llvm():
    tool("llc-22")


def test_llvm_makes_a_select_of_one_value_and_the_built_in_pass_folds_it():
    _, converted, merged, folded = timeline(DIAMOND, passes=("llc:early-ifcvt", "llc:machine-cse", "csel-fold"))
    assert EventKind.CSEL_CREATED in [event.kind for event in converted.events]
    (select,) = [line for line in merged.function.instructions() if line.opcode == "CSELWr"]
    assert select.operands[1].name == select.operands[2].name
    assert not any("CSEL" in text for text in code(folded))
    assert (converted.origin.replay, merged.origin.replay, folded.origin) == (True, True, None)


def test_a_pass_that_does_nothing_changes_nothing_though_llc_spells_the_code_anew():
    given, after = timeline(DIAMOND, passes=("llc:opt-phis",))
    assert after.function is given.function


def test_a_whole_module_gets_what_llc_gives_it(mirviz):
    mir = ir_to_mir(SUM, "-stop-before=greedy,1")
    written = Module(mirviz("run", "-", "--passes", "llc:greedy,llc:virtregrewriter", stdin=mir).stdout)
    expected = Module(llc(mir, "x86-64", "-run-pass=greedy,virtregrewriter").stdout)
    assert list(map(outline, written.functions())) == list(map(outline, expected.functions()))
    last = timeline(mir, "twice", passes=("llc:greedy", "llc:virtregrewriter"))[-1]
    assert set(last.allocation.registers.values()) <= {"$eax", "$rdi", "$edi", "$rax"}
    assert last.allocation.registers


def test_a_test_s_pipeline_is_offered_and_not_run():
    text = "# RUN: llc -mtriple=aarch64 -load=./x.so -run-pass=early-ifcvt,machine-cse %s -o -\n" + DIAMOND
    source = open_source(Input("x.mir", text.encode()), Options(llc="/no/such/llc", passes=()))
    assert source.suggested_passes == ("llc:early-ifcvt", "llc:machine-cse")
    assert source.suggested_options[0].flags == ("-mtriple=aarch64",)
    assert [step.name for step in source.steps("if_conversion")] == ["input"]
    assert "-load=./x.so" not in timeline(text, passes=source.suggested_passes)[-1].origin.command


def test_an_unknown_pass_is_an_error():
    with pytest.raises(MirvizError, match="has no pass 'machine-csi'"):
        timeline(DIAMOND, passes=("llc:machine-csi",))


def test_a_file_and_a_pass_s_name_from_an_earlier_release_still_run():
    old = run(
        "llc-16",
        "-stop-after=twoaddressinstruction",
        "-o",
        "-",
        text=SUM.replace("call i32 @term(i32 %i)", "mul i32 %i, %i"),
    ).stdout
    last = timeline(old, passes=("llc:simple-register-coalescing",))[-1]
    assert (last.name, last.stopped) == ("register-coalescer", None)
    assert EventKind.COALESCED in [event.kind for event in last.events]
    assert timeline(old, flags=("-start-after=twoaddressinstruction",))[-1].assembly
