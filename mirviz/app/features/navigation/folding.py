"""Hide lines, fold blocks, loops and regions, and focus on one part of a large graph."""

from collections.abc import Callable

from mirviz.analysis.flow import flow
from mirviz.app.shell.actions import Action
from mirviz.app.shell.window import Window
from mirviz.mir import Block
from mirviz.view import focus
from mirviz.view.viewpoint import Viewpoint


class Folding:
    def __init__(self, window: Window) -> None:
        self._window, self._session, self._history = window, window.session, window.history

    def hide_line(self, viewpoint: Viewpoint, block: Block) -> None:
        """Hide the selected line. If a block is selected, show its hidden lines again."""
        hidden = viewpoint.markup.hidden
        self._history.change(hidden=hidden ^ {viewpoint.site.id} if viewpoint.site else hidden.difference(block.ids))

    def fold_block(self, viewpoint: Viewpoint, block: Block) -> None:
        if not self._unfold(viewpoint, block):
            self._history.change(folded=viewpoint.markup.folded ^ {block.id})

    def fold_loop(self, viewpoint: Viewpoint, block: Block) -> None:
        if not self._unfold(viewpoint, block):
            self._fold(
                viewpoint, focus.innermost_loop_blocks(viewpoint.function, block), f"{block.name} is in no loop."
            )

    def fold_region(self, viewpoint: Viewpoint, block: Block) -> None:
        if not self._unfold(viewpoint, block):
            region = focus.dominated_blocks(viewpoint.function, block)
            self._fold(viewpoint, region if region[1:] else (), f"{block.name} dominates no other block.")

    def fold_all_loops(self) -> None:
        """Fold every loop, inner ones too, so that unfolding a loop shows the next level folded."""
        if viewpoint := self._session.viewpoint:
            loops = flow(viewpoint.function).loops
            self._history.change(regions=tuple(focus.loop_blocks(viewpoint.function, loop) for loop in loops))

    def focus(self, viewpoint: Viewpoint, block: Block) -> None:
        self._history.change(
            only=focus.blocks_naming_value(viewpoint) or focus.neighbourhood(viewpoint.function, block)
        )

    def show_everything(self) -> None:
        self._history.change(only=frozenset(), regions=(), folded=frozenset(), hidden=frozenset())

    def uncover_selection(self) -> None:
        """Unfold or refocus so that the selection can be seen."""
        viewpoint = self._session.viewpoint
        if viewpoint and (block := viewpoint.block):
            if viewpoint.markup.only and block.id not in viewpoint.markup.only:
                self._history.change(only=focus.neighbourhood(viewpoint.function, block))
            if viewpoint.site and any(block.id in region for region in viewpoint.markup.regions):
                self._history.change(regions=tuple(r for r in viewpoint.markup.regions if block.id not in r))

    def on_block(self, run: Callable[[Viewpoint, Block], object]) -> Callable[[], None]:
        def with_block() -> None:
            if (viewpoint := self._session.viewpoint) and (block := viewpoint.block):
                run(viewpoint, block)
            else:
                self._window.tell("Choose a block first.")

        return with_block

    def _fold(self, viewpoint: Viewpoint, region: tuple[int, ...], otherwise: str) -> None:
        self._history.change(regions=(*viewpoint.markup.regions, region)) if region else self._window.tell(otherwise)

    def _unfold(self, viewpoint: Viewpoint, block: Block) -> bool:
        regions = viewpoint.markup.regions
        outermost = max((region for region in regions if block.id in region), key=len, default=None)
        if outermost:
            self._history.change(regions=tuple(region for region in regions if region is not outermost))
        return outermost is not None


def install(window: Window) -> None:
    folding = Folding(window)
    window.commands.add(
        Action("Edit", "Hide the line, or show a block's hidden lines", "Shift+H", folding.on_block(folding.hide_line)),
        Action("Edit", "Fold or unfold the block", "Z", folding.on_block(folding.fold_block)),
        Action("Edit", "Fold or unfold its loop", "Shift+Z", folding.on_block(folding.fold_loop)),
        Action("Edit", "Fold or unfold all that it dominates", "Shift+G", folding.on_block(folding.fold_region)),
        Action("Edit", "Fold all loops", "Shift+L", folding.fold_all_loops),
        Action(
            "Edit",
            "Focus on the value, or the block's neighbours",
            "T",
            folding.on_block(folding.focus),
            tip="Show only the blocks that name the chosen value, or those near the chosen block.",
        ),
        Action("Edit", "Show everything", "Shift+T", folding.show_everything),
    )
    window.session.reveal_requested.connect(folding.uncover_selection)
