"""Name a step as `--step` does, and find the step of such a name."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache

from mirviz.errors import MirvizError
from mirviz.targets import all_quirks
from mirviz.timeline.step import INPUT, Step

LAST = "last"

# Names that changed between releases, with today's.
_ALIASES = {
    "simple-register-coalescing": "register-coalescer",
    "expand-isel-pseudos": "finalize-isel",
    "peephole-opts": "peephole-opt",
    "twoaddress": "twoaddressinstruction",
    "two-address-instruction": "twoaddressinstruction",
    "virt-reg-rewriter": "virtregrewriter",
    "prolog-epilog": "prologepilog",
    "post-ra-pseudos": "postrapseudos",
    "process-imp-defs": "processimpdefs",
    "process-implicit-defs": "processimpdefs",
    "remove-redundant-debug-values": "removeredundantdebugvalues",
    "live-debug-values": "livedebugvalues",
    "require<live-vars>": "livevars",
    "require<live-intervals>": "liveintervals",
    "require<slot-indexes>": "slotindexes",
}


@cache
def _aliases() -> dict[str, str]:
    return _ALIASES | {old: new for quirks in all_quirks().values() for old, new in quirks.passes.renamed.items()}


def current_name(name: str) -> str:
    """Return a pass's name as the newest LLVM spells it, without the `llc:` that selects the real one."""
    name = name.removeprefix("llc:")
    if name.find("<") > 0 and not name.startswith(("require<", "invalidate<", "print<", "verify<")):
        name = name.partition("<")[0]  # the new pass manager's parameters
    return _aliases().get(name, name)


def spellings(name: str) -> list[str]:
    """Return a pass's names in all releases and both pass managers, beginning with the given one."""
    current = current_name(name)
    names = (current, *(old for old, new in _aliases().items() if new == current))
    parameters = name[name.index("<") :] if "<" in name and name not in names and "<" not in current else ""
    return list(dict.fromkeys((name, *(each + parameters for each in names))))


def step_index(steps: Sequence[Step], wanted: str) -> int:
    """Find the step that `wanted` names: `input`, `last`, `PASS` for its last run, or `PASS:N` for its Nth."""
    if wanted in (INPUT, LAST):
        return 0 if wanted == INPUT else len(steps) - 1
    numbered = re.fullmatch(r"(.+):(\d{1,6})", wanted)
    name = numbered[1] if numbered else wanted
    runs = [index for index, step in enumerate(steps) if current_name(step.name) == current_name(name)]
    if not runs:
        if steps[-1].stopped:
            raise MirvizError(f"the timeline ends before '{name}', at {steps[-1].name}: {steps[-1].stopped}")
        names = list(dict.fromkeys(step.name for step in steps))
        near = get_close_matches(name, names) if len(names) > 12 else names
        hint = f"try {', '.join(near)}" if near else "'mirviz steps' lists them"
        raise MirvizError(f"{steps[0].function.name} has no step '{name}'; {hint}")
    if numbered and not 1 <= int(numbered[2]) <= len(runs):
        raise MirvizError(f"'{name}' runs {len(runs)} time(s), counted from 1; there is no '{wanted}'")
    return runs[int(numbered[2]) - 1 if numbered else -1]


def step_label(steps: Sequence[Step], index: int) -> str:
    """Return the shortest `--step` value that names this step."""
    name = current_name(steps[index].name)
    runs = [position for position, step in enumerate(steps) if current_name(step.name) == name]
    return name if len(runs) == 1 else f"{name}:{runs.index(index) + 1}"


def same_step(old: Sequence[Step], index: int, new: Sequence[Step], wanted: str | None = None) -> int:
    """Return the index in a new run of `wanted`, or else of `old[index]`; the last, if that pass no longer runs."""
    try:
        return step_index(new, wanted or step_label(old, index))
    except MirvizError:
        return len(new) - 1


def step_title(steps: Sequence[Step], index: int) -> str:
    """Return `input`, or a title such as `after greedy`."""
    label = step_label(steps, index)
    return label if label == INPUT else f"after {label}"
