"""Find text, a register, a block or a slot index in the function."""

import re

from mirviz.draw.marks import Marks
from mirviz.draw.picture import LegendKey
from mirviz.draw.syntax import block_heading, compact_text, is_hidden
from mirviz.mir import Block, Function, Instruction, OperandKind
from mirviz.mir.analyses import per_function
from mirviz.mir.function import PLACE
from mirviz.mir.printer import block_title
from mirviz.semantics.bundles import HEADER
from mirviz.view.viewpoint import Selection, Viewpoint


@per_function
def matches(function: Function, query: str, exact: bool) -> tuple[Selection, ...]:
    """Return the blocks and instructions whose visible text matches the query, in layout order.

    `%1` does not find `%10`; `bb.3:2` is a place, and `596B` a slot index.
    """
    query = query.strip()
    if not query:
        return ()
    if place := PLACE.fullmatch(query):
        block = function.by_number.get(int(place[1]))
        return tuple(Selection(block.id, identity) for identity in block.ids[int(place[2]) :][:1]) if block else ()
    if (slot := re.fullmatch(r"(\d{1,9})[Berd]", query)) and (found := _at_slot(function, int(slot[1]))):
        return (found,)
    whole = re.fullmatch(r"[%$]\S*\d|\$\w+|bb\.\d+", query)
    pattern = re.compile(re.escape(query) + (r"(?!\w)" if whole else ""), re.IGNORECASE)
    is_word = re.fullmatch(r"\w+", query)

    def is_match(line: Instruction) -> bool:
        is_in_text = bool(pattern.search(line.text))
        if exact or (whole and query != "$noreg"):
            return is_in_text
        # Compact text is slow to make, and has no word of its own but for a condition or a mask.
        has_own = function.target.condition_operand(line.opcode) is not None or line.of_kind(OperandKind.MASK)
        return bool((is_in_text or has_own or not is_word) and pattern.search(compact_text(line, function)))

    def title(block: Block) -> str:
        return "".join(span.text for span in block_heading(block, function, exact, len(block_title(block))))

    lines = set(filter(is_match, set(function.instructions())))
    titles = [Selection(block.id) for block in function.blocks if pattern.search(title(block))]
    pairs = ((block, pair) for block in function.blocks for pair in zip(block.ids, block.instructions, strict=True))
    return (*titles, *(Selection(block.id, identity) for block, (identity, line) in pairs if line in lines))


def _at_slot(function: Function, wanted: int) -> Selection | None:
    """Return the instruction or block with that slot index, or else the last one before it."""
    starts = [(block.slot, Selection(block.id)) for block in function.blocks if block.slot is not None]
    for block in function.blocks:
        starts += [(s, Selection(block.id, i)) for s, i in zip(block.slots, block.ids, strict=False) if s is not None]
    if not starts or wanted > max(slot for slot, _ in starts):
        return None
    return max((pair for pair in starts if pair[0] <= wanted), key=lambda pair: pair[0], default=(0, None))[1]


def mark_matches(viewpoint: Viewpoint, marks: Marks) -> None:
    for found in matches(viewpoint.function, viewpoint.search, viewpoint.exact):
        assert found.block is not None
        marks.flags[found.block] = "found"
        marks.tints[found.block if found.instruction is None else found.instruction] = "found"
        marks.add_key(LegendKey("search match", "found"))
    if (site := viewpoint.site) and (is_hidden(site.instruction) or site.instruction.opcode == HEADER):
        marks.layout.show(site.id)
