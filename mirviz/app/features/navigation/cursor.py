"""Moving the selection with the keys: down the lines, along the operands, and along the edges."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from mirviz.analysis.flow import flow
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.draw.cfg.code_picture import CodePicture
from mirviz.mir import OperandKind
from mirviz.mir.printer import block_lines
from mirviz.view.chosen_value import chosen_operands
from mirviz.view.viewpoint import Selection


class Cursor:
    def __init__(self, window: Window) -> None:
        self._window, self._session = window, window.session
        #: The blocks that the last move along an edge could have gone to.
        self._alternatives: list[int] = []

    def by_line(self, distance: int) -> None:
        """Select the next or previous line. Past a block's end, continue in layout order."""
        picture, viewpoint = self._window.cfg.code_picture, self._session.viewpoint
        if not (picture and viewpoint):
            return
        order = [node for node in picture.cards if node >= 0]
        home = (
            viewpoint.block.id
            if viewpoint.block
            else next(iter(picture.blocks_in(self._window.cfg.canvas.area)), order[0])
        )
        home = home if home >= 0 and home in picture.cards else order[0]
        index = order.index(home)
        stops = [stop for identity in order[max(index - 1, 0) : index + 2] for stop in _stops(picture, identity)]
        here = Selection(home, viewpoint.selection.instruction)
        position = stops.index(here) + distance if viewpoint.block and here in stops else stops.index(Selection(home))
        self._move(stops[max(0, min(position, len(stops) - 1))])

    def by_operand(self, distance: int) -> None:
        if (viewpoint := self._session.viewpoint) and (site := viewpoint.site) and viewpoint.block:
            operands = site.instruction.operands
            indexes = [i for i, operand in enumerate(operands) if operand.holds_value]
            if indexes:
                current = viewpoint.selection.operand
                start = indexes.index(current) if current in indexes else -1 if distance > 0 else 0
                index = indexes[(start + distance) % len(indexes)]
                self._move(Selection(viewpoint.block.id, site.id, index, operands[index].name, viewpoint.index))

    def by_mention(self, distance: int) -> None:
        """Select the next or previous def or use of the chosen value."""
        if (viewpoint := self._session.viewpoint) and (mentions := chosen_operands(viewpoint)):
            places = [(site.id, index) for site, index in mentions]
            here = (viewpoint.selection.instruction, viewpoint.selection.operand)
            site, index = mentions[(places.index(here) + distance) % len(places) if here in places else 0]
            block = viewpoint.function.by_number[site.at.block]
            self._choose(Selection(block.id, site.id, index, site.instruction.operands[index].name, viewpoint.index))

    def along_edge(self, forwards: bool) -> None:
        """Select a predecessor or a successor: the one that the chosen branch names, or else the likeliest."""
        viewpoint = self._session.viewpoint
        if not viewpoint or not (block := viewpoint.block):
            self._window.tell("Choose a block or a branch first.")
            return
        if forwards:
            site = viewpoint.site
            named = [op.number for op in site.instruction.of_kind(OperandKind.BLOCK)] if site else []
            if (end := viewpoint.function.by_id.get(viewpoint.selection.edge_to or -1)) and not site:
                named = [end.number]
            chances = dict(zip(block.successors, block.probabilities, strict=True))
            numbers = sorted(chances, key=lambda number: (number not in named, -chances[number]))
        else:
            numbers = flow(viewpoint.function).predecessors[block.number]
        self._alternatives = [viewpoint.function.by_number[n].id for n in numbers if n in viewpoint.function.by_number]
        if not self._alternatives:
            self._window.tell(f"{block.name} has no {'successor' if forwards else 'predecessor'}.")
        self.to_alternative()

    def to_alternative(self) -> None:
        if self._alternatives:
            self._alternatives.append(self._alternatives.pop(0))
            self._choose(Selection(self._alternatives[-1]))

    def copy(self) -> None:
        if (viewpoint := self._session.viewpoint) and (block := viewpoint.block):
            site = viewpoint.site
            QApplication.clipboard().setText(site.instruction.text if site else "\n".join(block_lines(block)))
            self._window.tell(f"Copied {site.at if site else block.name}.")

    def _move(self, selection: Selection) -> None:
        """Select something nearby. The view scrolls only if it must."""
        self._session.select(selection)
        self._window.cfg.keep_selection_in_view()

    def _choose(self, selection: Selection) -> None:
        self._session.select(selection, reveal=True)


def _stops(picture: CodePicture, block: int) -> Iterator[Selection]:
    yield Selection(block)
    yield from dict.fromkeys(Selection(block, row.id) for row in picture.cards[block].rows if row.instruction)


def install(window: Window) -> None:
    cursor, session = Cursor(window), window.session
    window.commands.add(
        Action("Go", "Next line", "Down", lambda: cursor.by_line(1)),
        Action("Go", "Previous line", "Up", lambda: cursor.by_line(-1)),
        Action("Go", "Next operand", "Shift+Right", lambda: cursor.by_operand(1)),
        Action("Go", "Previous operand", "Shift+Left", lambda: cursor.by_operand(-1)),
        Action("Go", "Next def or use", "U", lambda: cursor.by_mention(1)),
        Action("Go", "Previous def or use", "Shift+U", lambda: cursor.by_mention(-1)),
    )
    window.commands.add(
        Action("Go", "Follow an edge out of the block", "Shift+Down", lambda: cursor.along_edge(True)),
        Action("Go", "Follow an edge into the block", "Shift+Up", lambda: cursor.along_edge(False)),
        Action("Go", "Follow another edge instead", "O", cursor.to_alternative),
    )
    window.commands.add(
        Action("Edit", "Copy the chosen line or block", "Ctrl+C", cursor.copy),
        Action("Edit", "Choose nothing", "Esc", lambda: session.select(Selection())),
    )
    # Lists and tables need these keys for their own rows.
    for text in ("Next line", "Previous line"):
        action = window.commands.named(text)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        window.cfg.canvas.addAction(action)
