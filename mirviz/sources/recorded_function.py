"""One function's dumps, apart from the compiler or log that gave them, so that they can be sent to another process."""

from collections.abc import Generator, Sequence

from mirviz.llvm.logs.dump import DumpReader
from mirviz.llvm.logs.snapshots import Snapshot
from mirviz.sources.dump_source import DumpSource
from mirviz.sources.inputs import Input, Options
from mirviz.sources.source import FunctionEntry


class RecordedFunction(DumpSource):
    """A source with one function, and only the dumps that the step `wanted` needs, or all for LAST."""

    def __init__(self, source: DumpSource, name: str, wanted: str) -> None:
        super().__init__(Input(source.input.name), Options(ir=source.options.ir))
        self.name, self.register_count = name, source.register_count
        self._reader, self._command = source.reader(name), source.command(name)
        self._snapshots = list(source.snapshots(name, wanted))
        self._ir_snapshots = source.ir_snapshots(name) if source.options.ir else ()

    @property
    def size(self) -> int:
        """The number of characters in the distinct dumps."""
        return sum(map(len, {snapshot.text for snapshot in self._snapshots}))

    @property
    def entries(self) -> Sequence[FunctionEntry]:
        return [FunctionEntry(self.name)]

    def snapshots(self, name: str, wanted: str) -> Generator[Snapshot, None, None]:
        yield from self._snapshots

    def ir_snapshots(self, name: str) -> Sequence[Snapshot]:
        return self._ir_snapshots

    def reader(self, name: str) -> DumpReader:
        return self._reader

    def command(self, name: str) -> tuple[str, ...]:
        return self._command
