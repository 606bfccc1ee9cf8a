"""Run an exercise as it was given and as its passes leave it, on the same generated arguments, and compare."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mirviz.checks import Verdict, not_run
from mirviz.checks.behaviour.result import BEHAVIOUR, Behaviour
from mirviz.checks.behaviour.wrong_read import first_wrong_read
from mirviz.execute.outcome import Stop
from mirviz.execute.trace.model import MAX_COUNTED, Trace
from mirviz.project.running import run_exercise_step, step_to_run
from mirviz.timeline.miscompile import Miscompile
from mirviz.timeline.step import Step

_INPUTS = 8
#: Spill code makes a run longer, so only after a far shorter one is reaching the limit a fault.
_LONGEST = MAX_COUNTED // 20


def with_exercise_runs(verdict: Verdict, steps: Sequence[Step]) -> Verdict:
    """Add what running shows to the verdict of the other checks, which found nothing."""

    def run(index: int, variant: int) -> Trace:
        return run_exercise_step(step_to_run(steps, index), None, variant)

    compared: list[Trace] = []
    for variant in range(_INPUTS):
        expected = run(0, variant)
        if expected.stop is Stop.RETURNED and expected.counts["instructions"].executed <= _LONGEST:
            if (got := run(len(steps) - 1, variant)).stop is Stop.UNSUPPORTED:
                return not_run(verdict, got.reason)
            compared.append(expected)
            if any(_differences(expected, got)):
                index = next(i for i in range(1, len(steps)) if any(_differences(expected, run(i, variant))))
                args = tuple(int(arg) for arg in expected.args.split(", ") if arg)
                first = next(_differences(expected, got := run(index, variant)))
                found = Miscompile(expected.function, args, 0, *first, "the exercise as it was given")
                found = replace(found, divergence=first_wrong_read(steps, index, run(index - 1, variant), got))
                wrong = replace(verdict, index=index, name=steps[index].name, problems=found.problems)
                return _ran(wrong, Behaviour(len(compared), miscompile=found))
        elif expected.stop in (Stop.LIMIT, Stop.UNSUPPORTED):
            break  # other arguments would most likely take as long to show as little
    if not compared:
        return not_run(verdict, f"the exercise itself gives no result: {expected.reason or 'it runs too long'}")
    missed = (block.name for block in steps[0].function.blocks if all(block.number not in t.blocks for t in compared))
    return _ran(verdict, Behaviour(len(compared), blocks_not_reached=tuple(missed)))


def _ran(verdict: Verdict, behaviour: Behaviour) -> Verdict:
    return replace(verdict, checks=(*verdict.checks, BEHAVIOUR), behaviour=behaviour)


def _differences(expected: Trace, got: Trace) -> Iterator[tuple[str, int | str, int | str]]:
    """Yield each thing that differs, with its two values."""
    if got.stop is not Stop.RETURNED:
        if got.stop is not Stop.UNSUPPORTED:
            yield "how it ends", "a return", got.reason
        return
    ours, theirs = _observed(expected), _observed(got)
    yield from ((subject, ours[subject], theirs[subject]) for subject in ours if ours[subject] != theirs[subject])


def _observed(trace: Trace) -> dict[str, int | str]:
    return {
        "the result": trace.result if isinstance(trace.result, int) else str(trace.result),
        "the calls": "; ".join(call.text for call in trace.calls) or "none",
        "memory": ", ".join(f"M[{address}] = {value}" for address, value in trace.written.items()) or "no store",
    }
