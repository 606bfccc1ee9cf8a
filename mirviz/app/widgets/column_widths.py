"""Share a table's width among its columns, so that none is clipped while another has room to spare."""

from collections.abc import Sequence


def share_width(room: int, needed: Sequence[int], preferred: Sequence[int], least: int) -> list[int]:
    """Return the columns' widths, which add up to `room` unless that would make one narrower than `least`.

    Each column first gets what its text needs. What is left brings columns up to their preferred widths, and the rest
    goes to the last. If there is too little room, only the widest columns are cut, all to one width.
    """
    widths = list(needed)
    if sum(widths) > room:
        left = room
        for count, column in enumerate(sorted(range(len(widths)), key=needed.__getitem__)):
            widths[column] = min(needed[column], max(left // (len(widths) - count), least))
            left -= widths[column]
        return widths
    wished = [max(0, want - need) for want, need in zip(preferred, needed, strict=True)]
    share = min(1, (room - sum(widths)) / max(sum(wished), 1))
    widths = [width + int(more * share) for width, more in zip(widths, wished, strict=True)]
    widths[-1] += room - sum(widths)
    return widths
