"""Give a function's whole verdict: check its structure, run it, and rank hints where it cannot be run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from mirviz.checks import Verdict, check_steps, not_run
from mirviz.checks.behaviour.result import Behaviour
from mirviz.checks.hints import ranked_hints
from mirviz.errors import MirvizError
from mirviz.execute.outcome import NotRunnableError
from mirviz.llvm.catalog import is_known_name
from mirviz.project.failures.checking import Checker, steps_without_events
from mirviz.project.parallel import ParallelWork
from mirviz.sources import Language, Source
from mirviz.sources.dump_source import DumpSource
from mirviz.sources.recorded_function import RecordedFunction
from mirviz.targets import emulated_titles
from mirviz.timeline.ir_steps import ir_step_count
from mirviz.timeline.miscompile import miscompile_in
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import LAST

if TYPE_CHECKING:
    from mirviz.checks.behaviour.builds import Build

#: From this many on, workers start at once, so that they are busy while the module is compiled for running.
_MANY_FUNCTIONS = 60


class _LazySteps(Sequence[Step]):
    """A function's steps without events. Its dumps are read when the first step is asked for."""

    def __init__(self, dumps: RecordedFunction) -> None:
        self._dumps = dumps

    @cached_property
    def _steps(self) -> list[Step]:
        return list(steps_without_events(self._dumps, self._dumps.name))

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: Any) -> Any:
        return self._steps[index]


class ModuleCheck:
    """All the checks, for some functions of one source. The module is compiled for running only once."""

    def __init__(self, source: Source, names: Sequence[str]) -> None:
        self._source, self._names, self._checker = source, names, Checker(source, names)
        self._build: Build | None = None
        self._checked_ahead: dict[str, tuple[Verdict, list[Step]]] = {}
        self._is_recorded = source.is_workspace or source.language is Language.LOG
        check = partial(_checked_without_build, is_recorded=self._is_recorded)
        self._parallel = None
        if isinstance(source, DumpSource) and names[1:]:
            dumps_of = partial(RecordedFunction, source, wanted=LAST)
            self._parallel = ParallelWork(names, dumps_of, check, is_large=len(names) >= _MANY_FUNCTIONS)

    def verdict(self, name: str) -> Verdict:
        if self._parallel:
            dumps, verdict = self._parallel.take(name)
            steps = _LazySteps(dumps)
            if not verdict or verdict.problems or verdict.failed_elsewhere:  # a failure is weighed against the input
                return self.with_runs(self._checker.verdict(name, steps), name, steps)
            verdict = self._checker.with_input_gaps(verdict, name)
            return verdict if verdict.behaviour else self._with_build(verdict, name, steps)
        verdict, seen = self._checked_ahead.pop(name) if name in self._checked_ahead else self._checked(name)
        return self.with_runs(verdict, name, seen)

    def _checked(self, name: str) -> tuple[Verdict, list[Step]]:
        """Return the verdict of the checks that run no code, and the steps that they looked at."""
        seen: list[Step] = []

        def recorded(steps: Iterable[Step]) -> Iterator[Step]:
            for step in steps:
                seen.append(step)
                yield step

        return self._checker.verdict(name, recorded(steps_without_events(self._source, name))), seen

    def with_runs(self, verdict: Verdict, name: str, steps: Sequence[Step]) -> Verdict:
        """Add what running the function shows to the verdict of the other checks on these steps."""
        return _without_build(verdict, steps, self._is_recorded) or self._with_build(verdict, name, steps)

    def _with_build(self, verdict: Verdict, name: str, steps: Sequence[Step]) -> Verdict:
        from mirviz.checks.behaviour.check import with_behaviour

        try:
            self._build = self._build or self._new_build(name, steps)
        except NotRunnableError as error:
            return _with_hints(not_run(verdict, error.message), steps)
        if isinstance(steps, _LazySteps):  # all are finished machine code, and most never need to be read here
            verdict = with_behaviour(verdict, self._build, name, steps)
        else:
            verdict = among_ir_steps(with_behaviour(verdict, self._build, name, _machine_steps(steps)), steps)
        return verdict if verdict.behaviour and verdict.behaviour.inputs_run else _with_hints(verdict, steps)

    def _new_build(self, name: str, steps: Sequence[Step]) -> "Build":
        """Return the build for this function and the later ones. Of a list of passes, that needs all their results."""
        from mirviz.checks.behaviour.builds import PassListBuild
        from mirviz.project.failures.builds import build_of

        build = build_of(self._source, self._names)
        if isinstance(build, PassListBuild) and (later := self._names[self._names.index(name) + 1 :]):
            runnable = [steps]
            for other in later:
                with suppress(MirvizError):  # it is raised again when that function is checked
                    verdict, seen = self._checked_ahead[other] = self._checked(other)
                    if not (verdict.problems or _why_not_runnable(verdict, seen)):
                        runnable.append(seen)
            build.finish_together([_machine_steps(each)[-1].function for each in runnable])
        return build


def _machine_steps(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if not (step.stopped or step.function.is_ir)]


def _checked_without_build(dumps: RecordedFunction, is_recorded: bool) -> Verdict:
    verdict = check_steps(steps := _LazySteps(dumps))
    return _without_build(verdict, steps, is_recorded) or verdict


def _without_build(verdict: Verdict, steps: Sequence[Step], is_recorded: bool) -> Verdict | None:
    """Complete a verdict from the steps alone. Return None if the module must be compiled and run for that."""
    if is_recorded:
        return as_recorded(verdict, steps)
    if verdict.problems:
        return not_run(verdict, "the other checks found it broken")
    if reason := _why_not_runnable(verdict, steps):
        return _with_hints(not_run(verdict, reason), steps)
    if steps[0].function.is_exercise:
        from mirviz.project.failures.exercise_runs import with_exercise_runs

        return with_exercise_runs(verdict, steps)
    return None


def among_ir_steps(verdict: Verdict, steps: Sequence[Step]) -> Verdict:
    """Make the index of a verdict on the machine steps alone count the IR steps before them too."""
    if verdict.index is None or not (count := ir_step_count(steps)):
        return verdict
    found = verdict.behaviour.miscompile if verdict.behaviour else None
    name, instance = (found and found.ir_pass) or ("", 0)
    runs = [index for index, step in enumerate(steps[:count]) if step.name == name]
    return replace(verdict, index=runs[:instance][-1] if runs else verdict.index + count)


def as_recorded(verdict: Verdict, steps: Sequence[Step]) -> Verdict:
    """Complete the verdict on steps that are not made again: those of a log, a workspace, or a file that changed."""
    for index, step in enumerate(steps[: verdict.index]):
        if found := miscompile_in(step.problems):
            kept = Behaviour(not_run="this finding was saved with the steps", miscompile=found)
            name = found.ir_pass[0] if found.ir_pass else step.name
            return replace(verdict, index=index, name=name, problems=found.problems, behaviour=kept)
    return _with_hints(not_run(verdict, "these steps were recorded, and their input is not compiled again"), steps)


def _with_hints(verdict: Verdict, steps: Sequence[Step]) -> Verdict:
    return replace(verdict, hints=ranked_hints(steps[: verdict.checked], is_known_name))


def _why_not_runnable(verdict: Verdict, steps: Sequence[Step]) -> str:
    """Return why a function cannot be run, if that shows without loading the emulator."""
    if not verdict.checks or not steps[-1].function.blocks:
        return "it has no code that could be read"
    if any(step.stopped and step.origin for step in steps):
        return "the compiler did not finish it"
    if not (steps[0].function.is_exercise or steps[0].function.target.quirks.emulator.machine):
        return f"only code for {emulated_titles()} can be run"
    if verdict.warnings:
        return "the input has warnings, so what it does is not defined"
    is_from_mir = steps[0].origin is None
    if is_from_mir and all(step.function is steps[0].function for step in steps):
        return "no pass changed it, so there is nothing to compare"
    return ""
