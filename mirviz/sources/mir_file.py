"""Run a list of passes on MIR: built-in passes, and llc's own if the name begins with `llc:`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, groupby
from typing import TYPE_CHECKING

from mirviz.analysis.debug_info import DebugInfo
from mirviz.errors import MirvizError
from mirviz.ir.selected import SelectedIr, embedded_ir
from mirviz.llvm.names import function_titles
from mirviz.llvm.run import flags
from mirviz.mir import Function
from mirviz.mir.body import Remark
from mirviz.mir.fragments import FRAGMENT, FRAGMENT_NOTE
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module, stated_triple
from mirviz.mir.three_address.printer import print_three_address
from mirviz.passes import find_pass, run_function, run_pass
from mirviz.semantics.table_gaps import older_tables
from mirviz.sources.dot_graph import graph_as_mir, is_dot
from mirviz.sources.inputs import LLC_PREFIX, Input, Options
from mirviz.sources.run_line import choose_run_line, llc_flags, triple_of_chosen_line
from mirviz.sources.source import FunctionEntry, Source
from mirviz.timeline.allocators import LLVM_ALLOCATORS
from mirviz.timeline.infer.allocator_steps import with_allocator_events
from mirviz.timeline.notes import Note
from mirviz.timeline.parameters import parameter_homes
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import LAST, step_index

if TYPE_CHECKING:
    from mirviz.llvm.run.replay import Replay
    from mirviz.llvm.run.tools import Tool


class MirFile(Source):
    def __init__(
        self, origin: Input, options: Options, text: str, made_by: tuple[str, ...] = (), tool: "Tool | None" = None
    ) -> None:
        """`text` is the input itself, or what the command `made_by` of `tool` compiled it to."""
        super().__init__(origin, options)
        self._own = dict(options.own_passes)
        for name in options.passes or ():
            if name not in self._own and not re.fullmatch(rf"{LLC_PREFIX}\w[\w.-]*(?:<[\w;=-]*>)?", name):
                find_pass(name)
        self._is_graph = is_dot(text, origin.name)
        if self._is_graph:
            self.module = Module(graph_as_mir(text, origin.name), origin.name)
        else:
            self.module = Module(text, origin.name, options.target or triple_of_chosen_line(options), options.flags)
        self._made_by, self._tool = made_by, tool
        self._real = [name.removeprefix(LLC_PREFIX) for name in options.passes or () if name.startswith(LLC_PREFIX)]
        self._prepared: dict[str, list[Step]] = {}

    @cached_property
    def entries(self) -> Sequence[FunctionEntry]:
        titles = function_titles(self.module.names)
        return [FunctionEntry(name, titles.get(name, ""), self.module.size(name)) for name in self.module.names]

    @property
    def run_lines(self) -> Sequence[str]:
        return self.module.run_lines

    @cached_property
    def debug_info(self) -> DebugInfo:
        return DebugInfo(self.module.ir)

    def command(self, name: str) -> tuple[str, ...]:
        if self._made_by or not self._real or len(self._real) < len(self.options.passes or ()):
            return self._made_by
        return self.replay.llc.command([self.pass_list])

    def compiler_name(self, name: str) -> str:
        tools = (self._tool, self.replay.llc.tool if self._real else None)
        return " and ".join(dict.fromkeys(tool.description for tool in tools if tool))

    def _notes_on_tables(self) -> tuple[str, ...]:
        return older_tables(self.module.target, self.replay.llc.tool.release) if self._real else ()

    @property
    def pass_list(self) -> str:
        """The flag that has llc run the real passes; empty if there are none."""
        return flags.pass_list(self._real, self.replay.new_manager) if self._real else ""

    def prepare(self, names: Sequence[str], wanted: str = LAST) -> None:
        if self._real and len(names) > 1 and wanted != INPUT:
            self._prepared = {}
            try:
                for step in self._in_lockstep(names):
                    self._prepared.setdefault(step.function.name, []).append(step)
            except MirvizError:  # it is raised again for the function that it is about
                self._prepared = {}

    def steps(self, name: str) -> Iterator[Step]:
        return with_allocator_events(self._prepared[name] if name in self._prepared else self._in_lockstep([name]))

    def selected_ir(self, name: str) -> SelectedIr:
        return embedded_ir(self.module.ir, name)

    def remarks(self, name: str) -> Sequence[Remark]:
        return self.module.remarks(name)

    def _input_step(self, name: str) -> Step:
        function = self.module.function(name)
        return Step(INPUT, function, notes=(Note(FRAGMENT_NOTE),) if function.header.says(FRAGMENT) else ())

    def _in_lockstep(self, names: Sequence[str]) -> Iterator[Step]:
        """Yield the steps of several functions, pass by pass, so that one run of llc serves them all."""
        latest = {name: self._input_step(name) for name in names}
        yield from latest.values()
        passes = self.options.passes_for(latest[names[0]].function)
        for real, stretch in groupby(passes, lambda name: name.startswith(LLC_PREFIX)):
            if starts := [step for step in latest.values() if not step.stopped]:
                run = self.replay.steps if real else self._built_in
                for step in run(starts, [name.removeprefix(LLC_PREFIX) for name in stretch]):
                    latest[step.function.name] = step
                    yield step

    def _built_in(self, starts: Sequence[Step], passes: Sequence[str]) -> Iterator[Step]:
        for step in starts:
            for name in passes:
                if name in self._own:
                    step = self._own_step(name, step.function)
                else:
                    step = run_pass(name, step.function, self.options.settings)
                yield step
                if step.stopped:
                    break

    def _own_step(self, name: str, function: Function) -> Step:
        from mirviz.checks.allocation.own_steps import check_own_step, with_allocation

        settings = self.options.settings
        step = run_function(name, lambda given: self._own[name](given, settings), function)
        step = with_allocation(function, step, settings)
        # Whatever shows the step then shows that it is wrong, without waiting for the checks.
        return replace(step, problems=tuple(check_own_step(function, step, []))) if step.allocation else step

    @cached_property
    def replay(self) -> "Replay":
        from mirviz.llvm.run.compiler import Compiler, pointer_flags
        from mirviz.llvm.run.replay import Replay
        from mirviz.llvm.run.tools import find

        # A test's target and features are often in its RUN: line alone.
        stated, target = stated_triple(self.module.ir), self.module.target
        line = choose_run_line(self.run_lines, self.options, stated, self._real or ["none"])
        given = llc_flags(line, self.options, stated, "" if target.name == "unknown" else target.name)
        llc, limit = find("llc", self.options.llc), self.options.settings.registers
        stress = [f"-stress-regalloc={limit}"] if limit and not LLVM_ALLOCATORS.isdisjoint(self._real) else []
        own = flags.overridden((*pointer_flags(llc, self.module.ir), *stress), given)
        compiler = Compiler(llc, "mir", own, self.input.name)
        return Replay(self.module, compiler.without_pipeline(), bool(flags.value_of("passes", given)))

    def to_mir(self, names: Sequence[str], wanted: str) -> str:
        if self._is_graph:
            message = "is a graph, so there is no code to write; 'steps --decisions' and 'export' show its colouring"
            raise MirvizError(message, self.input.name)
        if self.module.is_three_address:
            steps = self._steps_to_write(self.module.names[0], wanted)
            unused = (f"%unused{number}" for number in count(1))
            parameters = [homes[0] if homes else next(unused) for homes in parameter_homes(steps)]
            return print_three_address(steps[-1].function, parameters)
        self.prepare(names, wanted)
        chosen = set(names)
        last = (self._steps_to_write(name, wanted if name in chosen else INPUT)[-1] for name in self.module.names)
        return print_module(self.module, [step.function for step in last])

    def _steps_to_write(self, name: str, wanted: str) -> list[Step]:
        """Return the steps up to the wanted one. Raises `MirvizError` if that has no result."""
        steps = [self.step(name)] if wanted == INPUT else list(self.steps(name))
        index = step_index(steps, wanted)
        if (step := steps[index]).stopped:
            raise MirvizError(f"{step.name} cannot handle {name}: {step.stopped}", self.input.name)
        return steps[: index + 1]
