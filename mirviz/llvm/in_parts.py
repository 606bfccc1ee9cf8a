"""Capture the passes of every function of a large module, a part of the module at a time.

The parts of a C or C++ file are cut from clang's optimised IR, and go back to clang with the same flags: llc would
build another pipeline.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from mirviz.llvm.capture import Capture
from mirviz.llvm.compiler import Compiler, only
from mirviz.llvm.history import Snapshot
from mirviz.llvm.parts import Parts, names_of, same_assembly

_FEWEST_PARTS = 3


class InParts:
    def __init__(self, compiler: Compiler, ir: str, limit: Sequence[str], printing: Sequence[str]) -> None:
        """`limit` has the flags that change the code, beside the compiler's own, and `printing` those that show it."""
        self._compiler, self._limit, self._printing = compiler, limit, printing
        self._parts = Parts(ir)
        groups = self._parts.groups if len(self._parts.groups) >= _FEWEST_PARTS else []
        self._homes = {name: index for index, group in enumerate(groups) for name in names_of(group)}
        self._captures: dict[int, Capture] = {}

    @property
    def possible(self) -> bool:
        """Whether the module is large enough to gain, and has assembly to check the parts against."""
        return bool(self._homes and self._assembly)

    @cached_property
    def _assembly(self) -> dict[str, str]:
        self._move_to(0)
        with self._compiler.run(self._limit) as run:
            run.wait()
        return {} if run.failed else run.assembly

    def snapshots(self, name: str) -> Iterator[Snapshot] | None:
        """None unless the function comes out of its part as it does of the whole module."""
        expected = self._assembly.get(name.removeprefix("\x01"))
        if name not in self._homes or not expected:
            return None
        self._move_to(self._homes[name])
        found = list(self._captures[self._homes[name]].snapshots(name))
        if not found or not same_assembly(found[-1].assembly or "", expected):
            return None
        return iter([*found[:-1], replace(found[-1], assembly=expected)])

    def _move_to(self, index: int) -> None:
        """The next part is compiled while this one is read."""
        wanted = range(index, min(index + 2, len(self._parts.groups)))
        self._captures = {each: self._captures.get(each) or self._capture(each) for each in wanted}

    def _capture(self, index: int) -> Capture:
        part = self._parts.part(index)
        compiler = replace(self._compiler, data=part.text.encode(), optimised=self._compiler.is_clang)
        return Capture(compiler.run((*self._limit, *self._printing, *only(part.names))), in_turn=False)
