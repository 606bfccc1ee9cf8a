from itertools import pairwise
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mirviz.mir import parse_instruction
from mirviz.timeline.compare.diff import RowKind, block_diffs
from mirviz.timeline.infer.instruction_keys import changed_operands
from mirviz.timeline.infer.subsequences import longest_common, longest_increasing
from mirviz.timeline.sizes import Size, growth
from tests.timeline.inferring import timeline


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("%1:gpr64 = ADDXrr %2, %3", "dead %1:gpr64sp = nsw ADDXrr killed %2:gpr64, %3", set()),
        ("%1 = ADDXrr %2, %3", "%1 = ADDXrr %2, %3.sub_32", {2}),
        ("%1 = ADDXrr %2, %3", "%1 = ADDXrr %3, %2", {1, 2}),
        ("%1 = SUB32ri %2, 5, implicit-def $eflags", "CMP32ri %2, 6, implicit-def $eflags", {1}),
        ("%1 = PHI %2, %bb.1, %3, %bb.2, %4, %bb.3", "%1 = PHI %2, %bb.1, %4, %bb.3", set()),
        ("%1 = PHI %2, %bb.1", "%1 = PHI %2, %bb.1, %2, %bb.4", {3, 4}),
        ("RET implicit $x0, implicit $x1", "RET implicit $x1, implicit $x0, implicit $x2", {2}),
        ("%1 = ADRP @g", "%1 = ADRP @g + 8", {1}),
        ("BL @g, csr_a", "BL @g, csr_b", {1}),
        ("B %bb.1", "B %bb.2", {0}),
    ],
)
def test_changed_operands(before, after, marked):
    assert changed_operands(parse_instruction(before), parse_instruction(after)) == marked


def test_rows_between_steps_that_are_not_neighbours():
    first, _, last = timeline(
        "bb.0.a:\n %1 = MOVi64imm 1\n %2 = ADDXri %1, 2, 0\n %3 = SUBXri %1, 3, 0\n B %bb.2\nbb.1.b:\n BRK 1\nbb.2.c:",
        "bb.0.a:\n %1 = MOVi64imm 1\n %2 = ADDXri %1, 2, 0\n %3 = SUBXri %1, 3, 0\n B %bb.1\nbb.1.c:",
        "bb.0.a:\n %1 = MOVi64imm 1\n %3 = SUBXri %1, 4, 0\n B %bb.1\nbb.1.c:\n %2 = ADDXri %1, 2, 0\n RET_ReallyLR",
    )
    blocks = block_diffs(first.function, last.function)
    assert [[row.kind for row in block.rows] for block in blocks] == [
        ["same", "moved-out", "changed", "same"],
        ["removed"],
        ["moved-in", "added"],
    ]
    assert blocks[0].rows[2].before_marks == blocks[0].rows[2].after_marks == {2}
    assert blocks[1].after is None


@given(st.lists(st.integers(0, 11), unique=True), st.lists(st.integers(0, 11), unique=True))
def test_rows_spell_out_both_sides(old, new):
    steps = timeline(*("bb.0:\n" + "".join(f"%{n} = OP{n} {n}\n" for n in side) + "RET" for side in (old, new)))
    (block,) = block_diffs(steps[0].function, steps[1].function)
    before = [row.before for row in block.rows if row.kind not in (RowKind.ADDED, RowKind.MOVED_IN)]
    after = [row.after for row in block.rows if row.kind not in (RowKind.REMOVED, RowKind.MOVED_OUT)]
    assert [before, after] == [list(step.function.sites()) for step in steps]


@given(st.lists(st.integers(0, 30), unique=True))
def test_as_few_as_possible_have_moved(values):
    longest = []
    for index, value in enumerate(values):
        longest.append(1 + max((longest[i] for i in range(index) if values[i] < value), default=0))
    kept = [value for value in values if value in longest_increasing(values)]
    assert kept == sorted(kept)
    assert len(kept) == max(longest, default=0)


@given(st.lists(st.integers(0, 5)), st.lists(st.integers(0, 5)))
def test_windows_give_a_common_subsequence(old, new):
    with patch("mirviz.timeline.infer.subsequences._WINDOW", 4):
        pairs, same = longest_common(old, new), longest_common(old, old)
    assert all(old[i] == new[j] for i, j in pairs)
    assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(pairs))
    assert same == [(i, i) for i in range(len(old))]


def test_effect_leaves_debug_lines_out():
    first, second = timeline("bb.0:\n %1 = PHI\n DBG_VALUE %1, $noreg", "bb.0:\n %2 = COPY $x0\n %1 = COPY %2")
    assert growth(second, first) == Size(instructions=1, phis=-1, copies=2)
    assert growth(first, None) == Size()
