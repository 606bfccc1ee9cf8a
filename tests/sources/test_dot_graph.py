"""A bare interference graph in DOT."""

import re

import pytest

import mirviz
from mirviz.errors import MirvizError

GRAPH = """graph puzzle {
  K = 2
  node [cost=4]
  a [cost=9]; b; c [cost=1]; eax [precoloured=true]
  a -- b -- c -- a
  d -- eax
  d -- b [style=dashed]
}
"""


def test_it_is_coloured_with_its_own_k_and_costs():
    decisions = mirviz.load_text(GRAPH)["color"].decisions
    assert "c has the least cost over degree, 1/2 = 0.50" in " ".join(decisions)
    assert decisions[-1].startswith("c got no register")
    assert mirviz.load_text(GRAPH, registers=3)["color"].decisions[-1].startswith("Every node has a register")


@pytest.mark.parametrize("step", ["input", "color"])
def test_the_graph_that_is_exported_is_the_graph_that_was_given(tmp_path, step):
    import pygraphviz

    mirviz.load_text(GRAPH).save(tmp_path / "saved.mirviz")
    mirviz.load(tmp_path / "saved.mirviz")[step].picture("interference").save(tmp_path / "out.dot")
    graph = pygraphviz.AGraph(str(tmp_path / "out.dot"))
    edges = {
        (*sorted(end.split("%")[-1].lstrip("$") for end in edge), edge.attr["style"] == "dashed")
        for edge in graph.edges()
    }
    assert edges == {("a", "b", False), ("b", "c", False), ("a", "c", False), ("d", "eax", False), ("b", "d", True)}


def test_a_pass_that_needs_code_says_so():
    assert "only a graph" in mirviz.load_text(GRAPH, passes="linear-scan")["last"].stopped


_MANY = " ".join(f"n{number}" for number in range(200))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("graph {\n a -- b\n c -- ;\n}", 3, "not DOT"),
        ("digraph { a -> b }", 1, "no directions"),
        ("graph {\n a -- a }", 2, "edge to itself"),
        ('graph {\n a [cost="-1"] }', 2, "must be a number"),
        ('graph {\n "<b>x" }', 2, "a node's name"),
        ("graph {\n a [register=r1] }", 2, "named after its register"),
        ("graph {\n K=0; a }", 2, "K must be"),
        ("graph { r1 -- r2 }", 1, "no node to colour"),
        ("", 1, "DOT"),
        pytest.param(f"graph {{ {{{_MANY}}} -- {{{_MANY}}} }}", 1, "at most", id="large"),
        pytest.param("graph " + "{" * 50_000, 1, "DOT", id="deep"),
    ],
)
def test_a_mistake_is_located(text, line, words):
    with pytest.raises(MirvizError, match=f"^g.dot:{line}:.*{re.escape(words)}"):
        mirviz.load_text(text, name="g.dot")
