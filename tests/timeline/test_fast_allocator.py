import re
from itertools import count

import pytest

from mirviz.mir.reader import Module
from mirviz.timeline.infer.fast_allocator import match_fast_allocation
from mirviz.timeline.step import EventKind
from tests.support import tools
from tests.timeline.inferring import timeline

BEFORE = """
bb.0:
  %6:gr32 = COPY $edx
  %2:gr32 = COPY $edi
  %3:gr32 = COPY killed %2
  %7:gr32 = COPY killed %6
bb.1:
  $eax = COPY %7
  IDIV32r %3, implicit-def $eax, implicit $eax
"""
AFTER = """
bb.0:
  MOV32mr %stack.1, 1, $noreg, 0, $noreg, $edi :: (store (s32) into %stack.1)
  MOV32mr %stack.0, 1, $noreg, 0, $noreg, $edx :: (store (s32) into %stack.0)
bb.1:
  $ecx = MOV32rm %stack.1, 1, $noreg, 0, $noreg :: (load (s32) from %stack.1)
  $eax = MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0)
  IDIV32r $ecx, implicit-def $eax, implicit $eax
"""


def test_each_slot_goes_to_the_value_that_outlives_the_block():
    step = timeline(BEFORE, ("regallocfast", AFTER), target="x86-64")[1]
    assert [event.text for event in step.events if event.kind in (EventKind.SPILL, EventKind.RELOAD)] == [
        "spills $edi (%3) to %stack.1",
        "spills $edx (%7) to %stack.0",
        "reloads $ecx (%3) from %stack.1",
        "reloads $eax (%7) from %stack.0",
    ]
    assert step.lineage["%3"] == ("$edi", "$ecx", "%stack.1")
    assert step.lineage["%6"] == ("$edx",)


def test_other_changes_are_left_to_the_general_matcher():
    before, after = (timeline(text, target="x86-64")[0].function for text in (BEFORE, AFTER + "  RET 0"))
    assert match_fast_allocation(before, after) is None


@pytest.mark.parametrize("target", ["x86-64", "aarch64"])
def test_surviving_copies_are_the_ones_that_llc_kept(target):
    """A number on each copy comes through the allocator, and the walk does not look at it."""
    numbers, mark = count(1), r"debug-instr-number \d+"
    mir = tools.ir_to_mir(tools.c_to_ir(tools.csmith(1), target), "-O0", "-stop-before=regallocfast")
    mir = re.sub(r"(?m)^    .* = COPY [^,\n]*", lambda copy: f"{copy[0]}, debug-instr-number {next(numbers)}", mir)
    allocated = tools.llc(mir, target, "-O0", "-run-pass=regallocfast").stdout
    kept = 0
    for before, after in zip(Module(mir).functions(), Module(allocated).functions(), strict=True):
        found = match_fast_allocation(before, after)
        old, new = found.match.old, found.match.new
        for line, partner in zip(new.lines, new.partners, strict=True):
            if line.is_copy:
                kept += 1
                assert re.findall(mark, line.text) == re.findall(mark, old.lines[partner].text)
        assert len(found.displaced) == len(after.header.frame) - len(before.header.frame)
    assert kept
