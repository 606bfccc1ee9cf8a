"""How often each block runs for one run of the function, estimated as LLVM does.

One unit of mass enters a loop at its header and is shared out along the branch weights. The share that leaves tells
how often the loop repeats; the loop then stands as a single node in the region around it. A cycle with several entries
is treated as a loop with several headers, which share the mass as a profile's header weights say, or else evenly. That
is only an estimate, but it is the one that LLVM's allocator goes by.

Three-address code has no branch weights. As in a textbook, each loop around a block makes it run ten times as often.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from mirviz.analysis.flow import Flow, flow
from mirviz.mir import Block, Function
from mirviz.mir.analyses import per_function

#: How often a loop with no exit is taken to repeat.
_ENDLESS = 4096.0
#: LLVM gives no edge a smaller probability.
_LEAST_SHARE = 2.0**-31
#: LLVM keeps frequencies as integers from 1 to this.
_RANGE = 2.0**54
#: Keeps a very deep nest of loops within a float.
_MOST, _DEEPEST = 2.0**900, 100
LOOP_WEIGHT = 10


@dataclass(eq=False)
class _Node:
    """A block, or a whole loop seen from outside."""

    #: The block, or the loop's first header.
    block: int
    #: The share of the mass that goes on to each block.
    shares: Mapping[int, float]
    members: list["_Node"] = field(default_factory=list)
    #: The blocks by which it can be entered.
    entries: tuple[int, ...] = ()
    header_weight: int | None = None
    repeats: float = 1.0
    mass: float = 0.0


@per_function
def frequencies(function: Function) -> Mapping[int, float]:
    """By block number. The entry has 1, and a block that cannot be reached has 0."""
    shape = flow(function)
    found = dict.fromkeys(function.by_number, 0.0)
    if not found:
        return found
    if function.is_three_address:
        return found | {block: loop_weight(shape.depth(block)) for block in shape.order}
    work = [(_whole_function(function, shape), 1.0)]
    for node, runs in work:
        if node.members:
            work += ((member, min(runs * node.repeats * member.mass, _MOST)) for member in node.members)
        else:
            found[node.block] = runs
    least = max(found.values()) / _RANGE
    ticks = {block: max(found[block] // least, 1.0) for block in shape.order}
    return found | {block: count / ticks[shape.entry] for block, count in ticks.items()}


def loop_weight(depth: int) -> float:
    """Return how often a textbook takes code to run that is inside so many loops."""
    return float(LOOP_WEIGHT ** min(depth, _DEEPEST))


def _whole_function(function: Function, shape: Flow) -> _Node:
    rank = shape.rank
    nodes = {
        block.number: _Node(block.number, _shares(block, rank), [], (block.number,), block.header_weight)
        for block in map(function.by_number.__getitem__, rank)
    }

    def region(blocks: list[int]) -> _Node:
        members = [nodes.pop(block) for block in sorted(blocks, key=rank.__getitem__)]
        return _package(_with_cycles_packaged(members, rank), 1)

    for loop in reversed(shape.loops):
        nodes[loop.header] = region(loop.own_blocks + [inner.header for inner in loop.children])
    return region(list(nodes))


def _shares(block: Block, known: Mapping[int, int]) -> Mapping[int, float]:
    shares: dict[int, float] = defaultdict(float)
    for successor, probability in zip(block.successors, block.probabilities, strict=True):
        if successor in known:
            shares[successor] += probability
    return _normalised(shares)


def _normalised(weights: Mapping[int, float]) -> Mapping[int, float]:
    total = sum(weights.values()) or 1.0
    floored = {block: max(weight / total, _LEAST_SHARE) for block, weight in weights.items()}
    total = sum(floored.values())
    return {block: share / total for block, share in floored.items()}


def _package(members: list[_Node], header_count: int) -> _Node:
    """One node for a loop. Its headers come first, and every other edge inside it leads forwards."""
    headers = members[:header_count]
    returned = {header.block: 0.0 for header in headers}
    inside = {entry: member for member in members for entry in member.entries}
    exits: dict[int, float] = defaultdict(float)
    ended = 0.0
    profiled = [header.header_weight for header in headers if header.header_weight is not None and header_count > 1]
    lightest = min(profiled, default=1)
    weights = [
        header.header_weight if profiled and header.header_weight is not None else lightest for header in headers
    ]
    total_weight = sum(weights) or 1
    for header, weight in zip(headers, weights, strict=True):
        header.mass = weight / total_weight
    for member in members:
        ended += 0.0 if member.shares else member.mass
        for block, share in member.shares.items():
            if block in returned:
                returned[block] += member.mass * share
            elif block in inside:
                inside[block].mass += member.mass * share
            else:
                exits[block] += member.mass * share
        member.shares = {}  # each loop of a deep nest may have as many exits as there are loops
    total_returned = sum(returned.values())
    for header in headers:
        if returned[header.block] and not profiled:
            header.mass = returned[header.block] / total_returned
    leaving = ended + sum(exits.values())
    repeats = 1 / max(leaving, 2.0**-64) if leaving else _ENDLESS
    return _Node(members[0].block, _normalised(exits), members, tuple(returned), members[0].header_weight, repeats)


def _with_cycles_packaged(members: list[_Node], rank: Mapping[int, int]) -> list[_Node]:
    """The members of a region, in an order in which only the edges to its header lead backwards."""
    nodes = {member.block: member for member in members}
    edges = [(a, b) for a, node in nodes.items() for b in node.shares if b in nodes and b != members[0].block]
    if all(rank[a] < rank[b] for a, b in edges):
        return members
    import networkx

    graph = networkx.DiGraph(edges)
    graph.add_nodes_from(nodes)
    components = networkx.condensation(graph)

    def packaged() -> Iterator[_Node]:
        for index in networkx.topological_sort(components):
            cycle = components.nodes[index]["members"]
            entries = {block for block in cycle if not cycle.issuperset(graph.pred[block])}
            # The targets of back edges are headers too, which breaks the cycles inside this one.
            headers = entries | {b for b in cycle for a in graph.pred[b] if a not in entries and rank[a] >= rank[b]}
            inside = [nodes[block] for block in sorted(cycle, key=lambda block: (block not in headers, rank[block]))]
            yield _package(inside, len(headers)) if len(inside) > 1 else inside[0]

    return list(packaged())
