"""The files that a window has open, none of which it may write over."""

from collections.abc import Iterator

from mirviz.app.shell.session import Session
from mirviz.app.shell.window import Window
from mirviz.output_file import Protected


def open_files(window: Window) -> Iterator[Protected]:
    """The input and its source files, the same for each side of a comparison, and what features have added."""
    from mirviz.project.workspaces import files_behind

    for session in window.findChildren(Session):
        if session.request and session.opening:
            yield from files_behind(session.request, session.opening)
            if session is not window.session and (saved := session.opening.saved) and saved.file:
                yield saved.file
        for listed in session.open_files:
            yield from listed()
