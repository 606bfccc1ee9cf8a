"""Events for what is not an instruction: block order and attributes, header entries, allocation and fallback."""

import re
from dataclasses import replace

import pytest

from mirviz.mir import Header
from mirviz.passes import run_function
from mirviz.passes.edit import Outcome
from mirviz.project.workspace.steps import read_steps, write_steps
from mirviz.sources import Input, Options, open_source
from mirviz.timeline.step import EventKind
from tests.support import tools
from tests.support.cases import CASES
from tests.support.reading import read_function
from tests.timeline.inferring import timeline, told

FUNCTION = """
---
name: f
alignment: 4
stack:
  - { id: 0, size: 8, alignment: 8 }
constants:
  - { id: 0, value: 'double 1.5', alignment: 8 }
jumpTable:
  kind: block-address
  entries:
    - { id: 0, blocks: ['%bb.1', '%bb.2', '%bb.1'] }
body: |
  bb.0:
    successors: %bb.1, %bb.2
    $x0 = MOVaddrJT %jump-table.0, %jump-table.0
    BR $x0
  bb.1:
    $x1 = ADRP %const.0
    INLINEASM &"nop", 1
    RET_ReallyLR
  bb.2:
    STRXui $x0, %stack.0, 0
    RET_ReallyLR
"""


@pytest.mark.parametrize(
    ("old", "new", "event"),
    [
        ("double 1.5", "double 2.5", "constant bb.1:0"),
        ("'%bb.2', '%bb.1'", "'%bb.2', '%bb.2'", "jump-table bb.0:0"),
        ("size: 8", "size: 16", "frame-object bb.2:0"),
        ("alignment: 4", "alignment: 64", "property bb.0:0"),
        ("bb.2:", "bb.2 (align 16):", "block-changed bb.2:0"),
        ("successors: %bb.1, %bb.2", "successors: %bb.1", "block-changed bb.0:0"),
        ('"nop"', '"yield"', "changed bb.1:1"),
        ('"nop", 1', '"nop", 0', "changed bb.1:1"),
    ],
)
def test_each_part_of_a_function_makes_an_event(old, new, event):
    step = timeline(FUNCTION, FUNCTION.replace(old, new))[1]
    assert (told(step), step.changed) == ([event], True)


def test_new_numbers_make_no_event():
    renumbered = FUNCTION.replace("bb.1", "bb.7").replace("stack.0", "stack.3").replace("id: 0, size", "id: 3, size")
    assert told(timeline(FUNCTION, renumbered)[1]) == []


def test_a_built_in_pass_need_not_report_them():
    def reorder(function):
        first, second, third = function.blocks
        header = Header(function.header.values | {"constants": []}, function.header.texts)
        return Outcome(replace(function, blocks=(first, third, second), header=header))

    step = run_function("own", reorder, read_function(FUNCTION, "aarch64"))
    assert [(event.kind, event.inferred) for event in step.events] == [
        (EventKind.BLOCK_MOVED, False),
        (EventKind.CONSTANT, False),
    ]


def steps_of(path, **options):
    source = open_source(Input(str(path)), Options(**options))
    return list(source.steps(source.names()[0]))


def named(steps, name):
    return [step for step in steps if step.name == name]


def test_the_blocks_without_an_event_keep_their_order():
    (step,) = named(steps_of(CASES / "reordered.c", target="aarch64"), "block-placement")
    flags = "--target=aarch64-linux-gnu", "-O2", "-S", "-o-", "-mllvm", "-print-after=block-placement"
    log = tools.run("clang-22", CASES / "reordered.c", *flags).stderr
    order = [int(number) for number in re.findall(r"(?m)^bb\.(\d+)", log)]
    moved = {event.at.block for event in step.events if event.kind is EventKind.BLOCK_MOVED}
    stayed = [number for number in order if number not in moved]
    assert order != sorted(order)
    assert len(stayed) > 2
    assert stayed == sorted(stayed)


def test_only_the_allocator_run_that_assigns_has_an_event():
    for_tiles, for_the_rest = named(steps_of(CASES / "plain-call.ll"), "greedy")
    assert (for_tiles.events, for_tiles.changed) == ((), False)
    (event,) = for_the_rest.events
    assert event.kind is EventKind.ALLOCATED
    assert "movl\t%edi, %ebx" in tools.run("llc-22", CASES / "plain-call.ll", "-o", "-").stdout
    assert "%0 gets $ebx" in event.text


def test_a_fallback_is_one_event_with_llvms_message():
    flags = "-global-isel", "-global-isel-abort=2"
    message = tools.run("llc-22", CASES / "fallback.ll", *flags, "-o", "-").stderr.strip().removeprefix("warning: ")
    (step,) = named(steps_of(CASES / "fallback.ll", flags=flags), "reset-machine-function")
    assert [event.kind for event in step.events] == [EventKind.DISCARDED]
    assert [note.text for note in step.notes] == [f"LLVM says: {message}"]


def test_folded_reloads_beside_an_instruction_of_the_same_shape():
    flags = "-O1", "-mllvm", "-stress-regalloc=4"
    steps = steps_of(CASES / "folded-reloads.c", target="x86-64", flags=flags)
    events = named(steps, "greedy")[-1].events
    assert [event.kind for event in events if event.at.block == 6 and event.at.position < 2] == [EventKind.RELOAD] * 2
    assert sum("without a reload" in event.text for event in events) == steps[-1].assembly.count("Folded Reload")


def test_the_events_survive_saving():
    steps = steps_of(CASES / "fallback.ll", flags=("-global-isel", "-global-isel-abort=2"))
    steps_too = steps_of(CASES / "reordered.c", target="aarch64")
    for run in (steps, steps_too):
        assert [step.events for step in read_steps(write_steps(run))] == [step.events for step in run]


@pytest.mark.parametrize("step", [(), ("--step", "regallocfast")])
def test_a_temporary_of_selection_is_not_a_spill_slot(mirviz, tmp_path, step):
    path = tmp_path / "f.ll"
    path.write_text("define x86_fp80 @f(i32 %x) {\n  %r = sitofp i32 %x to x86_fp80\n  ret x86_fp80 %r\n}\n")
    assembly = tools.run("llc-22", path, "-mtriple=x86_64", "-O0", "-o", "-").stdout
    assert "(%rsp)" in assembly
    (record,) = mirviz("stats", path, "--target=x86-64", *step, "--json", "--", "-O0").records
    assert record["spills"] == assembly.count("Spill") == 0


def test_an_allocator_that_is_run_by_name_has_its_event(tmp_path):
    tools.run("llc-22", CASES / "plain-call.ll", "-stop-before=greedy", "-o", tmp_path / "f.mir")
    steps = steps_of(tmp_path / "f.mir", passes=("llc:greedy", "llc:virtregrewriter"))
    assert [event.kind for event in steps[1].events] == [EventKind.ALLOCATED]
