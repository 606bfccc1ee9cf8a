"""Search an input for the functions and passes that make the user's test fail.

The command comes only from the command line, the API or a dialog. It is no part of `Options`, so no file can hold it.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from textwrap import indent

from mirviz.checks.behaviour.builds import PipelineBuild
from mirviz.checks.user_test.command import CommandResult, UserTest
from mirviz.checks.user_test.functions import MixedBuilds, ReferenceBuild, optimized_builds, reference_builds
from mirviz.checks.user_test.result import Culprit, Findings
from mirviz.errors import MirvizError
from mirviz.execute.combine import Relocatable, is_elf
from mirviz.execute.compilers import export_symbols, read_module
from mirviz.execute.resume import finish_or_resume
from mirviz.llvm.run.tools import EMBEDDED, EMBEDDED_NAME
from mirviz.project.failures.builds import build_of
from mirviz.project.failures.guilty_pass import GuiltyPassSearch
from mirviz.sources import Language, Source
from mirviz.sources.mir_file import MirFile
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.step_names import LAST
from mirviz.wording import listed

#: A broken pass may miscompile every function, and a few show that well enough.
MOST_CULPRITS = 3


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
        self._source = source = source.compiled_again().for_functions()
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
        is_reordered = False
        while pending and len(culprits) < most:
            index = builds.first_failing(suspect, right, pending)
            name, before = pending[index], right + pending[:index]
            fails_alone = not self._names[1:] or not builds.mixed(suspect, [name]).passed
            if not (fails_alone or is_reordered):
                # Unoptimized code can hide a fault, as a caller that keeps nothing in a register which the callee
                # clobbers. Then `name` may be innocent. So compare with optimized code, and take callers first.
                if not self._build.starts_from_reference:
                    with suppress(MirvizError):
                        builds.choose_reference(
                            optimized_builds(self._build.llc, self._text), builds.limit, builds.limit
                        )
                pending.sort(key=lambda each: -len(builds.module.reachable(each)))
                is_reordered = True
                continue
            if not fails_alone and builds.mixed(suspect, [*before, name]).passed:
                return self._as_given(names, [], is_all)  # the fault is in no function's code
            culprits.append(self._culprit(name, () if fails_alone else before))
            right, pending = before, pending[index + 1 :]
            if pending and builds.mixed(suspect, right + pending).passed:
                right, pending = right + pending, []
        return Findings(builds.reference_name, tuple(culprits), frozenset(right), self._test.runs, builds.limit)

    def fails_like(self, earlier: Findings) -> bool:
        """Tell whether the test passes with the same reference as earlier, and fails with the suspect build."""
        candidates = reference_builds(self._build.llc, self._text, self._build.starts_from_reference)
        optimized = optimized_builds(self._build.llc, self._text)
        same = [each for each in chain(candidates, optimized) if each.name == earlier.reference]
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
        search = GuiltyPassSearch(self._source, build, self._text, test, result)
        if is_slow or not (culprit := search.in_whole_module(names)):
            apart = f"the test {result}, also with no optional pass, and this module's functions cannot be tested apart"
            raise MirvizError(_fails_everywhere(failures) if failures else apart)
        reference = builds.reference_name or "another build"
        return Findings(reference, (culprit,), frozenset(), self._test.runs, builds.limit, by_steps=False)

    def _culprit(self, name: str, others: Sequence[str]) -> Culprit:
        """Find the pass. The fault shows only with the suspect code of the `others`, so that stays."""
        build, builds, suspect = self._build, self._builds, self._suspect
        failure = builds.mixed(suspect, [*others, name]) if self._names[1:] else builds.whole(suspect)
        around = builds.with_functions(suspect, others)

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
        culprit = GuiltyPassSearch(source, build, text, test, failure).by_steps(name)
        together = "It fails only together with the compiler's code for other functions, so the fault may be theirs."
        return replace(culprit, not_covered=(*culprit.not_covered, *[together] * bool(others)))


def _fails_everywhere(failures: Sequence[tuple[str, CommandResult]]) -> str:
    name, result = failures[0]
    others = f" It fails with {listed([other for other, _ in failures[1:]])} too." if failures[1:] else ""
    said = f" It printed:\n{indent(result.output, '  ')}" if result.output else ""
    return (
        f"the test also fails on the builds that should be right, so it cannot show a miscompile: "
        f"it {result} with {name}.{others}{said}"
    )
