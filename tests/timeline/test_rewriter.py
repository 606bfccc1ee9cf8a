import pytest

from mirviz.mir.reader import Module
from mirviz.sources import Input, open_source
from mirviz.timeline.infer.assignment import recover_allocation
from mirviz.timeline.infer.next_step import infer_step
from mirviz.timeline.infer.spill_slots import spill_slots
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import step_index
from tests.support import tools
from tests.timeline.inferring import dumped, told

BEFORE = """
0B|bb.0:
16B|  %1:gr64 = COPY $rdi
32B|  %2:gr64 = COPY %1:gr64
48B|  %3:gr64 = COPY $rsi
64B|  undef %4.sub_32bit:gr64 = MOV32ri 1
80B|  %5:gr8 = COPY %4.sub_8bit:gr64
96B|  undef %6.sub_8bit:gr32 = COPY %5:gr8
"""
AFTER = """
0B|bb.0:
48B|  $rbx = COPY $rsi
64B|  $ecx = MOV32ri 1, implicit-def $rcx
"""


def test_registers_come_from_slot_indexes_parts_and_deleted_copies():
    before = dumped(BEFORE)
    allocation = recover_allocation(before, dumped(AFTER))
    assert allocation.function is before
    assert allocation.registers == {"%1": "$rdi", "%2": "$rdi", "%3": "$rbx", "%4": "$rcx", "%5": "$cl", "%6": "$ecx"}


def test_the_step_keeps_ids_by_slot_index():
    first = Step("greedy", dumped(BEFORE))
    step = infer_step(first, Step("virtregrewriter", dumped(AFTER)))
    assert step.function.blocks[0].ids == first.function.blocks[0].ids[2:4]
    assert told(step) == ["assigned bb.0:0", "assigned bb.0:1", *(f"coalesced bb.0:{n}" for n in (0, 1, 4, 5))]
    assert (step.lineage["%3"], step.notes) == (("$rbx",), ())


def test_nothing_is_guessed_without_slot_indexes():
    assert recover_allocation(dumped(BEFORE), dumped("bb.0:\n$rbx = COPY $rsi")) is None


def test_spill_slots_are_told_from_variables_and_temporaries():
    def frame(count):
        return "Frame Objects:\n" + "".join(f"fi#{n}: size=8, align=8, at location [SP+8]\n" for n in range(count))

    code = """
    bb.0:
      %1:gr64 = LEA64r %stack.0, 1, $noreg, 0, $noreg
      MOV64mr %stack.1, 1, $noreg, 0, $noreg, %1:gr64 :: (store (s64) into %stack.1)
      MOV64mr %stack.2, 1, $noreg, 0, $noreg, %1:gr64 :: (store (s64) into %stack.2)
    """
    function = dumped(frame(3) + code)
    assert spill_slots(function) == {"%stack.1", "%stack.2"}
    assert spill_slots(function, dumped(frame(2) + "bb.0:")) == {"%stack.2"}


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_a_real_allocation_is_whole_and_has_llcs_spill_slots(target):
    ir, name = tools.c_to_ir(tools.stb("stb_sprintf"), target), "stbsp_vsprintfcb"
    flags = (
        "-print-before=greedy,virtregrewriter",
        "-print-after=greedy,virtregrewriter",
        f"-filter-print-funcs={name}",
    )
    done = tools.run("llc-22", *flags, "-stop-after=virtregrewriter", "-o", "-", text=ir)
    steps = list(open_source(Input("log", done.stderr.encode())).steps(name))
    allocation = steps[step_index(steps, "virtregrewriter")].allocation
    virtual = {op.name for line in allocation.function.instructions() for op in line.operands if op.is_virtual}
    assert virtual == allocation.registers.keys()
    frame = Module(done.stdout).function(name).header.frame
    assert allocation.spill_slots == {slot for slot, item in frame.items() if item.is_spill_slot}
