"""Make, compare and tamper with workspaces."""

import io
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from zipfile import ZIP_DEFLATED, ZipFile

from mirviz.mir import Instruction
from mirviz.project.project import Project
from mirviz.project.timelines import ComparedRuns, Investigation
from mirviz.project.workspace.writing import pack_workspace
from mirviz.regalloc.color.state import GraphState
from mirviz.regalloc.linear_scan.state import ScanState
from mirviz.sources import Input, Options
from mirviz.targets import Target
from mirviz.timeline.decisions import Decisions

LOOP = """\
bb.0:
  successors: %bb.1
  %n = INPUT
  %k = INPUT
  %zero = CONST 0
bb.1:
  successors: %bb.1(90), %bb.2(10)
  %i = PHI %n, %bb.0, %i2, %bb.1
  %s = PHI %zero, %bb.0, %s2, %bb.1
  %sq = MUL %i, %k
  %s2 = ADD %s, %sq
  %i2 = SUB %i, 1
  BNZ %i2, %bb.1
bb.2:
  %mean = DIV %s2, %n
  RET %mean
"""
THREE = "".join(
    f"---\nname: {name}\nbody: |\n  bb.0:\n    %0 = INPUT\n    %1 = {opcode} %0\n    %2 = UNUSED\n    RET %1\n...\n"
    for name, opcode in (("one", "NEG"), ("two", "NOT"), ("three", "ABS"))
)


def timeline_of(origin, function=None, **options):
    return Project(origin).timeline(Options(**options), function)


def packed(timeline, *others):
    return pack_workspace(Investigation(timeline, others))[0]


def saved(origin, function=None, **options):
    """A workspace's bytes, and the viewpoint that it was made from."""
    timeline = timeline_of(origin, function, **options)
    return packed(timeline), timeline.viewpoint


def investigation():
    """A workspace of two functions, with a comparison of the one on show against an edited input."""
    origin, other = Input("three.mir", THREE.encode()), Input("other.mir", THREE.replace("NOT", "SWAP").encode())
    one, two = (timeline_of(origin, name) for name in ("one", "two"))
    compared = ComparedRuns(("old", "new"), (Investigation(two), Investigation(timeline_of(other, "two"))))
    return pack_workspace(Investigation(two, (one,), (compared,)))[0]


def reopened(data, function=None, **options):
    return timeline_of(Input("work.mirviz", data), function, **options).viewpoint


def members(data):
    with ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def edited(data, member, change):
    parts = members(data)
    value = json.loads(parts[member])
    change(value)
    return zipped({**parts, member: json.dumps(value)})


def plain(value, seen=None):
    """All that can be seen of steps, field by field, so that a field which the format forgets fails a test."""
    seen = {} if seen is None else seen
    if isinstance(value, Target):
        return value.name  # a test that changes the search path has the targets loaded again
    if isinstance(value, Instruction | str | int | float | frozenset | None):
        return value
    if id(value) not in seen:
        if isinstance(value, Decisions):
            found = _decided(value, seen)
        elif is_dataclass(value):
            found = {item.name: plain(getattr(value, item.name), seen) for item in fields(value)}
        elif isinstance(value, Mapping):
            found = {key: plain(each, seen) for key, each in value.items()}
        else:
            found = [plain(each, seen) for each in value]
        seen[id(value)] = value, found
    return seen[id(value)][1]


def _decided(decisions, seen):
    told = [(d.kind, d.values, d.text, tuple(d.assigned), tuple(d.unassigned)) for d in decisions]
    states = []
    for state in map(decisions.state, range(0, len(decisions), 1 + len(decisions) // 40)):
        facts = [state.round, plain(state.function, seen), state.costs, state.registers, state.spilled, state.copies]
        facts.append({value: state.allowed[value] for value in state.costs})
        if isinstance(state, GraphState):
            facts += [state.stack, state.optimistic, list(map(state.copy_state, state.copies))]
            facts.append([(node, state.members(node), state.neighbours(node)) for node in state.nodes])
        elif isinstance(state, ScanState):
            facts += [list(state.intervals.items()), state.position, state.active]
        states.append(facts)
    return told, decisions.starts, states
