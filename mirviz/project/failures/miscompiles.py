"""Tell whether an input is miscompiled, and whether a smaller one is still miscompiled in the same way.

Shrinking tends to end in undefined behaviour, which any compiler may "miscompile". The emulator rejects undefined runs
itself. A user's test cannot, so a smaller input must also pass it when other optimizers have compiled it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial

from mirviz import files
from mirviz.checks.behaviour.blame import other_llcs
from mirviz.checks.user_test.command import UserTest
from mirviz.checks.user_test.result import Culprit
from mirviz.errors import MirvizError
from mirviz.execute.compilers import Llc
from mirviz.llvm.run.compiler import Compiler, pointer_flags
from mirviz.llvm.run.flags import VERIFY
from mirviz.llvm.run.symptom import Symptom, symptom_of
from mirviz.llvm.run.tools import Tool, output_of, tool_beside
from mirviz.project.failures.builds import build_of
from mirviz.project.failures.llc_test import checked_symptom, source_of, symptom_in
from mirviz.project.failures.user_test import MiscompileSearch
from mirviz.project.failures.verdicts import ModuleCheck
from mirviz.sources import Language
from mirviz.timeline.step_names import current_name

#: The passes of llvm-reduce that keep signatures, attributes and memory ordering, on which the test's own code relies.
DELTA_PASSES_FOR_TEST = (
    *("strip-debug-info", "functions", "function-bodies", "special-globals", "aliases", "ifuncs"),
    *("simplify-conditionals-true", "simplify-conditionals-false", "unreachable-basic-blocks", "basic-blocks"),
    *("simplify-cfg", "global-initializers", "global-variables", "di-metadata", "metadata", "named-metadata"),
    *("instructions", "simplify-instructions", "operands-zero", "operands-one", "operands-skip", "instruction-flags"),
    *("ir-instruction-references", "ir-block-references", "register-hints"),
)
_SECONDS_TO_OPTIMIZE = 600


def emulated_symptom(llc: Compiler, name: str | None = None) -> Symptom | None:
    """Return the first thing that `mirviz check` finds, with the code run in the emulator."""
    source = source_of(llc)
    names = source.names(name)
    source.prepare(names)
    check = ModuleCheck(source, names)
    return next(filter(None, (symptom_in(check.verdict(each), each) for each in names)), None)


class EmulatedMiscompile:
    """The miscompile that the emulator finds in an input. `symptom` is None if there is none."""

    def __init__(self, llc: Compiler, name: str | None) -> None:
        self.symptom = emulated_symptom(llc, name)

    def shows_in(self, llc: Compiler) -> bool:
        assert self.symptom and self.symptom.function
        name, source = self.symptom.function, source_of(llc)
        if name not in source.names() or symptom_of(llc):
            return False
        # Most candidates are right, and finding that needs no steps.
        if llc.language != Language.MIR and not build_of(source, [name]).test(name, ()).check_in_module(name).witness:
            return False
        return self.symptom.is_like(emulated_symptom(llc, name))


class TestedMiscompile:
    """The miscompile that the user's test finds in an input. `symptom` is None if the test passes."""

    def __init__(self, llc: Compiler, name: str | None, test: UserTest) -> None:
        self._test, self._name = test, name
        self._findings = MiscompileSearch(source_of(llc), test).findings(name, most=1)
        self.symptom = next((_as_symptom(each) for each in self._findings.culprits), None)
        self._original = llc

    def shows_in(self, llc: Compiler) -> bool:
        assert self.symptom
        if self.symptom.function not in (source := source_of(llc)).names():
            return False
        search = MiscompileSearch(source, self._test)
        if self._findings.by_steps and not search.fails_like(self._findings):
            return False
        text = files.decode(llc.data or b"")
        if not all(self._passes(control, text) for control in self._controls):
            return False
        found = search.findings(self._name, most=1).culprits
        is_alike = any(self.symptom.is_like(_as_symptom(each)) for each in found)
        return is_alike and not (self._is_sound and checked_symptom(_verified(llc), self.symptom.function))

    @cached_property
    def _is_sound(self) -> bool:
        assert self.symptom
        return not checked_symptom(_verified(self._original), self.symptom.function)

    @cached_property
    def _controls(self) -> list[Callable[[str], bytes]]:
        """Return optimizing builds that pass the test on the original: one by `opt`, and one by another llc."""
        text = files.decode(self._original.data or b"")
        kinds = () if self._original.language == Language.MIR else _optimizing_builds(self._original, text)
        found = (next((each for each in kind if self._passes(each, text)), None) for kind in kinds)
        return [each for each in found if each]

    def _passes(self, build: Callable[[str], bytes], text: str) -> bool:
        with suppress(MirvizError):
            return self._test.run(build(text), self._findings.limit).passed
        return False


def _optimizing_builds(compiler: Compiler, ir: str) -> Iterator[list[Callable[[str], bytes]]]:
    own = Llc(compiler.tool.path, compiler.flags).for_target
    others = other_llcs(own, ir)

    def after_opt(opt: Tool, llc: Llc, text: str) -> bytes:
        command = [opt.path, "-O2", "-S", *pointer_flags(opt, text)]
        if (optimized := output_of(command, text.encode(errors="surrogateescape"), _SECONDS_TO_OPTIMIZE)) is None:
            raise MirvizError(f"{opt.description} cannot optimize it")
        return llc.unoptimized.output(files.decode(optimized), "-filetype=obj")

    yield [partial(after_opt, opt, llc) for llc in (own, *others) if (opt := tool_beside("opt", Tool(llc.path)))]
    yield [partial(lambda llc, text: llc.output(text, "-O2", "-filetype=obj"), llc) for llc in others]


def _verified(llc: Compiler) -> Compiler:
    return llc if any(VERIFY in flag for flag in llc.flags) else llc.with_flags(VERIFY)


def _as_symptom(culprit: Culprit) -> Symptom:
    return Symptom(current_name(culprit.name), str(culprit), culprit.function, is_miscompile=True)
