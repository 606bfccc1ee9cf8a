"""Ask an llc which passes it can run by name. It cannot list them, but it names the first that it lacks."""

import re
from collections.abc import Iterable

from mirviz import files
from mirviz.llvm import catalog
from mirviz.llvm.run.flags import pass_list
from mirviz.llvm.run.process import CompilerRun
from mirviz.llvm.run.tools import Tool
from mirviz.targets import all_quirks, load
from mirviz.timeline.step_names import spellings

#: Last in a list of passes, it ends the run before any of them starts.
NO_SUCH_PASS = "no-such-pass"
EMPTY_MODULE = b"--- |\n  ; no functions\n...\n"
_UNKNOWN = re.compile(
    r"run-pass (\S+) is not registered|\"(\S+)\" pass is not registered"
    r"|unknown [\w ]+ '(\S+)'|Can't find \w+ pass \"(\S+)\""
)


def missing_pass(run: CompilerRun) -> str | None:
    """Return the pass that a failed run of llc did not know."""
    found = _UNKNOWN.search(files.decode(run.log[-4096:]))
    return found and found[found.lastindex or 0]


def runnable_passes(llc: Tool) -> tuple[str, ...]:
    """Return the passes of the table that this llc's -run-pass takes, each as it spells it."""
    if _first_missing(llc, []) != NO_SUCH_PASS:
        return ()
    accepted = _accepted(llc, list(catalog.purposes()))
    older = (each for name in catalog.purposes() if name not in accepted for each in spellings(name)[1:])
    return (*accepted, *_accepted(llc, [name for name in older if "<" not in name]))


def _accepted(llc: Tool, names: list[str]) -> list[str]:
    missing = _first_missing(llc, names) if names else NO_SUCH_PASS
    if missing == NO_SUCH_PASS:
        return names
    if missing in names:
        position = names.index(missing)
        return [*names[:position], *_accepted(llc, names[position + 1 :])]
    # llc knows one of them, but fails to make it outside a pipeline.
    half = len(names) // 2
    return [*_accepted(llc, names[:half]), *_accepted(llc, names[half:])] if half else []


def _first_missing(llc: Tool, names: list[str]) -> str | None:
    with CompilerRun([llc.path, "-x", "mir", pass_list([*names, NO_SUCH_PASS]), "-o", "-"], EMPTY_MODULE) as run:
        run.wait()
    return missing_pass(run)


def for_target(passes: Iterable[str], target: str) -> list[str]:
    """Leave out the passes of other targets, which crash on this one's code. With no target, all stay."""
    own = load(target).quirks.passes.prefixes
    others = tuple(prefix for quirks in all_quirks().values() for prefix in quirks.passes.prefixes if prefix not in own)
    return [name for name in passes if not (target and name.startswith(others))]
