"""Without slot indexes, the assignment must be the one that llc's slot indexes give."""

import re

import pytest

from mirviz.sources import ALLOCATION, Input, open_source
from mirviz.timeline.allocation_counts import counts_at
from tests.support import tools


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_the_order_of_the_code_gives_the_assignment(target):
    ir = tools.c_to_ir(tools.stb("stb_sprintf"), target)
    log = tools.run("llc-22", "-print-before=virtregrewriter", "-print-after=virtregrewriter", text=ir).stderr
    numbered, plain = (open_source(Input("a.log", text.encode())) for text in (log, re.sub(r"(?m)^(\d+B)?\t", "", log)))
    certain = 0
    for name in numbered.names():
        expected, got = numbered.step(name, ALLOCATION), plain.step(name, ALLOCATION)
        assert counts_at(got).totals == counts_at(expected).totals
        assert not any(block.slots for block in (*got.function.blocks, *got.allocation.function.blocks))
        if got.notes == expected.notes:
            assert got.allocation.registers == expected.allocation.registers
            certain += 1
    assert certain > len(numbered.names()) // 2


@pytest.mark.parametrize("has_blocks", [True, False])
def test_a_function_with_no_instructions_has_nothing_to_line_up(has_blocks):
    ir = 'target triple = "x86_64-linux-gnu"\ndefine void @f() { unreachable }'
    log = tools.run("llc-22", "-print-before=virtregrewriter", "-print-after=virtregrewriter", text=ir).stderr
    plain = re.sub(r"(?m)^(\d+B)?\t" if has_blocks else r"(?m)^\d+B\t.*", "", log)
    last = list(open_source(Input("a.log", plain.encode())).steps("f"))[-1]
    assert (last.name, last.events, bool(last.allocation)) == ("virtregrewriter", (), has_blocks)
