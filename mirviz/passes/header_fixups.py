"""Update a function's header after an edit of its body, since llc rejects a file in which they disagree."""

import re
from collections.abc import Collection, Mapping, Sequence

from mirviz.mir import Block, Function, Header

_CALL = re.compile(r"\bbb: *(\d+)(,?\s*)offset: *(\d+)")


def with_classes(header: Header, classes: Mapping[str, str]) -> Header:
    """Return the header with these classes in its list of registers."""
    if not classes.keys() & header.classes.keys():
        return header
    entries = [
        {**entry, "class": classes.get(f"%{entry.get('id')}", entry.get("class", "_"))}
        for entry in header.entries("registers")
    ]
    return header.with_value("registers", entries)


def without_stale_arguments(header: Header, gone: Collection[str]) -> Header:
    """Return the header without the virtual registers in `liveins:` that are gone."""
    if not any(name in gone for name in header.live_ins.values() if name):
        return header
    entries = [
        {key: value for key, value in entry.items() if key != "virtual-reg" or str(value) not in gone}
        for entry in header.entries("liveins")
    ]
    return header.with_value("liveins", entries)


def with_call_sites_moved(header: Header, before: Function, blocks: Sequence[Block]) -> Header:
    """Return the header with each listed call at its new block and offset. Those lists are not valid YAML."""
    lists = {key: text for key in ("callSites", "calledGlobals") if _CALL.search(text := header.texts.get(key, ""))}
    if not lists:
        return header
    now = _places(blocks)
    moves = {place: now.get(identity, place) for identity, place in _places(before.blocks).items()}

    def moved(call: re.Match[str]) -> str:
        block, offset = moves.get((call[1], call[3]), (call[1], call[3]))
        return f"bb: {block}{call[2]}offset: {offset}"

    return Header(header.values, {**header.texts, **{key: _CALL.sub(moved, text) for key, text in lists.items()}})


def _places(blocks: Sequence[Block]) -> dict[int, tuple[str, str]]:
    return {
        identity: (str(index), str(offset))
        for index, block in enumerate(blocks)
        for offset, identity in enumerate(block.ids)
    }
