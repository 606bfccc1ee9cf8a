"""What the compiler printed while a pass ran, other than its dumps: remarks, warnings, errors and debug output."""

import re
from enum import StrEnum
from typing import NamedTuple

from mirviz.analysis.debug_info import Location
from mirviz.mir import At

# clang puts the location first, and llc the kind.
_LOCATED = re.compile(r"(?:(?:remark|warning|error|note): )?((.+?):(\d{1,9}):(\d{1,9})): ")


class MessageKind(StrEnum):
    REMARK = "remark"
    WARNING = "warning"
    ERROR = "error"
    NOTE = "note"
    #: Debug output, and any other lines that are not a diagnostic.
    OUTPUT = "output"


class Message(NamedTuple):
    kind: MessageKind
    #: As it was printed. It may have many lines.
    text: str
    #: The first instruction at the source location that it names, in the function after the step.
    at: At | None = None
    #: It may be about another function, as what is printed before a function's first pass or after its last is.
    is_unattributed: bool = False

    @property
    def location(self) -> Location | None:
        found = self._located
        return found and Location(found[2], int(found[3]), int(found[4]))

    @property
    def location_span(self) -> tuple[int, int] | None:
        """Where the location starts and ends in the text."""
        return found.span(1) if (found := self._located) else None

    @property
    def without_location(self) -> str:
        return self.text[: found.start(1)] + self.text[found.end() :] if (found := self._located) else self.text

    @property
    def _located(self) -> re.Match[str] | None:
        return None if self.kind is MessageKind.OUTPUT else _LOCATED.match(self.text)
