"""Find the lines, blocks and values that a caption names in backquotes, so that its page can show them."""

import re
from collections.abc import Iterator

from mirviz.mir import Function
from mirviz.mir.three_address.printer import shown_text, with_block_number
from mirviz.view.chosen_decision import mentions
from mirviz.view.viewpoint import Selection

_QUOTED = re.compile(r"(?<!`)`([^`\n]+)`")


def named_code(caption: str, function: Function) -> Iterator[Selection]:
    """Yield a place for each name that the function has. A value stands for the first line that mentions it."""
    blocks, values = {block.name: block for block in function.blocks}, mentions(function)
    for name in dict.fromkeys(_QUOTED.findall(caption)):
        if block := blocks.get(with_block_number(name, function)):
            yield Selection(block.id)
        elif operands := values.get(f"%{name.removeprefix('%')}"):
            yield Selection(instruction=operands[0][0].id)
        elif " " in name:
            sites = (site for site in function.sites() if shown_text(site.instruction, function) == name)
            yield from (Selection(instruction=site.id) for site in sites)
