"""Addresses, register classes, tags and tooltips in compact text."""

import re

import pytest

from mirviz import targets
from mirviz.draw.code_tips import opcode_tip
from mirviz.draw.overlays.search import matches
from mirviz.draw.shapes import CHAR, LINE, Text
from mirviz.draw.syntax import compact_text, instruction_spans
from mirviz.draw.views import picture_of
from mirviz.mir import At, Function, parse_instruction
from mirviz.view.view_state import ViewState
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.support.pipelines import timeline
from tests.timeline import inferring

X86 = Function("f", targets.load("x86-64"), ())
LOADS = """\
name: f
body: |
  bb.0:
    %0:gr64 = COPY $rdi
    %1:gr64_nosp = COPY $rsi
    %2:gr64 = MOV64rm %0, 4, %1, 8, $noreg
    %3:gr64 = MOV64rm %0, 1, $noreg, 0, $noreg
    RET64
"""


def view(**fields):
    return Viewpoint(tuple(timeline(LOADS, "f", "test.mir", passes=())), **fields)


def lines(viewpoint):
    shapes = picture_of("cfg", viewpoint).all_shapes()
    return ["".join(span.text for span in shape.spans) for shape in shapes if isinstance(shape, Text)]


@pytest.mark.parametrize(
    ("line", "compact"),
    [
        ("%1 = MOV64rm %51, 1, $noreg, 8, $noreg", "%1 = MOV64rm [%51 + 8]"),
        ("%1 = LEA64_32r killed %2, 4, %3, -8, $noreg", "%1 = LEA64_32r [killed %2 + %3*4 - 8]"),
        ("%1 = LEA64r %2, 1, %3, 0, $noreg", "%1 = LEA64r [%2 + %3]"),
        ("%1 = LEA64r $noreg, 1, %3, 0, $noreg", "%1 = LEA64r [%3*1]"),
        ("%1 = MOV64rm $noreg, 1, $noreg, 40, $fs", "%1 = MOV64rm $fs:[40]"),
        ("%1 = MOV64rm $noreg, 1, $noreg, 0, $noreg", "%1 = MOV64rm [0]"),
        ("MOV32mi %stack.2, 1, $noreg, 4, $noreg, 0", "MOV32mi [%stack.2 + 4], 0"),
        ("%1 = ADD32rm %0, $rip, 1, $noreg, @g + 4, $noreg", "%1 = ADD32rm %0, [$rip + @g + 4]"),
        ("JMP64m $noreg, 8, %3, %jump-table.0, $noreg", "JMP64m [%3*8 + %jump-table.0]"),
        ("%1 = CMOV32rm %0, %2, 1, $noreg, 0, $noreg, 4", "%1 = CMOV32rm %0, [%2], e"),
        ("%1, %2 = VGATHERDPSYrm %3, %4, 4, %5, 0, $noreg, %6", "%1, %2 = VGATHERDPSYrm %3, [%4 + %5*4], %6"),
        # What is wrong with broken code must show.
        ("%1 = MOV64rm %2, 8, $noreg, 0, $noreg", "%1 = MOV64rm [%2 + $noreg*8]"),
        ("%1 = MOV64rm %2, 1, $noreg, 0", "%1 = MOV64rm %2, 1, $noreg, 0"),
        ("%1 = MOV64rm %2, %3, 1, 0, $noreg", "%1 = MOV64rm %2, %3, 1, 0, $noreg"),
        ("%1 = MADE_UP %2, 1, $noreg, 0, $noreg", "%1 = MADE_UP %2, 1, $noreg, 0, $noreg"),
    ],
)
def test_an_address_is_one_expression(line, compact):
    instruction = parse_instruction(line)
    assert compact_text(instruction, X86) == compact
    assert "".join(span.text for span in instruction_spans(instruction, X86, exact=True)) == line


def test_32_bit_code_has_addresses_too():
    function = Function("f", targets.load("x86"), ())
    assert (
        compact_text(parse_instruction("%1 = LEA32r %2, 2, %3, 1, $noreg"), function) == "%1 = LEA32r [%2 + %3*2 + 1]"
    )


def test_each_part_of_an_address_can_be_clicked_and_found():
    viewpoint = view()
    picture, site = picture_of("cfg", viewpoint), viewpoint.function.site(At(0, 2))
    rect, text = picture.locate(Selection(instruction=site.id)), "%2:gr64 = MOV64rm [%0 + %1*4 + 8]"
    left = rect.x + picture.cards[viewpoint.function.blocks[0].id].indent

    def hit(word):
        return picture.hit(left + (text.index(word) + 0.5) * CHAR, rect.y + LINE / 2)

    assert [(hit(name).subject.operand, hit(name).subject.value) for name in ("%0", "%1")] == [(1, "%0"), (3, "%1")]
    assert "MOV64rm reads memory, %0 and %1. It writes %2." in hit("MOV").tip
    assert [found.instruction for found in matches(viewpoint.function, "%1*4 + 8]", False)] == [site.id]
    assert not matches(viewpoint.function, "$noreg", False) and matches(viewpoint.function, "$noreg", True)


def test_a_part_of_an_address_that_a_pass_cleared_still_shows():
    before = LOADS.replace("%0, 1, $noreg, 0,", "%0, 1, %1, 16,")
    shown = lines(Viewpoint(tuple(inferring.timeline(before, LOADS, target="x86-64")), 1))
    assert "%3:gr64 = MOV64rm [%0 + $noreg + 0]" in shown


def test_classes_can_be_hidden_but_not_in_exact_text():
    hidden = ViewState().with_json({"hide-classes": True})
    assert "%3 = MOV64rm [%0]" in lines(view(state=hidden))
    assert any(re.match("%3:gr64 = ", line) for line in lines(view(state=hidden, exact=True)))


@pytest.mark.parametrize(
    ("line", "told"),
    [
        (
            "%2 = ADD32rr %0, %1, implicit-def dead $eflags",
            "ADD32rr reads %0 and %1. It writes %2 and $eflags. %2 must get the same register as %0.",
        ),
        ("MOV64mr %0, 1, $noreg, 0, $noreg, %1", "MOV64mr reads %0 and %1. It writes memory."),
        ("%1 = LEA64r %0, 1, $noreg, 8, $noreg", "LEA64r reads %0. It writes %1."),
        ("$rax = MOV64rm %stack.0, 1, $noreg, 0, $noreg", "MOV64rm reads %stack.0. It writes $rax."),
        ("JCC_1 %bb.2, 4, implicit $eflags", "JCC_1 reads $eflags. It writes no register. It may jump."),
        ("%1 = ODD %0", "ODD reads %0. It writes %1. mirviz does not know this opcode, so it may do more."),
    ],
)
def test_an_opcode_says_what_it_reads_and_writes(line, told):
    assert opcode_tip(parse_instruction(line), X86) == told
