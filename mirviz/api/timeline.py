"""The API's `Timeline`: the steps of one function."""

import os
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

from mirviz import files
from mirviz.api.picture import Picture
from mirviz.api.step import Step, StepHint, StepProblem, problems_of
from mirviz.checks import Verdict
from mirviz.checks.allocation.score import AllocationScore, score_allocation
from mirviz.checks.behaviour.result import Behaviour
from mirviz.errors import MirvizError
from mirviz.output_file import OutputFile
from mirviz.project.allocator_comparison import AllocatorResult, compare_with_own
from mirviz.project.comparison import run_titles
from mirviz.project.failures.checking import Checker, open_with_verifier
from mirviz.project.failures.jobs import verdict_on
from mirviz.project.failures.verdicts import ModuleCheck, among_ir_steps
from mirviz.project.file_stamps import are_current
from mirviz.project.pass_reasons import with_reasons
from mirviz.project.project import Project
from mirviz.project.timelines import ComparedRuns, Investigation
from mirviz.project.workspace import SavedWork
from mirviz.project.workspace.writing import pack_workspace
from mirviz.sources import Language, Options
from mirviz.timeline.step import Step as TimelineStep
from mirviz.timeline.step_names import step_index, step_label
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import counted

#: A notebook lists a timeline whose changed steps have more instructions than this, rather than drawing them all.
_MOST_DRAWN = 3000


class Timeline:
    """One function's steps, from `mirviz.load`. It can be iterated over, and indexed by number or by pass."""

    def __init__(self, project: Project, options: Options, function: str | None) -> None:
        self._project, self._options = project, options
        self._timeline = timeline = project.timeline(options, function)
        self._source, self._opened, self._viewpoint = project.source(options), timeline.opened, timeline.viewpoint
        project.timelines[timeline.name] = timeline
        self._inputs = [each.absolute() if isinstance(each, Path) else each for each in timeline.input_files]
        #: The workspaces that the project was read from or saved to, with the digests that they had then.
        self._digests: dict[str, str | None] = {}
        protected = list(self._inputs)
        if (saved := timeline.opened.saved) and saved.file:
            protected.append(saved.file.absolute())
            self._digests[os.path.realpath(saved.file)] = saved.digest
        self._picture_inputs = protected
        self._steps = [
            Step(self._viewpoint, index, protected, self._source, self._decided, self._explained)
            for index in range(len(timeline.steps))
        ]
        self.name = timeline.name
        #: Which LLVM made the steps, as in "llc 22"; empty if none did.
        self.llvm = timeline.opened.compiler_name
        #: The function's IR as selection received it; empty if the input does not have it.
        self.ir = timeline.opened.source.ir.text
        self.target = timeline.opened.first.function.target.name

    def __repr__(self) -> str:
        own = [option for each in self._opened.unused if not each.from_run_line for option in each.options]
        ignored = f"; not used: {' '.join(own)}" if own else ""
        return f"<timeline of {self.name}: {counted(len(self), 'step')}{ignored}>"

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps)

    def __getitem__(self, step: int | str) -> Step:
        """Return a step by position, or as `--step` names it: `input`, `last`, `PASS` or `PASS:N`."""
        return self._steps[step_index(self._viewpoint.steps, step) if isinstance(step, str) else step]

    def _decided(self) -> Viewpoint:
        """Return the viewpoint with greedy's decisions. From then on, `save` keeps them too."""
        from mirviz.project.greedy_decisions import with_greedy_decisions

        return self._keep(with_greedy_decisions(self._source, self.name, self._timeline.steps))

    def _explained(self, index: int) -> Viewpoint:
        """Return the viewpoint with LLVM's reasons for one step. From then on, `save` keeps them too."""
        steps = self._timeline.steps
        return self._keep((*steps[:index], with_reasons(self._source, self.name, steps, index), *steps[index + 1 :]))

    def _keep(self, steps: tuple[TimelineStep, ...]) -> Viewpoint:
        viewpoint = replace(self._viewpoint, steps=steps)
        self._timeline = self._project.timelines[self.name] = replace(self._timeline, viewpoint=viewpoint)
        return viewpoint

    @cached_property
    def _verdict(self) -> Verdict:
        opened = self._opened
        language = opened.language_to_recompile if are_current(opened.stamps) else None
        verdict = verdict_on(self._project, self._options, language, self._viewpoint.steps)
        if verdict.index is not None or language in (None, Language.LOG):
            return verdict
        if opened.passes is None:
            verdict = Checker(open_with_verifier(self._source), [self.name]).verdict(self.name)
            verdict = among_ir_steps(verdict, self._viewpoint.steps)
        verdict = ModuleCheck(self._source, [self.name]).with_runs(verdict, self.name, self._viewpoint.steps)
        if verdict.behaviour and verdict.behaviour.miscompile:  # from now on, `save` keeps it
            viewpoint = replace(self._timeline.viewpoint, steps=verdict.marked(self._timeline.steps))
            self._timeline = self._project.timelines[self.name] = replace(self._timeline, viewpoint=viewpoint)
        return verdict

    @property
    def behaviour(self) -> Behaviour:
        """What running the code showed: `inputs_run`, `not_run`, `blocks_not_reached` and any `miscompile`."""
        return self._verdict.behaviour or Behaviour(not_run="the other checks found it broken")

    @cached_property
    def problems(self) -> list[StepProblem]:
        """The problems of the first broken step, as LLVM's verifier and mirviz's own checks find them."""
        steps, index, name = self._viewpoint.steps, self._verdict.index or 0, self._verdict.name or ""
        is_listed = index < len(steps) and steps[index].name == name
        return problems_of(step_label(steps, index) if is_listed else name, self._verdict.problems)

    @property
    def hints(self) -> list[StepHint]:
        """The suspicious changes in code that was not run, the strongest first. They have no bearing on `ok`."""
        return [StepHint(each.step, str(each.at), each.kind.value, each.text) for each in self._verdict.hints]

    @property
    def ok(self) -> bool | None:
        """Whether the checks pass. None if they found nothing, but there was no code, or some could not be read."""
        return self._verdict.ok

    @cached_property
    def score(self) -> AllocationScore:
        """The final allocation, proved against the input: `ok`, `reason`, `registers`, `spills`, `cost` and so on."""
        return score_allocation(self._viewpoint.steps, self._timeline.request.options.settings)

    def compare_allocators(self) -> list[AllocatorResult]:
        """Return a row for each allocator on this function, your own first, with its `allocator` and `cost`."""
        return list(compare_with_own(self._project, self._timeline.request, self._viewpoint.steps))

    @property
    def checked(self) -> list[str]:
        """The names of the checks that ran."""
        return list(self._verdict.checks)

    @property
    def not_covered(self) -> list[str]:
        """What the checks left out, as sentences."""
        return list(self._verdict.not_covered)

    @property
    def unused(self) -> list[str]:
        """The options and RUN: flags that had no effect, as sentences."""
        return [str(each) for each in self._opened.unused]

    def open(self, function: str) -> "Timeline":
        """Return the timeline of another function of the input, which is not read again. `save` then keeps both."""
        other = Timeline(self._project, self._options, function)
        other._digests = self._digests
        return other

    def picture(self, view: str | Sequence[str] | None = None, **options: Any) -> Picture:
        """Return a figure. The options are those of `mirviz export`, and change a workspace's saved view."""
        return Picture(self._viewpoint, self._picture_inputs, self._decided, self._source, view=view, **options)

    def save(self, path: str | os.PathLike[str], compare: "Timeline | None" = None) -> None:
        """Write a workspace, which opens without LLVM and without the code of your own passes.

        It holds each function that was opened from this input, and all that the input holds if it is a workspace.
        With `compare`, it also holds the two runs side by side.
        """
        work = self._investigation(compare)
        inputs = [*self._inputs, *(file for each in work.every_timeline() for file in each.input_files)]
        if any(each.opened.saved and each.opened.saved.replaces_saved_steps for each in work.timelines):
            inputs += self._picture_inputs
        output = OutputFile(Path(path), inputs, self._digests.get(real := os.path.realpath(path)))
        output.write(_workspace(work))
        self._digests[real] = output.digest

    def show(self) -> None:
        """Open the window on these steps, and wait until it is closed."""
        # In a process of its own, Qt cannot clash with a notebook's event loop.
        command = [sys.executable, "-P", "-m", "mirviz", "-"]
        window = subprocess.run(command, input=_workspace(self._investigation()), stderr=subprocess.PIPE, check=False)
        if window.returncode:
            raise MirvizError(files.decode(window.stderr).strip() or "the window was killed")

    def _investigation(self, compare: "Timeline | None" = None) -> Investigation:
        shown, source = self._timeline, self._source
        work = source.investigation(shown) if isinstance(source, SavedWork) else Investigation(shown)
        others = {each.name: each for each in work.others} | self._project.timelines
        work = replace(work, others=tuple(each for name, each in others.items() if name != self.name))
        if compare is None:
            return work
        a, b = (replace(side, comparisons=()) for side in (work, compare._investigation()))
        compared = ComparedRuns(run_titles(a.shown.request, b.shown.request), (a, b))
        return replace(work, comparisons=(*work.comparisons, compared))

    def _repr_html_(self) -> str | None:
        shown = [step for step in self if step.changed or step.stopped or not step.index]
        if sum(len(block.ids) for step in shown for block in step.function.blocks) <= _MOST_DRAWN:
            return self.picture(slides=True, step="input..last", each="step")._repr_html_()
        rows = (
            (step.index, step.name, step.stopped or counted(len(self._viewpoint.steps[step.index].events), "event"))
            for step in shown
        )
        body = "".join(f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in row)}</tr>" for row in rows)
        return f"<table><caption>The steps that change {escape(self.name)}</caption>{body}</table>"


def _workspace(work: Investigation) -> bytes:
    data, remark = pack_workspace(work)
    if remark:
        warnings.warn(f"The workspace is not whole. {remark}", stacklevel=3)
    return data
