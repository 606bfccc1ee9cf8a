"""Export a figure through a dialog, or copy what is on show as a picture."""

from dataclasses import replace

from PySide6.QtWidgets import QApplication

from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.draw.views import VIEWS

#: Of a graph with more square units than this, the clipboard gets the blocks that are in view.
_LARGEST_WHOLE = 4_000_000


def install(window: Window) -> None:
    session = window.session

    def is_ready() -> bool:
        """Return whether all steps have arrived, since a step's name can depend on the steps after it."""
        return session.viewpoint is not None and not session.is_loading

    def open_dialog() -> None:
        from mirviz.app.features.exporting.dialog import ExportDialog  # imported late, to start the window sooner

        ExportDialog(window, _view_in_focus()).open()

    def copy_picture() -> None:
        from mirviz.app.features.exporting.clipboard import put_on_clipboard
        from mirviz.app.features.exporting.jobs import for_clipboard
        from mirviz.export import Figure

        view, viewpoint, canvas, picture = (
            _view_in_focus(),
            session.viewpoint,
            window.cfg.canvas,
            window.cfg.code_picture,
        )
        assert viewpoint and session.request
        part = ""
        if view == "cfg" and picture and picture.width * picture.height > _LARGEST_WHOLE:
            part = "; only the blocks in view, since the whole graph is so large"
            in_view = frozenset(node for node in picture.blocks_in(canvas.area) if node >= 0)
            viewpoint = replace(viewpoint, markup=replace(viewpoint.markup, only=in_view))
        session.jobs.run(
            "clipboard",
            "Copying the picture",
            for_clipboard,
            session.project,
            session.request.options,
            viewpoint,
            Figure(view=view, theme=session.theme.name),
            on_result=lambda pictures: window.tell(put_on_clipboard(*pictures) + part),
        )

    window.commands.add(
        Action("File", "Export…", "Ctrl+E", open_dialog, enabled=is_ready, may_reveal=True),
        Action("File", "Copy as a picture", "Ctrl+Shift+E", copy_picture, enabled=is_ready, may_reveal=True),
    )


def _view_in_focus() -> str:
    """Return the view of the panel that has the keyboard focus, or else the CFG."""
    widget = QApplication.focusWidget()
    while widget is not None:
        if isinstance(view := getattr(widget, "view", None), str) and view in VIEWS:
            return view
        widget = widget.parentWidget()
    return "cfg"
