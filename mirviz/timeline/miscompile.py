"""The evidence that a step is miscompiled: an input, what it should give, and where the run first goes wrong."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from mirviz.mir import At, Problem


class DivergenceKind(StrEnum):
    VALUE = "value"
    BRANCH = "branch"
    STORE = "store"
    LOST_STORE = "lost-store"


@dataclass(frozen=True, slots=True)
class RunLine:
    """One executed instruction."""

    at: At
    instruction: str
    #: What it wrote, such as `%3 = 7`.
    values: str


@dataclass(frozen=True)
class Divergence:
    """The first value or branch at which a wrong run differs from a right one."""

    #: In the blamed step. None if the step on show has other code there than the one that was run.
    at: At | None
    instruction: str
    kind: DivergenceKind
    #: For a value, its register or slot.
    subject: str
    expected: str
    got: str
    #: Whose run is the right one, such as `after machine-cse`.
    right_run: str
    #: The instructions around that point, those of the right run beside those of the wrong one.
    lines: tuple[tuple[RunLine | None, RunLine | None], ...] = ()
    #: The index in `lines` of the point itself.
    line: int = 0

    @property
    def in_place(self) -> str:
        """Return what goes wrong, for a reader who sees the instruction."""
        return {
            DivergenceKind.VALUE: f"{self.subject} is {self.got} here, not {self.expected}",
            DivergenceKind.BRANCH: f"this goes to {self.got}, not {self.expected}",
            DivergenceKind.STORE: "this is the first store that differs",
            DivergenceKind.LOST_STORE: f"the store {self.expected} is missing before this",
        }[self.kind]


@dataclass(frozen=True)
class Miscompile:
    """An input on which the code does not do what its reference does."""

    #: The function that is called with the input: the miscompiled one, or one that calls it.
    called: str
    #: Numbers, or descriptions of other values.
    args: tuple[int | float | str, ...]
    #: Chooses the contents of memory and the answers to calls that leave the module. With 0 they are zeros.
    seed: int
    #: The first thing that differs, such as `the result`, and its two values.
    subject: str
    expected: int | float | str
    got: int | float | str
    #: What made the expected value.
    reference: str
    #: The steps before the blamed one that could not be run, as `--step` names them.
    suspects: tuple[str, ...] = ()
    #: The memory that the input sets apart from its arguments, such as `@count = 07 00 00 00`.
    memory: tuple[str, ...] = ()
    divergence: Divergence | None = None
    #: The IR pass that is at fault, and which of its runs; None if the fault is in machine code.
    ir_pass: tuple[str, int] | None = None

    @property
    def call(self) -> str:
        return f"{self.called}({', '.join(map(str, self.args))})"

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Return the one problem that marks the instruction, or the function if none is known."""
        if self.ir_pass:
            return (MiscompileProblem(f"the IR is wrong after {self.ir_pass[0]}: {self}", evidence=self),)
        if self.divergence is None:
            return (MiscompileProblem(str(self), evidence=self),)
        return (MiscompileProblem(f"{self.divergence.in_place}, so {self}", self.divergence.at, evidence=self),)

    def __str__(self) -> str:
        return f"{self.call} differs in {self.subject}: expected {self.expected}, got {self.got}"


@dataclass(frozen=True, slots=True, kw_only=True)
class MiscompileProblem(Problem):
    evidence: Miscompile


def miscompile_in(problems: Iterable[Problem]) -> Miscompile | None:
    return next((each.evidence for each in problems if isinstance(each, MiscompileProblem)), None)
