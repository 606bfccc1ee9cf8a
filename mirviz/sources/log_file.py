"""A saved log of llc, clang or rustc. No LLVM is needed to read it."""

import re
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property

from mirviz.errors import MirvizError
from mirviz.ir.selected import SelectedIr
from mirviz.llvm.logs.cleanup import as_utf8
from mirviz.llvm.logs.ir_dumps import SPARSE_LOG_TEXT, IrDumps
from mirviz.llvm.logs.log import Log
from mirviz.llvm.logs.records import Dump, DumpBanner
from mirviz.llvm.logs.snapshots import Snapshot, snapshots
from mirviz.llvm.names import function_titles
from mirviz.sources.dump_source import DumpSource
from mirviz.sources.inputs import Input, Options, Unused
from mirviz.sources.source import FunctionEntry
from mirviz.targets import all_quirks
from mirviz.timeline.allocators import REWRITER
from mirviz.timeline.infer.assignment import MAY_COUNT_OTHERWISE
from mirviz.timeline.notes import NoteKind

_HOW = "run llc with -print-changed (-print-after-all before LLVM 16), and save its standard error"
_NO_IR = "the log has no dumps of IR passes; make it with -print-before-all -print-after-all"
_MIXED = (
    "several threads or compilers printed into this log at once, and their dumps are mixed. Make it again with one: "
    "--thinlto-jobs=1 and --lto-partitions=1 for lld, -C codegen-units=1 for rustc, -j1 for make or ninja"
)
_OLD_SYNTAX = "this dump is in the syntax of LLVM 6 or earlier, which is not read; make the log with LLVM 14 or later"
_OLD_LABEL = re.compile(r"^(?:\d+B)?[ \t]*+(?:BB#|%bb\.)\d+:", re.MULTILINE)
# Even at -O0, -print-after-all dumps more passes than this.
_FEWEST_IN_A_PIPELINE = 15


class LogFile(DumpSource):
    def __init__(self, origin: Input, options: Options, data: bytes) -> None:
        super().__init__(origin, options)
        if options.passes is not None:
            raise MirvizError("a log holds too little to run passes on; give the IR or a .mir file", origin.name)
        self._data = as_utf8(data)
        self.log = Log(self._data)
        if not self.log.names:
            failure = f" It ends with: {self.log.failure.message or 'a crash'}" if self.log.failure else ""
            raise MirvizError(f"this log has no machine code; {_HOW}.{failure}", origin.name, 1, 1)
        if line := self.log.first_overlap:
            raise MirvizError(_MIXED, origin.name, line, 1)
        self.triple = options.target or self.log.triple

    @cached_property
    def entries(self) -> Sequence[FunctionEntry]:
        titles = function_titles(self.log.names)
        return [FunctionEntry(name, titles.get(name, ""), self.log.size(name)) for name in self.log.names]

    def compiler_name(self, name: str) -> str:
        return "the log's compiler"

    def snapshots(self, name: str, wanted: str) -> Generator[Snapshot, None, None]:
        found = snapshots(self.log.records(name), name)
        first = next(found, None)
        if first is None:
            raise MirvizError(f"the log has no dump of {name}; {_HOW}", self.input.name)
        if _OLD_LABEL.search(first.text):
            raise MirvizError(_OLD_SYNTAX, self.input.name, self.log.line_of(name), 1)
        yield first
        sparse = self._is_sparse(name)
        for each in found:
            snapshot = each.noted(SPARSE_LOG_TEXT, NoteKind.SPARSE_LOG) if sparse and not each.notes else each
            may_be_old = each.name == REWRITER and not self._is_recent(name)
            yield snapshot.noted(MAY_COUNT_OTHERWISE, NoteKind.OLDER_COUNTS) if may_be_old else snapshot

    def ir_snapshots(self, name: str) -> Sequence[Snapshot]:
        return self._ir_dumps.snapshots(*self._spelling_and_end(name))

    def selected_ir(self, name: str) -> SelectedIr:
        return self._ir_dumps.selected(*self._spelling_and_end(name))

    def unused(self, name: str | None = None, verifying: bool = False) -> list[Unused]:
        lacks_ir = self.options.ir and not any(map(self.ir_snapshots, self.names(name)))
        return [*super().unused(name, verifying), *[Unused(("--ir",), _NO_IR)] * lacks_ir]

    @cached_property
    def _ir_dumps(self) -> IrDumps:
        return IrDumps(self._data)

    def _spelling_and_end(self, name: str) -> tuple[str, int | None]:
        """A function that is compiled twice is listed as `f (2)`. Its IR comes before its own machine code."""
        return re.sub(r" \(\d+\)$", "", name), self.log.offset_of(name)

    def _banners(self, name: str) -> Iterator[DumpBanner]:
        banners = (record.banner if isinstance(record, Dump) else record for record in self.log.records(name))
        return (banner for banner in banners if isinstance(banner, DumpBanner))

    def _is_recent(self, name: str) -> bool:
        """Return whether the log is from LLVM 16 or later, as `-print-changed` or the selector's name shows."""
        old = [
            "finalize-isel",
            *(each.passes.selector for each in all_quirks().values() if each.passes.names_old_selectors),
        ]
        return any(
            banner.function is not None or (banner.name.endswith("-isel") and banner.name not in old)
            for banner in self._banners(name)
        )

    def _is_sparse(self, name: str) -> bool:
        """Return whether the log has only some passes, as with `-print-after=A,B`."""
        if name in self.log.filtered:
            return True
        titles = set()
        for banner in self._banners(name):
            titles.add(banner.title)
            if banner.function is not None or len(titles) >= _FEWEST_IN_A_PIPELINE:
                return False
        return bool(titles)
