"""Set mirviz beside LLVM on each target: live intervals, counts, alarms on correct code, and planted wrong registers.

python -m tests.benchmarks.targets [--others] [--source FILE] [--planted N] [TARGET ...]

Without a file, it takes stb_sprintf.h. It prints a row of Markdown for each target, and each disagreement.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from random import Random

from mirviz.project.failures.checking import Checker
from mirviz.sources import Input, open_source
from mirviz.targets import from_triple
from tests.support import architectures, tools

_MOST_SHOWN = 5


def triple_of(target):
    return (architectures.MAIN | architectures.OTHERS)[target][0]


def share(target, what, total, wrong):
    for each in wrong[:_MOST_SHOWN]:
        print(f"  {target}, {what}: {each}", file=sys.stderr)
    return f"{total - len(wrong):,} of {total:,}"


def intervals(target, path, _):
    found = []
    for stop in ("-stop-after=phi-node-elimination", "-stop-before=greedy"):
        mir = tools.run("llc-22", path, stop, "-o", "-").stdout
        found += architectures.live_intervals(mir, triple_of(target))
    return share(target, "interval", len(found), [(name, lanes) for name, lanes, is_equal in found if not is_equal])


def counts(target, path, _):
    return share(target, "counts", *architectures.miscounted(path))


def alarms(target, path, _):
    source = open_source(Input(str(path)))
    source.prepare(source.names())
    checker = Checker(source, source.names())
    verdicts = {name: checker.verdict(name) for name in source.names()}
    gaps = {gap for verdict in verdicts.values() for gap in verdict.not_covered}
    share(target, "not covered", 0, sorted(gaps))
    wrong = [(name, v.name, str(each.at), each.message) for name, v in verdicts.items() for each in v.problems[:1]]
    return f"{share(target, 'alarm', len(verdicts), wrong)}, {sum(v.checked for v in verdicts.values()):,} steps"


def planted(target, path, count):
    """Plant them in the largest function."""
    ir = path.read_text()
    largest = max(ir.split("\ndefine ")[1:], key=lambda body: body.index("\n}"))
    found = list(architectures.planted(ir, largest.partition("@")[2].partition("(")[0], Random(0), count))
    return share(target, "missed", len(found), [(*fault.places, fault.what) for fault, blamed in found if not blamed])


COLUMNS = {
    "Equal live intervals": intervals,
    "Functions with equal counts": counts,
    "Functions with no alarm": alarms,
    "Planted registers blamed": planted,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--others", action="store_true", help="take the less common targets and subtargets")
    parser.add_argument("--source", type=Path, help="a C or OpenCL file")
    parser.add_argument("--planted", type=int, default=20)
    parser.add_argument("--only", choices=[measure.__name__ for measure in COLUMNS.values()], action="append")
    arguments = parser.parse_args()
    source = arguments.source.read_text() if arguments.source else tools.stb("stb_sprintf")
    flags = ["-xcl"] * bool(arguments.source and arguments.source.suffix == ".cl")
    columns = {title: each for title, each in COLUMNS.items() if each.__name__ in (arguments.only or [each.__name__])}
    print(f"| Target | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    with tempfile.TemporaryDirectory() as folder:
        for target in arguments.targets or (architectures.OTHERS if arguments.others else architectures.MAIN):
            path = Path(folder, f"{target}.ll")
            path.write_text(architectures.to_ir(source, target, *flags))
            cells = [attempt(measure, target, path, arguments.planted) for measure in columns.values()]
            print(f"| {target} | {' | '.join(cells)} |", flush=True)


def attempt(measure, target, *arguments):
    if measure in (counts, planted) and not from_triple(triple_of(target)).quirks.passes.assigns_registers:
        return "none assigned"
    try:
        return measure(target, *arguments)
    except AssertionError as failure:  # from `tools.run`
        print(f"  {str(failure)[:500]}", file=sys.stderr)
        return "llc fails"


if __name__ == "__main__":
    main()
