"""The lessons of the release tell the same story. stories.json has each page's step and decisions as it gave them."""

import json
from pathlib import Path

import pytest

from mirviz.lessons.reader import read_lesson

RELEASED = Path(__file__).with_name("released")
TOLD = json.loads((RELEASED / "stories.json").read_text())


@pytest.mark.parametrize("name", TOLD["pages"])
def test_a_released_lesson_makes_the_same_decisions(name):
    for page, told in zip(read_lesson(RELEASED / name).pages, TOLD["pages"][name], strict=True):
        viewpoint, (step, decision, story) = page.timeline.viewpoint, told.split()
        assert (viewpoint.step.name, str(viewpoint.decision)) == (step, decision)
        assert [each.text for each in viewpoint.step.decisions] == TOLD["stories"][int(story)]


@pytest.mark.parametrize(
    ("code", "setting", "is_textbook"),
    [
        ("a = 1\nreturn a", "", True),
        ("a = 1\nreturn a", "> textbook no", False),
        ("bb.0:\n  %a = INPUT\n  RET %a", "", False),
        ("bb.0:\n  %a = INPUT\n  RET %a", "> textbook yes", True),
        ("graph { a -- b }", "", True),
    ],
)
def test_a_lesson_shows_the_textbooks_working_if_it_says_so_or_has_new_code(tmp_path, code, setting, is_textbook):
    (tmp_path / "x.lesson").write_text(f"# T\n```\n{code}\n```\n{setting}\n> step color\nLook.\n")
    (page,) = read_lesson(tmp_path / "x.lesson").pages
    assert ("K = 4" in page.timeline.viewpoint.step.decisions[0].text) == is_textbook
