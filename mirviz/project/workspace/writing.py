"""Put packed timelines and their views together into a workspace."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from mirviz.errors import MirvizError
from mirviz.project.timelines import Investigation
from mirviz.project.workspace import functions, schema
from mirviz.project.workspace.archive import (
    INDEX,
    INPUT,
    LESSON,
    RUN,
    STEPS,
    VIEW,
    Archive,
    as_json,
    in_folder,
    with_members,
)
from mirviz.project.workspace.saved_view import saved_view
from mirviz.project.workspace.timeline import PackedTimeline, pack_timeline


class _Joined(NamedTuple):
    """Several packed timelines in one archive."""

    parts: Sequence[PackedTimeline]
    archive: bytes
    #: For each timeline, the number of the first that has the same input.
    inputs: list[int]


class WorkspaceWriter:
    """Makes workspaces. While only notes and views change, it compresses nothing else again."""

    def __init__(self) -> None:
        self._joined: _Joined | None = None

    def workspace(self, work: Investigation, parts: Sequence[PackedTimeline]) -> bytes:
        """Return the file's contents. `parts` are the packed timelines, in the order of `work.every_timeline()`."""
        timelines = work.every_timeline()
        if len(timelines) > schema.MOST_TIMELINES or len(work.comparisons) > schema.MOST_COMPARISONS:
            limits = f"{schema.MOST_TIMELINES:,} functions and {schema.MOST_COMPARISONS} comparisons"
            raise MirvizError(f"this is too large for a workspace, which holds up to {limits}")
        functions.check_size(sum(each.size for each in timelines))
        if not self._joined or self._joined.parts != parts:
            self._joined = _join(parts)
        members = {
            in_folder(number, VIEW): as_json(saved_view(each.viewpoint, each.position))
            for number, each in enumerate(timelines)
        }
        if timelines[1:]:
            members[INDEX] = as_json(_index(work, self._joined.inputs))
        if work.lesson:
            members[LESSON] = as_json(work.lesson)
        return with_members(members, self._joined.archive)


def pack_workspace(work: Investigation) -> tuple[bytes, str]:
    """Return a workspace's contents, and sentences on what it lacks."""
    parts = list(map(pack_timeline, work.every_timeline()))
    return WorkspaceWriter().workspace(work, parts), remarks_on(parts)


def remarks_on(parts: Sequence[PackedTimeline]) -> str:
    return " ".join(dict.fromkeys(part.remark for part in parts if part.remark))


def _join(parts: Sequence[PackedTimeline]) -> _Joined:
    if not parts[1:]:
        return _Joined(parts, parts[0].archive, [0])
    members: dict[str, bytes] = {}
    holders: dict[bytes, int] = {}
    inputs = []
    for number, part in enumerate(parts):
        archive = Archive(part.archive)
        data = archive.read(INPUT) if INPUT in archive else b""
        inputs.append(holders.setdefault(data, number))
        if number:
            if data and inputs[-1] == number:
                members[in_folder(number, INPUT)] = data
            members |= {in_folder(number, name): archive.read(name) for name in (RUN, STEPS)}
    return _Joined(parts, with_members(members, parts[0].archive), inputs)


def _index(work: Investigation, inputs: Sequence[int]) -> schema.SavedIndex:
    numbers: Iterator[int] = count()

    def listed(group: Investigation) -> tuple[schema.SavedTimeline, ...]:
        number_of = {name: next(numbers) for name in sorted(each.name for each in group.timelines)}
        names = sorted(number_of, key=lambda name: name != group.shown.name)
        return tuple(schema.SavedTimeline(name, number_of[name], inputs[number_of[name]]) for name in names)

    own = listed(work)
    comparisons = (
        schema.SavedComparison(each.titles, listed(each.sides[0]), listed(each.sides[1]), each.step)
        for each in work.comparisons
    )
    return schema.SavedIndex(own, tuple(comparisons))
