"""Rank the functions of two runs by how much costlier each is in the second."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property

from mirviz.errors import MirvizError
from mirviz.project.summary.figures import COST, FIGURES, Figures, FunctionSummary, total_figures, worst_first
from mirviz.project.summary.module import ModuleSummary
from mirviz.sources import Source
from mirviz.timeline.compare.assembly import AssemblyFile, is_same_assembly
from mirviz.wording import counted

#: Remarks give a cost as a sum of single-precision numbers.
_COST_PRECISION = 1e-5


@dataclass(frozen=True)
class FunctionChange:
    """One function in two runs. `a` or `b` is None if that run lacks it."""

    a: FunctionSummary | None
    b: FunctionSummary | None
    #: None unless both runs end in assembly.
    same_assembly: bool | None = None

    @property
    def function(self) -> str:
        return self._either.function

    @property
    def title(self) -> str:
        return self._either.title

    @property
    def _either(self) -> FunctionSummary:
        either = self.a or self.b
        assert either
        return either

    @cached_property
    def delta(self) -> Figures:
        """Each of B's figures less A's; None unless both are known."""
        return figure_changes(self.a.figures, self.b.figures) if self.a and self.b else dict.fromkeys(FIGURES)

    @property
    def fails_in(self) -> str:
        """The letters of the runs in which it has a problem."""
        return "".join(letter for letter, side in zip("AB", (self.a, self.b), strict=True) if side and side.problems)

    @property
    def differs(self) -> bool:
        if not (self.a and self.b) or len(self.fails_in) == 1:
            return True
        return not self.same_assembly if self.same_assembly is not None else any(self.delta.values())

    @property
    def assembly_text(self) -> str:
        if not (self.a and self.b):
            return f"only in {'A' if self.a else 'B'}"
        if self.fails_in:
            return f"fails in {' and '.join(self.fails_in)}"
        return {True: "same", False: "differs", None: "not compared"}[self.same_assembly]


def figure_changes(a: Figures, b: Figures) -> Figures:
    def change(old: float | None, new: float | None) -> float | None:
        if old is None or new is None:
            return None
        return 0.0 if isinstance(new, float) and math.isclose(old, new, rel_tol=_COST_PRECISION) else new - old

    return {name: change(a[name], b[name]) for name in FIGURES}


def rank_changes(a: Source, b: Source, function: str | None = None) -> list[FunctionChange]:
    """Return every function of either run, the most worsened first. The two compilers run at the same time."""
    is_lone_pair = len(a.entries) == len(b.entries) == 1
    with ThreadPoolExecutor() as pool:
        summaries = list(pool.map(ModuleSummary, (a, b), (function, None if is_lone_pair else function)))
    texts = [summary.assembly for summary in summaries]
    here, there = ({row.function: row for row in summary.rows()} for summary in summaries)
    partners = dict(zip(here, there, strict=True)) if is_lone_pair else {name: name for name in here if name in there}
    if not partners:
        raise MirvizError(f"has no function in common with {a.input.name}", b.input.name)
    modules = [AssemblyFile(text) for text in texts if text] if all(texts) else []

    @cache
    def are_modules_same() -> bool:
        return is_same_assembly(modules[0].of_module(), modules[1].of_module())

    def same_assembly(*names: str) -> bool | None:
        if modules and not all(map(AssemblyFile.marks_function, modules, names)):
            return are_modules_same() or None
        own = (summary.assembly_of(name) for summary, name in zip(summaries, names, strict=True))
        files = modules or [AssemblyFile(text, is_whole=False) for text in own if text]
        return files[0].has_same_function(names[0], files[1], names[1]) if files[1:] else None

    changes = [FunctionChange(here[name], there[other], same_assembly(name, other)) for name, other in partners.items()]
    if not is_lone_pair:
        # A workspace lists functions whose steps it does not hold. Its run did not lack those.
        in_a, in_b = ({entry.name for entry in source.entries} for source in (a, b))
        changes += [FunctionChange(row, None) for name, row in here.items() if name not in in_b]
        changes += [FunctionChange(None, row) for name, row in there.items() if name not in in_a]
    return most_worsened_first(changes)


def most_worsened_first(changes: Iterable[FunctionChange]) -> list[FunctionChange]:
    """Sort by the change in cost. A function that fails only in B comes first."""
    return sorted(changes, key=lambda each: (each.fails_in != "B", *worst_first(each.delta), not each.differs))


def totals_of(changes: Sequence[FunctionChange]) -> tuple[Figures, Figures, Figures]:
    """Return the totals of A and of B, and their change, over the functions that both have and compile."""
    pairs = [(each.a, each.b) for each in changes if each.a and each.b and not each.fails_in]
    a, b = (total_figures(pair[side].figures for pair in pairs) for side in (0, 1))
    return a, b, figure_changes(a, b)


def ranking_sentence(changes: Sequence[FunctionChange]) -> str:
    """Return how many functions got worse and better, and what the totals leave out."""
    costs = [COST.value(each.delta) for each in changes]
    known = [cost for cost in costs if cost is not None]
    same = [each.same_assembly for each in changes if each.same_assembly is not None]
    parts = [
        f"{sum(cost > 0 for cost in known):,} costlier in B, {sum(cost < 0 for cost in known):,} cheaper" * bool(known),
        f"{len(costs) - len(known):,} whose change in cost is not known" * (len(costs) > len(known)),
        f"{sum(same):,} with the same assembly" if same else "assembly not compared",
    ]
    left_out = sum(not (each.a and each.b) or bool(each.fails_in) for each in changes)
    ending = f" The totals leave out {left_out:,} that a run lacks or fails on." * bool(left_out)
    return f"{counted(len(changes), 'function')}: {', '.join(filter(None, parts))}.{ending}"
