"""The API's `Timeline`: the steps of one function."""

import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

from mirviz import files
from mirviz.api.picture import Picture
from mirviz.api.step import Hint, Step, StepProblem, problems_of
from mirviz.checks import Verdict
from mirviz.errors import MirvizError
from mirviz.output_file import OutputFile
from mirviz.project.failures.checking import Checker, verified
from mirviz.project.failures.jobs import verdict_on
from mirviz.project.file_stamps import stamp_of
from mirviz.project.opening import Opened, Request, source_for
from mirviz.project.saved_view import saved_view
from mirviz.project.workspaces import files_behind, pack_timeline
from mirviz.sources import Language
from mirviz.sources.workspace import with_view
from mirviz.timeline.step_names import step_index, step_label
from mirviz.view.viewpoint import Viewpoint
from mirviz.wording import counted

#: A notebook lists a timeline whose changed steps have more instructions than this, rather than drawing them all.
_MOST_DRAWN = 3000


class Timeline:
    """Get one from `mirviz.load`. It has a length, can be iterated over, and is indexed by number or by pass."""

    def __init__(self, request: Request, opened: Opened, viewpoint: Viewpoint) -> None:
        self._request, self._opened, self._viewpoint = request, opened, viewpoint
        self._inputs = [each.absolute() if isinstance(each, Path) else each for each in files_behind(request, opened)]
        #: The workspaces that this timeline was read from or saved to, with the digests that they had then.
        self._digests: dict[str, str | None] = {}
        protected = list(self._inputs)
        if (saved := opened.saved) and saved.file:
            protected.append(saved.file.absolute())
            if saved.is_as_saved:
                self._digests[os.path.realpath(saved.file)] = saved.digest
            else:  # it has other steps, which saving these would destroy
                self._inputs = protected
        self._picture_inputs = protected
        self._steps = [Step(viewpoint, index, protected) for index in range(len(viewpoint.steps))]
        self.name = opened.function
        self.target = opened.first.function.target.name

    def __repr__(self) -> str:
        own = [option for each in self._opened.unused if not each.from_run_line for option in each.options]
        ignored = f"; not used: {' '.join(own)}" if own else ""
        return f"<timeline of {self.name}: {counted(len(self), 'step')}{ignored}>"

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps)

    def __getitem__(self, step: int | str) -> Step:
        """By position, or as `--step` names it: `input`, `last`, `PASS` or `PASS:N`."""
        return self._steps[step_index(self._viewpoint.steps, step) if isinstance(step, str) else step]

    @cached_property
    def _verdict(self) -> Verdict:
        opened, request = self._opened, replace(self._request, function=self.name)
        is_unchanged = all(stamp_of(Path(name)) == stamp for name, stamp in opened.stamps.items())
        language = opened.language if is_unchanged and not opened.saved else None
        verdict = verdict_on(request, language, self._viewpoint.steps)
        if verdict.index is None and language not in (None, Language.LOG) and opened.passes is None:
            return Checker(verified(source_for(request)), [self.name]).verdict(self.name)
        return verdict

    @cached_property
    def problems(self) -> list[StepProblem]:
        """Those of the first broken step: what LLVM's verifier and mirviz's own checks find."""
        steps, index, name = self._viewpoint.steps, self._verdict.index or 0, self._verdict.name or ""
        is_listed = index < len(steps) and steps[index].name == name
        return problems_of(step_label(steps, index) if is_listed else name, self._verdict.problems)

    @property
    def hints(self) -> list[Hint]:
        """The suspicious changes in a log or a workspace, the strongest first. They have no bearing on `ok`."""
        return [Hint(each.step, str(each.at), each.kind.value, each.text) for each in self._verdict.hints]

    @property
    def ok(self) -> bool | None:
        """Whether the checks pass. None if they found nothing, but there was no code, or some could not be read."""
        return self._verdict.ok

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

    def picture(self, view: str = "cfg", **options: Any) -> Picture:
        """The options are those of `mirviz export`. For a workspace, they start from the view that was saved."""
        return Picture(self._viewpoint, self._picture_inputs, view=view, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As a workspace, which opens without LLVM and without the code of your own passes."""
        output = OutputFile(Path(path), self._inputs, self._digests.get(real := os.path.realpath(path)))
        output.write(self._workspace())
        self._digests[real] = output.digest

    def show(self) -> None:
        """Open the window on these steps, and wait until it is closed."""
        # In a process of its own, Qt cannot clash with a notebook's event loop.
        command = [sys.executable, "-P", "-m", "mirviz", "-"]
        window = subprocess.run(command, input=self._workspace(), stderr=subprocess.PIPE, check=False)
        if window.returncode:
            raise MirvizError(files.decode(window.stderr).strip() or "the window was killed")

    def _workspace(self) -> bytes:
        position = self._opened.saved.view.position if self._opened.saved else None
        steps, remark = pack_timeline(self._request, self._opened, self._viewpoint.steps)
        if remark:
            warnings.warn(f"The workspace is not whole. {remark}", stacklevel=3)
        return with_view(steps, saved_view(self._viewpoint, position))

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
