"""Union-find on a dict from each member to its parent. Unlike networkx's, it lets the caller pick the root."""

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
