"""What llc's greedy allocator says about its own copies and spills, to set beside `mirviz stats`."""

import math
import re
import tempfile
from pathlib import Path

from tests.support.tools import run

KEYS = {
    "NumVRCopies": "copies",
    "NumSpills": "spills",
    "NumReloads": "reloads",
    "NumFoldedSpills": "folded_spills",
    "NumFoldedReloads": "folded_reloads",
    "NumZeroCostFoldedReloads": "zero_cost_folded_reloads",
    "TotalCopiesCost": "copies_cost",
    "TotalSpillsCost": "spills_cost",
    "TotalReloadsCost": "reloads_cost",
    "TotalFoldedSpillsCost": "folded_spills_cost",
    "TotalFoldedReloadsCost": "folded_reloads_cost",
}


def remarks(path, *flags, sums_rounds=False):
    """For each function, its totals and its loops'. llc is silent about what has nothing to count.

    A round counts the spill code of earlier rounds again, so the totals are the last round's unless `sums_rounds`.
    """
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "remarks.yaml")
        run("llc-22", path, *flags, f"-pass-remarks-output={output}", "-pass-remarks-filter=regalloc", "-o=-")
        documents = output.read_text().split("--- !Missed")[1:]
    found = {}
    for document in documents:
        fields = {key: value.strip("'") for key, value in re.findall(r"(\w+): +(\S+)", document)}
        totals = {ours: float(fields.get(theirs, 0)) for theirs, ours in KEYS.items()}
        function = found.setdefault(fields["Function"], {"loops": []})
        if fields["Name"] == "LoopSpillReloadCopies":
            function["loops"].append(totals)
        else:
            function.update({key: function.get(key, 0) * sums_rounds + value for key, value in totals.items()})
    return found


def agree(ours, theirs):
    """Counts are equal and costs within 2%."""
    return all(
        ours[key] is not None
        and math.isclose(ours[key], theirs.get(key, 0), rel_tol=0.02 if key.endswith("cost") else 0)
        for key in KEYS.values()
    )


def disagreements(records, expected):
    """The functions that differ. A remark does not name its loop, so each must find one of ours that matches."""
    wrong = []
    for record in records:
        theirs = expected.get(record["function"], {"loops": []})
        loops = [loop for loop in record["loops"] if any(loop[key] for key in KEYS.values())]
        same = agree(record, theirs) and len(loops) == len(theirs["loops"])
        for loop in theirs["loops"] if same else ():
            matches = [ours for ours in loops if agree(ours, loop)]
            if matches:
                loops.remove(min(matches, key=lambda ours: sum(abs(ours[key] - loop[key]) for key in loop)))
        if not same or loops:
            wrong.append(record["function"])
    return wrong
