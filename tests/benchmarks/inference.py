"""How right the inferred events are, on stb_sprintf, stb_image and csmith programs for both targets.

- `agreement`: run the built-in passes, forget the ids, infer the events, and compare with those reported.
- `identity`: with -print-after-all, slot indexes say which instruction is which across the coalescer and the
  scheduler. The matcher does not use them there, so they are an oracle for real passes.

Usage: python -m tests.benchmarks.inference [agreement|identity]... [--seeds 1,2,3] [--show N]
"""

import argparse
import gc
from collections import Counter, defaultdict

from mirviz.llvm.logs.dump import DumpReader
from mirviz.llvm.logs.log import Log
from mirviz.llvm.logs.snapshots import snapshots
from mirviz.mir.reader import Module
from mirviz.passes import Settings, default_passes, run_pass
from mirviz.timeline.infer.next_step import infer_step
from mirviz.timeline.step import Step
from tests.support import tools
from tests.timeline.inferring import claims, infer_again


def programs(seeds):
    for target in tools.TRIPLES:
        for source in (tools.stb("stb_sprintf"), tools.stb("stb_image"), *map(tools.csmith, seeds)):
            yield tools.c_to_ir(source, target)


def table(title, agreed, total):
    print(f"{title:<24} {'agree':>8} {'of':>8}")
    for name in (*total, None):
        hits, count = (agreed[name], total[name]) if name else (agreed.total(), total.total())
        print(f"{name or 'all':<24} {hits:8} {count:8} {hits / max(count, 1):8.2%}")


def agreement(arguments):
    """An event counts once if both sides have it, and once against if either side lacks it."""
    agreed, total, shown = Counter(), Counter(), Counter()

    def measure(previous, name, settings=None):
        step = run_pass(name, previous.function, settings)
        again = infer_again(previous, step)
        reported, inferred = claims(step), claims(again)
        agreed[name] += (reported & inferred).total()
        total[name] += (reported | inferred).total()
        for side, wrong in ((step, reported - inferred), (again, inferred - reported)):
            for event in side.events if wrong and shown[name] < arguments.show else ():
                if (event.kind, event.at) in wrong and shown[name] < arguments.show:
                    shown[name] += 1
                    sites = (each.function.find(event.subject) for each in (previous, side))
                    texts = [site and site.instruction.text[:70] for site in sites]
                    print(name, step.function.name, event.inferred, event.kind, event.at, *texts, sep=" | ")
        return step

    for ir in programs(arguments.seeds):
        for function in Module(tools.ir_to_mir(ir, "-stop-after=finalize-isel")).functions():
            step = Step("input", function)
            measure(step, "hoist", Settings(register_rich=True))
            for name in default_passes(function):
                if name == "color":
                    measure(step, "linear-scan")
                step = measure(step, name)
                if step.stopped:
                    break
    table("built-in pass", agreed, total)


def raw_steps(text, name):
    reader, last = DumpReader(name), None
    for snapshot in snapshots(text.records(name), name):
        if snapshot.text != last:
            yield Step(snapshot.name, reader.read(snapshot.text))
        last = snapshot.text


def identity(arguments):
    agreed, total = Counter(), Counter()
    names = ("register-coalescer", "greedy")
    flags = [f"-print-{when}={name}" for name in names for when in ("before", "after")]
    for ir in programs(arguments.seeds):
        log = Log(tools.run("llc-22", *flags, "-o", "/dev/null", text=ir).stderr.encode())
        for function in log.names:
            previous = None
            for snapshot in raw_steps(log, function):
                step = infer_step(previous, snapshot)
                for old in previous.function.blocks if previous and step.name in names else ():
                    new = step.function.by_id[old.id]
                    if not slots_hold(old, new):
                        continue
                    by_slot = dict(zip(new.slots, new.ids, strict=False))
                    for slot, known in zip(old.slots, old.ids, strict=False):
                        total[step.name] += 1
                        agreed[step.name] += by_slot.get(slot) == (known if known in new.ids else None)
                previous = step
    table("real pass", agreed, total)


def slots_hold(old, new):
    """LLVM renumbers the indexes around an insertion that finds no room."""
    by_slot = defaultdict(str, zip(new.slots, (line.opcode for line in new.instructions), strict=False))
    lines = zip(old.slots, old.instructions, strict=False)
    plain = [(slot, line) for slot, line in lines if line.opcode not in ("COPY", "SUBREG_TO_REG", "IMPLICIT_DEF")]
    ends = old.slot == new.slot and old.slots[-1:] >= new.slots[-1:]
    return ends and all(by_slot[slot] == line.opcode for slot, line in plain)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (agreement, identity)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=lambda text: text.split(",") if text else [], default=["1", "2", "3"])
    parser.add_argument("--show", type=int, default=0, help="print this many disagreements for each pass")
    options = parser.parse_args()
    gc.set_threshold(100_000, 20, 100)  # as the command line does
    for part in options.parts:
        parts[part](options)
