"""Store steps, and read them back. Every reference is checked on reading, so that nothing fails when it is shown."""

import re
from collections.abc import Sequence
from itertools import starmap

from mirviz.analysis.allocation import Allocation
from mirviz.mir import At, Function, Problem
from mirviz.project.workspace import schema
from mirviz.project.workspace.archive import DamagedWorkspace, require
from mirviz.project.workspace.format_1_notes import kind_of_format_1_note
from mirviz.project.workspace.functions import FunctionTables, read_functions, row_at
from mirviz.project.workspace.miscompiles import read_miscompile, write_miscompile
from mirviz.project.workspace.rounds import read_rounds, written_rounds
from mirviz.timeline.messages import Message, MessageKind
from mirviz.timeline.miscompile import MiscompileProblem
from mirviz.timeline.notes import Note
from mirviz.timeline.schedule import EXIT, Dependence, Region, ScheduleNode
from mirviz.timeline.step import BLOCK_KINDS, Event, EventKind, PassOrigin, Step

_KINDS = {kind.value: kind for kind in EventKind}

# With -gembed-source, a `.file` directive holds the whole text of a source file.
_EMBEDDED_SOURCE = re.compile(r'^([ \t]*\.file\b.*?) source ".*', re.MULTILINE)


def write_steps(steps: Sequence[Step]) -> schema.SavedSteps:
    tables = FunctionTables()
    rows = tuple(_write_step(step, tables) for step in steps)
    return schema.SavedSteps(
        steps[0].function.name,
        tuple(tables.lines.rows),
        tuple(tables.sections.rows),
        tuple(tables.blocks.rows),
        tuple(tables.functions.rows),
        rows,
    )


def _write_step(step: Step, tables: FunctionTables) -> schema.SavedStep:
    origin = step.origin
    return schema.SavedStep(
        step.name,
        tables.function(step.function),
        step.changed,
        tuple(schema.SavedEvent(str(e.kind), e.at, e.text, e.subject, e.related, e.inferred) for e in step.events),
        schema.SavedOrigin(origin.command, origin.instance, origin.title, origin.replay) if origin else None,
        dict(sorted(step.lineage.items())),
        _write_allocation(step.allocation, tables) if step.allocation else None,
        tuple(written_rounds(step.decisions, tables)),
        tuple(map(_write_problem, step.problems)),
        step.stopped,
        tuple(note.text for note in step.notes),
        tuple(note.kind for note in step.notes),
        step.assembly and _EMBEDDED_SOURCE.sub(r"\1", step.assembly),
        tuple(schema.SavedMessage(m.kind.value, m.text, m.at, m.is_unattributed) for m in step.messages),
        tuple(schema.SavedRegion(r.block, r.nodes, r.edges, r.order, r.boundary) for r in step.regions),
        step.reasons_from,
    )


def _write_allocation(allocation: Allocation, tables: FunctionTables) -> schema.SavedAllocation:
    return schema.SavedAllocation(
        tables.function(allocation.function),
        dict(allocation.registers),
        tuple(sorted(allocation.spill_slots)),
        None if allocation.available is None else tuple(sorted(allocation.available)),
        None if allocation.call_preserved is None else tuple(sorted(allocation.call_preserved)),
    )


def read_steps(saved: schema.SavedSteps) -> tuple[Step, ...]:
    functions = read_functions(saved)
    steps: list[Step] = []
    for row in saved.steps:
        try:
            steps.append(_read_step(row, functions, steps[-1].function if steps else None))
        except DamagedWorkspace as damage:
            raise DamagedWorkspace(f"step {row.name[:80]}: {damage}") from None
    return tuple(steps)


def _read_step(row: schema.SavedStep, functions: Sequence[Function], before: Function | None) -> Step:
    function, origin = row_at(functions, row.function, "function"), row.origin
    return Step(
        name=row.name,
        function=function,
        events=tuple([_read_event(event, function, before or function) for event in row.events]),
        changed=row.changed,
        origin=PassOrigin(origin.command, origin.instance, origin.title, origin.replay) if origin else None,
        lineage=row.lineage,
        allocation=_read_allocation(row.allocation, functions) if row.allocation else None,
        decisions=read_rounds(row.rounds, functions),
        problems=tuple(_read_problem(problem, function) for problem in row.problems),
        stopped=row.stopped,
        notes=_read_notes(row),
        assembly=row.assembly,
        messages=tuple(Message(MessageKind(m.kind), m.text, m.at and At(*m.at), m.unattributed) for m in row.messages),
        regions=tuple(_read_region(region, function) for region in row.regions),
        reasons_from=row.reasons_from,
    )


def _read_region(row: schema.SavedRegion, function: Function) -> Region:
    nodes, edges = tuple(starmap(ScheduleNode, row.nodes)), tuple(starmap(Dependence, row.edges))
    is_there = row.block in function.by_id and all(function.find(node.instruction) for node in nodes)
    require(is_there, "a scheduling region is about code that is not there")
    is_whole = all(edge.source < len(nodes) and EXIT <= edge.target < len(nodes) for edge in edges)
    require(is_whole and sorted(row.order) == list(range(len(nodes))), "a scheduling region names a node that it lacks")
    return Region(row.block, nodes, edges, row.order, row.boundary)


def _read_notes(row: schema.SavedStep) -> tuple[Note, ...]:
    kinds = row.note_kinds if len(row.note_kinds) == len(row.notes) else map(kind_of_format_1_note, row.notes)
    return tuple(map(Note, row.notes, kinds))


def _read_event(row: schema.SavedEvent, function: Function, before: Function) -> Event:
    at = At(*row.at)
    require(row.kind in _KINDS, f"there is no kind of event '{row.kind[:40]}'")
    if row.kind in BLOCK_KINDS:
        fits = (at.block in function.by_number or at.block in before.by_number) and not function.find(row.subject)
    elif site := function.find(row.subject):
        fits = site.at == at
    else:
        fits = at.block in before.by_number and before.find(row.subject) is not None
    require(fits, f"the event at {at} is about nothing that is there")
    return Event(_KINDS[row.kind], at, row.text, row.subject, row.related, row.inferred)


def _read_allocation(row: schema.SavedAllocation, functions: Sequence[Function]) -> Allocation:
    available = None if row.available is None else frozenset(row.available)
    preserved = None if row.call_preserved is None else frozenset(row.call_preserved)
    function = row_at(functions, row.function, "function")
    return Allocation(function, row.registers, frozenset(row.spill_slots), available, call_preserved=preserved)


def _write_problem(problem: Problem) -> schema.SavedProblem:
    evidence = write_miscompile(problem.evidence) if isinstance(problem, MiscompileProblem) else None
    places = problem.at, problem.operand, problem.path, problem.culprit
    return schema.SavedProblem(problem.message, *places, problem.from_llvm, evidence)


def _read_problem(row: schema.SavedProblem, function: Function) -> Problem:
    at, culprit = (place and At(*place) for place in (row.at, row.culprit))
    for place in filter(None, (at, culprit)):
        block = function.by_number.get(place.block)
        require(block and place.position < max(len(block.ids), 1), f"a problem is at {place}, which is not there")
    require(function.by_number.keys() >= set(row.path), "a problem's path leaves the function")
    if row.miscompile:
        return MiscompileProblem(row.message, at, evidence=read_miscompile(row.miscompile, at))
    return Problem(
        message=row.message, at=at, operand=row.operand, path=row.path, culprit=culprit, from_llvm=row.from_llvm
    )
