"""Export lessons, and mark students' workspaces."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mirviz.api.loading import File
from mirviz.export import Figure, format_of
from mirviz.lessons.mark_sheet import mark_record
from mirviz.lessons.marking import mark_files
from mirviz.lessons.reader import read_course, read_lesson
from mirviz.lessons.slides import export_lessons
from mirviz.output_file import OutputFile


def export_lesson(lesson: File, path: File, *, title: str | None = None, theme: str = Figure.theme) -> None:
    """Write a lesson, or a folder of lessons, as one web page (.html) or as slides (.pdf)."""
    lessons = read_course(Path(lesson))
    output = OutputFile(Path(path), (Path(name) for each in lessons for name in each.stamps))
    data, remarks = export_lessons(lessons, format_of(os.fspath(path)), title, theme)
    output.write(data)
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)


def mark(files: Iterable[File], lesson: File | None = None) -> list[dict[str, Any]]:
    """Mark students' workspaces, and return a row for each, as `mirviz check --json` prints them."""
    given = None if lesson is None else read_lesson(Path(lesson))
    names = [files] if isinstance(files, str | os.PathLike) else files
    return list(map(mark_record, mark_files([os.fspath(name) for name in names], given)))
