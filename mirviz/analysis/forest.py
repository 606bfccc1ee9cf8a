"""A union-find forest is a dict from each member to its parent. Unlike networkx's, the caller picks the root."""

from typing import TypeVar

_Key = TypeVar("_Key")


def root_of(parents: dict[_Key, _Key], key: _Key) -> _Key:
    """It shortens the path as it goes."""
    path = []
    while key in parents:
        path.append(key)
        key = parents[key]
    parents.update(dict.fromkeys(path, key))
    return key
