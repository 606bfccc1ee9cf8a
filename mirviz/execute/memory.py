"""The emulator's writable memory: filled before each run, and searched for changes after it.

Generated contents must serve whatever type the code reads. So most words are valid pointers whose two halves are also
small integers, and the seed decides what is mixed in: small numbers, arbitrary bytes, text or floats.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import unicorn
from numpy.typing import NDArray
from unicorn.unicorn_py3.unicorn import Uc, UcError

from mirviz.execute import addresses
from mirviz.execute.addresses import PAGE, STACK
from mirviz.execute.link import Image, align
from mirviz.execute.outcome import Buffer, RunInput, Stop, StopRun

Words = NDArray[np.uint64]

_READ_WRITE = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
_CHUNK_BYTES = 0x1_0000
#: So many chunks stay mapped for the next run, beyond its limit. Each change of the mapping can make Unicorn 2.1 double
#: its TLB, until one change takes half a second.
_MOST_CHUNKS_KEPT = 2
_PATTERN_WORDS = 8209  # a prime, so that neighbouring regions differ
#: The start and size of what is always mapped. A region starts a page early, for negative offsets.
_MAPPED = (
    *(((region << 32) - PAGE, 3 * PAGE) for region in addresses.REGIONS),
    *(((region << 32) - PAGE, 5 * PAGE) for region in addresses.ARGUMENT_REGIONS),
    (addresses.HEAP, _CHUNK_BYTES),
)
_ADDRESSES = np.concatenate([np.arange(start, start + size, 8, dtype=np.uint64) for start, size in _MAPPED])
#: The shares of pointers, zeros, small 64-bit and 32-bit numbers, arbitrary bytes, small bytes, text, floats, doubles.
_MIXTURES = (
    (1, 0, 0, 0, 0, 0, 0, 0, 0),
    (12, 2, 1, 2, 0, 0, 0, 0, 0),
    (0, 0, 0, 0, 1, 0, 0, 0, 0),
    (6, 2, 2, 3, 1, 1, 0, 0, 0),
    (5, 2, 0, 0, 0, 0, 0, 0, 0),
    (0, 0, 0, 1, 0, 0, 0, 0, 0),
    (8, 1, 1, 1, 1, 1, 1, 1, 1),
    (0, 0, 0, 0, 0, 0, 0, 1, 0),
    (12, 0, 1, 1, 1, 0, 1, 0, 0),
    (0, 1, 0, 0, 0, 0, 6, 0, 0),
    (1, 1, 4, 0, 0, 2, 0, 0, 0),
    (1, 0, 0, 0, 0, 0, 0, 0, 4),
)
#: Inputs use seeds below this, so that the contents for each are made once.
SEEDS = 4 * len(_MIXTURES) + 1


@lru_cache(SEEDS)
def _pattern(seed: int) -> Words:
    if not seed:
        return np.zeros(_PATTERN_WORDS, np.uint64)
    # NumPy promises that this generator gives the same numbers in every release.
    chance, count = np.random.RandomState(seed & 0xFFFFFFFF), _PATTERN_WORDS
    regions = chance.randint(addresses.REGIONS.start, addresses.REGIONS.stop, count).astype(np.uint64)
    kinds = (
        regions << np.uint64(32) | chance.choice((0, 0, 8, 16, 16, 32, 48, 64), count).astype(np.uint64),
        np.zeros(count, np.uint64),
        chance.randint(-1, 12, count).astype(np.int64),
        chance.randint(-1, 9, 2 * count).astype(np.int32),
        chance.randint(0, 256, 8 * count).astype(np.uint8),
        chance.randint(0, 4, 8 * count).astype(np.uint8),
        chance.choice(np.frombuffer(b"abcdefxyzABE0123456789  %.-/\n", np.uint8), 8 * count),
        (chance.randint(-40, 200, 2 * count) / 8).astype(np.float32),
        chance.randint(-40, 200, count) / 8,
    )
    shares = np.array(_MIXTURES[(seed - 1) % len(_MIXTURES)])
    chosen = chance.choice(len(kinds), count, p=shares / shares.sum())
    words: Words = np.choose(chosen, [kind.view(np.uint64) for kind in kinds])
    return words


def generated(seed: int, start: int, size: int) -> Words:
    """Return what memory holds at these addresses before anything is written."""
    return np.resize(np.roll(_pattern(seed), -(start // 8 % _PATTERN_WORDS)), size // 8)


@lru_cache(SEEDS)
def _mapped_contents(seed: int) -> Words:
    words: Words = _pattern(seed)[(_ADDRESSES >> np.uint64(3)) % np.uint64(_PATTERN_WORDS)]
    return words


def argument_address(index: int) -> int:
    """Return the address of the buffer that comes at this position among a run's buffers."""
    return (addresses.ARGUMENT_REGIONS.start + index) << 32


class Memory:
    def __init__(self, emulator: Uc, image: Image, stack_bytes: int) -> None:
        self._emulator, self._image = emulator, image
        self._defined = np.frombuffer(image.variables.ljust(align(len(image.variables), PAGE), b"\0"), np.uint64)
        self._regions = np.zeros(len(_ADDRESSES), np.uint64)
        position = 0
        for start, size in _MAPPED:
            emulator.mem_map_ptr(start, size, _READ_WRITE, self._regions.ctypes.data + position)
            position += size
        self._variables = self.map(addresses.VARIABLES, self._defined.nbytes)
        self.stack = self.map(STACK.stop - stack_bytes, stack_bytes)
        self._touched: dict[int, tuple[Words, Words]] = {}
        self._before = (self._regions, self._variables)
        self._variables_by_input: dict[tuple[int, bool], Words] = {}
        self._seed = self._touched_bytes = self._limit = self._heap_bytes = 0
        self._buffers = self._invalid_address = 0
        #: The size of each block that `allocate` has given out, by address.
        self.allocations: dict[int, int] = {}
        #: Told the address and size of each write that Python makes.
        self.on_write: Callable[[int, int], None] | None = None

    def map(self, start: int, size: int) -> Words:
        """Map zeroed memory, and return the array behind it. The caller must keep that alive."""
        words = np.zeros(size // 8, np.uint64)
        self._emulator.mem_map_ptr(start, size, _READ_WRITE, words.ctypes.data)
        return words

    def reset(self, given: RunInput, limit: int, stack_word: int) -> None:
        if len(self._touched) > _MOST_CHUNKS_KEPT:
            for start, (words, _) in self._touched.items():
                self._emulator.mem_unmap(start, words.nbytes)
            self._touched.clear()
        for start, (words, _) in self._touched.items():
            words[:] = generated(given.seed, start, words.nbytes)
        self.allocations.clear()
        self._seed, self._limit = given.seed, limit
        self._touched_bytes = self._heap_bytes = self._buffers = self._invalid_address = 0
        self._before = (_mapped_contents(given.seed), self._initial_variables(given))
        self._regions[:], self._variables[:] = self._before
        self.stack.fill(stack_word)

    def add_buffer(self, buffer: Buffer) -> int:
        address = argument_address(self._buffers)
        self._buffers += 1
        self.write(address, buffer.data)
        return address

    def start(self, given: RunInput) -> None:
        """Write the input's own bytes, and take the contents as those to compare with."""
        for address, data in given.memory:
            self.write(address, data)
        if self._buffers or given.memory:
            has_globals = any(address < addresses.MAILBOX for address, _ in given.memory)
            self._before = (self._regions.copy(), self._variables.copy() if has_globals else self._before[1])
        self._touched = {start: (words, words.copy()) for start, (words, _) in self._touched.items()}

    def touch(self, address: int) -> None:
        """Map the memory around an address that is not mapped, or end the run."""
        if address in STACK:
            raise StopRun(Stop.LIMIT, "the stack overflowed")
        if address not in addresses.FIRST_TOUCH:
            self._invalid_address = address
            raise StopRun(Stop.FAULT, f"an access to {'a null pointer' if address < PAGE else hex(address)}")
        start = address - address % _CHUNK_BYTES
        end = start + _CHUNK_BYTES
        for other, size in _MAPPED:
            if other < end and start < other + size:
                start, end = (other + size, end) if other <= address else (start, other)
        self._touched_bytes += _CHUNK_BYTES
        if self._touched_bytes > self._limit:
            raise StopRun(Stop.LIMIT, "the limit on memory was reached")
        words, before = self.map(start, end - start), generated(self._seed, start, end - start)
        words[:] = before
        self._touched[start] = (words, before)

    def invalid_pointers(self) -> list[int]:
        """Return the addresses of the input's words that point near the invalid address at which the run ended."""
        if self._invalid_address < PAGE:
            return []
        # The emulator may have dropped the address's upper bits.
        distances = (np.uint64(self._invalid_address + PAGE & (1 << 48) - 1) - self._before[0]) << np.uint64(16)
        near = np.flatnonzero((distances < np.uint64(4 * PAGE << 16)) & (self._before[0] >= PAGE))
        found: list[int] = _ADDRESSES[near].tolist()
        return found

    def read(self, address: int, size: int) -> bytes:
        try:
            return bytes(self._emulator.mem_read(address, self._checked(size)))
        except UcError:
            self._touch_all(address, size)
            return bytes(self._emulator.mem_read(address, size))

    def write(self, address: int, data: bytes) -> None:
        if data and address < addresses.VARIABLES:
            raise StopRun(Stop.FAULT, f"a write to {'a null pointer' if address < PAGE else 'read-only memory'}")
        try:
            self._emulator.mem_write(address, data)
        except UcError:
            self._touch_all(address, len(data))
            self._emulator.mem_write(address, data)
        if self.on_write:
            self.on_write(address, len(data))

    def string(self, address: int, limit: int = 1 << 64) -> bytes:
        """Read up to a zero byte."""
        text = b""
        while len(text) < limit and 0 not in text[-256:]:
            at = address + self._checked(len(text))
            text += self.read(at, 256 - at % 256)
        return text.partition(b"\0")[0][:limit]

    def allocate(self, size: int, alignment: int = 16) -> int:
        """Return the address of a new block, or 0 if it is too large. Blocks are never used again."""
        if max(size, alignment) > 1 << 30:
            return 0
        start = align(self._heap_bytes + 16, max(alignment, 16))
        self._heap_bytes = start + size
        self.allocations[addresses.HEAP + start] = size
        return addresses.HEAP + start

    def written(self) -> dict[int, int]:
        """Return the words that changed. Frames differ from build to build, so all stack addresses become one."""
        changed = np.flatnonzero(self._regions != self._before[0])
        found = [(_ADDRESSES[changed], self._regions[changed])]
        for start, (words, before) in (
            (addresses.VARIABLES, (self._variables, self._before[1])),
            *self._touched.items(),
        ):
            changed = np.flatnonzero(words != before)
            found.append((changed * 8 + start, words[changed]))
        written: dict[int, int] = {}
        for places, words in found:
            if len(words):
                words[(words >= STACK.start) & (words < STACK.stop)] = STACK.start
                written.update(zip(places.tolist(), words.tolist(), strict=True))
        return written

    def _checked(self, size: int) -> int:
        if size > self._limit + self._defined.nbytes + len(self._image.constants):
            raise StopRun(Stop.LIMIT, "the limit on memory was reached")
        return size

    def _touch_all(self, address: int, size: int) -> None:
        for page in range(address - address % PAGE, address + size, PAGE):
            try:
                self._emulator.mem_read(page, 1)
            except UcError:
                self.touch(max(page, address))

    def _initial_variables(self, given: RunInput) -> Words:
        key = (given.seed, given.fills_globals)
        if key not in self._variables_by_input:
            if len(self._variables_by_input) * self._defined.nbytes > 64 << 20:
                self._variables_by_input.clear()
            words = self._defined.copy()
            filler = generated(given.seed, addresses.VARIABLES, words.nbytes)
            for start, size, _ in self._image.globals if given.fills_globals else self._image.external:
                part = slice((start - addresses.VARIABLES) // 8, align(start - addresses.VARIABLES + size, 8) // 8)
                if start >= addresses.VARIABLES:
                    words[part] = np.where(words[part], words[part], filler[part])
            self._variables_by_input[key] = words
        return self._variables_by_input[key]
