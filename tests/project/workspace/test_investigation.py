"""A workspace with several functions and a comparison, through the commands and the Python API."""

import json

import pytest

import mirviz as api
from mirviz.errors import MirvizError
from mirviz.project.project import Project
from mirviz.project.workspace import archive, functions
from mirviz.sources import Input, Options
from tests.support.tools import tool
from tests.support.workspaces import THREE, edited, investigation, members, reopened, zipped

HEADER = """static inline int twice(int x) { return x + x; }
static inline int secret(int x) { return x * 31337; }
"""
PROGRAM = """#include "util.h"
int first(int x) { return twice(x); }
int second(int x, int y) { return x / y; }
int third(int x) { return secret(x); }
"""


def read_whole(data):
    return next(Project(Input("work.mirviz", data)).stream(Options(), None))


def test_commands_say_of_each_saved_function_what_they_say_of_the_input(mirviz, tmp_path, monkeypatch):
    tool("clang-22")
    (tmp_path / "util.h").write_text(HEADER)
    (program := tmp_path / "a.c").write_text(PROGRAM)
    second = api.load(program, "second")
    second.open("first")
    second.save(workspace := tmp_path / "work.mirviz")
    expected = mirviz("steps", program, "--json").records[:2]
    monkeypatch.setattr("subprocess.Popen", lambda command, **_: pytest.fail(f"ran {command}"))

    found = mirviz("steps", workspace, "--json").records
    assert [(each["function"], each["steps"]) for each in found] == [(e["function"], e["steps"]) for e in expected]
    assert api.load(workspace).name == "second" and "idiv" in api.load(workspace)["last"].assembly
    first = reopened(workspace.read_bytes(), "first")
    assert HEADER.split("\n")[0] in map(first.source.text, first.source.places(first.function).values())
    parts = members(workspace.read_bytes())
    assert [name for name in parts if name.endswith("input")] == ["input"]
    assert not any(b"31337" in data for data in parts.values())


def test_saving_over_a_workspace_adds_to_what_it_holds(tmp_path):
    (workspace := tmp_path / "work.mirviz").write_bytes(investigation())
    api.load(workspace, "three").save(workspace)
    work = read_whole(workspace.read_bytes())
    assert [each.name for each in work.timelines] == ["three", "one", "two"]
    assert [each.titles for each in work.comparisons] == [("old", "new")]
    with pytest.raises(MirvizError, match="choose another name"):
        api.load(workspace, "one", passes="dce").save(workspace)


def test_each_function_keeps_its_own_options(mirviz, tmp_path):
    (file := tmp_path / "three.mir").write_text(THREE)
    api.load(file, "one", passes="dce").save(first := tmp_path / "first.mirviz")
    api.load(first, "two", passes="linear-scan").save(both := tmp_path / "both.mirviz")
    records = mirviz("steps", both, "--json").records
    assert [[step["pass"] for step in each["steps"]] for each in records] == [["dce"], ["linear-scan"]]
    assert "choose one with --function" in mirviz("run", both).stderr


def test_compare_reads_the_comparison_of_a_workspace(mirviz, tmp_path):
    a, b = (api.load_text(text, "two", name="a.mir") for text in (THREE, THREE.replace("NOT", "SWAP")))
    a.save(plain := tmp_path / "plain.mirviz")
    a.save(workspace := tmp_path / "work.mirviz", compare=b)
    result = mirviz("compare", workspace, "--json")
    (difference,) = [each for each in result.records[0]["differences"] if each["a"]]
    assert result.exit_code == 1 and difference["a"]["text"] == "%1 = NOT %0"
    assert "give a second file" in mirviz("compare", plain).stderr


def test_the_same_investigation_gives_the_same_bytes(tmp_path):
    (workspace := tmp_path / "work.mirviz").write_bytes(data := investigation())
    api.load(workspace).save(workspace)
    assert workspace.read_bytes() == data
    assert json.loads(members(data)["index.json"])["timelines"][0] == {"function": "two", "folder": 1}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda index: index["timelines"].clear(), "$.timelines"),
        (lambda index: index["timelines"][0].update(folder=9), "no '9/run.json'"),
        (lambda index: index["timelines"][0].update(input=1), "no '1/input'"),
        (lambda index: index["timelines"][0].update(function="three"), "another function"),
        (lambda index: index["timelines"][0].update(function="one"), "a function twice"),
        (lambda index: index["comparisons"][0].update(a=index["timelines"]), "a folder twice"),
    ],
)
def test_a_damaged_index_is_refused(change, said):
    with pytest.raises(MirvizError, match="is damaged") as raised:
        read_whole(edited(investigation(), "index.json", change))
    assert said in raised.value.message


def test_the_limits_are_for_all_timelines_together(monkeypatch):
    data = investigation()
    largest = max(len(text) for name, text in members(data).items() if name.endswith("steps.json"))
    with monkeypatch.context() as patch:
        patch.setitem(archive.LIMITS, archive.STEPS, largest)
        with pytest.raises(MirvizError, match="too large to open"):
            read_whole(zipped(members(data)))
    monkeypatch.setattr(functions, "MOST_INSTRUCTIONS", max(each.size for each in read_whole(data).every_timeline()))
    for attempt in (lambda: read_whole(data), investigation):
        with pytest.raises(MirvizError, match="over the limit"):
            attempt()
