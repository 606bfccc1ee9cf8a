"""The sentences that explain the decisions of graph colouring."""

from collections.abc import Sequence
from math import inf

from mirviz.timeline.decisions import SpillCandidate
from mirviz.wording import cost_text, counted, listed


def start(number: int, values: int, edges: int, copies: int) -> str:
    graph = f"{counted(values, 'value')}, {counted(edges, 'interference')}"
    return f"Round {number}: the graph has {graph} and {counted(copies, 'copy', 'copies')}"


def one_k(k: int, precoloured: Sequence[str]) -> str:
    """Continue the first sentence of a textbook's round."""
    fixed = f", and {listed(precoloured, 6)} {'are' if precoloured[1:] else 'is'} precoloured" if precoloured else ""
    return f"; K = {k}{fixed}" if k else ""


def degree_text(value: str, neighbours: int, degree: int, registers: int, offered: int) -> str:
    """Compare a node's degree with its K, which is `registers` of the `offered` ones of its class."""
    has = counted(neighbours, "neighbour") + (f" that can block {degree} registers" if degree != neighbours else "")
    choice = counted(registers, "register")
    if registers < offered:
        choice = f"the {choice} that calls, fixed registers and classes leave it"
    return f"{value} has {has}, {'fewer' if degree < registers else 'not fewer'} than {choice}"


def potential_spill(degree: str, cost: float, cheapest: bool) -> str:
    price = "spilling it would not help" if cost == inf else f"spilling it costs {cost_text(cost)}"
    rank = ", the least for each neighbour" if cheapest and cost != inf else ""
    return f"{degree}; {price}{rank}: push it and hope"


def spill_choice(row: SpillCandidate, k: int, cheapest: bool) -> str:
    rank = "the least cost over degree," if cheapest else "a cost over degree of"
    quotient = f"{cost_text(row.cost)}/{row.degree} = {row.priority:.2f}"
    price = "holds spill code and cannot be spilled" if row.cost == inf else f"has {rank} {quotient}"
    return f"Every node has {counted(k, 'neighbour')} or more. {row.value} {price}: push it as a potential spill"


def freeze(degree: str, copies: int) -> str:
    return f"{degree}, but waits for {counted(copies, 'copy', 'copies')}: stop waiting (freeze)"


def briggs(value: str, other: str, high: int, registers: int, tried_george: bool = True) -> str:
    """Tell the result of Briggs's test, for a merged node with `high` neighbours of high degree."""
    together = f"{value} and {other} together have {counted(high, 'neighbour')} of high degree"
    choice = counted(registers, "register")
    if high < registers:
        return f"{together}, fewer than {choice} (Briggs): merge them"
    which = ", and George's test fails too" if tried_george else " (Briggs)"
    return f"{together}, not fewer than {choice}{which}: the copy waits"


def george(value: str, other: str, neighbours: int) -> str:
    each = f"{value} has {counted(neighbours, 'neighbour')}, and none of high degree"
    if other[0] == "$":
        return f"{each} could use {other} (George): merge it with {other}"
    return f"{each} is new to {other} (George): merge them"


def george_fails(value: str, register: str, neighbour: str) -> str:
    return f"{value}'s neighbour {neighbour} is of high degree and may need {register} (George): the copy waits"


def george_after_briggs(value: str, other: str, high: int) -> str:
    briggs = f"Briggs's test fails, with {counted(high, 'neighbour')} of high degree"
    return f"{briggs}. But {george_on_edges(value, other)}"


def george_on_edges(value: str, other: str) -> str:
    return f"{value}'s neighbours of high degree all interfere with {other} already (George): merge it with {other}"


def george_fails_on_edge(value: str, register: str, neighbour: str) -> str:
    why = f"is of high degree and does not interfere with {register}"
    return f"{value}'s neighbour {neighbour} {why} (George): the copy waits"


def constrained(value: str, other: str, interfere: bool) -> str:
    why = f"{value} and {other} interfere" if interfere else f"No register is open to both {value} and {other}"
    return f"{why}: the copy between them stays"


def select(value: str, register: str, taken: Sequence[str], barred: int, free: int) -> str:
    return f"Pop {value}: {_ruled_out(taken, barred)}, which leaves {free}; it gets {register}"


def select_hint(value: str, register: str, partner: str, free: int) -> str:
    return f"Pop {value}: of {counted(free, 'free register')} it gets {register}, for its copy with {partner}"


def spill(node: str, spilled: Sequence[str], taken: Sequence[str], barred: int) -> str:
    held = _ruled_out(taken, barred) if taken else "calls and fixed registers rule out every register"
    return f"Pop {node}: {held}, which leaves none; spill {'it' if list(spilled) == [node] else listed(spilled)}"


def evict(value: str, spilled: Sequence[str], register: str) -> str:
    return f"{value} finds no register, and spilling it would not help: spill {listed(spilled)} to free {register}"


def _ruled_out(taken: Sequence[str], barred: int) -> str:
    """Name all that narrows a node's choice, so that the numbers add up to K."""
    held = f"its neighbours hold {listed(taken)}" if taken else "no neighbour holds a register that it could use"
    return f"calls, fixed registers and classes rule out {counted(barred, 'register')}, and {held}" if barred else held
