"""Find the first pass at which the user's llc differs from an installed one of the same release that passes the test.

This is the last resort for code whose steps cannot be tested, such as a function that catches exceptions.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from mirviz.checks.behaviour.builds import PipelineBuild
from mirviz.checks.hints.changes import has_same_code
from mirviz.checks.user_test.command import CommandResult
from mirviz.errors import MirvizError
from mirviz.execute.compilers import Llc
from mirviz.llvm.run.tools import installed
from mirviz.project.failures.checking import steps_without_events
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.step import Step


class FirstDifference(NamedTuple):
    #: The steps that the user's llc makes of the function that differs.
    steps: list[Step]
    step: int
    #: The name of the installed llc.
    stock: str


def first_difference(
    source: Pipeline, build: PipelineBuild, text: str, names: Sequence[str], test: Callable[[bytes], CommandResult]
) -> FirstDifference | None:
    """Return None if there is no such llc, or unless exactly one of the named functions differs."""
    own = source.compiler.tool
    stock = next(
        (tool for tool in installed("llc") if tool.release == own.release and not tool.is_same_file(own)), None
    )
    if not stock or not isinstance(build.back_end, Llc):
        return None
    with suppress(MirvizError):
        llc = replace(build.back_end, path=stock.path)
        if not test(build.object_of(text, back_end=llc)).passed:
            return None
        other = source.with_tool(stock)
        source.prepare(names)
        other.prepare(names)
        found = []
        for name in names:
            steps, right = (list(steps_without_events(each, name)) for each in (source, other))
            if (index := _first_unlike(steps, right)) is not None:
                found.append(FirstDifference(steps, index, llc.name))
        return found[0] if len(found) == 1 else None
    return None


def _first_unlike(steps: Sequence[Step], right: Sequence[Step]) -> int | None:
    """A pass that only `steps` has is compared with the step before it."""
    position = -1
    for index, step in enumerate(steps):
        position += position + 1 < len(right) and right[position + 1].name == step.name
        if position < 0 or not has_same_code(step.function, right[position].function):
            return index
    return None
