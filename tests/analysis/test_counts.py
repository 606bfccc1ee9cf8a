import pytest

from mirviz.analysis.allocation import Allocation
from mirviz.analysis.causes import CauseKind, cause_of
from mirviz.analysis.counts import CountKind, count
from mirviz.analysis.frame import saves
from mirviz.analysis.pressure import pressure
from mirviz.mir import At
from mirviz.semantics.copies import copy_instructions
from tests.support.reading import read_function

SLOT = "%stack.0, 1, $noreg, 0, $noreg"


def allocated(text, available=None, target="x86-64", **registers):
    spill_state = {f"%{name}": f"${home}" for name, home in registers.items()}
    return Allocation(read_function(text, target), spill_state, frozenset({"%stack.0"}), available)


def cause(allocation, at):
    (item,) = (item for item in count(allocation).counted if item.at == At.parse(at))
    return cause_of(item)


def test_which_copies_count():
    text = """
    bb.0:
      %a:gr64 = COPY $rdi
      %b:gr32 = COPY %a.sub_32bit
      %c:gr32 = MOV32rr %b
      $rsi = COPY $rdx
      $eax = COPY %c
    """
    allocation = allocated(text, a="rdi", b="edi", c="ecx")
    assert [(item.kind, item.source, item.destination, item.cost) for item in count(allocation).counted] == [
        (CountKind.IDENTITY_COPY, "$rdi", "$rdi", 0),
        (CountKind.IDENTITY_COPY, "$edi", "$edi", 0),
        (CountKind.COPY, "$edi", "$ecx", 1),
        (CountKind.UNCOUNTED_COPY, "$rdx", "$rsi", 0),
        (CountKind.COPY, "$ecx", "$eax", 1),
    ]
    assert copy_instructions(allocation.function) == 5


def test_a_copy_whose_register_is_not_known_is_never_taken_for_none():
    counts = count(allocated("bb.0:\n %a:gr64 = COPY $rdi"))
    assert CountKind.COPY not in counts.totals.numbers
    assert counts.totals.numbers[CountKind.SPILL] == 0
    assert "bb.0:0" in counts.notes[0]


def test_spill_code_costs_its_frequency_and_adds_up_by_loop():
    text = f"""
    bb.0:
      MOV32mi {SLOT}, 0 :: (store (s32) into %stack.0)
      MOV32mr %stack.1, 1, $noreg, 0, $noreg, $edi :: (store (s32) into %stack.1)
    bb.1:
      successors: %bb.1(3), %bb.2(1)
      %a:gr32 = MOV32rm {SLOT} :: (load (s32) from %stack.0)
      ADD32mr {SLOT}, %a, implicit-def $eflags :: (store (s32) into %stack.0), (load (s32) from %stack.0)
    bb.2:
      MOV32mr {SLOT}, %a :: (store (s32) into %stack.0)
    """
    counts = count(allocated(text, a="eax"))
    found = [(item.kind, round(item.cost, 6)) for item in counts.costliest]
    assert found == [
        (CountKind.RELOAD, 4),
        (CountKind.FOLDED_RELOAD, 4),
        (CountKind.FOLDED_SPILL, 1),
        (CountKind.SPILL, 1),
    ]
    ((loop, totals),) = counts.loops.items()
    assert (loop.header, round(totals.cost), round(counts.totals.cost)) == (1, 8, 10)
    assert [item.at for item in counts.counted] == [At(0, 0), At(1, 0), At(1, 1), At(2, 0)]


def test_the_causes_of_copies():
    text = """
    bb.0:
      %a:gr32 = COPY $edi
      CALL64pcrel32 &f, csr_64
      %b:gr32 = COPY %a
      %b:gr32 = ADD32ri %b, 1, implicit-def dead $eflags
      %c:gr32 = COPY %b
      %d:gr32 = MOV32ri 0
      %e:gr32 = MOV32ri 0
      RET 0, implicit %a, implicit %c, implicit %d
    """
    allocation = allocated(text, a="ebx", b="eax", c="ecx", d="eax", e="edx")
    fixed, tied, interfering = (cause(allocation, at) for at in ("bb.0:0", "bb.0:2", "bb.0:4"))
    assert (fixed.why, fixed.places) == (CauseKind.FIXED_REGISTER, (At(0, 1),))
    assert fixed.reason.endswith("%a lives across the call at bb.0:1, which overwrites $edi")
    assert (tied.why, tied.places) == (CauseKind.TIED_OPERAND, (At(0, 3),))
    assert (interfering.why, interfering.reason) == (
        CauseKind.INTERFERENCE,
        "$eax holds %d at bb.0:5, while %c is live",
    )


SPILLED = f"""
bb.0:
  %a:gr64 = MOV64ri 1
  MOV64mr {SLOT}, %a :: (store (s64) into %stack.0)
  %b:gr64 = MOV64ri 2
  {{}}
  %c:gr64 = MOV64rm {SLOT} :: (load (s64) from %stack.0)
  RET 0, implicit %b, implicit %c
"""


def test_the_causes_of_spills():
    two, spill_state = frozenset({"$rax", "$rbx"}), {"a": "rax", "b": "rbx", "c": "rax", "d": "rax"}
    call = cause(allocated(SPILLED.format("CALL64pcrel32 &f, csr_64"), two, **spill_state), "bb.0:1")
    assert (call.why, call.reason) == (
        CauseKind.ACROSS_CALL,
        "2 values live across the call at bb.0:3, which preserves 1 register",
    )
    degree_facts = cause(allocated(SPILLED.format("%d:gr64 = MOV64ri 3"), two, **spill_state), "bb.0:4")
    assert (degree_facts.why, degree_facts.reason) == (
        CauseKind.PRESSURE,
        "3 values are live at bb.0:3, for 2 registers",
    )


def test_callee_saved_pushes():
    text = """
    bb.0:
      early-clobber $sp = frame-setup STPXpre $x20, $x19, $sp, -2 :: (store (s64) into %stack.1)
      $sp = frame-setup SUBXri $sp, 16, 0
      early-clobber $sp, $x20, $x19 = frame-destroy LDPXpost $sp, 2 :: (load (s64) from %stack.1)
    """
    found = [(save.at, save.registers, save.restores) for save in saves(read_function(text, "aarch64"))]
    assert found == [(At(0, 0), ("$x20", "$x19"), False), (At(0, 2), ("$x20", "$x19"), True)]


@pytest.mark.parametrize(
    ("target", "register_class", "registers"),
    [("x86-64", "gr64", 40), ("aarch64", "qq", 80), ("arm", "dpr", 10), ("arm", "qpr", 40), ("riscv64", "vrm4", 160)],
)
def test_values_weigh_the_registers_that_they_occupy(target, register_class, registers):
    count = 20 if register_class == "dpr" else 40
    defs = "".join(f"  %{number}:{register_class} = IMPLICIT_DEF\n" for number in range(count))
    uses = ", ".join(f"implicit %{number}" for number in range(count))
    (bank,) = pressure(read_function(f"bb.0:\n{defs}  KILL {uses}", target)).values()
    assert bank.highest == registers
