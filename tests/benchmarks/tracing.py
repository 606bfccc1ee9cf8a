"""How many steps of real code can be traced, and whether each trace agrees with itself and with the other steps.

python -m tests.benchmarks.tracing SAMPLES [stb_sprintf | SEED | FILE.c]...

Of each program, SAMPLES functions are traced on both targets, each at four steps.
"""

import os
import random
import sys
from collections import Counter
from pathlib import Path

from mirviz.errors import MirvizError
from mirviz.execute.trace.model import NOT_OBSERVED
from mirviz.project.running import StepRunner, step_to_run
from mirviz.sources import Input, Options, open_source
from tests.support import tools
from tests.support.traces import assert_consistent


def _program(name):
    if name.isdecimal():
        return tools.csmith(int(name), "--max-funcs", "4", "--max-block-depth", "3")
    return tools.stb(name) if name.startswith("stb_") else Path(name).read_text()


def _trace_steps(source, name, chance, totals):
    steps, runner, args, outcomes = list(source.steps(name)), StepRunner(lambda: source, name), None, set()
    changed = [index for index, step in enumerate(steps) if step.changed and index]
    for index in sorted({0, len(steps) - 1, *chance.sample(changed, 2)}):
        where = f"{source.input.name} {name} {steps[index].function.target.name} {steps[index].name}"
        totals["steps"] += 1
        try:
            trace = runner.run(step_to_run(steps, index), args)
        except MirvizError as error:
            print(where, error.message)
            continue
        args = trace.args
        outcomes.add(repr((trace.stop, trace.result, trace.calls)))
        values = [value for each in trace.instructions for value in each.values]
        totals.update(traced=bool(trace.instructions), returned=not trace.reason, values=len(values))
        totals.update(not_observed=sum(value.text == NOT_OBSERVED for value in values))
        if not trace.instructions:
            print(where, trace.summary, *trace.notes)
        elif not trace.reason and not trace.notes and len(trace.instructions) < 3000:
            try:
                totals.update(copies_compared=assert_consistent(trace, steps[index].function))
            except AssertionError as error:
                totals["inconsistent"] += 1
                print(where, args, "is inconsistent", error)
    if len(outcomes) > 1:
        print(name, args, "differs between steps", str(outcomes)[:300])


def main(samples, *programs):
    totals, chance = Counter(), random.Random(0)
    for program in programs:
        for target in tools.TRIPLES:
            source = open_source(Input(f"{program}.ll", tools.c_to_ir(_program(program), target).encode()), Options())
            for name in chance.sample(source.names(), min(int(samples), len(source.names()))):
                _trace_steps(source, name, chance, totals)
        print(f"Up to {program}:", dict(totals), f"{sum(os.times()[:4]) / totals['steps']:.2f} s of CPU a step")


if __name__ == "__main__":
    main(*sys.argv[1:])
