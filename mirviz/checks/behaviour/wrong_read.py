"""Find the first instruction of an exercise that a pass kept, and that now reads another value than it did before."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from mirviz.execute.trace.model import Trace
from mirviz.mir import Function
from mirviz.mir.three_address.printer import shown_sentence, shown_text
from mirviz.timeline.miscompile import Divergence, DivergenceKind, RunLine
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import step_title

_MOST_LINES = 14


class _Execution(NamedTuple):
    #: The instruction's id and opcode, and how often it had run. The run of another step has the same keys.
    key: tuple[int, str, int]
    line: RunLine
    #: The name and value of each operand that it computes with. A copy or a PHI may pass on a value that is dead.
    reads: list[tuple[str, str | None]]


def first_wrong_read(steps: Sequence[Step], index: int, right: Trace, wrong: Trace) -> Divergence | None:
    """Return where the `wrong` run, of the step at `index`, first reads otherwise than that of the step before."""
    before, after = list(_executions(steps[index - 1].function, right)), list(_executions(steps[index].function, wrong))
    positions = {each.key: position for position, each in enumerate(before)}
    for position, now in enumerate(after):
        if (earlier := positions.get(now.key)) is None:
            continue
        for (_, expected), (name, got) in zip(before[earlier].reads, now.reads, strict=False):
            if expected and got and expected != got:
                lines = _side_by_side(before[: earlier + 1][-_MOST_LINES:], after[: position + 1][-_MOST_LINES:])
                what = DivergenceKind.VALUE, name, expected, got, step_title(steps, index - 1)
                return Divergence(now.line.at, now.line.instruction, *what, lines, len(lines) - 1)
    return None


def _executions(function: Function, trace: Trace) -> Iterator[_Execution]:
    held = {value.name: value.text for entry in trace.entries[:1] for value in entry}
    times: Counter[int] = Counter()
    for executed in trace.instructions:
        at, identity, line = function.site(executed.at)
        times[identity] += 1
        uses = () if line.is_phi or line.is_copy else line.uses
        reads = [(shown_sentence(use.name, function), held.get(use.name)) for use in uses]
        written = shown_sentence(", ".join(map(str, executed.values)), function)
        yield _Execution(
            (identity, line.opcode, times[identity]), RunLine(at, shown_text(line, function), written), reads
        )
        held.update((value.name, value.text) for value in executed.values)


def _side_by_side(
    right: Sequence[_Execution], wrong: Sequence[_Execution]
) -> tuple[tuple[RunLine | None, RunLine | None], ...]:
    """Pair the ends of two runs. Where those start unevenly, the part that only one has is left out."""
    parts = SequenceMatcher(None, [each.key for each in right], [each.key for each in wrong]).get_opcodes()
    return tuple(
        pair
        for _, a, a_end, b, b_end in parts[parts[0][0] != "equal" and len(parts) > 2 :]
        for pair in zip_longest((each.line for each in right[a:a_end]), (each.line for each in wrong[b:b_end]))
    )
