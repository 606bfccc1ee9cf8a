"""The last menu entries: Quit, the command palette, what the mouse does, and About."""

from importlib.metadata import version

from PySide6.QtWidgets import QMessageBox

from mirviz.app.features.command_palette import palette_action
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window

_MOUSE = (
    ("Pan", "drag, or the wheel"),
    ("Zoom", "Ctrl+wheel, or pinch"),
    ("Choose a register, line or block", "click"),
    ("Go to an edge's far end", "double-click the edge"),
    ("Move a block", "choose it, drag its title"),
    ("Zoom in on a block", "double-click"),
)


def install(window: Window) -> None:
    def show_mouse() -> None:
        QMessageBox.about(window, "The mouse", "\n".join(f"{what}: {how}" for what, how in _MOUSE))

    def about() -> None:
        text = f"mirviz {version('mirviz')}\n\nSee what LLVM's back end does to a function, one pass at a time."
        QMessageBox.about(window, "About mirviz", text)

    window.commands.add(Action("File", "Quit", "Ctrl+Q", window.close))
    window.commands.add(
        palette_action(window, window.session, window.commands),
        Action("Help", "What the mouse does", "", show_mouse),
        Action("Help", "About", "", about),
    )
