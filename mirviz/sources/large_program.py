"""Run a list of passes on a large program, one function at a time where that gives the same code.

Writing all of it as MIR takes LLVM time in the square of its size, so a function that is asked for alone is written
alone.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from mirviz.ir.selected import SelectedIr
from mirviz.sources.inputs import Options
from mirviz.sources.mir_file import MirFile
from mirviz.sources.pipeline import SELECTED, SSA_FORM, Pipeline
from mirviz.sources.source import FunctionEntry, Source
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import LAST


class LargeProgram(Source):
    def __init__(self, options: Options, pipeline: Pipeline, read: Callable[[str], MirFile]) -> None:
        """`read` makes a source from the MIR that the pipeline writes after instruction selection."""
        super().__init__(pipeline.input, options)
        self.pipeline, self._read = pipeline, read
        self._wants_many = False
        self._alone: dict[str, MirFile] = {}

    @property
    def entries(self) -> Sequence[FunctionEntry]:
        return self.pipeline.entries

    @cached_property
    def _whole(self) -> MirFile:
        return self._file(self.pipeline.compiler.output(SSA_FORM))

    def for_functions(self, *names: str) -> MirFile:
        if self._wants_many or len(names) != 1:
            return self._whole
        if (name := names[0]) not in self._alone:
            self._alone = {name: self._file(self.pipeline.mir_of(name, SELECTED))}
        return self._alone[name]

    @property
    def has_changed(self) -> bool:
        return self.pipeline.has_changed

    def expect_one_function(self, wanted: str = LAST) -> None:
        self.pipeline.expect_one_function(INPUT)

    def prepare(self, names: Sequence[str], wanted: str = LAST) -> None:
        if len(names) > 1:
            self._wants_many = True
            self._whole.prepare(names, wanted)

    def steps(self, name: str) -> Iterator[Step]:
        return self.for_functions(name).steps(name)

    def command(self, name: str) -> tuple[str, ...]:
        return self.for_functions(name).command(name)

    def _notes_on_tables(self) -> tuple[str, ...]:
        return self.pipeline._notes_on_tables()

    def compiler_name(self, name: str) -> str:
        return self.pipeline.compiler_name(name)

    def selected_ir(self, name: str) -> SelectedIr:
        return self.for_functions(name).selected_ir(name)

    def to_mir(self, names: Sequence[str], wanted: str) -> str:
        return self._whole.to_mir(names, wanted)

    def mir_of(self, name: str, wanted: str) -> str:
        return self.for_functions(name).mir_of(name, wanted)

    def _file(self, text: str) -> MirFile:
        file = self._read(text)
        file.language = self.language
        return file
