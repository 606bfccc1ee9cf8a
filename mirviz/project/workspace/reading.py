"""Read the timelines of a workspace file, each when it is first needed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from mirviz.errors import MirvizError
from mirviz.output_file import digest_of
from mirviz.project.timelines import FunctionTimeline
from mirviz.project.workspace import functions, schema
from mirviz.project.workspace.archive import INDEX, INPUT, LESSON, VIEW, Archive, DamagedWorkspace, in_folder, require
from mirviz.project.workspace.saved_lesson import SavedLesson
from mirviz.project.workspace.saved_view import restore_view
from mirviz.project.workspace.timeline import read_timeline
from mirviz.sources import Input
from mirviz.timeline.step import Step


class WorkspaceReader:
    """Whatever is wrong with the file is raised as a `MirvizError` that names it."""

    def __init__(self, origin: Input, data: bytes) -> None:
        self.origin, self._digest = origin, digest_of(data)
        self._timelines: dict[int, FunctionTimeline] = {}
        self._inputs: dict[int, bytes] = {}
        with self._located_errors():
            self._archive = Archive(data)
            self.index = self._read_index()
            self.lesson = self._archive.record(LESSON, SavedLesson) if LESSON in self._archive else None

    def timeline(self, entry: schema.SavedTimeline) -> FunctionTimeline:
        with self._located_errors():
            timeline = self._read(entry.folder, entry.input)
            require(timeline.name == entry.function, "its index names another function than the steps have")
        return timeline

    def _read_index(self) -> schema.SavedIndex:
        if INDEX not in self._archive:
            return schema.SavedIndex((schema.SavedTimeline(self._read(0, 0).name),))
        index = self._archive.record(INDEX, schema.SavedIndex)
        groups = (index.timelines, *(side for each in index.comparisons for side in (each.a, each.b)))
        folders = [entry.folder for group in groups for entry in group]
        require(len(folders) <= schema.MOST_TIMELINES, "its index lists too many timelines")
        require(len(set(folders)) == len(folders), "its index lists a folder twice")
        for group in groups:
            require(len({entry.function for entry in group}) == len(group), "its index lists a function twice")
        return index

    def _read(self, folder: int, input_folder: int) -> FunctionTimeline:
        if folder not in self._timelines:
            timeline = read_timeline(self._archive, folder, lambda: self._input(input_folder))
            view = self._archive.record(in_folder(folder, VIEW), schema.SavedView)
            _check_view(view, timeline.steps)
            assert timeline.opened.saved
            saved = replace(timeline.opened.saved, file=self.origin.path, digest=self._digest)
            opened, viewpoint = replace(timeline.opened, saved=saved), restore_view(view, timeline.viewpoint)
            self._timelines[folder] = replace(timeline, opened=opened, viewpoint=viewpoint, position=view.position)
            functions.check_size(sum(each.size for each in self._timelines.values()))
        return self._timelines[folder]

    def _input(self, folder: int) -> bytes:
        if folder not in self._inputs:
            self._inputs[folder] = self._archive.read(in_folder(folder, INPUT))
        return self._inputs[folder]

    @contextmanager
    def _located_errors(self) -> Iterator[None]:
        try:
            yield
        except DamagedWorkspace as damage:
            message = f"this workspace is damaged: {damage}; open another copy of it"
            raise MirvizError(message, self.origin.name) from None
        except MirvizError as error:
            raise replace(error, file=self.origin.name) from None


def _check_view(view: schema.SavedView, steps: Sequence[Step]) -> None:
    """Check the view's steps and notes. Its ids need no check, since what they name may be absent from any step."""
    require(max(view.step, view.selection.step) < len(steps), "its view is of a step that it does not have")
    for subject in filter(None, (end for each in view.annotations for end in (each.subject, each.to))):
        is_named = subject.name if subject.kind == "value" else subject.id is not None
        require(is_named and (subject.kind != "edge" or subject.to is not None), "a note has no subject")
