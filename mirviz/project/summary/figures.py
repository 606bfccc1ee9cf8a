"""The figures of one function, and the columns in which the command line and the window show them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mirviz.analysis.counts import COSTLY, Totals, totals_record
from mirviz.wording import cost_text

UNKNOWN = "?"


@dataclass(frozen=True)
class FunctionSummary:
    """What one function comes to. A figure that is not known is None."""

    function: str
    #: The demangled name, or else the name.
    title: str
    instructions: int | None = None
    #: In bytes.
    frame_size: int | None = None
    copies: int | None = None
    spills: int | None = None
    reloads: int | None = None
    folded_spills: int | None = None
    folded_reloads: int | None = None
    zero_cost_folded_reloads: int | None = None
    copies_cost: float | None = None
    spills_cost: float | None = None
    reloads_cost: float | None = None
    folded_spills_cost: float | None = None
    folded_reloads_cost: float | None = None
    #: The sum of the five costs.
    cost: float | None = None
    #: What is wrong with the function. Empty if it passed the checks, and None if it was not checked.
    problems: tuple[str, ...] | None = None
    #: Why a figure is not known.
    notes: tuple[str, ...] = ()

    def with_totals(self, totals: Totals) -> "FunctionSummary":
        figures: dict[str, Any] = {key: value for key, value in totals_record(totals).items() if key in FIGURES}
        return replace(self, **figures, cost=totals.cost if totals.costs.keys() >= COSTLY else None)

    @property
    def figures(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in FIGURES}

    @property
    def problems_text(self) -> str:
        return "not checked" if self.problems is None else "; ".join(self.problems).replace("\n", " ") or "none"


FIGURES = tuple(
    name for name in FunctionSummary.__annotations__ if name not in ("function", "title", "problems", "notes")
)
Figures = dict[str, float | None]


class FigureColumn(NamedTuple):
    title: str
    #: The figures that it adds up.
    keys: tuple[str, ...]

    def value(self, figures: Figures) -> float | None:
        return _sum([figures[key] for key in self.keys])

    def text(self, figures: Figures, signed: bool = False) -> str:
        value = self.value(figures)
        if value is None:
            return UNKNOWN
        sign = "-" if value < 0 else "+" * (signed and value > 0)
        return sign + (cost_text(abs(value)) if self is COST else f"{abs(value):,}")


COST = FigureColumn("Cost", ("cost",))
COLUMNS = (
    FigureColumn("Instructions", ("instructions",)),
    FigureColumn("Frame", ("frame_size",)),
    FigureColumn("Copies", ("copies",)),
    FigureColumn("Spills", ("spills",)),
    FigureColumn("Reloads", ("reloads",)),
    FigureColumn("Folded", ("folded_spills", "folded_reloads")),
    COST,
)


def _sum(values: Sequence[float | None]) -> float | None:
    return None if None in values else sum(filter(None, values))


def total_figures(rows: Iterable[Figures]) -> Figures:
    """Add up each figure. A total is not known if any of its terms is not."""
    rows = list(rows)
    return {name: _sum([row[name] for row in rows]) for name in FIGURES}


def with_problems(row: FunctionSummary, problems: tuple[str, ...] | None) -> FunctionSummary:
    """Return a row with the result of its check. A failure to compile stays, even if the check found nothing."""
    return replace(row, problems=problems or row.problems or problems)


def worst_first(figures: Figures) -> tuple[float, ...]:
    """Return a sort key: by cost, with unknown costs last, then by spill code and by size."""
    spill_cost = sum(figures[key] or 0 for key in ("spills_cost", "reloads_cost"))
    return figures["cost"] is None, -(figures["cost"] or 0), -spill_cost, -(figures["instructions"] or 0)


def costliest_first(rows: Iterable[FunctionSummary]) -> list[FunctionSummary]:
    """Sort by cost. Functions with problems come before all others."""
    return sorted(rows, key=lambda row: (not row.problems, *worst_first(row.figures)))
