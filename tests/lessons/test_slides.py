"""Lessons as a web page and as slides."""

import re
import shutil
from pathlib import Path

import pytest

import mirviz as api
from mirviz.files import SAMPLES

HOMEWORK, RELEASED = SAMPLES / "homework/homework.lesson", Path(__file__).parent / "released"


def sections(path):
    return [re.sub(r"<[^>]+>", "", each) for each in re.findall(r"(?s)<section>.*?</section>", path.read_text("utf-8"))]


def test_only_a_practice_question_is_followed_by_its_solution(mirviz, tmp_path):
    assert mirviz("export", HOMEWORK, "-o", tmp_path / "h.html").exit_code == 0
    asked, solved, *homework = sections(tmp_path / "h.html")
    assert ("Solution" in asked, "Solution. a and h" in solved, len(homework)) == (False, True, 4)
    assert all("Question (" in page for page in homework)
    assert not re.search(r"Solution|spilled|and hope|M\[scale|live[- ](in|out)", " ".join(homework))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_course_is_one_page_and_one_deck(mirviz, tmp_path):
    count = sum(path.read_text("utf-8").count("\n---\n") + 1 for path in RELEASED.glob("*.lesson"))
    api.export_lesson(RELEASED, tmp_path / "course.html", title="Registers")
    contents, *pages = sections(tmp_path / "course.html")
    assert (len(pages), "Registers" in contents, "Calls and real machines" in contents) == (count, True, True)
    assert mirviz("export", RELEASED / "4-colouring.lesson", "-o", tmp_path / "one.pdf").exit_code == 0
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "one.pdf").read_bytes())) == 6


def test_what_does_not_apply_to_a_lesson_is_refused(mirviz, tmp_path):
    assert ".pdf or .html" in mirviz("export", HOMEWORK, "-o", tmp_path / "h.svg").stderr
    assert "only --theme" in mirviz("export", HOMEWORK, "-o", tmp_path / "h.html", "--overlays", "live-sets").stderr
    copy = shutil.copytree(HOMEWORK.parent, tmp_path / "copy") / HOMEWORK.name
    assert "is the input" in mirviz("export", copy, "--format", "html", "-o", copy).stderr
