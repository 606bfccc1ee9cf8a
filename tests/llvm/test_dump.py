from mirviz.llvm.logs.dump import DumpReader

DUMP = """# Machine code for function f: NoPHIs, TracksLiveness
Frame Objects:
  fi#-2: size=8, align=8, fixed, at location [SP+8]
  fi#-1: size=4, align=16, fixed, at location [SP]
  fi#0: dead
  fi#1: size=16, align=4, at location [SP-20]
  fi#2: variable sized, align=1, at location [SP]
Jump Tables:
%jump-table.0: %bb.1 %bb.1 %bb.0

Function Live Ins: $w0 in %3, $x1

0B\tbb.0.for.body (%ir-block.2, align 16):
\t  successors: %bb.1(0x60000000), %bb.0(0x20000000); %bb.1(75.00%), %bb.0(25.00%)
\t  liveins: $w0, $q1:0x0000000000000002
16B\t  %3:gpr32 = COPY $w0, debug-location !7; a.c:3:9
\t  DBG_VALUE %3:gpr32, $noreg, !"x", !DIExpression(), debug-location !7; a.c:3:9 line no:3
32B\t  BUNDLE implicit-def $w2 {
\t    $w2 = ADDWrr $w0, $w0
48B\t  }
  CBZW %3:gpr32, %bb.0

64B\tbb.1:
\t; predecessors: %bb.0

80B\t  RET_ReallyLR"""


def test_blocks_have_their_edges_slots_and_bundles():
    first, last = DumpReader("f").read(DUMP).blocks
    assert (first.label, first.attributes) == ("for.body", "%ir-block.2, align 16")
    assert (first.successors, first.probabilities) == ((1, 0), (0.75, 0.25))
    assert first.live_in_registers == ("$w0", "$q1")
    assert [line.opcode for line in first.instructions] == ["COPY", "DBG_VALUE", "BUNDLE", "ADDWrr", "CBZW"]
    assert (first.slot, first.slots, first.bundled) == (0, (16, None, 32, None, 48), {3})
    assert first.instructions[0].comment == "a.c:3:9"
    assert (last.slot, last.slots, last.successors, last.successors_inferred) == (64, (80,), (), False)


def test_the_header_has_the_shape_of_a_mir_file():
    function = DumpReader("f").read(DUMP)
    header = function.header
    assert {name: (item.size, item.offset, item.is_spill_slot) for name, item in header.frame.items()} == {
        "%fixed-stack.0": (8, 8, None),
        "%fixed-stack.1": (4, 0, None),
        "%stack.1": (16, -20, None),
        "%stack.2": (None, 0, False),
    }
    assert header.jump_tables == {0: (1, 1, 0)}
    assert header.live_ins == {"$w0": "%3", "$x1": None}
    assert (header.says("isSSA"), header.says("tracksRegLiveness")) == (False, True)
    assert function.target.name == "aarch64"


def test_a_block_that_did_not_change_is_not_read_again():
    reader = DumpReader("f")
    before, after = reader.read(DUMP), reader.read(DUMP.replace("RET_ReallyLR", "RET $lr"))
    assert after.blocks[0] is before.blocks[0]
    assert after.blocks[1].instructions[0].opcode == "RET"


def test_edges_of_a_dump_that_is_cut_short_still_have_ends():
    function = DumpReader("f").read(DUMP[: DUMP.index("\n\n64B")])
    assert [(block.number, len(block.ids)) for block in function.blocks] == [(0, 5), (1, 0)]
    ids = [identity for block in function.blocks for identity in (block.id, *block.ids)]
    assert len(set(ids)) == len(ids)
    assert all(0 <= identity < function.next_id for identity in ids)
