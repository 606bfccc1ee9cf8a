"""Choose how the code of a source is built for running. This module loads the emulator, so import it late."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from mirviz.checks.behaviour.builds import Build, PassListBuild, PipelineBuild
from mirviz.errors import MirvizError
from mirviz.execute.compilers import BackEnd, ClangBackEnd, Llc, read_module
from mirviz.execute.outcome import NotRunnableError
from mirviz.llvm.run.clang_to_llc import back_end_flags
from mirviz.llvm.run.compiler import without_retired_keys
from mirviz.llvm.run.flags import VERIFY, chooses_passes, only_reports, with_values_attached
from mirviz.llvm.run.tools import Tool, find_ir_compiler, installed
from mirviz.mir import Function
from mirviz.sources import Language, Source
from mirviz.sources.mir_file import MirFile
from mirviz.sources.pipeline import Pipeline

#: When only some functions are checked, their callers and callees are compiled too, up to this much IR.
_NEIGHBOUR_CHARACTERS = 600_000
#: Earlier releases pass `i128` and `half` otherwise than the embedded LLVM, so only an llc can be their reference.
_FIRST_WITH_TODAYS_ABI = 18


def build_of(source: Source, names: Sequence[str]) -> Build:
    """Return the build for some functions of a source. Raises `NotRunnableError` if its code cannot be run."""
    source = source.for_functions(*names)
    try:
        if isinstance(source, MirFile):
            return _pass_list_build(source)
        if isinstance(source, Pipeline):
            return _pipeline_build(source, names)
    except MirvizError as error:
        raise NotRunnableError(error.message.partition(". ")[0]) from None
    raise NotRunnableError("this kind of input holds too little to be compiled")


def _pass_list_build(source: MirFile) -> Build:
    def inputs() -> list[Function]:
        functions = []
        for name in source.module.names:
            with suppress(MirvizError):  # it is reported when that function is checked
                functions.append(source.module.function(name))
        return [function for function in functions if function.blocks]

    llc = source.replay.llc
    return PassListBuild(Llc(llc.tool.path, _code_flags(llc.flags)), source.replay.text, inputs)


def _pipeline_build(source: Pipeline, names: Sequence[str]) -> Build:
    compiler, is_mir = source.compiler, source.compiler.language == Language.MIR
    flags = list(
        with_values_attached((*(back_end_flags(compiler) if compiler.is_clang else compiler.flags), *source.limit))
    )
    back_end: BackEnd
    if compiler.is_clang:
        llc = Llc(_llc_like(compiler.tool).path, _code_flags(flags))
        back_end = ClangBackEnd(compiler.without(lambda flag: VERIFY in flag or chooses_passes(flag)), source.limit)
    else:
        back_end = llc = Llc(compiler.tool.path, _code_flags(flags))
    text = source.text if is_mir else source.ir
    if is_mir and compiler.tool.release >= 22:
        text = without_retired_keys(text)
    elif not is_mir and len(names) < len(source.entries):
        text = _with_neighbours(text, names)
    return PipelineBuild(text, is_mir, llc, back_end, [flag for flag in flags if chooses_passes(flag)], names)


def _code_flags(flags: Sequence[str]) -> tuple[str, ...]:
    return tuple(flag for flag in with_values_attached(flags) if not (only_reports(flag) or VERIFY in flag))


def _llc_like(clang: Tool) -> Tool:
    """Return the installed llc that is most likely to read clang's IR and MIR, or else the embedded LLVM."""
    tools = installed("llc")
    if not tools:
        if clang.release < _FIRST_WITH_TODAYS_ABI:
            raise NotRunnableError("running it needs llc, which is not installed")
        return find_ir_compiler()
    return min(tools, key=lambda tool: (tool.release < clang.release, abs(tool.release - clang.release)))


def _with_neighbours(ir: str, names: Collection[str]) -> str:
    """Keep the code of these functions and of their nearest callers and callees. Calls to the others are recorded."""
    module = read_module(ir)
    kept, budget = list(names), _NEIGHBOUR_CHARACTERS
    callers = [caller for name in names for caller in module.callers(name)]
    wanted = [*(callee for name in names for callee in module.callees(name)), *callers]
    wanted += (callee for caller in callers for callee in module.callees(caller))
    for name in dict.fromkeys(wanted):
        if name not in kept and (size := len(module.functions[name].body or "")) <= budget:
            kept.append(name)
            budget -= size
    return module.only(kept)
