"""Express an input as one of LLVM's tests: a text, and the llc command of its RUN: line."""

import re
import shlex
from dataclasses import replace

from mirviz import files
from mirviz.checks import Verdict
from mirviz.checks.user_test.result import USER_TEST
from mirviz.errors import MirvizError
from mirviz.llvm.run import flags
from mirviz.llvm.run.clang_to_llc import back_end_flags
from mirviz.llvm.run.compiler import Compiler, without_retired_keys
from mirviz.llvm.run.numeric_asm import with_numeric_inline_asm
from mirviz.llvm.run.symptom import Symptom
from mirviz.llvm.run.tools import find, output_of, tool_beside
from mirviz.mir.reader import stated_triple
from mirviz.project.failures.checking import Checker
from mirviz.sources import Input, Language, Options, Source, open_source
from mirviz.sources.mir_file import MirFile
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.step_names import LAST, current_name

_OLD_HEADING = re.compile(r"^[ \t]*[#;].*\n?", re.MULTILINE)
_SECONDS_TO_EXTRACT = 120


def llc_of(source: Source) -> Compiler:
    """Return an llc command that does what the source does, with the input as text. C becomes clang's IR."""
    source = source.compiled_again().for_functions()
    if isinstance(source, MirFile):
        llc, text = source.replay.llc, without_retired_keys(source.to_mir(source.names()[:1], "input"))
        text = with_numeric_inline_asm(text, llc)
        return replace(llc.with_flags(*filter(None, [source.pass_list])), data=text.encode())
    if not isinstance(source, Pipeline):
        raise MirvizError("a log holds too little to compile again; give the IR, C or .mir file", source.input.name)
    compiler, text = source.compiler, source.text
    if compiler.is_clang:
        compiler = Compiler(find("llc", source.options.llc), "ir", back_end_flags(compiler), compiler.file)
    text = without_retired_keys(text) if compiler.language == Language.MIR else text
    return replace(compiler.with_flags(*source.limit), data=text.encode())


def with_one_function(llc: Compiler, name: str) -> Compiler | None:
    """Return the command with only one function in its IR, or None if llvm-extract cannot do that."""
    tool = tool_beside("llvm-extract", llc.tool) if llc.language == Language.IR else None
    if tool is None:
        return None
    alone = output_of([tool.path, "-S", f"--func={name}"], llc.data or b"", _SECONDS_TO_EXTRACT)
    return None if alone is None else replace(llc, data=alone)


def source_of(llc: Compiler) -> Source:
    """Open the input of an llc command, with its flags."""
    origin = Input("test.mir" if llc.language == Language.MIR else "test.ll", llc.data)
    return open_source(origin, Options(llc=llc.tool.path, flags=llc.flags))


def checked_symptom(llc: Compiler, name: str | None = None) -> Symptom | None:
    """Return the first failure that `mirviz check` finds, in one function or in any."""
    source = source_of(llc)
    names = source.names(name)
    source.prepare(names, LAST)
    checker = Checker(source, names)
    return next(filter(None, (symptom_in(checker.verdict(each), each) for each in names)), None)


def symptom_in(verdict: Verdict, function: str) -> Symptom | None:
    if not verdict.name:
        return None
    is_miscompile = USER_TEST in verdict.checks or bool(verdict.behaviour and verdict.behaviour.miscompile)
    return Symptom(current_name(verdict.name), verdict.problems[0].message, function, is_miscompile=is_miscompile)


def as_test(llc: Compiler, *remarks: str) -> str:
    """Return the input under its RUN: line. Its old comments are dropped, since they describe another text."""
    text, mark = files.decode(llc.data or b""), "#" if llc.language == Language.MIR else ";"
    named = flags.value_of("mtriple", llc.flags) or flags.value_of("march", llc.flags) or not stated_triple(text)
    words = (*([] if named else [f"-mtriple={stated_triple(text)}"]), *llc.flags)
    lines = (f"RUN: llc {shlex.join(words)} -o - %s", *(remark.replace("RUN:", "RUN") for remark in remarks))
    return (
        "".join(f"{mark} {' '.join(line.split())}\n" for line in lines) + "\n" + _OLD_HEADING.sub("", text).lstrip("\n")
    )
