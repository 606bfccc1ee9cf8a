"""Trace a function of x86-64 or AArch64 code, as it is in a .mir text.

It is built twice, with markers and without. The outcome is that of the plain build, and the trace is kept only if the
marked build has the same outcome.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import unicorn

from mirviz.execute.addresses import STACK
from mirviz.execute.compilers import Llc, compile_harness, export_symbols
from mirviz.execute.elf import ObjectFile, read_object
from mirviz.execute.finish import Finished, finish
from mirviz.execute.memory import argument_address
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import Buffer, Limits, NotRunnableError, RunInput, RunOutcome, Stop, Value, mismatches
from mirviz.execute.program import Program
from mirviz.execute.trace.arguments import TypedArray, arguments_text, generate_arguments, parse_arguments
from mirviz.execute.trace.markers import allocated_operands, with_markers
from mirviz.execute.trace.model import MAX_COUNTED, MAX_LISTED, Trace, TracedCall
from mirviz.execute.trace.recorder import TraceRecorder
from mirviz.ir.module import IrModule
from mirviz.mir.demangling import short_name
from mirviz.mir.printer import print_function
from mirviz.mir.reader import Module

_LIMITS = Limits(instructions=20_000_000)
#: Python sees each instruction of these runs, so they are kept shorter.
_STEPWISE_LIMITS = Limits(instructions=5_000_000)
_TRIAL_LIMITS = Limits(instructions=100_000, calls=500)
_TRIALS = 24
_MAX_WORDS_SHOWN = 32


class TracedStep:
    """One function of a .mir text, ready to be run many times. Making one raises `NotRunnableError` if llc fails.

    The functions that it calls come from the same text, unless `surroundings` gives a module and its code.
    """

    def __init__(
        self, mir: str, name: str, llc: Llc, surroundings: tuple[IrModule, Sequence[ObjectFile]] | None = None
    ) -> None:
        self._step, self._name, self._llc = MirText(export_symbols(mir)), name, llc
        self._finished = finish(self._step.text, llc, [name])
        self._module, self._objects = surroundings or (self._step.module, surroundings_of(self._step, llc, name))
        self._plain = self._load(self._finished, stepwise=False)
        target = self._plain.image.architecture.target.name
        own = self._step.only([name]).text
        #: The code that the places in a trace refer to.
        self.function = Module(own, target=None if self._step.triple else target).function(name)
        self._marked, self._markers = with_markers(self.function)

    def arguments(self, text: str | None = None, variant: int = 0) -> RunInput:
        """Read arguments as `--args` takes them. With no text, generate some on which the function returns if it can.

        Each `variant` gives other generated arguments.
        """
        function = self._module.functions[self._name]
        if text is not None:
            return parse_arguments(text, function, self._module)
        is_untyped = MirText.has_placeholder(IrModule(self._step.ir), self._name)
        candidates = generate_arguments(function, self._module, variant, _TRIALS, is_untyped)
        finishing = (each for each in candidates if self._plain.run(self._name, each, _TRIAL_LIMITS).finished)
        return next(finishing, candidates[0])

    def run(self, given: RunInput, entry: str | None = None) -> Trace:
        """Call the function, or another one that calls it, and trace each of its activations."""
        entry = entry or self._name
        plain = self._plain.run(entry, given, _LIMITS)
        trace = self._outcome_only(given, plain)
        try:
            traced, recorder = self._record(entry, given, MAX_LISTED if plain.stop is Stop.LIMIT else MAX_COUNTED)
        except NotRunnableError as error:
            note = f"The run could not be traced: {error.message}."
            return replace(self._screened(trace, entry, given), is_complete=False, notes=(note,))
        if traced.stop is Stop.LIMIT and (recorder.gave_up or plain.stop is not Stop.LIMIT):
            return recorder.tally.added_to(self._screened(trace, entry, given), is_complete=False)
        if traced.stop is Stop.UNSUPPORTED:
            return recorder.tally.added_to(Trace(self._name, trace.args, traced.stop, traced.reason))
        if difference := next(mismatches(plain, traced), None):
            note = (
                f"There is no trace, since tracing changed the outcome ({difference}). "
                "The code probably reads a register or memory that nothing has written."
            )
            return replace(self._screened(trace, entry, given), is_complete=False, notes=(note,))
        return recorder.tally.added_to(trace, is_complete=traced.stop is not Stop.LIMIT)

    def _load(self, finished: Finished, stepwise: bool) -> Program:
        return Program(self._module, [*self._objects, read_object(finished.data)], stepwise=stepwise)

    @cached_property
    def _traced(self) -> tuple[Program, dict[int, list[str]]]:
        own, marked = self._step.functions[self._name], print_function(self._marked)[len("---\n") : -len("...\n")]
        step = self._step.with_functions(lambda document: marked if document is own else document)
        finished = finish(step.text, self._llc, [self._name])
        return self._load(finished, stepwise=True), allocated_operands(finished.mir)

    def _record(self, entry: str, given: RunInput, limit: int) -> tuple[RunOutcome, TraceRecorder]:
        program, allocated = self._traced
        recorder = TraceRecorder(self.function, self._markers, allocated, program, limit)
        emulator, hook = program.machine.emulator, None

        def on_store(_emulator: object, _access: int, address: int, size: int, *_: object) -> None:
            recorder.on_store(address, size)

        if self.function.header.spill_slots:
            hook = emulator.hook_add(unicorn.UC_HOOK_MEM_WRITE, on_store, None, STACK.start, STACK.stop)
        try:
            outcome = program.run(entry, given, _STEPWISE_LIMITS, recorder.on_instruction)
        finally:
            if hook is not None:
                emulator.hook_del(hook)
        if outcome.finished:
            recorder.finish()
        return outcome, recorder

    def _screened(self, trace: Trace, entry: str, given: RunInput) -> Trace:
        """Return the outcome of the plain build, unless that ran an instruction which the emulator gets wrong."""
        image = self._plain.image
        suspect = any(pattern.search(image.code) for pattern, _ in image.architecture.unfaithful)
        if trace.stop is Stop.LIMIT or not suspect:
            return trace
        outcome = self._load(self._finished, stepwise=True).run(entry, given, _LIMITS)
        return trace if outcome.stop is trace.stop else Trace(self._name, trace.args, outcome.stop, outcome.reason)

    def _outcome_only(self, given: RunInput, outcome: RunOutcome) -> Trace:
        calls = (
            TracedCall(c.name, tuple(map(_plain, c.args)), _plain(c.result), str(replace(c, name=short_name(c.name))))
            for c in outcome.calls
        )
        return Trace(
            self._name,
            arguments_text(given),
            outcome.stop,
            outcome.reason,
            _plain(outcome.result),
            tuple(calls),
            dict(self._written(given, outcome)),
        )

    def _written(self, given: RunInput, outcome: RunOutcome) -> Iterator[tuple[str, str]]:
        words = dict(outcome.written)
        for index, buffer in enumerate(_buffers(given.args)):
            start, size = argument_address(index), len(buffer.data)
            if isinstance(buffer, TypedArray) and outcome.finished:
                if (now := self._plain.memory.read(start, size)) != buffer.data:
                    yield self._plain.place(start), str(replace(buffer, data=now))
                words = {address: word for address, word in words.items() if not start <= address < start + size}
        for address in sorted(words)[:_MAX_WORDS_SHOWN]:
            yield self._plain.place(address), str(Buffer(words[address].to_bytes(8, "little")))
        if len(words) > _MAX_WORDS_SHOWN:
            yield "elsewhere", f"{8 * (len(words) - _MAX_WORDS_SHOWN):,} more bytes"


def _buffers(value: Value) -> Iterator[Buffer]:
    if isinstance(value, tuple):
        for member in value:
            yield from _buffers(member)
    elif isinstance(value, Buffer):
        yield value


def _plain(value: "Value | None") -> Any:
    """Return a value as JSON can hold it."""
    if isinstance(value, tuple):
        return list(map(_plain, value))
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_number or value is None else str(value)


def surroundings_of(step: MirText, llc: Llc, name: str) -> list[ObjectFile]:
    """Return the harness and a function's callees. They are finished from their MIR, or else compiled from the IR."""
    module = step.module
    objects = compile_harness(module, llc.unoptimized)
    called = step.reachable(name) - {name}
    from_mir = called & step.functions.keys()
    if from_mir:
        try:
            objects.append(read_object(finish(step.text, llc, from_mir).data))
        except NotRunnableError:
            from_mir = set()
    if from_ir := {each for each in called - from_mir if module.functions[each].is_compiled}:
        objects.append(llc.unoptimized.compile(module.only(from_ir)))
    return objects
