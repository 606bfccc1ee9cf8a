import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.mir.reader import Module
from mirviz.passes import default_passes, run_pass
from mirviz.timeline.infer.next_step import infer_step
from mirviz.timeline.step import EventKind, Step
from tests.support import tools
from tests.support.reading import read_function
from tests.timeline.inferring import claims, dumped, infer_again, timeline, told

DIAMOND = """
bb.0:
  successors: %bb.1, %bb.2
  %0:gpr64 = COPY $x0
  CBZX %0, %bb.2
bb.1:
  successors: %bb.3
  %1:gpr64 = ADDXri %0, 1, 0
  B %bb.3
bb.2:
  successors: %bb.3
  %2:gpr64 = SUBXri %0, 2, 0
bb.3:
  %3:gpr64 = PHI %1, %bb.1, %2, %bb.2
  $x0 = COPY %3
  RET_ReallyLR implicit $x0
"""


def renumber(text, registers, blocks):
    text = re.sub(r"%(\d+)", lambda match: f"%{registers[int(match[1])]}", text)
    return re.sub(r"bb\.(\d+)", lambda match: f"bb.{blocks[int(match[1])]}", text)


def ids(step):
    return [(block.id, block.ids) for block in step.function.blocks]


def test_the_same_function_costs_nothing():
    first = Step("a", read_function(DIAMOND, "aarch64"))
    second = Step("b", first.function)
    assert infer_step(first, second) is second


def test_flags_and_classes_change_the_step_but_make_no_event():
    flagged = DIAMOND.replace("COPY %3", "COPY killed %3").replace("%1:gpr64", "%1:gpr64sp")
    first, second, third = timeline(DIAMOND, flagged, flagged)
    assert (second.changed, second.events, third.changed) == (True, (), False)
    assert ids(first) == ids(third)


@given(st.permutations(range(4)), st.permutations(range(4)))
def test_renumbering_is_no_change(registers, blocks):
    first, second = timeline(DIAMOND, renumber(DIAMOND, registers, blocks))
    assert second.events == ()
    assert ids(first) == ids(second)
    assert [second.lineage.get(f"%{n}", (f"%{n}",)) for n in range(4)] == [(f"%{n}",) for n in registers]


def test_a_change_shows_through_renumbering():
    changed = renumber(DIAMOND.replace("%0, 2, 0", "%0, 5, 0"), [1, 2, 3, 0], [4, 3, 2, 1])
    (event,) = timeline(DIAMOND, changed)[1].events
    assert (event.kind, str(event.at), event.text) == (EventKind.CHANGED, "bb.2:0", "operand 2 is now 5, was 2")
    assert event.inferred


def test_a_branch_that_reads_the_same_may_lead_elsewhere():
    before = "bb.0.a:\n B %bb.1\nbb.1.b:\n RET_ReallyLR\nbb.2.c:\n BRK 1"
    after = "bb.0.a:\n B %bb.1\nbb.1.c:\n BRK 1"
    assert told(timeline(before, after)[1]) == ["block-removed bb.1:0", "changed bb.0:0", "removed bb.1:0"]


def test_a_dump_and_a_mir_file_spell_one_function():
    mir = """
    bb.0:
      %0:gr32 = MOV32rm %stack.0.x, 1, _, 0, _ :: (load (s32))
      %0:gr32 = ADD32ri %0, 1, implicit-def $eflags
      INLINEASM &"nop", 1 /* sideeffect attdialect */, 2359305 /* reguse:GR32 */, %0
      CALL64pcrel32 @g, csr_64, implicit $rsp, implicit $ssp
    """
    dump = """
    bb.0:
      %0:gr32 = MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %ir.x); f.c:3:1
      %0:gr32 = ADD32ri %0:gr32(tied-def 0), 1, implicit-def dead $eflags
      INLINEASM &"nop" [sideeffect] [attdialect], $0:[reguse:GR32], %0:gr32
      CALL64pcrel32 @g, <regmask $bh $bl and 17 more...>, implicit $rsp, implicit $ssp
    """
    first = Step("a", read_function(mir, "x86-64"))
    second = infer_step(first, Step("b", dumped(dump)))
    assert second.events == ()
    assert ids(first) == ids(second)


def test_a_phi_is_lowered_to_these_copies():
    lowered = (
        DIAMOND.replace("  B %bb.3", "  %4:gpr64 = COPY %1\n  B %bb.3")
        .replace("2, 0\n", "2, 0\n  %4:gpr64 = COPY %2\n")
        .replace("PHI %1, %bb.1, %2, %bb.2", "COPY %4")
    )
    step = timeline(DIAMOND, lowered)[1]
    assert told(step) == ["added bb.1:1", "added bb.2:1", "phi-lowered bb.3:0"]
    (phi,) = (event for event in step.events if event.kind is EventKind.PHI_LOWERED)
    assert [str(step.function.find(copy).at) for copy in phi.related] == ["bb.1:1", "bb.2:1"]
    assert step.lineage == {"%3": ("%3", "%4")}


def test_a_select_is_made_and_folded():
    converted = """
    bb.0:
      %0:gpr64 = COPY $x0
      %1:gpr64 = ADDXri %0, 1, 0
      %2:gpr64 = SUBXri %0, 2, 0
      $xzr = SUBSXri %0, 0, 0, implicit-def $nzcv
      %3:gpr64 = CSELXr %2, %1, 0, implicit $nzcv
      $x0 = COPY %3
      RET_ReallyLR implicit $x0
    """
    _, made, folded = timeline(DIAMOND, converted, converted.replace("CSELXr %2, %1, 0, implicit $nzcv", "COPY %1"))
    assert {"csel-created bb.0:4", "phi-removed bb.3:0", "moved bb.0:1", "block-removed bb.1:0"} <= set(told(made))
    assert told(folded) == ["csel-folded bb.0:4"]


def test_up_is_hoisted_and_down_is_moved():
    line = "  %1:gpr64 = ADDXri %0, 1, 0\n"
    hoisted = DIAMOND.replace(line, "").replace("  CBZX", line + "  CBZX")
    _, up, down = timeline(DIAMOND, hoisted, DIAMOND)
    assert (told(up), told(down)) == (["hoisted bb.0:1"], ["moved bb.1:0"])


def test_commuted_operands_are_not_renamed():
    before = "bb.0:\n %0 = COPY $x0\n %1 = COPY $x1\n %2 = ADDXrr %0, %1"
    step = timeline(before, before.replace("%0, %1", "%1, %0"))[1]
    assert [event.text for event in step.events] == ["operands 1 and 2 changed places"]
    assert step.lineage == {}


def test_a_chain_of_copies_is_coalesced():
    before = "bb.0:\n %1 = LDRXui $x0, 0\n %2 = COPY %1\n %3 = COPY %2\n STRXui %3, $x1, 0"
    step = timeline(before, "bb.0:\n %3 = LDRXui $x0, 0\n STRXui %3, $x1, 0")[1]
    assert told(step) == ["changed bb.0:0", "coalesced bb.0:1", "coalesced bb.0:2"]
    assert step.lineage == {"%1": ("%3",), "%2": ("%3",)}


def test_a_dead_copy_is_only_removed():
    step = timeline("bb.0:\n %1 = LDRXui $x0, 0\n %2 = COPY %1", "bb.0:\n %1 = LDRXui $x0, 0")[1]
    assert (told(step), step.lineage) == (["removed bb.0:1"], {})


def test_a_value_is_split_and_spilled():
    before = "bb.0:\n %9 = LDRXui $x0, 0\n BL @g\n STRXui %9, $x1, 0"
    after = """
    bb.0:
      %33 = LDRXui $x0, 0
      %34 = COPY %33
      STRXui %34, %stack.1, 0
      BL @g
      %35 = LDRXui %stack.1, 0
      STRXui %35, $x1, 0
    """
    step = timeline(before, after)[1]
    assert told(step) == ["added bb.0:1", "changed bb.0:0", "changed bb.0:5", "reload bb.0:4", "spill bb.0:2"]
    assert set(step.lineage["%9"]) == {"%33", "%34", "%35", "%stack.1"}


def test_assignment_is_followed_without_slot_indexes():
    before = "bb.0:\n %1 = COPY $x0\n %2 = COPY $x1\n %3 = ADDXrr %1, %2\n $x0 = COPY %3"
    step = timeline(before, ("virtregrewriter", "bb.0:\n $x8 = COPY $x1\n $x0 = ADDXrr $x0, $x8"))[1]
    assert told(step) == ["assigned bb.0:0", "assigned bb.0:1", "coalesced bb.0:0", "coalesced bb.0:3"]
    assert step.allocation.registers == {"%1": "$x0", "%2": "$x8", "%3": "$x0"}


def test_the_fast_allocator_says_that_it_cannot_be_counted():
    step = timeline("bb.0:\n %1 = MOVi64imm 1", ("regallocfast", "bb.0:\n $x0 = MOVi64imm 1"))[1]
    assert step.allocation is None
    assert "cannot be counted" in step.notes[0].text


APART = """
bb.0.top:
  CBZX $x0, %bb.2
bb.1.left:
  $x1 = MOVi64imm 1
  B %bb.3
bb.2.right:
  $x1 = MOVi64imm 2
bb.3.tail:
  STRXui $x1, $x2, 0
  RET_ReallyLR
"""
DUPLICATED = """
bb.0.top:
  CBZX $x0, %bb.2
bb.1.left:
  $x1 = MOVi64imm 1
  STRXui $x1, $x2, 0
  RET_ReallyLR
bb.2.right:
  $x1 = MOVi64imm 2
  STRXui $x1, $x2, 0
  RET_ReallyLR
"""


def test_a_tail_is_duplicated_and_merged_again():
    _, duplicated, merged = timeline(APART, DUPLICATED, APART)
    kinds = sorted(event.kind for event in duplicated.events)
    assert kinds == ["added", "added", "block-removed", "moved", "moved", "removed"]
    assert {event.text for event in duplicated.events if event.kind is EventKind.ADDED} == {"duplicated from bb.3"}
    removed = {event.text for event in merged.events if event.kind is EventKind.REMOVED}
    assert removed == {"merged with the same instruction, now in bb.3"}


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_random_edits_keep_every_id(seed):
    """Each line has a constant of its own, so the truth is known wherever it goes."""
    rng = random.Random(seed)
    blocks = [[n for n in range(30) if n % 5 == block] for block in range(5)]

    def text():
        codes = ("".join(f"%{n} = {'ADDXri $x0,' if n < 30 else 'MOVi64imm'} {n}\n" for n in block) for block in blocks)
        return "".join(f"bb.{number}:\n{code}" for number, code in enumerate(codes))

    before = text()
    for fresh in range(30, 33):
        rng.choice(blocks).insert(rng.randrange(4), rng.choice(blocks).pop(0))
        blocks[fresh - 30].insert(0, fresh)
    del blocks[4][0]
    first, second = timeline(before, text())
    known = {site.instruction.operands[-1].number: site.id for site in first.function.sites()}
    for site in second.function.sites():
        constant = site.instruction.operands[-1].number
        assert site.id == known[constant] if constant < 30 else site.id >= first.function.next_id
    everything = [block.id for block in second.function.blocks] + [site.id for site in second.function.sites()]
    assert len(set(everything)) == len(everything)
    assert max(everything) < second.function.next_id


PIECES = st.sampled_from(["%1", "%2", "%3.sub_32", "$x0", "$wzr", "%stack.0", "%bb.0", "0", "", "?", "implicit $x1"])
OPCODES = st.sampled_from(["COPY", "PHI", "KILL", "CSELXr", "STRXui", "LDRXui", "SUBREG_TO_REG", "CFI_INSTRUCTION", ""])
LINES = st.builds(
    lambda results, opcode, operands: f"{', '.join(results)}{' = ' * bool(results)}{opcode} {', '.join(operands)}",
    st.lists(PIECES, max_size=1),
    OPCODES,
    st.lists(PIECES, max_size=3),
)


@settings(max_examples=200)
@given(st.lists(st.lists(LINES, max_size=5), min_size=2, max_size=2))
def test_damaged_dumps_are_followed_all_the_same(sides):
    first, raw = (Step("p", dumped("\n".join(["bb.0:", *lines]), "aarch64")) for lines in sides)
    step = infer_step(first, raw)
    assert list(step.function.instructions()) == list(raw.function.instructions())
    gone = {site.id for site in first.function.sites()} - {site.id for site in step.function.sites()}
    assert gone <= {event.subject for event in step.events}


def test_a_block_longer_than_the_window_is_aligned():
    lines = [f"$x{n % 7} = ADDXri $x{n % 5}, {n}, 0" for n in range(9000)]
    step = timeline("bb.0:\n" + "\n".join(lines), "bb.0:\n" + "\n".join(lines[:10] + lines[11:8990] + lines[8991:]))[1]
    assert told(step) == ["removed bb.0:10", "removed bb.0:8990"]


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_inferred_events_agree_with_the_built_in_passes(target):
    mir = tools.ir_to_mir(tools.c_to_ir(tools.stb("stb_sprintf"), target), "-stop-after=finalize-isel")
    step, agreed, total = Step("input", Module(mir).function("stbsp_vsprintfcb")), 0, 0
    for name in default_passes(step.function):
        previous, step = step, run_pass(name, step.function)
        reported, inferred = claims(step), claims(infer_again(previous, step))
        agreed, total = agreed + (reported & inferred).total(), total + (reported | inferred).total()
    assert total > 5000
    assert agreed / total >= 0.97  # one function, and a hard one; tests.benchmarks.inference measures many


def test_an_inverted_branch_is_told_in_words():
    code = "bb.0:\n JCC_1 %bb.{}, {}, implicit $eflags\n JMP_1 %bb.{}\nbb.1:\n RET 0\nbb.2:\n TRAP"
    events = timeline(code.format(1, 14, 2), code.format(2, 15, 1), target="x86-64")[1].events
    assert events[0].text == "its destination is now %bb.2, was %bb.1; its condition is now g, was le"


def test_a_copy_that_became_its_sources_def_is_told_as_such():
    before = "bb.0:\n %1 = MOVi64imm 7\n $x0 = COPY %1\n STRXui %1, $sp, 0"
    (event,) = timeline(before, before.replace("COPY %1", "MOVi64imm 7"))[1].events
    assert event.text == "MOVi64imm makes the value of %1 again here, in place of a copy"


def test_debug_lines_are_told_after_the_code():
    events = timeline("bb.0:\n DBG_VALUE $x0, $noreg\n $x1 = MOVi64imm 7", "bb.0:\n $x1 = MOVi64imm 8")[1].events
    assert [event.kind for event in events] == [EventKind.CHANGED, EventKind.REMOVED]


def test_a_test_that_takes_its_operand_from_a_spill_slot_is_one_change():
    code = "bb.0:\n  {}, implicit-def $eflags\n  JCC_1 %bb.0, 4, implicit $eflags\n"
    folded = "CMP32mi %stack.0, 1, $noreg, 0, $noreg, 0"
    before, after = timeline(code.format("TEST32rr %1, %1"), ("greedy", code.format(folded)), target="x86-64")
    assert ids(before) == ids(after) and len(after.events) == 1
