"""A scheduling region as the command line and the API give it, with places such as `bb.1:0` for its instructions."""

from dataclasses import dataclass

from mirviz.mir import Function
from mirviz.timeline.schedule import EXIT, Region

#: Stands in place of an instruction for the end of the region.
END = "end"


@dataclass(frozen=True)
class NodeReport:
    at: str
    latency: int
    depth: int
    height: int
    reason: str


@dataclass(frozen=True)
class EdgeReport:
    source: str
    target: str
    kind: str
    latency: int
    register: str


@dataclass(frozen=True)
class RegionReport:
    #: In their order before the pass. Every place is in the code after it.
    nodes: list[NodeReport]
    edges: list[EdgeReport]
    order: list[str]
    critical_path: list[str]
    critical_length: int


def describe_region(region: Region, function: Function) -> RegionReport:
    sites = (function.find(node.instruction) for node in region.nodes)
    places = {number: str(site.at) for number, site in enumerate(sites) if site} | {EXIT: END}
    path = region.critical_path
    return RegionReport(
        [NodeReport(places[number], *node[1:]) for number, node in enumerate(region.nodes)],
        [EdgeReport(places[edge.source], places[edge.target], *edge[2:]) for edge in region.edges],
        [places[number] for number in region.order],
        [places[number] for number in (*(edge.source for edge in path[:1]), *(edge.target for edge in path))],
        region.critical_length,
    )
