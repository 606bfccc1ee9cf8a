import random
from itertools import product

from hypothesis import given, settings

from mirviz.analysis.motion import can_move, safe_to_remove
from mirviz.mir import At
from tests.analysis.programs import Program, cells, programs
from tests.support.reading import read_function


def observed(program):
    """What the observable instructions read along some walks. A value is a hash of how it was computed."""
    seen = []
    for seed in range(12):
        choices, state, block = random.Random(seed), {}, 0
        for _ in range(12):
            for line in program.blocks[block]:
                value = hash((line.text, *(state.get(cell, cell) for cell in sorted(cells(line.reads)))))
                state.update(dict.fromkeys(cells(line.writes), value))
                seen += [value] * line.observable
            if not program.successors[block]:
                break
            block = choices.choice(program.successors[block])
    return seen


@given(programs())
@settings(max_examples=150)
def test_an_allowed_move_changes_nothing_observable(program):
    function, before = program.function(), observed(program)
    for at, to in product(program.lines(), repeat=2):
        if can_move(function, at, to).yes:
            blocks = [list(lines) for lines in program.blocks]
            line, blocks[at.block][at.position] = blocks[at.block][at.position], None
            blocks[to.block].insert(to.position, line)
            assert observed(Program([[*filter(None, lines)] for lines in blocks], program.successors)) == before


@given(programs())
@settings(max_examples=150)
def test_an_allowed_removal_changes_nothing_observable(program):
    function, before = program.function(), observed(program)
    for at in program.lines():
        if (answer := safe_to_remove(function, at)).yes:
            assert at in answer.places
            blocks = [
                [line for position, line in enumerate(lines) if (number, position) not in answer.places]
                for number, lines in enumerate(program.blocks)
            ]
            assert observed(Program(blocks, program.successors)) == before


STRAIGHT = read_function(
    """
    bb.0:
      $w8 = ADDWri $w0, 1, 0
      $w9 = LDRWui $x1, 0 :: (load (s32))
      $w10 = ADDWri $w8, 1, 0
      STRWui $w10, $x2, 0 :: (store (s32))
      $w0 = MOVi32imm 5
      CBZW $w0, %bb.2
    bb.1:
      $w11 = ADDWri $w3, 2, 0
      $w9 = ADDWri $w11, 2, 0
    bb.2:
      RET_ReallyLR implicit $w9
    """,
    "aarch64",
)


def move(at, to):
    answer = can_move(STRAIGHT, At.parse(at), At.parse(to))
    return answer.yes or answer.reason


def test_a_move_names_what_blocks_it():
    assert move("bb.0:0", "bb.0:2") is True
    assert move("bb.0:0", "bb.0:5") == "bb.0:2 reads $w8 and bb.0:4 writes $w0"
    assert move("bb.0:1", "bb.0:4") == "bb.0:3 may store to the same memory"
    assert move("bb.0:4", "bb.0:0") == "bb.0:0 reads $w0"
    assert move("bb.0:5", "bb.0:0") == "it ends its block"
    assert move("bb.0:4", "bb.0:6") == "bb.0:6 is past the branch that ends bb.0"


def test_a_hoist_must_not_overwrite_what_the_other_arm_needs():
    assert move("bb.1:0", "bb.0:5") is True
    assert move("bb.1:1", "bb.0:5") == "bb.1:0 writes $w11 and bb.2:0 reads $w9"


def test_a_removal_takes_its_users_and_what_only_they_needed():
    function = read_function(
        """
        bb.0:
          $r2, dead $cpsr = tMOVi8 4, 14, $noreg
          $r3 = t2ADDri $r0, 3, 14, $noreg, $noreg
        bb.1:
          $r3 = t2SUBrr $r3, $r2, 14, $noreg, $noreg
          $r12 = t2ADDri $r3, 1, 14, $noreg, $noreg
          t2CMPri $r1, 0, 14, $noreg, implicit-def $cpsr
          t2Bcc %bb.1, 1, $cpsr
        bb.2:
          tBX_RET 14, $noreg
        """,
        "thumbv8.1m.main",
    )
    chain = (At(0, 0), At(0, 1), At(1, 0), At(1, 1))
    assert safe_to_remove(function, At(1, 1)).places == safe_to_remove(function, At(0, 0)).places == chain
    answer = safe_to_remove(function, At(1, 2))
    assert (answer.yes, answer.reason) == (False, "its result leads to bb.1:3, which ends its block")


def test_a_restored_register_is_needed_by_the_caller():
    function = read_function("bb.0:\n $x19 = LDRXui $sp, 0 :: (load (s64))\n RET_ReallyLR", "aarch64")
    assert safe_to_remove(function, At(0, 0)).reason == "it leaves in $x19 what the caller will find there"


def test_an_increment_cannot_move_into_a_loop():
    increment = "$w8 = ADDWri $w8, 1, 0"
    text = f"bb.0:\n {increment}\nbb.1:\n CBZW $w0, %bb.1\nbb.2:\n {increment}\n RET_ReallyLR implicit $w8"
    reasons = {can_move(read_function(text, "aarch64"), At(block, 0), At(1, 0)).reason for block in (0, 2)}
    assert reasons == {"bb.1:0 is in a loop, where it would read its own $w8"}
