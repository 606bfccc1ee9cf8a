"""Open any input: tell which kind it is, and give it to the source for that kind."""

from mirviz.sources.mir_file import MirFile
from mirviz.sources.source import Entry, Input, Options, Source

__all__ = ["Entry", "Input", "Options", "Source", "open_source"]


def open_source(origin: Input, options: Options | None = None) -> Source:
    return MirFile(origin, options or Options())
