"""The jobs behind the window's two tables. They run in a worker, and import the rest there."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from mirviz.project.opening import Request
from mirviz.project.runs import open_run
from mirviz.sources import FunctionEntry, Source
from mirviz.timeline.step import Step

if TYPE_CHECKING:
    from mirviz.project.summary.figures import FunctionSummary
    from mirviz.project.summary.ranking import FunctionChange

_Item = TypeVar("_Item")
_BATCH_SECONDS = 1.0


class WorkspaceFunctions(Source):
    """The functions that came from a workspace. Today's compiler might not make the same steps of their input."""

    def __init__(self, request: Request, entries: Sequence[FunctionEntry], steps: Mapping[str, Sequence[Step]]) -> None:
        super().__init__(request.input, request.options)
        self._entries, self._steps = entries, steps

    @property
    def entries(self) -> Sequence[FunctionEntry]:
        return self._entries

    def names(self, wanted: str | None = None) -> list[str]:
        return [name for name in super().names(wanted) if name in self._steps]

    def steps(self, name: str) -> Iterator[Step]:
        return iter(self._steps[name])


def summary_rows(run: Request | WorkspaceFunctions) -> Iterator[list["FunctionSummary"]]:
    from mirviz.project.summary.module import ModuleSummary

    yield from _batches(ModuleSummary(_opened(run)).rows())


def function_problems(run: Request) -> Iterator[list[tuple[str, tuple[str, ...] | None]]]:
    from mirviz.project.summary.module import checked_functions

    source = _opened(run)
    yield from _batches(checked_functions(source, source.names()))


def ranked_changes(a: Request | WorkspaceFunctions, b: Request | WorkspaceFunctions) -> list["FunctionChange"]:
    from mirviz.project.summary.ranking import rank_changes

    return rank_changes(_opened(a), _opened(b))


def _opened(run: Request | WorkspaceFunctions) -> Source:
    return open_run(run.input, run.options) if isinstance(run, Request) else run


def _batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    """Group the items by the time of their arrival, since the window sorts its table anew for each group."""
    batch, due = [], time.monotonic() + _BATCH_SECONDS
    for item in items:
        batch.append(item)
        if time.monotonic() > due:
            yield batch
            batch, due = [], time.monotonic() + _BATCH_SECONDS
    yield batch
