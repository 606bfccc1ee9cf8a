"""A project reads its input once, and bounds the timelines that it keeps."""

from dataclasses import replace

from mirviz.project.project import Project
from mirviz.sources import Input, Options
from mirviz.view.markup import Markup
from tests.support.workspaces import THREE


def test_a_run_is_reused_until_the_file_changes_and_projects_share_nothing(tmp_path):
    (file := tmp_path / "three.mir").write_text(THREE)
    project = Project(Input(str(file)))
    source = project.source(Options())
    assert project.source(Options()) is source and Project(project.input).source(Options()) is not source
    file.write_text(THREE.replace("three", "renamed"))
    assert project.source(Options()).names() == ["one", "two", "renamed"]


def test_only_timelines_that_can_be_made_again_are_dropped():
    text = "".join(f"---\nname: f{number}\nbody: |\n  bb.0:\n    RET\n...\n" for number in range(40))
    project = Project(Input("many.mir", text.encode()))
    project.saved_functions = {"f1"}
    for number in range(40):
        timeline = project.timeline(Options(()), f"f{number}")
        markup = Markup(labels=((0, "mine"),)) if number == 0 else Markup()
        project.keep(replace(timeline, viewpoint=replace(timeline.viewpoint, markup=markup)))
    assert list(project.timelines) == [f"f{number}" for number in (0, 1, *range(8, 40))]
