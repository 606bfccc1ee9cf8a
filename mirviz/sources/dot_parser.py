"""A program that reads DOT from standard input with Graphviz, and prints its attributes, nodes and edges as JSON.

Graphviz's parser is C with global state, and a few lines of DOT can stand for millions of edges. So it runs in a
process of its own, which `dot_graph` ends if it takes too long.
"""

import json
import sys

import pygraphviz


def main(most_items: int) -> None:
    graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode(errors="replace"))
    is_too_large = graph.number_of_nodes() + graph.number_of_edges() > most_items
    edges = () if is_too_large else graph.edges_iter()
    found = {
        "name": graph.name,
        "is_directed": graph.is_directed(),
        "is_too_large": is_too_large,
        "attributes": dict(graph.graph_attr),
        "nodes": {} if is_too_large else {str(node): _attributes(node, graph.node_attr) for node in graph},
        "edges": [(*map(str, edge), _attributes(edge, graph.edge_attr)) for edge in edges],
    }
    json.dump(found, sys.stdout)


def _attributes(item: pygraphviz.Node | pygraphviz.Edge, declared: dict[str, str]) -> dict[str, str]:
    return {key.lower(): value for key in declared if (value := item.attr[key])}


if __name__ == "__main__":
    main(int(sys.argv[1]))
