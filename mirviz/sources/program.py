"""Choose how a program is compiled: through LLVM's whole pipeline, or to MIR and then through a list of passes."""

import codecs
from dataclasses import replace
from functools import partial

from mirviz import files
from mirviz.llvm.run import flags
from mirviz.llvm.run.clang_to_llc import through_llc
from mirviz.llvm.run.compiler import Compiler, pointer_flags, reads_as_flag, without_retired_keys
from mirviz.llvm.run.numeric_asm import with_numeric_inline_asm
from mirviz.llvm.run.tools import find, find_ir_compiler
from mirviz.mir.pasted_text import as_typed, unfenced
from mirviz.mir.reader import Module, run_lines, stated_triple
from mirviz.mir.unnamed import with_names
from mirviz.passes import Settings
from mirviz.sources.inputs import LLC_PREFIX, Input, Options
from mirviz.sources.languages import BITCODE, Language, language_of
from mirviz.sources.large_program import LargeProgram
from mirviz.sources.mir_file import MirFile
from mirviz.sources.pipeline import SSA_FORM, Pipeline
from mirviz.sources.run_line import choose_run_line, llc_flags
from mirviz.sources.source import Source
from mirviz.targets import from_triple

# Line tables cost little, and put the source line beside each instruction.
_WHOLE_PIPELINE = ("-O2", "-gline-tables-only")
# Functions stay apart, and small enough to follow by eye.
_CHOSEN_PASSES = ("-O1", "-fno-inline", "-gline-tables-only")
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def open_program(origin: Input, options: Options, language: Language, data: bytes) -> Source:
    if language is Language.MIR and (listed := flags.named_passes(options.flags)):
        return MirFile(origin, replace(options, passes=tuple(LLC_PREFIX + name for name in listed)), files.decode(data))
    compiler = (
        _clang(origin, options, language, data) if language.needs_clang else _llc(origin, options, language, data)
    )
    if compiler.is_clang and options.llc:
        compiler = through_llc(compiler, find_ir_compiler(options.llc))
    if options.passes is None:
        return Pipeline(origin, options, compiler, data)
    # llc takes the target from the MIR, and of clang's flags needs only those for the back end.
    rest = replace(
        options, target=None, flags=flags.mllvm_flags(compiler.flags) if compiler.is_clang else compiler.flags
    )
    read = partial(MirFile, origin, rest, made_by=compiler.command([SSA_FORM]), tool=compiler.tool)
    pipeline = Pipeline(origin, replace(options, passes=None, settings=Settings()), compiler, data)
    return LargeProgram(rest, pipeline, read) if pipeline.is_slow_to_write else read(compiler.output(SSA_FORM))


def with_matching_back_ends(a: tuple[str, Options], b: tuple[str, Options]) -> tuple[Options, Options]:
    """Return the options for comparing two files. If one C file goes through llc, the other does too.

    Clang's own back end is set up a little otherwise than llc, and that would show as a difference.
    """
    if bool(a[1].llc) == bool(b[1].llc) or not all(language_of(name, b"").needs_clang for name, _ in (a, b)):
        return a[1], b[1]
    newest = find_ir_compiler().path
    return replace(a[1], llc=a[1].llc or newest), replace(b[1], llc=b[1].llc or newest)


def _clang(origin: Input, options: Options, language: Language, data: bytes) -> Compiler:
    triple = flags.triple_for(options.target) if options.target else ""
    target = (f"--target={from_triple(triple).with_system(triple)}",) if triple else ()
    defaults = (*target, *(_WHOLE_PIPELINE if options.passes is None else _CHOSEN_PASSES))
    own = flags.overridden(defaults, options.flags)
    quirks = from_triple(flags.value_of("target", own)).quirks.compiler
    if quirks.clang_flags and not (quirks.unless_flag and any(flag.startswith(quirks.unless_flag) for flag in own)):
        own = flags.overridden(quirks.clang_flags, own)
    text = files.decode(data)
    readable = unfenced(text)
    piped = readable.encode() if data.startswith(_UTF_16) or readable != text else _piped(origin, data)
    # Reading from a pipe, clang does not know which headers are beside the file.
    beside = (f"-I{origin.path.absolute().parent}",) if piped is not None and origin.path else ()
    return Compiler(find("clang", options.clang), language, (*beside, *own), origin.name, piped)


def _llc(origin: Input, options: Options, language: Language, data: bytes) -> Compiler:
    text = "" if data.startswith(BITCODE) else files.decode(data)
    stated = stated_triple(text)
    line = choose_run_line(run_lines(text), options, stated)
    guessed = target.name if language is Language.MIR and not stated and (target := Module(text).target).known else ""
    llc = find_ir_compiler(options.llc) if language is Language.IR else find("llc", options.llc)
    own = flags.overridden(pointer_flags(llc, text), llc_flags(line, options, stated, guessed))
    if language is Language.IR:
        readable = as_typed(text)
    else:
        readable = without_retired_keys(text) if llc.release >= 22 else text
        readable = with_numeric_inline_asm(readable, Compiler(llc, language, own, origin.name))
    readable = with_names(readable)
    # llc reads neither UTF-16 nor a byte order mark.
    marked = data.startswith((*_UTF_16, codecs.BOM_UTF8))
    piped = readable.encode() if marked or readable != text else _piped(origin, data)
    return Compiler(llc, language, own, origin.name, piped)


def _piped(origin: Input, data: bytes) -> bytes | None:
    """Return the bytes to pipe to the compiler, or None if it can read the input's file itself."""
    return None if origin.path and origin.path.is_file() and not reads_as_flag(origin.name) else data
