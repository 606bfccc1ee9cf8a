"""Have the compiler write a step of its own pipeline as a .mir file, since a dump holds too little for one."""

from contextlib import closing, suppress
from typing import TYPE_CHECKING

from mirviz.errors import MirvizError
from mirviz.llvm.dump import DumpReader
from mirviz.llvm.history import ASSEMBLY_PRINTER, Snapshot
from mirviz.mir import OperandKind
from mirviz.sources.dumped import index_of

if TYPE_CHECKING:
    from mirviz.sources.pipeline import Pipeline


def whole(pipeline: "Pipeline", name: str, wanted: str) -> str:
    """`wanted` is one of this function's steps."""
    return _stopped_after(pipeline, _snapshot(pipeline, name, wanted))


def alone(pipeline: "Pipeline", name: str, wanted: str) -> str:
    """Without the other functions, if this one's code is then what it is in the whole module."""
    step, part = _snapshot(pipeline, name, wanted), pipeline.with_only(name)
    with suppress(MirvizError):
        if _code(name, _snapshot(part, name, wanted)) == _code(name, step):
            return _stopped_after(part, step)
    return _stopped_after(pipeline, step)


def _snapshot(pipeline: "Pipeline", name: str, wanted: str) -> Snapshot:
    with closing(pipeline.snapshots(name, wanted)) as arriving:
        snapshots = [each for each in arriving if not each.name.endswith(ASSEMBLY_PRINTER)]
    step = snapshots[index_of(snapshots, name, wanted)]
    if step.stopped:
        raise MirvizError(f"{step.name} fails on {name}: {step.stopped}", pipeline.input.name)
    return step


def _stopped_after(pipeline: "Pipeline", step: Snapshot) -> str:
    text = pipeline.compiler.without_stop().output(*pipeline.limit, f"-stop-after={step.name},{step.instance - 1}")
    if not text.startswith("---"):
        raise MirvizError(f"{pipeline.compiler.tool.path} cannot stop after {step.name}; choose the next step")
    return text


def _code(name: str, snapshot: Snapshot) -> list[object]:
    """Without metadata, which each module numbers in its own way."""
    return [
        (at, line.opcode, [operand.text for operand in line.operands if operand.kind is not OperandKind.METADATA])
        for at, _, line in DumpReader(name).read(snapshot.text).sites()
    ]
