"""Read `-debug-only=machine-scheduler`: for each region its graph, its picks and its final order.

A region is found in the step's code by its final order, so one that disagrees with the code is never shown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mirviz.llvm.reasons.pick_sentences import ONLY_CHOICE, Pick, pick_sentences
from mirviz.mir import Block, Instruction, parse_instruction
from mirviz.timeline.schedule import EXIT, Dependence, Region, ScheduleNode
from mirviz.timeline.step import EventKind, Step
from mirviz.wording import counted

REGION_START = "********** MI Scheduling **********\n"

_HEADING = re.compile(r"(.*):%bb\.(\d{1,9})\b.*\n +From: .*\n(?:.*\n)*? +To: (.*)")
_SIZE = re.compile(r" RegionInstrs: (\d+)")
_FINAL = re.compile(r"^\*\*\* Final schedule for .*\n", re.MULTILINE)
_NODE = re.compile(r"^(?:SU\((\d{1,9})\)|ExitSU): +(.*)((?:\n[ \t].*)*)", re.MULTILINE)
_TIMES = re.compile(r"Latency +: (\d{1,9})\n +Depth +: (\d{1,9})\n +Height +: (\d{1,9})")
_EDGE = re.compile(r"^    (?:SU\((\d{1,9})\)|ExitSU): (\w+) +Latency=(\d{1,9})(?: Reg=(\S+))?(?: (\w+))?", re.MULTILINE)
_PICKING = re.compile(
    r"^(?:Queue (?P<queue>(?:Top|Bot)Q\.[AP]):(?P<members>(?: +\d{1,9}\b)*)|Pick (?P<side>Top|Bot) (?P<reason>[\w-]+)"
    r"|Scheduling SU\((?P<node>\d{1,9})\)|  Rescheduling physreg copy SU\((?P<copy>\d{1,9})\))",
    re.MULTILINE,
)
_KINDS = {"Data": "data", "Anti": "anti", "Out": "output", "Ord": "order"}


class _PrintedRegion(NamedTuple):
    block: int
    #: The opcode of the instruction that ends it, or `End`.
    boundary: str
    #: Each node's number and instruction, in the final order.
    final: list[tuple[int, Instruction]]
    #: Each node's latency, depth and height.
    times: dict[int, tuple[int, ...]]
    edges: list[Dependence]
    picks: list[Pick]


def with_schedule(step: Step, output: str) -> Step:
    """Return the step with its regions, and with LLVM's reason in the event of each instruction that moved."""
    function, regions = step.function, []
    # By block and size: AMDGPU announces each region before it schedules any, and may schedule one several times.
    missed: set[tuple[str, ...]] = set()
    found: set[tuple[str, ...]] = set()
    placed: set[int] = set()
    for text in output.split(REGION_START)[1:]:
        heading = _HEADING.match(text)
        if heading and not re.fullmatch(rf"{re.escape(heading[1])}(?: \(\d+\))?", function.name):
            continue
        key = (heading[2] if heading else "", *_SIZE.findall(text)[:1])
        printed = heading and _read_region(heading, text)
        block = printed and function.by_number.get(printed.block)
        if printed and block and (region := _placed(printed, block, placed)):
            regions.append(region)
            placed.update(node.instruction for node in region.nodes)
            found.add(key)
        else:
            missed.add(key)
    position = {identity: index for index, (_, identity, _) in enumerate(function.sites())}
    regions.sort(key=lambda region: position[region.nodes[0].instruction])
    reasons = {node.instruction: node.reason for region in regions for node in region.nodes if node.reason}
    events = tuple(
        replace(event, text=f"{event.text}; {reasons[event.subject]}", inferred=False)
        if event.kind is EventKind.MOVED and event.inferred and event.subject in reasons
        else event
        for event in step.events
    )
    step = replace(step, events=events, regions=tuple(regions))
    left_out = f"{counted(len(missed - found), 'scheduling region')} in LLVM's output could not be found in this code."
    return step.noted(left_out) if missed - found else step


def _read_region(heading: re.Match[str], text: str) -> _PrintedRegion | None:
    working, *finished = _FINAL.split(text, maxsplit=1)
    # A copy that is moved after its pick is printed again, without its edges.
    nodes = {int(found[1]): found[3] for found in _NODE.finditer(working) if found[1]}
    times = {number: tuple(map(int, said.groups())) for number, rest in nodes.items() if (said := _TIMES.search(rest))}
    listed = _NODE.findall("".join(finished).partition("\n\n")[0])
    final = [(int(number), parse_instruction(line)) for number, line, _ in listed if number]
    if not final or not sorted(times) == sorted(number for number, _ in final) == list(range(len(final))):
        return None
    edges = [edge for number, rest in nodes.items() for edge in _edges(number, rest) if edge.target < len(final)]
    boundary = parse_instruction(heading[3].strip()).opcode
    return _PrintedRegion(int(heading[2]), boundary, final, times, edges, list(_picks(working, len(final))))


def _edges(source: int, text: str) -> Iterator[Dependence]:
    for target, kind, latency, register, order in _EDGE.findall(text.partition("Successors:")[2]):
        name = order.lower() or _KINDS.get(kind, "order")
        yield Dependence(source, int(target) if target else EXIT, name, int(latency), register)


def _picks(text: str, count: int) -> Iterator[Pick]:
    queues: dict[str, tuple[int, ...]] = {}
    side = reason = ""
    last = None
    for found in _PICKING.finditer(text):
        if found["queue"]:
            queues[found["queue"]] = tuple(node for node in map(int, found["members"].split()) if node < count)
        elif found["side"]:
            side, reason = found["side"], found["reason"]
        elif found["node"] and int(found["node"]) < count:
            if not side:  # in one direction, LLVM does not report a pick that had no rival
                alone = (end for end in ("Top", "Bot") if queues.get(f"{end}Q.A") == (int(found["node"]),))
                side = next(alone, "")
                reason = ONLY_CHOICE if side else ""
            ready, waiting = (queues.get(f"{side}Q.{state}", ()) for state in "AP")
            yield (last := Pick(int(found["node"]), side == "Top", reason, ready, waiting))
            queues, side, reason = {}, "", ""
        elif found["copy"] and last and int(found["copy"]) < count:
            yield Pick(int(found["copy"]), last.from_top, "", beside=last.node)


def _placed(printed: _PrintedRegion, block: Block, placed: set[int]) -> Region | None:
    """Find the region's final order in the block. LLVM goes through a block's regions from the last."""
    sites = [
        site
        for site in block.sites()
        if not (site.instruction.is_debug or site.instruction.opcode == "PSEUDO_PROBE")
        if site.at.position not in block.bundled
    ]
    wanted, opcodes = [line for _, line in printed.final], [*(site.instruction.opcode for site in sites), "End"]
    for end in range(len(sites), len(wanted) - 1, -1):
        if opcodes[end] != printed.boundary or sites[end - 1].id in placed:
            continue
        span = sites[end - len(wanted) : end]
        if all(_gist(site.instruction) == _gist(line) for site, line in zip(span, wanted, strict=True)):
            ids = {number: site.id for (number, _), site in zip(printed.final, span, strict=True)}
            return _region(printed, block.id, ids, sites[end].id if end < len(sites) else None)
    return None


def _region(printed: _PrintedRegion, block: int, ids: dict[int, int], boundary: int | None) -> Region:
    opcodes = {number: line.opcode for number, line in printed.final}
    reasons = pick_sentences(printed.picks, opcodes)
    nodes = tuple(
        ScheduleNode(ids[number], latency, depth, height, reasons.get(number, ""))
        for number, (latency, depth, height) in sorted(printed.times.items())
    )
    return Region(block, nodes, tuple(dict.fromkeys(printed.edges)), tuple(ids), boundary)


def _gist(line: Instruction) -> Sequence[str]:
    """Return what stays of an instruction however it is printed, and whatever flags the scheduler sets on it."""
    return (line.opcode, *(each.name for each in line.operands if each.is_virtual or each.is_physical))
