"""Cut what a compiler printed between two dumps into messages: one for each diagnostic, and one for each other run."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath

from mirviz.analysis.debug_info import DebugInfo
from mirviz.mir import At, Function
from mirviz.timeline.messages import Message, MessageKind

#: Output that may be another function's is cut to this many characters: under `-debug` it can be gigabytes.
_MOST_UNATTRIBUTED = 200_000
_KINDS = "remark|warning|error|note"
# clang puts the location first, and llc the kind. clang quotes the source under it, which the source panel has too.
_DIAGNOSTIC = re.compile(
    rf"^(?P<line>(?:(?:[A-Za-z]:)?[^\s:][^\n:]{{0,500}}(?::\d{{1,9}}){{0,2}}: )?(?:fatal )?(?P<kind>{_KINDS}): .*"
    # A remark of several lines ends with the flag that asked for it.
    rf"(?:(?<!\])(?:\n(?!.*(?:{_KINDS}): | +\d* \|).*){{1,200}}? \[-R[\w=-]+\]$)?)(?:\n +\d* \|.*)*",
    re.MULTILINE,
)
_NAMED_FUNCTION = re.compile(r" in (?:function )?'([^'\s]+)'")
_STATUS_LINE = re.compile(r"^(?:[#;] )?\*\*\* IR (?:Dump|Pass|Deleted) .*\*\*\*:?$\n?", re.MULTILINE)
_NOTHING_FOLLOWS = ("no change ***", "filtered out ***", "ignored ***", "invalidated ***")
_IR_LINES = re.compile(
    r"(?:(?:[;@!%$ }+-]|define |declare |attributes |source_filename|target |module asm|uselistorder|Printing <null>"
    r'|\*\*\* IR for function |[\w."-]+:(?: +;|$)|$).*(?:\n|\Z))*+',
    re.MULTILINE,
)


def without_ir(text: str, starts_with_ir: bool) -> str:
    """Return the text without the banners of passes, and without the dumps of IR that follow those."""
    kept, position, is_ir = [], 0, starts_with_ir
    for banner in (*(_STATUS_LINE.finditer(text) if "*** IR " in text else ()), None):
        part = text[position : banner.start() if banner else len(text)]
        if is_ir:
            # Most of a dump can be skipped without looking at its lines.
            closing = part.rfind("\n}\n") if "; ModuleID" in part[:20] else part.find("\n}\n")
            ir = _IR_LINES.match(part, closing + 1 if part.lstrip().startswith((";", "define")) else 0)
            part = part[ir.end() if ir else 0 :]
        kept.append(part)
        if banner:
            position, is_ir = banner.end(), not banner[0].rstrip().endswith(_NOTHING_FOLLOWS)
    return "".join(kept).strip("\n")


def read_messages(text: str, function: str, is_unattributed: bool = False) -> tuple[Message, ...]:
    """Return all of the text as messages. Of unattributed text, diagnostics that name another function are left out."""
    messages = list(_messages(text, is_unattributed))
    if not is_unattributed:
        return tuple(messages)
    own = (each for each in messages if each.kind is MessageKind.OUTPUT or _may_be_about(each.text, function))
    return tuple(each._replace(text=_shortened(each.text)) for each in own)


def _messages(text: str, is_unattributed: bool) -> Iterator[Message]:
    position = 0
    has_diagnostics = any(f"{kind}: " in text for kind in _KINDS.split("|"))
    for found in (*(_DIAGNOSTIC.finditer(text) if has_diagnostics else ()), None):
        if (other := text[position : found.start() if found else len(text)].strip("\n")).strip():
            yield Message(MessageKind.OUTPUT, other, is_unattributed=is_unattributed)
        if found:
            yield Message(MessageKind(found["kind"]), found["line"], is_unattributed=is_unattributed)
            position = found.end()


def _may_be_about(text: str, function: str) -> bool:
    """clang demangles the name, so only plain names can be compared."""
    named = _NAMED_FUNCTION.search(text)
    return not named or function.startswith(("_Z", "_R", "?")) or named[1] == function.partition(" (")[0]


def _shortened(text: str) -> str:
    if len(text) <= _MOST_UNATTRIBUTED:
        return text
    head, tail = (
        text[: _MOST_UNATTRIBUTED // 2].rpartition("\n")[0],
        text[-_MOST_UNATTRIBUTED // 2 :].partition("\n")[2],
    )
    count = text.count("\n") - head.count("\n") - tail.count("\n") - 1
    return f"{head}\n[mirviz leaves out {count:,} lines here, from outside this function's passes]\n{tail}"


def located_messages(messages: Sequence[Message], function: Function, debug: DebugInfo) -> tuple[Message, ...]:
    """Put each diagnostic on the first instruction at its line and column, or else on the first of its line."""
    if all(each.kind is MessageKind.OUTPUT for each in messages):
        return tuple(messages)
    first: dict[tuple[str, int, int | None], At] = {}
    for at, _, line in function.sites():
        if not line.is_debug and (place := debug.location(line)):
            for column in (place.column, None):
                first.setdefault((PureWindowsPath(place.file).name, place.line, column), at)

    def place_of(message: Message) -> At | None:
        if not (named := message.location):
            return None
        file = PureWindowsPath(named.file).name
        return first.get((file, named.line, named.column)) or first.get((file, named.line, None))

    return tuple(each._replace(at=place_of(each)) for each in messages)
