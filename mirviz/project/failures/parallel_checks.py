"""Check the dumps of a large module's next functions in worker processes, while this one runs their code."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple
from weakref import finalize

from mirviz.checks import Verdict
from mirviz.errors import MirvizError
from mirviz.project.failures.checking import DumpedSteps
from mirviz.project.worker import Job, Worker
from mirviz.sources.dump_source import DumpSource

#: Starting a worker takes about as long as checking this many characters of dumps.
LEAST_CHARACTERS = 3_000_000
#: How far ahead each worker is given work.
_CHARACTERS_AHEAD = 12_000_000
#: More would wait for this process, which reads the compiler's output and runs the code.
_MOST_WORKERS = 4


class _Pending(NamedTuple):
    name: str
    steps: DumpedSteps | MirvizError
    size: int
    #: None if the worker failed.
    verdict: Future[Verdict | None]
    worker: int


class ParallelChecks:
    """Workers start once the dumps have proved large. They get ahead only if `names` are taken in their order."""

    def __init__(self, source: DumpSource, names: Sequence[str], check: Callable[[DumpedSteps], Verdict]) -> None:
        """`check` is sent to the workers, so it must be one that can be pickled."""
        self._source, self._waiting, self._check = source, deque(names), check
        self._pending: deque[_Pending] = deque()
        self._workers: list[Worker] = []
        self._characters = 0
        self._close = finalize(self, _close_all, self._workers)

    def take(self, name: str) -> tuple[DumpedSteps, Verdict | None]:
        """Return a function's steps, with their verdict if a worker has made it."""
        self._hand_out()
        if not (self._pending and self._pending[0].name == name):
            with suppress(ValueError):
                self._waiting.remove(name)
            steps = DumpedSteps.of(self._source, name)
            self._characters += steps.size
            return steps, None
        first = self._pending.popleft()
        verdict = first.verdict.result()
        if not (self._pending or self._waiting):
            self._close()
        if isinstance(first.steps, MirvizError):
            raise first.steps
        return first.steps, verdict

    def _hand_out(self) -> None:
        if not self._workers and self._characters >= LEAST_CHARACTERS and len(self._waiting) > 1 and _cores() > 1:
            self._workers += (Worker(__name__, niceness=0) for _ in range(min(_cores(), _MOST_WORKERS)))
            for worker in self._workers:
                worker.start()
        loads = [0] * len(self._workers)
        for each in self._pending:
            loads[each.worker] += each.size
        while self._waiting and loads and min(loads) < _CHARACTERS_AHEAD:
            self._pending.append(started := self._start(self._waiting.popleft(), loads.index(min(loads))))
            loads[started.worker] += started.size

    def _start(self, name: str, worker: int) -> _Pending:
        verdict: Future[Verdict | None] = Future()
        try:
            steps = DumpedSteps.of(self._source, name)
        except MirvizError as error:
            verdict.set_result(None)
            return _Pending(name, error, 0, verdict, worker)
        results: list[Verdict] = []
        job = Job(self._check, (steps,), results.append, lambda _: verdict.set_result(results[0] if results else None))
        self._workers[worker].submit(job)
        return _Pending(name, steps, steps.size, verdict, worker)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _close_all(workers: list[Worker]) -> None:
    for worker in workers:
        worker.close()
