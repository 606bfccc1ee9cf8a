"""How often `check --run all` gives the verdict of a real run, on LLVM's x86 and AArch64 tests of llc.

python -m tests.benchmarks.lit FOLDER...
"""

import sys
from collections import Counter

from mirviz.llvm.lit.verdicts import run_verdicts
from tests.support.lit import llc_tests, real_run


def main(folders):
    tally = Counter()
    for path in (path for folder in folders for path in llc_tests(folder)):
        verdicts, real = list(run_verdicts(str(path), path.read_bytes(), "llc-22")), real_run(path)
        outcomes = set()
        for verdict, (ok, check_line) in zip(verdicts, real, strict=True):
            agrees = verdict.ok == ok and (not verdict.failed_checks or verdict.check_line == check_line)
            outcomes.add(outcome := "not run" if verdict.ok is None else "equal" if agrees else "WRONG")
            tally.update((f"lines {outcome}", *["lines that really fail"] * (not ok)))
            if outcome != "equal":
                print(f"{path}: RUN {verdict.run}: {outcome}: {verdict.reason}", flush=True)
        tally.update(("tests", *["tests with every line equal"] * (outcomes == {"equal"})))
    print("\n".join(f"{count:6,} {what}" for what, count in sorted(tally.items())))


if __name__ == "__main__":
    main(sys.argv[1:])
