"""Say in plain words why the scheduler picked each instruction when it did.

The scheduler fills a region from the top, from the bottom, or from both ends. At each pick it compares the ready
instructions by a list of heuristics, and prints the name of the one that decided.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

ONLY_CHOICE = "ONLY1"
_HEURISTICS = {
    ONLY_CHOICE: "no other instruction was ready",
    "PHYS-REG": "that keeps a physical register's live range short",
    "REG-EXCESS": "that keeps register pressure within the target's limit",
    "REG-CRIT": "that adds least to the pressure on registers that are already scarce",
    "STALL": "that stalls for the fewest cycles",
    "CLUSTER": "it belongs next to the one picked before, as paired memory accesses and fused instructions do",
    "WEAK": "that breaks the fewest preferred orderings, such as those that let a copy be removed",
    "REG-MAX": "that adds least to the region's peak register pressure",
    "RES-REDUCE": "it uses least of the busiest execution unit",
    "RES-DEMAND": "it uses the execution unit that limits the rest of the region",
    "TOP-DEPTH": "its operands are ready soonest",
    "TOP-PATH": "the longest chain of latencies starts at it",
    "BOT-HEIGHT": "it has the shortest chain of latencies below it",
    "BOT-PATH": "the longest chain of latencies ends at it",
    "DEF-USE": "that puts a def next to its use",
    "ORDER": "no heuristic preferred another, so the original order decided",
    "FIRST": "it was first in the ready queue, and no heuristic preferred another",
}
_WITHOUT_PREFERENCE = (ONLY_CHOICE, "ORDER", "FIRST", "")


class Pick(NamedTuple):
    node: int
    from_top: bool
    #: LLVM's name for the heuristic that decided; empty if it gave none.
    reason: str
    #: The nodes at that end which could issue, and those that waited for a latency or an execution unit.
    ready: tuple[int, ...] = ()
    waiting: tuple[int, ...] = ()
    #: Set if this is no pick, but a copy of a physical register being moved next to that node.
    beside: int | None = None


def pick_sentences(picks: Sequence[Pick], opcodes: Mapping[int, str]) -> dict[int, str]:
    """Return a sentence for each node whose pick LLVM explained."""
    sentences: dict[int, str] = {}
    #: By node and end of the region, the first pick that went against the node's original place.
    delays: dict[tuple[int, bool], str] = {}
    number = 0
    for pick in picks:
        if pick.beside is not None:
            moved = f"LLVM then put it next to {opcodes[pick.beside]}, to keep a physical register's live range short"
            sentences[pick.node] = "; ".join(filter(None, (sentences.get(pick.node), moved)))
            continue
        number += 1
        if pick.reason:
            end = "top" if pick.from_top else "bottom"
            own = f"pick {number} of {len(opcodes)}, from the {end}: {_because(pick.reason)}"
            sentences[pick.node] = "; ".join(filter(None, (own, delays.get((pick.node, pick.from_top)))))
        for node in (*pick.waiting, *pick.ready):
            was_ahead = node < pick.node if pick.from_top else node > pick.node
            if was_ahead and (node, pick.from_top) not in delays and (delay := _delay(node, pick, number, opcodes)):
                delays[node, pick.from_top] = delay
    return sentences


def _delay(node: int, pick: Pick, number: int, opcodes: Mapping[int, str]) -> str:
    if node in pick.waiting:
        return f"at pick {number} it still waited for a latency or an execution unit"
    if pick.reason in _WITHOUT_PREFERENCE:
        return ""
    return f"pick {number} preferred {opcodes[pick.node]}, since {_because(pick.reason)}"


def _because(reason: str) -> str:
    return f"{_HEURISTICS.get(reason, 'a heuristic that mirviz does not know decided')} ({reason})"
