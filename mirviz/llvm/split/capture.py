"""Capture the passes of every function of a large module, a part of the module at a time.

The parts of a C or C++ file are cut from clang's optimised IR, and go back to clang with the same flags: llc would
build another pipeline.
"""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from mirviz.llvm.logs.snapshots import Snapshot
from mirviz.llvm.run.capture import SharedRun
from mirviz.llvm.run.compiler import PRINT_CHANGED, Compiler, print_filter_flags
from mirviz.llvm.run.flags import VERIFY, is_per_function, mllvm_flags, overridden
from mirviz.llvm.split.parts import SYMBOL, Parts, label_renumbering, names_of, same_assembly
from mirviz.llvm.split.whole import WholeModule
from mirviz.targets import from_triple

_FEWEST_PARTS = 3
# Each holds a few open files until it is read.
_MOST_PARTS_AHEAD = 20
_POLL_SECONDS = 0.01
# A part that takes longer may hang, which only waiting for the whole module detects.
_SECONDS_FOR_A_PART = 2
_WRITES_A_FILE = re.compile(r"-[\w-]*(?:output|file|save|stack-usage|time-trace)\b")
_LOADS_CODE = re.compile(r"-f(?:pass-)?plugin|-Xclang")


def compiles_functions_apart(compiler: Compiler, triple: str) -> bool:
    """Whether a function's steps in a part of the module can be taken for its steps in the whole.

    A file that the user asks the compiler to write, such as its remarks, must also be about the whole module.
    """
    if from_triple(triple).quirks.compiler.is_interprocedural:
        return False
    if any(_WRITES_A_FILE.match(flag) or _LOADS_CODE.match(flag) for flag in compiler.flags):
        return False
    own = overridden((), mllvm_flags(compiler.flags) if compiler.is_clang else compiler.flags)
    return all(map(is_per_function, own))


class SplitCapture:
    def __init__(self, whole: WholeModule, parts: Parts, printing: Sequence[str]) -> None:
        """`printing` has the flags that show the steps."""
        self._whole, self._parts, self._printing = whole, parts, printing
        groups = self._parts.groups if len(self._parts.groups) >= _FEWEST_PARTS else []
        self._group_of = {name: index for index, group in enumerate(groups) for name in names_of(group)}
        self._captures: dict[int, SharedRun] = {}

    @property
    def possible(self) -> bool:
        """Whether the module is large enough to gain, and has assembly to check the parts against."""
        if self._group_of:
            self._whole.start()
            self._compile_parts_meanwhile()
        return bool(self._group_of and self._whole.assembly)

    def snapshots(self, name: str) -> Iterator[Snapshot] | None:
        """None unless the function comes out of its part as it does of the whole module."""
        expected = self._whole.assembly_of(name)
        if name not in self._group_of or not expected:
            return None
        self._move_to(self._group_of[name])
        found = list(self._captures[self._group_of[name]].snapshots(name))
        if not found or not same_assembly(found[-1].assembly or "", expected):
            return None
        if any(SYMBOL in text for text in {each.text for each in found}):
            renumbered = label_renumbering(found[-1].assembly or "", expected)
            found = [replace(each, text=renumbered(each.text)) for each in found]
        return iter([*found[:-1], replace(found[-1], assembly=expected)])

    def _compile_parts_meanwhile(self) -> None:
        """Keep a second core busy until the whole module is compiled."""
        for index in range(min(len(self._parts.groups), _MOST_PARTS_AHEAD)):
            self._captures[index] = capture = self._capture(index)
            deadline = time.monotonic() + _SECONDS_FOR_A_PART
            while self._whole.is_running and not capture.run.ends_within(_POLL_SECONDS):
                if time.monotonic() > deadline:
                    return
            if not self._whole.is_running:
                return

    def _move_to(self, index: int) -> None:
        """The next part is compiled while this one is read."""
        self._captures = {each: run for each, run in self._captures.items() if 0 <= each - index <= _MOST_PARTS_AHEAD}
        for each in range(index, min(index + 2, len(self._parts.groups))):
            self._captures[each] = self._captures.get(each) or self._capture(each)

    @cached_property
    def _pass_filter(self) -> tuple[str, ...]:
        if PRINT_CHANGED not in self._printing:
            return ()
        compiler = self._whole.compiler
        return (compiler if compiler.is_clang else compiler.with_ir(self._parts.without_functions)).pass_filter

    def _capture(self, index: int) -> SharedRun:
        part = self._parts.part(index)
        flags = (*self._whole.limit, *self._printing, *self._pass_filter, *print_filter_flags(part.names))
        # Parts are used only if the whole module compiled, so it has passed the verifier, which doubles the printing.
        compiler = self._whole.compiler.without(lambda flag: flag == VERIFY)
        return SharedRun(compiler.with_part(part.text).run(flags), in_turn=False)
