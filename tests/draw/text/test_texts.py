"""The diff, the assembly and the source as rows, beside the functions and what LLVM prints."""

import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mirviz.draw.overlays import marks_for
from mirviz.draw.shapes import CHAR, Text, columns
from mirviz.draw.text.assembly import AssemblyText
from mirviz.draw.text.diff import DiffLine, Fold, TextDiff
from mirviz.draw.text.source import SourceText
from mirviz.files import SAMPLES
from mirviz.project.project import Project
from mirviz.sources import Input, Options
from mirviz.view.viewpoint import Viewpoint
from tests.support.tools import c_to_ir, ir_to_mir, tool

BRANCHES = """int out(int);
int f(int a) {
  for (int i = 0; i < a; i++)
    if (out(i) > 3)
      return out(7) + 1;
  return 0;
}
"""


def opened(origin, **options):
    first, *rest = pickle.loads(pickle.dumps(list(Project(origin).stream(Options(**options), None))))
    return Viewpoint((first.first, *rest), source=first.source)


@pytest.fixture(scope="module")
def interpreter():
    return opened(Input(str(SAMPLES / "logs" / "interpreter.x86.log"))).steps


@settings(max_examples=25, deadline=None, derandomize=True)
@given(data=st.data())
def test_a_diff_holds_both_functions_and_folds_only_what_is_the_same(interpreter, data):
    ends = tuple(sorted(data.draw(st.integers(0, len(interpreter) - 1)) for _ in range(2)))
    before, after = (interpreter[index].function for index in ends)
    viewpoint = Viewpoint(interpreter, exact=True)
    folded = TextDiff(viewpoint, ends)
    whole = TextDiff(viewpoint, ends, {item.start for item in folded.items if isinstance(item, Fold)})
    if before is after:
        assert not len(whole)
        return
    lines = whole.text().splitlines()
    left, right = ([line[3:] for line in lines if line[:3] in ("   ", f"{sign}  ")] for sign in "-+")
    assert right == [line.text for line in after.instructions()]
    assert sorted(left) == sorted(line.text for line in before.instructions())
    assert [item for item in folded.items if isinstance(item, DiffLine) and item.key] == [
        i for i in whole.items if i.key
    ]

    width = data.draw(st.integers(500, 1600))
    for index in range(0, len(folded), 7):
        for text in (part for part in folded.row(index, width).parts if isinstance(part, Text)):
            edge = width / 2 if text.x < width / 2 and isinstance(folded.items[index], DiffLine) else width
            assert text.x + columns(text.spans) * CHAR <= edge


@pytest.mark.parametrize("target", ["x86-64", "aarch64", "arm", "riscv", "arm64-apple-macos", "x86_64-windows-msvc"])
def test_each_block_of_the_last_step_has_its_assembly(target):
    last = opened(Input("f.c", BRANCHES.encode()), clang=tool("clang-22"), target=target).steps[-1]
    lines = AssemblyText(last.assembly, last.function, False, None).lines
    assert list(dict.fromkeys(block for _, block in lines if block is not None)) == [
        b.number for b in last.function.blocks
    ]
    calls = [block for text, block in lines if re.match(r"\t(call|bl)\w*\t_?out", text)]
    assert calls == [site.at.block for site in last.function.sites() if "@out" in site.instruction.text]
    assert not any(re.match(r"\s*\.(loc|cfi_|cv_loc)", text) for text, _ in lines)


@pytest.mark.parametrize("found", [True, False])
def test_a_mir_file_has_its_source_lines_through_the_metadata_of_its_ir(tmp_path, found):
    mir = ir_to_mir(c_to_ir(f'#line 1 "calls.c"\n{BRANCHES}', "aarch64", "-g"), "-stop-after=finalize-isel")
    (tmp_path / "test.mir").write_text(mir)
    if found:
        (tmp_path / "calls.c").write_text(BRANCHES)
    viewpoint = opened(Input(str(tmp_path / "test.mir")), passes=())
    calls = [site.id for site in viewpoint.function.sites() if site.instruction.opcode == "BL"]
    text = SourceText(viewpoint, "calls.c", None)
    assert sorted(line for line, code in text.code.items() if set(code) & set(calls)) == [4, 5]
    assert len(text) == (8 if found else len(text.code))

    badges = marks_for(
        Viewpoint(viewpoint.steps, overlays=frozenset({"source"}), source=viewpoint.source)
    ).layout.badges
    assert ("; 5 return out(7) + 1;" if found else "; calls.c:5") in [spans[0].text for spans in badges.values()]
