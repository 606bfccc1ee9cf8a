"""The one cache for whatever is computed from a function. The function owns it, so the results die with it.

A timeline keeps a hundred functions alive, and the liveness of a large one takes megabytes. So each computation keeps
only its latest results, unless they are small summaries. Threads need no lock: at worst two compute the same result,
and both get the first.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast
from weakref import ref

_RESULTS_KEPT = 8
_MISSING = object()


class Analyses:
    """The results computed from one function, by the code that computed each and its arguments."""

    def __init__(self) -> None:
        self.results: dict[Hashable, Any] = {}
        #: The keys of the results that may be dropped, oldest first, for each computation.
        self.keys: dict[Hashable, deque[Hashable]] = {}


class HasAnalyses(Protocol):
    """A function, or something that belongs to one function, such as a step or an allocation."""

    @property
    def analyses(self) -> Analyses: ...


_Owner = TypeVar("_Owner", bound=HasAnalyses)
_Steps = TypeVar("_Steps", bound=Sequence[HasAnalyses])
_Result = TypeVar("_Result")
_Rest = ParamSpec("_Rest")
_Compute = Callable[Concatenate[_Owner, _Rest], _Result]


def per_function(compute: _Compute[_Owner, _Rest, _Result]) -> _Compute[_Owner, _Rest, _Result]:
    """Cache the latest results of `compute`, each in the `Analyses` of its first argument."""
    holders: deque[ref[Analyses]] = deque()

    @wraps(compute)
    def cached(owner: _Owner, /, *rest: _Rest.args, **named: _Rest.kwargs) -> _Result:
        analyses, key = owner.analyses, (compute, owner, *rest, *named.items())
        if (result := analyses.results.get(key, _MISSING)) is _MISSING:
            result = analyses.results.setdefault(key, compute(owner, *rest, **named))
            analyses.keys.setdefault(compute, deque()).append(key)
            holders.append(ref(analyses))
            if len(holders) > _RESULTS_KEPT and (oldest := holders.popleft()()):
                oldest.results.pop(oldest.keys[compute].popleft(), None)
        return cast("_Result", result)

    return cached


def summary(compute: Callable[[_Owner], _Result]) -> Callable[[_Owner], _Result]:
    """Cache a small result of a function for as long as the function lives. Its key is the cached function."""

    @wraps(compute)
    def cached(owner: _Owner) -> _Result:
        results = owner.analyses.results
        return cast("_Result", results[cached] if cached in results else results.setdefault(cached, compute(owner)))

    return cached


def per_timeline(
    compute: Callable[Concatenate[_Steps, _Rest], _Result],
) -> Callable[Concatenate[_Steps, _Rest], _Result]:
    """Like `per_function`, for a computation on a tuple of steps. The first step's function holds the results."""
    held = per_function(lambda _, *arguments, **named: compute(*arguments, **named))
    return lambda steps, /, *rest, **named: held(steps[0], steps, *rest, **named)
