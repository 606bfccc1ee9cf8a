"""Control leaves a block at a throwing call or an INLINEASM_BR, and every analysis knows."""

import random
import re
from functools import cache
from itertools import product

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from mirviz.analysis.liveness import liveness
from mirviz.analysis.motion import can_move
from mirviz.analysis.reached_uses import uses_of
from mirviz.analysis.reaching_defs import reaching
from mirviz.analysis.register_queries import is_live_out, uniqueness
from mirviz.mir import At
from mirviz.sources import Input, Options, open_source
from tests.analysis.programs import CELLS, LINES, Line, Program, cells
from tests.support import tools
from tests.support.cases import CASES
from tests.support.reading import read_function


@st.composite
def programs_with_asm_gotos(draw):
    """Each block may jump out of inline assembly, to anywhere, and ends in a jump or a return."""
    count = draw(st.integers(2, 5))
    blocks, numbers = [], st.integers(0, count - 1)
    for _ in range(count):
        lines = draw(st.lists(st.sampled_from(LINES), min_size=1, max_size=4))
        for to in draw(st.lists(numbers, max_size=2)):
            lines.insert(draw(st.integers(0, len(lines))), Line(f'INLINEASM_BR &"", 1, 13, %bb.{to}'))
        to = draw(st.none() | numbers)
        blocks.append([*lines, Line("RET 0" if to is None else f"JMP_1 %bb.{to}")])
    return Program(blocks, [list(dict.fromkeys(to for line in lines for to in jumps(line))) for lines in blocks])


def jumps(line):
    return [int(number) for number in re.findall(r"%bb\.(\d+)", line.text)]


def readers(program, start, cell):
    """The reads of a cell that a search, one instruction at a time, gets to before the cell is written."""
    lines, work, found = program.lines(), [start], set()
    for at in work:
        if at in lines:
            found |= {(at, name) for name in lines[at].reads if cell in CELLS[name]}
            if cell not in cells(lines[at].writes):
                onward = [At(at.block, at.position + 1), *(At(to, 0) for to in jumps(lines[at]))]
                work += (each for each in onward if each not in work)
    return found


@given(programs_with_asm_gotos())
@settings(max_examples=200)
def test_defs_uses_and_liveness_equal_a_search_by_instruction(program):
    function, lines = program.function(), program.lines()
    reached = {
        at: {read for cell in cells(line.writes) for read in readers(program, At(at.block, at.position + 1), cell)}
        for at, line in lines.items()
    }
    from_entry = {read for cell in cells(CELLS) for read in readers(program, At(0, 0), cell)}
    for use in reaching(function).every_use():
        assert use.defs == tuple(at for at in lines if (use.at, use.register) in reached[at])
        assert use.from_entry == ((use.at, use.register) in from_entry)
    for at, name in product(lines, ("%0", "%1")):
        is_live, is_read = name in liveness(function).before(at), bool(readers(program, at, name))
        # As in LLVM, what a side exit needs stays live to the end of its block.
        is_past_exit = any(jumps(line) for line in program.blocks[at.block][: at.position])
        assert is_live == is_read or (is_live and is_past_exit)
    for at in lines:
        assert uses_of(function, at).places == sorted({use for use, _ in reached[at]})


def observed(blocks):
    """What the observable instructions read along some walks. A value is a hash of how it was computed."""
    seen = []
    for seed in range(16):
        choices, state, block = random.Random(seed), {}, 0
        for _ in range(10):
            lines, block = blocks[block], None
            for line in lines:
                value = hash((line.text, *(state.get(cell, cell) for cell in sorted(cells(line.reads)))))
                state.update(dict.fromkeys(cells(line.writes), value))
                seen += [value] * line.observable
                if jumps(line) and (line is lines[-1] or choices.random() < 0.4):
                    [block] = jumps(line)
                    break
            if block is None:
                break
    return seen


@given(programs_with_asm_gotos())
@settings(max_examples=100, phases=[Phase.generate])
def test_an_allowed_move_changes_nothing_observable(program):
    function, before = program.function(), observed(program.blocks)
    for at, to in product(program.lines(), repeat=2):
        if can_move(function, at, to).yes:
            blocks = [list(lines) for lines in program.blocks]
            line, blocks[at.block][at.position] = blocks[at.block][at.position], None
            blocks[to.block].insert(to.position, line)
            assert observed([[*filter(None, lines)] for lines in blocks]) == before, (at, to)


@cache
def selected(name, triple, form):
    """The case's first function after instruction selection, read from a .mir file or from a dump."""
    source = (CASES / name).read_text()
    if "x86" not in triple:
        source = source.replace("jmp", "b" if "riscv" not in triple else "j")
    language = "-xc++" if name.endswith(".cpp") else "-xc"
    ir = tools.run(
        "clang-22", f"--target={triple}", "-O2", "-S", "-emit-llvm", language, "-", "-o-", text=source
    ).stdout
    if form == "mir":
        return read_function(tools.ir_to_mir(ir, "-stop-after=finalize-isel"))
    log = tools.run("llc-22", "-print-after=finalize-isel", "-o", "-", text=ir).stderr
    opened = open_source(Input("log", log.encode()), Options())
    return opened.step(opened.names()[0], "finalize-isel").function


def first(function, pattern):
    return next(site for site in function.sites() if re.search(pattern, site.instruction.text))


@pytest.mark.parametrize("form", ["mir", "dump"])
@pytest.mark.parametrize("triple", tools.TRIPLES.values())
@pytest.mark.parametrize(("name", "side_exit"), [("throws.cpp", "@_Z1gi"), ("asm-goto.c", "INLINEASM_BR")])
def test_the_product_cannot_move_past_the_side_exit(name, side_exit, triple, form):
    function = selected(name, triple, form)
    product_at, exit_at = first(function, r"^%0\b").at, first(function, side_exit).at
    answer = can_move(function, product_at, At(0, exit_at.position + 1))
    assert not answer.yes
    assert exit_at in answer.places
    assert f"control can leave the block at {exit_at}" in answer.reason


@pytest.mark.parametrize("form", ["mir", "dump"])
@pytest.mark.parametrize(
    "triple", [*tools.TRIPLES.values(), "i386-linux-gnu", "armv7-linux-gnueabi", "riscv64-linux-gnu"]
)
def test_the_unwinder_writes_what_llvm_lists_as_live_into_a_landing_pad(triple, form):
    function = selected("throws.cpp", triple, form)
    pad = next(block for block in function.blocks if "landing-pad" in block.attributes)
    label = next(site.at for site in pad.sites() if site.instruction.opcode == "EH_LABEL")
    assert len(pad.live_ins) == 2
    for register in pad.live_ins:
        use = next(site for site in pad.sites() if register in [use.name for use in site.instruction.uses])
        reach = reaching(function).defs(use.at, register)
        assert (reach.defs, reach.from_entry) == ((label,), False)
        assert "the unwinder writes it" in uniqueness(function, reach).reason
        units = function.target.units(register)
        assert liveness(function).live_in(pad.number).units & units
        assert not liveness(function).live_out(0).units & units


REDEFINED = read_function(
    """
    bb.0:
      successors: %bb.1, %bb.2
      %0 = MOV32ri 1
      EH_LABEL <mcsymbol >
      CALL64pcrel32 &memcpy, csr_64
      %1 = MOV32ri 2
      CALL64pcrel32 &f, csr_64
      EH_LABEL <mcsymbol >
      %0 = MOV32ri 3
      %2 = MOV32ri 4
    bb.1:
      RET 0, implicit %2
    bb.2 (landing-pad):
      EH_LABEL <mcsymbol >
      %3 = MOV32ri 5
      RET 0, implicit %0, implicit %1
    """,
    "x86-64",
)


def test_a_landing_pad_sees_the_values_at_the_last_call_between_the_labels():
    assert [reaching(REDEFINED).defs(At(2, 2), name).defs for name in ("%0", "%1")] == [(At(0, 0),), (At(0, 3),)]
    assert ["%0" in liveness(REDEFINED).after(At(0, position)) for position in (0, 4, 5, 6)] == [1, 1, 0, 0]
    assert [is_live_out(REDEFINED, At(0, position), "%0").yes for position in (0, 6)] == [True, False]


def test_code_moves_into_or_out_of_a_landing_pad_only_where_it_runs():
    assert "never runs" in can_move(REDEFINED, At(2, 1), At(2, 0)).reason
    assert can_move(REDEFINED, At(2, 1), At(0, 1)).yes
    assert can_move(REDEFINED, At(2, 1), At(0, 7)).places == (At(0, 4),)
    assert can_move(REDEFINED, At(0, 7), At(2, 1)).places == (At(0, 4),)


def test_in_a_landing_pad_without_a_label_the_call_stands_for_the_unwinder():
    text = """
    bb.0:
      successors: %bb.1
      BL &f, csr_aarch64_aapcs
      $x1 = MOVi64imm 1
    bb.1 (landing-pad):
      RET_ReallyLR implicit $x1
    """
    function = read_function(text, "aarch64")
    answer = uniqueness(function, reaching(function).defs(At(1, 0), "$x1"))
    assert answer.reason == "unique: the unwinder writes it when bb.0:0 throws"
