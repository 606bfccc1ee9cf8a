"""The base class of saved logs and live runs, whose steps come from dumps and are parsed on demand."""

from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice

from mirviz.llvm.logs.dump import DumpReader
from mirviz.llvm.logs.snapshots import Snapshot
from mirviz.llvm.logs.steps import allocation_rounds, step_without_events, steps_with_events
from mirviz.sources.ir_passes import ir_steps
from mirviz.sources.source import ALLOCATION, Source
from mirviz.sources.stress_regalloc import with_available
from mirviz.timeline.allocators import FAST_ALLOCATOR, REWRITER
from mirviz.timeline.step import INPUT, PassOrigin, Step
from mirviz.timeline.step_names import LAST, current_name, step_index


class DumpSource(Source):
    triple: str
    #: The value of `-stress-regalloc`, or 0.
    register_count = 0

    @abstractmethod
    def snapshots(self, name: str, wanted: str) -> Generator[Snapshot, None, None]:
        """Yield at least one snapshot, and at least those that the step `wanted` needs; all for LAST."""

    @abstractmethod
    def ir_snapshots(self, name: str) -> Sequence[Snapshot]:
        """Return the function after each of the back end's IR passes, as far as that is known."""

    def reader(self, name: str) -> DumpReader:
        """Return a reader for one function's dumps, which knows its target and attributes."""
        return DumpReader(name, self.triple)

    def steps(self, name: str) -> Iterator[Step]:
        with closing(self.snapshots(name, LAST)) as snapshots:
            reader, origin, first = self.reader(name), PassOrigin(self.command(name)), next(snapshots)
            early = ir_steps(self.ir_snapshots(name), reader.read(first.text), origin) if self.options.ir else []
            yield from early
            ir = early[-1].function if early else None
            for step in steps_with_events(chain([first], snapshots), reader, origin, ir):
                yield with_available(step, self.register_count)

    def step(self, name: str, wanted: str = INPUT) -> Step:
        with closing(self.snapshots(name, wanted)) as arriving:
            snapshots = list(islice(arriving, 1 if wanted == INPUT else None))
        index = snapshot_index(snapshots, name, wanted)
        snapshots[index] = _with_errors_of(snapshots[: index + 1], snapshots[index])
        step = step_without_events(snapshots, index, self.reader(name), PassOrigin(self.command(name)))
        return with_available(step, self.register_count)

    def allocation_steps(self, name: str) -> Sequence[Step]:
        snapshots = list(self.snapshots(name, ALLOCATION))
        last = snapshot_index(snapshots, name, ALLOCATION)
        snapshots[last] = _with_errors_of(snapshots, snapshots[last])
        rounds = allocation_rounds(snapshots, last, self.reader(name), PassOrigin(self.command(name)))
        return [with_available(step, self.register_count) for step in rounds]


def _with_errors_of(snapshots: Sequence[Snapshot], chosen: Snapshot) -> Snapshot:
    """Give a snapshot the errors of others. LLVM goes on after an error such as running out of registers."""
    return replace(chosen, errors=tuple(error for each in snapshots for error in each.errors))


def snapshot_index(snapshots: Sequence[Snapshot], name: str, wanted: str) -> int:
    """Return the index of the snapshot that a `--step` value or ALLOCATION names."""
    if wanted == ALLOCATION:
        assigning = (i for i, each in enumerate(snapshots) if current_name(each.name) in (REWRITER, FAST_ALLOCATOR))
        return max(assigning, default=len(snapshots) - 1)
    unread = DumpReader(name).read("")
    return step_index([Step(each.name, unread, stopped=each.stopped) for each in snapshots], wanted)
