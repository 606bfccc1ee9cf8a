"""What each of LLVM's machine passes is called, where it stands in the pipeline, and what it is for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import yaml

from mirviz.files import RESOURCES
from mirviz.targets import load, names
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import current_name

_REQUIRED_ANALYSIS = re.compile(r"RequireAnalysisPass<(?:llvm::)?(\w+)")


@dataclass(frozen=True, slots=True)
class Description:
    phase: str
    purpose: str


@cache
def _table() -> dict[str, Any]:
    return dict(yaml.load((RESOURCES / "passes.yaml").read_bytes(), yaml.CBaseLoader))


@cache
def _rows() -> dict[str, tuple[str, list[str]]]:
    """For each short name, the phase and the row: the purpose, then the long names."""
    return {name: (phase, row) for phase, rows in _table()["phases"].items() for name, row in rows.items()}


@cache
def _by_title() -> dict[str, str]:
    return {title: name for name, (_, row) in _rows().items() for title in row[1:]}


def is_known(title: str) -> bool:
    return title in _by_title()


def is_known_name(name: str) -> bool:
    """Return whether the table has a pass of this short name."""
    return current_name(name) in _rows() or name in _bookkeeping()


def is_bookkeeping(title: str, name: str = "") -> bool:
    """Whether a pass only analyses, prints or checks the code."""
    if analysis := _REQUIRED_ANALYSIS.match(title):  # a few analyses also change flags or numbering, and have a row
        return not is_known(analysis[1])
    return title in _bookkeeping() or name in _bookkeeping() or title.startswith("InvalidateAnalysisPass")


@cache
def _bookkeeping() -> frozenset[str]:
    return frozenset(_table()["bookkeeping"])


@lru_cache(maxsize=4096)
def short_name(title: str, given: str = "") -> str:
    """The name that `-run-pass` takes, from a banner that may lack it or have it wrong."""
    # Up to LLVM 15, all targets' selectors share one registration, and so print the name of whichever came first.
    if given and not (given.endswith("-isel") and is_known(title)):
        return given
    if analysis := _REQUIRED_ANALYSIS.match(title):
        title = analysis[1]
    if title in _by_title():
        return _by_title()[title]
    if re.fullmatch(r"\w+(?:Pass|Analysis)", title):  # the new pass manager prints class names
        backends = "|".join(re.escape(tables.backend) for name in names() if (tables := load(name).tables))
        words = re.findall(rf"^(?:{backends})(?=[A-Z])|[A-Z]+\d*(?![a-z])|[A-Z]?[a-z\d]+", title.removesuffix("Pass"))
        squeezed = "".join(words).lower()
        return next((name for name in _rows() if name.replace("-", "").lower() == squeezed), "-".join(words).lower())
    return "-".join(re.findall(r"[a-z\d]+", title.lower())) or "unnamed"


def describe(steps: Iterable[Step]) -> list[Description]:
    """One for each step. A pass that the table lacks, or that may run anywhere, is in the phase of the one before."""
    phases = [phase for phase in _table()["phases"] if phase != _table()["anywhere"]]
    rows = [(step, _rows().get(current_name(step.name), ("", [""]))) for step in steps]
    phase = next((phase for step, (phase, _) in rows if phase in phases and not step.function.is_ir), phases[0])
    described = []
    for step, (own, row) in rows:
        if step.function.is_ir:
            purpose = _table()["ir"].get(current_name(step.name))
            described.append(Description("IR passes", purpose or (step.origin.title if step.origin else "")))
            continue
        if own in phases and phases.index(own) > phases.index(phase):
            phase = own
        described.append(Description(phase, row[0] or (step.origin.title if step.origin else "")))
    return described


def title(name: str) -> str:
    """A pass's long name, if the table has it."""
    return "".join(_rows().get(current_name(name), ("", []))[1][1:2])


def purposes() -> dict[str, str]:
    """The passes that work on machine code, for all targets, each with what it is for. Not all can be run by name."""
    return {
        name: row[0]
        for name, (_, row) in _rows().items()
        if not name.endswith(("isel", "-asm-printer")) or name == "finalize-isel"
    }
