"""Export the open lesson, or all the lessons of its folder, as a web page or slides."""

from pathlib import Path

from mirviz.app.features.lessons.player import LessonPlayer
from mirviz.app.features.saving.actions import output_for
from mirviz.app.shell.window import Window
from mirviz.app.widgets.save_dialogs import ask_save_path, folder_for
from mirviz.errors import MirvizError
from mirviz.export import format_of
from mirviz.lessons.folder import lesson_paths
from mirviz.lessons.model import Lesson
from mirviz.lessons.reader import read_course
from mirviz.lessons.slides import export_lessons
from mirviz.output_file import OutputFile
from mirviz.sources import Input


def ask_to_export(window: Window, player: LessonPlayer, is_whole_course: bool) -> None:
    assert player.progress
    lesson = player.progress.lesson
    folder = lesson.path.absolute().parent

    def export(name: str) -> None:
        def written(remarks: tuple[str, ...]) -> None:
            window.tell(" ".join((f"Wrote {name}.", *(f"Note: {remark}." for remark in remarks))))

        try:
            arguments = format_of(name), output_for(window, Path(name), lesson_paths(folder))
        except MirvizError as error:
            window.report(error)
            return
        what = folder if is_whole_course else lesson
        window.session.jobs.run(
            "lesson export", f"Writing {Path(name).name}", _write, what, *arguments, on_result=written
        )

    offered = folder_for(Input(str(lesson.path))) / (folder.name if is_whole_course else lesson.path.stem)
    ask_save_path(window, "Export", offered, export, ("Web page", ".html"), ("Slides", ".pdf"))


def _write(what: Lesson | Path, format: str, output: OutputFile) -> tuple[str, ...]:
    data, remarks = export_lessons(read_course(what) if isinstance(what, Path) else [what], format)
    output.write(data)
    return remarks
