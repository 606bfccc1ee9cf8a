"""The IR that selection received, with the number of machine instructions that are linked to each line."""

from typing import NamedTuple

from mirviz.draw.picture import Drawing, Hit
from mirviz.draw.shapes import Span
from mirviz.draw.syntax import instruction_spans
from mirviz.draw.text.rows import Rows, numbered_row
from mirviz.mir import Block, Site
from mirviz.view.ir_links import IrLinks
from mirviz.view.viewpoint import Selection, Viewpoint
from mirviz.wording import counted, listed


class IrLine(NamedTuple):
    """What a click on a line chooses, one after another."""

    choices: tuple[Selection, ...]


class IrText(Rows):
    def __init__(self, viewpoint: Viewpoint, links: IrLinks) -> None:
        self._function, self._exact, self._links = viewpoint.function, viewpoint.exact, links.prepare()
        self.lines: list[tuple[Block, Site | None]] = []
        for block in links.ir.blocks:
            shown = (site for site in block.sites() if self._exact or not site.instruction.is_debug)
            self.lines += [(block, None), *((block, site) for site in shown)]
        site = viewpoint.site
        self._block = links.ir_block(viewpoint.block) if viewpoint.block else None
        self._origins = [each.id for each in links.origins(site)] if site else []
        self._same_line = {each.id for each in links.on_same_line(site)} if site else set()

    def __len__(self) -> int:
        return len(self.lines)

    def chosen_rows(self) -> list[int]:
        """Return the rows that are linked to the chosen instruction, or else to its source line or its block."""
        rows = {site.id if site else block.id: row for row, (block, site) in enumerate(self.lines)}
        ids = self._origins or sorted(self._same_line) or ([self._block.id] if self._block else [])
        return [rows[each] for each in ids if each in rows]

    def row(self, index: int, width: float) -> Drawing:
        (block, site), links = self.lines[index], self._links
        blocks = links.machine_blocks(block)
        names = listed([each.name for each in blocks])
        to_blocks = IrLine(tuple(Selection(each.id) for each in blocks))
        is_chosen = bool(self._block and self._block.id == block.id)
        if site is None:
            arguments = f" ({', '.join(block.live_ins)})" * bool(block.live_ins)
            spans = Span(f"{block.label}:", "ink", True), Span(f"{arguments} {names and f'→ {names}'}", "muted")
            hit = Hit(to_blocks, f"Became {names}" if blocks else "No block of this step names this one")
            return numbered_row((), spans, width, "chosen/16" if is_chosen else "page", hit)
        code, place = links.machine_code(site), links.locations.get(site.id)
        choices = tuple(Selection(self._function.by_number[each.at.block].id, each.id) for each in code)
        linked = (
            f"{counted(len(code), 'machine instruction')}. Click for each in turn" if code else "Click for its block"
        )
        hit = Hit(IrLine(choices) if code else to_blocks, f"{place}: {linked}" if place else linked)
        is_near = site.id in self._same_line or (is_chosen and not self._same_line)
        fill = "chosen/30" if site.id in self._origins else "chosen/8" if is_near else None
        text = instruction_spans(site.instruction, links.ir, self._exact)
        return numbered_row((Span(f"{len(code) or '':>2}", "live"),), text, width, fill, hit)
