"""Code as reviews quote it: without labels, with remarks, and with parts left out."""

import pytest

import mirviz as api
from mirviz.errors import MirvizError
from mirviz.mir.reader import Module
from tests.support.cases import CASES

COPY, ADD = "%1:gpr32 = COPY $w0", "%2:gpr32 = ADDWrr %1, %1"
PASTES = {
    "plain": f"{COPY}\n{ADD}",
    "in prose": f"Hi all,\nafter the pass I see this:\n\n{COPY}\n{ADD}\n\nCan %2 go away?\n[someone]\n",
    "in technical prose": f"LLVM gives:\n{COPY}\n{ADD}\nI think %2 is dead, as in %3 = COPY %2.\n",
    "quoted": f"> {COPY}\n> {ADD}\n",
    "fenced": f"Look at `%1 = COPY %0`:\n```mir\n{COPY}\n{ADD}\n```\nThanks\n",
    "in backquotes": f"`{COPY}`\n`{ADD}`\n",
    "a diff": f"   {COPY}\n-  %2:gpr32 = COPY %1\n+  {ADD}\n",
    "from a dump": f"16B\t  {COPY}\n32B\t  {ADD}\n",
    "dots at the margin": f"...\n{COPY}\n...\n{ADD}\n...\n",
    "dots in a block": f"bb.0:\n{COPY}\n...\n{ADD}\n",
    "snipped": f"bb.0:\n  {COPY}\n  [snip]\n  {ADD}\n  …\n",
    "a later block": f"bb.7:\n  {COPY}\n  {ADD}\n",
}


@pytest.mark.parametrize("text", PASTES.values(), ids=PASTES)
def test_a_fragment_opens_and_no_pass_runs_on_it(text):
    (step,) = api.load_text(text)
    assert list(step.instructions.values()) == [COPY, ADD] and step.function.target.name == "aarch64"
    assert "part of a function" in step.notes[0]


@pytest.mark.parametrize(
    "remark",
    ["// not needed", "<-- not needed", "<- not needed", "<=== not needed", "← not needed", "# not needed"],
)
@pytest.mark.parametrize("line", [ADD, '%2:gpr32 = LDRWui @"a//b", 0 :: (load (s32))'])
def test_a_remark_is_kept_apart_from_its_instruction(line, remark):
    module = Module(f"name: f\nbody: |\n  bb.0:\n    {COPY}\n    {line}  {remark}\n    RET_ReallyLR\n")
    assert module.function("f").blocks[0].instructions[1].text == line
    assert module.remarks("f") == ((0, 1, "not needed"),)


def test_a_line_of_carets_or_prose_is_about_the_instruction_above():
    module = Module(f"{COPY}\n  ^~~~ this one\nand later we have\n{ADD}\n")
    assert module.remarks("unnamed") == ((0, 0, "this one"), (0, 0, "and later we have"))


def test_in_a_fragment_a_comment_is_a_remark_unless_a_tool_wrote_it():
    module = Module(f"{COPY} ; <-- why?\n; CHECK: COPY\n{ADD}; a.c:3:4\n; should be a shift\n")
    assert module.remarks("unnamed") == ((0, 0, "why?"), (0, 1, "should be a shift"))


def test_the_first_blocks_of_a_test_in_a_review(reviews):
    text = "\n".join((reviews / "phi-optimization.txt").read_text().split("\n")[298:330])
    assert api.load_text(text)[0].blocks["bb.0"] == ["bb.8", "bb.9"]


def test_blocks_that_a_fragment_only_names_are_empty():
    blocks = api.load_text(f"{ADD}\nCBZW %2, %bb.0\nB %bb.4\nbb.4:\n  RET_ReallyLR\n")[0].blocks
    assert blocks == {"bb.1": ["bb.0", "bb.4"], "bb.4": [], "bb.0": []}


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"{COPY}\n%2:gpr32 = ADDWrr %1 %1\n", 2),
        (f"{COPY}\nSTORE %1 <- %2\n", 2),
        (f"{COPY}\n<<<<<<< HEAD\n{ADD}\n", 2),
        ("%a = COPY %z\n...\n%b = PHI %bb1, %a; %bb2, %b\n", 3),
        ("%1 = add i32 %0, 1\nret i32 %1\n", 1),
        ("bb.0:\n  JMP %bb.3\n", 2),
    ],
)
def test_a_mistake_is_still_reported_at_its_line(text, line):
    with pytest.raises(MirvizError) as raised:
        api.load_text(text)
    assert raised.value.line == line


def test_remarks_become_notes_in_figures_and_workspaces(mirviz, tmp_path):
    (record,) = mirviz("info", CASES / "annotated.txt", "--json").records
    assert [tuple(note.values()) for note in record["notes"]] == [
        ("bb.0:0", "looks wrong"),
        ("bb.0:1", "here"),
        ("bb.0:1", "Code is left out here."),
    ]
    api.load(CASES / "annotated.txt").save(tmp_path / "w.mirviz")
    assert b"looks wrong" in api.load(tmp_path / "w.mirviz").picture().data()


@pytest.mark.parametrize("text", [(CASES / "fragment.txt").read_text(), ADD])
def test_a_fragment_is_neither_ok_nor_broken(mirviz, text):
    (record,) = mirviz("check", "-", "--json", stdin=text).records
    assert record["ok"] is None and "part of a function" in " ".join(record["not_covered"])


def test_a_fold_can_be_tried_on_one_line_of_a_review(reviews):
    text = "\n".join((reviews / "csel-fold.txt").read_text().split("\n")[10:15])
    assert api.load_text(text, passes="csel-fold")["last"]["bb.0:0"] == "%5:gpr32 = COPY %1"
