"""What one pass did to a function's instructions, without the wording that makes events slow to infer."""

from collections import Counter
from functools import cached_property

from mirviz.analysis.union_find import root_of
from mirviz.mir import Block, Function, Site
from mirviz.semantics.copies import is_copy_like
from mirviz.timeline.infer.instruction_keys import keys_of, renumbered_keys
from mirviz.timeline.infer.match_instructions import match_functions
from mirviz.timeline.infer.next_step import carry_ids


def has_same_code(before: Function, after: Function) -> bool:
    """Return whether the two differ at most in flags, classes and other annotations."""
    return len(before.blocks) == len(after.blocks) and all(
        old.instructions == new.instructions or _keys(old) == _keys(new)
        for old, new in zip(before.blocks, after.blocks, strict=True)
    )


def _keys(block: Block) -> list[tuple[str, tuple[str, ...]]]:
    return [(line.opcode, keys_of(line).keys) for line in block.instructions]


class Changes:
    """The instructions that a pass added, removed and changed, without debug ones. It needs no common ids."""

    def __init__(self, before: Function, after: Function) -> None:
        found = match_functions(before, after)
        self.before, self.after, self.target = before, carry_ids(found)[0], after.target
        self.renumbered = found.renumbered
        untouched = {block.id for block in found.same.values()}
        old, new = (
            {
                site.id: site
                for block in function.blocks
                if block.id not in untouched
                for site in block.sites()
                if not site.instruction.is_debug
            }
            for function in (self.before, self.after)
        )
        self.removed = [site for site in old.values() if site.id not in new]
        self.added = [site for site in new.values() if site.id not in old]
        #: Each instruction before and after, in the new order, for the blocks in which anything differs.
        self.kept = [(old[site.id], site) for site in new.values() if site.id in old]
        self.changed = [pair for pair in self.kept if self._differ(*pair)]

    def _differ(self, old: Site, new: Site) -> bool:
        was, now = old.instruction, new.instruction
        return was is not now and (
            was.opcode != now.opcode or renumbered_keys(was, self.renumbered) != keys_of(now).keys
        )

    def old_block(self, site: Site) -> int:
        """Return the id of the block that held an instruction of the old function."""
        return self.before.by_number[site.at.block].id

    def new_block(self, site: Site) -> int:
        return self.after.by_number[site.at.block].id

    @cached_property
    def has_other_edges(self) -> bool:
        return _edges(self.before) != _edges(self.after)

    @cached_property
    def new_code(self) -> set[str]:
        """The new function's instructions, without their annotations."""
        return {keys_of(line).exact for line in self.after.instructions()}

    @cached_property
    def old_defs(self) -> Counter[str]:
        return _count_defs(self.before)

    @cached_property
    def new_defs(self) -> Counter[str]:
        return _count_defs(self.after)

    def are_copies(self, a: str, b: str) -> bool:
        """Return whether a chain of copies, on either side of the step, links two virtual registers."""
        return root_of(self._copy_classes, a) == root_of(self._copy_classes, b)

    @cached_property
    def _copy_classes(self) -> dict[str, str]:
        classes: dict[str, str] = {}
        for line in {*self.before.instructions(), *self.after.instructions()}:
            if is_copy_like(line):
                roots = sorted({root_of(classes, operand.name) for operand in line.operands if operand.is_virtual})
                classes.update((root, roots[0]) for root in roots[1:])
        return classes


def _count_defs(function: Function) -> Counter[str]:
    return Counter([operand.name for line in function.instructions() for operand in line.defs if operand.is_virtual])


def _edges(function: Function) -> set[tuple[int, int]]:
    blocks = function.by_number
    return {(block.id, blocks[each].id) for block in function.blocks for each in block.successors if each in blocks}
