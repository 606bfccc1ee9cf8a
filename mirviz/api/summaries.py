"""Summarize a module, and compare two runs."""

import os
from collections.abc import Mapping
from typing import Any

from mirviz.api.loading import File, options_from
from mirviz.project.runs import open_run
from mirviz.project.summary.figures import FunctionSummary, costliest_first
from mirviz.project.summary.module import summarize
from mirviz.project.summary.ranking import FunctionChange, rank_changes
from mirviz.sources import Input
from mirviz.sources.program import with_matching_back_ends


def summary(file: File, *, check: bool = False, **options: Any) -> list[FunctionSummary]:
    """Return the figures of every function, the costliest first. With `check`, each is checked for problems too."""
    return costliest_first(summarize(open_run(Input(os.fspath(file)), options_from(**options)), check=check))


def compare_summary(
    file: File,
    other: File | None = None,
    *,
    a: Mapping[str, Any] | None = None,
    b: Mapping[str, Any] | None = None,
    **options: Any,
) -> list[FunctionChange]:
    """Return how each function changes from one run to another, the most worsened first.

    Without `other`, the file is run twice. `a` and `b` hold the options for one side only.
    """
    first, second = os.fspath(file), os.fspath(other or file)
    options_a, options_b = (options_from(**{**options, **(own or {})}) for own in (a, b))
    options_a, options_b = with_matching_back_ends((first, options_a), (second, options_b))
    return rank_changes(open_run(Input(first), options_a), open_run(Input(second), options_b))
