"""Set `mirviz stats` beside llc's own remarks, per function and per loop, and time it beside a plain compile.

python -m tests.benchmarks.counts [--csmith N] [FILE.ll ...]

Without files, it takes stb_image.h and N csmith programs, on both targets.
"""

import argparse
import json
import resource
import sys
import tempfile
from pathlib import Path

from tests.support import tools
from tests.support.remarks import disagreements, remarks


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def workloads(folder, programs):
    for target in tools.TRIPLES:
        sources = [("stb_image", tools.stb("stb_image"))]
        sources += [(f"csmith{seed}", tools.csmith(seed)) for seed in range(1, programs + 1)]
        for name, source in sources:
            path = Path(folder, f"{name}.{target}.ll")
            path.write_text(tools.c_to_ir(source, target, *["-fno-inline"] * name.startswith("csmith")))
            yield path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--csmith", type=int, default=20)
    arguments = parser.parse_args()
    functions = loops = wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for path in arguments.files or workloads(folder, arguments.csmith):
            start = cpu_seconds()
            expected = remarks(path)
            middle = cpu_seconds()
            printed = tools.run(sys.executable, "-m", "mirviz", "stats", path, "--json").stdout
            records = [json.loads(line) for line in printed.splitlines()]
            differing = disagreements(records, expected)
            times = f"{cpu_seconds() - middle:.1f} s, llc alone {middle - start:.1f} s"
            print(f"{path.name}: {len(records) - len(differing)} of {len(records)}; {times}", *differing, flush=True)
            functions, wrong = functions + len(records), wrong + len(differing)
            loops += sum(len(record["loops"]) for record in records)
    print(f"{functions - wrong} of {functions} functions agree, with {loops} loops")


if __name__ == "__main__":
    main()
