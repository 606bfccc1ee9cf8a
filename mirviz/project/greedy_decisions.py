"""Add the decisions of LLVM's greedy allocator to a timeline. They cost a second compile, so they come on request."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from mirviz.errors import MirvizError
from mirviz.llvm.logs.cleanup import without_trailing_spaces
from mirviz.mir import Function
from mirviz.project.project import Project
from mirviz.regalloc.greedy.reader import input_dump, read_decisions, virtual_registers
from mirviz.sources import Options, Source
from mirviz.sources.debug_output import debug_output, has_failed, other_code, same_code
from mirviz.sources.log_file import LogFile
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.decisions import Decisions
from mirviz.timeline.step import Step

GREEDY = "greedy"
_UNNAMED_DUMP = "dump"

_RUN_START = re.compile(r"\*{10} GREEDY REGISTER ALLOCATION \*{10}[ \t]*\n\*{10} Function: (.*)\n")
# The allocator's own two headings aside, any heading or banner belongs to a later pass.
_RUN_END = re.compile(r"^(?:\*{10} (?!INTERVALS|MACHINEINSTRS)|(?:# )?\*\*\* IR Dump )", re.MULTILINE)


def lacks_greedy_decisions(steps: Sequence[Step]) -> bool:
    """Return whether greedy may have run, and its decisions have not been added. Debug dumps do not name their pass."""
    real = [step for step in steps if step.origin]
    return any(step.name in (GREEDY, _UNNAMED_DUMP) for step in real) and not any(step.decisions for step in real)


def with_greedy_decisions(source: Source, name: str, steps: Sequence[Step]) -> tuple[Step, ...]:
    """Return the steps with greedy's decisions, if it ran. Raises as `greedy_decisions` does."""
    return with_decisions(steps, greedy_decisions(source, name, steps) if lacks_greedy_decisions(steps) else {})


def greedy_decisions(source: Source, name: str, steps: Sequence[Step]) -> dict[int, Decisions]:
    """Return the decisions of each run of greedy that had something to allocate, by the index of its step.

    Raises `MirvizError`, which says why, if they cannot be had.
    """
    source = source.compiled_again(name)
    if isinstance(source, LogFile):
        return _from_log(source, name, steps)
    if not isinstance(source, Pipeline):
        raise MirvizError("Greedy tells its decisions only in LLVM's whole pipeline; open the IR or C without --passes")
    printed = debug_output(source, name, steps, GREEDY, "regalloc")
    found = {}
    for index, text in printed.texts.items():
        if dump := input_dump(text):
            numbered, before = source.reader(name).read(dump), steps[index - 1].function
            found[index] = read_decisions(text, numbered, before, _remaining(steps[index]), printed.made_by)
            if value := _first_misfit(found[index], steps[index:]):
                raise other_code(f"Greedy in {printed.made_by} gives {value} another register than this run")
    return found


def decisions_job(project: Project, options: Options, name: str, steps: Sequence[Step]) -> dict[int, Decisions]:
    """Run `greedy_decisions` in a worker. Give it `needed_part(steps)`, which is quicker to send there."""
    return greedy_decisions(project.source(options), name, steps)


def needed_part(steps: Sequence[Step]) -> list[Step]:
    """Return the steps with only the code and the registers that `greedy_decisions` looks at."""
    empty = replace(steps[0].function, blocks=())
    wanted = {i + j for i, step in enumerate(steps) if step.name in (GREEDY, _UNNAMED_DUMP) for j in (-1, 0)}
    return [
        replace(
            step,
            function=step.function if index in wanted else replace(empty, next_id=step.function.next_id),
            events=step.events[:1],
            lineage={},
            allocation=step.allocation and replace(step.allocation, function=empty),
            assembly=None,
        )
        for index, step in enumerate(steps)
    ]


def with_decisions(steps: Sequence[Step], found: dict[int, Decisions]) -> tuple[Step, ...]:
    """Return the steps with these decisions. A worker's copy of a step's code gives way to the step's own."""
    result = list(steps)
    for index, decisions in found.items():
        own = [step.function for step in steps[max(index - 1, 0) : index + 1]]
        rounds = [
            replace(record, function=next((f for f in own if f.blocks == record.function.blocks), record.function))
            for record in decisions.rounds
        ]
        result[index] = replace(steps[index], decisions=Decisions(rounds))
    return tuple(result)


def _remaining(step: Step) -> frozenset[str] | None:
    return None if has_failed(step) else virtual_registers(step.function)


def _first_misfit(decisions: Decisions, later: Sequence[Step]) -> str:
    """Equal code does not show equal registers, so the replay's are held against the rewriter's."""
    allocation = next((step.allocation for step in later if step.allocation), None)
    rewritten = allocation.registers if allocation else {}
    registers = decisions.state(-1).registers
    return next((value for value, register in registers.items() if rewritten.get(value, register) != register), "")


def _from_log(source: LogFile, name: str, steps: Sequence[Step]) -> dict[int, Decisions]:
    """A run belongs to the first greedy step that follows its input. Without such steps, it stays with its input."""
    reader, found = source.reader(name), {}
    for text in _runs_in(source.log.text(), re.sub(r" \(\d+\)$", "", name)):
        numbered = reader.read(input_dump(text))
        inputs = [i for i, step in enumerate(steps) if i not in found and same_code(step.function, numbered)]
        runs = [i + 1 for i in inputs if i + 1 < len(steps) and steps[i + 1].name == GREEDY and i + 1 not in found]
        if runs:
            index = next((i for i in runs if steps[i].events), runs[-1])
            found[index] = read_decisions(
                text, numbered, steps[index - 1].function, _remaining(steps[index]), "the log"
            )
        elif inputs:
            found[inputs[-1]] = read_decisions(text, numbered, steps[inputs[-1]].function, None, "the log")
        elif rest := [i for i, step in enumerate(steps) if step.name == GREEDY and i not in found]:
            # No dump shows its input, so its instructions cannot be followed to other steps.
            found[rest[-1]] = read_decisions(text, numbered, _with_new_ids(numbered, steps), None, "the log")
    if not found:
        raise MirvizError("This log has none of greedy's reasons; make it with -debug-only=regalloc, or open the IR")
    return found


def _runs_in(log: str, name: str) -> Iterator[str]:
    for start in _RUN_START.finditer(log):
        end = _RUN_END.search(log, start.end())
        if start[1].rstrip() == name and input_dump(text := log[start.start() : end.start() if end else len(log)]):
            yield without_trailing_spaces(text)


def _with_new_ids(function: Function, steps: Sequence[Step]) -> Function:
    fresh = count(max(step.function.next_id for step in steps))
    blocks = [replace(block, id=next(fresh), ids=tuple(next(fresh) for _ in block.ids)) for block in function.blocks]
    return replace(function, blocks=tuple(blocks), next_id=next(fresh))
