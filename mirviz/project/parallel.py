"""Work on the dumps of a large module's next functions in worker processes, while this one goes on."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Generic, Protocol, TypeVar
from weakref import finalize

from mirviz.errors import MirvizError
from mirviz.project.worker import Job, Worker

#: Starting a worker takes about as long as reading this many characters of dumps.
LEAST_CHARACTERS = 3_000_000
#: How far ahead each worker is given work, and how far all may get while the caller waits for one slow function.
_CHARACTERS_AHEAD = 10_000_000
_MOST_CHARACTERS_HELD = 100_000_000
#: More would wait for this process, which reads the compiler's output and runs the code.
_MOST_WORKERS = 4


class _Sized(Protocol):
    @property
    def size(self) -> int:
        """The number of characters in the dumps."""


_Dumps = TypeVar("_Dumps", bound=_Sized)
_Result = TypeVar("_Result")


@dataclass
class _Pending(Generic[_Dumps, _Result]):
    name: str
    dumps: _Dumps | MirvizError
    size: int
    #: None if the work failed.
    result: Future[_Result | None]


class ParallelWork(Generic[_Dumps, _Result]):
    """Applies `work` to each function's dumps, ahead of the caller, if `names` are taken in their order.

    The workers start once the dumps have proved large.
    """

    def __init__(
        self,
        names: Sequence[str],
        dumps_of: Callable[[str], _Dumps],
        work: Callable[[_Dumps], _Result],
        is_large: bool = False,
    ) -> None:
        """`work` and the dumps are sent to the workers, so they are pickled. `is_large` starts the workers at once."""
        self._waiting, self._dumps_of, self._work = deque(names), dumps_of, work
        self._pending: deque[_Pending[_Dumps, _Result]] = deque()
        self._workers: list[Worker] = []
        self._characters = LEAST_CHARACTERS * is_large
        self._close = finalize(self, _close_all, self._workers)

    def take(self, name: str) -> tuple[_Dumps, _Result | None]:
        """Return a function's dumps, with their result if a worker has made it."""
        self._hand_out()
        if not (self._pending and self._pending[0].name == name):
            with suppress(ValueError):
                self._waiting.remove(name)
            dumps = self._dumps_of(name)
            self._characters += dumps.size
            return dumps, None
        while not self._pending[0].result.done():  # the other workers must not run out of work meanwhile
            wait([each.result for each in self._pending if not each.result.done()], return_when=FIRST_COMPLETED)
            self._hand_out()
        first = self._pending.popleft()
        result = first.result.result()
        if not (self._pending or self._waiting):
            self._close()
        if isinstance(first.dumps, MirvizError):
            raise first.dumps
        return first.dumps, result

    def _hand_out(self) -> None:
        if not self._workers and self._characters >= LEAST_CHARACTERS and len(self._waiting) > 1 and core_count() > 1:
            jobs = SimpleQueue[Job | None]()
            self._workers += (Worker(__name__, niceness=0, jobs=jobs) for _ in range(min(core_count(), _MOST_WORKERS)))
            for worker in self._workers:
                worker.start()
        while self._waiting and self._has_room():
            self._pending.append(self._start(self._waiting.popleft()))

    def _has_room(self) -> bool:
        """Return whether to queue another function. A caller whose next result is ready should soon get to use it."""
        ahead, held = _CHARACTERS_AHEAD * len(self._workers), sum(each.size for each in self._pending)
        if held < ahead or not self._pending or self._pending[0].result.done():
            return held < ahead
        return (
            held < _MOST_CHARACTERS_HELD and sum(each.size for each in self._pending if not each.result.done()) < ahead
        )

    def _start(self, name: str) -> _Pending[_Dumps, _Result]:
        result: Future[_Result | None] = Future()
        try:
            dumps = self._dumps_of(name)
        except MirvizError as error:
            result.set_result(None)
            return _Pending(name, error, 0, result)
        results: list[_Result] = []
        job = Job(self._work, (dumps,), results.append, lambda _: result.set_result(results[0] if results else None))
        self._workers[0].submit(job)
        return _Pending(name, dumps, dumps.size, result)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _close_all(workers: list[Worker]) -> None:
    for worker in workers:
        worker.close()
