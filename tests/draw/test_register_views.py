"""The register file, the overlays and the chart, as shapes and marks."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.analysis.counts import CountKind
from mirviz.draw.cfg.listing import ListingPicture
from mirviz.draw.counts.at_step import counts_in_view
from mirviz.draw.overlays import marks_for
from mirviz.draw.picture import contains
from mirviz.draw.ranges.chart import LiveRangeChart
from mirviz.draw.registers.compact import compact_picture
from mirviz.draw.registers.contents import register_file_contents
from mirviz.draw.registers.rows import RegisterRole, ValueStatus
from mirviz.draw.shapes import LINE, Box, Text
from mirviz.draw.views import picture_of
from mirviz.files import SAMPLES
from mirviz.layout import Rect
from mirviz.mir import At
from mirviz.passes import Settings
from mirviz.sources import Input, Options, open_source
from mirviz.view.markup import Markup
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.support.pipelines import SUM, timeline
from tests.support.remarks import remarks
from tests.support.tools import tool

CALL = """
    liveins: $x0, $d0
    $x19 = COPY $x0
    $d8 = COPY $d0
    BL @g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit-def $w0
    $x0 = ADDXrr $x19, $x0
    $d0 = COPY $d8
    RET_ReallyLR implicit $x0, implicit $d0
"""
LOOP = """
    successors: %bb.1
    liveins: $w0
    $w8 = MOVi32imm 0
  bb.1:
    successors: %bb.1, %bb.2
    $w8 = ADDWrr $w8, $w0
    CBNZW $w8, %bb.1
  bb.2:
    RET_ReallyLR implicit $w8
"""
EXERCISE = """
    %a = CONST 1
    %b = CONST 2
    %c = ADD %a, %b
    %d = MUL %a, %c
    %e = ADD %b, %d
    RET %e, %a
"""
EVERYTHING = frozenset({"reaching-defs", "copies", "pressure", "live-sets", "live-ranges"})


def steps_of(body, target=None, passes=(), registers=None):
    text = f"name: f\nbody: |\n  bb.0:\n{body}"
    return tuple(timeline(text, file="f.mir", passes=passes, target=target, settings=Settings(registers)))


def view(steps, at=None, operand=None, index=0, **fields):
    selection = Selection()
    if at:
        site = steps[index].function.site(At.parse(at))
        name = None if operand is None else site.instruction.operands[operand].name
        selection = Selection(None, site.id, operand, name, index)
    return Viewpoint(steps, index, selection, **fields)


def rows_of(viewpoint):
    return {row.name: row for rows in register_file_contents(viewpoint).banks.values() for row in rows}


def words(picture):
    return ["".join(span.text for span in shape.spans) for shape in picture.all_shapes() if isinstance(shape, Text)]


def text_of(lines):
    return ["".join(span.text for span in line) for line in lines]


@pytest.mark.parametrize(
    ("target", "nested"),
    [
        ("aarch64", ["$x3 $w3", "$q9 $d9 $s9 $h9 $b9", "$sp $wsp", "$nzcv"]),
        ("x86-64", ["$rax $eax $ax $ah", "$rax $ax $al", "$r9 $r9d $r9b", "$zmm2 $ymm2 $xmm2", "$k1", "$eflags"]),
        ("arm", ["$q1 $d3 $s7", "$q1 $d2 $s4"]),
    ],
)
def test_aliases_lie_inside_their_registers(target, nested):
    picture = picture_of("registers", view(steps_of("    IMPLICIT_DEF", target)))
    rects = {hit.subject.value: rect for rect, hit in picture.targets}
    for names in map(str.split, nested):
        for outer, inner in zip(names, [*names[1:], names[-1]], strict=True):
            x, y, width, height = rects[inner]
            assert contains(rects[outer], x + 0.1, y) and contains(rects[outer], x + width - 0.1, y + height - 0.1)
    if target == "x86-64":
        assert rects["$ah"].x < rects["$al"].x


def test_roles_are_those_of_the_calling_conventions():
    a64, x86 = (rows_of(view(steps_of("    IMPLICIT_DEF", target))) for target in ("aarch64", "x86-64"))

    def having(rows, role):
        return {name for name, row in rows.items() if row.role is role}

    assert having(a64, RegisterRole.ARGUMENT) == {f"${kind}{n}" for kind in "xq" for n in range(8)}
    assert {f"$x{n}" for n in range(19, 29)} <= having(a64, RegisterRole.CALLEE_SAVED)
    assert a64["$q8"].roles[:2] == (RegisterRole.CALLER_SAVED, RegisterRole.CALLEE_SAVED)
    assert having(x86, RegisterRole.CALLEE_SAVED) == {"$rbx", "$rbp", "$r12", "$r13", "$r14", "$r15"}
    assert having(x86, RegisterRole.RESERVED) == {"$rsp"}


def test_a_copy_and_a_call():
    steps = steps_of(CALL, "aarch64")
    copy = view(steps, "bb.0:0")
    assert register_file_contents(copy).copy == ("$x0", "$x19")
    assert [row_value.status for name in ("$x0", "$x19") for row_value in rows_of(copy)[name].row_values] == [
        ValueStatus.OVER,
        ValueStatus.NEW,
    ]
    call = rows_of(view(steps, "bb.0:2"))
    assert call["$x9"].overwritten == ("$x9", "$w9")
    assert call["$q8"].overwritten == ("$q8",)
    assert not call["$x19"].overwritten
    assert call["$x19"].row_values[0].holding.defs == (At(0, 0),)
    shown = words(compact_picture(register_file_contents(copy), copy, 310))
    assert "X19" in shown and "X9" not in shown


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
def test_an_exercise_follows_the_allocator(allocator):
    steps = steps_of(EXERCISE, passes=(allocator,), registers=3)
    assert register_file_contents(view(steps, "bb.0:2")).unassigned == ("%a", "%b")
    decisions = steps[1].decisions
    for index in range(len(decisions)):
        rows = rows_of(view(steps, index=1).with_state(decision=index))
        # The allocator may use every register, so none is marked.
        assert {name: row.offered for name, row in rows.items()} == dict.fromkeys(("$r0", "$r1", "$r2"))
        shown = {value: name for name, row in rows.items() for each in row.row_values for value in each.holding.values}
        assert shown == decisions.state(index).registers
    assert shown == steps[1].allocation.registers


def test_an_unknown_target_says_so():
    shown = words(picture_of("registers", view(steps_of("    $foo = MOVE $bar\n    USE $foo"), "bb.0:0")))
    assert {"FOO", "BAR"} <= set(shown)
    assert any("does not know" in line for line in shown)


def test_arrows_and_paths_of_reaching_defs():
    steps = steps_of(LOOP, "aarch64")
    function, overlays = steps[0].function, frozenset({"reaching-defs"})
    first, loop, _ = (block.id for block in function.blocks)

    def arrows(at, operand):
        marks = marks_for(view(steps, at, operand, overlays=overlays))
        ends = ([str(site.at) if (site := function.find(end)) else "entry" for end in a[:2]] for a in marks.arrows)
        return sorted(map(tuple, ends)), set(marks.edges)

    assert arrows("bb.1:0", 1) == ([("bb.0:0", "bb.1:0"), ("bb.1:0", "bb.1:0")], {(first, loop), (loop, loop)})
    assert arrows("bb.1:0", 2)[0] == [("entry", "bb.1:0")]
    assert arrows("bb.1:1", 0) == ([("bb.1:0", "bb.1:1")], set())
    assert arrows("bb.1:0", 0)[0] == [("bb.1:0", "bb.1:0"), ("bb.1:0", "bb.1:1"), ("bb.1:0", "bb.2:0")]


def test_live_sets_and_pressure():
    steps = steps_of(LOOP, "aarch64")
    added = marks_for(view(steps, overlays=frozenset({"live-sets"}))).layout
    blocks = steps[0].function.blocks
    assert [text_of(added.notes[b.id])[0].split()[1:] for b in blocks] == [["$w0"], ["$w0", "$w8"], ["$w8"]]
    assert text_of(added.footers[blocks[2].id]) == ["out nothing"]

    steps = steps_of(EXERCISE, passes=("color",), registers=2)
    marks = marks_for(view(steps, overlays=frozenset({"pressure"})))
    assert "peak: 3/2" in text_of(marks.layout.notes[steps[0].function.blocks[0].ids[2]])[0]


def test_lanes_and_holes_are_in_the_chart():
    body = """
    successors: %bb.1, %bb.2
    undef %0.dsub0:dd = IMPLICIT_DEF
    %0.dsub1:dd = IMPLICIT_DEF
    CBZW $w0, %bb.2
  bb.1:
    RET_ReallyLR
  bb.2:
    $d0 = COPY %0.dsub0
    $d1 = COPY %0.dsub1
"""
    bars = {track.title: track.bars[0] for track in LiveRangeChart(view(steps_of(body, "aarch64"))).tracks}
    assert len(bars["%0"].segments) == 2
    assert bars["%0.dsub0"].segments[-1].end < bars["%0.dsub1"].segments[-1].end == bars["%0"].segments[-1].end


def test_the_chart_covers_the_blocks_that_are_shown():
    steps = steps_of(LOOP, "aarch64")
    last = steps[0].function.blocks[2]
    chart = LiveRangeChart(view(steps, markup=Markup(only=frozenset({last.id}))))
    assert [word for word in words(chart) if word[0] in "b$"] == ["bb.2", "$x8"]
    assert chart.hit(chart.left + 40, chart.top + 5).subject.instruction == last.ids[0]


@st.composite
def straight_code(draw):
    """For each instruction, the earlier ones whose results it reads."""
    return [draw(st.lists(st.integers(0, n - 1), max_size=2)) if n else [] for n in range(draw(st.integers(1, 70)))]


@settings(max_examples=25)
@given(straight_code())
def test_every_value_has_a_bar_from_its_def_to_its_last_use(reads):
    lines = (f"    %{n} = OP {', '.join(f'%{other}' for other in used)}\n" for n, used in enumerate(reads))
    viewpoint = view(steps_of("".join(lines)), overlays=frozenset({"live-ranges"}))
    last = [max((n for n, used in enumerate(reads) if value in used), default=value) for value in range(len(reads))]

    chart = LiveRangeChart(viewpoint)
    found = {}
    for index in range(len(chart.tracks)):
        for x in range(int(chart.left), int(chart.width), 2):
            if (hit := chart.hit(x, chart.top + 14 * index + 7)) and hit.subject.value and hit.subject.instruction:
                found.setdefault(hit.subject.value, set()).add(viewpoint.function.find(hit.subject.instruction).at[1])
    for value, end in enumerate(last):
        assert set(range(value, end + 1)) <= found[f"%{value}"] <= set(range(value, end + 2))

    listing = ListingPicture(viewpoint)
    bars = [shape for shape in listing.all_shapes() if isinstance(shape, Box) and shape.fill == "live/75"]
    top = listing.locate(Selection(instruction=viewpoint.function.blocks[0].ids[0])).y
    spans = sorted((round((bar.y - top) // LINE), round((bar.y + bar.height - top) // LINE)) for bar in bars)
    assert spans == list(enumerate(last))
    strip = Rect(0, top + len(reads) // 2 * LINE, 1000, 1)
    crossing = [bar.x for bar in bars if bar.y <= strip.y <= bar.y + bar.height]
    again = (shape for shape in listing.shapes(strip, 1) if isinstance(shape, Box) and shape.fill == "live/75")
    assert [bar.x for bar in again if bar.y <= strip.y <= bar.y + bar.height] == crossing


def test_marked_copies_are_those_that_llc_counts(tmp_path):
    tool("llc-22")
    path = tmp_path / "sum.ll"
    path.write_text(SUM)
    steps = tuple(open_source(Input(str(path)), Options()).steps("sum"))
    expected = remarks(path)["sum"]
    for index in (n for n, step in enumerate(steps) if step.name in ("greedy", "virtregrewriter") and step.changed):
        viewpoint = view(steps, index=index, overlays=frozenset({"copies"}))
        marks = marks_for(viewpoint)
        tagged = [line for line, tags in marks.layout.badges.items() if tags[0].text.startswith("⇒")]
        assert len(tagged) == expected["copies"] > 0 and not marks.layout.notes
        chosen = replace(viewpoint, selection=Selection(instruction=tagged[0]))
        assert list(notes := marks_for(chosen).layout.notes) == tagged[:1]
        assert "(inferred)" in "".join(text_of(notes[tagged[0]]))
        figure = replace(viewpoint, is_figure=True, overlays=frozenset({"copies", "reasons"}))
        assert set(tagged) <= set(marks_for(figure).layout.notes)
        assert counts_in_view(viewpoint).counts.totals.numbers[CountKind.COPY] == expected["copies"]


@pytest.mark.parametrize("name", ["across-a-call.aarch64.log", "fibonacci.x86.log"])
def test_every_step_of_a_real_pipeline_draws(name):
    source = open_source(Input(str(SAMPLES / "logs" / name)), Options())
    steps = tuple(source.steps(source.names(None)[0]))
    for index in (n for n, step in enumerate(steps) if step.changed):
        last = list(steps[index].function.sites())[-2]
        viewpoint = view(steps, str(last.at), index=index, overlays=EVERYTHING)
        for picture in (ListingPicture(viewpoint), picture_of("live-ranges", viewpoint)):
            assert "bb.0" in " ".join(words(picture))
        assert str(last.at) in words(picture_of("registers", viewpoint))[0]
