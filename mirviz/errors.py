"""The one kind of error that users see: where it is, what is wrong, and what to do."""

from dataclasses import dataclass

_SHOWN_COLUMNS = 160


@dataclass(eq=False)
class MirvizError(Exception):
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    source_line: str | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        return f"{place}: {self.message}" if place else self.message

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.message, self.file, self.line, self.column, self.source_line)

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
