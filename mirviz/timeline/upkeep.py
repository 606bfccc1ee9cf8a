"""Keep a function's header true to its body after an edit, or llc would reject the file."""

from collections.abc import Collection, Mapping, Sequence

from mirviz.mir import Block, Function, Header


def with_classes(header: Header, classes: Mapping[str, str]) -> Header:
    if not classes.keys() & header.classes.keys():
        return header
    entries = [
        {**entry, "class": classes.get(f"%{entry.get('id')}", entry.get("class", "_"))}
        for entry in header.entries("registers")
    ]
    return header.with_value("registers", entries)


def without_stale_arguments(header: Header, gone: Collection[str]) -> Header:
    """`liveins:` names the virtual register that each argument is copied to."""
    if not any(name in gone for name in header.live_ins.values() if name):
        return header
    entries = [
        {key: value for key, value in entry.items() if key != "virtual-reg" or str(value) not in gone}
        for entry in header.entries("liveins")
    ]
    return header.with_value("liveins", entries)


def with_call_sites_moved(header: Header, before: Function, blocks: Sequence[Block]) -> Header:
    """Calls are listed by their block's place in the layout and their own place in the block."""
    for key in ("callSites", "calledGlobals"):
        if entries := header.entries(key):
            was = {place: identity for identity, place in _places(before.blocks).items()}
            now = _places(blocks)
            moved = (
                (entry, now.get(was.get((str(entry.get("bb")), str(entry.get("offset"))), -1))) for entry in entries
            )
            header = header.with_value(key, [{**entry, "bb": to[0], "offset": to[1]} for entry, to in moved if to])
    return header


def _places(blocks: Sequence[Block]) -> dict[int, tuple[str, str]]:
    return {
        identity: (str(index), str(offset))
        for index, block in enumerate(blocks)
        for offset, identity in enumerate(block.ids)
    }
