"""Graphs to lay out: written by hand, generated like structured programs, and the extremes that real code reaches."""

from itertools import count, pairwise
from random import Random

from hypothesis import strategies as st

from mirviz.layout import Graph


def shape_of(edges, nodes=()):
    """From pairs, or from text such as `0>1 0>2`. Nodes come in the order in which they are first named."""
    if isinstance(edges, str):
        edges = [tuple(map(int, edge.split(">"))) for edge in edges.split()]
    edges = tuple(dict.fromkeys(edges))
    return Graph(tuple(dict.fromkeys([*nodes, *(node for edge in edges for node in edge)])), edges)


def sizes_of(shape, seed=0, widths=(150, 600)):
    random = Random(seed)
    return {node: (random.randint(*widths) + 0.4, random.choice([40, 55, 70, 130, 600])) for node in shape.nodes}


def chain(blocks):
    return shape_of(pairwise(range(blocks)))


def early_exits(blocks):
    return shape_of(edge for block in range(blocks - 1) for edge in [(block, block + 1), (block, blocks - 1)])


def nested_loops(blocks):
    return shape_of([*pairwise(range(blocks)), *((blocks - 1 - head, head) for head in range(blocks // 2))])


def switch(cases):
    return shape_of(edge for case in range(2, cases + 2) for edge in [(0, case), (case, 1)])


def interpreter(handlers, jumps=None):
    """After tail duplication each handler ends in its own indirect jump, to some of the others or to all."""
    random = Random(handlers)
    everyone = range(1, handlers + 1)
    edges = [(0, handler) for handler in everyone]
    for handler in everyone[1:]:
        edges += [(handler, target) for target in (random.sample(everyone, jumps) if jumps else everyone)]
    return shape_of([*edges, (1, handlers + 1)])


def tangle(blocks):
    random = Random(blocks)
    return shape_of([*pairwise(range(blocks)), *((block, random.randrange(blocks)) for block in range(blocks))])


def program(blocks, seed=0, gotos=0.0):
    """Sequences, ifs, diamonds and loops, nested at random; with `gotos`, that share of blocks also jump anywhere."""
    random, fresh = Random(seed), count(2)
    successors = {0: [1], 1: []}
    plain = [0]
    while len(successors) < blocks:
        head = plain.pop(random.randrange(len(plain)))
        body, other, join = next(fresh), next(fresh), next(fresh)
        arms = random.choice(
            [
                {head: [body, other], body: [join], other: [join]},
                {head: [body, join], body: [other], other: [join]},
                {head: [body], body: [other, join], other: [body]},
                {head: [body], body: [other], other: [body, join]},
            ]
        )
        successors |= {join: successors[head], **arms}
        plain += [block for block in (body, other, join) if len(successors[block]) == 1]
    edges = [(block, target) for block, targets in successors.items() for target in targets]
    jumps = [(block, random.choice(plain)) for block in plain if random.random() < gotos]
    return shape_of(edges + jumps)


@st.composite
def graphs(draw, most=14):
    """Any directed graph at all: empty, in pieces, irreducible, with self loops."""
    nodes = draw(st.lists(st.integers(-50, 10**12), max_size=most, unique=True))
    if not nodes:
        return Graph((), ())
    random = Random(draw(st.integers(0, 1000)))
    edges = draw(st.integers(0, draw(st.sampled_from([2, 3, 12])) * len(nodes)))
    return shape_of([(random.choice(nodes), random.choice(nodes)) for _ in range(edges)], nodes)
