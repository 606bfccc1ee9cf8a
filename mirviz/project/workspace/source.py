"""A workspace as a source of steps.

Saved steps are read, and nothing is run for them. Another function, or other options, are compiled from the input that
the workspace holds, with the user's own programs and only allow-listed flags.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property

from mirviz.analysis.debug_info import DebugInfo
from mirviz.errors import MirvizError
from mirviz.llvm.run.flags import overridden
from mirviz.passes import Settings
from mirviz.project.opening import Request, open_function
from mirviz.project.timelines import ComparedRuns, FunctionTimeline, Investigation, collect_timeline
from mirviz.project.workspace import SavedWork, schema
from mirviz.project.workspace.reading import WorkspaceReader
from mirviz.sources import ALLOCATION, FunctionEntry, Input, Options, Source, Unused, open_source
from mirviz.sources.unused import NOT_FROM_A_FILE, given_tools, unused_options, unused_records
from mirviz.timeline.allocation_counts import assigning_step
from mirviz.timeline.step import INPUT, Step
from mirviz.timeline.step_names import LAST, same_step
from mirviz.view.transfer import transfer_view
from mirviz.view.view_state import ViewState


def open_workspace(origin: Input, options: Options, data: bytes) -> "WorkspaceSource":
    reader = WorkspaceReader(origin, data)
    return WorkspaceSource(reader, reader.index.timelines, options)


class WorkspaceSource(SavedWork):
    """The functions of a workspace, or of one side of a comparison in it."""

    def __init__(self, reader: WorkspaceReader, listed: Sequence[schema.SavedTimeline], options: Options) -> None:
        """`listed` begins with the function that was shown. `options` are the user's, and override the saved ones."""
        self._reader, self._own_options = reader, options
        self._listed = {entry.function: entry for entry in listed}
        self._shown = reader.timeline(listed[0])
        self._compiled: dict[tuple[Input, Options], Source] = {}
        super().__init__(reader.origin, self._request(self._shown.name).options)
        self.language = self._shown.opened.language

    def timeline(self, function: str | None) -> FunctionTimeline:
        name = self.names(function)[0] if function else self._shown.name
        saved, request = self._nearest(name), self._request(name)
        assert saved.opened.saved
        if self._holds(name):
            return replace(
                saved,
                request=request,
                opened=replace(saved.opened, entries=self.entries, unused=tuple(self.unused(name))),
            )
        # With no stamps, nothing is run again unless the user asks.
        timeline = collect_timeline(request, *open_function(self.compiled_again(name), name, {}))
        workspace = replace(saved.opened.saved, replaces_saved_steps=name in self._listed)
        opened = replace(timeline.opened, saved=workspace, unused=tuple(self.unused(name)))
        if name not in self._listed:
            return replace(timeline, opened=opened)
        index = same_step(saved.steps, saved.viewpoint.index, timeline.steps)
        viewpoint = transfer_view(saved.viewpoint, timeline.steps)
        return replace(
            timeline, opened=opened, viewpoint=replace(viewpoint, index=index, state=ViewState(), source=opened.source)
        )

    def investigation(self, shown: FunctionTimeline) -> Investigation:
        comparisons = (
            ComparedRuns(each.titles, (self._as_saved(each.a), self._as_saved(each.b)), each.step)
            for each in self._reader.index.comparisons
        )
        others = (self._with_own_tools(entry) for name, entry in self._listed.items() if name != shown.name)
        return Investigation(shown, tuple(others), tuple(comparisons), self._reader.lesson)

    def compared_runs(self) -> list[tuple[str, Source]]:
        return [
            (title, WorkspaceSource(self._reader, side, self._own_options))
            for latest in self._reader.index.comparisons[-1:]
            for title, side in zip(latest.titles, (latest.a, latest.b), strict=True)
        ]

    def compiled_again(self, name: str | None = None) -> Source:
        request = self._request(name or self._shown.name)
        if not request.input.data:
            held = ", ".join(self._listed)
            message = f"was saved without {request.input.name}, so it has only its own steps of {held}"
            raise MirvizError(message, self.input.name)
        if (key := (request.input, request.options)) not in self._compiled:
            self._compiled[key] = open_source(*key)
        return self._compiled[key]

    @cached_property
    def debug_info(self) -> DebugInfo:
        return self._shown.opened.source.debug

    @cached_property
    def entries(self) -> Sequence[FunctionEntry]:
        """The input's functions, and any saved one that an edit has since removed from it."""
        entries = self._shown.opened.entries
        return [*entries, *map(FunctionEntry, sorted(self._listed.keys() - {entry.name for entry in entries}))]

    def names(self, wanted: str | None = None) -> list[str]:
        """Return the saved functions, or the one that `--function` names, which need not be saved."""
        return [name for name in super().names(wanted) if wanted is not None or name in self._listed]

    def unused(self, name: str | None = None, verifying: bool = False) -> list[Unused]:
        names = self.names(name)
        if (compiled := next((each for each in names if not self._holds(each)), None)) is None:
            tools = unused_records(given_tools(self.options), "the saved steps are shown, and nothing is compiled")
            test = (self._request(names[0]).input.data or b"") if verifying else b""
            of_test = unused_options(self.options, self.language, test) if b"RUN:" in test else ()
            return [*tools, *(each for each in of_test if each.refused)]
        saved = self._nearest(compiled).opened.saved
        assert saved
        refused = unused_records(saved.refused_flags, NOT_FROM_A_FILE)
        return [*refused, *self.compiled_again(compiled).unused(name, verifying)]

    def steps(self, name: str) -> Iterator[Step]:
        return iter(self._nearest(name).steps) if self._holds(name) else self.compiled_again(name).steps(name)

    def step(self, name: str, wanted: str = INPUT) -> Step:
        if not self._holds(name):
            return self.compiled_again(name).step(name, wanted)
        return assigning_step(self._nearest(name).steps) if wanted == ALLOCATION else super().step(name, wanted)

    def allocation_steps(self, name: str) -> Sequence[Step]:
        return self._nearest(name).steps if self._holds(name) else self.compiled_again(name).allocation_steps(name)

    def prepare(self, names: Sequence[str], wanted: str = LAST) -> None:
        sources = {name: self.compiled_again(name) for name in names if not self._holds(name)}
        for source in dict.fromkeys(sources.values()):
            source.prepare([name for name, own in sources.items() if own is source], wanted)

    def compiler_name(self, name: str) -> str:
        if self._holds(name):
            return self._nearest(name).opened.compiler_name
        return self.compiled_again(name).compiler_name(name)

    def command(self, name: str) -> tuple[str, ...]:
        return self._nearest(name).opened.command if self._holds(name) else self.compiled_again(name).command(name)

    def to_mir(self, names: Sequence[str], wanted: str) -> str:
        """Run the passes again, since a dump holds too little for llc to read."""
        if len(set(map(self.compiled_again, names))) > 1:
            raise MirvizError("its functions were run in different ways; choose one with --function", self.input.name)
        return self.compiled_again(names[0]).to_mir(names, wanted)

    def mir_of(self, name: str, wanted: str) -> str:
        return self.compiled_again(name).mir_of(name, wanted)

    def _nearest(self, name: str) -> FunctionTimeline:
        """Return the function's saved timeline. For one that is not saved, the shown one gives input and options."""
        return self._reader.timeline(self._listed[name]) if name in self._listed else self._shown

    def _request(self, name: str) -> Request:
        saved = self._nearest(name).request
        return Request(saved.input, _overridden(saved.options, self._own_options), name)

    def _holds(self, name: str) -> bool:
        """Return whether the saved steps are the ones asked for."""
        asked = replace(self._request(name).options, llc=None, clang=None)
        return name in self._listed and asked == _overridden(self._nearest(name).request.options, Options())

    def _as_saved(self, listed: Sequence[schema.SavedTimeline]) -> Investigation:
        shown, *others = map(self._with_own_tools, listed)
        return Investigation(shown, tuple(others))

    def _with_own_tools(self, entry: schema.SavedTimeline) -> FunctionTimeline:
        timeline, own = self._reader.timeline(entry), self._own_options
        options = replace(timeline.request.options, llc=own.llc, clang=own.clang)
        return replace(timeline, request=replace(timeline.request, options=options))


def _overridden(saved: Options, own: Options) -> Options:
    given = {item.name: getattr(own.settings, item.name) for item in fields(Settings)}
    settings = replace(saved.settings, **{name: v for name, v in given.items() if v != getattr(Settings, name)})
    passes = saved.passes if own.passes is None else own.passes
    flags = overridden(saved.flags, own.flags)
    target, run = own.target or saved.target, own.run or saved.run
    return replace(own, passes=passes, target=target, settings=settings, flags=flags, run=run, ir=own.ir or saved.ir)
