"""AMDGPU's hundreds of registers, and its tuples, stay legible."""

from dataclasses import replace

import pytest

from mirviz.draw.registers.contents import register_file_contents
from mirviz.draw.registers.large_banks import condensed
from mirviz.draw.syntax import compact_text
from mirviz.draw.views import picture_of
from mirviz.mir import At
from mirviz.semantics.reserved import maybe_reserved, reserved
from mirviz.timeline.step import Step
from mirviz.view.viewpoint import Selection, Viewpoint
from tests.support.reading import read_function

CODE = """
name: f
machineFunctionInfo:
  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'
body: |
  bb.0:
    liveins: $sgpr4_sgpr5
    $sgpr8_sgpr9_sgpr10_sgpr11 = S_LOAD_DWORDX4_IMM $sgpr4_sgpr5, 0, 0
    $vgpr200_vgpr201 = COPY $sgpr10_sgpr11
    %0:vreg_128 = REG_SEQUENCE $vgpr200_vgpr201, %subreg.sub0_sub1, $sgpr8_sgpr9, %subreg.sub2_sub3
    S_ENDPGM 0, implicit %0.sub1_sub2_sub3, implicit $sgpr8_sgpr9_sgpr10_sgpr11
"""
FUNCTION = read_function(CODE, "amdgcn")
AT_COPY = Viewpoint((Step("input", FUNCTION),), 0, Selection(None, FUNCTION.site(At(0, 1)).id))


def test_compact_text_writes_tuples_as_ranges():
    assert [compact_text(line, FUNCTION) for line in FUNCTION.instructions()][2:] == [
        "%0:vreg_128 = REG_SEQUENCE $vgpr[200:201], sub[0:1], $sgpr[8:9], sub[2:3]",
        "S_ENDPGM 0, implicit %0.sub[1:3], implicit $sgpr[8:11]",
    ]


def test_neighbours_with_one_value_share_a_row():
    contents = condensed(register_file_contents(AT_COPY))
    labels = {title: [row.cells[0].label for row in contents.banks[title]] for title in contents.grids}
    assert labels == {"SGPR": ["SGPR[8:9]", "SGPR[10:11]"], "VGPR": ["VGPR[200:201]"]}
    assert contents.copy == ("$sgpr10", "$vgpr200")


@pytest.mark.parametrize("width", [300, 1300])
def test_the_register_file_fits_a_screen_and_each_cell_can_be_chosen(width):
    picture = picture_of("registers", replace(AT_COPY, max_width=width))
    assert picture.height < 300
    assert "$vgpr201" in {hit.subject.value for _, hit in picture.targets}


def test_the_header_tells_which_registers_a_function_sets_aside():
    assert {"$sgpr96", "$sgpr99", "$sgpr32"} <= reserved(FUNCTION)
    assert not {"$sgpr0", "$sgpr33", "$sgpr100"} & reserved(FUNCTION)
    assert "$sgpr100" not in maybe_reserved(FUNCTION)
    assert "$sgpr100" in maybe_reserved(read_function("bb.0:\n  S_ENDPGM 0", "amdgcn"))
