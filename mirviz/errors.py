"""The one kind of error that users see: where it is, what is wrong, and what to do."""

import re
from dataclasses import astuple, dataclass

_SHOWN_COLUMNS = 160
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Without what a terminal would obey, or could not encode: the stray bytes of a file's name."""
    return _CONTROL.sub("\ufffd", text)


@dataclass(eq=False)
class MirvizError(Exception):
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    source_line: str | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        return printable(f"{place}: {self.message}" if place else self.message)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), astuple(self)

    @property
    def excerpt(self) -> str:
        """The offending line over a caret, cut to the part around the column."""
        if self.source_line is None:
            return ""
        column = (self.column or 1) - 1
        start = max(0, column - _SHOWN_COLUMNS // 2)
        shown = "".join(c if c.isprintable() else " " for c in self.source_line[start : start + _SHOWN_COLUMNS])
        return f"{shown}\n{' ' * (column - start)}^"

    @property
    def report(self) -> str:
        return f"{self}\n{self.excerpt}".rstrip()


def as_error(fault: BaseException) -> MirvizError:
    """What to tell the user of any exception. One that is not a `MirvizError` is a fault of mirviz's own."""
    if isinstance(fault, MirvizError):
        return fault
    return MirvizError(f"mirviz itself failed ({fault!r}); please report this, with the input")
