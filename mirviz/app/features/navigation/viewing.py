"""The View menu: zoom, exact text, the listing, overlays, the theme and the size of text."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from mirviz.app.background.layout_jobs import LayoutJobs, LayoutPendingError
from mirviz.app.session import Session
from mirviz.app.shell.actions import Action, text_mode_actions
from mirviz.app.shell.window import TEXT_SCALES, Window
from mirviz.app.widgets.canvas import Canvas
from mirviz.app.widgets.panel import PicturePanel
from mirviz.draw.overlays import OVERLAYS
from mirviz.draw.picture import Picture, message
from mirviz.draw.views.phi_web import phi_web_picture
from mirviz.view.viewpoint import DOT, ORTHOGONAL, Viewpoint


class PhiWebPanel(PicturePanel):
    view = "phi-web"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._layouts = LayoutJobs(session.jobs, "phi web layout")
        session.opened.connect(self._layouts.clear)
        self._layouts.arrived.connect(self.invalidate)

    def picture(self, viewpoint: Viewpoint) -> Picture:
        try:
            return phi_web_picture(viewpoint, self._layouts.compute)
        except LayoutPendingError:
            return message("Laying out…")


def install(window: Window) -> None:
    session, cfg, settings = window.session, window.cfg, window.settings

    def canvas() -> Canvas:
        focused = QApplication.focusWidget()
        return focused if isinstance(focused, Canvas) else cfg.canvas

    def shows(overlay: str) -> bool:
        return bool(session.viewpoint and overlay in session.viewpoint.overlays)

    def has_splines() -> bool:
        return bool(session.viewpoint and session.viewpoint.layout == DOT)

    def hides_classes() -> bool:
        return bool(session.viewpoint and session.viewpoint.state.hide_classes)

    def swap_layout() -> None:
        session.update(layout=ORTHOGONAL if has_splines() else DOT)

    def swap_theme() -> None:
        session.set_theme("light" if session.theme.dark else "dark")
        settings.setValue("theme", session.theme.name)

    def toggle_minimap() -> None:
        cfg.minimap.wanted = not cfg.minimap.wanted
        cfg.minimap.setVisible(cfg.minimap.wanted)

    def toggle_legend() -> None:
        cfg.legend.is_wanted = not cfg.legend.is_wanted
        cfg.legend.setVisible(cfg.legend.is_wanted)

    def change_text(steps: int) -> None:
        index = TEXT_SCALES.index(window.text_scale) + steps
        window.set_text_scale(TEXT_SCALES[max(0, min(index, len(TEXT_SCALES) - 1))])

    window.commands.add(
        Action("View", "Zoom in", "+ | =", lambda: canvas().zoom(1.25)),
        Action("View", "Zoom out", "-", lambda: canvas().zoom(0.8)),
        Action("View", "Actual size", "0", lambda: canvas().zoom(1 / canvas().magnification)),
        Action(
            "View",
            "Fit",
            "F",
            lambda: canvas().fit(),
            toolbar="view",
            icon="fit",
            tip="Zoom to show the whole picture.",
        ),
    )
    window.commands.add(
        Action("View", "Larger text", "Ctrl++ | Ctrl+=", partial(change_text, 1)),
        Action("View", "Smaller text", "Ctrl+-", partial(change_text, -1)),
        Action("View", "Usual size of text", "Ctrl+0", partial(window.set_text_scale, 1.0)),
    )
    window.commands.add(
        *text_mode_actions(session),
        Action(
            "View",
            "Hide register classes",
            "",
            lambda: session.set_state(hide_classes=not hides_classes()),
            hides_classes,
        ),
    )
    window.commands.add(
        Action("View", "Graphviz splines", "Shift+S", swap_layout, has_splines),
        Action("View", "Dark theme", "Ctrl+D", swap_theme, lambda: session.theme.dark),
        Action("View", "Minimap", "M", toggle_minimap, lambda: cfg.minimap.wanted),
        Action("View", "Legend", "K", toggle_legend, lambda: cfg.legend.is_wanted),
    )
    window.commands.add(
        *(
            Action(
                "Overlays",
                o.title,
                o.key,
                partial(session.toggle_overlay, o.name),
                partial(shows, o.name),
                toolbar="overlays" * o.in_toolbar,
                tip=o.tip,
            )
            for o in OVERLAYS
            if o.title
        )
    )
    window.add_panel("PHI web", "bottom", lambda: PhiWebPanel(session), "Alt+3", size=250)
    system = "dark" if QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    session.set_theme("dark" if settings.value("theme", system) == "dark" else "light")
