"""Compare the order, attributes, bundles, edges and numbering of blocks that have the same ids in two functions."""

import re

from mirviz.mir import Block, Function
from mirviz.timeline.infer.instruction_keys import keys_of
from mirviz.timeline.infer.match_ir import ir_renaming
from mirviz.timeline.infer.renames import Renames, block_renumbering
from mirviz.timeline.infer.subsequences import longest_increasing

# These say where a block came from, or repeat what its instructions say.
_IDLE_ATTRIBUTE = re.compile(r' ?%ir-block\.(?:"[^"]*"|[^\s,]*)|call-frame-size \d+|align 1\b|not in the dump')


def moved_blocks(before: Function, after: Function) -> set[int]:
    """Return the ids of the fewest blocks whose moving turns the old block order into the new one."""
    rank = {block.id: index for index, block in enumerate(before.blocks)}
    ranks = [rank[block.id] for block in after.blocks if block.id in rank]
    return {before.blocks[index].id for index in set(ranks) - longest_increasing(ranks)}


def block_attributes(block: Block) -> list[str]:
    """Return those that bear on the code, such as `align 16` and `landing-pad`, as every release spells them."""
    words = map(str.strip, _IDLE_ATTRIBUTE.sub("", block.attributes).split(",")) if block.attributes else ()
    return sorted({"address-taken" if word.endswith("address-taken") else word for word in words if word})


def rebundled(old: Block, new: Block) -> bool:
    """Return whether an instruction that both blocks have is inside a bundle in only one."""
    if not (old.bundled or new.bundled):
        return False
    was, now = ({block.ids[position] for position in block.bundled} for block in (old, new))
    return not (was ^ now).isdisjoint(set(old.ids).intersection(new.ids))


def renumbering(before: Function, after: Function) -> dict[str, str]:
    """Map the blocks, virtual registers and slots that were only renumbered, as in `%bb.7` -> `%bb.5`."""
    if before.is_ir or after.is_ir:
        return ir_renaming(before, after) if before.is_ir and after.is_ir else {}
    numbers = {block.number: after.by_id[block.id].number for block in before.blocks if block.id in after.by_id}
    old = {
        identity: line for block in before.blocks for identity, line in zip(block.ids, block.instructions, strict=True)
    }
    renames, same, others = Renames(), [], []
    for block in after.blocks:
        for identity, line in zip(block.ids, block.instructions, strict=True):
            if (was := old.pop(identity, None)) is line:
                same.append(line)
            elif was:
                others.append((keys_of(was), keys_of(line)))
    renames.learn(others)
    if renames.became:
        renames.keep(same)
    return block_renumbering(before, numbers, after) | renames.renumbered(old.values())


def successor_ids(function: Function, block: Block) -> set[int]:
    return {function.by_number[number].id for number in block.successors if number in function.by_number}
