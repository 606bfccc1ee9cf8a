"""What a compiler makes of a whole module: clang's IR, and the assembly that the module's parts are checked against."""

from collections.abc import Callable, Sequence
from functools import cached_property

from mirviz.llvm.logs.assembly import assembly_by_function
from mirviz.llvm.run.cache import CompileCache, Printed
from mirviz.llvm.run.compiler import Compiler
from mirviz.llvm.run.process import CompilerRun
from mirviz.llvm.split.parts import label_renumbering, same_assembly

# With the order of each value's uses, on which the back end's choices depend.
_EMIT_IR = ("-emit-llvm", "-Xclang", "-emit-llvm-uselists")


class WholeModule:
    """Each output is made at most once, and is taken from the cache where that has it."""

    def __init__(self, compiler: Compiler, limit: Sequence[str], uses_cache: bool) -> None:
        """`limit` has the flags that change the code, beside the compiler's own."""
        self.compiler, self.limit = compiler, limit
        #: What clang printed while it made the IR.
        self.early_warnings = ""
        self._cache = CompileCache(compiler) if uses_cache else None
        self._run: CompilerRun | None = None
        #: Empty if the compile failed.
        self._result: Printed | None = None

    @property
    def is_large(self) -> bool:
        return self._cache is not None and self._cache.is_large

    @property
    def has_changed(self) -> bool:
        """Whether the outputs that were made are out of date."""
        return self._cache is not None and self._cache.has_changed

    def ir(self, with_assembly: bool) -> str:
        """Return clang's optimised IR. For a large input, `with_assembly` starts the other compile beside it."""
        if with_assembly and self.is_large:
            self.start()
        if not (printed := self._cache and self._cache.get(_EMIT_IR)):
            with self.compiler.with_flags(*_EMIT_IR).run() as run:
                run.wait()
            if run.failed:
                raise run.error(self.compiler.file)
            printed = Printed.by(run)
            if self._cache:
                self._cache.put(_EMIT_IR, printed)
        self.early_warnings = printed.warnings
        return printed.output

    @property
    def is_started(self) -> bool:
        """Whether the assembly is at hand, or is being made."""
        if not self._result and not self._run and self._cache:
            self._result = self._cache.get(self.limit)
        return bool(self._result or self._run)

    @property
    def is_running(self) -> bool:
        return self._run is not None and not self._run.ends_within(0)

    def start(self) -> None:
        if not self.is_started:
            self._run = self.compiler.run(self.limit)

    @property
    def _printed(self) -> Printed:
        self.start()
        if run := self._run:
            with run:
                run.wait()
            self._run, self._result = None, Printed("", "") if run.failed else Printed.by(run)
            if self._cache and not run.failed:
                self._cache.put(self.limit, self._result)
        assert self._result
        return self._result

    @property
    def assembly(self) -> str:
        """The compiler's output, which is empty if it fails."""
        return self._printed.output

    @property
    def back_end_warns(self) -> bool:
        return self._printed.warnings != self.early_warnings

    @cached_property
    def _functions(self) -> dict[str, str]:
        return assembly_by_function(self.assembly)

    def assembly_of(self, name: str) -> str | None:
        return self._functions.get(name.removeprefix("\x01"))


class LoneFunction:
    """A function that is compiled without the others, beside the whole module, to see if its code is the same."""

    def __init__(self, whole: WholeModule, compiler: Compiler, name: str) -> None:
        """`compiler` has the function's part of the module as its input."""
        self._whole, self._name = whole, name
        self._run = compiler.run(whole.limit)

    @property
    def is_decided(self) -> bool:
        """Whether `is_faithful` would answer without waiting."""
        return not self._whole.is_running and self._run.ends_within(0)

    @cached_property
    def _assemblies(self) -> tuple[str, str]:
        """The function's assembly when it is alone, and in the whole module."""
        with self._run as run:
            run.wait()
        return run.assembly.get(self._name.removeprefix("\x01"), ""), self._whole.assembly_of(self._name) or ""

    @cached_property
    def renumbered(self) -> Callable[[str], str]:
        return label_renumbering(*self._assemblies)

    @cached_property
    def is_faithful(self) -> bool:
        (own, expected), run = self._assemblies, self._run
        # The steps of a whole run would show the warnings, and it is not known which pass gave them.
        is_quiet = not (run.failed or run.log or self._whole.back_end_warns)
        return bool(own and expected and is_quiet and same_assembly(own, expected))
