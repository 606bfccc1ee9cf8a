"""A saved workspace as a source of steps. docs/workspaces.md describes the file, and `schema.py` defines it.

The saved function's steps are read, and nothing is run for them. Another function, or other options, are made afresh
from the input that the workspace holds, with the user's own programs and only allow-listed flags.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property

from mirviz.analysis.debug_info import DebugInfo, Location
from mirviz.errors import MirvizError
from mirviz.llvm.run.flags import overridden
from mirviz.output_file import digest_of
from mirviz.passes import Settings
from mirviz.sources import open_source
from mirviz.sources.source import ALLOCATION, FunctionEntry, Input, Options, Source, Unused
from mirviz.sources.source_text import Provenance, SourceFile
from mirviz.sources.unused import given_tools, unused_records
from mirviz.sources.workspace.archive import Archive, DamagedWorkspace
from mirviz.sources.workspace.contents import WorkspaceContents, pack, read_view, safe_options, unpack, with_view
from mirviz.timeline.allocation_counts import assigning_step
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import LAST

__all__ = ["Workspace", "WorkspaceContents", "pack", "with_view"]


class Workspace(Source):
    is_workspace = True

    def __init__(self, origin: Input, options: Options, data: bytes) -> None:
        """`options` are the user's. Those that they leave open are as they were saved."""
        try:
            archive = Archive(data, origin.name)
            self.capture = capture = unpack(archive)
            self.view = read_view(archive, capture.steps)
        except DamagedWorkspace as damage:
            raise MirvizError(f"this workspace is damaged: {damage}; open another copy of it", origin.name) from None
        except MirvizError as error:
            raise replace(error, file=origin.name) from None
        self.digest = digest_of(data)
        self.language, self.function = capture.language, capture.steps[0].function.name
        saved, self.refused_flags = safe_options(capture.options, capture.language)
        super().__init__(origin, _overlaid(saved, options))
        self._as_saved = replace(self.options, llc=None, clang=None) == _overlaid(saved, Options())

    def holds(self, name: str) -> bool:
        """Whether the saved steps are the ones asked for."""
        return self._as_saved and name == self.function

    @property
    def embedded(self) -> Input:
        """An input that was not kept reads as empty: no file of that name may stand in for it."""
        return Input(self.capture.name, self.capture.data or b"")

    @cached_property
    def afresh(self) -> Source:
        if self.capture.data is None:
            message = f"was saved without {self.capture.name}, so it has only its own steps of {self.function}"
            raise MirvizError(message, self.input.name)
        return open_source(self.embedded, self.options)

    @property
    def entries(self) -> Sequence[FunctionEntry]:
        return self.capture.entries

    def names(self, wanted: str | None = None) -> list[str]:
        return [self.function] if wanted is None else super().names(wanted)

    def unused(self, name: str | None = None, verifying: bool = False) -> list[Unused]:
        if self.holds(name or self.function):
            return list(unused_records(given_tools(self.options), "the saved steps are shown, and nothing is compiled"))
        refused = unused_records(self.refused_flags, "mirviz does not take that from a file; give it after --")
        return [*refused, *self.afresh.unused(name, verifying)]

    def steps(self, name: str) -> Iterator[Step]:
        return iter(self.capture.steps) if self.holds(name) else self.afresh.steps(name)

    def step(self, name: str, wanted: str = INPUT) -> Step:
        if not self.holds(name):
            return self.afresh.step(name, wanted)
        return assigning_step(self.capture.steps) if wanted == ALLOCATION else super().step(name, wanted)

    def allocation_steps(self, name: str) -> Sequence[Step]:
        return self.capture.steps if self.holds(name) else self.afresh.allocation_steps(name)

    def prepare(self, names: Sequence[str], wanted: str = LAST) -> None:
        if not all(map(self.holds, names)):
            self.afresh.prepare(names, wanted)

    def command(self, name: str) -> tuple[str, ...]:
        return self.capture.command if self.holds(name) else self.afresh.command(name)

    def to_mir(self, names: Sequence[str], wanted: str) -> str:
        """A dump holds too little for llc to read, so this runs the passes again."""
        return self.afresh.to_mir(names, wanted)

    def mir_of(self, name: str, wanted: str) -> str:
        return self.afresh.mir_of(name, wanted)

    @cached_property
    def debug_info(self) -> DebugInfo:
        return self.capture.debug

    def source_file(self, file: str, places: Collection[Location] = (), function: str = "") -> SourceFile:
        lines = self.capture.sources.get(file)
        usual = Provenance.VERIFIED if lines else Provenance.NOT_FOUND
        return SourceFile(self.capture.provenance.get(file, usual), lines)


def _overlaid(saved: Options, own: Options) -> Options:
    given = {item.name: getattr(own.settings, item.name) for item in fields(Settings)}
    settings = replace(saved.settings, **{name: v for name, v in given.items() if v != getattr(Settings, name)})
    passes = saved.passes if own.passes is None else own.passes
    flags = overridden(saved.flags, own.flags)
    return replace(own, passes=passes, target=own.target or saved.target, settings=settings, flags=flags)
