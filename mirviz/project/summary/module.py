"""Summarize each function of a run: from LLVM's remarks where those are exact, and else by mirviz's own counts.

The remarks are exact when greedy allocates all registers in one round, from LLVM 16 on. With several rounds, each
reports the spill code of those before it again, and counts a copy whose register is not assigned yet.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from mirviz.errors import MirvizError
from mirviz.llvm.run.remarks import NOTHING_TO_COUNT, compile_with_remarks
from mirviz.mir import Function
from mirviz.project.summary.figures import FunctionSummary, with_problems
from mirviz.sources import ALLOCATION, Language, Source
from mirviz.sources.dump_source import DumpSource
from mirviz.sources.module_assembly import as_assembly, module_assembly
from mirviz.sources.pipeline import FIRST_WITH_TODAYS_COUNTS, Pipeline
from mirviz.sources.source import NotReachedError
from mirviz.targets import all_quirks, from_triple
from mirviz.timeline.allocation_counts import assigning_step, counted_step, counts_at
from mirviz.timeline.allocators import LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import LAST

#: LLVM's count of instructions leaves these out, as it does debug instructions.
_NOT_EMITTED = frozenset(
    {"CFI_INSTRUCTION", "EH_LABEL", "GC_LABEL", "ANNOTATION_LABEL", "IMPLICIT_DEF", "KILL", "MEMBARRIER", "FAKE_USE"}
)


class ModuleSummary:
    """The figures of some functions of one run. Making one compiles the module, if the run has a compiler."""

    def __init__(self, source: Source, function: str | None = None) -> None:
        self.source, self.names = source, source.names(function)
        self._titles = {entry.name: entry.title or entry.name for entry in source.entries}
        self._own_assembly: dict[str, str] = {}
        self._remarks = compile_with_remarks(source.compiler, source.limit) if isinstance(source, Pipeline) else None

    def rows(self) -> Iterator[FunctionSummary]:
        """Yield a row for each function, those from the remarks first. Raises if the run fails before any function."""
        rest = []
        for name in self.names:
            if row := self._from_remarks(name):
                yield row
            else:
                rest.append(name)
        self.source.prepare(rest, ALLOCATION if self._remarks and self.assembly else LAST)
        yield from map(self._counted, rest)

    @cached_property
    def assembly(self) -> str | None:
        """The whole module's, if the run ends in assembly."""
        return as_assembly(self._remarks.output) if self._remarks else module_assembly(self.source)

    def assembly_of(self, name: str) -> str | None:
        """Return the assembly that a function's last step holds, once its row has been made."""
        return self._own_assembly.get(name)

    @cached_property
    def _are_remarks_exact(self) -> bool:
        source, remarks = self.source, self._remarks
        if not (remarks and isinstance(source, Pipeline)) or remarks.failed or source.language is Language.MIR:
            return False
        if from_triple(source.triple).quirks.passes.remarks_miss_spills:
            return False
        allocators = [name for name in remarks.passes if name in LLVM_ALLOCATORS]
        is_old = 0 < source.compiler.tool.release < FIRST_WITH_TODAYS_COUNTS
        if is_old or set(allocators) != {"greedy"} or REWRITER not in remarks.passes:
            return False
        # Only the last round's remarks are of use, so they are exact if the other rounds have nothing to do.
        signs = (
            each.passes.early_registers for each in all_quirks().values() if each.passes.selector in remarks.passes
        )
        sign = next(signs, "")
        return len(allocators) == 1 or not any(re.search(sign, text) for text in (source.text, remarks.output))

    def _sized(self, name: str) -> FunctionSummary:
        row = FunctionSummary(name, self._titles.get(name, name))
        found = self._remarks and self._remarks.functions.get(name.removeprefix("\x01"))
        return replace(row, instructions=found.instructions, frame_size=found.frame_size) if found else row

    def _from_remarks(self, name: str) -> FunctionSummary | None:
        found = self._remarks and self._remarks.functions.get(name.removeprefix("\x01"))
        if not (found and self._are_remarks_exact) or len(found.allocations) > 1 or found.instructions is None:
            return None
        return self._sized(name).with_totals(found.allocations[0] if found.allocations else NOTHING_TO_COUNT)

    def _counted(self, name: str) -> FunctionSummary:
        source, row = self.source, self._sized(name)
        try:
            steps = source.allocation_steps(name)
            last = steps[-1]
            if isinstance(source, DumpSource) and not (self._remarks and self.assembly):
                last = source.step(name, LAST)
        except NotReachedError as error:
            return replace(row, notes=(error.reason,))
        except MirvizError as error:
            return replace(row, problems=(_as_problem(error),))
        if last.assembly:
            self._own_assembly[name] = last.assembly
        return with_own_counts(row, steps, last)


def _as_problem(error: MirvizError) -> str:
    return error.message if error.line is None else f"line {error.line}: {error.message}"


def with_own_counts(row: FunctionSummary, steps: Sequence[Step], last: Step) -> FunctionSummary:
    """Fill in a row as `mirviz stats` counts. `steps` has each round of allocation, and `last` is the final step."""
    every = (*steps, last)
    if failures := [problem.message for step in every for problem in step.problems if problem.from_llvm]:
        return replace(row, instructions=None, frame_size=None, problems=tuple(dict.fromkeys(failures)))
    counts = counts_at(counted_step(assigning_step(steps), steps), steps)
    row = replace(row.with_totals(counts.totals), notes=counts.notes)
    if last.stopped:
        return replace(row, problems=(f"{last.name} stopped: {last.stopped}",))
    return replace(
        row,
        instructions=_emitted_instructions(last.function) if row.instructions is None else row.instructions,
        # MIR states a size of 0 until the frame is laid out, and a dump states none.
        frame_size=last.function.header.frame_number("stackSize") or None if row.frame_size is None else row.frame_size,
    )


def _emitted_instructions(function: Function) -> int:
    return sum(not (line.is_debug or line.opcode in _NOT_EMITTED) for line in function.instructions())


def checked_functions(source: Source, names: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...] | None]]:
    """Yield each function's name with the problems that `mirviz check` finds, or None if it cannot be checked."""
    from mirviz.project.failures.checking import open_with_verifier  # a summary alone does not need the checks
    from mirviz.project.failures.verdicts import ModuleCheck

    source = open_with_verifier(source)
    source.prepare(names)
    check = ModuleCheck(source, names)
    for name in names:
        try:
            verdict = check.verdict(name)
        except NotReachedError:
            yield name, None
        except MirvizError as error:
            yield name, (_as_problem(error),)
        else:
            found = tuple(f"{verdict.name}: {problem.message}" for problem in verdict.problems)
            yield name, None if verdict.ok is None else found


def summarize(source: Source, function: str | None = None, check: bool = False) -> list[FunctionSummary]:
    """Return a row for each function, or for those that `function` names. With `check`, their problems are sought."""
    rows = {row.function: row for row in ModuleSummary(source, function).rows()}
    for name, problems in checked_functions(source, source.names(function)) if check else ():
        rows[name] = with_problems(rows[name], problems)
    return list(rows.values())
