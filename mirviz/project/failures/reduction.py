"""Shrink a failing input to a small test that fails the same way."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run import flags
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.shrinking import by_lines, by_llvm_reduce, delta_pass_flags
from mirviz.llvm.run.symptom import Symptom, symptom_of
from mirviz.llvm.run.tools import tool_beside
from mirviz.mir.reader import stated_triple
from mirviz.project.failures.checking import with_verifier
from mirviz.project.failures.llc_test import as_test, checked_symptom, llc_of, with_one_function
from mirviz.project.runs import open_run
from mirviz.sources import Input, Language, Options, Source, open_source
from mirviz.timeline.step import INPUT
from mirviz.wording import counted

_UNDEFINED = re.compile(r"(?<![\w.%@-])(?:undef|poison|IMPLICIT_DEF)\b")


@dataclass(frozen=True)
class ReductionProgress:
    symptom: Symptom
    tries: int
    #: In lines: the input, and the smallest that fails so far.
    began: int
    left: int
    #: The test, if it is another than in the last report.
    text: str | None

    @property
    def state(self) -> str:
        return f"{self.left:,} of {counted(self.began, 'line')} left after {counted(self.tries, 'try', 'tries')}"


@dataclass(frozen=True)
class _Failure:
    llc: Compiler
    symptom: Symptom
    #: Tells whether the same command fails alike on another input.
    shows_in: Callable[[Compiler], bool]
    #: The only passes of llvm-reduce that may be used. Empty for all.
    delta_passes: Sequence[str] = ()


def reduce_failure(
    origin: Input, options: Options, function: str | None, folder: Path, test: str | None = None
) -> Generator[ReductionProgress, None, None]:
    """Reduce an input, and yield a report after each try. Closing the generator ends the programs that it ran.

    `test` is a command that the user typed, which judges the code.
    """
    opened = open_run(origin, options)
    name = opened.names(function)[0] if function else None
    source = opened.compiled_again(name)
    failure = (_tested_failure(source, name, test) if test is not None else None) or _failure(source, name)
    llc, symptom = failure.llc, failure.symptom
    best = files.decode(llc.data or b"")

    def fails_alike(text: str) -> bool:
        try:
            is_defined = not symptom.is_miscompile or _stays_defined(best, text)
            return is_defined and failure.shows_in(replace(llc, data=text.encode()))
        except MirvizError:
            return False

    began = _size(best)
    remark = f"{symptom.name} miscompiles {symptom.function}" if symptom.is_miscompile else f"It fails in {symptom}"
    yield ReductionProgress(symptom, 0, began, began, as_test(llc, remark))
    with closing(_shrinking(failure, fails_alike, folder)) as shrinking:
        for tries, text in enumerate(shrinking, 1):
            smaller = as_test(replace(llc, data=text.encode()), remark) if text != best else None
            best = text
            yield ReductionProgress(symptom, tries, began, _size(best), smaller)


def _size(text: str) -> int:
    return sum(line.strip()[:1] not in ("", ";", "#") for line in text.split("\n"))


def _stays_defined(before: str, after: str) -> bool:
    """Tell whether a smaller input has no more undefined values, and keeps the liveness that shows undefined uses."""
    tracked = r"(?m)^tracksRegLiveness: +true"
    untracked = [len(re.findall(r"(?m)^name:", text)) - len(re.findall(tracked, text)) for text in (before, after)]
    return len(_UNDEFINED.findall(after)) <= len(_UNDEFINED.findall(before)) and untracked[1] <= untracked[0]


def _failure(source: Source, name: str | None) -> _Failure:
    """Find the command that fails. Asking llc is quicker than a check, and a check quicker than running the code."""
    whole = list(_commands(source))
    commands = [with_one_function(llc, name) or llc for llc in whole] if name else whole
    for observe in (symptom_of, checked_symptom):
        for llc in commands:
            if symptom := observe(llc):
                return _Failure(llc, symptom, partial(_fails_alike, symptom, observe))
    from mirviz.project.failures.miscompiles import EmulatedMiscompile

    for llc in whole:
        if (found := EmulatedMiscompile(llc, name)).symptom:
            return _Failure(llc, found.symptom, found.shows_in)
    hint = "give its passes with --passes llc:NAME" if source.language is Language.MIR else "give its flags after --"
    raise MirvizError(f"does not fail, so there is nothing to reduce; {hint}, or a test with --test", source.input.name)


def _fails_alike(symptom: Symptom, observe: Callable[[Compiler], Symptom | None], llc: Compiler) -> bool:
    # A fault that llc does not notice needs a test that llc still reads.
    return (observe is symptom_of or not symptom_of(llc)) and symptom.is_like(observe(llc))


def _tested_failure(source: Source, name: str | None, command: str) -> _Failure | None:
    """Return None if llc fails before the test can run."""
    from mirviz.checks.user_test.command import UserTest
    from mirviz.project.failures.miscompiles import DELTA_PASSES_FOR_TEST, TestedMiscompile
    from mirviz.project.failures.user_test import NotCompiledError

    llc = llc_of(source)
    try:
        found = TestedMiscompile(llc, name, UserTest(command))
    except NotCompiledError:
        return None
    except MirvizError as error:
        raise MirvizError(error.message, source.input.name) from None
    if not found.symptom:
        raise MirvizError("the test passes, so there is nothing to reduce", source.input.name)
    return _Failure(llc, found.symptom, found.shows_in, DELTA_PASSES_FOR_TEST)


def _commands(source: Source) -> Iterator[Compiler]:
    """Yield the user's command and, if that names no passes, those of a test's RUN: lines."""
    options = source.given_options
    asked = options.passes is not None or any(map(flags.chooses_passes, options.flags))
    suggested = [replace(each, flags=flags.overridden(each.flags, options.flags)) for each in source.suggested_options]
    is_mir = source.language is Language.MIR
    choices = [options] if asked else [*suggested, options] if is_mir else [options, *suggested]
    for choice in choices:
        llc = llc_of(open_source(source.input, with_verifier(choice, source.language)))
        is_idle = llc.language == Language.MIR and not any(map(flags.chooses_passes, llc.flags))
        yield llc.with_flags("-run-pass=none") if is_idle else llc


def _shrinking(failure: _Failure, test: Callable[[str], bool], folder: Path) -> Generator[str, None, None]:
    llc, symptom = failure.llc, failure.symptom
    text, is_mir = files.decode(llc.data or b""), llc.language == Language.MIR
    if is_mir and symptom.name == INPUT:
        yield from by_lines(text, test)
        return
    tool = tool_beside("llvm-reduce", llc.tool)
    if tool is None:
        raise MirvizError("this needs llvm-reduce, which is not installed; it comes with llc, in the package llvm")
    # With many functions, cutting out the one at fault saves most of the tries.
    alone = with_one_function(llc, symptom.function) if symptom.function else None
    if alone and test(smaller := files.decode(alone.data or b"")):
        yield (text := smaller)
    triple = flags.value_of("mtriple", llc.flags) or stated_triple(text) or flags.value_of("march", llc.flags)
    own: Sequence[str] = ("-x=mir", f"-mtriple={flags.triple_for(triple)}") if is_mir else ()
    own = (*own, *(delta_pass_flags(tool, failure.delta_passes, is_mir) if failure.delta_passes else ()))
    tried = False
    with closing(by_llvm_reduce(tool, text, ".mir" if is_mir else ".ll", own, test, folder)) as shrinking:
        for smaller in shrinking:
            tried = True
            yield (text := smaller)
    if is_mir:  # llvm-reduce keeps every function and header line, and gives up on some MIR
        yield from by_lines(text, test)
    elif not tried:
        raise MirvizError(f"{tool.path} cannot read this input; it may be from another release of LLVM than llc")
