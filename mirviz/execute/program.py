"""A module's code loaded into Unicorn, whose functions can be called many times."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import unicorn
from unicorn.unicorn_py3.unicorn import Uc, UcError

from mirviz.errors import MirvizError
from mirviz.execute import addresses
from mirviz.execute.addresses import HOST, PAGE, SLOT_BYTES, STACK
from mirviz.execute.convention import Machine
from mirviz.execute.elf import ObjectFile
from mirviz.execute.external_calls import CallRecorder
from mirviz.execute.harness import WRAPPER, is_plain
from mirviz.execute.interrupts import emulate
from mirviz.execute.library import HostFunction, library_function
from mirviz.execute.link import STUB, Image, align
from mirviz.execute.memory import Memory
from mirviz.execute.mir_blocks import BLOCK_SYMBOL
from mirviz.execute.outcome import Limits, NotRunnableError, Pointer, RunInput, RunOutcome, Stop, StopRun, Value
from mirviz.execute.values import decode, encode
from mirviz.ir.module import IrFunction, IrModule
from mirviz.ir.types import TypeKind

#: Called before each instruction of the module, with its address.
Tracer = Callable[[int], None]

_EXECUTABLE = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
#: The end of the stack belongs to the caller. A variadic function may read it, and no function may write it.
_CALLER_BYTES = 512
_CLOBBER = addresses.ENTRIES - PAGE
_DEFAULT_LIMITS = Limits()
_GARBAGE = 0xA5A5_A5A5_A5A5_A5A5


class Program:
    """The linked objects of one module. Of several definitions of a function, the last is run.

    If functions are `chosen`, the last object contributes only those.

    With `stepwise`, Python sees every instruction. That is a hundred times slower, and it is needed to trace a run and
    to notice the instructions that Unicorn runs wrongly.
    """

    def __init__(
        self,
        module: IrModule,
        objects: Sequence[ObjectFile],
        *,
        chosen: Collection[str] | None = None,
        stepwise: bool = True,
        stack_bytes: int = 4 << 20,
        marked_blocks: int = 0,
        recorded_values: int = 0,
        hosts: Mapping[str, HostFunction] | None = None,
    ) -> None:
        self.module, self.image = module, Image(module, objects, chosen)
        self._architecture = architecture = self.image.architecture
        self._emulator = emulator = Uc(*architecture.unicorn)
        emulator.ctl_set_tcg_buffer_size(64 << 20)
        self._map_image()
        self.memory = Memory(emulator, self.image, stack_bytes)
        #: Gives a tracer or a host function the registers and the memory.
        self.machine = Machine(emulator, architecture, self.memory)
        # The emulator uses this array's memory, so it must stay alive.
        self._mailbox = self.memory.map(addresses.MAILBOX, addresses.MAILBOX_BYTES + addresses.NOISE_BYTES)
        self._coverage = self.memory.map(addresses.COVERAGE, align(marked_blocks + 1, PAGE)).view(np.uint8)
        #: What a build that records its comparisons has stored, in this run or an earlier one.
        self.recorded = self.memory.map(addresses.RECORDED, align(8 * recorded_values + 1, PAGE))
        self._recorder = CallRecorder(module, self.machine, self.pointer)
        self._hosts = [(hosts or {}).get(name) or self._library(name) for name in self.image.host_names]
        self._function_names = list(module.functions)
        self._is_plain = cache(lambda name: is_plain(module.functions[name].signature))
        self._initial = self._set_registers()
        self._context = emulator.context_save()
        self._screened: set[int] = set()
        self._tracer: Tracer | None = None
        self._stop: StopRun | None = None
        self._calls_left = 0
        self._misaligned = False
        self._called_pointer: int | None = None
        self._hook(unicorn.UC_HOOK_CODE, self._on_host_call, HOST + SLOT_BYTES, _CLOBBER - 1)
        self._hook(unicorn.UC_HOOK_MEM_INVALID, self._on_invalid_access)
        self._hook(unicorn.UC_HOOK_INTR, self._on_exception)
        for instruction in architecture.system_call_instructions:
            self._hook(unicorn.UC_HOOK_INSN, self._on_system_call, 1, 0, instruction)
        if marked_blocks:
            self._watch_block_labels()
        self._stepwise = stepwise
        if stepwise:
            self._hook(unicorn.UC_HOOK_CODE, self._on_instruction, addresses.CODE, addresses.GOT)

    def run(
        self,
        name: str,
        given: RunInput,
        limits: Limits = _DEFAULT_LIMITS,
        tracer: Tracer | None = None,
        garbage: int = _GARBAGE,
        depth: int = 0,
    ) -> RunOutcome:
        """Call a function, starting from fresh memory.

        `garbage` is the word that the unused stack holds, and `depth` moves the frames down by that many bytes.
        """
        assert self._stepwise or not tracer
        function = self._callable(name, given)
        plain = self._is_plain(name)
        self._tracer, self._stop, self._calls_left = tracer, None, limits.calls
        self._misaligned = False
        self._emulator.context_restore(self._context)
        self._recorder.reset(given.seed)
        self._coverage.fill(0)
        self.memory.reset(given, limits.memory, garbage)
        if garbage != _GARBAGE:
            for register in (*self._architecture.scratch, *self._architecture.float_arguments):
                self._emulator.reg_write(register, garbage)
        result, clobbered, stop, reason = None, tuple[str, ...](), Stop.RETURNED, ""
        try:
            stack_pointer = self._pass_arguments(function, given, plain, depth)
            self._emulate(self.image.definitions[name if plain else WRAPPER + name].start, name, limits)
        except StopRun as stopped:
            stop, reason = stopped.stop, stopped.reason
        else:
            result, clobbered = self._result(function, plain), self._clobbered(stack_pointer, garbage)
        written = self.memory.written() if stop in (Stop.RETURNED, Stop.EXITED) else {}
        blocks = frozenset(np.flatnonzero(self._coverage != 0).tolist())  # searching booleans is much faster
        return RunOutcome(stop, reason, result, written, tuple(self._recorder.calls), clobbered, blocks)

    def place(self, address: int) -> str:
        """Name an address in a way that holds for every build of the module."""
        region, slot = (address + PAGE) >> 32, (address - addresses.ENTRIES) // SLOT_BYTES
        if address in STACK:
            return "stack"
        if found := self.image.global_at(address):
            name, start = f"@{found.name}", found.start
        elif 0 <= slot < len(self._function_names):
            name, start = f"@{self._function_names[slot]}", addresses.ENTRIES + slot * SLOT_BYTES
        elif region == addresses.HEAP >> 32:
            name, start = "heap", addresses.HEAP
        elif addresses.ARGUMENT_REGIONS.start <= region < addresses.HEAP >> 32:
            name, start = f"buffer{region - addresses.ARGUMENT_REGIONS.start}", region << 32
        else:
            return hex(address) if address else "null"
        return f"{name}{address - start:+}" if address != start else name

    def pointer(self, address: int) -> Pointer:
        return Pointer(STACK.start if address in STACK else address, self.place(address))

    def _callable(self, name: str, given: RunInput) -> IrFunction:
        function = self.module.functions.get(name)
        if not function or name not in self.image.definitions:
            raise NotRunnableError(f"the module has no code for '{name}'")
        if not self._is_plain(name) and WRAPPER + name not in self.image.definitions:
            raise NotRunnableError("its parameters, result or calling convention are of a kind that cannot be passed")
        if len(given.args) != (count := len(function.signature.parameters)):
            types = ", ".join(parameter.type.text for parameter in function.signature.parameters)
            raise MirvizError(f"{name}({types}) takes {count} argument{'s' * (count != 1)}, not {len(given.args)}")
        return function

    def _library(self, name: str) -> HostFunction | None:
        return None if STUB + name in self.image.definitions else library_function(name)

    def _map_image(self) -> None:
        image, jump = self.image, self._architecture.code.jump
        entries = image.entries()
        slots = range(HOST, HOST + len(image.host_names) * SLOT_BYTES, SLOT_BYTES)
        for start, data, protection in (
            (HOST, b"".join(jump(_CLOBBER - slot).ljust(SLOT_BYTES, b"\0") for slot in slots), _EXECUTABLE),
            (_CLOBBER, self._architecture.code.CLOBBER_AND_RETURN.ljust(PAGE, b"\0") + entries, _EXECUTABLE),
            (addresses.CODE, image.code, _EXECUTABLE),
            (addresses.GOT, image.got, unicorn.UC_PROT_READ),
            (addresses.CONSTANTS, image.constants, unicorn.UC_PROT_READ),
        ):
            self._emulator.mem_map(start, align(len(data) + 64, PAGE), protection)
            self._emulator.mem_write(start, bytes(data))

    def _set_registers(self) -> tuple[int, ...]:
        """Give each register a value of its own. Return those of the preserved ones."""
        architecture, write = self._architecture, self._emulator.reg_write
        for index, register in enumerate((*architecture.preserved.values(), *architecture.scratch)):
            write(register, 0xC0DE_5AFE_0000_0101 + 0x0101_0110 * index)
        write(architecture.thread_pointer, addresses.THREAD_POINTER)
        for register, value in architecture.initial_values.items():
            write(register, value)
        return tuple(map(self.machine.register, architecture.preserved.values()))

    def _pass_arguments(self, function: IrFunction, given: RunInput, plain: bool, depth: int) -> int:
        """Set up a call. Return what the stack pointer must be after it."""
        parameters, stacked = function.signature.parameters, b""
        pairs = zip(parameters, given.args, strict=True)
        scalars = [bits for parameter, arg in pairs for bits in encode(parameter.type, arg, self.memory.add_buffer)]
        self.memory.start(given)
        if plain:
            stacked = self.machine.pass_arguments(parameters, scalars)
        else:
            self.machine.write_mailbox(scalars)
        top = stack_pointer = STACK.stop - _CALLER_BYTES - depth - align(len(stacked), 16)
        if self._architecture.link:
            self._emulator.reg_write(self._architecture.link, HOST)
        else:
            top, stacked = top - 8, HOST.to_bytes(8, "little") + stacked
        self._emulator.mem_write(top, stacked)
        self._emulator.reg_write(self._architecture.sp, top)
        return stack_pointer

    def _emulate(self, start: int, name: str, limits: Limits) -> None:
        budget = limits.instructions
        while True:
            self._called_pointer = None
            try:
                emulate(self._emulator, start, HOST, max(budget, 1))
            except UcError as error:
                if not self._stop and self._called_pointer is None:
                    self._stop = self._refusal(error.errno == unicorn.UC_ERR_INSN_INVALID)
            if self._stop:
                raise self._stop
            if self._called_pointer is None:
                break
            self._count_call()
            self._recorder.call_pointer(self._called_pointer, name)
            # Unicorn does not say how much of the budget was used. Shrinking it still bounds the whole run.
            start, budget = _CLOBBER, budget - budget // 32
        if self.machine.register(self._architecture.pc) != HOST:
            raise StopRun(Stop.LIMIT, "the limit on instructions was reached")

    def _result(self, function: IrFunction, plain: bool) -> "Value | None":
        result = function.signature.result
        if result.type.kind is TypeKind.VOID:
            return None
        scalars = iter([self.machine.result(result.type)]) if plain else self.machine.read_mailbox()
        return decode(result.type, scalars, self.pointer, unsigned="zeroext" in result.text)

    def _clobbered(self, stack_pointer: int, garbage: int) -> tuple[str, ...]:
        preserved = self._architecture.preserved
        now = self._emulator.reg_read_batch(tuple(preserved.values()))
        names = [name for name, old, new in zip(preserved, self._initial, now, strict=True) if old != new]
        if self.machine.register(self._architecture.sp) != stack_pointer:
            names.append("the stack pointer")
        if (self.memory.stack[-_CALLER_BYTES // 8 :] != garbage).any():
            names.append("the caller's frame")
        if self._misaligned:
            names.append("the stack's alignment at a call")
        return tuple(names)

    def _hook(self, kind: int, action: Callable[..., None], *where: int) -> None:
        def callback(emulator: Uc, *details: Any) -> bool:
            try:
                if not self._stop:
                    action(*details[:-1])
            except StopRun as stop:
                self._stop = stop
            if self._stop or self._called_pointer is not None:
                emulator.emu_stop()
                return False
            return True

        self._emulator.hook_add(kind, callback, None, *where)

    def _watch_block_labels(self) -> None:
        """Record the labelled blocks of MIR, which has no free register with which to record them itself."""
        labels = sorted(
            (extent.start, int(name.removeprefix(BLOCK_SYMBOL)))
            for name, extent in self.image.definitions.items()
            if name.startswith(BLOCK_SYMBOL)
        )

        @cache
        def inside(start: int, size: int) -> list[int]:
            return [
                number for _, number in labels[bisect_left(labels, (start,)) : bisect_left(labels, (start + size,))]
            ]

        def on_block(_emulator: Uc, start: int, size: int, _data: None) -> None:
            for number in inside(start, size):
                self._coverage[number] = 1

        if labels:
            self._emulator.hook_add(unicorn.UC_HOOK_BLOCK, on_block, None, labels[0][0] - PAGE, labels[-1][0])

    def _count_call(self) -> None:
        self._calls_left -= 1
        if self._calls_left < 0:
            raise StopRun(Stop.LIMIT, "the limit on calls was reached")

    def _on_host_call(self, address: int, _size: int) -> None:
        slot = (address - HOST) // SLOT_BYTES
        if address % SLOT_BYTES or slot >= len(self._hosts):
            raise StopRun(Stop.FAULT, f"a jump to {address:#x}")
        self._count_call()
        if (self.machine.register(self._architecture.sp) + 8 * (not self._architecture.link)) % 16:
            self._misaligned = True
        if host := self._hosts[slot]:
            host(self.machine)
        else:
            self._recorder.call(self.image.host_names[slot])

    def _on_invalid_access(self, access: int, address: int, _size: int, _value: int) -> None:
        if access in (unicorn.UC_MEM_FETCH_UNMAPPED, unicorn.UC_MEM_FETCH_PROT):
            if address not in addresses.FIRST_TOUCH:
                raise StopRun(Stop.FAULT, f"a jump to {self.place(address)}")
            self._called_pointer = address
        elif access == unicorn.UC_MEM_WRITE_PROT:
            raise StopRun(Stop.FAULT, f"a write to read-only memory at {self.place(address)}")
        else:
            self.memory.touch(address)

    def _on_exception(self, number: int) -> None:
        for cause, numbers in self._architecture.facts.faults.items():
            if number in numbers:
                raise StopRun(Stop.FAULT, cause)
        if number == self._architecture.facts.system_call:
            self._on_system_call()
        raise self._refusal(True)

    def _on_system_call(self) -> None:
        raise StopRun(Stop.UNSUPPORTED, "it makes a system call")

    def _refusal(self, at_instruction: bool) -> StopRun:
        address = self.machine.register(self._architecture.pc)
        if at_instruction and self._architecture.trap.match(self.image.code, max(address - addresses.CODE, 0)):
            return StopRun(Stop.FAULT, "a trap")
        return StopRun(Stop.UNSUPPORTED, "it has an instruction that the emulator lacks, such as one of AVX or SVE")

    def _on_instruction(self, address: int, _size: int) -> None:
        if address not in self._screened:
            for pattern, description in self._architecture.unfaithful:
                if pattern.match(self.image.code, address - addresses.CODE):
                    raise StopRun(Stop.UNSUPPORTED, f"it has {description}, which the emulator does not run faithfully")
            self._screened.add(address)
        if self._tracer:
            self._tracer(address)
