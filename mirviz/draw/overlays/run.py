"""Mark a run: the path taken with its counts, the current instruction, and the value that each def has by then."""

from collections.abc import Mapping
from functools import lru_cache

from mirviz.draw.marks import Marks
from mirviz.draw.picture import LegendKey
from mirviz.draw.shapes import Span
from mirviz.execute.outcome import Stop
from mirviz.execute.trace.model import ExecutedInstruction, Trace
from mirviz.execute.trace.report import values_text
from mirviz.execute.trace.state import state_after
from mirviz.mir import At, Function, OperandKind
from mirviz.mir.three_address.printer import as_written
from mirviz.view.chosen_run import run_position
from mirviz.view.viewpoint import Viewpoint

PATH = LegendKey("path of the run, with times taken", "run", "thick-arrow")
CURRENT = LegendKey("has just run", "run", "text", "▶")
VALUE = LegendKey("latest value written", "run", "text", "= 7")
ARM = LegendKey("the value that the PHI picked", "run")
STOPPED = LegendKey("the run stopped here", "problem", "text", "■")


def mark_run(viewpoint: Viewpoint, marks: Marks) -> None:
    trace, function = viewpoint.trace, viewpoint.function
    if not trace or not trace.blocks:
        return
    _mark_path(trace, function, marks)
    if not trace.instructions:
        return
    position = run_position(viewpoint)
    latest = state_after(trace, function, len(trace.instructions) - 1 if position is None else position).latest
    # Each value has room for its longest text, so that the blocks keep their sizes as the user steps.
    for at, width in _widths(trace, function).items():
        text = _badge(latest[at], function) if at in latest else ""
        marks.layout.badges[function.site(at).id].insert(0, Span(text.ljust(width), "run", True))
    for at, executed in latest.items():
        if executed.arm is not None:
            _mark_arm(function, at, executed.arm, marks)
    marks.add_key(VALUE if trace.is_listed_whole or position is not None else VALUE._replace(meaning=_PARTIAL))
    if position is not None:
        _mark_line(function, trace.instructions[position].at, CURRENT, marks)
    elif trace.is_listed_whole and trace.stop not in (Stop.RETURNED, Stop.LIMIT):
        _mark_line(function, trace.instructions[-1].at, STOPPED, marks)
    elif trace.is_listed_whole and trace.stop is Stop.RETURNED and function.is_exercise:
        marks.layout.badges[function.site(trace.instructions[-1].at).id].append(Span(trace.summary, "run", True))


_PARTIAL = "value where the listing ends, before the run does"


def _mark_path(trace: Trace, function: Function, marks: Marks) -> None:
    more = "" if trace.is_complete else "+"
    for block in function.blocks:
        if times := trace.blocks.get(block.number):
            marks.layout.badges[block.id].append(Span(f"ran {times:,}{more}× ", "run", True))
            marks.flags.setdefault(block.id, "run")
        for successor in filter(None, map(function.by_number.get, block.successors)):
            taken = trace.edges.get((block.number, successor.number))
            marks.edge_labels[block.id, successor.id] = f"{taken:,}{more}×" if taken else ""
            if taken:
                marks.edges[block.id, successor.id] = "run"
    if trace.edges:
        marks.add_key(PATH)


def _mark_arm(function: Function, at: At, arm: int, marks: Marks) -> None:
    _, identity, phi = function.site(at)
    for index, operand in enumerate(phi.operands):
        if operand.kind is OperandKind.BLOCK and operand.number == arm:
            marks.operands[identity] |= dict.fromkeys((index - 1, index), (ARM.colour, False))
            marks.add_key(ARM)


def _mark_line(function: Function, at: At, key: LegendKey, marks: Marks) -> None:
    identity = function.site(at).id
    marks.tints[identity], marks.signs[identity] = key.colour, (key.mark, key.colour)
    marks.add_key(key)


def _badge(executed: ExecutedInstruction, function: Function) -> str:
    """Return an instruction's values. Its one result needs no name."""
    line = function[executed.at]
    if line.result_count == len(executed.values) == 1 and executed.values[0].name == line.operands[0].value:
        arm = as_written(f" from bb.{executed.arm}", function) if executed.arm is not None else ""
        return f"= {executed.values[0].text}{arm}"
    return as_written(values_text(executed), function)


@lru_cache(maxsize=4)
def _widths(trace: Trace, function: Function) -> Mapping[At, int]:
    widths: dict[At, int] = {}
    for executed in trace.instructions:
        if executed.values:
            widths[executed.at] = max(widths.get(executed.at, 0), len(_badge(executed, function)))
    return widths
