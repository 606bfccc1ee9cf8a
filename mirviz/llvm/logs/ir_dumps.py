"""Find the dumps of the back end's IR passes in a compiler's output.

After a loop pass LLVM prints only the loop. The whole function shows in the next dump, so that goes to the last loop
pass whose dump has a line that no earlier dump has.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from mmap import mmap
from typing import NamedTuple

from mirviz.ir.module import unquote
from mirviz.ir.selected import SelectedIr, function_text
from mirviz.ir.types import NAME
from mirviz.llvm import catalog
from mirviz.llvm.logs.cleanup import cleaned_log
from mirviz.llvm.logs.snapshots import Snapshot
from mirviz.timeline.notes import Note, NoteKind
from mirviz.timeline.step import INPUT
from mirviz.wording import listed

PRINT_SELECTED = "-print-isel-input"
SELECTED_BANNER = b"*** Final LLVM Code input to ISel ***"
#: The dump that PRINT_SELECTED asks for.
SELECTED_DUMP = re.compile(rb"\n*" + re.escape(SELECTED_BANNER) + rb".*?\n\}\r?\n", re.DOTALL)

_BANNER = re.compile(rb"\*\*\* (?:IR Dump (Before|After) ([^\n]{1,5000}?)|Final LLVM Code input to ISel) \*\*\*(:?)")
_PASS = re.compile(r"(?:\d+-)?(.+?)(?: \(([\w.-]*)\))?(?: on (.*))?")
_DEFINE = re.compile(rb"\ndefine [^@\n]*@(" + NAME.encode() + rb")\(")
_END = re.compile(rb"\n\}\r?(?:\n|$)")
_LOOP = re.compile(rb"\s*(?:\(function: .*\s*)?; (?:Preheader|Loop):")
_NUMBERS = re.compile(r"[%!#]\d+|;.*")
_GUARD = "@llvm.stackprotector("
_FIRST_PASS = "pre-isel-intrinsic-lowering"
#: These run just before selection, so a dump after one is what selection received.
_LAST_PASSES = ("stack-protector", "verify")
#: The new pass manager prints class names. These do not spell the usual name of their pass.
_CLASS_NAMES = {
    "PreISelIntrinsicLoweringPass": _FIRST_PASS,
    "CanonicalizeFreezeInLoopsPass": "canon-freeze",
    "LoopStrengthReducePass": "loop-reduce",
    "MergeICmpsPass": "mergeicmps",
    "ExpandMemCmpPass": "expand-memcmp",
    "UnreachableBlockElimPass": "unreachableblockelim",
    "ConstantHoistingPass": "consthoist",
    "CodeGenPreparePass": "codegenprepare",
    "VerifierPass": "verify",
}
# The IR part of any pipeline has more passes than this.
_FEWEST_IN_A_PIPELINE = 8
SPARSE_LOG_TEXT = "The log dumps only some passes, so these changes may include those of passes that it does not show."


class _IrDump(NamedTuple):
    #: Empty for the dump of what selection received.
    name: str
    title: str
    is_after: bool
    is_new_manager: bool
    is_loop: bool
    start: int
    end: int


class IrDumps:
    """The IR dumps in a log. A method that takes `end` looks only at those before that offset."""

    def __init__(self, data: bytes | mmap) -> None:
        self._data = data

    @cached_property
    def _by_function(self) -> dict[str, list[_IrDump]]:
        data, found, latest = self._data, defaultdict[str, list[_IrDump]](list), ""
        if data.find(b"\ndefine ", 0) < 0:
            return {}
        banners = list(_BANNER.finditer(data))
        for banner, end in zip(banners, (*(each.start() for each in banners[1:]), len(data)), strict=False):
            named = _PASS.fullmatch(cleaned_log(banner[2] or b"?"))
            if banner[3] or not named:  # a colon follows the banner of a machine dump
                continue
            name = _pass_name(named) if banner[1] else ""
            dump = _IrDump(name, named[1], banner[1] == b"After", bool(named[3]), True, banner.end(), end)
            if _LOOP.match(data, banner.end(), end):
                found[latest].append(dump)
            for header in _DEFINE.finditer(data, banner.end(), end):
                latest = unquote(header[1].decode(errors="replace"))
                if close := _END.search(data, header.end(), end):
                    found[latest].append(dump._replace(is_loop=False, start=header.start() + 1, end=close.end()))
        return found

    def _of_back_end(self, function: str, end: int | None) -> list[_IrDump]:
        """Leave out the optimiser's dumps, and those of an earlier compilation of the function."""
        dumps = [
            each for each in self._by_function.get(function.removeprefix("\x01"), ()) if not end or each.start < end
        ]
        first = max((index for index, each in enumerate(dumps) if each.name == _FIRST_PASS), default=None)
        if first is None:
            return [each for each in dumps if not each.is_new_manager]
        return dumps[first - (first > 0 and dumps[first - 1].name == _FIRST_PASS and not dumps[first - 1].is_after) :]

    def _text(self, dump: _IrDump) -> str:
        return cleaned_log(self._data[dump.start : dump.end]).strip()

    def selected(self, function: str, end: int | None = None) -> SelectedIr:
        """Return the last whole dump of a function."""
        dumps = self._of_back_end(function, end)
        last = next((each for each in reversed(dumps) if not each.is_loop), None)
        if last is None:
            return SelectedIr()
        is_final = not last.name or (last.name in _LAST_PASSES and last is dumps[-1])
        when = f"{'after' if last.is_after else 'before'} {last.name}"
        caveat = f"This is the log's last IR, from {when}. Later passes may have changed it."
        return SelectedIr(self._text(last), "" if is_final else caveat)

    def snapshots(self, function: str, end: int | None = None) -> list[Snapshot]:
        """Return the function after each IR pass. The list is empty unless the log has a dump of a pass."""
        dumps = self._of_back_end(function, end)
        found, runs = list[Snapshot](), Counter[str]()
        is_sparse = len({each.name for each in dumps}) < _FEWEST_IN_A_PIPELINE
        for name, title, text, notes in self._passes(dumps) if any(each.name for each in dumps) else ():
            if (
                found
                and (name in ("verify", "print-function") or catalog.is_bookkeeping(title))
                and text == found[-1].text
            ):
                continue
            runs[name] += 1
            sparse = [Note(SPARSE_LOG_TEXT, NoteKind.SPARSE_LOG)] * (is_sparse and bool(found))
            found.append(Snapshot(name, title, text, runs[name], (*map(Note, notes), *sparse)))
        return found

    def _passes(self, dumps: list[_IrDump]) -> Iterator[tuple[str, str, str, list[str]]]:
        """Yield each pass's name, title, function and notes."""
        text, loops, begun = "", list[_IrDump](), None
        for dump in dumps:
            if dump.is_loop:
                loops += [dump] * bool(text)
                continue
            new = self._text(dump)
            if begun and not (dump.is_after and dump.name == begun.name) and not loops:
                yield begun.name, begun.title, (text := new), []
            if loops:
                yield from self._loop_passes(loops, text, new, dump)
            elif not text and not dump.is_after:
                yield INPUT, f"Before {dump.title}", new, []
            elif not dump.is_after and _GUARD in new and _GUARD not in text:  # LLVM prints no dump for this pass
                yield "stack-protector", "", new, []
            elif not dump.is_after and _without_metadata(new) != _without_metadata(text):
                yield f"before-{dump.name or 'isel'}", "", new, ["The log does not name the pass that did this."]
            if dump.is_after:
                yield dump.name, dump.title, new, []
            text, loops, begun = new, [], None if dump.is_after or not dump.name else dump

    def _loop_passes(
        self, loops: list[_IrDump], before: str, after: str, following: _IrDump
    ) -> Iterator[tuple[str, str, str, list[str]]]:
        titles = {dump.name: dump.title for dump in loops}
        seen, changers = _without_numbers(before), set()
        for dump in loops:
            if (lines := _without_numbers(self._text(dump))) - seen and dump.is_after:
                changers.add(dump.name)
            seen |= lines
        *others, last = [name for name in titles if name in changers] or [list(titles)[-1]]
        notes = [f"LLVM dumps only loops here, so these changes include those of {listed(others)}."] * bool(others)
        if following.is_after and before != after:
            notes.append(f"The log has only loops for this pass, so any changes of {following.name} show here too.")
        for name, title in titles.items():
            before = after if name == last else before
            yield name, title, before, notes if name == last else [f"Its changes show with {last}."] * (name in others)


def _pass_name(banner: re.Match[str]) -> str:
    return _CLASS_NAMES.get(banner[1]) or catalog.short_name(banner[1], banner[2] or "")


def _without_metadata(text: str) -> str:
    """Metadata and attribute groups are numbered through the module, so work on another function changes them."""
    return re.sub(r"[!#]\d+", "", text)


def _without_numbers(text: str) -> set[str]:
    return {line.strip() for line in _NUMBERS.sub("", text).split("\n") if line.startswith(" ")}


class ModuleDump(NamedTuple):
    #: The pass after which it was printed.
    name: str
    module: str
    #: The text of the function that was asked for.
    function: str


def module_dumps(log: str, function: str) -> list[ModuleDump]:
    """Return the dumps of `-print-after-all -print-module-scope`, up to the function's first machine code."""
    found = []
    before_selection = log.partition(f"# Machine code for function {function}:")[0]
    parts = re.split(r"(?m)^(?:[;#] )?\*\*\* IR Dump After (.*?) \*\*\*.*", before_selection)
    for banner, text in zip(parts[1::2], parts[2::2], strict=True):
        named, start = _PASS.fullmatch(banner), text.find("; ModuleID")
        if named and start >= 0 and (own := function_text(text, function)):
            found.append(ModuleDump(_pass_name(named), text[start:], own))
    return found
