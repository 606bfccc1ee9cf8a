"""Find the first instruction of an exercise that a pass kept, and that now reads another value than it did before."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mirviz.execute.trace.model import Trace
from mirviz.mir import At, Function
from mirviz.mir.three_address.printer import shown_sentence, shown_text
from mirviz.timeline.miscompile import Divergence, DivergenceKind
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import step_title


def first_wrong_read(steps: Sequence[Step], index: int, right: Trace, wrong: Trace) -> Divergence | None:
    """`wrong` is the run of the step at `index`, and `right` that of the step before."""
    function = steps[index].function
    expected = {key: value for key, _, _, value in _reads(steps[index - 1].function, right)}
    for key, at, name, value in _reads(function, wrong):
        if expected.get(key, value) != value:
            line, subject = shown_text(function[at], function), shown_sentence(name, function)
            return Divergence(
                at, line, DivergenceKind.VALUE, subject, expected[key], value, step_title(steps, index - 1)
            )
    return None


def _reads(function: Function, trace: Trace) -> Iterator[tuple[object, At, str, str]]:
    """Yield each read of a run: a key that another step's run shares, the place, the name and the value."""
    held = {value.name: value.text for entry in trace.entries[:1] for value in entry}
    times: Counter[int] = Counter()
    for executed in trace.instructions:
        at, identity, line = function.site(executed.at)
        times[identity] += 1
        for number, use in enumerate(() if line.is_phi or line.is_copy else line.uses):
            if use.name in held:
                yield (identity, times[identity], line.opcode, number), at, use.name, held[use.name]
        held.update((value.name, value.text) for value in executed.values)
