"""A .mir file, put through a list of passes."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from mirviz import files
from mirviz.errors import MirvizError
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.passes import default_passes, find_pass, run_pass
from mirviz.sources.source import Entry, Input, Options, Source
from mirviz.timeline.step import INPUT, Step


class MirFile(Source):
    def __init__(self, origin: Input, options: Options) -> None:
        super().__init__(origin, options)
        for name in options.passes or ():
            find_pass(name)
        self.module = Module(files.decode(origin.read()), origin.name, options.target)

    @cached_property
    def entries(self) -> Sequence[Entry]:
        return [Entry(name, size=self.module.size(name)) for name in self.module.names]

    def steps(self, name: str) -> Iterator[Step]:
        step = Step(INPUT, self.module.function(name))
        yield step
        for pass_name in default_passes(step.function) if self.options.passes is None else self.options.passes:
            step = run_pass(pass_name, step.function, self.options.settings)
            yield step
            if step.stopped:
                return

    def to_mir(self, names: Sequence[str], wanted: str) -> str:
        chosen = set(names)
        functions = []
        for name in self.module.names:
            step = self.step(name, wanted if name in chosen else INPUT)
            if step.stopped:
                raise MirvizError(f"{step.name} cannot handle {name}: {step.stopped}", self.input.name)
            functions.append(step.function)
        return print_module(self.module, functions)
