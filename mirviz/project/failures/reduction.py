"""Shrink a failing input to a small test that fails the same way."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run import flags
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.shrinking import by_lines, by_llvm_reduce, tool_beside
from mirviz.llvm.run.symptom import Symptom, symptom_of
from mirviz.mir.reader import stated_triple
from mirviz.project.failures.checking import with_verifier
from mirviz.project.failures.llc_test import as_test, checked_symptom, llc_of, with_one_function
from mirviz.project.runs import open_run
from mirviz.sources import Input, Language, Options, Source, open_source
from mirviz.timeline.step import INPUT
from mirviz.wording import counted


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


def reduce_failure(
    origin: Input, options: Options, function: str | None, folder: Path
) -> Generator[ReductionProgress, None, None]:
    """Reduce an input, and yield a report after each try. Closing the generator ends the programs that it ran."""
    llc, symptom, observe = _failing(origin, options, function)

    def fails_alike(text: str) -> bool:
        candidate = replace(llc, data=text.encode())
        try:
            # A fault that llc does not notice needs a test that llc still reads.
            return (observe is symptom_of or not symptom_of(candidate)) and symptom.is_like(observe(candidate))
        except MirvizError:
            return False

    best = files.decode(llc.data or b"")
    began, remark = _size(best), f"It fails in {symptom}"
    yield ReductionProgress(symptom, 0, began, began, as_test(llc, remark))
    with closing(_shrinking(llc, symptom, fails_alike, folder)) as shrinking:
        for tries, text in enumerate(shrinking, 1):
            test = as_test(replace(llc, data=text.encode()), remark) if text != best else None
            best = text
            yield ReductionProgress(symptom, tries, began, _size(best), test)


def _size(text: str) -> int:
    return sum(line.strip()[:1] not in ("", ";", "#") for line in text.split("\n"))


def _failing(
    origin: Input, options: Options, function: str | None
) -> tuple[Compiler, Symptom, Callable[[Compiler], Symptom | None]]:
    """Return the command that fails, its symptom, and the function that detects it. llc alone is tried first."""
    opened = open_run(origin, options)
    name = opened.names(function)[0] if function else None
    source = opened.compiled_again(name)
    commands = list(_commands(source))
    if name:
        commands = [with_one_function(llc, name) or llc for llc in commands]
    for observe in (symptom_of, checked_symptom):
        for llc in commands:
            if symptom := observe(llc):
                return llc, symptom, observe
    hint = "give its passes with --passes llc:NAME" if source.language is Language.MIR else "give its flags after --"
    raise MirvizError(f"does not fail, so there is nothing to reduce; {hint}", origin.name)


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


def _shrinking(
    llc: Compiler, symptom: Symptom, test: Callable[[str], bool], folder: Path
) -> Generator[str, None, None]:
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
    own = ("-x=mir", f"-mtriple={flags.triple_for(triple.replace('x86-64', 'x86_64'))}") if is_mir else ()
    tried = False
    with closing(by_llvm_reduce(tool, text, ".mir" if is_mir else ".ll", own, test, folder)) as shrinking:
        for smaller in shrinking:
            tried = True
            yield (text := smaller)
    if is_mir:  # llvm-reduce keeps every function and header line, and gives up on some MIR
        yield from by_lines(text, test)
    elif not tried:
        raise MirvizError(f"{tool.path} cannot read this input; it may be from another release of LLVM than llc")
