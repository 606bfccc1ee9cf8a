"""The records that a log holds for a function, and how they are read from the text between two dumps."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mirviz.llvm.logs.failure import Failure, verifier_banner
from mirviz.llvm.logs.messages import without_ir

BANNER_START = "*** IR Dump "
UNCHANGED = b" omitted because no change ***"

_BANNER = re.compile(r"\*\*\* IR Dump (Before|After) (.{1,5000}?)( omitted because no change)? \*\*\*(:?)")
_NAMED_PASS = re.compile(r"(.+?) \(([\w.-]*)\)(?: on (.*))?")
_FALLBACK = re.compile(
    r"^(?:\S+: )?(?:warning|remark): (?:\S+:\d+:\d+: )?"
    r"(Instruction selection used fallback path for (\S+)|(?:unable to|cannot select).*\(in function: (.*?)\))",
    re.MULTILINE,
)
_ERROR = re.compile(
    r"^(?:<inline asm>:\d+:\d+: |[^\n:]+:(\d{1,9}):\d+: |\S+: )?error: "
    # A block of IR may have the label `error`.
    r"(?! *; (?:preds|No predecessors))(?:<unknown>:0:0: )?(.*)",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class DumpBanner:
    """`*** IR Dump After Machine code sinking (machine-sink) on f ***`"""

    after: bool
    title: str
    #: Empty where LLVM gave none.
    name: str
    #: Only `-print-changed` and the new pass manager name the function.
    function: str | None


class Dump(NamedTuple):
    #: None for a dump that `-debug`, a debugger or the verifier printed.
    banner: DumpBanner | None
    text: str
    whole: bool
    #: What the verifier says it ran after, if the dump is the verifier's.
    verified: str = ""


class Diagnostic(NamedTuple):
    """An error that the next pass to be named reported, such as running out of registers. LLVM goes on after it."""

    text: str
    #: False for a warning, such as that GlobalISel gave up.
    is_error: bool = True
    #: The line of source that it names.
    line: int | None = None


class AssemblyRecord(NamedTuple):
    text: str


class OtherOutput(NamedTuple):
    """What was printed besides banners and dumps. It belongs to the next pass to be named."""

    text: str


#: A banner alone says that its pass changed nothing.
Record = Dump | DumpBanner | Failure | Diagnostic | AssemblyRecord | OtherOutput


class TextBetweenDumps:
    """The text before a dump, back to the one before."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._banners = list(_BANNER.finditer(text))
        self._unchanged: dict[str | None, list[tuple[int, DumpBanner]]] = {}
        for index, match in enumerate(self._banners):
            if match[3]:
                banner = _banner(match)
                self._unchanged.setdefault(banner.function, []).append((index, banner))

    def records(
        self, function: str, own_dump_follows: bool, is_last: bool = False
    ) -> Iterator[DumpBanner | Diagnostic | OtherOutput]:
        """The passes that left the function as it was, and what its passes printed."""
        outputs = deque((index, text) for index, owner, text in self._outputs if owner in (None, function))
        for index, banner in self._unchanged.get(function, ()):
            while outputs and outputs[0][0] <= index:
                yield OtherOutput(outputs.popleft()[1])
            yield from self._errors_before(index, function)
            yield banner
        if own_dump_follows or is_last:
            yield from (OtherOutput(text) for _, text in outputs)
        if own_dump_follows and self._introduces():
            yield from self._errors_before(len(self._banners) - 1, function)

    @cached_property
    def _outputs(self) -> list[tuple[int, str | None, str]]:
        """Each text that is not blank, with the index of the banner after it and the function that this names."""
        found, start, follows_dump_banner = [], 0, False
        for index, banner in enumerate((*self._banners, None)):
            text = self.text[start : banner.start() if banner else len(self.text)]
            if text.strip("\n #;") and (
                text := without_ir(text.removesuffix("# ").removesuffix("; "), follows_dump_banner)
            ):
                owner = _banner(banner).function if banner and banner[3] else None
                found.append((index, None if owner == "[module]" else owner, text))
            if banner:
                start, follows_dump_banner = banner.end(), _precedes_dump(banner)
        return found

    def _errors_before(self, index: int, function: str) -> Iterator[Diagnostic]:
        return _errors(
            self.text[self._banners[index - 1].end() if index else 0 : self._banners[index].start()], function
        )

    def dump(self, text: str, whole: bool) -> Dump:
        """The dump that follows, with what is said about it here."""
        if self._introduces():
            return Dump(_banner(self._banners[-1]), text, whole)
        return Dump(None, text, whole, verifier_banner(self.text))

    def _introduces(self) -> bool:
        """Whether the last banner is about the machine dump that follows, rather than about IR before that."""
        if not self._banners or not _precedes_dump(last := self._banners[-1]):
            return False
        rest = self.text[last.end() :].strip()
        # A diff may begin with a removed line.
        return not rest or bool(last[4]) or rest.startswith("-#")


def _precedes_dump(banner: re.Match[str]) -> bool:
    return not (banner[3] or banner[2].endswith(" filtered out"))


def _banner(match: re.Match[str]) -> DumpBanner:
    if named := _NAMED_PASS.fullmatch(match[2]):
        return DumpBanner(match[1] == "After", named[1], named[2], named[3])
    title, on, function = (match[2], "", "") if match[4] else match[2].partition(" on ")
    title = re.sub(r"^\d+-", "", title)  # from -print-pass-numbers
    return DumpBanner(match[1] == "After", title, "", function if on else None)


def errors_in(text: str) -> Iterator[Diagnostic]:
    for line, message in _ERROR.findall(text) if "error: " in text else ():
        yield Diagnostic(message, line=int(line) if line else None)


def _errors(text: str, function: str) -> Iterator[Diagnostic]:
    yield from (error for error in errors_in(text) if function_named_in(error.text) in (None, function))
    for message, *named in _FALLBACK.findall(text) if "warning: " in text or "remark: " in text else ():
        if function in named:
            yield Diagnostic(message, is_error=False)


def function_named_in(message: str) -> str | None:
    return found[1] if (found := re.search(r"in function '?([^\s']+)", message)) else None
