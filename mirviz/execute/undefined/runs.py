"""Run an instrumented build with several kinds of noise, and carry out the checks that it calls."""

import random
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from mirviz.execute import addresses
from mirviz.execute.addresses import PAGE, STACK
from mirviz.execute.compilers import ObjectCompiler
from mirviz.execute.convention import Machine
from mirviz.execute.coverage import MarkedModule
from mirviz.execute.elf import ObjectFile
from mirviz.execute.link import align
from mirviz.execute.outcome import Limits, RunInput, RunOutcome, Stop, StopRun
from mirviz.execute.program import Program
from mirviz.execute.undefined.builder import ACCESS, ALLOCA, COPY, DISJOINT, LIFETIME, UNDEFINED, AccessSite
from mirviz.execute.undefined.instrument import instrument
from mirviz.ir.module import IrModule

#: The reasons for undefined runs that real programs often make, and that only strict checks stop at.
TYPE_PUNNING, MISALIGNED_SCALAR = "accesses of different types to the same memory", "a misaligned access to a scalar"

_VARIABLE_BYTES = 8 << 20
_GAP_BYTES = 256
_NOISES = (
    random.Random(1).randbytes(addresses.NOISE_BYTES),
    bytes(addresses.NOISE_BYTES),
    b"\xff" * addresses.NOISE_BYTES,
)
#: How much longer an instrumented run may be.
_SLOWDOWN = 40
_MAX_CHECKS = 3_000_000


@dataclass(slots=True)
class _Object:
    start: int
    size: int
    is_alive: bool = True


class InstrumentedProgram:
    """An instrumented build of the named functions, and the checks that it calls."""

    def __init__(
        self,
        module: IrModule,
        names: frozenset[str],
        compiler: ObjectCompiler,
        harness: Sequence[ObjectFile],
        fast_math: bool,
    ) -> None:
        text, self._tables = instrument(IrModule(module.only(names)), fast_math)
        marked = MarkedModule(IrModule(text))
        hosts = {
            UNDEFINED: self._stop,
            ACCESS: self._access,
            ALLOCA: self._alloca,
            LIFETIME: self._lifetime,
            DISJOINT: self._disjoint,
            COPY: self._copy,
            "memcmp": self._compare,
            "bcmp": self._compare,
        }
        objects = [*harness, compiler.compile(marked.text)]
        self._program = Program(module, objects, stepwise=False, marked_blocks=marked.count, hosts=hosts)
        self._variables = self._program.memory.map(STACK.start, _VARIABLE_BYTES)
        self._allocas: list[_Object] = []
        #: For each byte accessed with a tag, the tags that have read it and the one that last wrote it.
        self._tags: dict[int, tuple[frozenset[int], int | None]] = {}
        #: The undefined bytes: a flag for each byte of the stack variables, and the addresses of any others.
        self._unset, self._poisoned = bytearray(_VARIABLE_BYTES), set[int]()
        self._program.memory.on_write = lambda address, size: self._mark(address, bytes(size))
        self._noise, self._skew, self._is_strict = b"", 0, True
        self._may_alias = cache(self._tags_may_alias)

    def runs(self, name: str, given: RunInput, limits: Limits, is_strict: bool = True) -> Iterator[RunOutcome]:
        """Yield the outcome with each kind of noise. The stack variables also move from run to run."""
        limits = replace(limits, instructions=limits.instructions * _SLOWDOWN, calls=_MAX_CHECKS)
        for index, noise in enumerate(_NOISES):
            self._noise, self._skew, self._is_strict = noise, index * 0x1_0111, is_strict
            self._allocas.clear()
            self._tags.clear()
            self._poisoned.clear()
            self._program.machine.emulator.mem_write(addresses.NOISE, noise)
            yield self._program.run(name, given, limits, garbage=int.from_bytes(noise[:8], "little"))

    def _stop(self, machine: Machine) -> None:
        raise StopRun(Stop.UNDEFINED, self._tables.reasons[machine.integer(0)])

    def _alloca(self, machine: Machine) -> None:
        size, number, alignment = machine.integers(3)
        end = self._allocas[-1].start + self._allocas[-1].size if self._allocas else STACK.start + self._skew
        variable = _Object(align(end + _GAP_BYTES, alignment), size * number)
        if variable.start + variable.size > STACK.start + _VARIABLE_BYTES:
            raise StopRun(Stop.LIMIT, "the stack overflowed")
        self._allocas.append(variable)
        self._forget(variable)
        machine.return_integer(variable.start)

    def _lifetime(self, machine: Machine) -> None:
        if variable := self._object_at(machine.integer(0)):
            variable.is_alive = bool(machine.integer(1))
            if machine.integer(2):  # `va_start` sets it
                self._mark(machine.integer(0), bytes(variable.start + variable.size - machine.integer(0)))
            else:
                self._forget(variable)

    def _forget(self, variable: _Object) -> None:
        noise = self._noise * (variable.size // len(self._noise) + 1)
        self._program.memory.write(variable.start, noise[: variable.size])
        self._mark(variable.start, b"\1" * variable.size)
        for address in range(variable.start, variable.start + variable.size) if self._tags else ():
            self._tags.pop(address, None)

    def _mark(self, address: int, undefined: bytes) -> None:
        """Record which of the bytes from an address on are undefined."""
        if 0 <= (start := address - STACK.start) <= _VARIABLE_BYTES - len(undefined):
            self._unset[start : start + len(undefined)] = undefined
        elif self._poisoned or 1 in undefined:
            self._poisoned.difference_update(range(address, address + len(undefined)))
            self._poisoned.update(at for at, flag in enumerate(undefined, address) if flag)

    def _undefined(self, address: int, size: int) -> bytes:
        if 0 <= (start := address - STACK.start) <= _VARIABLE_BYTES - size:
            return bytes(self._unset[start : start + size])
        return bytes(at in self._poisoned for at in range(address, address + size)) if self._poisoned else bytes(size)

    def _copy(self, machine: Machine) -> None:
        """Carry out `llvm.memcpy` or `llvm.memmove`. A source that is copied stays as undefined as it was."""
        target, source, size, may_overlap = machine.integers(4)
        if not may_overlap and 0 < abs(target - source) < size:
            raise StopRun(Stop.UNDEFINED, "a memcpy whose source and destination overlap")
        data, undefined = machine.memory.read(source, size), self._undefined(source, size)
        machine.memory.write(target, data)
        self._mark(target, undefined)

    def _compare(self, machine: Machine) -> None:
        """Carry out `memcmp`. Only the sign of its result is defined, and inline code gives other sizes."""
        first, second, size = machine.integers(3)
        left, right = machine.memory.read(first, size), machine.memory.read(second, size)
        if 1 in self._undefined(first, size) + self._undefined(second, size):
            raise StopRun(Stop.UNDEFINED, "a comparison of undefined bytes")
        machine.return_integer(((left > right) - (left < right)) * (2 + self._noise[0]))

    def _object_at(self, address: int) -> _Object | None:
        """Return the variable or heap block that holds an address or ends at it."""
        if address in STACK:
            index = bisect_right(self._allocas, address, key=lambda variable: variable.start) - 1
            found = self._allocas[index] if index >= 0 else None
        elif extent := self._program.image.global_at(address):
            found = _Object(extent.start, extent.size)
        else:
            blocks = self._program.memory.allocations.items() if address >> 32 == addresses.HEAP >> 32 else ()
            found = next((_Object(start, size) for start, size in reversed(list(blocks)) if start <= address), None)
        return found if found and address <= found.start + found.size else None

    def _access(self, machine: Machine) -> None:
        """Check an access. Tell a load whether it reads undefined bytes."""
        address, base, size, number, is_poison = machine.integers(5)
        site = self._tables.sites[number]
        if not size:
            return
        if size > _VARIABLE_BYTES:
            raise StopRun(Stop.LIMIT, "the limit on memory was reached")
        machine.return_integer(1 in self._undefined(address, size))
        if site.stores:
            self._mark(address, bytes([is_poison]) * size)
        if address % site.alignment and not site.alignment <= size <= 8:
            raise StopRun(Stop.UNDEFINED, "a misaligned access")
        if address % site.alignment and self._is_strict:
            raise StopRun(Stop.UNDEFINED, MISALIGNED_SCALAR)
        if _region(address) != _region(base):
            raise StopRun(Stop.UNDEFINED, "an access outside its object")
        if _has_objects(address):
            found = self._object_at(base)
            if not (found and found.is_alive and found.start <= address <= found.start + found.size - size):
                raise StopRun(Stop.UNDEFINED, "an access outside its object")
        elif site.is_scoped and _is_shared(address):
            raise StopRun(Stop.UNDEFINED, "an access through a generated pointer that must not alias others")
        if self._is_strict and (site.tag is not None or site.writes):
            self._check_types(site, range(address, address + min(size, PAGE)))

    def _check_types(self, site: AccessSite, span: range) -> None:
        """End the run if the back end may reorder this access and an earlier one to the same bytes."""
        for address in span:
            readers, writer = self._tags.get(address, (frozenset[int](), None))
            if site.tag is None:
                self._tags.pop(address, None)
                continue
            for other in (writer, *(readers if site.writes else ())):
                if other is not None and not self._may_alias(site.tag, other):
                    raise StopRun(Stop.UNDEFINED, TYPE_PUNNING)
            self._tags[address] = (frozenset(), site.tag) if site.writes else (readers | {site.tag}, writer)

    def _tags_may_alias(self, first: int, second: int) -> bool:
        paths = list(self._path(first)), list(self._path(second))
        return not all(paths) or paths[0][0] in paths[1] or paths[1][0] in paths[0]

    def _path(self, tag: int) -> Iterator[tuple[str, int]]:
        """Yield the type and offset of an access, from its outermost struct to the root of the type tree."""
        metadata = self._tables.metadata
        if found := re.match(r"!(\d+), !\d+, i64 (\d+)", metadata.get(str(tag), "")):
            node, offset = found[1], int(found[2])
            for _ in range(100):
                yield node, offset
                fields = re.findall(r"!(\d+)(?:, i64 (\d+))?", metadata.get(node, "").rpartition('"')[2])
                inside = [(member, int(start or 0)) for member, start in fields if int(start or 0) <= offset]
                if not inside:
                    return
                node, offset = inside[-1][0], offset - inside[-1][1]

    def _disjoint(self, machine: Machine) -> None:
        first, second = machine.integers(2)
        if _has_objects(first):
            shared = self._object_at(first) is not None and self._object_at(first) == self._object_at(second)
        else:
            shared = _is_shared(first) or _region(first) == _region(second)
        if shared:
            raise StopRun(Stop.UNDEFINED, "a noalias argument that may alias other memory")


def _region(address: int) -> int:
    return (address + (1 << 31)) >> 32


def _has_objects(address: int) -> bool:
    """Tell whether all valid memory near an address belongs to known objects."""
    is_variable = STACK.start <= address < STACK.start + _VARIABLE_BYTES
    return is_variable or address < addresses.FIRST_TOUCH.start or _region(address) == _region(addresses.HEAP)


def _is_shared(address: int) -> bool:
    """Tell whether generated pointers may point there."""
    return _region(address) in addresses.REGIONS
