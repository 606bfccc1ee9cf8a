"""Search an input for the functions and passes that make the user's test fail.

The command comes only from the command line, the API or a dialog. It is no part of `Options`, so no file can hold it.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from textwrap import indent

from mirviz.checks.behaviour.blame import other_llcs
from mirviz.checks.behaviour.builds import PassListBuild, PipelineBuild
from mirviz.checks.behaviour.ir_passes import first_wrong_ir_pass
from mirviz.checks.behaviour.search import Blame
from mirviz.checks.hints import ranked_hints
from mirviz.checks.user_test.bisect_limit import PassRun, first_failing_pass
from mirviz.checks.user_test.command import CommandResult, UserTest
from mirviz.checks.user_test.functions import MixedBuilds, ReferenceBuild, reference_builds
from mirviz.checks.user_test.passes import TestedSteps
from mirviz.checks.user_test.result import Culprit, Findings
from mirviz.errors import MirvizError
from mirviz.execute.combine import Relocatable, is_elf
from mirviz.execute.compilers import Llc, export_symbols, read_module
from mirviz.execute.outcome import NotRunnableError
from mirviz.execute.resume import finish_or_resume, resume
from mirviz.llvm.catalog import is_known_name
from mirviz.llvm.run.tools import EMBEDDED, EMBEDDED_NAME
from mirviz.project.failures.builds import build_of
from mirviz.project.failures.checking import unmatched_steps
from mirviz.project.failures.stock_compiler import first_difference
from mirviz.sources import Language, Source
from mirviz.sources.mir_file import MirFile
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.step import Step
from mirviz.timeline.step_names import LAST, current_name, step_label

#: A broken pass may miscompile every function, and a few show that well enough.
MOST_CULPRITS = 3
_ONLY_OPTIONAL = "A mandatory or new pass after it may be at fault instead, since {}."
_ON_IR = "{} changes the IR, before selection. --ir shows it as a step."

CodeTest = Callable[[bytes], CommandResult]


class NotCompiledError(MirvizError):
    """The suspect compiler fails on the input, so there is nothing to give to the test."""


def search_with_test(source: Source, test: UserTest, function: str | None = None) -> Findings:
    """Search all functions, or one. Raises `MirvizError` if no build passes the test, or the input does not compile."""
    try:
        return MiscompileSearch(source, test).findings(function)
    except MirvizError as error:
        error.file = error.file or source.input.name
        raise


class MiscompileSearch:
    def __init__(self, source: Source, test: UserTest) -> None:
        if source.language is Language.LOG:
            raise MirvizError("a log holds too little to compile again; give the IR, C or .mir file")
        self._source = source = source.compiled_again().holding()
        if isinstance(source, Pipeline) and source.compiler.tool.path == EMBEDDED:
            raise MirvizError(f"a test needs llc, since {EMBEDDED_NAME} cannot finish a step")
        self._names, self._test = source.names(), test
        self._build = build = build_of(source, self._names)
        if isinstance(source, MirFile):
            self._text = source.to_mir(self._names, "input")
        else:
            assert isinstance(build, PipelineBuild)
            self._text = build.given
        self._builds = MixedBuilds(test, self._text, build.starts_from_reference)

    def findings(self, function: str | None = None, most: int = MOST_CULPRITS) -> Findings:
        builds, names = self._builds, self._source.names(function)
        failures = [] if builds.reference_name else self._choose_reference()
        suspect, is_all = self._suspect, len(names) == len(self._names)
        # With IPRA, a caller relies on the registers that its callees really use.
        are_separate = is_elf(suspect) and not self._build.llc.has_flag("enable-ipra")
        can_mix = not failures and (are_separate or len(self._names) == 1)
        if not can_mix or (builds.whole(suspect) if is_all else builds.mixed(suspect, names)).passed:
            return self._as_given(names, failures, is_all or not can_mix)
        culprits, right, pending = list[Culprit](), list[str](), list(names)
        while pending and len(culprits) < most:
            index = builds.first_failing(suspect, right, pending)
            right, name, pending = right + pending[:index], pending[index], pending[index + 1 :]
            culprits.append(self._culprit(name, tuple(right)))
            if pending and builds.mixed(suspect, right + pending).passed:
                right, pending = right + pending, []
        return Findings(builds.reference_name, tuple(culprits), frozenset(right), self._test.runs, builds.limit)

    def fails_like(self, earlier: Findings) -> bool:
        """Tell whether the test passes with the same reference as earlier, and fails with the suspect build."""
        candidates = reference_builds(self._build.llc, self._text, self._build.starts_from_reference)
        same = [each for each in candidates if each.name == earlier.reference]
        has_reference = not self._builds.choose_reference(same, earlier.limit, earlier.limit)
        return has_reference and not self._builds.whole(self._suspect).passed

    def _choose_reference(self) -> list[tuple[str, CommandResult]]:
        """The likeliest reference is compiled while the suspect build is."""
        candidates = reference_builds(self._build.llc, self._text, self._build.starts_from_reference)
        first = next(candidates)
        with ThreadPoolExecutor(1) as pool:
            compiled = pool.submit(first.compile)
            self._suspect  # noqa: B018
        return self._builds.choose_reference(chain([ReferenceBuild(first.name, compiled.result)], candidates))

    @cached_property
    def _suspect(self) -> bytes:
        try:
            if isinstance(self._build, PipelineBuild):
                return self._build.object_of(export_symbols(self._text))
            final = export_symbols(self._source.to_mir(self._names, LAST))
            return finish_or_resume(final, self._build.llc).data
        except MirvizError as error:
            raise NotCompiledError(f"there is no object file to test, since {error.message}") from None

    def _as_given(self, names: Sequence[str], failures: list[tuple[str, CommandResult]], is_all: bool) -> Findings:
        """Test exactly what the user's command makes, where mixing builds is impossible or shows no failure."""
        build, builds = self._build, self._builds
        passing = Findings(builds.reference_name, (), frozenset(names), 0, builds.limit)
        if not is_all:
            return replace(passing, runs=self._test.runs)
        is_slow = any(result.status is None for _, result in failures)

        def test(code: bytes) -> CommandResult:
            return self._test.run(code, builds.limit)

        if isinstance(build, PipelineBuild):
            result = test(build.object_of(self._text, back_end=build.back_end.merging_globals()))
        else:
            result = builds.whole(self._suspect)
        if result.passed:
            return replace(passing, runs=self._test.runs)
        found = None
        if isinstance(build, PipelineBuild) and not is_slow:
            found = first_failing_pass(build, build.back_end.merging_globals(), self._text, test)
        if not found and failures:
            raise MirvizError(_fails_everywhere(failures))
        why = "the functions of this module cannot be tested apart"
        if found:
            name = found.function if found.function in self._names else names[0]
            culprit = self._blamed_on_run(self._steps(self._source, name), found, result, why)
        elif differing := self._by_stock_llc(self._source, self._text, names, test, result):
            culprit = differing
        else:
            raise MirvizError(f"the test {result}, also with no optional pass, and {why}")
        reference = builds.reference_name or "-opt-bisect-limit=0"
        return Findings(reference, (culprit,), frozenset(), self._test.runs, builds.limit, by_steps=False)

    def _culprit(self, name: str, right: Sequence[str]) -> Culprit:
        """Find the pass. The suspect code of the functions in `right` stays, as the fault may need it to show."""
        build, builds, suspect = self._build, self._builds, self._suspect
        failure = builds.mixed(suspect, [*right, name]) if self._names[1:] else builds.whole(suspect)
        around = builds.with_functions(suspect, right)

        def test(code: bytes) -> CommandResult:
            return builds.mixed(code, [name], around)

        source, text = self._source, export_symbols(self._text)
        if isinstance(build, PipelineBuild) and not build.starts_from_reference and self._names[1:]:
            # Each step is compiled anew, so leave out the other functions if the fault stays.
            alone = read_module(self._text).only([name])
            code = build.object_of(alone)
            if Relocatable(code).code_of(name) == Relocatable(suspect).code_of(name) or not test(code).passed:
                assert isinstance(source, Pipeline)
                source, text = source.with_ir(alone), alone
        steps = self._steps(source, name)
        if isinstance(build, PassListBuild):
            read = build.reader_of(steps)
        else:
            assert isinstance(build, PipelineBuild)
            read = build.reader_of(text, steps)
        blames = []
        for finisher in (finish_or_resume, resume):
            search = TestedSteps(build, steps, read, text, test, failure, finisher)
            if not (blame := search.blame()):
                raise MirvizError(f"the test fails only because the passes that llc runs after these miscompile {name}")
            if blame.last_right is not None:
                return _blamed_on_step(steps, blame, failure)
            blames.append(blame)
            if is_faithful := search.finishing_is_faithful():
                break
        # No step is right. So the fault lies in selection or before it, or else finishing a step breaks it.
        assert isinstance(build, PipelineBuild)

        def fails(llc: Llc, module: str) -> bool:
            return not test(llc.unoptimized.output(module, "-filetype=obj")).passed

        judges = (partial(fails, llc) for llc in (build.llc, *other_llcs(build.llc, text)))
        if guilty := first_wrong_ir_pass(build, text, name, judges):
            culprit = _blamed_on_step(steps, Blame(0), failure)
            return replace(
                culprit, name=guilty.name, suspects=guilty.suspects, not_covered=(_ON_IR.format(guilty.name),)
            )
        found = first_failing_pass(build, build.back_end, text, test)
        is_on_ir = found and not any(current_name(step.name) == current_name(found.name) for step in steps)
        if found and (is_on_ir or not is_faithful):
            return self._blamed_on_run(steps, found, failure, "" if is_faithful else "its steps cannot be finished")
        if is_faithful:
            return _blamed_on_step(steps, blames[-1], failure)
        if differing := self._by_stock_llc(source, text, [name], test, failure):
            return differing
        if blames[0].index and " personality " not in builds.module.functions[name].header:
            return _blamed_on_step(steps, blames[0], failure)  # the evidence points to a finishing pass
        changed = [i for i in range(len(steps)) if not i or steps[i].function is not steps[i - 1].function]
        last = _blamed_on_step(steps, Blame(changed[-1], tuple(changed[:-1])), failure)
        return replace(last, hints=ranked_hints(steps, is_known_name))

    def _by_stock_llc(
        self, source: Source, text: str, names: Sequence[str], test: CodeTest, failure: CommandResult
    ) -> Culprit | None:
        if not (isinstance(source, Pipeline) and isinstance(self._build, PipelineBuild)):
            return None
        if not (found := first_difference(source, self._build, text, names, test)):
            return None
        said = f"Its steps could not be tested. This is the first that differs from {found.stock}'s, whose code passes."
        return replace(_blamed_on_step(found.steps, Blame(found.step), failure), not_covered=(said,))

    @staticmethod
    def _steps(source: Source, name: str) -> list[Step]:
        steps = [step for step in unmatched_steps(source, name) if not step.stopped]
        if not steps:
            raise NotRunnableError(f"the compiler shows no step of {name}")
        return steps

    @staticmethod
    def _blamed_on_run(steps: Sequence[Step], run: PassRun, failure: CommandResult, why: str) -> Culprit:
        """`why` says why only the optional passes were searched."""
        runs = [index for index, step in enumerate(steps) if current_name(step.name) == current_name(run.name)]
        culprit = _blamed_on_step(steps, Blame(runs[: run.instance][-1] if runs else 0), failure)
        gaps = [_ONLY_OPTIONAL.format(why)] * bool(why)
        if not runs:
            gaps.append(_ON_IR.format(run.name))
        return replace(culprit, name=culprit.name if runs else run.name, not_covered=tuple(gaps))


def _blamed_on_step(steps: Sequence[Step], blame: Blame, failure: CommandResult) -> Culprit:
    index, label = blame.index, step_label(steps, blame.index)
    hints = ranked_hints(steps[index - 1 : index + 1], is_known_name) if index else ()
    return Culprit(
        steps[0].function.name,
        steps[index].name,
        index,
        label,
        str(failure),
        failure.output,
        tuple(step_label(steps, each) for each in blame.suspects),
        tuple(replace(hint, index=index, step=label) for hint in hints),
    )


def _fails_everywhere(failures: Sequence[tuple[str, CommandResult]]) -> str:
    name, result = failures[0]
    others = "".join(f", and with {other}" for other, _ in failures[1:])
    said = f" It printed:\n{indent(result.output, '  ')}" if result.output else ""
    return (
        f"the test also fails on the builds that should be right, so it cannot show a miscompile: "
        f"it {result} with {name}{others.replace(', and with', ', and fails with', 1)}.{said}"
    )
