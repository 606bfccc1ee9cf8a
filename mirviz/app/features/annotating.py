"""Notes, highlights and arrows on the selection; and relabelling and dragging blocks. All can be undone."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog, QMenu

from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.app.widgets.canvas import Canvas, Drag
from mirviz.draw.cfg.card import TITLE
from mirviz.draw.cfg.graph import GraphPicture
from mirviz.draw.overlays.annotations import anchor_of
from mirviz.draw.picture import contains
from mirviz.view.markup import Annotation, Subject
from mirviz.view.viewpoint import Selection


class Annotator:
    def __init__(self, window: Window) -> None:
        self._window, self._session, self._history = window, window.session, window.history
        self._arrow_start: Subject | None = None
        self._session.opened.connect(self._forget_arrow)

    @property
    def subject(self) -> Subject | None:
        viewpoint = self._session.viewpoint
        return viewpoint.selection.subject if viewpoint and viewpoint.selection else None

    def note(self) -> None:
        if subject := self.subject:
            old = self._on(subject, "note")
            text = old[0].text if old else ""
            self._ask("Note", text, lambda new: self._swap(old, Annotation("note", subject, new) if new else None))

    def highlight(self) -> None:
        if subject := self.subject:
            old = self._on(subject, "highlight")
            self._swap(old, None if old else Annotation("highlight", subject))

    def arrow(self) -> None:
        if self._arrow_start is None:
            self._arrow_start = self.subject
            self._window.tell("Choose where the arrow points, and press A again.")
            return
        if self.subject and self.subject != self._arrow_start:
            self._swap([], Annotation("arrow", self._arrow_start, to=self.subject))
        self._forget_arrow()
        self._window.status.clearMessage()

    def erase(self) -> None:
        """Erase the annotations that show on the chosen line or block, including those on its values."""
        viewpoint, subject = self._session.viewpoint, self.subject
        if viewpoint and subject:
            here = {anchor_of(subject, viewpoint), subject.id}
            annotations = self._history.markup.annotations
            self._swap(
                [
                    a
                    for a in annotations
                    if any(anchor_of(s, viewpoint) in here - {None} for s in (a.subject, a.to) if s)
                ],
                None,
            )

    def relabel(self) -> None:
        if self._session.viewpoint and (block := self._session.viewpoint.block):
            labels = dict(self._history.markup.labels)

            def set_label(text: str) -> None:
                self._history.change(labels=tuple(item for item in (labels | {block.id: text}).items() if item[1]))

            self._ask(f"Label for {block.name}", labels.get(block.id, ""), set_label)

    def grab(self, point: QPoint) -> Drag | None:
        """Return a function that drags the chosen block if the point is on its title. Any other drag pans."""
        picture, start = self._window.cfg.code_picture, self._history.markup
        if not isinstance(picture, GraphPicture) or not (subject := self.subject) or subject.kind != "block":
            return None
        block = subject.id
        if block is None or block not in picture.boxes:
            return None
        box, home = picture.boxes[block], picture.layout.boxes[block]
        others = tuple(offset for offset in start.offsets if offset[0] != block)

        def drag(right: float, down: float, is_over: bool) -> None:
            offsets = (*others, (block, round(box.x - home.x + right, 1), round(box.y - home.y + down, 1)))
            if is_over:
                self._history.change(start, offsets=offsets)
            else:
                self._session.update(markup=replace(start, offsets=offsets))

        return drag if contains(box._replace(height=TITLE), *self._window.cfg.canvas.point_at(point)) else None

    def _on(self, subject: Subject, kind: str) -> list[Annotation]:
        """Return the annotations of a kind on a subject. A value may have had another name when it was annotated."""
        viewpoint = self._session.viewpoint
        assert viewpoint
        return [
            each
            for each in self._history.markup.annotations
            if (each.kind, each.subject.kind, each.subject.to) == (kind, subject.kind, subject.to)
            and anchor_of(each.subject, viewpoint) == anchor_of(subject, viewpoint)
        ]

    def _swap(self, old: list[Annotation], new: Annotation | None) -> None:
        kept = [each for each in self._history.markup.annotations if each not in old]
        self._history.change(annotations=(*kept, *filter(None, [new])))

    def _ask(self, title: str, text: str, then: Callable[[str], None]) -> None:
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle(title)
        dialog.setLabelText(f"{title} (leave it empty for none):")
        dialog.setTextValue(text)
        dialog.resize(520, 100)
        dialog.textValueSelected.connect(lambda typed: then(typed.strip()))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _forget_arrow(self) -> None:
        self._arrow_start = None


def install(window: Window) -> None:
    annotator, history = Annotator(window), window.history

    def on_selection(text: str, key: str, run: Callable[[], None]) -> Action:
        return Action("Edit", text, key, run, enabled=lambda: annotator.subject is not None)

    def show_menu(canvas: Canvas, point: QPoint) -> None:
        is_current = window.cfg.code_picture or window.cfg.shows_bare_graph
        if is_current and (hit := canvas.hit_at(point)) and isinstance(hit.subject, Selection):
            window.session.select(hit.subject)
        menu = QMenu(window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([action for action in window.commands.menus["Edit"].actions() if action.isEnabled()])
        menu.popup(canvas.mapToGlobal(point))

    window.commands.add(
        Action("Edit", "Undo", "Ctrl+Z", history.undo, enabled=lambda: bool(history.earlier)),
        Action("Edit", "Redo", "Ctrl+Shift+Z", history.redo, enabled=lambda: bool(history.undone)),
    )
    window.commands.add(
        on_selection("Note…", "N", annotator.note),
        on_selection("Highlight", "H", annotator.highlight),
        on_selection("Arrow from here, or to here", "A", annotator.arrow),
        on_selection("Erase the annotations here", "Del", annotator.erase),
        on_selection("Relabel the block…", "Shift+N", annotator.relabel),
        Action(
            "Edit",
            "Put dragged blocks back",
            "Shift+Del",
            lambda: history.change(offsets=()),
            enabled=lambda: bool(history.markup.offsets),
        ),
    )
    window.cfg.canvas.grab_at = annotator.grab
    window.dock_area.menu_requested.connect(show_menu)
