"""Tell which function and pass each of LLVM's errors is about.

LLVM goes on after an error such as a wrong line of inline assembly, and seldom names the function. Its place in a log
that shows only some functions or passes does not tell either. So a second run lists every pass as it starts.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mirviz import files
from mirviz.llvm import catalog
from mirviz.llvm.logs.failure import read_failure
from mirviz.llvm.logs.records import Diagnostic, errors_in
from mirviz.llvm.logs.snapshots import UNKNOWN_PASS, Snapshot
from mirviz.llvm.run.compiler import Compiler

_STARTS = re.compile(r"^\[.*\] \w+ +(Executing|Freeing) Pass '(.*)' on (\w+) '(.*)'\.\.\.$", re.MULTILINE)


class Execution(NamedTuple):
    title: str
    errors: tuple[Diagnostic, ...]


Executions = Mapping[str, Sequence[Execution]]


def executions(compiler: Compiler, flags: Sequence[str]) -> Executions:
    """Return each function's passes with their errors. It is empty if no pass on a function reports one."""
    with compiler.run([*flags, "-debug-pass=Executions"]) as run:
        run.wait()
    text = files.decode(run.log[:])
    found: dict[str, list[Execution]] = defaultdict(list)
    if run.stopped or read_failure(text):  # a crash trace names its function and pass itself
        return {}
    parts = _STARTS.split(text)
    for verb, title, unit, name, printed in zip(*(parts[start::5] for start in range(1, 6)), strict=True):
        if (verb, unit) == ("Executing", "Function"):
            found[name].append(Execution(title, tuple(errors_in(printed))))
    return dict(found) if any(each.errors for passes in found.values() for each in passes) else {}


def with_own_errors(
    snapshots: Iterable[Snapshot], name: str, listed: Callable[[], Executions], failed: Callable[[], bool]
) -> Iterator[Snapshot]:
    """Give each snapshot the errors of this function since the one before. `listed` is called only after a failure."""
    waiting: deque[Execution] | None = None
    shown: list[Snapshot] = []
    for snapshot in snapshots:
        is_unexplained = snapshot.name == UNKNOWN_PASS
        if waiting is None and (snapshot.errors or is_unexplained) and listed():
            waiting = deque(listed().get(name, ()))
            earlier = [error for each in shown for error in _errors_up_to(each.title, waiting)]
            waiting.appendleft(Execution("", tuple(earlier)))
        if waiting is not None and is_unexplained:
            continue
        shown.append(snapshot if waiting is None else replace(snapshot, errors=_errors_up_to(snapshot.title, waiting)))
        yield shown[-1]
    if waiting is None and failed():
        waiting = deque(listed().get(name, ()))
    for title, errors in waiting or ():
        if errors and shown:  # the pass printed no dump
            yield Snapshot(catalog.short_name(title), title, shown[-1].text, errors=errors)


def _errors_up_to(title: str, waiting: deque[Execution]) -> tuple[Diagnostic, ...]:
    count = next((count for count, each in enumerate(waiting, 1) if title and each.title == title), 0)
    return tuple(error for _ in range(count) for error in waiting.popleft().errors)
