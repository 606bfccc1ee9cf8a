"""Add hints to the verdict on a function whose code was not run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from mirviz.checks import Verdict
from mirviz.checks.hints import ranked_hints
from mirviz.llvm.catalog import is_known_name
from mirviz.sources import Language
from mirviz.timeline.step import Step


def needs_hints(language: Language | None) -> bool:
    """Return whether a function goes unrun. `language` is None for an input that is not read again, as a workspace."""
    return language in (None, Language.LOG)


def check_with_hints(check: Callable[[Iterable[Step]], Verdict], steps: Iterable[Step]) -> Verdict:
    """Return `check`'s verdict, with hints about the steps that it read. The steps are read only once."""
    seen: list[Step] = []

    def recorded() -> Iterator[Step]:
        for step in steps:
            seen.append(step)
            yield step

    verdict = check(recorded())
    return replace(verdict, hints=ranked_hints(seen, is_known_name))
