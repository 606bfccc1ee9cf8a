"""PHI webs: PHIs that feed one another, the copies between them, and the values that come in from outside.

Two PHIs that only share an outside value, such as a zero, are not one web.
"""

from dataclasses import dataclass
from typing import NamedTuple

from mirviz.analysis.defs_uses import values
from mirviz.mir import Function, Site
from mirviz.mir.analyses import per_function
from mirviz.semantics.copies import is_full_virtual_copy


class WebEdge(NamedTuple):
    source: str
    result: str
    #: The block of a PHI's arm; None for a copy.
    block: int | None


@dataclass(frozen=True, eq=False)
class PhiWeb:
    #: The PHIs and copies by the register that each defines, in layout order.
    members: dict[str, Site]
    #: The values that come in, each with its def if it has exactly one.
    feeds: dict[str, Site | None]
    links: tuple[WebEdge, ...]

    @property
    def phis(self) -> list[Site]:
        return [site for site in self.members.values() if site.instruction.is_phi]

    @property
    def single_value(self) -> str | None:
        return next(iter(self.feeds)) if len(self.feeds) == 1 else None

    @property
    def size(self) -> int:
        return len(self.members) + len(self.feeds)

    def around(self, name: str, most: int) -> "PhiWeb":
        """The part of the web that is nearest to one of its values."""
        neighbours: dict[str, list[str]] = {}
        for source, result, _ in self.links:
            neighbours.setdefault(source, []).append(result)
            neighbours.setdefault(result, []).append(source)
        near = [name]
        for each in near:
            near += [other for other in dict.fromkeys(neighbours.get(each, ())) if other not in near][
                : most - len(near)
            ]
        return PhiWeb(
            {each: site for each, site in self.members.items() if each in near},
            {each: site for each, site in self.feeds.items() if each in near},
            tuple(link for link in self.links if link.source in near and link.result in near),
        )


@per_function
def phi_webs(function: Function) -> tuple[PhiWeb, ...]:
    if not function.has_phis:
        return ()
    import networkx

    index = values(function)
    members = {s.instruction.defs[0].name: s for s in function.sites() if s.instruction.is_phi and s.instruction.defs}
    links: dict[str, list[WebEdge]] = {}
    work = list(members)
    while work:
        result = work.pop()
        line = members[result].instruction
        arms = line.arms if line.is_phi else [(line.operands[1], None)]
        links[result] = [WebEdge(operand.value, result, block) for operand, block in arms]
        for link in links[result]:
            site = None if link.source in members else index.only_def(link.source)
            if site and is_full_virtual_copy(site.instruction):
                members[link.source] = site
                work.append(link.source)

    graph: networkx.Graph[str] = networkx.Graph()
    graph.add_nodes_from(members)
    graph.add_edges_from(link[:2] for result in members for link in links[result] if link.source in members)
    rank = {block.number: position for position, block in enumerate(function.blocks)}
    webs = []
    for component in networkx.connected_components(graph):
        names = sorted(component, key=lambda name: (rank[members[name].at.block], members[name].at.position))
        own = tuple(link for name in names for link in links[name])
        feeds = {
            link.source: index.only_def(link.source.partition(".")[0]) for link in own if link.source not in members
        }
        webs.append(PhiWeb({name: members[name] for name in names}, feeds, own))
    return tuple(webs)
