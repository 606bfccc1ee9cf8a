"""The module of a program that is compiled: its IR, its functions, its target and their attributes."""

import platform
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from mirviz import files
from mirviz.analysis.debug_info import DebugInfo
from mirviz.errors import MirvizError
from mirviz.llvm.logs.dump import DumpReader
from mirviz.llvm.names import defined_functions, function_titles
from mirviz.llvm.run import flags
from mirviz.llvm.run.compiler import DISASSEMBLE, Compiler
from mirviz.llvm.split.capture import compiles_functions_apart
from mirviz.llvm.split.parts import Parts
from mirviz.llvm.split.whole import WholeModule
from mirviz.mir.attributes import ModuleAttributes
from mirviz.mir.reader import Module, run_lines, stated_triple
from mirviz.mir.unnamed import with_names
from mirviz.semantics.table_gaps import older_tables
from mirviz.sources.dump_source import DumpSource
from mirviz.sources.inputs import Input, Options
from mirviz.sources.languages import BITCODE, Language
from mirviz.sources.source import FunctionEntry
from mirviz.targets import from_triple
from mirviz.timeline.step import INPUT
from mirviz.timeline.step_names import LAST

_ORDER_OF_USES = re.compile(r"\n *(?:; )?uselistorder.*")


class ProgramModule(DumpSource):
    def __init__(self, origin: Input, options: Options, compiler: Compiler, data: bytes, is_given: bool = True) -> None:
        """`is_given` is false for a module that mirviz has made, such as a part of the user's. It is not cached."""
        super().__init__(origin, options)
        self.compiler = compiler
        self._data, self._is_given = data, is_given
        #: Whether the whole module's assembly is to be made, so that a function can be compiled without the others.
        self._wants_assembly = False
        if self._is_bitcode and (named := with_names(ir := self.ir)) != ir:
            self.text, self._data = named, named.encode()
            self.compiler = replace(compiler, data=self._data)

    @cached_property
    def whole(self) -> WholeModule:
        return WholeModule(self.compiler, self.limit, uses_cache=self._is_given)

    @cached_property
    def _unverified(self) -> WholeModule:
        """The module without LLVM's verifier, which changes no code. So a check shares the other commands' cache."""
        own = self.compiler.flags
        added = ("-mllvm",) * self.compiler.is_clang + (flags.VERIFY,)
        if own[-len(added) :] != added:
            return self.whole
        return WholeModule(replace(self.compiler, flags=own[: -len(added)]), self.limit, uses_cache=self._is_given)

    @property
    def has_changed(self) -> bool:
        return self.compiler.is_clang and self._unverified.has_changed

    def expect_one_function(self, wanted: str = LAST) -> None:
        # llc reaches a function's first step long before the module's end. Clang has to optimise all of it first.
        self._wants_assembly |= self.compiler.is_clang or wanted != INPUT

    @cached_property
    def text(self) -> str:
        """The module as IR, or the .mir file."""
        if self.compiler.is_clang:
            return _ORDER_OF_USES.sub("", self._emitted)
        if self._is_bitcode:
            return self.compiler.without_pipeline().output(DISASSEMBLE)
        return files.decode(self.compiler.data or self._data)

    @cached_property
    def _emitted(self) -> str:
        return self._unverified.ir(self._wants_assembly)

    @property
    def ir(self) -> str:
        """What parts are cut from."""
        if self._is_bitcode:  # it comes back as the indented first document of a .mir file
            return "\n".join(re.findall(r"\n  (.*)", self.text.partition("\n...")[0]))
        return self._emitted if self.compiler.is_clang else self.text

    @cached_property
    def parts(self) -> Parts:
        return Parts(self.ir)

    @property
    def may_be_cut(self) -> bool:
        return self.compiler.language != Language.MIR and compiles_functions_apart(self.compiler, self.triple)

    @property
    def _is_bitcode(self) -> bool:
        return self._data.startswith(BITCODE)

    @cached_property
    def _sizes(self) -> dict[str, int]:
        if self.compiler.language != Language.MIR:
            return defined_functions(self.text)
        module = Module(self.text, self.input.name)
        return {name: module.size(name) for name in module.names}

    @cached_property
    def entries(self) -> Sequence[FunctionEntry]:
        if not (sizes := self._sizes):
            self.compiler.output()  # if the input is broken, the compiler says how
            unused = "; an unused static function gets no code" if self.compiler.is_clang else ""
            raise MirvizError(f"defines no function{unused}", self.input.name)
        titles = function_titles(list(sizes))
        return [FunctionEntry(name, titles.get(name, ""), size) for name, size in sizes.items()]

    @cached_property
    def triple(self) -> str:  # type: ignore[override]
        own = () if self.compiler.is_clang else self.compiler.flags
        return flags.value_of("mtriple", own) or flags.value_of("march", own) or stated_triple(self.text)

    @property
    def run_lines(self) -> Sequence[str]:
        return () if self.compiler.is_clang else run_lines(self.text)

    @cached_property
    def _attributes(self) -> ModuleAttributes:
        return ModuleAttributes(self.text, self.compiler.flags)

    def reader(self, name: str) -> DumpReader:
        return DumpReader(name, self.triple, self._attributes.of(name))

    @cached_property
    def debug_info(self) -> DebugInfo:
        return DebugInfo(self.text)

    def compiler_name(self, name: str) -> str:
        return self.compiler.tool.description

    def _notes_on_tables(self) -> tuple[str, ...]:
        triple = flags.value_of("target", self.compiler.flags) or self.triple or platform.machine()
        return older_tables(from_triple(triple), self.compiler.tool.release)

    @property
    def limit(self) -> tuple[str, ...]:
        return (f"-stress-regalloc={self.options.settings.registers}",) if self.options.settings.registers else ()
