"""`mirviz check --test` and `mirviz reduce` for scripts."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mirviz.api.loading import File, options_from
from mirviz.checks.user_test.result import Findings
from mirviz.project.failures.jobs import run_user_test
from mirviz.project.failures.reduction import reduce_failure
from mirviz.project.project import Project
from mirviz.sources import Input


def find_miscompile(file: File, test: str, function: str | None = None, **options: Any) -> Findings:
    """Find the functions and passes that make a shell command fail. Each `{}` in it is an object file.

    The options are those of `load`. Raises `MirvizError` if the test also fails on the builds that should be right.
    """
    return run_user_test(Project(Input(os.fspath(file))), options_from(**options), test, function)


def reduce(file: File, function: str | None = None, *, test: str | None = None, **options: Any) -> str:
    """Return a smaller input that fails in the same way, as a test with a RUN: line."""
    with TemporaryDirectory(prefix="mirviz-") as folder:
        smallest = ""
        for report in reduce_failure(Input(os.fspath(file)), options_from(**options), function, Path(folder), test):
            smallest = report.text or smallest
    return smallest
