"""A trace as the record that `mirviz exec --json` prints, and as lines of text."""

from collections.abc import Iterator
from typing import Any

from mirviz.execute.outcome import Stop
from mirviz.execute.trace.model import ExecutedInstruction, Trace
from mirviz.mir import Function
from mirviz.wording import cost_text

_MAX_CALLS_SHOWN = 50


def trace_record(trace: Trace, function: Function, with_instructions: bool = False) -> dict[str, Any]:
    record = {
        "args": trace.args,
        "result": trace.result,
        "stopped": None if trace.stop is Stop.RETURNED else trace.reason,
        "ending": trace.stop.value,
        "calls": [call._asdict() for call in trace.calls],
        "written": dict(trace.written),
        "blocks": {f"bb.{number}": times for number, times in trace.blocks.items()},
        "edges": {f"bb.{source}->bb.{to}": times for (source, to), times in trace.edges.items()},
        "executed": {name: count.executed for name, count in trace.counts.items()},
        "estimated": {name: round(count.estimated, 2) for name, count in trace.counts.items()},
        "complete": trace.is_complete,
        "notes": list(trace.notes),
    }
    if with_instructions:
        record["trace"] = [instruction_record(each, function) for each in trace.instructions]
    return record


def instruction_record(executed: ExecutedInstruction, function: Function) -> dict[str, Any]:
    return {
        "at": str(executed.at),
        "instruction": function[executed.at].text,
        "values": {value.name: value.text for value in executed.values},
        "arm": None if executed.arm is None else f"bb.{executed.arm}",
        "activation": executed.activation,
    }


def values_text(executed: ExecutedInstruction) -> str:
    """Return what an instruction wrote, as in `%3 = 12, from bb.1`."""
    return ", ".join((*map(str, executed.values), *[f"from bb.{executed.arm}"] * (executed.arm is not None)))


def count_rows(trace: Trace) -> list[tuple[str, str, str]]:
    """Return the name, the executed number and the estimate of each count. Folded accesses are listed only if any."""
    return [
        (name.replace("_", " "), f"{count.executed:,}", cost_text(count.estimated))
        for name, count in trace.counts.items()
        if count.executed or count.estimated or not name.startswith("folded")
    ]


def counts_text(trace: Trace) -> str:
    return f"Executed: {', '.join(f'{name} {n} (estimated {estimate})' for name, n, estimate in count_rows(trace))}."


def trace_lines(trace: Trace, function: Function, with_instructions: bool = False) -> Iterator[str]:
    for executed in trace.instructions if with_instructions else ():
        line = function[executed.at]
        text = line.text.removesuffix(line.comment).rstrip("; ").partition(", debug-location")[0].partition(" :: ")[0]
        yield f"{executed.at!s:<10} {text:<60}{f' ; {values_text(executed)}' * bool(executed.values)}".rstrip()
    yield trace.summary
    yield from (f"Called {call.text}" for call in trace.calls[:_MAX_CALLS_SHOWN])
    if len(trace.calls) > _MAX_CALLS_SHOWN:
        yield f"Made {len(trace.calls) - _MAX_CALLS_SHOWN:,} more calls; --json lists them."
    yield from (f"Wrote {place}: {text}" for place, text in trace.written.items())
    if trace.blocks:
        yield "Blocks: " + ", ".join(f"bb.{number} x{times:,}" for number, times in trace.blocks.items())
        yield counts_text(trace)
    yield from trace.notes
