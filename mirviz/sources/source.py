"""What every kind of input becomes: a list of functions, and for each a stream of steps."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from mirviz import files
from mirviz.analysis.debug_info import DebugInfo, Location
from mirviz.errors import MirvizError
from mirviz.ir.selected import SelectedIr
from mirviz.llvm.lit.llc_commands import llc_runs
from mirviz.llvm.run import flags
from mirviz.mir import Function
from mirviz.mir.body import Remark
from mirviz.mir.demangling import qualified_name
from mirviz.sources.inputs import LLC_PREFIX, Input, Options, Unused
from mirviz.sources.languages import Language
from mirviz.sources.source_text import Provenance, SourceFile, WantedFile, find_source
from mirviz.sources.unused import unused_options
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import LAST, step_index

#: Like a value of `--step`: the step that assigns registers, or the last one if none does.
ALLOCATION = "<allocation>"
_MOST_CANDIDATES = 20


class UnknownFunctionError(MirvizError):
    """The input has no function of the name that was asked for."""


@dataclass(eq=False)
class NotReachedError(MirvizError):
    """The compiler failed on another function before it came to this one."""

    #: The sentence that names both functions. `message` adds the compiler's output to it.
    reason: str = ""


@dataclass(frozen=True)
class FunctionEntry:
    """A function as a picker lists it, before it is read."""

    name: str
    #: The demangled name, where that differs.
    title: str = ""
    #: Roughly how many blocks it has; None where that is not cheap to know.
    size: int | None = None

    def is_named(self, name: str) -> bool:
        """Return whether `--function` with this name means this function. Parameters may be left out."""
        return bool(name) and name in (self.name, self.title, self.title.partition("(")[0], self.short_title)

    @property
    def short_title(self) -> str:
        """The name with its scope, but without template arguments and parameters."""
        return qualified_name(self.title).lstrip("@") or self.name


class Source(ABC):
    """An input with its options, as a list of functions that each have a stream of steps."""

    #: Of the input, whatever it is compiled to. `open_source` sets it.
    language: Language
    is_workspace = False
    #: The input, if it may have RUN: lines. `open_source` sets it.
    given_text = b""
    #: The flags that clang is given, and the notes on where they come from. `open_source` sets them.
    chosen_flags: tuple[str, ...] = ()
    flag_notes: tuple[Unused, ...] = ()

    def __init__(self, origin: Input, options: Options) -> None:
        self.input = origin
        self.options = options
        #: What opens the input again. A program that is compiled to MIR has spent some of these, such as the target.
        self.given_options = options

    @property
    @abstractmethod
    def entries(self) -> Sequence[FunctionEntry]: ...

    @abstractmethod
    def steps(self, name: str) -> Iterator[Step]:
        """Yield at least one step, each as soon as it is known. Raises `MirvizError` if there is none."""

    def to_mir(self, names: Sequence[str], wanted: str) -> str:
        """Return a .mir file for llc, with the named functions as they are at a step and the others as they began."""
        raise MirvizError("this kind of input does not hold all that a .mir file needs", self.input.name)

    def mir_of(self, name: str, wanted: str) -> str:
        """Return `to_mir` for one function. A large program's other functions may be left out."""
        return self.to_mir([name], wanted)

    def for_functions(self, *names: str) -> "Source":
        """Return the source that makes these functions' steps, or all functions' if no name is given."""
        return self

    def compiled_again(self, name: str | None = None) -> "Source":
        """Return a source that can run a compiler on a function. Only a workspace gives another than itself."""
        return self

    @property
    def has_changed(self) -> bool:
        """Whether the source keeps compiled code that is out of date, as after a header was edited."""
        return False

    def expect_one_function(self, wanted: str = LAST) -> None:  # noqa: B027
        """Say, before the functions are listed, that one of them will be waited for as far as the step `wanted`."""

    def prepare(self, names: Sequence[str], wanted: str = LAST) -> None:  # noqa: B027
        """Say that all these functions will be asked for, so that one run of llc can serve them all.

        `wanted` is the only step that will be asked for, or LAST for every step. Raises `MirvizError` if
        the run fails before the first function.
        """

    def command(self, name: str) -> tuple[str, ...]:
        """Return the command that makes this function's steps or their starting code; empty if none is run."""
        return ()

    def compiler_name(self, name: str) -> str:
        """Return which LLVM makes a function's steps or the code that they start from, as in "llc 22", if any."""
        return ""

    def unused(self, name: str | None = None, verifying: bool = False) -> list[Unused]:
        """Return what has no effect on the steps of a function, or of all. `verifying` is for the result of a check."""
        older = (Unused((), note) for note in self._notes_on_tables())
        return [
            *self.flag_notes,
            *older,
            *unused_options(self.given_options, self.language, self.given_text, verifying),
        ]

    def _notes_on_tables(self) -> tuple[str, ...]:
        """Say if the target's tables are older than the LLVM that runs."""
        return ()

    @property
    def run_lines(self) -> Sequence[str]:
        return ()

    @property
    def suggested_options(self) -> list[Options]:
        """The options that a test's RUN: lines name. Open the input again with one to run it."""
        suggested = []
        for run in llc_runs(self.run_lines):
            passes = tuple(LLC_PREFIX + name for name in flags.named_passes(run))
            rest = tuple(flag for flag in run if not (passes and flags.chooses_passes(flag)))
            suggested.append(replace(self.options, passes=passes or None, flags=rest, run=None))
        return suggested

    @property
    def suggested_passes(self) -> tuple[str, ...]:
        """The first list of passes that a RUN: line names, each as `llc:NAME`."""
        return next((options.passes for options in self.suggested_options if options.passes), ())

    @cached_property
    def debug_info(self) -> DebugInfo:
        return DebugInfo()

    def source_file(self, file: str, places: Collection[Location] = (), function: str = "") -> SourceFile:
        """Find the file that a function's debug locations name. `places` are those in that file."""
        origin, compiled = self.input, self.language.needs_clang
        if compiled and (file == "<stdin>" or (origin.data and file == origin.name)):
            return SourceFile(Provenance.VERIFIED, files.decode(origin.read()).split("\n"))
        return find_source(
            WantedFile(file, self.debug_info.files_named(file), places, function), origin.folder, compiled
        )

    def selected_ir(self, name: str) -> SelectedIr:
        """Return the IR that instruction selection received, if the input has it."""
        return SelectedIr()

    def remarks(self, name: str) -> Sequence[Remark]:
        """Return what the input's author wrote beside the instructions of the function's first step."""
        return ()

    def first(self, name: str) -> Function:
        return self.step(name).function

    def step(self, name: str, wanted: str = INPUT) -> Step:
        """Return the step that a `--step` value or ALLOCATION names. A real pass's step may lack its events."""
        if wanted == INPUT:
            return next(self.steps(name))
        steps = list(self.steps(name))
        if wanted == ALLOCATION:
            return next((step for step in reversed(steps) if step.allocation), steps[-1])
        return steps[step_index(steps, wanted)]

    def require_compiled(self, step: Step) -> None:
        """Raise if LLVM has failed by this step, so that the code is no result to measure."""
        if failure := next((problem for problem in step.problems if problem.from_llvm), None):
            site = next((site for site in step.function.sites() if site.at == failure.at), None)
            where = f", at the {site.instruction.opcode} in {site.at} after {step.name}" if site else ""
            raise MirvizError(f"{step.function.name} fails to compile{where}: {failure.message}", self.input.name)

    def code_at(self, name: str, step: str) -> Function:
        """Return a function's code at a step. Raise if there is none because LLVM failed; broken code is returned."""
        if not (found := self.step(name, step)).function.blocks:
            self.require_compiled(found)
        return found.function

    def allocation_steps(self, name: str) -> Sequence[Step]:
        """Return at least the step of each round of register allocation, or the last step if there is none."""
        return list(self.steps(name))

    def names(self, wanted: str | None = None) -> list[str]:
        """Return the names of all functions, or of those that `--function` names."""
        if wanted is None:
            return [entry.name for entry in self.entries]
        found = [entry.name for entry in self.entries if entry.name == wanted] or [
            entry.name for entry in self.entries if entry.is_named(wanted)
        ]
        return found or [self._only_match(wanted).name]

    def _only_match(self, wanted: str) -> FunctionEntry:
        """Return the one function with this unqualified name, or else the one whose name contains it."""
        entries, lower = self.entries if wanted else (), wanted.lower()
        matches = (
            [entry for entry in entries if entry.short_title.endswith(f"::{wanted}")]
            or [entry for entry in entries if lower in entry.short_title.lower()]
            or [entry for entry in entries if lower in entry.title.lower() or wanted in entry.name]
        )
        if len(matches) == 1:
            return matches[0]
        if matches:
            titles = sorted((entry.title or entry.name for entry in matches), key=len)
            shown = "".join(f"\n  {title}" for title in titles[:_MOST_CANDIDATES])
            more = f"\n  and {len(titles) - _MOST_CANDIDATES:,} more" * (len(titles) > _MOST_CANDIDATES)
            message = f"{len(titles):,} functions match '{wanted}'; choose one:{shown}{more}"
            raise UnknownFunctionError(message, self.input.name)
        names = list(dict.fromkeys(entry.short_title for entry in self.entries))
        near = get_close_matches(wanted, names) if len(names) > 8 else names
        hint = f"try {', '.join(near)}" if near else "'mirviz info' lists them"
        raise UnknownFunctionError(f"there is no function '{wanted}'; {hint}", self.input.name)
