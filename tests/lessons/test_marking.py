"""Mark sheets of honest, careless, damaged and forged workspaces."""

import csv
import shutil
import subprocess

import pytest

import mirviz as api
from mirviz.files import SAMPLES
from mirviz.lessons.progress import Progress
from mirviz.lessons.reader import read_lesson
from mirviz.project.timelines import Investigation
from mirviz.project.workspace.writing import pack_workspace
from tests.support.workspaces import edited

LESSON, CODE = SAMPLES / "homework/homework.lesson", SAMPLES / "homework/horner.tac"
#: Worked by hand. `scale` is a parameter that is read once, so its spill costs one load.
RIGHT = {
    "live-in loop": "n, sum, scale",
    "live-out loop:1": "t sum n scale",
    "spill": "scale",
    "colouring": "scale=spill n=r1 sum=r2 t=r3 y=r1",
}


def hand_in(path, answers, *edits):
    """Save the workspace of a student who may have edited the lesson's files."""
    folder = shutil.copytree(LESSON.parent, path.with_suffix(""))
    for file in folder.iterdir():
        for old, new in edits:
            file.write_text(file.read_text().replace(old, new))
    progress = Progress(read_lesson(folder / LESSON.name))
    progress.answers = answers
    path.write_bytes(pack_workspace(Investigation(progress.view(progress.page).timeline, lesson=progress.saved()))[0])
    return path


def first_fit(graph, k, costs):
    registers, spills = {}, []
    for value in sorted(graph, key=costs.get, reverse=True):
        if free := set(range(k)) - {registers.get(other) for other in graph[value]}:
            registers[value] = min(free)
        else:
            spills.append(value)
    return registers, spills


def careless(graph):
    return dict.fromkeys(graph, 0), []


def allocated(path, code=CODE, **options):
    api.load(code, passes=None if "allocator" in options else "color", **{"registers": 3, **options}).save(path)
    return path


def earned(row):
    return [answer["earned"] for answer in row["answers"]]


def test_a_class_is_marked_whatever_it_hands_in(mirviz, tmp_path, monkeypatch):
    files = [
        hand_in(tmp_path / "ada.mirviz", RIGHT),
        tmp_path / "cut.mirviz",
        hand_in(tmp_path / "bob.mirviz", {**RIGHT, "spill": "t", "colouring": "scale=r1 n=r1 sum=r2 t=r3 y=r1"}),
        tmp_path / "mine.py",
        tmp_path / "absent.mirviz",
        hand_in(tmp_path / "idle.mirviz", {}),
    ]
    files[1].write_bytes(files[0].read_bytes()[:900])
    files[3].write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.setattr(subprocess, "Popen", None)
    for command in (["check"], ["stats", "--summary"]):
        for named in ([], ["--lesson", LESSON]):
            result = mirviz(*command, *files, *named, "--json")
            ada, cut, bob, script, absent, idle = result.records
            assert (earned(ada), ada["earned"], ada["marks"], ada["ok"], ada["cost"]) == ([1, 1, 2, 4], 8, 8, True, 1)
            assert (earned(bob), bob["ok"], bob["cost"], earned(idle)) == ([1, 1, 0, 0], False, None, [0, 0, 0, 0])
            assert ("damaged" in cut["error"], "no workspace" in script["error"], "error" in absent) == (True,) * 3
            assert result.exit_code == 2
    assert not (tmp_path / "ran").exists()
    table = mirviz("check", files[0], files[2])
    assert (table.exit_code, "scale and n interfere" in table.stdout, "8/8" in table.stdout) == (1, True, True)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("registers 3\n> solution hidden", "registers 3"), "solution or hints open"),
        (("> ask colouring", "> registers 4\n> ask colouring"), "with K = 4, not K = 3"),
        (("y = sum * scale", "y = sum * scale\n  y = y + n"), "other code"),
        (("> ask spill\n> marks 2\n", ""), "does not ask 'spill'"),
    ],
)
def test_a_changed_exercise_is_noticed(mirviz, tmp_path, edit, words):
    honest = [hand_in(tmp_path / f"{name}.mirviz", RIGHT, ("Mind the", name)) for name in ("ada", "bob")]
    eve = hand_in(tmp_path / "eve.mirviz", {**RIGHT, "colouring": "scale=r4 n=r1 sum=r2 t=r3 y=r1"}, edit)
    *others, row = mirviz("check", *honest, eve, "--lesson", LESSON, "--json").records
    assert (words in row["changes"][0], row["ok"], earned(row)[-1]) == (True, False, 0)
    assert [each["changes"] for each in others] == [[], []]
    assert [bool(each["changes"]) for each in mirviz("check", *honest, eve, "--json").records] == [False, False, True]


def test_students_allocators_are_proved_and_scored(mirviz, tmp_path):
    (other := tmp_path / "easy.tac").write_text(CODE.read_text().replace("sum * scale", "sum"))
    files = [
        allocated(tmp_path / "fit.mirviz", allocator=first_fit),
        allocated(tmp_path / "careless.mirviz", allocator=careless),
        allocated(tmp_path / "four.mirviz", allocator=first_fit, registers=4),
        allocated(tmp_path / "easy.mirviz", other, allocator=first_fit),
        allocated(tmp_path / "lazy.mirviz"),
        tmp_path / "forged.mirviz",
    ]
    files[-1].write_bytes(edited(files[2].read_bytes(), "run.json", lambda run: run.update(registers=3)))
    fit, bad, four, easy, lazy, forged = rows = mirviz("check", *files, "--lesson", LESSON, "--json").records
    assert [earned(row)[-1] for row in rows] == [4, 0, 0, 0, 0, 0]
    assert (fit["cost"], fit["reloads"], "collide" in bad["problems"][0]["message"]) == (1, 1, True)
    assert ("K = 4, not K = 3" in four["changes"][0], "not that of any page" in easy["changes"][0]) == (True, True)
    assert (lazy["allocations"], "not among the 3" in forged["allocations"][0]["reason"]) == ([], True)
    rows = mirviz("stats", "--summary", *files[:3], "--registers", 3, "--json").records
    assert [(row["ok"], row["cost"]) for row in rows] == [(True, 1), (False, None), (False, None)]


def test_a_spreadsheet_finds_no_formula_in_the_csv(mirviz, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hand_in(tmp_path / "=1+1.mirviz", {**RIGHT, "colouring": "n=r1"})
    hand_in(tmp_path / "zoë;@x.mirviz", RIGHT)
    assert mirviz("stats", "--summary", "=1+1.mirviz", "zoë;@x.mirviz", "--csv", "marks.csv").exit_code == 0
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["file"], row["earned"], row["spill"]) for row in rows] == [
        ("'=1+1.mirviz", "4", "2"),
        ("zoë;'@x.mirviz", "8", "2"),
    ]
    assert "is the input" in mirviz("check", "=1+1.mirviz", "--csv", "=1+1.mirviz").stderr


def test_a_script_marks_and_keeps_the_answers_when_it_saves(tmp_path):
    api.load(hand_in(tmp_path / "ada.mirviz", RIGHT)).save(tmp_path / "copy.mirviz")
    assert api.mark([tmp_path / "copy.mirviz"], LESSON)[0]["earned"] == 8


def test_modules_are_summed_up_one_after_another(mirviz, tmp_path):
    files = SAMPLES / "exercise.mir", tmp_path / "absent.mir", SAMPLES / "lessons/puzzle.mir"
    result = mirviz("stats", "--summary", *files, "--json")
    assert ([row["file"] for row in result.records], result.exit_code) == (list(map(str, files)), 2)
