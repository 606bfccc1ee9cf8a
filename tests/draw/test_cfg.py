import random
import re
from concurrent.futures import CancelledError
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QImage, QPainter

from mirviz import targets
from mirviz.draw.cfg.edges import visible_segments
from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.overlays import OVERLAYS
from mirviz.draw.painter import paint
from mirviz.draw.shapes import Path, Text
from mirviz.draw.syntax import compact_text, instruction_lines, instruction_spans
from mirviz.draw.theme import theme_named
from mirviz.draw.views import picture_of
from mirviz.files import SAMPLES
from mirviz.layout import Rect
from mirviz.mir import Function, parse_instruction
from mirviz.sources import Input, Options, open_source
from mirviz.view import focus
from mirviz.view.markup import Annotation, Markup, Subject
from mirviz.view.transfer import ViewTransfer, transfer_view
from mirviz.view.view_state import ViewState
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.support.pipelines import timeline
from tests.support.tools import ir_to_mir
from tests.timeline import inferring

LOOP = """\
name: f
body: |
  bb.0:
    successors: %bb.1
    %0:gpr32 = COPY $w0
    %1:gpr32 = MOVi32imm 5
  bb.1:
    successors: %bb.2(0x20000000), %bb.3(0x60000000)
    %2:gpr32 = PHI %0, %bb.0, %2, %bb.3
    %3:gpr32 = CSELWr %2, %0, 12, implicit $nzcv
    CBZW %3, %bb.3
  bb.2:
    %4:gpr32 = ADDWrr %1, %1
  bb.3:
    CBZW %1, %bb.1
  bb.4:
    RET_ReallyLR
"""
X86 = targets.load("x86-64")
CALL = (
    "renamable $eax = CALL64pcrel32 target-flags(x86-plt) @g, csr_64, implicit $rsp, implicit killed $edi,"
    " implicit-def dead $eflags, debug-location !3 :: (load (s64) from got)"
)


def view(text=LOOP, index=0, **fields):
    return Viewpoint(tuple(timeline(text, "f", "test.mir", passes=("opt-phis", "csel-fold"))), index, **fields)


def lines(viewpoint, name="cfg"):
    shapes = picture_of(name, viewpoint).all_shapes()
    return [
        text for shape in shapes if isinstance(shape, Text) and (text := "".join(s.text for s in shape.spans).strip())
    ]


def test_compact_text_drops_the_noise_and_exact_text_drops_nothing():
    call = parse_instruction(CALL)
    assert compact_text(call, Function("f", X86, ())) == "$eax = CALL64pcrel32 @g, csr_64, implicit killed $edi"
    assert "".join(span.text for span in instruction_spans(call, Function("f", X86, ()), exact=True)) == CALL
    assert "$eflags" in "".join(
        span.text for span in instruction_spans(call, Function("f", X86, ()), whole=frozenset({5}))
    )
    jump = parse_instruction("JCC_1 %bb.2, 15, implicit $eflags")
    assert compact_text(jump, Function("f", X86, ())).startswith("JCC_1 %bb.2, g,")


@pytest.mark.parametrize("triple", ["aarch64-linux", "arm64-apple-ios", "armv7-apple-ios", "x86_64-windows"])
def test_a_dumps_mask_has_the_name_that_llc_gives_it_on_that_system(triple):
    ir = f'target triple = "{triple}"\ndeclare void @g()\ndefine void @f() {{\ncall void @g()\nret void\n}}'
    name = re.search(r"csr_\w+", ir_to_mir(ir, "-stop-after=finalize-isel"))[0]
    function = open_source(Input("x.ll", ir.encode())).first("f")
    assert any(f" {name}," in compact_text(line, function) + "," for line in function.instructions())


@given(st.integers(12, 200))
def test_wrapping_loses_nothing_and_keeps_to_the_width(width):
    wrapped, longest = instruction_lines(parse_instruction(CALL), Function("f", X86, ()), True, width)
    texts = ["".join(span.text for span in line) for line in wrapped]
    assert "".join(texts).replace(" ", "") == CALL.replace(" ", "")
    assert longest == max(map(len, texts)) <= width + 2


def test_a_removed_phi_stays_as_a_ghost_and_a_fold_shows_before_and_after():
    shown = lines(view(index=1))
    assert shown[shown.index("%2:gpr32 = PHI %0, %bb.0, %2, %bb.3") - 1] == "−"
    shown = [line for line in lines(view(index=2)) if line.startswith(("%2", "%3"))]
    assert shown == ["%3:gpr32 = CSELWr %0, %0, gt, implicit $nzcv", "%3:gpr32 = COPY %0"]


def test_edges_are_told_apart_and_only_stated_probabilities_show():
    viewpoint = view()
    picture, ids = picture_of("cfg", viewpoint), [block.id for block in viewpoint.function.blocks]
    kinds = {(ids.index(a), ids.index(b)): picture.kind(a, b) for a, b in picture.graph.edges}
    assert {edge: (kind.meaning, text) for edge, (kind, text) in kinds.items() if edge[0] in (1, 3)} == {
        (1, 2): ("falls through", "25%"),
        (1, 3): ("taken", "75%"),
        (3, 1): ("back edge", ""),
        (3, 4): ("falls through", ""),
    }


def test_a_single_value_web_is_seen_to_collapse():
    assert {"φ1: 1 PHI, fed by one value, %0", "bb.0", "bb.3"} <= set(lines(view(), "phi-web"))
    assert "now %0" in lines(view(index=1), "phi-web")
    assert lines(view(index=2), "phi-web") == ["There are no PHIs at this step."]


def test_focus_leaves_stubs_and_a_folded_loop_is_one_box():
    viewpoint = view()
    loop = focus.innermost_loop_blocks(viewpoint.function, viewpoint.function.by_number[2])
    shown = lines(replace(viewpoint, markup=Markup(only=frozenset(loop))))
    assert {"bb.0", "bb.4", "CBZW %1, %bb.1"} <= set(shown) and "RET_ReallyLR" not in shown
    shown = lines(replace(viewpoint, markup=Markup(regions=(loop,))))
    assert {"… 3 blocks, 5 instructions", "RET_ReallyLR"} <= set(shown) and "CBZW %1, %bb.1" not in shown


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.x86.mir")), ids=lambda path: path.stem)
def test_arrows_between_any_two_lines_cover_no_block(sample):
    source = open_source(Input(str(sample)), Options(()))
    viewpoint = Viewpoint(tuple(source.steps(source.names()[0])))
    ends = [Subject("instruction", block.ids[-1]) for block in viewpoint.function.blocks if block.ids]
    arrows = tuple(Annotation("arrow", start, to=end) for start in ends for end in ends)
    picture = picture_of("cfg", replace(viewpoint, markup=Markup(arrows)))
    paths = [shape for shape in picture.arrow_shapes(1) if isinstance(shape, Path) and not shape.fill]
    assert len(paths) == len(arrows)
    for path in paths:
        for (x1, y1), (x2, y2) in pairwise([path.start, *(segment[-2:] for segment in path.segments)]):
            for x, y, width, height in picture.boxes.values():
                assert max(x1, x2) <= x or min(x1, x2) >= x + width or max(y1, y2) <= y or min(y1, y2) >= y + height


def test_a_note_on_a_value_follows_it_through_a_renaming():
    markup = Markup((Annotation("note", Subject("value", name="%2"), "the <same> all along"),))
    for index, line in ((0, "%2:gpr32 = PHI %0, %bb.0, %2, %bb.3"), (2, "%0:gpr32 = COPY $w0")):
        shown = lines(view(index=index, markup=markup))
        assert shown[shown.index(line) + 1] == "■ the <same> all along"


def test_notes_survive_an_edit_of_the_file_and_none_is_lost():
    old = view()
    add, five = old.function.by_number[2].ids[0], old.function.by_number[0].ids[1]
    notes = (
        Annotation("note", Subject("instruction", add), "twice"),
        Annotation("note", Subject("instruction", five), "five"),
    )
    old = replace(old, markup=Markup(notes), selection=Selection(instruction=add))
    new = transfer_view(old, view(LOOP.replace("MOVi32imm 5", "MOVi32imm 6\n    %9:gpr32 = COPY %1")).steps)
    shown = lines(new)
    assert shown[shown.index("%4:gpr32 = ADDWrr %1, %1") + 1] == "■ twice"
    assert "■ (its subject is gone) five" in shown
    assert new.site.instruction.opcode == "ADDWrr"


@pytest.mark.parametrize("sample", ["phi-web.aarch64.mir", "register-rich.x86.mir"])
def test_a_picture_that_borrows_from_the_step_before_shows_its_own_code(sample):
    source = open_source(Input(str(SAMPLES / sample)), Options())
    steps, earlier = tuple(source.steps(source.entries[0].name)), None
    for index in range(len(steps)):
        viewpoint = Viewpoint(steps, index, overlays=frozenset())
        fresh = picture_of("cfg", viewpoint)
        earlier = GraphPicture(viewpoint, fresh.ordering, earlier)
        assert list(earlier.all_shapes()) == list(fresh.all_shapes())


@pytest.mark.parametrize("sample", ["chain-reaction.x86.mir", "logs/fibonacci.aarch64.log", "exercise.mir"])
def test_a_picture_that_borrows_from_the_one_before_equals_a_fresh_one(sample):
    source, dice = open_source(Input(str(SAMPLES / sample))), random.Random(0)
    steps = tuple(source.steps(source.names()[0]))
    busy = [index for index, step in enumerate(steps) if step.changed or not index]
    viewpoint, earlier = Viewpoint(steps), None
    for _ in range(120):
        site = dice.choice(list(viewpoint.function.sites()))
        value = next((operand.name for operand in site.instruction.operands if operand.is_register), None)
        change = dice.choice(
            [
                *[{"index": dice.choice(busy)}] * 4,
                *[{"overlays": viewpoint.overlays ^ {dice.choice(OVERLAYS).name}}] * 2,
                {"overlays": frozenset()},
                {"exact": not viewpoint.exact},
                {"state": ViewState(decision=dice.choice([None, dice.randrange(30)]))},
                {"selection": Selection(None, site.id, None, value, viewpoint.index)},
                {"markup": Markup(hidden=frozenset({site.id}))},
            ]
        )
        viewpoint = replace(viewpoint, **change)
        fresh = picture_of("cfg", viewpoint)
        earlier = GraphPicture(viewpoint, fresh.ordering, earlier)
        assert list(earlier.all_shapes()) == list(fresh.all_shapes()), change


def test_a_picture_that_is_no_longer_wanted_is_given_up():
    viewpoint, answers = view(), iter([True, True, False])
    with pytest.raises(CancelledError):
        GraphPicture(viewpoint, picture_of("cfg", viewpoint).ordering, is_wanted=lambda: next(answers))


def test_near_a_hub_edges_that_share_a_line_are_drawn_once_and_none_is_lost():
    everywhere = ", ".join(f"%bb.{number}" for number in range(40))
    blocks = "".join(f"  bb.{number}:\n    successors: {everywhere}\n    JMP64r $rax\n" for number in range(40))
    picture, dice = picture_of("cfg", view(f"name: f\nbody: |\n{blocks}")), random.Random(0)
    trunks = [picture.layout.route(len(picture.graph.edges) + each).points for each in range(80)]
    for _ in range(50):
        x, y = dice.choice(dice.choice(trunks))
        area = Rect(x - 30, y - 30, 60, 60)
        lines = [each for each in picture.shapes(area, 0.05) if isinstance(each, Path) and each.thickness == 2.2]
        drawn = [visible_segments((line.start, *line.segments), area) for line in lines]
        assert sorted(drawn) == sorted({visible_segments(points, area) for points in trunks} - {()})


def test_early_exits_are_drawn_once_where_they_share_a_line():
    block = "  bb.{}:\n    successors: %bb.60(0x20000000), %bb.{}(0x60000000)\n    CBZW $w0, %bb.60\n"
    blocks = "".join(block.format(number, number + 1) for number in range(59))
    picture = picture_of("cfg", view(f"name: f\nbody: |\n{blocks}  bb.59:\n    DMB 11\n  bb.60:\n    RET_ReallyLR\n"))
    everything, theme = list(picture.all_shapes()), theme_named("light")

    def ink(shapes, area):
        image = QImage(int(area.width), int(area.height), QImage.Format.Format_RGB32)
        image.fill(0xFFFFFFFF)
        with QPainter(image) as painter:
            painter.translate(-area.x, -area.y)
            paint(painter, shapes, theme)
        return np.frombuffer(image.constBits(), np.uint32) != 0xFFFFFFFF

    for box in list(picture.boxes.values())[::6]:
        area = Rect(0, box.y - 50, picture.width, 200)
        shapes = list(picture.shapes(area, 1))
        assert sum(isinstance(each, Path) for each in shapes) < 30
        assert (ink(shapes, area) == ink(everything, area)).all()


def test_a_removed_line_stands_above_the_new_one_in_its_place():
    code = "bb.0:\n  $x1 = MOVi64imm 1\n  {}\n  RET_ReallyLR\n"
    steps = inferring.timeline(code.format("DMB 11"), code.format("$x2 = ADDXri $x1, 2, 0"))
    shown = [line for line in lines(Viewpoint(tuple(steps), 1)) if line[:3] in ("DMB", "$x2")]
    assert shown == ["DMB 11", "$x2 = ADDXri $x1, 2, 0"]


def test_a_note_finds_its_instruction_again_in_a_later_run():
    old, carrier = view(), ViewTransfer()
    note = Annotation("note", Subject("instruction", old.function.by_number[0].ids[1]), "five")
    now = replace(old, markup=Markup((note,)))
    for number in (6, 7):
        now = carrier.carry(now, view(LOOP.replace("MOVi32imm 5", f"MOVi32imm {number}")).steps)
        assert "■ (its subject is gone) five" in lines(now)
    shown = lines(carrier.carry(now, view().steps))
    assert shown[shown.index("%1:gpr32 = MOVi32imm 5") + 1] == "■ five"


def test_lost_marks_come_back_though_others_were_added_meanwhile():
    old, carrier = view(), ViewTransfer()
    five, add = Subject("instruction", old.function.by_number[0].ids[1]), old.function.by_number[2].ids[0]
    lost = (Annotation("note", five, "five"), Annotation("highlight", five), Annotation("note", five, "erased"))
    now = carrier.carry(replace(old, markup=Markup(lost)), view(LOOP.replace("MOVi32imm 5", "MOVi32imm 6")).steps)
    added = Annotation("note", Subject("instruction", add), "new")
    now = replace(now, markup=Markup((now.markup.annotations[0], added)))
    assert carrier.carry(now, view().steps).markup.annotations == (added, *lost[:2])
