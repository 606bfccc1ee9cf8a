"""Get a function's IR from a compiler: as selection received it, or after each of the back end's IR passes."""

from collections.abc import Iterator, Sequence

from mirviz.llvm.logs import DUMP_START
from mirviz.llvm.logs.ir_dumps import PRINT_SELECTED, IrDumps
from mirviz.llvm.logs.snapshots import Snapshot
from mirviz.llvm.logs.steps import as_step
from mirviz.llvm.run.compiler import Compiler, print_filter_flags
from mirviz.llvm.run.flags import chooses_passes
from mirviz.mir import Function
from mirviz.mir.ir_function import read_ir_function
from mirviz.timeline.ir_steps import with_ir_events
from mirviz.timeline.step import PassOrigin, Step


class IrRuns:
    """Runs a compiler as far as selection. `stopping` are the flags that end a run there."""

    def __init__(self, compiler: Compiler, stopping: Sequence[str]) -> None:
        self._compiler = compiler
        self._stopping = () if any(map(chooses_passes, compiler.flags)) else stopping
        self._shared: dict[bool, IrDumps] = {}

    def dumps(self, name: str | None, every_pass: bool) -> IrDumps:
        """Return the dumps of one function, or for None those of all, which are kept."""
        if name is None and every_pass in self._shared:
            return self._shared[every_pass]
        only = print_filter_flags([name]) if name else ()
        printing = self._compiler.ir_printing() if every_pass else ()
        given = {flag.lstrip("-") for flag in self._compiler.flags}
        wanted = [flag for flag in (*printing, PRINT_SELECTED, *only, *self._stopping) if flag.lstrip("-") not in given]
        with self._compiler.run(wanted) as run:
            if only:
                return IrDumps(_before_machine_code(run.chunks()))
            run.wait()
        return self._shared.setdefault(every_pass, IrDumps(run.log))


def _before_machine_code(chunks: Iterator[bytes]) -> bytes:
    text = bytearray()
    for chunk in chunks:
        text += chunk
        if DUMP_START in chunk:
            break
    return bytes(text)


def ir_steps(snapshots: Sequence[Snapshot], machine: Function, origin: PassOrigin) -> list[Step]:
    """Return the steps of IR snapshots. `machine` is the first machine code."""
    steps: list[Step] = []
    function: Function | None = None
    for index, snapshot in enumerate(snapshots):
        if not function or snapshot.text != snapshots[index - 1].text:
            function = read_ir_function(snapshot.text, machine)
        steps.append(as_step(snapshot, function, origin))
    return with_ir_events(steps, machine) if steps else []
