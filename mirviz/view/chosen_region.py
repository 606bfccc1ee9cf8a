"""Which of a scheduler's regions a viewpoint is about."""

from mirviz.timeline.schedule import Region
from mirviz.view.viewpoint import Viewpoint


def chosen_region(viewpoint: Viewpoint) -> Region | None:
    """Return the region of the chosen instruction. Failing that, return one of the chosen block or of the function.

    Regions that the scheduler reordered come first, and then those with the most dependences.
    """
    regions, instruction, block = viewpoint.step.regions, viewpoint.selection.instruction, viewpoint.block

    def rank(region: Region) -> tuple[bool, bool, bool, bool, int]:
        holds = any(node.instruction == instruction for node in region.nodes)
        ends = instruction is not None and instruction == region.boundary
        return holds, ends, block is not None and region.block == block.id, region.is_reordered, len(region.edges)

    return max(regions, key=rank, default=None)
