"""Time the layout beside default `dot` on the same boxes, and show how its cost grows on the extreme shapes.

    python -m tests.benchmarks.layout [--limit SECONDS] [--largest N] [FILE.mir ...]

All times are CPU time. `dot` runs in a process of its own and is stopped at the limit.
"""

import argparse
import gc
import multiprocessing
import pickle
import resource
import time
from functools import partial
from itertools import combinations
from pathlib import Path
from random import Random

import networkx  # noqa: F401  so that no graph is charged for loading it
import pygraphviz
from rich.console import Console
from rich.table import Table

from mirviz.files import decode, read_bytes
from mirviz.layout import dot_layout, fits_dot, neato_boxes, order, place
from mirviz.mir.reader import Module
from tests.layout import shapes
from tests.layout.checks import assert_sound, crossings, routes_of

EXTREMES = {
    "chain": (shapes.chain, 20_000),
    "early exits": (shapes.early_exits, 20_000),
    "nested loops": (shapes.nested_loops, 20_000),
    "structured": (shapes.program, 10_000),
    "with gotos": (partial(shapes.program, gotos=0.1), 1_000),
    "switch": (shapes.switch, 1_000),
    "interpreter, 30 jumps each": (partial(shapes.interpreter, jumps=30), 1_000),
    "interpreter, all to all": (shapes.interpreter, 1_000),
    "random jumps": (shapes.tangle, 1_000),
}


def timed(work, *arguments, repeats=1):
    """The least time of some runs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work(*arguments)
        times.append(time.process_time() - start)
    return min(times), result


def default_dot(shape, sizes, limit, seconds):
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
    graph = pygraphviz.AGraph(directed=True)
    for node, (width, height) in sizes.items():
        graph.add_node(node, shape="box", label="", fixedsize=True, width=width / 72, height=height / 72)
    graph.add_edges_from(shape.edges)
    seconds.value, _ = timed(graph.layout, "dot")


def time_dot(shape, sizes, limit):
    """Its time and whether it finished."""
    seconds = multiprocessing.Value("d", -1.0)
    process = multiprocessing.Process(target=default_dot, args=(shape, sizes, limit, seconds))
    process.start()
    process.join()
    return (seconds.value, True) if seconds.value >= 0 else (limit, False)


def largest_functions(path, count):
    module = Module(decode(read_bytes(path)), str(path))
    for name in sorted(module.names, key=module.size, reverse=True)[:count]:
        blocks = module.function(name).blocks
        edges = [(block.number, successor) for block in blocks for successor in block.successors]
        sizes = {}
        for block in blocks:
            longest = max((len(instruction.text) for instruction in block.instructions), default=0)
            sizes[block.number] = min(max(7.2 * longest, 150), 600), 26 + 15 * len(block.instructions)
        yield f"{path.stem} {name}", shapes.shape_of(edges, sizes), sizes


def time_ours(shape, sizes):
    """The times to order, to place and to route. The result must be sound."""
    ordering_time, ordering = timed(order, shape)
    placing_time, layout = timed(place, ordering, sizes, repeats=3)
    routing_time, _ = timed(routes_of, shape, layout)
    assert_sound(shape, sizes, layout)
    return ordering_time, placing_time, routing_time


def against_dot(workloads, limit):
    table = Table("graph", "blocks", "edges", "order s", "place ms", "all routes ms", "dot s", "faster")
    for name, shape, sizes in workloads:
        ordering_time, placing_time, routing_time = time_ours(shape, sizes)
        dot_time, finished = time_dot(shape, sizes, limit)
        over = "" if finished else ">"
        table.add_row(
            name,
            str(len(shape.nodes)),
            str(len(shape.edges)),
            f"{ordering_time:.2f}",
            f"{1000 * placing_time:.1f}",
            f"{1000 * routing_time:.1f}",
            f"{over}{dot_time:.2f}",
            f"{over}{dot_time / (ordering_time + placing_time + routing_time):.1f}×",
        )
    return table


def growth():
    table = Table("shape", "blocks", "edges", "order s", "fallback s", "unpickle ms", "place ms", "growth")
    for name, (make, full) in EXTREMES.items():
        totals = []
        for shape in map(make, (full // 10, full)):
            ordering_time, ordering = timed(order, shape, repeats=2)
            placing_time, _ = timed(place, ordering, shapes.sizes_of(shape), repeats=3)
            totals.append(ordering_time + placing_time)
            table.add_row(
                name,
                str(len(shape.nodes)),
                str(len(shape.edges)),
                f"{ordering_time:.2f}",
                f"{timed(order, shape, None, False)[0]:.2f}",
                f"{1000 * timed(pickle.loads, pickle.dumps(ordering))[0]:.1f}",
                f"{1000 * placing_time:.1f}",
                f"{totals[1] / totals[0]:.1f}×" if totals[1:] else "",
            )
    return table


def clarity(workloads):
    table = Table("graph", "crossings", "without Graphviz", "width", "height", "--layout dot s")
    for name, shape, sizes in workloads:
        layout, fallback = (place(order(shape, use_dot=use_dot), sizes) for use_dot in (True, False))
        counts = (len(crossings(shape, layout)), len(crossings(shape, fallback)), layout.width, layout.height)
        splines = f"{timed(dot_layout, shape, sizes)[0]:.2f}" if fits_dot(shape) else "too large"
        table.add_row(name, *(f"{count:,.0f}" for count in counts), splines)
    return table


def undirected():
    table = Table("neato: nodes", "edges", "ms")
    pairs = list(combinations(range(40), 2))
    for edges in Random(0).sample(pairs, 120), pairs:
        seconds, _ = timed(neato_boxes, shapes.shape_of(edges, range(40)), dict.fromkeys(range(40), (50, 24)))
        table.add_row("40", str(len(edges)), f"{1000 * seconds:.1f}")
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--limit", type=int, default=20, help="seconds that dot may take on one graph")
    parser.add_argument("--largest", type=int, default=3, help="how many functions of each file")
    options = parser.parse_args()
    gc.set_threshold(100_000, 20, 100)  # as the window's worker does
    generated = {
        "structured": shapes.program(1500),
        "with gotos": shapes.program(800, gotos=0.05),
        "early exits": shapes.early_exits(200),
        "interpreter": shapes.interpreter(100, jumps=12),
    }
    workloads = [(name, shape, shapes.sizes_of(shape)) for name, shape in generated.items()]
    workloads += [function for path in options.files for function in largest_functions(path, options.largest)]
    Console(width=140).print(against_dot(workloads, options.limit), clarity(workloads), growth(), undirected())


if __name__ == "__main__":
    main()
