"""The job that opens an input and streams one function's steps. It runs in the worker process."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from mirviz.errors import MirvizError
from mirviz.sources import Entry, Input, Options, Source, open_source
from mirviz.timeline.step import Step

_MOST_TRIED = 50


@dataclass(frozen=True)
class Request:
    input: Input
    options: Options = field(default_factory=Options)
    #: None for the first that can be read.
    function: str | None = None
    #: A `--step` value to go to.
    step: str | None = None


@dataclass(frozen=True)
class Opened:
    entries: Sequence[Entry]
    function: str
    first: Step
    #: Why functions before this one were passed over.
    errors: tuple[MirvizError, ...] = ()


def open_timeline(request: Request) -> Iterator[Opened | Step]:
    source = source_for(request)
    names = source.names(request.function)
    if not names:
        raise MirvizError("holds no machine function", request.input.name)
    empty = {entry.name for entry in source.entries if entry.size == 0}
    errors: list[MirvizError] = []
    for name in sorted(names, key=empty.__contains__)[:_MOST_TRIED]:
        steps = source.steps(name)
        try:
            first = next(steps)
        except MirvizError as error:
            if error.line is None:  # not about this function's text, so the next would fare no better
                raise
            errors.append(error)
            continue
        yield Opened(source.entries, name, first, tuple(errors))
        yield from steps
        return
    raise errors[0]


def source_for(request: Request) -> Source:
    """The same source as last time, with its index, unless the file has changed."""
    path = request.input.path
    stamp = (path.stat().st_mtime_ns, path.stat().st_size) if path and path.is_file() else None
    return _source(request.input, request.options, stamp)


@lru_cache(maxsize=1)
def _source(origin: Input, options: Options, stamp: tuple[int, int] | None) -> Source:
    return open_source(origin, options)
