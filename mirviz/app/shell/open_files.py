"""The files that a window has open, none of which it may write over."""

from collections.abc import Iterator

from mirviz.app.session import Session
from mirviz.app.shell.window import Window
from mirviz.output_file import Protected


def open_files(window: Window) -> Iterator[Protected]:
    """Yield each timeline's input and source files, also for each side of a comparison, and what features added."""
    for session in window.findChildren(Session):
        for timeline in session.timelines.values():
            yield from timeline.input_files
            if session is not window.session and (saved := timeline.opened.saved) and saved.file:
                yield saved.file
        for listed in session.open_files:
            yield from listed()
