"""Have the compiler write a step of its own pipeline as a .mir file, since a dump holds too little for one."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import Protocol

from mirviz.errors import MirvizError
from mirviz.llvm.logs.dump import DumpReader, same_code
from mirviz.llvm.logs.snapshots import ASSEMBLY_PRINTER, Snapshot
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.pass_names import missing_pass
from mirviz.mir import OperandKind
from mirviz.mir.reader import Module
from mirviz.sources.dump_source import snapshot_index
from mirviz.sources.inputs import Input
from mirviz.timeline.step_names import LAST, spellings


class CompilerSource(Protocol):
    """The part of a `Pipeline` that is needed to stop its compiler at a step."""

    input: Input
    compiler: Compiler

    @property
    def limit(self) -> tuple[str, ...]: ...

    def snapshots(self, name: str, wanted: str) -> Generator[Snapshot, None, None]: ...

    def with_only(self, name: str) -> "CompilerSource": ...


def module_as_mir(pipeline: CompilerSource, name: str, wanted: str) -> str:
    """Return the whole module as MIR, stopped at one of the named function's steps."""
    return _written(pipeline, name, wanted, _snapshot(pipeline, name, wanted))


def function_as_mir(pipeline: CompilerSource, name: str, wanted: str) -> str:
    """Return one function as MIR, or the whole module if the function's code differs when compiled alone."""
    step, part = _snapshot(pipeline, name, wanted), pipeline.with_only(name)
    with suppress(MirvizError):
        if _code(name, _snapshot(part, name, wanted)) == _code(name, step):
            return _written(part, name, wanted, step)
    return _written(pipeline, name, wanted, step)


def _snapshots(pipeline: CompilerSource, name: str, wanted: str) -> list[Snapshot]:
    with closing(pipeline.snapshots(name, wanted)) as arriving:
        return [each for each in arriving if not each.name.endswith(ASSEMBLY_PRINTER)]


def _snapshot(pipeline: CompilerSource, name: str, wanted: str) -> Snapshot:
    snapshots = _snapshots(pipeline, name, wanted)
    index = snapshot_index(snapshots, name, wanted)
    if failed := next((each for each in snapshots[: index + 1] if each.stopped or each.errors), None):
        reason = failed.stopped or failed.errors[0].text
        raise MirvizError(f"{failed.name} fails on {name}: {reason}", pipeline.input.name)
    return snapshots[index]


def _written(pipeline: CompilerSource, name: str, wanted: str, step: Snapshot) -> str:
    offset = int(not pipeline.compiler.uses_new_manager)  # the old pass manager counts a pass's runs from 0
    for side, border in _borders(pipeline, name, wanted, step):
        for spelled in spellings(border.name) if pipeline.compiler.uses_new_manager else [border.name]:
            stop = f"-stop-{side}={spelled},{border.instance - offset}"
            with pipeline.compiler.without_stop().run((*pipeline.limit, stop)) as run:
                run.wait()
            if run.failed and not missing_pass(run):
                raise run.error(pipeline.input.name)
            if not run.failed and run.output.startswith("---") and _holds(run.output, name, step):
                return run.output
    message = f"{run.program} cannot stop at {step.name}, nor anywhere with the same code; choose the next step"
    raise MirvizError(message, pipeline.input.name)


def _holds(mir: str, name: str, step: Snapshot) -> bool:
    """Return whether a file has the step's opcodes. Asked to stop at an analysis, llc silently runs to the end."""
    try:
        module = Module(mir)
        if name not in module.names:
            return True
        functions = (module.function(name), DumpReader(name).read(step.text))
    except MirvizError:
        return True
    written, dumped = ([line.opcode for line in each.instructions()] for each in functions)
    return written == dumped


def _borders(pipeline: CompilerSource, name: str, wanted: str, step: Snapshot) -> Iterator[tuple[str, Snapshot]]:
    """Yield the places to stop at that have the step's code, nearest first. Some passes have no name in llc."""
    yield "after", step
    steps = _snapshots(pipeline, name, LAST)
    index = snapshot_index(steps, name, wanted)
    for later in steps[index + 1 :]:
        yield "before", later
        if not same_code(later.text, steps[index].text):
            break
    for earlier in reversed(steps[:index]):
        if not same_code(earlier.text, steps[index].text):
            break
        yield "after", earlier


def _code(name: str, snapshot: Snapshot) -> list[object]:
    """Return a snapshot's instructions without metadata, which each module numbers in its own way."""
    return [
        (at, line.opcode, [operand.text for operand in line.operands if operand.kind is not OperandKind.METADATA])
        for at, _, line in DumpReader(name).read(snapshot.text).sites()
    ]
