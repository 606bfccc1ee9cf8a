"""One step of a timeline, and the questions that can be asked of its code."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from mirviz.analysis.counts import REPORTED
from mirviz.analysis.liveness import liveness
from mirviz.analysis.reached_uses import uses_of
from mirviz.analysis.reaching_defs import reaching
from mirviz.api.picture import Picture
from mirviz.api.run import Run, argument_text
from mirviz.draw.counts.at_step import counts_in_view
from mirviz.draw.overlays.liveness import live_names
from mirviz.errors import MirvizError
from mirviz.mir import At, Function, Site
from mirviz.mir import Problem as Found
from mirviz.mir.printer import block_lines
from mirviz.mir.three_address.printer import shown_text, statement_lines
from mirviz.output_file import Protected
from mirviz.sources import Source
from mirviz.timeline.allocation_counts import counted_step, counts_at
from mirviz.timeline.history.instructions import instruction_history
from mirviz.timeline.history.values import value_history
from mirviz.timeline.ir_steps import NEEDS_MACHINE_CODE
from mirviz.timeline.region_report import RegionReport, describe_region
from mirviz.timeline.sizes import size_of
from mirviz.timeline.step_names import step_label
from mirviz.view.greedy_reasons import greedy_runs, reasons_for_value
from mirviz.view.ir_links import IrLinks, ir_links
from mirviz.view.places import read_place
from mirviz.view.view_state import ViewState
from mirviz.view.viewpoint import Viewpoint

#: Stands among the defs for the value that the function was entered with.
ENTRY = "entry"


@dataclass(frozen=True)
class StepEvent:
    kind: str
    at: str
    text: str
    inferred: bool


@dataclass(frozen=True)
class StepMessage:
    kind: str
    text: str
    at: str | None
    #: It was printed outside the function's passes, so it may be about another function.
    unattributed: bool


@dataclass(frozen=True)
class Change:
    """What one step did to an instruction."""

    step: str
    what: str
    at: str
    instruction: str
    reason: str


@dataclass(frozen=True)
class StepProblem:
    step: str
    at: str | None
    message: str


@dataclass(frozen=True)
class StepHint:
    """A change that is unusual for its pass. For a removed instruction, `at` is its place in the step before."""

    step: str
    at: str
    kind: str
    text: str


def problems_of(step: str, found: tuple[Found, ...]) -> list[StepProblem]:
    return [StepProblem(step, str(each.at) if each.at else None, each.message) for each in found]


class Step:
    """The code after one pass. Get one from a `Timeline`."""

    def __init__(
        self,
        viewpoint: Viewpoint,
        index: int,
        inputs: Sequence[Protected],
        source: Source,
        decided: Callable[[], Viewpoint],
        explained: Callable[[int], Viewpoint],
    ) -> None:
        """`decided` returns the timeline with greedy's decisions, and `explained` with LLVM's reasons for one step."""
        self._explained = explained
        self._inputs, self._source, self._decided = inputs, source, decided
        self._viewpoint = replace(viewpoint, index=index, state=ViewState())
        self._step = step = viewpoint.steps[index]
        self.index, self.name, self.changed, self.stopped = index, step.name, step.changed, step.stopped
        self.notes = [note.text for note in step.notes]
        self.assembly = step.assembly
        self.function: Function = step.function

    def __repr__(self) -> str:
        return f"<step {self._label(self.index)} of {self.function.name}>"

    def __getitem__(self, at: str) -> str:
        """Return the instruction at a place such as `bb.1:0`."""
        return shown_text(self._site(at).instruction, self.function)

    @property
    def text(self) -> str:
        function = self.function
        lines = partial(statement_lines, function=function) if function.is_three_address else block_lines
        return "\n\n".join("\n".join(lines(block)) for block in function.blocks)

    @property
    def is_ir(self) -> bool:
        """Whether the code is LLVM IR, as it is before selection with `ir=True`."""
        return self.function.is_ir

    def ir_of(self, place: str) -> list[str]:
        """Return the IR instructions that are linked to a machine instruction, or the IR label of a machine block."""
        links = self._ir_links
        if isinstance(where := self._place(place), At):
            return [site.instruction.text for site in links.origins(self.function.site(where))]
        block = links.ir_block(self.function.by_number[where])
        return [f"%{block.label}"] if block else []

    def from_ir(self, name: str) -> list[str]:
        """Return the machine blocks that came from an IR label, or the places that are linked to an IR value."""
        links = self._ir_links
        for block in links.ir.blocks:
            if name == f"%{block.label}":
                return [each.name for each in links.machine_blocks(block)]
            for site in block.sites():
                if any(each.name == name for each in site.instruction.defs):
                    return [str(each.at) for each in links.machine_code(site)]
        raise MirvizError(f"the IR of {self.function.name} has no block or instruction named {name}")

    @property
    def _ir_links(self) -> IrLinks:
        if not (links := ir_links(self._viewpoint)):
            raise MirvizError(NEEDS_MACHINE_CODE if self.is_ir else "this input has no IR for the function")
        return links

    @property
    def _machine_code(self) -> Function:
        if self.is_ir:
            raise MirvizError(NEEDS_MACHINE_CODE)
        return self.function

    @cached_property
    def instructions(self) -> dict[str, str]:
        """Each instruction's text by its place, in layout order."""
        return {str(site.at): shown_text(site.instruction, self.function) for site in self.function.sites()}

    @property
    def blocks(self) -> dict[str, list[str]]:
        """Each block's successors, in layout order."""
        return {block.name: [f"bb.{number}" for number in block.successors] for block in self.function.blocks}

    @cached_property
    def events(self) -> list[StepEvent]:
        return [StepEvent(str(each.kind), str(each.at), each.text, each.inferred) for each in self._step.events]

    @cached_property
    def messages(self) -> list[StepMessage]:
        """The remarks, warnings, errors and other output that the compiler printed during the pass."""
        said = self._step.messages
        return [
            StepMessage(each.kind.value, each.text, each.at and str(each.at), each.is_unattributed) for each in said
        ]

    @cached_property
    def reasons(self) -> list[StepEvent]:
        """The events, with LLVM's own reasons for a scheduler or the coalescer. That takes a second compile."""
        events = self._explained(self.index).steps[self.index].events
        return [StepEvent(str(each.kind), str(each.at), each.text, each.inferred) for each in events]

    @cached_property
    def regions(self) -> list[RegionReport]:
        """A scheduler's regions with their dependence graphs. They come with the reasons."""
        return [describe_region(each, self.function) for each in self._explained(self.index).steps[self.index].regions]

    @cached_property
    def decisions(self) -> list[str]:
        """What an allocator decided, a sentence each. Greedy's take a second compile; if that fails, it warns."""
        step = self._step
        if self.name in ("greedy", "dump"):
            try:
                step = self._decided().steps[self.index]
            except MirvizError as error:
                warnings.warn(f"no decisions: {error.message}", stacklevel=3)
        return [decision.text for decision in step.decisions]

    def why(self, what: str) -> list[str]:
        """Return the decisions of greedy that led to the spill, reload or copy at a place, or those about a value."""
        viewpoint = replace(self._viewpoint, steps=self._decided().steps)
        if what.startswith("%") and not what.startswith("%bb."):
            found = [reasons_for_value(greedy_runs(viewpoint.steps), what, self.index)]
        else:
            counts = counts_in_view(viewpoint)
            found = list(map(counts.reasons, counts.by_id.get(self._site(what).id, ())))
        reasons = next(filter(None, found), None)
        return [reasons.run.record.decisions[index].text for index in reasons.story.decisions] if reasons else []

    @property
    def registers(self) -> dict[str, str]:
        """On the step that assigns registers, the physical register of each virtual one."""
        if self.function.is_bare_graph and self._step.decisions:
            return self._step.decisions.state(-1).registers
        return dict(self._step.allocation.registers) if self._step.allocation else {}

    @property
    def counts(self) -> dict[str, int | None]:
        """How many copies, spills and reloads allocation leaves, by kind. None for what this step cannot tell."""
        steps = self._viewpoint.steps
        counts = counts_at(counted_step(self._step, steps), steps)
        return {kind.value: counts.totals.numbers.get(kind) for kind in REPORTED}

    @property
    def copy_instructions(self) -> int:
        """How many COPYs and moves between registers the code has at this step, counted or not."""
        return size_of(self.function).copies

    def reaching_defs(self, at: str, register: str) -> list[str]:
        """Return the defs that reach a register or slot at a place; `entry` comes first if some path has none."""
        reach = reaching(self._machine_code).defs(self._site(at).at, self._value(register))
        return [ENTRY] * reach.from_entry + [str(place) for place in reach.defs]

    def uses(self, at: str, register: str | None = None) -> list[str]:
        """Return the instructions that read what this one writes, or one register that it writes."""
        uses = uses_of(self._machine_code, self._site(at).at, self._value(register) if register else "")
        return [str(place) for place in uses.places]

    def live_in(self, place: str) -> list[str]:
        """Return the registers and slots that are live on entry to a block, or just before an instruction."""
        live, where = liveness(self._machine_code), self._place(place)
        return live_names(self.function, live.before(where) if isinstance(where, At) else live.live_in(where))

    def live_out(self, place: str) -> list[str]:
        """Return the registers and slots that are live on exit from a block, or just after an instruction."""
        live, where = liveness(self._machine_code), self._place(place)
        return live_names(self.function, live.after(where) if isinstance(where, At) else live.live_out(where))

    def history(self, at: str) -> list[Change]:
        """Return what each step, earlier or later, did to the instruction at a place."""
        return [
            Change(
                self._label(entry.step),
                entry.kind.value,
                str(entry.site.at),
                entry.site.instruction.text,
                "; ".join(event.text for event in entry.events),
            )
            for entry in instruction_history(self._viewpoint.steps, self._site(at).id)
        ]

    def follow(self, value: str) -> dict[str, list[str]]:
        """Return, for each step, the registers and slots that hold what this virtual register holds here."""
        if not value.startswith("%"):
            raise MirvizError(f"{value} holds many values in turn; follow a virtual register, such as %3")
        history = value_history(self._viewpoint.steps, self.index, self._value(value))
        return {self._label(index): sorted(held.names) for index, held in enumerate(history.locations)}

    def run(self, *args: Any, text: str | None = None) -> Run:
        """Run the function as it is here, on numbers, lists, strings and None, or on the `text` of `--args`.

        With neither, the arguments are generated.
        """
        from mirviz.project.running import StepRunner, step_to_run

        given = ", ".join(map(argument_text, args)) if args else text
        runner = StepRunner(lambda: self._source, self.function.name)
        return Run(runner.run(step_to_run(self._viewpoint.steps, self.index), given), self.function)

    def picture(self, view: str | Sequence[str] | None = None, **options: Any) -> Picture:
        """Return a figure of this step. The options are those of `mirviz export`."""
        return Picture(self._viewpoint, self._inputs, self._decided, self._source, view=view, **options)

    def _repr_svg_(self) -> str | None:
        return self.picture()._repr_svg_()

    def _label(self, index: int) -> str:
        return step_label(self._viewpoint.steps, index)

    def _place(self, text: str) -> At | int:
        chosen = replace(self._viewpoint, selection=read_place(text, self._viewpoint))
        if not chosen.block or (chosen.selection.instruction is not None and not chosen.site):
            raise MirvizError(f"'{text}' is no block or instruction of this step; write one like bb.1 or bb.1:0")
        return chosen.site.at if chosen.site else chosen.block.number

    def _site(self, text: str) -> Site:
        if not isinstance(place := self._place(text), At):
            raise MirvizError(f"'{text}' is not an instruction; write one like bb.1:0")
        return self.function.site(place)

    def _value(self, name: str) -> str:
        """Return a register's name after checking that it exists, so that a typing error is not taken for no def."""
        if name not in self._named and name not in self.function.target.registers:
            raise MirvizError(f"{self.function.name} has no {name} at step {self._label(self.index)}")
        return name

    @cached_property
    def _named(self) -> set[str]:
        names = (operand.name for line in set(self.function.instructions()) for operand in line.operands)
        return {name for name in names if name.startswith(("%", "$"))}
