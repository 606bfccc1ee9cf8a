"""For each value that a real pass renamed, split, joined or spilled, the names that hold it afterwards."""

from collections import defaultdict

from mirviz.timeline.match import Match
from mirviz.timeline.meaning import meaning
from mirviz.timeline.phrases import slot_access
from mirviz.timeline.renames import is_slot, joined, names_in


def infer_lineage(match: Match) -> dict[str, tuple[str, ...]]:
    old, new = match.old, match.new
    reworked = [
        (meaning(old.lines[i]), new.meanings[j])
        for i, j in match.pairs()
        if old.meanings[i].shape != new.meanings[j].shape
    ]
    removed = [old.lines[i] for i in old.free()]
    if not (match.renames.became or reworked or removed):
        return {}
    renumbered = match.renumbered
    before, after = names_in(match.before), names_in(match.after)
    # With all numbers new, a name on both sides says nothing.
    surviving = match.renames.kept if match.assumed else before & after
    surviving = surviving - renumbered.keys() - set(renumbered.values())
    fresh = {name for name in after - surviving if name[0] == "%"}

    heirs: dict[str, dict[str, None]] = defaultdict(dict)
    for name, names in match.renames.became.items():
        # Where a value lives on, another that stands in for it at one use is not the same value.
        if name not in surviving or is_slot(name):
            heirs[name].update(names)
        else:
            heirs[name].update((each, None) for each in names if each in fresh or each[0] == "$")
    for was, now in reworked:
        if was.opcode in ("PHI", "G_PHI"):
            heirs[now.result].update((name, None) for name in now.names[1:2] if name in fresh)
        elif slots := [name for name in now.names if is_slot(name) and name in fresh and name not in was.names]:
            lost = [
                n for n in was.names if n[0] == "%" and n not in now.names and heirs[n].keys().isdisjoint(now.names)
            ]
            if len(set(lost)) == 1:
                heirs[lost[0]][slots[0]] = None

    # Splitting and spilling make new names that only their own copies, spills and reloads mention.
    pieces = joined(
        [name for name in new.meanings[j].names if name in fresh] for j in new.free() if _transfers(match, j)
    )
    members: dict[str, list[str]] = defaultdict(list)
    for name, root in pieces.items():
        members[root].append(name)
    for names in heirs.values():
        for root in dict.fromkeys(pieces[name] for name in names if name in pieces):
            names.update(dict.fromkeys(members.pop(root, ())))
    for j in new.free() if members else ():
        ends = new.meanings[j].names
        if (_transfers(match, j)) and (roots := [pieces[n] for n in ends if n in pieces]):
            for name in ends:
                if name in surviving and name[0] == "%" and not is_slot(name):
                    heirs[name].update(dict.fromkeys(members.pop(roots[0], ())))

    # A register that only deleted copies mentioned went where the others of its chain went.
    near: dict[str, list[str]] = defaultdict(list)
    for line in removed:
        ends = meaning(line).names[:2]
        if line.is_copy and ends[0][0] == ends[1][0] == "%":
            near[ends[0]].append(ends[1])
            near[ends[1]].append(ends[0])
    settled = [name for name in near if name in surviving or heirs.get(name)]
    for name in settled:
        for other in near[name]:
            if other not in surviving and not heirs.get(other):
                heirs[other] = {name: None} if name in surviving else heirs[name]
                settled.append(other)
    return {
        name: tuple(dict.fromkeys((name, *names) if name in surviving else names))
        for name, names in heirs.items()
        if names and name[:1] == "%"
    }


def _transfers(match: Match, j: int) -> bool:
    line = match.new.lines[j]
    return line.is_copy or slot_access(match.after, line) is not None
