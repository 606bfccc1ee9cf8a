"""Find the functions that make a test fail, by putting ever fewer from the suspect build into a build that passes.

Each build is compiled once. A try only combines the two object files, so it costs little more than the test itself.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from mirviz.checks.behaviour.blame import other_llcs, readable_by
from mirviz.checks.behaviour.search import first_wrong_step
from mirviz.checks.user_test.command import CommandResult, UserTest
from mirviz.errors import MirvizError
from mirviz.execute.combine import Relocatable, combine, is_elf
from mirviz.execute.compilers import EmbeddedLlvm, Llc, export_symbols
from mirviz.execute.mir_text import MirText
from mirviz.execute.outcome import Judgement, NotRunnableError
from mirviz.execute.resume import finish_or_resume
from mirviz.ir.module import GLOBAL, IrModule, unquote
from mirviz.ir.types import NAME
from mirviz.llvm.run import embedded
from mirviz.llvm.run.flags import value_of

#: The limit for the first try of each build. Only if no build passes within it do they get the second.
FIRST_SECONDS, MOST_SECONDS = 10, 1800
_LINKAGE = re.compile(r"\b(?:private|internal|hidden|protected)\b")


@dataclass(frozen=True)
class ReferenceBuild:
    name: str
    compile: Callable[[], bytes]


def reference_builds(llc: Llc, text: str, is_mir: bool) -> Iterator[ReferenceBuild]:
    """Yield the builds that may be right. The user's own llc comes first, since it is sure to have the same ABI."""
    text = export_symbols(text)

    def by(each: Llc) -> ReferenceBuild:
        if is_mir:
            name = f"the input as {each.name} finishes it"
            return ReferenceBuild(name, lambda: finish_or_resume(readable_by(each)(text), each).data)
        return ReferenceBuild(each.unoptimized.name, lambda: each.unoptimized.output(text, "-filetype=obj"))

    yield by(llc)
    yield from map(by, other_llcs(llc, text))
    triple = value_of("mtriple", llc.flags) or IrModule(text).triple
    if not is_mir and triple and embedded.is_installed():
        compiler = EmbeddedLlvm(triple, value_of("mcpu", llc.flags), value_of("mattr", llc.flags))
        yield ReferenceBuild(compiler.name, lambda: compiler.output(text))


def optimized_builds(llc: Llc, ir: str) -> Iterator[ReferenceBuild]:
    """Yield the builds of the other installed llcs at -O2."""
    for other in other_llcs(llc, ir):
        yield ReferenceBuild(f"{other.name} -O2", partial(other.output, export_symbols(ir), "-O2", "-filetype=obj"))


class MixedBuilds:
    """Runs a test on builds of one module. `text` is its IR or MIR, and the builds are of `export_symbols(text)`."""

    def __init__(self, test: UserTest, text: str, is_mir: bool) -> None:
        self.test = test
        self.module = IrModule(MirText(text).ir if is_mir else text)
        #: The build that passes, once `choose_reference` has found one.
        self.reference_name, self._reference = "", b""
        self.limit: float = FIRST_SECONDS

    def whole(self, code: bytes, limit: float | None = None) -> CommandResult:
        """Test one build."""
        restored = combine(Relocatable(code), None, (), *self._visibility) if is_elf(code) else code
        result = self.test.run(restored, limit or self.limit)
        if result.passed:
            self.limit = max(self.limit, _limit_after(result))
        return result

    def mixed(self, other: bytes, names: Collection[str], base: bytes | None = None) -> CommandResult:
        """Test the reference, or `base`, with the named functions of another build."""
        return self.whole(self.with_functions(other, names, base))

    def with_functions(self, other: bytes, names: Collection[str], base: bytes | None = None) -> bytes:
        base = base or self._reference
        if not names:
            return base
        if not is_elf(other):  # such a module is searched only if it has one function
            return other
        return combine(Relocatable(base), Relocatable(other), self._with_block_addresses(names))

    def choose_reference(
        self, builds: Iterable[ReferenceBuild], first: float = FIRST_SECONDS, most: float = MOST_SECONDS
    ) -> list[tuple[str, CommandResult]]:
        """Take the first build that passes, and set the time limit by it. Return the failures if there is none."""
        failures: list[tuple[str, bytes, CommandResult]] = []

        def tries() -> Iterator[tuple[str, bytes, float]]:
            for build in builds:
                with suppress(NotRunnableError):
                    yield build.name, build.compile(), first
            yield from [(name, code, most) for name, code, result in failures if result.status is None][:1]

        for name, code, limit in tries():
            if (result := self.whole(code, limit)).passed:
                self.reference_name, self._reference, self.limit = name, code, _limit_after(result)
                return []
            failures.append((name, code, result))
        if not failures:
            raise MirvizError("no build could be made to compare with")
        return list({name: result for name, _, result in failures}.items())

    def first_failing(self, suspect: bytes, right: Sequence[str], names: Sequence[str]) -> int:
        """Return the index of the first name that makes the test fail, when added to `right` with those before it.

        The test must pass with `right` alone, and fail with all.
        """

        def judge(index: int) -> Judgement:
            return judgement_of(self.mixed(suspect, [*right, *names[: index + 1]]))

        return first_wrong_step(range(len(names)), judge).index

    def _with_block_addresses(self, names: Collection[str]) -> set[str]:
        """A table of a function's labels must come from the same build as the function."""
        return {*names, *(table for table, function in self._label_tables if function in names)}

    @cached_property
    def _label_tables(self) -> list[tuple[str, str]]:
        pattern = re.compile(rf"blockaddress\(@({NAME})")
        tables = self.module.globals.values()
        return [(each.name, unquote(name)) for each in tables for name in pattern.findall(each.text)]

    @cached_property
    def _visibility(self) -> tuple[set[str], set[str]]:
        """Return the symbols that were local before they were exported, and those that had default visibility."""
        functions = (each for each in self.module.functions.values() if each.is_compiled)
        words = {each.name: each.header.partition("@")[0] for each in functions}
        words |= {unquote(name): before for name, before, _, _ in GLOBAL.findall(self.module.text)}
        kinds = {
            f"__unnamed.{name}" if name.isdecimal() else name: _LINKAGE.findall(said) for name, said in words.items()
        }
        local = {name for name, found in kinds.items() if found in (["private"], ["internal"])}
        return local, {name for name, found in kinds.items() if not found}


def _limit_after(passed: CommandResult) -> float:
    """Return the time after which a test counts as hanging, given a run that passed."""
    return 3 + 5 * passed.seconds


def judgement_of(result: CommandResult) -> Judgement:
    return Judgement.RIGHT if result.passed else Judgement.WRONG
