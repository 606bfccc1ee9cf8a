"""What running a function showed. It is plain data, which goes from a worker to the window and into a workspace."""

from dataclasses import dataclass

from mirviz.wording import counted, listed

#: The name of this check in reports.
BEHAVIOUR = "behaviour"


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

    @property
    def call(self) -> str:
        return f"{self.called}({', '.join(map(str, self.args))})"

    def __str__(self) -> str:
        return f"{self.call}: {self.subject} should be {self.expected}, but is {self.got}"


@dataclass(frozen=True)
class Behaviour:
    #: The inputs on which the function ran and was compared with its reference.
    inputs_run: int = 0
    #: Why there were none.
    not_run: str = ""
    #: The blocks that none of them reached: labels of the IR, or `bb.N` for MIR. None if that is not known.
    blocks_not_reached: tuple[str, ...] | None = None
    miscompile: Miscompile | None = None
    #: The miscompiled functions that it calls. It was run with right code in their place.
    miscompiled_callees: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """Return how much was run, as a phrase."""
        if not self.inputs_run:
            return f"not run: {self.not_run}"
        ran, missed = f"ran {counted(self.inputs_run, 'input')}", self.blocks_not_reached
        if missed is None or self.miscompile:
            return ran
        return f"{ran}; none reached {listed(missed)}" if missed else f"{ran}, which reached every block"
