"""An interference graph that was given with no code. It is held in the header of a function that has no blocks."""

from typing import Annotated

import msgspec

from mirviz.mir.analyses import per_function
from mirviz.mir.function import GIVEN_GRAPH, Function

_Name = Annotated[str, msgspec.Meta(pattern=r"^[%$]\w")]
_Cost = Annotated[float, msgspec.Meta(ge=0)]


class GivenGraph(msgspec.Struct, frozen=True):
    #: Each node with its spill cost. The name of a precoloured node begins with `$`, and of any other with `%`.
    nodes: tuple[tuple[_Name, _Cost], ...]
    edges: tuple[tuple[str, str], ...]
    moves: tuple[tuple[str, str], ...]
    #: K, or 0 if the graph does not state it.
    registers: Annotated[int, msgspec.Meta(ge=0)]

    @property
    def precoloured(self) -> list[str]:
        return [name for name, _ in self.nodes if name[0] == "$"]

    def neighbours(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {name: set() for name, _ in self.nodes}
        for one, other in self.edges:
            found[one].add(other)
            found[other].add(one)
        return found

    def as_mir(self, name: str) -> str:
        name_text, graph_text = (msgspec.json.encode(each).decode() for each in (name, self))
        return f"name: {name_text}\n{GIVEN_GRAPH}: {graph_text}\n"


def given_graph(function: Function) -> GivenGraph | None:
    """Return the graph that stands in place of a function's code. One that is damaged counts as none."""
    return _read(function) if function.is_bare_graph else None


@per_function
def _read(function: Function) -> GivenGraph | None:
    try:
        graph = msgspec.convert(function.header.values[GIVEN_GRAPH], GivenGraph, strict=False)
    except msgspec.ValidationError:
        return None
    names = dict(graph.nodes)
    is_sound = all(a != b and a in names and b in names for a, b in (*graph.edges, *graph.moves))
    return graph if is_sound and names else None
