"""What a run is given, what it leaves, and how two runs differ."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import zip_longest
from typing import TypeAlias

from mirviz.errors import MirvizError


class NotRunnableError(MirvizError):
    """The code cannot be built, loaded or called. That says nothing of whether it is right."""


class CompilerKilledError(NotRunnableError):
    """A compiler was ended from outside, so the same run may well succeed another time."""


@dataclass(frozen=True, slots=True)
class Buffer:
    """An argument that points to memory of its own, which starts with these bytes."""

    data: bytes = b""

    def __str__(self) -> str:
        return f"bytes({self.data.hex(' ')})" if self.data else "memory"


@dataclass(frozen=True, slots=True)
class Pointer:
    """An address that a run produced. All addresses on the stack count as one."""

    address: int
    #: Such as `arg0+8`, `@table+16` or `null`.
    place: str = field(compare=False)

    def __str__(self) -> str:
        return self.place


#: A tuple is a vector, array or struct. Floats wider than `double` are read back as their bits.
Value: TypeAlias = "int | float | Buffer | Pointer | tuple[Value, ...]"


def show(value: "Value | None") -> str:
    if isinstance(value, tuple):
        return f"{{{', '.join(map(show, value))}}}"
    return "nothing" if value is None else str(value)


@dataclass(frozen=True, slots=True)
class RunInput:
    args: tuple[Value, ...] = ()
    #: Chooses the contents of all other memory and the answers to recorded calls. With 0 they are zeros.
    seed: int = 0
    #: Whether the words of global variables that start as zero get generated contents too.
    fills_globals: bool = False
    #: Bytes that replace the contents at these addresses.
    memory: tuple[tuple[int, bytes], ...] = ()


@dataclass(frozen=True, slots=True)
class Limits:
    instructions: int = 5_000_000
    #: Calls that leave the module, whether recorded or carried out.
    calls: int = 100_000
    #: Memory that is mapped on first touch, in bytes.
    memory: int = 16 << 20

    def lenient(self, factor: int = 4) -> "Limits":
        """Return limits that a right build keeps to, if the reference kept to these."""
        return Limits(self.instructions * factor, self.calls * factor, self.memory * 4)


class Stop(StrEnum):
    RETURNED = "returned"
    #: It called a function that does not return, such as `exit`.
    EXITED = "exited"
    #: It read, wrote or jumped where it must not, divided by zero, or reached a trap.
    FAULT = "fault"
    LIMIT = "limit"
    #: The emulator cannot do something that the code asks for.
    UNSUPPORTED = "unsupported"
    UNDEFINED = "undefined"


@dataclass(frozen=True, slots=True)
class RecordedCall:
    name: str
    args: tuple[Value, ...]
    result: "Value | None" = None
    #: For the C library's output functions, the strings or bytes that the arguments point to.
    printed: tuple[bytes, ...] = ()

    @property
    def is_indirect(self) -> bool:
        """Whether it went to a generated pointer."""
        return self.name.startswith("*")

    def __str__(self) -> str:
        printed = f" with {', '.join(repr(each)[1:] for each in self.printed)}" if self.printed else ""
        return f"{self.name}({', '.join(map(show, self.args))}){printed}"


@dataclass(frozen=True, slots=True)
class RunOutcome:
    stop: Stop
    #: Why it stopped, as a phrase, unless it returned.
    reason: str = ""
    result: "Value | None" = None
    #: The 8-byte words outside the stack that changed, by address. `Program.place` names an address.
    written: Mapping[int, int] = field(default_factory=dict)
    calls: tuple[RecordedCall, ...] = ()
    #: The registers that the function had to preserve and did not.
    clobbered: tuple[str, ...] = ()
    #: The numbers of the blocks reached, in a build that marks them. See `coverage`.
    blocks: frozenset[int] = frozenset()

    @property
    def finished(self) -> bool:
        return self.stop in (Stop.RETURNED, Stop.EXITED)


class StopRun(Exception):
    """Raised while the emulator runs, to end the run."""

    def __init__(self, stop: Stop, reason: str) -> None:
        super().__init__(reason)
        self.stop, self.reason = stop, reason


class Aspect(StrEnum):
    STOP = "stop"
    RESULT = "result"
    CALL = "call"
    MEMORY = "memory"
    REGISTER = "register"


@dataclass(frozen=True, slots=True)
class Mismatch:
    """One thing that two runs did differently."""

    aspect: Aspect
    #: The address of a word of memory, or the position of a call.
    index: int
    expected: str
    got: str
    #: What differs, in words, such as `the result`.
    subject: str

    def __str__(self) -> str:
        return f"{self.subject}: expected {self.expected}, got {self.got}"


@dataclass(frozen=True, slots=True)
class Witness:
    """A defined run in which the build is wrong."""

    #: The function that is called, and the one whose code is wrong: the same, or one that it calls.
    function: str
    culprit: str
    input: RunInput
    expected: RunOutcome
    got: RunOutcome
    #: Never empty.
    mismatches: tuple[Mismatch, ...]
    limits: Limits
    #: The aspect and index of each part of the outcome that is not defined, and so is not compared.
    undefined: frozenset[tuple[Aspect, int]] = frozenset()


class Judgement(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    NOT_RUNNABLE = "not runnable"


def mismatches(expected: RunOutcome, got: RunOutcome) -> Iterator[Mismatch]:
    """Yield the differences. Values are compared as text, in which all NaNs are equal and the two zeros are not."""
    if expected.stop is not got.stop:
        yield Mismatch(Aspect.STOP, 0, expected.reason or "a return", got.reason or "a return", "the end of the run")
        return
    if show(expected.result) != show(got.result):
        yield Mismatch(Aspect.RESULT, 0, show(expected.result), show(got.result), "the result")
    for index, (ours, theirs) in enumerate(zip_longest(expected.calls, got.calls, fillvalue="no call")):
        if str(ours) != str(theirs):
            yield Mismatch(Aspect.CALL, index, str(ours), str(theirs), f"call {index + 1}")
            if isinstance(ours, str) or isinstance(theirs, str) or ours.name != theirs.name:
                break
    for name in got.clobbered:
        if name not in expected.clobbered:
            yield Mismatch(Aspect.REGISTER, 0, "preserved", "changed", name)
    if expected.written != got.written:
        for address in sorted({address for address, _ in expected.written.items() ^ got.written.items()}):
            words = (_word(outcome.written.get(address)) for outcome in (expected, got))
            yield Mismatch(Aspect.MEMORY, address, next(words), next(words), f"memory at {address:#x}")


def _word(word: int | None) -> str:
    return "no change" if word is None else word.to_bytes(8, "little").hex(" ")
