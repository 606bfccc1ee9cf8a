"""Hold greedy's replayed decisions against what the rewriter shows."""

from typing import NamedTuple

from mirviz.analysis.counts import COSTLY, CountKind
from mirviz.project.greedy_decisions import greedy_decisions, with_decisions
from mirviz.regalloc.greedy.record import greedy_round
from mirviz.regalloc.greedy.story import instruction_story
from mirviz.sources import Input, Options, open_source
from mirviz.timeline.allocation_counts import assigning_step, counts_at


class Replayed(NamedTuple):
    steps: tuple
    #: The last run of greedy that allocated something.
    record: object
    #: What the decisions end in, and what the rewriter shows.
    registers: dict
    rewritten: dict
    #: The story of each spill and reload, or None.
    stories: list


def open_text(name, text, **options):
    return open_source(Input(name, text.encode()), Options(**options))


def replay(source, name):
    steps = list(source.steps(name))
    steps = with_decisions(steps, greedy_decisions(source, name, steps))
    runs = [step.decisions for step in steps if step.decisions]
    registers = {value: register for run in runs for value, register in run.state(-1).registers.items()}
    rewritten = {k: v for step in steps if step.allocation for k, v in step.allocation.registers.items()}
    records = [greedy_round(run) for run in runs]
    items = [item for item in counts_at(assigning_step(steps), steps).counted if item.kind in COSTLY - {CountKind.COPY}]
    stories = [
        next(filter(None, (instruction_story(record, item.allocation, item.at) for record in records)), None)
        for item in items
        if item.allocation
    ]
    return Replayed(steps, records[-1] if records else None, registers, rewritten, stories)
