"""The textbook's working, held against the book's algorithms written out slowly on sets."""

import itertools
import random

import pytest

import mirviz
from mirviz.passes import Settings
from mirviz.sources import Input, Options, open_source
from tests.support.cases import CASES
from tests.support.three_address import evaluate, generate, live_sets, parameters, source

_MOVES = ("simplify", "briggs", "george", "precolour", "freeze", "potential-spill", "select", "spill")


def last_step(text, passes, name="p.tac", **settings):
    found = open_source(Input(name, text.encode()), Options((passes,), settings=Settings(**settings)))
    return list(found.steps(found.names(None)[0]))[-1]


def build(lines, registers):
    """Appel's Build: the edges, the moves and the costs. A call defines all registers but the last."""
    live_in, live_out = live_sets(lines)
    edges = {frozenset(pair) for pair in (*itertools.combinations(live_in[0], 2),)}
    costs = {}
    for line, live in zip(lines, live_out, strict=True):
        for name in (*line.defs, *dict.fromkeys(line.uses)):
            costs[name] = costs.get(name, 0) + 10**line.depth
        edges |= {frozenset((d, v)) for d in line.defs for v in live - set(line.uses * line.is_move) if d != v}
        edges |= {frozenset((r, v)) for r in registers[:-1] * line.is_call for v in live - {r, *line.defs}}
    moves = list(dict.fromkeys(frozenset((*line.defs, *line.uses)) for line in lines if line.is_move))
    return {name: cost for name, cost in costs.items() if name not in registers}, edges, moves


def colour_by_hand(costs, edges, moves, registers, has_precoloured):
    """Yield the first round's decisions. Every degree is counted anew, and ties go to the node that is named first."""
    k, order, costs, moves = len(registers), list(costs), dict(costs), list(moves)
    left, stack, members = list(order), [], {name: [name] for name in (*order, *registers)}

    def around(node, edges_now=None):
        return {n for edge in edges_now or edges if node in edge for n in edge - {node} if n in (*left, *registers)}

    def high(node, edges_now=None):
        return node in registers or len(around(node, edges_now)) >= k

    def renamed(pairs, gone, kept):
        return [frozenset(kept if n == gone else n for n in pair) for pair in pairs]

    def george(gone, kept):
        return all(n in registers or not high(n) or frozenset((n, kept)) in edges for n in around(gone))

    def verdict(move):
        if fixed := move & set(registers):
            pair = (*(move - fixed), *fixed)
            return ("precolour", *pair) if george(*pair) else None
        kept, gone = sorted(move, key=order.index)
        merged = set(renamed(edges, gone, kept))
        if sum(high(n, merged) for n in around(kept, merged)) < k:
            return "briggs", gone, kept
        pairs = () if has_precoloured else ((gone, kept), (kept, gone))
        return next((("george", *pair) for pair in pairs if george(*pair)), None)

    while left:
        moves = [m for m in moves if len(m) == 2 and m <= {*left, *registers} and not m <= set(registers)]
        low = [node for node in left if not high(node)]
        if node := next((n for n in low if not any(n in move for move in moves)), None):
            yield "simplify", node
            left.remove(node), stack.append(node)
            continue
        tried = sorted(moves, key=lambda move: bool(move & set(registers)))
        if move := next((m for m in tried if m in edges or verdict(m)), None):
            if move in edges:
                moves.remove(move)
                continue
            yield (found := verdict(move))
            _, gone, kept = found
            left.remove(gone)
            edges, moves = set(renamed(edges, gone, kept)), renamed(moves, gone, kept)
            costs[kept] = costs.get(kept, 0) + costs[gone]
            members[kept] += members[gone]
        elif low:
            yield "freeze", low[0]
            moves = [move for move in moves if low[0] not in move]
        else:
            node = min(left, key=lambda n: costs[n] / len(around(n)))
            yield "potential-spill", node, {n: (costs[n], len(around(n))) for n in left}
            left.remove(node), stack.append(node)
    given = {name: name for name in registers}
    for node in reversed(stack):
        held = {given.get(n) for edge in edges if node in edge for n in edge}
        if free := [name for name in registers if name not in held]:
            given[node] = free[0]
        yield ("select", node, free[0]) if free else ("spill", *members[node])


def first_round(step):
    for decision in step.decisions.rounds[0].decisions:
        if decision.kind in _MOVES:
            table = {row.value[1:]: (row.cost, row.degree) for row in decision.candidates}
            more = [decision.register[1:]] if decision.kind == "select" else [table] * bool(table)
            yield (decision.kind, *(name[1:] for name in decision.values), *more)


@pytest.mark.parametrize("seeds", [range(60), range(60, 120), range(120, 180)])
def test_colouring_decides_as_a_student_of_appel_does(seeds):
    for seed in seeds:
        k = 2 + seed % 3
        lines, registers = generate(seed, seed % 2 * min(k, 3)), [f"r{n + 1}" for n in range(k)]
        costs, edges, moves = build(lines, registers)
        has_precoloured = bool(seed % 2) or any(edge & set(registers) for edge in edges)
        step = last_step(source(lines), "color", registers=k)
        if not step.stopped:
            assert list(first_round(step)) == list(colour_by_hand(costs, edges, moves, registers, has_precoloured)), (
                seed
            )
        assert not step.stopped or k == 2, seed


def test_a_bare_graph_is_coloured_as_a_student_does():
    for seed in range(12):
        rng, registers = random.Random(seed), ["r1", "r2", "r3"]
        costs = {name: rng.randint(1, 30) for name in "abcdefghi"}
        pairs = list(itertools.combinations((*costs, *registers[: seed % 2 * 2]), 2))
        edges, moves = rng.sample(pairs, 18), rng.sample(pairs, 5)
        statements = [
            *(f"{name} [cost={cost}]" for name, cost in costs.items()),
            *(f"{a} -- {b}" for a, b in edges),
            *(f"{a} -- {b} [style=dashed]" for a, b in moves),
        ]
        step = last_step(f"graph {{ K=3; {'; '.join(statements)} }}", "color", "g.dot")
        # Graphviz lists edges by their first node.
        moves = [frozenset(side[1:] for side in copy[:2]) for copy in step.decisions.rounds[0].copies]
        expected = colour_by_hand(costs, set(map(frozenset, edges)), moves, registers, "r" in "".join(statements[9:]))
        assert list(first_round(step)) == list(expected), seed


def scan_by_hand(lines):
    """Poletto and Sarkar's figure 1. A block takes a position at each end, and a line one to read and one to write."""
    live_in, live_out = live_sets(lines)
    points, position = {}, -2
    for index, line in enumerate(lines):
        if not index or line.label or lines[index - 1].target:
            position += 2
            for name in live_in[index]:
                points.setdefault(name, []).append(position)
        for offset, names in ((1, line.uses), (2, line.defs)):
            for name in names:
                points.setdefault(name, []).append(position + offset)
        position += 2
        if index + 1 < len(lines) and (line.target or lines[index + 1].label):
            for name in live_out[index]:
                points[name].append(position + 1)
    return {name: (min(own), max(own)) for name, own in points.items()}


def sweep_by_hand(intervals, k):
    active, given, spilled = [], {}, []
    for name, (start, end) in intervals.items():
        active = [other for other in active if intervals[other][1] >= start]
        if free := [f"$r{n + 1}" for n in range(k) if f"$r{n + 1}" not in map(given.get, active)]:
            given[name] = free[0]
        elif intervals[last := max(active, key=lambda other: (intervals[other][1], given[other]))][1] > end:
            given[name] = given.pop(last)
            active.remove(last), spilled.append(last)
        else:
            spilled.append(name)
            continue
        active.append(name)
    return given, spilled


def test_one_sweep_decides_as_poletto_and_sarkar_do():
    programs = (lines for lines in map(generate, range(150)) if not any(line.is_call for line in lines))
    for k, lines in zip(itertools.cycle((1, 2, 3, 4)), programs):
        (record,) = (step := last_step(source(lines), "linear-scan", registers=k)).decisions.rounds
        assert {name[1:]: ends for name, ends in record.intervals.items()} == scan_by_hand(lines)
        state = step.decisions.state(-1)
        assert (state.registers, state.spilled) == sweep_by_hand(record.intervals, k)


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
@pytest.mark.parametrize("textbook", [True, False])
def test_allocated_code_is_proved_and_computes_what_python_does(allocator, textbook):
    for seed in range(30):
        lines = generate(seed, seed % 2 * 2)
        args = [seed + 3 * n * (-1) ** n for n in range(len(parameters(lines)))]
        timeline = mirviz.load_text(source(lines), passes=allocator, registers=3 + seed % 2, textbook=textbook)
        assert timeline["last"].run(*args).result == evaluate(lines, args), seed
        assert timeline.ok, seed


@pytest.mark.parametrize("allocator", ["color", "linear-scan"])
def test_named_registers_count_among_k(allocator):
    step = mirviz.load(CASES / "named-registers.mir", passes=allocator, registers=3)["last"]
    assert "$r0" not in step.text
    assert step.run(2, 5, 9).result == [12, 9]
    refused = mirviz.load(CASES / "named-registers.mir", passes=allocator, registers=2, textbook=True)["last"]
    assert "names 3 registers" in refused.stopped


def test_a_workspace_keeps_the_setting_the_spill_table_and_the_precoloured_nodes(tmp_path):
    code = "bb.0:\n  %a = COPY $r1\n  %b = NEG %a\n  %c = NEG %b\n  USE %a, %b\n  USE %c\n  RET %a\n"
    timeline = mirviz.load_text(code, passes="color", registers=2, textbook=True)
    timeline.save(tmp_path / "saved.mirviz")
    saved = mirviz.load(tmp_path / "saved.mirviz")
    number = next(n for n, text in enumerate(timeline["color"].decisions, 1) if "cost over degree" in text)
    before, after = (each["color"].picture("interference", decision=number).data() for each in (timeline, saved))
    assert b"cost/degree" in after
    assert after == before
    assert "cost over degree" in str(mirviz.load(tmp_path / "saved.mirviz", preserved=0)["color"].decisions)


def test_a_value_that_is_read_before_it_is_set_is_a_parameter():
    timeline = mirviz.load(CASES / "live-in.mir")
    assert timeline.ok
    assert timeline["last"].run(100).result == 145
