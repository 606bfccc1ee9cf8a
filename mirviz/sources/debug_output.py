"""Get what one pass prints under `-debug-only`, for one function of a timeline.

Only a build with assertions can print it. That is the user's compiler if it has them, and else the embedded LLVM.
Either runs a second time, so its output counts only if the code before and after the pass equals the timeline's.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.llvm.run import embedded, flags
from mirviz.llvm.run.clang_to_llc import back_end_flags
from mirviz.llvm.run.compiler import Compiler, print_filter_flags
from mirviz.llvm.run.process import CompilerRun
from mirviz.llvm.run.tools import EMBEDDED, EMBEDDED_NAME, Tool, find_ir_compiler
from mirviz.mir import Function, Operand, OperandKind
from mirviz.sources.languages import Language
from mirviz.sources.pipeline import Pipeline
from mirviz.timeline.allocators import LLVM_ALLOCATORS, REWRITER
from mirviz.timeline.step import Step


class DebugOutput(NamedTuple):
    #: What each run of the pass printed, by the index of its step.
    texts: dict[int, str]
    #: The compiler that printed it.
    made_by: str


class OtherCodeError(MirvizError):
    """The embedded LLVM makes other code than the timeline's. Its own run would have the output."""


def debug_output(pipeline: Pipeline, name: str, steps: Sequence[Step], pass_name: str, debug_type: str) -> DebugOutput:
    """Return the output of every run of a pass among a function's steps. Raises `MirvizError` if it cannot be had."""
    runs = [index for index, step in enumerate(steps) if index and step.origin and step.name == pass_name]
    compiler = pipeline.compiler
    printing = (
        *pipeline.limit,
        f"-debug-only={debug_type}",
        f"-print-before={pass_name}",
        f"-print-after={pass_name}",
        *print_filter_flags([name]),
        *_stopping(steps, pass_name),
    )
    is_own = _prints_debug_output(compiler.tool, compiler.is_clang)
    if not is_own:
        _require_embedded(compiler)
    made_by = compiler.tool.description if is_own else EMBEDDED_NAME
    for module in _modules(pipeline, name):
        run = _own_run(module, printing) if is_own else _embedded_run(module, printing)
        found = list(_pass_runs(files.decode(run.log[:]), pass_name))
        if not (difference := _first_difference(pipeline, name, steps, runs, found)):
            return DebugOutput({index: found[_instance(steps[index]) - 1].output for index in runs}, made_by)
    if run.failed and not found:
        raise MirvizError(run.message if is_own else f"{_lacks(compiler)}, and {run.message}")
    if is_own:
        raise MirvizError(f"A second run of {made_by} makes other code {difference}")
    raise other_code(f"{_lacks(compiler)}, and {made_by} makes other code {difference}")


def other_code(difference: str) -> OtherCodeError:
    return OtherCodeError(f"{difference}. With --llc {EMBEDDED}, the steps and the reasons are both its own")


def same_code(one: Function, other: Function) -> bool:
    """Return whether two compilers made the same instructions. Names from the IR and debug lines may differ."""
    return list(_code(one)) == list(_code(other))


def _code(function: Function) -> Iterator[object]:
    for block in function.blocks:
        yield block.number, block.successors, block.weights
        for line in block.instructions:
            if not line.is_debug:
                yield line.opcode, [operand.text for operand in line.operands if not _is_numbered_in_module(operand)]


def _is_numbered_in_module(operand: Operand) -> bool:
    return operand.kind is OperandKind.METADATA or "mcsymbol" in operand.text or "%ir-block." in operand.text


class _PassRun(NamedTuple):
    before: str
    output: str
    #: Empty if the pass did not finish.
    after: str


def _pass_runs(log: str, pass_name: str) -> Iterator[_PassRun]:
    banner = rf"^(?:# )?\*\*\* IR Dump {{}} [^\n]*\({re.escape(pass_name)}\) \*\*\*:?\n"
    for part in re.split(banner.format("Before"), log, flags=re.MULTILINE)[1:]:
        before, _, rest = part.partition("# End machine code for function ")
        output, *after = re.split(banner.format("After"), rest.partition("\n")[2], maxsplit=1, flags=re.MULTILINE)
        yield _PassRun(
            before.rstrip(), output, "".join(after).partition("# End machine code for function ")[0].rstrip()
        )


def _first_difference(
    pipeline: Pipeline, name: str, steps: Sequence[Step], runs: list[int], found: list[_PassRun]
) -> str:
    """Return where the code first differs from the timeline's, as in "before greedy"; empty if it does not."""
    reader = pipeline.reader(name)
    for index in runs:
        step, instance = steps[index], _instance(steps[index])
        if instance > len(found) or not same_code(reader.read(found[instance - 1].before), steps[index - 1].function):
            return f"before {step.name}"
        if not (has_failed(step) or same_code(reader.read(found[instance - 1].after), step.function)):
            return f"in {step.name}"
    return ""


def has_failed(step: Step) -> bool:
    """Return whether LLVM crashed or reported an error in a step. The embedded one stops there, without a dump."""
    return bool(step.stopped) or any(problem.from_llvm for problem in step.problems)


def _instance(step: Step) -> int:
    return step.origin.instance if step.origin else 1


def _stopping(steps: Sequence[Step], pass_name: str) -> list[str]:
    """Return the flag that skips the later passes. From an allocator to the last rewriter, LLVM cannot stop."""
    name = REWRITER if pass_name in LLVM_ALLOCATORS else pass_name
    return [f"-stop-after={name},{_instance(step) - 1}" for step in steps if step.name == name][-1:]


def _modules(pipeline: Pipeline, name: str) -> Iterator[Pipeline]:
    """Debug output cannot be filtered by function, so the function alone is tried first."""
    if pipeline.may_be_cut and len(pipeline.entries) > 1:
        yield pipeline.with_only(name)
    yield pipeline


@lru_cache(maxsize=4)
def _prints_debug_output(tool: Tool, is_clang: bool) -> bool:
    if tool.is_embedded:
        return True
    with Compiler(tool, "c" if is_clang else "ir", (), "-", b"").run(["-debug-only=none"]) as run:
        run.wait()
    return not _unknown_flags(run)


def _own_run(pipeline: Pipeline, printing: Sequence[str]) -> CompilerRun:
    with pipeline.compiler.without_stop().run(printing) as run:
        run.wait()
    return run


def _embedded_run(pipeline: Pipeline, printing: Sequence[str]) -> CompilerRun:
    """Flags that the embedded LLVM does not have are left out. If they mattered, the code will differ."""
    own = pipeline.compiler.without_stop()
    given = flags.overridden((), back_end_flags(own) if own.is_clang else own.flags)
    kept = tuple(flag for flag in given if not flags.only_reports(flag))
    compiler = Compiler(find_ir_compiler(EMBEDDED), "ir", kept, own.file, pipeline.ir.encode(errors="replace"))
    while True:
        with compiler.run(printing) as run:
            run.wait()
        if not (unknown := _unknown_flags(run).intersection(compiler.flags)):
            return run
        compiler = replace(compiler, flags=tuple(flag for flag in compiler.flags if flag not in unknown))


def _unknown_flags(run: CompilerRun) -> set[str]:
    return set(flags.rejected_flags(files.decode(run.log[:10_000]))) if run.failed else set()


def _require_embedded(compiler: Compiler) -> None:
    if compiler.language == Language.MIR:
        raise MirvizError(f"{_lacks(compiler)}, and {EMBEDDED_NAME} cannot read MIR; open the IR or C instead")
    if not embedded.is_installed():
        raise MirvizError(f"{_lacks(compiler)}, and {EMBEDDED_NAME} (llvmlite) is not installed")


def _lacks(compiler: Compiler) -> str:
    return f"{compiler.tool.description} is built without assertions, so it prints no reasons"
