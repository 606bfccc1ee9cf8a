"""A build is a function's final code beside its reference, with a way to get the MIR of each step that led there."""

import gc
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from mirviz.execute.compilers import BackEnd, Llc, export_symbols
from mirviz.execute.differential import DifferentialTest
from mirviz.execute.elf import read_object
from mirviz.execute.exploration import Effort
from mirviz.execute.finish import finish, stage_of
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import NotRunnableError, Witness
from mirviz.execute.references import MirReference
from mirviz.execute.resume import finish_or_resume
from mirviz.mir import Function
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import spellings

_MOST_STOPS_TRIED = 6


class Build(ABC):
    #: Finishes the steps.
    llc: Llc
    #: Whether the first step is the reference, and so is right.
    starts_from_reference: bool

    @abstractmethod
    def test(self, name: str, steps: Sequence[Step]) -> DifferentialTest:
        """Return a test that has the function's final code. Raises `NotRunnableError` if there is none."""

    @abstractmethod
    def step_reader(self, witness: Witness, steps: Sequence[Step]) -> Callable[[int], str]:
        """Return what gives the culprit's MIR at the step with an index, or raises `NotRunnableError`."""


class PipelineBuild(Build):
    """IR or MIR that a compiler's own pipeline compiles.

    `limits` are the user's flags that start or stop it. `names` are the functions that will be checked.
    """

    def __init__(
        self, text: str, is_mir: bool, llc: Llc, back_end: BackEnd, limits: Sequence[str], names: Sequence[str]
    ) -> None:
        self.llc, self.starts_from_reference = llc, is_mir
        self.given, self._text, self.back_end = text, export_symbols(text), back_end
        self._names = names
        self._stop = [flag for flag in limits if flag.lstrip("-").startswith("stop-")]
        self.start_flags = [*["-x=mir"] * is_mir, *(flag for flag in limits if flag not in self._stop)]

    def test(self, name: str, steps: Sequence[Step]) -> DifferentialTest:
        if isinstance(self._test, NotRunnableError):
            raise self._test
        return self._test

    @cached_property
    def _test(self) -> DifferentialTest | NotRunnableError:
        try:
            if not self.starts_from_reference:
                test = DifferentialTest.of_ir(self._text, self.llc, self.object_of)
                checked = [test.module.functions[name] for name in self._names if name in test.module.functions]
                test.effort = Effort.for_module(len(checked), sum(len(each.body or "") for each in checked))
                return test
            reference = MirReference(MirText(self._text), self.llc)
            return DifferentialTest(reference, [*reference.objects, read_object(self.object_of(self._text))], self.llc)
        except NotRunnableError as error:
            return error

    def object_of(self, text: str, *flags: str, back_end: BackEnd | None = None) -> bytes:
        """Compile a module as the user asked, with further flags or another back end if those are given."""
        back_end = back_end or self.back_end
        if not self._stop:
            return back_end.output(text, *self.start_flags, *flags, "-filetype=obj")
        stopped = back_end.output(text, *self.start_flags, *self._stop, *flags)
        return finish_or_resume(stopped.decode(errors="surrogateescape"), self.llc).data

    def step_reader(self, witness: Witness, steps: Sequence[Step]) -> Callable[[int], str]:
        return self.reader_of(self.smallest_input(witness, steps), steps)

    def reader_of(self, text: str, steps: Sequence[Step]) -> Callable[[int], str]:
        """Return what gives a module's MIR at the step with an index, or raises `NotRunnableError`."""

        def read(index: int) -> str:
            if index == 0 and self.starts_from_reference:
                return text
            for stop, _ in zip(self._stops(steps, index), range(_MOST_STOPS_TRIED), strict=False):
                with suppress(NotRunnableError):
                    mir, titles = self.back_end.output_and_passes(text, *self.start_flags, stop)
                    if mir.startswith("---") and _stops_at(steps, index, titles):
                        return mir
            raise NotRunnableError(f"{self.back_end.name} cannot stop after {steps[index].name}")

        return read

    def smallest_input(self, witness: Witness, steps: Sequence[Step]) -> str:
        """Leave out the other functions if the fault stays, since the module is compiled again for each step."""
        test = self.test(witness.culprit, steps)
        if len(test.functions) > 1 and not self.starts_from_reference:
            with suppress(NotRunnableError):
                alone = test.module.only([witness.culprit])
                if test.is_wrong_alike(witness, read_object(self.object_of(alone))):
                    return alone
        return self._text

    def _stops(self, steps: Sequence[Step], index: int) -> Iterator[str]:
        """Yield flags that may stop with a step's code. Not every pass has a name by which to stop at it."""
        is_new = any(re.fullmatch(r"--?enable-new-pm(?:=1|=true)?", flag) for flag in self.back_end.flags)
        borders = [("after", steps[index])]
        for later in steps[index + 1 :]:
            borders.append(("before", later))
            if later.function is not steps[index].function:
                break
        for side, step in borders:
            instance = (step.origin.instance if step.origin else 1) - (not is_new)
            yield from (f"-stop-{side}={name},{instance}" for name in spellings(step.name)[: None if is_new else 1])


def _stops_at(steps: Sequence[Step], index: int, titles: Sequence[str]) -> bool:
    """Tell whether a pipeline with these passes ends with a step's code.

    llc never stops at an analysis, and stops after a pass only once the passes that were inserted after it have run.
    """
    remaining, last = iter(titles), None
    for position, step in enumerate(steps):
        if step.origin and step.origin.title:
            if step.origin.title not in remaining:
                break
            last = position
    return last is None or (last >= index and steps[last].function is steps[index].function)


class PassListBuild(Build):
    """MIR that goes through a list of passes. `write` makes a .mir file of functions, and `inputs` gives them all."""

    starts_from_reference = True

    def __init__(
        self, llc: Llc, write: Callable[[Sequence[Function]], str], inputs: Callable[[], Sequence[Function]]
    ) -> None:
        self.llc, self._write, self._inputs = llc, write, inputs
        self._shared_tests: dict[str, DifferentialTest] = {}

    def finish_together(self, results: Sequence[Function]) -> None:
        """Make one test for the final code of many functions. Those for which that fails each get their own later."""
        if not (reference := self._shared_reference):
            return
        text, stages = export_symbols(self._write(results)), defaultdict(list)
        documents = MirText(text).functions
        for function in results:
            if function.name in documents:
                stages[stage_of(documents[function.name])].append(function.name)
        for names in stages.values():
            with suppress(NotRunnableError):
                self._shared_tests |= dict.fromkeys(names, self._test_of(text, names, reference))

    def test(self, name: str, steps: Sequence[Step]) -> DifferentialTest:
        if name in self._shared_tests:
            return self._shared_tests[name]
        # The last function's emulators hold 20 MB outside Python, and their hooks keep them in a reference cycle.
        gc.collect(0)
        reference = self._shared_reference or self._reference_for(name)
        return self._test_of(export_symbols(self._write([steps[-1].function])), [name], reference)

    def step_reader(self, witness: Witness, steps: Sequence[Step]) -> Callable[[int], str]:
        return self.reader_of(steps)

    def reader_of(self, steps: Sequence[Step]) -> Callable[[int], str]:
        return lambda index: self._write([steps[index].function])

    def _test_of(self, text: str, names: Sequence[str], reference: MirReference) -> DifferentialTest:
        final = read_object(finish(text, self.llc, names).data)
        return DifferentialTest(reference, [*reference.objects, final], self.llc)

    @cached_property
    def _input(self) -> MirText:
        return MirText(export_symbols(self._write(self._inputs())))

    @cached_property
    def _shared_reference(self) -> MirReference | None:
        """Return one reference for all functions, unless one of them cannot be finished."""
        if len(self._input.functions) > 1:
            with suppress(NotRunnableError):
                return MirReference(self._input, self.llc)
        return None

    def _reference_for(self, name: str) -> MirReference:
        return MirReference(self._input, self.llc, self._input.reachable(name) & self._input.functions.keys())
