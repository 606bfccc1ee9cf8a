"""Share one run of a compiler among many functions. Each is ready as soon as the compiler has finished it."""

from collections.abc import Iterator
from functools import cached_property

from mirviz.llvm.logs import DUMP_END, DUMP_START
from mirviz.llvm.logs.log import Log
from mirviz.llvm.logs.snapshots import Snapshot, snapshots
from mirviz.llvm.run.compiler import recorded_snapshots
from mirviz.llvm.run.process import CompilerRun


class SharedRun:
    """`run` has been started. `in_turn` promises that the dumps of one function all come before those of the next."""

    def __init__(self, run: CompilerRun, in_turn: bool) -> None:
        self.run = run
        self._passed: dict[str, Log] = {}
        self._arriving = self._finished_parts() if in_turn else iter(())

    @cached_property
    def log(self) -> Log:
        """All of it, once the run has ended."""
        with self.run:
            self.run.wait()
        return Log(self.run.log)

    @property
    def failed_at_once(self) -> bool:
        """Whether the run failed before the first function."""
        if not self._passed:
            next(self._arriving, None)
        return not self._passed and not self.log.names and self.run.failed

    def snapshots(self, name: str, start: str = "") -> Iterator[Snapshot]:
        while name not in self._passed and next(self._arriving, None):
            pass
        if name in self._passed:
            return snapshots(self._passed[name].records(name), name, start)
        log = self.log
        return recorded_snapshots(self.run, log, name, start)

    def _finished_parts(self) -> Iterator[Log]:
        pending = bytearray()
        for chunk in self.run.chunks():
            pending += chunk
            if end := _before_last_function(pending):
                part = Log(bytes(pending[:end]))
                del pending[:end]
                self._passed |= dict.fromkeys(part.names, part)
                yield part


def _before_last_function(text: bytearray) -> int:
    """Where the last dump of the last function but one ends; 0 if there is none."""
    start = text.rfind(DUMP_START)
    if start < 0 or (line_end := text.find(b"\n", start)) < 0:
        return 0
    first = text.find(text[start : text.rfind(b":", start, line_end) + 1])
    closing = text.rfind(DUMP_END, 0, first)
    return text.find(b"\n", closing) + 1 if closing >= 0 else 0
