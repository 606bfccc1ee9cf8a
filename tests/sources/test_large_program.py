"""One function of a large program is written as MIR without the others. It must be what the whole module gives."""

import pytest

from mirviz.mir.reader import Module
from mirviz.project.allocator_comparison import compare_allocators
from mirviz.project.failures.checking import Checker
from mirviz.sources import Input, Options, open_source
from tests.sources.test_many_functions import LINKED, REPEATED
from tests.support.pipelines import outline
from tests.support.tools import c_to_ir, tool
from tests.support.workspaces import timeline_of

PASSES = ("llc:machine-cse", "phi-elim", "two-address", "color")


@pytest.fixture
def both(monkeypatch):
    """Gives what a question's answer is when the program counts as small, and when it counts as large."""
    tool("llc-22"), tool("clang-22")

    def answers(question):
        small = question()
        monkeypatch.setattr("mirviz.sources.pipeline._LEAST_WORK_ALONE", 0)
        return small, question()

    return answers


def linked(language):
    data = LINKED.encode() if language == "c" else c_to_ir(LINKED, "aarch64", "-fno-inline", "-g").encode()
    return Input(f"x.{language}", data)


@pytest.mark.parametrize("language", ["c", "ll"])
def test_chosen_passes_give_the_same_steps_and_source_lines(both, language):
    def question():
        timeline = timeline_of(linked(language), "pick", passes=PASSES)
        opened, viewpoint = timeline.opened, timeline.viewpoint
        places = list(viewpoint.source.places(viewpoint.function).values())
        assert any(places)
        return opened.entries[-1].name, [(step.name, outline(step.function)) for step in viewpoint.steps], places

    small, large = both(question)
    assert small == large


@pytest.mark.parametrize("language", ["c", "ll"])
def test_the_allocators_get_the_same_code_without_the_other_functions(both, language):
    def question():
        source = open_source(linked(language), Options(flags=("-fno-inline",) * (language == "c")))
        names = Module(source.mir_of("hidden", "livevars")).names
        return names, list(compare_allocators(source, "pick")), outline(source.first("pick"))

    (all_names, *small), (few_names, *large) = both(question)
    assert small == large and all(row.totals for row in large[0])
    assert "pick" in all_names and few_names == ("hidden",)


def test_the_whole_module_is_written_where_the_function_is_other_code_alone(both):
    origin = Input("x.ll", c_to_ir(REPEATED, "aarch64", "-Oz").encode())
    small, large = both(lambda: open_source(origin).mir_of("f1", "unpack-mi-bundles"))
    assert small == large and "OUTLINED_FUNCTION" in large


def test_all_functions_can_still_be_checked_and_written(both):
    def question():
        source = open_source(linked("ll"), Options(PASSES[1:]))
        names = source.names()
        return [Checker(source, names).verdict(name) for name in names], source.to_mir(["pick"], "last")

    small, large = both(question)
    assert small == large
