"""Steps made of snapshots that know nothing of each other."""

import re
from collections import Counter
from dataclasses import replace

from mirviz.llvm.logs.dump import DumpReader
from mirviz.timeline.infer.next_step import infer_step
from mirviz.timeline.step import EventKind, Step
from tests.support.reading import read_function


def timeline(*snapshots, target="aarch64"):
    """Each snapshot is MIR, or a pass's name with MIR."""
    steps = []
    for index, snapshot in enumerate(snapshots):
        name, text = snapshot if isinstance(snapshot, tuple) else (f"pass-{index}", snapshot)
        steps.append(infer_step(steps[-1] if steps else None, Step(name, read_function(text, target))))
    return steps


def dumped(text, triple="x86_64-linux-gnu"):
    """A function in the spelling of a dump. A `|` stands for the tab after a slot index."""
    lines = (line.strip().replace("|", "\t") for line in text.strip().splitlines())
    lines = (line if re.match(r"\d+B|bb\.|Frame", line) else f"  {line}" for line in lines)
    return DumpReader("f", triple).read(
        "# Machine code for function f: NoPHIs\n" + re.sub(r"(?m)^(?=(\d+B\t)?bb\.)", "\n", "\n".join(lines))
    )


def told(step):
    return sorted(f"{event.kind} {event.at}" for event in step.events)


def infer_again(previous, step):
    """A built-in pass's step, as if only its code were known."""
    blocks = tuple(replace(block, id=0, ids=(0,) * len(block.ids)) for block in step.function.blocks)
    return infer_step(previous, Step(step.name, replace(step.function, blocks=blocks)))


def claims(step):
    return Counter({(event.kind, event.at) for event in step.events if event.kind is not EventKind.LEFT_ALONE})
